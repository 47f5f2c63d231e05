//! `--karpenter`, `--git-bisect`, and the corpus with its pinned releases.

use serde_json::{Value, json};

use crate::support::{BINARY, Lab, list, scenario};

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
#[ignore = "builds Karpenter twice; the nightly run has it"]
fn git_bisect_run_finds_a_planted_commit() {
    let lab = Lab::new();
    let text = std::fs::read_to_string(scenario("one-pod.yaml")).unwrap();
    lab.write("bug.yaml", text.replace("boot: 1s", "boot: 30s").replace("WAIT: 25s", "WAIT: 2m"));
    // The second commit gives up on a Node long before it has booted.
    let script = r#"
        go mod download -json sigs.k8s.io/karpenter@v1.14.1 | sed -n 's/.*"Dir": "\(.*\)",/\1/p' >source
        cp -r --no-preserve=mode "$(cat source)" karpenter && cd karpenter
        commit() { git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm "$1"; }
        git init -q && commit good
        echo one >>README.md && commit harmless
        sed -i '/registrationTimeout.*=/s/time.Minute \* 15/time.Second * 5/' pkg/controllers/nodeclaim/lifecycle/liveness.go
        commit planted
        echo two >>README.md && commit later
        git bisect start HEAD HEAD~3
        git bisect run "$0" scenario run ../bug.yaml --karpenter . --git-bisect --out ../results
        git log -1 --format='first bad: %s' refs/bisect/bad"#;
    let mut shell = lab.program("sh");
    shell.args(["-ec", script, BINARY]);
    let said = lab.start(shell).wait().exits(0).stdout;
    assert!(said.ends_with("first bad: planted\n"), "{said}");
    assert_eq!(lab.run_folders().len(), 2, "the planted commit and the one before it were run");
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
