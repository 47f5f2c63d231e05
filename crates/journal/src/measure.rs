//! Takes each metric from the tally.

use std::collections::BTreeMap;
use std::ops::Range;

use churnlab_scenario::{METRICS, Metric, Quantity, amount};

use crate::metrics::{Measured, rounded};
use crate::records::{Claim, Machine, Pod, REMOVAL_REASONS, seconds};
use crate::{JobEnd, Metrics, PodPhase, Tally, stats};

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

impl Tally {
    /// Every metric as of the journal time `at`, with `phase.<name>.*` for each phase that has begun.
    pub fn metrics(&self, at: u64) -> Metrics {
        self.measured(at).metrics
    }

    /// The first of the objects behind a metric.
    pub fn counted(&self, at: u64, metric: &str) -> Vec<String> {
        self.measured(at).counted.remove(metric).unwrap_or_default()
    }

    pub(crate) fn measured(&self, at: u64) -> Measured {
        let to = at.max(self.now);
        let futile = &Vec::from_iter(self.futile_launches());
        let mut all = self.measure(&Window { span: 0..u64::MAX, from: self.zero, to }, futile);
        let current = self.phase.as_ref().map(|(name, from)| {
            (name.clone(), self.measure(&Window { span: *from..u64::MAX, from: *from, to }, futile))
        });
        // Whether a node of a past phase was wasted may have shown only since.
        let past = self.past_phases.iter().map(|(name, span, metrics)| {
            let mut metrics = metrics.clone();
            self.measure_waste(&Window::closed(span.clone()), futile, &mut metrics);
            (name.clone(), metrics)
        });
        for (phase, metrics) in past.chain(current) {
            all.add_phase(&phase, metrics);
        }
        all
    }

    pub(crate) fn closed_phase(&self, from: u64) -> Measured {
        self.measure(&Window::closed(from..self.now), &Vec::from_iter(self.futile_launches()))
    }

    fn measure(&self, window: &Window, futile: &[&Machine]) -> Measured {
        let mut metrics = Measured::default();
        let claims = || self.claims.values();
        let created = claims().filter(|c| !c.state.initial && window.holds(Some(c.created)));
        metrics.count("nodeclaims.created", created, Claim::object);
        metrics.count(
            "nodeclaims.deleted",
            claims().filter(|claim| window.holds(claim.gone)),
            Claim::object,
        );
        self.measure_nodes(window, &mut metrics);
        self.measure_pods(window, &mut metrics);
        self.measure_jobs(window, &mut metrics);
        for (operation, times) in &self.calls {
            let before = |end: u64| times.partition_point(|at| *at < end);
            let count = before(window.span.end) - before(window.span.start);
            metrics.set(format!("aws.calls.{operation}"), count as f64);
        }
        for resource in ["cpu", "memory"] {
            self.measure_resource(resource, window, &mut metrics);
            let at_the_end = self.utilization(resource, &(window.to..window.to + 1));
            metrics.set(format!("{resource}.utilization"), at_the_end);
        }
        let costs = self.machines.iter().map(|it| self.cost(it, window.span.start, window.to));
        metrics.set("cost.total", rounded(costs.sum()));
        let live = self.machines.iter().filter(|it| it.removed.is_none());
        metrics.set("cost.per_hour", rounded(live.map(|it| it.instance.price).sum()));
        self.measure_waste(window, futile, &mut metrics);
        metrics
    }

    fn measure_waste(&self, window: &Window, futile: &[&Machine], metrics: &mut Measured) {
        let wasted = || self.machines.iter().filter(|machine| self.is_wasted(machine));
        metrics.count(
            "nodes.wasted",
            wasted().filter(|it| window.holds(Some(it.launched))),
            Machine::object,
        );
        metrics.count(
            "nodes.futile",
            futile.iter().copied().filter(|it| window.holds(Some(it.launched))),
            Machine::object,
        );
        let costs = wasted().map(|it| self.cost(it, window.span.start, window.to));
        metrics.set("cost.wasted", rounded(costs.sum()));
    }

    /// What an instance cost between two times. The starting layout is billed from time zero.
    pub(crate) fn cost(&self, machine: &Machine, from: u64, to: u64) -> f64 {
        let billed_from = if machine.instance.initial { self.zero } else { 0 };
        let start = machine.launched.max(billed_from).max(from);
        let end = machine.removed_at().map_or(to, |removed| removed.min(to));
        machine.instance.price * seconds(end.saturating_sub(start)) / 3600.0
    }

    fn measure_nodes(&self, window: &Window, metrics: &mut Measured) {
        let machines = self.machines.iter();
        let launched: Vec<_> = machines
            .clone()
            .filter(|machine| !machine.instance.initial && window.holds(Some(machine.launched)))
            .collect();
        let removed: Vec<_> = machines.filter(|m| window.holds(m.removed_at())).collect();

        metrics.count("nodes.launched", launched.iter().copied(), Machine::object);
        for Metric { name, .. } in METRICS {
            if let Some(capacity_type) = Metric::capacity_type_of(name) {
                let matching =
                    launched.iter().filter(|it| it.instance.capacity_type == capacity_type);
                metrics.count(*name, matching.copied(), Machine::object);
            }
        }
        metrics.count("nodes.removed", removed.iter().copied(), Machine::object);
        metrics.count(
            "nodes.live",
            self.machines.iter().filter(|it| it.removed.is_none()),
            Machine::object,
        );
        let first = self.live.partition_point(|(at, _)| *at < window.span.start);
        let peak = self.live[first.saturating_sub(1)..].iter().map(|(_, live)| *live).max();
        metrics.set("nodes.peak", peak.unwrap_or(0) as f64);

        let reasons = Vec::from_iter(removed.iter().map(|it| (self.removal_reason(it), *it)));
        for reason in REMOVAL_REASONS {
            let matching = reasons.iter().filter(|(found, _)| *found == Some(reason));
            metrics.count(format!("nodes.removed.{reason}"), matching, |(_, it)| it.object());
        }
        let mut by_flavor: BTreeMap<_, _> =
            self.flavors.keys().map(|name| (name, Vec::new())).collect();
        for machine in &launched {
            by_flavor.entry(&machine.instance.flavor).or_default().push(*machine);
        }
        for (flavor, machines) in by_flavor {
            metrics.count(
                format!("flavor.{flavor}.launched"),
                machines.into_iter(),
                Machine::object,
            );
        }

        let lifetimes: Vec<_> =
            removed.iter().filter_map(|m| Some(seconds(m.removed_at()? - m.launched))).collect();
        metrics.set("nodes.lifetime_median", rounded(stats::median(&lifetimes).unwrap_or(0.0)));

        let mark = self.churn_from.unwrap_or(0);
        let changes = launched.iter().map(|machine| machine.launched);
        let changes = changes.chain(removed.iter().filter_map(|machine| machine.removed_at()));
        let changes = changes.filter(|at| *at >= mark).count() as f64;
        let hours = seconds(window.to.saturating_sub(window.from.max(mark))) / 3600.0;
        metrics
            .set("nodes.churn_per_hour", if hours > 0.0 { rounded(changes / hours) } else { 0.0 });
    }

    fn measure_pods(&self, window: &Window, metrics: &mut Measured) {
        let pods: Vec<&Pod> = self.pods.values().filter(|pod| pod.is_workload()).collect();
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
            (
                pod.waited_until()
                    .unwrap_or(window.to)
                    .saturating_sub(pod.created.max(window.from)),
                *pod,
            )
        });
        metrics.longest("pods.wait_max", waits, Pod::object);
        let outages = self.outages(window.to).into_iter();
        let within = outages.map(|it| (it.until.saturating_sub(it.from.max(window.from)), it));
        metrics.longest("workloads.downtime_max", within, |outage| outage.workload());
    }

    fn measure_jobs(&self, window: &Window, metrics: &mut Measured) {
        if self.lacks_jobs {
            return;
        }
        let ended =
            || self.ended_jobs.iter().filter(|(at, _)| window.holds(Some(*at))).map(|(_, job)| job);
        metrics.count(
            "jobs.succeeded",
            ended().filter(|job| job.failure.is_none()),
            JobEnd::object,
        );
        metrics.count("jobs.failed", ended().filter(|job| job.failure.is_some()), JobEnd::object);
    }

    fn measure_resource(&self, resource: &str, window: &Window, metrics: &mut Measured) {
        let live = || self.claims.values().filter(|claim| claim.gone.is_none());
        let actual = live().filter_map(|claim| self.machine_of(claim));
        let gaps = self.claims.values().filter(|claim| window.overlaps(claim.gone));
        let gaps = gaps.filter_map(|claim| self.gap(claim, resource));
        let excesses = self.excesses.iter();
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

    /// By how much the claim's allocatable exceeds its Node's, once both are known.
    fn gap(&self, claim: &Claim, resource: &str) -> Option<Quantity> {
        let node = self.node_of(self.machine_of(claim)?)?;
        let planned = claim.state.status.allocatable.get(resource)?;
        Some(*planned - *node.state.status.allocatable.get(resource)?)
    }
}
