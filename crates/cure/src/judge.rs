//! Holds the runs with a change against those of the cluster as it is.

use churnlab_plan::FindingKind;
use churnlab_results::RunSummary;
use churnlab_results::effects::{Effects, HarmKind};
use itertools::Itertools;

use crate::search::Seen;

/// The runs with the symptom.
pub(crate) struct Baseline<'a>(pub(crate) Vec<&'a RunSummary>);

/// What is left of the trouble, though the symptom is gone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Leftover {
    Finding(FindingKind),
    PendingPods(usize),
}

fn stuck_pods(run: &RunSummary) -> usize {
    run.pending.values().map(|pods| pods.stuck).sum()
}

impl Baseline<'_> {
    /// Gives the harms and the consequences that these runs have beyond the baseline's.
    pub(crate) fn effects(&self, runs: &[&RunSummary]) -> Effects {
        let usual = self.0.iter().filter_map(|run| run.effects.as_ref()).collect_vec();
        let own = runs.iter().filter_map(|run| run.effects.as_ref());
        Effects::union(own.map(|effects| effects.beyond_the_symptom(&usual)))
    }

    /// A cluster in which pods get no node has no churn either.
    pub(crate) fn is_starved(&self, run: &RunSummary) -> bool {
        // No harm counts the pods of a DaemonSet, and pods may rightly wait at a limit.
        let strands_a_daemon = run.pending.is_empty()
            && self.new_findings(&[run]).contains(&FindingKind::PodUnschedulable);
        strands_a_daemon
            || self.effects(&[run]).harms.iter().any(|harm| {
                matches!(harm.kind, HarmKind::Unhostable | HarmKind::RefusedPods)
                    || (harm.kind == HarmKind::PendingPods && harm.extent.lasts)
            })
    }

    pub(crate) fn new_findings(&self, runs: &[&RunSummary]) -> Vec<FindingKind> {
        let kinds = |runs: &[&RunSummary]| {
            runs.iter()
                .flat_map(|run| &run.findings)
                .map(|finding| finding.kind)
                .unique()
                .collect_vec()
        };
        let usual = kinds(&self.0);
        kinds(runs).into_iter().filter(|kind| !usual.contains(kind)).collect()
    }

    pub(crate) fn leftover(&self, run: &RunSummary) -> Option<Leftover> {
        let first = self.0.first()?;
        let finding = first.findings.first().map(|finding| finding.kind);
        let finding = finding.filter(|kind| run.findings.iter().any(|own| own.kind == *kind));
        let (usual, own) = (stuck_pods(first), stuck_pods(run));
        let pending = (usual > 0 && own >= usual).then_some(Leftover::PendingPods(own));
        finding.map(Leftover::Finding).or(pending)
    }

    /// A release that mends a bug may rightly refuse a pod that it once launched nodes for.
    pub(crate) fn seen(&self, run: &RunSummary, is_release: bool) -> Seen {
        let hides = || match self.leftover(run) {
            Some(Leftover::Finding(_)) => true,
            Some(Leftover::PendingPods(_)) => !is_release,
            None => !is_release && self.is_starved(run),
        };
        match run.reproduced {
            None => Seen::Unusable,
            Some(true) => Seen::Stays,
            Some(false) if hides() => Seen::Hides,
            Some(false) => Seen::Ends,
        }
    }
}
