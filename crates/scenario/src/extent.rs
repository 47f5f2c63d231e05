//! How long and how large a run of a plan can be.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;

use crate::{Action, Manifest, Plan, Step, pod_path, pods_at_once};

impl Plan {
    /// The longest that the steps can take in lab time, with every timeout running out.
    pub fn duration(&self) -> Duration {
        end_of(&self.steps, Duration::ZERO)
    }

    /// Roughly the most workload pods at once: each workload at its largest, DaemonSets aside.
    pub fn expected_pods(&self) -> u64 {
        let mut largest = BTreeMap::new();
        for manifest in self.manifests() {
            let most = largest.entry((manifest.kind(), manifest.namespace(), manifest.name()));
            let most: &mut u64 = most.or_default();
            *most = pods_at_once(&manifest.object).max(*most);
        }
        for step in self.all_steps() {
            let (target, pods) = match &step.action {
                Action::Scale { target, replicas } => (target.clone(), (*replicas).into()),
                Action::Patch { targets, patch } => {
                    let patched = json!({"kind": targets.kind, "spec": patch["spec"]});
                    (targets.pattern(), pods_at_once(&patched))
                }
                _ => continue,
            };
            for ((kind, namespace, name), most) in &mut largest {
                if pod_path(kind).is_some() && target.matches(kind, namespace, name) {
                    *most = pods.max(*most);
                }
            }
        }
        largest.into_values().fold(0, u64::saturating_add)
    }

    /// Every step in order, each `repeat` followed by the steps of its rounds.
    pub fn all_steps(&self) -> Vec<&Step> {
        let mut all = Vec::new();
        collect(&self.steps, &mut all);
        all
    }

    /// Every manifest of the setup and the steps, in order.
    pub fn manifests(&self) -> impl Iterator<Item = &Manifest> {
        let applied = self.all_steps().into_iter().flat_map(|step| match &step.action {
            Action::Apply(manifests) => manifests.as_slice(),
            Action::Pin(pin) => std::slice::from_ref(&pin.pod),
            _ => &[],
        });
        self.setup.iter().chain(applied)
    }
}

fn collect<'a>(steps: &'a [Step], all: &mut Vec<&'a Step>) {
    for step in steps {
        all.push(step);
        if let Action::Repeat(rounds) = &step.action {
            rounds.iter().for_each(|round| collect(&round.steps, all));
        }
    }
}

fn end_of(steps: &[Step], start: Duration) -> Duration {
    steps.iter().fold(start, |now, step| match &step.action {
        Action::Wait(length)
        | Action::Until { timeout: length, .. }
        | Action::Settle { timeout: length, .. }
        | Action::Always { period: length, .. }
        | Action::Never { period: length, .. } => now.saturating_add(*length),
        Action::Restart { down, mid_launch } => {
            now.saturating_add(*down + mid_launch.unwrap_or_default())
        }
        Action::Repeat(rounds) => rounds.iter().fold(now, |end, round| {
            end_of(&round.steps, end.max(now.saturating_add(round.offset)))
        }),
        _ => now,
    })
}
