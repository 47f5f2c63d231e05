//! A scenario is refused with a message, or expands to a file that loads and expands to the same.

use churnlab_documents::{Error, MemoryFiles, to_yaml};
use churnlab_plan::Scenario;
use churnlab_scenario::{Overrides, load_from};

/// More would only slow the search down.
const MOST_STEPS: usize = 200;

pub(crate) fn check(bytes: &[u8]) {
    let scenario = match load(bytes) {
        Ok(scenario) => scenario,
        Err(error) => return assert!(error.to_string().starts_with("a.yaml:"), "{error}"),
    };
    let steps = Vec::from_iter(scenario.plans.iter().flat_map(|plan| plan.all_steps()));
    if steps.len() <= MOST_STEPS {
        assert!(steps.iter().all(|step| !step.action.describe().is_empty()));
        let expanded = scenario.expand();
        let again = load(to_yaml(&expanded).as_bytes()).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(again.expand(), expanded);
    }
}

fn load(bytes: &[u8]) -> Result<Scenario, Error> {
    let files = MemoryFiles::from_iter([("a.yaml", bytes)]);
    load_from(&files, "a.yaml".as_ref(), &Overrides::default())
}
