//! The table that puts variants side by side, before it is drawn in any one medium.

use churnlab_journal::stats::Spread;
use churnlab_journal::{Summary, VariantSummary, Verdict};
use churnlab_scenario::{Metric, Unit};
use itertools::Itertools;

use crate::secret::{self, spelled};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Faint,
    Good,
    Warning,
    Bad,
}

#[derive(Debug, Clone)]
pub(crate) struct Cell {
    pub text: String,
    pub tone: Tone,
}

#[derive(Debug, Clone)]
pub(crate) struct Row {
    pub label: String,
    /// A part of the row above.
    pub nested: bool,
    /// One per variant.
    pub cells: Vec<Cell>,
}

/// What stands beside the table.
#[derive(Debug, Clone)]
pub(crate) struct Section {
    pub title: String,
    pub tone: Tone,
    pub remarks: Vec<Remark>,
}

#[derive(Debug, Clone)]
pub(crate) struct Remark {
    /// The variants that it is about. Empty when it is about all of them.
    pub about: String,
    pub text: String,
}

/// Label, metric, and whether the row is shown even when it is zero throughout.
const METRIC_ROWS: &[(&str, &str, bool)] = &[
    ("nodes launched", "nodes.launched", true),
    ("nodes wasted", "nodes.wasted", true),
    ("nodes removed", "nodes.removed", false),
    ("pods running", "pods.running", true),
    ("pods pending", "pods.pending", true),
    ("pods succeeded", "pods.succeeded", false),
    ("pods evicted", "pods.evicted", false),
    ("pods preempted", "pods.preempted", false),
    ("pods rejected", "pods.rejected", false),
    ("longest downtime", "workloads.downtime_max", false),
    ("jobs succeeded", "jobs.succeeded", false),
    ("jobs failed", "jobs.failed", false),
    ("cpu claimed", "cpu.claimed", true),
    ("cpu actual", "cpu.actual", true),
    ("cpu over limit", "cpu.over_limit", false),
    ("memory claimed", "memory.claimed", true),
    ("memory actual", "memory.actual", true),
    ("memory gap", "memory.gap", false),
    ("cost", "cost.total", true),
    ("cost per hour", "cost.per_hour", false),
];

pub(crate) fn rows(summary: &Summary) -> Vec<Row> {
    let variants = &summary.variants;
    let row = |label: &str, nested, cell: &dyn Fn(&VariantSummary) -> Cell| Row {
        label: label.to_owned(),
        nested,
        cells: variants.iter().map(cell).collect(),
    };
    let runs = variants.iter().flat_map(VariantSummary::valid_runs);
    let nonzero = runs.flat_map(|run| run.metrics.iter()).filter(|(_, value)| *value != 0.0);
    let nonzero = nonzero.map(|(name, _)| name).unique().collect_vec();

    let mut rows = Vec::new();
    if !variants.iter().flat_map(|variant| &variant.runs).map(|run| &run.karpenter).all_equal() {
        rows.push(row("karpenter", false, &|variant| Cell::new(&variant.karpenter, Tone::Plain)));
    }
    for (label, metric, always) in METRIC_ROWS {
        if *always || nonzero.contains(metric) {
            rows.push(row(label, false, &|variant| metric_cell(variant, metric)));
        }
        for name in &nonzero {
            let part = match *metric {
                "nodes.launched" => Metric::flavor_of(name),
                "nodes.removed" => name.strip_prefix("nodes.removed."),
                _ => None,
            };
            rows.extend(part.map(|part| row(part, true, &|variant| metric_cell(variant, name))));
        }
        if *metric == "nodes.launched" {
            // With a space, which no flavor's name has.
            for (name, capacity_type) in capacity_types(variants) {
                rows.push(row(&format!("as {capacity_type}"), true, &|it| metric_cell(it, name)));
            }
        }
    }
    // Each of the symptom's conditions begins with its subject.
    let subjects = variants.iter().flat_map(|it| &it.symptom).filter_map(|it| it.split(' ').next());
    for metric in subjects.unique().filter(|name| Metric::find(name).is_some()) {
        let is_part = Metric::flavor_of(metric).is_some() || metric.starts_with("nodes.removed.");
        let has_row = METRIC_ROWS
            .iter()
            .any(|(_, name, always)| *name == metric && (*always || nonzero.contains(name)));
        if !(has_row || is_part && nonzero.contains(&metric)) {
            rows.push(row(metric, false, &|variant| metric_cell(variant, metric)));
        }
    }
    if variants.iter().any(|variant| !variant.symptom.is_empty()) {
        rows.push(row("symptom", false, &symptom_cell));
    }
    rows.push(row("verdict", false, &verdict_cell));
    rows
}

/// The metric and the name of each capacity type that was launched. None if all was on demand, which goes without saying.
pub(crate) fn capacity_types<'a>(
    variants: impl IntoIterator<Item = &'a VariantSummary>,
) -> Vec<(&'a str, &'a str)> {
    let runs = variants.into_iter().flat_map(VariantSummary::valid_runs);
    let nonzero = runs.flat_map(|run| run.metrics.iter()).filter(|(_, count)| *count > 0.0);
    let types = nonzero.filter_map(|(name, _)| Some((name, Metric::capacity_type_of(name)?)));
    match types.sorted().dedup().collect_vec() {
        types if matches!(types[..], [(_, "on-demand")]) => Vec::new(),
        types => types,
    }
}

impl Cell {
    pub(crate) fn new(text: impl Into<String>, tone: Tone) -> Self {
        Self { text: text.into(), tone }
    }

    fn unknown() -> Self {
        Self::new("-", Tone::Faint)
    }
}

pub(crate) fn unit(metric: &str) -> Unit {
    Metric::find(metric).map_or(Unit::Count, |metric| metric.unit)
}

/// Such as `POD_MEMORY = 1500Mi`.
pub(crate) fn variable((name, value): (&String, &serde_json::Value)) -> String {
    format!("{name} = {}", shown_value(name, value))
}

/// Reports get passed around, so they keep a secret variable's value to themselves.
pub(crate) fn shown_value(name: &str, value: &serde_json::Value) -> String {
    secret::of_variable(name, value).map_or_else(|| spelled(value), |_| secret::REDACTED.to_owned())
}

/// The median, with the range if the runs differ.
fn spread_text(unit: Unit, spread: Spread) -> String {
    // Costs keep their trailing zeros, so that they line up.
    let shown =
        |value| if unit == Unit::Money { format!("{value:.4}") } else { unit.format(value) };
    let [median, min, max] = [spread.median, spread.min, spread.max].map(shown);
    if min == max { median } else { format!("{median} ({min}..{max})") }
}

pub(crate) fn metric_cell(variant: &VariantSummary, metric: &str) -> Cell {
    Spread::of(&variant.sample(metric)).map_or_else(Cell::unknown, |spread| {
        let tone = if spread.max == 0.0 { Tone::Faint } else { Tone::Plain };
        Cell::new(variant.basis().qualify(metric, &spread_text(unit(metric), spread)), tone)
    })
}

pub(crate) fn symptom_cell(variant: &VariantSummary) -> Cell {
    match variant.reproduced() {
        (_, 0) => Cell::unknown(),
        (0, 1) => Cell::new("absent", Tone::Plain),
        (1, 1) => Cell::new("present", Tone::Warning),
        (0, runs) => Cell::new(format!("0 of {runs}"), Tone::Plain),
        (present, runs) => Cell::new(format!("{present} of {runs}"), Tone::Warning),
    }
}

pub(crate) fn verdict_cell(variant: &VariantSummary) -> Cell {
    match variant.verdict {
        Verdict::Passed if !variant.judged => Cell::new("unjudged", Tone::Faint),
        verdict @ (Verdict::Passed | Verdict::Failed | Verdict::Invalid) => {
            Cell::new(verdict.name(), Tone::of(verdict))
        }
    }
}

impl Tone {
    pub(crate) fn of(verdict: Verdict) -> Self {
        if verdict == Verdict::Passed { Self::Good } else { Self::Bad }
    }
}
