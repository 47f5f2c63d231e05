//! The node classes that a variant has defined so far, and which of their changes drift nodes.

use std::collections::BTreeMap;

use serde_json::Value;

use super::fingerprint::Fingerprint;
use crate::catalog::NodeClass;
use crate::tree::Node;

/// A node keeps its subnet and its reservation when the class only gains others.
const MAY_GROW: [&str; 2] = ["subnetSelectorTerms", "capacityReservationSelectorTerms"];

#[derive(Default)]
pub(super) struct NodeClasses {
    pub(super) by_name: BTreeMap<String, Class>,
    /// The name of each pool's class.
    pub(super) by_pool: BTreeMap<String, String>,
    /// The pools' flavors have yet to follow a change.
    pub(super) is_stale: bool,
    pub(super) is_running: bool,
}

pub(super) struct Class {
    pub(super) kind: String,
    pub(super) spec: Node,
    pub(super) figures: NodeClass,
    /// Each `spec` that drifted the nodes before it, the first one included.
    pub(super) revisions: Vec<Value>,
}

impl Class {
    /// Empty for the class as it was first defined.
    pub(super) fn revise(&mut self) -> String {
        let mut spec = self.spec.to_json();
        let earlier = self.revisions.iter().rposition(|it| *it == spec || only_grows(it, &spec));
        match earlier {
            Some(0) => return String::new(),
            Some(index) => spec = self.revisions[index].clone(),
            None => self.revisions.push(spec.clone()),
        }
        let mut fingerprint = Fingerprint::default();
        fingerprint.add(spec);
        fingerprint.hex()[..16].to_owned()
    }
}

fn only_grows(before: &Value, after: &Value) -> bool {
    let terms = |spec: &Value, key| spec[key].as_array().cloned().unwrap_or_default();
    let rest = |spec: &Value| {
        let mut rest = spec.as_object().cloned().unwrap_or_default();
        rest.retain(|key, _| !MAY_GROW.contains(&key.as_str()));
        rest
    };
    let is_kept = |key| terms(before, key).iter().all(|term| terms(after, key).contains(term));
    MAY_GROW.into_iter().all(is_kept) && rest(before) == rest(after)
}
