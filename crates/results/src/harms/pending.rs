//! Pods that did not run for longer than a launch explains.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use churnlab_diagnosis::{Diagnosis, Finding};
use churnlab_journal::history::Pod;
use churnlab_text::counted;
use itertools::Itertools;

use super::limits::LimitFinder;
use super::{Inquiry, lasting, launch_patience};
use crate::effects::{Effects, Extent, Harm, HarmKind, Limit};

/// The part of a pod's wait that was too long.
struct Wait<'a> {
    pod: &'a Pod,
    from: u64,
    until: u64,
    /// These limits kept a node from being launched for the pod.
    limits: BTreeSet<Limit>,
}

pub(super) fn add(inquiry: &Inquiry, effects: &mut Effects) {
    let Inquiry { history, found, span, .. } = inquiry;
    let patience = launch_patience(history);
    let unstarted = found.iter().flat_map(|diagnosis| {
        if let Diagnosis::PodNotStarted(unstarted) = diagnosis { &unstarted.pods[..] } else { &[] }
    });
    let unstarted: BTreeSet<_> = unstarted.collect();
    let stuck: HashSet<_> = history.stuck_pods().map(|pod| &pod.state.uid).collect();
    let mut finder = inquiry.snapshot.as_ref().map(LimitFinder::new);
    let mut by_workload = BTreeMap::<_, Vec<_>>::new();
    for pod in history.pods.values().filter(|pod| pod.is_workload()) {
        let placed =
            pod.bound.filter(|_| unstarted.is_empty() || !unstarted.contains(&pod.object()));
        let until = placed.or(pod.leaving()).unwrap_or(history.now);
        let mut from = (pod.created.max(history.zero) + patience).max(span.start);
        // A run may end before its patience does, with a pod for which nothing is coming.
        if placed.is_none() && stuck.contains(&pod.state.uid) {
            from = from.min(history.now - 1);
        }
        if from < until && pod.created < span.end {
            let limits = finder.as_mut().map(|finder| finder.holding_back(pod, from));
            let wait = Wait { pod, from, until, limits: limits.unwrap_or_default() };
            by_workload.entry(pod.lasting_owner()).or_default().push(wait);
        }
    }
    let harms = by_workload.into_iter().filter_map(|(name, waits)| harm(inquiry, name, &waits));
    effects.harms.extend(harms);
}

fn harm(
    Inquiry { history, found, .. }: &Inquiry,
    workload: String,
    waits: &[Wait],
) -> Option<Harm> {
    let length = |wait: &Wait| wait.until.saturating_sub(wait.pod.created.max(history.zero));
    let longest = waits.iter().max_by_key(|wait| length(wait))?;
    let cause = found.iter().map(Finding::from).find(|finding| {
        waits.iter().any(|wait| finding.evidence.objects.contains(&wait.pod.object()))
    });
    let said = || {
        let said = history.last_said(|event| {
            event.name == longest.pod.state.name
                && event.message.starts_with("Failed to schedule pod")
        });
        said.map(|said| format!("Karpenter said: {said}"))
    };
    let count = most_at_once(waits.iter());
    let detail = format!(
        "Up to {} waited at once, and the longest wait was {}. {}",
        counted(count, "pod"),
        lasting(length(longest)),
        cause.map(|finding| finding.message).or_else(said).unwrap_or_default()
    );
    let unlimited = || waits.iter().filter(|wait| wait.limits.is_empty());
    let extent = Extent {
        seconds: length(longest) / 1000,
        lasts: waits.iter().any(|wait| wait.until == history.now),
        is_stranded: unlimited()
            .any(|wait| wait.until == history.now && history.nominations(wait.pod).is_empty()),
        limits: waits.iter().flat_map(|wait| wait.limits.clone()).collect(),
        apart_from_limits: most_at_once(unlimited()),
    };
    Some(Harm {
        kind: HarmKind::PendingPods,
        workloads: [(workload, count)].into(),
        detail,
        extent,
    })
}

fn most_at_once<'a>(waits: impl Iterator<Item = &'a Wait<'a>>) -> usize {
    let steps = waits.flat_map(|wait| [(wait.from, 1), (wait.until, -1)]).sorted();
    let counts = steps.scan(0_isize, |count, (_, step)| {
        *count += step;
        Some(*count)
    });
    counts.max().unwrap_or(0).unsigned_abs()
}
