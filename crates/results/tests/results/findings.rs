//! Each diagnosis beside a control that differs in the cause alone.

use churnlab_journal::{Event, PodPhase, RemovalCause, Step, StepVerb};

use crate::script::{Script, offering, resources};

#[track_caller]
pub(crate) fn check(script: &Script, expected: &[(&str, &str)]) {
    let summary = script.summary();
    assert_eq!(summary.invalid, Vec::<String>::new());
    let kinds: Vec<_> = summary.findings.iter().map(|finding| finding.kind.name()).collect();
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
        script.nominate(name, "a");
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
    let mut script = Script::with(|header| header.provider = "upstream-kwok".to_owned().into());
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

/// One pod is moved along a chain of nodes by consolidation, and something may happen after each move.
fn consolidations(sizes: &[&str], meanwhile: impl Fn(&mut Script, &str)) -> Script {
    let mut script = Script::new();
    script.create("0", "Deployment/web", "").boot("0", sizes[0], "").start("0", "0");
    for pod in 1..sizes.len() {
        script
            .create(&format!("idle-{pod}"), "Deployment/idle", "")
            .start(&format!("idle-{pod}"), "fixed");
    }
    for (index, size) in sizes.iter().enumerate().skip(1) {
        let [old, new] = [index - 1, index].map(|index| index.to_string());
        script.wait(20).mark(&old, "DisruptionReason", "Underutilized").boot(&new, size, "");
        script.evict(&old).create(&new, "Deployment/web", "").start(&new, &new);
        meanwhile(script.remove(&old, RemovalCause::Deleted), &new);
    }
    script
}

const CYCLE: [&str; 4] = ["large", "small", "large", "small"];

#[test]
fn consolidation_flapping() {
    let found = [("consolidation-flapping", "2 evictions of `web`")];
    check(&consolidations(&CYCLE, |_, _| {}), &found);
    check(&consolidations(&CYCLE, |script, _| _ = script.step("wait 1m")), &found);
    check(&consolidations(&CYCLE[..2], |_, _| {}), &[]);
    let futile = |sizes| consolidations(sizes, |_, _| {}).summary().metrics.get("nodes.futile");
    assert_eq!([futile(&CYCLE[..]), futile(&CYCLE[..2])], [Some(2.0), Some(0.0)]);
}

#[test]
fn consolidation_that_follows_a_change_is_not_flapping() {
    let changes: [fn(&mut Script, &str); 5] = [
        |script, n| {
            _ = script.create(&format!("job-{n}"), "Job/batch", "").start(&format!("job-{n}"), n)
        },
        |script, n| _ = script.push(Event::PodGone { uid: format!("idle-{n}") }),
        |script, n| {
            let larger = format!("larger-{n}");
            script
                .evict(&format!("idle-{n}"))
                .create(&larger, "Deployment/idle", "cpu=1")
                .start(&larger, n);
        },
        |script, _| _ = script.step("change the cloud"),
        |script, n| {
            let spot = format!("spot-{n}");
            script.boot(&spot, "large", "").remove(&spot, RemovalCause::Interrupted);
        },
    ];
    // Only the second has a workload lose a pod before every one of the moves.
    let expected: [&[(&str, &str)]; 5] =
        [&[], &[("recurring-churn", "after pods of Deployment//idle")], &[], &[], &[]];
    for (change, expected) in changes.into_iter().zip(expected) {
        check(&consolidations(&CYCLE, change), expected);
    }
}

#[test]
fn flapping_is_told_only_of_a_stretch_in_which_the_workload_stayed_the_same() {
    let script = consolidations(&CYCLE.repeat(3), |script, n| {
        if n == "3" {
            script.finish("idle-1");
        }
    });
    check(&script, &[("consolidation-flapping", "7 new nodes and 7 evictions")]);
}

#[test]
fn the_same_flavor_for_less_is_not_flapping() {
    let moves = |capacity_type, price| {
        let mut script = Script::new();
        for name in ["a", "b", "c"] {
            script.create(name, "Deployment/web", "").boot(name, "large", "").start(name, name);
        }
        script.offering = offering(capacity_type, price);
        for (old, new) in [("a", "x"), ("b", "y"), ("c", "z")] {
            script.wait(20).mark(old, "DisruptionReason", "Underutilized").boot(new, "large", "");
            script.evict(old).create(new, "Deployment/web", "").start(new, new);
            script.remove(old, RemovalCause::Deleted);
        }
        script
    };
    check(&moves("spot", 1.0), &[]);
    check(&moves("on-demand", 3.0), &[]);
    check(&moves("on-demand", 3.6), &[("consolidation-flapping", "(3 large)")]);
}

#[test]
fn drift_that_a_step_caused_is_no_loop() {
    let drifting = |step| {
        let mut script = Script::new();
        for name in ["a", "b", "c"] {
            script.boot(name, "large", "").step(step).wait(1).mark(
                name,
                "Drifted",
                "NodePoolDrifted",
            );
        }
        script
    };
    check(&drifting("patch NodePool/pool"), &[]);
    check(&drifting("apply Job/default/report"), &[("drift-loop", "3 NodeClaims")]);
}

#[test]
fn a_step_counts_by_its_verb_and_its_kinds_whatever_its_words() {
    let drifting = |text: &str, verb, kind: &str| {
        let step = Step { text: text.to_owned(), verb, kinds: Some([kind.to_owned()].into()) };
        let mut script = Script::new();
        for name in ["a", "b", "c"] {
            script.boot(name, "large", "").push(Event::Step(step.clone())).wait(1);
            script.mark(name, "Drifted", "NodePoolDrifted");
        }
        script
    };
    check(&drifting("edit the pool", StepVerb::Patch, "NodePool"), &[]);
    check(&drifting("edit the class", StepVerb::Apply, "EC2NodeClass"), &[]);
    let many_jobs = drifting("apply Job/a, Job/b, Job/c and 2 more", StepVerb::Apply, "Job");
    check(&many_jobs, &[("drift-loop", "3 NodeClaims")]);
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

#[test]
fn a_burst_of_refusals_that_karpenter_soon_gets_round_is_no_finding() {
    let granted_after = |seconds| {
        let mut script = Script::new();
        for _ in 0..20 {
            let [claim, pool, reason] = ["a", "pool", "no spot"].map(str::to_owned);
            script.push(Event::LaunchFailed { claim, pool, reason });
        }
        script.wait(seconds).boot("b", "large", "");
        script
    };
    check(&granted_after(10), &[]);
    check(&granted_after(120), &[("launches-refused", "refused 20 launches and granted 1")]);
}

#[test]
fn a_drain_that_moves_is_not_blocked() {
    let mut script = Script::new();
    script.boot("a", "large", "");
    for pod in ["db-0", "db-1"] {
        script.create(pod, "StatefulSet/db", "").start(pod, "a");
    }
    script.claim("a", |claim| claim.deleting = true).wait(150).evict("db-0").wait(150);
    check(&script, &[]);
    check(script.clone().pod("db-1", |pod| pod.deleting = true).wait(300), &[]);
    check(script.wait(300), &[("drain-blocked", "draining for 10m")]);
}

#[test]
fn an_instance_that_is_gone_does_not_count_against_a_limit() {
    let mut script = Script::new();
    script.limit("nodes=1").boot("a", "large", "");
    script.push(Event::Removed { instance: "a".to_owned(), cause: RemovalCause::Vanished });
    script.boot("b", "large", "").mark("b", "DisruptionReason", "Drifted").boot("c", "large", "");
    check(script.wait(60).claim("a", |claim| claim.deleting = true), &[]);
}
