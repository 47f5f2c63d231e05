//! Node labels: the well-known ones, and which of them pods ask for.

use std::collections::BTreeSet;

use churnlab_scenario::standard_label;
use serde_json::Value;

pub(crate) const POOL: &str = "karpenter.sh/nodepool";
pub(crate) const FLAVOR: &str = "node.kubernetes.io/instance-type";
pub(crate) const ZONE: &str = "topology.kubernetes.io/zone";
pub(crate) const REGION: &str = "topology.kubernetes.io/region";
pub(crate) const CAPACITY_TYPE: &str = "karpenter.sh/capacity-type";
pub(crate) const HOSTNAME: &str = "kubernetes.io/hostname";
pub(crate) const ARCH: &str = "kubernetes.io/arch";
pub(crate) const OS: &str = "kubernetes.io/os";
pub(crate) const INITIALIZED: &str = "karpenter.sh/initialized";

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
