//! The cloud, calibrated from the cluster: Nodes give the actual figures, and NodeClaims the advertised ones.

mod labels;
mod measured;
mod timing;
mod unseen;

use std::collections::{BTreeMap, BTreeSet};

use churnlab_scenario::{Catalog, Figures, Flavor, amount};
use serde_json::{Value, json};

use crate::dump::Dump;
use crate::json::{CAPACITY_TYPE, REGION, ZONE, items, label, put, text};
use crate::notes::Notes;
use crate::{Error, Options};
pub(crate) use labels::selected_keys;
use measured::Measured;
pub(crate) use measured::{actual_figures, flavor_name};
pub(crate) use timing::Timing;

const PRICE_PER_CORE: f64 = 0.03;
const PRICE_PER_GIB: f64 = 0.004;
const SPOT_SHARE: f64 = 0.4;

pub(crate) struct Fleet {
    /// Whole flavors by name, in the words of a catalog.
    pub(crate) flavors: BTreeMap<String, Value>,
    /// What a pool has in their place, where its nodes differ.
    pub(crate) by_pool: BTreeMap<String, Vec<Value>>,
    pub(crate) zones: BTreeSet<String>,
    /// By flavor and pool.
    running: BTreeSet<(String, String)>,
}

/// What all flavors are written with.
struct Writer<'a> {
    known: BTreeMap<String, Flavor>,
    keys: BTreeSet<&'a str>,
    region: Option<&'a str>,
    has_spot: bool,
    notes: &'a mut Notes,
}

impl Fleet {
    /// `selected` are the label keys that anything selects nodes by.
    pub(crate) fn calibrate(
        dump: &Dump,
        selected: &BTreeSet<String>,
        options: &Options,
        notes: &mut Notes,
    ) -> Result<Self, Error> {
        let measured = measured::by_flavor_and_pool(dump);
        let known = match &options.catalog {
            Some(catalog) => from_catalog(catalog, options, &measured, notes)?,
            None if measured.is_empty() => return Err(Error::NoFlavor),
            None => {
                notes.say(only_running(&measured)?);
                Vec::new()
            }
        };
        let machines = || dump.all("Node").chain(dump.all("NodeClaim"));
        let values_of = |key| {
            let required = dump
                .all("NodePool")
                .flat_map(|pool| items(&pool["spec"]["template"]["spec"]["requirements"]));
            let required = required.filter(|it| it["key"] == key && it["operator"] == "In");
            let required = required.flat_map(|it| items(&it["values"])).map(text);
            machines().filter_map(|it| label(it, key)).chain(required).collect::<BTreeSet<_>>()
        };
        let volume_zones = dump.all("PersistentVolume").flat_map(|it| items(&it["facts"]["zones"]));
        let zones = values_of(ZONE).into_iter().chain(volume_zones.map(text));
        let mut writer = Writer {
            known: known.into_iter().map(|flavor| (flavor.name.clone(), flavor)).collect(),
            keys: labels::flavor_keys(dump, selected),
            region: machines().find_map(|it| label(it, REGION)),
            has_spot: values_of(CAPACITY_TYPE).contains("spot"),
            notes,
        };
        let mut fleet = Self {
            flavors: BTreeMap::new(),
            by_pool: BTreeMap::new(),
            zones: zones.map(str::to_owned).collect(),
            running: measured
                .keys()
                .map(|(name, pool)| (name.to_string(), pool.to_string()))
                .collect(),
        };
        for ((name, pool), measured) in &measured {
            let flavor = writer.measured(name, measured);
            if *fleet.flavors.entry((*name).to_owned()).or_insert_with(|| flavor.clone()) != flavor
            {
                fleet.by_pool.entry((*pool).to_owned()).or_default().push(flavor);
            }
        }
        for flavor in writer.known.values() {
            fleet.flavors.entry(flavor.name.clone()).or_insert_with(|| writer.write(flavor));
        }
        writer.notes.say("Every flavor is taken to be on offer in every zone");
        if writer.has_spot {
            let share = SPOT_SHARE * 100.0;
            writer.notes.say(format!(
                "Spot is taken to cost {share}% of the on-demand price, unless the catalog says"
            ));
        }
        Ok(fleet)
    }
}

impl Writer<'_> {
    fn measured(&mut self, name: &str, measured: &Measured<'_>) -> Value {
        let known = self.known.get(name);
        let (actual, advertised) = (measured.actual(), measured.advertised());
        if actual.is_none() {
            self.notes.about("No Node of these has joined, so their actual figures are the catalog's, or else the claim's", name);
        }
        if advertised.is_none() {
            self.notes.about("No NodeClaim shows what is advertised for these, so it is the catalog's, or else the truth", name);
        }
        let estimated = actual.is_none();
        let actual =
            actual.or(known.map(|it| it.actual.clone())).or(advertised.clone()).unwrap_or_default();
        let told = known.filter(|it| it.advertised != it.actual).map(|it| it.advertised.clone());
        let mut labels = known.map(|it| it.labels.clone()).unwrap_or_default();
        labels.extend(measured.shared_labels(&self.keys));
        if known.is_none() {
            let sentence = format!(
                "A cluster shows no prices, so these cost {PRICE_PER_CORE} per CPU and {PRICE_PER_GIB} per GiB an hour"
            );
            self.notes.about(&sentence, name);
        }
        self.write(&Flavor {
            name: name.to_owned(),
            labels,
            advertised: advertised.or(told).unwrap_or_else(|| actual.clone()),
            actual,
            offerings: known.map(|it| it.offerings.clone()).unwrap_or_default(),
            estimated,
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

/// The catalog's flavors, under the advertise rule that was asked for or that comes closest to the claims.
fn from_catalog(
    catalog: &Catalog,
    options: &Options,
    measured: &measured::All<'_>,
    notes: &mut Notes,
) -> Result<Vec<Flavor>, Error> {
    let memory = |figures: &Figures| amount(&figures.allocatable, "memory").millis();
    let claimed: Vec<_> = measured
        .iter()
        .filter_map(|((name, _), it)| Some((*name, memory(&it.advertised()?))))
        .collect();
    let error_of = |rule: &'static str| {
        let flavors = catalog.flavors(rule).ok()?;
        let errors = claimed.iter().filter_map(|(name, told)| {
            Some((memory(&flavors.iter().find(|it| it.name == *name)?.advertised) - told).abs())
        });
        Some((errors.sum::<i128>(), rule))
    };
    let fixed_rules =
        Catalog::advertise_rules().into_iter().filter(|rule| !rule.starts_with("learned"));
    let closest = fixed_rules.filter_map(error_of).min_by_key(|(error, _)| *error);
    let (rule, why) = match (&options.advertise, closest) {
        (Some(rule), _) => (rule.as_str(), ""),
        (None, Some((_, rule))) if !claimed.is_empty() => {
            (rule, ", which is closest to the NodeClaims")
        }
        _ => ("listed", "; choose another with --advertise"),
    };
    notes.say(format!(
        "Prices, and flavors that are not running, come from the catalog, advertised by the rule `{rule}`{why}"
    ));
    Ok(catalog.flavors(rule)?)
}

fn only_running(measured: &measured::All<'_>) -> Result<String, Error> {
    let mut advice = "--catalog".to_owned();
    for name in Catalog::built_in_names() {
        let flavors = Catalog::open(name)?.flavors("listed")?;
        if measured.keys().any(|(running, _)| flavors.iter().any(|it| it.name == *running)) {
            advice = format!("--catalog {name}");
        }
    }
    Ok(format!(
        "Only the flavors that are running are on offer, so a pod may find none to fit; {advice} adds others"
    ))
}
