//! Karpenter promises that consolidation replaces nodes only with one that costs less.

use std::fmt::{self, Display, Formatter};

use churnlab_journal::history::{Machine, RunHistory};
use churnlab_plan::{Cause, FindingKind};
use itertools::Itertools;

use crate::budgets::DisruptionReason;
use crate::decision::Decision;
use crate::names::{Names, names};
use crate::phrases::{claim_objects, listed};
use crate::rule::{Inquiry, Rule};

/// Karpenter marks the nodes of one command, and makes their replacement, within this long. Its next command comes later.
const COMMAND_MILLIS: u64 = 10_000;

#[derive(Debug, Clone, PartialEq)]
pub struct CostlierReplacement {
    pub replacement: String,
    pub flavor: String,
    pub price: f64,
    pub claims: Names,
    pub their_price: f64,
    pub currency: Option<String>,
}

impl Rule for CostlierReplacement {
    fn kind(&self) -> FindingKind {
        FindingKind::CostlierReplacement
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        costlier_replacement(inquiry.history, &inquiry.decisions).into_iter().collect()
    }

    fn objects(&self) -> Vec<String> {
        claim_objects([&self.replacement].into_iter().chain(&self.claims))
    }

    fn cause(&self) -> Option<Cause> {
        Some(Cause::Consolidation)
    }
}

fn costlier_replacement(
    history: &RunHistory,
    decisions: &[Decision],
) -> Option<CostlierReplacement> {
    // Karpenter goes by an overlay's prices, which are not the true ones.
    if history.specs.has_ever_had("NodeOverlay") {
        return None;
    }
    let announced = history.events.keys().filter(|event| {
        event.kind == "NodeClaim" && event.message == "Launching NodeClaim: Underutilized"
    });
    announced.filter_map(|event| history.claims.get(&event.name)).find_map(|replacement| {
        let is_of_it = |decision: &&Decision| {
            decision.reason == DisruptionReason::Underutilized
                && decision.at.abs_diff(replacement.created) <= COMMAND_MILLIS
        };
        let replaced =
            decisions.iter().filter(is_of_it).map(|decision| history.machine_of(decision.claim));
        let (new, old) = (history.machine_of(replacement)?, replaced.collect::<Option<Vec<_>>>()?);
        let their_price: f64 = old.iter().map(|machine| machine.instance.price).sum();
        let is_comparable = !old.is_empty()
            && old.iter().chain([&new]).all(|machine| has_one_price(history, machine));
        (is_comparable && new.instance.price > their_price).then(|| CostlierReplacement {
            replacement: replacement.state.name.clone(),
            flavor: new.instance.flavor.clone(),
            price: new.instance.price,
            claims: names(old.iter().map(|machine| machine.instance.claim.as_str())),
            their_price,
            currency: history.specs.currency.clone(),
        })
    })
}

/// An instance keeps the price of its launch, and Karpenter goes by today's. A reservation is paid for already.
fn has_one_price(history: &RunHistory, Machine { instance, .. }: &Machine) -> bool {
    let forms = history.flavors.get(&instance.flavor).into_iter().flatten();
    instance.capacity_type != "reserved" && forms.map(|form| &form.offerings).all_equal()
}

impl Display for CostlierReplacement {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { replacement, flavor, price, claims, their_price, currency } = self;
        write!(
            f,
            "Consolidation replaced {}, at {} an hour, with NodeClaim/{replacement} ({flavor}), at {}. A replacement must cost less.",
            listed(claims),
            churnlab_journal::history::price(*their_price, currency.as_deref()),
            churnlab_journal::history::price(*price, currency.as_deref()),
        )
    }
}
