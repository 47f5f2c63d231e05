//! Workloads that had no Ready replica, with what befell the last one.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};
use std::hash::Hash;
use std::mem::discriminant;
use std::time::Duration;

use churnlab_journal::history::{Departure, Outage, Pod, RunHistory};
use churnlab_plan::FindingKind;
use itertools::Itertools;

use crate::names::grouped;
use crate::phrases::{only_if, time, were};
use crate::rule::{Inquiry, Rule};

/// A pod that moves to a node with room is back sooner, unless it is slow to become Ready.
pub const SHORTEST_OUTAGE_MILLIS: u64 = 10_000;

/// A drain evicts the pods of a node within this long, if nothing holds them.
pub const DRAIN_MILLIS: u64 = 10_000;

#[derive(Debug, Clone, PartialEq)]
pub struct WorkloadOutage {
    pub workload: String,
    /// When the outage began, counted from time zero.
    pub began: Duration,
    pub lasted: Duration,
    pub lasts: bool,
    /// How many replicas were Ready shortly before, and on how many nodes.
    pub replicas: usize,
    pub nodes: usize,
    pub departure: Departure,
    /// How long the first successor had no node.
    pub unplaced: Duration,
    /// Other workloads that went down for the same kind of reason.
    pub others: Vec<String>,
}

impl Rule for WorkloadOutage {
    fn kind(&self) -> FindingKind {
        FindingKind::WorkloadOutage
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        outages(inquiry.history).collect()
    }

    fn objects(&self) -> Vec<String> {
        [&self.workload].into_iter().chain(&self.others).cloned().collect()
    }
}

/// The longest outage of each kind of cause speaks for the others.
fn outages(history: &RunHistory) -> impl Iterator<Item = WorkloadOutage> {
    let long = history
        .harmful_outages()
        .into_iter()
        .filter(|outage| outage.until - outage.from >= SHORTEST_OUTAGE_MILLIS);
    let caused = long
        .filter_map(|outage| downtime(history, &outage))
        .sorted_by_key(|outage| Reverse(outage.lasted));
    grouped(caused, |outage| kind_of(&outage.departure)).into_iter().map(|alike| {
        let others = alike.iter().map(|outage| outage.workload.clone()).unique().skip(1).collect();
        WorkloadOutage { others, ..alike[0].clone() }
    })
}

fn downtime(history: &RunHistory, outage: &Outage) -> Option<WorkloadOutage> {
    let Outage { from, until, lasts, lost, ref pods } = *outage;
    let earlier = from.saturating_sub(DRAIN_MILLIS);
    let was_ready = |pod: &&&Pod| {
        pod.readiness.first().is_some_and(|ready| *ready <= from)
            && pod.leaving().is_none_or(|left| left >= earlier)
    };
    let replicas: Vec<_> = pods.iter().filter(was_ready).collect();
    let successors = pods.iter().filter(|pod| (earlier..until).contains(&pod.created));
    let unplaced =
        successors.map(|pod| pod.bound.or(pod.gone).unwrap_or(history.now) - pod.created).min();
    Some(WorkloadOutage {
        workload: outage.workload(),
        began: Duration::from_millis(from.saturating_sub(history.zero)),
        lasted: Duration::from_millis(until - from),
        lasts,
        replicas: replicas.len(),
        nodes: replicas.iter().map(|pod| &pod.state.node).unique().count(),
        departure: history.departure(lost, from)?,
        unplaced: Duration::from_millis(unplaced.unwrap_or(0)),
        others: Vec::new(),
    })
}

/// Departures of one kind are told as one finding.
pub(super) fn kind_of(departure: &Departure) -> impl Hash + Eq + use<> {
    let reason = if let Departure::NodeRemoved { reason, .. } = departure { *reason } else { "" };
    (discriminant(departure), reason)
}

impl Display for WorkloadOutage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { workload, began, lasted, lasts, replicas, nodes, departure, unplaced, others } =
            self;
        write!(
            f,
            "{workload} had no Ready replica for {}, from {}{}. ",
            time(lasted),
            time(began),
            only_if(*lasts, " to the end")
        )?;
        match (replicas, nodes) {
            (1, _) => write!(f, "Its only replica {departure}.")?,
            (_, 1) => write!(
                f,
                "Its {replicas} replicas were all on one node, and the last {departure}."
            )?,
            _ => {
                write!(f, "It had {replicas} replicas on {nodes} nodes, and the last {departure}.")?
            }
        }
        let wait = format!(" Its next pod had no node for {}.", time(unplaced));
        let others = format!(
            " {} down likewise: {}.",
            were(others.len(), "other workload"),
            churnlab_text::listed(others, 3)
        );
        write!(
            f,
            "{}{}",
            only_if(unplaced.as_secs() > 0, wait),
            only_if(!self.others.is_empty(), others)
        )
    }
}
