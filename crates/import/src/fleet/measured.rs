//! What a pool's Nodes and NodeClaims of one flavor show.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_catalog::Figures;
use churnlab_k8s::amount;
use churnlab_k8s::labels::{INITIALIZED, Labels, POOL};

use crate::dump::Dump;
use crate::object::Object;

/// By flavor and pool.
pub(super) type Measurements<'a> = BTreeMap<(&'a str, &'a str), Measured<'a>>;

/// Machines that report their figures.
#[derive(Default)]
pub(super) struct Measured<'a> {
    machines: Vec<(&'a Object, &'a Figures)>,
    /// Network interfaces use up attachments too, so nodes differ. The highest is sure to hold each node's volumes.
    pub(super) attach_limit: Option<u32>,
}

pub(super) fn measure(dump: &Dump) -> Measurements<'_> {
    let mut all = Measurements::new();
    for machine in dump.machines() {
        if let Some(flavor) = machine.flavor()
            && let Some(pool) = machine.label(POOL).and_then(|pool| dump.get("NodePool", pool))
            && let Some(figures) = &machine.facts.figures
        {
            let measured = all.entry((flavor, pool.name())).or_default();
            measured.machines.push((machine, figures));
            measured.attach_limit = measured.attach_limit.max(dump.attach_limit(machine));
        }
    }
    all
}

impl Measured<'_> {
    /// Nodes of a flavor differ a little, and the smallest is the one that loops. One that is still starting may lack devices.
    pub(super) fn actual(&self) -> Option<&Figures> {
        let nodes = self.machines.iter().filter(|(machine, _)| machine.kind() == "Node");
        let smallest = nodes.min_by_key(|(node, figures)| {
            (node.label(INITIALIZED).is_none(), amount(&figures.allocatable, "memory"))
        });
        smallest.map(|(_, figures)| *figures)
    }

    /// The newest claim has what the provider says today.
    pub(super) fn advertised(&self) -> Option<&Figures> {
        let claims = self.machines.iter().filter(|(machine, _)| machine.kind() == "NodeClaim");
        claims.max_by_key(|(claim, _)| claim.facts.created).map(|(_, figures)| *figures)
    }

    /// Those of the keys on whose value all agree.
    pub(super) fn shared_labels(&self, keys: &BTreeSet<&str>) -> Labels {
        let shared = |key: &&str| {
            let mut values = self.machines.iter().filter_map(|(machine, _)| machine.label(key));
            let first = values.next()?;
            // One that a Node lacks was put on the others by hand. A Node that is still starting may yet get it.
            let is_lacking = |(it, _): &(&Object, _)| {
                it.kind() == "Node" && it.label(INITIALIZED).is_some() && it.label(key).is_none()
            };
            (values.all(|value| value == first) && !self.machines.iter().any(is_lacking))
                .then(|| ((*key).to_owned(), first.to_owned()))
        };
        keys.iter().filter_map(shared).collect()
    }
}
