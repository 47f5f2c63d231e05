//! The workload that a pod belongs to.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

/// The journal writes an owner as `Kind/name`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Owner {
    pub kind: String,
    pub name: String,
}

#[derive(Debug, thiserror::Error)]
#[error("the owner `{0}` is not of the form Kind/name")]
pub struct MalformedOwner(String);

impl Owner {
    pub fn new(kind: &str, name: &str) -> Self {
        Self { kind: kind.to_owned(), name: name.to_owned() }
    }
}

impl Display for Owner {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

impl From<Owner> for String {
    fn from(owner: Owner) -> Self {
        owner.to_string()
    }
}

impl TryFrom<String> for Owner {
    type Error = MalformedOwner;

    fn try_from(text: String) -> Result<Self, MalformedOwner> {
        let owner = text.split_once('/').map(|(kind, name)| Self::new(kind, name));
        owner.ok_or(MalformedOwner(text))
    }
}
