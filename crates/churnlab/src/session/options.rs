//! The flags of every command that starts clusters.

use std::path::PathBuf;
use std::time::Duration;

use churnlab_runner::{ClockChoice, Limits};
use churnlab_scenario::{Quantity, parse_duration};

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Lab")]
pub(crate) struct LabOptions {
    /// Where the cluster runs
    #[arg(long, value_enum, default_value = "process")]
    pub(crate) backend: Backend,
    /// `fast` skips the time in which nothing runs; `auto` does so where it can
    #[arg(long, value_enum, default_value = "auto")]
    clock: Clock,
    /// Clusters at once [default: what cores and memory allow]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub(super) jobs: Option<u16>,
    /// Each scenario writes DIR/<scenario>/<run id>/
    #[arg(long, value_name = "DIR", default_value = "results")]
    pub(crate) out: PathBuf,
    /// Stop a run with more live nodes than this
    #[arg(long, value_name = "N", default_value_t = 5000)]
    max_nodes: u64,
    /// Stop a run whose journal and logs outgrow this
    #[arg(long, value_name = "SIZE", default_value = "4Gi")]
    max_disk: Quantity,
    /// Stop a run that takes longer than this in real time
    #[arg(long, value_name = "DURATION", default_value = "6h", value_parser = parse_duration)]
    max_time: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Backend {
    Process,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Clock {
    Auto,
    Fast,
    Real,
}

impl LabOptions {
    pub(super) fn clock(&self) -> ClockChoice {
        match self.clock {
            Clock::Auto => ClockChoice::Auto,
            Clock::Fast => ClockChoice::Fast,
            Clock::Real => ClockChoice::Real,
        }
    }

    pub(super) fn limits(&self) -> Limits {
        let disk_bytes = (self.max_disk.millis() / 1000).try_into().unwrap_or_default();
        Limits { live_nodes: self.max_nodes, disk_bytes, wall_time: self.max_time }
    }
}
