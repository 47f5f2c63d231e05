//! What loading drops, and what it keeps.

use churnlab_documents::to_yaml;
use churnlab_fields::UserData;
use churnlab_plan::Action;
use serde_json::json;

use crate::{load_body, load_bytes, loaded, plan};

const WORKLOAD: &str = r#"
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
      annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter-a, team.example/hook: hunter-b, kubernetes.io/change-cause: hunter-p}
    spec:
      template:
        metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}
        spec:
          initContainers: [{name: init, command: [sh, -c, "login hunter-c"]}]
          containers:
            - name: main
              args: ["--key=${API_TOKEN}", "--db=${DB}"]
              env: [{name: PLAIN, value: hunter-d}, {name: PIN, value: 73519}]
              livenessProbe: {httpGet: {port: 80, path: "/?key=hunter-e", httpHeaders: [{name: A, value: hunter-f}]}}
              readinessProbe: {exec: {command: [check, hunter-g]}, initialDelaySeconds: 5}
              lifecycle: {preStop: {exec: {command: [sh, -c, "leave hunter-h && sleep 20"]}}}
"#;

fn body(rest: &str) -> String {
    format!(
        "vars: {{API_TOKEN: hunter-i, DB: hunter-o}}
setup:{WORKLOAD}
  - {{apiVersion: v1, kind: Secret, metadata: {{name: db}}, stringData: {{a: hunter-j}}, data: {{b: aHVudGVy}}}}
  - {{apiVersion: v1, kind: ConfigMap, metadata: {{name: conf}}, data: {{run.sh: hunter-k}}}}
{rest}"
    )
}

#[test]
fn no_secret_is_left_wherever_it_stood() {
    let steps = "steps:
  - patch: {Secret/db: {stringData: {a: hunter-l}}}
  - repeat: {times: 2, every: 1s, steps: [patch: {Deployment/web: {spec: {template: {spec: {containers: [{name: main, args: [hunter-m]}]}}}}}]}
  - pin: {pod: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, args: [hunter-n]}]}}}";
    let scenario = loaded(load_body(&body(steps)));
    let all = format!("{scenario:?}{}", scenario.expand());
    for secret in ["hunter", "aHVudGVy", "73519"] {
        assert!(!all.contains(secret), "{secret} in {all}");
    }
    let pod = &scenario.plans[0].setup[0].object["spec"]["template"];
    assert_eq!(pod["metadata"]["annotations"], json!({"karpenter.sh/do-not-disrupt": "true"}));
    let hook = &pod["spec"]["containers"][0]["lifecycle"]["preStop"];
    assert_eq!(hook["exec"]["command"], json!(["sleep", "20"]));
    let again = loaded(load_bytes(to_yaml(&scenario.expand()).as_bytes(), &[]));
    assert_eq!(again.expand(), scenario.expand());
}

#[test]
fn no_hash_depends_on_a_secret() {
    let variants =
        "variants: [name: a, {name: b, patch: {Secret/db: {stringData: {a: hunter-z}}}}]";
    let [one, other] = ["hunter", "guess"].map(|word| {
        let scenario = loaded(load_body(&body(variants).replace("hunter", word)));
        (scenario.identity.hash, scenario.plans[1].change.clone())
    });
    assert_eq!(one, other);
}

#[test]
fn a_new_value_is_still_a_change_and_an_old_one_is_none() {
    let patch = |value| {
        format!(
            "  - patch: {{Deployment/web: {{spec: {{template: {{spec: {{containers: [{{name: main, env: [{{name: PLAIN, value: {value}}}]}}]}}}}}}}}}}\n"
        )
    };
    let plan = plan(&body(&format!("steps:\n{}{}", patch("hunter-d"), patch("other"))));
    let value = "/spec/template/spec/containers/0/env/0/value";
    let is_as_before = plan.steps.iter().map(|step| {
        let Action::Patch { patch, .. } = &step.action else { panic!("{step:?}") };
        patch.pointer(value).unwrap() == plan.setup[0].object.pointer(value).unwrap()
    });
    assert_eq!(is_as_before.collect::<Vec<_>>(), [true, false]);
}

#[test]
fn a_value_that_a_condition_reads_stays() {
    let plan = plan(&body("expect: {objects: {of: ConfigMap/conf, where: {'data[run.sh]': x}}}"));
    assert_eq!(plan.setup[2].object["data"]["run.sh"], "hunter-k");
}

#[test]
fn user_data_is_reduced_once_and_a_change_of_its_script_still_shows() {
    let script = "#!/bin/bash\nexport KEY=hunter\n/etc/eks/bootstrap.sh prod --b64-cluster-ca hunter \\\n  --kubelet-extra-args '--max-pods 20 --token=hunter'\n";
    let config = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  containerd: {config: hunter}\n  kubelet: {config: {maxPods: 20}}\n";
    let mime = format!(
        "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"b\"\n\n--b\nContent-Type: application/node.eks.aws\n\n{config}\n--b\nContent-Type: text/cloud-config\n\npassword: hunter\n--b--\n"
    );
    let settings = "[settings.kubernetes]\nmax-pods = 20\nbootstrap-token = \"hunter\"\n";
    let windows = "<powershell>\n$key = 'hunter'\n& $EKSBootstrapScriptFile -KubeletExtraArgs '--max-pods=20'\n</powershell>";
    for text in [script, config, &mime, settings, windows] {
        let reduced = UserData::reduce(text).text;
        assert!(!reduced.contains("hunter") && reduced.contains("20"), "{reduced}");
        assert_eq!(UserData::reduce(&reduced).text, reduced);
        assert_ne!(UserData::reduce(&text.replace("hunter", "other")).text, reduced);
    }
    let is_all_read = |text: &str| UserData::reduce(text).unread.is_empty();
    assert!([config, settings, "#!/bin/bash\nyum install jq"].into_iter().all(is_all_read));
    for text in [
        "#!/bin/bash\nsed -i s/a/b/ /etc/kubelet.json",
        &config.replace("maxPods", "reservedSystemCPUs"),
        &settings.replace("max-pods", "cpu-manager-policy"),
        script,
    ] {
        assert!(!is_all_read(text), "{text}");
    }
}

#[test]
fn a_condition_on_another_field_of_the_same_name_keeps_nothing() {
    let expect = "expect: {objects: {of: Deployment/web, where: {'spec.template.spec.tolerations[0].value': x}}}";
    assert!(!plan(&body(expect)).expand().to_string().contains("hunter"));
}
