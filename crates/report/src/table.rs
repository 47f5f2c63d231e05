//! Tables and remarks, before they are drawn in any one medium.

use churnlab_fields::secret_variable;
use churnlab_plan::{Metric, Unit};
use churnlab_results::stats::Spread;
use churnlab_results::{Summary, VariantSummary, Verdict};
use itertools::Itertools;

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
    /// For a tooltip.
    pub meaning: String,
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

impl Row {
    pub(crate) fn new(label: &str, meaning: &str, cells: impl IntoIterator<Item = Cell>) -> Self {
        Self {
            label: label.to_owned(),
            meaning: meaning.to_owned(),
            nested: false,
            cells: cells.into_iter().collect(),
        }
    }

    pub(crate) fn verdicts(cells: impl IntoIterator<Item = Cell>) -> Self {
        Self::new("verdict", "Whether the variant did what the scenario expects of it", cells)
    }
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

    pub(crate) fn unknown() -> Self {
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
    secret_variable::value_of(name, value)
        .map_or_else(|| churnlab_k8s::spelled(value), |_| churnlab_text::REDACTED.to_owned())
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
        let text = variant.basis().qualify(metric, &spread_text(unit(metric), spread));
        Cell::new(with_unit(text, unit(metric)), tone)
    })
}

/// Adds the unit where the figure does not show it by itself.
pub(crate) fn with_unit(figure: String, unit: Unit) -> String {
    match unit {
        Unit::Cores => figure + " CPU",
        Unit::PerHour => figure + "/h",
        Unit::Count | Unit::Bytes | Unit::Seconds | Unit::Money | Unit::Share => figure,
    }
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

/// What is said of a change with a doubt and no harm, in every form of the report.
pub(crate) const NOT_TESTED: &str = "not tested";

pub(crate) fn verdict_cell(summary: &Summary, variant: &VariantSummary) -> Cell {
    match variant.verdict {
        Verdict::Passed | Verdict::Failed if summary.is_untested(variant) => {
            Cell::new(NOT_TESTED, Tone::Bad)
        }
        Verdict::Passed if !variant.judged => Cell::new("unjudged", Tone::Faint),
        Verdict::Passed if variant.reproduced().0 > 0 => Cell::new("reproduced", Tone::Warning),
        Verdict::Passed
            if variant.impacts().next().is_none()
                && variant.runs.iter().any(|run| !run.findings.is_empty()) =>
        {
            Cell::new(Verdict::Passed.name(), Tone::Plain)
        }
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
