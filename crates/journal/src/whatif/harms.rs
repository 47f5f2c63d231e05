//! The harm that workloads suffer in one run, from the change on.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use churnlab_text::counted;
use itertools::Itertools;

use super::stages::Stages;
use crate::diagnosis::{Blocker, time};
use crate::downtime::Outage;
use crate::findings::{DRAIN_MILLIS, SHORTEST_OUTAGE_MILLIS};
use crate::impact::{Harm, HarmKind};
use crate::records::{JOIN_MILLIS, Machine, Pod, lasting_name, patience, seconds};
use crate::{Diagnosis, Finding, Run, Tally};

/// A first node of a flavor may be misjudged, and a second launched in a race. A loop goes on.
const FEWEST_FUTILE_LAUNCHES: usize = 3;

/// With the restarts of one-replica workloads, which are no harm.
pub(super) fn of(run: &Run, stages: &Stages) -> (Vec<Harm>, BTreeMap<String, f64>) {
    let (tally, found) = (&run.tally, run.diagnose());
    let (mut harms, mut restarts) = (Vec::new(), BTreeMap::new());
    let mut outages = tally.outages(tally.now);
    outages.retain(|it| it.until > stages.changed.start);
    outages.sort_by_key(|it| std::cmp::Reverse(it.until - it.from));
    for outage in &outages {
        let lasted = outage.until - outage.from;
        if wanted_replicas(outage) < 2 && !outage.lasts {
            restarts.entry(outage.workload()).or_insert(seconds(lasted));
        } else if lasted >= SHORTEST_OUTAGE_MILLIS {
            harms.push(harm(HarmKind::Outage, [outage.workload()], describe(tally, outage)));
        }
    }
    harms.extend(lost_pods(tally, stages));
    harms.extend(pending(tally, stages, &found));
    harms.extend(failed_jobs(tally, stages, &found));
    harms.extend(found.iter().filter_map(|diagnosis| of_finding(tally, stages, diagnosis)));
    harms.sort_by_key(|harm| harm.kind);
    let harms = harms.into_iter().unique_by(|it| (it.kind, it.workloads.clone()));
    (harms.collect(), restarts)
}

fn harm(kind: HarmKind, workloads: impl IntoIterator<Item = String>, detail: String) -> Harm {
    Harm { kind, workloads: workloads.into_iter().map(|name| (name, 1)).collect(), detail }
}

fn lasting(millis: u64) -> String {
    time(&Duration::from_millis(millis))
}

/// Its pods as it went down, Ready or not. A drain may have taken some a moment earlier.
fn wanted_replicas(outage: &Outage) -> usize {
    // A StatefulSet makes the next pod only once the last is gone.
    let is_stateful = outage.workload().starts_with("StatefulSet/");
    let end = |pod: &Pod| if is_stateful { pod.ended() } else { pod.leaving() };
    let at = |at: u64| {
        outage
            .pods
            .iter()
            .filter(|pod| pod.created < at && end(pod).is_none_or(|it| it >= at))
            .count()
    };
    at(outage.from).max(at(outage.from.saturating_sub(DRAIN_MILLIS)))
}

fn describe(tally: &Tally, outage: &Outage) -> String {
    let length = lasting(outage.until - outage.from);
    let until = if outage.lasts { ", to the end of the run" } else { "" };
    let cause = tally.departure(outage.lost, outage.from).map(|it| format!(" The last one {it}."));
    format!("It had no Ready replica for {length}{until}.{}", cause.unwrap_or_default())
}

fn lost_pods<'a>(tally: &'a Tally, stages: &'a Stages) -> impl Iterator<Item = Harm> {
    tally.pods.values().filter(|pod| pod.state.owner.is_none()).filter_map(|pod| {
        let left = pod.evicted.or(pod.preempted).filter(|at| stages.changed.contains(at))?;
        let detail =
            format!("It {}, and no controller brings it back.", tally.departure(pod, left)?);
        Some(harm(HarmKind::Outage, [pod.object()], detail))
    })
}

/// Pods that did not run for longer than a launch explains. A workload's count is the most of them at once.
fn pending(tally: &Tally, stages: &Stages, found: &[Diagnosis]) -> Vec<Harm> {
    let boots = tally.claims.values().filter_map(|it| Some(it.initialized? - it.created));
    let patience = patience(JOIN_MILLIS, boots);
    let unstarted = BTreeSet::from_iter(found.iter().flat_map(|diagnosis| {
        if let Diagnosis::PodNotStarted(it) = diagnosis { &it.pods[..] } else { &[] }
    }));
    let overdue = tally.pods.values().filter(|pod| pod.is_workload()).filter_map(|pod| {
        let placed =
            pod.bound.filter(|_| unstarted.is_empty() || !unstarted.contains(&pod.object()));
        let until = placed.or(pod.leaving()).unwrap_or(tally.now);
        let from = (pod.created.max(tally.zero) + patience).max(stages.changed.start);
        (from < until).then(|| (pod.lasting_owner(), (from, until, pod)))
    });
    let of_workload = |(workload, waits): (String, Vec<(u64, u64, &Pod)>)| {
        let steps = waits.iter().flat_map(|(from, until, _)| [(*from, 1), (*until, -1)]).sorted();
        let at_once = steps.scan(0_isize, |count, (_, step)| {
            *count += step;
            Some(*count)
        });
        let count = at_once.max()?.unsigned_abs();
        let (_, until, pod) = waits.iter().max_by_key(|(_, until, pod)| until - pod.created)?;
        let mut findings = found.iter().map(Finding::from);
        let cause = findings
            .find(|it| waits.iter().any(|(.., pod)| it.evidence.objects.contains(&pod.object())));
        let said = || {
            tally
                .last_said(|it| {
                    it.name == pod.state.name && it.message.starts_with("Failed to schedule pod")
                })
                .map(|said| format!("Karpenter said: {said}"))
        };
        let detail = format!(
            "Up to {} waited at once, and the longest wait was {}. {}",
            counted(count, "pod"),
            lasting(until - pod.created.max(tally.zero)),
            cause.map(|it| it.message).or_else(said).unwrap_or_default()
        );
        Some(Harm { kind: HarmKind::PendingPods, workloads: [(workload, count)].into(), detail })
    };
    let by_workload = BTreeMap::from_iter(overdue.into_group_map());
    by_workload.into_iter().filter_map(of_workload).collect()
}

fn failed_jobs(tally: &Tally, stages: &Stages, found: &[Diagnosis]) -> Option<Harm> {
    let failed = tally
        .ended_jobs
        .iter()
        .filter(|(at, job)| job.failure.is_some() && stages.changed.contains(at));
    let workloads = failed.map(|(_, job)| lasting_name(job.object())).counts();
    let finding = found.iter().find(|it| matches!(it, Diagnosis::JobsFailed(_)))?;
    let (workloads, detail) = (BTreeMap::from_iter(workloads), Finding::from(finding).message);
    (!workloads.is_empty()).then_some(Harm { kind: HarmKind::FailedJobs, workloads, detail })
}

fn of_finding(tally: &Tally, stages: &Stages, diagnosis: &Diagnosis) -> Option<Harm> {
    let futile = || {
        Vec::from_iter(tally.futile_launches().filter(|it| stages.changed.contains(&it.launched)))
    };
    let of_claims = |claims: &[String], blockers: &[Blocker]| {
        let machines = tally.machines.iter().filter(|it| claims.contains(&it.instance.claim));
        let blamed = BTreeSet::from_iter(blockers.iter().filter_map(blamed_workload).cloned());
        let pods = tenants(tally, machines).into_iter().filter(|pod| pod.ended().is_none());
        owners(pods.filter(|pod| blamed.is_empty() || blamed.contains(pod.workload())))
    };
    let named = |names: &BTreeSet<String>| {
        owners(
            tally.pods.values().filter(|pod| pod.is_workload() && names.contains(pod.workload())),
        )
    };
    let (kind, workloads) = match diagnosis {
        Diagnosis::DriftStuck(drift) => {
            (HarmKind::StuckDrift, of_claims(&drift.claims, &drift.blockers))
        }
        Diagnosis::DrainBlocked { claim, blockers, .. } => {
            (HarmKind::StuckDrift, of_claims(std::slice::from_ref(claim), blockers))
        }
        Diagnosis::ConsolidationFlapping(it) if !futile().is_empty() => {
            (HarmKind::Loop, named(&it.workloads))
        }
        Diagnosis::DriftLoop { .. } if !futile().is_empty() => {
            (HarmKind::Loop, owners(tenants(tally, futile())))
        }
        Diagnosis::AllocatableOverestimated { misfit, .. }
        | Diagnosis::DaemonSetOverheadMissed(misfit)
            if futile().len() >= FEWEST_FUTILE_LAUNCHES =>
        {
            (HarmKind::Loop, named(&misfit.workloads))
        }
        Diagnosis::NodesUnused { workloads, .. } if futile().len() >= FEWEST_FUTILE_LAUNCHES => {
            (HarmKind::Loop, named(workloads))
        }
        // These harm a workload only by leaving its pods pending or taking them down, which is judged by itself.
        Diagnosis::ConsolidationFlapping(_)
        | Diagnosis::DriftLoop { .. }
        | Diagnosis::AllocatableOverestimated { .. }
        | Diagnosis::DaemonSetOverheadMissed(_)
        | Diagnosis::NodesUnused { .. }
        | Diagnosis::ClaimCapacityUnderreported(_)
        | Diagnosis::LimitExceeded(_)
        | Diagnosis::LaunchesRefused { .. }
        | Diagnosis::InstanceLeaked { .. }
        | Diagnosis::NodesNeverJoined { .. }
        | Diagnosis::NodesNeverInitialized { .. }
        | Diagnosis::AllocatableUnderestimated(_)
        | Diagnosis::PodUnschedulable(_)
        | Diagnosis::PodNotStarted(_)
        | Diagnosis::PoolMatchesNothing { .. }
        | Diagnosis::NodeNotConsolidated(_)
        | Diagnosis::JobsFailed(_)
        | Diagnosis::WorkloadOutage(_)
        | Diagnosis::Broken(_)
        | Diagnosis::PinnedPodRejected(_)
        | Diagnosis::PinnedPodPending { .. } => return None,
    };
    Some(harm(kind, workloads, Finding::from(diagnosis).message))
}

fn blamed_workload(blocker: &Blocker) -> Option<&String> {
    if let Blocker::PodAnnotation { workload }
    | Blocker::DisruptionBudget { workload, .. }
    | Blocker::SeveralBudgets { workload, .. }
    | Blocker::NoKubelet { workload }
    | Blocker::NoPlace { workload, .. } = blocker
    {
        Some(workload)
    } else {
        None
    }
}

/// The workload pods that were ever on these.
fn tenants<'a>(tally: &'a Tally, machines: impl IntoIterator<Item = &'a Machine>) -> Vec<&'a Pod> {
    let by_node = tally.pods_by_node();
    let nodes =
        machines.into_iter().filter_map(|it| by_node.get(tally.node_of(it)?.state.name.as_str()));
    nodes.flatten().copied().filter(|pod| pod.is_workload()).collect()
}

fn owners<'a>(pods: impl IntoIterator<Item = &'a Pod>) -> BTreeSet<String> {
    pods.into_iter().map(Pod::lasting_owner).collect()
}
