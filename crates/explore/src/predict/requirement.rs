//! A condition on one label of a node.

use churnlab_scenario::{expression_holds, standard_label};
use k8s_openapi::api::core::v1::NodeSelectorRequirement;
use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Requirement {
    key: String,
    operator: String,
    #[serde(default)]
    values: Vec<String>,
    /// How many different values a claim's flavors must have.
    #[serde(default, rename = "minValues")]
    pub(super) min_values: usize,
}

impl From<&NodeSelectorRequirement> for Requirement {
    fn from(written: &NodeSelectorRequirement) -> Self {
        let NodeSelectorRequirement { key, operator, values } = written.clone();
        Self { key, operator, values: values.unwrap_or_default(), min_values: 0 }
    }
}

impl Requirement {
    pub(super) fn equal(key: &str, value: &str) -> Self {
        Self {
            key: key.to_owned(),
            operator: "In".to_owned(),
            values: vec![value.to_owned()],
            min_values: 0,
        }
    }

    pub(super) fn key(&self) -> &str {
        standard_label(&self.key)
    }

    pub(super) fn holds(&self, label: Option<&str>) -> bool {
        expression_holds(&self.operator, &self.values, label)
    }

    /// Whether some value meets this and the others at once. It tries the values that they name, none, and two extremes.
    pub(super) fn can_hold_with(&self, others: &[&Self]) -> bool {
        let all = || others.iter().copied().chain([self]);
        let named = all().flat_map(|it| &it.values).map(|value| Some(value.as_str()));
        let mut candidates = named.chain([None, Some("0"), Some("999999999999")]);
        candidates.any(|value| all().all(|it| it.holds(value)))
    }
}
