//! `tune` on real clusters.

use serde_json::{Value, json};

use crate::support::{Lab, list, scenario};

fn tune(lab: &Lab, args: &[&str], status: i32) -> Value {
    let command = ["tune", &scenario("dear-pool.yaml"), "--format=json"];
    lab.churnlab(&[&command, args].concat()).exits(status).summaries().remove(0)
}

#[test]
fn bad_input_is_refused_and_the_bound_is_given_without_a_run() {
    let lab = Lab::new();
    for (args, words) in [
        (["--keep-field", "spec.disrupton"], "did you mean `disruption`"),
        (["--keep-field", "NodePool/gpu"], "which the scenario lacks"),
        (["--allow", "gpu"], "spot, arch or burstable"),
        (["--budget", "0s"], "longer than 0s"),
    ] {
        lab.churnlab(&[&["tune", &scenario("dear-pool.yaml")][..], &args].concat())
            .exits(2)
            .says(words);
    }
    for (args, cost) in [(&["--bound"][..], 1.2), (&["--bound", "--keep-field=requirements"], 2.0)]
    {
        let bound = tune(&lab, args, 0)["bound"]["costPerHour"].as_f64().unwrap();
        assert!(bound <= cost && bound > cost - 1e-4, "{bound}");
    }
    assert!(lab.run_folders().is_empty());
}

#[test]
fn a_pick_reaches_the_bound_and_whatif_agrees_with_it() {
    let lab = Lab::new();
    let answer = tune(&lab, &["--keep-field=spec.disruption", "--repeat=1"], 0);
    let [pick] = list(&answer["picks"]) else { panic!("{answer}") };
    let told = [
        &answer["today"]["costPerHour"],
        &pick["costPerHour"],
        &pick["name"],
        &pick["evictionsPerDay"],
    ];
    assert_eq!(json!(told), json!([2.0, 1.2, "wider", 0.0]));
    let folder = lab.path(answer["directory"].as_str().unwrap());
    let (page, _) = pick["report"].as_str().unwrap().split_once('#').unwrap();
    assert!(folder.join("tune.html").is_file() && folder.join(page).is_file());

    let again = ["whatif", &scenario("dear-pool.yaml"), pick["file"].as_str().unwrap()];
    let told = lab.churnlab(&again).exits(0).stdout;
    assert!(told.contains("The cost falls by 40%"), "{told}");
}

#[test]
#[ignore = "takes minutes"]
fn nightly_the_best_pool_gets_no_gain_and_a_spent_budget_does_not_say_so() {
    let lab = Lab::new();
    let cut_short = tune(&lab, &["--set=FLAVOR=cheap", "--budget=1s"], 1);
    assert_eq!(json!([cut_short["complete"], cut_short["picks"]]), json!([false, []]));
    let answer = tune(&lab, &["--set=FLAVOR=cheap", "--resume"], 0);
    assert_eq!(json!([answer["complete"], answer["picks"]]), json!([true, []]));
    assert_eq!(answer["directory"], cut_short["directory"]);
}
