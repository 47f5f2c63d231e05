//! Kubernetes's rules for tolerations, selectors and host ports.

use k8s_openapi::api::core::v1::{
    NodeSelectorRequirement, NodeSelectorTerm, PodSpec, Taint, Toleration,
};

use crate::labels::Labels;
use crate::requests::lasting_containers;

pub fn tolerates(toleration: &Toleration, taint: &Taint) -> bool {
    fn text(field: &Option<String>) -> &str {
        field.as_deref().unwrap_or_default()
    }
    ["", &taint.effect].contains(&text(&toleration.effect))
        && ["", &taint.key].contains(&text(&toleration.key))
        && (text(&toleration.operator) == "Exists" || text(&toleration.value) == text(&taint.value))
}

/// Whether a label, or its absence, meets one expression of a selector. `Gte` and `Lte` are Karpenter's.
pub fn expression_holds(operator: &str, values: &[String], label: Option<&str>) -> bool {
    let is_listed = label.is_some_and(|label| values.iter().any(|value| value == label));
    let order = || Some(label?.parse::<i64>().ok()?.cmp(&values.first()?.parse().ok()?));
    match operator {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => label.is_some(),
        "DoesNotExist" => label.is_none(),
        "Gt" => order().is_some_and(|order| order.is_gt()),
        "Gte" => order().is_some_and(|order| order.is_ge()),
        "Lt" => order().is_some_and(|order| order.is_lt()),
        "Lte" => order().is_some_and(|order| order.is_le()),
        _ => false,
    }
}

/// What each term asks of the labels of a node with this name. One of the lists must hold in full.
///
/// As in the scheduler, an empty term matches nothing. Nor does a term on the name match a node that has none yet.
pub fn label_terms<'a>(
    terms: &'a [NodeSelectorTerm],
    node_name: Option<&str>,
) -> impl Iterator<Item = &'a [NodeSelectorRequirement]> {
    terms.iter().filter_map(move |term| {
        let on_labels = term.match_expressions.as_deref().unwrap_or_default();
        // The name is the only field that a term can select.
        let on_name = term.match_fields.as_deref().unwrap_or_default();
        let is_empty = on_labels.is_empty() && on_name.is_empty();
        let suits_name = on_name.iter().all(|rule| node_name.is_some() && holds(rule, node_name));
        (!is_empty && suits_name).then_some(on_labels)
    })
}

/// Whether a node matches one of the terms.
pub fn matches_terms(terms: &[NodeSelectorTerm], node_name: &str, labels: &Labels) -> bool {
    let is_met =
        |rule: &NodeSelectorRequirement| holds(rule, labels.get(&rule.key).map(String::as_str));
    label_terms(terms, Some(node_name)).any(|rules| rules.iter().all(is_met))
}

fn holds(rule: &NodeSelectorRequirement, value: Option<&str>) -> bool {
    expression_holds(&rule.operator, rule.values.as_deref().unwrap_or_default(), value)
}

const ANY_ADDRESS: &str = "0.0.0.0";

/// A port that a pod takes on its node.
#[derive(Debug, Clone)]
pub struct HostPort {
    pub number: i32,
    protocol: String,
    address: String,
}

/// Whose rule says that two host ports clash. They differ only on the address `::`.
#[derive(Debug, Clone, Copy)]
pub enum PortRule {
    /// The scheduler and the kubelet take `::` for an address like any other.
    Kubernetes,
    /// Karpenter takes `::` for every address, as it does `0.0.0.0`.
    Karpenter,
}

impl HostPort {
    /// The pod may be a template, whose defaults the API server has not filled in.
    pub fn all_of(pod: &PodSpec) -> Vec<Self> {
        let or_usual = |field: &Option<String>, usual: &str| {
            field.as_deref().filter(|text| !text.is_empty()).unwrap_or(usual).to_owned()
        };
        let ports = lasting_containers(pod).flat_map(|container| container.ports.iter().flatten());
        let on_host = ports.filter_map(|port| {
            let own = (pod.host_network == Some(true)).then_some(port.container_port);
            Some(Self {
                number: port.host_port.filter(|number| *number > 0).or(own)?,
                protocol: or_usual(&port.protocol, "TCP"),
                address: or_usual(&port.host_ip, ANY_ADDRESS),
            })
        });
        on_host.collect()
    }

    pub fn clashes_with(&self, other: &Self, rule: PortRule) -> bool {
        let takes_all = |port: &Self| match rule {
            PortRule::Kubernetes => port.address == ANY_ADDRESS,
            PortRule::Karpenter => [ANY_ADDRESS, "::"].contains(&port.address.as_str()),
        };
        (self.number, &self.protocol) == (other.number, &other.protocol)
            && (self.address == other.address || takes_all(self) || takes_all(other))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn terms_match_as_in_the_scheduler() {
        let is_in = |key, value| json!([{"key": key, "operator": "In", "values": [value]}]);
        let labels = Labels::from([("disk".to_owned(), "fast".to_owned())]);
        let (fast, slow) = (is_in("disk", "fast"), is_in("disk", "slow"));
        let (own, other) = (is_in("metadata.name", "a"), is_in("metadata.name", "b"));
        for (written, matches, left_for_a_new_node) in [
            (json!([]), false, 0),
            (json!([{}]), false, 0),
            (json!([{"matchExpressions": [], "matchFields": []}]), false, 0),
            (json!([{}, {"matchExpressions": fast}]), true, 1),
            (json!([{}, {"matchExpressions": slow}]), false, 1),
            (json!([{"matchFields": own}]), true, 0),
            (json!([{"matchFields": own, "matchExpressions": slow}]), false, 0),
            (json!([{"matchFields": other, "matchExpressions": fast}]), false, 0),
        ] {
            let terms: Vec<NodeSelectorTerm> = serde_json::from_value(written.clone()).unwrap();
            assert_eq!(matches_terms(&terms, "a", &labels), matches, "{written}");
            assert_eq!(label_terms(&terms, None).count(), left_for_a_new_node, "{written}");
        }
    }

    #[test]
    fn only_karpenter_takes_the_unspecified_ipv6_address_for_all() {
        let port = |mut port: Value| {
            port["containerPort"] = 80.into();
            let pod =
                json!({"hostNetwork": true, "containers": [{"name": "main", "ports": [port]}]});
            HostPort::all_of(&serde_json::from_value(pod).unwrap()).remove(0)
        };
        let taken = port(json!({"hostIP": "10.0.0.1"}));
        for (wanted, expected) in [
            (json!({}), [true, true]),
            (json!({"hostIP": ""}), [true, true]),
            (json!({"hostIP": "10.0.0.1", "protocol": "TCP"}), [true, true]),
            (json!({"hostIP": "::"}), [false, true]),
            (json!({"hostIP": "10.0.0.2"}), [false, false]),
            (json!({"protocol": "UDP"}), [false, false]),
            (json!({"hostPort": 81}), [false, false]),
        ] {
            let rules = [PortRule::Kubernetes, PortRule::Karpenter];
            let clashes = rules.map(|rule| port(wanted.clone()).clashes_with(&taken, rule));
            assert_eq!(clashes, expected, "{wanted}");
        }
    }
}
