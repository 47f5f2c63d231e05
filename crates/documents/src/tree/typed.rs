//! Reads values as the types that plans hold, with an error at the value when it is not one.

use std::time::Duration;

use churnlab_k8s::labels::Labels;
use churnlab_k8s::{Millibytes, NATIVE_RESOURCES, Quantity, Resources, parse_duration};

use super::{At, Content, Entry, Node};
use crate::error::{Error, Result};
use crate::limits::LABEL_BYTES;
use crate::shape::Record;
use crate::word::Word;

impl Node {
    pub fn expected(&self, wanted: &str) -> Error {
        let found = match &self.content {
            Content::Null => "nothing".to_owned(),
            Content::Scalar(scalar) => format!("`{}`", scalar.text),
            Content::List(_) => "a list".to_owned(),
            Content::Map(_) => "a map".to_owned(),
        };
        self.error(format!("expected {wanted}, found {found}"))
    }

    pub fn entries(&self) -> Result<std::slice::Iter<'_, Entry>> {
        match &self.content {
            Content::Null => Ok([].iter()),
            Content::Map(entries) => Ok(entries.iter()),
            Content::Scalar(_) | Content::List(_) => Err(self.expected("a map")),
        }
    }

    /// Checks that this is a map with no key but the record's.
    pub fn check(&self, record: &Record) -> Result<()> {
        match self.entries()?.find(|entry| !record.names().any(|name| name == entry.key)) {
            Some(Entry { key, at, .. }) => {
                Err(at.error(format!("unknown key `{key}`")).suggest(key, record.names()))
            }
            None => Ok(()),
        }
    }

    pub fn need(&self, key: &str) -> Result<&Self> {
        self.get(key).ok_or_else(|| self.error(format!("`{key}` is missing")))
    }

    pub fn read<'a, T>(
        &'a self,
        key: &str,
        read: impl FnOnce(&'a Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// Reads each item under a key.
    pub fn each<'a, T>(
        &'a self,
        key: &str,
        read: impl FnMut(&'a Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.items_of(key).iter().map(read).collect()
    }

    pub fn str(&self) -> Result<&str> {
        self.as_str().ok_or_else(|| self.expected("text"))
    }

    pub fn text(&self) -> Result<String> {
        self.str().map(str::to_owned)
    }

    /// A name that is safe as a folder, a label value and a word in a command.
    pub fn name(&self) -> Result<String> {
        let name = self.str()?;
        if !is_name(name) {
            return Err(self.error(format!("`{name}` cannot be a name")).help(
                "use up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end",
            ));
        }
        Ok(name.to_owned())
    }

    /// A name such as a Node has.
    pub fn domain(&self) -> Result<String> {
        if !is_domain(self.str()?) {
            return Err(self.expected("a name in lower case, without `_`"));
        }
        self.text()
    }

    pub fn word<W: Word>(&self) -> Result<W> {
        let given = self.str()?;
        let found = W::WORDS.iter().find(|(word, _)| *word == given);
        found.map(|(_, meaning)| *meaning).ok_or_else(|| self.unknown(W::NOUN, W::words()))
    }

    /// This word is none of the `known` ones.
    pub fn unknown(&self, noun: &str, known: Vec<&str>) -> Error {
        let given = self.as_str().unwrap_or_default();
        self.error(format!("unknown {noun} `{given}`")).suggest(given, known)
    }

    pub fn flag(&self) -> Result<bool> {
        match self.as_str().map(str::to_lowercase).as_deref() {
            Some("true" | "yes" | "on") => Ok(true),
            Some("false" | "no" | "off") => Ok(false),
            _ => Err(self.expected("true or false")),
        }
    }

    pub fn whole<T: std::str::FromStr>(&self) -> Result<T> {
        let digits = self.as_str().map(|text| text.strip_suffix(".0").unwrap_or(text));
        let parsed = digits.and_then(|text| text.parse().ok());
        parsed.ok_or_else(|| self.expected("a whole number, zero or more"))
    }

    pub fn positive(&self) -> Result<u32> {
        self.whole().ok().filter(|count| *count > 0).ok_or_else(|| self.expected("1 or more"))
    }

    pub fn number(&self) -> Result<f64> {
        let parsed = self.as_str().and_then(|text| text.parse::<f64>().ok());
        parsed
            .filter(|number| number.is_finite() && *number >= 0.0)
            .ok_or_else(|| self.expected("a number, zero or more"))
    }

    pub fn duration(&self) -> Result<Duration> {
        let text = self.as_str().ok_or_else(|| self.expected("a duration"))?;
        parse_duration(text).map_err(|error| self.error(error.to_string()))
    }

    /// An amount of this resource, refusing the spellings that seldom mean what they say.
    pub fn quantity(&self, resource: &str) -> Result<Quantity> {
        let text = self.as_str().ok_or_else(|| self.expected("a quantity"))?.trim();
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let (number, prefix) = (number.trim(), unit.to_uppercase().chars().next());
        let quantity = text.parse::<Quantity>().map_err(|error| {
            let error = self.error(error.to_string());
            match prefix.filter(|prefix| "MGT".contains(*prefix) && unit.len() <= 3) {
                Some(prefix) if resource != "cpu" => error.help(format!(
                    "write {number}{prefix}i for powers of 1024, or {number}{prefix} for powers of 1000"
                )),
                _ => error,
            }
        })?;
        if let Some(slip) = Millibytes::find(resource, text) {
            return Err(self.error(slip.to_string()).help(slip.advice()));
        }
        if quantity < Quantity::ZERO {
            return Err(self.expected("zero or more"));
        }
        Ok(quantity)
    }

    pub fn resources(&self) -> Result<Resources> {
        let read = |Entry { key, at, value, .. }: &Entry| {
            if !is_resource(key) {
                let error =
                    at.error(format!("unknown resource `{key}`")).suggest(key, NATIVE_RESOURCES);
                return Err(error.note(
                    "an extended resource has a domain in lower case, as in nvidia.com/gpu",
                ));
            }
            Ok((key.clone(), value.quantity(key)?))
        };
        self.entries()?.filter(|entry| !entry.value.is_null()).map(read).collect()
    }

    /// As the API server would accept them.
    pub fn labels(&self) -> Result<Labels> {
        for entry @ Entry { value, .. } in self.entries()? {
            check_label_key(&entry.key, &entry.at)?;
            if !value.str()?.is_empty() {
                value.name()?;
            }
        }
        self.texts_by_key()
    }

    pub fn label_key(&self) -> Result<String> {
        check_label_key(self.str()?, &self.at).and_then(|()| self.text())
    }

    pub fn texts_by_key(&self) -> Result<Labels> {
        self.entries()?.map(|entry| Ok((entry.key.clone(), entry.value.text()?))).collect()
    }
}

fn check_label_key(key: &str, at: &At) -> Result<()> {
    if is_qualified_name(key) {
        return Ok(());
    }
    let error = at.error(format!("`{key}` cannot be a label's key"));
    Err(error.help("write it as tier or example.com/tier, with the domain in lower case"))
}

fn is_name(name: &str) -> bool {
    let is_edge = |c: char| c.is_ascii_alphanumeric();
    name.len() <= LABEL_BYTES
        && name.starts_with(is_edge)
        && name.ends_with(is_edge)
        && name.chars().all(|c| is_edge(c) || "-_.".contains(c))
}

/// `name` or `domain/name`.
fn is_qualified_name(key: &str) -> bool {
    let Some((domain, name)) = key.split_once('/') else { return is_name(key) };
    is_domain(domain) && is_name(name)
}

fn is_domain(name: &str) -> bool {
    let is_plain = !name.contains(|c: char| c.is_ascii_uppercase() || c == '_');
    is_plain && name.len() <= 253 && name.split('.').all(is_name)
}

fn is_resource(name: &str) -> bool {
    let is_extended = name.contains('/') && is_qualified_name(name);
    NATIVE_RESOURCES.contains(&name) || is_extended || name.starts_with("hugepages-")
}

/// Fails unless `name` is among the `known` names of its sort.
pub fn require<S: AsRef<str>>(at: &At, noun: &str, name: &str, known: &[S]) -> Result<()> {
    if known.iter().any(|known| known.as_ref() == name) {
        return Ok(());
    }
    Err(at.error(format!("there is no {noun} `{name}`")).suggest(name, known))
}
