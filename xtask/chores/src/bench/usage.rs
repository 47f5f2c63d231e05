//! What a lab and its children take from the machine, sampled from `/proc`.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::fs;
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(250);
/// Linux reports CPU time in these, whatever its own tick.
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Default)]
pub(super) struct Usage {
    /// The largest sum of resident sets, the programs' own code included.
    pub(super) peak_bytes: u64,
    pub(super) own_peak_bytes: u64,
    pub(super) own_cpu_seconds: f64,
    /// By component and process, since a component may be started several times.
    cpu_seconds: BTreeMap<(String, u32), f64>,
    /// It grows only when compaction frees too little.
    pub(super) etcd_file_bytes: u64,
}

impl Usage {
    /// Returns when the lab has exited.
    pub(super) fn of(running: &duct::Handle) -> std::io::Result<Self> {
        Self::sampled(running, PERIOD)
    }

    /// For a lab that is over too soon for the usual period.
    pub(super) fn sampled(running: &duct::Handle, period: Duration) -> std::io::Result<Self> {
        let (lab, mut usage) = (running.pids()[0], Self::default());
        while running.wait_timeout(period)?.is_none() {
            usage.sample(lab);
        }
        Ok(usage)
    }

    fn sample(&mut self, lab: u32) {
        let mut bytes = resident_bytes(lab).unwrap_or_default();
        self.own_peak_bytes = self.own_peak_bytes.max(bytes);
        self.own_cpu_seconds = cpu_seconds(lab).unwrap_or(self.own_cpu_seconds);
        for child in children(lab) {
            bytes += resident_bytes(child).unwrap_or_default();
            self.cpu_seconds
                .extend(component_name(child).map(|name| (name, child)).zip(cpu_seconds(child)));
            if let Ok(file) = fs::metadata(format!("/proc/{child}/cwd/etcd-data/member/snap/db")) {
                self.etcd_file_bytes = self.etcd_file_bytes.max(file.len());
            }
        }
        self.peak_bytes = self.peak_bytes.max(bytes);
    }
}

impl Display for Usage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut sums = BTreeMap::from([("the lab", self.own_cpu_seconds)]);
        for ((name, _), seconds) in &self.cpu_seconds {
            *sums.entry(name).or_default() += seconds;
        }
        let shares: Vec<_> =
            sums.iter().map(|(name, seconds)| format!("{name} {seconds:.1}")).collect();
        write!(
            f,
            "CPU seconds, boots included: {}. Peak memory: {:.2} GB.",
            shares.join(", "),
            self.peak_bytes as f64 / 1e9
        )
    }
}

fn children(parent: u32) -> Vec<u32> {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = processes.filter_map(|process| process.file_name().to_str()?.parse().ok());
    pids.filter(|pid| stat_field(*pid, 4) == Some(parent.into())).collect()
}

/// By its log, since the programs of a control plane built from source are one file.
fn component_name(pid: u32) -> Option<String> {
    let log = fs::read_link(format!("/proc/{pid}/fd/1")).ok()?;
    Some(log.file_name()?.to_str()?.strip_suffix(".log")?.to_owned())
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
