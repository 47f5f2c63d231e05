//! Whether a violation has the cause of one that is known. In doubt, it is new.

use std::collections::BTreeSet;

use churnlab_plan::{Cause, Condition, Op, Operand, Plan, Probe, Scenario};

use crate::details::{Detail, details, ingredients, smallest_cut};
use crate::shrink::{Part, without};

/// Holds the variants that expect a finding with a `cause`, which is their bug's signature.
pub struct Corpus {
    signatures: Vec<Signature>,
}

struct Signature {
    scenario: String,
    cause: Cause,
    /// All that the variant has.
    has: BTreeSet<String>,
    /// Its faults, restarts and options, and what one of its controls goes without.
    needs: BTreeSet<String>,
}

impl Corpus {
    pub fn new(scenarios: &[Scenario]) -> Self {
        let causes =
            |plan: &Plan| plan.criteria.expect.iter().filter_map(signature).collect::<Vec<_>>();
        let mut signatures = Vec::new();
        for Scenario { identity, plans, .. } in scenarios {
            let controls = plans.iter().filter(|plan| causes(plan).is_empty());
            for (plan, cause) in
                plans.iter().flat_map(|plan| causes(plan).into_iter().map(move |it| (plan, it)))
            {
                let has = ingredients(plan);
                let of_controls: BTreeSet<_> =
                    controls.clone().flat_map(|control| &has - &ingredients(control)).collect();
                let is_of_an_object =
                    |it: &Detail| matches!(it.part, Some(Part::Field(..) | Part::Object(_)));
                let events = details(plan).into_iter().filter(|it| !is_of_an_object(it));
                let needs = events.filter_map(|it| it.name).chain(of_controls).collect();
                signatures.push(Signature { scenario: identity.name.clone(), cause, has, needs });
            }
        }
        Self { signatures }
    }

    /// Names the scenario with this cause that has all that the plan has, and needs nothing that the plan lacks.
    pub fn find(&self, plan: &Plan, cause: Cause) -> Option<&str> {
        let own = ingredients(plan);
        let fits = |it: &&Signature| {
            it.cause == cause && it.needs.is_subset(&own) && own.is_subset(&it.has)
        };
        self.signatures
            .iter()
            .filter(fits)
            .min_by_key(|it| it.has.len())
            .map(|it| it.scenario.as_str())
    }
}

fn signature(condition: &Condition) -> Option<Cause> {
    let expects_some = condition.op == Op::AtLeast && condition.operand == Operand::Number(1.0);
    let Probe::Finding { cause, .. } = condition.probe()? else { return None };
    cause.filter(|_| expects_some)
}

/// The plan less one of the things that an earlier violation needs. If it still breaks the promise, it does so for another reason.
pub fn deprived(plan: &Plan, needs: &BTreeSet<String>) -> Option<Plan> {
    Some(without(plan, &smallest_cut(&details(plan), needs)?))
}
