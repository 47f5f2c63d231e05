//! Replays one plan on a fresh cluster, and writes what happens to a journal. It judges nothing but the plan's own checks.

mod admission;
mod api;
mod authors_fault;
mod autoscalers;
mod autoscaling;
mod checks;
mod cloud_terms;
mod consumer;
mod date;
mod definitions;
mod error;
mod event_reasons;
mod health;
mod karpenter_log;
mod kubernetes_events;
mod lab;
mod layout;
mod life;
mod log;
mod metrics_api;
mod needs;
mod node_classes;
mod observe;
mod panics;
mod pin;
mod probes;
mod prometheus;
mod recorder;
mod saved;
mod scheduler_hold;
mod setup;
mod specs;
mod static_pools;
mod steps;
mod trial_nodes;
mod upgrade;
mod watch;
mod watchdog;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use churnlab_clock::Clock;
use churnlab_cluster::{ControlPlane, SavedData};
use churnlab_plan::Plan;
use churnlab_toolchain::{Karpenter, Program};
use tokio_util::sync::CancellationToken;

pub use churnlab_cloud::CONFINING_VARIABLES;
pub use error::{Error, error_chain};
use life::Part;
pub use saved::SavedCluster;

/// The names of the objects by which the lab checks its components start with this.
pub const CANARY_PREFIX: &str = "churnlab-canary-";

#[derive(Clone)]
pub struct RunSpec<'a> {
    pub plan: &'a Plan,
    /// Counts from 1. It varies the plan's seed, so that repeats sample different luck.
    pub run: u32,
    pub tools: &'a Tools,
    pub clock: ClockChoice,
    pub limits: Limits,
    /// Gets the journal and the logs. Anything already in it is replaced.
    pub folder: &'a Path,
    /// Keep the cluster running at real pace afterwards, until `stop`.
    pub keep: bool,
    pub stop: CancellationToken,
}

#[derive(Clone)]
pub struct Tools {
    /// What the results call the back end.
    pub backend: &'static str,
    pub control_plane: ControlPlane,
    pub kwok: Program,
    pub karpenter: Karpenter,
    /// What the results call this Karpenter.
    pub karpenter_label: String,
    /// The releases that steps restart it as, by the name that the steps give.
    pub upgrades: BTreeMap<String, Karpenter>,
}

impl Tools {
    /// Of all but Karpenter, by name.
    pub fn versions(&self) -> BTreeMap<String, String> {
        let mut versions = BTreeMap::from_iter(self.control_plane.versions());
        versions.insert("churnlab".into(), env!("CARGO_PKG_VERSION").into());
        versions.insert("kwok".into(), self.kwok.version.clone());
        versions
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClockChoice {
    Auto,
    Fast,
    Real,
}

/// Where a runaway run is stopped.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub live_nodes: u64,
    pub pods: usize,
    /// Of the run's folder.
    pub disk_bytes: u64,
    pub wall_time: Duration,
}

/// What a run tells its caller while it goes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum News {
    /// Several times a second. Lab time is None until time zero.
    Progress {
        lab_time: Option<Duration>,
        launched: u64,
        pending: u64,
    },
    RealTime {
        why: String,
    },
    /// The shared part of a `whatif` failed, so each run does that part by itself.
    NotSaved {
        why: String,
    },
    /// The journal is complete, and the cluster stays up.
    Kept {
        kubeconfig: PathBuf,
    },
}

/// Blocks until the run is over and its cluster is gone. After an error, the journal says why the run is invalid.
pub fn run(spec: &RunSpec<'_>, tell: &dyn Fn(News)) -> Result<(), Error> {
    match run_on(clock_for(spec), spec, Part::Whole, tell) {
        Err(Error::Clock(error)) if spec.clock != ClockChoice::Fast => {
            if spec.clock == ClockChoice::Auto {
                tell(News::RealTime { why: error_chain(&error) });
            }
            run_on(Ok(Clock::real()), spec, Part::Whole, tell)
        }
        outcome => outcome,
    }
    .map(drop)
}

/// Runs the part of the plan that comes before its change, and leaves `spec.folder` alone. None if it cannot be saved.
pub fn save(spec: &RunSpec<'_>, tell: &dyn Fn(News)) -> Result<Option<SavedCluster>, Error> {
    let can_be_saved = !spec.tools.control_plane.is_kind();
    let Some(fork) = spec.plan.fork().filter(|_| can_be_saved) else { return Ok(None) };
    let data = SavedData::create()?;
    let spec = RunSpec { run: 1, folder: &data.run_folder(), keep: false, ..spec.clone() };
    match run_on(clock_for(&spec), &spec, Part::Shared(&fork, &data), tell) {
        // Only the lab's own clock can go on from a saved date.
        Err(Error::Clock(_)) => Ok(None),
        outcome => Ok(outcome?.map(|state| SavedCluster { data, state })),
    }
}

/// As [`run`], for a plan that [can follow](Plan::can_follow) the one that was saved.
pub fn run_from(
    saved: &SavedCluster,
    spec: &RunSpec<'_>,
    tell: &dyn Fn(News),
) -> Result<(), Error> {
    match spec.plan.for_run(spec.run).fork() {
        Some(fork) => run_on(clock_for(spec), spec, Part::Own(&fork, saved), tell).map(drop),
        None => run(spec, tell),
    }
}

fn clock_for(spec: &RunSpec<'_>) -> Result<Clock, churnlab_clock::Error> {
    match spec.clock {
        // kind's control plane keeps the machine's time.
        ClockChoice::Real if spec.tools.control_plane.is_kind() => Ok(Clock::real()),
        ClockChoice::Real => Clock::real_with_own_date(),
        ClockChoice::Auto | ClockChoice::Fast => Clock::fast(),
    }
}

/// All of the lab's work for a run happens on this one thread, so the clock can tell when there is none.
fn run_on(
    clock: Result<Clock, churnlab_clock::Error>,
    spec: &RunSpec<'_>,
    part: Part<'_>,
    tell: &dyn Fn(News),
) -> Result<Option<saved::SavedState>, Error> {
    let clock = clock.map_err(Error::Clock)?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(Error::Runtime)?;
    runtime.block_on(life::run(spec, part, clock, tell))
}
