//! The claims that wait for an instance. A launch may name none of them, but the journal and the kubelet need one.

use churnlab_k8s::karpenter::NodeClaim;
use churnlab_k8s::labels::{CAPACITY_TYPE, FLAVOR, ZONE};

use crate::ledger::{Ledger, Target};

pub(crate) struct Waiting(Vec<NodeClaim>);

impl Waiting {
    /// Those that have no instance at all come first, and then the oldest.
    pub(crate) fn among(mut claims: Vec<NodeClaim>, ledger: &Ledger) -> Self {
        claims.retain(|claim| claim.status.provider_id.is_empty());
        claims.sort_by_cached_key(|NodeClaim { metadata, .. }| {
            let is_served = ledger.has_launched_for(metadata.name.as_deref().unwrap_or_default());
            (is_served, metadata.creation_timestamp.clone())
        });
        Self(claims)
    }

    /// The first that allows the target, whose empty parts say nothing. The claims of one call are alike in all that matters.
    fn position(&self, target: Target<'_>) -> Option<usize> {
        let labels =
            [(FLAVOR, target.flavor), (ZONE, target.zone), (CAPACITY_TYPE, target.capacity_type)];
        let allows = |claim: &NodeClaim| {
            claim.spec.requirements.iter().all(|it| {
                let stated = labels
                    .iter()
                    .find(|(key, value)| *key == it.standard_key() && !value.is_empty());
                stated.is_none_or(|(_, value)| it.holds(Some(value)))
            })
        };
        self.0.iter().position(allows)
    }

    pub(crate) fn peek(&self, target: Target<'_>) -> Option<&NodeClaim> {
        self.position(target).map(|index| &self.0[index])
    }

    /// Returns its name, which is empty if its claim has gone meanwhile.
    pub(crate) fn take(&mut self, target: Target<'_>) -> String {
        self.position(target)
            .and_then(|index| self.0.remove(index).metadata.name)
            .unwrap_or_default()
    }
}
