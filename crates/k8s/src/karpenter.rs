//! Karpenter's NodePool and NodeClaim, as far as the lab reads or writes them.

use std::time::Duration;

use k8s_openapi::ClusterResourceScope;
use k8s_openapi::api::core::v1::{NodeSelectorRequirement, Taint};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::kinds::Kind;
use crate::labels::{Labels, standard_label};
use crate::{ApiResources, expression_holds, parse_duration};

pub const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";
pub const POOL_HASH: &str = "karpenter.sh/nodepool-hash";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct NodePool {
    pub metadata: ObjectMeta,
    pub spec: PoolSpec,
    pub status: PoolStatus,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct PoolSpec {
    pub template: ClaimTemplate,
    pub limits: ApiResources,
    pub weight: i64,
    /// A pool that has this keeps a fixed size, whatever is pending.
    pub replicas: Option<u64>,
    pub disruption: Disruption,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Disruption {
    pub budgets: Vec<Budget>,
    pub consolidation_policy: String,
    /// A duration, or `Never`.
    pub consolidate_after: Value,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Budget {
    /// A number or a percentage.
    pub nodes: Value,
    pub schedule: Option<String>,
    pub duration: Option<String>,
    /// Empty for all of them.
    pub reasons: Vec<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct ClaimTemplate {
    pub metadata: TemplateMeta,
    pub spec: ClaimSpec,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct TemplateMeta {
    pub labels: Labels,
    pub annotations: Labels,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct PoolStatus {
    pub resources: ApiResources,
    pub conditions: Vec<StatusCondition>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct NodeClaim {
    pub metadata: ObjectMeta,
    pub spec: ClaimSpec,
    pub status: ClaimStatus,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimSpec {
    pub requirements: Vec<Requirement>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub taints: Vec<Taint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expire_after: Option<String>,
    #[serde(skip_serializing)]
    pub resources: ClaimResources,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_class_ref: Option<NodeClassRef>,
    /// Kept, so that a claim made from a pool's template has all of it.
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct NodeClassRef {
    pub group: String,
    pub kind: String,
    pub name: String,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct ClaimResources {
    pub requests: ApiResources,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimStatus {
    #[serde(rename = "providerID")]
    pub provider_id: String,
    pub node_name: String,
    pub capacity: ApiResources,
    pub allocatable: ApiResources,
    pub conditions: Vec<StatusCondition>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct StatusCondition {
    #[serde(rename = "type")]
    pub name: String,
    pub status: String,
    pub reason: String,
    pub message: String,
}

/// A condition on one label of a node.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Requirement {
    /// As written. See [`Requirement::standard_key`].
    pub key: String,
    pub operator: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
    /// How many different values a claim's flavors must have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_values: Option<usize>,
}

/// Reads an object, or a part of one. Templates leave keys without a value, which the API server takes as absent.
pub fn typed<T: DeserializeOwned>(written: &Value) -> serde_json::Result<T> {
    serde_json::from_value(without_nulls(written))
}

fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        Value::Object(map) => {
            let present = map.iter().filter(|(_, value)| !value.is_null());
            present.map(|(key, value)| (key.clone(), without_nulls(value))).collect()
        }
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => value.clone(),
    }
}

impl NodePool {
    pub fn is_static(&self) -> bool {
        self.spec.replicas.is_some()
    }

    pub fn requirements(&self) -> &[Requirement] {
        &self.spec.template.spec.requirements
    }

    /// Its condition of this type, if that has this status.
    pub fn condition(&self, name: &str, status: &str) -> Option<&StatusCondition> {
        self.status.conditions.iter().find(|it| it.name == name && it.status == status)
    }
}

impl Disruption {
    /// How long a node's pods must stay as they are before it is consolidated. None if it never is.
    pub fn wait(&self) -> Option<Duration> {
        self.consolidate_after.as_str().map_or(Some(Duration::ZERO), |it| parse_duration(it).ok())
    }

    /// For how long its scheduled budgets can hold nodes back, should each follow the last.
    pub fn longest_closure(&self) -> Duration {
        self.budgets.iter().filter_map(Budget::lasts).sum()
    }
}

impl Budget {
    /// How long it applies each time that its schedule comes round.
    pub fn lasts(&self) -> Option<Duration> {
        parse_duration(self.duration.as_ref()?).ok()
    }

    /// How many of a pool's nodes it lets go at once. A percentage is rounded up.
    pub fn allows(&self, nodes: usize) -> Option<usize> {
        let text = self.nodes.as_str()?;
        match text.strip_suffix('%') {
            Some(percent) => Some((nodes * percent.parse::<usize>().ok()?).div_ceil(100)),
            None => text.parse().ok(),
        }
    }
}

impl ClaimSpec {
    /// The API server gives this `expireAfter` to a pool that states none.
    pub const DEFAULT_LIFETIME: Duration = Duration::from_hours(720);

    /// The lifetime of a pool's template once the API server has filled in the default. None if it never expires.
    pub fn lifetime_or_default(&self) -> Option<Duration> {
        if self.expire_after.is_some() { self.lifetime() } else { Some(Self::DEFAULT_LIFETIME) }
    }

    /// None if it never expires.
    pub fn lifetime(&self) -> Option<Duration> {
        parse_duration(self.expire_after.as_ref()?).ok()
    }

    pub fn startup_taint_keys(&self) -> Vec<String> {
        let taints =
            self.others.get("startupTaints").and_then(Value::as_array).into_iter().flatten();
        taints.filter_map(|taint| Some(taint["key"].as_str()?.to_owned())).collect()
    }

    /// After this long, a drain no longer waits for budgets and annotations.
    pub fn termination_grace_period(&self) -> Option<Duration> {
        parse_duration(self.others.get("terminationGracePeriod")?.as_str()?).ok()
    }

    pub fn node_class(&self) -> Option<&str> {
        self.node_class_ref
            .as_ref()
            .map(|class| class.name.as_str())
            .filter(|name| !name.is_empty())
    }
}

/// The label under which Karpenter puts the name of a node's class.
pub fn node_class_label(group: &str, kind: &str) -> String {
    format!("{group}/{}", kind.to_lowercase())
}

impl Requirement {
    pub fn equal(key: &str, value: &str) -> Self {
        Self {
            key: key.to_owned(),
            operator: "In".to_owned(),
            values: vec![value.to_owned()],
            min_values: None,
        }
    }

    pub fn standard_key(&self) -> &str {
        standard_label(&self.key)
    }

    pub fn holds(&self, label: Option<&str>) -> bool {
        expression_holds(&self.operator, &self.values, label)
    }

    /// Whether some value meets this and the others at once. It tries the values that they name, none, and two extremes.
    pub fn can_hold_with(&self, others: &[&Self]) -> bool {
        let all = || others.iter().copied().chain([self]);
        let named = all().flat_map(|it| &it.values).map(|value| Some(value.as_str()));
        let mut candidates = named.chain([None, Some("0"), Some("999999999999")]);
        candidates.any(|value| all().all(|it| it.holds(value)))
    }
}

/// Such as `` `team` In [a, b] ``.
impl std::fmt::Display for Requirement {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}` {}", self.key, self.operator)?;
        if self.values.is_empty() {
            Ok(())
        } else {
            write!(f, " [{}]", churnlab_text::listed(&self.values, 6))
        }
    }
}

impl From<&NodeSelectorRequirement> for Requirement {
    fn from(written: &NodeSelectorRequirement) -> Self {
        let NodeSelectorRequirement { key, operator, values } = written.clone();
        Self { key, operator, values: values.unwrap_or_default(), min_values: None }
    }
}

/// With these, kube builds the requests for a type.
macro_rules! resource {
    ($type:ident) => {
        impl k8s_openapi::Resource for $type {
            const API_VERSION: &'static str = Kind::named(Self::KIND).api_version;
            const GROUP: &'static str = "karpenter.sh";
            const KIND: &'static str = stringify!($type);
            const VERSION: &'static str = "v1";
            const URL_PATH_SEGMENT: &'static str = Kind::named(Self::KIND).plural;
            type Scope = ClusterResourceScope;
        }

        impl k8s_openapi::Metadata for $type {
            type Ty = ObjectMeta;

            fn metadata(&self) -> &ObjectMeta {
                &self.metadata
            }

            fn metadata_mut(&mut self) -> &mut ObjectMeta {
                &mut self.metadata
            }
        }
    };
}

resource!(NodePool);
resource!(NodeClaim);
