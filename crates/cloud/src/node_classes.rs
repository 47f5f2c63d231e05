//! Node classes that stop being Ready, as when an image or a subnet can no longer be found.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use churnlab_journal::Event;
use churnlab_k8s::kinds::Kind;
use churnlab_plan::Effect;
use serde_json::json;
use tokio::sync::Mutex;

use crate::Error;

use crate::world::World;

pub(crate) struct NodeClasses {
    world: Arc<World>,
    kind: &'static Kind,
    /// How many faults are in force on each class. The lock keeps the writes in order.
    outages: Mutex<HashMap<String, u32>>,
}

impl NodeClasses {
    pub(crate) fn new(world: Arc<World>, kind: &'static Kind) -> Arc<Self> {
        Arc::new(Self { world, kind, outages: Mutex::default() })
    }

    pub(crate) async fn fail(
        self: &Arc<Self>,
        class: &str,
        period: Option<Duration>,
    ) -> Result<(), Error> {
        let effect = Effect::NodeClassNotReady.name().to_owned();
        self.world.emit(Event::Fault { effect, target: class.to_owned() });
        self.count_outage(class, 1).await?;
        if let Some(period) = period {
            let (later, class) = (self.clone(), class.to_owned());
            self.world.spawn(async move {
                later.world.clock.sleep(period).await;
                later.count_outage(&class, -1).await
            });
        }
        Ok(())
    }

    async fn count_outage(&self, class: &str, change: i32) -> Result<(), Error> {
        let mut outages = self.outages.lock().await;
        let in_force = outages.entry(class.to_owned()).or_default();
        *in_force = in_force.saturating_add_signed(change);
        let (status, reason, message) = match in_force {
            0 => ("True", "Ready", ""),
            _ => ("False", "InjectedFault", "injected fault: the node class is not ready"),
        };
        let ready = json!({
            "type": "Ready", "status": status, "reason": reason, "message": message, "lastTransitionTime": self.world.api.now(),
        });
        self.world.api.patch_status(self.kind, class, json!({"conditions": [ready]})).await
    }
}
