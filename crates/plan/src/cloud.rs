//! The cloud that a run gets.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use churnlab_catalog::{Flavor, Learning};
use churnlab_k8s::Resources;
use churnlab_k8s::karpenter::Requirement;
use churnlab_k8s::kinds::KINDS;
use churnlab_k8s::labels::{CAPACITY_TYPE, FLAVOR, ZONE};
use serde::{Deserialize, Serialize};

use crate::{Billing, Fault, FaultTargets, Provider};

#[derive(Debug, Clone, PartialEq)]
pub struct CloudPlan {
    pub provider: Provider,
    /// The rule's name, for reports. `flavors` already has it applied.
    pub advertise: String,
    pub flavors: Vec<Flavor>,
    /// Replaces `flavors` for a pool whose node class changes the figures.
    pub pool_flavors: BTreeMap<String, Vec<Flavor>>,
    /// What prices are in, as a code such as `USD`.
    pub currency: Option<String>,
    /// Labels that the provider decides, though no flavor on offer may have them. See [`CloudPlan::label_keys`].
    pub well_known_labels: BTreeSet<String>,
    pub learns: Learning,
    pub pick: Pick,
    pub boot: Duration,
    /// A seeded share of this is added to each boot.
    pub boot_jitter: Duration,
    pub ready: Duration,
    /// The most true capacity that the account may hold at once.
    pub quota: Resources,
    /// A second launch for the same claim returns the first instance.
    pub idempotent: bool,
    /// The mean time for which a spot instance runs until it is interrupted.
    pub interrupt_every: Option<Duration>,
    pub billing: Billing,
    pub foreign_prices: Option<ForeignPrices>,
    /// Armed before time zero.
    pub faults: Vec<Fault>,
}

impl CloudPlan {
    /// Every flavor on offer to any pool.
    pub fn all_flavors(&self) -> impl Iterator<Item = &Flavor> {
        self.flavors.iter().chain(self.pool_flavors.values().flatten())
    }

    pub fn flavors_of(&self, pool: &str) -> &[Flavor] {
        self.pool_flavors.get(pool).unwrap_or(&self.flavors)
    }

    /// Those that a pool with these requirements could choose. A label that the cloud does not decide is the pool's to set.
    pub fn flavors_meeting(&self, pool: &str, requirements: &[Requirement]) -> Vec<&Flavor> {
        let is_decided = |key: &str| {
            let has_it = |flavor: &Flavor| {
                flavor.labels.contains_key(key)
                    || flavor.offerings.iter().any(|offering| offering.labels.contains_key(key))
            };
            [FLAVOR, ZONE, CAPACITY_TYPE].contains(&key)
                || self.well_known_labels.contains(key)
                || self.all_flavors().any(has_it)
        };
        let binding =
            Vec::from_iter(requirements.iter().filter(|it| is_decided(it.standard_key())));
        let suits = |flavor: &&Flavor| {
            flavor.offerings.iter().any(|offering| {
                binding
                    .iter()
                    .all(|it| flavor.can_have(offering, it.standard_key(), |value| it.holds(value)))
            })
        };
        self.flavors_of(pool).iter().filter(suits).collect()
    }

    pub fn fault_targets(&self) -> FaultTargets<'_> {
        let offered = self.all_flavors().flat_map(|flavor| flavor.actual.capacity.keys());
        let kinds = KINDS.iter().chain([self.provider.profile().node_class]);
        FaultTargets {
            extended_resources: offered.filter(|name| name.contains('/')).collect(),
            kinds: kinds.map(|kind| kind.name).collect(),
        }
    }

    /// The labels that a Node has only if its flavor or its offering does.
    pub fn label_keys(&self) -> BTreeSet<String> {
        let mut keys = BTreeSet::from_iter(&self.well_known_labels);
        for flavor in self.all_flavors() {
            keys.extend(flavor.labels.keys());
            keys.extend(flavor.offerings.iter().flat_map(|offering| offering.labels.keys()));
        }
        keys.into_iter().cloned().collect()
    }
}

/// How a launch chooses among the compatible offerings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pick {
    Cheapest,
    FirstByName,
}

/// The lab has no prices for the cloud's region, and uses those of another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ForeignPrices {
    pub of: String,
    pub region: String,
}

impl std::fmt::Display for ForeignPrices {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { of, region } = self;
        write!(
            f,
            "the lab has no prices for {region}, so every cost is that of {of}; `cloud.prices` takes a file of the right ones"
        )
    }
}
