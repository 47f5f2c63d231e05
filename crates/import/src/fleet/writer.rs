//! Flavors in the words of a catalog.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_catalog::{Ec2Figures, Figures, Flavor, Offering};
use churnlab_k8s::labels::REGION;
use churnlab_k8s::{Resources, amount};
use serde_json::{Value, json};

use super::known::{Guess, Known};
use super::measured::Measured;
use super::places::RESERVED;
use crate::json::put;
use crate::notes::Notes;
use crate::provider::Provider;

const PRICE_PER_CORE: f64 = 0.03;
const PRICE_PER_GIB: f64 = 0.004;
const SPOT_SHARE: f64 = 0.4;

/// What all flavors are written with.
pub(super) struct Writer<'a> {
    pub(super) known: &'a Known,
    pub(super) provider: Provider,
    /// Of the labels that come with a flavor.
    pub(super) keys: BTreeSet<&'a str>,
    pub(super) region: Option<&'a str>,
    pub(super) zones: &'a BTreeSet<String>,
    pub(super) has_spot: bool,
    pub(super) reservations: BTreeMap<&'a str, Vec<Offering>>,
}

impl Writer<'_> {
    pub(super) fn note_assumptions<'k>(
        &self,
        wanted_keys: impl Iterator<Item = &'k str>,
        notes: &mut Notes,
    ) {
        if self.has_spot && self.known.base.is_none() {
            let share = SPOT_SHARE * 100.0;
            notes.say(format!(
                "Spot is taken to cost {share}% of the on-demand price, unless the catalog says"
            ));
        }
        let known = &self.known.flavors;
        for key in wanted_keys.filter(|key| self.keys.contains(key)) {
            if !known.is_empty() && !known.values().any(|it| it.labels.contains_key(key)) {
                notes.about(
                    "The catalog lacks these labels, so only flavors that are running have them",
                    key,
                );
            }
        }
    }

    pub(super) fn measured(
        &self,
        name: &str,
        measured: &Measured<'_>,
        class: &Ec2Figures,
        notes: &mut Notes,
    ) -> Value {
        let known = self.known.flavors.get(name);
        let (actual, mut claimed) = (measured.actual(), measured.advertised().cloned());
        match (actual, &mut claimed) {
            (None, _) => notes.about("No Node of these has joined, so their actual figures are the catalog's, or else the claim's", name),
            (_, None) => notes.about("No NodeClaim shows what is advertised for these, so it is the catalog's, or else the truth", name),
            // A claim may be older than the provider's discovery of the memory.
            (Some(actual), Some(claimed)) if self.provider.discovers_memory() => claimed.set_memory(amount(&actual.capacity, "memory")),
            _ => {}
        }
        let estimated = actual.is_none();
        // A claim follows its node class, which the catalog's figures do not.
        let stand_in = claimed.as_ref().filter(|_| self.provider.discovers_memory());
        let actual = actual
            .or(stand_in)
            .or(known.map(|it| &it.actual))
            .or(claimed.as_ref())
            .cloned()
            .unwrap_or_default();
        let told = known.filter(|it| it.advertised != it.actual).map(|it| &it.advertised);
        if known.is_none() {
            let sentence = format!(
                "A cluster shows no prices, so these cost {PRICE_PER_CORE} per CPU and {PRICE_PER_GIB} per GiB an hour"
            );
            notes.about(&sentence, name);
        }
        let mut flavor = known.cloned().unwrap_or_default();
        flavor.labels.extend(measured.shared_labels(&self.keys));
        let flavor = Flavor {
            name: name.to_owned(),
            advertised: claimed.as_ref().or(told).unwrap_or(&actual).clone(),
            actual,
            estimated,
            attach_limit: measured.attach_limit.or(flavor.attach_limit),
            ..flavor
        };
        if self.provider.runs_itself {
            self.for_its_provider(&flavor, &claimed.unwrap_or_else(|| class.expected(&flavor)))
        } else {
            self.write(&flavor)
        }
    }

    /// The user data decides the pods, the disk and the reserves. Only a reserve that the provider does not expect is stated.
    fn for_its_provider(&self, flavor: &Flavor, expected: &Figures) -> Value {
        let sold = self.known.flavors.get(&flavor.name).map(|it| &it.actual.capacity);
        let reserve =
            |of: &Figures, name| amount(&of.capacity, name) - amount(&of.allocatable, name);
        let is_unexpected = |name| reserve(expected, name) != reserve(&flavor.actual, name);
        let stated = ["cpu", "memory"].into_iter().filter(|name| is_unexpected(name));
        let stated = Resources::from_iter(
            stated.map(|name| (name.to_owned(), amount(&flavor.actual.allocatable, name))),
        );

        let mut written = self.write(flavor);
        for name in ["pods", "ephemeral-storage"] {
            sold.and_then(|it| it.get(name))
                .inspect(|size| written["capacity"][name] = json!(size));
        }
        written["allocatable"] = json!(stated);
        written["reserve"] = "eks".into();
        written
    }

    pub(super) fn write(&self, flavor: &Flavor) -> Value {
        let Figures { capacity, allocatable } = &flavor.actual;
        let by_size = amount(capacity, "cpu").as_f64() * PRICE_PER_CORE
            + gibibytes(&flavor.actual) * PRICE_PER_GIB;
        let price = cheapest(flavor, "on-demand").map_or(rounded(by_size), |it| it.price);
        let mut labels = flavor.labels.clone();
        // The catalog's own region may be another.
        labels.remove(REGION);
        labels.extend(self.region.map(|region| (REGION.to_owned(), region.to_owned())));

        let mut written = json!({"name": flavor.name, "price": price});
        put(&mut written, "offerings", self.offerings(flavor, price).into());
        put(&mut written, "capacity", json!(capacity));
        put(&mut written, "allocatable", json!(allocatable));
        // Under `advertise: learned`, a flavor that does not state them starts at its raw capacity.
        let is_stated = flavor.advertised != flavor.actual || self.provider.discovers_memory();
        if is_stated && !self.provider.runs_itself {
            written["advertised"] = json!(flavor.advertised);
        }
        if matches!(self.known.guess, Some(Guess::Release { .. })) {
            // The more generous rule advertises the size as sold.
            let cores = amount(&flavor.advertised.capacity, "cpu").as_f64().ceil() as u64;
            written["nominal"] =
                json!({"vcpu": cores, "memoryGB": gibibytes(&flavor.advertised).ceil() as u64});
        }
        put(&mut written, "labels", json!(labels));
        put(&mut written, "attachLimit", json!(flavor.attach_limit));
        put(&mut written, "podAddresses", json!(flavor.pod_addresses));
        put(&mut written, "ec2", json!(flavor.ec2));
        put(&mut written, "estimated", json!(flavor.estimated.then_some(true)));
        written
    }

    /// Empty if it is only sold on demand.
    fn offerings(&self, flavor: &Flavor, price: f64) -> Vec<Value> {
        let listed = cheapest(flavor, "spot").map(|it| (it.price, it.estimated));
        let spot = listed.or(self.has_spot.then(|| (rounded(price * SPOT_SHARE), true)));
        let spot = spot.map(|(price, estimated)| {
            let mut offering = json!({"capacityType": "spot", "price": price});
            put(&mut offering, "estimated", json!(estimated.then_some(true)));
            offering
        });
        let running = self.reservations.get(flavor.name.as_str()).into_iter().flatten();
        let stated = flavor
            .offerings
            .iter()
            .filter(|it| it.capacity_type == RESERVED && self.zones.contains(&it.zone));
        let by_zone: BTreeMap<_, _> = running.chain(stated).map(|it| (&it.zone, it)).collect();
        let reserved = by_zone.into_values().map(|offering| json!(offering));
        let mut all = Vec::from_iter(spot.into_iter().chain(reserved));
        if !all.is_empty() {
            all.insert(0, json!({"capacityType": "on-demand"}));
        }
        all
    }
}

fn cheapest<'a>(flavor: &'a Flavor, capacity_type: &str) -> Option<&'a Offering> {
    let offerings = flavor.offerings.iter().filter(|it| it.capacity_type == capacity_type);
    offerings.min_by(|a, b| a.price.total_cmp(&b.price))
}

fn gibibytes(figures: &Figures) -> f64 {
    amount(&figures.capacity, "memory").as_f64() / f64::from(1 << 30)
}

fn rounded(price: f64) -> f64 {
    (price * 1e4).round() / 1e4
}
