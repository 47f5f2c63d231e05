//! The spread constraints that a scheduler gives to each pod that has none of its own.

use k8s_openapi::api::core::v1::{PodSpec, TopologySpreadConstraint};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde::{Deserialize, Serialize};

use crate::kinds::{Kind, Size};
use crate::labels::Labels;

const OF_ONE_REPLICA: [&str; 3] = [
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
    "controller-revision-hash",
];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DefaultSpread {
    pub topology_key: String,
    pub max_skew: u16,
    pub when_unsatisfiable: String,
}

/// The pod's labels stand in for the selector of its owner.
pub fn add_default_spreads(
    pod: &mut PodSpec,
    owner_kind: &str,
    labels: &Labels,
    defaults: &[DefaultSpread],
) {
    let has_none = pod.topology_spread_constraints.iter().all(Vec::is_empty);
    // The scheduler takes the selector from an owner that keeps replicas, and passes over any other pod.
    let workload = Kind::find(owner_kind).and_then(|kind| kind.workload);
    if has_none && !defaults.is_empty() && workload.is_some_and(|it| it.size == Size::Replicas) {
        let mut shared = labels.clone();
        shared.retain(|key, _| !OF_ONE_REPLICA.contains(&key.as_str()));
        let selector = LabelSelector { match_labels: Some(shared), match_expressions: None };
        let constraint = |default: &DefaultSpread| TopologySpreadConstraint {
            topology_key: default.topology_key.clone(),
            max_skew: default.max_skew.into(),
            when_unsatisfiable: default.when_unsatisfiable.clone(),
            label_selector: Some(selector.clone()),
            ..TopologySpreadConstraint::default()
        };
        pod.topology_spread_constraints = Some(defaults.iter().map(constraint).collect());
    }
}
