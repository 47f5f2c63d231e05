//! YAML as a tree in which every value knows where it was written, through merging and substitution.

mod at;
mod merge;
mod parse;
mod scalar;
mod shared;
mod typed;

use std::rc::Rc;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::limits;
pub use at::At;
pub use merge::Lists;
pub use parse::parse;
pub(crate) use parse::parse_streaming;
pub use scalar::{Scalar, Type, number};
pub use shared::Shared;
pub use typed::require;

#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    /// Counted from 1. Empty if there is none.
    fn line(&self, number: usize) -> &str {
        let mut lines = self.text.lines().flat_map(|line| line.split('\r'));
        number.checked_sub(1).and_then(|index| lines.nth(index)).unwrap_or_default()
    }

    /// Decodes UTF-8, or UTF-16 with a byte-order mark.
    pub fn decode(name: &str, bytes: &[u8]) -> Result<Rc<Self>> {
        let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
        let source = Rc::new(Self { name: name.to_owned(), text: text.into_owned() });
        let is_bad = |c: char| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER);
        if !malformed && !source.text.contains('\0') {
            return Ok(source);
        }
        let mut lines = source.text.lines().enumerate();
        let (line, column) = lines
            .find_map(|(line, text)| Some((line, text.chars().position(is_bad)?)))
            .unwrap_or_default();
        let message = format!("this is not {} text", encoding.name());
        Err(At::new(&source, line + 1, column, "").error(message).help("save the file as UTF-8"))
    }
}

#[derive(Debug, Clone)]
pub struct Node {
    pub at: At,
    pub content: Content,
}

#[derive(Debug, Clone)]
pub enum Content {
    Null,
    Scalar(Scalar),
    List(Shared<Node>),
    Map(Shared<Entry>),
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub key: String,
    pub at: At,
    pub value: Node,
    /// Nothing follows the key, as when the lines under it are commented out.
    pub is_bare: bool,
}

impl Entry {
    /// The key as a value, to be read like one.
    pub fn key_node(&self) -> Node {
        Node::text_at(&self.at, &self.key)
    }
}

impl Node {
    pub fn text_at(at: &At, text: &str) -> Self {
        Self { at: at.clone(), content: Content::Scalar(Scalar::text(text)) }
    }

    pub fn map_at(at: &At) -> Self {
        Self { at: at.clone(), content: Content::Map(Vec::new().into()) }
    }

    /// All of it counts as written at one place.
    pub fn from_json(at: &At, value: &Value) -> Self {
        let entry = |(key, value): (&String, &Value)| Entry {
            key: key.clone(),
            at: at.clone(),
            value: Self::from_json(at, value),
            is_bare: false,
        };
        let content = match value {
            Value::Null => Content::Null,
            Value::String(text) => Content::Scalar(Scalar::text(text)),
            Value::Bool(_) | Value::Number(_) => Content::Scalar(Scalar::plain(&value.to_string())),
            Value::Array(items) => {
                Content::List(items.iter().map(|it| Self::from_json(at, it)).collect())
            }
            Value::Object(entries) => Content::Map(entries.iter().map(entry).collect()),
        };
        Self { at: at.clone(), content }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        self.at.error(message)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.content, Content::Map(_))
    }

    /// A scalar as it was written.
    pub fn as_str(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar(scalar) => Some(&scalar.text),
            Content::Null | Content::List(_) | Content::Map(_) => None,
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        let Content::Map(entries) = &self.content else { return None };
        entries.iter().find(|entry| entry.key == key && !entry.value.is_null())
    }

    /// A key with no value counts as absent.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// Whether the key is written as `null`, which in an override removes it.
    pub fn has_null(&self, key: &str) -> bool {
        let Content::Map(entries) = &self.content else { return false };
        entries.iter().any(|entry| entry.key == key && entry.value.is_null() && !entry.is_bare)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Content::Map(entries) = &mut self.content else { return None };
        entries.iter_mut().find(|entry| entry.key == key).map(|entry| &mut entry.value)
    }

    pub fn find(&self, path: &[&str]) -> Option<&Self> {
        path.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn find_mut(&mut self, path: &[&str]) -> Option<&mut Self> {
        path.iter().try_fold(self, |node, key| node.get_mut(key))
    }

    pub fn remove(&mut self, key: &str) -> Option<Self> {
        let Content::Map(entries) = &mut self.content else { return None };
        let index = entries.iter().position(|entry| entry.key == key)?;
        Some(entries.remove(index).value).filter(|value| !value.is_null())
    }

    /// Sets a nested key, making maps on the way.
    pub fn set(&mut self, path: &[&str], value: Self) {
        let Some((key, rest)) = path.split_first() else { return *self = value };
        if self.is_null() {
            self.content = Content::Map(Vec::new().into());
        }
        let Content::Map(entries) = &mut self.content else { return };
        let index = entries.iter().position(|entry| entry.key == *key).unwrap_or_else(|| {
            let (key, at) = ((*key).to_owned(), value.at.clone());
            entries.push(Entry { key, value: Self::map_at(&at), at, is_bare: false });
            entries.len() - 1
        });
        entries[index].value.set(rest, value);
    }

    /// The items of a list, or the value alone where a list of one may be written bare.
    pub fn items(&self) -> &[Self] {
        match &self.content {
            Content::Null => &[],
            Content::List(items) => items,
            Content::Scalar(_) | Content::Map(_) => std::slice::from_ref(self),
        }
    }

    /// The items under a key, none if it is absent.
    pub fn items_of(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    /// How many values it holds, a long text counting as several.
    pub fn weight(&self) -> usize {
        1 + match &self.content {
            Content::Null => 0,
            Content::Scalar(scalar) => scalar.text.len() / limits::BYTES_PER_VALUE,
            Content::List(items) => items.iter().map(Self::weight).sum(),
            Content::Map(entries) => entries
                .iter()
                .map(|entry| entry.key.len() / limits::BYTES_PER_VALUE + entry.value.weight())
                .sum(),
        }
    }

    pub fn to_json(&self) -> Value {
        match &self.content {
            Content::Null => Value::Null,
            Content::Scalar(scalar) => scalar.to_json(),
            Content::List(items) => items.iter().map(Self::to_json).collect(),
            Content::Map(entries) => {
                entries.iter().map(|entry| (entry.key.clone(), entry.value.to_json())).collect()
            }
        }
    }
}
