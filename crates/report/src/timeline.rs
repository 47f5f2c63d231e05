//! A run laid out over time, for drawing. Times are lab seconds from time zero, and negative during set-up.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_catalog::Figures;
use churnlab_journal::history::{Basis, Claim, Machine, Pod, RunHistory, rounded, seconds};
use churnlab_journal::{Entry, Event, Instance};
use churnlab_k8s::Resources;
use churnlab_results::Run;

#[derive(Debug, Clone, Default)]
pub struct Timeline {
    pub end: f64,
    /// The lanes are in the order of creation. A claim that got several instances has a lane for each.
    pub lanes: Vec<Lane>,
    /// Each value holds until the next point.
    pub live_nodes: Vec<(f64, f64)>,
    /// Each value holds until the next point.
    pub pending_pods: Vec<(f64, f64)>,
    /// The total so far, which rises evenly between points.
    pub cost: Vec<(f64, f64)>,
    pub basis: Basis,
    pub daemon_sets: BTreeSet<String>,
    pub log: Vec<LogLine>,
}

/// The life of one NodeClaim.
#[derive(Debug, Clone, Default)]
pub struct Lane {
    pub claim: String,
    pub pool: String,
    pub instance: Option<Instance>,
    pub node: Option<String>,
    pub requests: Resources,
    /// What the claim reports.
    pub claimed: Figures,
    pub created: f64,
    pub launched: Option<f64>,
    pub joined: Option<f64>,
    /// When a workload pod first ran on it.
    pub used: Option<f64>,
    pub removed: Option<f64>,
    pub removal_reason: Option<&'static str>,
    pub wasted: bool,
    pub cost: f64,
    pub estimated_price: bool,
    /// The true figures of its instance were derived, not measured.
    pub estimated_figures: bool,
    pub spans: Vec<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span {
    pub stage: Stage,
    pub from: f64,
    pub to: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    /// No Node exists yet.
    Launching,
    /// The Node exists, and its claim is not initialized.
    Joined,
    /// A workload pod is bound to it.
    #[strum(serialize = "in use")]
    InUse,
    Empty,
    Draining,
}

#[derive(Debug, Clone)]
pub struct LogLine {
    pub at: f64,
    /// `step`, `cloud`, `node` or `event`.
    pub source: &'static str,
    pub text: String,
    pub warning: bool,
}

pub fn timeline(run: &Run) -> Timeline {
    let history = run.history();
    let by_node = history.pods_by_node();
    let pods_on = |machine| by_node.get(history.node_of(machine)?.state.name.as_str());
    let launched = history.machines.iter().filter_map(|machine| {
        let pods = pods_on(machine).map_or(&[][..], Vec::as_slice);
        Some(lane(history, history.claim_of(machine)?, Some(machine), pods))
    });
    let unlaunched = history.claims.values().filter(|claim| history.machine_of(claim).is_none());
    let mut lanes: Vec<_> =
        launched.chain(unlaunched.map(|c| lane(history, c, None, &[]))).collect();
    lanes.sort_by(|a, b| a.created.total_cmp(&b.created));

    let mut log: Vec<_> = run.remarks.iter().filter_map(|entry| log_line(history, entry)).collect();
    log.extend(lanes.iter().flat_map(Lane::log));
    log.sort_by(|a, b| a.at.total_cmp(&b.at));

    let (workloads, daemons): (Vec<_>, Vec<_>) =
        history.pods.values().partition(|p| p.is_workload());
    let waits = workloads.iter().map(|pod| (pod.created, pod.waited_until(), 1.0));
    Timeline {
        end: run.lab_seconds(),
        lanes,
        live_nodes: history
            .live
            .iter()
            .map(|(at, live)| (history.seconds_from_zero(*at), *live as f64))
            .collect(),
        pending_pods: levels(waits)
            .map(|(at, level)| (history.seconds_from_zero(at), level))
            .collect(),
        cost: spending(history),
        basis: run.basis.clone(),
        daemon_sets: daemons.iter().map(|pod| pod.workload().to_owned()).collect(),
        log,
    }
}

/// The sum of overlapping stretches `(from, until, weight)`, at each time that one starts or ends.
fn levels(
    stretches: impl Iterator<Item = (u64, Option<u64>, f64)>,
) -> impl Iterator<Item = (u64, f64)> {
    let mut changes = BTreeMap::new();
    for (from, until, weight) in stretches {
        *changes.entry(from).or_insert(0.0) += weight;
        if let Some(until) = until {
            *changes.entry(until).or_insert(0.0) -= weight;
        }
    }
    changes.into_iter().scan(0.0, |level, (at, change)| {
        *level += change;
        Some((at, *level))
    })
}

fn spending(history: &RunHistory) -> Vec<(f64, f64)> {
    let (mut since, mut hourly, mut total) = (history.zero, 0.0, 0.0);
    let point = |(at, level): (u64, f64)| {
        total += hourly * seconds(at.saturating_sub(since)) / 3600.0;
        (since, hourly) = (at.max(since), level);
        (history.seconds_from_zero(at), total)
    };
    history
        .hourly_bills(history.machines.iter())
        .into_iter()
        .chain([(history.now, 0.0)])
        .map(point)
        .collect()
}

fn lane(history: &RunHistory, claim: &Claim, machine: Option<&Machine>, pods: &[&Pod]) -> Lane {
    let node = machine.and_then(|machine| history.node_of(machine));
    let joined = node.and_then(|node| node.joined);
    let removed = machine.map_or(claim.gone, Machine::removed_at);
    let time = |at: Option<u64>| at.map(|at| history.seconds_from_zero(at));
    Lane {
        claim: claim.state.name.clone(),
        pool: claim.state.pool.clone(),
        instance: machine.map(|machine| machine.instance.clone()),
        node: node.map(|node| node.state.name.clone()),
        requests: claim.state.requests.clone(),
        claimed: claim.state.status.clone(),
        created: history.seconds_from_zero(claim.created),
        launched: time(machine.map(|machine| machine.launched)),
        joined: time(joined),
        used: time(node.and_then(|node| node.used)),
        removed: time(removed),
        removal_reason: machine.and_then(|machine| history.removal_reason(machine)),
        wasted: machine.is_some_and(|machine| history.is_wasted(machine)),
        cost: machine.map_or(0.0, |machine| rounded(history.cost(machine, 0, history.now))),
        estimated_price: machine
            .is_some_and(|machine| history.has_estimated_price(&machine.instance)),
        estimated_figures: machine
            .is_some_and(|machine| history.has_estimated_figures(&machine.instance)),
        spans: spans(history, claim, joined, removed.unwrap_or(history.now), pods),
    }
}

fn spans(
    history: &RunHistory,
    claim: &Claim,
    joined: Option<u64>,
    end: u64,
    pods: &[&Pod],
) -> Vec<Span> {
    let stays = pods.iter().filter(|pod| pod.is_workload());
    let stays = stays.filter_map(|pod| Some((pod.bound?, pod.ended(), 1.0)));
    let occupancy: BTreeMap<u64, f64> = levels(stays).collect();
    let stage = |at: u64| {
        let reached = |mark: Option<u64>| mark.is_some_and(|mark| mark <= at);
        match occupancy.range(..=at).next_back() {
            _ if !reached(joined) => Stage::Launching,
            _ if reached(claim.deleting) => Stage::Draining,
            Some((_, pods)) if *pods > 0.0 => Stage::InUse,
            _ if reached(claim.initialized) => Stage::Empty,
            _ => Stage::Joined,
        }
    };
    let marks = [Some(claim.created), joined, claim.initialized, claim.deleting, Some(end)];
    let marks = marks.into_iter().flatten().chain(occupancy.keys().copied());
    let marks: BTreeSet<_> = marks.filter(|at| (claim.created..=end).contains(at)).collect();
    let mut spans: Vec<Span> = Vec::new();
    for (from, to) in marks.iter().zip(marks.iter().skip(1)) {
        let span = Span {
            stage: stage(*from),
            from: history.seconds_from_zero(*from),
            to: history.seconds_from_zero(*to),
        };
        match spans.last_mut() {
            Some(last) if last.stage == span.stage => last.to = span.to,
            _ => spans.push(span),
        }
    }
    spans
}

fn log_line(history: &RunHistory, entry: &Entry) -> Option<LogLine> {
    let (source, text, warning) = match &entry.event {
        Event::Step(step) => ("step", step.text.clone(), false),
        Event::Phase { name } => ("step", format!("phase {name} begins"), false),
        Event::Fault { effect, target } => ("cloud", format!("fault {effect} hit {target}"), true),
        Event::LaunchFailed { claim, reason, .. } => {
            ("cloud", format!("refused to launch {claim}: {reason}"), true)
        }
        Event::Kubernetes(event) => {
            let text = format!("{} {}/{}: {}", event.reason, event.kind, event.name, event.message);
            ("event", text, event.warning)
        }
        Event::Started(_)
        | Event::Began { .. }
        | Event::Date { .. }
        | Event::MeasureChurn
        | Event::Load { .. }
        | Event::Billing(_)
        | Event::Checked(_)
        | Event::Observed { .. }
        | Event::Modelled { .. }
        | Event::Notice { .. }
        | Event::Invalid { .. }
        | Event::Ended { .. }
        | Event::Closed
        | Event::Catalog { .. }
        | Event::PoolCatalog { .. }
        | Event::Launched(_)
        | Event::Call { .. }
        | Event::Panicked(_)
        | Event::Removed { .. }
        | Event::Claim(_)
        | Event::ClaimGone { .. }
        | Event::Node(_)
        | Event::NodeGone { .. }
        | Event::Pool(_)
        | Event::PoolGone { .. }
        | Event::Pod(_)
        | Event::PodGone { .. }
        | Event::Counted { .. }
        | Event::Spec(_)
        | Event::Shape { .. }
        | Event::NextPodRefused { .. }
        | Event::ClaimRefused { .. }
        | Event::NodesTried { .. }
        | Event::JobEnded(_) => return None,
    };
    Some(LogLine { at: history.seconds_from_zero(entry.at), source, text, warning })
}

impl Lane {
    fn log(&self) -> Vec<LogLine> {
        let Some(Instance { flavor, zone, .. }) = &self.instance else { return Vec::new() };
        let (claim, reason) = (&self.claim, self.removal_reason.unwrap_or_default());
        [
            (self.launched, "cloud", format!("launched a {flavor} in {zone} for {claim}")),
            (self.joined, "node", format!("the Node of {claim} joined")),
            (self.used, "node", format!("the first workload pod ran on {claim}")),
            (self.removed, "cloud", format!("removed the {flavor} of {claim} ({reason})")),
        ]
        .into_iter()
        .filter_map(|(at, source, text)| Some(LogLine { at: at?, source, text, warning: false }))
        .collect()
    }
}

impl Stage {
    pub const ALL: [Self; 5] =
        [Self::Launching, Self::Joined, Self::InUse, Self::Empty, Self::Draining];

    pub fn name(self) -> &'static str {
        self.into()
    }
}
