//! What happens to instances over time: booting, deletion, and the faults that strike them.

use std::sync::Arc;
use std::time::Duration;

use churnlab_journal::RemovalCause;
use churnlab_plan::{Effect, Fault, FixedNode};
use serde_json::json;

use crate::Error;
use crate::api::NODES;
use crate::ledger::{Deletion, InstanceFault, Launch, NewNode, Victim, fixed_id};

use crate::kubelet::{self, Fleet};

/// How long Kubernetes waits for a silent kubelet by default.
const NODE_MONITOR_GRACE: Duration = Duration::from_secs(50);

/// Returns when the provider may have its answer.
pub(crate) async fn start(fleet: &Arc<Fleet>, Launch { id, delay, boot: time, node }: Launch) {
    if let Some(node) = node {
        fleet.world.spawn(boot(fleet.clone(), id, node, delay.saturating_add(time)));
    }
    fleet.world.offer_for_interception().await;
    fleet.world.clock.sleep(delay).await;
}

pub(crate) async fn boot(
    fleet: Arc<Fleet>,
    id: String,
    node: NewNode,
    time: Duration,
) -> Result<(), Error> {
    fleet.world.clock.sleep(time).await;
    if fleet.world.ledger(|ledger, _| ledger.instance(&id).is_none()) {
        return Ok(());
    }
    kubelet::register(&fleet, &id, &node).await
}

pub(crate) async fn add_fixed_nodes(fleet: &Fleet, nodes: &[FixedNode]) -> Result<(), Error> {
    const PATIENCE: Duration = Duration::from_secs(120);
    for fixed in nodes {
        kubelet::register(fleet, &fixed_id(fixed), &NewNode::fixed(fixed)).await?;
    }
    let deadline = fleet.world.clock.now() + PATIENCE;
    for fixed in nodes {
        while !fleet
            .world
            .api
            .node(&fixed.name)
            .await?
            .is_some_and(|node| kubelet::takes_pods(&node))
        {
            if fleet.world.clock.now() > deadline {
                return Err(Error::NotReady(fixed.name.clone()));
            }
            fleet.world.clock.sleep(Duration::from_millis(100)).await;
        }
    }
    Ok(())
}

/// Returns whether the instance is still there.
pub(crate) fn delete(fleet: &Arc<Fleet>, id: &str) -> bool {
    match fleet.world.ledger(|ledger, now| ledger.delete(id, now)) {
        None => return false,
        Some(Deletion::UnderWay) => {}
        Some(Deletion::Takes(Duration::ZERO)) => {
            remove(fleet, id, RemovalCause::Deleted);
            return false;
        }
        Some(Deletion::Takes(time)) => remove_after(fleet, id, RemovalCause::Deleted, time),
    }
    true
}

fn remove_after(fleet: &Arc<Fleet>, id: &str, cause: RemovalCause, time: Duration) {
    let (later, id) = (fleet.clone(), id.to_owned());
    fleet.world.spawn(async move {
        later.world.clock.sleep(time).await;
        remove(&later, &id, cause);
        Ok(())
    });
}

fn remove(fleet: &Arc<Fleet>, id: &str, cause: RemovalCause) {
    if let Some(node) = fleet.world.ledger(|ledger, _| ledger.remove(id, cause)) {
        fleet.kubelets().update(&node, |state| state.dead = true);
        fleet.world.spawn(collect_node(fleet.clone(), node));
    }
}

/// Stands in for the node lifecycle controller, which notices the silence, and the cloud controller manager, which then
/// finds no instance. Usually Karpenter has removed the Node long before.
async fn collect_node(fleet: Arc<Fleet>, name: String) -> Result<(), Error> {
    fleet.world.clock.sleep(NODE_MONITOR_GRACE).await;
    if !fleet.kubelets().update(&name, |state| state.missed += 1) {
        return Ok(());
    }
    fleet.world.modelled("A Node whose instance has gone turns Unknown after 50s and is deleted, as by a cloud controller manager.");
    note_quick_detaching(&fleet);
    kubelet::until_reported_unready(&fleet, &name).await;
    fleet.world.api.delete(NODES, &name).await
}

/// `announce` tells the provider of each instance that is struck.
pub(crate) fn inject(
    fleet: &Arc<Fleet>,
    fault: &Fault,
    announce: impl Fn(&Victim),
) -> Result<(), Error> {
    for victim in fleet.world.ledger(|ledger, now| ledger.inject(fault, now))? {
        announce(&victim);
        let Victim { id, node, instance_fault, .. } = victim;
        match instance_fault {
            InstanceFault::Interrupt { notice } => {
                remove_after(fleet, &id, RemovalCause::Interrupted, notice)
            }
            InstanceFault::Vanish => remove(fleet, &id, RemovalCause::Vanished),
            InstanceFault::Outage => begin_outage(fleet, node, fault.period),
            InstanceFault::Silence => begin_silence(fleet, node, fault.period),
            InstanceFault::Condition => hold_condition(fleet, node, fault),
            // These need no more than the ledger's or the provider's note of them.
            InstanceFault::Drift | InstanceFault::Rebalance | InstanceFault::StatusCheck => {}
        }
    }
    Ok(())
}

fn hold_condition(fleet: &Arc<Fleet>, node: String, fault: &Fault) {
    let Effect::NodeCondition { condition, is_true, reason } = fault.effect.clone() else { return };
    let (world, period) = (fleet.world.clone(), fault.period);
    fleet.world.spawn(async move {
        world.api.set_condition(&node, &condition, is_true, &reason).await?;
        let Some(period) = period else { return Ok(()) };
        world.clock.sleep(period).await;
        world.api.set_condition(&node, &condition, !is_true, "Recovered").await
    });
}

/// The kubelet is silent for as long as a boot takes, and then reports another boot id.
pub(crate) fn reboot(fleet: &Arc<Fleet>, id: &str) {
    let Some((node, boot)) = fleet.world.ledger(|ledger, _| ledger.node_and_boot_time(id)) else {
        return;
    };
    begin_silence(fleet, node.clone(), Some(boot));
    let world = fleet.world.clone();
    fleet.world.spawn(async move {
        world.clock.sleep(boot).await;
        let status = json!({"nodeInfo": {"bootID": format!("boot-{}", world.api.now())}});
        world.api.patch_status(NODES, &node, status).await
    });
}

fn begin_outage(fleet: &Arc<Fleet>, node: String, period: Option<Duration>) {
    fleet.kubelets().update(&node, |state| state.outages += 1);
    let Some(period) = period else { return };
    let later = fleet.clone();
    fleet.world.spawn(async move {
        later.world.clock.sleep(period).await;
        later.kubelets().update(&node, |state| state.outages = state.outages.saturating_sub(1));
        Ok(())
    });
}

/// The kubelet stops at once. The control plane notices only if the silence outlasts its patience.
fn begin_silence(fleet: &Arc<Fleet>, node: String, period: Option<Duration>) {
    fleet.world.modelled("A Node whose kubelet is silent turns Unknown after 50s, as by the node lifecycle controller.");
    note_quick_detaching(fleet);
    fleet.kubelets().update(&node, |state| state.silences += 1);
    let later = fleet.clone();
    fleet.world.spawn(async move {
        let began = later.world.clock.now();
        let missed = u32::from(period.is_none_or(|period| period > NODE_MONITOR_GRACE));
        if missed > 0 {
            later.world.clock.sleep(NODE_MONITOR_GRACE).await;
            later.kubelets().update(&node, |state| state.missed += 1);
        }
        let Some(period) = period else { return Ok(()) };
        later.world.clock.sleep_until(began.saturating_add(period)).await;
        later.kubelets().update(&node, |state| {
            state.silences = state.silences.saturating_sub(1);
            state.missed = state.missed.saturating_sub(missed);
        });
        Ok(())
    });
}

fn note_quick_detaching(fleet: &Fleet) {
    if !fleet.drivers.names.is_empty() {
        fleet.world.modelled("A volume leaves a dead node as soon as its pod has gone, where Kubernetes may wait six minutes.");
    }
}
