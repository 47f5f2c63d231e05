//! A recording as CSV: a column for each workload, or a row for each sample.

use std::collections::BTreeMap;

use churnlab_catalog::cells::place;
use churnlab_documents::tree::At;
use churnlab_documents::{Error, Result};
use csv::StringRecord;
use indexmap::IndexMap;

use crate::rows::{Rows, is_one_of};
use crate::series::check_count;
use crate::times::{self, Clock};
use crate::{Measure, Recording, Series, Subject};

const VALUE_HEADINGS: [&str; 2] = ["value", "replicas"];
/// These may also be the names of workloads.
const USE_HEADINGS: [&str; 3] = ["cpu", "cores", "memory"];
/// Of the column that holds a whole legend, where each row is a sample.
const LEGEND_HEADINGS: [&str; 3] = ["series", "metric", "workload"];
const SORT: &str = "sort the rows by time, and give each its date and seconds";

/// Until all times are read, a sample has the position of its time.
pub(crate) fn read(mut rows: Rows<'_>, usual: &Measure) -> Result<Recording> {
    let keys: Vec<_> = rows.header.iter().map(str::to_lowercase).collect();
    let names_workloads = rows.column(&LEGEND_HEADINGS).is_some()
        || Subject::of_labels(&keys.iter().map(|key| (key.as_str(), "x")).collect(), usual)
            .is_some();
    let values =
        rows.column(&VALUE_HEADINGS).or(rows.column(&USE_HEADINGS).filter(|_| names_workloads));
    let mut series = match values {
        Some(column) => by_row(&mut rows, &keys, column, usual)?,
        None => by_column(&mut rows, usual)?,
    };
    let (mut times, clock) = rows.finish()?;
    if values.is_none() {
        if clock == Clock::OfDay {
            times::cross_midnight(&mut times);
        }
        check_order(&rows, &times)?;
    }
    for Series { samples, at, .. } in &mut series {
        samples.iter_mut().for_each(|(time, _)| *time = times[*time as usize]);
        if values.is_some()
            && clock == Clock::OfDay
            && !samples.is_sorted_by_key(|(time, _)| *time)
            && !samples.is_sorted_by_key(|(time, _)| -time)
        {
            return Err(at.error("the times of this series go back, and have no date").help(SORT));
        }
    }
    Ok(Recording::of_series(series, clock))
}

fn by_column(rows: &mut Rows<'_>, usual: &Measure) -> Result<Vec<Series>> {
    let (columns, source) = (rows.columns(), rows.source);
    let at = place(source, &rows.header, "");
    let series = columns.iter().map(|(_, heading)| {
        let subject =
            Subject::of_heading(heading, usual).ok_or_else(|| no_workload(&at, heading))?;
        Ok(Series { subject, at: at.clone(), samples: Vec::new() })
    });
    let mut all = series.collect::<Result<Vec<_>>>()?;
    let mut before: Option<(StringRecord, usize)> = None;
    while let Some((row, time)) = rows.next()? {
        if let Some((before, _)) = before.as_ref().filter(|(_, earlier)| *earlier == time) {
            if columns.iter().all(|(column, _)| before[*column] == row[*column]) {
                continue;
            }
            let error = place(source, &row, "")
                .error("the row before has this time too, with other values");
            return Err(error.help(SORT));
        }
        for ((column, heading), series) in columns.iter().zip(&mut all) {
            add(rows, series, (&row, time), *column, heading)?;
        }
        before = Some((row, time));
    }
    Ok(all)
}

fn add(
    rows: &mut Rows<'_>,
    series: &mut Series,
    (row, time): (&StringRecord, usize),
    column: usize,
    heading: &str,
) -> Result<()> {
    let source = rows.source;
    let at = || place(source, row, heading);
    match rows.numbers.read(&row[column], column, &series.subject.measure, at)? {
        Some(value) => rows.numbers.push(&mut series.samples, (time as i64, value), at),
        None => Ok(()),
    }
}

/// The newest row may come first, but one out of its place is a slip.
fn check_order(rows: &Rows<'_>, times: &[i64]) -> Result<()> {
    let direction = times::direction(times);
    match times.windows(2).position(|pair| (pair[1] - pair[0]).signum() != direction) {
        Some(index) => Err(rows.time_at(index + 1).error("this time is out of order").help(SORT)),
        None => Ok(()),
    }
}

fn by_row(
    rows: &mut Rows<'_>,
    keys: &[String],
    values: usize,
    usual: &Measure,
) -> Result<Vec<Series>> {
    let heading = rows.header[values].to_owned();
    let usual =
        if is_one_of(&["value"], &heading) { usual.clone() } else { Measure::named(&heading) };
    let legend = rows.column(&LEGEND_HEADINGS);
    let naming: Vec<_> =
        rows.columns().into_iter().filter(|(column, _)| *column != values).collect();
    let mut all = IndexMap::<String, Series>::new();
    while let Some((row, time)) = rows.next()? {
        let key: String = naming.iter().flat_map(|(column, _)| [&row[*column], "\n"]).collect();
        if !all.contains_key(&key) {
            let at = place(rows.source, &row, "");
            check_count(all.len() + 1, &at)?;
            let labels: BTreeMap<_, _> = keys.iter().map(String::as_str).zip(&row).collect();
            let subject = Subject::of_labels(&labels, &usual)
                .filter(|subject| !subject.name.contains(['/', '{']))
                .or_else(|| Subject::of_heading(&row[legend?], &usual))
                .ok_or_else(|| no_workload(&at, "this row"))?;
            let subject = Subject { is_labelled: true, ..subject };
            all.insert(key.clone(), Series { subject, at, samples: Vec::new() });
        }
        add(rows, &mut all[&key], (&row, time), values, &heading)?;
    }
    Ok(all.into_values().collect())
}

fn no_workload(at: &At, heading: &str) -> Error {
    at.error(format!("`{heading}` names no workload that can be scaled"))
        .help("write Kind/namespace/name, such as Deployment/shop/web")
}
