//! The details of a plan that a bug may need: its optional fields, faults and options, each with the part that holds it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use churnlab_fields::{Treatment, Type, record};
use churnlab_k8s::kinds::Kind;
use churnlab_k8s::labels::{AWS_NODE_CLASS, INITIALIZED, POOL, REGISTERED};
use churnlab_plan::{Action, Manifest, Plan, Provider};
use serde_json::Value;

use crate::basics::is_basic;
use crate::parts::Part;

/// Karpenter treats each of these in a way of its own.
const NOTABLE_LABELS: [&str; 4] = [AWS_NODE_CLASS, INITIALIZED, POOL, REGISTERED];
/// A bug in the handling of one of these values is seldom one of the others.
const NOTABLE_CHOICES: [&str; 4] =
    ["consolidationPolicy", "effect", "operator", "whenUnsatisfiable"];

pub(crate) struct Detail {
    /// Such as `PodSpec.nodeSelector`. The first item of a list has none.
    pub(crate) name: Option<String>,
    /// The plan loses the detail with this part. None if it cannot lose it.
    pub(crate) part: Option<Part>,
}

pub(crate) fn details(plan: &Plan) -> Vec<Detail> {
    let mut all = Vec::new();
    let mut add = |name: &str, part| all.push(Detail { name: Some(name.to_owned()), part });
    for (index, fault) in plan.cloud.faults.iter().enumerate() {
        add(fault.effect.name(), Some(Part::Fault(index)));
    }
    for (index, step) in plan.steps.iter().enumerate() {
        let repeated = if let Action::Repeat(rounds) = &step.action { &rounds[..] } else { &[] };
        for step in repeated.iter().flat_map(|round| &round.steps).chain([step]) {
            if let Action::Fault(fault) = &step.action {
                add(fault.effect.name(), Some(Part::Step(index)));
            } else if matches!(step.action, Action::Restart { .. }) {
                add("restart", Some(Part::Step(index)));
            }
        }
    }
    for option in plan.karpenter.feature_gates.keys().chain(plan.karpenter.settings.keys()) {
        add(option, Some(Part::Option(option.clone())));
    }
    // A bug that shows with the lab's provider is one of the core, which any provider has.
    if plan.cloud.provider != Provider::default() {
        add(plan.cloud.provider.profile().name, None);
    }
    all.extend(details_of_objects(plan.manifests()));
    all
}

pub(crate) fn details_of_objects<'a>(manifests: impl Iterator<Item = &'a Manifest>) -> Vec<Detail> {
    let mut all = Vec::new();
    manifests.for_each(|manifest| Walk { manifest, details: &mut all }.object());
    all
}

/// For each named detail, the parts that hold it. The smallest cut comes first, as it is the least likely to end another bug too.
pub(crate) fn cuts(all: &[Detail], names: &BTreeSet<String>) -> Vec<BTreeSet<Part>> {
    let parts_with = |name: &String| {
        let named = all.iter().filter(|detail| detail.name.as_ref() == Some(name));
        named.map(|detail| detail.part.clone()).collect::<Option<BTreeSet<_>>>()
    };
    let smallness = |part: &Part| match part {
        Part::Field(depth, ..) => *depth,
        Part::Option(_) | Part::Fault(_) | Part::Step(_) => usize::MAX,
        Part::Object(_) | Part::Flavor(_) | Part::FixedNode(_) | Part::StartingNode(_) => 0,
    };
    let mut cuts: Vec<_> = names.iter().filter_map(parts_with).collect();
    cuts.sort_by_key(|parts| (Reverse(parts.iter().map(smallness).min()), parts.len()));
    cuts
}

/// The names of the plan's details.
pub fn ingredients(plan: &Plan) -> BTreeSet<String> {
    details(plan).into_iter().filter_map(|detail| detail.name).collect()
}

struct Walk<'a> {
    manifest: &'a Manifest,
    details: &'a mut Vec<Detail>,
}

impl Walk<'_> {
    fn object(&mut self) {
        let (kind, manifest) = (self.manifest.kind(), self.manifest);
        // Which controller makes a pod is of little account, unless it makes one for each node.
        let makes_pods =
            Kind::find(kind).is_some_and(|it| it.workload.is_some()) && kind != "DaemonSet";
        if !makes_pods
            && kind != "NodePool"
            && record(kind).iter().any(|field| field.name != "metadata")
        {
            self.add(Some(kind.to_owned()), "");
        }
        self.record(&manifest.object, kind, "", "");
    }

    /// An empty pointer stands for the whole object.
    fn add(&mut self, name: Option<String>, pointer: &str) {
        let object = self.manifest.reference();
        let part = match pointer {
            "" => Part::Object(object),
            _ => Part::Field(pointer.matches('/').count(), object, pointer.to_owned()),
        };
        self.details.push(Detail { name, part: Some(part) });
    }

    /// `holder` points to the nearest value around this one that can be taken out.
    fn record(&mut self, value: &Value, name: &str, pointer: &str, holder: &str) {
        for field in record(name).iter().filter(|field| field.treatment == Treatment::Honoured) {
            let Some(value) = value.get(field.name) else { continue };
            let (here, row) =
                (format!("{pointer}/{}", field.name), format!("{name}.{}", field.name));
            let holder = if is_basic(name, field.name) { holder } else { &here };
            if holder == here {
                self.add(Some(row.clone()), &here);
            }
            match (&field.of, value) {
                (Type::Record("LabelSelector" | "NodeClassReference"), _) => {}
                (Type::Record(inner), _) => self.record(value, inner, &here, holder),
                (Type::List(item), Value::Array(items)) => {
                    let Type::Record(inner) = **item else { continue };
                    for (index, item) in items.iter().enumerate() {
                        let at = format!("{here}/{index}");
                        // Only a pool's requirements may be empty.
                        let may_go = items.len() > 1 || inner == "Requirement";
                        if may_go {
                            self.add((index > 0).then(|| format!("{row}[several]")), &at);
                        }
                        self.record(item, inner, &at, if may_go { &at } else { holder });
                    }
                }
                (Type::Map(_), Value::Object(entries)) => {
                    for key in entries.keys().filter(|key| is_notable_entry(field.name, key)) {
                        let at = format!("{here}/{}", key.replace('~', "~0").replace('/', "~1"));
                        self.add(Some(format!("{row}[{key}]")), &at);
                    }
                }
                (Type::Text, Value::String(key))
                    if NOTABLE_LABELS.contains(&key.as_str()) && name != "Requirement" =>
                {
                    self.add(Some(format!("{row}={key}")), holder);
                }
                (Type::OneOf(_), Value::String(word))
                    if NOTABLE_CHOICES.contains(&field.name)
                        && name != "Toleration"
                        && word != "In" =>
                {
                    self.add(Some(format!("{row}={word}")), holder);
                }
                _ => {}
            }
        }
    }
}

fn is_notable_entry(field: &str, key: &str) -> bool {
    match field {
        "annotations" => key.starts_with("karpenter.sh/"),
        "limits" | "requests" => !["cpu", "memory"].contains(&key),
        "nodeSelector" => NOTABLE_LABELS.contains(&key),
        _ => false,
    }
}
