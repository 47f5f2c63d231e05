//! An object as a user names it.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use churnlab_k8s::kinds::{KINDS, Kind};
use churnlab_text::{listed, nearest};

use crate::Error;

/// `Kind/namespace/name`, `Kind/name` or a name alone. A kind may be spelled as for kubectl.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Object {
    pub kind: Option<&'static str>,
    pub namespace: Option<String>,
    pub name: String,
}

impl FromStr for Object {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let refusal = || Error::NotAnObject { text: text.to_owned() };
        let (kind, namespace, name) = match Vec::from_iter(text.split('/'))[..] {
            [name] => (None, None, name),
            [kind, name] => (Some(kind), None, name),
            [kind, namespace, name] => (Some(kind), Some(namespace.to_owned()), name),
            _ => return Err(refusal()),
        };
        let kind = kind.map(|kind| kind_named(kind).ok_or_else(refusal)).transpose()?;
        (!name.is_empty())
            .then(|| Self { kind, namespace, name: name.to_owned() })
            .ok_or_else(refusal)
    }
}

fn kind_named(written: &str) -> Option<&'static str> {
    let word = written.split('.').next()?.to_lowercase();
    let mut explained = KINDS
        .iter()
        .filter(|it| it.workload.is_some() || ["Node", "NodeClaim", "NodePool"].contains(&it.name));
    let is_named = |kind: &&Kind| {
        let mut names = [kind.name, kind.plural].into_iter().chain(kind.short_name);
        names.any(|name| name.eq_ignore_ascii_case(&word))
    };
    explained.find(is_named).map(|kind| kind.name)
}

impl Display for Object {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let parts = [self.kind, self.namespace.as_deref(), Some(&self.name)];
        f.write_str(&Vec::from_iter(parts.into_iter().flatten()).join("/"))
    }
}

impl Object {
    /// Whether it may stand for this full name.
    pub fn names(&self, full: &str) -> bool {
        let parts = Vec::from_iter(full.split('/'));
        self.kind.is_none_or(|kind| kind == parts[0])
            && self.namespace.as_ref().is_none_or(|it| parts.len() == 3 && it == parts[1])
            && parts.last() == Some(&self.name.as_str())
    }

    /// The one of these full names that it stands for. A claim and its Node are one thing.
    pub(crate) fn among<'a>(
        &self,
        all: impl Iterator<Item = &'a str> + Clone,
        place: &str,
    ) -> Result<&'a str, Error> {
        let mut found = Vec::from_iter(all.clone().filter(|full| self.names(full)));
        if found.iter().any(|it| it.starts_with("NodeClaim/")) {
            found.retain(|it| !it.starts_with("Node/"));
        }
        match found[..] {
            [only] => Ok(only),
            [] => Err(self.unknown(all, place)),
            _ => Err(Error::Ambiguous { object: self.to_string(), candidates: listed(found, 6) }),
        }
    }

    pub(crate) fn unknown<'a>(
        &self,
        all: impl Iterator<Item = &'a str> + Clone,
        place: &str,
    ) -> Error {
        let of_kind =
            all.filter(|full| self.kind.is_none_or(|kind| full.split('/').next() == Some(kind)));
        let close = nearest(&self.name, of_kind.clone().filter_map(|full| full.rsplit('/').next()));
        let hint = match (
            close.and_then(|name| of_kind.clone().find(|full| full.ends_with(name))),
            listed(of_kind, 8),
        ) {
            (Some(full), _) => format!("; did you mean {full}?"),
            (None, some) if some.is_empty() => some,
            (None, some) => format!("; it has {some}"),
        };
        Error::Unknown { place: place.to_owned(), object: self.to_string(), hint }
    }
}
