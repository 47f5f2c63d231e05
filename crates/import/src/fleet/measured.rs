//! What a pool's Nodes and NodeClaims of one flavor show.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_scenario::{Figures, Labels, amount};
use serde_json::Value;

use crate::dump::{Dump, created};
use crate::json::{FLAVOR, POOL, label, resources};

/// By flavor and pool.
pub(super) type All<'a> = BTreeMap<(&'a str, &'a str), Measured<'a>>;

#[derive(Default)]
pub(super) struct Measured<'a> {
    nodes: Vec<&'a Value>,
    claims: Vec<&'a Value>,
}

pub(crate) fn flavor_name(machine: &Value) -> Option<&str> {
    label(machine, FLAVOR).or(label(machine, "beta.kubernetes.io/instance-type"))
}

/// None until the object reports both CPU and memory.
pub(crate) fn actual_figures(machine: &Value) -> Option<Figures> {
    let status = &machine["facts"]["status"];
    let (mut capacity, mut allocatable) =
        (resources(&status["capacity"]), resources(&status["allocatable"]));
    // Some providers report a capacity below the allocatable, which no flavor can have.
    for (name, amount) in &allocatable {
        let most = capacity.entry(name.clone()).or_default();
        *most = (*most).max(*amount);
    }
    for (name, amount) in &capacity {
        if status["allocatable"].get(name).is_none() {
            allocatable.insert(name.clone(), *amount);
        }
        allocatable.entry(name.clone()).or_default();
    }
    (capacity.contains_key("cpu") && capacity.contains_key("memory"))
        .then_some(Figures { capacity, allocatable })
}

pub(super) fn by_flavor_and_pool(dump: &Dump) -> All<'_> {
    let mut all = All::new();
    for machine in dump.all("Node").chain(dump.all("NodeClaim")) {
        let pool = label(machine, POOL).filter(|pool| dump.get("NodePool", "", pool).is_some());
        if let Some(key) = flavor_name(machine).zip(pool)
            && actual_figures(machine).is_some()
        {
            let measured = all.entry(key).or_default();
            let list =
                if machine["kind"] == "Node" { &mut measured.nodes } else { &mut measured.claims };
            list.push(machine);
        }
    }
    all
}

impl Measured<'_> {
    /// Nodes of a flavor differ a little, and the smallest is the one that loops. One that is still starting may lack devices.
    pub(super) fn actual(&self) -> Option<Figures> {
        let rank = |node: &&Value| {
            let memory = actual_figures(node).map(|it| amount(&it.allocatable, "memory"));
            (label(node, "karpenter.sh/initialized").is_none(), memory)
        };
        actual_figures(self.nodes.iter().copied().min_by_key(rank)?)
    }

    /// The newest claim has what the provider says today.
    pub(super) fn advertised(&self) -> Option<Figures> {
        actual_figures(self.claims.iter().copied().max_by_key(|claim| created(claim))?)
    }

    /// Those of the keys on whose value all agree.
    pub(super) fn shared_labels(&self, keys: &BTreeSet<&str>) -> Labels {
        let shared = |key: &&str| {
            let machines = self.nodes.iter().chain(&self.claims);
            let values: BTreeSet<_> = machines.filter_map(|it| label(it, key)).collect();
            let value = values.first().filter(|_| values.len() == 1)?;
            Some(((*key).to_owned(), (*value).to_owned()))
        };
        keys.iter().filter_map(shared).collect()
    }
}
