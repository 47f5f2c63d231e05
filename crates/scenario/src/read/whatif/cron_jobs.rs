//! What the CronJobs of a cluster ask of the time that is measured.

use std::time::Duration;

use churnlab_k8s::kinds::pods_at_once;
use churnlab_k8s::{Schedule, format_duration};
use churnlab_plan::{Doubt, DoubtKind, Manifest, ObjectRef, Plan};
use serde_json::json;

use super::doubts::doubt;

/// Any cluster is measured for a whole cycle of this length.
const SHORT_CYCLE: Duration = Duration::from_hours(1);
/// A longer cycle is measured only in a cluster that the clock can hurry through.
const LONG_CYCLE: Duration = Duration::from_hours(6);
const FEW_PODS: u64 = 200;
const FEW_FIRINGS: u64 = 30;
/// A Job's name ends in its minute, by which the lab traces it to its CronJob. No real Job has this one.
const NO_MINUTE: &str = "00000000";

pub(super) struct CronJob {
    manifest: Manifest,
    cycle: Option<Duration>,
    /// None if the schedule is of a form that the lab cannot read, or never comes round.
    longest_gap: Option<Duration>,
}

impl CronJob {
    /// Lists those of the plan's `setup` that are not suspended.
    pub(super) fn all(plan: &Plan) -> Vec<Self> {
        let start = plan.start_time().as_second();
        let active = plan
            .setup
            .iter()
            .filter(|manifest| manifest.kind() == "CronJob" && pods_at_once(&manifest.object) > 0);
        let read = |manifest: &Manifest| {
            let rhythm = manifest.object["spec"]["schedule"]
                .as_str()
                .and_then(|text| text.parse::<Schedule>().ok()?.rhythm(start));
            Self {
                manifest: manifest.clone(),
                cycle: rhythm.and_then(|rhythm| rhythm.cycle),
                longest_gap: rhythm.map(|rhythm| rhythm.longest_gap),
            }
        };
        active.map(read).collect()
    }

    pub(super) fn name(&self) -> ObjectRef {
        self.manifest.reference()
    }

    pub(super) fn fires_within(&self, measured: Duration) -> bool {
        self.longest_gap.is_some_and(|gap| gap <= measured)
    }

    /// Makes the Job that `kubectl create job --from` would.
    pub(super) fn job(&self) -> Manifest {
        let mut object = self.manifest.object["spec"]["jobTemplate"].clone();
        (object["apiVersion"], object["kind"]) = (json!("batch/v1"), json!("Job"));
        object["metadata"]["name"] = format!("{}-{NO_MINUTE}", self.manifest.name()).into();
        object["metadata"]["namespace"] = self.manifest.namespace().into();
        Manifest { object, origin: self.manifest.origin.clone() }
    }

    /// Its one Job shows what harm more pods do, but not what they cost.
    pub(super) fn doubt(&self, today: &[Self]) -> Option<Doubt> {
        let earlier = today.iter().find(|other| other.name() == self.name());
        let usual = earlier.map_or(1, |earlier| pods_at_once(&earlier.manifest.object));
        let remedy = match self.longest_gap {
            Some(gap) if gap <= churnlab_documents::limits::LAB_TIME / 2 => {
                format!("Measure for its whole period with --for {}.", format_duration(gap))
            }
            Some(_) | None => "Try it with a schedule that comes round sooner.".to_owned(),
        };
        let detail = "It runs more pods at once, at a time that the run does not measure.";
        (pods_at_once(&self.manifest.object) > usual)
            .then(|| doubt(DoubtKind::BeyondTheRun, &self.name(), detail.to_owned(), &remedy))
    }
}

/// The shortest time of at least `least` that holds whole cycles, so that two runs meet the same Jobs wherever they begin.
pub(super) fn whole_cycles(jobs: &[&CronJob], least: Duration, pods: u64) -> Duration {
    let firings = |within: Duration| {
        let gaps = jobs.iter().filter_map(|job| job.longest_gap);
        gaps.map(|gap| within.as_secs() / gap.as_secs()).sum::<u64>()
    };
    let is_affordable = |cycle: &Duration| {
        *cycle <= SHORT_CYCLE
            || *cycle <= LONG_CYCLE && pods <= FEW_PODS && firings(*cycle) <= FEW_FIRINGS
    };
    let cycles: Vec<_> = jobs.iter().filter_map(|job| job.cycle).filter(is_affordable).collect();
    let lengths = (least.as_secs().div_ceil(60)..).map(Duration::from_mins);
    let mut whole = lengths.filter(|length| {
        cycles.iter().all(|cycle| length.as_secs().is_multiple_of(cycle.as_secs()))
    });
    whole.next().unwrap_or(least)
}
