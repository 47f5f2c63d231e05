//! Flavors from a spreadsheet: one row each, with a flavor's keys as dotted column names.

use std::rc::Rc;

use churnlab_documents::tree::{At, Content, Node, Source};
use churnlab_documents::{Result, limits};
use churnlab_k8s::NATIVE_RESOURCES;
use csv::StringRecord;

use crate::cells::{self, Commas, is_remarks, place};

/// Columns that are a key of the flavor.
const COLUMNS: [&str; 17] = [
    "name",
    "price",
    "spotPrice",
    "soldAsSpot",
    "zones",
    "arch",
    "reserve",
    "estimated",
    "attachLimit",
    "podAddresses",
    "nominal.vcpu",
    "nominal.memoryGB",
    "ec2.interfaces",
    "ec2.addresses",
    "ec2.instanceStore",
    "ec2.enclaves",
    "ec2.nestedVirtualization",
];
/// Columns whose name goes on with that of a resource or a label.
const PREFIXES: [&str; 5] =
    ["capacity", "allocatable", "advertised.capacity", "advertised.allocatable", "labels"];

#[derive(PartialEq)]
enum Column<'a> {
    Unnamed,
    Remarks,
    /// The keys that it fills, outermost first.
    Path(Vec<&'a str>),
}

/// A name, a price, CPU and memory.
const NEEDED_CELLS: usize = 4;

pub(crate) fn read(source: &Rc<Source>) -> Result<Vec<Node>> {
    let Some((header, rows)) = split(source)? else {
        let error = At::new(source, 1, 0, "").error("no row has the headings `name` and `price`");
        return Err(error.help("a catalog needs the columns name, price, cpu and memory"));
    };
    let columns = columns(&header, &place(source, &header, ""))?;
    let commas = (commas(&columns, &rows, holds_numbers), commas(&columns, &rows, is_price));
    let mut flavors = Vec::new();
    for row in &rows {
        if row[0].starts_with('#') {
            let error = place(source, row, "").error("this row could be a flavor or a comment");
            return Err(error.help("remove the `#`, or the row"));
        }
        let mut flavor = Node::map_at(&place(source, row, ""));
        for (index, cell) in row.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            match columns.get(index) {
                Some(Column::Path(path)) => {
                    let at = place(source, row, &header[index]);
                    flavor.set(path, value(path, cell, commas, &at)?);
                }
                Some(Column::Remarks) => {}
                Some(Column::Unnamed) | None => {
                    return Err(cells::without_heading(&flavor.at, cell));
                }
            }
        }
        flavors.push(flavor);
    }
    Ok(flavors)
}

/// The header, and the rows below it that hold a flavor.
fn split(source: &Rc<Source>) -> Result<Option<(StringRecord, Vec<StringRecord>)>> {
    let has = |row: &StringRecord, name| row.iter().any(|cell| cell.eq_ignore_ascii_case(name));
    let sheet = cells::split(source, |row| has(row, "name") && has(row, "price"))?;
    let Some(cells::Sheet { header, rows, .. }) = sheet else { return Ok(None) };
    // Under a heading such as `notes`, a whole row may well start with a remark such as `#1`.
    let may_be_remark = is_remarks(&header[0]) && !header[0].starts_with('#');
    let is_comment = |row: &StringRecord| {
        let cells = row.iter().filter(|cell| !cell.is_empty()).count();
        row[0].starts_with('#') && !(may_be_remark && cells > NEEDED_CELLS)
    };
    // One past the limit is enough to be refused.
    let rows = rows.filter(|row| !is_comment(row)).take(limits::FLAVORS + 1).collect();
    Ok(Some((header, rows)))
}

fn commas(columns: &[Column<'_>], rows: &[StringRecord], counts: fn(&[&str]) -> bool) -> Commas {
    let cells = rows.iter().flat_map(|row| columns.iter().zip(row));
    let numbers = cells.filter(|(column, _)| matches!(column, Column::Path(path) if counts(path)));
    Commas::of(numbers.map(|(_, cell)| cell))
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
    if is_remarks(heading) {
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
    let is_extended = heading.split_once('/').is_some_and(|(domain, _)| domain.contains('.'));
    if let Some(resource) = known(&NATIVE_RESOURCES, heading).or(is_extended.then_some(heading)) {
        return Ok(Column::Path(vec!["capacity", resource]));
    }
    let choices =
        COLUMNS.iter().chain(&NATIVE_RESOURCES).chain(&["allocatable.cpu", "allocatable.memory"]);
    let error = at.error(format!("unknown column `{heading}`")).suggest(heading, choices);
    Err(error.note("a column whose heading starts with `#` is left out"))
}

fn is_price(path: &[&str]) -> bool {
    matches!(path, ["price" | "spotPrice"])
}

fn holds_numbers(path: &[&str]) -> bool {
    !matches!(path[0], "name" | "labels" | "zones")
}

fn value(
    path: &[&str],
    cell: &str,
    (commas, price_commas): (Commas, Commas),
    at: &At,
) -> Result<Node> {
    if path == ["zones"] {
        let zones = cell.split([' ', ',', ';']).filter(|zone| !zone.is_empty());
        let content = Content::List(zones.map(|zone| Node::text_at(at, zone)).collect());
        return Ok(Node { at: at.clone(), content });
    }
    if !holds_numbers(path) {
        return Ok(Node::text_at(at, cell));
    }
    // Prices often have three decimals, but in yen they also reach a thousand.
    let is_clear = commas == Commas::Absent
        || (is_price(path) && price_commas == Commas::Decimal && cell.contains(','));
    cells::number(cell, is_clear, at)
}
