//! What happens to instances over time: booting, deletion, and the faults that strike them.

use std::sync::Arc;
use std::time::Duration;

use churnlab_journal::RemovalCause;
use churnlab_scenario::{Effect, Fault};

use crate::Error;
use crate::api::{NODE_CLAIMS, NODES};
use crate::kubelet;
use crate::ledger::{Deletion, NewNode, Victim, fixed_id};
use crate::protocol::{Claim, Description, ListedFlavor, Refusal};
use crate::world::World;

/// How long Kubernetes waits for a silent kubelet by default.
const NODE_MONITOR_GRACE: Duration = Duration::from_secs(50);

pub(crate) async fn launch(
    world: &Arc<World>,
    claim: &Claim,
    candidates: &[ListedFlavor],
) -> Result<Description, Refusal> {
    if let Some(earlier) = world.ledger(|ledger, _| ledger.repeated_launch(claim)) {
        return Ok(earlier);
    }
    let launch = world.ledger(|ledger, now| ledger.launch(claim, candidates, now))?;
    if launch.overlay_added_resources {
        world.modelled("A resource that only a NodeOverlay adds is reported by the Node, as if by a device plugin.");
    }
    if let Some(node) = launch.node {
        let id = launch.description.id.clone();
        world.spawn(boot(world.clone(), id, node, launch.delay.saturating_add(launch.boot)));
    }
    offer_for_interception(world).await;
    world.clock.sleep(launch.delay).await;
    Ok(launch.description)
}

/// Never returns if a restart in mid-launch was waiting for this launch.
pub(crate) async fn offer_for_interception(world: &World) {
    if world.intercepts() {
        std::future::pending().await
    }
}

async fn boot(world: Arc<World>, id: String, node: NewNode, time: Duration) -> Result<(), Error> {
    world.clock.sleep(time).await;
    if world.ledger(|ledger, _| ledger.describe(&id)).is_err() {
        return Ok(());
    }
    kubelet::register(&world, &id, &node).await
}

pub(crate) async fn add_fixed_nodes(world: &World) -> Result<(), Error> {
    const PATIENCE: Duration = Duration::from_secs(120);
    for fixed in &world.fixed_nodes {
        kubelet::register(world, &fixed_id(fixed), &NewNode::fixed(fixed)).await?;
    }
    let deadline = world.clock.now() + PATIENCE;
    for fixed in &world.fixed_nodes {
        while !world.api.node(&fixed.name).await?.is_some_and(|node| kubelet::takes_pods(&node)) {
            if world.clock.now() > deadline {
                return Err(Error::NotReady(fixed.name.clone()));
            }
            world.clock.sleep(Duration::from_millis(100)).await;
        }
    }
    Ok(())
}

/// Karpenter calls until it hears that the instance is not found.
pub(crate) fn delete(world: &Arc<World>, id: &str) -> Result<(), Refusal> {
    match world.ledger(|ledger, now| ledger.delete(id, now))? {
        Deletion::UnderWay => Ok(()),
        Deletion::Takes(Duration::ZERO) => {
            remove(world, id, RemovalCause::Deleted);
            Err(Refusal::no_instance(id))
        }
        Deletion::Takes(time) => {
            remove_after(world, id, RemovalCause::Deleted, time);
            Ok(())
        }
    }
}

fn remove_after(world: &Arc<World>, id: &str, cause: RemovalCause, time: Duration) {
    let (later, id) = (world.clone(), id.to_owned());
    world.spawn(async move {
        later.clock.sleep(time).await;
        remove(&later, &id, cause);
        Ok(())
    });
}

fn remove(world: &Arc<World>, id: &str, cause: RemovalCause) {
    // Upstream's Nodes have no machine behind them, so they lose none.
    let node = world.ledger(|ledger, _| ledger.remove(id, cause).filter(|_| !ledger.is_upstream()));
    if let Some(node) = node {
        world.kubelets().update(&node, |state| state.dead = true);
        world.spawn(collect_node(world.clone(), node));
    }
}

/// Stands in for the node lifecycle controller, which notices the silence, and the cloud controller manager, which then
/// finds no instance. Usually Karpenter has removed the Node long before.
async fn collect_node(world: Arc<World>, name: String) -> Result<(), Error> {
    world.clock.sleep(NODE_MONITOR_GRACE).await;
    if !world.kubelets().update(&name, |state| state.missed += 1) {
        return Ok(());
    }
    world.modelled("A Node whose instance has gone turns Unknown after 50s and is deleted, as by a cloud controller manager.");
    kubelet::until_reported_unready(&world, &name).await;
    world.api.delete(NODES, &name).await
}

pub(crate) fn inject(world: &Arc<World>, fault: &Fault) -> Result<(), Error> {
    for victim in world.ledger(|ledger, now| ledger.inject(fault, now))? {
        let Victim { id, claim, node } = victim;
        match fault.effect {
            Effect::Interrupt { notice } => {
                world.modelled("An interruption notice deletes the NodeClaim, as a provider's interruption controller does.");
                let notifying = world.clone();
                world.spawn(async move { notifying.api.delete(NODE_CLAIMS, &claim).await });
                remove_after(world, &id, RemovalCause::Interrupted, notice);
            }
            Effect::Vanish => remove(world, &id, RemovalCause::Vanished),
            Effect::NotReady => begin_outage(world, node, fault.period),
            Effect::Unreachable => begin_silence(world, node, fault.period),
            // Drift needs no more than the ledger's note of it.
            _ => {}
        }
    }
    Ok(())
}

fn begin_outage(world: &Arc<World>, node: String, period: Option<Duration>) {
    world.kubelets().update(&node, |state| state.outages += 1);
    let Some(period) = period else { return };
    let later = world.clone();
    world.spawn(async move {
        later.clock.sleep(period).await;
        later.kubelets().update(&node, |state| state.outages = state.outages.saturating_sub(1));
        Ok(())
    });
}

/// The kubelet stops at once. The control plane notices only if the silence outlasts its patience.
fn begin_silence(world: &Arc<World>, node: String, period: Option<Duration>) {
    world.modelled("A Node whose kubelet is silent turns Unknown after 50s, as by the node lifecycle controller.");
    world.kubelets().update(&node, |state| state.silences += 1);
    let later = world.clone();
    world.spawn(async move {
        let began = later.clock.now();
        let missed = u32::from(period.is_none_or(|period| period > NODE_MONITOR_GRACE));
        if missed > 0 {
            later.clock.sleep(NODE_MONITOR_GRACE).await;
            later.kubelets().update(&node, |state| state.missed += 1);
        }
        let Some(period) = period else { return Ok(()) };
        later.clock.sleep_until(began.saturating_add(period)).await;
        later.kubelets().update(&node, |state| {
            state.silences = state.silences.saturating_sub(1);
            state.missed = state.missed.saturating_sub(missed);
        });
        Ok(())
    });
}
