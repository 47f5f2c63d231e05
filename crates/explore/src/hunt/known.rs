//! Whether a violation is one that a scenario of the corpus shows already.

use std::collections::BTreeSet;

use churnlab_plan::{Action, Cause, Condition, Op, Operand, Plan, Probe, Provider, Scenario};

/// What a bug may need in order to show: the plan's faults, restarts, feature gates and provider.
pub fn ingredients(plan: &Plan) -> BTreeSet<String> {
    let faults = plan.faults().map(|fault| fault.effect.name());
    let has_restart =
        plan.all_steps().iter().any(|step| matches!(step.action, Action::Restart { .. }));
    let gates = plan
        .karpenter
        .feature_gates
        .iter()
        .filter(|(_, is_on)| **is_on)
        .map(|(gate, _)| gate.as_str());
    // A bug that shows with the lab's provider is one of the core, which any provider has.
    let provider =
        (plan.cloud.provider != Provider::default()).then(|| plan.cloud.provider.profile().name);
    faults
        .chain(has_restart.then_some("restart"))
        .chain(gates)
        .chain(provider)
        .map(str::to_owned)
        .collect()
}

/// Holds the variants that expect a finding with a `cause`, which is their bug's signature.
pub struct Corpus {
    signatures: Vec<Signature>,
}

struct Signature {
    scenario: String,
    cause: Cause,
    ingredients: BTreeSet<String>,
}

impl Corpus {
    pub fn new(scenarios: &[Scenario]) -> Self {
        let plans = scenarios.iter().flat_map(|it| &it.plans);
        let signatures = plans.flat_map(|plan| {
            plan.criteria.expect.iter().filter_map(signature).map(|cause| Signature {
                scenario: plan.identity.name.clone(),
                cause,
                ingredients: ingredients(plan),
            })
        });
        Self { signatures: signatures.collect() }
    }

    /// Names the scenario that shows this cause, and that needs nothing that the plan lacks.
    pub fn find(&self, plan: &Plan, cause: Cause) -> Option<&str> {
        let at_hand = ingredients(plan);
        let fitting = self
            .signatures
            .iter()
            .filter(|it| it.ingredients.is_subset(&at_hand) && it.cause == cause);
        fitting.max_by_key(|it| it.ingredients.len()).map(|it| it.scenario.as_str())
    }
}

fn signature(condition: &Condition) -> Option<Cause> {
    let expects_some = condition.op == Op::AtLeast && condition.operand == Operand::Number(1.0);
    let Probe::Finding { cause, .. } = condition.probe()? else { return None };
    cause.filter(|_| expects_some)
}
