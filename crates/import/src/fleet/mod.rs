//! The cloud, calibrated from the cluster: Nodes give the actual figures, and NodeClaims the advertised ones.

mod flavor_keys;
mod known;
mod measured;
mod prune;
mod timing;

use std::collections::{BTreeMap, BTreeSet};

use churnlab_scenario::labels::{CAPACITY_TYPE, REGION, ZONE};
use churnlab_scenario::{Figures, Flavor, amount};
use serde_json::{Value, json};

use crate::dump::Dump;
use crate::json::{items, put, text};
use crate::notes::Notes;
use crate::{Error, Options};
use flavor_keys::{flavor_keys, required_keys};
use measured::Measured;
pub(crate) use timing::Timing;

/// The flavors that each pool may launch.
pub(crate) type Launchable<'a> = BTreeMap<&'a str, Vec<&'a Flavor>>;

const PRICE_PER_CORE: f64 = 0.03;
const PRICE_PER_GIB: f64 = 0.004;
const SPOT_SHARE: f64 = 0.4;

#[derive(Default)]
pub(crate) struct Fleet {
    /// Whole flavors by name, in the words of a catalog.
    pub(crate) flavors: BTreeMap<String, Value>,
    /// What a pool has in their place, where its nodes differ.
    pub(crate) by_pool: BTreeMap<String, Vec<Value>>,
    pub(crate) zones: BTreeSet<String>,
    /// The pools in which each flavor runs.
    running: BTreeMap<String, BTreeSet<String>>,
}

/// What all flavors are written with.
struct Writer<'a> {
    known: BTreeMap<String, Flavor>,
    keys: BTreeSet<&'a str>,
    region: Option<&'a str>,
    has_spot: bool,
}

impl Fleet {
    /// `asked_for` are the keys of the node labels that pods name.
    pub(crate) fn calibrate(
        dump: &Dump,
        asked_for: &BTreeSet<String>,
        options: &Options,
        notes: &mut Notes,
    ) -> Result<Self, Error> {
        let measurements = measured::measure(dump);
        let mut known = known::flavors(options, &measurements, notes)?;
        if let Some(mut anonymizer) = dump.anonymizer.clone() {
            known.iter_mut().for_each(|flavor| anonymizer.flavor(flavor));
        }
        let writer = Writer {
            known: known.into_iter().map(|flavor| (flavor.name.clone(), flavor)).collect(),
            keys: flavor_keys(dump, asked_for),
            region: dump.machines().find_map(|machine| machine.label(REGION)),
            has_spot: values_of(dump, CAPACITY_TYPE).any(|it| it == "spot"),
        };
        let mut fleet = Self { zones: zones(dump), ..Self::default() };
        for ((name, pool), measured) in &measurements {
            fleet.add_running(name, pool, writer.measured(name, measured, notes));
        }
        for flavor in writer.known.values() {
            fleet.flavors.entry(flavor.name.clone()).or_insert_with(|| writer.write(flavor));
        }
        writer.note_assumptions(
            required_keys(dump).chain(asked_for.iter().map(String::as_str)),
            notes,
        );
        Ok(fleet)
    }

    /// The first pool's version of a flavor goes in the catalog.
    fn add_running(&mut self, name: &str, pool: &str, flavor: Value) {
        self.running.entry(name.to_owned()).or_default().insert(pool.to_owned());
        if *self.flavors.entry(name.to_owned()).or_insert_with(|| flavor.clone()) != flavor {
            self.by_pool.entry(pool.to_owned()).or_default().push(flavor);
        }
    }
}

/// The values of a label that machines have, or that pools name.
fn values_of<'a>(dump: &'a Dump, key: &'a str) -> impl Iterator<Item = &'a str> {
    let rules = dump.all("NodePool").flat_map(|pool| pool.requirements());
    let rules = rules.filter(move |rule| rule["key"] == key && rule["operator"] == "In");
    let named = rules.flat_map(|rule| items(&rule["values"])).map(text);
    dump.machines().filter_map(|machine| machine.label(key)).chain(named)
}

fn zones(dump: &Dump) -> BTreeSet<String> {
    let of_volumes = dump.all("PersistentVolume").flat_map(|volume| &volume.facts.zones);
    values_of(dump, ZONE).map(str::to_owned).chain(of_volumes.cloned()).collect()
}

impl Writer<'_> {
    fn note_assumptions<'k>(&self, wanted_keys: impl Iterator<Item = &'k str>, notes: &mut Notes) {
        notes.say("Every flavor is taken to be on offer in every zone");
        if self.has_spot {
            let share = SPOT_SHARE * 100.0;
            notes.say(format!(
                "Spot is taken to cost {share}% of the on-demand price, unless the catalog says"
            ));
        }
        for key in wanted_keys.filter(|key| self.keys.contains(key)) {
            let is_in_catalog = self.known.values().any(|it| it.labels.contains_key(key));
            if !self.known.is_empty() && !is_in_catalog {
                notes.about(
                    "The catalog lacks these labels, so only flavors that are running have them",
                    key,
                );
            }
        }
    }

    fn measured(&self, name: &str, measured: &Measured<'_>, notes: &mut Notes) -> Value {
        let known = self.known.get(name);
        let (actual, advertised) = (measured.actual(), measured.advertised());
        if actual.is_none() {
            notes.about("No Node of these has joined, so their actual figures are the catalog's, or else the claim's", name);
        }
        if advertised.is_none() {
            notes.about("No NodeClaim shows what is advertised for these, so it is the catalog's, or else the truth", name);
        }
        let estimated = actual.is_none();
        let actual =
            actual.or(known.map(|it| &it.actual)).or(advertised).cloned().unwrap_or_default();
        let told = known.filter(|it| it.advertised != it.actual).map(|it| &it.advertised);
        let mut labels = known.map(|it| it.labels.clone()).unwrap_or_default();
        labels.extend(measured.shared_labels(&self.keys));
        if known.is_none() {
            let sentence = format!(
                "A cluster shows no prices, so these cost {PRICE_PER_CORE} per CPU and {PRICE_PER_GIB} per GiB an hour"
            );
            notes.about(&sentence, name);
        }
        self.write(&Flavor {
            name: name.to_owned(),
            labels,
            advertised: advertised.or(told).unwrap_or(&actual).clone(),
            actual,
            offerings: known.map(|it| it.offerings.clone()).unwrap_or_default(),
            estimated,
            attach_limit: known.and_then(|it| it.attach_limit),
            pod_addresses: known.and_then(|it| it.pod_addresses),
            ec2: known.and_then(|it| it.ec2),
        })
    }

    fn write(&self, flavor: &Flavor) -> Value {
        let Figures { capacity, allocatable } = &flavor.actual;
        let listed = |capacity_type: &str| {
            let offerings = flavor.offerings.iter().filter(|it| it.capacity_type == capacity_type);
            offerings.map(|it| it.price).min_by(f64::total_cmp)
        };
        let rounded = |price: f64| (price * 1e4).round() / 1e4;
        let gibibytes = amount(capacity, "memory").as_f64() / f64::from(1 << 30);
        let by_size = amount(capacity, "cpu").as_f64() * PRICE_PER_CORE + gibibytes * PRICE_PER_GIB;
        let price = listed("on-demand").unwrap_or(rounded(by_size));
        let mut labels = flavor.labels.clone();
        labels.extend(self.region.map(|region| (REGION.to_owned(), region.to_owned())));

        let mut written = json!({"name": flavor.name, "price": price});
        let spot = self.has_spot.then(|| listed("spot").unwrap_or(rounded(price * SPOT_SHARE)));
        put(&mut written, "spotPrice", json!(spot));
        put(&mut written, "capacity", json!(capacity));
        put(&mut written, "allocatable", json!(allocatable));
        put(
            &mut written,
            "advertised",
            json!(Some(&flavor.advertised).filter(|it| **it != flavor.actual)),
        );
        put(&mut written, "labels", json!(labels));
        put(&mut written, "estimated", json!(flavor.estimated.then_some(true)));
        written
    }
}
