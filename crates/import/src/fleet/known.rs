//! The flavors that a catalog adds to those that are running, and what Karpenter is told of them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use churnlab_catalog::{Catalog, Figures, Flavor, Vendor};
use churnlab_k8s::amount;

use super::measured::Measurements;
use crate::dump::Dump;
use crate::notes::Notes;
use crate::provider::{self, Provider};
use crate::{Error, Options};

const LISTED: &str = "listed";
/// These suit any cloud.
const GENERAL_RULES: [&str; 3] = [LISTED, "actual", "raw-capacity"];
/// Too long to copy, so the import's catalog extends it.
const LONG_CATALOG: &str = "ec2";

#[derive(Default)]
pub(super) struct Known {
    pub(super) flavors: BTreeMap<String, Flavor>,
    pub(super) currency: Option<String>,
    /// The built-in catalog that has all of these as they are.
    pub(super) base: Option<&'static str>,
    pub(super) guess: Option<Guess>,
}

/// What was assumed of the advertised figures, with no claim to go by.
pub(crate) enum Guess {
    /// The provider tells the truth about these flavors.
    Truth(Vec<String>),
    /// Its releases have followed two rules, and the first is the more generous.
    Release { assumed: &'static str, other: &'static str, under_other: BTreeMap<String, Figures> },
}

/// A rule, why it was chosen, and what that leaves open.
type Choice<'a> = (&'a str, &'static str, Option<Guess>);

impl Known {
    pub(super) fn of(
        dump: &Dump,
        provider: Provider,
        options: &Options,
        measured: &Measurements<'_>,
        notes: &mut Notes,
    ) -> Result<Self, Error> {
        let catalog = match (&options.catalog, provider.vendor.and_then(Vendor::catalog)) {
            (Some(given), _) => Cow::Borrowed(given),
            (None, Some(name)) => Cow::Owned(Catalog::open(name)?),
            (None, None) if measured.is_empty() => return Err(Error::NoFlavor),
            (None, None) if options.advertise.is_some() => return Err(Error::NoCatalog),
            (None, None) => {
                notes.say("Only the flavors that are running are on offer, so a pod may find none to fit; --catalog adds others");
                return Ok(Self { guess: unclaimed(measured, provider), ..Self::default() });
            }
        };
        let (rule, why, guess) = choose_rule(dump, provider, &catalog, options, measured)?;
        let source = match catalog.vendor() {
            Some(_) => format!("the catalog `{}`", catalog.name()),
            None => "the catalog".to_owned(),
        };
        notes.say(format!(
            "Prices, and flavors that are not running, come from {source}, advertised by the rule `{rule}`{why}"
        ));
        if let Some((seller, host)) = catalog.vendor().zip(provider.vendor).filter(|(a, b)| a != b)
        {
            notes.say(format!(
                "That catalog is {}'s, but the cluster is on {}",
                provider::name(seller),
                provider::name(host)
            ));
        }
        let mut flavors = catalog.flavors(rule)?;
        if let Some(mut anonymizer) = dump.anonymizer.clone() {
            flavors.iter_mut().for_each(|flavor| anonymizer.flavor(flavor));
        }
        let is_long = catalog.vendor().is_some() && catalog.name() == LONG_CATALOG;
        Ok(Self {
            flavors: flavors.into_iter().map(|flavor| (flavor.name.clone(), flavor)).collect(),
            currency: catalog.currency().map(str::to_owned),
            base: (is_long && rule == LISTED).then_some(LONG_CATALOG),
            guess,
        })
    }
}

fn choose_rule<'a>(
    dump: &Dump,
    provider: Provider,
    catalog: &Catalog,
    options: &'a Options,
    measured: &Measurements<'_>,
) -> Result<Choice<'a>, Error> {
    let seller = catalog.vendor().or(provider.vendor);
    if let Some(rule) = &options.advertise {
        return match Vendor::of_rule(rule).zip(seller).filter(|(owner, seller)| owner != seller) {
            Some((owner, seller)) => Err(Error::ForeignRule {
                rule: rule.clone(),
                owner: provider::name(owner),
                seller: provider::name(seller),
            }),
            None => Ok((rule, "", None)),
        };
    }
    if seller == Some(Vendor::Aws) && !provider.is_kwok {
        return Ok((
            LISTED,
            ", which is the provider's own arithmetic",
            unclaimed(measured, provider),
        ));
    }
    let mut own = seller.map(Vendor::provider_rules).unwrap_or_default();
    own.retain(|rule| Vendor::of_rule(rule).is_some() && catalog.flavors(rule).is_ok());
    if let Some(rule) = closest_rule(catalog, GENERAL_RULES.iter().chain(&own), measured) {
        return Ok((rule, ", which is closest to the NodeClaims", None));
    }
    let tag = dump.controller.as_ref().and_then(|it| it.tag.as_ref());
    let tagged = tag.and_then(|tag| {
        own.iter().find(|it| it.ends_with(&format!("-{}.{}", tag.major, tag.minor)))
    });
    Ok(match (tagged, &own[..]) {
        (Some(rule), _) | (None, [rule]) => (rule, ", which is the provider's", None),
        (None, [assumed, .., other]) => {
            let under_other =
                catalog.flavors(other)?.into_iter().map(|it| (it.name, it.advertised)).collect();
            (
                assumed,
                ", the worst that the provider has used",
                Some(Guess::Release { assumed, other, under_other }),
            )
        }
        (None, []) => {
            let flavors = catalog.flavors(LISTED)?;
            let is_stated = provider.is_kwok || flavors.iter().any(|it| it.advertised != it.actual);
            let guess = Guess::Truth(flavors.into_iter().map(|it| it.name).collect());
            (LISTED, "; choose another with --advertise", (!is_stated).then_some(guess))
        }
    })
}

/// The running flavors of which no claim says anything.
fn unclaimed(measured: &Measurements<'_>, provider: Provider) -> Option<Guess> {
    let lacking = measured.iter().filter(|(_, it)| it.advertised().is_none() && !provider.is_kwok);
    let names = Vec::from_iter(lacking.map(|((name, _), _)| (*name).to_owned()));
    (!names.is_empty()).then_some(Guess::Truth(names))
}

/// None if no claim is of a flavor of the catalog's.
fn closest_rule<'r>(
    catalog: &Catalog,
    rules: impl Iterator<Item = &'r &'static str>,
    measured: &Measurements<'_>,
) -> Option<&'static str> {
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
    rules.copied().filter_map(miss).min_by_key(|(miss, _)| *miss).map(|(_, rule)| rule)
}
