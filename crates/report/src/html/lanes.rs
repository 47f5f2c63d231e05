//! The lanes of one run, each with all that its panel says.

use std::collections::{BTreeSet, HashMap, HashSet};

use churnlab_explain::account::Replay;
use churnlab_explain::{Answer, claim_of_run};
use churnlab_journal::history::{Basis, marked};
use churnlab_k8s::{Resources, amount};
use churnlab_plan::Unit;
use churnlab_results::Run;
use churnlab_text::{counted, one_line};
use itertools::Itertools;

use super::chart::{Axis, clock, stage_class};
use crate::stays::{Stay, refusals, stays};
use crate::timeline::{Lane, Timeline};

/// Each explanation reads the journal again. These bound the entries that are read in all, thoroughly and for outlines.
const THOROUGH_ENTRIES: usize = 150_000;
const OUTLINE_ENTRIES: usize = 30_000_000;

#[derive(Default)]
pub(super) struct Lanes {
    pub all: Vec<LaneView>,
    /// The nodes that had pods and no claim.
    pub fixed_nodes: BTreeSet<String>,
    /// A line per pod, with tabs between its name, its lane or fixed node, its times and its fate. The script makes rows of those that are asked for.
    pub pods: String,
}

pub(super) struct LaneView {
    /// The claim's name, with a number for each instance after its first.
    pub key: String,
    pub claim: String,
    /// Its flavor, or why it has none.
    pub note: String,
    /// Of `refused`, `wasted`, `removed` and `live`, those that are true of it.
    pub tags: String,
    pub detail: String,
    pub bars: Vec<Bar>,
    pub answers: Vec<Answer>,
    pub is_abridged: bool,
}

pub(super) struct Bar {
    pub class: &'static str,
    pub x: String,
    pub width: String,
}

impl Lanes {
    pub(super) fn new(
        run: &Run,
        timeline: &Timeline,
        replay: Option<&Replay>,
        axis: &Axis,
    ) -> Self {
        let refusals = refusals(run).map(|it| (it.claim, it.reason)).into_group_map();
        let length = replay.map_or(1, |it| it.length().max(1));
        let (mut all, mut instances, mut keys) = (Vec::new(), HashMap::new(), HashMap::new());
        for (index, lane) in timeline.lanes.iter().enumerate() {
            let nth = *instances.entry(&lane.claim).and_modify(|nth| *nth += 1).or_insert(1);
            let key = one_line(&if nth == 1 {
                lane.claim.clone()
            } else {
                format!("{} ({nth})", lane.claim)
            });
            keys.extend(lane.node.as_deref().map(|node| (node, key.clone())));
            let is_thorough = replay.is_some() && index <= THOROUGH_ENTRIES / length;
            let answers = replay
                .filter(|_| index <= OUTLINE_ENTRIES / length)
                .map(|it| claim_of_run(it, &lane.claim, is_thorough));
            let refused = refusals.get(lane.claim.as_str()).map_or(&[][..], Vec::as_slice);
            let refusal = refused.last().map(|last| {
                format!(
                    "\nthe cloud refused it {}, last with: {last}",
                    counted(refused.len(), "time")
                )
            });
            let lack = if refused.is_empty() { "no instance" } else { "refused" };
            all.push(LaneView {
                key,
                claim: lane.claim.clone(),
                note: lane.instance.as_ref().map_or(lack, |it| &it.flavor).to_owned(),
                tags: tags(lane, !refused.is_empty()),
                detail: detail(lane, &timeline.basis) + &refusal.unwrap_or_default(),
                bars: bars(lane, axis),
                answers: answers.unwrap_or_default(),
                is_abridged: !is_thorough,
            });
        }
        let stays = stays(run);
        let nodes = HashSet::<&String>::from_iter(stays.iter().filter_map(|it| it.node.as_ref()));
        let fixed_nodes = nodes
            .into_iter()
            .filter(|it| !keys.contains_key(it.as_str()))
            .map(|it| one_line(it))
            .collect();
        let (workloads, daemons): (Vec<_>, Vec<_>) = stays.iter().partition(|it| it.is_workload);
        Self {
            all,
            fixed_nodes,
            pods: workloads.into_iter().chain(daemons).map(|stay| pod_line(stay, &keys)).join("\n"),
        }
    }
}

fn pod_line(stay: &Stay, keys: &HashMap<&str, String>) -> String {
    let place = stay.node.as_ref().map(|node| keys.get(node.as_str()).unwrap_or(node).clone());
    let [created, bound, ended] =
        [Some(stay.created), stay.bound, stay.ended].map(|at| at.map(clock).unwrap_or_default());
    [&stay.pod, &place.unwrap_or_default(), &created, &bound, &ended, stay.fate]
        .map(|it| one_line(it).replace('\t', " "))
        .join("\t")
}

fn tags(lane: &Lane, is_refused: bool) -> String {
    let (has_instance, is_gone) = (lane.instance.is_some(), lane.removed.is_some());
    let all = [
        ("refused", is_refused),
        ("wasted", lane.wasted),
        ("removed", has_instance && is_gone),
        ("live", has_instance && !is_gone),
    ];
    all.into_iter().filter(|(_, is_true)| *is_true).map(|(tag, _)| tag).join(" ")
}

fn bars(lane: &Lane, axis: &Axis) -> Vec<Bar> {
    let bar = |class, from: f64, to: f64| Bar {
        class,
        x: axis.percent(from),
        width: axis.width(to - from.max(0.0)),
    };
    match lane.instance {
        None => vec![bar(
            "unlaunched",
            lane.created,
            lane.spans.last().map_or(lane.created, |it| it.to),
        )],
        Some(_) => lane
            .spans
            .iter()
            .filter(|span| span.to > 0.0)
            .map(|it| bar(stage_class(&it.stage), it.from, it.to))
            .collect(),
    }
}

fn detail(lane: &Lane, basis: &Basis) -> String {
    let size = |resources: &Resources| {
        let [cpu, memory] = ["cpu", "memory"].map(|name| amount(resources, name).as_f64());
        format!("{} CPU, {}", Unit::Cores.format(cpu), Unit::Bytes.format(memory))
    };
    let moments = [
        ("created", Some(lane.created)),
        ("joined", lane.joined),
        ("first pod", lane.used),
        ("removed", lane.removed),
    ];
    let mut moments =
        moments.iter().filter_map(|(name, at)| Some(format!("{name} {}", clock((*at)?))));
    let reason = lane.removal_reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
    let mut lines = vec![
        format!(
            "{} in pool {}{}",
            lane.claim,
            lane.pool,
            lane.node
                .iter()
                .filter(|it| **it != lane.claim)
                .map(|it| format!(", as Node {it}"))
                .join("")
        ),
        moments.join(", ") + &reason,
        format!("requested: {}", size(&lane.requests)),
    ];
    match &lane.instance {
        None => lines.push("no instance was launched".to_owned()),
        Some(instance) => lines.extend([
            format!("advertised: {} allocatable", size(&lane.claimed.allocatable)),
            format!(
                "actual: {} allocatable",
                marked(&size(&instance.actual.allocatable), lane.estimated_figures)
            ),
            format!(
                "{}, {}, {}; cost {}{}",
                instance.flavor,
                instance.zone,
                instance.capacity_type,
                basis.cost(&Unit::Money.format(lane.cost), lane.estimated_price),
                if lane.wasted { ", wasted" } else { "" }
            ),
        ]),
    }
    lines.join("\n")
}
