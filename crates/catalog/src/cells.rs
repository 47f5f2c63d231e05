//! Rows and numbers of a spreadsheet, however it was saved.

use std::rc::Rc;

use churnlab_documents::limits::SEPARATORS_IN_A_ROW;
use churnlab_documents::tree::{At, Node, Source};
use churnlab_documents::{Error, Result};
use csv::{ReaderBuilder, StringRecord, Trim};

const SEPARATORS: &[u8] = b",;\t|";
/// A header is looked for so far down, once for each separator.
const TITLE_ROWS: usize = 10_000;

/// Columns for people, as is any whose heading starts with `#`. Any other unknown heading may be a slip.
const REMARKS: [&str; 7] =
    ["note", "notes", "comment", "comments", "remark", "remarks", "description"];

pub fn is_remarks(heading: &str) -> bool {
    heading.starts_with('#') || REMARKS.iter().any(|name| name.eq_ignore_ascii_case(heading))
}

/// What the commas in a table's numbers are for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Commas {
    Absent,
    Ambiguous,
    /// One of them, as in `0,05`, cannot be for thousands.
    Decimal,
}

impl Commas {
    pub(crate) fn of<'a>(numbers: impl Iterator<Item = &'a str>) -> Self {
        let sort = |cell| thousands(cell).map_or(Self::Decimal, |_| Self::Ambiguous);
        numbers.filter(|cell| cell.contains(',')).map(sort).max().unwrap_or(Self::Absent)
    }

    /// Whether they show the mark in this number to be for decimals.
    pub(crate) fn settle(self, cell: &str) -> bool {
        self == Self::Absent || (self == Self::Decimal && cell.contains(','))
    }
}

pub struct Sheet<Rows> {
    pub header: StringRecord,
    /// The rows below the header that are neither blank nor the header again.
    pub rows: Rows,
    pub delimiter: u8,
}

/// Finds the header, which may come after a title.
pub fn split(
    source: &Rc<Source>,
    is_header: impl Fn(&StringRecord) -> bool,
) -> Result<Option<Sheet<impl Iterator<Item = StringRecord>>>> {
    let text = &source.text;
    // Each cell takes far more memory than its separator does.
    let is_too_wide = |line: &str| {
        let separators = || line.bytes().filter(|byte| SEPARATORS.contains(byte)).count();
        line.len() > SEPARATORS_IN_A_ROW && separators() > SEPARATORS_IN_A_ROW
    };
    if text.split(['\n', '\r']).any(is_too_wide) {
        let why = format!("a row is over the limit of {SEPARATORS_IN_A_ROW} separators");
        return Err(At::new(source, 1, 0, "").error(why).without_excerpt());
    }
    Ok(SEPARATORS.iter().find_map(|&delimiter| {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
        let mut rows = builder.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
        let header = rows.by_ref().take(TITLE_ROWS).find(&is_header)?;
        let again = header.clone();
        let rows = rows.filter(move |row| !row.as_slice().is_empty() && *row != again);
        Some(Sheet { header, rows, delimiter })
    }))
}

/// A record's own position is that of any blank lines before it.
pub fn line(source: &Source, row: &StringRecord) -> usize {
    let (line, start) =
        row.position().map_or((1, 0), |at| (at.line() as usize, at.byte() as usize));
    let rest = source.text.as_bytes().get(start..).unwrap_or_default();
    let breaks = rest.iter().take_while(|byte| b"\r\n".contains(byte));
    line + breaks.filter(|byte| **byte == b'\n').count()
}

pub fn place(source: &Rc<Source>, row: &StringRecord, heading: &str) -> At {
    At::new(source, line(source, row), 0, heading)
}

pub fn without_heading(row: &At, cell: &str) -> Error {
    row.error(format!("`{cell}` is in a column with no heading"))
        .help("quote a cell that holds the separator")
}

/// With a decimal point. Unless its mark `is_clear`, one that could be for thousands is refused.
pub fn number(cell: &str, is_clear: bool, at: &At) -> Result<Node> {
    if let Some((whole, rest)) = thousands(cell).filter(|_| !is_clear) {
        let (digits, unit) = rest.split_at(3);
        let error = at.error(format!("the mark in `{cell}` could be for decimals or thousands"));
        return Err(error.help(format!("write {whole}{rest} or {whole}.{digits}0{unit}")));
    }
    Ok(Node::text_at(at, &cell.replacen(',', ".", 1)))
}

/// The two sides of a mark that could be for thousands, as in `3,815Mi`.
pub fn thousands(cell: &str) -> Option<(&str, &str)> {
    cell.split_once([',', '.']).filter(|(whole, rest)| {
        *whole != "0"
            && whole.len() <= 3
            && rest.chars().take_while(char::is_ascii_digit).count() == 3
    })
}
