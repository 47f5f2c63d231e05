//! Pods that were refused, failed or were preempted, and Jobs that failed for good.

use std::collections::BTreeMap;

use churnlab_diagnosis::{Diagnosis, Finding};
use churnlab_journal::PodPhase;
use churnlab_journal::history::{Pod, lasting_name};
use itertools::Itertools;

use super::{Inquiry, owners};
use crate::effects::{Consequence, ConsequenceKind, Effects, Extent, Harm, HarmKind};

pub(super) fn add(inquiry: &Inquiry, effects: &mut Effects) {
    let Inquiry { history, found, span, .. } = inquiry;
    effects.harms.extend(found.iter().filter_map(refused));
    effects.harms.extend(failed_jobs(inquiry));
    let pods = || history.pods.values().filter(|pod| pod.is_workload());
    let failed = pods().filter(|pod| has_failed(pod));
    let failed = failed.filter(|pod| pod.finished.is_some_and(|at| span.contains(&at)));
    effects.harms.extend(failed.unique_by(|pod| pod.lasting_owner()).map(|pod| {
        let refusal = pod.rejected.and_then(|at| history.departure(pod, at));
        let detail = refusal.map(|departure| format!("One {departure}.")).unwrap_or_default();
        Harm::new(HarmKind::FailedPods, [pod.lasting_owner()], detail)
    }));
    let workloads = owners(pods().filter(|pod| pod.preempted.is_some_and(|at| span.contains(&at))));
    if !workloads.is_empty() {
        let (kind, detail) = (ConsequenceKind::PodsPreempted, String::new());
        effects.consequences.push(Consequence { kind, workloads, detail });
    }
}

/// A pod that is evicted, preempted or deleted also ends as Failed.
fn has_failed(pod: &Pod) -> bool {
    pod.state.phase == PodPhase::Failed
        && pod.state.disruption.is_none()
        && pod.preempted.is_none()
        && pod.deleting.is_none_or(|deleted| Some(deleted) > pod.finished)
}

/// A controller tries ever more rarely, so a refusal counts whenever it began.
fn refused(diagnosis: &Diagnosis) -> Option<Harm> {
    let Diagnosis::PodsRefused(refusal) = diagnosis else { return None };
    let (seconds, lasts) = (refusal.lasted.as_secs(), refusal.lasts);
    Some(Harm {
        extent: Extent { seconds, lasts, ..Extent::default() },
        ..Harm::new(HarmKind::RefusedPods, [refusal.workload.clone()], refusal.to_string())
    })
}

fn failed_jobs(Inquiry { history, found, span, .. }: &Inquiry) -> Option<Harm> {
    let failed =
        history.ended_jobs.iter().filter(|(at, job)| job.failure.is_some() && span.contains(at));
    let counts = failed.map(|(_, job)| lasting_name(job.object())).counts();
    let workloads: BTreeMap<_, _> = counts.into_iter().collect();
    let finding = found.iter().find(|diagnosis| matches!(diagnosis, Diagnosis::JobsFailed(_)))?;
    let harm = Harm::new(HarmKind::FailedJobs, [], Finding::from(finding).message);
    (!workloads.is_empty()).then_some(Harm { workloads, ..harm })
}
