//! What a plan asks of its cluster.

use std::collections::BTreeSet;

use churnlab_cluster::Needs;
use churnlab_scenario::{Action, Condition, Manifest, Plan, Probe, Subject, pod_path};

/// A kept cluster may be asked for anything.
pub(crate) fn of(plan: &Plan, keep: bool) -> Needs {
    let mut kinds: Vec<&str> = plan.manifests().map(|manifest| manifest.kind()).collect();
    kinds.extend(probed_kinds(&plan.criteria.symptom).chain(probed_kinds(&plan.criteria.expect)));
    for step in plan.all_steps() {
        match &step.action {
            // A patch may give a workload volumes.
            Action::Patch { targets, patch } if patch.to_string().contains("\"ephemeral\"") => {
                kinds.extend([&targets.kind, "PersistentVolumeClaim"])
            }
            Action::Patch { targets, .. } | Action::Delete { targets, .. } => {
                kinds.push(&targets.kind)
            }
            Action::Expect(conditions)
            | Action::Until { conditions, .. }
            | Action::Always { conditions, .. }
            | Action::Never { conditions, .. } => kinds.extend(probed_kinds(conditions)),
            _ => {}
        }
    }
    if plan.manifests().any(has_ephemeral_volume) {
        kinds.push("PersistentVolumeClaim");
    }
    Needs {
        admission: plan.kubernetes.admission.clone(),
        kinds: (!keep).then(|| kinds.into_iter().map(str::to_owned).collect()),
        pods: plan.expected_pods(),
        instance_types: instance_types(plan),
    }
}

fn instance_types(plan: &Plan) -> u32 {
    let pools = plan.manifests().filter(|it| it.kind() == "NodePool").map(Manifest::name);
    let offered =
        |pool| plan.cloud.pool_flavors.get(pool).unwrap_or(&plan.cloud.flavors).len() as u32;
    BTreeSet::from_iter(pools).into_iter().map(offered).sum()
}

fn has_ephemeral_volume(manifest: &Manifest) -> bool {
    let pod = pod_path(manifest.kind()).and_then(|path| manifest.object.pointer(path));
    let volumes = pod.and_then(|pod| pod["spec"]["volumes"].as_array());
    volumes.into_iter().flatten().any(|volume| volume["ephemeral"].is_object())
}

fn probed_kinds(conditions: &[Condition]) -> impl Iterator<Item = &str> {
    conditions.iter().filter_map(|condition| match &condition.subject {
        Subject::Probe(Probe::Objects { selection, .. }) => Some(selection.kind.as_str()),
        _ => None,
    })
}
