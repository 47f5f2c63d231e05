use churnlab_explore::predict::unhostable;
use churnlab_plan::{FixedNode, Plan, Taint};
use serde_json::{Value, json};

use crate::{plan_of, pool, workload};

fn reason(plan: &Plan) -> Option<String> {
    unhostable(plan).unwrap().remove("Deployment/default/web")
}

fn on_disk(replicas: u32) -> Value {
    workload("Deployment", "web", replicas, "1Gi", json!({"nodeSelector": {"disk": "fast"}}))
}

#[test]
fn a_workload_is_flagged_with_its_reason_even_without_a_pod() {
    assert_eq!(
        reason(&plan_of(vec![pool(json!({})), workload("Deployment", "web", 1, "1Gi", json!({}))])),
        None
    );
    let too_large =
        plan_of(vec![pool(json!({})), workload("Deployment", "web", 1, "9Gi", json!({}))]);
    assert!(reason(&too_large).unwrap().contains("large is 1Gi short"));
    assert!(
        reason(&plan_of(vec![pool(json!({})), on_disk(0)])).unwrap().contains("`disk` In [fast]")
    );
}

#[test]
fn an_empty_selector_term_matches_no_node() {
    let with_terms = |terms: Value| {
        let required =
            json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}});
        let pod = json!({"affinity": {"nodeAffinity": required}});
        reason(&plan_of(vec![pool(json!({})), workload("Deployment", "web", 1, "1Gi", pod)]))
    };
    let on_linux = json!([{"key": "kubernetes.io/os", "operator": "In", "values": ["linux"]}]);
    assert!(with_terms(json!([{}])).unwrap().contains("node selector"));
    assert_eq!(with_terms(json!([{}, {"matchExpressions": on_linux}])), None);
}

#[test]
fn a_fixed_node_or_a_static_pool_is_a_host() {
    let mut plan = plan_of(vec![pool(json!({})), on_disk(1)]);
    let (flavor, labels) = (plan.cloud.flavors[0].clone(), [("disk".into(), "fast".into())].into());
    plan.nodes.push(FixedNode { name: "own".into(), flavor, labels, taints: Vec::new() });
    assert_eq!(reason(&plan), None);
    plan.nodes[0].taints.push(Taint { key: "a".into(), value: None, effect: "NoSchedule".into() });
    assert!(reason(&plan).unwrap().contains("fixed nodes (own)"));

    let mut fixed_size = pool(json!({}));
    fixed_size["spec"]["replicas"] = 1.into();
    fixed_size["spec"]["template"]["metadata"] = json!({"labels": {"disk": "fast"}});
    assert_eq!(reason(&plan_of(vec![fixed_size, on_disk(1)])), None);
}

#[test]
fn only_the_last_version_of_a_workload_counts() {
    let anywhere = workload("Deployment", "web", 1, "1Gi", json!({}));
    assert_eq!(reason(&plan_of(vec![pool(json!({})), on_disk(1), anywhere])), None);
}
