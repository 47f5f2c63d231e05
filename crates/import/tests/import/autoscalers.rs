//! Autoscalers, and the workloads that only stand-ins can run.

use churnlab_plan::Plan;
use serde_json::{Value, json};

use crate::{eks, find, import, plans};

fn object(version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": "acme"}, "spec": spec})
}

/// A Rollout in mid-canary, and what KEDA has made of its ScaledObject.
fn cluster() -> Vec<Value> {
    let set = |hash: &str, replicas: u32| {
        let labels = json!({"app": "mail", "rollouts-pod-template-hash": hash});
        let template =
            json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main"}]}});
        let spec = json!({"replicas": replicas, "selector": {"matchLabels": labels}, "template": template});
        let mut set = object("apps/v1", "ReplicaSet", &format!("mail-{hash}"), spec);
        set["metadata"]["ownerReferences"] = json!([{"kind": "Rollout", "name": "mail"}]);
        set
    };
    let target = json!({"kind": "Rollout", "name": "mail"});
    let metric = |key: &str, value: &str| json!([{"type": "External", "external": {"metric": {"name": "s0-rabbitmq-mail"}, key: {"averageValue": value}}}]);
    let spec =
        json!({"scaleTargetRef": target, "maxReplicas": 9, "metrics": metric("target", "20")});
    let mut generated = object("autoscaling/v2", "HorizontalPodAutoscaler", "own-name", spec);
    generated["metadata"]["labels"] = json!({"scaledobject.keda.sh/name": "mail"});
    generated["status"] =
        json!({"currentReplicas": 4, "currentMetrics": metric("current", "17500m")});
    let trigger = json!({"type": "rabbitmq", "metadata": {"host": "amqp://user:hunter2@broker"}});
    let spec = json!({"scaleTargetRef": target, "maxReplicaCount": 9, "triggers": [trigger]});
    let own = [
        set("aaa", 3),
        set("bbb", 1),
        generated,
        object("keda.sh/v1alpha1", "ScaledObject", "mail", spec),
    ];
    eks::objects().into_iter().chain(own).collect()
}

fn baseline(objects: &[Value], anonymize: bool) -> Plan {
    let imported =
        import(json!({"kind": "List", "items": objects}).to_string(), anonymize, Some("aws"))
            .unwrap();
    assert!(imported.files.iter().all(|(_, text)| !text.contains("hunter2")));
    plans(&imported).remove(0)
}

#[test]
fn keda_and_argo_are_kept_with_the_present_demand_in_any_order() {
    let mut objects = cluster();
    for anonymize in [false, true] {
        objects.reverse();
        let plan = baseline(&objects, anonymize);
        let (workload, autoscaler) = plan.autoscalers().next().unwrap();
        let load = plan.facts().find_map(|facts| facts.load).unwrap();
        assert_eq!((&load.workload, load.amount), (&workload, 70.0));
        assert_eq!(autoscaler.metrics().collect::<Vec<_>>(), [&load.metric]);
        assert!(autoscaler.to_zero.is_some());
        assert_eq!(find(&plan, &workload.to_string())["spec"]["replicas"], 4);
        assert_eq!(workload.name == "mail", !anonymize);
    }
}
