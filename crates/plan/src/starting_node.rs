//! The NodeClaim of a node of the starting layout.

use std::time::Duration;

use churnlab_catalog::Flavor;
use churnlab_k8s::karpenter::{
    ClaimTemplate, DO_NOT_DISRUPT, NodeClaim, NodePool, POOL_HASH, Requirement, TemplateMeta,
    node_class_label,
};
use churnlab_k8s::labels::{CAPACITY_TYPE, FLAVOR, Labels, POOL, ZONE};
use k8s_openapi::Resource;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::{Value, json};

use crate::StartingNode;

/// Karpenter leaves the labels of these domains, and of its own, to the cloud.
const DOMAINS_OF_THE_CLOUD: [&str; 5] = [
    "kubernetes.io",
    "node.kubernetes.io",
    "topology.kubernetes.io",
    "topology.k8s.aws",
    "eks.amazonaws.com",
];

/// The labels whose values Karpenter itself picks from the requirements, for a node of this flavor. It takes those of
/// `preferred` that are allowed.
pub fn chosen_labels(pool: &NodePool, flavor: &Flavor, preferred: &Labels) -> Labels {
    let is_its_choice = |rule: &&Requirement| {
        let key = rule.standard_key();
        let domain = key.split_once('/').map_or("", |(domain, _)| domain);
        let is_reserved =
            domain.starts_with("karpenter.") || DOMAINS_OF_THE_CLOUD.contains(&domain);
        !is_reserved
            && !pool.spec.template.metadata.labels.contains_key(key)
            && flavor.offerings.iter().all(|offering| flavor.node_label(offering, key).is_none())
    };
    let choose = |rule: &Requirement| {
        let on_key = || pool.requirements().iter().filter(|other| other.key == rule.key);
        let named = on_key().flat_map(|other| &other.values).cloned();
        // For `Exists`, `Gt` and `Lt`, Karpenter makes up a number.
        let above = rule.values.first().and_then(|bound| bound.parse::<u32>().ok()?.checked_add(1));
        let numbers = above.into_iter().chain([0]).map(|number| number.to_string());
        let made_up = named.chain(numbers).filter(|_| !rule.holds(None));
        let mut values = preferred.get(&rule.key).cloned().into_iter().chain(made_up);
        let value = values.find(|value| on_key().all(|other| other.holds(Some(value))))?;
        Some((rule.key.clone(), value))
    };
    pool.requirements().iter().filter(is_its_choice).filter_map(choose).collect()
}

impl StartingNode {
    /// The claim that Karpenter would make from this pool, narrowed to one flavor.
    pub fn claim(&self, pool: &NodePool, shortest_life: Duration) -> Value {
        let ClaimTemplate { metadata: TemplateMeta { mut labels, mut annotations }, mut spec } =
            pool.spec.template.clone();
        labels.extend(self.labels.clone());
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
        let narrowed = narrowed.into_iter().filter_map(|(key, value)| Some((key, value?)));
        for (key, value) in
            narrowed.chain(self.labels.iter().map(|(key, value)| (key.as_str(), value)))
        {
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
