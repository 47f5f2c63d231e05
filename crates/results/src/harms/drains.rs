//! Workloads that would hold their nodes for ever. Nothing need try to drain one during the run.

use std::collections::BTreeMap;

use churnlab_diagnosis::{Blocker, time};

use super::Inquiry;
use crate::effects::{Consequence, ConsequenceKind, Effects, Harm, HarmKind};

pub(super) fn add(Inquiry { history, snapshot, .. }: &Inquiry, effects: &mut Effects) {
    let Some(snapshot) = snapshot else { return };
    let (mut held, mut forced) = (BTreeMap::new(), BTreeMap::new());
    for (pod, blocker) in snapshot.lasting_holds() {
        let claim = history.machine_under(pod).and_then(|machine| history.claim_of(machine));
        let grace =
            claim.and_then(|claim| snapshot.claim_spec(claim).spec.termination_grace_period());
        match grace.filter(|_| blocker != Blocker::NodeAnnotation) {
            Some(grace) => forced.insert(
                pod.lasting_owner(),
                format!(
                    "{blocker}, and the terminationGracePeriod of {} ends the wait.",
                    time(&grace)
                ),
            ),
            None => held.insert(pod.lasting_owner(), format!("{blocker}.")),
        };
    }
    effects.consequences.extend(forced.into_iter().map(|(workload, detail)| Consequence {
        kind: ConsequenceKind::ForcedDrain,
        workloads: [workload].into(),
        detail,
    }));
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for (workload, detail) in held {
        by_cause.entry(detail).or_default().push(workload);
    }
    let harms = by_cause.into_iter();
    effects
        .harms
        .extend(harms.map(|(detail, names)| Harm::new(HarmKind::Undrainable, names, detail)));
}
