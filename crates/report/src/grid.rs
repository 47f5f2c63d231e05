//! A `matrix` as a grid: its last axis runs across, and the others down.

use churnlab_plan::Coordinate;
use churnlab_results::{Summary, VariantSummary, Verdict};
use itertools::Itertools;

use crate::table::{self, Cell, Remark, Row};

pub(crate) struct Grid {
    /// Says what the rows, the columns and the cells are.
    pub caption: String,
    pub headings: Vec<String>,
    pub rows: Vec<Row>,
    /// What each entry of each axis stands for.
    pub legend: Vec<Remark>,
}

impl Grid {
    /// None unless there is more than one row and more than one column.
    pub(crate) fn of(summary: &Summary) -> Option<Self> {
        let placed = summary.variants.iter().filter_map(|variant| {
            let (across, down) = variant.coordinates.split_last()?;
            let build = variant.label.strip_prefix(&variant.name).unwrap_or_default();
            Some((down.iter().map(|it| &it.name).join(", ") + build, &across.name, variant))
        });
        let placed = Vec::from_iter(placed);
        let headings = placed.iter().map(|(_, across, _)| (*across).clone()).unique().collect_vec();
        let row = |label: &String| {
            let find = |heading: &String| {
                placed.iter().find(|(down, across, _)| down == label && *across == heading)
            };
            let cells = headings.iter().map(|it| {
                find(it).map_or_else(Cell::unknown, |(.., variant)| cell(summary, variant))
            });
            Row::new(label, "What each of these variants came to", cells)
        };
        let rows = placed.iter().map(|(down, ..)| down).unique().map(row).collect_vec();
        let (across, down) = placed.first()?.2.coordinates.split_last()?;
        let caption = format!(
            "Each row is a `{}`, and each column a `{}`.",
            down.iter().map(|it| &it.axis).join("` and a `"),
            across.axis
        );
        let entries = (0..=down.len())
            .flat_map(|axis| placed.iter().filter_map(move |(.., it)| it.coordinates.get(axis)));
        let remark = |it: &Coordinate| {
            Some(Remark {
                about: format!("{} {}", it.axis, it.name),
                text: it.description.clone()?,
            })
        };
        let legend = entries.unique_by(|it| (&it.axis, &it.name)).filter_map(remark).collect();
        (rows.len() > 1 && headings.len() > 1).then_some(Self { caption, headings, rows, legend })
    }
}

fn cell(summary: &Summary, variant: &VariantSummary) -> Cell {
    let symptom = match variant.reproduced() {
        (_, 0) => None,
        (0, _) => Some("no symptom".to_owned()),
        (_, 1) => Some("symptom".to_owned()),
        (present, runs) => Some(format!("symptom in {present} of {runs}")),
    };
    let has_launched = variant.sample("nodes.launched").iter().any(|count| *count > 0.0);
    let launches = has_launched
        .then(|| format!("{} launched", table::metric_cell(variant, "nodes.launched").text));
    let verdict = table::verdict_cell(summary, variant);
    let is_told = variant.verdict != Verdict::Passed || symptom.is_none();
    let tone = if is_told { verdict.tone } else { table::symptom_cell(variant).tone };
    Cell::new(
        [is_told.then_some(verdict.text), symptom, launches].into_iter().flatten().join(", "),
        tone,
    )
}
