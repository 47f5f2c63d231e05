//! The numbers of a recording.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_catalog::cells;
use churnlab_documents::tree::{At, Node};
use churnlab_documents::{Error, Result, limits};

use crate::Measure;

/// What Grafana, Prometheus and spreadsheets write where nothing was measured.
const GAPS: [&str; 9] = ["", "-", "null", "nan", "undefined", "n/a", "#n/a", "na", "no data"];
const MOST_CHANGES: usize = limits::VALUES / limits::VALUES_PER_REPLAYED_CHANGE;
const UNFORMATTED: &str = "in Grafana, turn `Formatted data` off before you download it";

/// Reads cells one by one. Whether the mark in `1.000` is for thousands shows only once all are read.
#[derive(Default)]
pub(crate) struct Numbers {
    /// Commas separate the cells, so the file comes from where a point is for decimals.
    has_points: bool,
    /// Some cell shows that these marks are for decimals.
    settled: BTreeSet<char>,
    /// The first cell of each column whose mark could be for either.
    doubts: BTreeMap<usize, (char, Error)>,
    /// These columns have a count without any mark, beside which `1.000` may well be a thousand.
    with_plain_counts: BTreeSet<usize>,
    changes: usize,
}

impl Numbers {
    pub(crate) fn new(has_points: bool) -> Self {
        Self { has_points, ..Self::default() }
    }

    /// The cell with a decimal point, for whatever reads it next.
    pub(crate) fn with_point(&mut self, cell: &str, column: usize, at: impl Fn() -> At) -> String {
        if let Some(mark) = cell.chars().find(|letter| ".,".contains(*letter)) {
            if cells::thousands(cell).is_none() {
                self.settled.insert(mark);
            } else if !self.doubts.contains_key(&column) {
                let doubt = cells::number(cell, false, &at()).err();
                self.doubts.extend(doubt.map(|error| (column, (mark, error))));
            }
        }
        cell.replacen(',', ".", 1)
    }

    /// None for a gap.
    pub(crate) fn read(
        &mut self,
        cell: &str,
        column: usize,
        measure: &Measure,
        at: impl Fn() -> At,
    ) -> Result<Option<f64>> {
        if let Ok(whole @ 0..) = cell.parse::<i32>() {
            self.with_plain_counts.extend((*measure == Measure::Replicas).then_some(column));
            return Ok(Some(whole.into()));
        }
        if GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(cell)) {
            return Ok(None);
        }
        let text = self.with_point(cell, column, &at);
        let number = text.parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
        let error = |problem| at().error(format!("`{cell}` is {problem}"));
        match (measure, number) {
            (Measure::Replicas, None) => Err(error("not a replica count").help(UNFORMATTED)),
            (Measure::Replicas, Some(count)) if count.fract() != 0.0 => {
                let doubt = self.doubts.remove(&column).map(|(_, doubt)| doubt);
                Err(doubt.filter(|_| cell.contains(',')).unwrap_or_else(|| {
                    error("not a whole number of replicas").help(
                        "if it is CPU use, give the file as `cpu=FILE` or `{cpu: FILE}`; if it is an average, put the query in ceil(...)",
                    )
                }))
            }
            (Measure::Replicas, Some(count)) if count > f64::from(i32::MAX) => {
                Err(error("more replicas than Kubernetes takes"))
            }
            (_, Some(number)) => Ok(Some((number * 1e3).round() / 1e3)),
            (Measure::Metric(_) | Measure::OfAutoscaler, None) => {
                let quantity = Node::text_at(&at(), &text).quantity(measure.name());
                quantity
                    .map(|amount| Some(amount.as_f64()))
                    .map_err(|error| error.note(UNFORMATTED))
            }
        }
    }

    /// Adds a sample, and refuses a recording as soon as it is past the limit.
    pub(crate) fn push(
        &mut self,
        samples: &mut Vec<(i64, f64)>,
        sample: (i64, f64),
        at: impl Fn() -> At,
    ) -> Result<()> {
        self.changes += usize::from(samples.last().is_none_or(|(_, last)| *last != sample.1));
        if self.changes > MOST_CHANGES {
            let error = at().error(format!("over the limit of {MOST_CHANGES} values that change"));
            return Err(error.help("record a shorter time, or with a longer step"));
        }
        samples.push(sample);
        Ok(())
    }

    /// Fails if a mark is still in doubt.
    pub(crate) fn finish(self) -> Result<()> {
        let is_clear = |column: &usize, mark: char| {
            let is_usual =
                mark == '.' && self.has_points && !self.with_plain_counts.contains(column);
            is_usual || self.settled.contains(&mark)
        };
        let mut doubts = self.doubts.into_iter();
        doubts
            .find(|(column, (mark, _))| !is_clear(column, *mark))
            .map_or(Ok(()), |(_, (_, error))| Err(error))
    }
}
