//! Claims that report less capacity than their instances have.

use std::fmt::{self, Display, Formatter};

use churnlab_journal::history::{Claim, Machine, RunHistory};
use churnlab_k8s::{Quantity, amount};
use churnlab_placement::size;
use churnlab_plan::FindingKind;
use churnlab_text::counted;

use crate::amounts::{Actual, is_estimated};
use crate::phrases::only_if;
use crate::rule::{Inquiry, Rule};

#[derive(Debug, Clone, PartialEq)]
pub struct ClaimCapacityUnderreported {
    pub resource: String,
    /// `flavor`, `claimed` and `actual` are those of the first such claim.
    pub flavor: String,
    pub claimed: Quantity,
    pub actual: Actual,
    /// Each claim reports just what its pods request.
    pub from_requests: bool,
    pub claims: usize,
    pub all_claimed: Quantity,
    pub all_actual: Quantity,
}

impl Rule for ClaimCapacityUnderreported {
    fn kind(&self) -> FindingKind {
        FindingKind::ClaimCapacityUnderreported
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let mut resources = ["cpu", "memory"].into_iter();
        resources
            .find_map(|resource| under_reported(inquiry.history, resource))
            .into_iter()
            .collect()
    }
}

/// A provider that advertises a cautious figure is not at fault, so the claim must fall short of that too.
fn under_reported(history: &RunHistory, resource: &str) -> Option<ClaimCapacityUnderreported> {
    let claimed = |claim: &Claim| amount(&claim.state.status.capacity, resource);
    let actual = |machine: &Machine| amount(&machine.instance.actual.capacity, resource);
    let launched = history.claims.values().filter(|claim| !claim.state.status.capacity.is_empty());
    let short: Vec<_> = launched
        .filter_map(|claim| Some((claim, history.machine_of(claim)?)))
        .filter(|(claim, machine)| {
            let forms = history.flavors.get(&machine.instance.flavor).into_iter().flatten();
            let advertised = forms.map(|form| amount(&form.advertised.capacity, resource));
            claimed(claim) < advertised.fold(actual(machine), Quantity::min)
        })
        .collect();
    let (claim, machine) = short.first()?;
    Some(ClaimCapacityUnderreported {
        resource: resource.to_owned(),
        flavor: machine.instance.flavor.clone(),
        claimed: claimed(claim),
        actual: Actual {
            amount: actual(machine),
            is_estimated: is_estimated(history, machine, resource),
        },
        from_requests: short
            .iter()
            .all(|(claim, _)| claimed(claim) == amount(&claim.state.requests, resource)),
        claims: short.len(),
        all_claimed: short.iter().map(|(claim, _)| claimed(claim)).sum(),
        all_actual: short.iter().map(|(_, machine)| actual(machine)).sum(),
    })
}

impl Display for ClaimCapacityUnderreported {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let shown = |quantity| size(&self.resource, quantity);
        let in_all = format!(
            " In all, {} report {} for a true {}.",
            counted(self.claims, "such claim"),
            shown(self.all_claimed),
            shown(self.all_actual)
        );
        write!(
            f,
            "A NodeClaim reports a capacity of {}{}, and its {} instance has {}.{} Karpenter checks a NodePool's \
             limits against the reported figures.",
            shown(self.claimed),
            only_if(self.from_requests, ", which is just what its pods request"),
            self.flavor,
            self.actual.shown(&self.resource),
            only_if(self.claims > 1, in_all),
        )
    }
}
