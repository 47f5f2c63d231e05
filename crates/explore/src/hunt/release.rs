//! What the hunted builds of Karpenter all understand.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

#[derive(Debug, Clone, Default)]
pub struct Release {
    /// Each with its default.
    pub gates: BTreeMap<String, bool>,
    pub flags: BTreeSet<String>,
    /// The CustomResourceDefinitions of every build.
    pub definitions: Vec<Value>,
}

impl Release {
    pub fn shared_with(mut self, other: Self) -> Self {
        self.gates.retain(|gate, _| other.gates.contains_key(gate));
        self.flags.retain(|flag| other.flags.contains(flag));
        self.definitions.extend(other.definitions);
        self
    }

    pub(super) fn schema(&self, kind: &str) -> Schema<'_> {
        let own = self.definitions.iter().filter(|it| it["spec"]["names"]["kind"] == kind);
        let versions = own.flat_map(|it| it["spec"]["versions"].as_array().into_iter().flatten());
        let stored = versions.filter(|version| version["storage"] == true);
        Schema(stored.map(|version| &version["schema"]["openAPIV3Schema"]).collect())
    }
}

/// One place in the schemas of a kind. A kind that Karpenter does not define has none, and so allows anything.
#[derive(Clone)]
pub(super) struct Schema<'a>(Vec<&'a Value>);

impl Schema<'_> {
    /// None if a build lacks the field. A list stands for its items.
    pub(super) fn field(&self, name: &str) -> Option<Self> {
        let fields = self.0.iter().map(|schema| schema["properties"].get(name));
        let inner = fields.map(|field| field.map(|field| field.get("items").unwrap_or(field)));
        inner.collect::<Option<_>>().map(Self)
    }

    pub(super) fn allows(&self, word: &str) -> bool {
        let mut enumerations = self.0.iter().filter_map(|schema| schema["enum"].as_array());
        enumerations.all(|words| words.iter().any(|it| it == word))
    }
}
