//! The NodeClaim of a node of the starting layout.

use std::time::Duration;

use k8s_openapi::Resource;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::{Value, json};

use crate::StartingNode;
use crate::karpenter::{
    ClaimTemplate, DO_NOT_DISRUPT, NodeClaim, NodePool, POOL_HASH, Requirement, TemplateMeta,
    node_class_label,
};
use crate::labels::{CAPACITY_TYPE, FLAVOR, POOL, ZONE};

impl StartingNode {
    /// The claim that Karpenter would make from this pool, narrowed to one flavor.
    pub fn claim(&self, pool: &NodePool, shortest_life: Duration) -> Value {
        let ClaimTemplate { metadata: TemplateMeta { mut labels, mut annotations }, mut spec } =
            pool.spec.template.clone();
        labels.insert(POOL.to_owned(), self.pool.clone());
        labels.extend(
            spec.node_class_ref.clone().map(|it| (node_class_label(&it.group, &it.kind), it.name)),
        );
        annotations.extend(
            pool.metadata
                .annotations
                .clone()
                .into_iter()
                .flatten()
                .filter(|(key, _)| key.starts_with(POOL_HASH)),
        );
        // Karpenter might otherwise remove the node as empty before its pods arrive.
        annotations.insert(DO_NOT_DISRUPT.to_owned(), "true".to_owned());

        if let Some(life) = spec.lifetime().filter(|_| !self.age.is_zero()) {
            let left = life.saturating_sub(self.age).max(shortest_life.min(life));
            spec.expire_after = Some(format!("{}s", left.as_secs()));
        }
        // The pool asked for a choice of flavors, and this claim's is made.
        spec.requirements.iter_mut().for_each(|requirement| requirement.min_values = None);
        let narrowed = [
            (FLAVOR, Some(&self.flavor)),
            (ZONE, self.zone.as_ref()),
            (CAPACITY_TYPE, self.capacity_type.as_ref()),
        ];
        for (key, value) in narrowed.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            spec.requirements.retain(|requirement| requirement.key != key);
            spec.requirements.push(Requirement::equal(key, value));
        }
        let metadata = ObjectMeta {
            generate_name: Some(format!("{}-", self.pool)),
            labels: Some(labels),
            annotations: Some(annotations),
            ..ObjectMeta::default()
        };
        json!({"apiVersion": NodeClaim::API_VERSION, "kind": NodeClaim::KIND, "metadata": metadata, "spec": spec})
    }
}
