//! What Karpenter is told of the flavors and the instances, true or not.

use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_catalog::{Figures, Flavor, Learning, Offering};
use churnlab_journal::Event;
use churnlab_plan::{CloudPlan, Pick, Scope};
use sha2::{Digest, Sha256};

use super::protocol::{Description, ListedFlavor, ListedOffering, Listing};
use crate::ledger::{Stock, Target};

pub(super) const RESERVATION_LABEL: &str = "churnlab.io/reservation";

/// Flavors are listed for one pool, or for all the others.
type ListKey = Option<String>;

pub(crate) struct AdvertisedCatalog {
    /// By provider id. It may outlast its instance.
    pub(super) instances: BTreeMap<String, Description>,
    pub(super) pick: Pick,
    learns: Learning,
    lists: BTreeMap<ListKey, Vec<Flavor>>,
    journalled: BTreeMap<ListKey, Vec<Flavor>>,
    journalled_generation: u64,
    /// The latest Node of each flavor.
    seen: BTreeMap<(ListKey, String), Figures>,
    hidden: Vec<(Scope, Duration)>,

    /// Rises with every change. The provider starts at zero, knowing nothing.
    generation: u64,
}

/// What the provider has launched and learned.
pub(crate) struct Memory {
    instances: BTreeMap<String, Description>,
    seen: BTreeMap<(ListKey, String), Figures>,
}

impl AdvertisedCatalog {
    pub(crate) fn new(plan: &CloudPlan) -> Self {
        // The journal's header has the common list.
        let journalled = BTreeMap::from([(None, plan.flavors.clone())]);
        let mut advertised_catalog = Self {
            instances: BTreeMap::new(),
            pick: plan.pick,
            learns: plan.learns,
            lists: BTreeMap::new(),
            journalled,
            journalled_generation: 0,
            seen: BTreeMap::new(),
            hidden: Vec::new(),
            generation: 0,
        };
        advertised_catalog.renew(plan);
        advertised_catalog
    }

    pub(crate) fn renew(&mut self, plan: &CloudPlan) {
        (self.pick, self.learns) = (plan.pick, plan.learns);
        let own = plan.pool_flavors.iter().map(|(pool, list)| (Some(pool.clone()), list.clone()));
        self.lists = own.chain([(None, plan.flavors.clone())]).collect();
        self.correct_all();
    }

    pub(super) fn save(&self) -> Memory {
        Memory { instances: self.instances.clone(), seen: self.seen.clone() }
    }

    pub(super) fn restore(&mut self, memory: &Memory) {
        self.instances.clone_from(&memory.instances);
        self.seen.clone_from(&memory.seen);
        self.correct_all();
    }

    fn correct_all(&mut self) {
        for ((key, flavor), actual) in self.seen.clone() {
            self.correct(&key, &flavor, &actual);
        }
        self.generation += 1;
    }

    pub(super) fn flavors(&self, pool: &str) -> &[Flavor] {
        self.lists.get(&self.key(pool)).map_or(&[], Vec::as_slice)
    }

    /// The journal's entries for whatever has changed since the last call.
    pub(crate) fn take_events(&mut self) -> Vec<Event> {
        if std::mem::replace(&mut self.journalled_generation, self.generation) == self.generation {
            return Vec::new();
        }
        let mut lists = self.lists.clone();
        // A pool that has lost its own list is back on the common one.
        for pool in self.journalled.keys().flatten() {
            lists.insert(Some(pool.clone()), self.flavors(pool).to_vec());
        }
        let before = std::mem::replace(&mut self.journalled, lists.clone());
        let changed = lists.into_iter().filter(|(key, list)| before.get(key) != Some(list));
        let entries = changed.map(|(key, flavors)| match key {
            Some(pool) => Event::PoolCatalog { pool, flavors },
            None => Event::Catalog { flavors },
        });
        entries.collect()
    }

    fn key(&self, pool: &str) -> ListKey {
        let own = Some(pool.to_owned());
        if self.lists.contains_key(&own) { own } else { None }
    }

    /// Notes a real Node, and says whether that changed what Karpenter is told.
    pub(super) fn learn(&mut self, pool: &str, flavor: &str) -> bool {
        let Some(known) = self.flavors(pool).iter().find(|known| known.name == flavor) else {
            return false;
        };
        let (key, actual) = (self.key(pool), known.actual.clone());
        let changed = self.correct(&key, flavor, &actual);
        self.seen.insert((key, flavor.to_owned()), actual);
        self.generation += u64::from(changed);
        changed
    }

    /// Changes what the pool alone is told of a flavor.
    pub(crate) fn revise(&mut self, pool: &str, flavor: &str, change: impl FnOnce(&mut Flavor)) {
        let Some(index) = self.flavors(pool).iter().position(|listed| listed.name == flavor) else {
            return;
        };
        let mut revised = self.flavors(pool)[index].clone();
        change(&mut revised);
        if revised != self.flavors(pool)[index] {
            let mut own = self.flavors(pool).to_vec();
            own[index] = revised;
            self.lists.insert(Some(pool.to_owned()), own);
            self.generation += 1;
        }
    }

    fn correct(&mut self, key: &ListKey, flavor: &str, actual: &Figures) -> bool {
        let mut listed = self.lists.get_mut(key).into_iter().flatten();
        let Some(Flavor { advertised, .. }) = listed.find(|listed| listed.name == flavor) else {
            return false;
        };
        let corrected = self.learns.corrected(advertised, actual);
        std::mem::replace(advertised, corrected) != *advertised
    }

    pub(super) fn hide(&mut self, scope: Scope, until: Duration) {
        self.hidden.push((scope, until));
        self.generation += 1;
    }

    pub(super) fn hides(&self, target: Target<'_>, now: Duration) -> bool {
        self.hidden.iter().any(|(scope, until)| now < *until && target.is_in(scope))
    }

    pub(super) fn list(&mut self, stock: &Stock, pool: &str, known: u64, now: Duration) -> Listing {
        let expired = self.hidden.extract_if(.., |(_, until)| *until <= now).count();
        self.generation += expired as u64;
        let generation = self.generation + stock.reservation_changes;
        let changed = if known == generation { &[] } else { self.flavors(pool) };
        let flavors = changed.iter().map(|flavor| self.listed(stock, pool, flavor, now)).collect();
        Listing { generation, flavors }
    }

    fn listed(&self, stock: &Stock, pool: &str, flavor: &Flavor, now: Duration) -> ListedFlavor {
        let offerings = flavor.offerings.iter().map(|offering| {
            let (zone, capacity_type) = (&offering.zone, &offering.capacity_type);
            let target = Target { pool, flavor: &flavor.name, zone, capacity_type };
            let left = stock.left(&flavor.name, offering);
            ListedOffering {
                zone: zone.clone(),
                capacity_type: capacity_type.clone(),
                price: offering.price,
                hidden: left == Some(0) || self.hides(target, now),
                labels: offering
                    .labels
                    .clone()
                    .into_iter()
                    .chain(reservation_label(&flavor.name, offering))
                    .collect(),
                left,
            }
        });
        ListedFlavor {
            name: flavor.name.clone(),
            labels: flavor.labels.clone(),
            figures: flavor.advertised.clone(),
            offerings: offerings.collect(),
            choices: flavor.choice().into_iter().collect(),
            attach_limit: flavor.advertised_attach_limit,
            devices: flavor.device_names(),
        }
    }
}

/// The label by which Karpenter tells reservations apart.
pub(super) fn reservation_label(flavor: &str, offering: &Offering) -> Option<(String, String)> {
    // Both names together may be too long for a label.
    let id = || format!("r-{:.12x}", Sha256::digest(format!("{flavor}/{}", offering.zone)));
    offering.count.map(|_| (RESERVATION_LABEL.to_owned(), id()))
}
