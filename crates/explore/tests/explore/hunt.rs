use std::collections::BTreeSet;

use churnlab_documents::{Disk, MemoryFiles};
use churnlab_explore::hunt::{
    CaseSource, Corpus, Figure, Figures, Generator, Mix, Release, Twist, all_fields, deprived,
    fields_of, ingredients, is_of_case,
};
use churnlab_explore::shrink::{Depth, Trial, shrink};
use churnlab_plan::{Cause, Plan, Provider, Scenario};
use churnlab_scenario::{Overrides, load_from};
use serde_json::json;

use crate::ovh;

fn generator(provider: &str, mix: Mix, seed: u64) -> Generator {
    let gates = ["NodeOverlay", "StaticCapacity"].map(|gate| (gate.to_owned(), false)).into();
    let release =
        Release { gates, flags: ["preference-policy".to_owned()].into(), definitions: vec![] };
    let source = CaseSource::Generated { provider: Provider::named(provider).unwrap(), mix };
    Generator { source, release, seed }
}

fn plan(generator: &Generator, cases: impl IntoIterator<Item = u64>) -> Plan {
    let cases: Vec<_> = cases.into_iter().collect();
    generator
        .scenario(&cases, &[])
        .unwrap_or_else(|error| panic!("{cases:?}: {error}"))
        .plans
        .remove(0)
}

fn plans(generator: &Generator, clusters: usize) -> Vec<Plan> {
    generator.clusters().take(clusters).map(|cases| plan(generator, cases)).collect()
}

fn shipped(name: &str) -> Scenario {
    let path = format!("{}/../../scenarios/upstream/{name}.yaml", env!("CARGO_MANIFEST_DIR"));
    load_from(&Disk, path.as_ref(), &Overrides::default()).unwrap()
}

#[test]
fn a_seed_and_a_number_decide_a_case() {
    let case = |seed, number| plan(&generator("lab", Mix::Long, seed), [number]).expand();
    assert_eq!(case(7, 3), case(7, 3));
    let steps =
        [(7, 3), (7, 4), (8, 3)].map(|(seed, number)| case(seed, number)["steps"].to_string());
    assert_eq!(BTreeSet::from(steps).len(), 3);
}

#[test]
fn a_short_case_is_the_same_alone_but_for_its_fence() {
    let generator = generator("lab", Mix::Both, 1);
    assert_eq!(generator.clusters().take(4).collect::<Vec<_>>(), [1..=1, 2..=2, 3..=26, 27..=27]);
    let (shared, alone) = (plan(&generator, 3..=26), plan(&generator, [12]));
    assert_eq!(shared.cloud.flavors, alone.cloud.flavors);
    let objects = |plan: &Plan| {
        let own = plan
            .manifests()
            .filter(|it| is_of_case(&format!("{}/{}", it.namespace(), it.name()), 12));
        own.map(|it| (it.reference(), it.object.pointer("/spec/template/spec/containers").cloned()))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (objects(&shared), objects(&alone).len()),
        (objects(&alone), alone.manifests().count())
    );
    assert!(!is_of_case("Pod/case-120/app", 12) && is_of_case("NodeClaim/case-12-0-abcde", 12));
}

#[test]
fn cases_are_sound_scenarios_and_hold_every_sort_of_trouble() {
    let of = |provider, count| {
        plans(&generator(provider, Mix::Long, 1), count)
            .iter()
            .flat_map(ingredients)
            .collect::<BTreeSet<_>>()
    };
    let (lab, aws) = (of("lab", 50), of("aws", 6));
    for wanted in
        ["stale-view", "crash-on-write", "restart", "insufficient-capacity", "StaticCapacity"]
    {
        assert!(lab.contains(wanted), "no case has {wanted}: {lab:?}");
    }
    assert!(aws.contains("aws") && !lab.contains("aws") && !lab.contains("throttle"));
}

#[test]
fn the_fields_that_decide_placement_are_all_drawn_and_the_rest_are_listed() {
    let generator = generator("aws", Mix::Short, 1);
    let used: BTreeSet<_> = plans(&generator, 8).iter().flat_map(fields_of).collect();
    let unused = &all_fields(&generator.release) - &used;
    for field in [
        "Container.restartPolicy",
        "ContainerPort.hostPort",
        "EC2NodeClassSpec.kubelet",
        "NodeAffinity.preferredDuringSchedulingIgnoredDuringExecution",
        "NodeOverlaySpec.priceAdjustment",
        "PersistentVolumeSpec.nodeAffinity",
        "PodAffinityTerm.matchLabelKeys",
        "Requirement.minValues",
        "TopologySpreadConstraint.minDomains",
    ] {
        assert!(used.contains(field) && !unused.contains(field), "{field}");
    }
    assert!(unused.contains("CronJobSpec.schedule"));
}

#[test]
fn a_case_has_only_what_the_release_defines() {
    let object = |properties| json!({"properties": properties});
    let rule = object(json!({"key": {}, "values": {}, "operator": {"enum": ["In", "NotIn"]}}));
    let template = object(json!({"spec": object(json!({"requirements": {"items": rule}}))}));
    let schema = object(json!({"spec": object(json!({"template": template}))}));
    let versions = json!([{"storage": true, "schema": {"openAPIV3Schema": schema}}]);
    let mut generator = generator("lab", Mix::Short, 1);
    generator.release = Release {
        definitions: vec![json!({"spec": {"names": {"kind": "NodePool"}, "versions": versions}})],
        ..Release::default()
    };
    let all: BTreeSet<_> = plans(&generator, 2).iter().flat_map(ingredients).collect();
    let of_pools = all.iter().filter(|it| {
        it.starts_with("Requirement.") || it.starts_with("NodePoolSpec.") || *it == "NodeOverlay"
    });
    assert_eq!(
        of_pools.collect::<Vec<_>>(),
        ["NodePoolSpec.disruption", "Requirement.operator=NotIn"]
    );
}

#[test]
fn a_given_scenario_keeps_its_cluster_and_its_steps() {
    let own = ovh("patched", "2500Mi");
    let generator = Generator {
        source: CaseSource::Given(own.clone().into()),
        release: Release::default(),
        seed: 1,
    };
    let [own, varied] = [own, plan(&generator, [1])].map(|plan| plan.expand());
    assert_eq!((&own["setup"], &own["cloud"]), (&varied["setup"], &varied["cloud"]));
    let [own, varied] = [&own, &varied].map(|it| it["steps"].as_array().unwrap());
    assert!(varied.len() > own.len() + 4 && varied[0] == own[0]);
}

#[test]
fn later_cases_step_around_a_violation_that_keeps_coming_back() {
    let generator = generator("lab", Mix::Short, 1);
    let needs = BTreeSet::from(["DaemonSet", "ContainerPort.protocol"].map(str::to_owned));
    let has = |number, avoided: &[_]| {
        ingredients(&generator.scenario(&[number], avoided).unwrap().plans[0])
    };
    let case = (1..).find(|number| needs.is_subset(&has(*number, &[]))).unwrap();
    let lost = &has(case, &[]) - &has(case, std::slice::from_ref(&needs));
    assert_eq!(lost, ["ContainerPort.protocol".to_owned()].into());
}

#[test]
fn a_twin_is_a_sound_scenario_and_a_respelled_one_has_no_selector() {
    let plan = plan(&generator("lab", Mix::Short, 1), 1..=24);
    assert!(ingredients(&plan).contains("PodSpec.nodeSelector"));
    for twist in [Twist::Spelling, Twist::IdlePool, Twist::Restart] {
        let files = MemoryFiles::from_iter([("twin.json", twist.of(&plan).expand().to_string())]);
        let twin =
            load_from(&files, "twin.json".as_ref(), &Overrides::default()).unwrap().plans.remove(0);
        let has = ["PodSpec.nodeSelector", "restart"].map(|it| ingredients(&twin).contains(it));
        assert_eq!(has, [twist != Twist::Spelling, twist == Twist::Restart]);
        assert_eq!(twin.setup.len() - plan.setup.len(), usize::from(twist == Twist::IdlePool));
    }
}

#[test]
fn runs_disagree_only_if_their_figures_lie_clearly_apart() {
    for (figure, pairs, differs) in [
        (Figure::Running, &[[3.0, 2.0], [4.0, 2.0]][..], true),
        (Figure::Running, &[[3.0, 2.0], [2.0, 1.0]], false),
        (Figure::Cost, &[[1.0, 1.2]], false),
        (Figure::Cost, &[[1.0, 1.3]], true),
        (Figure::Evicted, &[[0.0, 3.0]], false),
    ] {
        let pairs: Vec<_> =
            pairs.iter().map(|pair| pair.map(|it| Figures::from([(figure, it)]))).collect();
        assert_eq!(figure.differs(&pairs), differs, "{pairs:?}");
    }
}

#[test]
fn a_case_shrinks_to_the_fields_that_its_bug_needs() {
    let generator = generator("lab", Mix::Short, 1);
    let needed = "TopologySpreadConstraint.matchLabelKeys";
    let has_it = |plan: &Plan| ingredients(plan).contains(needed);
    let case = (1..).map(|number| plan(&generator, [number])).find(has_it).unwrap();
    let shrunk = shrink(case.clone(), Depth::Fields, &mut |it| {
        if has_it(&it.plans[0]) { Trial::Shows } else { Trial::DoesNot }
    });
    let mut needs = ingredients(&shrunk.plan);
    needs.retain(|it| !it.contains("whenUnsatisfiable"));
    assert_eq!(needs, ["PodSpec.topologySpreadConstraints", needed].map(str::to_owned).into());
    let rest = ingredients(&deprived(&case, &needs).unwrap());
    assert!(!rest.contains(needed) && rest.contains("PodSpec.topologySpreadConstraints"));
}

#[test]
fn a_case_is_compared_with_a_known_bug_only_if_it_has_its_needs_and_then_without_the_rest() {
    let leak = shipped("restart-leaks-instance");
    let corpus = Corpus::new(std::slice::from_ref(&leak));
    let (mut more, mut less) = (leak.plans[0].clone(), leak.plans[0].clone());
    more.karpenter.feature_gates.insert("NodeRepair".to_owned(), true);
    less.steps.clear();
    assert!(corpus.nearest(&less, Cause::LaunchedTwice).is_none());
    let known = corpus.nearest(&more, Cause::LaunchedTwice).unwrap();
    assert_eq!(known.reduce(&more).unwrap().expand(), leak.plans[0].expand());
}

#[test]
fn a_violation_of_the_same_kind_with_another_cause_is_new() {
    for (name, known, new) in [
        ("restart-leaks-instance", Cause::LaunchedTwice, Cause::ClaimGone),
        ("node-limit-exceeded", Cause::Nodes, Cause::Resources),
        ("stale-pod-view", Cause::TakenForEmpty, Cause::WhenEmpty),
    ] {
        let shown = shipped(name);
        let corpus = Corpus::new(std::slice::from_ref(&shown));
        assert_eq!(corpus.nearest(&shown.plans[0], known).unwrap().scenario, name);
        assert!(corpus.nearest(&shown.plans[0], new).is_none(), "{name}");
    }
}
