//! What a lab and its children take from the machine, sampled from `/proc`.

use std::fs;
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(100);
/// Linux reports CPU time in these, whatever its own tick.
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Default)]
pub(super) struct Usage {
    /// The largest sum of resident sets, the programs' own code included.
    pub(super) peak_bytes: u64,
    pub(super) own_peak_bytes: u64,
    pub(super) own_cpu_seconds: f64,
}

impl Usage {
    /// Returns when the lab has exited.
    pub(super) fn of(running: &duct::Handle) -> std::io::Result<Self> {
        let (lab, mut usage) = (running.pids()[0], Self::default());
        while running.wait_timeout(PERIOD)?.is_none() {
            let own = resident_bytes(lab).unwrap_or_default();
            usage.own_peak_bytes = usage.own_peak_bytes.max(own);
            usage.peak_bytes = usage
                .peak_bytes
                .max(own + children(lab).into_iter().filter_map(resident_bytes).sum::<u64>());
            usage.own_cpu_seconds = cpu_seconds(lab).unwrap_or(usage.own_cpu_seconds);
        }
        Ok(usage)
    }
}

fn children(parent: u32) -> Vec<u32> {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = processes.filter_map(|process| process.file_name().to_str()?.parse().ok());
    pids.filter(|pid| stat_field(*pid, 4) == Some(parent.into())).collect()
}

fn resident_bytes(pid: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(size.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}

fn cpu_seconds(pid: u32) -> Option<f64> {
    Some((stat_field(pid, 14)? + stat_field(pid, 15)?) as f64 / TICKS_PER_SECOND)
}

/// Numbered as in proc_pid_stat(5).
fn stat_field(pid: u32, number: usize) -> Option<u64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once(") ")?.1.split(' ').nth(number - 3)?.parse().ok()
}
