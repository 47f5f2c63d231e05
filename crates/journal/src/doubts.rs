//! Contradictions between the watches and the cloud's ledger. Any of them makes a run invalid.

use churnlab_scenario::{Figures, amount};

use crate::Tally;
use crate::records::Claim;

/// What happened this recently may not have reached the journal from its other source yet.
const WORST_WATCH_LAG_MILLIS: u64 = 10_000;

impl Tally {
    /// Why the run cannot be trusted, as far as the journal alone can prove. Empty for a sound run.
    pub(crate) fn doubts(&self) -> Vec<String> {
        let settled = |at: u64| at + WORST_WATCH_LAG_MILLIS <= self.now;
        let unseen_claims = self
            .machines
            .iter()
            .filter(|m| settled(m.launched) && !self.claims.contains_key(&m.instance.claim))
            .map(|machine| {
                let claim = &machine.instance.claim;
                format!("the cloud launched an instance for NodeClaim {claim}, which the watch never saw")
            });
        let registered = || self.claims.values().filter(|c| c.registered.is_some_and(settled));
        let unseen_instances =
            registered().filter(|claim| self.machine_of(claim).is_none()).map(|claim| {
                format!(
                    "NodeClaim {} registered, but the cloud has no instance for it",
                    claim.state.name
                )
            });
        let unseen_nodes = registered().filter_map(|claim| {
            let node = claim.state.node.as_ref()?;
            let seen = self.nodes.get(node).is_some_and(|node| node.joined.is_some());
            let name = &claim.state.name;
            (!seen).then(|| {
                format!("NodeClaim {name} registered Node {node}, which the watch never saw")
            })
        });
        let wrong_figures = self.claims.values().filter_map(|claim| self.wrong_figures(claim));
        [first(unseen_claims), first(unseen_instances), first(unseen_nodes), first(wrong_figures)]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Only CPU and memory are compared, since a NodeOverlay may add or change any other resource.
    fn wrong_figures(&self, claim: &Claim) -> Option<String> {
        let status = &claim.state.status;
        if !self.lab_provider || claim.state.initial || status.capacity.is_empty() {
            return None;
        }
        let key = |figures: &Figures| {
            [&figures.capacity, &figures.allocatable]
                .map(|resources| (amount(resources, "cpu"), amount(resources, "memory")))
        };
        let flavor = &self.machine_of(claim)?.instance.flavor;
        let mut forms = self.flavors.get(flavor).into_iter().flatten();
        let [(cpu, memory), (free_cpu, free_memory)] = key(status);
        (!forms.any(|form| key(&form.advertised) == key(status))).then(|| {
            format!(
                "NodeClaim {} has {cpu} CPU and {memory} ({free_cpu} and {free_memory} allocatable), \
                 which was never advertised for {flavor}",
                claim.state.name
            )
        })
    }
}

fn first(mut doubts: impl Iterator<Item = String>) -> Option<String> {
    let first = doubts.next()?;
    Some(match doubts.count() {
        0 => first,
        more => format!("{first} (and {more} more like it)"),
    })
}
