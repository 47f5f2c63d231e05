//! Fewer replicas, and less time.

use std::time::Duration;

use churnlab_k8s::kinds::count_keys;
use churnlab_plan::{Action, Manifest, Plan, for_each_action};

/// Shorter waits save nothing worth a run.
const SHORTEST_WAIT: Duration = Duration::from_secs(10);

pub(super) fn with_replicas(plan: &Plan, fewer: fn(u64) -> u64) -> Plan {
    let lower = |count: u64| fewer(count).min(count);
    let resize = |manifest: &mut Manifest| {
        for key in count_keys(manifest.kind()) {
            if let Some(written) = manifest.object.pointer_mut(&format!("/spec/{key}"))
                && let Some(count) = written.as_u64()
            {
                *written = lower(count).into();
            }
        }
    };
    let mut plan = plan.clone();
    // The layout counts on the pods that it places.
    let placed: Vec<_> = plan.layout.iter().flat_map(|node| &node.pods).collect();
    let is_placed = |it: &Manifest| {
        placed.iter().any(|(workload, _)| workload.matches(it.kind(), it.namespace(), it.name()))
    };
    plan.setup.iter_mut().filter(|manifest| !is_placed(manifest)).for_each(resize);
    for_each_action(&mut plan.steps, &mut |action| match action {
        Action::Apply(manifests) => manifests.iter_mut().for_each(resize),
        Action::Scale { replicas, .. } => *replicas = lower((*replicas).into()) as u32,
        Action::Wait(_)
        | Action::Expect(_)
        | Action::Patch { .. }
        | Action::Delete { .. }
        | Action::Until { .. }
        | Action::Always { .. }
        | Action::Never { .. }
        | Action::Settle { .. }
        | Action::Repeat(_)
        | Action::Phase(_)
        | Action::MeasureChurn
        | Action::Restart { .. }
        | Action::Upgrade { .. }
        | Action::SettleNodes { .. }
        | Action::Load(_)
        | Action::Cloud(_)
        | Action::Fault(_)
        | Action::Pin(_) => {}
    });
    plan
}

pub(super) fn with_half_the_time(plan: &Plan) -> Plan {
    let mut plan = plan.clone();
    for_each_action(&mut plan.steps, &mut |action| match action {
        Action::Wait(period) | Action::Always { period, .. } | Action::Never { period, .. }
            if *period >= 2 * SHORTEST_WAIT =>
        {
            *period = Duration::from_secs(period.as_secs() / 2);
        }
        Action::Repeat(rounds) => rounds.truncate(rounds.len().div_ceil(2)),
        Action::Apply(_)
        | Action::Wait(_)
        | Action::Expect(_)
        | Action::Scale { .. }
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
        | Action::Load(_)
        | Action::Cloud(_)
        | Action::Fault(_)
        | Action::Pin(_) => {}
    });
    plan
}
