//! What a plan asks of its cluster.

use churnlab_cluster::Needs;
use churnlab_scenario::{Action, Condition, Plan, Probe, Subject};

/// A kept cluster may be asked for anything.
pub(crate) fn of(plan: &Plan, keep: bool) -> Needs {
    let mut kinds: Vec<&str> = plan.manifests().map(|manifest| manifest.kind()).collect();
    kinds.extend(probed_kinds(&plan.criteria.symptom).chain(probed_kinds(&plan.criteria.expect)));
    for step in plan.all_steps() {
        match &step.action {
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
    Needs {
        kinds: (!keep).then(|| kinds.into_iter().map(str::to_owned).collect()),
        pods: plan.expected_pods(),
    }
}

fn probed_kinds(conditions: &[Condition]) -> impl Iterator<Item = &str> {
    conditions.iter().filter_map(|condition| match &condition.subject {
        Subject::Probe(Probe::Objects { selection, .. }) => Some(selection.kind.as_str()),
        _ => None,
    })
}
