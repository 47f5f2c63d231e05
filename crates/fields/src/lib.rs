//! One table of what the lab does with each field of each kind: honours it, drops it as harmless, or leaves it untested.

mod hooks;
mod keys;
mod kinds;
pub mod options;
mod parts;
pub mod secret_variable;
mod secrets;
pub mod stand_ins;
mod user_data;
mod walk;

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::Value;

pub use hooks::{hook_seconds, sleeping};
pub use keys::HONOURED_ANNOTATIONS;
pub use kinds::{KindUse, use_of};
pub use parts::{UnlistedField, Untested, honoured, mark, plain, unlisted, untested};
pub use secrets::Secrets;
pub use user_data::UserData;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Honoured,
    Harmless,
    Untested,
}

/// One row of `fields.txt`, which explains the columns.
#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    pub name: &'static str,
    pub treatment: Treatment,
    pub of: Type,
    pub default: Option<Value>,
    pub decides_fit: bool,
    pub is_secret: bool,
    pub is_assigned: bool,
    pub freedom: Freedom,
}

/// How far a lever may change a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Freedom {
    Any,
    /// It may take another value, but it must be there.
    Required,
    /// It is changed only where a manifest writes it.
    Written,
    /// It says what the object is, or how much work it has.
    Given,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Type {
    Text,
    Integer,
    Flag,
    Quantity,
    Duration,
    Cron,
    CountOrShare,
    Range { least: i64, most: Option<i64> },
    OneOf(Vec<&'static str>),
    Record(&'static str),
    List(Box<Self>),
    Map(Box<Self>),
    Any,
}

static RECORDS: LazyLock<HashMap<&str, Vec<Field>>> = LazyLock::new(|| {
    let lines = include_str!("fields.txt").lines();
    let (mut records, mut current) = (HashMap::<_, Vec<_>>::new(), "");
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.strip_prefix("  ") {
            Some(row) => {
                let field = Field::parse(row).unwrap_or_else(|| panic!("bad row: {row}"));
                records.entry(current).or_default().push(field);
            }
            None => current = line,
        }
    }
    records
});

/// The fields of a record, which is a kind or a part of one. Empty if the table lacks it.
pub fn record(name: &str) -> &'static [Field] {
    RECORDS.get(name).map_or(&[], Vec::as_slice)
}

/// Names each honoured field as `Record.field`.
pub fn honoured_rows() -> impl Iterator<Item = String> {
    RECORDS.iter().flat_map(|(record, fields)| {
        let honoured = fields.iter().filter(|field| field.treatment == Treatment::Honoured);
        honoured.map(move |field| format!("{record}.{}", field.name))
    })
}

/// Names in that way each field that the object has.
pub fn rows_of(object: &Value) -> Vec<String> {
    let mut rows = Vec::new();
    walk::visit(object, &mut |found| {
        rows.extend(found.field.map(|field| format!("{}.{}", found.record, field.name)));
        true
    });
    rows
}

impl Field {
    fn parse(row: &'static str) -> Option<Self> {
        let words: Vec<_> = row.split_whitespace().collect();
        let [name, treatment, of, notes @ ..] = words.as_slice() else { return None };
        let treatment = match *treatment {
            "honoured" => Treatment::Honoured,
            "harmless" => Treatment::Harmless,
            "untested" => Treatment::Untested,
            _ => return None,
        };
        let (of, default) = (Type::parse(of)?, None);
        let [decides_fit, is_secret, is_assigned] = [false; 3];
        let freedom = Freedom::Any;
        let mut field =
            Self { name, treatment, of, default, decides_fit, is_secret, is_assigned, freedom };
        for note in notes {
            match *note {
                "fit" => field.decides_fit = true,
                "secret" => field.is_secret = true,
                "assigned" => field.is_assigned = true,
                "required" => field.freedom = Freedom::Required,
                "written" => field.freedom = Freedom::Written,
                "given" => field.freedom = Freedom::Given,
                _ => field.default = Some(serde_json::from_str(note.strip_prefix('=')?).ok()?),
            }
        }
        Some(field)
    }
}

impl Type {
    fn parse(text: &'static str) -> Option<Self> {
        let between = |open, close| text.strip_prefix(open)?.strip_suffix(close);
        if let Some(item) = between('[', ']') {
            return Some(Self::List(Self::parse(item)?.into()));
        }
        if let Some(entry) = between('{', '}') {
            return Some(Self::Map(Self::parse(entry)?.into()));
        }
        if let Some((least, most)) = text.split_once("..") {
            return Some(Self::Range { least: least.parse().ok()?, most: most.parse().ok() });
        }
        Some(match text {
            "text" => Self::Text,
            "integer" => Self::Integer,
            "flag" => Self::Flag,
            "quantity" => Self::Quantity,
            "duration" => Self::Duration,
            "cron" => Self::Cron,
            "count-or-share" => Self::CountOrShare,
            "any" => Self::Any,
            _ if text.contains('|') => Self::OneOf(text.split_terminator('|').collect()),
            _ if text.starts_with(char::is_uppercase) => Self::Record(text),
            _ => return None,
        })
    }

    /// The type of the items of a list or a map, and otherwise the type itself.
    pub fn item(&self) -> &Self {
        if let Self::List(item) | Self::Map(item) = self { item } else { self }
    }

    /// The record that this is, or that its items are.
    pub fn record(&self) -> Option<&'static str> {
        if let Self::Record(name) = self.item() { Some(name) } else { None }
    }
}
