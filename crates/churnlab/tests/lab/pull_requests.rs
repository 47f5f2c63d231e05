//! `churnlab whatif --base`, and what `check` does not work out.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Lab, list};

const POOL: &str = "
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: main}
spec:
  disruption: {consolidateAfter: 10s}
  template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m6i.large]}]}}
";
// Both generations of pods fit on one node. Given a second, Karpenter may drain the first, which with no budget is a true outage.
const WEB: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web:1
          env: [{name: KEY, value: hunter-1}]
          lifecycle: {preStop: {exec: {command: [sh, -c, 'hunter; sleep 20']}}}
          resources: {requests: {cpu: 400m}}
";
const KARPENTER: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: karpenter}
spec:
  replicas: 0
  selector: {matchLabels: {app: karpenter}}
  template:
    metadata: {labels: {app: karpenter}}
    spec: {containers: [{name: controller, image: 'example.com/karpenter/controller:1.14.1', env: []}]}
";
const SECRET: &str =
    "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter-2}}";

fn write_set(lab: &Lab, name: &str, documents: &[&str]) {
    lab.write(&format!("{name}/all.yaml"), documents.join("\n---\n"));
}

fn imported() -> Lab {
    let lab = Lab::new();
    write_set(&lab, "base", &[POOL, WEB, KARPENTER, SECRET]);
    lab.churnlab(&["import", "-f", "base", "--catalog", "ec2", "--out", "shop"]).exits(0);
    lab
}

fn whatif(lab: &Lab, rest: &[&str]) -> crate::support::Outcome {
    lab.churnlab(
        &[&["whatif", "shop", "--base", "base", "--for", "1m", "--format", "json"], rest].concat(),
    )
}

/// Each answer as its variant, its outcome and the kind of its worst harm.
fn answers(summary: &Value) -> Vec<Value> {
    let answers = list(&summary["whatif"]["answers"]).iter();
    let mut rows: Vec<_> = answers
        .map(|answer| json!([answer["variant"], answer["outcome"], answer["harms"][0]["kind"]]))
        .collect();
    rows.sort_by_key(Value::to_string);
    rows
}

#[test]
fn a_rollout_passes_a_deleted_pool_does_not_and_no_file_holds_a_secret() {
    let (lab, rotated) = (imported(), WEB.replace("hunter-1", "hunter-3"));
    write_set(
        &lab,
        "rotated",
        &[POOL, &rotated, KARPENTER, &SECRET.replace("hunter-2", "hunter-4")],
    );
    let recreated = rotated.replace("replicas: 2", "replicas: 2\n  strategy: {type: Recreate}");
    write_set(&lab, "recreated", &[POOL, &recreated, KARPENTER, SECRET]);
    write_set(&lab, "poolless", &[WEB, KARPENTER, SECRET]);
    let ran = whatif(&lab, &["rotated", "recreated", "poolless"]).exits(1);
    assert_eq!(
        answers(&ran.summaries()[0]),
        [
            json!(["poolless", "stopped", "unhostable"]),
            json!(["recreated", "stopped", "outage"]),
            json!(["rotated", "passed", null]),
        ],
        "{:#}",
        ran.summaries()[0]["whatif"]["answers"]
    );
    let downtime = ran.run_of("recreated")["impact"]["figures"]["downtime"]["total"].as_f64();
    assert!(downtime >= Some(20.0), "the new pods wait for the old ones' `preStop`: {downtime:?}");

    lab.churnlab(&["results", "export", "imported", "--variant", "rotated", "--to", "bundle"])
        .exits(0);
    let folders =
        ["shop", "results", "bundle"].map(|folder| walkdir::WalkDir::new(lab.path(folder)));
    let files: Vec<_> = folders
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .collect();
    assert!(files.len() > 30);
    for file in files {
        let text = String::from_utf8_lossy(&fs::read(file.path()).unwrap()).into_owned();
        assert!(!text.contains("hunter"), "{}", file.path().display());
    }
    let mut script = lab.program("bash");
    script.arg("bundle/reproduce.sh");
    lab.start(script).wait().exits(2).says("CONTEXT");
}

#[test]
#[ignore = "slow; the nightly run has it"]
fn nightly_karpenter_runs_with_the_settings_of_its_changed_deployment() {
    let lab = imported();
    let windows =
        "env: [{name: BATCH_IDLE_DURATION, value: 8m}, {name: BATCH_MAX_DURATION, value: 8m}]";
    write_set(&lab, "slow", &[POOL, WEB, &KARPENTER.replace("env: []", windows), SECRET]);
    lab.write("load.csv", "time,Deployment/web\n0m,2\n1m,6\n10m,6\n");
    let ran = whatif(&lab, &["slow", "--replay", "load.csv"]).exits(1);
    assert_eq!(answers(&ran.summaries()[0]), [json!(["slow", "stopped", "pending-pods"])]);
}

#[test]
fn the_api_server_judges_a_field_that_the_import_would_cut() {
    let lab = imported();
    let mount = "volumeMounts: [{name: absent, mountPath: /data}]\n          image: web:1";
    write_set(&lab, "invalid", &[POOL, &WEB.replace("image: web:1", mount), KARPENTER, SECRET]);
    whatif(&lab, &["invalid"]).exits(2).says("volumeMounts[0].name");
}

#[test]
fn check_gives_no_all_clear_for_what_it_did_not_work_out() {
    let lab = Lab::new();
    lab.write("parts.yaml", [POOL, WEB].join("\n---\n"));
    let check = |rest: &str| {
        let head = "apiVersion: churnlab/v1\nkind: Scenario\nname: t\ncloud: {catalog: aws}\nsetup: [parts.yaml]";
        lab.write("t.yaml", format!("{head}\n{rest}"));
        lab.churnlab(&["check", "t.yaml"])
    };
    let says = |rest: &str, status, words: &str| {
        let said = check(rest).exits(status).stdout;
        assert!(said.contains(words), "{said}");
    };
    says("", 0, "advertised equals actual");
    let on_disk = "{Deployment/web: {spec: {template: {spec: {nodeSelector: {disk: fast}}}}}}";
    let pool = |spec| format!("{{NodePool/main: {{spec: {spec}}}}}");
    says(
        &format!("patch: {on_disk}\nsteps: [patch: {}]", pool("{weight: 5}")),
        1,
        "`disk` In [fast]",
    );
    says(&format!("steps: [patch: {on_disk}]"), 1, "`disk` In [fast]");
    let labelled = pool("{template: {metadata: {labels: {disk: fast}}}}");
    says(&format!("patch: {on_disk}\nsteps: [patch: {labelled}]"), 0, "has a host");
    let by_hand = "{of: Node, with: {metadata: {labels: {disk: fast}}}}";
    says(&format!("patch: {on_disk}\nsteps: [patch: {by_hand}]"), 1, "not worked out");
    let requiring = |key| {
        let rule = format!("{{key: karpenter.k8s.aws/instance-{key}, operator: In, values: [a]}}");
        format!(
            "patch: {{NodePool/main: {{spec: {{template: {{spec: {{requirements: [{rule}]}}}}}}}}}}"
        )
    };
    says(&requiring("gpu-name"), 1, "pool-matches-nothing");
    says(&requiring("gpu-nmae"), 1, "no all-clear");
}
