use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_plan::{ObjectRef, PodBehaviour, PodLife, PodRule};
use k8s_openapi::api::core::v1::{Node, Pod};
use serde::Deserialize;
use serde_json::{Value, json};

use super::admission::admit;
use super::containers::Containers;
use super::demand::Demand;
use super::rules::{PodRules, workload_of};
use crate::node_facts::NodeFacts;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    #[serde(default)]
    taints: Vec<Value>,
    #[serde(default)]
    others: Vec<Value>,
    pod: Value,
    verdict: String,
}

/// A pod's spec, where `requests`, `ports` and `qos` are short for their usual places.
fn demand(mut spec: Value) -> Demand {
    let mut take = |key| spec.as_object_mut().unwrap().remove(key);
    let (requests, ports, class) = (take("requests"), take("ports"), take("qos"));
    spec["containers"] =
        json!([{"name": "main", "ports": ports, "resources": {"requests": requests}}]);
    let pod = json!({"spec": spec, "status": {"qosClass": class.unwrap_or("Burstable".into())}});
    Demand::of(&serde_json::from_value(pod).unwrap())
}

#[test]
fn admission_follows_the_kubelet() {
    let cases: BTreeMap<String, Case> = serde_saphyr::from_str(include_str!("cases.yaml")).unwrap();
    for (name, case) in cases {
        let node: Node = serde_json::from_value(json!({
            "metadata": {"name": "node", "labels": {"disk": "ssd", "cores": "4"}},
            "spec": {"taints": case.taints},
            "status": {"allocatable": {"cpu": "4", "memory": "4Gi", "pods": "4", "example.com/gpu": "1"}},
        }))
        .unwrap();
        let others: Vec<_> = case.others.into_iter().map(demand).collect();
        let others: Vec<_> = others.iter().collect();
        let verdict = match admit(&demand(case.pod), &NodeFacts::of(&node), &others) {
            Ok(victims) if victims.is_empty() => "admitted".to_owned(),
            Ok(victims) => format!("preempts {victims:?}"),
            Err(rejection) => format!("{}: {}", rejection.reason, rejection.message),
        };
        assert!(verdict.starts_with(&case.verdict), "{name}: {verdict}");
    }
}

fn owned_pod(kind: &str, owner: &str, restart_policy: &str) -> Pod {
    serde_json::from_value(json!({
        "metadata": {
            "name": "pod", "namespace": "default", "labels": {"pod-template-hash": "5d4f"},
            "ownerReferences": [{"apiVersion": "v1", "kind": kind, "name": owner, "uid": "1", "controller": true}],
        },
        "spec": {"containers": [], "restartPolicy": restart_policy},
    }))
    .unwrap()
}

#[test]
fn a_replica_set_is_traced_to_its_deployment() {
    for (kind, owner, expected) in [
        ("ReplicaSet", "web-5d4f", "Deployment/web"),
        ("ReplicaSet", "web", "ReplicaSet/web"),
        ("Job", "task-5d4f", "Job/task-5d4f"),
    ] {
        assert_eq!(workload_of(&owned_pod(kind, owner, "Always")).unwrap().to_string(), expected);
    }
    assert_eq!(workload_of(&Pod::default()), None);
}

#[test]
fn the_first_matching_rule_wins_and_only_some_pods_can_finish() {
    let running =
        |seconds| PodBehaviour { run: Some(Duration::from_secs(seconds)), ..Default::default() };
    let rule = |name: &str, seconds| PodRule {
        of: Some(ObjectRef { kind: "Job".into(), namespace: None, name: name.into() }),
        labels: BTreeMap::new(),
        behaviour: running(seconds),
        origin: format!("test.yaml:{seconds}"),
    };
    let labelled = PodRule { labels: [("tier".into(), "db".into())].into(), ..rule("*", 9) };
    let life =
        PodLife { default: running(1), rules: vec![labelled, rule("a-1", 2), rule("a-*", 3)] };
    let rules = PodRules::new(&life);
    for (job, policy, expected) in [
        ("a-1", "Never", Some(2)),
        ("a-2", "OnFailure", Some(3)),
        ("b", "Never", Some(1)),
        ("a-1", "Always", None),
    ] {
        let pod = owned_pod("Job", job, policy);
        rules.see(&pod);
        assert_eq!(
            rules.behaviour_of(&pod).run,
            expected.map(Duration::from_secs),
            "{job} {policy}"
        );
    }
    assert_eq!(Vec::from_iter(rules.unused()), ["test.yaml:9: this pod rule governed no pod"]);
}

#[test]
fn a_cron_jobs_rule_governs_the_pods_of_its_own_jobs() {
    let rule = PodRule {
        of: Some(ObjectRef { kind: "CronJob".into(), namespace: None, name: "report".into() }),
        labels: BTreeMap::new(),
        behaviour: PodBehaviour { fails: true, ..Default::default() },
        origin: String::new(),
    };
    let rules = PodRules::new(&PodLife { rules: vec![rule], ..PodLife::default() });
    let governed = ["report-29463120", "report-2", "report-daily-29463120"]
        .map(|job| rules.behaviour_of(&owned_pod("Job", job, "Never")).fails);
    assert_eq!(governed, [true, false, false]);
}

#[test]
fn a_pod_is_ready_after_its_slowest_probe_unless_the_scenario_says_when() {
    let pod: Pod = serde_json::from_value(json!({"spec": {
        "initContainers": [{"name": "once", "startupProbe": {"initialDelaySeconds": 900}}],
        "containers": [
            {"name": "a", "startupProbe": {"initialDelaySeconds": 20}, "livenessProbe": {"initialDelaySeconds": 600}},
            {"name": "b", "readinessProbe": {"initialDelaySeconds": 11, "successThreshold": 3, "periodSeconds": 5}},
        ],
    }}))
    .unwrap();
    let ready = |ready| Containers::of(&pod, &PodBehaviour { ready, ..Default::default() }).ready;
    assert_eq!([ready(None), ready(Some(Duration::ZERO))].map(|it| it.as_secs()), [25, 0]);
}
