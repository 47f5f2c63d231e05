//! A broken lab never produces a pass, always says why, and leaves nothing running.

use std::fs;

use crate::support::{BINARY, Component, Lab, Outcome, Running, scenario, wait_for};
use churnlab_toolchain::Toolchain;
use rustix::process::{Resource, Rlimit, Signal, kill_process, prlimit};

const COMPONENTS: [&str; 6] =
    ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kwok", "karpenter"];
const FOREVER: &str = "WAIT=200h";

/// A run that would pass whatever it measured, caught in the middle of its steps.
fn start_long_run(lab: &Lab) -> (Running, Vec<Component>) {
    // The tests themselves may run under `nohup`, which the lab would honour.
    let mut command = lab.program("env");
    command.args(["--default-signal=HUP", BINARY, "scenario", "run", &scenario("one-pod.yaml")]);
    command.args(["--format", "json", "--set", FOREVER, "--expect", "none"]);
    let running = lab.start(command);
    lab.wait_for_event("default/1", "launched");
    let components = running.components();
    assert_eq!(components.len(), COMPONENTS.len(), "{components:?}");
    (running, components)
}

#[track_caller]
fn assert_invalid(outcome: &Outcome, reason: &str) {
    let run = outcome.run_of("default");
    assert_eq!(
        (&run["valid"], &outcome.summaries()[0]["verdict"]),
        (&false.into(), &"invalid".into())
    );
    assert!(run["invalid"].to_string().contains(reason), "{}", run["invalid"]);
}

fn signal_each_component(signal: Signal, expected: &str) {
    for name in COMPONENTS {
        let lab = Lab::new();
        let (running, components) = start_long_run(&lab);
        kill_process(
            components.iter().find(|component| component.name == name).unwrap().pid,
            signal,
        )
        .unwrap();
        assert_invalid(&running.ends().exits(3), &format!("{name} {expected}"));
        assert!(
            components.iter().all(Component::is_gone) && lab.scratch().is_empty(),
            "after {name}"
        );
    }
}

/// `one-pod.yaml` with one piece of text replaced.
fn run_edited(from: &str, to: &str) -> Outcome {
    let (lab, original) = (Lab::new(), fs::read_to_string(scenario("one-pod.yaml")).unwrap());
    assert!(original.contains(from));
    lab.write("edited.yaml", original.replace(from, to));
    lab.run(&["edited.yaml", "--expect", "none"])
}

#[test]
fn a_killed_component_makes_the_run_invalid() {
    signal_each_component(Signal::KILL, "ended with signal: 9");
}

#[test]
fn a_frozen_component_makes_the_run_invalid() {
    signal_each_component(Signal::STOP, "was frozen");
}

#[test]
fn a_wedged_component_makes_the_run_invalid() {
    let outcome = Lab::new().run(&[&scenario("wedged.yaml")]).exits(3);
    assert_eq!(outcome.run_of("control")["verdict"], "passed");
    let wedged = outcome.run_of("wedged");
    assert!(wedged["invalid"].to_string().contains("no sign of kwok"), "{}", wedged["invalid"]);
}

#[test]
fn a_manifest_that_the_api_server_refuses_is_bad_input() {
    let outcome =
        run_edited("metadata: {labels: {app: web}}", "metadata: {labels: {app: other}}").exits(2);
    let text = fs::read_to_string(scenario("one-pod.yaml")).unwrap();
    let line = 1 + text.lines().position(|line| line.contains("apiVersion: apps/v1")).unwrap();
    let outcome = outcome.says(&format!("edited.yaml:{line}:"));
    assert_invalid(&outcome, "the API server refused Deployment/web");

    let lab = Lab::new();
    lab.write("typo.yaml", text.replace("requirements: []", "requirements: [], expireAfterr: 1h"));
    lab.run(&["typo.yaml"]).exits(2).says("expireAfterr");
    lab.churnlab(&["results", "report"]).exits(2);
}

#[test]
fn a_setting_that_karpenter_refuses_is_bad_input() {
    run_edited("v1.14.1}", "v1.14.1, settings: {log-level: loud}}")
        .exits(2)
        .says("invalid LOG_LEVEL");
}

#[test]
fn a_broken_watch_makes_the_run_invalid() {
    let kubectl = Toolchain::open_at(crate::support::cache(), |_| {}).unwrap().kubectl().unwrap();
    let lab = Lab::new();
    let (running, _) = start_long_run(&lab);
    // Every component lives on, but the kind that is watched goes away.
    let mut delete = lab.program(kubectl.path.to_str().unwrap());
    delete
        .args(kubectl.args)
        .env("HOME", lab.path("home"))
        .env("KUBECONFIG", lab.scratch()[0].join("kubeconfig"));
    delete.args(["delete", "crd", "nodepools.karpenter.sh", "--wait=false"]);
    lab.start(delete).wait().exits(0);
    assert_invalid(&running.ends().exits(3), "the watch on nodepools broke");
}

#[test]
fn a_line_lost_from_karpenters_log_makes_the_run_invalid() {
    let lab = Lab::new();
    let (running, components) = start_long_run(&lab);
    let karpenter = components.iter().find(|component| component.name == "karpenter").unwrap();
    // For Karpenter alone, the disk is full from now on. The node's registration is yet to be logged.
    let no_more = Rlimit { current: Some(0), maximum: Some(0) };
    prlimit(Some(karpenter.pid), Resource::Fsize, no_more).unwrap();
    assert_invalid(&running.ends().exits(3), "so lines of it are lost");
}

#[test]
fn a_quiet_day_is_a_valid_run() {
    Lab::new().run(&[&scenario("one-pod.yaml"), "--set", "WAIT=24h"]).exits(0);
}

#[test]
fn a_workload_whose_pods_are_never_created_makes_the_run_invalid() {
    let outcome = run_edited(
        "            containers:",
        "            priorityClassName: missing\n            containers:",
    );
    assert_invalid(&outcome.exits(3), "were never created");
}

#[test]
fn an_interrupted_lab_stops_everything() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let lab = Lab::new();
        let (running, components) = start_long_run(&lab);
        running.signal(signal);
        running.ends().exits(130).says("Interrupted");
        assert!(components.iter().all(Component::is_gone) && lab.scratch().is_empty());
    }
}

#[test]
fn a_killed_lab_takes_its_cluster_with_it_and_its_journal_opens_as_incomplete() {
    let lab = Lab::new();
    let (running, components) = start_long_run(&lab);
    running.signal(Signal::KILL);
    wait_for("the components to die", || components.iter().all(Component::is_gone).then_some(()));

    let summary = churnlab_report::publish(&lab.run_folders()[0]).unwrap();
    let run = &summary.variants[0].runs[0];
    assert!(!run.valid && run.invalid.concat().contains("incomplete"), "{:?}", run.invalid);
    assert_eq!(run.metrics.get("nodes.launched"), Some(1.0));
}

#[test]
fn an_interrupted_batch_resumes_and_keeps_its_finished_runs() {
    let (lab, file) = (Lab::new(), scenario("one-pod.yaml"));
    let args = [&file, "--repeat", "2", "--jobs", "1", "--resume"];
    let running = lab.start(lab.run_command(&args));
    lab.wait_for_event("default/2", "started");
    running.signal(Signal::INT);
    running.ends().exits(130);
    let first_journal = || fs::read(lab.run_folders()[0].join("default/1/events.jsonl")).unwrap();
    let before = first_journal();

    let outcome = lab.run(&args).exits(0).says("Starting 1 run");
    assert_eq!(crate::support::list(&outcome.summaries()[0]["variants"][0]["runs"]).len(), 2);
    assert!(lab.run_folders().len() == 1 && first_journal() == before);

    let on_another_clock = [&args[..], &["--clock", "real", "--max-disk", "1"]].concat();
    lab.run(&on_another_clock).exits(3).says("Starting 2 runs");
}

#[test]
fn a_runaway_run_stops_at_each_limit_and_keeps_its_results() {
    // With what the run must have measured by then. The last two trip during the boot.
    for (flag, value, measured) in [
        ("--max-nodes", "0", Some("nodes.launched")),
        ("--max-pods", "0", Some("pods.pending")),
        ("--max-disk", "1Ki", None),
        ("--max-time", "1s", None),
    ] {
        let lab = Lab::new();
        let command = lab.run_command(&[&scenario("one-pod.yaml"), "--set", FOREVER, flag, value]);
        let outcome = lab.start(command).ends().exits(3);
        assert_invalid(&outcome, flag);
        assert!(lab.run_folders()[0].join("summary.json").is_file() && lab.scratch().is_empty());
        assert!(measured.is_none_or(|name| outcome.metric("default", name) == 1.0), "{flag}");
    }
}

#[test]
#[ignore = "needs the right to mount a disk in a user namespace"]
fn a_full_disk_is_named() {
    for folder in ["results", "tmp"] {
        let lab = Lab::new();
        let with_small_disk = |script: &str| {
            let mut command = lab.program("unshare");
            let script = format!(
                "mkdir -p {folder} && mount -t tmpfs -o size=64k small {folder} && {script}"
            );
            command.args(["--map-root-user", "--mount", "sh", "-c", &script]);
            command.args([BINARY, &scenario("one-pod.yaml")]);
            command
        };
        assert!(
            with_small_disk("true").status().unwrap().success(),
            "this user cannot mount a small disk"
        );
        let run = with_small_disk(
            r#""$0" scenario run "$1" --set WAIT=1h; status=$?; ls tmp; exit $status"#,
        );
        let outcome = lab.start(run).ends().exits(3).says("No space left on device");
        assert!(!outcome.stdout.lines().any(|line| line.starts_with("churnlab-cluster-")));
    }
}

#[test]
fn two_labs_share_a_cache_and_a_results_folder() {
    let lab = Lab::new();
    for running in [(); 2].map(|()| lab.start(lab.run_command(&[&scenario("one-pod.yaml")]))) {
        running.wait().exits(0);
    }
    assert_eq!(lab.run_folders().len(), 2);
}
