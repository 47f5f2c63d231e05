//! Takes each metric from the history of a run.

use std::collections::BTreeMap;
use std::ops::Range;

use churnlab_diagnosis::futile_launches;
use churnlab_journal::history::{
    Claim, Machine, Pod, REMOVAL_REASONS, RunHistory, rounded, seconds,
};
use churnlab_journal::{Entry, Event, JobEnd, PodPhase};
use churnlab_k8s::{Quantity, amount};
use churnlab_plan::{METRICS, Metric};

use crate::metrics::Measured;
use crate::{Metrics, stats};

/// The stretch of the journal that metrics are taken over.
struct Window {
    /// An event counts if its time is in here.
    span: Range<u64>,
    /// Where durations start and stop.
    from: u64,
    to: u64,
}

impl Window {
    fn closed(span: Range<u64>) -> Self {
        Self { from: span.start, to: span.end, span }
    }

    fn holds(&self, at: Option<u64>) -> bool {
        at.is_some_and(|at| self.span.contains(&at))
    }

    fn overlaps(&self, ended: Option<u64>) -> bool {
        ended.is_none_or(|ended| ended >= self.span.start)
    }
}

/// Follows a journal, and takes its metrics at any moment.
#[derive(Debug, Clone, Default)]
pub struct Meter {
    history: RunHistory,
    /// The metrics of each of the history's past phases, as they stood when it ended.
    past_phases: Vec<Measured>,
}

impl Meter {
    pub fn apply(&mut self, entry: &Entry) {
        self.advance_to(entry.at);
        if let (Event::Phase { .. }, Some((_, from))) = (&entry.event, &self.history.phase) {
            let futile: Vec<_> = futile_launches(&self.history).collect();
            let window = Window::closed(*from..self.history.now);
            self.past_phases.push(measure(&self.history, &window, &futile));
        }
        self.history.apply(entry);
    }

    /// Lets time pass with nothing new.
    pub fn advance_to(&mut self, at: u64) {
        self.history.advance_to(at);
    }

    pub fn history(&self) -> &RunHistory {
        &self.history
    }

    /// Every metric as of the journal time `at`, with `phase.<name>.*` for each phase that has begun.
    pub fn metrics(&self, at: u64) -> Metrics {
        self.measured(at).metrics
    }

    /// Names the first few objects behind a metric.
    pub fn counted(&self, at: u64, metric: &str) -> Vec<String> {
        self.measured(at).counted.remove(metric).unwrap_or_default()
    }

    pub(crate) fn measured(&self, at: u64) -> Measured {
        let history = &self.history;
        let to = at.max(history.now);
        let futile: Vec<_> = futile_launches(history).collect();
        let mut all =
            measure(history, &Window { span: 0..u64::MAX, from: history.zero, to }, &futile);
        for ((name, span), metrics) in history.past_phases.iter().zip(&self.past_phases) {
            // Whether a node of a past phase was wasted may have shown only since.
            let mut metrics = metrics.clone();
            measure_waste(history, &Window::closed(span.clone()), &futile, &mut metrics);
            all.add_phase(name, metrics);
        }
        if let Some((name, from)) = &history.phase {
            let window = Window { span: *from..u64::MAX, from: *from, to };
            all.add_phase(name, measure(history, &window, &futile));
        }
        all
    }
}

fn measure(history: &RunHistory, window: &Window, futile: &[&Machine]) -> Measured {
    let mut metrics = Measured::default();
    let claims = || history.claims.values();
    let created = claims().filter(|c| !c.state.initial && window.holds(Some(c.created)));
    metrics.count("nodeclaims.created", created, Claim::object);
    metrics.count(
        "nodeclaims.deleted",
        claims().filter(|claim| window.holds(claim.gone)),
        Claim::object,
    );
    measure_nodes(history, window, &mut metrics);
    measure_pods(history, window, &mut metrics);
    measure_jobs(history, window, &mut metrics);
    for (operation, times) in &history.calls {
        let before = |end: u64| times.partition_point(|at| *at < end);
        let count = before(window.span.end) - before(window.span.start);
        metrics.set(format!("aws.calls.{operation}"), count as f64);
    }
    for resource in ["cpu", "memory"] {
        measure_resource(history, resource, window, &mut metrics);
        let at_the_end = history.utilization(resource, &(window.to..window.to + 1));
        metrics.set(format!("{resource}.utilization"), at_the_end);
    }
    let machines = || history.machines.iter();
    metrics.set("cost.total", rounded(history.bill(machines(), window.span.start, window.to)));
    let last = history.hourly_bills(machines()).pop();
    metrics.set("cost.per_hour", rounded(last.map_or(0.0, |(_, hourly)| hourly)));
    let span = window.from..window.to;
    let waits: Vec<_> =
        history.waits().iter().filter_map(|wait| wait.millis_within(&span)).map(seconds).collect();
    metrics.set("pods.wait_p50", stats::percentile(&waits, 0.5));
    metrics.set("pods.wait_p95", stats::percentile(&waits, 0.95));
    metrics.set("demand.unserved", rounded(history.unserved(&span).iter().map(|(_, it)| it).sum()));
    measure_waste(history, window, futile, &mut metrics);
    metrics
}

fn measure_waste(
    history: &RunHistory,
    window: &Window,
    futile: &[&Machine],
    metrics: &mut Measured,
) {
    let wasted = || history.machines.iter().filter(|machine| history.is_wasted(machine));
    metrics.count(
        "nodes.wasted",
        wasted().filter(|machine| window.holds(Some(machine.launched))),
        Machine::object,
    );
    metrics.count(
        "nodes.futile",
        futile.iter().copied().filter(|machine| window.holds(Some(machine.launched))),
        Machine::object,
    );
    let used = history.machines.iter().filter(|machine| !history.is_wasted(machine));
    let (from, to) = (window.span.start, window.to);
    let added = history.bill(history.machines.iter(), from, to) - history.bill(used, from, to);
    metrics.set("cost.wasted", rounded(added));
}

fn measure_nodes(history: &RunHistory, window: &Window, metrics: &mut Measured) {
    let machines = history.machines.iter();
    let launched: Vec<_> = machines
        .clone()
        .filter(|machine| !machine.instance.initial && window.holds(Some(machine.launched)))
        .collect();
    let removed: Vec<_> = machines.filter(|m| window.holds(m.removed_at())).collect();

    metrics.count("nodes.launched", launched.iter().copied(), Machine::object);
    for Metric { name, .. } in METRICS {
        if let Some(capacity_type) = Metric::capacity_type_of(name) {
            let matching =
                launched.iter().filter(|machine| machine.instance.capacity_type == capacity_type);
            metrics.count(*name, matching.copied(), Machine::object);
        }
    }
    metrics.count("nodes.removed", removed.iter().copied(), Machine::object);
    metrics.count(
        "nodes.live",
        history.machines.iter().filter(|machine| machine.removed.is_none()),
        Machine::object,
    );
    let first = history.live.partition_point(|(at, _)| *at < window.span.start);
    let peak = history.live[first.saturating_sub(1)..].iter().map(|(_, live)| *live).max();
    metrics.set("nodes.peak", peak.unwrap_or(0) as f64);

    let reasons: Vec<_> =
        removed.iter().map(|machine| (history.removal_reason(machine), *machine)).collect();
    for reason in REMOVAL_REASONS {
        let matching = reasons.iter().filter(|(found, _)| *found == Some(reason));
        metrics.count(format!("nodes.removed.{reason}"), matching, |(_, machine)| machine.object());
    }
    let mut by_flavor: BTreeMap<_, _> =
        history.flavors.keys().map(|name| (name, Vec::new())).collect();
    for machine in &launched {
        by_flavor.entry(&machine.instance.flavor).or_default().push(*machine);
    }
    for (flavor, machines) in by_flavor {
        metrics.count(format!("flavor.{flavor}.launched"), machines.into_iter(), Machine::object);
    }

    let lifetimes: Vec<_> =
        removed.iter().filter_map(|m| Some(seconds(m.removed_at()? - m.launched))).collect();
    metrics.set("nodes.lifetime_median", rounded(stats::median(&lifetimes).unwrap_or(0.0)));

    let mark = history.churn_from.unwrap_or(0);
    let changes = launched.iter().map(|machine| machine.launched);
    let changes = changes.chain(removed.iter().filter_map(|machine| machine.removed_at()));
    let changes = changes.filter(|at| *at >= mark).count() as f64;
    let hours = seconds(window.to.saturating_sub(window.from.max(mark))) / 3600.0;
    metrics.set("nodes.churn_per_hour", if hours > 0.0 { rounded(changes / hours) } else { 0.0 });
}

fn measure_pods(history: &RunHistory, window: &Window, metrics: &mut Measured) {
    let pods: Vec<&Pod> = history.pods.values().filter(|pod| pod.is_workload()).collect();
    for (name, phase) in [
        ("pods.running", PodPhase::Running),
        ("pods.pending", PodPhase::Pending),
        ("pods.succeeded", PodPhase::Succeeded),
        ("pods.failed", PodPhase::Failed),
    ] {
        let in_phase = pods.iter().filter(|pod| pod.gone.is_none() && pod.state.phase == phase);
        metrics.count(name, in_phase.copied(), Pod::object);
    }
    let befell = |when: fn(&Pod) -> Option<u64>| {
        pods.iter().copied().filter(move |pod| window.holds(when(pod)))
    };
    metrics.count("pods.evicted", befell(|pod| pod.evicted), Pod::object);
    metrics.count("pods.preempted", befell(|pod| pod.preempted), Pod::object);
    metrics.count("pods.rejected", befell(|pod| pod.rejected), Pod::object);
    let waits = pods.iter().filter(|pod| window.overlaps(pod.waited_until())).map(|pod| {
        (pod.waited_until().unwrap_or(window.to).saturating_sub(pod.created.max(window.from)), *pod)
    });
    metrics.longest("pods.wait_max", waits, Pod::object);
    let outages = history.outages(window.to).into_iter();
    let within =
        outages.map(|outage| (outage.until.saturating_sub(outage.from.max(window.from)), outage));
    metrics.longest("workloads.downtime_max", within, |outage| outage.workload());
}

fn measure_jobs(history: &RunHistory, window: &Window, metrics: &mut Measured) {
    if history.lacks_jobs {
        return;
    }
    let ended =
        || history.ended_jobs.iter().filter(|(at, _)| window.holds(Some(*at))).map(|(_, job)| job);
    metrics.count("jobs.succeeded", ended().filter(|job| job.failure.is_none()), JobEnd::object);
    metrics.count("jobs.failed", ended().filter(|job| job.failure.is_some()), JobEnd::object);
}

fn measure_resource(history: &RunHistory, resource: &str, window: &Window, metrics: &mut Measured) {
    let live = || history.claims.values().filter(|claim| claim.gone.is_none());
    let actual = live().filter_map(|claim| history.machine_of(claim));
    let gaps = history.claims.values().filter(|claim| window.overlaps(claim.gone));
    let gaps = gaps.filter_map(|claim| gap(history, claim, resource));
    let excesses = history.excesses.iter();
    let excesses = excesses.filter(|e| e.resource == resource && e.at >= window.span.start);
    for (name, value) in [
        ("requested", live().map(|claim| amount(&claim.state.requests, resource)).sum()),
        ("claimed", live().map(|claim| amount(&claim.state.status.capacity, resource)).sum()),
        ("actual", actual.map(|m| amount(&m.instance.actual.capacity, resource)).sum()),
        ("gap", gaps.fold(Quantity::ZERO, Quantity::max)),
        ("over_limit", excesses.map(|excess| excess.by).fold(Quantity::ZERO, Quantity::max)),
    ] {
        metrics.set(format!("{resource}.{name}"), value.as_f64());
    }
}

/// Says by how much the claim's allocatable exceeds its Node's, once both are known.
fn gap(history: &RunHistory, claim: &Claim, resource: &str) -> Option<Quantity> {
    let node = history.node_of(history.machine_of(claim)?)?;
    let planned = claim.state.status.allocatable.get(resource)?;
    Some(*planned - *node.state.status.allocatable.get(resource)?)
}
