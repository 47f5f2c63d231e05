use churnlab_explore::predict::Model;
use churnlab_explore::predict::Outcome::{AtRisk, CrowdsOut, Loops};
use churnlab_plan::{Action, Step};
use serde_json::json;

use crate::{ovh, plan_of, pool, workload};

#[test]
fn the_ovh_ranges_are_those_of_the_arithmetic() {
    for (variant, range) in [
        ("baseline", Some("1975Mi..3815Mi")),
        ("ghost", Some("135Mi..1975Mi")),
        ("unscheduled-ghost", None),
        ("patched", None),
    ] {
        let gaps = Model::of(&ovh(variant, "1Gi")).unwrap().gaps();
        let memory =
            gaps.iter().find(|gap| gap.flavor == "c3-4").and_then(|gap| gap.ranges.get("memory"));
        assert_eq!(
            memory.map(|it| format!("{}..{}", it.above, it.up_to)).as_deref(),
            range,
            "{variant}"
        );
    }
}

#[test]
fn each_setting_moves_the_outcome() {
    let web = |replicas, memory, pod| workload("Deployment", "web", replicas, memory, pod);
    let agent = |pod| workload("DaemonSet", "agent", 1, "1Gi", pod);
    let (open, plain) = (|| pool(json!({})), || json!({}));
    let tainted = || pool(json!({"taints": [{"key": "gpu", "effect": "NoSchedule"}]}));
    let requiring = |key, operator, value| {
        pool(json!({"requirements": [{"key": key, "operator": operator, "values": [value]}]}))
    };
    let tolerant = || json!({"tolerations": [{"operator": "Exists"}]});
    let team = |name| json!({"nodeSelector": {"team": name}});
    let limits = json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "usual"},
        "spec": {"limits": [{"type": "Container", "default": {"memory": "3Gi"}}]}});
    let flavor = "node.kubernetes.io/instance-type";
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "once"},
        "spec": {"parallelism": 2, "completions": 1, "template": web(1, "3Gi", plain())["spec"]["template"]}});
    let preferring = |name| {
        let rules = json!([{"key": flavor, "operator": "In", "values": [name]}]);
        let terms = json!([{"weight": 1, "preference": {"matchExpressions": rules}}]);
        json!({"affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": terms}}})
    };
    let repelling = |app| {
        let terms = json!([{"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": app}}}]);
        let pod = json!({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}});
        let mut web = web(2, "3Gi", pod);
        web["spec"]["template"]["metadata"] = json!({"labels": {"app": "web"}});
        web
    };
    let spreading = |key| {
        let rule = json!({"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {}});
        web(2, "3Gi", json!({"topologySpreadConstraints": [rule]}))
    };
    let choosy = |count| {
        pool(json!({"requirements": [{"key": flavor, "operator": "Exists", "minValues": count}]}))
    };
    for (case, setup, outcomes) in [
        ("two spread over hosts", vec![open(), spreading("kubernetes.io/hostname")], vec![Loops]),
        (
            "two spread over one zone",
            vec![open(), spreading("topology.kubernetes.io/zone")],
            vec![AtRisk],
        ),
        ("minValues keep two apart", vec![choosy(2), web(2, "3Gi", plain())], vec![Loops]),
        ("minValues cannot be met", vec![choosy(3), web(1, "3Gi", plain())], vec![AtRisk]),
        ("a Job makes no more pods than it needs", vec![open(), job], vec![Loops]),
        ("it has no replica", vec![open(), web(0, "3Gi", plain())], vec![AtRisk]),
        ("it prefers large", vec![open(), web(1, "3Gi", preferring("large"))], vec![AtRisk]),
        ("it prefers in vain", vec![open(), web(1, "3Gi", preferring("huge"))], vec![Loops]),
        ("two repel each other", vec![open(), repelling("web")], vec![Loops]),
        ("two repel another app", vec![open(), repelling("other")], vec![AtRisk]),
        ("at the lower edge", vec![open(), web(1, "2Gi", plain())], vec![]),
        ("just above it", vec![open(), web(1, "2049Mi", plain())], vec![Loops]),
        ("at the upper edge", vec![open(), web(1, "4Gi", plain())], vec![Loops]),
        ("just above that", vec![open(), web(1, "4097Mi", plain())], vec![]),
        ("two share a large node", vec![open(), web(2, "3Gi", plain())], vec![AtRisk]),
        ("the last of many is alone", vec![open(), web(1001, "3Gi", plain())], vec![Loops]),
        ("a LimitRange sizes it", vec![open(), limits, web(1, "", plain())], vec![Loops]),
        ("a taint keeps it off", vec![tainted(), web(1, "3Gi", plain())], vec![]),
        ("it tolerates the taint", vec![tainted(), web(1, "3Gi", tolerant())], vec![Loops]),
        (
            "the flavor is excluded",
            vec![requiring(flavor, "NotIn", "small"), web(1, "3Gi", plain())],
            vec![],
        ),
        (
            "the pool sets its label",
            vec![requiring("team", "In", "a"), web(1, "3Gi", team("a"))],
            vec![Loops],
        ),
        ("the pool cannot", vec![requiring("team", "In", "a"), web(1, "3Gi", team("b"))], vec![]),
        (
            "a daemon is there first",
            vec![open(), agent(tolerant()), web(1, "2Gi", plain())],
            vec![Loops],
        ),
        (
            "a daemon races it",
            vec![open(), agent(plain()), web(1, "2Gi", plain())],
            vec![CrowdsOut],
        ),
        ("a daemon runs elsewhere", vec![open(), agent(team("a")), web(1, "2Gi", plain())], vec![]),
    ] {
        let gaps = Model::of(&plan_of(setup)).unwrap().gaps();
        let found: Vec<_> =
            gaps.iter().flat_map(|gap| &gap.workloads).map(|it| it.outcome).collect();
        assert_eq!(found, outcomes, "{case}");
    }
}

#[test]
fn a_step_wakes_a_workload_that_starts_with_no_pod() {
    let mut plan =
        plan_of(vec![pool(json!({})), workload("Deployment", "web", 0, "3Gi", json!({}))]);
    let action = Action::Scale { target: plan.setup[1].reference(), replicas: 1 };
    plan.steps.push(Step { action, origin: String::new() });
    assert!(Model::of(&plan).unwrap().gaps()[0].loops());
}

#[test]
fn an_overlay_counts_once_its_gate_is_on() {
    let rules =
        json!([{"key": "node.kubernetes.io/instance-type", "operator": "In", "values": ["large"]}]);
    let overlay = json!({"apiVersion": "karpenter.sh/v1alpha1", "kind": "NodeOverlay", "metadata": {"name": "deal"},
        "spec": {"requirements": rules, "priceAdjustment": "-60%"}});
    let mut plan =
        plan_of(vec![pool(json!({})), overlay, workload("Deployment", "web", 1, "3Gi", json!({}))]);
    assert!(Model::of(&plan).unwrap().gaps()[0].loops());
    plan.karpenter.feature_gates.insert("NodeOverlay".into(), true);
    assert_eq!(Model::of(&plan).unwrap().fates()[0].1.flavor, "large");
}

#[test]
fn admission_lets_a_pod_tolerate_the_taint_of_its_device() {
    let mut trainer = workload("Deployment", "trainer", 1, "3Gi", json!({}));
    trainer["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"] =
        json!({"nvidia.com/gpu": 1});
    let mut plan = plan_of(vec![
        pool(json!({"taints": [{"key": "nvidia.com/gpu", "effect": "NoSchedule"}]})),
        trainer,
    ]);
    let small = &mut plan.cloud.flavors[0];
    for figures in [&mut small.actual, &mut small.advertised] {
        figures.allocatable.insert("nvidia.com/gpu".into(), "1".parse().unwrap());
    }
    assert!(!Model::of(&plan).unwrap().gaps()[0].loops());
    plan.kubernetes.admission.push("ExtendedResourceToleration".into());
    assert!(Model::of(&plan).unwrap().gaps()[0].loops());
}

fn flavor_in(flavor: &str) -> serde_json::Value {
    json!({"key": "node.kubernetes.io/instance-type", "operator": "In", "values": [flavor]})
}

fn requiring(terms: &[serde_json::Value]) -> serde_json::Value {
    let terms: Vec<_> = terms.iter().map(|rule| json!({"matchExpressions": [rule]})).collect();
    json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}})
}

#[test]
fn required_terms_are_tried_in_order_and_a_soft_taint_last() {
    let launched = |setup| Model::of(&plan_of(setup)).unwrap().fates().remove(0).1.flavor;
    let web = |pod| workload("Deployment", "web", 1, "3Gi", pod);
    assert_eq!(
        launched(vec![pool(json!({})), web(requiring(&[flavor_in("large"), flavor_in("small")]))]),
        "large"
    );
    let mut soft = pool(
        json!({"taints": [{"key": "x", "effect": "PreferNoSchedule"}], "requirements": [flavor_in("large")]}),
    );
    (soft["metadata"]["name"], soft["spec"]["weight"]) = (json!("soft"), json!(50));
    assert_eq!(launched(vec![soft.clone(), pool(json!({})), web(json!({}))]), "small");
    assert_eq!(launched(vec![soft, web(json!({}))]), "large");
}

#[test]
fn a_pod_that_karpenter_ignores_or_a_registered_daemon_set_crowds_out_is_unhostable() {
    let why = |more: Vec<_>| {
        let plan = plan_of([vec![pool(json!({}))], more].concat());
        churnlab_explore::predict::unhostable(&plan).unwrap().into_values().collect::<String>()
    };
    let avoiding = |key| {
        vec![workload(
            "Deployment",
            "web",
            1,
            "1Gi",
            requiring(&[json!({"key": key, "operator": "NotIn", "values": ["old"]})]),
        )]
    };
    assert!(
        why(avoiding("kubernetes.io/hostname"))
            .contains("restricted label `kubernetes.io/hostname`")
    );
    assert!(why(avoiding("karpenter.sh/team")).contains("restricted label"));
    assert_eq!(why(avoiding("example.com/host")) + &why(avoiding("karpenter.sh/nodepool")), "");
    let agent = workload(
        "DaemonSet",
        "agent",
        1,
        "2Gi",
        json!({"nodeSelector": {"karpenter.sh/registered": "true"}}),
    );
    assert!(
        why(vec![agent, workload("Deployment", "web", 1, "7Gi", json!({}))])
            .contains("after 2Gi for DaemonSets")
    );
}
