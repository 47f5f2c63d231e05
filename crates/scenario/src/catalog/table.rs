//! Flavors from a spreadsheet: one row each, with a flavor's keys as dotted column names.

use std::rc::Rc;

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::error::Result;
use crate::tree::{At, Content, Node, Source};
use crate::{NATIVE_RESOURCES, limits};

/// Columns that are a key of the flavor.
const COLUMNS: [&str; 9] = [
    "name",
    "price",
    "spotPrice",
    "zones",
    "arch",
    "reserve",
    "estimated",
    "nominal.vcpu",
    "nominal.memoryGB",
];
/// Columns whose name goes on with that of a resource or a label.
const PREFIXES: [&str; 5] =
    ["capacity", "allocatable", "advertised.capacity", "advertised.allocatable", "labels"];
/// Columns for people, as is any whose heading starts with `#`. Any other unknown heading may be a slip.
const REMARKS: [&str; 7] =
    ["note", "notes", "comment", "comments", "remark", "remarks", "description"];

#[derive(PartialEq)]
enum Column<'a> {
    Unnamed,
    Remarks,
    /// The keys that it fills, outermost first.
    Path(Vec<&'a str>),
}

pub(super) fn read(source: &Rc<Source>) -> Result<Vec<Node>> {
    let Some((header, rows)) =
        b",;\t|".iter().find_map(|delimiter| split(&source.text, *delimiter))
    else {
        let error = At::new(source, 1, 0, "").error("no row has the headings `name` and `price`");
        return Err(error.help("a catalog needs the columns name, price, cpu and memory"));
    };
    let columns = columns(&header, &place(source, &header, ""))?;
    let has_decimal_commas =
        rows.iter().flat_map(|row| columns.iter().zip(row)).any(|(column, cell)| {
            matches!(column, Column::Path(path) if holds_numbers(path)) && cell.contains(',')
        });
    let mut flavors = Vec::new();
    for row in &rows {
        let mut flavor = Node::map_at(&place(source, row, ""));
        for (index, cell) in row.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            match columns.get(index) {
                Some(Column::Path(path)) => {
                    let at = place(source, row, &header[index]);
                    flavor.set(path, value(path, cell, has_decimal_commas, &at)?);
                }
                Some(Column::Remarks) => {}
                Some(Column::Unnamed) | None => {
                    let error = flavor.error(format!("`{cell}` is in a column with no heading"));
                    return Err(error.help("quote a cell that holds the separator"));
                }
            }
        }
        flavors.push(flavor);
    }
    Ok(flavors)
}

/// The header, which may come after a title, and the rows below it that hold a flavor.
fn split(text: &str, delimiter: u8) -> Option<(StringRecord, Vec<StringRecord>)> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    let mut rows = builder.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
    let has = |row: &StringRecord, name| row.iter().any(|cell| cell.eq_ignore_ascii_case(name));
    let header = rows.find(|row| has(row, "name") && has(row, "price"))?;
    let is_data = |row: &StringRecord| {
        !row.as_slice().is_empty() && !row[0].starts_with('#') && *row != header
    };
    // One past the limit is enough to be refused.
    let rows = rows.filter(is_data).take(limits::FLAVORS + 1).collect();
    Some((header, rows))
}

/// A record's own position is that of any blank lines before it.
fn place(source: &Rc<Source>, row: &StringRecord, heading: &str) -> At {
    let (line, start) =
        row.position().map_or((1, 0), |at| (at.line() as usize, at.byte() as usize));
    let breaks = source.text.bytes().skip(start).take_while(|byte| b"\r\n".contains(byte));
    At::new(source, line + breaks.filter(|byte| *byte == b'\n').count(), 0, heading)
}

fn columns<'a>(header: &'a StringRecord, at: &At) -> Result<Vec<Column<'a>>> {
    let mut columns = Vec::new();
    for heading in header {
        let column = column(heading, at)?;
        if matches!(column, Column::Path(_)) && columns.contains(&column) {
            return Err(at.error(format!("the column `{heading}` is given twice")));
        }
        columns.push(column);
    }
    Ok(columns)
}

fn column<'a>(heading: &'a str, at: &At) -> Result<Column<'a>> {
    let known = |names: &[&'static str], given: &str| {
        names.iter().copied().find(|name| name.eq_ignore_ascii_case(given))
    };
    if heading.is_empty() {
        return Ok(Column::Unnamed);
    }
    if heading.starts_with('#') || known(&REMARKS, heading).is_some() {
        return Ok(Column::Remarks);
    }
    if let Some(column) = known(&COLUMNS, heading) {
        return Ok(Column::Path(column.split('.').collect()));
    }
    for (dot, _) in heading.match_indices('.') {
        if let Some(prefix) = known(&PREFIXES, &heading[..dot]) {
            let name = &heading[dot + 1..];
            let name = known(&NATIVE_RESOURCES, name).unwrap_or(name);
            return Ok(Column::Path(prefix.split('.').chain([name]).collect()));
        }
    }
    if let Some(resource) =
        known(&NATIVE_RESOURCES, heading).or(heading.contains('/').then_some(heading))
    {
        return Ok(Column::Path(vec!["capacity", resource]));
    }
    let choices =
        COLUMNS.iter().chain(&NATIVE_RESOURCES).chain(&["allocatable.cpu", "allocatable.memory"]);
    let error = at.error(format!("unknown column `{heading}`")).suggest(heading, choices);
    Err(error.note("a column whose heading starts with `#` is left out"))
}

fn holds_numbers(path: &[&str]) -> bool {
    !matches!(path[0], "name" | "labels" | "zones")
}

fn value(path: &[&str], cell: &str, has_decimal_commas: bool, at: &At) -> Result<Node> {
    if path == ["zones"] {
        let zones = cell.split([' ', ',', ';']).filter(|zone| !zone.is_empty());
        let content = Content::List(zones.map(|zone| Node::text_at(at, zone)).collect());
        return Ok(Node { at: at.clone(), content });
    }
    if !holds_numbers(path) {
        return Ok(Node::text_at(at, cell));
    }
    // No price per hour reaches a thousand.
    if has_decimal_commas && !matches!(path, ["price" | "spotPrice"]) {
        refuse_thousands(cell, at)?;
    }
    Ok(Node::text_at(at, &cell.replacen(',', ".", 1)))
}

/// `3,815Mi` could be read two ways, and so could `3.815Mi` in a file that writes `0,05`.
fn refuse_thousands(cell: &str, at: &At) -> Result<()> {
    let Some((whole, rest)) = cell.split_once([',', '.']) else { return Ok(()) };
    if whole == "0" || rest.chars().take_while(char::is_ascii_digit).count() != 3 {
        return Ok(());
    }
    let (digits, unit) = rest.split_at(3);
    let error = at.error(format!("the mark in `{cell}` could be for decimals or thousands"));
    Err(error.help(format!("write {whole}{rest} or {whole}.{digits}0{unit}")))
}
