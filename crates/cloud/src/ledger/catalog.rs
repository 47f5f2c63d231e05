//! The flavors on offer, and what Karpenter is told about them.

use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_journal::{Event, Instance};
use churnlab_scenario::{CloudPlan, Figures, Flavor, Learning, Quantity, Scope, amount};

use super::faults::Target;
use super::reservations::{Reservations, labels_of};
use crate::protocol::{ListedFlavor, ListedOffering, Listing};

/// Flavors are listed for one pool, or for all the others.
type Shelf = Option<String>;

#[derive(Default)]
pub(super) struct Catalog {
    shelves: BTreeMap<Shelf, Vec<Flavor>>,
    journalled: BTreeMap<Shelf, Vec<Flavor>>,
    /// The latest Node of each flavor.
    seen: BTreeMap<(Shelf, String), Figures>,
    hidden: Vec<(Scope, Duration)>,
    reservations: Reservations,
    /// Rises with every change. The provider starts at zero, knowing nothing.
    generation: u64,
}

impl Catalog {
    pub(super) fn new(plan: &CloudPlan) -> Self {
        // The journal's header has the common list.
        let journalled = BTreeMap::from([(None, plan.flavors.clone())]);
        let mut catalog = Self { journalled, ..Self::default() };
        catalog.stock(plan);
        catalog
    }

    pub(super) fn stock(&mut self, plan: &CloudPlan) {
        let own = plan.pool_flavors.iter().map(|(pool, list)| (Some(pool.clone()), list.clone()));
        self.shelves = own.chain([(None, plan.flavors.clone())]).collect();
        for ((shelf, flavor), actual) in self.seen.clone() {
            self.correct(&shelf, &flavor, &actual, plan.learns);
        }
        self.generation += 1;
    }

    pub(super) fn flavors(&self, pool: &str) -> &[Flavor] {
        self.shelves.get(&self.shelf(pool)).map_or(&[], Vec::as_slice)
    }

    /// The journal's entries for whatever has changed since the last call.
    pub(super) fn news(&mut self) -> Vec<Event> {
        let mut lists = self.shelves.clone();
        // A pool that has lost its own list is back on the common one.
        for pool in self.journalled.keys().flatten() {
            lists.insert(Some(pool.clone()), self.flavors(pool).to_vec());
        }
        let before = std::mem::replace(&mut self.journalled, lists.clone());
        let changed = lists.into_iter().filter(|(shelf, list)| before.get(shelf) != Some(list));
        let entries = changed.map(|(shelf, flavors)| match shelf {
            Some(pool) => Event::PoolCatalog { pool, flavors },
            None => Event::Catalog { flavors },
        });
        entries.collect()
    }

    fn shelf(&self, pool: &str) -> Shelf {
        let own = Some(pool.to_owned());
        if self.shelves.contains_key(&own) { own } else { None }
    }

    /// Notes a real Node, and says whether that changed what Karpenter is told.
    pub(super) fn learn(&mut self, pool: &str, flavor: &str, how: Learning) -> bool {
        let Some(known) = self.flavors(pool).iter().find(|known| known.name == flavor) else {
            return false;
        };
        let (shelf, actual) = (self.shelf(pool), known.actual.clone());
        let changed = self.correct(&shelf, flavor, &actual, how);
        self.seen.insert((shelf, flavor.to_owned()), actual);
        self.generation += u64::from(changed);
        changed
    }

    fn correct(&mut self, shelf: &Shelf, flavor: &str, actual: &Figures, how: Learning) -> bool {
        let mut listed = self.shelves.get_mut(shelf).into_iter().flatten();
        let Some(Flavor { advertised, .. }) = listed.find(|listed| listed.name == flavor) else {
            return false;
        };
        let before = advertised.clone();
        for (name, capacity) in &actual.capacity {
            let believed_reserve =
                amount(&before.capacity, name) - amount(&before.allocatable, name);
            let allocatable = match how {
                Learning::Nothing => return false,
                Learning::Capacity => (*capacity - believed_reserve).max(Quantity::ZERO),
                Learning::Allocatable => amount(&actual.allocatable, name),
            };
            advertised.capacity.insert(name.clone(), *capacity);
            advertised.allocatable.insert(name.clone(), allocatable);
        }
        *advertised != before
    }

    pub(super) fn hide(&mut self, scope: Scope, until: Duration) {
        self.hidden.push((scope, until));
        self.generation += 1;
    }

    /// An instance has come or gone.
    pub(super) fn count(&mut self, instance: &Instance, change: i32) {
        self.generation += u64::from(self.reservations.count(instance, change));
    }

    pub(super) fn hides(&self, target: Target<'_>, now: Duration) -> bool {
        self.hidden.iter().any(|(scope, until)| now < *until && target.is_in(scope))
    }

    /// Whether it is a reservation with no room left.
    pub(super) fn is_used_up(&self, target: Target<'_>) -> bool {
        let flavors = self.flavors(target.pool).iter().filter(|it| it.name == target.flavor);
        let mut offerings = flavors.flat_map(|flavor| &flavor.offerings);
        target.capacity_type == "reserved"
            && offerings.any(|it| {
                it.zone == target.zone && self.reservations.left(target.flavor, it) == Some(0)
            })
    }

    pub(super) fn list(&mut self, pool: &str, known: u64, now: Duration) -> Listing {
        let expired = self.hidden.extract_if(.., |(_, until)| *until <= now).count();
        self.generation += expired as u64;
        let news = if known == self.generation { &[] } else { self.flavors(pool) };
        let flavors = news.iter().map(|flavor| self.listed(pool, flavor, now)).collect();
        Listing { generation: self.generation, flavors }
    }

    fn listed(&self, pool: &str, flavor: &Flavor, now: Duration) -> ListedFlavor {
        let offerings = flavor.offerings.iter().map(|offering| {
            let (zone, capacity_type) = (&offering.zone, &offering.capacity_type);
            let target = Target { pool, flavor: &flavor.name, zone, capacity_type };
            let left = self.reservations.left(&flavor.name, offering);
            ListedOffering {
                zone: zone.clone(),
                capacity_type: capacity_type.clone(),
                price: offering.price,
                hidden: left == Some(0) || self.hides(target, now),
                labels: labels_of(&flavor.name, offering),
                left,
            }
        });
        ListedFlavor {
            name: flavor.name.clone(),
            labels: flavor.labels.clone(),
            figures: flavor.advertised.clone(),
            offerings: offerings.collect(),
        }
    }
}
