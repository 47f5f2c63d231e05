//! What a run's figures rest on: a currency, and the estimates among its prices and flavors.

use std::collections::BTreeSet;

use churnlab_catalog::Flavor;
use churnlab_plan::{ForeignPrices, Metric, Unit};
use serde::{Deserialize, Serialize};

use super::RunHistory;
use crate::Instance;

/// Stands before a figure that rests on an estimate.
pub const ESTIMATE_MARK: &str = "~";

/// The metrics that follow from a flavor's true figures. Its number of CPUs is never in doubt.
const OF_TRUE_FIGURES: [&str; 4] = ["cpu.gap", "memory.actual", "memory.gap", "memory.over_limit"];

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Basis {
    /// Every cost is in this currency, if the catalog names one.
    pub currency: Option<String>,
    /// What was paid for at an estimated price, such as `m5.large spot`.
    pub estimated_prices: BTreeSet<String>,
    /// The flavors in use whose true figures were derived, not measured.
    pub estimated_flavors: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub foreign_prices: Option<ForeignPrices>,
}

impl Basis {
    /// A value of the metric, already in words, with its currency and the mark of an estimate.
    pub fn qualify(&self, metric: &str, value: &str) -> String {
        match Metric::find(metric) {
            Some(Metric { unit: Unit::Money, .. }) => {
                self.cost(value, !self.estimated_prices.is_empty())
            }
            Some(Metric { name, .. }) if OF_TRUE_FIGURES.contains(name) && value != "0" => {
                marked(value, !self.estimated_flavors.is_empty())
            }
            _ => value.to_owned(),
        }
    }

    /// Words a cost as `~0.04 USD`, or as `0.04 units` where the prices have no currency.
    pub fn cost(&self, amount: &str, is_estimate: bool) -> String {
        in_currency(&marked(amount, is_estimate), self.currency.as_deref())
    }

    /// Whether both name a currency, and not the same one.
    pub fn differs_in_currency(&self, other: &Self) -> bool {
        self.currency.as_ref().zip(other.currency.as_ref()).is_some_and(|(own, its)| own != its)
    }
}

/// Joins the bases of several runs. The last one gives the currency.
impl FromIterator<Basis> for Basis {
    fn from_iter<I: IntoIterator<Item = Self>>(bases: I) -> Self {
        bases.into_iter().fold(Self::default(), |mut all, basis| {
            all.estimated_prices.extend(basis.estimated_prices);
            all.estimated_flavors.extend(basis.estimated_flavors);
            Self { currency: basis.currency, foreign_prices: basis.foreign_prices, ..all }
        })
    }
}

fn in_currency(amount: &str, currency: Option<&str>) -> String {
    format!("{amount} {}", currency.unwrap_or("units"))
}

/// Words a price, as in `0.04 USD`.
pub fn price(amount: f64, currency: Option<&str>) -> String {
    in_currency(&Unit::Money.format(amount), currency)
}

pub fn marked(value: &str, is_estimate: bool) -> String {
    format!("{}{value}", if is_estimate { ESTIMATE_MARK } else { "" })
}

impl RunHistory {
    pub fn basis(&self, currency: Option<String>) -> Basis {
        let instances = || self.machines.iter().map(|machine| &machine.instance);
        let prices = instances().filter(|instance| self.has_estimated_price(instance));
        let flavors = instances().filter(|instance| self.has_estimated_figures(instance));
        Basis {
            currency,
            foreign_prices: self.foreign_prices.clone(),
            estimated_prices: prices
                .map(|instance| format!("{} {}", instance.flavor, instance.capacity_type))
                .collect(),
            estimated_flavors: flavors.map(|instance| instance.flavor.clone()).collect(),
        }
    }

    pub fn has_estimated_price(&self, instance: &Instance) -> bool {
        self.forms(instance).flat_map(|form| &form.offerings).any(|offering| {
            offering.estimated
                && (&offering.zone, &offering.capacity_type, offering.price)
                    == (&instance.zone, &instance.capacity_type, instance.price)
        })
    }

    pub fn has_estimated_figures(&self, instance: &Instance) -> bool {
        self.forms(instance).any(|form| form.estimated)
    }

    fn forms(&self, instance: &Instance) -> impl Iterator<Item = &Flavor> {
        self.flavors.get(&instance.flavor).into_iter().flatten()
    }
}
