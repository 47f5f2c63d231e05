//! How long and how large a run of a plan can be.

use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_k8s::kinds::{pod_path, pods_at_once};
use serde_json::json;

use crate::{Action, CloudPlan, Facts, Fault, KarpenterPlan, Manifest, Plan, Round, Step};

impl Plan {
    /// The longest that the steps can take in lab time, with every timeout running out.
    pub fn duration(&self) -> Duration {
        length_of(&self.steps)
    }

    /// A guess at how long the steps take, if each wait for rest lasts twice its quiet.
    pub fn usual_duration(&self) -> Duration {
        end_of(&self.steps, Duration::ZERO, &mut |_, Step { action, .. }| {
            let longest = action.facts().longest;
            if let Action::Settle { quiet, .. } | Action::SettleNodes { quiet, .. } = action {
                longest.min(quiet.saturating_mul(2))
            } else {
                longest
            }
        })
    }

    /// Every step but the repeats, with the time at which it begins if every timeout runs out.
    pub fn timed_steps(&self) -> Vec<(Duration, &Step)> {
        let mut all = Vec::new();
        end_of(&self.steps, Duration::ZERO, &mut |at, step| {
            all.push((at, step));
            step.action.facts().longest
        });
        all
    }

    /// Roughly the most workload pods at once: each workload at its largest, DaemonSets aside.
    pub fn expected_pods(&self) -> u64 {
        let mut largest = BTreeMap::new();
        for manifest in self.manifests().filter(|manifest| manifest.runs_for().is_none()) {
            let most = largest.entry((manifest.kind(), manifest.namespace(), manifest.name()));
            let most: &mut u64 = most.or_default();
            *most = pods_at_once(&manifest.object).max(*most);
        }
        // A replay scales each workload many times.
        let mut most_by_target = BTreeMap::new();
        for facts in self.facts() {
            let scaled = facts.scale.map(|(target, replicas)| (target.clone(), replicas.into()));
            let patched = facts.targets.zip(facts.patch).map(|(targets, patch)| {
                let object = json!({"kind": targets.kind, "spec": patch["spec"]});
                (targets.pattern(), pods_at_once(&object))
            });
            let Some((target, pods)) = scaled.or(patched) else { continue };
            let most: &mut u64 = most_by_target.entry(target).or_default();
            *most = pods.max(*most);
        }
        let autoscaled =
            self.autoscaled_peaks().into_iter().map(|(name, pods)| (name, pods.into()));
        for (target, pods) in most_by_target.into_iter().chain(autoscaled) {
            for ((kind, namespace, name), most) in &mut largest {
                if pod_path(kind).is_some() && target.matches(kind, namespace, name) {
                    *most = pods.max(*most);
                }
            }
        }
        largest.into_values().fold(self.replayed_jobs_at_once(), u64::saturating_add)
    }

    fn replayed_jobs_at_once(&self) -> u64 {
        let most_within = |step: &Step| {
            let Action::Repeat(rounds) = &step.action else { return 0 };
            let mut changes = Vec::new();
            for Round { offset, steps, .. } in rounds {
                let jobs = steps.iter().flat_map(|step| step.action.facts().manifests);
                let runs = jobs.filter_map(Manifest::runs_for);
                changes.extend(runs.flat_map(|run| [(*offset, 1), (*offset + run, -1)]));
            }
            changes.sort_unstable();
            let counts = changes.iter().scan(0_i64, |count, (_, change)| {
                *count += change;
                Some(*count)
            });
            counts.max().unwrap_or(0).unsigned_abs()
        };
        self.all_steps().into_iter().map(most_within).max().unwrap_or(0)
    }

    /// Every step in order, each `repeat` followed by the steps of its rounds.
    pub fn all_steps(&self) -> Vec<&Step> {
        all_of(&self.steps)
    }

    /// Every manifest of the setup and the steps, in order.
    pub fn manifests(&self) -> impl Iterator<Item = &Manifest> {
        self.setup.iter().chain(self.facts().flat_map(|facts| facts.manifests))
    }

    /// The cloud at time zero, and after each step that changes it.
    pub fn clouds(&self) -> impl Iterator<Item = &CloudPlan> {
        [&self.cloud].into_iter().chain(self.facts().filter_map(|facts| facts.cloud))
    }

    /// Those armed before time zero, and those of the steps.
    pub fn faults(&self) -> impl Iterator<Item = &Fault> {
        self.cloud.faults.iter().chain(self.facts().filter_map(|facts| facts.fault))
    }

    /// The releases of Karpenter that the steps start.
    pub fn upgrades(&self) -> impl Iterator<Item = &str> {
        self.facts().filter_map(|facts| facts.release)
    }

    /// The Karpenter that starts, and the one that runs after each restart.
    pub fn karpenters(&self) -> Vec<KarpenterPlan> {
        let mut all = vec![self.karpenter.clone()];
        for facts in self.facts().filter(|facts| facts.options.is_some()) {
            let mut next = all[all.len() - 1].clone();
            next.follow(&facts);
            all.push(next);
        }
        all
    }

    /// Of every step, in order.
    pub fn facts(&self) -> impl Iterator<Item = Facts<'_>> {
        self.all_steps().into_iter().map(|step| step.action.facts())
    }
}

/// Lists the steps in order, each `repeat` followed by the steps of its rounds.
pub fn all_of(steps: &[Step]) -> Vec<&Step> {
    let mut all = Vec::new();
    collect(steps, &mut all);
    all
}

fn collect<'a>(steps: &'a [Step], all: &mut Vec<&'a Step>) {
    for step in steps {
        all.push(step);
        if let Action::Repeat(rounds) = &step.action {
            rounds.iter().for_each(|round| collect(&round.steps, all));
        }
    }
}

/// With every timeout running out.
pub fn length_of(steps: &[Step]) -> Duration {
    end_of(steps, Duration::ZERO, &mut |_, step| step.action.facts().longest)
}

fn end_of<'a>(
    steps: &'a [Step],
    start: Duration,
    length: &mut dyn FnMut(Duration, &'a Step) -> Duration,
) -> Duration {
    steps.iter().fold(start, |now, step| {
        let Action::Repeat(rounds) = &step.action else {
            return now.saturating_add(length(now, step));
        };
        rounds.iter().fold(now, |end, round| {
            end_of(&round.steps, end.max(now.saturating_add(round.offset)), length)
        })
    })
}
