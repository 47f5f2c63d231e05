//! Findings and `explain` name the causes that real Karpenter acts on.

mod agreement;

use serde_json::Value;

use crate::support::{Lab, list, scenario};

/// The run has these findings and no others, each known by its kind and by words of its message.
#[track_caller]
fn assert_findings(run: &Value, expected: &[(&str, &[&str])]) {
    let mut findings = list(&run["findings"]).to_vec();
    for (kind, words) in expected {
        let is_it = |it: &Value| {
            it["kind"] == *kind
                && words.iter().all(|word| it["message"].as_str().unwrap().contains(word))
        };
        let index = findings.iter().position(is_it);
        findings.remove(
            index.unwrap_or_else(|| panic!("no {kind} with {words:?} in {:#}", run["findings"])),
        );
    }
    assert!(findings.is_empty(), "{findings:#?}");
}

/// What the lab worked out and what Karpenter said, on the question that has these words.
#[track_caller]
fn answer(lab: &Lab, args: &[&str], question: &str) -> [String; 2] {
    let explanation = lab
        .churnlab(&[&["explain", "--format=json"], args].concat())
        .exits(0)
        .summaries()
        .remove(0);
    let found = list(&explanation["answers"])
        .iter()
        .find(|it| it["question"].as_str().unwrap().contains(question));
    let found = found.unwrap_or_else(|| panic!("no `{question}` in {explanation:#}"));
    ["labWorkedOut", "karpenterSaid"].map(|key| found[key].to_string())
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "no `{words}` in {text}");
}

#[test]
fn a_pending_pod_gets_its_obstacle_in_each_pool() {
    let lab = Lab::new();
    let run = lab.run(&[&scenario("causes/pending.yaml")]).exits(1).run_of("default");
    let (stuck, taint) = (
        "pod-unschedulable",
        "NodePool/tainted, the pod does not tolerate the taint gpu:NoSchedule",
    );
    assert_findings(
        &run,
        &[
            (
                "pool-matches-nothing",
                &["NodePool/barren", "`karpenter.sh/capacity-type` In [spot]", "only on-demand"],
            ),
            (
                stuck,
                &[
                    "`over-limit`",
                    "cpu limit is 18 CPU and it holds 4 CPU, while large would add 16 CPU",
                    taint,
                ],
            ),
            (stuck, &["`too-large`", "large is 1 CPU short"]),
            (stuck, &["`typo`", "`team` In [paymnets], and no node on offer has that label"]),
            (
                stuck,
                &["`far-volume`", "PersistentVolumeClaim/data needs", "[zone-b]", "only zone-a"],
            ),
            (stuck, &["`lost-volume`", "PersistentVolumeClaim/nowhere does not exist"]),
            (stuck, &["`repelled`", "pod anti-affinity", "NotIn [zone-a]"]),
            (stuck, &["`lonely`", "matches no pod"]),
        ],
    );
    assert_eq!(run["checks"][1]["held"], true);
    assert_eq!(list(&run["checks"][2]["counted"]).len(), 7);
    assert!(list(&run["checks"][2]["counted"]).contains(&"Pod/default/typo".into()));

    let [worked_out, said] = answer(&lab, &["pending", "pod/over-limit"], "wait");
    assert_has(&worked_out, "cpu limit is 18 CPU");
    assert_has(&said, "Failed to schedule pod");
    let story = answer(&lab, &["pending", "Pod/fine"], "wait")[0].clone();
    let claim = story.split_once("It waited for ").unwrap().1.split(',').next().unwrap();
    assert_has(&answer(&lab, &["pending", claim], "launched")[0], "It was for Pod/default/fine");
    assert_has(
        &answer(&lab, &["pending", claim], "flavor")[0],
        "Not small at 1 units, 67% of the price: small is 1 CPU short",
    );
    lab.churnlab(&["explain", "pending", "Pod/tyop"])
        .exits(2)
        .says("did you mean Pod/default/typo?");

    // The same log, as a user would bring it from production.
    let log = lab.run_folders()[0].join("default/1/karpenter.log");
    let log = log.to_str().unwrap();
    assert_has(
        &answer(&lab, &["--log", log, claim], "launched")[1],
        "found provisionable pod(s) (Pods: default/fine",
    );
    assert_has(&answer(&lab, &["--log", log], "waited")[1], "default/over-limit");

    let path = scenario("causes/pending.yaml");
    lab.churnlab(&["scenario", "lint", &path])
        .exits(0)
        .says("note: pool-matches-nothing: NodePool/barren");
    assert_has(
        &lab.churnlab(&["check", &path]).exits(1).stdout,
        "pool-matches-nothing: NodePool/barren",
    );
}

#[test]
fn an_idle_node_gets_its_saving_and_the_rule_that_keeps_it() {
    let lab = Lab::new();
    let run = lab.run(&[&scenario("causes/idle.yaml")]).exits(0).run_of("default");
    let idle = "node-not-consolidated";
    assert_findings(
        &run,
        &[
            (
                idle,
                &[
                    "(large, with 6% of its CPU",
                    "1 small",
                    "save 7 units an hour",
                    "PodDisruptionBudget/hold (minAvailable: 1)",
                ],
            ),
            (idle, &["The pod of `marked` has the annotation `karpenter.sh/do-not-disrupt`"]),
            (idle, &["NodePool/empty-only has consolidationPolicy: WhenEmpty"]),
            (idle, &["NodePool/closed (nodes: 0) lets 0 nodes go"]),
            (idle, &["preferred topology spread", "Can't remove without creating 2 candidates"]),
            (
                idle,
                &[
                    "1 medium",
                    "save 0.5 units an hour",
                    "NodePool/pair (nodes: 10%) lets 1 node go at once",
                ],
            ),
        ],
    );
    let held = list(&run["findings"])
        .iter()
        .find(|it| it["message"].as_str().unwrap().contains("/hold"))
        .unwrap();
    let [worked_out, said] =
        answer(&lab, &["idle", held["evidence"]["objects"][0].as_str().unwrap()], "stay");
    assert_has(&worked_out, "PodDisruptionBudget/hold");
    assert_has(&said, "prevents pod evictions");

    lab.churnlab(&["results", "export", "idle"]).exits(0);
    let issue = std::fs::read_to_string(lab.path("idle-bundle/ISSUE.md")).unwrap();
    for words in [
        "Can't remove without creating 2 candidates",
        "| 2 | pair | small |",
        "| large | 16 CPU, 64Gi |",
        "place pair-layout-8",
    ] {
        assert_has(&issue, words);
    }
    assert!(
        lab.program("bash").args(["-n", "idle-bundle/reproduce.sh"]).status().unwrap().success()
    );
}

#[test]
fn a_removal_that_hurts_or_stalls_gets_its_cause() {
    let lab = Lab::new();
    let mut run = lab.run(&[&scenario("causes/leaving.yaml")]).exits(0).run_of("default");
    // Pools that never consolidate keep their spare nodes, which is not the matter here.
    run["findings"].as_array_mut().unwrap().retain(|it| it["kind"] != "node-not-consolidated");
    assert_findings(
        &run,
        &[
            ("drain-blocked", &["PodDisruptionBudget/hold", "no terminationGracePeriod"]),
            ("drift-stuck", &["limits.nodes is 1 and replicas is 1"]),
            ("drift-stuck", &["PodDisruptionBudget/guard (maxUnavailable: 0)"]),
            (
                "workload-outage",
                &[
                    "Deployment/default/struck",
                    "2 replicas were all on one node",
                    "the cloud interrupted it",
                ],
            ),
            (
                "jobs-failed",
                &["BackoffLimitExceeded", "Job/default/report", "the cloud interrupted it"],
            ),
        ],
    );
    assert_has(&answer(&lab, &["leaving", "deploy/struck"], "moved")[0], "had no Ready replica");
    assert!(
        !answer(&lab, &["leaving", "deploy/fine"], "moved")[0].contains("had no Ready replica")
    );
}

#[test]
fn a_pod_that_waits_gets_a_finding_where_no_flavor_is_to_blame() {
    let lab = Lab::new();
    let run = lab.run(&[&scenario("causes/unexplained.yaml")]).exits(0).run_of("default");
    let stuck = "pod-unschedulable";
    assert_findings(
        &run,
        &[
            (stuck, &["`foreign`", "its scheduler, `other`, does not run in the lab"]),
            (stuck, &["`ignored`", "restricted label `kubernetes.io/hostname`"]),
            (stuck, &["`spread`", "the API server said", "minValues"]),
        ],
    );
}

#[test]
#[ignore = "slow; the nightly run has it"]
fn nightly_churn_that_a_cron_job_sets_off_is_named_in_the_run_and_in_its_log() {
    let lab = Lab::new();
    lab.run(&[&scenario("causes/cron-churn.yaml")]).exits(0);
    let log = lab.run_folders()[0].join("eager/1/karpenter.log");
    let [worked_out, _] = answer(&lab, &["--log", log.to_str().unwrap()], "sets it off");
    assert_has(&worked_out, "Pods of CronJob/default/report were waiting");
}

#[test]
fn a_node_stays_for_a_rule_about_another_pool_or_node() {
    Lab::new().run(&[&scenario("causes/stays.yaml")]).exits(0);
}
