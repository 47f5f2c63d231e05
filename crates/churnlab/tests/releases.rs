//! `--git-bisect`, and the corpus with its pinned releases.

mod support;

use support::{Lab, list};

#[test]
fn git_bisect_hears_of_the_symptom_and_of_bad_input() {
    let lab = Lab::new();
    let ask =
        |more: &[&str]| lab.run(&[&["daemonset-for-other-size", "--git-bisect"], more].concat());
    ask(&["--variant", "reported"]).exits(1);
    ask(&[]).exits(255).says("--variant");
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
