//! What users feel, and what they pay.

use churnlab_journal::{Event, NodeState, RemovalCause};
use churnlab_plan::{Billing, Commitment};
use serde_json::json;

use crate::script::{Script, offering};

fn metric(script: &Script, name: &str) -> f64 {
    script.summary().metrics.get(name).unwrap()
}

fn shaped(script: &mut Script, spec: serde_json::Value) {
    script.push(Event::Shape { id: 1, template: json!({"spec": spec}) });
}

#[test]
fn a_wait_lasts_until_ready_and_goes_on_when_its_pod_is_replaced() {
    let mut script = Script::new();
    script.create("first", "Deployment/web", "").wait(40);
    script.create("second", "Deployment/web", "").pod("first", |pod| pod.deleting = true).wait(20);
    script.pod("second", |pod| pod.unready = true).start("second", "a").wait(15);
    script.pod("second", |pod| pod.unready = false).wait(100);
    assert_eq!(metric(&script, "pods.wait_p50"), 75.0);

    for name in ["a", "b", "c"] {
        script.create(name, "Deployment/web", "").wait(2).start(name, "a");
    }
    assert_eq!(["pods.wait_p50", "pods.wait_p95"].map(|name| metric(&script, name)), [2.0, 75.0]);
}

#[test]
fn a_placeholder_may_wait_for_ever() {
    let mut script = Script::new();
    shaped(&mut script, json!({"priority": -1, "containers": []}));
    script.create("spare", "Deployment/spare", "").pod("spare", |pod| pod.shape = Some(1)).wait(90);
    assert_eq!(metric(&script, "pods.wait_p95"), 0.0);
    script.create("batch", "Job/batch", "").pod("batch", |pod| pod.shape = Some(1)).wait(30);
    assert_eq!(metric(&script, "pods.wait_p95"), 30.0);
}

#[test]
fn demand_is_unserved_beyond_the_limits_of_ready_pods() {
    let mut script = Script::new();
    shaped(
        &mut script,
        json!({"containers": [{"name": "", "resources": {"limits": {"cpu": "1500m"}}}]}),
    );
    let workload = "Deployment//web".to_owned();
    script.push(Event::Load { workload, metric: "cpu".into(), amount: 4.0 }).wait(10);
    for name in ["a", "b", "c"] {
        script.create(name, "Deployment/web", "").pod(name, |pod| pod.shape = Some(1));
        script.start(name, "node").wait(10);
    }
    assert_eq!(metric(&script, "demand.unserved"), 40.0 + 25.0 + 10.0);
}

#[test]
fn a_commitment_is_paid_whatever_runs_and_covers_only_on_demand() {
    let mut script = Script::new();
    let commitment = Some(Commitment { hourly: 12.0, discount: 0.25 });
    script.push(Event::Billing(Billing { node_fee: 0.5, commitment })).wait(3600);
    assert_eq!(metric(&script, "cost.total"), 12.0);
    script.offering = offering("on-demand", 10.0);
    script.launch("a", "large", "");
    assert_eq!(metric(&script, "cost.per_hour"), 12.5);
    script.launch("b", "large", "");
    script.offering = offering("spot", 3.0);
    script.launch("c", "large", "").wait(1800);
    assert_eq!(metric(&script, "cost.per_hour"), 12.0 + 4.0 + 3.0 + 1.5);
    assert_eq!(metric(&script, "cost.total"), 12.0 + 10.25);
}

#[test]
fn a_claim_and_a_node_may_take_the_name_of_ones_that_are_gone() {
    let mut script = Script::new();
    script.create("web", "Deployment/web", "").boot("a", "large", "").start("web", "a").wait(60);
    script
        .evict("web")
        .remove("a", RemovalCause::Deleted)
        .push(Event::NodeGone { name: "a".into() });
    let second = Some("second".to_owned());
    script.wait(600).instance("second", "a", "large");
    script.claim("a", |claim| (claim.instance, claim.deleting) = (second.clone(), false));
    script.push(Event::Node(NodeState {
        name: "a".into(),
        instance: second,
        ..NodeState::default()
    }));
    let summary = script.wait(60).summary();
    assert!(summary.findings.iter().all(|finding| !finding.message.contains("leaked")));
    for (name, value) in [("nodeclaims.created", 2.0), ("nodes.live", 1.0), ("nodes.wasted", 1.0)] {
        assert_eq!(summary.metrics.get(name), Some(value), "{name}");
    }
}
