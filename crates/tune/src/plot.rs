//! The page: every candidate by its cost and its evictions.

use askama::Template;
use churnlab_plan::whatif::TODAY;

use crate::answer::Answer;
use crate::measured::{Measured, Verdict};
use crate::text::roles;

/// The plot's edges, in the units of its drawing.
const LEFT: f64 = 70.0;
const RIGHT: f64 = 870.0;
const TOP: f64 = 30.0;
const BOTTOM: f64 = 400.0;

#[derive(Template)]
#[template(path = "tune.html")]
pub struct Plot<'a> {
    answer: &'a Answer,
    points: Vec<Point<'a>>,
    /// Each is a place on its axis, with its label.
    costs: Vec<(f64, String)>,
    evictions: Vec<(f64, String)>,
    bound: Option<f64>,
}

struct Point<'a> {
    measured: &'a Measured,
    x: f64,
    y: f64,
    /// Its cost in percent of today's.
    percent: f64,
    evictions: f64,
    class: &'static str,
    label: String,
    why: &'a str,
}

impl<'a> Plot<'a> {
    /// Costs are shares of today's, since the search may have seen only a part of the load and the cluster.
    pub fn of(answer: &'a Answer) -> Self {
        let cost = |it: &Measured| it.figures.cost_per_hour;
        let place = |searched: &'a Measured| {
            let fresh = answer
                .confirmed
                .iter()
                .chain(&answer.fresh_today)
                .find(|it| it.name == searched.name);
            let (today, scale) = match fresh {
                Some(_) => (&answer.fresh_today, 1),
                None => (&answer.searched_today, answer.scaled_down_by),
            };
            let measured = fresh.unwrap_or(searched);
            let percent =
                100.0 * cost(measured) / today.as_ref().map_or(0.0, cost).max(f64::MIN_POSITIVE);
            (measured, percent.min(1000.0), measured.figures.evictions_per_day * f64::from(scale))
        };
        let all = || {
            answer
                .candidates
                .iter()
                .chain(&answer.searched_today)
                .map(place)
                .filter(|it| it.0.runs > 0)
        };
        let bound = answer
            .today
            .cost_per_hour
            .filter(|it| *it > 0.0)
            .map(|it| 100.0 * answer.bound.cost_per_hour / it);
        let percents = || all().map(|(_, percent, _)| percent).chain(bound);
        let costs = Axis::over(
            percents().fold(100.0, f64::min) - 2.0,
            percents().fold(100.0, f64::max) + 2.0,
        );
        let evictions = Axis::over(0.0, all().map(|(.., count)| count).fold(5.0, f64::max));
        let x = |percent| costs.place(percent, LEFT, RIGHT);
        let y = |count| evictions.place(count, BOTTOM, TOP);
        let point = |(measured, percent, evictions): (&'a Measured, f64, f64)| {
            let pick = answer.picks.iter().position(|pick| pick.measured.name == measured.name);
            let (class, why) = match &measured.verdict {
                _ if measured.name == TODAY => ("today", ""),
                _ if pick.is_some() => ("pick", ""),
                Verdict::Passed => ("passed", ""),
                Verdict::InDoubt(why) | Verdict::Stopped(why) | Verdict::NotTested(why) => {
                    ("stopped", why.as_str())
                }
            };
            let label = if class == "today" {
                class.to_owned()
            } else {
                pick.map(|it| (it + 1).to_string()).unwrap_or_default()
            };
            Point {
                measured,
                x: x(percent),
                y: y(evictions),
                percent,
                evictions,
                class,
                label,
                why,
            }
        };
        let mut points: Vec<_> = all().map(point).collect();
        // Those with a label are drawn over the others.
        points.sort_by_key(|point| !point.label.is_empty());
        Self {
            answer,
            points,
            costs: costs.ticks().map(|tick| (x(tick), format!("{tick:.0}%"))).collect(),
            evictions: evictions.ticks().map(|tick| (y(tick), format!("{tick:.0}"))).collect(),
            bound: bound.map(x),
        }
    }
}

struct Axis {
    first: f64,
    step: f64,
    steps: u32,
}

impl Axis {
    fn over(low: f64, high: f64) -> Self {
        let rough = (high - low) / 7.0;
        let power = 10_f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|it| it * power).into_iter().find(|it| *it >= rough);
        let step = step.unwrap_or(10.0 * power).max(1.0);
        let first = (low / step).floor() * step;
        Self { first, step, steps: ((high - first) / step).ceil() as u32 }
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        (0..=self.steps).map(|index| self.first + f64::from(index) * self.step)
    }

    fn place(&self, value: f64, from: f64, to: f64) -> f64 {
        (from + (to - from) * (value - self.first) / (self.step * f64::from(self.steps))).round()
    }
}
