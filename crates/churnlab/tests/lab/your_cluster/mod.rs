//! `import`, `check`, `sweep` and `shrink`, as a platform engineer uses them.

mod agreement;
#[path = "../../../../import/tests/import/eks.rs"]
mod eks;
mod input;
mod round_trip;

use std::fs;

use churnlab_documents::read_documents;
use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Lab, list, scenario};

const KARPENTER: [&str; 2] = ["--karpenter", "v1.14.1"];

/// Gives the import in this folder the one variant `short`, with these steps. They must name the phase `steady`.
pub(crate) fn shortened(lab: &Lab, folder: &str, steps: &str) -> String {
    let file = format!("{folder}/scenario.yaml");
    let mut scenario =
        read_documents(&file, &fs::read(lab.path(&file)).unwrap()).unwrap().remove(0);
    let steps = read_documents("steps", format!("steps: {steps}").as_bytes()).unwrap().remove(0);
    scenario["variants"] = serde_json::json!([{"name": "short", "steps": steps["steps"]}]);
    lab.write(&file, churnlab_documents::to_yaml(&scenario));
    file
}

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
fn a_healthy_eks_cluster_is_imported_cleared_and_shows_no_symptom() {
    // This is long enough for the CronJob to run, and for Karpenter to have looked at every node.
    healthy_eks_cluster(Some("[{phase: steady}, {wait: 6m}]"), 1.0);
}

#[test]
#[ignore = "it is slow; the nightly run has it"]
fn nightly_a_healthy_eks_cluster_shows_no_symptom_over_the_whole_of_its_timeline() {
    healthy_eks_cluster(None, 2.0);
}

/// The CronJob's pods cause at least so many launches, which are no symptom.
fn healthy_eks_cluster(steps: Option<&str>, least_launches: f64) {
    let lab = crate::aws::lab();
    lab.write(
        "dump.json",
        serde_json::json!({"kind": "List", "items": eks::objects()}).to_string(),
    );
    let said = lab.churnlab(&["import", "-f", "dump.json", "--out", "eks"]).exits(0).stdout;
    let words = ["starting nodes: 12", "provider's own code runs", "Karpenter is v1.14.4"];
    assert!(words.iter().all(|words| said.contains(words)), "{said}");
    lab.churnlab(&["check", "eks"]).exits(0);

    let variant = steps.map(|steps| shortened(&lab, "eks", steps)).map_or("baseline", |_| "short");
    let ran = lab.run(&["eks", "--variant", variant]).exits(0);
    assert_eq!(ran.run_of(variant)["reproduced"], false);
    assert_eq!(ran.run_of(variant)["findings"], serde_json::json!([]));
    assert!(ran.metric(variant, "phase.steady.nodes.launched") >= least_launches);
    assert!(ran.metric(variant, "pods.running") >= 23.0);
    assert_eq!(
        ["nodes.removed.drifted", "pods.rejected"].map(|metric| ran.metric(variant, metric)),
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

    // The journal has real times in it, so a run that was made again would not leave it the same.
    let journal =
        folder.join(word(&points[0]["report"])).with_file_name("1-default-1975Mi/1/events.jsonl");
    let before = fs::read(&journal).unwrap();
    let resumed = lab.churnlab(&[&args[..], &["--resume"]].concat()).exits(0).summaries().remove(0);
    assert_eq!(resumed, map);
    assert!(fs::read(&journal).unwrap() == before);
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
