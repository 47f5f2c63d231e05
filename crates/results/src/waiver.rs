//! `--accept KIND[:OBJECT]`: a harm or a doubt that the user takes upon themselves.

use std::fmt;
use std::str::FromStr;

use churnlab_plan::DoubtKind;
use churnlab_text::nearest;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::effects::HarmKind;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Waiver {
    kind: Objection,
    /// A waiver without an object is for every object.
    object: Option<String>,
}

/// Whatever keeps a change from passing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Objection {
    Harm(HarmKind),
    Doubt(DoubtKind),
}

#[derive(Debug, thiserror::Error)]
pub enum WaiverError {
    #[error(
        "`{given}` is no kind of harm or doubt{}. The kinds are {}",
        nearest.iter().map(|name| format!(" (did you mean `{name}`?)")).join(""),
        Objection::all().join(", ")
    )]
    UnknownKind { given: String, nearest: Option<String> },
    #[error("`{0}` names no object; write Kind/namespace/name or Kind/name")]
    MalformedObject(String),
}

impl Objection {
    fn all() -> impl Iterator<Item = Self> {
        HarmKind::ALL.map(Self::Harm).into_iter().chain(DoubtKind::ALL.map(Self::Doubt))
    }
}

/// An objection reads as its name in JSON and on the command line.
impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = serde_json::to_value(self).map_err(|_| fmt::Error)?;
        f.write_str(name.as_str().unwrap_or_default())
    }
}

impl Waiver {
    /// `peers` are all the objects that have this objection. A waiver without a namespace never covers two of them.
    pub(crate) fn covers(&self, kind: Objection, object: Option<&str>, peers: &[&str]) -> bool {
        let Some(wanted) = &self.object else { return self.kind == kind };
        let Some((wanted, object)) = Name::of(wanted).zip(object.and_then(Name::of)) else {
            return false;
        };
        let namesakes = peers.iter().filter_map(|peer| Name::of(peer));
        let mut namesakes = namesakes.filter(|peer| peer.is_namesake_of(&wanted));
        let is_only_one = wanted.namespace.is_none()
            && namesakes.all(|peer| peer.namespace() == object.namespace());
        self.kind == kind
            && object.is_namesake_of(&wanted)
            && (wanted.namespace() == object.namespace() || is_only_one)
    }
}

struct Name<'a> {
    kind: &'a str,
    namespace: Option<&'a str>,
    name: &'a str,
}

impl<'a> Name<'a> {
    fn of(text: &'a str) -> Option<Self> {
        match text.split('/').collect_vec()[..] {
            ref parts if parts.contains(&"") => None,
            [kind, name] => Some(Self { kind, namespace: None, name }),
            [kind, namespace, name] => Some(Self { kind, namespace: Some(namespace), name }),
            _ => None,
        }
    }

    fn namespace(&self) -> &str {
        self.namespace.unwrap_or("default")
    }

    fn is_namesake_of(&self, other: &Self) -> bool {
        self.kind.eq_ignore_ascii_case(other.kind) && self.name == other.name
    }
}

impl FromStr for Waiver {
    type Err = WaiverError;

    fn from_str(text: &str) -> Result<Self, WaiverError> {
        let (given, object) =
            text.split_once(':').map_or((text, None), |(kind, object)| (kind, Some(object)));
        let Some(kind) = Objection::all().find(|kind| kind.to_string() == given) else {
            let names = Objection::all().map(|kind| kind.to_string()).collect_vec();
            let nearest = nearest(given, names.iter().map(String::as_str)).map(str::to_owned);
            return Err(WaiverError::UnknownKind { given: given.to_owned(), nearest });
        };
        match object {
            Some(object) if Name::of(object).is_none() => {
                Err(WaiverError::MalformedObject(object.to_owned()))
            }
            _ => Ok(Self { kind, object: object.map(str::to_owned) }),
        }
    }
}

impl fmt::Display for Waiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        self.object.iter().try_for_each(|object| write!(f, ":{object}"))
    }
}

impl TryFrom<String> for Waiver {
    type Error = WaiverError;

    fn try_from(text: String) -> Result<Self, WaiverError> {
        text.parse()
    }
}

impl From<Waiver> for String {
    fn from(waiver: Waiver) -> Self {
        waiver.to_string()
    }
}
