//! A small cluster of the sort that people run: a few pools, services, Jobs and agents on EC2's types.

use churnlab_k8s::karpenter::DO_NOT_DISRUPT;
use churnlab_k8s::labels::{ARCH, AWS_CPU, CAPACITY_TYPE, HOSTNAME, POOL, ZONE};
use churnlab_plan::Provider;
use serde_json::{Value, json};

use super::rng::CaseRng;

const FAMILIES: [&str; 6] = ["m6a", "c6i", "r6a", "m5", "c6g", "m7g"];
const TEAM: &str = "example.com/team";

pub(super) fn generate(rng: &mut CaseRng, provider: Provider) -> Value {
    let families = [FAMILIES[0], rng.pick(&FAMILIES), rng.pick(&FAMILIES)];
    let flavors = families.map(|family| format!("{family}.{{large,xlarge,2xlarge}}"));
    let has_static_pool = rng.chance(10);
    let gates = json!({
        "SpotToSpotConsolidation": rng.chance(25),
        "NodeRepair": rng.chance(15),
        "StaticCapacity": has_static_pool.then_some(true),
    });
    let pools = Vec::from_iter((0..rng.pick(&[1, 1, 2, 2, 3])).map(|nth| pool(rng, nth)));
    let mut setup = pools.clone();
    setup.extend(has_static_pool.then(|| static_pool(rng)));
    setup.extend((0..rng.pick(&[0, 0, 1, 2])).map(|nth| agent(rng, nth)));
    let mut rules = Vec::new();
    for nth in 0..rng.between(2, 4) {
        let (name, is_job) = (format!("app-{nth}"), nth > 0 && rng.chance(15));
        setup.push(workload(rng, &name, is_job, nth > 0, &pools));
        setup.extend((!is_job && rng.chance(30)).then(|| disruption_budget(rng, &name)));
        rules.push(json!({
            "labels": {"app": name},
            "run": is_job.then(|| rng.time(20, 240)),
            "startup": rng.maybe(30, &["5s", "20s"]),
            "shutdown": rng.maybe(40, &["5s", "25s"]),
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
            "boot": rng.time(10, 45),
            "bootJitter": rng.maybe(50, &["5s", "20s"]),
        },
        "pods": {"rules": rules},
        "setup": setup,
        "steps": [{"wait": "90s"}],
    }))
}

fn requirement(key: &str, values: &[&str]) -> Value {
    json!({"key": key, "operator": "In", "values": values})
}

fn budgets(rng: &mut CaseRng) -> Value {
    let for_all = json!({"nodes": rng.pick(&["1", "1", "2", "10%", "34%", "50%", "100%"])});
    let reason = rng.maybe(25, &["Drifted", "Empty", "Underutilized"]);
    let for_one = reason.map(|reason| json!({"nodes": rng.pick(&["0", "1"]), "reasons": [reason]}));
    [for_all].into_iter().chain(for_one).collect()
}

/// The first pool takes any pod.
fn pool(rng: &mut CaseRng, nth: u32) -> Value {
    let sold_as: [&[&str]; 4] = [&["on-demand"], &["on-demand"], &["spot", "on-demand"], &["spot"]];
    let sizes: [&[&str]; 3] = [&["2"], &["2", "4"], &["4", "8"]];
    let mut requirements = vec![requirement(CAPACITY_TYPE, rng.pick(&sold_as))];
    requirements.extend(rng.maybe(60, &sizes).map(|cpus| requirement(AWS_CPU, cpus)));
    requirements.extend(rng.chance(30).then(|| requirement(ARCH, &["amd64"])));
    requirements.extend(rng.chance(20).then(|| requirement(ZONE, &["us-east-1a", "us-east-1b"])));
    let limits = [
        json!({"cpu": rng.between(6, 24)}),
        json!({"memory": format!("{}Gi", rng.between(24, 96))}),
    ];
    let taints = json!([{"key": TEAM, "value": "own", "effect": "NoSchedule"}]);
    json!({
        "apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": format!("pool-{nth}")},
        "spec": {
            "weight": rng.maybe(40, &[10, 50]),
            "limits": rng.maybe(35, &limits),
            "disruption": {
                "consolidationPolicy": rng.pick(&["WhenEmptyOrUnderutilized", "WhenEmptyOrUnderutilized", "WhenEmpty"]),
                "consolidateAfter": rng.pick(&["0s", "10s", "30s", "1m", "3m"]),
                "budgets": budgets(rng),
            },
            "template": {"spec": {
                "requirements": requirements,
                "taints": (nth > 0 && rng.chance(40)).then_some(taints),
                "startupTaints": rng.chance(15).then(|| json!([{"key": "example.com/starting", "effect": "NoSchedule"}])),
                "expireAfter": rng.maybe(15, &["8m", "12m"]),
                "terminationGracePeriod": rng.maybe(25, &["1m", "3m"]),
            }},
        },
    })
}

fn static_pool(rng: &mut CaseRng) -> Value {
    let requirements = [requirement(CAPACITY_TYPE, &["on-demand"]), requirement(AWS_CPU, &["2"])];
    json!({
        "apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "static"},
        "spec": {
            "replicas": rng.between(1, 3),
            "limits": rng.chance(50).then(|| json!({"nodes": rng.between(4, 6)})),
            "disruption": {"consolidateAfter": "0s", "budgets": budgets(rng)},
            "template": {"spec": {"requirements": requirements}},
        },
    })
}

fn container(cpu: &str, memory: &str) -> Value {
    json!([{"name": "main", "image": "pause", "resources": {"requests": {"cpu": cpu, "memory": memory}}}])
}

fn agent(rng: &mut CaseRng, nth: u32) -> Value {
    let (name, containers) = (
        format!("agent-{nth}"),
        container(rng.pick(&["25m", "100m"]), rng.pick(&["64Mi", "256Mi"])),
    );
    let spec = json!({"containers": containers, "tolerations": [{"operator": "Exists"}], "priorityClassName": "system-node-critical"});
    json!({
        "apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": name, "namespace": "kube-system"},
        "spec": {"selector": {"matchLabels": {"app": name}}, "template": {"metadata": {"labels": {"app": name}}, "spec": spec}},
    })
}

/// One that is not `choosy` can run in the first pool, so that there is always a node for a fault to strike.
fn workload(
    rng: &mut CaseRng,
    name: &str,
    is_job: bool,
    is_choosy: bool,
    pools: &[Value],
) -> Value {
    let own = json!({"matchLabels": {"app": name}});
    let places = [
        json!({POOL: rng.pick(pools)["metadata"]["name"]}),
        json!({CAPACITY_TYPE: "on-demand"}),
        json!({ZONE: "us-east-1b"}),
        json!({ARCH: "amd64"}),
    ];
    let spread = rng.maybe(25, &[ZONE, HOSTNAME]).map(|key| {
        let strictness = rng.pick(&["DoNotSchedule", "ScheduleAnyway"]);
        json!([{"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": strictness, "labelSelector": own}])
    });
    let apart = json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": HOSTNAME, "labelSelector": own}]}});
    let template = json!({
        "metadata": {"labels": {"app": name}, "annotations": rng.chance(20).then(|| json!({DO_NOT_DISRUPT: "true"}))},
        "spec": {
            "containers": container(rng.pick(&["250m", "500m", "900m", "1500m"]), rng.pick(&["256Mi", "1Gi", "2Gi"])),
            "restartPolicy": is_job.then_some("Never"),
            "nodeSelector": rng.maybe(if is_choosy { 35 } else { 0 }, &places),
            "tolerations": rng.chance(40).then(|| json!([{"key": TEAM, "operator": "Exists"}])),
            "topologySpreadConstraints": spread,
            "affinity": rng.chance(12).then_some(apart),
        },
    });
    let (metadata, size) = (json!({"name": name}), rng.between(1, 4));
    if is_job {
        let spec = json!({"parallelism": size, "completions": size * rng.between(1, 2), "template": template});
        return json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec});
    }
    let is_stateful = rng.chance(20);
    let volume = json!([{"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}]);
    json!({
        "apiVersion": "apps/v1", "kind": if is_stateful { "StatefulSet" } else { "Deployment" }, "metadata": metadata,
        "spec": {
            "replicas": size,
            "selector": own,
            "template": template,
            "podManagementPolicy": is_stateful.then_some("Parallel"),
            "volumeClaimTemplates": (is_stateful && rng.chance(50)).then_some(volume),
        },
    })
}

fn disruption_budget(rng: &mut CaseRng, name: &str) -> Value {
    let (key, amount) = rng.pick(&[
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
