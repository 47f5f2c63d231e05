//! Launches that achieve nothing. A wasted node may instead have come late, or belong to a static pool.

use std::collections::HashSet;

use churnlab_scenario::amount;

use crate::Tally;
use crate::findings::{BINDING_MILLIS, launches_in_circles};
use crate::records::{Claim, Machine, Pod};

impl Tally {
    pub(crate) fn futile_launches(&self) -> impl Iterator<Item = &Machine> {
        let workloads = self.pods.values().filter(|pod| pod.is_workload());
        let (mut kept_a_pod, mut lost_a_pod, mut slow) =
            (HashSet::new(), HashSet::new(), Vec::new());
        for pod in workloads {
            let is_lost = pod.preempted.or(pod.rejected).is_some();
            let nodes = if is_lost { &mut lost_a_pod } else { &mut kept_a_pod };
            nodes.extend(&pod.state.node);
            if self.unbound_until(pod) >= pod.created + BINDING_MILLIS {
                slow.extend(Some((pod, self.nominations(pod))).filter(|(_, it)| !it.is_empty()));
            }
        }
        let circling: HashSet<_> =
            launches_in_circles(self).into_iter().map(|it| &it.instance.id).collect();
        self.machines.iter().filter(|machine| !machine.instance.initial).filter(move |machine| {
            if circling.contains(&machine.instance.id) {
                return true;
            }
            let Some(node) = self.node_of(machine) else { return machine.removed.is_some() };
            let is_forsaken =
                |claim| slow.iter().any(|(pod, planned)| self.waited_in_vain(pod, planned, claim));
            !kept_a_pod.contains(&node.state.name)
                && (lost_a_pod.contains(&node.state.name)
                    || self.claim_of(machine).is_some_and(is_forsaken))
        })
    }

    fn unbound_until(&self, pod: &Pod) -> u64 {
        pod.bound.or(pod.gone).unwrap_or(self.now)
    }

    /// It may be why the claim was made, and it had no node well after the claim's was there. Karpenter does not announce every plan.
    fn waited_in_vain(&self, pod: &Pod, planned: &[String], claim: &Claim) -> bool {
        let joined = || self.node_of(self.machine_of(claim)?)?.joined;
        // A node that never initializes is judged once Karpenter has given up on it.
        let Some(ready) = claim.initialized.or(claim.deleting.and_then(|_| joined())) else {
            return false;
        };
        let mut plans = planned.iter().filter_map(|name| self.claims.get(name));
        let is_covered =
            |name| amount(&pod.state.requests, name) <= amount(&claim.state.requests, name);
        pod.created <= claim.created
            && self.unbound_until(pod) >= ready + BINDING_MILLIS
            && ["cpu", "memory"].into_iter().all(is_covered)
            && plans.any(|other| other.state.pool == claim.state.pool)
    }
}
