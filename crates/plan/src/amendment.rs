//! A small change to a scenario, which `cure` tries from time zero and `whatif` makes to a running cluster.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::ObjectRef;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Amendment {
    /// Each merges into its object as a variant's `patch` does.
    pub patch: BTreeMap<ObjectRef, Value>,
    pub delete: Vec<ObjectRef>,
    pub add: Vec<Value>,
    /// These merge into the scenario's sections of the same names.
    pub karpenter: Map<String, Value>,
    pub cloud: Map<String, Value>,
}

impl Amendment {
    /// The `kind` of a file that holds one.
    pub const KIND: &str = "Change";

    /// Stands for Karpenter's release and options where an object is to be named.
    pub fn karpenter() -> ObjectRef {
        ObjectRef { kind: "Karpenter".to_owned(), namespace: None, name: "controller".to_owned() }
    }

    /// Stands for the `cloud` section in the same way.
    pub fn cloud() -> ObjectRef {
        ObjectRef { kind: "Cloud".to_owned(), namespace: None, name: "provider".to_owned() }
    }

    /// Gives its keys as a file has them, without those that are empty.
    pub fn sections(&self) -> Map<String, Value> {
        let patch = self.patch.iter().map(|(name, patch)| (name.to_string(), patch.clone()));
        crate::expand::present([
            ("patch", patch.collect()),
            ("delete", self.delete.iter().map(ToString::to_string).collect()),
            ("add", json!(self.add)),
            ("karpenter", json!(self.karpenter)),
            ("cloud", json!(self.cloud)),
        ])
    }

    pub fn document(&self) -> Value {
        let mut document = json!({"apiVersion": "churnlab/v1", "kind": Self::KIND});
        self.sections().into_iter().for_each(|(key, section)| document[key] = section);
        document
    }
}
