//! `churnlab bisect`, on real releases.

use crate::support::{Lab, list, scenario};
use serde_json::json;

#[test]
fn the_fix_of_the_registered_daemonset_bug_is_found() {
    let lab = Lab::new();
    let question = "bisect registered-daemonset --variant reported --from v1.13.0 --to v1.14.1";
    let args = Vec::from_iter(question.split(' ').chain(["--format", "json"]));
    let answer = lab.churnlab(&args).exits(0).summaries().remove(0);
    assert_eq!(
        json!([answer["change"], answer["before"], answer["after"]]),
        json!(["disappears", "v1.13.0", "v1.14.0"])
    );
    let probes = list(&answer["probes"]).iter();
    assert_eq!(
        json!(Vec::from_iter(probes.map(|probe| [&probe["karpenter"], &probe["reproduced"]]))),
        json!([["v1.14.1", false], ["v1.13.0", true], ["v1.14.0", false]])
    );
}

#[test]
fn releases_that_cannot_be_downloaded_are_skipped_and_prove_nothing() {
    let lab = Lab::new();
    let file = scenario("one-pod.yaml");
    let mut command = lab.command(&["bisect", &file, "--from", "v1.13.0", "--to", "v1.14.1"]);
    command.env("CHURNLAB_CACHE", lab.path("cache"));
    command.env("GOMODCACHE", lab.path("modules")).env("GOPROXY", "off");
    let outcome = lab.start(command).wait().exits(3).says("v1.14.0: skipped: cannot download");
    assert!(outcome.stdout.contains("Fewer than two releases"), "{}", outcome.stdout);
}

#[test]
fn a_question_that_has_no_answer_is_refused() {
    let lab = Lab::new();
    let text = std::fs::read_to_string(scenario("one-pod.yaml")).unwrap();
    lab.write("pod.yaml", &text);
    lab.write("healthy.yaml", text.replace("symptom:", "# symptom:"));
    lab.write("gate.yaml", text.replace("v1.14.1}", "v1.14.1, featureGates: {Levitation: true}}"));
    for (args, words) in [
        ("registered-daemonset --from v1.13.0", "--variant: reported, fixed"),
        ("upstream --from v1.13.0", "several scenarios"),
        ("healthy.yaml --from v1.13.0", "defines no `symptom`"),
        ("pod.yaml --from v1.14.1 --to v1.13.0", "older than --to"),
        ("pod.yaml --from v1.0.8", "too old"),
        ("pod.yaml --from yesterday", "not a Karpenter release"),
        ("gate.yaml --from v1.13.0 --to v1.14.1", "no feature gate `Levitation`"),
    ] {
        let args = Vec::from_iter(["bisect"].into_iter().chain(args.split(' ')));
        lab.churnlab(&args).exits(2).says(words);
    }
    assert!(lab.run_folders().is_empty());
}
