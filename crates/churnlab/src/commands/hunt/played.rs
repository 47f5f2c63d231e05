//! What one run of a cluster's cases showed, or one pair of runs that must agree.

use std::fs;
use std::path::{Path, PathBuf};

use churnlab_diagnosis::Finding;
use churnlab_explore::hunt::{Figure, Figures, is_of_case};
use churnlab_journal::JOURNAL_FILE;
use churnlab_journal::history::RunHistory;
use churnlab_results::{Run, Summary, VariantSummary};

use super::breach::Breach;

pub(super) struct Played {
    pub(super) summary: Summary,
    /// The hunted run and the one with which it must agree, if there is such a one.
    runs: Vec<Run>,
}

impl Played {
    /// The hunted release is the last that the command line chose.
    pub(super) fn read(mut summary: Summary) -> anyhow::Result<Self> {
        if summary.karpenter.len() > 1 {
            summary.variants.reverse();
        }
        let read = |variant: &VariantSummary| {
            Run::read(&Path::new(&summary.directory).join(variant.run_name(1)).join(JOURNAL_FILE))
        };
        let pair = summary.variants.iter().filter(|_| summary.variants.len() == 2);
        let runs = pair.map(read).collect::<Result<_, _>>()?;
        Ok(Self { summary, runs })
    }

    pub(super) fn karpenter(&self) -> &str {
        &self.summary.variants[0].karpenter
    }

    pub(super) fn why_invalid(&self) -> Option<&String> {
        self.summary.variants.iter().flat_map(|it| &it.runs).find_map(|run| run.invalid.first())
    }

    /// Each finding that breaks a promise, with the way in which it does. An invalid run has none.
    pub(super) fn violations(&self) -> impl Iterator<Item = (&Finding, Breach)> {
        let findings = self.summary.variants[0].runs.iter().flat_map(|run| &run.findings);
        findings.filter_map(|finding| {
            Some((finding, Breach::Promise(finding.kind, finding.violation.clone()?)))
        })
    }

    /// Of both runs, if there are two valid ones. `case` picks one of several that share the cluster.
    pub(super) fn figures(&self, case: Option<u64>) -> Option<[Figures; 2]> {
        let runs: &[Run; 2] =
            self.runs[..].try_into().ok().filter(|_| self.why_invalid().is_none())?;
        Some(runs.each_ref().map(|run| figures(run.history(), case)))
    }

    pub(super) fn folder(&self) -> PathBuf {
        PathBuf::from(&self.summary.directory)
    }

    /// A hunt makes thousands of runs, and its seed brings back any of them.
    pub(super) fn discard(&self) {
        let folder = self.folder();
        let _ = fs::remove_dir_all(&folder)
            .and_then(|()| folder.parent().map_or(Ok(()), fs::remove_dir));
    }
}

fn figures(history: &RunHistory, case: Option<u64>) -> Figures {
    let is_its = |name: &str| case.is_none_or(|case| is_of_case(name, case));
    // Jobs end by themselves, each in its own time.
    let pods = history
        .pods
        .values()
        .filter(|pod| pod.is_workload() && !pod.is_of_job() && is_its(&pod.state.namespace));
    let running = pods.clone().filter(|pod| pod.started.is_some() && pod.leaving().is_none());
    let machines =
        history.machines.iter().filter(|it| it.removed.is_none() && is_its(&it.instance.pool));
    Figures::from([
        (Figure::Running, running.count() as f64),
        (Figure::Evicted, pods.filter(|pod| pod.evicted.is_some()).count() as f64),
        (Figure::Cost, machines.map(|machine| machine.instance.price).sum()),
    ])
}
