use churnlab_documents::{Disk, to_yaml};
use churnlab_plan::{Action, Condition, Scenario, Step};
use churnlab_scenario::{Overrides, discover_in, load_from, starter};
use regex::Regex;

use crate::{EVERYTHING, load_bytes, loaded, repository};

/// Everything about the plans but where and how they were written.
fn content(scenario: &Scenario) -> String {
    let places = Regex::new(r#"(origin|hash|change): "[^"]*""#).unwrap();
    let mut plans = scenario.plans.clone();
    for plan in &mut plans {
        plan.notices.clear();
        plan.coordinates.clear();
        plan.twins.clear();
        plan.vars.retain(|name, _| scenario.plans.iter().all(|plan| plan.vars.contains_key(name)));
        sort(&mut plan.criteria.symptom);
        sort(&mut plan.criteria.expect);
        plan.steps.iter_mut().for_each(sort_within);
    }
    places.replace_all(&format!("{plans:?}"), "").into_owned()
}

/// Expansion groups conditions by key, so their order may change.
fn sort(conditions: &mut [Condition]) {
    conditions.sort_by_key(ToString::to_string);
}

#[expect(clippy::wildcard_enum_match_arm, reason = "other steps hold no conditions")]
fn sort_within(step: &mut Step) {
    match &mut step.action {
        Action::Expect(conditions)
        | Action::Until { conditions, .. }
        | Action::Always { conditions, .. }
        | Action::Never { conditions, .. } => sort(conditions),
        Action::Repeat(rounds) => {
            rounds.iter_mut().flat_map(|round| &mut round.steps).for_each(sort_within);
        }
        _ => {}
    }
}

#[test]
fn an_expanded_scenario_loads_to_the_same_plans() {
    let shipped = discover_in(&Disk, &repository().join("scenarios")).unwrap();
    assert!(shipped.len() >= 4);
    let mut scenarios = Vec::from_iter(
        shipped.iter().map(|path| loaded(load_from(&Disk, path, &Overrides::default()))),
    );
    scenarios.push(loaded(load_bytes(EVERYTHING.as_bytes(), &[])));
    scenarios.push(loaded(load_bytes(starter("new").unwrap().as_bytes(), &[])));
    for scenario in scenarios {
        assert_round_trip(&scenario);
    }
}

pub(crate) fn assert_round_trip(scenario: &Scenario) {
    let (expanded, name) = (scenario.expand(), &scenario.identity.name);
    let again = loaded(load_bytes(to_yaml(&expanded).as_bytes(), &[]));
    assert_eq!(again.files.len(), 1, "{name}");
    assert_eq!(again.expand(), expanded, "{name}");
    assert!(content(&again) == content(scenario), "{name}");
}

#[test]
fn one_plan_expands_without_its_comparisons_to_others() {
    let plan = loaded(load_bytes(EVERYTHING.as_bytes(), &[])).plans.remove(1);
    let again = loaded(load_bytes(plan.expand().to_string().as_bytes(), &[])).plans.remove(0);
    assert_eq!(again.cloud.flavors, plan.cloud.flavors);
    assert_eq!(again.criteria.expect, plan.criteria.expect[..1]);
}
