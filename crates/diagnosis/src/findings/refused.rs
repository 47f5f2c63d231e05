//! Workloads whose pods the API server does not admit.

use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_journal::KubernetesEvent;
use churnlab_journal::history::{JOIN_MILLIS, RunHistory, lasting_name};
use itertools::Itertools;

use crate::Diagnosis;
use crate::diagnosis::Refusal;

/// An Event may arrive after the pod that the controller's next try made.
const EVENT_LAG_MILLIS: u64 = 5_000;
/// A Deployment spells the hash in the name of its ReplicaSet with these.
const HASH_LETTERS: &str = "456789bcdf";
const SHORTEST_HASH: usize = 6;

/// A refusal that a later try gets past is common, as when a rollout meets a quota.
pub(super) fn diagnose(history: &RunHistory) -> Vec<Diagnosis> {
    let mut by_workload = BTreeMap::<_, Vec<_>>::new();
    for (at, event) in &history.failed_creations {
        by_workload.entry(workload(event)).or_default().push((*at, event));
    }
    let of_workload = |(workload, refusals): (String, Vec<(u64, &KubernetesEvent)>)| {
        let pods = history.pods.values().filter(|pod| pod.lasting_owner() == workload);
        let created = pods.map(|pod| pod.created).sorted().collect_vec();
        let unanswered = refusals.into_iter().filter_map(|(at, event)| {
            let next = created.iter().find(|created| **created + EVENT_LAG_MILLIS >= at);
            let lasted = next.unwrap_or(&history.now).saturating_sub(at);
            (next.is_none() || lasted >= JOIN_MILLIS).then_some((next.is_none(), lasted, event))
        });
        let (lasts, lasted, event) =
            unanswered.max_by_key(|(lasts, lasted, _)| (*lasts, *lasted))?;
        let (lasted, said) = (Duration::from_millis(lasted), event.message.clone());
        Some(Refusal { workload, lasted, lasts, said })
    };
    let to_come = history.next_pods_refused.iter().map(|(workload, said)| Refusal {
        workload: workload.clone(),
        lasted: Duration::ZERO,
        lasts: true,
        said: said.clone(),
    });
    let all = by_workload.into_iter().filter_map(of_workload).chain(to_come);
    // A controller may outlive its namespace by a moment.
    let all = all.filter(|refusal| !refusal.said.contains("because it is being terminated"));
    let lasting_first = all.sorted_by_key(|refusal| !refusal.lasts);
    lasting_first
        .unique_by(|refusal| refusal.workload.clone())
        .map(Diagnosis::PodsRefused)
        .collect()
}

pub fn has_refused_pods(history: &RunHistory) -> bool {
    !diagnose(history).is_empty()
}

/// By the name that its pods would give.
fn workload(event: &KubernetesEvent) -> String {
    let is_hash = |text: &str| {
        text.len() >= SHORTEST_HASH && text.chars().all(|letter| HASH_LETTERS.contains(letter))
    };
    match event.name.rsplit_once('-') {
        Some((name, hash)) if event.kind == "ReplicaSet" && is_hash(hash) => {
            format!("Deployment/{}/{name}", event.namespace.as_deref().unwrap_or_default())
        }
        _ => lasting_name(event.object()),
    }
}
