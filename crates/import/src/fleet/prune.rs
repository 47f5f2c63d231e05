//! Leaves out the flavors of a catalog that the cluster shows not to be on offer.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_catalog::Flavor;
use churnlab_explore::predict::Model;
use churnlab_k8s::amount;
use churnlab_k8s::labels::ARCH;
use churnlab_plan::Plan;

use super::{Fleet, Launchable};
use crate::Error;
use crate::dump::Dump;
use crate::notes::Notes;

impl Fleet {
    /// Had a cheaper flavor with as much room been on offer, Karpenter would have launched it instead.
    pub(crate) fn drop_passed_over(
        &mut self,
        dump: &Dump,
        plan: &mut Plan,
        notes: &mut Notes,
    ) -> Result<(), Error> {
        let model = Model::of(plan)?;
        let mut passed_over = self.outdone(dump, &model.launchable());
        let trial = without(plan, &passed_over);
        let served = BTreeSet::from_iter(
            Model::of(&trial)?.fates().into_iter().map(|(name, _)| name.to_owned()),
        );
        // A workload that asks for one of them in particular says nothing of what the others passed over.
        for (_, fate) in model.fates().iter().filter(|(name, _)| !served.contains(*name)) {
            passed_over.remove(&fate.flavor);
        }
        for name in &passed_over {
            notes.about("These would have been launched before the running flavors, so they are taken not to be on offer", name);
        }
        // A pool's own version of a flavor that it cannot launch would only lengthen the scenario.
        let launchable = model.launchable();
        self.by_pool.retain(|pool, own| {
            own.retain(|it| {
                launchable[pool.as_str()].iter().any(|flavor| it["name"] == flavor.name)
            });
            !own.is_empty()
        });
        *plan = without(plan, &passed_over);
        self.passed_over = passed_over;
        Ok(())
    }

    /// Those that run nowhere, and beat a running flavor in every pool that may launch them.
    fn outdone(&self, dump: &Dump, launchable: &Launchable<'_>) -> BTreeSet<String> {
        // An overlay may be why a dearer flavor was launched.
        if dump
            .all("NodeOverlay")
            .any(|it| it.spec().get("price").or(it.spec().get("priceAdjustment")).is_some())
        {
            return BTreeSet::new();
        }
        let mut verdicts: BTreeMap<&String, bool> = BTreeMap::new();
        for (pool, flavors) in launchable {
            let runs =
                |it: &&&Flavor| self.running.get(&it.name).is_some_and(|it| it.contains(*pool));
            let running = Vec::from_iter(flavors.iter().filter(runs));
            let needs_choice =
                dump.pools[*pool].requirements().iter().any(|rule| rule.min_values > Some(1));
            for flavor in flavors.iter().filter(|it| !self.running.contains_key(&it.name)) {
                *verdicts.entry(&flavor.name).or_insert(true) &=
                    !needs_choice && running.iter().any(|other| beats(flavor, other));
            }
        }
        verdicts.into_iter().filter(|(_, verdict)| *verdict).map(|(name, _)| name.clone()).collect()
    }
}

fn without(plan: &Plan, names: &BTreeSet<String>) -> Plan {
    let mut plan = plan.clone();
    for flavors in plan.cloud.pool_flavors.values_mut().chain([&mut plan.cloud.flavors]) {
        flavors.retain(|flavor| !names.contains(&flavor.name));
    }
    plan
}

fn beats(flavor: &Flavor, other: &Flavor) -> bool {
    // A reservation says nothing of what else is sold.
    let price = |it: &Flavor| {
        let sold = it.offerings.iter().filter(|it| it.count.is_none());
        sold.map(|it| it.price).fold(f64::INFINITY, f64::min)
    };
    let room = |it: &Flavor, name| amount(&it.advertised.allocatable, name);
    price(flavor) < price(other)
        && flavor.labels.get(ARCH) == other.labels.get(ARCH)
        && ["cpu", "memory", "nvidia.com/gpu"]
            .into_iter()
            .all(|name| room(flavor, name) >= room(other, name))
}
