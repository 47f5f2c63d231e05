//! How long workloads waited for a Ready pod.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::{Pod, REPLACEMENT_MILLIS, RunHistory};

/// The wait for one replica, over all the pods that were made for it.
pub struct Wait<'a> {
    pub pod: &'a Pod,
    from: u64,
    /// None if it goes on.
    until: Option<u64>,
}

impl Wait<'_> {
    /// None if it was over before the span, or began after it.
    pub fn millis_within(&self, span: &Range<u64>) -> Option<u64> {
        let until = self.until.unwrap_or(span.end).min(span.end);
        until.checked_sub(self.from.max(span.start)).filter(|_| until > span.start)
    }
}

/// A pod that finishes its work may never have been Ready.
fn served(pod: &Pod) -> Option<u64> {
    let has_finished =
        pod.finished.is_some() && pod.deleting.is_none_or(|at| Some(at) > pod.finished);
    pod.readiness.first().copied().or(pod.started.filter(|_| has_finished))
}

impl RunHistory {
    pub fn waits(&self) -> Vec<Wait<'_>> {
        let mut by_workload = BTreeMap::<_, Vec<_>>::new();
        for pod in self.pods.values().filter(|pod| pod.is_workload() && !self.holds_a_place(pod)) {
            by_workload.entry(pod.workload_key()).or_default().push(pod);
        }
        by_workload.into_values().flat_map(waits_of).collect()
    }

    /// A pod of negative priority only keeps room free, unless it has a Job or a load to work on.
    fn holds_a_place(&self, pod: &Pod) -> bool {
        self.has_negative_priority(pod)
            && !pod.is_of_job()
            && !self.loads.keys().any(|(workload, _)| *workload == pod.lasting_owner())
    }
}

fn waits_of(mut pods: Vec<&Pod>) -> Vec<Wait<'_>> {
    pods.sort_by_key(|pod| pod.created);
    let abandonment = |pod: &Pod| pod.leaving().filter(|_| served(pod).is_none());
    let mut abandoned: Vec<_> =
        (0..pods.len()).filter_map(|index| Some((abandonment(pods[index])?, index))).collect();
    abandoned.sort_unstable();
    let mut abandoned = VecDeque::from(abandoned);
    let mut waits: Vec<Option<Wait<'_>>> = Vec::new();
    for (index, pod) in pods.iter().enumerate() {
        // A Job backs off before it makes the next pod.
        let is_over =
            |(left, _): &(u64, usize)| !pod.is_of_job() && left + REPLACEMENT_MILLIS < pod.created;
        while abandoned.front().is_some_and(is_over) {
            abandoned.pop_front();
        }
        // A rollout makes the new pod a moment before it deletes the old one.
        let mut recent =
            abandoned.iter().take_while(|(left, _)| *left <= pod.created + REPLACEMENT_MILLIS);
        let place = recent.position(|(_, earlier)| *earlier < index);
        let replaced = place.and_then(|place| waits[abandoned.remove(place)?.1].take());
        let from = replaced.map_or(pod.created, |wait| wait.from);
        waits.push(Some(Wait { pod, from, until: served(pod).or(pod.leaving()) }));
    }
    waits.into_iter().flatten().collect()
}
