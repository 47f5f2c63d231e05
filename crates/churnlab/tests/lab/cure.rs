//! `cure` on real clusters.

use serde_json::{Value, json};

use crate::support::{Lab, list};

fn cure(lab: &Lab, args: &[&str], status: i32) -> Value {
    lab.churnlab(&[&["cure", "--format=json"], args].concat()).exits(status).summaries().remove(0)
}

#[test]
fn bad_input_is_refused_before_any_run() {
    let lab = Lab::new();
    for (args, words) in [
        (["--symptom", "pods.evcted >= 1"], "did you mean `pods.evicted`"),
        (["--symptom", "drain-blokked"], "did you mean `drain-blocked`"),
        (["--variant", "gohst"], "did you mean `ghost`"),
        (["--budget", "0s"], "longer than 0s"),
    ] {
        lab.churnlab(&[&["cure", "ovh-spin-up-loop"][..], &args].concat()).exits(2).says(words);
    }
    assert!(lab.run_folders().is_empty());
}

#[test]
fn a_spent_budget_confirms_nothing() {
    let answer = cure(&Lab::new(), &["restart-leaks-instance", "--budget=1s"], 1);
    let told = ["causes", "complete", "runs", "reproduced"].map(|key| &answer[key]);
    assert_eq!(json!(told), json!([[], false, 1, {"present": 1, "runs": 1}]));
}

#[test]
#[ignore = "takes minutes"]
fn nightly_the_ovh_loop_has_two_true_cures_and_a_ghost_that_moves_it() {
    let lab = Lab::new();
    let answer = cure(&lab, &["ovh-spin-up-loop"], 0);
    let first = &answer["causes"][0];
    assert_eq!(
        json!([first["object"], first["field"], first["to"]]),
        json!(["Cloud/provider", "advertise", "actual"])
    );
    let ghosts = |key: &str| -> Vec<_> {
        let own =
            list(&answer[key]).iter().filter(|entry| entry["object"] == "DaemonSet/ghost-workers");
        own.map(|entry| {
            json!([
                entry["to"]["spec"]["template"]["spec"]["schedulerName"],
                entry["objection"]["kind"]
            ])
        })
        .collect()
    };
    assert_eq!(ghosts("cures"), [json!(["never-scheduled", null])]);
    assert!(ghosts("causes").contains(&json!([null, "moves"])), "{answer:#}");
    let files: Vec<_> =
        list(&answer["cures"]).iter().map(|cure| cure["file"].as_str().unwrap()).collect();
    lab.churnlab(&[&["whatif", "ovh-spin-up-loop"][..], &files].concat()).exits(0);
}
