//! What `provider: aws` takes, and what it refuses by name.

use churnlab_documents::to_yaml;
use churnlab_fields::UserData;
use churnlab_plan::Action;
use serde_json::json;

use crate::{load_body, load_bytes, loaded, plan};

const AWS: &str = "cloud: {provider: aws, flavors: [m6a.large, m6a.xlarge]";
const OBJECTS: &str = r#"
setup:
  - apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: main, uid: old}
    spec: {role: node, amiSelectorTerms: [alias: al2023@latest], tags: {cost-centre: 7}, userData: "echo ${HOME}"}
  - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: a}, spec: {template: {spec: {nodeClassRef: {name: main}}}}}
  - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: b}, spec: {template: {spec: {requirements: []}}}}
"#;

#[test]
fn a_class_reaches_the_cluster_as_written_and_a_missing_one_is_added() {
    let plan = plan(&format!(
        "{AWS}}}{OBJECTS}steps: [patch: {{EC2NodeClass/main: {{spec: {{role: other}}}}}}]"
    ));
    let class = &plan.setup[0].object;
    assert_eq!(class["metadata"], json!({"name": "main"}));
    assert_eq!(
        json!([class["spec"]["userData"], class["spec"]["tags"]]),
        json!([UserData::reduce("echo ${HOME}").text, {"cost-centre": "7"}])
    );
    let reference = &plan.setup[2].object["spec"]["template"]["spec"]["nodeClassRef"];
    assert_eq!(
        *reference,
        json!({"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"})
    );
    assert_eq!(
        Vec::from_iter(plan.implied_node_classes().iter().map(|it| it["metadata"]["name"].clone())),
        ["default"]
    );
    assert!(
        matches!(&plan.steps[0].action, Action::Patch { targets, .. } if targets.kind == "EC2NodeClass")
    );
}

#[test]
fn the_overhead_reaches_both_the_provider_and_the_model() {
    let by_key = plan(&format!("{AWS}, vmMemoryOverheadPercent: 0.5}}"));
    let by_flag =
        plan(&format!("{AWS}}}\nkarpenter: {{settings: {{vm-memory-overhead-percent: 0.5}}}}"));
    assert_eq!((&by_key.cloud, &by_key.karpenter), (&by_flag.cloud, &by_flag.karpenter));
    assert_eq!(by_key.cloud.flavors[0].advertised.capacity["memory"].to_string(), "4Gi");
}

#[test]
fn an_expanded_scenario_means_the_same() {
    let steps = "steps:
  - fault: {type: throttle, call: [CreateFleet], probability: 0.5}
  - fault: {type: slow-call, delay: 5s}
  - fault: {type: call-error, code: AccessDenied}
  - fault: {type: fleet-error, code: Unsupported}
  - fault: {type: visible-late, delay: 9s}
  - fault: {type: subnet-exhausted, subnet: subnet-1}
  - fault: {type: new-image, deprecate: true}
  - patch: {EC2NodeClass/main: {spec: {kubelet: {maxPods: 9}}}}
  - delete: EC2NodeClass/main
expect: {aws.calls.CreateFleet: 1, objects: {of: EC2NodeClass, count: 1}}";
    let once = loaded(load_body(&format!("{AWS}, vmMemoryOverheadPercent: 0.1}}{OBJECTS}{steps}")));
    let twice = loaded(load_bytes(to_yaml(&once.expand()).as_bytes(), &[]));
    assert_eq!(once.expand(), twice.expand());
    assert_eq!(once.plans[0].cloud, twice.plans[0].cloud);
}

#[test]
fn what_the_wire_cannot_carry_is_refused_by_name() {
    for (rest, words) in [
        (", advertise: actual}", "`advertise`"),
        (", pick: first-by-name}", "`pick`"),
        (", idempotent: false}", "`idempotent`"),
        (", pools: {a: [m6a.large]}}", "flavors by pool"),
        (", faults: [catalog-error]}", "the fault `catalog-error`"),
        (", faults: [{type: omit-labels, labels: [a]}]}", "the fault `omit-labels`"),
        (", faults: [{type: insufficient-capacity, hide: 1m}]}", "`hide`"),
        ("}\nsteps: [fault: node-class-not-ready]", "the fault `node-class-not-ready`"),
    ] {
        let error = load_body(&format!("{AWS}{rest}")).unwrap_err().to_string();
        assert!(error.contains(&format!("`provider: aws` cannot honour {words}")), "{error}");
    }
    for (body, words) in [
        (
            "cloud: {provider: aws, flavors: [{from: m5.large, advertised: {capacity: {cpu: 9}}}]}",
            "advertised figures",
        ),
        (
            "cloud: {provider: aws, flavors: [{name: own, price: 1, capacity: {cpu: 1, memory: 1Gi}}]}",
            "no EC2 type",
        ),
        ("cloud: {provider: aws, faults: [{type: throttle, call: CreateFlet}]}", "CreateFleet"),
        ("steps: [fault: throttle]", "use `provider: aws`"),
        ("expect: {aws.calls.CreateFleet: 1}", "use `provider: aws`"),
    ] {
        let error = load_body(body).unwrap_err().to_string();
        assert!(error.contains(words), "{body}: {error}");
    }
}
