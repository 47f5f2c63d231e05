use std::time::Duration;

use churnlab_explore::shrink::{Depth, Trial, shrink};
use churnlab_plan::Plan;
use serde_json::json;

use crate::{plan_of, pool, workload};

fn crowded() -> Plan {
    let bystanders =
        (0..49).map(|n| workload("Deployment", &format!("app-{n}"), 8, "100Mi", json!({})));
    plan_of([pool(json!({}))].into_iter().chain(bystanders).collect())
}

/// A bug that no prediction knows of, so the search alone must find it.
fn shows(plan: &Plan) -> bool {
    let replicas = |name| {
        let manifest = plan.manifests().find(|it| it.name() == name);
        manifest.and_then(|it| it.object["spec"]["replicas"].as_u64()).unwrap_or(0)
    };
    replicas("app-7") >= 2
        && replicas("app-31") >= 1
        && plan.manifests().any(|it| it.kind() == "NodePool")
        && plan.cloud.flavors.iter().any(|flavor| flavor.name == "large")
        && plan.duration() >= Duration::from_secs(240)
}

#[test]
fn only_the_cause_is_left() {
    let mut runs = 0;
    let shrunk = shrink(crowded(), Depth::Objects, &mut |candidate| {
        runs += 1;
        if shows(&candidate.plans[0]) { Trial::Shows } else { Trial::DoesNot }
    });
    let plan = shrunk.plan;
    assert_eq!(Vec::from_iter(plan.manifests().map(|it| it.name())), ["pool", "app-7", "app-31"]);
    assert_eq!((plan.expected_pods(), plan.cloud.flavors.len(), plan.steps.len()), (4, 1, 1));
    assert_eq!(plan.duration(), Duration::from_secs(300));
    assert!(shrunk.finished && runs <= 60, "{runs} runs");
}

#[test]
fn a_stop_keeps_the_smallest_that_showed() {
    let mut runs = 0;
    let shrunk = shrink(crowded(), Depth::Objects, &mut |candidate| {
        runs += 1;
        match shows(&candidate.plans[0]) {
            _ if runs > 8 => Trial::Stop,
            true => Trial::Shows,
            false => Trial::DoesNot,
        }
    });
    assert!(!shrunk.finished && shows(&shrunk.plan) && shrunk.plan.setup.len() < 50);
}
