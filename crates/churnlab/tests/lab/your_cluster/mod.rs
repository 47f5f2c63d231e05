//! `import`, `check`, `sweep` and `shrink`, as a platform engineer uses them.

mod agreement;
#[path = "../../../../import/tests/import/eks.rs"]
mod eks;
mod input;

use std::fs;

use churnlab_scenario::read_documents;
use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Lab, list, scenario};

const KARPENTER: [&str; 2] = ["--karpenter", "v1.14.1"];

#[test]
fn a_looping_cluster_is_dumped_imported_flagged_and_cured() {
    let lab = Lab::new();
    let mut kept = lab.start(lab.run_command(&[&scenario("quick-loop.yaml"), "--keep"]));
    let line = kept.kubectl_line();
    let kubectl = line.trim().strip_suffix(" get nodeclaims").unwrap();
    let script = format!(
        "{kubectl} get -A -o yaml nodepools,nodeclaims,nodes,pods,deploy,rs,ds,pc > dump.yaml
        {kubectl} config view --raw > kubeconfig
        {kubectl} config current-context"
    );
    let mut shell = lab.program("sh");
    shell.args(["-ec", &script]).env("HOME", lab.path("tmp"));
    let context = lab.start(shell).wait().exits(0).stdout;
    let import = |source: &[&str], out| {
        lab.churnlab(&[&["import", "--catalog", "ovh", "--out", out], source].concat()).exits(0)
    };
    import(&["--context", context.trim(), "--kubeconfig", "kubeconfig"], "live");
    kept.signal(Signal::INT);
    kept.wait();
    import(&["-f", "dump.yaml"], "dumped");
    for file in ["flavors.yaml", "manifests/pools.yaml", "manifests/workloads.yaml"] {
        let read =
            |out| read_documents(file, &fs::read(lab.path(out).join(file)).unwrap()).unwrap();
        assert_eq!(read("live"), read("dumped"));
    }

    let file = "dumped/scenario.yaml";
    let check = lab.churnlab(&["check", file, "--variant", "baseline"]).exits(1).stdout;
    assert!(check.contains("above 1975Mi up to 3815Mi"), "{check}");
    assert!(check.contains("Deployment/default/worker (memory 2500Mi) loops on c3-4"), "{check}");
    lab.churnlab(&["check", file, "--variant", "patched"]).exits(0);

    let ran = lab
        .run(&[&[file, "--variant", "baseline", "--variant", "patched"], &KARPENTER[..]].concat())
        .exits(0);
    assert_eq!(
        ["baseline", "patched"].map(|it| ran.run_of(it)["reproduced"].clone()),
        [true, false]
    );
    assert_eq!(["nodes.launched", "pods.running"].map(|it| ran.metric("patched", it)), [1.0, 1.0]);
    let report = lab.path(ran.summaries()[0]["directory"].as_str().unwrap()).join("report.md");
    assert!(fs::read_to_string(report).unwrap().contains("1840Mi less memory for c3"));
}

#[test]
#[ignore = "it is slow; the nightly run has it"]
fn nightly_a_healthy_eks_cluster_is_imported_cleared_and_shows_no_symptom() {
    let lab = Lab::new();
    lab.write(
        "dump.json",
        serde_json::json!({"kind": "List", "items": eks::objects()}).to_string(),
    );
    let said = lab.churnlab(&["import", "-f", "dump.json", "--out", "eks"]).exits(0).stdout;
    assert!(said.contains("starting nodes: 12") && said.contains("Karpenter is v1.14.1"), "{said}");
    lab.churnlab(&["check", "eks"]).exits(0);

    let ran = lab.run(&["eks", "--variant", "baseline"]).exits(0);
    assert_eq!(ran.run_of("baseline")["reproduced"], false);
    assert_eq!(ran.run_of("baseline")["findings"], serde_json::json!([]));
    // The CronJob's pods do cause launches, which are no symptom.
    assert!(ran.metric("baseline", "phase.steady.nodes.launched") >= 2.0);
    assert!(ran.metric("baseline", "pods.running") >= 23.0);
    assert_eq!(
        ["nodes.removed.drifted", "pods.rejected"].map(|it| ran.metric("baseline", it)),
        [0.0, 0.0]
    );
}

#[test]
fn a_sweep_finds_an_edge_to_the_mebibyte() {
    let lab = Lab::new();
    let file = scenario("quick-loop.yaml");
    let args =
        ["sweep", &file, "--var", "POD_MEMORY=1975Mi..3Gi", "--samples", "2", "--format", "json"];
    let map = lab.churnlab(&args).exits(0).summaries().remove(0);
    let points = list(&map["lines"][0]["points"]);
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    assert_eq!(
        Vec::from_iter(points.iter().map(|it| format!(
            "{} {}",
            word(&it["value"]),
            word(&it["seen"])
        ))),
        ["1975Mi no-symptom", "1976Mi symptom", "3072Mi symptom"]
    );
    let folder = lab.path(word(&map["directory"]));
    assert!(
        fs::read_to_string(folder.join("sweep.html"))
            .unwrap()
            .contains("above 1975Mi up to 3072Mi")
    );
    assert!(folder.join(word(&points[0]["report"])).is_file());
}

#[test]
fn a_shrink_keeps_the_cause_within_its_budget() {
    let lab = Lab::new();
    let manifests = format!("{}/scenarios", env!("CARGO_MANIFEST_DIR"));
    let idle = |n| {
        format!(
            "{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: idle-{n}}}, spec: {{}}}}, "
        )
    };
    let text = fs::read_to_string(scenario("quick-loop.yaml"))
        .unwrap()
        .replace("../../scenarios", &manifests);
    lab.write(
        "big.yaml",
        text.replace("setup: [", &format!("setup: [{}", String::from_iter((0..8).map(idle)))),
    );
    let args = ["shrink", "big.yaml", "--output", "small.yaml", "--max-runs", "2"];
    let said = lab.churnlab(&args).exits(0).stdout;
    assert!(
        said.contains("from objects: 10") && said.contains("to   objects: 2, pods: 1, flavors: 1"),
        "{said}"
    );
    lab.churnlab(&["check", "small.yaml"]).exits(1);
    lab.churnlab(&args).exits(2).says("--force");
}
