use std::collections::VecDeque;

use churnlab_journal::history::RunHistory;
use churnlab_journal::{Event, KubernetesEvent, PodPhase, RemovalCause};
use churnlab_plan::{METRICS, Probe};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::script::{Script, offering};

const GI: f64 = (1u64 << 30) as f64;

#[track_caller]
fn check(script: &Script, expected: &[(&str, f64)]) {
    let metrics = script.summary().metrics;
    for (name, value) in expected {
        assert_eq!(metrics.get(name), Some(*value), "{name}");
    }
}

#[test]
fn an_idle_run_has_every_metric_as_an_integer_zero() {
    let json = serde_json::to_value(Script::new().summary().metrics).unwrap();
    let mut expected: Vec<_> = METRICS.iter().map(|metric| metric.name).collect();
    expected.extend(["flavor.large.launched", "flavor.small.launched"]);
    expected.sort_unstable();
    let json = json.as_object().unwrap();
    assert_eq!(json.keys().collect::<Vec<_>>(), expected);
    assert!(json.values().all(|value| value.as_u64() == Some(0)), "{json:?}");
}

#[test]
fn a_pod_does_not_inherit_the_nominations_of_an_earlier_pod_of_its_name() {
    let mut script = Script::new();
    script.create("db-0", "StatefulSet/db", "").wait(1).nominate("db-0", "a").wait(5).evict("db-0");
    script.wait(1).pod("next", |pod| pod.name = "db-0".into()).wait(1).nominate("db-0", "b");
    let run = script.run();
    let claims = ["db-0", "next"].map(|uid| run.history().nominations(&run.history().pods[uid]));
    assert_eq!(claims, [["a"], ["b"]]);
}

#[test]
fn a_wasted_node_and_a_used_one() {
    let mut script = Script::new();
    script.limit("cpu=5").create("web", "Deployment/web", "cpu=600m");
    script
        .boot("a", "small", "cpu=600m")
        .create("agent", "DaemonSet/agent", "")
        .start("agent", "a");
    script.boot("b", "large", "cpu=600m").start("web", "b");
    script
        .wait(39)
        .mark("a", "DisruptionReason", "Empty")
        .remove("a", RemovalCause::Deleted)
        .wait(79);
    check(
        &script,
        &[
            ("nodeclaims.created", 2.0),
            ("nodeclaims.deleted", 1.0),
            ("nodes.launched", 2.0),
            ("nodes.live", 1.0),
            ("nodes.peak", 2.0),
            ("nodes.wasted", 1.0),
            ("nodes.removed.empty", 1.0),
            ("nodes.lifetime_median", 100.0),
            ("nodes.churn_per_hour", 60.0),
            ("flavor.small.launched", 1.0),
            ("pods.running", 1.0),
            ("pods.wait_max", 62.0),
            ("cpu.requested", 0.6),
            ("cpu.claimed", 4.0),
            ("cpu.actual", 4.0),
            ("cpu.over_limit", 1.0),
            ("memory.gap", 2.0 * GI),
            ("cost.total", 0.248),
            ("cost.wasted", 0.1),
        ],
    );
}

#[test]
fn each_removal_has_its_reason() {
    type Before = fn(&mut Script) -> &mut Script;
    let deleted = RemovalCause::Deleted;
    let cases: [(&str, RemovalCause, Before); 9] = [
        ("underutilized", deleted, |s| {
            s.register("a").mark("a", "DisruptionReason", "Underutilized")
        }),
        ("drifted", deleted, |s| s.register("a").mark("a", "DisruptionReason", "Drifted")),
        ("expired", deleted, |s| {
            s.register("a").claim("a", |c| c.expire_after_seconds = Some(60.0)).wait(59)
        }),
        ("other", deleted, |s| {
            s.register("a").claim("a", |c| c.expire_after_seconds = Some(600.0)).wait(59)
        }),
        ("unregistered", deleted, |s| s.wait(900)),
        ("interrupted", RemovalCause::Interrupted, |s| s.register("a")),
        ("other", RemovalCause::Vanished, |s| s.register("a")),
        // Karpenter changed its mind, and somebody else deleted the claim.
        ("other", deleted, |s| {
            s.register("a").mark("a", "DisruptionReason", "Empty");
            s.claim("a", |claim| drop(claim.conditions.remove("DisruptionReason")))
        }),
        ("empty", deleted, |s| {
            s.register("a").push(event("DisruptionTerminating", "Disrupting NodeClaim: Empty"))
        }),
    ];
    for (reason, cause, before) in cases {
        let mut script = Script::new();
        before(script.launch("a", "large", "")).remove("a", cause);
        check(&script, &[("nodes.removed", 1.0), (&format!("nodes.removed.{reason}"), 1.0)]);
    }
}

fn event(reason: &str, message: &str) -> Event {
    let [kind, name, reason, message] = ["NodeClaim", "a", reason, message].map(str::to_owned);
    Event::Kubernetes(KubernetesEvent { kind, name, reason, message, ..Default::default() })
}

#[test]
fn the_starting_layout_is_live_but_not_launched() {
    let mut script = Script::new();
    script.claim("a", |claim| claim.initial = true).boot("a", "large", "");
    let zeros = ["nodeclaims.created", "nodes.launched", "nodes.wasted", "flavor.large.launched"];
    check(&script, &zeros.map(|name| (name, 0.0)));
    check(&script, &[("nodes.live", 1.0), ("cpu.actual", 4.0)]);
}

#[test]
fn the_order_between_sources_does_not_matter() {
    let mut script = Script::new();
    script
        .create("web", "Deployment/web", "")
        .launch("a", "small", "cpu=1")
        .register("a")
        .start("web", "a");
    let expected = script.summary().metrics;
    script.entries[2..].sort_by_key(|entry| {
        let event = &entry.event;
        [
            matches!(event, Event::Pod(_)),
            matches!(event, Event::Node(_)),
            matches!(event, Event::Claim(_)),
        ]
        .map(|is_it| !is_it)
    });
    assert_eq!(script.summary().metrics, expected);
}

#[test]
fn phases_and_the_churn_mark_leave_out_what_came_before() {
    let phase = |name: &str| Event::Phase { name: name.to_owned() };
    let mut script = Script::new();
    script.push(phase("up")).boot("a", "large", "").boot("b", "large", "");
    script.push(phase("steady")).push(Event::MeasureChurn).wait(100);
    script.remove("a", RemovalCause::Deleted).wait(260);
    check(
        &script,
        &[
            ("phase.up.nodes.launched", 2.0),
            ("phase.up.nodes.removed", 0.0),
            ("phase.up.nodes.live", 2.0),
            ("phase.steady.nodes.launched", 0.0),
            ("phase.steady.nodes.peak", 2.0),
            ("phase.steady.nodes.live", 1.0),
            ("phase.steady.cost.total", 0.46),
            ("nodes.churn_per_hour", 10.0),
        ],
    );
}

#[test]
fn a_pod_that_starts_just_after_a_phase_blames_neither() {
    let phase = |name: &str| Event::Phase { name: name.to_owned() };
    let mut script = Script::new();
    script.push(phase("up")).create("web", "Deployment/web", "");
    script.boot("used", "large", "").boot("idle", "large", "");
    script.push(phase("steady")).wait(1).start("web", "used");
    check(&script, &[("phase.up.nodes.wasted", 1.0), ("phase.steady.pods.wait_max", 1.0)]);
}

#[test]
fn pods_are_counted_by_their_fate() {
    let mut script = Script::new();
    for name in ["waits", "evicted", "preempted", "rejected", "done"] {
        script.create(name, "Job/batch", "");
    }
    script.create("agent", "DaemonSet/agent", "").start("evicted", "a").evict("evicted");
    script
        .start("preempted", "a")
        .pod("preempted", |p| p.disruption = Some("PreemptionByScheduler".into()));
    script.pod("rejected", |p| (p.phase, p.reason) = (PodPhase::Failed, Some("OutOfcpu".into())));
    script.pod("done", |pod| pod.phase = PodPhase::Succeeded).wait(7);
    for name in ["pending", "running", "evicted", "preempted", "rejected", "failed", "succeeded"] {
        check(&script, &[(&format!("pods.{name}"), 1.0), ("pods.wait_max", 7.0)]);
    }
    let mut history = RunHistory::default();
    script.entries.iter().for_each(|entry| history.apply(entry));
    assert_eq!(history.pending(), 1);
}

#[test]
fn events_are_counted_once_each() {
    let mut script = Script::new();
    script.push(event("Blocked", "by a budget")).push(event("Blocked", "by a budget"));
    script.push(event("Blocked", "by a pod")).push(event("Launched", "by a pod"));
    let mut history = RunHistory::default();
    script.entries.iter().for_each(|entry| history.apply(entry));
    for (message, count) in [(None, Some(2.0)), (Some("b.dget$"), Some(1.0)), (Some("("), None)] {
        let (reason, message) = (Some("Blocked".to_owned()), message.map(str::to_owned));
        assert_eq!(history.count_events(&Probe::Events { reason, kind: None, message }), count);
    }
}

#[test]
fn jobs_are_counted_once_each_and_by_phase() {
    let mut script = Script::new();
    for pod in ["a-1", "a-2"] {
        script.create(pod, "Job/a", "").finish(pod).push(Event::PodGone { uid: pod.to_owned() });
    }
    script.end_job("a", None).wait(1).push(Event::Phase { name: "late".to_owned() });
    script.end_job("a", None).end_job("b", Some("BackoffLimitExceeded"));
    check(
        &script,
        &[("jobs.succeeded", 2.0), ("jobs.failed", 1.0), ("phase.late.jobs.succeeded", 1.0)],
    );
}

#[test]
fn launches_are_counted_by_capacity_type() {
    let mut script = Script::new();
    script.claim("old", |claim| claim.initial = true).launch("old", "large", "");
    for (name, capacity_type) in [("a", "reserved"), ("b", "spot"), ("c", "spot")] {
        script.offering = offering(capacity_type, 1.0);
        script.launch(name, "large", "");
    }
    check(
        &script,
        &[
            ("nodes.launched.on-demand", 0.0),
            ("nodes.launched.reserved", 1.0),
            ("nodes.launched.spot", 2.0),
        ],
    );
}

#[test]
fn the_manual_names_every_metric() {
    let manual = include_str!("../../../../docs/metrics.md");
    for metric in METRICS {
        assert!(
            manual.contains(&format!("`{}`", metric.name)),
            "add {} to docs/metrics.md",
            metric.name
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Each action launches a node, or removes the oldest, and then waits.
    #[test]
    fn counts_and_cost_follow_any_history(actions in proptest::collection::vec((any::<bool>(), 0u64..100), 0..40)) {
        let (mut script, mut live) = (Script::new(), VecDeque::new());
        let (mut launched, mut peak, mut node_seconds) = (0, 0, 0);
        for (launches, seconds) in actions {
            if launches {
                launched += 1;
                live.push_back(format!("node-{launched}"));
                script.launch(live.back().unwrap(), "large", "cpu=100m");
            } else if let Some(oldest) = live.pop_front() {
                script.remove(&oldest, RemovalCause::Deleted);
            }
            script.wait(seconds);
            (peak, node_seconds) = (peak.max(live.len()), node_seconds + seconds * live.len() as u64);
        }
        let removed = (launched - live.len()) as f64;
        check(&script, &[
            ("nodes.launched", launched as f64),
            ("nodes.live", live.len() as f64),
            ("nodes.peak", peak as f64),
            ("nodes.removed", removed),
            ("nodes.removed.unregistered", removed),
            ("cpu.requested", live.len() as f64 / 10.0),
            ("cpu.actual", live.len() as f64 * 4.0),
        ]);
        let cost = script.summary().metrics.get("cost.total").unwrap();
        prop_assert!((cost - node_seconds as f64 * 0.001).abs() < 1e-6);
    }
}

#[test]
fn a_launch_is_futile_only_if_its_pod_goes_on_waiting() {
    let counts = |then: fn(&mut Script) -> &mut Script, is_planned: bool| {
        let mut script = Script::new();
        script.boot("old", "large", "").create("web", "Deployment/web", "memory=3Gi");
        if is_planned {
            script.push(Event::Kubernetes(KubernetesEvent {
                name: "web".into(),
                message: "Pod should schedule on: nodeclaim/new".into(),
                ..KubernetesEvent::default()
            }));
        }
        then(script.boot("new", "small", "memory=3Gi")).wait(60).close();
        let metrics = script.summary().metrics;
        ["nodes.futile", "nodes.wasted"].map(|name| metrics.get(name).unwrap())
    };
    assert_eq!(counts(|it| it, true), [1.0, 2.0]);
    // The node came late, or the pod is one that Karpenter can do nothing for.
    assert_eq!(counts(|it| it.start("web", "old"), true), [0.0, 1.0]);
    assert_eq!(counts(|it| it, false), [0.0, 2.0]);
    let preempted: fn(&mut Script) -> &mut Script = |it| {
        it.start("web", "new")
            .pod("web", |pod| pod.disruption = Some("PreemptionByScheduler".into()))
    };
    assert_eq!(counts(preempted, true), [1.0, 1.0]);
}

#[test]
fn downtime_counts_while_a_workload_that_ran_wants_a_replica_and_has_none() {
    let downtime = |story: fn(&mut Script) -> &mut Script| {
        let mut script = Script::new();
        script.create("1", "Deployment/web", "").boot("a", "large", "").start("1", "a").wait(10);
        story(&mut script).summary().metrics.get("workloads.downtime_max").unwrap()
    };
    assert_eq!(downtime(|it| it.wait(60)), 0.0, "the first wait is no downtime");
    assert_eq!(
        downtime(|it| it
            .evict("1")
            .create("2", "Deployment/web", "")
            .wait(40)
            .start("2", "a")
            .wait(9)),
        40.0
    );
    assert_eq!(
        downtime(|it| it.evict("1").create("2", "Deployment/web", "").wait(70)),
        70.0,
        "to the end"
    );
    assert_eq!(
        downtime(|it| it.create("2", "Deployment/web", "").start("2", "a").evict("1").wait(40)),
        0.0,
        "another serves"
    );
    assert_eq!(
        downtime(|it| it
            .pod("1", |pod| pod.unready = true)
            .wait(20)
            .pod("1", |pod| pod.unready = false)
            .wait(9)),
        20.0
    );
    let scaled_to_zero_and_back = downtime(|it| {
        it.pod("1", |pod| pod.deleting = true)
            .wait(30)
            .push(Event::PodGone { uid: "1".into() })
            .wait(60);
        it.create("2", "Deployment/web", "").wait(40).start("2", "a")
    });
    assert_eq!(scaled_to_zero_and_back, 0.0);
    let replaced_after_its_shutdown = downtime(|it| {
        it.pod("1", |pod| pod.deleting = true).wait(30).evict("1").wait(1);
        it.create("2", "Deployment/web", "").wait(4).start("2", "a").wait(9)
    });
    assert_eq!(replaced_after_its_shutdown, 35.0);
}
