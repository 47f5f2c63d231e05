use std::collections::BTreeSet;

use churnlab_documents::Disk;
use churnlab_explore::hunt::{CaseSource, Corpus, case, ingredients};
use churnlab_plan::{Cause, Plan, Provider};
use churnlab_scenario::{Overrides, load_from};

use crate::ovh;

fn generated(provider: &str, seed: u64, number: u64) -> Plan {
    let made =
        case(&CaseSource::Generated { provider: Provider::named(provider).unwrap() }, seed, number);
    made.unwrap_or_else(|error| panic!("case {number} for {provider}: {error}")).plans.remove(0)
}

#[test]
fn a_seed_and_a_number_decide_a_case() {
    assert_eq!(generated("lab", 7, 3).expand(), generated("lab", 7, 3).expand());
    let steps = |seed, number| generated("lab", seed, number).expand()["steps"].to_string();
    assert_eq!(BTreeSet::from([steps(7, 3), steps(7, 4), steps(8, 3)]).len(), 3);
}

#[test]
fn cases_are_sound_scenarios_and_hold_every_sort_of_trouble() {
    let of = |provider, count| {
        BTreeSet::from_iter(
            (1..=count).flat_map(|number| ingredients(&generated(provider, 1, number))),
        )
    };
    let (lab, aws) = (of("lab", 30), of("aws", 8));
    for wanted in
        ["stale-view", "write-error", "restart", "insufficient-capacity", "StaticCapacity"]
    {
        assert!(lab.contains(wanted), "no case has {wanted}: {lab:?}");
    }
    assert!(aws.contains("aws") && !lab.contains("aws") && !lab.contains("throttle"));
}

#[test]
fn a_given_scenario_keeps_its_cluster_and_its_steps() {
    let own = ovh("patched", "2500Mi");
    let varied = case(&CaseSource::Given(own.clone().into()), 1, 1).unwrap().plans.remove(0);
    let [own, varied] = [own, varied].map(|plan| plan.expand());
    assert_eq!((&own["setup"], &own["cloud"]), (&varied["setup"], &varied["cloud"]));
    let [own, varied] = [&own, &varied].map(|it| it["steps"].as_array().unwrap());
    assert!(varied.len() > own.len() + 4 && varied[0] == own[0]);
}

#[test]
fn a_violation_is_known_only_with_all_that_the_corpus_scenario_needs() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../scenarios/upstream/restart-leaks-instance.yaml"
    );
    let leak = load_from(&Disk, path.as_ref(), &Overrides::default()).unwrap();
    let corpus = Corpus::new(std::slice::from_ref(&leak));
    let known = corpus.find(&leak.plans[0], Cause::LaunchedTwice);
    assert_eq!(known, Some("restart-leaks-instance"));
    assert_eq!(corpus.find(&ovh("baseline", "2500Mi"), Cause::LaunchedTwice), None);
}

#[test]
fn a_violation_of_the_same_kind_with_another_cause_is_new() {
    for (name, known, new) in [
        ("restart-leaks-instance", Cause::LaunchedTwice, Cause::ClaimGone),
        ("node-limit-exceeded", Cause::Nodes, Cause::Resources),
        ("stale-pod-view", Cause::TakenForEmpty, Cause::WhenEmpty),
    ] {
        let path = format!("{}/../../scenarios/upstream/{name}.yaml", env!("CARGO_MANIFEST_DIR"));
        let shown = load_from(&Disk, path.as_ref(), &Overrides::default()).unwrap();
        let corpus = Corpus::new(std::slice::from_ref(&shown));
        assert_eq!(corpus.find(&shown.plans[0], known), Some(name));
        assert_eq!(corpus.find(&shown.plans[0], new), None, "{name}");
    }
}
