//! Workloads that went down and Jobs that failed, with what befell their pods.

use std::cmp::Reverse;
use std::mem::discriminant;
use std::time::Duration;

use churnlab_journal::JobEnd;
use churnlab_journal::history::{Departure, Outage, Pod, RunHistory};
use itertools::Itertools;

use super::grouped;
use crate::Diagnosis;
use crate::diagnosis::{Downtime, FailedJobs, PodFate};

/// A pod that moves to a node with room is back sooner, unless it is slow to become Ready.
pub const SHORTEST_OUTAGE_MILLIS: u64 = 10_000;
/// A drain evicts the pods of a node within this long, if nothing holds them.
pub const DRAIN_MILLIS: u64 = 10_000;

pub(super) fn diagnose(history: &RunHistory) -> Vec<Diagnosis> {
    outages(history)
        .map(Diagnosis::WorkloadOutage)
        .chain(failed_jobs(history).map(Diagnosis::JobsFailed))
        .collect()
}

fn kind_of(departure: &Departure) -> impl std::hash::Hash + Eq + use<> {
    let reason = if let Departure::NodeRemoved { reason, .. } = departure { *reason } else { "" };
    (discriminant(departure), reason)
}

/// The longest of each kind of cause speaks for the others.
fn outages(history: &RunHistory) -> impl Iterator<Item = Downtime> {
    let long = history
        .harmful_outages()
        .into_iter()
        .filter(|it| it.until - it.from >= SHORTEST_OUTAGE_MILLIS);
    let caused =
        long.filter_map(|outage| downtime(history, &outage)).sorted_by_key(|it| Reverse(it.lasted));
    grouped(caused, |it| kind_of(&it.departure)).into_iter().map(|alike| {
        let others = alike.iter().map(|it| it.workload.clone()).unique().skip(1).collect();
        Downtime { others, ..alike[0].clone() }
    })
}

fn downtime(history: &RunHistory, outage: &Outage) -> Option<Downtime> {
    let Outage { from, until, lasts, lost, ref pods } = *outage;
    let earlier = from.saturating_sub(DRAIN_MILLIS);
    let was_ready = |pod: &&&Pod| {
        pod.readiness.first().is_some_and(|it| *it <= from)
            && pod.leaving().is_none_or(|it| it >= earlier)
    };
    let replicas = Vec::from_iter(pods.iter().filter(was_ready));
    let successors = pods.iter().filter(|pod| (earlier..until).contains(&pod.created));
    let unplaced =
        successors.map(|pod| pod.bound.or(pod.gone).unwrap_or(history.now) - pod.created).min();
    Some(Downtime {
        workload: outage.workload(),
        began: Duration::from_millis(from.saturating_sub(history.zero)),
        lasted: Duration::from_millis(until - from),
        lasts,
        replicas: replicas.len(),
        nodes: replicas.iter().map(|pod| &pod.state.node).unique().count(),
        departure: history.departure(lost, from)?,
        unplaced: Duration::from_millis(unplaced.unwrap_or(0)),
        others: Vec::new(),
    })
}

fn failed_jobs(history: &RunHistory) -> impl Iterator<Item = FailedJobs> {
    let failed = history
        .ended_jobs
        .iter()
        .filter_map(|(at, job)| Some((job.failure.as_ref()?, job, fate(history, job, *at))));
    let groups = grouped(failed, |(reason, _, fate)| {
        let departure = if let Some(PodFate::Taken(departure)) = fate {
            Some(kind_of(departure))
        } else {
            None
        };
        (*reason, fate.as_ref().map(discriminant), departure)
    });
    groups.into_iter().map(|alike| FailedJobs {
        jobs: alike.iter().map(|(_, job, _)| job.object()).collect(),
        reason: alike[0].0.clone(),
        fate: alike[0].2.clone(),
    })
}

/// Of the pod whose end broke the Job. Those that the Job then ended itself speak only if there is no such pod.
fn fate(history: &RunHistory, job: &JobEnd, at: u64) -> Option<PodFate> {
    let owner = format!("Job/{}", job.name);
    let own = history
        .pods
        .values()
        .filter(|pod| pod.workload_key() == (&job.namespace, &owner) && pod.created <= at);
    let own = own.sorted_by_key(|pod| Reverse(pod.leaving().unwrap_or(at))).collect_vec();
    let cut_short = |pod: &&Pod| {
        let (waited, end) = (
            |until: u64| Duration::from_millis(until.saturating_sub(pod.created)),
            pod.leaving().unwrap_or(at),
        );
        match pod.started {
            None => PodFate::NeverPlaced { waited: waited(end) },
            Some(started) => PodFate::CutShort {
                waited: waited(started),
                ran: waited(end) - waited(started.min(end)),
            },
        }
    };
    let broke = |pod: &&Pod| {
        let has_failed = pod.state.phase == churnlab_journal::PodPhase::Failed
            && pod.deleting.is_none_or(|it| Some(it) > pod.finished);
        history
            .departure(pod, pod.leaving()?)
            .map(PodFate::Taken)
            .or(has_failed.then_some(PodFate::Failed))
    };
    match job.failure.as_deref() {
        Some("DeadlineExceeded") => own.first().map(cut_short),
        _ => own.iter().find_map(broke),
    }
}
