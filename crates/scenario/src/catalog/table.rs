//! Flavors from a spreadsheet: one row each, with a flavor's keys as dotted column names.

use std::rc::Rc;

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::error::Result;
use crate::tree::{At, Content, Node, Source};

/// Columns that are a key of the flavor, and the paths that they fill.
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
const RESOURCES: [&str; 4] = ["cpu", "memory", "pods", "ephemeral-storage"];

pub(super) fn read(source: &Rc<Source>) -> Result<Vec<Node>> {
    let at = |row: &StringRecord, key: &str| {
        // A record's position is that of any blank lines before it.
        let start = row.position().map_or(0, |position| position.byte() as usize);
        let blank = source.text[start..].len()
            - source.text[start..].trim_start_matches(['\r', '\n']).len();
        let skipped = source.text[start..start + blank].matches('\n').count();
        let line = row.position().map_or(1, |position| position.line() as usize);
        At::new(source, line + skipped, 0, key)
    };
    let (header, rows) = (*b",;\t|")
        .into_iter()
        .find_map(|delimiter| split(&source.text, delimiter))
        .ok_or_else(|| {
            At::new(source, 1, 0, "")
                .error("no row has the headings `name` and `price`")
                .help("a catalog needs the columns name, price, cpu and memory")
        })?;
    let mut paths = Vec::new();
    for heading in &header {
        let path = path(heading, &at(&header, ""))?;
        if !path.is_empty() && paths.contains(&path) {
            return Err(at(&header, "").error(format!("the column `{heading}` is given twice")));
        }
        paths.push(path);
    }
    let mut flavors = Vec::new();
    for row in rows.iter().filter(|row| **row != header) {
        let mut flavor = Node::map_at(&at(row, ""));
        for (index, cell) in row.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let Some(path) = paths.get(index).filter(|path| !path.is_empty()) else {
                let error = flavor.error(format!("`{cell}` is in a column with no heading"));
                return Err(error.help("quote a cell that holds the separator"));
            };
            flavor.set(path, value(path, cell, &at(row, &header[index]))?);
        }
        flavors.push(flavor);
    }
    Ok(flavors)
}

/// The header, which may come after a title, and the rows below it that hold anything.
fn split(text: &str, delimiter: u8) -> Option<(StringRecord, Vec<StringRecord>)> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    let mut rows = builder.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
    let has = |row: &StringRecord, name| row.iter().any(|cell| cell.eq_ignore_ascii_case(name));
    let header = rows.find(|row| has(row, "name") && has(row, "price"))?;
    let is_data = |row: &StringRecord| !row.as_slice().is_empty() && !row[0].starts_with('#');
    Some((header, rows.filter(is_data).collect()))
}

fn path<'a>(heading: &'a str, at: &At) -> Result<Vec<&'a str>> {
    let known = |names: &[&'static str], given: &str| {
        names.iter().copied().find(|name| name.eq_ignore_ascii_case(given))
    };
    if heading.is_empty() {
        return Ok(Vec::new());
    }
    if let Some(column) = known(&COLUMNS, heading) {
        return Ok(column.split('.').collect());
    }
    for (dot, _) in heading.match_indices('.') {
        if let Some(prefix) = known(&PREFIXES, &heading[..dot]) {
            let name = &heading[dot + 1..];
            return Ok(prefix
                .split('.')
                .chain([known(&RESOURCES, name).unwrap_or(name)])
                .collect());
        }
    }
    match known(&RESOURCES, heading).or(heading.contains('/').then_some(heading)) {
        Some(resource) => Ok(vec!["capacity", resource]),
        None => {
            let examples = ["allocatable.cpu", "allocatable.memory"];
            let error = at.error(format!("unknown column `{heading}`"));
            Err(error.suggest(heading, COLUMNS.iter().chain(&RESOURCES).chain(&examples)))
        }
    }
}

fn value(path: &[&str], cell: &str, at: &At) -> Result<Node> {
    match path[0] {
        "zones" => {
            let zones = cell.split([' ', ',', ';']).filter(|zone| !zone.is_empty());
            let content = Content::List(zones.map(|zone| Node::text_at(at, zone)).collect());
            Ok(Node { at: at.clone(), content })
        }
        "name" | "labels" => Ok(Node::text_at(at, cell)),
        _ => Ok(Node::text_at(
            at,
            &with_decimal_point(cell, matches!(path[0], "price" | "spotPrice"), at)?,
        )),
    }
}

/// No price per hour reaches a thousand, but `3,815Mi` could be read two ways.
fn with_decimal_point(cell: &str, is_price: bool, at: &At) -> Result<String> {
    if let Some((whole, rest)) = cell.split_once(',').filter(|_| !is_price) {
        let digits = rest.chars().take_while(char::is_ascii_digit).count();
        if digits == 3 && whole != "0" {
            let error = at.error(format!("the comma in `{cell}` could mark decimals or thousands"));
            return Err(error.help(format!("write {whole}{rest} or {whole}.{rest}")));
        }
    }
    Ok(if cell.contains('.') { cell.to_owned() } else { cell.replacen(',', ".", 1) })
}
