//! Whether a violation has the cause of one that is known. In doubt, it is new.

use std::collections::BTreeSet;

use churnlab_plan::{Cause, Condition, Op, Operand, Plan, Probe, Scenario};

use crate::details::{Detail, cuts, details, ingredients};
use crate::parts::{Part, without};

/// Holds the variants that expect a finding with a `cause`, which is their bug's signature.
pub struct Corpus {
    signatures: Vec<Signature>,
}

pub struct Signature {
    pub scenario: String,
    cause: Cause,
    /// All that the variant has.
    has: BTreeSet<String>,
    /// Its faults, restarts and options, and what one of its controls goes without.
    pub needs: BTreeSet<String>,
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

    /// Finds the scenario with this cause that needs nothing that the plan lacks, and that has the most of what the plan has.
    pub fn nearest(&self, plan: &Plan, cause: Cause) -> Option<&Signature> {
        let own = ingredients(plan);
        let fitting =
            self.signatures.iter().filter(|it| it.cause == cause && it.needs.is_subset(&own));
        fitting.min_by_key(|it| own.difference(&it.has).count())
    }
}

impl Signature {
    /// The plan without all that the known scenario lacks. If that still breaks the promise, the known bug is enough to explain it.
    pub fn reduce(&self, plan: &Plan) -> Option<Plan> {
        let extras = details(plan)
            .into_iter()
            .filter(|it| it.name.as_ref().is_some_and(|it| !self.has.contains(it)));
        let reduced = without(plan, &extras.filter_map(|detail| detail.part).collect());
        self.needs.is_subset(&ingredients(&reduced)).then_some(reduced)
    }
}

fn signature(condition: &Condition) -> Option<Cause> {
    let expects_some = condition.op == Op::AtLeast && condition.operand == Operand::Number(1.0);
    let Probe::Finding { cause, .. } = condition.probe()? else { return None };
    cause.filter(|_| expects_some)
}

/// The plan less one of the things that an earlier violation needs. If it still breaks the promise, it does so for another reason.
pub fn deprived(plan: &Plan, needs: &BTreeSet<String>) -> Option<Plan> {
    let mut lesser = cuts(&details(plan), needs).into_iter().map(|cut| without(plan, &cut));
    lesser.find(|plan| !needs.is_subset(&ingredients(plan)))
}
