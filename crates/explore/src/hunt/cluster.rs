//! A small cluster of the sort that people run: a few pools, services, Jobs and agents on EC2's types.

use churnlab_scenario::Provider;
use churnlab_scenario::karpenter::DO_NOT_DISRUPT;
use churnlab_scenario::labels::{ARCH, AWS_CPU, CAPACITY_TYPE, HOSTNAME, POOL, ZONE};
use serde_json::{Value, json};

use super::dice::Dice;

const FAMILIES: [&str; 6] = ["m6a", "c6i", "r6a", "m5", "c6g", "m7g"];
const TEAM: &str = "example.com/team";

pub(super) fn generate(dice: &mut Dice, provider: Provider) -> Value {
    let families = [FAMILIES[0], dice.pick(&FAMILIES), dice.pick(&FAMILIES)];
    let flavors = families.map(|family| format!("{family}.{{large,xlarge,2xlarge}}"));
    let has_static_pool = dice.chance(10);
    let gates = json!({
        "SpotToSpotConsolidation": dice.chance(25),
        "NodeRepair": dice.chance(15),
        "StaticCapacity": has_static_pool.then_some(true),
    });
    let pools = Vec::from_iter((0..dice.pick(&[1, 1, 2, 2, 3])).map(|nth| pool(dice, nth)));
    let mut setup = pools.clone();
    setup.extend(has_static_pool.then(|| static_pool(dice)));
    setup.extend((0..dice.pick(&[0, 0, 1, 2])).map(|nth| agent(dice, nth)));
    let mut rules = Vec::new();
    for nth in 0..dice.between(2, 4) {
        let (name, is_job) = (format!("app-{nth}"), nth > 0 && dice.chance(15));
        setup.push(workload(dice, &name, is_job, nth > 0, &pools));
        setup.extend((!is_job && dice.chance(30)).then(|| disruption_budget(dice, &name)));
        rules.push(json!({
            "labels": {"app": name},
            "run": is_job.then(|| dice.time(20, 240)),
            "startup": dice.maybe(30, &["5s", "20s"]),
            "shutdown": dice.maybe(40, &["5s", "25s"]),
        }));
    }
    without_nulls(json!({
        "apiVersion": "churnlab/v1",
        "kind": "Scenario",
        "karpenter": {"version": "latest", "featureGates": gates},
        "cloud": {
            "provider": provider.profile().name,
            "catalog": "ec2",
            "flavors": flavors,
            "boot": dice.time(10, 45),
            "bootJitter": dice.maybe(50, &["5s", "20s"]),
        },
        "pods": {"rules": rules},
        "setup": setup,
        "steps": [{"wait": "90s"}],
    }))
}

fn requirement(key: &str, values: &[&str]) -> Value {
    json!({"key": key, "operator": "In", "values": values})
}

fn budgets(dice: &mut Dice) -> Value {
    let for_all = json!({"nodes": dice.pick(&["1", "1", "2", "10%", "34%", "50%", "100%"])});
    let reason = dice.maybe(25, &["Drifted", "Empty", "Underutilized"]);
    let for_one =
        reason.map(|reason| json!({"nodes": dice.pick(&["0", "1"]), "reasons": [reason]}));
    [for_all].into_iter().chain(for_one).collect()
}

/// The first pool takes any pod.
fn pool(dice: &mut Dice, nth: u32) -> Value {
    let sold_as: [&[&str]; 4] = [&["on-demand"], &["on-demand"], &["spot", "on-demand"], &["spot"]];
    let sizes: [&[&str]; 3] = [&["2"], &["2", "4"], &["4", "8"]];
    let mut requirements = vec![requirement(CAPACITY_TYPE, dice.pick(&sold_as))];
    requirements.extend(dice.maybe(60, &sizes).map(|cpus| requirement(AWS_CPU, cpus)));
    requirements.extend(dice.chance(30).then(|| requirement(ARCH, &["amd64"])));
    requirements.extend(dice.chance(20).then(|| requirement(ZONE, &["us-east-1a", "us-east-1b"])));
    let limits = [
        json!({"cpu": dice.between(6, 24)}),
        json!({"memory": format!("{}Gi", dice.between(24, 96))}),
    ];
    let taints = json!([{"key": TEAM, "value": "own", "effect": "NoSchedule"}]);
    json!({
        "apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": format!("pool-{nth}")},
        "spec": {
            "weight": dice.maybe(40, &[10, 50]),
            "limits": dice.maybe(35, &limits),
            "disruption": {
                "consolidationPolicy": dice.pick(&["WhenEmptyOrUnderutilized", "WhenEmptyOrUnderutilized", "WhenEmpty"]),
                "consolidateAfter": dice.pick(&["0s", "10s", "30s", "1m", "3m"]),
                "budgets": budgets(dice),
            },
            "template": {"spec": {
                "requirements": requirements,
                "taints": (nth > 0 && dice.chance(40)).then_some(taints),
                "startupTaints": dice.chance(15).then(|| json!([{"key": "example.com/starting", "effect": "NoSchedule"}])),
                "expireAfter": dice.maybe(15, &["8m", "12m"]),
                "terminationGracePeriod": dice.maybe(25, &["1m", "3m"]),
            }},
        },
    })
}

fn static_pool(dice: &mut Dice) -> Value {
    let requirements = [requirement(CAPACITY_TYPE, &["on-demand"]), requirement(AWS_CPU, &["2"])];
    json!({
        "apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "static"},
        "spec": {
            "replicas": dice.between(1, 3),
            "limits": dice.chance(50).then(|| json!({"nodes": dice.between(4, 6)})),
            "disruption": {"consolidateAfter": "0s", "budgets": budgets(dice)},
            "template": {"spec": {"requirements": requirements}},
        },
    })
}

fn container(cpu: &str, memory: &str) -> Value {
    json!([{"name": "main", "image": "pause", "resources": {"requests": {"cpu": cpu, "memory": memory}}}])
}

fn agent(dice: &mut Dice, nth: u32) -> Value {
    let (name, containers) = (
        format!("agent-{nth}"),
        container(dice.pick(&["25m", "100m"]), dice.pick(&["64Mi", "256Mi"])),
    );
    let spec = json!({"containers": containers, "tolerations": [{"operator": "Exists"}], "priorityClassName": "system-node-critical"});
    json!({
        "apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": name, "namespace": "kube-system"},
        "spec": {"selector": {"matchLabels": {"app": name}}, "template": {"metadata": {"labels": {"app": name}}, "spec": spec}},
    })
}

/// One that is not `choosy` can run in the first pool, so that there is always a node for a fault to strike.
fn workload(dice: &mut Dice, name: &str, is_job: bool, is_choosy: bool, pools: &[Value]) -> Value {
    let own = json!({"matchLabels": {"app": name}});
    let places = [
        json!({POOL: dice.pick(pools)["metadata"]["name"]}),
        json!({CAPACITY_TYPE: "on-demand"}),
        json!({ZONE: "us-east-1b"}),
        json!({ARCH: "amd64"}),
    ];
    let spread = dice.maybe(25, &[ZONE, HOSTNAME]).map(|key| {
        let strictness = dice.pick(&["DoNotSchedule", "ScheduleAnyway"]);
        json!([{"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": strictness, "labelSelector": own}])
    });
    let apart = json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": HOSTNAME, "labelSelector": own}]}});
    let template = json!({
        "metadata": {"labels": {"app": name}, "annotations": dice.chance(20).then(|| json!({DO_NOT_DISRUPT: "true"}))},
        "spec": {
            "containers": container(dice.pick(&["250m", "500m", "900m", "1500m"]), dice.pick(&["256Mi", "1Gi", "2Gi"])),
            "restartPolicy": is_job.then_some("Never"),
            "nodeSelector": dice.maybe(if is_choosy { 35 } else { 0 }, &places),
            "tolerations": dice.chance(40).then(|| json!([{"key": TEAM, "operator": "Exists"}])),
            "topologySpreadConstraints": spread,
            "affinity": dice.chance(12).then_some(apart),
        },
    });
    let (metadata, size) = (json!({"name": name}), dice.between(1, 4));
    if is_job {
        let spec = json!({"parallelism": size, "completions": size * dice.between(1, 2), "template": template});
        return json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec});
    }
    let is_stateful = dice.chance(20);
    let volume = json!([{"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}]);
    json!({
        "apiVersion": "apps/v1", "kind": if is_stateful { "StatefulSet" } else { "Deployment" }, "metadata": metadata,
        "spec": {
            "replicas": size,
            "selector": own,
            "template": template,
            "podManagementPolicy": is_stateful.then_some("Parallel"),
            "volumeClaimTemplates": (is_stateful && dice.chance(50)).then_some(volume),
        },
    })
}

fn disruption_budget(dice: &mut Dice, name: &str) -> Value {
    let (key, amount) = dice.pick(&[
        ("maxUnavailable", json!(1)),
        ("maxUnavailable", json!(0)),
        ("minAvailable", json!(1)),
        ("minAvailable", json!("50%")),
    ]);
    json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name},
        "spec": {key: amount, "selector": {"matchLabels": {"app": name}}},
    })
}

pub(super) fn without_nulls(mut value: Value) -> Value {
    fn prune(value: &mut Value) {
        if let Some(fields) = value.as_object_mut() {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(prune);
        }
        value.as_array_mut().into_iter().flatten().for_each(prune);
    }
    prune(&mut value);
    value
}
