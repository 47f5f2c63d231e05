//! `--provider`, on copies of the example.

use std::fs;
use std::path::Path;

use churnlab_documents::{Disk, Files};
use rustix::process::Signal;

use crate::support::{Lab, Outcome, list, scenario};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/provider");
const COPY: &str = "my provider";
const CRD: &str = "crds/examplenodeclasses.yaml";

/// Away from the client that its go.mod points at.
fn lab_with_example() -> Lab {
    let lab = Lab::new();
    let files = Disk.list(Path::new(EXAMPLE)).unwrap().unwrap();
    for file in files.into_iter().filter(|it| it.is_file()).chain([Path::new(EXAMPLE).join(CRD)]) {
        let name = Path::new(COPY).join(file.strip_prefix(EXAMPLE).unwrap());
        lab.write(name.to_str().unwrap(), fs::read(&file).unwrap());
    }
    lab
}

#[track_caller]
fn edit(lab: &Lab, file: &str, old: &str, new: &str) {
    let path = lab.path(COPY).join(file);
    let text = fs::read_to_string(&path).unwrap();
    assert!(text.contains(old), "{file} lacks `{old}`");
    fs::write(path, text.replace(old, new)).unwrap();
}

fn run(lab: &Lab, args: &[&str]) -> Outcome {
    lab.run(&[args, &["--provider", COPY]].concat())
}

#[test]
fn the_examples_scenario_catches_its_bug_and_names_the_cause() {
    let lab = lab_with_example();
    let outcome = run(&lab, &[]).exits(0);
    let findings = |variant| list(&outcome.run_of(variant)["findings"]).to_vec();
    let bug = findings("bug");
    assert!(bug.iter().any(|it| it["message"].as_str().unwrap().contains("1975Mi")), "{bug:?}");
    assert_eq!(findings("control").len(), 0);
    let build = outcome.run_of("bug")["karpenter"].to_string();
    assert!(build.starts_with("\"v1.14.1+my-provider-"), "{build}");
    let go_mod = |folder: &Path| fs::read(folder.join("go.mod")).unwrap();
    assert_eq!(go_mod(&lab.path(COPY)), go_mod(Path::new(EXAMPLE)));

    // The stored scenario must not pass for one of the lab's provider.
    let stored = lab.run_folders()[0].join("scenario.yaml");
    let stored = stored.to_str().unwrap();
    lab.run(&[stored]).exits(2).says("is for an author's own provider");
    lab.churnlab(&["scenario", "lint", stored, "--provider", COPY]).exits(0);
    lab.churnlab(&["results", "export", "example-provider"])
        .exits(2)
        .says("share the run's folder");
}

#[test]
fn the_provider_decides_on_faults_and_opens_no_port() {
    let lab = lab_with_example();
    let path = scenario("own-provider.yaml");
    let mut running = lab.start(lab.run_command(&[&path, "--provider", COPY, "--keep"]));
    running.kubectl_line();
    let provider = running.components().into_iter().find(|it| it.name == "karpenter").unwrap();
    assert!(!provider.sockets().iter().any(|it| it.is_listening));
    running.signal(Signal::INT);
    let outcome = running.ends().exits(0);
    let modelled = outcome.run_of("faults")["modelled"].to_string();
    assert!(!modelled.contains("interruption"), "{modelled}");
}

#[test]
fn a_provider_may_have_its_own_ids_and_variables_and_name_no_claim_but_reaches_no_other_host() {
    let lab = lab_with_example();
    edit(&lab, "provider.go", "\t\"fmt\"\n", "\t\"fmt\"\n\t\"net/http\"\n\t\"os\"\n");
    edit(
        &lab,
        "provider.go",
        "Claim:        claim.Name,",
        "ID: os.Getenv(\"FORM\") + string(claim.UID),",
    );
    edit(
        &lab,
        "provider.go",
        "\ttaints := ",
        "\thttp.Get(\"https://cloud.invalid\")\n\ttaints := ",
    );
    let path = scenario("own-provider.yaml");
    let outcome = run(&lab, &[&path, "--provider-env", "FORM=openstack:///"]).exits(0);
    let notices = outcome.run_of("faults")["notices"].to_string();
    assert!(notices.contains("tried to reach cloud.invalid"), "{notices}");
    let journal = fs::read_to_string(lab.run_folders()[0].join("faults/1/events.jsonl")).unwrap();
    assert!(journal.contains("\"openstack:///") && !journal.contains("churnlab://"));
}

#[test]
fn a_provider_that_does_not_compile_is_bad_input_in_the_compilers_words() {
    let lab = lab_with_example();
    edit(&lab, "provider.go", "return \"example\"", "return noSuchName");
    run(&lab, &[])
        .exits(2)
        .says("does not build")
        .says("./provider.go:")
        .says("undefined: noSuchName");
    assert_eq!(lab.run_folders().len(), 0);
}

#[test]
fn a_provider_that_fails_to_start_is_bad_input_in_its_own_words() {
    let lab = lab_with_example();
    edit(&lab, "main.go", "\town := ", "\tpanic(\"no credentials\")\n\town := ");
    run(&lab, &["--variant", "control"]).exits(2).says("panic: no credentials");

    lab.write("early/go.mod", "module early\n");
    lab.write("early/main.go", "package main\n\nfunc main() { panic(\"no region\") }\n");
    lab.write("early/crds/class.yaml", fs::read(lab.path(COPY).join(CRD)).unwrap());
    let early = lab.run(&[&scenario("one-pod.yaml"), "--provider", "early"]);
    early.exits(2).says("did not start").says("panic: no region");
}

#[test]
fn a_folder_that_is_no_provider_is_refused_before_any_build() {
    let lab = lab_with_example();
    let refusal = |folder| lab.run(&[&scenario("one-pod.yaml"), "--provider", folder]).exits(2);
    refusal("nowhere").says("there is no such folder");
    refusal("aws").says("chooses `aws` with `cloud.provider`");
    refusal("my provider/crds").says("holds no Go `package main`");
    edit(&lab, CRD, "ExampleNodeClass", "Example");
    refusal(COPY).says("no CRD here defines a kind whose name ends in NodeClass");
    fs::remove_dir_all(lab.path(COPY).join("crds")).unwrap();
    refusal(COPY).says("it has no CRDs");
}

#[test]
fn what_cannot_apply_to_such_a_provider_is_refused_by_name() {
    let lab = lab_with_example();
    run(&lab, &["--karpenter", "v1.14.1"]).exits(2).says("whose go.mod chooses Karpenter");
    run(&lab, &["--backend", "container"]).exits(2).says("has no compiler");
    for (variable, words) in [
        ("HOME", "write NAME=VALUE"),
        ("KUBECONFIG=other", "the lab's to set"),
        ("https_proxy=", "the lab's to set"),
        ("FEATURE_GATES=NodeRepair=true", "set it under `karpenter`"),
    ] {
        run(&lab, &["--provider-env", variable]).exits(2).says(words);
    }
    for (cloud, step, words) in [
        ("pick: first-by-name", "wait: 1s", "cannot honour `pick`"),
        ("advertise: learned", "wait: 1s", "cannot honour learning"),
        ("provider: upstream-kwok", "wait: 1s", "cannot run together with --provider"),
        ("provider: ./my provider", "wait: 1s", "unknown provider"),
        ("", "fault: drift", "cannot honour the fault `drift`"),
        ("", "fault: {type: insufficient-capacity, hide: 1m}", "cannot honour `hide`"),
        ("", "fault: {type: catalog-error, pool: a}", "cannot honour flavors by pool"),
    ] {
        let head = "apiVersion: churnlab/v1, kind: Scenario, name: a";
        lab.write(
            "a.yaml",
            format!("{{{head}, cloud: {{catalog: ovh, {cloud}}}, steps: [{{{step}}}]}}"),
        );
        run(&lab, &["a.yaml"]).exits(2).says(words);
    }
}
