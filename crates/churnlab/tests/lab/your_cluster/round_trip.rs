//! A seeded cluster runs until it rests, and is dumped and imported. Its copy must start as it was, and stay so.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::aws::lab;
use crate::support::{Lab, list};

const KINDS: &str =
    "ec2nodeclasses,nodepools,nodeclaims,nodes,pods,deploy,rs,ds,sts,pdb,pv,pvc,sc,csinodes";
const ZONE: &str = "topology.kubernetes.io/zone";
const TEAM: &str = "example.com/team";
const TIER: &str = "example.com/tier";
const GPU: &str = "nvidia.com/gpu";

struct Dice(ChaCha8Rng);

impl Dice {
    fn chance(&mut self, percent: u32) -> bool {
        self.0.random_range(0..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())].clone()
    }
}

fn one_of(key: &str, values: &[&str]) -> Value {
    json!({"key": key, "operator": "In", "values": values})
}

fn class(dice: &mut Dice, name: &str) -> Value {
    let by_tag = json!([{"tags": {"karpenter.sh/discovery": "shop"}}]);
    let mut spec = dice.pick(&[
        json!({"amiSelectorTerms": [{"alias": "al2023@latest"}]}),
        json!({"amiSelectorTerms": [{"alias": "bottlerocket@v1.50.0"}]}),
        json!({"amiSelectorTerms": [{"name": "shop-x86_64-*"}], "amiFamily": "AL2023"}),
    ]);
    spec["role"] = "nodes".into();
    spec["securityGroupSelectorTerms"] = by_tag.clone();
    spec["subnetSelectorTerms"] =
        dice.pick(&[by_tag, json!([{"tags": {"Name": "us-east-1a us-east-1b"}}])]);
    spec["kubelet"] = dice.pick(&[
        json!({}),
        json!({"maxPods": 110}),
        json!({"maxPods": 4, "kubeReserved": {"cpu": "200m", "memory": "1Gi"}}),
        json!({"systemReserved": {"memory": "300Mi"}, "evictionHard": {"memory.available": "5%"}}),
    ]);
    if dice.chance(30) {
        spec["blockDeviceMappings"] = ["/dev/xvda", "/dev/xvdb"]
            .map(|device| json!({"deviceName": device, "ebs": {"volumeSize": "80Gi"}}))
            .into();
    }
    json!({"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "metadata": {"name": name}, "spec": spec})
}

fn pool(dice: &mut Dice, name: &str, class: &str, has_gpus: bool) -> Value {
    let families: &[&str] = if has_gpus { &["g4dn", "g5"] } else { &["m6a", "c6i"] };
    let mut families = one_of("karpenter.k8s.aws/instance-family", families);
    if dice.chance(40) {
        families["minValues"] = 2.into();
    }
    let sold_as: &[&str] = dice.pick(&[&["on-demand"][..], &["spot"], &["spot", "on-demand"]]);
    let mut requirements = vec![
        families,
        one_of("karpenter.k8s.aws/instance-size", &["large", "xlarge"]),
        one_of("karpenter.sh/capacity-type", sold_as),
    ];
    requirements.extend(dice.chance(50).then(|| one_of(TIER, &["gold", "silver"])));
    let taints = |key: &str, has_it: bool| -> Vec<_> {
        has_it.then(|| json!({"key": key, "effect": "NoSchedule"})).into_iter().collect()
    };
    json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": name}, "spec": {
        "limits": {"cpu": dice.pick(&[4, 100, 100])},
        "disruption": {"consolidateAfter": "10s", "budgets": [{"nodes": dice.pick(&["1", "50%"])}]},
        "template": {"metadata": {"labels": {TEAM: name}}, "spec": {
            "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": class},
            "requirements": requirements,
            "taints": taints(TEAM, dice.chance(40)),
            "startupTaints": taints("example.com/starting", dice.chance(30)),
        }},
    }})
}

fn controller(kind: &str, name: &str, mut pod: Value, resources: &Value) -> Value {
    pod["containers"] = json!([{"name": "main", "image": "pause", "resources": resources}]);
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": {
        "selector": {"matchLabels": {"app": name}},
        "template": {"metadata": {"labels": {"app": name}}, "spec": pod},
    }})
}

fn workload(dice: &mut Dice, name: &str, pool: &Value, has_gpus: bool) -> Value {
    let mut pod = json!({
        "nodeSelector": {TEAM: pool["metadata"]["name"]},
        "tolerations": [dice.pick(&[json!({"operator": "Exists"}), json!({"key": TEAM, "operator": "Exists"})])],
    });
    if pool.to_string().contains(TIER) && dice.chance(60) {
        pod["nodeSelector"][TIER] = dice.pick(&["gold", "silver"]).into();
    }
    if dice.chance(30) {
        let own = json!({"matchLabels": {"app": name}});
        pod["topologySpreadConstraints"] = json!([{"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "ScheduleAnyway", "labelSelector": own}]);
    }
    let mut resources = json!({"requests": {"cpu": dice.pick(&["400m", "900m", "1500m"]), "memory": dice.pick(&["512Mi", "2Gi"])}});
    if has_gpus {
        resources["limits"] = json!({GPU: 1});
    }
    let is_stateful = dice.chance(35);
    let mut workload =
        controller(if is_stateful { "StatefulSet" } else { "Deployment" }, name, pod, &resources);
    workload["spec"]["replicas"] = dice.pick(&[1, 2, 3]).into();
    if is_stateful {
        let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
        workload["spec"]["volumeClaimTemplates"] =
            json!([{"metadata": {"name": "data"}, "spec": claim}]);
    }
    workload
}

fn cluster(seed: u64) -> Value {
    let dice = &mut Dice(ChaCha8Rng::seed_from_u64(seed));
    let tolerant = json!({"tolerations": [{"operator": "Exists"}], "priorityClassName": "system-node-critical"});
    let agent = controller(
        "DaemonSet",
        "agent",
        tolerant,
        &json!({"requests": {"cpu": "50m", "memory": "128Mi"}}),
    );
    let mut setup = vec![class(dice, "one"), class(dice, "two"), agent];
    for (name, class) in [("red", "one"), ("green", "two"), ("blue", "one")] {
        let has_gpus = name == "blue" && dice.chance(50);
        let pool = pool(dice, name, class, has_gpus);
        for number in 0..dice.pick(&[1, 2]) {
            setup.push(workload(dice, &format!("{name}-{number}"), &pool, has_gpus));
        }
        setup.push(pool);
    }
    json!({
        "apiVersion": "churnlab/v1", "kind": "Scenario", "name": "original",
        "karpenter": {"version": churnlab_scenario::USUAL_AWS_PROVIDER},
        "cloud": {"provider": "aws", "boot": "5s"},
        "setup": setup,
        "steps": [{"settle": "6m"}],
    })
}

fn dump(lab: &Lab, seed: u64) -> Vec<Value> {
    lab.write("original.json", cluster(seed).to_string());
    let mut kept = lab.start(lab.run_command(&["original.json", "--keep"]));
    let line = kept.kubectl_line();
    let kubectl = line.trim().strip_suffix(" get nodeclaims").unwrap();
    let mut shell = lab.program("sh");
    shell.args(["-ec", &format!("{kubectl} get -A -o json {KINDS}")]).env("HOME", lab.path("tmp"));
    let text = lab.start(shell).wait().exits(0).stdout;
    kept.signal(Signal::INT);
    kept.wait();
    lab.write("dump.json", &text);
    list(&serde_json::from_str::<Value>(&text).unwrap()["items"]).to_vec()
}

/// What is amiss with the copy of this seed's cluster.
fn faults_of_the_copy(seed: u64) -> Vec<String> {
    let lab = lab();
    let objects = dump(&lab, seed);
    let count = |kind: &str, phase: Option<&str>| {
        let of_kind = objects.iter().filter(|object| object["kind"] == kind);
        of_kind
            .filter(|object| phase.is_none_or(|phase| object["status"]["phase"] == phase))
            .count() as f64
    };
    let said = lab.churnlab(&["import", "-f", "dump.json", "--out", "copy"]).exits(0).stdout;
    assert!(
        count("Node", None) >= 2.0 && said.contains("provider's own code runs"),
        "seed {seed}: {said}"
    );

    let ran = lab.run(&[&super::shortened(&lab, "copy", "[{phase: steady}, {wait: 7m}]")]).exits(0);
    let wanted = [
        ("nodes.launched", 0.0),
        ("nodes.removed", 0.0),
        ("nodes.live", count("Node", None)),
        // The metric leaves out the DaemonSet, which has a pod on each node.
        ("pods.running", count("Pod", Some("Running")) - count("Node", None)),
        ("pods.rejected", 0.0),
    ];
    let amiss = wanted.into_iter().filter(|(metric, value)| ran.metric("short", metric) != *value);
    let mut faults: Vec<_> = amiss
        .map(|(metric, value)| {
            format!("seed {seed}: {metric} is {}, not {value}", ran.metric("short", metric))
        })
        .collect();
    let unseated = said.lines().filter(|line| line.contains("start pending"));
    faults.extend(unseated.map(|line| format!("seed {seed}: {line}")));
    faults
}

#[test]
fn the_copy_of_a_cluster_at_rest_stays_at_rest() {
    assert_eq!((0..2).flat_map(faults_of_the_copy).collect::<Vec<_>>(), [""; 0]);
}

#[test]
#[ignore = "it is slow; the nightly run has it"]
fn nightly_the_copies_of_many_clusters_at_rest_stay_at_rest() {
    assert_eq!((2..14).flat_map(faults_of_the_copy).collect::<Vec<_>>(), [""; 0]);
}
