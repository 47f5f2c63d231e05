//! Leaves out the flavors of a catalog that the cluster would not launch.

use std::collections::BTreeSet;

use churnlab_explore::predict::Model;
use churnlab_scenario::labels::ARCH;
use churnlab_scenario::{Flavor, Plan, amount};

use super::{Fleet, Launchable};
use crate::Error;
use crate::dump::Dump;
use crate::notes::Notes;

impl Fleet {
    /// Had a cheaper flavor with as much room been on offer, Karpenter would have launched it instead.
    pub(crate) fn drop_passed_over(
        &mut self,
        plan: &mut Plan,
        notes: &mut Notes,
    ) -> Result<(), Error> {
        let launchable = Model::of(plan)?.flavors_by_pool();
        let passed_over = self.flavors.keys().filter(|name| self.is_passed_over(name, &launchable));
        let passed_over: BTreeSet<_> = passed_over.cloned().collect();
        for name in &passed_over {
            notes.about("These would have been launched before the running flavors, so they are taken not to be on offer", name);
            self.flavors.remove(name);
        }
        for flavors in plan.cloud.pool_flavors.values_mut().chain([&mut plan.cloud.flavors]) {
            flavors.retain(|flavor| !passed_over.contains(&flavor.name));
        }
        Ok(())
    }

    /// It runs nowhere, and beats a running flavor in every pool that may launch it.
    fn is_passed_over(&self, name: &str, launchable: &Launchable<'_>) -> bool {
        let verdict = |(pool, flavors): (&&str, &Vec<&Flavor>)| {
            let flavor = flavors.iter().find(|it| it.name == name)?;
            let runs =
                |it: &Flavor| self.running.get(&it.name).is_some_and(|it| it.contains(*pool));
            Some(flavors.iter().any(|other| runs(other) && beats(flavor, other)))
        };
        let verdicts: Vec<_> = launchable.iter().filter_map(verdict).collect();
        !self.running.contains_key(name) && !verdicts.is_empty() && !verdicts.contains(&false)
    }

    /// Flavors that no pool may launch would only lengthen the reports.
    pub(crate) fn drop_unlaunchable(
        &mut self,
        dump: &Dump,
        launchable: &Launchable<'_>,
        notes: &mut Notes,
    ) {
        for (pool, _) in launchable.iter().filter(|(_, flavors)| flavors.is_empty()) {
            notes.about("No flavor on offer suits these pools", pool);
        }
        let used: BTreeSet<_> = launchable.values().flatten().map(|it| &it.name).collect();
        // Nothing is known of what a static pool launches.
        let has_static_pool = launchable.len() < dump.all("NodePool").count();
        if !used.is_empty() && !has_static_pool {
            for (name, _) in self.flavors.extract_if(.., |name, _| !used.contains(name)) {
                notes.about(
                    "No pool's requirements and limits allow these flavors, so they are left out",
                    name,
                );
            }
        }
    }
}

fn beats(flavor: &Flavor, other: &Flavor) -> bool {
    let price = |it: &Flavor| it.offerings.iter().map(|it| it.price).fold(f64::INFINITY, f64::min);
    let room = |it: &Flavor, name| amount(&it.advertised.allocatable, name);
    price(flavor) < price(other)
        && flavor.labels.get(ARCH) == other.labels.get(ARCH)
        && ["cpu", "memory"].into_iter().all(|name| room(flavor, name) >= room(other, name))
}
