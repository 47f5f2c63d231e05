//! The runs of `whatif` start from one saved cluster, and must not differ from runs that were never saved.

use std::fs;

use churnlab_journal::JOURNAL_FILE;
use churnlab_journal::history::Machine;
use churnlab_results::Run;
use serde_json::json;

use crate::support::{Lab, list, scenario};

/// Only these many seconds may pass while the cluster is saved and started again.
const PAUSE: f64 = 10.0;

#[test]
fn a_run_from_a_saved_cluster_agrees_with_one_that_was_never_saved() {
    let (lab, file) = (Lab::new(), scenario("in-motion.yaml"));
    let set = fs::read_to_string(&file).unwrap();
    let set = set
        .split("  - apiVersion: apps/v1\n")
        .nth(1)
        .unwrap()
        .split("\n  - apiVersion")
        .next()
        .unwrap();
    lab.write(
        "more.yaml",
        format!("    apiVersion: apps/v1\n{}", set.replace("replicas: 2", "replicas: 3")),
    );
    let args = ["whatif", &file, "more.yaml", "--for", "1m", "--repeat", "1", "--format", "json"];
    let saved = lab.churnlab(&args).exits(0);
    assert_eq!(
        lab.scratch(),
        [] as [std::path::PathBuf; 0],
        "the saved cluster must not stay behind"
    );
    let stored = lab.run_folders().remove(0).join("scenario.yaml");
    let unsaved =
        lab.run(&[stored.to_str().unwrap(), "--variant", "more", "--out", "unsaved"]).exits(0);

    for metric in
        ["nodes.launched", "nodes.removed", "pods.running", "pods.evicted", "jobs.succeeded"]
    {
        assert_eq!(saved.metric("more", metric), unsaved.metric("more", metric), "{metric}");
    }
    assert_eq!(saved.run_of("more")["findings"], json!([]));
    let [saved, unsaved] = [saved, unsaved].map(|ran| {
        let folder = lab.path(ran.summaries()[0]["directory"].as_str().unwrap());
        Run::read(&folder.join("more/1").join(JOURNAL_FILE)).unwrap()
    });
    let [with, without] = [&saved, &unsaved].map(|run| {
        let history = run.history();
        let jobs = history
            .pods
            .values()
            .filter(|pod| pod.is_of_job() && !pod.workload().ends_with("00000000"));
        let mut times: Vec<_> =
            jobs.flat_map(|pod| [pod.started, pod.finished]).flatten().collect();
        times.sort_unstable();
        // A pod that was running must not have been started again.
        assert!(history.pods.values().all(|pod| pod.is_of_job() || pod.readiness.len() == 1));
        times.into_iter().map(|at| history.seconds_from_zero(at)).collect::<Vec<_>>()
    });
    assert!(
        with.len() == 4 && with.iter().zip(&without).all(|(a, b)| (a - b).abs() < PAUSE),
        "{with:?} {without:?}"
    );
    let history = saved.history();
    let (restarted, _) = history.steps.iter().find(|(_, step)| step.changes_something()).unwrap();
    let restarted = history.seconds_from_zero(*restarted);
    assert!(
        with[1] < restarted && restarted < with[2],
        "nothing was under way at {restarted}: {with:?}"
    );
}

#[test]
fn a_cluster_that_never_rests_is_saved_once_it_is_steady_and_its_churn_is_no_rollout() {
    let lab = Lab::new();
    lab.write("idle.yaml", "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: spare}, value: 1}");
    let said = lab
        .churnlab(&["whatif", &scenario("restless.yaml"), "idle.yaml", "--for", "1m"])
        .exits(0)
        .stdout;
    assert!(said.contains("adds no clear rollout"), "{said}");
    let run = Run::read(&lab.run_folders()[0].join("idle/1").join(JOURNAL_FILE)).unwrap();
    let history = run.history();
    let (_, rollout) = &history.past_phases[0];
    // Each wait would last for 27 minutes before it gave up.
    assert!(history.seconds_from_zero(rollout.end) < 1500.0, "{rollout:?}");
    let is_overdue = |machine: &&Machine| machine.launched + 125_000 < history.now;
    assert!(
        history
            .machines
            .iter()
            .filter(is_overdue)
            .all(|machine| history.node_of(machine).is_some())
    );
}

#[test]
fn a_change_that_changes_no_object_is_answered_without_a_cluster() {
    let lab = Lab::new();
    lab.write("same.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: colours}}");
    let mut command =
        lab.command(&["whatif", &scenario("in-motion.yaml"), "same.yaml", "--format", "json"]);
    // Any program of a cluster would have to be built first, and there is no Go to do it.
    command.env("CHURNLAB_CACHE", lab.path("empty")).env("PATH", "");
    let summary = lab.start(command).wait().exits(0).summaries().remove(0);
    assert_eq!(list(&summary["whatif"]["answers"])[0]["outcome"], "passed");
    let junit = fs::read_to_string(lab.run_folders()[0].join("junit.xml")).unwrap();
    assert!(junit.contains("same/1"), "{junit}");
    lab.churnlab(&["results", "report"]).exits(0);
}

#[test]
fn a_verdict_in_doubt_is_repeated_and_resuming_runs_nothing_again() {
    let lab = Lab::new();
    lab.write("shop.yaml", crate::gate::CLUSTER);
    lab.write("web.yaml", crate::gate::web(|_| {}));
    lab.write("more.yaml", crate::gate::web(|spec| spec["replicas"] = json!(6)));
    let args = [
        "whatif",
        "shop.yaml",
        "more.yaml",
        "--for",
        "1s",
        "--max-cost-increase",
        "5%",
        "--format",
        "json",
    ];
    for (flags, starts) in [(&[][..], true), (&["--resume"], false)] {
        let ran = lab.churnlab(&[&args[..], flags].concat()).exits(1);
        let summary = ran.summaries().remove(0);
        let runs: Vec<_> =
            list(&summary["variants"]).iter().map(|variant| list(&variant["runs"]).len()).collect();
        assert_eq!((runs, ran.stderr.contains("Starting")), (vec![2, 2], starts), "{}", ran.stderr);
        assert_eq!(summary["whatif"]["answers"][0]["harms"][0]["kind"], "cost");
    }
}
