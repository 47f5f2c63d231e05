//! Changes to the classes of an import, whose account holds only what its dump shows.

use serde_json::{Value, json};

use crate::aws::lab;
use crate::support::Outcome;

const X86_IMAGE: &str = "ami-0aaaaaaaaaaaaaaaa";

fn class(change: &Value) -> Value {
    let by_tag = json!([{"tags": {"karpenter.sh/discovery": "shop"}}]);
    let mut spec = json!({
        "role": "nodes", "amiSelectorTerms": [{"alias": "al2023@latest"}],
        "subnetSelectorTerms": by_tag, "securityGroupSelectorTerms": by_tag,
    });
    change.as_object().into_iter().flatten().for_each(|(key, value)| spec[key] = value.clone());
    json!({"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "metadata": {"name": "default"}, "spec": spec})
}

fn pool(class: &str) -> Value {
    json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "apps"}, "spec": {"template": {"spec": {
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": class},
        "requirements": [{"key": "node.kubernetes.io/instance-type", "operator": "In", "values": ["m6i.large"]}],
    }}}})
}

fn cluster() -> Value {
    let mut dumped = class(&json!({"metadataOptions": {
        "httpEndpoint": "enabled", "httpProtocolIPv6": "disabled", "httpPutResponseHopLimit": 1, "httpTokens": "required",
    }}));
    let requirements = json!([
        {"key": "kubernetes.io/arch", "operator": "In", "values": ["amd64"]},
        {"key": "karpenter.k8s.aws/instance-gpu-count", "operator": "DoesNotExist"},
    ]);
    dumped["status"] = json!({
        "amis": [{"id": X86_IMAGE, "name": "amazon-eks-node-al2023-x86_64-standard-1.33-v20260415", "requirements": requirements}],
        "subnets": [{"id": "subnet-0a", "zone": "us-east-1a"}],
        "securityGroups": [{"id": "sg-0a", "name": "shop-nodes"}],
    });
    let labels = json!({"app": "web"});
    let web = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {
        "replicas": 1, "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "web", "resources": {"requests": {"cpu": 1}}}]}},
    }});
    json!([dumped, pool("default"), web])
}

/// One run of the import on each provider, which takes these steps once its pod runs.
fn on_both_providers(steps: &Value) -> [Outcome; 2] {
    let lab = lab();
    lab.write("dump.json", cluster().to_string());
    let start = [json!({"until": {"pods.running": 1}}), json!({"phase": "steady"})];
    let steps: Value = start.iter().chain(steps.as_array().unwrap()).cloned().collect();
    ["aws", "lab"].map(|provider| {
        lab.churnlab(&["import", "-f", "dump.json", "--provider", provider, "--out", provider])
            .exits(0);
        lab.run(&[&crate::your_cluster::shortened(&lab, provider, &steps.to_string())]).exits(0)
    })
}

#[test]
fn a_selector_that_finds_the_same_resource_drifts_nothing_and_a_new_role_does() {
    let by_ids = json!({
        "amiFamily": "AL2023", "amiSelectorTerms": [{"id": X86_IMAGE}],
        "subnetSelectorTerms": [{"id": "subnet-0a"}], "securityGroupSelectorTerms": [{"id": "sg-0a"}],
    });
    let by_names = json!({
        "amiSelectorTerms": [{"alias": "al2023@v20260415"}], "securityGroupSelectorTerms": [{"name": "shop-nodes"}],
    });
    let steps = json!([
        {"apply": class(&by_names)}, {"wait": "6m"}, {"apply": class(&by_ids)}, {"wait": "6m"},
        {"phase": "new-role"}, {"apply": class(&json!({"role": "other"}))}, {"until": {"nodes.removed.drifted": 1}},
    ]);
    for ran in on_both_providers(&steps) {
        let launches = ["steady", "new-role"]
            .map(|phase| ran.metric("short", &format!("phase.{phase}.nodes.launched")));
        assert_eq!(launches, [0.0, 1.0]);
    }
}

#[test]
fn a_pool_launches_nothing_while_its_class_is_missing_or_deleted() {
    let mut other = class(&Value::Null);
    other["metadata"]["name"] = "other".into();
    let steps = json!([
        {"apply": pool("other")}, {"wait": "10s"}, {"scale": {"Deployment/web": 2}}, {"wait": "2m"},
        {"phase": "mended"}, {"apply": other}, {"until": {"nodes.removed.drifted": 1, "pods.running": 2}}, {"settle": "1m"},
        {"phase": "deleted"}, {"delete": ["EC2NodeClass/default", "EC2NodeClass/other"]},
        {"wait": "10s"}, {"scale": {"Deployment/web": 3}}, {"wait": "2m"},
    ]);
    for ran in on_both_providers(&steps) {
        let launches = ["steady", "mended", "deleted"]
            .map(|phase| ran.metric("short", &format!("phase.{phase}.nodes.launched")));
        assert_eq!((launches, ran.metric("short", "pods.pending")), ([0.0, 2.0, 0.0], 1.0));
    }
}

#[test]
fn an_upgrade_of_an_import_names_the_providers_releases() {
    let lab = lab();
    lab.write("dump.json", cluster().to_string());
    lab.churnlab(&["import", "-f", "dump.json", "--out", "shop"]).exits(0);
    // The core has no v1.14.4.
    let ran = lab
        .churnlab(&["whatif", "shop", "--upgrade", "v1.14", "--for", "1m", "--format", "json"])
        .exits(0);
    let counts = ["nodes.launched", "nodes.removed", "pods.running"];
    assert_eq!(counts.map(|metric| ran.metric("upgrade-v1.14.4", metric)), [1.0, 0.0, 1.0]);
}
