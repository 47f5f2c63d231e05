//! The flags of every command that starts clusters.

use std::path::PathBuf;
use std::time::Duration;

use churnlab_k8s::{Quantity, parse_duration};
use churnlab_runner::{ClockChoice, Limits};

use crate::status::refuse;

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Lab")]
pub(crate) struct LabOptions {
    /// Where the cluster runs [default: process on Linux, else container]
    #[arg(long, value_enum)]
    backend: Option<Backend>,
    /// For the container back end: the lab's image [default: churnlab:<version>]
    #[arg(long, value_name = "IMAGE", env = "CHURNLAB_IMAGE")]
    pub(super) image: Option<String>,
    /// For the kind back end: `default`, `workers` or a file, instead of the scenario's choice
    #[arg(long, value_name = "NAME|FILE")]
    pub(super) kind_config: Option<PathBuf>,
    /// For the kind back end: the nodes' image [default: the pinned kindest/node]
    #[arg(long, value_name = "IMAGE", env = "CHURNLAB_NODE_IMAGE")]
    pub(super) node_image: Option<String>,
    /// For the kind back end: let a scenario that you trust run containers on kind's real nodes
    #[arg(long)]
    pub(super) allow_real_nodes: bool,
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
    /// Stop a run with more pods than this
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    max_pods: usize,
    /// Stop a run whose journal and logs outgrow this
    #[arg(long, value_name = "SIZE", default_value = "4Gi", value_parser = parse_bytes)]
    max_disk: u64,
    /// Stop a run that takes longer than this in real time
    #[arg(long, value_name = "DURATION", default_value = "6h", value_parser = parse_duration)]
    max_time: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Backend {
    /// The control plane as local processes
    Process,
    /// A kind cluster, in real time
    Kind,
    /// The whole lab in an unprivileged container with no network
    Container,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Clock {
    Auto,
    Fast,
    Real,
}

impl LabOptions {
    /// Whether `scenario run` hands its work to a container.
    pub(crate) fn wants_container(&self) -> bool {
        let chosen = self
            .backend
            .map_or(!cfg!(target_os = "linux"), |backend| backend == Backend::Container);
        chosen && own_container().is_none()
    }

    pub(crate) fn clusters_at_most(&self) -> usize {
        self.jobs.map_or_else(cores, usize::from)
    }

    /// For the clusters that this very process starts.
    pub(super) fn backend(&self) -> Backend {
        if own_container().is_some() {
            Backend::Container
        } else {
            self.backend.unwrap_or(Backend::Process)
        }
    }

    pub(super) fn check(&self) -> anyhow::Result<()> {
        let is_kind = self.backend() == Backend::Kind;
        if is_kind && matches!(self.clock, Clock::Fast) {
            refuse!(
                "kind runs in real time; drop --clock fast, or use --backend process or container"
            );
        }
        if !is_kind && self.kind_config.is_some() {
            refuse!("--kind-config needs --backend kind");
        }
        if !is_kind && self.allow_real_nodes {
            refuse!("--allow-real-nodes needs --backend kind");
        }
        Ok(())
    }

    pub(super) fn clock(&self) -> ClockChoice {
        match self.clock {
            Clock::Auto if self.backend() == Backend::Kind => ClockChoice::Real,
            Clock::Auto => ClockChoice::Auto,
            Clock::Fast => ClockChoice::Fast,
            Clock::Real => ClockChoice::Real,
        }
    }

    pub(super) fn limits(&self) -> Limits {
        Limits {
            live_nodes: self.max_nodes,
            pods: self.max_pods,
            disk_bytes: self.max_disk,
            wall_time: self.max_time,
        }
    }
}

fn parse_bytes(text: &str) -> anyhow::Result<u64> {
    match u64::try_from(text.parse::<Quantity>()?.millis() / 1000) {
        Ok(bytes @ 1..) if !text.ends_with('m') => Ok(bytes),
        _ => refuse!("expected a size such as 512Mi or 4Gi"),
    }
}

/// Tells the lab inside where it is.
pub(super) const OWN_CONTAINER: &str = "CHURNLAB_CONTAINER";

/// The name of the container, if another lab started this one in it.
pub(super) fn own_container() -> Option<String> {
    std::env::var(OWN_CONTAINER).ok()
}

pub(super) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
