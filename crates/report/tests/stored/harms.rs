//! What is harm, and what is only a consequence of the change's own rules.

use churnlab_journal::{Configuration, Event, KubernetesEvent, Owner, RemovalCause, Spec};
use churnlab_report::terminal;
use churnlab_results::Gate;
use churnlab_results::effects::{ConsequenceKind, HarmKind};
use serde_json::{Value, json};

use crate::script::{Script, offering, resources};
use crate::whatif::{judged, measured};

const PLAIN: u32 = 1;
const PROTECTED: u32 = 2;
const PROTECTED_AT_FIRST: u32 = 3;
const PLACEHOLDER: u32 = 4;

type Edit<'a> = &'a dyn Fn(&mut Script);

/// Two nodes of four CPUs, each with a replica of `web`, up to the moment of the change.
fn cluster(variant: &str) -> Script {
    let mut script = Script::with(|header| {
        (header.variant, header.configuration) = (variant.into(), Some(Configuration::default()));
        header.started_at = "2026-01-05T00:00:00Z".into();
        for flavor in &mut header.flavors {
            flavor.offerings = vec![offering("on-demand", 3.6)];
            flavor.advertised.allocatable.extend(resources("pods=110"));
        }
    });
    pool(&mut script, "cpu=100", json!([]));
    for (id, protection, priority) in [
        (PLAIN, "", 0),
        (PROTECTED, "true", 0),
        (PROTECTED_AT_FIRST, "9h", 0),
        (PLACEHOLDER, "", -1),
    ] {
        let annotations = json!({"karpenter.sh/do-not-disrupt": protection});
        let containers = json!([{"name": "main", "resources": {"requests": {"cpu": "3"}}}]);
        let template = json!({
            "metadata": {"labels": {"app": "web"}, "annotations": annotations},
            "spec": {"containers": containers, "priority": priority},
        });
        script.push(Event::Shape { id, template });
    }
    for (node, pod) in [("a", "web-1"), ("b", "web-2")] {
        script.claim(node, |claim| claim.initial = true).boot(node, "large", "cpu=3");
        create(&mut script, pod, PLAIN).start(pod, node);
    }
    script.wait(60).push(Event::Phase { name: "rollout".into() });
    script
}

fn create<'a>(script: &'a mut Script, name: &str, shape: u32) -> &'a mut Script {
    script.pod(name, |pod| {
        (pod.shape, pod.owner) = (Some(shape), Some(Owner::new("Deployment", "web")))
    })
}

fn spec(script: &mut Script, kind: &str, name: &str, object: Value) {
    let (kind, name) = (kind.to_owned(), name.to_owned());
    script.push(Event::Spec(Spec { kind, namespace: String::new(), name, object }));
}

fn pool(script: &mut Script, limits: &str, budgets: Value) {
    let amounts = resources(limits).into_iter().map(|(name, most)| (name, json!(most.to_string())));
    let object = json!({
        "spec": {"limits": amounts.collect::<Value>(), "disruption": {"budgets": budgets}},
        "status": {"conditions": [{"type": "Ready", "status": "True"}]},
    });
    spec(script.limit(limits), "NodePool", "pool", object);
}

fn budget(script: &mut Script, name: &str, mut terms: Value, allowed: u32) {
    terms["selector"] = json!({"matchLabels": {"app": "web"}});
    let object = json!({"spec": terms, "status": {"disruptionsAllowed": allowed}});
    spec(script, "PodDisruptionBudget", name, object);
}

fn say(script: &mut Script, [kind, name, reason, message]: [&str; 4]) {
    let [kind, name, reason, message] = [kind, name, reason, message].map(str::to_owned);
    script.push(Event::Kubernetes(KubernetesEvent {
        kind,
        name,
        reason,
        message,
        ..Default::default()
    }));
}

fn edited(variant: &str, edit: Edit) -> Script {
    let mut script = cluster(variant);
    edit(&mut script);
    measured(script, |_| {})
}

fn beside(today: Edit, change: Edit) -> (Vec<HarmKind>, Vec<ConsequenceKind>) {
    let summary = judged(&[edited("today", today), edited("change", change)], Gate::default());
    let answer = &summary.whatif.expect("a gate").answers[0];
    let consequences = answer.consequences.iter().map(|consequence| consequence.kind);
    (answer.harms.iter().map(|harm| harm.kind).collect(), consequences.collect())
}

fn alone(change: Edit) -> (Vec<HarmKind>, Vec<ConsequenceKind>) {
    beside(&|_| {}, change)
}

#[test]
fn whatever_holds_a_pod_for_ever_makes_its_node_undrainable_unless_today_has_it_too() {
    let changes: [Edit; 5] = [
        &|script| budget(script, "web", json!({"maxUnavailable": 0}), 0),
        &|script| budget(script, "web", json!({"minAvailable": 2}), 0),
        &|script| budget(script, "web", json!({"minAvailable": "51%"}), 0),
        &|script| {
            for name in ["one", "two"] {
                budget(script, name, json!({"maxUnavailable": 1}), 1);
            }
        },
        &|script| _ = create(script, "web-1", PROTECTED),
    ];
    for change in changes {
        assert_eq!(alone(change), (vec![HarmKind::Undrainable], vec![]));
        assert_eq!(beside(change, change), (vec![], vec![]));
    }
}

#[test]
fn a_hold_that_ends_is_no_harm() {
    let is_awaiting_a_peer: Edit = &|script| {
        budget(script.pod("web-2", |pod| pod.unready = true), "web", json!({"minAvailable": 1}), 0)
    };
    assert_eq!(alone(is_awaiting_a_peer), (vec![], vec![]));
    assert_eq!(alone(&|script| _ = create(script, "web-1", PROTECTED_AT_FIRST)), (vec![], vec![]));
    let has_a_deadline: Edit = &|script| {
        spec(script, "NodeClaim", "a", json!({"spec": {"terminationGracePeriod": "1h"}}));
        create(script, "web-1", PROTECTED);
    };
    assert_eq!(alone(has_a_deadline), (vec![], vec![ConsequenceKind::ForcedDrain]));
}

#[test]
fn a_pool_is_over_a_limit_that_is_new_or_lower() {
    for (usual, own, harms) in [
        ("cpu=100", "cpu=7", &[HarmKind::OverLimit][..]),
        ("cpu=100", "memory=31Gi", &[HarmKind::OverLimit]),
        ("cpu=100", "nodes=1", &[HarmKind::OverLimit]),
        ("cpu=100", "cpu=8 nvidia.com/gpu=0", &[]),
        ("cpu=6", "cpu=6", &[]),
        ("cpu=6", "cpu=7", &[]),
        ("cpu=6", "cpu=5", &[HarmKind::OverLimit]),
    ] {
        let [today, change] =
            [usual, own].map(|limits| move |script: &mut Script| pool(script, limits, json!([])));
        assert_eq!(beside(&today, &change).0, harms, "{usual} to {own}");
    }
}

#[test]
fn pods_that_wait_at_a_limit_are_a_consequence_only_of_a_change_to_that_limit() {
    let at_limit: Edit = &|script| pool(script, "cpu=8", json!([]));
    let one_too_many: Edit = &|script| {
        at_limit(script);
        create(script, "web-3", PLAIN);
    };
    assert_eq!(alone(one_too_many), (vec![], vec![ConsequenceKind::PodsAtLimit]));
    assert_eq!(beside(at_limit, one_too_many), (vec![HarmKind::PendingPods], vec![]));
    let with_room: Edit = &|script| pool(create(script, "web-3", PLAIN), "cpu=50", json!([]));
    assert_eq!(alone(with_room), (vec![HarmKind::PendingPods], vec![]));
}

#[test]
fn drift_may_wait_for_a_window_but_not_for_one_that_never_opens() {
    let closed = |budget: Value| {
        alone(&move |script| {
            pool(script, "cpu=100", json!([budget]));
            script.mark("a", "Drifted", "NodePoolDrifted");
        })
    };
    let scheduled =
        |duration| closed(json!({"nodes": "0", "schedule": "@daily", "duration": duration}));
    assert_eq!(scheduled("8h"), (vec![], vec![ConsequenceKind::DriftAwaitsWindow]));
    // The run has outlasted this budget, and no node went.
    assert_eq!(scheduled("20m"), (vec![HarmKind::StuckDrift], vec![]));
    assert_eq!(closed(json!({"nodes": "0"})), (vec![HarmKind::StuckDrift], vec![]));
}

#[test]
fn only_pods_of_negative_priority_may_all_be_preempted() {
    let preempted = |shape| {
        alone(&move |script| {
            for pod in ["web-1", "web-2"] {
                create(script, pod, shape)
                    .pod(pod, |pod| pod.disruption = Some("PreemptionByScheduler".into()));
                script.push(Event::PodGone { uid: pod.into() });
            }
            create(create(script, "web-3", shape), "web-4", shape).wait(60);
            script.start("web-3", "a").start("web-4", "b");
        })
    };
    assert_eq!(preempted(PLACEHOLDER), (vec![], vec![ConsequenceKind::PodsPreempted]));
    assert_eq!(preempted(PLAIN).0, [HarmKind::Outage]);
}

#[test]
fn a_refused_pod_is_harm_unless_the_next_try_gets_past() {
    let refused: Edit =
        &|script| say(script, ["ReplicaSet", "web-5d4f89bc", "FailedCreate", "quota"]);
    assert_eq!(alone(refused).0, [HarmKind::RefusedPods]);
    let retried: Edit = &|script| {
        refused(script);
        create(script.wait(20), "web-3", PLAIN).start("web-3", "a");
    };
    assert_eq!(alone(retried).0, []);
}

#[test]
fn a_copy_that_loses_old_nodes_is_the_first_thing_said() {
    let shrinks: Edit = &|script| {
        script.mark("b", "DisruptionReason", "Underutilized").evict("web-2");
        script.remove("b", RemovalCause::Deleted);
    };
    for (young_nodes, is_said) in [(Some(0), true), (Some(1), false), (None, false)] {
        let gate = Gate { young_nodes, ..Gate::default() };
        let summary = judged(&[edited("today", shrinks), edited("change", shrinks)], gate);
        let said = terminal::render_alone(&summary, 400, false);
        let headline = said.lines().nth(1).unwrap();
        assert_eq!(
            headline.starts_with("The copy does not behave like the cluster"),
            is_said,
            "{said}"
        );
    }
}
