//! A condition on objects or fields that cannot exist is refused.

use churnlab_plan::{FieldTest, Op, Plan};
use serde_json::json;

use crate::load_body;

const SETUP: &str = "
setup:
  - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: main}, spec: {template: {metadata: {labels: {team: a}}, spec: {requirements: []}}}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: shop}
    spec:
      selector: {matchLabels: {app: web}}
      template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: pause}]}}
steps: [{wait: 1m}]
variants:
  - {name: whole}
  - {name: bare, omit: [Deployment/web]}
";

fn refusal(condition: &str) -> Option<String> {
    load_body(&format!("expect: {{{condition}}}{SETUP}")).err().map(|error| error.to_string())
}

#[test]
fn what_a_manifest_or_a_controller_of_some_variant_makes_may_be_counted() {
    for objects in [
        "Deployment/web",
        "Deployment/shop/w*",
        "Pod",
        "Pod/web-*",
        "Pod/shop/w*",
        "ReplicaSet/web-5d4f",
        "NodeClaim/main-*",
        "Node/any",
        "PriorityClass/system-node-critical",
        "{of: Pod, labels: {app: web, pod-template-hash: 5d4f}}",
        "{of: Node, labels: {team: a, karpenter.sh/nodepool: main, example.com/own: x}}",
    ] {
        assert_eq!(refusal(&format!("objects: {objects}")), None, "{objects}");
    }
}

#[test]
fn a_variant_that_omits_what_is_counted_gets_a_notice() {
    let scenario = load_body(&format!("expect: {{objects: Deployment/web}}{SETUP}")).unwrap();
    let has_notice = |plan: &Plan| plan.notices.concat().contains("counts `Deployment/web`");
    assert_eq!(scenario.plans.iter().map(has_notice).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn what_nothing_makes_is_refused_with_a_suggestion() {
    for (condition, words) in [
        ("objects: Deployment/wbe", "did you mean `Deployment/web`?"),
        ("objects: Deployment/shpo/web", "did you mean `Deployment/shop/web`?"),
        ("objects: Pod/web", "did you mean `Pod/web-*`?"),
        ("objects: NodeClaim/mian-*", "did you mean `NodeClaim/main-*`?"),
        ("objects: StatefulSet", "no manifest or controller makes"),
        ("objects: {of: Pod, labels: {app: wbe}}", "did you mean `web`?"),
        ("objects: {of: Pod, labels: {ap: web}}", "did you mean `app`?"),
        ("objects: {of: Node, labels: {karpenter.sh/nodepol: main}}", "`karpenter.sh/nodepool`?"),
        ("objects: {of: Node, labels: {karpenter.sh/nodepool: mian}}", "`NodePool/main`?"),
        ("finding: {kind: instance-leaked, cause: claim-gon}", "did you mean `claim-gone`?"),
        ("finding: {kind: drift-stuck, cause: nodes, count: 0}", "never has the cause `nodes`"),
        ("prometheus: {name: up, labels: {nodepool: mian}, value: 0}", "`NodePool/main`?"),
    ] {
        let said = refusal(condition).unwrap_or_default();
        assert!(said.contains(words), "{condition}: {said}");
    }
}

#[test]
fn a_path_is_followed_through_references_lists_and_maps() {
    let text = json!({"type": "string"});
    let document = json!({"status": {"type": "object", "properties": {
        "phase": {"type": "string", "enum": ["Pending", "Running"]},
        "conditions": {"type": "array", "items": {"type": "object", "properties": {"type": text}}},
        "labels": {"type": "object", "additionalProperties": text},
        "raw": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
    }}});
    let schema =
        json!({"type": "object", "properties": {"status": {"allOf": [{"$ref": "#/status"}]}}});
    for (path, value, words) in [
        ("status.phase", "Running", ""),
        ("status.phase", "null", ""),
        ("status.conditions[type=Ready].type", "Ready", ""),
        ("status.conditions[0].type", "Ready", ""),
        ("status.labels[a.b/c]", "x", ""),
        ("status.raw.any[0].thing", "x", ""),
        ("status.phaze", "Running", "did you mean `phase`?"),
        ("status.phase", "running", "did you mean `Running`?"),
        ("status.conditions[tpye=Ready]", "x", "did you mean `type`?"),
        ("status.conditions.type", "Ready", "pick an item"),
        ("status.labels.a.b/c", "x", "has no parts"),
    ] {
        let test = FieldTest { path: path.to_owned(), op: Op::Equal, value: value.to_owned() };
        let said = test.check_against(&document, &schema).err().map(|error| error.to_string());
        assert_eq!(said.is_none(), words.is_empty(), "{path}: {said:?}");
        assert!(said.as_deref().unwrap_or_default().contains(words), "{path}: {said:?}");
    }
}
