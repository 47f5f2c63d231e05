//! The pieces that a plan can lose.

use std::collections::BTreeSet;
use std::mem::discriminant;

use churnlab_catalog::Flavor;
use churnlab_plan::{Action, CloudPlan, Manifest, ObjectRef, Plan, Step};
use serde_json::Value;

/// In the order in which they are tried.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    StartingNode(usize),
    FixedNode(usize),
    /// Every version of it, in the setup and in steps.
    Object(ObjectRef),
    Flavor(String),
    Fault(usize),
    Step(usize),
    /// A feature gate or a setting of Karpenter's.
    Option(String),
    /// How deep the field lies, its object, and a JSON pointer to it.
    Field(usize, ObjectRef, String),
}

impl Part {
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        discriminant(self) == discriminant(other)
    }
}

pub(crate) fn parts(plan: &Plan) -> Vec<Part> {
    let flavors = plan.cloud.flavors.iter().chain(plan.cloud.pool_flavors.values().flatten());
    // An `apply` goes with its last object.
    let steps = plan.steps.iter().enumerate();
    let steps = steps.filter(|(_, step)| !matches!(step.action, Action::Apply(_)));
    let all: BTreeSet<_> = ((0..plan.layout.len()).map(Part::StartingNode))
        .chain((0..plan.nodes.len()).map(Part::FixedNode))
        .chain(plan.manifests().map(|manifest| Part::Object(manifest.reference())))
        .chain(flavors.map(|flavor| Part::Flavor(flavor.name.clone())))
        .chain((0..plan.cloud.faults.len()).map(Part::Fault))
        .chain(steps.map(|(index, _)| Part::Step(index)))
        .collect();
    all.into_iter().collect()
}

/// What only refers to a removed part goes with it.
pub(crate) fn without(plan: &Plan, removed: &BTreeSet<Part>) -> Plan {
    let mut plan = plan.clone();
    drop_positions(&mut plan.layout, Part::StartingNode, removed);
    drop_positions(&mut plan.nodes, Part::FixedNode, removed);
    drop_positions(&mut plan.cloud.faults, Part::Fault, removed);
    drop_positions(&mut plan.steps, Part::Step, removed);
    plan.karpenter.feature_gates.retain(|name, _| !removed.contains(&Part::Option(name.clone())));
    plan.karpenter.settings.retain(|name, _| !removed.contains(&Part::Option(name.clone())));
    trim_objects(&mut plan.setup, removed);
    trim_steps(&mut plan.steps, removed);
    trim_cloud(&mut plan.cloud, removed);

    plan.layout.retain(|node| {
        !removed.contains(&pool(&node.pool))
            && !removed.contains(&Part::Flavor(node.flavor.clone()))
    });
    for node in &mut plan.layout {
        node.pods.retain(|(workload, _)| !is_gone(workload, removed));
    }
    plan.pods.rules.retain(|rule| rule.of.as_ref().is_none_or(|of| !is_gone(of, removed)));
    plan
}

fn drop_positions<T>(list: &mut Vec<T>, part: fn(usize) -> Part, removed: &BTreeSet<Part>) {
    let mut positions = 0..;
    list.retain(|_| positions.next().is_some_and(|index| !removed.contains(&part(index))));
}

fn pool(name: &str) -> Part {
    Part::Object(ObjectRef { kind: "NodePool".to_owned(), namespace: None, name: name.to_owned() })
}

fn is_kept(manifest: &Manifest, removed: &BTreeSet<Part>) -> bool {
    !removed.contains(&Part::Object(manifest.reference()))
}

/// A pattern may still match something else, so it stays.
fn is_gone(target: &ObjectRef, removed: &BTreeSet<Part>) -> bool {
    let is_it = |part: &Part| match part {
        Part::Object(it) => (&it.kind, &it.name) == (&target.kind, &target.name),
        Part::StartingNode(_)
        | Part::FixedNode(_)
        | Part::Flavor(_)
        | Part::Fault(_)
        | Part::Step(_)
        | Part::Option(_)
        | Part::Field(..) => false,
    };
    match target.namespace {
        Some(_) => removed.contains(&Part::Object(target.clone())),
        None => removed.iter().any(is_it),
    }
}

pub(crate) fn trim_objects(manifests: &mut Vec<Manifest>, removed: &BTreeSet<Part>) {
    manifests.retain(|manifest| is_kept(manifest, removed));
    manifests.iter_mut().for_each(|manifest| trim_fields(manifest, removed));
}

fn trim_fields(manifest: &mut Manifest, removed: &BTreeSet<Part>) {
    let (own, mut is_trimmed) = (manifest.reference(), false);
    for part in removed {
        let Part::Field(_, object, pointer) = part else { continue };
        // An empty list of rules has a meaning of its own, but for a pool.
        let is_last = |list: &str| {
            let items = manifest.object.pointer(list).and_then(Value::as_array);
            !list.ends_with("/requirements")
                && items.is_some_and(|it| it.iter().filter(|it| !it.is_null()).count() == 1)
        };
        if *object == own
            && !pointer.rsplit_once('/').is_some_and(|(list, _)| is_last(list))
            && let Some(field) = manifest.object.pointer_mut(pointer)
        {
            (*field, is_trimmed) = (Value::Null, true);
        }
    }
    if is_trimmed {
        manifest.object = without_nulls(manifest.object.take());
    }
}

fn trim_steps(steps: &mut Vec<Step>, removed: &BTreeSet<Part>) {
    steps.retain_mut(|step| match &mut step.action {
        Action::Apply(manifests) => {
            trim_objects(manifests, removed);
            !manifests.is_empty()
        }
        Action::Repeat(rounds) => {
            rounds.iter_mut().for_each(|round| trim_steps(&mut round.steps, removed));
            rounds.retain(|round| !round.steps.is_empty());
            !rounds.is_empty()
        }
        Action::Cloud(cloud) => {
            trim_cloud(cloud, removed);
            true
        }
        Action::Pin(pin) => is_kept(&pin.pod, removed),
        Action::Scale { target, .. } => !is_gone(target, removed),
        Action::Load(load) => !is_gone(&load.workload, removed),
        Action::Wait(_)
        | Action::Expect(_)
        | Action::Patch { .. }
        | Action::Delete { .. }
        | Action::Until { .. }
        | Action::Always { .. }
        | Action::Never { .. }
        | Action::Settle { .. }
        | Action::Phase(_)
        | Action::MeasureChurn
        | Action::Restart { .. }
        | Action::Upgrade { .. }
        | Action::SettleNodes { .. }
        | Action::Fault(_) => true,
    });
}

fn trim_cloud(cloud: &mut CloudPlan, removed: &BTreeSet<Part>) {
    let is_kept = |flavor: &Flavor| !removed.contains(&Part::Flavor(flavor.name.clone()));
    cloud.flavors.retain(is_kept);
    cloud.pool_flavors.retain(|name, flavors| {
        flavors.retain(is_kept);
        !flavors.is_empty() && !removed.contains(&pool(name))
    });
}

pub(crate) fn without_nulls(mut value: Value) -> Value {
    fn prune(value: &mut Value) {
        if let Some(fields) = value.as_object_mut() {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(prune);
        } else if let Some(items) = value.as_array_mut() {
            items.retain(|item| !item.is_null());
            items.iter_mut().for_each(prune);
        }
    }
    prune(&mut value);
    value
}
