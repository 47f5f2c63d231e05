//! The small changes that can be made to a scenario. They come from the table of fields, and know no particular bug.

mod additions;
mod amend;
mod clues;
mod lever;
mod path;
mod provider;
mod table;
mod values;

use churnlab_k8s::Quantity;
use churnlab_k8s::kinds::pod_path;
use churnlab_plan::Plan;
use churnlab_scenario::Amended;
use serde_json::json;

use crate::predict::{Error, Model, Outcome};
pub use additions::{ghosts, other_flavors, placeholders};
pub use amend::{amendment, commands, is_immutable};
pub use clues::{Clues, Suspicion};
pub use lever::{Lever, Reach};
pub use path::Path;
pub use provider::{Build, of_karpenter, true_figures};

/// No other object names one of these, and none of them is work.
const REMOVABLE: [&str; 5] =
    ["NodePool", "NodeOverlay", "PodDisruptionBudget", "LimitRange", "ResourceQuota"];

/// Lists every lever, in the order in which to try them.
pub fn all(subject: &Amended, build: &Build, clues: &Clues) -> Result<Vec<Lever>, Error> {
    let Amended { plan, objects, .. } = subject;
    let oldest = plan.layout.iter().map(|node| node.age).max().unwrap_or_default();
    let pools = objects.keys().filter(|name| name.kind == "NodePool").count();
    let mut levers = provider::of_provider(subject);
    levers.extend(provider::of_karpenter(plan, build));
    for (name, object) in objects {
        levers.extend(table::levers(name, object, plan.duration() + oldest));
        if REMOVABLE.contains(&name.kind.as_str()) && (name.kind != "NodePool" || pools > 1) {
            levers.push(Lever::deleting(name, object["spec"].clone()));
        }
    }
    for lever in additions::levers(subject, &Model::of(plan)?, clues) {
        if levers.iter().all(|known| known.edits != lever.edits) {
            levers.push(lever);
        }
    }
    levers.sort_by_cached_key(|lever| (clues.suspicion(lever), lever.reach));
    Ok(levers)
}

/// Resizes a workload that loops so that it would fit a node as the cluster is, but not after the change. Returns None if arithmetic knows no such size.
pub fn into_new_gap(subject: &Amended, changed: &Plan) -> Option<Lever> {
    const MEBIBYTE: i128 = 1000 << 20;
    let (before, after) = (Model::of(&subject.plan).ok()?.gaps(), Model::of(changed).ok()?.gaps());
    let victims = before.iter().filter_map(|gap| {
        Some((gap, gap.workloads.iter().find(|victim| victim.outcome == Outcome::Loops)?))
    });
    // The new gap may open on another flavor of the pool than the one that loops now.
    let own = victims.clone();
    let others = victims.flat_map(|(looping, victim)| {
        before.iter().filter(move |gap| gap.pool == looping.pool).map(move |gap| (gap, victim))
    });
    own.chain(others).find_map(|(old, victim)| {
        let new = after.iter().find(|gap| (&gap.pool, &gap.flavor) == (&old.pool, &old.flavor))?;
        let (resource, size) = ["memory", "cpu"].into_iter().find_map(|resource| {
            let (fitted, range) = (old.ranges.get(resource)?.above, new.ranges.get(resource)?);
            let middle = (range.above.max(Quantity::ZERO) + fitted.min(range.up_to)).millis() / 2;
            let size = Quantity::from_millis(if resource == "memory" {
                middle - middle % MEBIBYTE
            } else {
                middle
            });
            (size > range.above && size <= fitted).then_some((resource, size))
        })?;
        let (name, object) =
            subject.objects.iter().find(|(name, _)| name.to_string() == victim.workload)?;
        let container = Path::of(pod_path(&name.kind)?).key("spec").key("containers").item(0);
        let path = container.key("resources").key("requests").key(resource);
        let description = format!("a pod of {name} that asks for {size} of {resource}");
        Some(
            Lever::setting(name, object, &path, json!(size), Reach::FewerResources)
                .called("resized-pod", description),
        )
    })
}
