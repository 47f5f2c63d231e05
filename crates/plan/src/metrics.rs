//! The names, units and meanings of the metrics that every run reports.

use churnlab_k8s::{Quantity, format_duration};

use crate::AWS_CALLS;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Count,
    Cores,
    Bytes,
    Seconds,
    Money,
    PerHour,
    /// From 0 to 1, and shown as a percentage.
    Share,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Metric {
    pub name: &'static str,
    pub unit: Unit,
    pub meaning: &'static str,
}

const fn row(name: &'static str, unit: Unit, meaning: &'static str) -> Metric {
    Metric { name, unit, meaning }
}

/// Every metric with a fixed name, in the order of reports.
#[rustfmt::skip]
pub const METRICS: &[Metric] = &[
    row("nodeclaims.created", Unit::Count, "NodeClaims created"),
    row("nodeclaims.deleted", Unit::Count, "NodeClaims deleted"),
    row("nodes.launched", Unit::Count, "instances launched, whether or not a Node joined"),
    row("nodes.launched.on-demand", Unit::Count, "on-demand instances launched"),
    row("nodes.launched.spot", Unit::Count, "spot instances launched"),
    row("nodes.launched.reserved", Unit::Count, "instances launched into a reservation"),
    row("nodes.removed", Unit::Count, "instances removed"),
    row("nodes.live", Unit::Count, "instances at the end"),
    row("nodes.peak", Unit::Count, "most instances at once"),
    row("nodes.wasted", Unit::Count, "nodes that joined and never ran a workload pod"),
    row("nodes.futile", Unit::Count, "launches that achieved nothing"),
    row("nodes.removed.empty", Unit::Count, "instances removed for being empty"),
    row("nodes.removed.underutilized", Unit::Count, "instances removed by consolidation"),
    row("nodes.removed.drifted", Unit::Count, "instances removed for drift"),
    row("nodes.removed.unhealthy", Unit::Count, "instances removed by repair, from Karpenter v1.15 on"),
    row("nodes.removed.expired", Unit::Count, "instances removed on expiry"),
    row("nodes.removed.interrupted", Unit::Count, "instances that the cloud took back"),
    row("nodes.removed.unregistered", Unit::Count, "instances removed because no Node joined"),
    row("nodes.removed.other", Unit::Count, "instances removed for any other reason"),
    row("nodes.lifetime_median", Unit::Seconds, "median lifetime of removed instances"),
    row("nodes.churn_per_hour", Unit::PerHour, "launches plus removals per lab hour"),
    row("pods.running", Unit::Count, "workload pods Running at the end"),
    row("pods.pending", Unit::Count, "workload pods Pending at the end"),
    row("pods.succeeded", Unit::Count, "workload pods Succeeded that still exist at the end"),
    row("pods.failed", Unit::Count, "workload pods Failed at the end"),
    row("pods.evicted", Unit::Count, "workload pods evicted"),
    row("pods.preempted", Unit::Count, "workload pods preempted"),
    row("pods.rejected", Unit::Count, "workload pods that the kubelet refused"),
    row("pods.wait_max", Unit::Seconds, "longest wait from creation to Running, or to the end"),
    row("pods.wait_p50", Unit::Seconds, "median wait until Ready, which goes on when a waiting pod is replaced; placeholders are left out"),
    row("pods.wait_p95", Unit::Seconds, "the same wait, which 95% of the pods stayed within"),
    row("demand.unserved", Unit::Cores, "core-seconds of `load` beyond the CPU limits of its workload's Ready pods"),
    row("workloads.downtime_max", Unit::Seconds, "longest time in which a workload that had run had no Ready replica"),
    row("jobs.succeeded", Unit::Count, "Jobs that completed"),
    row("jobs.failed", Unit::Count, "Jobs that failed for good"),
    row("cpu.requested", Unit::Cores, "CPU that live claims request"),
    row("cpu.claimed", Unit::Cores, "CPU capacity that live claims report"),
    row("cpu.actual", Unit::Cores, "true CPU capacity behind live claims"),
    row("cpu.gap", Unit::Cores, "most by which a claim's allocatable CPU exceeded its Node's"),
    row("cpu.over_limit", Unit::Cores, "most by which a pool's true CPU exceeded its limit"),
    row("cpu.utilization", Unit::Share, "the share of live nodes' allocatable CPU that pods request at the end"),
    row("memory.requested", Unit::Bytes, "memory that live claims request"),
    row("memory.claimed", Unit::Bytes, "memory capacity that live claims report"),
    row("memory.actual", Unit::Bytes, "true memory capacity behind live claims"),
    row("memory.gap", Unit::Bytes, "most by which a claim's allocatable memory exceeded its Node's"),
    row("memory.over_limit", Unit::Bytes, "most by which a pool's true memory exceeded its limit"),
    row("memory.utilization", Unit::Share, "the share of live nodes' allocatable memory that pods request at the end"),
    row("cost.per_hour", Unit::Money, "the hourly bill at the end, with node fees and the commitment"),
    row("cost.total", Unit::Money, "that bill, summed over the run"),
    row("cost.wasted", Unit::Money, "what wasted nodes added to it"),
];

/// Stands for one metric per offered flavor.
pub const FLAVOR_LAUNCHED: Metric =
    row("flavor.<name>.launched", Unit::Count, "launches of that flavor");

/// Stands for one metric per operation, in a run of the AWS provider.
pub const AWS_CALLS_OF_ONE_KIND: Metric =
    row("aws.calls.<operation>", Unit::Count, "calls of that operation, with `provider: aws`");

impl Metric {
    /// Also finds `flavor.<name>.launched`, `aws.calls.<operation>` and `phase.<phase>.<metric>`, whatever the flavor or phase.
    pub fn find(name: &str) -> Option<&'static Self> {
        let name = Self::split_phase(name).1;
        match Self::flavor_of(name) {
            Some(_) => Some(&FLAVOR_LAUNCHED),
            None if Self::aws_call_of(name).is_some() => Some(&AWS_CALLS_OF_ONE_KIND),
            None => METRICS.iter().find(|metric| metric.name == name),
        }
    }

    /// The phase, if the name has one, and the rest. A phase's name has no dot.
    pub fn split_phase(name: &str) -> (Option<&str>, &str) {
        match name.strip_prefix("phase.").and_then(|rest| rest.split_once('.')) {
            Some((phase, metric)) => (Some(phase), metric),
            None => (None, name),
        }
    }

    /// The capacity type in `nodes.launched.<capacity type>`.
    pub fn capacity_type_of(name: &str) -> Option<&str> {
        name.strip_prefix("nodes.launched.")
    }

    /// The operation in `aws.calls.<operation>`.
    pub fn aws_call_of(name: &str) -> Option<&str> {
        name.strip_prefix("aws.calls.").filter(|call| AWS_CALLS.contains(call))
    }

    /// The flavor in `flavor.<name>.launched`.
    pub fn flavor_of(name: &str) -> Option<&str> {
        name.strip_prefix("flavor.")?.strip_suffix(".launched")
    }
}

impl Unit {
    /// For people: `6.6`, `1840Mi`, `2m30s`. Sizes and times are rounded.
    pub fn format(self, value: f64) -> String {
        match self {
            Self::Count | Self::Cores => decimal(value, 3),
            Self::PerHour => decimal(value, 1),
            Self::Share => format!("{}%", decimal(value * 100.0, 1)),
            Self::Money => decimal(value, 4),
            Self::Bytes => bytes(value),
            Self::Seconds => {
                let rounded =
                    if value < 60.0 { (value * 10.0).round() / 10.0 } else { value.round() };
                std::time::Duration::try_from_secs_f64(rounded)
                    .map_or_else(|_| format!("{}s", decimal(value, 1)), format_duration)
            }
        }
    }
}

fn bytes(value: f64) -> String {
    const MI: f64 = 1024.0 * 1024.0;
    const GI: f64 = 1024.0 * MI;
    if value.abs() < MI || value % GI == 0.0 {
        Quantity::from_units(value.round() as i64).to_string()
    } else if value.abs() < 10.0 * GI {
        format!("{}Mi", decimal(value / MI, 1))
    } else {
        format!("{}Gi", decimal(value / GI, 2))
    }
}

fn decimal(value: f64, places: usize) -> String {
    let text = format!("{value:.places$}");
    match text.trim_end_matches('0').trim_end_matches('.') {
        "-0" => "0".to_owned(),
        trimmed => trimmed.to_owned(),
    }
}
