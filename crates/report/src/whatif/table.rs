//! Today and the changes side by side, in the order of the answers.

use churnlab_plan::Unit;
use churnlab_plan::whatif::TODAY;
use churnlab_results::impact::{Answer, Difference, Figure};
use churnlab_results::stats::Spread;
use churnlab_results::{Summary, VariantSummary};
use itertools::Itertools;

use super::wording::{amount, is_claimed, is_worse, label, meaning, number, relative, signed};
use crate::table::{Cell, Row, Tone, verdict_cell};

/// Of the workloads or flavors under one figure. JSON has them all.
const MOST_PARTS: usize = 8;

pub(crate) struct Differences {
    pub headings: Vec<String>,
    pub rows: Vec<Row>,
}

type Column<'a> = (&'a VariantSummary, Option<&'a Answer>);

impl Differences {
    /// None for any other result than that of `whatif`.
    pub(crate) fn of(summary: &Summary) -> Option<Self> {
        let answers = &summary.whatif.as_ref()?.answers;
        let place =
            |it: &VariantSummary| answers.iter().position(|answer| answer.variant == it.label);
        let has_runs = |variant: &&VariantSummary| summary.unchanged(variant).is_none();
        let variants = summary
            .variants
            .iter()
            .filter(has_runs)
            .sorted_by_key(|it| (it.name != TODAY, place(it)));
        let columns =
            Vec::from_iter(variants.map(|it| (it, place(it).map(|index| &answers[index]))));
        let impacts = || summary.variants.iter().flat_map(VariantSummary::impacts);
        let mut rows = Vec::new();
        for figure in impacts().flat_map(|it| it.figures.keys().copied()).sorted().dedup() {
            let breakdowns = || impacts().filter_map(|impact| impact.figures.get(&figure));
            if breakdowns().all(|it| it.total == 0.0) {
                continue;
            }
            rows.push(row(&columns, figure, None));
            let parts = breakdowns().flat_map(|it| &it.parts).sorted_by(|a, b| b.1.total_cmp(a.1));
            let parts = parts.map(|(name, _)| name).unique().collect_vec();
            rows.extend(
                parts.iter().take(MOST_PARTS).map(|part| row(&columns, figure, Some(part))),
            );
            if let Some(more @ 1..) = parts.len().checked_sub(MOST_PARTS) {
                let cells = vec![Cell::new("", Tone::Faint); columns.len()];
                rows.push(Row {
                    nested: true,
                    ..Row::new(&format!("and {more} more"), "summary.json has them all", cells)
                });
            }
        }
        if !columns.is_empty() {
            rows.push(Row::verdicts(
                columns.iter().map(|(variant, _)| verdict_cell(summary, variant)),
            ));
        }
        Some(Self { headings: columns.iter().map(|(it, _)| it.label.clone()).collect(), rows })
    }
}

fn row(columns: &[Column<'_>], figure: Figure, part: Option<&str>) -> Row {
    let cell = |(variant, answer): &Column<'_>| {
        let values = Vec::from_iter(variant.impacts().map(|impact| impact.value(figure, part)));
        let Some(Spread { median, min, max }) = Spread::of(&values) else {
            return Cell::new("-", Tone::Faint);
        };
        let [low, high] = [min, max].map(|end| number(figure, end));
        let range = if low == high { String::new() } else { format!(" ({low}..{high})") };
        let text = amount(figure, median, &variant.basis()) + &range;
        // A run that left out a part of the change can show that something gets worse, and nothing else.
        let is_in_doubt = answer.is_some_and(Answer::is_partial);
        let mut differences = answer.iter().flat_map(|answer| &answer.differences);
        match differences
            .find(|it| it.figure == figure && it.part.as_deref() == part && is_claimed(it))
        {
            difference if is_in_doubt && difference.map(tone) != Some(Tone::Warning) => {
                Cell::new("?", Tone::Faint)
            }
            Some(difference) if difference.today == 0.0 => Cell::new(text, tone(difference)),
            Some(difference) => {
                Cell::new(format!("{text} [{}]", change(difference)), tone(difference))
            }
            None => Cell::new(text, if max == 0.0 { Tone::Faint } else { Tone::Plain }),
        }
    };
    Row {
        nested: part.is_some(),
        ..Row::new(part.unwrap_or(label(figure)), meaning(figure), columns.iter().map(cell))
    }
}

fn change(difference: &Difference) -> String {
    let share = relative(difference).filter(|_| difference.figure == Figure::CostPerHour);
    let points = |text: String| {
        if difference.figure.unit() == Unit::Share { text.replace(" points", "") } else { text }
    };
    share.unwrap_or_else(|| points(signed(difference.figure, difference.change)))
}

fn tone(difference: &Difference) -> Tone {
    if [Figure::Flavors, Figure::CapacityTypes].contains(&difference.figure) {
        Tone::Plain
    } else if is_worse(difference) {
        Tone::Warning
    } else {
        Tone::Good
    }
}
