//! What an operator can do about a gap without a new release of the provider.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_explore::predict::{Gap, Outcome};
use churnlab_scenario::{Plan, Quantity, amount};
use serde_json::{Value, json};

use crate::dump::Dump;
use crate::json::{FLAVOR, POOL, items};
use crate::slim::IMAGE;

const AWS_MEMORY: &str = "karpenter.k8s.aws/instance-memory";

pub(crate) struct Workaround {
    /// The variant, without its steps.
    pub(crate) variant: Value,
    /// A file to apply as the run starts, and its objects.
    pub(crate) manifests: Option<(String, Vec<Value>)>,
}

/// Those that bear on a gap that some workload falls in.
pub(crate) fn applicable(dump: &Dump, plan: &Plan, gaps: &[Gap]) -> Vec<Workaround> {
    let harmful: Vec<_> = gaps.iter().filter(|gap| !gap.workloads.is_empty()).collect();
    if harmful.is_empty() {
        return Vec::new();
    }
    let ghosts = [false, true].into_iter().filter_map(|unscheduled| ghost(&harmful, unscheduled));
    ghosts.chain(exclusion(dump, &harmful)).chain(vm_overhead(plan, &harmful)).collect()
}

/// A DaemonSet per pool that requests the widest gap, so that Karpenter subtracts it.
fn ghost(gaps: &[&Gap], unscheduled: bool) -> Option<Workaround> {
    let mut sizes: BTreeMap<&str, BTreeMap<&str, Quantity>> = BTreeMap::new();
    for gap in gaps {
        for (resource, range) in
            gap.ranges.iter().filter(|(name, _)| *name != "pods" && !name.contains('/'))
        {
            if gap.workloads.iter().any(|it| amount(&it.requests, resource) > range.above) {
                let size = sizes.entry(&gap.pool).or_default().entry(resource).or_default();
                *size = (*size).max(range.up_to - range.above);
            }
        }
    }
    let daemon_set = |(pool, requests): (&&str, &BTreeMap<&str, Quantity>)| {
        let labels = json!({"app": "ghost", "pool": pool});
        let mut spec = json!({
            "nodeSelector": {POOL: pool},
            "tolerations": [{"operator": "Exists"}],
            "priorityClassName": "system-node-critical",
            "containers": [{"name": "idle", "image": IMAGE, "resources": {"requests": requests}}],
        });
        if unscheduled {
            spec["schedulerName"] = "never-scheduled".into();
        }
        json!({
            "apiVersion": "apps/v1",
            "kind": "DaemonSet",
            "metadata": {"name": format!("ghost-{pool}"), "namespace": "kube-system"},
            "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}},
        })
    };
    let (name, catch) = match unscheduled {
        true => (
            "unscheduled-ghost",
            "It names a scheduler that does not exist, so it takes no room, and leaves a Pending pod per node.",
        ),
        false => ("ghost", "Its pods take real room too, so smaller pods may loop instead."),
    };
    let file = format!("workarounds/{name}.yaml");
    let description =
        format!("Apply {file}: a DaemonSet that requests what Karpenter overestimates. {catch}");
    (!sizes.is_empty()).then(|| Workaround {
        variant: json!({"name": name, "description": description}),
        manifests: Some((file, sizes.iter().map(daemon_set).collect())),
    })
}

/// Takes the flavors that workloads fall foul of out of the pools that loop.
fn exclusion(dump: &Dump, gaps: &[&Gap]) -> Option<Workaround> {
    let loops = |gap: &&&Gap| gap.workloads.iter().any(|it| it.outcome != Outcome::AtRisk);
    let pools: BTreeSet<_> = gaps.iter().filter(loops).map(|gap| gap.pool.as_str()).collect();
    let (mut patch, mut changes) = (json!({}), Vec::new());
    for pool in pools {
        let flavors: Vec<_> =
            gaps.iter().filter(|it| it.pool == pool).map(|it| it.flavor.as_str()).collect();
        let template = &dump.get("NodePool", "", pool)?["spec"]["template"];
        let mut requirements = items(&template["spec"]["requirements"]).to_vec();
        requirements.iter_mut().for_each(|it| crate::json::remove(it, "", &["minValues"]));
        requirements.push(json!({"key": FLAVOR, "operator": "NotIn", "values": flavors}));
        patch[format!("NodePool/{pool}")] =
            json!({"spec": {"template": {"spec": {"requirements": requirements}}}});
        changes.push(format!("`{FLAVOR} NotIn [{}]` to NodePool {pool}", flavors.join(", ")));
    }
    let description = format!("Add the requirement {}.", changes.join(", and "));
    (!changes.is_empty()).then(|| Workaround {
        variant: json!({"name": "other-flavors", "description": description, "patch": patch}),
        manifests: None,
    })
}

/// The AWS provider's allowance for the hypervisor, raised until it covers the smallest real node.
fn vm_overhead(plan: &Plan, gaps: &[&Gap]) -> Option<Workaround> {
    let needed = |gap: &&Gap| {
        let flavors = plan.cloud.pool_flavors.get(&gap.pool).unwrap_or(&plan.cloud.flavors);
        let flavor = flavors.iter().find(|flavor| flavor.name == gap.flavor)?;
        let sold = flavor.labels.get(AWS_MEMORY)?.parse::<f64>().ok()? * f64::from(1 << 20);
        let range = gap.ranges.get("memory")?;
        let honest = amount(&flavor.advertised.capacity, "memory") - (range.up_to - range.above);
        Some(1.0 - honest.as_f64() / sold)
    };
    let share = (gaps.iter().filter_map(needed).max_by(f64::total_cmp)? * 1000.0).ceil() / 1000.0;
    let description = format!("Set VM_MEMORY_OVERHEAD_PERCENT={share} on the AWS provider.");
    (0.0..1.0).contains(&share).then(|| Workaround {
        variant: json!({"name": "vm-overhead", "description": description, "cloud": {"vmMemoryOverheadPercent": share}}),
        manifests: None,
    })
}
