//! A recording as CSV: a column for each workload, or a row for each sample.

use std::collections::BTreeMap;
use std::rc::Rc;

use churnlab_catalog::cells::{self, is_remarks, place};
use churnlab_documents::tree::{At, Node, Source};
use churnlab_documents::{Error, Result};
use csv::StringRecord;
use indexmap::IndexMap;

use super::series::{self, Series, Subject};
use super::times::{self, Clock};

const TIME_HEADINGS: [&str; 7] = ["time", "timestamp", "datetime", "date", "ts", "at", "when"];
const VALUE_HEADINGS: [&str; 2] = ["value", "replicas"];
/// Of the column that holds a whole legend, where each row is a sample.
const LEGEND_HEADINGS: [&str; 3] = ["series", "metric", "workload"];

struct Table<'a> {
    source: &'a Rc<Source>,
    header: StringRecord,
    rows: Vec<StringRecord>,
    /// The columns that together give the time: one, or a date and a time of day.
    time_columns: Vec<usize>,
}

/// Case, spaces and a remark in brackets do not count: `Time (UTC)` is `time`.
fn is_one_of(names: &[&str], heading: &str) -> bool {
    let letters = heading.split(['(', '[', '#']).next().unwrap_or_default().to_lowercase();
    let letters = letters.replace([' ', '_', '-', '/'], "");
    names.contains(&letters.trim_end_matches("utc"))
}

fn is_time(heading: &str) -> bool {
    is_one_of(&TIME_HEADINGS, heading)
}

pub(super) fn read(source: &Rc<Source>) -> Result<(Vec<Series>, Clock)> {
    // A title such as `Date,2026-03-03` has no heading beside its first.
    let names = |cell: &str| !is_time(cell) && cell.starts_with(|c: char| !c.is_ascii_digit());
    let is_header = |row: &StringRecord| row.iter().any(is_time) && row.iter().any(names);
    let Some((header, rows)) = cells::split(&source.text, is_header) else {
        let error = At::new(source, 1, 0, "").error("no row has `time` beside other headings");
        return Err(error.help("a recording begins with a row such as time,Deployment/shop/web"));
    };
    let rows = Vec::from_iter(rows.filter(|row| !is_comment(row)));
    let mut time_columns = Vec::from_iter((0..header.len()).filter(|it| is_time(&header[*it])));
    time_columns.sort_by_key(|column| !is_one_of(&["date"], &header[*column]));
    let table = Table { source, header, rows, time_columns };
    table.check_widths()?;
    let (times, clock) = times::read(&table.time_cells())?;
    let series = match table.header.iter().position(|it| is_one_of(&VALUE_HEADINGS, it)) {
        Some(values) => table.by_row(&times, values)?,
        None => table.by_column(&times)?,
    };
    Ok((series, clock))
}

/// A spreadsheet's own errors, such as `#REF!` and `####`, are none.
fn is_comment(row: &StringRecord) -> bool {
    row[0].starts_with('#') && row.iter().skip(1).all(|cell| cell.parse::<f64>().is_err())
}

impl Table<'_> {
    fn at(&self, row: &StringRecord, column: usize) -> At {
        place(self.source, row, &self.header[column])
    }

    /// A row that lacks cells may lack any of them, which would shift the rest.
    fn check_widths(&self) -> Result<()> {
        let is_heading = |column| self.header.get(column).is_some_and(|it| !it.is_empty());
        let needed =
            (0..self.header.len()).rfind(|it| is_heading(*it) && !is_remarks(&self.header[*it]));
        for row in &self.rows {
            let at = || place(self.source, row, "");
            // A first column without a heading only numbers the rows.
            let mut cells = row.iter().enumerate().skip(1);
            if let Some((_, cell)) = cells.find(|(it, cell)| !cell.is_empty() && !is_heading(*it)) {
                return Err(cells::without_heading(&at(), cell));
            }
            if let Some(last) = needed.filter(|last| *last >= row.len()) {
                let error = at().error(format!("this row ends before `{}`", &self.header[last]));
                return Err(error.help("leave a cell empty where there is no count"));
            }
        }
        Ok(())
    }

    fn time_cells(&self) -> Vec<Node> {
        let cell = |row: &StringRecord| {
            let parts = Vec::from_iter(self.time_columns.iter().map(|column| &row[*column]));
            Node::text_at(&self.at(row, self.time_columns[0]), &parts.join(" "))
        };
        self.rows.iter().map(cell).collect()
    }

    /// The columns that are neither time nor remarks.
    fn columns(&self) -> impl Iterator<Item = (usize, &str)> + Clone {
        let headings = self.header.iter().enumerate();
        headings.filter(|(_, it)| !it.is_empty() && !is_time(it) && !is_remarks(it))
    }

    fn counts(&self, column: usize) -> Result<Vec<Option<u32>>> {
        let mut cells = self.rows.iter().map(|row| &row[column]).filter(|it| !series::is_gap(it));
        let has_decimals = cells.all(|cell| cell.contains(['.', ',']));
        let count =
            |row: &StringRecord| series::count(&row[column], has_decimals, || self.at(row, column));
        self.rows.iter().map(count).collect()
    }

    fn by_column(&self, times: &[i64]) -> Result<Vec<Series>> {
        self.check_order(times)?;
        let series = |(column, heading)| {
            let at = place(self.source, &self.header, "");
            let subject = Subject::of_heading(heading).ok_or_else(|| no_workload(&at, heading))?;
            let counts = times.iter().zip(self.counts(column)?);
            let samples = counts.filter_map(|(time, count)| Some((*time, count?))).collect();
            Ok(Series { subject, at, samples })
        };
        self.columns().map(series).collect()
    }

    /// The newest row may come first, but one out of its place is a slip.
    fn check_order(&self, times: &[i64]) -> Result<()> {
        let steps = || times.windows(2).map(|pair| (pair[1] - pair[0]).signum());
        let direction = if steps().sum::<i64>() < 0 { -1 } else { 1 };
        for (index, step) in steps().enumerate() {
            let (before, row) = (&self.rows[index], &self.rows[index + 1]);
            let problem = match step {
                0 if self.columns().all(|(column, _)| before[column] == row[column]) => continue,
                0 => "the row before has this time too, with other counts",
                _ if step == direction => continue,
                _ => "this time is out of order",
            };
            let error = self.at(row, self.time_columns[0]).error(problem);
            return Err(error.help("sort the rows by time, and give each its date and seconds"));
        }
        Ok(())
    }

    fn by_row(&self, times: &[i64], values: usize) -> Result<Vec<Series>> {
        let legend = self.columns().find(|(_, it)| is_one_of(&LEGEND_HEADINGS, it));
        let keys = Vec::from_iter(self.header.iter().map(str::to_lowercase));
        let mut all = IndexMap::<Subject, Series>::new();
        for ((row, time), count) in self.rows.iter().zip(times).zip(self.counts(values)?) {
            let at = place(self.source, row, "");
            let labels = BTreeMap::from_iter(keys.iter().map(String::as_str).zip(row));
            let subject = Subject::of_labels(&labels)
                .filter(|subject| !subject.name.contains(['/', '{']))
                .or_else(|| Subject::of_heading(&row[legend?.0]))
                .ok_or_else(|| no_workload(&at, "this row"))?;
            let fresh = || Series { subject: subject.clone(), at, samples: Vec::new() };
            let series = all.entry(subject.clone()).or_insert_with(fresh);
            series.samples.extend(count.map(|count| (*time, count)));
        }
        Ok(all.into_values().collect())
    }
}

fn no_workload(at: &At, heading: &str) -> Error {
    at.error(format!("`{heading}` names no workload that can be scaled"))
        .help("write Kind/namespace/name, such as Deployment/shop/web")
}
