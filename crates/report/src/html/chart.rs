//! The geometry of the timelines. Positions are percentages, so that the page can be any width.

use churnlab_journal::timeline::{Lane, Stage, Timeline};
use churnlab_journal::{Basis, marked};
use churnlab_scenario::{Resources, Unit, amount};
use itertools::Itertools;

/// Shared by all variants, so that they can be compared by eye.
pub(super) struct Axis {
    pub end: f64,
    pub ticks: Vec<Mark>,
    /// The greatest value of each series in any variant.
    tops: [f64; 3],
}

pub(super) struct Mark {
    pub x: String,
    pub label: String,
}

pub(super) struct Chart {
    pub lanes: Vec<LaneShape>,
    /// In pixels, for all the lanes together.
    pub height: usize,
    pub steps: Vec<Mark>,
    pub series: Vec<Series>,
}

pub(super) struct LaneShape {
    pub claim: String,
    pub detail: String,
    pub bars: Vec<Bar>,
}

pub(super) struct Bar {
    pub class: &'static str,
    pub x: String,
    pub width: String,
}

pub(super) struct Series {
    pub name: &'static str,
    pub class: &'static str,
    /// How its values read, with `#` for the number.
    pub reading: String,
    /// `time,value` pairs, in a box whose size is the axis by `top`.
    pub points: String,
    pub top: f64,
    pub note: String,
}

/// A series is thinned to about one point per pixel.
const COLUMNS: f64 = 1000.0;

/// More step markers than this would hide the lanes.
const MOST_STEPS: usize = 40;

fn all_series(timeline: &Timeline) -> [&[(f64, f64)]; 3] {
    [&timeline.live_nodes, &timeline.pending_pods, &timeline.cost]
}

fn peak(points: &[(f64, f64)]) -> f64 {
    points.iter().map(|(_, value)| *value).fold(0.0, f64::max)
}

pub(super) fn clock(seconds: f64) -> String {
    let (sign, whole) = (if seconds <= -1.0 { "-" } else { "" }, seconds.abs() as u64);
    match whole / 3600 {
        0 => format!("{sign}{}:{:02}", whole / 60, whole % 60),
        hours => format!("{sign}{hours}:{:02}:{:02}", whole / 60 % 60, whole % 60),
    }
}

pub(super) fn stage_class(stage: &Stage) -> &'static str {
    match stage {
        Stage::InUse => "in-use",
        other @ (Stage::Launching | Stage::Joined | Stage::Empty | Stage::Draining) => other.name(),
    }
}

impl Axis {
    pub(super) fn covering(timelines: &[Timeline]) -> Self {
        const STEPS: [f64; 13] =
            [1., 2., 5., 10., 15., 30., 60., 120., 300., 600., 900., 1800., 3600.];
        let end = timelines.iter().map(|timeline| timeline.end).fold(1.0, f64::max);
        let step = STEPS.into_iter().find(|step| end / step < 11.0);
        let step = step.unwrap_or((end / 36_000.0).ceil() * 3600.0);
        let top =
            |index: usize| timelines.iter().map(|t| peak(all_series(t)[index])).fold(0.0, f64::max);
        let mut axis = Self { end, ticks: Vec::new(), tops: [0, 1, 2].map(top) };
        let times = (0..=(end / step) as u32).map(|tick| f64::from(tick) * step);
        axis.ticks =
            times.map(|at| Mark { x: axis.percent(at), label: Unit::Seconds.format(at) }).collect();
        axis
    }

    fn percent(&self, seconds: f64) -> String {
        format!("{:.2}%", 100.0 * seconds.max(0.0) / self.end)
    }
}

impl Chart {
    pub(super) fn new(timeline: &Timeline, axis: &Axis) -> Self {
        let steps = timeline.log.iter().filter(|line| line.source == "step" && line.at > 1.0);
        let mut steps: Vec<_> =
            steps.map(|l| Mark { x: axis.percent(l.at), label: l.text.clone() }).collect();
        steps.dedup_by(|next, first| next.x == first.x);
        if steps.len() > MOST_STEPS {
            steps.clear();
        }
        let cost = |amount: &str| timeline.basis.qualify("cost.total", amount);
        let looks = [("live nodes", "nodes"), ("pending pods", "pods"), ("cost", "cost")];
        let series = looks.into_iter().zip(all_series(timeline)).zip(axis.tops);
        let series = series.map(|(((name, class), points), top)| Series {
            name,
            class,
            points: outline(points, class != "cost", timeline.end, axis),
            top: if top > 0.0 { top } else { 1.0 },
            note: match class {
                "cost" => cost(&format!("{:.4}", peak(points))),
                _ => format!("peak {}", peak(points)),
            },
            reading: if class == "cost" { cost("#") } else { "#".to_owned() },
        });
        let count = timeline.lanes.len();
        Self {
            lanes: timeline.lanes.iter().map(|lane| shape(lane, &timeline.basis, axis)).collect(),
            height: count * (300 / count.max(1)).clamp(1, 14),
            steps,
            series: series.collect(),
        }
    }
}

/// A closed shape from zero to `end`. Of the points in one column, the highest and the last are kept.
fn outline(points: &[(f64, f64)], stepped: bool, end: f64, axis: &Axis) -> String {
    let column = |point: &(f64, f64)| (point.0.max(0.0) / axis.end * COLUMNS) as u64;
    let mut outline = vec![(0.0, 0.0)];
    let mut level = 0.0;
    for together in points.chunk_by(|a, b| column(a) == column(b)) {
        let (at, last) = together[together.len() - 1];
        let at = at.max(0.0);
        if stepped {
            outline.extend([(at, level), (at, peak(together))]);
        }
        outline.push((at, last));
        level = last;
    }
    outline.extend([(end, level), (end, 0.0)]);
    outline.dedup();
    let pair = |(at, value): &(f64, f64)| format!("{at:.1},{}", (value * 1e5).round() / 1e5);
    outline.iter().map(pair).join(" ")
}

fn shape(lane: &Lane, basis: &Basis, axis: &Axis) -> LaneShape {
    let visible = lane.spans.iter().filter(|span| span.to > 0.0);
    let bars = visible.map(|span| Bar {
        class: stage_class(&span.stage),
        x: axis.percent(span.from),
        // Even an instant is drawn, or a claim that is deleted at once would vanish.
        width: axis.percent((span.to - span.from.max(0.0)).max(axis.end / COLUMNS)),
    });
    LaneShape { claim: lane.claim.clone(), detail: detail(lane, basis), bars: bars.collect() }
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
        format!("{} in pool {}", lane.claim, lane.pool),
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
