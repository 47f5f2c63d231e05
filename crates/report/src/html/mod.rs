//! `report.html`: one offline file. Everything is drawn here; its script adds searching, the panel and the theme.

mod chart;
mod flavors;
mod lanes;

use std::io;
use std::path::Path;

use askama::Template;
use churnlab_explain::account::Replay;
use churnlab_journal::JOURNAL_FILE;
use churnlab_plan::Metric;
use churnlab_results::{Run, Summary, VariantSummary};
use churnlab_text::one_line;
use itertools::Itertools;

use crate::grid::Grid;
use crate::table::{self, Cell, Row, Section, Tone};
use crate::timeline::{LogLine, Stage, Timeline, timeline};
use crate::whatif::{self, Differences};
use crate::{answer, figures, remarks};
use chart::{Axis, Chart};
use flavors::FlavorRow;
use lanes::Lanes;

/// Of each drawn run. Beyond this a browser slows down, and the journal is the better tool.
const MOST_LOG_LINES: usize = 1500;
const MOST_REPLAYED_BYTES: u64 = 128 << 20;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    summary: &'a Summary,
    standing: Cell,
    headline: String,
    symptoms: Vec<String>,
    grid: Option<Grid>,
    answers: Vec<Section>,
    /// These two are only of `whatif`.
    changes: Vec<Section>,
    differences: Option<Differences>,
    small_print: Vec<Section>,
    /// The heading and the metric of each figure in the list of variants.
    outcomes: Vec<(&'static str, &'static str)>,
    labels: Vec<String>,
    variants: Vec<Variant<'a>>,
    rows: Vec<Row>,
    all_metrics: Vec<Row>,
    axis: Axis,
    facts: Vec<(String, String)>,
}

struct Variant<'a> {
    summary: &'a VariantSummary,
    /// What sets it apart from the other variants.
    traits: Vec<String>,
    /// The flavors that it launched, such as `10 c3-4`.
    launches: String,
    symptom: Cell,
    verdict: Cell,
    expectations: Vec<ExpectationRow>,
    /// The number of the run that is drawn.
    drawn: Option<u32>,
    chart: Chart,
    lanes: Lanes,
    flavors: Vec<FlavorRow>,
    log: Vec<LogLine>,
    omitted_lines: usize,
}

struct ExpectationRow {
    step: String,
    expected: String,
    observed: String,
    result: Cell,
}

pub(crate) fn render(
    summary: &Summary,
    folder: &Path,
    runs: &[(String, Run)],
) -> io::Result<String> {
    let drawn: Vec<_> =
        summary.variants.iter().map(|variant| most_telling(variant, runs)).collect();
    let timelines: Vec<_> = drawn.iter().map(|run| run.map(timeline).unwrap_or_default()).collect();
    let axis = Axis::covering(&timelines);
    let traits: Vec<_> = summary.variants.iter().zip(&timelines).map(traits).collect();
    let shared = |text: &String| traits.len() > 1 && traits.iter().all(|own| own.contains(text));

    let variants =
        summary.variants.iter().zip(timelines).enumerate().map(|(index, (variant, timeline))| {
            let replay = drawn[index].and_then(|run| replay(folder, variant, run));
            let lanes = drawn[index].map(|run| Lanes::new(run, &timeline, replay.as_ref(), &axis));
            Variant {
                lanes: lanes.unwrap_or_default(),
                summary: variant,
                traits: traits[index].iter().filter(|text| !shared(text)).cloned().collect(),
                launches: launches(variant),
                symptom: table::symptom_cell(variant),
                verdict: table::verdict_cell(summary, variant),
                expectations: expectations(variant),
                drawn: drawn[index].map(|run| run.header.run),
                chart: Chart::new(&timeline, &axis),
                flavors: flavors::rows(&timeline.lanes),
                omitted_lines: timeline.log.len().saturating_sub(MOST_LOG_LINES),
                log: abridged(timeline.log),
            }
        });
    let symptoms = summary.variants.iter().map(|variant| variant.symptom.join(" and "));
    let (answers, small_print) = remarks::sections(summary);
    let page = Page {
        summary,
        standing: answer::standing(summary),
        headline: answer::headline(summary),
        grid: Grid::of(summary),
        outcomes: outcomes(summary),
        symptoms: symptoms.filter(|symptom| !symptom.is_empty()).unique().collect_vec(),
        answers,
        changes: whatif::sections(summary),
        differences: Differences::of(summary),
        small_print,
        labels: summary.variants.iter().map(|variant| variant.label.clone()).collect(),
        variants: variants.collect(),
        rows: figures::rows(summary),
        all_metrics: figures::every_metric(summary),
        facts: facts(summary),
        axis,
    };
    page.render().map_err(io::Error::other)
}

/// None for a journal that is too large to hold in memory.
fn replay(folder: &Path, variant: &VariantSummary, run: &Run) -> Option<Replay> {
    let path = folder.join(variant.run_name(run.header.run)).join(JOURNAL_FILE);
    (path.metadata().ok()?.len() <= MOST_REPLAYED_BYTES).then(|| Replay::read(&path).ok())?
}

/// Of repeated runs, the first with the worst verdict, preferring one that shows the symptom.
fn most_telling<'a>(variant: &VariantSummary, runs: &'a [(String, Run)]) -> Option<&'a Run> {
    let chosen = variant.runs.iter().rev().max_by_key(|run| (run.verdict, run.reproduced))?;
    let name = variant.run_name(chosen.run);
    runs.iter().find(|(known, _)| *known == name).map(|(_, run)| run)
}

fn traits((variant, timeline): (&VariantSummary, &Timeline)) -> Vec<String> {
    if variant.runs.is_empty() {
        return Vec::new();
    }
    let mut traits = vec![
        format!("Karpenter {}", variant.karpenter),
        format!("provider: {}", variant.provider),
        format!("advertise: {}", variant.advertise),
    ];
    traits.extend(variant.patches.iter().map(|patch| format!("patch: {patch}")));
    traits.extend(variant.vars.iter().map(table::variable));
    traits.extend(timeline.daemon_sets.iter().map(|name| format!("DaemonSet {name}")));
    traits
}

fn launches(variant: &VariantSummary) -> String {
    let metrics = variant.valid_runs().flat_map(|run| run.metrics.iter());
    let used = metrics.filter(|(_, value)| *value > 0.0).map(|(name, _)| name).unique();
    let counts = used.filter_map(|name| {
        let flavor = Metric::flavor_of(name)?;
        Some(format!("{} × {flavor}", table::metric_cell(variant, name).text))
    });
    match counts.collect::<Vec<_>>() {
        counts if counts.is_empty() => table::metric_cell(variant, "nodes.launched").text,
        counts => counts.join(", "),
    }
}

fn expectations(variant: &VariantSummary) -> Vec<ExpectationRow> {
    let row = |expectation: &remarks::Expectation| {
        let (first, all) = (expectation.outcomes[0], expectation.outcomes.len());
        let held = expectation.count(Some(true));
        let result = match (expectation.count(Some(false)), all) {
            (0, _) if held == 0 => Cell::new("not checked", Tone::Warning),
            (0, 1) => Cell::new("held", Tone::Good),
            (_, 1) => Cell::new("failed", Tone::Bad),
            (0, _) => Cell::new(format!("held {held} of {all}"), Tone::Good),
            _ => Cell::new(format!("held {held} of {all}"), Tone::Bad),
        };
        ExpectationRow {
            step: first.step.clone().unwrap_or_else(|| "at the end".to_owned()),
            expected: first.expected.clone(),
            observed: expectation.outcomes.iter().map(|o| o.observed.as_str()).unique().join("; "),
            result,
        }
    };
    remarks::expectations(variant).iter().map(row).collect()
}

/// Kubernetes Events are dropped first, routine ones before warnings, and late lines before early ones.
fn abridged(mut log: Vec<LogLine>) -> Vec<LogLine> {
    log.sort_by_key(|line| (line.source != "step", line.source == "event", !line.warning));
    log.truncate(MOST_LOG_LINES);
    log.sort_by(|a, b| a.at.total_cmp(&b.at));
    log
}

fn outcomes(summary: &Summary) -> Vec<(&'static str, &'static str)> {
    // The runs of `whatif` differ in length, so their totals cannot be compared.
    let cost = if summary.whatif.is_some() {
        ("Cost per hour at the end", "cost.per_hour")
    } else {
        ("Cost", "cost.total")
    };
    let all = [
        ("Wasted nodes", "nodes.wasted"),
        ("Pending pods", "pods.pending"),
        ("Longest wait", "pods.wait_max"),
        cost,
    ];
    let nonzero = figures::nonzero(summary);
    all.into_iter().filter(|(_, metric)| nonzero.contains(metric)).collect()
}

fn facts(summary: &Summary) -> Vec<(String, String)> {
    let runs = || summary.variants.iter().flat_map(|variant| &variant.runs);
    let mut facts = vec![("runs".to_owned(), remarks::provenance(summary))];
    facts.extend(
        runs().map(|run| &run.started_at).min().map(|at| ("started".to_owned(), at.clone())),
    );
    let versions = runs().flat_map(|run| &run.versions).unique();
    facts.extend(versions.map(|(name, version)| (name.clone(), version.clone())));
    facts.push(("judged by".to_owned(), format!("--expect {}", summary.expect.name())));
    facts.push(("scenario hash".to_owned(), summary.hash.clone()));
    facts
}

impl Variant<'_> {
    fn metric(&self, name: &str) -> Cell {
        table::metric_cell(self.summary, name)
    }
}

impl Page<'_> {
    /// Pieces of the text, each with whether it stood in backticks.
    fn pieces(&self, text: &str) -> Vec<(bool, String)> {
        let text = one_line(text);
        if text.matches('`').count() % 2 == 1 {
            return vec![(false, text)];
        }
        text.split('`')
            .enumerate()
            .map(|(index, piece)| (index % 2 == 1, piece.to_owned()))
            .collect()
    }

    /// Any other scheme could run code, so it is shown as text.
    fn is_web_address(&self, link: &str) -> bool {
        link.starts_with("https://") || link.starts_with("http://")
    }

    fn meaning(&self, metric: &str) -> String {
        figures::meaning(metric)
    }

    fn has_launches(&self) -> bool {
        figures::nonzero(self.summary).contains(&"nodes.launched")
    }

    fn has_symptom(&self) -> bool {
        self.summary.variants.iter().any(|it| it.reproduced().1 > 0)
    }

    fn has_flavors(&self) -> bool {
        self.variants.iter().any(|it| !it.flavors.is_empty())
    }

    fn has_expectations(&self) -> bool {
        self.variants.iter().any(|it| !it.expectations.is_empty())
    }

    /// What `explain` needs to find the run that is drawn.
    fn run_flags(&self, variant: &Variant) -> String {
        let run = variant
            .drawn
            .filter(|_| variant.summary.runs.len() > 1)
            .map(|run| format!(" --run {run}"));
        format!(
            "--variant {}{}",
            churnlab_text::shell_word(&variant.summary.label),
            run.unwrap_or_default()
        )
    }
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Faint => "faint",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Bad => "bad",
        }
    }
}
