//! The "ghost": a DaemonSet for each pool that requests what Karpenter overestimates, so that Karpenter subtracts it.

use std::collections::BTreeMap;

use churnlab_k8s::labels::POOL;
use churnlab_k8s::{Resources, amount};
use churnlab_plan::{Manifest, Plan};
use serde::Serialize;
use serde_json::{Value, json};

use crate::predict::{Error, Gap, Model, unhostable};

/// It runs nothing.
pub const IDLE_IMAGE: &str = "registry.k8s.io/pause:3.10";

/// Whether a ghost's pods get a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    /// They take real room too, which moves the gap to smaller pods.
    Scheduled,
    /// They name a scheduler that does not exist.
    Unscheduled,
}

/// The ghosts that close some gaps, and what they leave.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Remedy {
    /// Their pods are never scheduled.
    pub daemon_sets: Vec<Value>,
    pub gaps: Vec<Gap>,
    pub gaps_if_scheduled: Vec<Gap>,
    /// The workloads that are then too large for anything.
    pub unhostable: Vec<String>,
}

impl Remedy {
    /// None if no DaemonSet can close any of the gaps.
    pub fn of(plan: &Plan, gaps: &[Gap]) -> Result<Option<Self>, Error> {
        let mut widths = smallest_by_pool(gaps);
        widths.extend(widest_by_pool(gaps));
        if widths.is_empty() {
            return Ok(None);
        }
        let [unscheduled, scheduled] =
            [Presence::Unscheduled, Presence::Scheduled].map(|presence| {
                let mut haunted = plan.clone();
                let ghosts = daemon_sets(plan, &widths, presence).into_iter();
                haunted
                    .setup
                    .extend(ghosts.map(|object| Manifest { object, origin: "the ghost".into() }));
                haunted
            });
        let before = unhostable(plan)?;
        Ok(Some(Self {
            daemon_sets: daemon_sets(plan, &widths, Presence::Unscheduled),
            gaps: Model::of(&unscheduled)?.gaps(),
            gaps_if_scheduled: Model::of(&scheduled)?.gaps(),
            unhostable: unhostable(&unscheduled)?
                .into_keys()
                .filter(|it| !before.contains_key(it))
                .collect(),
        }))
    }
}

/// A DaemonSet can request it on every node.
fn can_request(resource: &str) -> bool {
    resource != "pods" && !resource.contains('/')
}

/// Of the gaps that some workload falls in, and of the resources that it is short of.
pub fn widest_by_pool(gaps: &[Gap]) -> BTreeMap<&str, Resources> {
    let mut widths: BTreeMap<&str, Resources> = BTreeMap::new();
    for gap in gaps {
        for (name, range) in &gap.ranges {
            let is_short = gap.workloads.iter().any(|it| amount(&it.requests, name) > range.above);
            if is_short && can_request(name) {
                let widest = widths.entry(&gap.pool).or_default().entry(name.clone()).or_default();
                *widest = range.width().max(*widest);
            }
        }
    }
    widths
}

/// Where no workload says which gap matters, that of the smallest flavor, which a wider ghost would make useless.
/// A sliver of disk, as most AWS nodes lack, is worth no ghost.
fn smallest_by_pool(gaps: &[Gap]) -> BTreeMap<&str, Resources> {
    let mut gaps = Vec::from_iter(
        gaps.iter().filter(|gap| gap.ranges.keys().any(|it| it == "memory" || it == "cpu")),
    );
    gaps.sort_by_key(|gap| {
        let memory = gap.ranges.get("memory").map(|range| range.above);
        std::cmp::Reverse((memory.is_none(), memory))
    });
    let widths = |gap: &Gap| {
        let ranges = gap.ranges.iter().filter(|(name, _)| can_request(name));
        ranges.map(|(name, range)| (name.clone(), range.width())).collect()
    };
    gaps.into_iter().map(|gap| (gap.pool.as_str(), widths(gap))).collect()
}

/// They add to any ghosts that the plan has already.
pub fn daemon_sets(
    plan: &Plan,
    widths: &BTreeMap<&str, Resources>,
    presence: Presence,
) -> Vec<Value> {
    let is_taken =
        |name: &String| plan.manifests().any(|it| it.kind() == "DaemonSet" && it.name() == name);
    let daemon_set = |(pool, requests): (&&str, &Resources)| {
        let mut apps =
            (1..).map(|n| if n == 1 { "ghost".to_owned() } else { format!("ghost-{n}") });
        let app = apps.find(|app| !is_taken(&format!("{app}-{pool}"))).unwrap_or_default();
        let labels = json!({"app": app, "pool": pool});
        let mut spec = json!({
            "nodeSelector": {POOL: pool},
            "tolerations": [{"operator": "Exists"}],
            "priorityClassName": "system-node-critical",
            "containers": [{"name": "idle", "image": IDLE_IMAGE, "resources": {"requests": requests}}],
        });
        if presence == Presence::Unscheduled {
            spec["schedulerName"] = "never-scheduled".into();
        }
        json!({
            "apiVersion": "apps/v1",
            "kind": "DaemonSet",
            "metadata": {"name": format!("{app}-{pool}"), "namespace": "kube-system"},
            "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}},
        })
    };
    widths.iter().map(daemon_set).collect()
}
