//! One variant of a scenario after merging and substitution: all that a run needs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use churnlab_catalog::{Flavor, Offering};
use churnlab_k8s::labels::{CAPACITY_TYPE, HOSTNAME, Labels, ZONE};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Action, CloudPlan, Criteria, Doubt, Facts, KarpenterOptions, Manifest, ObjectRef, Round, Step,
    Taint,
};

#[derive(Debug, Clone)]
pub struct Scenario {
    pub identity: Identity,
    pub plans: Vec<Plan>,
    /// Every file that was read, the scenario first.
    pub files: Vec<PathBuf>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    pub summary: String,
    pub links: Vec<String>,
    /// Of `--set` and the parsed content of the files, so the way they were saved does not matter.
    pub hash: String,
}

#[derive(Debug, Clone)]
pub struct Plan {
    pub identity: Identity,
    pub variant: String,
    /// What the variant changes, in the author's words. For a cure, the change to make in the real cluster.
    pub description: Option<String>,
    /// Its entry on each axis, if the scenario has a `matrix`.
    pub coordinates: Vec<Coordinate>,
    /// A hash that is equal for variants that make the same change under other variables.
    pub change: String,
    /// The earlier variants that are this one without some change, the nearest first.
    pub twins: Vec<String>,
    pub vars: BTreeMap<String, Value>,
    /// Seeds fault probabilities and boot jitter.
    pub seed: u64,
    /// The date and time of time zero, if the scenario sets one. See [`Plan::start_time`].
    pub start: Option<Timestamp>,
    pub karpenter: KarpenterPlan,
    pub kubernetes: KubernetesPlan,
    pub cloud: CloudPlan,
    pub nodes: Vec<FixedNode>,
    pub layout: Vec<StartingNode>,
    pub pods: PodLife,
    pub setup: Vec<Manifest>,
    /// The node classes that pools name, and that do not exist until a step applies them.
    pub missing_classes: BTreeSet<String>,
    pub steps: Vec<Step>,
    pub criteria: Criteria,
    /// What the scenario had to guess, and the answer depends on. Each is also among the notices.
    pub unknowns: Vec<String>,
    /// What this variant's change touches and the lab cannot try. Only `whatif` has any.
    pub doubts: Vec<Doubt>,
    /// The whole objects of a change, which the API server must accept before the run gets any part of them.
    pub to_validate: Vec<Manifest>,
    /// What was skipped or assumed while reading.
    pub notices: Vec<String>,
}

/// One entry of one axis of a `matrix`.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Coordinate {
    pub axis: String,
    pub name: String,
    pub description: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct KarpenterPlan {
    /// A release such as `v1.14.1`, or `latest`. Never a path: only the command line may name a checkout.
    pub version: String,
    pub feature_gates: BTreeMap<String, bool>,
    /// Flags by name, without the dashes.
    pub settings: BTreeMap<String, String>,
}

impl KarpenterPlan {
    /// Becomes the Karpenter that runs after a step.
    pub fn follow(&mut self, step: &Facts<'_>) {
        step.release.inspect(|release| self.version = (*release).to_owned());
        let Some(KarpenterOptions { feature_gates, settings }) = step.options else { return };
        feature_gates.as_ref().inspect(|gates| self.feature_gates.clone_from(gates));
        settings.as_ref().inspect(|settings| self.settings.clone_from(settings));
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct KubernetesPlan {
    /// `1.34` or `1.34.3`; none means the pinned default.
    pub version: Option<String>,
    /// The name of a shipped kind configuration.
    pub kind_config: Option<String>,
    /// Admission plugins to turn on.
    pub admission: Vec<String>,
    pub default_spreads: Vec<churnlab_k8s::DefaultSpread>,
}

/// A node that Karpenter does not own.
#[derive(Debug, Clone, PartialEq)]
pub struct FixedNode {
    pub name: String,
    pub flavor: Flavor,
    pub labels: Labels,
    pub taints: Vec<Taint>,
}

impl FixedNode {
    /// All that its Node has.
    pub fn node_labels(&self) -> Labels {
        let Self { name, flavor, labels: own, .. } = self;
        let in_its_zone = |it: &&Offering| own.get(ZONE).is_none_or(|zone| *zone == it.zone);
        let offering = flavor.offerings.iter().find(in_its_zone).cloned().unwrap_or_default();
        let mut labels = flavor.node_labels(&offering);
        // That label is Karpenter's, so this node has it only if its flavor says so.
        labels.remove(CAPACITY_TYPE);
        labels.extend(
            flavor.labels.get(CAPACITY_TYPE).map(|it| (CAPACITY_TYPE.to_owned(), it.clone())),
        );
        labels.insert(HOSTNAME.to_owned(), name.clone());
        labels.extend(own.clone());
        labels
    }
}

/// A node that Karpenter owns at time zero.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StartingNode {
    pub pool: String,
    pub flavor: String,
    pub zone: Option<String>,
    pub capacity_type: Option<String>,
    /// Its values of the labels for which its pool's requirements leave Karpenter a choice.
    pub labels: Labels,
    /// How many pods of each `setup` workload start here.
    pub pods: Vec<(ObjectRef, u32)>,
    /// How much of its pool's `expireAfter` has passed.
    pub age: Duration,
    /// It has Karpenter's `do-not-disrupt` annotation, whatever its pool says.
    pub do_not_disrupt: bool,
    pub cordoned: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PodLife {
    pub default: PodBehaviour,
    /// The first rule that matches a pod wins.
    pub rules: Vec<PodRule>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PodRule {
    /// The workload that owns the pod, or the pod itself. Its name may end in `*`.
    pub of: Option<ObjectRef>,
    pub labels: Labels,
    pub behaviour: PodBehaviour,
    /// File and line, for messages.
    pub origin: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PodBehaviour {
    /// From bound to Running.
    pub startup: Duration,
    /// From Running to Ready. None goes by the pod's probes.
    pub ready: Option<Duration>,
    /// From Running to finished, for a pod whose restart policy lets it finish. None runs forever.
    pub run: Option<Duration>,
    /// It finishes as Failed, or restarts if its policy is `OnFailure`.
    pub fails: bool,
    /// From deletion to gone, cut short by the pod's grace period.
    pub shutdown: Duration,
}

impl Plan {
    /// The plan of the `run`th repeat, counted from 1. Each has a seed, and so arrivals, of its own.
    pub fn for_run(&self, run: u32) -> Self {
        let mut plan = self.clone();
        if run > 1 {
            plan.seed = self.seed.wrapping_add(u64::from(run) - 1);
            redraw(&mut plan.steps, plan.seed);
        }
        plan
    }
}

fn redraw(steps: &mut [Step], seed: u64) {
    for step in steps {
        let Action::Repeat(rounds) = &mut step.action else { continue };
        let random = rounds.first().and_then(|round| round.random);
        let mut offsets = random.into_iter().flat_map(|random| random.offsets(seed));
        for Round { offset, steps, .. } in rounds {
            *offset = offsets.next().unwrap_or(*offset);
            redraw(steps, seed);
        }
    }
}
