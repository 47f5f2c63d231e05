//! `--karpenter`, `--git-bisect`, and the corpus with its pinned releases.

use serde_json::{Value, json};

use crate::support::{Lab, list};

#[test]
fn two_builds_share_a_table_and_the_last_is_asked_for_the_cure() {
    let question =
        "daemonset-for-other-size --variant reported --karpenter v1.13.0 --karpenter v1.14.0";
    let args = Vec::from_iter(question.split(' ').chain(["--expect", "no-symptom"]));
    let summaries = Lab::new().run(&args).exits(0).summaries();
    let column = |it: &Value| json!([it["karpenter"], it["runs"][0]["reproduced"], it["judged"]]);
    assert_eq!(
        Vec::from_iter(list(&summaries[0]["variants"]).iter().map(column)),
        [json!(["v1.13.0", true, false]), json!(["v1.14.0", false, true])]
    );
}

#[test]
fn git_bisect_asks_about_one_variant() {
    Lab::new().run(&["daemonset-for-other-size", "--git-bisect"]).exits(255).says("--variant");
}

#[test]
fn every_report_of_the_corpus_has_a_link_a_pinned_release_and_a_control() {
    let lab = Lab::new();
    let listed = lab.churnlab(&["scenario", "list", "upstream", "--format", "json"]).exits(0);
    assert!(listed.summaries().len() >= 20);
    for scenario in listed.summaries() {
        let name = scenario["name"].as_str().unwrap();
        assert!(!list(&scenario["links"]).is_empty(), "{name} has no link");
        let expanded = lab.churnlab(&["scenario", "expand", name]).exits(0).stdout;
        for words in ["symptom: present", "symptom: absent", "version: v1."] {
            assert!(expanded.contains(words), "{name} lacks `{words}`");
        }
        assert!(!expanded.contains("version: latest"), "{name} leaves a release unpinned");
    }
}
