//! Answers the Go provider on the private socket.

use churnlab_journal::Event;
use serde_json::Value;

use super::lab::Created;
use super::protocol::{Call, Claim, Description, ListedFlavor};
use super::{Endpoint, upstream_kwok};
use crate::instances;
use crate::socket::{Answerer, Refusal, encode};
use crate::world::World;

impl Answerer for Endpoint {
    type Call = Call;

    fn world(&self) -> &World {
        &self.fleet.world
    }

    async fn answer(&self, call: Call) -> Result<Value, Refusal> {
        answer(self, call).await
    }
}

async fn answer(endpoint: &Endpoint, call: Call) -> Result<Value, Refusal> {
    let world = &endpoint.fleet.world;
    match call {
        Call::Settings => encode(&endpoint.settings),
        Call::Catalog { pool, known } => {
            encode(endpoint.lab(|lab| lab.list_flavors(&pool, known))?)
        }
        Call::Create { claim, candidates } => encode(create(endpoint, claim, &candidates).await?),
        Call::Launched(launch) => {
            let boot = world.ledger(|ledger, now| upstream_kwok::book(ledger, &launch, now))?;
            world.offer_for_interception().await;
            encode(boot.as_millis())
        }
        // Karpenter calls until it hears that the instance is not found.
        Call::Delete { instance } if instances::delete(&endpoint.fleet, &instance) => encode(()),
        Call::Delete { instance } => Err(Refusal::no_instance(&instance)),
        Call::Get { instance } => encode(endpoint.lab(|lab| lab.describe(&instance))?),
        Call::List => encode(endpoint.lab(|lab| lab.describe_all())),
        Call::Drift { instance } => {
            let drifted = world.ledger(|ledger, _| ledger.has_drifted(&instance));
            encode(if drifted { "InstanceDrifted" } else { "" })
        }
    }
}

async fn create(
    endpoint: &Endpoint,
    claim: Claim,
    candidates: &[ListedFlavor],
) -> Result<Description, Refusal> {
    let world = &endpoint.fleet.world;
    let created = endpoint.lab(|lab| lab.create(&claim, candidates));
    let Created { description, launch, overlay_added_resources } =
        created.inspect_err(|refusal| {
            let (reason, Claim { name, pool, .. }) = (refusal.to_string(), claim);
            world.emit(Event::LaunchFailed { claim: name, pool, reason });
        })?;
    if overlay_added_resources {
        world.modelled("A resource that only a NodeOverlay adds is reported by the Node, as if by a device plugin.");
    }
    if let Some(launch) = launch {
        instances::start(&endpoint.fleet, launch).await;
    }
    Ok(description)
}
