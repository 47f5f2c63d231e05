//! The flags and exit statuses of `scenario run`.

use std::process::Stdio;

use crate::support::{BINARY, Lab, entries, list, scenario};

#[test]
fn a_failed_expectation_shows_expected_and_observed() {
    let outcome = Lab::new()
        .churnlab(&["scenario", "run", &scenario("one-pod.yaml"), "--set", "CPU=3000m"])
        .exits(1);
    let line = outcome.stdout.lines().find(|line| line.contains("nodes.launched")).unwrap();
    assert!(line.contains("expected") && line.contains("observed 0"), "{}", outcome.stdout);
    assert!(!outcome.stdout.contains('\x1b') && !outcome.stderr.contains('\x1b'));
}

#[test]
fn the_symptom_can_decide_the_verdict() {
    let (lab, file) = (Lab::new(), scenario("one-pod.yaml"));
    lab.run(&[&file, "--set", "CPU=3000m", "--expect", "symptom"]).exits(0);
    lab.run(&[&file, "--set", "CPU=3000m", "--git-bisect"]).exits(1);
    lab.run(&[&file, "--git-bisect"]).exits(0);
    lab.run(&[&file, "--git-bisect", "--max-nodes", "0", "--set", "WAIT=1h"]).exits(125);
    lab.run(&["missing.yaml", "--git-bisect"]).exits(255);
    lab.run(&[&file, "--git-bisect", "--jobs", "0"]).exits(255).says("--jobs");
}

#[test]
fn shards_split_the_runs_between_them() {
    let lab = Lab::new();
    let runs_of = |shard| {
        let summary = lab
            .run(&[&scenario("one-pod.yaml"), "--repeat", "3", "--shard", shard])
            .exits(0)
            .summaries()
            .remove(0);
        list(&summary["variants"][0]["runs"])
            .iter()
            .map(|run| run["run"].as_u64().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!((runs_of("1/2"), runs_of("2/2")), (vec![1, 3], vec![2]));
}

#[test]
fn bad_input_is_refused_before_anything_is_written() {
    let (lab, file) = (Lab::new(), scenario("one-pod.yaml"));
    let text = std::fs::read_to_string(&file).unwrap();
    lab.write(
        "gate.yaml",
        text.replace(
            "{version: v1.14.1}",
            "{version: v1.14.1, featureGates: {NodeOverlays: true}}",
        ),
    );
    lab.write("no-symptom.yaml", text.replace("symptom: {pods.pending: \"> 0\"}", ""));
    lab.write("commit.yaml", text.replace("v1.14.1", "v1.14.2-0.20260101000000-abcdefabcdef"));
    lab.write("canary.yaml", text.replace("name: web", "name: churnlab-canary"));
    lab.write("empty/notes.txt", "");
    let cases: [(&[&str], &str); 13] = [
        (&["ovh-spinup-loop"], "did you mean `ovh-spin-up-loop`?"),
        (&["empty"], "holds no scenario"),
        (&[&file, "--variant", "defualt"], "did you mean `default`?"),
        (&[&file, "--set", "CUP=1"], "CUP"),
        (&[&file, "--karpenter", "v1.0.8"], "v1.0.8"),
        (&[&file, "--karpenter", "v1.14.1", "--karpenter", "1.14.1"], "twice"),
        (&[&file, "--max-disk", "512m"], "512Mi"),
        (&["commit.yaml"], "can name only releases"),
        (&["canary.yaml"], "the lab's own"),
        (&["gate"], "did you mean `gate.yaml`?"),
        (&[&file, "gate.yaml"], "are both named `one-pod`"),
        (&["gate.yaml"], "NodeOverlay"),
        (&["no-symptom.yaml", "--expect", "no-symptom"], "defines no `symptom`"),
    ];
    for (args, words) in cases {
        assert_eq!(lab.run(args).exits(2).says(words).stdout, "");
    }
    lab.churnlab(&["scenario", "lint", "commit.yaml"]).exits(2).says("can name only releases");
    assert!(entries(&lab.path("results")).is_empty());
}

#[test]
fn a_missing_go_says_what_to_install() {
    let lab = Lab::new();
    let mut command = lab.run_command(&[&scenario("one-pod.yaml")]);
    command.env("PATH", lab.path("tmp")).env("CHURNLAB_CACHE", lab.path("empty cache"));
    lab.start(command).wait().exits(3).says("Go");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let lab = Lab::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = lab
        .command(&["completions", "bash"])
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn the_version_names_the_pinned_tools() {
    let version = Lab::new().churnlab(&["--version"]).exits(0).stdout;
    let kubernetes = churnlab_toolchain::DEFAULT_KUBERNETES.to_string();
    assert!(version.contains(&kubernetes) && version.contains("kwok"), "{version}");
}

#[test]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    let lab = Lab::new();
    let has_colour = |no_color: Option<&str>| {
        let mut command = lab.program("script");
        command.args(["--quiet", "--command", r#""$LAB" scenario lint missing.yaml"#, "/dev/null"]);
        command.env("LAB", BINARY).env("TERM", "xterm").env_remove("NO_COLOR");
        command.env("SHELL", "/bin/sh").envs(no_color.map(|value| ("NO_COLOR", value)));
        let screen = lab.start(command).ends().stdout;
        assert!(screen.contains("missing.yaml"), "{screen}");
        screen.contains('\x1b')
    };
    assert!(has_colour(None) && !has_colour(Some("1")));
}
