//! The cluster as it is, the provider's fix, and what an operator can do about a gap without that.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_explore::predict::Gap;
use churnlab_scenario::labels::{AWS_MEMORY, FLAVOR, POOL};
use churnlab_scenario::{Resources, Unit, amount};
use churnlab_text::listed;
use serde_json::{Value, json};

use crate::dump::Dump;
use crate::fleet::Launchable;
use crate::manifests::{documents, requirements};
use crate::notes::SHOWN;
use crate::slim::IMAGE;

pub(crate) struct Variant {
    pub(crate) overrides: Value,
    /// A file to apply as the run starts, and its text.
    pub(crate) file: Option<(String, String)>,
}

/// A DaemonSet per pool that requests the widest gap, so that Karpenter subtracts it.
struct Ghost {
    name: &'static str,
    scheduler: Option<&'static str>,
    catch: &'static str,
}

const GHOSTS: [Ghost; 2] = [
    Ghost {
        name: "ghost",
        scheduler: None,
        catch: "Its pods take real room too, so smaller pods may loop instead.",
    },
    Ghost {
        name: "unscheduled-ghost",
        scheduler: Some("never-scheduled"),
        catch: "It names a scheduler that does not exist, so it takes no room, and leaves a Pending pod per node.",
    },
];

impl From<Value> for Variant {
    fn from(overrides: Value) -> Self {
        Self { overrides, file: None }
    }
}

/// A workaround applies if it bears on a gap that some workload falls in.
pub(crate) fn applicable(dump: &Dump, launchable: &Launchable<'_>, gaps: &[Gap]) -> Vec<Variant> {
    let harmful: Vec<_> = gaps.iter().filter(|gap| !gap.workloads.is_empty()).collect();
    let baseline = json!({"name": "baseline", "description": "The cluster as it is."});
    let mut variants = vec![baseline.into(), patched(&harmful).into()];
    let widths = widest_by_pool(&harmful);
    if !widths.is_empty() {
        variants.extend(GHOSTS.iter().map(|ghost| ghost.variant(&widths)));
    }
    variants.extend(other_flavors(dump, launchable, &harmful).map(Variant::from));
    variants.extend(vm_overhead(launchable, &harmful).map(Variant::from));
    variants
}

fn patched(gaps: &[&Gap]) -> Value {
    let excess = |gap: &&Gap| {
        let size = Unit::Bytes.format(gap.ranges.get("memory")?.width().as_f64());
        Some(format!("{size} less memory for {}", gap.flavor))
    };
    let excesses = Vec::from_iter(BTreeSet::from_iter(gaps.iter().filter_map(excess)));
    let figures =
        if excesses.is_empty() { String::new() } else { format!(": {}", listed(&excesses, SHOWN)) };
    let description =
        format!("Make the provider advertise the allocatable that its Nodes report{figures}.");
    json!({"name": "patched", "description": description, "cloud": {"advertise": "actual"}})
}

/// Of the resources that some workload is short of, and that a DaemonSet can request on every node.
fn widest_by_pool<'a>(gaps: &[&'a Gap]) -> BTreeMap<&'a str, Resources> {
    let mut widths: BTreeMap<&str, Resources> = BTreeMap::new();
    for gap in gaps {
        for (name, range) in &gap.ranges {
            let is_short = gap.workloads.iter().any(|it| amount(&it.requests, name) > range.above);
            if is_short && name != "pods" && !name.contains('/') {
                let widest = widths.entry(&gap.pool).or_default().entry(name.clone()).or_default();
                *widest = range.width().max(*widest);
            }
        }
    }
    widths
}

impl Ghost {
    fn variant(&self, widths: &BTreeMap<&str, Resources>) -> Variant {
        let Self { name, catch, .. } = self;
        let path = format!("workarounds/{name}.yaml");
        let description = format!(
            "Apply {path}: a DaemonSet that requests what Karpenter overestimates. {catch}"
        );
        let sets = Vec::from_iter(widths.iter().map(|(pool, width)| self.daemon_set(pool, width)));
        Variant {
            overrides: json!({"name": name, "description": description}),
            file: Some((path, documents(&sets))),
        }
    }

    fn daemon_set(&self, pool: &str, requests: &Resources) -> Value {
        let labels = json!({"app": "ghost", "pool": pool});
        let mut spec = json!({
            "nodeSelector": {POOL: pool},
            "tolerations": [{"operator": "Exists"}],
            "priorityClassName": "system-node-critical",
            "containers": [{"name": "idle", "image": IMAGE, "resources": {"requests": requests}}],
        });
        if let Some(scheduler) = self.scheduler {
            spec["schedulerName"] = scheduler.into();
        }
        json!({
            "apiVersion": "apps/v1",
            "kind": "DaemonSet",
            "metadata": {"name": format!("ghost-{pool}"), "namespace": "kube-system"},
            "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}},
        })
    }
}

/// Takes the flavors that workloads fall foul of out of the pools that loop, unless that would leave one with none.
fn other_flavors(dump: &Dump, launchable: &Launchable<'_>, gaps: &[&Gap]) -> Option<Value> {
    let pools: BTreeSet<_> = gaps.iter().filter(|it| it.loops()).map(|it| &it.pool).collect();
    let (mut patch, mut changes) = (json!({}), Vec::new());
    for pool in pools {
        let flavors: Vec<_> =
            gaps.iter().filter(|it| it.pool == *pool).map(|it| it.flavor.as_str()).collect();
        if flavors.len() == launchable.get(pool.as_str())?.len() {
            return None;
        }
        let mut requirements = requirements(dump.get("NodePool", pool)?);
        requirements.push(json!({"key": FLAVOR, "operator": "NotIn", "values": flavors}));
        patch[format!("NodePool/{pool}")] =
            json!({"spec": {"template": {"spec": {"requirements": requirements}}}});
        changes.push(format!("`{FLAVOR} NotIn [{}]` to NodePool {pool}", flavors.join(", ")));
    }
    let description = format!("Add the requirement {}.", changes.join(", and "));
    (!changes.is_empty())
        .then(|| json!({"name": "other-flavors", "description": description, "patch": patch}))
}

/// The AWS provider's allowance for the hypervisor, raised until it covers the smallest real node.
fn vm_overhead(launchable: &Launchable<'_>, gaps: &[&Gap]) -> Option<Value> {
    let needed = |gap: &&Gap| {
        let flavor = launchable.get(gap.pool.as_str())?.iter().find(|it| it.name == gap.flavor)?;
        let sold = flavor.labels.get(AWS_MEMORY)?.parse::<f64>().ok()? * f64::from(1 << 20);
        let honest =
            amount(&flavor.advertised.capacity, "memory") - gap.ranges.get("memory")?.width();
        Some(1.0 - honest.as_f64() / sold)
    };
    let share = (gaps.iter().filter_map(needed).max_by(f64::total_cmp)? * 1000.0).ceil() / 1000.0;
    let description = format!("Set VM_MEMORY_OVERHEAD_PERCENT={share} on the AWS provider.");
    let cloud = json!({"vmMemoryOverheadPercent": share});
    (0.0..1.0)
        .contains(&share)
        .then(|| json!({"name": "vm-overhead", "description": description, "cloud": cloud}))
}
