//! Stored runs from the command line, on a run of the real components.

use std::fs;

use crate::support::{Lab, scenario};

#[test]
fn shards_are_merged_recorded_checked_and_exported() {
    let (lab, file) = (Lab::new(), scenario("one-pod.yaml"));
    let shard = |index| {
        let (shard, out) = (format!("{index}/2"), format!("shards/{index}"));
        lab.run(&[&file, "--repeat", "2", "--shard", &shard, "--out", &out]).exits(0);
    };
    lab.churnlab(&["results", "show"]).exits(2).says("names no stored run");
    shard(1);
    lab.churnlab(&["results", "merge", "shards"]).exits(2).says("no shard has these runs");
    lab.churnlab(&["baseline", "update", "shards"]).exits(2).says("results merge");
    shard(2);
    let merged = lab.churnlab(&["results", "merge", "shards", "--format", "json"]).exits(0);
    assert_eq!(
        lab.churnlab(&["results", "list", "--format", "json"]).summaries(),
        merged.summaries()
    );

    lab.churnlab(&["baseline", "check"]).exits(1);
    lab.churnlab(&["baseline", "update", &scenario("one-pod.yaml")]).exits(0).says("v1.14.1");
    lab.churnlab(&["baseline", "check", "--markdown", "job.md"]).exits(0);
    assert!(fs::read_to_string(lab.path("job.md")).unwrap().contains("1 unchanged"));

    let namesake = fs::read_to_string(scenario("one-pod.yaml")).unwrap() + "seed: 9\n";
    lab.write("namesake.yaml", namesake);
    lab.churnlab(&["results", "export", "namesake.yaml"]).exits(2).says("holds no run of");
    lab.churnlab(&["results", "export", "one-pod", "--to", "bundle"]).exits(0);
    let elsewhere = Lab::new();
    elsewhere.write("scenario.yaml", fs::read(lab.path("bundle/scenario.yaml")).unwrap());
    let again = elsewhere.run(&["scenario.yaml"]).exits(0);
    assert_eq!(
        again.metric("default", "nodes.launched"),
        merged.metric("default", "nodes.launched")
    );
}

#[test]
fn a_report_is_named_only_if_it_is_there() {
    let lab = Lab::new();
    lab.write("results/killed/1/batch.json", r#"{"planned": ["default/1"]}"#);
    let shown =
        || String::from_utf8(lab.command(&["results", "show"]).output().unwrap().stdout).unwrap();
    assert!(
        shown().contains("results report results/killed/1") && !shown().contains("report.html")
    );
    lab.churnlab(&["results", "report"]).exits(3);
    assert!(shown().contains("report: results/killed/1/report.html"));
}

#[test]
fn a_run_folder_that_is_deleted_in_mid_run_is_a_failure_of_the_lab() {
    let lab = Lab::new();
    let running = lab.start(lab.run_command(&[&scenario("one-pod.yaml"), "--set", "WAIT=30m"]));
    lab.wait_for_event("default/1", "began");
    fs::remove_dir_all(lab.path("results")).unwrap();
    running.ends().exits(3).says("the results are lost");
}
