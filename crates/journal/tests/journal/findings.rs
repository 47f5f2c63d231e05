//! Each diagnosis beside a control that differs in the cause alone.

use churnlab_journal::{Event, KubernetesEvent, PodPhase, RemovalCause};

use crate::script::{Script, resources};

#[track_caller]
fn check(script: &Script, expected: &[(&str, &str)]) {
    let summary = script.summary();
    assert_eq!(summary.invalid, Vec::<String>::new());
    let kinds: Vec<_> = summary.findings.iter().map(|finding| finding.kind.as_str()).collect();
    assert_eq!(
        kinds,
        expected.iter().map(|(kind, _)| *kind).collect::<Vec<_>>(),
        "{:#?}",
        summary.findings
    );
    for (finding, (_, evidence)) in summary.findings.iter().zip(expected) {
        assert!(finding.message.contains(evidence), "{}", finding.message);
    }
}

/// Two launches for one pod that runs on neither, with a DaemonSet pod on each.
fn spin_up(size: &str, pod: &str, daemon: &str, planned: &str) -> Script {
    let mut script = Script::new();
    script.create("worker-1", "Deployment/worker", pod);
    for node in ["a", "b"] {
        script.boot(node, size, planned).create(node, "DaemonSet/agent", daemon).start(node, node);
    }
    script.wait(20);
    script
}

#[test]
fn allocatable_overestimated() {
    let kind = "allocatable-overestimated";
    let mut script = spin_up("small", "memory=3Gi", "", "memory=3Gi");
    script.launch("c", "small", "memory=3Gi");
    let message = "3 small nodes were launched for the pod `worker` and it ran on none. Karpenter planned with \
                   4Gi of memory, the node offers 2Gi, the pod needs 3Gi.";
    check(&script, &[(kind, message)]);
    let with_ghost = spin_up("small", "memory=1536Mi", "memory=1Gi", "memory=2560Mi");
    check(
        &with_ghost,
        &[(kind, "That alone would fit, but 1Gi of the real node goes to the DaemonSet `agent`")],
    );

    let mut harmless = Script::new();
    harmless.create("web", "Deployment/web", "memory=1Gi").create("huge", "Job/huge", "memory=1Ti");
    check(harmless.boot("a", "small", "memory=1Gi").start("web", "a").wait(60), &[]);
}

#[test]
fn a_loop_of_preemptions_has_one_cause() {
    let mut script = Script::new();
    script.create("0", "Deployment/worker", "memory=1536Mi").launch("0", "small", "memory=3Gi");
    for round in 0..4 {
        let (this, next) = (round.to_string(), (round + 1).to_string());
        // The next claim is made just before the pod lands here, so it will get that pod's successor.
        script.wait(10).launch(&next, "small", "memory=3Gi").wait(1);
        script.register(&this).mark(&this, "Initialized", "").pod(&this, |pod| {
            pod.node = Some(this.clone());
            pod.disruption = Some("PreemptionByScheduler".to_owned());
        });
        script.push(Event::PodGone { uid: this });
        script.create(&next, "Deployment/worker", "memory=1536Mi");
    }
    check(script.wait(20), &[("allocatable-overestimated", "5 small nodes were launched")]);
}

#[test]
fn of_equal_pods_the_one_that_karpenter_named_is_blamed() {
    for name in ["first", "second"] {
        let mut script = Script::new();
        script.create("first", "Job/first", "memory=3Gi").create(
            "second",
            "Job/second",
            "memory=3Gi",
        );
        let message = "Pod should schedule on: nodeclaim/a".to_owned();
        script.push(Event::Kubernetes(KubernetesEvent {
            name: name.to_owned(),
            message,
            ..Default::default()
        }));
        script.boot("a", "small", "memory=3Gi").wait(20);
        check(&script, &[("allocatable-overestimated", &format!("for the pod `{name}`"))]);
    }
}

#[test]
fn daemon_set_overhead_missed() {
    let missed = spin_up("large", "cpu=3", "cpu=2", "cpu=3");
    check(&missed, &[("daemonset-overhead-missed", "2 CPU of that goes to the DaemonSet `agent`")]);
    let counted = spin_up("large", "cpu=1", "cpu=2", "cpu=3");
    check(&counted, &[("nodes-unused", "2 nodes were launched while pods of `worker` waited")]);
}

#[test]
fn understated_claims_break_a_limit() {
    let mut script = Script::with(|header| header.provider = "upstream-kwok".to_owned());
    script.limit("cpu=10");
    for name in ["a", "b", "c"] {
        script.wait(1).launch(name, "large", "cpu=600m");
        script.claim(name, |claim| claim.status.capacity = resources("cpu=600m memory=16Gi"));
    }
    check(
        &script,
        &[
            ("claim-capacity-underreported", "3 such claims report 1.8 CPU for a true 12 CPU"),
            (
                "limit-exceeded",
                "limited to 10 CPU and grew to 12 CPU on 3 nodes, while its claims reported 1.8 CPU",
            ),
        ],
    );
}

#[test]
fn only_growth_exceeds_a_limit() {
    let mut script = Script::new();
    script.limit("nodes=1").boot("a", "large", "");
    check(script.clone().boot("b", "large", ""), &[("limit-exceeded", "grew to 2 nodes")]);
    check(script.clone().mark("a", "DisruptionReason", "Drifted").boot("b", "large", ""), &[]);
    check(script.limit("cpu=1"), &[]);
}

/// One pod is moved along a chain of nodes by consolidation.
fn consolidations(sizes: &[&str], workload_changes: bool) -> Script {
    let mut script = Script::new();
    script.create("0", "Deployment/web", "").boot("0", sizes[0], "").start("0", "0");
    for (index, size) in sizes.iter().enumerate().skip(1) {
        let [old, new] = [index - 1, index].map(|index| index.to_string());
        script.wait(20).mark(&old, "DisruptionReason", "Underutilized").boot(&new, size, "");
        script.evict(&old).create(&new, "Deployment/web", "").start(&new, &new);
        if workload_changes {
            script
                .create(&format!("job-{new}"), "Job/batch", "")
                .start(&format!("job-{new}"), &new);
        }
        script.remove(&old, RemovalCause::Deleted);
    }
    script
}

#[test]
fn consolidation_flapping() {
    let cycle = ["large", "small", "large", "small"];
    check(&consolidations(&cycle, false), &[("consolidation-flapping", "2 evictions of `web`")]);
    check(&consolidations(&cycle, true), &[]);
    check(&consolidations(&cycle[..2], false), &[]);
}

#[test]
fn drift_loop() {
    let drifting = |after| {
        let mut script = Script::new();
        for name in ["a", "b", "c"] {
            script.boot(name, "large", "").wait(after).mark(name, "Drifted", "RequirementsDrifted");
        }
        script
    };
    check(&drifting(0), &[("drift-loop", "3 NodeClaims of the pool `pool` drifted within 30s")]);
    check(&drifting(600), &[]);
}

#[test]
fn claims_that_stall() {
    let mut script = Script::new();
    script.launch("a", "large", "");
    check(script.clone().wait(100), &[]);
    check(script.clone().wait(200), &[("nodes-never-joined", "up to 3m20s")]);
    check(
        script.clone().wait(200).launch("booting", "large", ""),
        &[("nodes-never-joined", "1 instance (`large`)")],
    );
    check(
        script.clone().instance("twin", "a", "large"),
        &[("instance-leaked", "2 instances were")],
    );
    script.register("a");
    check(script.clone().wait(30), &[]);
    check(script.clone().wait(90), &[("nodes-never-initialized", "`a` waited 1m30s")]);
    script.mark("a", "Initialized", "").create("db-0", "StatefulSet/db", "").start("db-0", "a");
    script.claim("a", |claim| claim.deleting = true);
    check(script.clone().wait(30), &[]);
    check(script.wait(300), &[("drain-blocked", "pods of `db`")]);
}

#[test]
fn launches_refused() {
    let mut script = Script::new();
    for _ in 0..5 {
        check(&script, &[]);
        let [claim, pool, reason] = ["a", "pool", "quota"].map(str::to_owned);
        script.push(Event::LaunchFailed { claim, pool, reason });
    }
    check(
        &script,
        &[("launches-refused", "refused 5 launches and granted 0. It last said: quota")],
    );
}

#[test]
fn pinned_pod_without_room() {
    let kind = "pinned-pod-without-room";
    let mut script = Script::new();
    script.boot("a", "large", "").create("web", "Deployment/web", "cpu=3800m");
    script.pod("web", |pod| pod.node = Some("a".to_owned())).wait(1);
    script.pod("injector", |pod| (pod.pinned, pod.requests) = (true, resources("cpu=500m")));
    check(script.clone().start("injector", "a").wait(60), &[]);

    let mut pending = script.clone();
    pending.pod("injector", |pod| pod.unschedulable = Some("1 Insufficient cpu".to_owned()));
    check(pending.wait(60), &[(kind, "stayed Pending for 1m")]);

    script.pod("injector", |pod| {
        (pod.node, pod.phase, pod.reason) =
            (Some("a".into()), PodPhase::Failed, Some("OutOfcpu".into()));
    });
    let evidence = "It needs 0.5 CPU and the node offers 4 CPU, of which 3.8 CPU was taken by `web`, 3.8 CPU of it \
                    by pods that were not yet Running";
    check(&script, &[(kind, evidence)]);
}
