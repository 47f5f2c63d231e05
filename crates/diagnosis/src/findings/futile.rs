//! Launches that achieve nothing. A wasted node may instead have come late, or belong to a static pool.

use std::collections::HashSet;

use churnlab_journal::history::{Claim, Machine, Pod, RunHistory};
use churnlab_k8s::amount;

use super::consolidation_flapping::cycles;
use super::drift_loop::born_drifted;
use crate::launch::BINDING_MILLIS;

pub fn futile_launches(history: &RunHistory) -> impl Iterator<Item = &Machine> {
    let workloads = history.pods.values().filter(|pod| pod.is_workload());
    let (mut kept_a_pod, mut lost_a_pod, mut slow) = (HashSet::new(), HashSet::new(), Vec::new());
    for pod in workloads {
        let is_lost = pod.preempted.or(pod.rejected).is_some();
        let nodes = if is_lost { &mut lost_a_pod } else { &mut kept_a_pod };
        nodes.extend(&pod.state.node);
        if unbound_until(history, pod) >= pod.created + BINDING_MILLIS {
            slow.extend(
                Some((pod, history.nominations(pod))).filter(|(_, claims)| !claims.is_empty()),
            );
        }
    }
    let circling: HashSet<_> =
        launches_in_circles(history).into_iter().map(|machine| &machine.instance.id).collect();
    history.machines.iter().filter(|machine| !machine.instance.initial).filter(move |machine| {
        if circling.contains(&machine.instance.id) {
            return true;
        }
        let Some(node) = history.node_of(machine) else { return machine.removed.is_some() };
        let is_forsaken =
            |claim| slow.iter().any(|(pod, planned)| waited_in_vain(history, pod, planned, claim));
        !kept_a_pod.contains(&node.state.name)
            && (lost_a_pod.contains(&node.state.name)
                || history.claim_of(machine).is_some_and(is_forsaken))
    })
}

fn unbound_until(history: &RunHistory, pod: &Pod) -> u64 {
    pod.bound.or(pod.gone).unwrap_or(history.now)
}

/// It may be why the claim was made, and it had no node well after the claim's was there. Karpenter does not announce every plan.
fn waited_in_vain(history: &RunHistory, pod: &Pod, planned: &[String], claim: &Claim) -> bool {
    let joined = || history.node_of(history.machine_of(claim)?)?.joined;
    // A node that never initializes is judged once Karpenter has given up on it.
    let Some(ready) = claim.initialized.or(claim.deleting.and_then(|_| joined())) else {
        return false;
    };
    let mut plans = planned.iter().filter_map(|name| history.claims.get(name));
    let is_covered =
        |name| amount(&pod.state.requests, name) <= amount(&claim.state.requests, name);
    pod.created <= claim.created
        && unbound_until(history, pod) >= ready + BINDING_MILLIS
        && ["cpu", "memory"].into_iter().all(is_covered)
        && plans.any(|other| other.state.pool == claim.state.pool)
}

/// Finds the launches with which disruption undid itself.
fn launches_in_circles(history: &RunHistory) -> Vec<&Machine> {
    let machines = history.machines.iter();
    // Metrics are taken often, and most runs never move a pod twice.
    let moves =
        machines.clone().filter(|machine| history.removal_reason(machine) == Some("underutilized"));
    let cycles = if moves.count() > 1 { cycles(history) } else { Vec::new() };
    let flapped =
        machines.filter(|machine| cycles.iter().any(|cycle| cycle.contains(&machine.launched)));
    let drifted =
        born_drifted(history).into_iter().filter_map(|(claim, ..)| history.machine_of(claim));
    flapped.chain(drifted).collect()
}
