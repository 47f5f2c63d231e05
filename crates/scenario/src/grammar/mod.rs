//! Every key of the language, once. The reader checks files against these tables, and the JSON Schema is made from them.

mod keys;
mod schema;
mod words;

pub(crate) use keys::*;
pub use schema::json_schema;
pub(crate) use words::*;

pub(crate) enum Shape {
    Text,
    Flag,
    Count,
    Number,
    Duration,
    /// Text, a number or a flag.
    Scalar,
    /// A map that the language does not look into.
    Object,
    Word(fn() -> Vec<&'static str>),
    /// A list, or one item alone.
    Many(&'static Shape),
    Map(&'static Shape),
    Record(&'static Record),
    Either(&'static [Shape]),
}

/// A name, a shape and a meaning.
pub(crate) struct Key(&'static str, Shape, &'static str);

pub(crate) struct Record {
    name: &'static str,
    keys: &'static [&'static [Key]],
    /// The names of metrics are keys too.
    has_metrics: bool,
}

impl Record {
    const fn new(name: &'static str, keys: &'static [&'static [Key]]) -> Self {
        Self { name, keys, has_metrics: false }
    }

    const fn with_metrics(self) -> Self {
        Self { has_metrics: true, ..self }
    }

    fn keys(&self) -> impl Iterator<Item = &'static Key> {
        self.keys.iter().copied().flatten()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.keys().map(|key| key.0)
    }
}
