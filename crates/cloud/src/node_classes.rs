//! Node classes that stop being Ready, as when an image or a subnet can no longer be found.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use churnlab_journal::Event;
use churnlab_scenario::Effect;
use serde_json::json;
use tokio::sync::Mutex;

use crate::Error;
use crate::api::NODE_CLASSES;
use crate::world::World;

/// How many faults are in force on each class. The lock keeps the writes in order.
#[derive(Default)]
pub(crate) struct Outages(Mutex<HashMap<String, u32>>);

pub(crate) async fn fail(
    world: &Arc<World>,
    class: &str,
    period: Option<Duration>,
) -> Result<(), Error> {
    let effect = Effect::NodeClassNotReady.name().to_owned();
    world.emit(Event::Fault { effect, target: class.to_owned() });
    count_outage(world, class, 1).await?;
    if let Some(period) = period {
        let (later, class) = (world.clone(), class.to_owned());
        world.spawn(async move {
            later.clock.sleep(period).await;
            count_outage(&later, &class, -1).await
        });
    }
    Ok(())
}

async fn count_outage(world: &World, class: &str, change: i32) -> Result<(), Error> {
    let mut outages = world.class_outages.0.lock().await;
    let in_force = outages.entry(class.to_owned()).or_default();
    *in_force = in_force.saturating_add_signed(change);
    let (status, reason, message) = match in_force {
        0 => ("True", "Ready", ""),
        _ => ("False", "InjectedFault", "injected fault: the node class is not ready"),
    };
    let ready = json!({
        "type": "Ready", "status": status, "reason": reason, "message": message, "lastTransitionTime": world.api.now(),
    });
    world.api.patch_status(NODE_CLASSES, class, json!({"conditions": [ready]})).await
}
