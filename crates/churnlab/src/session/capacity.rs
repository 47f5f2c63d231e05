//! How many clusters this machine can run at once.

use std::fs;

use churnlab_runner::ClockChoice;

use super::batch::Job;
use super::options::cores;

const CLUSTER_BYTES: u64 = 1 << 30;
const POD_BYTES: u64 = 600 << 10;
/// A cluster on the real clock is nearly idle once it has booted.
const REAL_TIME_CLUSTERS_PER_CORE: usize = 4;

pub(super) fn clusters(jobs: &[Job<'_>], clock: ClockChoice) -> usize {
    let cores = cores();
    // Booting kind takes a core, and would stall the real-time runs beside it.
    let is_kind = jobs.iter().any(|job| job.tools.control_plane.is_kind());
    let by_cores = if clock == ClockChoice::Real && !is_kind {
        cores * REAL_TIME_CLUSTERS_PER_CORE
    } else {
        cores
    };
    let most_pods = jobs.iter().map(|job| job.plan.expected_pods()).max().unwrap_or_default();
    let by_memory = free_memory().map_or(2, |bytes| {
        bytes / CLUSTER_BYTES.saturating_add(most_pods.saturating_mul(POD_BYTES))
    });
    by_cores.min(by_memory as usize).max(1)
}

/// Within a container's limit, if there is one.
fn free_memory() -> Option<u64> {
    let meminfo = fs::read_to_string("/proc/meminfo").ok()?;
    let available = meminfo.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
    let available = available.trim().strip_suffix(" kB")?.parse::<u64>().ok()? << 10;
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    limits
        .into_iter()
        .filter_map(|path| fs::read_to_string(path).ok()?.trim().parse().ok())
        .chain([available])
        .min()
}
