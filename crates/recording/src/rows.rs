//! The rows of a recording in CSV, each with its time. They are read one by one, and not kept.

use std::rc::Rc;

use churnlab_catalog::cells::{self, Sheet, is_remarks, place};
use churnlab_documents::tree::{At, Source};
use churnlab_documents::{Result, limits};
use csv::StringRecord;

use crate::numbers::Numbers;
use crate::series::check_count;
use crate::times::{self, Clock};

const TIME_HEADINGS: [&str; 7] = ["time", "timestamp", "datetime", "date", "ts", "at", "when"];

pub(crate) struct Rows<'a> {
    pub(crate) source: &'a Rc<Source>,
    pub(crate) header: StringRecord,
    pub(crate) numbers: Numbers,
    /// Each time as it is written. Rows that follow each other share theirs.
    pub(crate) times: Vec<Box<str>>,
    lines: Vec<usize>,
    rows: Box<dyn Iterator<Item = StringRecord> + 'a>,
    /// The columns that together give the time: one, or a date and a time of day.
    time_columns: Vec<usize>,
    /// A row must reach this column.
    last_needed: usize,
}

/// Case, spaces and a remark in brackets do not count: `Time (UTC)` is `time`.
pub(crate) fn is_one_of(names: &[&str], heading: &str) -> bool {
    let letters = heading.split(['(', '[', '#']).next().unwrap_or_default().to_lowercase();
    let letters = letters.replace([' ', '_', '-', '/'], "");
    names.contains(&letters.trim_end_matches("utc"))
}

fn is_time(heading: &str) -> bool {
    is_one_of(&TIME_HEADINGS, heading)
}

/// A spreadsheet's own errors, such as `#REF!` and `####`, are none.
fn is_comment(row: &StringRecord) -> bool {
    row[0].starts_with('#') && row.iter().skip(1).all(|cell| cell.parse::<f64>().is_err())
}

impl<'a> Rows<'a> {
    pub(crate) fn open(source: &'a Rc<Source>) -> Result<Self> {
        // A title such as `Date,2026-03-03` has no heading beside its first.
        fn is_header(row: &StringRecord) -> bool {
            let names =
                |cell: &str| !is_time(cell) && cell.starts_with(|c: char| !c.is_ascii_digit());
            row.iter().any(is_time) && row.iter().any(names)
        }
        let Some(Sheet { header, rows, delimiter }) = cells::split(source, is_header)? else {
            let error = At::new(source, 1, 0, "").error("no row has `time` beside other headings");
            return Err(
                error.help("a recording begins with a row such as time,Deployment/shop/web")
            );
        };
        check_count(header.len(), &place(source, &header, ""))?;
        let mut time_columns: Vec<_> =
            (0..header.len()).filter(|it| is_time(&header[*it])).collect();
        time_columns.sort_by_key(|column| !is_one_of(&["date"], &header[*column]));
        let is_needed =
            |column: &usize| !header[*column].is_empty() && !is_remarks(&header[*column]);
        Ok(Self {
            source,
            numbers: Numbers::new(delimiter == b','),
            times: Vec::new(),
            lines: Vec::new(),
            rows: Box::new(rows.filter(|row| !is_comment(row))),
            time_columns,
            last_needed: (0..header.len()).rfind(is_needed).unwrap_or_default(),
            header,
        })
    }

    /// Lists the columns that are neither time nor remarks.
    pub(crate) fn columns(&self) -> Vec<(usize, String)> {
        let headings = self.header.iter().enumerate();
        let own = headings.filter(|(_, it)| !it.is_empty() && !is_time(it) && !is_remarks(it));
        own.map(|(column, heading)| (column, heading.to_owned())).collect()
    }

    pub(crate) fn column(&self, names: &[&str]) -> Option<usize> {
        self.header.iter().position(|heading| is_one_of(names, heading))
    }

    /// Gives the next row, with the position of its time.
    pub(crate) fn next(&mut self) -> Result<Option<(StringRecord, usize)>> {
        let Some(row) = self.rows.next() else { return Ok(None) };
        self.check_width(&row)?;
        let parts: Vec<_> = self.time_columns.iter().map(|column| &row[*column]).collect();
        let time = parts.join(" ").into_boxed_str();
        if self.times.last() != Some(&time) {
            self.times.push(time);
            self.lines.push(cells::line(self.source, &row));
        }
        if self.times.len() > limits::RECORDED_TIMES {
            let message = format!("over the limit of {} times", limits::RECORDED_TIMES);
            return Err(place(self.source, &row, "").error(message));
        }
        Ok(Some((row, self.times.len() - 1)))
    }

    /// A row that lacks cells may lack any of them, which would shift the rest.
    fn check_width(&self, row: &StringRecord) -> Result<()> {
        let at = || place(self.source, row, "");
        let is_heading = |column| self.header.get(column).is_some_and(|it| !it.is_empty());
        // A first column without a heading only numbers the rows.
        let mut cells = row.iter().enumerate().skip(1);
        if let Some((_, cell)) = cells.find(|(it, cell)| !cell.is_empty() && !is_heading(*it)) {
            return Err(cells::without_heading(&at(), cell));
        }
        if self.last_needed >= row.len() {
            let error =
                at().error(format!("this row ends before `{}`", &self.header[self.last_needed]));
            return Err(error.help("leave a cell empty where there is no value"));
        }
        Ok(())
    }

    pub(crate) fn time_at(&self, position: usize) -> At {
        At::new(self.source, self.lines[position], 0, &self.header[self.time_columns[0]])
    }

    /// Call it after the last row.
    pub(crate) fn finish(&mut self) -> Result<(Vec<i64>, Clock)> {
        std::mem::take(&mut self.numbers).finish()?;
        times::read(&self.times, |position| self.time_at(position))
    }
}
