//! The manual's tables of keys, steps, faults, metrics and findings, made from the definitions that files are checked against.

use churnlab_catalog::keys::FLAVOR;
use churnlab_documents::shape::{Key, Record, Shape};
use churnlab_plan::{
    AWS_CALLS_OF_ONE_KIND, FAULT_TYPES, FLAVOR_LAUNCHED, FindingKind, METRICS, Timing, Unit,
};
use itertools::Itertools;

use crate::grammar::{CLOUD, CONDITIONS};
use crate::read::{SCENARIO, VERBS};

const END: &str = "<!-- end of table -->";

/// The page with a fresh table after each `<!-- table of NAME -->`, up to its end mark.
pub fn with_reference_tables(page: &str) -> String {
    let tables = [
        ("scenario keys", keys(&SCENARIO)),
        ("cloud keys", keys(&CLOUD)),
        ("flavor keys", keys(&FLAVOR)),
        ("steps", steps()),
        ("faults", faults()),
        ("metrics", metrics()),
        (
            "findings",
            table(
                ["Kind", "Rule"],
                FindingKind::ALL.iter().map(|kind| [format!("`{kind}`"), kind.rule().to_owned()]),
            ),
        ),
    ];
    tables.iter().fold(page.to_owned(), |page, (name, table)| {
        let mark = format!("<!-- table of {name} -->");
        let parts = page
            .split_once(&mark)
            .and_then(|(before, rest)| Some((before, rest.split_once(END)?.1)));
        parts.map_or(page.clone(), |(before, after)| format!("{before}{mark}\n{table}{END}{after}"))
    })
}

fn keys(record: &Record) -> String {
    let row = |Key(name, shape, meaning): &Key| {
        [format!("`{name}`"), format!("{meaning}{}", choices(shape))]
    };
    table(["Key", "Meaning"], record.keys().map(row))
}

fn steps() -> String {
    let rows = VERBS.iter().map(|verb| {
        let Key(name, shape, meaning) = &verb.key;
        // The cloud and the faults have tables of their own.
        let own = record_of(shape).filter(|record| !["cloud", "fault"].contains(&record.name));
        let own = own.into_iter().flat_map(Record::keys);
        let own = own.filter(|key| !CONDITIONS.names().contains(&key.0));
        [format!("`{name}: {}`", verb.example), (*meaning).to_owned(), explained(own)]
    });
    table(["Step", "Meaning", "Its keys"], rows)
}

fn faults() -> String {
    let rows = FAULT_TYPES.iter().map(|row| {
        let only_a_step = if row.timing == Timing::AtOnce { " It can only be a step." } else { "" };
        [
            format!("`{}`", row.name),
            format!("{}{only_a_step}", row.meaning),
            explained(row.keys.iter()),
        ]
    });
    table(["`type`", "Effect", "Its keys"], rows)
}

fn metrics() -> String {
    let rows = METRICS.iter().chain([&FLAVOR_LAUNCHED, &AWS_CALLS_OF_ONE_KIND]).map(|metric| {
        let unit = match metric.unit {
            Unit::Count => "count",
            Unit::Cores => "cores",
            Unit::Bytes => "bytes",
            Unit::Seconds => "lab seconds",
            Unit::Money => "currency",
            Unit::PerHour => "per lab hour",
            Unit::Share => "0 to 1",
        };
        [format!("`{}`", metric.name), unit.to_owned(), metric.meaning.to_owned()]
    });
    table(["Metric", "Unit", "Meaning"], rows)
}

fn explained<'a>(keys: impl Iterator<Item = &'a Key>) -> String {
    keys.map(|Key(name, _, meaning)| format!("`{name}`: {meaning}")).join("<br>")
}

fn record_of(shape: &Shape) -> Option<&'static Record> {
    match shape {
        Shape::Record(record) => Some(record),
        Shape::Many(item) => record_of(item),
        Shape::Either(shapes) => shapes.iter().find_map(record_of),
        Shape::Text
        | Shape::Flag
        | Shape::Count
        | Shape::Number
        | Shape::Duration
        | Shape::Scalar
        | Shape::Object
        | Shape::Word(_)
        | Shape::Map(_) => None,
    }
}

fn choices(shape: &Shape) -> String {
    let Shape::Word(words) = shape else { return String::new() };
    format!(" Values: `{}`.", words().join("`, `"))
}

fn table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows = rows.map(|cells| format!("| {} |\n", cells.join(" | "))).join("");
    format!("| {} |\n|{}\n{rows}", head.join(" | "), "---|".repeat(N))
}
