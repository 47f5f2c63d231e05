//! Flavors of a catalog that the cluster shows it cannot get.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_scenario::{Flavor, amount};

use super::Fleet;

impl Fleet {
    /// Had a cheaper flavor with as much room been on offer, Karpenter would have launched it instead.
    pub(crate) fn passed_over(
        &self,
        flavors: &[Flavor],
        launchable: &BTreeMap<&str, Vec<&str>>,
    ) -> BTreeSet<String> {
        let runs = |pool: &str, flavor: &Flavor| {
            self.running.contains(&(flavor.name.clone(), pool.to_owned()))
        };
        let is_passed_over = |flavor: &&Flavor| {
            let pools: Vec<_> = launchable
                .iter()
                .filter(|(_, names)| names.contains(&flavor.name.as_str()))
                .collect();
            !pools.is_empty()
                && !self.running.iter().any(|(name, _)| *name == flavor.name)
                && pools
                    .iter()
                    .all(|(pool, _)| flavors.iter().any(|it| runs(pool, it) && beats(flavor, it)))
        };
        flavors.iter().filter(is_passed_over).map(|flavor| flavor.name.clone()).collect()
    }
}

fn beats(flavor: &Flavor, other: &Flavor) -> bool {
    let price = |it: &Flavor| it.offerings.iter().map(|it| it.price).fold(f64::INFINITY, f64::min);
    let room = |it: &Flavor, name| amount(&it.advertised.allocatable, name);
    price(flavor) < price(other)
        && flavor.labels.get("kubernetes.io/arch") == other.labels.get("kubernetes.io/arch")
        && ["cpu", "memory"].into_iter().all(|name| room(flavor, name) >= room(other, name))
}
