//! The cloud, calibrated from the cluster: Nodes give the actual figures, and NodeClaims the advertised ones.

mod flavor_keys;
mod known;
mod measured;
mod places;
mod prune;
mod timing;
mod writer;

use std::collections::{BTreeMap, BTreeSet};

use churnlab_catalog::{Ec2Figures, Flavor, Vendor};
use churnlab_k8s::labels::{AWS_MEMORY, CAPACITY_TYPE, Labels, REGION};
use churnlab_k8s::{Quantity, amount};
use serde_json::{Value, json};

use crate::dump::Dump;
use crate::json::{put, text};
use crate::notes::Notes;
use crate::object::Object;
use crate::provider::{self, Provider};
use crate::workloads::Workloads;
use crate::{Error, Options};
use churnlab_fields::options::RESERVED_INTERFACES;
use flavor_keys::{flavor_keys, required_keys};
pub(crate) use known::Guess;
use known::Known;
use measured::Measurements;
pub(crate) use timing::Timing;
use writer::Writer;

/// The flavors that each pool may launch.
pub(crate) type Launchable<'a> = BTreeMap<&'a str, Vec<&'a Flavor>>;

#[derive(Default)]
pub(crate) struct Fleet {
    known: Known,
    /// Whole flavors by name, in the words of a catalog. Those that the base catalog has as they are, are not among them.
    flavors: BTreeMap<String, Value>,
    /// What a pool has in their place, where its nodes differ.
    by_pool: BTreeMap<String, Vec<Value>>,
    /// Taken not to be on offer.
    passed_over: BTreeSet<String>,
    zones: BTreeSet<String>,
    zone_ids: Labels,
    /// The pools in which each flavor runs.
    running: BTreeMap<String, BTreeSet<String>>,
}

impl Fleet {
    pub(crate) fn calibrate(
        dump: &Dump,
        provider: Provider,
        workloads: &Workloads<'_>,
        options: &Options,
        notes: &mut Notes,
    ) -> Result<Self, Error> {
        note_provider(provider, notes);
        let measurements = measured::measure(dump);
        let known = Known::of(dump, provider, options, &measurements, notes)?;
        let (zones, asked_for) = (places::zones(dump, workloads, notes), workloads.node_keys());
        let writer = Writer {
            known: &known,
            provider,
            keys: flavor_keys(dump, &asked_for),
            region: dump.machines().find_map(|machine| machine.label(REGION)),
            zones: &zones,
            // OVHcloud sells none, whatever a pool allows.
            has_spot: provider.vendor != Some(Vendor::Ovh)
                && places::values_of(dump, CAPACITY_TYPE).any(|it| it == "spot")
                || dump.machines().any(|it| it.label(CAPACITY_TYPE) == Some("spot")),
            reservations: places::reservations(dump, notes),
        };
        let mut fleet = Self::default();
        for ((name, pool), measured) in &measurements {
            let class = class_of(dump, pool).unwrap_or_default();
            fleet.add_running(name, pool, writer.measured(name, measured, &class, notes));
        }
        for (pool, name) in
            fleet.measured_under_other_classes(dump).into_iter().filter(|_| !provider.runs_itself)
        {
            let estimate = known.flavors.get(&name).map(|flavor| writer.write(flavor));
            fleet.by_pool.entry(pool).or_default().extend(estimate);
        }
        if provider.runs_itself {
            if dump.wanted.is_none() {
                fleet.check_classes_explain_nodes(dump, &known, &measurements)?;
            }
            fleet.offer_to_all_alike(&known, notes)?;
        }
        for flavor in known.flavors.values().filter(|_| known.base.is_none()) {
            fleet.flavors.entry(flavor.name.clone()).or_insert_with(|| writer.write(flavor));
        }
        writer.note_assumptions(
            required_keys(dump).chain(asked_for.iter().map(String::as_str)),
            notes,
        );
        Ok(Self { known, zones, zone_ids: places::zone_ids(dump), ..fleet })
    }

    /// The first pool's version of a flavor goes in the catalog.
    fn add_running(&mut self, name: &str, pool: &str, flavor: Value) {
        self.running.entry(name.to_owned()).or_default().insert(pool.to_owned());
        if *self.flavors.entry(name.to_owned()).or_insert_with(|| flavor.clone()) != flavor {
            self.by_pool.entry(pool.to_owned()).or_default().push(flavor);
        }
    }

    /// The fake AWS makes a Node of its type and its class alone, where the model takes each pool's as it was measured.
    fn check_classes_explain_nodes(
        &self,
        dump: &Dump,
        known: &Known,
        measurements: &Measurements<'_>,
    ) -> Result<(), Error> {
        let reserved_interfaces =
            dump.controller.as_ref().and_then(|controller| controller.given(RESERVED_INTERFACES));
        for ((name, pool), measured) in measurements {
            let Some((flavor, actual)) = known.flavors.get(*name).zip(measured.actual()) else {
                continue;
            };
            let expected = class_of(dump, pool).unwrap_or_default().expected(flavor);
            let [real, usual] =
                [actual, &expected].map(|figures| amount(&figures.capacity, "pods"));
            let may_have_fewer = reserved_interfaces.is_some_and(|count| count != "0");
            if flavor.ec2.is_some()
                && real > Quantity::ZERO
                && (real > usual || real < usual && !may_have_fewer)
            {
                return Err(Error::NotAws(
                    "Nodes whose limit of pods is the one that their class gives",
                ));
            }
        }
        let reserves_otherwise =
            |own: &Value| own["allocatable"] != self.flavors[text(&own["name"])]["allocatable"];
        if self.by_pool.values().flatten().any(reserves_otherwise) {
            return Err(Error::NotAws(
                "a type's Nodes to reserve what their class says, or else the same in every pool",
            ));
        }
        Ok(())
    }

    /// EC2 has one record of each type, and the fake one has only those of the catalog.
    fn offer_to_all_alike(&mut self, known: &Known, notes: &mut Notes) -> Result<(), Error> {
        let is_ec2 =
            |flavor: &Flavor| flavor.ec2.is_some() && flavor.labels.contains_key(AWS_MEMORY);
        let has_each = self.flavors.keys().all(|name| known.flavors.contains_key(name));
        if !has_each || !known.flavors.values().all(is_ec2) {
            return Err(Error::NotAws(
                "a catalog that has each running type, and the `ec2` key in each flavor",
            ));
        }
        for flavor in std::mem::take(&mut self.by_pool).into_values().flatten() {
            let sentence = "The Nodes of these differ between pools, and all get the figures of the first pool's";
            notes.about(sentence, text(&flavor["name"]));
        }
        Ok(())
    }

    /// Each pool with the flavors that run only elsewhere, and under a node class that gives other figures than its own.
    fn measured_under_other_classes(&self, dump: &Dump) -> Vec<(String, String)> {
        let class = |pool: &str| class_of(dump, pool);
        let mut pairs = Vec::new();
        for pool in dump.all("NodePool").map(Object::name) {
            for (flavor, pools) in self.running.iter().filter(|(_, pools)| !pools.contains(pool)) {
                if pools.first().is_some_and(|first| class(first) != class(pool)) {
                    pairs.push((pool.to_owned(), flavor.clone()));
                }
            }
        }
        pairs
    }

    pub(crate) fn guess(&self) -> Option<&Guess> {
        self.known.guess.as_ref()
    }

    /// False if only the flavors that are running are known.
    pub(crate) fn is_whole(&self) -> bool {
        !self.known.flavors.is_empty()
    }

    pub(crate) fn extends_ec2(&self) -> bool {
        self.known.base.is_some()
    }

    pub(crate) fn flavor_count(&self) -> usize {
        let names = BTreeSet::from_iter(self.known.flavors.keys().chain(self.flavors.keys()));
        names.len() - self.passed_over.len()
    }

    pub(crate) fn catalog(&self) -> Value {
        let mut catalog = json!({"apiVersion": "churnlab/v1", "kind": "Catalog"});
        put(&mut catalog, "currency", json!(self.known.currency));
        if let Some(base) = self.known.base {
            catalog["extends"] = base.into();
        }
        let offered = self.flavors.iter().filter(|(name, _)| !self.passed_over.contains(*name));
        put(&mut catalog, "flavors", offered.map(|(_, flavor)| flavor.clone()).collect());
        put(&mut catalog, "without", json!(self.known.base.map(|_| &self.passed_over)));
        catalog
    }

    /// Its part of a scenario's `cloud`.
    pub(crate) fn add_to(&self, cloud: &mut Value) {
        put(cloud, "zones", json!(self.zones));
        put(cloud, "zoneIds", json!(self.zone_ids));
        let over_the_catalog = |own: &[Value]| [&[json!("*")], own].concat();
        let pools: BTreeMap<_, _> =
            self.by_pool.iter().map(|(pool, own)| (pool, over_the_catalog(own))).collect();
        put(cloud, "pools", json!(pools));
    }
}

fn class_of(dump: &Dump, pool: &str) -> Option<Ec2Figures> {
    let name = dump.pools.get(pool)?.spec.template.spec.node_class()?;
    Some(Ec2Figures::of(dump.get("EC2NodeClass", name)?.spec()))
}

fn note_provider(provider: Provider, notes: &mut Notes) {
    let Some(vendor) = provider.vendor else { return };
    let habit = match vendor {
        _ if provider.is_kwok => "",
        Vendor::Aws => {
            ", whose provider takes a flavor's memory from the smallest Node that it has seen"
        }
        Vendor::Ovh => {
            ". The lab launches the cheapest flavor that fits; release 0.1 of its provider takes the first by name"
        }
        Vendor::Azure => "",
    };
    notes.say(format!("The cloud is {}{habit}", provider::name(vendor)));
    if provider.is_auto_mode {
        notes.say("EKS Auto Mode's instance labels are respelled as the AWS provider's, and flavors that are not running have that provider's figures");
    }
}
