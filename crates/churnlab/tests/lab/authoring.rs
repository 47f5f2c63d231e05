//! The commands that write and inspect scenarios and catalogs.

use crate::support::Lab;

#[test]
fn a_new_scenario_lints_expands_and_is_never_overwritten() {
    let lab = Lab::new();
    let path = lab.path("my-bug.yaml");
    let path = path.to_str().unwrap();
    lab.churnlab(&["scenario", "new", path]).exits(0);
    lab.churnlab(&["scenario", "new", path]).exits(2).says("already exists");
    assert_eq!(
        lab.churnlab(&["scenario", "lint", path]).exits(0).stdout,
        "my-bug: ok, 2 variants\n"
    );
    let expanded =
        lab.churnlab(&["scenario", "expand", path, "--set", "POD_MEMORY=1234Mi"]).exits(0);
    assert!(expanded.stdout.contains("memory: 1234Mi"), "{}", expanded.stdout);
    lab.churnlab(&["scenario", "lint", path, "--set", "POD_MEMORY=2GB"]).exits(2).says("2Gi");
}

#[test]
fn a_symptom_that_is_expected_both_ways_is_refused() {
    let lab = Lab::new();
    let head = "apiVersion: churnlab/v1, kind: Scenario, name: a, cloud: {catalog: ovh}";
    let variants = "variants: [{name: b, expect: {symptom: absent}}]";
    lab.write(
        "a.yaml",
        format!("{{{head}, symptom: {{nodes.live: 1}}, expect: {{symptom: present}}, {variants}}}"),
    );
    for command in ["lint", "run"] {
        lab.churnlab(&["scenario", command, "a.yaml"])
            .exits(2)
            .says("`symptom present` and `symptom absent`");
    }
}

#[test]
fn shipped_scenarios_and_catalogs_are_listed() {
    let lab = Lab::new();
    assert!(lab.churnlab(&["scenario", "list"]).exits(0).stdout.contains("ovh-spin-up-loop"));
    assert!(lab.churnlab(&["catalog", "list"]).exits(0).stdout.contains("ovh"));
    let shown = lab.churnlab(&["catalog", "show", "ovh", "--advertise", "raw-capacity"]).exits(0);
    let row = shown.stdout.lines().find(|line| line.starts_with("c3-4 ")).unwrap();
    let cells = Vec::from_iter(row.split_whitespace());
    assert_eq!(cells[5..], ["3815Mi", "1975Mi", "1840Mi", "measured"]);
}

/// The nightly workflow runs each by its name, on the newest release of its provider.
#[test]
fn the_list_gives_each_shipped_scenario_a_provider_and_a_name_that_runs_it() {
    let lab = Lab::new();
    let list = |names: &[&str]| -> Vec<serde_json::Value> {
        let args = [&["scenario", "list", "--format", "json"], names].concat();
        let listed = lab.churnlab(&args).exits(0);
        listed.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let all = list(&[]);
    assert_eq!(list(&Vec::from_iter(all.iter().map(|it| it["name"].as_str().unwrap()))), all);
    for (name, provider) in [("lost-reply-passes-limit", "lab"), ("slow-launch-collected", "aws")] {
        assert_eq!(all.iter().find(|it| it["name"] == name).unwrap()["provider"], provider);
    }
}
