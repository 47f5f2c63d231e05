//! The node labels that pods ask for.

use std::collections::BTreeSet;

use churnlab_k8s::labels::{NO_NODE_KEYS, ZONE};
use serde_json::Value;

use crate::json::{entries, items, spelled};

/// The keys of the node labels that a pod's spec names.
#[derive(Debug, Default)]
pub(crate) struct NodeKeys {
    /// It selects nodes by these.
    pub(crate) selected: BTreeSet<String>,
    /// It spreads over these, or gathers in them.
    pub(crate) topologies: BTreeSet<String>,
    /// The zones that it asks for by name.
    pub(crate) zones: BTreeSet<String>,
}

impl NodeKeys {
    /// The spec's keys must be the standard ones.
    pub(crate) fn gather(&mut self, spec: &Value) {
        items(spec).iter().for_each(|item| self.gather(item));
        if spec["key"] == ZONE && spec["operator"] == "In" {
            self.zones.extend(items(&spec["values"]).iter().map(spelled));
        }
        for (field, inner) in entries(spec) {
            match (field.as_str(), inner) {
                ("nodeSelector", Value::Object(selector)) => {
                    self.selected.extend(selector.keys().cloned());
                    self.zones.extend(selector.get(ZONE).map(spelled));
                }
                ("key", Value::String(key)) => drop(self.selected.insert(key.clone())),
                ("topologyKey", Value::String(key)) => drop(self.topologies.insert(key.clone())),
                (field, _) if NO_NODE_KEYS.contains(&field) => {}
                (_, inner) => self.gather(inner),
            }
        }
    }
}
