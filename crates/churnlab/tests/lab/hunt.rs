//! `churnlab hunt`. `cargo xtask planted` measures what it finds.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Lab, Outcome, entries, list, wait_for};

fn hunt(lab: &Lab, args: &[&str]) -> Outcome {
    lab.churnlab(&[&["hunt", "--seed=1", "--format=json"], args].concat())
}

fn violations(book: &Value) -> Vec<Value> {
    list(&book["violations"]).iter().map(|it| json!([it["kind"], it["known"]])).collect()
}

#[test]
fn a_new_violation_arrives_ready_to_file() {
    let lab = Lab::new();
    let looping = ["ovh-spin-up-loop", "--variant=baseline", "--runs=1", "--no-shrink"];
    let book = hunt(&lab, &looping).exits(1).summaries().remove(0);
    assert_eq!(violations(&book), [json!(["never-settles", null])]);
    let [scenario, bundle] =
        ["scenario", "bundle"].map(|key| book["violations"][0][key].as_str().unwrap());
    lab.churnlab(&["scenario", "lint", scenario]).exits(0);
    assert!(
        fs::read_to_string(lab.path(bundle).join("ISSUE.md")).unwrap().contains("achieved nothing")
    );

    // All is done, so this runs nothing, and keeps the answer.
    let resumed =
        hunt(&lab, &[&looping[..], &["--resume"]].concat()).exits(1).summaries().remove(0);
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
        "--jobs=1",
        "--format=json",
    ]));
    let second_case =
        || entries(&entries(&lab.path("results/hunt")).pop()?.join("runs/case-2")).pop();
    wait_for("the second case to start", || {
        second_case().filter(|it| it.join("hunted/1/events.jsonl").exists())
    });
    running.signal(Signal::INT);
    let book = running.ends().exits(130).says("--resume").summaries().remove(0);
    assert_eq!(
        (&book["runs"], &book["invalid"], violations(&book)),
        (&json!(1), &json!({}), vec![])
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
