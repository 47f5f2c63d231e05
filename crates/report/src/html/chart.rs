//! The geometry of the timelines. Positions are percentages, so that the page can be any width.

use churnlab_plan::Unit;
use itertools::Itertools;

use crate::timeline::{LogLine, Stage, Timeline};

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
    pub steps: Vec<StepMarker>,
    pub series: Vec<Series>,
}

/// Stands for all the steps in one stretch of the axis.
pub(super) struct StepMarker {
    pub x: String,
    /// Each with its time.
    pub steps: Vec<String>,
}

pub(super) struct Series {
    pub name: &'static str,
    pub class: &'static str,
    /// How its values read, with `#` for the number.
    pub reading: String,
    /// Pairs of a time and a percentage of `top`. A browser blurs a box that is only a small fraction high.
    pub points: String,
    pub top: f64,
    pub note: String,
}

/// A series is thinned to about one point per pixel.
const COLUMNS: f64 = 1000.0;

/// So many fit side by side on a phone.
const MOST_MARKERS: f64 = 14.0;
const MOST_STEPS_IN_A_TIP: usize = 8;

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

    /// Even an instant is drawn, or a claim that is deleted at once would vanish.
    pub(super) fn width(&self, seconds: f64) -> String {
        self.percent(seconds.max(3.0 * self.end / COLUMNS))
    }

    pub(super) fn percent(&self, seconds: f64) -> String {
        format!("{:.2}%", 100.0 * seconds.max(0.0) / self.end)
    }
}

impl Chart {
    pub(super) fn new(timeline: &Timeline, axis: &Axis) -> Self {
        let cost = |amount: &str| timeline.basis.qualify("cost.total", amount);
        let looks = [("live nodes", "nodes"), ("pending pods", "pods"), ("cost", "cost")];
        let series = looks.into_iter().zip(all_series(timeline)).zip(axis.tops);
        let series = series.map(|(((name, class), points), top)| Series {
            name,
            class,
            points: outline(points, class != "cost", timeline.end, top, axis),
            top,
            note: match class {
                "cost" => cost(&format!("{:.4}", peak(points))),
                _ => format!("peak {}", peak(points)),
            },
            reading: if class == "cost" { cost("#") } else { "#".to_owned() },
        });
        // A curve that never leaves zero says nothing.
        let series = series.zip(axis.tops).filter(|(_, top)| *top > 0.0 && timeline.end > 0.0);
        Self { steps: markers(timeline, axis), series: series.map(|(series, _)| series).collect() }
    }
}

fn markers(timeline: &Timeline, axis: &Axis) -> Vec<StepMarker> {
    let (mut markers, mut free_from) = (Vec::<StepMarker>::new(), f64::MIN);
    for LogLine { at, text, .. } in timeline.log.iter().filter(|line| line.source == "step") {
        if *at >= free_from {
            markers.push(StepMarker { x: axis.percent(*at), steps: Vec::new() });
            free_from = at.max(0.0) + axis.end / MOST_MARKERS;
        }
        markers
            .last_mut()
            .into_iter()
            .for_each(|marker| marker.steps.push(format!("{} {text}", clock(*at))));
    }
    markers
}

impl StepMarker {
    pub(super) fn tip(&self) -> String {
        let more = self.steps.len().checked_sub(MOST_STEPS_IN_A_TIP).filter(|more| *more > 0);
        let more = more.map(|more| format!("and {more} more; choose the marker to see them"));
        self.steps.iter().take(MOST_STEPS_IN_A_TIP).chain(&more).join("\n")
    }
}

/// A closed shape from zero to `end`. Of the points in one column, the highest and the last are kept.
fn outline(points: &[(f64, f64)], stepped: bool, end: f64, top: f64, axis: &Axis) -> String {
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
    let pair = |(at, value): &(f64, f64)| format!("{at:.1},{}", (value / top * 1e6).round() / 1e4);
    outline.iter().map(pair).join(" ")
}
