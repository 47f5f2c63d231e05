//! The stretches in which a workload that had been serving had no Ready replica, and wanted one.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_k8s::kinds::{Size, workload};

use super::{Pod, RunHistory};

/// A controller replaces a pod well within this long of its end. A later pod is a new start, as after a scaling to zero.
pub const REPLACEMENT_MILLIS: u64 = 5_000;

pub struct Outage<'a> {
    pub from: u64,
    pub until: u64,
    /// The outage had not ended by `until`.
    pub lasts: bool,
    /// The last replica to go.
    pub lost: &'a Pod,
    /// These are all the pods that the workload has ever had.
    pub pods: Vec<&'a Pod>,
}

impl Outage<'_> {
    /// Names the workload as `Kind/namespace/name`.
    pub fn workload(&self) -> String {
        self.lost.owner_object().unwrap_or_default()
    }
}

impl RunHistory {
    pub fn outages(&self, now: u64) -> Vec<Outage<'_>> {
        let mut by_workload: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for pod in self.pods.values() {
            by_workload.entry(pod.workload_key()).or_default().push(pod);
        }
        by_workload.retain(|(_, kind, _), _| {
            workload(kind).is_some_and(|workload| workload.size == Size::Replicas)
        });
        by_workload.into_values().flat_map(|pods| self.outages_of(&pods, now)).collect()
    }

    /// Lists the outages so far, without those of placeholders.
    pub fn harmful_outages(&self) -> Vec<Outage<'_>> {
        let (mut outages, placeholders) = (self.outages(self.now), self.placeholders());
        outages.retain(|outage| !placeholders.contains(&outage.workload()));
        outages
    }

    /// The workloads of negative priority that were preempted, which is what they are there for.
    pub fn placeholders(&self) -> BTreeSet<String> {
        let preempted = self.pods.values().filter(|pod| pod.preempted.is_some());
        let yielding = preempted.filter(|pod| self.has_negative_priority(pod));
        yielding.map(Pod::lasting_owner).collect()
    }

    pub(super) fn has_negative_priority(&self, pod: &Pod) -> bool {
        let priority = || self.specs.shapes.get(&pod.state.shape?)?["spec"]["priority"].as_i64();
        priority().is_some_and(|priority| priority < 0)
    }

    fn outages_of<'a>(&'a self, pods: &[&'a Pod], now: u64) -> Vec<Outage<'a>> {
        let mut served: Vec<_> = pods.iter().flat_map(|pod| self.service(pod)).collect();
        served.sort_by_key(|(from, ..)| *from);
        let (mut outages, mut latest) = (Vec::new(), None::<(u64, &Pod)>);
        let resumptions =
            served.iter().map(|(from, until, pod)| (Some(*from), Some((*until, *pod))));
        for (resumed, service) in resumptions.chain([(None, None)]) {
            let end = resumed.unwrap_or(now);
            if let Some((from, lost)) = latest.filter(|(from, _)| *from < end) {
                let until = wanted_until(pods, lost, from).min(end);
                let lasts = resumed.is_none() && until == now;
                outages.extend((until > from).then(|| Outage {
                    from,
                    until,
                    lasts,
                    lost,
                    pods: pods.to_vec(),
                }));
            }
            latest = latest.into_iter().chain(service).max_by_key(|(until, _)| *until);
        }
        outages
    }

    /// When it was Ready. A pod whose machine is gone serves nothing, whatever its status says.
    pub(super) fn service<'a>(&self, pod: &'a Pod) -> impl Iterator<Item = (u64, u64, &'a Pod)> {
        let lost = self.machine_under(pod).and_then(|machine| machine.removed_at());
        let end = lost.into_iter().chain(pod.gone).min().unwrap_or(u64::MAX);
        let spans = pod
            .readiness
            .chunks(2)
            .map(move |span| (span[0], span.get(1).map_or(end, |until| end.min(*until)), pod));
        spans.filter(|(from, until, _)| from <= until)
    }
}

/// For how long after `from` the workload went on wanting a replica, going by the pods that it kept or made.
fn wanted_until(pods: &[&Pod], lost: &Pod, from: u64) -> u64 {
    let mut later: Vec<_> =
        pods.iter().filter(|pod| pod.ended().is_none_or(|ended| ended >= from)).collect();
    later.sort_by_key(|pod| pod.created);
    let is_awaited = lost.evicted.or(lost.preempted).is_some() && lost.ended().is_none();
    // A StatefulSet makes the next pod only once the last is gone.
    let (mut wanted, mut reach) = (if is_awaited { u64::MAX } else { from }, from);
    for pod in later {
        if pod.created > reach.saturating_add(REPLACEMENT_MILLIS) {
            break;
        }
        let leaving = pod.leaving().unwrap_or(u64::MAX);
        // The replicas of one scaling to zero go a moment apart.
        if pod.created >= from || leaving > from + REPLACEMENT_MILLIS {
            wanted = wanted.max(leaving);
        }
        reach = reach.max(pod.ended().unwrap_or(u64::MAX));
    }
    wanted
}
