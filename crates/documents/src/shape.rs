//! The terms in which the language is defined. Files are checked against such definitions, and the schema and the
//! manual's tables are made from them.

use std::sync::LazyLock;

#[derive(Clone, Copy)]
pub enum Shape {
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

pub const SCALARS: Shape = Shape::Map(&Shape::Scalar);
pub const NAMES: Shape = Shape::Many(&Shape::Text);
pub const MANIFESTS: Shape = Shape::Many(&Shape::Either(&[Shape::Text, Shape::Object]));

/// A name, a shape and a meaning.
#[derive(Clone, Copy)]
pub struct Key(pub &'static str, pub Shape, pub &'static str);

pub struct Record {
    pub name: &'static str,
    keys: &'static [&'static [Key]],
    derived: Option<&'static LazyLock<Vec<Key>>>,
    /// The names of metrics are keys too.
    pub has_metrics: bool,
}

impl Record {
    pub const fn new(name: &'static str, keys: &'static [&'static [Key]]) -> Self {
        Self { name, keys, derived: None, has_metrics: false }
    }

    /// Adds the keys that follow from another table.
    pub const fn with(self, derived: &'static LazyLock<Vec<Key>>) -> Self {
        Self { derived: Some(derived), ..self }
    }

    pub const fn with_metrics(self) -> Self {
        Self { has_metrics: true, ..self }
    }

    pub fn keys(&self) -> impl Iterator<Item = &'static Key> {
        self.keys
            .iter()
            .copied()
            .flatten()
            .chain(self.derived.into_iter().flat_map(|keys| keys.iter()))
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.keys().map(|key| key.0)
    }
}
