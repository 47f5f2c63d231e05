//! The flavors that a catalog adds to those that are running.

use std::collections::BTreeMap;

use churnlab_scenario::{Catalog, Figures, Flavor, amount};

use super::measured::Measurements;
use crate::notes::Notes;
use crate::{Error, Options};

/// Under the advertise rule that was asked for, or else the one that comes closest to the claims.
pub(super) fn flavors(
    options: &Options,
    measured: &Measurements<'_>,
    notes: &mut Notes,
) -> Result<Vec<Flavor>, Error> {
    let Some(catalog) = &options.catalog else {
        if measured.is_empty() {
            return Err(Error::NoFlavor);
        }
        let flag =
            apt_catalog(measured)?.map_or("--catalog".into(), |it| format!("--catalog {it}"));
        notes.say(format!(
            "Only the flavors that are running are on offer, so a pod may find none to fit; {flag} adds others"
        ));
        return Ok(Vec::new());
    };
    let (rule, why) = match (&options.advertise, closest_rule(catalog, measured)) {
        (Some(rule), _) => (rule.as_str(), ""),
        (None, Some(rule)) => (rule, ", which is closest to the NodeClaims"),
        (None, None) => ("listed", "; choose another with --advertise"),
    };
    notes.say(format!(
        "Prices, and flavors that are not running, come from the catalog, advertised by the rule `{rule}`{why}"
    ));
    Ok(catalog.flavors(rule)?)
}

/// None if no claim is of a flavor of the catalog's.
fn closest_rule(catalog: &Catalog, measured: &Measurements<'_>) -> Option<&'static str> {
    let memory = |figures: &Figures| amount(&figures.allocatable, "memory").millis();
    let miss = |rule: &'static str| {
        let flavors = catalog.flavors(rule).ok()?;
        let told: BTreeMap<_, _> =
            flavors.iter().map(|it| (it.name.as_str(), memory(&it.advertised))).collect();
        let misses = measured.iter().filter_map(|((name, _), machines)| {
            Some((told.get(name)? - memory(machines.advertised()?)).abs())
        });
        Some((misses.reduce(|sum, miss| sum + miss)?, rule))
    };
    let fixed = Catalog::advertise_rules().into_iter().filter(|rule| !rule.starts_with("learned"));
    fixed.filter_map(miss).min_by_key(|(miss, _)| *miss).map(|(_, rule)| rule)
}

/// A built-in one that has a running flavor.
fn apt_catalog(measured: &Measurements<'_>) -> Result<Option<&'static str>, Error> {
    for name in Catalog::built_in_names() {
        let flavors = Catalog::open(name)?.flavors("listed")?;
        if measured.keys().any(|(running, _)| flavors.iter().any(|it| it.name == *running)) {
            return Ok(Some(name));
        }
    }
    Ok(None)
}
