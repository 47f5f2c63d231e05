//! Workloads that would hold their nodes for ever. Nothing need try to drain one during the run.

use std::collections::BTreeMap;

use super::Inquiry;
use crate::diagnosis::{Blocker, time};
use crate::effects::{Consequence, ConsequenceKind, Effects, Harm, HarmKind};

pub(super) fn add(Inquiry { tally, scene, .. }: &Inquiry, effects: &mut Effects) {
    let Some(scene) = scene else { return };
    let (mut held, mut forced) = (BTreeMap::new(), BTreeMap::new());
    for (pod, blocker) in scene.lasting_holds() {
        let claim = tally.machine_under(pod).and_then(|machine| tally.claim_of(machine));
        let grace = claim.and_then(|claim| scene.claim_spec(claim).spec.termination_grace_period());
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
