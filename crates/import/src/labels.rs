//! The node labels that pods ask for.

use std::collections::BTreeSet;

use churnlab_scenario::labels::ZONE;
use churnlab_scenario::standard_label;
use serde_json::Value;

use crate::json::{items, spelled, text};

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
    /// Also respells each in the standard way, which is the only one that the lab's nodes have.
    pub(crate) fn standardise(&mut self, spec: &mut Value) {
        if let Value::Array(items) = spec {
            items.iter_mut().for_each(|item| self.standardise(item));
        }
        if standard_label(text(&spec["key"])) == ZONE && spec["operator"] == "In" {
            self.zones.extend(items(&spec["values"]).iter().map(spelled));
        }
        for (field, inner) in spec.as_object_mut().into_iter().flatten() {
            match (field.as_str(), inner) {
                ("nodeSelector", Value::Object(selector)) => {
                    for (mut key, value) in std::mem::take(selector) {
                        add(&mut self.selected, &mut key);
                        self.zones.extend((key == ZONE).then(|| spelled(&value)));
                        selector.insert(key, value);
                    }
                }
                ("key", Value::String(key)) => add(&mut self.selected, key),
                ("topologyKey", Value::String(key)) => add(&mut self.topologies, key),
                ("tolerations" | "labelSelector" | "namespaceSelector" | "volumes", _) => {}
                (_, inner) => self.standardise(inner),
            }
        }
    }
}

fn add(keys: &mut BTreeSet<String>, key: &mut String) {
    *key = standard_label(key).to_owned();
    keys.insert(key.clone());
}

/// EKS Auto Mode has the AWS provider's labels of an instance type under a domain of its own.
pub(crate) fn respell_auto_mode(value: &mut Value) {
    const OWN: &str = "eks.amazonaws.com/instance-";
    let usual = |key: &str| Some(format!("karpenter.k8s.aws/instance-{}", key.strip_prefix(OWN)?));
    match value {
        Value::String(text) => usual(text).into_iter().for_each(|key| *text = key),
        Value::Array(items) => items.iter_mut().for_each(respell_auto_mode),
        Value::Object(map) => {
            if map.keys().any(|key| key.starts_with(OWN)) {
                let entries = std::mem::take(map).into_iter();
                *map = entries.map(|(key, value)| (usual(&key).unwrap_or(key), value)).collect();
            }
            map.values_mut().for_each(respell_auto_mode);
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
