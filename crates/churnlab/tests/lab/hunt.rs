//! `churnlab hunt`. `cargo xtask planted` measures what it finds.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Lab, Outcome, entries, list, scenario, wait_for};

fn hunt(lab: &Lab, args: &[&str]) -> Outcome {
    lab.churnlab(&[&["hunt", "--seed=1", "--format=json"], args].concat())
}

fn violations(book: &Value) -> Vec<Value> {
    list(&book["violations"]).iter().map(|it| json!([it["kind"], it["known"]])).collect()
}

#[test]
fn a_new_violation_arrives_ready_to_file() {
    let lab = Lab::new();
    let file = scenario("leak.yaml");
    let leaking = [&file, "--runs=1", "--no-shrink"];
    let book = hunt(&lab, &leaking).exits(1).summaries().remove(0);
    assert_eq!(violations(&book), [json!(["instance-leaked", null])]);
    let [scenario, bundle] =
        ["scenario", "bundle"].map(|key| book["violations"][0][key].as_str().unwrap());
    lab.churnlab(&["scenario", "lint", scenario]).exits(0);
    assert!(fs::read_to_string(lab.path(bundle).join("ISSUE.md")).unwrap().contains("instance"));

    // All is done, so this runs nothing, and keeps the answer.
    let resumed =
        hunt(&lab, &[&leaking[..], &["--resume"]].concat()).exits(1).summaries().remove(0);
    assert_eq!(resumed, book);
}

#[test]
fn a_violation_that_the_corpus_knows_is_no_news() {
    let args =
        ["node-limit-exceeded", "--variant=together", "--runs=2", "--shard=2/2", "--no-shrink"];
    let book = hunt(&Lab::new(), &args).exits(0).summaries().remove(0);
    assert_eq!(violations(&book), [json!(["limit-exceeded", "node-limit-exceeded"])]);
    assert_eq!((&book["runs"], &book["violations"][0]["cases"]), (&json!(1), &json!([2])));
}

#[test]
fn an_interrupted_hunt_keeps_the_cases_that_are_done() {
    let lab = Lab::new();
    let running = lab.start(lab.command(&[
        "hunt",
        "--seed=1",
        "--for=1h",
        "--karpenter=v1.14.1",
        "--cases=long",
        "--jobs=1",
        "--format=json",
    ]));
    let second_case =
        || entries(&entries(&lab.path("results/hunt")).pop()?.join("runs/case-2")).pop();
    wait_for("the second case to start", || {
        second_case().filter(|it| it.join("hunted/1/events.jsonl").exists())
    });
    let same = ["--karpenter=v1.14.1", "--cases=long", "--resume", "--for=0s"];
    hunt(&lab, &same).exits(2).says("another hunt is at work");
    running.signal(Signal::INT);
    let book = running.ends().exits(130).says("--resume").summaries().remove(0);
    assert_eq!(
        (&book["runs"], &book["invalid"], violations(&book)),
        (&json!(1), &json!({}), vec![])
    );
}

#[test]
fn the_scheduler_decides_which_waiting_pod_is_stranded() {
    Lab::new().run(&[&scenario("causes/tried.yaml")]).exits(0);
}

#[test]
fn no_case_starts_after_the_time_is_up() {
    // The two would make one batch, and the first takes longer than this.
    let args = ["one-pod.yaml", "--for=2s", "--jobs=1", "--no-shrink"];
    let lab = Lab::new();
    lab.write(args[0], fs::read_to_string(scenario(args[0])).unwrap());
    let book = hunt(&lab, &args).exits(0).summaries().remove(0);
    assert!(book["runs"].as_u64() < Some(2), "{book}");
    let folder = lab.path(book["directory"].as_str().unwrap());
    assert!(!folder.join("runs/case-2").exists());
}

/// As the first release with hunts wrote it.
fn stored_shard(lab: &Lab, index: u32, cases: &[u32], needs: &[&str]) {
    let folder = format!("results/hunt/20270101-000000-000-1-{index}");
    let violation = json!({
        "kind": "instance-leaked", "cause": "claim-gone", "needs": needs, "message": "It leaked.", "karpenter": "v1.14.1",
        "cases": cases, "known": null, "scenario": format!("{folder}/leak/scenario.yaml"), "run": format!("{folder}/runs/1"), "bundle": null,
    });
    let book = json!({
        "format": 1, "seed": 1, "scenario": null, "provider": "lab", "karpenter": null, "shard": {"index": index, "count": 3},
        "directory": folder, "runs": 2, "lastCase": 3 + index, "caseSeconds": 9.0, "wallSeconds": 10.0,
        "invalid": {}, "violations": [violation], "unconfirmed": [],
    });
    lab.write(&format!("shards/{index}/hunt.json"), book.to_string());
    lab.write(&format!("shards/{index}/leak/scenario.yaml"), format!("shard {index}"));
}

#[test]
fn shards_merge_only_when_all_are_there() {
    let lab = Lab::new();
    let merge = || lab.churnlab(&["results", "merge", "shards", "--format=json"]);
    stored_shard(&lab, 1, &[1], &["restart"]);
    stored_shard(&lab, 3, &[3, 6], &["restart"]);
    merge().exits(2).says("missing, or there twice: 2");
    stored_shard(&lab, 2, &[5], &["write-error"]);
    let book = merge().exits(1).summaries().remove(0);
    let cases: Vec<_> = list(&book["violations"]).iter().map(|it| &it["cases"]).collect();
    assert_eq!(json!([book["runs"], cases]), json!([6, [[1, 3, 6], [5]]]));
    let copy = lab.path(book["violations"][1]["scenario"].as_str().unwrap());
    assert_eq!(fs::read_to_string(copy).unwrap(), "shard 2");
}

#[test]
#[ignore = "shrinks a case and searches for its cure; the nightly run has it"]
fn nightly_a_fixed_bug_comes_with_its_needs_and_its_releases() {
    let lab = Lab::new();
    let args =
        ["--karpenter=v1.6.4", "--cases=short", "--runs=48", "--fail-fast", "--cure-for=30s"];
    let book = hunt(&lab, &args).exits(1).summaries().remove(0);
    let violation = &book["violations"][0];
    assert!((1..8).contains(&list(&violation["needs"]).len()), "{violation}");
    assert!(
        violation["releases"]["v1.6.4"] == true && violation["causes"].is_array(),
        "{violation}"
    );
}

#[test]
fn bad_input_starts_no_hunt() {
    let lab = Lab::new();
    for (args, words) in [
        (&["--shard=1/2"][..], "--shard needs --seed"),
        (&["--runs=0"], "--runs"),
        (&["--variant=baseline"], "need a scenario"),
        (&["upstream"], "several scenarios"),
        (&["--karpenter=./nowhere"], "nowhere"),
    ] {
        lab.churnlab(&[&["hunt"], args].concat()).exits(2).says(words);
    }
}
