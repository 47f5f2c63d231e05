//! Workloads whose pods the API server does not admit.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::KubernetesEvent;
use churnlab_journal::history::{JOIN_MILLIS, RunHistory, lasting_name};
use churnlab_plan::FindingKind;
use itertools::Itertools;

use crate::phrases::{only_if, quote, time};
use crate::rule::{Inquiry, Rule};

/// An Event may arrive after the pod that the controller's next try made.
const EVENT_LAG_MILLIS: u64 = 5_000;

/// A Deployment spells the hash in the name of its ReplicaSet with these.
const HASH_LETTERS: &str = "456789bcdf";

const SHORTEST_HASH: usize = 6;

/// A workload whose controller could not create a pod.
#[derive(Debug, Clone, PartialEq)]
pub struct PodsRefused {
    /// The workload is named as `Kind/namespace/name`.
    pub workload: String,
    pub lasted: Duration,
    /// The workload got no further pod by the end of the run.
    pub lasts: bool,
    pub said: String,
}

impl Rule for PodsRefused {
    fn kind(&self) -> FindingKind {
        FindingKind::PodsRefused
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        refusals(inquiry.history)
    }

    fn objects(&self) -> Vec<String> {
        vec![self.workload.clone()]
    }
}

pub fn has_refused_pods(history: &RunHistory) -> bool {
    !refusals(history).is_empty()
}

/// A refusal that a later try gets past is common, as when a rollout meets a quota.
fn refusals(history: &RunHistory) -> Vec<PodsRefused> {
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
        Some(PodsRefused { workload, lasted, lasts, said })
    };
    let to_come = history.next_pods_refused.iter().map(|(workload, said)| PodsRefused {
        workload: workload.clone(),
        lasted: Duration::ZERO,
        lasts: true,
        said: said.clone(),
    });
    let all = by_workload.into_iter().filter_map(of_workload).chain(to_come);
    // A controller may outlive its namespace by a moment.
    let all = all.filter(|refusal| !refusal.said.contains("because it is being terminated"));
    let lasting_first = all.sorted_by_key(|refusal| !refusal.lasts);
    lasting_first.unique_by(|refusal| refusal.workload.clone()).collect()
}

/// Names the Event's workload as that workload's pods would.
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

impl Display for PodsRefused {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { workload, lasted, lasts, said } = self;
        write!(
            f,
            "The API server refuses new pods of `{workload}`{}.{}",
            only_if(!lasts, format!(" for {}", time(lasted))),
            quote("It", &Some(said.clone()))
        )
    }
}
