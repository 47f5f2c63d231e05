//! `results compare`: what differs between two stored results.

use churnlab_journal::history::Basis;
use churnlab_plan::{METRICS, Metric, Unit};
use churnlab_results::stats::{Shift, Spread};
use churnlab_results::{Summary, VariantSummary};
use itertools::Itertools;
use serde::Serialize;

use crate::difference::{cannot_tell, describe, signed};
use crate::remarks::{estimates, provenance};
use crate::table::{self, Cell, Row, Tone};
use crate::terminal::Page;

/// Two stored results, variant by variant.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    a: Side,
    b: Side,
    /// Both were made from the same scenario content and `--set` values.
    same_scenario: bool,
    variants: Vec<VariantComparison>,
    /// Variants with a valid run on one side at most.
    unmatched: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Side {
    directory: String,
    #[serde(skip)]
    provenance: String,
}

#[derive(Debug, Serialize)]
struct VariantComparison {
    name: String,
    /// The metrics whose medians differ.
    changes: Vec<Change>,
    /// The metrics that one side lacks, and costs in different currencies.
    incomparable: Vec<String>,
    /// The currency and the estimates of each side.
    a: Basis,
    b: Basis,
    #[serde(skip)]
    rows: Vec<Row>,
    #[serde(skip)]
    caveats: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Change {
    metric: String,
    a: f64,
    b: f64,
    estimate: f64,
    interval: Option<(f64, f64)>,
}

impl Comparison {
    pub fn new(a: &Summary, b: &Summary) -> Self {
        let (mut variants, mut unmatched) = (Vec::new(), Vec::new());
        for label in a.variants.iter().chain(&b.variants).map(|variant| &variant.label).unique() {
            let [old, new] = [a, b].map(|side| {
                side.variants.iter().find(|v| v.label == *label && v.valid_runs().next().is_some())
            });
            match old.zip(new) {
                Some((old, new)) => variants.push(VariantComparison::new([(a, old), (b, new)])),
                None => unmatched.push(label.clone()),
            }
        }
        let side =
            |of: &Summary| Side { directory: of.directory.clone(), provenance: provenance(of) };
        Self { a: side(a), b: side(b), same_scenario: a.hash == b.hash, variants, unmatched }
    }

    /// No variant has a valid run on both sides.
    pub fn is_empty(&self) -> bool {
        self.variants.is_empty()
    }

    pub fn render(&self, width: usize, colour: bool) -> String {
        let mut page = Page::new(width, colour);
        page.paragraph("A: ", &format!("{} ({})", self.a.directory, self.a.provenance));
        page.paragraph("B: ", &format!("{} ({})", self.b.directory, self.b.provenance));
        if !self.same_scenario {
            page.paragraph("", "The two were made from different scenario content, or with different --set values.");
        }
        for variant in &self.variants {
            page.heading(&variant.name, Tone::Plain);
            if variant.rows.is_empty() {
                page.paragraph("  ", "no difference");
            } else {
                page.table(&["A", "B", "change"].map(String::from), &variant.rows);
                variant.caveats.iter().for_each(|caveat| page.paragraph("  ", caveat));
            }
        }
        if !self.unmatched.is_empty() {
            page.heading("Without a valid run on both sides", Tone::Warning);
            page.paragraph("  ", &self.unmatched.join(", "));
        }
        page.text
    }
}

impl VariantComparison {
    fn new(sides: [(&Summary, &VariantSummary); 2]) -> Self {
        let [(_, a), (_, b)] = sides;
        let row = |label: &str, cells| Row { cells, nested: true, ..Row::new(label, "", []) };
        let mut rows = Vec::new();
        let verdicts = sides.map(|(summary, variant)| table::verdict_cell(summary, variant));
        for (label, [old, new]) in
            [("symptom", [a, b].map(table::symptom_cell)), ("verdict", verdicts)]
        {
            if old.text != new.text {
                rows.push(row(label, vec![old, new, Cell::new("", Tone::Plain)]));
            }
        }
        for (name, old) in &a.vars {
            if let Some(new) = b.vars.get(name).filter(|new| *new != old) {
                let cells =
                    [table::shown_value(name, old), table::shown_value(name, new), String::new()];
                rows.push(row(name, cells.map(|text| Cell::new(text, Tone::Plain)).into()));
            }
        }
        let measured = a.runs.iter().chain(&b.runs).flat_map(|run| run.metrics.iter());
        let others = measured.map(|(name, _)| name).filter(|name| {
            Metric::flavor_of(name).is_some() || [a, b].iter().all(|it| !it.sample(name).is_empty())
        });
        let (mut changes, mut incomparable, mut caveat) = (Vec::new(), Vec::new(), None);
        let (bases, capacity_types) = ([a.basis(), b.basis()], table::capacity_types([a, b]));
        for metric in METRICS.iter().map(|metric| metric.name).chain(others).unique() {
            // A flavor that one side does not offer was launched no times there.
            let absent = Metric::flavor_of(metric).map(|_| 0.0);
            let [from, to] = [a, b].map(|side| -> Vec<f64> {
                side.valid_runs().filter_map(|run| run.metrics.get(metric).or(absent)).collect()
            });
            let mut add_row = |change: String| {
                let [old, new] = [a, b].map(|side| match absent {
                    Some(_) if side.sample(metric).is_empty() => "0".to_owned(),
                    _ => table::metric_cell(side, metric).text,
                });
                rows.push(row(
                    metric,
                    [old, new, change].map(|it| Cell::new(it, Tone::Plain)).into(),
                ));
            };
            let unit = table::unit(metric);
            let shift = Shift::between(&from, &to)
                .filter(|_| unit != Unit::Money || !bases[0].differs_in_currency(&bases[1]));
            let (Some(old), Some(new), Some(Shift { estimate, interval })) =
                (Spread::of(&from), Spread::of(&to), shift)
            else {
                if from.iter().chain(&to).any(|value| *value != 0.0) {
                    add_row("not comparable".to_owned());
                    incomparable.push(metric.to_owned());
                }
                continue;
            };
            let repeats_total = capacity_types.is_empty()
                && Metric::find(metric).and_then(|it| Metric::capacity_type_of(it.name)).is_some();
            if unit.format(old.median) != unit.format(new.median) && !repeats_total {
                add_row(interval.and_then(|_| describe(metric, &from, &to)).unwrap_or_else(|| {
                    caveat =
                        Some(format!("Change or noise: {}.", cannot_tell(from.len(), to.len())));
                    signed(metric, estimate)
                }));
                let metric = metric.to_owned();
                changes.push(Change { metric, a: old.median, b: new.median, estimate, interval });
            }
        }
        let caveats = caveat.into_iter().chain(estimates([a, b])).collect();
        let [old, new] = bases;
        Self { name: a.label.clone(), changes, incomparable, a: old, b: new, rows, caveats }
    }
}
