//! The harms and the refusals that rest on what the real components do.

use serde_json::{Value, json};

use crate::support::{Lab, list, scenario};

pub(crate) const CLUSTER: &str = "
apiVersion: churnlab/v1
kind: Scenario
name: shop
karpenter: {version: v1.14.1}
cloud: {boot: 5s, flavors: [{name: small, price: 0.1, capacity: {cpu: 4, memory: 8Gi}}]}
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: main}
    spec: {template: {spec: {requirements: []}}}
  - web.yaml
steps: [{wait: 1m}]
";

pub(crate) fn web(edit: impl FnOnce(&mut Value)) -> String {
    let containers =
        json!([{"name": "main", "image": "old", "resources": {"requests": {"cpu": "1"}}}]);
    let mut spec = json!({
        "replicas": 2,
        "selector": {"matchLabels": {"app": "web"}},
        "template": {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": containers}},
    });
    edit(&mut spec);
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec}).to_string()
}

#[test]
fn a_rolling_update_passes_and_what_takes_or_refuses_the_pods_is_stopped() {
    let lab = Lab::new();
    let new_image =
        |spec: &mut Value| spec["template"]["spec"]["containers"][0]["image"] = json!("new");
    lab.write("shop.yaml", CLUSTER);
    lab.write("web.yaml", web(|_| {}));
    lab.write("image.yaml", web(new_image));
    let recreate = web(|spec| {
        new_image(spec);
        spec["strategy"] = json!({"type": "Recreate"});
    });
    lab.write("recreate.yaml", recreate);
    lab.write(
        "class.yaml",
        web(|spec| spec["template"]["spec"]["priorityClassName"] = json!("missing")),
    );
    lab.write("range.yaml", "{apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, max: {cpu: 500m}}]}}");
    let changes = ["image.yaml", "recreate.yaml", "class.yaml", "range.yaml"];
    let args = [&["whatif", "shop.yaml", "--for", "1s", "--format", "json"][..], &changes].concat();
    let summary = lab.churnlab(&args).exits(1).summaries().remove(0);
    let answers = list(&summary["whatif"]["answers"]).iter().map(|answer| {
        let harms =
            list(&answer["harms"]).iter().map(|harm| json!([harm["kind"], harm["workloads"]]));
        json!([answer["variant"], answer["outcome"], harms.collect::<Value>()])
    });
    let web = json!({"Deployment/default/web": 1});
    let expected = json!([
        ["class", "stopped", [["unhostable", web], ["refused-pods", web]]],
        ["recreate", "stopped", [["outage", web]]],
        ["range", "stopped", [["refused-pods", web]]],
        ["image", "passed", []],
    ]);
    assert_eq!(answers.collect::<Value>(), expected);
}

#[test]
fn a_condition_that_cannot_fail_is_refused_and_a_true_zero_is_not() {
    let (lab, original) = (Lab::new(), std::fs::read_to_string(scenario("one-pod.yaml")).unwrap());
    let run = |condition: &str| {
        lab.write(
            "edited.yaml",
            original.replace("expect: {", &format!("expect: {{{condition}, ")),
        );
        lab.run(&["edited.yaml"])
    };
    for (condition, meant) in [
        (
            "prometheus: {name: karpenter_nodeclaims_disrupted, value: 0}",
            "`karpenter_nodeclaims_disrupted_total`",
        ),
        (
            "prometheus: {name: karpenter_nodeclaims_disrupted_total, labels: {nodepol: workers}, value: 0}",
            "`nodepool`",
        ),
        ("objects: {of: Pod, where: {status.phaze: Failed}, count: 0}", "`phase`"),
        ("events: {reason: FailedSchedulnig, count: 0}", "`FailedScheduling`"),
    ] {
        run(condition).exits(2).says(&format!("did you mean {meant}?"));
    }
    run("prometheus: {name: karpenter_nodeclaims_disrupted_total, labels: {nodepool: workers}, value: 0}, \
         objects: {of: NodeClaim, where: {status.imageID: none}, count: 0}, events: {reason: FailedBinding, count: 0}")
    .exits(0);
}
