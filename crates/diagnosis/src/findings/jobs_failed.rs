//! Jobs that failed for good, with what befell their pods.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};
use std::mem::discriminant;
use std::time::Duration;

use churnlab_journal::history::{Departure, Pod, RunHistory};
use churnlab_journal::{JobEnd, PodPhase};
use churnlab_plan::FindingKind;
use churnlab_text::counted;
use itertools::Itertools;

use super::workload_outage::kind_of;
use crate::names::grouped;
use crate::phrases::time;
use crate::rule::{Inquiry, Rule};

/// Jobs that failed for one reason, after the same fate of their pods.
#[derive(Debug, Clone, PartialEq)]
pub struct JobsFailed {
    pub jobs: Vec<String>,
    pub reason: String,
    /// What befell the first Job's last pod.
    pub fate: Option<PodFate>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum PodFate {
    Taken(Departure),
    NeverPlaced {
        waited: Duration,
    },
    /// The pod was still running when its Job gave up.
    CutShort {
        waited: Duration,
        ran: Duration,
    },
    Failed,
}

impl Rule for JobsFailed {
    fn kind(&self) -> FindingKind {
        FindingKind::JobsFailed
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        failed_jobs(inquiry.history).collect()
    }

    fn objects(&self) -> Vec<String> {
        self.jobs.clone()
    }
}

fn failed_jobs(history: &RunHistory) -> impl Iterator<Item = JobsFailed> {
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
    groups.into_iter().map(|alike| JobsFailed {
        jobs: alike.iter().map(|(_, job, _)| job.object()).collect(),
        reason: alike[0].0.clone(),
        fate: alike[0].2.clone(),
    })
}

/// Finds what befell the pod whose end broke the Job. Pods that the Job then ended itself speak only if there is no such pod.
fn fate(history: &RunHistory, job: &JobEnd, at: u64) -> Option<PodFate> {
    let own = history.pods.values().filter(|pod| {
        pod.workload_key() == (&job.namespace, "Job", &job.name) && pod.created <= at
    });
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
        let has_failed = pod.state.phase == PodPhase::Failed
            && pod.deleting.is_none_or(|deleted| Some(deleted) > pod.finished);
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

impl Display for JobsFailed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} failed with {}: {}.",
            counted(self.jobs.len(), "Job"),
            self.reason,
            churnlab_text::listed(&self.jobs, 3)
        )?;
        let whose = if self.jobs.len() == 1 { "Its last pod" } else { "The last pod of the first" };
        self.fate.iter().try_for_each(|fate| write!(f, " {whose} {fate}."))
    }
}

impl Display for PodFate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Taken(departure) => departure.fmt(f),
            Self::NeverPlaced { waited } => write!(f, "waited {} and never ran", time(waited)),
            Self::CutShort { waited, ran } => {
                write!(f, "waited {} to start, and had run for {}", time(waited), time(ran))
            }
            Self::Failed => write!(f, "ran, and failed by itself"),
        }
    }
}
