//! Plans written back as a scenario that needs no other file and loads to the same plans.

mod cloud;
mod conditions;
mod steps;

use std::time::Duration;

use churnlab_k8s::format_duration;
use serde_json::{Map, Value, json};

use crate::{FixedNode, Identity, Manifest, Operand, Plan, PodBehaviour, Scenario, StartingNode};

impl Scenario {
    /// What all variants share stands once, at the top. Write it with [`to_yaml`](churnlab_documents::to_yaml).
    pub fn expand(&self) -> Value {
        expand(&self.identity, &self.plans)
    }
}

impl Plan {
    /// A scenario with this variant alone, and so without comparisons with the others.
    pub fn expand(&self) -> Value {
        expand(&self.identity, std::slice::from_ref(self))
    }
}

fn expand(identity: &Identity, plans: &[Plan]) -> Value {
    let mut variants: Vec<_> = plans.iter().map(|plan| sections(plan, plans)).collect();
    let mut document = present([
        ("apiVersion", json!("churnlab/v1")),
        ("kind", json!("Scenario")),
        ("name", json!(identity.name)),
        ("summary", json!(identity.summary)),
        ("links", json!(identity.links)),
    ]);
    // A variant may only override a variable that nothing uses any longer, so all are declared here.
    let mut vars = Map::new();
    for (name, value) in plans.iter().flat_map(|plan| &plan.vars) {
        vars.entry(name).or_insert_with(|| value.clone());
    }
    document.extend(present([("vars", vars.clone().into())]));
    document.extend(hoist(&mut variants, true));
    let variants = plans.iter().zip(variants).map(|(plan, sections)| {
        let own = plan.vars.iter().filter(|(name, value)| vars[*name] != **value);
        let mut variant = present([
            ("name", json!(plan.variant)),
            ("description", json!(plan.description)),
            ("vars", own.map(|(name, value)| (name.clone(), value.clone())).collect()),
        ]);
        variant.extend(sections);
        Value::Object(variant)
    });
    document.insert("variants".to_owned(), variants.collect());
    document.into()
}

/// Takes out what all of the maps share, in the ways that merging puts back.
fn hoist(maps: &mut [Map<String, Value>], is_top: bool) -> Map<String, Value> {
    let mut shared = Map::new();
    for (key, first) in maps.first().cloned().unwrap_or_default() {
        if maps.iter().all(|map| map.get(&key) == Some(&first)) {
            maps.iter_mut().for_each(|map| drop(map.shift_remove(&key)));
            shared.insert(key, first);
        } else if is_top && key == "setup" {
            let first = first.as_array().map_or(&[][..], Vec::as_slice);
            let is_shared = |index: &usize| {
                maps.iter()
                    .all(|map| map.get("setup").and_then(|own| own.get(index)) == first.get(*index))
            };
            let length = (0..first.len()).take_while(is_shared).count();
            for own in maps.iter_mut().filter_map(|map| map.get_mut("setup")?.as_array_mut()) {
                own.drain(..length);
            }
            shared.insert(key, first[..length].into());
        } else if is_top && key == "cloud" {
            let take = |map: &mut Map<_, _>| map["cloud"].as_object_mut().map(std::mem::take);
            let mut clouds: Vec<_> = maps.iter_mut().filter_map(take).collect();
            shared.insert(key, hoist(&mut clouds, false).into());
            maps.iter_mut().zip(clouds).for_each(|(map, cloud)| map["cloud"] = cloud.into());
        }
    }
    for map in maps.iter_mut().chain([&mut shared]) {
        map.retain(|_, value| !is_blank(value));
    }
    shared
}

fn sections(plan: &Plan, all: &[Plan]) -> Map<String, Value> {
    let karpenter = present([
        ("version", json!(plan.karpenter.version)),
        ("featureGates", json!(plan.karpenter.feature_gates)),
        ("settings", json!(plan.karpenter.settings)),
    ]);
    let kubernetes = present([
        ("version", json!(plan.kubernetes.version)),
        ("kindConfig", json!(plan.kubernetes.kind_config)),
        ("admission", json!(plan.kubernetes.admission)),
        ("defaultSpreads", json!(plan.kubernetes.default_spreads)),
    ]);
    let mut pods = behaviour(&plan.pods.default);
    let rules = plan.pods.rules.iter().map(|rule| {
        let of = rule.of.as_ref().map(ToString::to_string);
        let mut written = present([("of", json!(of)), ("labels", json!(rule.labels))]);
        written.extend(behaviour(&rule.behaviour));
        Value::Object(written)
    });
    pods.extend(present([("rules", rules.collect())]));
    let expect = plan.criteria.expect.iter().filter(|condition| match &condition.operand {
        Operand::Variant(name) => all.iter().any(|other| other.variant == *name),
        Operand::Number(_) => true,
    });
    let mut sections = present([
        ("seed", json!(Some(plan.seed).filter(|seed| *seed != 0))),
        ("start", json!(plan.start.map(|start| start.to_string()))),
        ("unknowns", json!(plan.unknowns)),
        ("karpenter", karpenter.into()),
        ("kubernetes", kubernetes.into()),
        ("cloud", cloud::cloud(&plan.cloud).into()),
        ("nodes", plan.nodes.iter().map(fixed_node).collect()),
        ("layout", plan.layout.iter().map(starting_node).collect()),
        ("pods", pods.into()),
        ("setup", manifests(&plan.setup)),
        ("missingNodeClasses", json!(plan.missing_classes)),
        ("steps", steps::steps(&plan.steps, &mut plan.cloud.clone())),
        ("symptom", conditions::conditions(&plan.criteria.symptom).into()),
        ("expect", conditions::conditions(expect).into()),
    ]);
    sections.values_mut().for_each(escape_all);
    sections
}

fn behaviour(behaviour: &PodBehaviour) -> Map<String, Value> {
    present([
        ("startup", time(behaviour.startup)),
        ("ready", behaviour.ready.map(time).into()),
        ("run", behaviour.run.map_or(json!("forever"), time)),
        ("fails", json!(behaviour.fails)),
        ("shutdown", time(behaviour.shutdown)),
    ])
}

fn fixed_node(node: &FixedNode) -> Value {
    record([
        ("name", json!(node.name)),
        ("flavor", cloud::flavor(&node.flavor, None)),
        ("labels", json!(node.labels)),
        ("taints", json!(node.taints)),
    ])
}

fn starting_node(node: &StartingNode) -> Value {
    record([
        ("pool", json!(node.pool)),
        ("flavor", json!(node.flavor)),
        ("zone", json!(node.zone)),
        ("capacityType", json!(node.capacity_type)),
        ("labels", json!(node.labels)),
        ("age", Some(node.age).filter(|age| !age.is_zero()).map(time).into()),
        ("doNotDisrupt", json!(node.do_not_disrupt.then_some(true))),
        ("cordoned", json!(node.cordoned.then_some(true))),
        (
            "pods",
            node.pods.iter().map(|(workload, count)| (workload.to_string(), *count)).collect(),
        ),
    ])
}

fn manifests(manifests: &[Manifest]) -> Value {
    manifests.iter().map(|manifest| manifest.object.clone()).collect()
}

fn time(duration: Duration) -> Value {
    format_duration(duration).into()
}

/// The entries that hold anything.
pub(crate) fn present<const N: usize>(entries: [(&str, Value); N]) -> Map<String, Value> {
    let entries = entries.into_iter().filter(|(_, value)| !is_blank(value));
    entries.map(|(key, value)| (key.to_owned(), value)).collect()
}

fn record<const N: usize>(entries: [(&str, Value); N]) -> Value {
    present(entries).into()
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
        other @ (Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_)) => {
            other.is_null()
        }
    }
}

fn escape_all(value: &mut Value) {
    match value {
        Value::String(text) => *text = escape(text),
        Value::Array(items) => items.iter_mut().for_each(escape_all),
        Value::Object(entries) => entries.values_mut().for_each(escape_all),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Text that substitution turns back into `text`.
fn escape(text: &str) -> String {
    text.replace("${", "$${")
}
