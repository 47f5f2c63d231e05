//! Each broken promise beside controls in which Karpenter was within its rights.

use churnlab_diagnosis::Blocker;
use churnlab_diagnosis::snapshot::ClusterSnapshot;
use churnlab_journal::{
    Configuration, Event, KubernetesEvent, NodeState, Owner, Panic, RemovalCause, Spec, TakenPod,
};
use churnlab_plan::FindingKind;
use serde_json::{Value, json};

use crate::script::{Script, flavor, offering, resources};

const PLAIN: u32 = 1;
const ANNOTATED: u32 = 2;

/// A pool with these rules of disruption, and nodes of these names that have been up for two minutes.
fn cluster(disruption: Value, nodes: &[&str]) -> Script {
    let mut script = Script::with(|header| {
        header.configuration = Some(Configuration::default());
        // That is a Monday.
        header.started_at = "2026-01-05T09:00:00Z".into();
        for flavor in &mut header.flavors {
            flavor.offerings = vec![offering("on-demand", 3.6)];
            flavor.advertised.allocatable.extend(resources("pods=110"));
        }
    });
    let ready = json!({"conditions": [{"type": "Ready", "status": "True"}]});
    spec(
        &mut script,
        "NodePool",
        "pool",
        json!({"spec": {"disruption": disruption}, "status": ready}),
    );
    for (id, annotations) in
        [(PLAIN, json!({})), (ANNOTATED, json!({"karpenter.sh/do-not-disrupt": "true"}))]
    {
        let containers = json!([{"name": "main", "resources": {"requests": {"cpu": "3"}}}]);
        let template = json!({"metadata": {"labels": {"app": "web"}, "annotations": annotations}, "spec": {"containers": containers}});
        script.push(Event::Shape { id, template });
    }
    for node in nodes {
        script.boot(node, "large", "cpu=3");
    }
    script.wait(120);
    script
}

fn spec(script: &mut Script, kind: &str, name: &str, object: Value) {
    script.push(Event::Spec(Spec {
        kind: kind.into(),
        namespace: String::new(),
        name: name.into(),
        object,
    }));
}

fn create_pod(script: &mut Script, shape: u32) -> &mut Script {
    script.pod("web-1", |pod| {
        (pod.shape, pod.owner) = (Some(shape), Some(Owner::new("Deployment", "web")))
    })
}

fn disrupt<'a>(script: &'a mut Script, node: &str, reason: &str) -> &'a mut Script {
    script.mark(node, "DisruptionReason", reason)
}

/// As `kind/way`.
#[track_caller]
fn check(script: &Script, expected: &[&str]) {
    assert_eq!(script.summary().invalid, Vec::<String>::new());
    let found = script.run().diagnose();
    let broken = found.iter().filter_map(|it| Some(format!("{}/{}", it.kind(), it.violation()?)));
    assert_eq!(Vec::from_iter(broken), expected, "{found:#?}");
}

#[test]
fn a_budget_bounds_the_nodes_that_leave_at_once() {
    let run = |budgets: Value, is_first_gone: bool| {
        let mut script = cluster(json!({"budgets": budgets}), &["a", "b", "c"]);
        disrupt(&mut script, "a", "Drifted").wait(5);
        if is_first_gone {
            script.remove("a", RemovalCause::Deleted).wait(1);
        }
        disrupt(&mut script, "b", "Drifted");
        script
    };
    check(&run(json!([{"nodes": "1"}]), false), &["budget-exceeded/drifted"]);
    check(&run(json!([{"nodes": "33%"}]), false), &["budget-exceeded/drifted"]);
    check(&run(json!([{"nodes": "1"}]), true), &[]);
    check(&run(json!([{"nodes": "34%"}]), false), &[]);
    check(&run(json!([{"nodes": "2"}, {"nodes": "0", "reasons": ["Empty"]}]), false), &[]);
}

#[test]
fn a_scheduled_budget_binds_only_within_its_window() {
    let cases = [
        ("0 9 * * 1-5", "Drifted", 60, true),
        ("0 9 * * 1-5", "Empty", 60, false),
        ("0 9 * * 1-5", "Drifted", 600, false),
        ("0 9 * * sat,sun", "Drifted", 60, false),
        ("0/30 * ? * *", "Drifted", 1800, true),
        ("0/30 * ? * *", "Drifted", 900, false),
        ("@hourly", "Drifted", 3600, true),
        // The window began 11 s ago, when Karpenter may have decided already.
        ("@hourly", "Drifted", 3455, false),
        // Karpenter lets nothing go under a schedule that it cannot read, or that never comes round.
        ("0 25 * * *", "Empty", 600, true),
        ("0 9 30 2 *", "Drifted", 600, true),
    ];
    for (schedule, reason, wait, is_bound) in cases {
        let budget =
            json!({"nodes": "0", "schedule": schedule, "duration": "10m", "reasons": [reason]});
        let mut script = cluster(json!({"budgets": [budget]}), &["a"]);
        disrupt(script.wait(wait), "a", "Drifted");
        check(&script, if is_bound { &["budget-exceeded/drifted"] } else { &[] });
    }
}

#[test]
fn a_scheduled_budget_is_blamed_for_stuck_drift_only_until_its_window_ends() {
    let is_blamed = |date: Option<&str>, wait| {
        let budget = json!({"nodes": "0", "schedule": "0 9 * * *", "duration": "10m"});
        let mut script = cluster(json!({"budgets": [budget]}), &["a"]);
        if let Some(date) = date {
            script.push(Event::Date { date: date.to_owned() });
        }
        script.mark("a", "Drifted", "NodePoolDrifted").push(Event::Kubernetes(KubernetesEvent {
            kind: "NodePool".into(),
            name: "pool".into(),
            reason: "DisruptionBlocked".into(),
            message: "No allowed disruptions for disruption reason Drifted".into(),
            ..KubernetesEvent::default()
        }));
        let findings = script.wait(wait).summary().findings;
        let stuck = findings.iter().find(|finding| finding.kind == FindingKind::DriftStuck);
        stuck.expect("stuck drift").message.contains("schedule: 0 9 * * *")
    };
    assert!(is_blamed(None, 300));
    assert!(is_blamed(None, 470), "the window ended too lately for Karpenter to act");
    assert!(!is_blamed(None, 3600));
    assert!(is_blamed(Some("2026-03-01T10:05:00+02:00"), 3600));
}

#[test]
fn a_protection_counts_once_karpenter_can_have_seen_it() {
    let run = |rules: Value, shape, age, reason| {
        let mut script = cluster(rules, &["a"]);
        create_pod(&mut script, shape).start("web-1", "a").wait(age);
        disrupt(&mut script, "a", reason);
        script
    };
    let eager = || json!({"consolidateAfter": "0s"});
    check(&run(eager(), ANNOTATED, 60, "Drifted"), &["protection-ignored/pod-annotation"]);
    check(&run(eager(), ANNOTATED, 10, "Drifted"), &[]);
    check(&run(eager(), PLAIN, 60, "Underutilized"), &[]);
    let when_empty = || json!({"consolidateAfter": "0s", "consolidationPolicy": "WhenEmpty"});
    check(&run(when_empty(), PLAIN, 60, "Underutilized"), &["protection-ignored/when-empty"]);
    check(&run(when_empty(), PLAIN, 60, "Empty"), &["protection-ignored/taken-for-empty"]);
    check(&run(eager(), ANNOTATED, 60, "Empty"), &["protection-ignored/taken-for-empty"]);
    check(&run(when_empty(), PLAIN, 60, "Drifted"), &[]);
    let patient = || json!({"consolidateAfter": "5m"});
    check(&run(patient(), PLAIN, 60, "Underutilized"), &["protection-ignored/consolidate-after"]);
    check(&run(patient(), PLAIN, 290, "Underutilized"), &[]);
}

#[test]
fn a_node_and_a_disruption_budget_protect_too() {
    for (allowed, expected) in [(0, &["protection-ignored/disruption-budget"][..]), (1, &[])] {
        let mut script = cluster(json!({}), &["a"]);
        let status = json!({"disruptionsAllowed": allowed, "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 1});
        spec(
            &mut script,
            "PodDisruptionBudget",
            "web",
            json!({"spec": {"selector": {"matchLabels": {"app": "web"}}}, "status": status}),
        );
        create_pod(&mut script, PLAIN).start("web-1", "a").wait(60);
        check(disrupt(&mut script, "a", "Drifted"), expected);
    }
    for (protected, expected) in [(true, &["protection-ignored/node-annotation"][..]), (false, &[])]
    {
        let mut script = cluster(json!({}), &["a"]);
        let node = NodeState {
            name: "a".into(),
            instance: Some("a".into()),
            status: flavor("large").actual,
            protected,
            ..Default::default()
        };
        script.push(Event::Node(node)).wait(60);
        check(disrupt(&mut script, "a", "Drifted"), expected);
    }
}

#[test]
fn a_replacement_costs_less_than_all_that_it_replaces() {
    for (price, expected) in [(7.3, &["costlier-replacement/consolidation"][..]), (7.1, &[])] {
        let mut script =
            cluster(json!({"consolidateAfter": "0s", "budgets": [{"nodes": "2"}]}), &["a", "b"]);
        disrupt(disrupt(&mut script, "a", "Underutilized"), "b", "Underutilized").offering.price =
            price;
        let (kind, name, message) =
            ("NodeClaim".into(), "c".into(), "Launching NodeClaim: Underutilized".into());
        script.launch("c", "large", "cpu=3").push(Event::Kubernetes(KubernetesEvent {
            kind,
            name,
            message,
            ..Default::default()
        }));
        check(&script, expected);
    }
}

#[test]
fn a_pod_is_stranded_only_after_a_calm() {
    let run = |last: fn(&mut Script) -> &mut Script| {
        let mut script = cluster(json!({}), &[]);
        create_pod(&mut script, PLAIN)
            .pod("web-1", |pod| pod.unschedulable = Some("no nodes".into()))
            .wait(250);
        last(&mut script).wait(100);
        script
    };
    check(&run(|script| script), &["pod-stranded/unanswered"]);
    check(
        &run(|script| {
            script.push(Event::Fault { effect: "stale-view".into(), target: "Pod".into() })
        }),
        &[],
    );
    check(&run(|script| script.launch("a", "large", "cpu=3")), &[]);
}

#[test]
fn a_pod_with_a_host_port_can_be_stranded_and_one_with_a_spread_is_not_judged() {
    let main = json!({"name": "main", "ports": [{"containerPort": 80, "hostPort": 80}]});
    let spread = json!({"maxSkew": 1, "topologyKey": "example.com/rack", "whenUnsatisfiable": "ScheduleAnyway"});
    for (spreads, expected) in [(vec![], &["pod-stranded/unanswered"][..]), (vec![spread], &[])] {
        let mut script = cluster(json!({}), &[]);
        let spec = json!({"containers": [main], "topologySpreadConstraints": spreads});
        script.push(Event::Shape { id: 3, template: json!({"metadata": {}, "spec": spec}) });
        create_pod(&mut script, 3).pod("web-1", |pod| pod.unschedulable = Some("no nodes".into()));
        check(script.wait(350), expected);
    }
}

#[test]
fn the_schedulers_answer_overrules_the_labs_own_rules() {
    let node = TakenPod {
        uid: "web-1".into(),
        pool: "pool".into(),
        flavor: "large".into(),
        zone: "a".into(),
    };
    for (taken, expected) in [(vec![node], 1), (vec![], 0)] {
        let mut script = cluster(json!({}), &[]);
        create_pod(&mut script, PLAIN)
            .pod("web-1", |pod| pod.unschedulable = Some("no nodes".into()));
        script
            .wait(350)
            .push(Event::Ended { wall_seconds: 1.0 })
            .wait(20)
            .push(Event::NodesTried { taken });
        let findings = script.summary().findings;
        assert_eq!(
            findings.iter().filter(|it| it.kind == FindingKind::PodStranded).count(),
            expected
        );
    }
}

#[test]
fn a_node_is_not_accepted_only_if_it_had_its_chance_and_nothing_else_is_to_blame() {
    let run = |ending: fn(&mut Script) -> &mut Script| {
        let mut script = cluster(json!({}), &[]);
        let spec =
            json!({"containers": [{"name": "main"}], "nodeSelector": {"example.com/rack": "a"}});
        script.push(Event::Shape { id: 3, template: json!({"metadata": {}, "spec": spec}) });
        create_pod(&mut script, 3).pod("web-1", |pod| pod.unschedulable = Some("no match".into()));
        ending(script.boot("a", "large", "cpu=3").nominate("web-1", "a"));
        script.summary().findings.iter().any(|it| it.kind == FindingKind::NodeNotAccepted)
    };
    assert!(run(|script| script.wait(60)));
    assert!(!run(|script| script.wait(5)));
    assert!(!run(|script| script.wait(60).start("web-1", "a")));
    assert!(!run(|script| script
        .push(Event::Fault { effect: "taint".into(), target: "a".into() })
        .wait(60)));
}

#[test]
fn a_moved_pod_is_unplaced_only_after_consolidation() {
    for (reason, expected) in [("Underutilized", true), ("Drifted", false)] {
        let mut script = cluster(json!({"consolidateAfter": "0s"}), &["a"]);
        create_pod(&mut script, PLAIN).start("web-1", "a").wait(60);
        disrupt(&mut script, "a", reason).evict("web-1").pod("web-2", |pod| {
            (pod.shape, pod.owner) = (Some(PLAIN), Some(Owner::new("Deployment", "web")))
        });
        let findings = script.remove("a", RemovalCause::Deleted).wait(350).summary().findings;
        assert_eq!(
            findings.iter().any(|it| it.kind == FindingKind::MovedPodUnplaced),
            expected,
            "{reason}"
        );
    }
}

#[test]
fn a_loop_never_settles_only_while_it_goes_on() {
    for (rest, expected) in [(20, &["never-settles/nodes-unused"][..]), (600, &[])] {
        let mut script = cluster(json!({}), &[]);
        create_pod(&mut script, PLAIN).pod("web-1", |pod| pod.requests = resources("cpu=3"));
        for round in 0..10 {
            let node = format!("node-{round}");
            script.boot(&node, "large", "cpu=3").nominate("web-1", &node).wait(20);
        }
        if rest > 20 {
            script.start("web-1", "node-9");
        }
        check(script.wait(rest), expected);
    }
}

#[test]
fn a_deletion_ends_unless_a_pod_holds_it() {
    let run = |shape: Option<u32>, seconds| {
        let mut script = cluster(json!({}), &["a"]);
        if let Some(shape) = shape {
            create_pod(&mut script, shape).start("web-1", "a");
        }
        script.claim("a", |claim| claim.deleting = true).wait(seconds);
        script
    };
    check(&run(None, 310), &["deletion-stuck/drained"]);
    check(&run(Some(PLAIN), 310), &["deletion-stuck/draining"]);
    check(&run(Some(ANNOTATED), 310), &[]);
    check(&run(None, 290), &[]);
}

#[test]
fn an_instance_does_not_outlive_its_claim_for_long() {
    for (seconds, expected) in [(310, &["instance-leaked/claim-gone"][..]), (130, &[])] {
        let mut script = cluster(json!({}), &["a"]);
        script.push(Event::ClaimGone { name: "a".into() }).wait(seconds);
        check(
            script
                .push(Event::Removed { instance: "a".into(), cause: RemovalCause::Deleted })
                .wait(600),
            expected,
        );
    }
}

#[test]
fn crashes_are_told_apart_by_their_place() {
    let mut script = cluster(json!({}), &[]);
    for place in ["disruption.launch", "state.Add", "disruption.launch"] {
        script.push(Event::Panicked(Panic {
            message: "nil map".into(),
            place: place.into(),
            is_fatal: true,
        }));
    }
    check(&script, &["controller-crashed/disruption.launch", "controller-crashed/state.Add"]);
    let said = &script.summary().findings[0].message;
    assert_eq!(said, "Karpenter crashed 2 times in disruption.launch: nil map");
}

fn with_gates<'a>(script: &'a mut Script, gates: &[&str]) -> &'a Script {
    let Event::Started(header) = &mut script.entries[0].event else { unreachable!() };
    let feature_gates = gates.iter().map(|gate| (gate.to_string(), true)).collect();
    header.configuration = Some(Configuration { feature_gates, ..Configuration::default() });
    script
}

#[test]
fn a_static_pools_limit_is_no_reason_for_a_stuck_drift_if_it_may_terminate_first() {
    let mut script = cluster(json!({}), &["a"]);
    let ready = json!({"conditions": [{"type": "Ready", "status": "True"}]});
    spec(
        &mut script,
        "NodePool",
        "pool",
        json!({"spec": {"replicas": 1, "limits": {"nodes": "1"}}, "status": ready}),
    );
    script.mark("a", "Drifted", "NodePoolDrifted").wait(400);
    for (gates, expected) in [(&[][..], true), (&["TerminateFirstDrift"], false)] {
        let findings = with_gates(&mut script, gates).summary().findings;
        assert_eq!(findings.iter().any(|it| it.message.contains("limit")), expected);
    }
}

#[test]
fn a_node_that_karpenter_keeps_for_a_buffer_is_blocked_by_it() {
    let mut script = cluster(json!({}), &["a"]);
    spec(&mut script, "CapacityBuffer", "spare", json!({"spec": {}}));
    let (name, message) = ("a".into(), "Node \"a\" has buffer pods".into());
    script.push(Event::Kubernetes(KubernetesEvent { name, message, ..Default::default() }));
    for (gates, expected) in [(&["CapacityBuffer"][..], true), (&[], false)] {
        let run = with_gates(&mut script, gates).run();
        let snapshot = ClusterSnapshot::of(run.history()).unwrap();
        let blockers = snapshot.standing_blockers(&run.history().claims["a"]);
        assert_eq!(blockers.contains(&Blocker::Buffer), expected);
    }
}
