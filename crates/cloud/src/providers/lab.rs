//! The lab's own provider: it lists the flavors, chooses an offering, and describes what it has launched.

use std::time::Duration;

use churnlab_plan::{Effect, Fault, Pick, Taint};

use super::advertised_catalog::{AdvertisedCatalog, reservation_label};
use super::protocol::{Claim, Description, ListedFlavor, Listing};
use crate::ledger::{Joining, Launch, LaunchError, Ledger, Target};
use crate::socket::Refusal;

/// A launch, and what Karpenter is told of it.
#[derive(Debug)]
pub(super) struct Created {
    pub(super) description: Description,
    /// None if the claim already had its instance.
    pub(super) launch: Option<Launch>,
    pub(super) overlay_added_resources: bool,
}

/// The provider at one moment.
pub(super) struct LabProvider<'a> {
    pub(super) advertised_catalog: &'a mut AdvertisedCatalog,
    pub(super) ledger: &'a mut Ledger,
    pub(super) now: Duration,
}

impl LabProvider<'_> {
    pub(super) fn list_flavors(&mut self, pool: &str, known: u64) -> Result<Listing, Refusal> {
        let target = Target { pool, ..Target::default() };
        let failing = |fault: &Fault| (fault.effect == Effect::CatalogError).then_some(());
        match self.ledger.strike(target, &target.to_string(), self.now, failing).is_empty() {
            true => Ok(self.advertised_catalog.list(self.ledger.stock(), pool, known, self.now)),
            false => Err(Refusal::Failed(format!("injected fault: no catalog for {target}"))),
        }
    }

    pub(super) fn describe(&self, id: &str) -> Result<Description, Refusal> {
        let description = self.ledger.instance(id).and(self.advertised_catalog.instances.get(id));
        description.cloned().ok_or_else(|| Refusal::no_instance(id))
    }

    pub(super) fn describe_all(&mut self) -> Vec<Description> {
        self.advertised_catalog.instances.retain(|id, _| self.ledger.instance(id).is_some());
        self.advertised_catalog.instances.values().cloned().collect()
    }

    pub(super) fn create(
        &mut self,
        claim: &Claim,
        candidates: &[ListedFlavor],
    ) -> Result<Created, Refusal> {
        if let Some(id) = self.ledger.repeated_launch(&claim.uid) {
            return Ok(Created {
                description: self.describe(id)?,
                launch: None,
                overlay_added_resources: false,
            });
        }
        let (listed, target) = self.choose(&claim.pool, candidates).ok_or_else(|| {
            Refusal::InsufficientCapacity("no offering that suits the claim is available".into())
        })?;
        let flavor =
            self.advertised_catalog.flavors(target.pool).iter().find(|it| it.name == target.flavor);
        let found = flavor.and_then(|flavor| Some((flavor, target.among(&flavor.offerings)?)));
        let (flavor, offering) =
            found.ok_or_else(|| LaunchError::Withdrawn { target: target.to_string() })?;

        let mut labels = claim.labels.clone();
        labels.extend(flavor.node_labels(offering));
        labels.extend(listed.labels.clone());
        labels.extend(reservation_label(&flavor.name, offering));
        // Karpenter's figures have its overlays applied.
        let mut devices = listed.figures.capacity.clone();
        devices.retain(|name, _| {
            !flavor.actual.capacity.contains_key(name)
                && !flavor.advertised.capacity.contains_key(name)
        });
        let overlay_added_resources = !devices.is_empty();
        let joining = Joining::ByKubelet { labels: labels.clone(), taints: taints(claim), devices };
        let launch = self.ledger.launch(claim.request(target, joining), self.now);
        let launch = launch.inspect_err(|error| self.remember_shortage(error, target))?;

        let mut description =
            Description { id: launch.id.clone(), labels, figures: listed.figures.clone() };
        if !claim.is_initial() {
            self.omit_labels(&mut description, target, claim);
        }
        self.advertised_catalog.instances.insert(launch.id.clone(), description.clone());
        Ok(Created { description, launch: Some(launch), overlay_added_resources })
    }

    fn choose<'a>(
        &self,
        pool: &'a str,
        candidates: &'a [ListedFlavor],
    ) -> Option<(&'a ListedFlavor, Target<'a>)> {
        let options = candidates.iter().flat_map(|listed| {
            listed.offerings.iter().map(move |offering| {
                let (zone, capacity_type) = (&offering.zone, &offering.capacity_type);
                (listed, Target { pool, flavor: &listed.name, zone, capacity_type }, offering.price)
            })
        });
        let available = options.filter(|(_, target, _)| {
            !self.advertised_catalog.hides(*target, self.now)
                && !self.ledger.stock().is_used_up(*target)
        });
        let best = available.min_by(|(_, a, a_price), (_, b, b_price)| {
            let (by_price, by_name) = (a_price.total_cmp(b_price), a.flavor.cmp(b.flavor));
            let by_rule = match self.advertised_catalog.pick {
                Pick::Cheapest => by_price.then(by_name),
                Pick::FirstByName => by_name.then(by_price),
            };
            by_rule.then((a.zone, a.capacity_type).cmp(&(b.zone, b.capacity_type)))
        });
        best.map(|(listed, target, _)| (listed, target))
    }

    fn remember_shortage(&mut self, error: &LaunchError, target: Target<'_>) {
        let LaunchError::Shortage { faults, .. } = error else { return };
        for Fault { effect, scope, .. } in faults {
            let Effect::InsufficientCapacity { hide: Some(hiding) } = effect else { continue };
            let mut scope = scope.clone();
            if !hiding.whole_scope {
                scope.flavors = vec![target.flavor.to_owned()];
                scope.zones = vec![target.zone.to_owned()];
                scope.capacity_types = vec![target.capacity_type.to_owned()];
            }
            self.advertised_catalog.hide(scope, self.now.saturating_add(hiding.period));
        }
    }

    fn omit_labels(&mut self, description: &mut Description, target: Target<'_>, claim: &Claim) {
        let omitted = self.ledger.strike(target, &claim.name, self.now, |fault| {
            let Effect::OmitLabels(keys) = &fault.effect else { return None };
            keys.iter().any(|key| description.labels.contains_key(key)).then(|| keys.clone())
        });
        description.labels.retain(|key, _| !omitted.iter().any(|keys| keys.contains(key)));
    }
}

fn taints(claim: &Claim) -> Vec<Taint> {
    let unregistered = Taint {
        key: "karpenter.sh/unregistered".to_owned(),
        value: None,
        effect: "NoExecute".to_owned(),
    };
    [&claim.taints[..], &claim.startup_taints, &[unregistered]].concat()
}
