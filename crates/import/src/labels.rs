//! The node labels that pods ask for.

use std::collections::BTreeSet;

use churnlab_scenario::standard_label;
use serde_json::Value;

/// The keys of the node labels that a pod's spec names.
#[derive(Debug, Default)]
pub(crate) struct NodeKeys {
    /// It selects nodes by these.
    pub(crate) selected: BTreeSet<String>,
    /// It spreads over these, or gathers in them.
    pub(crate) topologies: BTreeSet<String>,
}

impl NodeKeys {
    /// Also respells each in the standard way, which is the only one that the lab's nodes have.
    pub(crate) fn standardise(&mut self, spec: &mut Value) {
        if let Value::Array(items) = spec {
            items.iter_mut().for_each(|item| self.standardise(item));
        }
        for (field, inner) in spec.as_object_mut().into_iter().flatten() {
            match (field.as_str(), inner) {
                ("nodeSelector", Value::Object(selector)) => {
                    for (mut key, value) in std::mem::take(selector) {
                        add(&mut self.selected, &mut key);
                        selector.insert(key, value);
                    }
                }
                ("key", Value::String(key)) => add(&mut self.selected, key),
                ("topologyKey", Value::String(key)) => add(&mut self.topologies, key),
                ("tolerations" | "labelSelector" | "namespaceSelector", _) => {}
                (_, inner) => self.standardise(inner),
            }
        }
    }
}

fn add(keys: &mut BTreeSet<String>, key: &mut String) {
    *key = standard_label(key).to_owned();
    keys.insert(key.clone());
}
