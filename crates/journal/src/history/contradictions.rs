//! Looks for contradictions between the watches and the cloud's ledger. Any of them makes a run invalid.

use churnlab_catalog::Figures;
use churnlab_k8s::amount;

use super::{Claim, RunHistory};
use crate::{Contradiction, Invalidity};

/// What happened this recently may not have reached the journal from its other source yet.
const WORST_WATCH_LAG_MILLIS: u64 = 10_000;

impl RunHistory {
    /// Finds the first contradiction of each sort. A sound run has none.
    pub fn contradictions(&self) -> Vec<Invalidity> {
        let settled = |at: u64| at + WORST_WATCH_LAG_MILLIS <= self.now;
        let unseen_claims = (self.machines.iter())
            .filter(|m| {
                settled(m.launched) && !m.instance.claim.is_empty() && self.claim_of(m).is_none()
            })
            .map(|machine| Contradiction::UnseenClaim { claim: machine.instance.claim.clone() });
        let registered = || self.claims.values().filter(|c| c.registered.is_some_and(settled));
        let unseen_instances = (registered().filter(|claim| self.machine_of(claim).is_none()))
            .map(|claim| Contradiction::NoInstance { claim: claim.state.name.clone() });
        let unseen_nodes = registered().filter_map(|claim| {
            let node = claim.state.node.clone()?;
            let seen = self.nodes.get(&node).is_some_and(|node| node.joined.is_some());
            (!seen).then(|| Contradiction::UnseenNode { claim: claim.state.name.clone(), node })
        });
        let wrong_figures = self.claims.values().filter_map(|claim| self.wrong_figures(claim));
        [first(unseen_claims), first(unseen_instances), first(unseen_nodes), first(wrong_figures)]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Only CPU and memory are compared, since a NodeOverlay may add or change any other resource.
    fn wrong_figures(&self, claim: &Claim) -> Option<Contradiction> {
        let status = &claim.state.status;
        if !self.reports_as_advertised || claim.state.initial || status.capacity.is_empty() {
            return None;
        }
        let key = |figures: &Figures| {
            [&figures.capacity, &figures.allocatable]
                .map(|resources| (amount(resources, "cpu"), amount(resources, "memory")))
        };
        let flavor = &self.machine_of(claim)?.instance.flavor;
        let mut forms = self.flavors.get(flavor).into_iter().flatten();
        (!forms.any(|form| key(&form.advertised) == key(status))).then(|| {
            Contradiction::NeverAdvertised {
                claim: claim.state.name.clone(),
                flavor: flavor.clone(),
                figures: status.clone(),
            }
        })
    }
}

fn first(mut all: impl Iterator<Item = Contradiction>) -> Option<Invalidity> {
    Some(Invalidity::Contradicted { first: all.next()?, more: all.count() })
}
