//! On-demand prices of another region than a built-in catalog's.

use std::collections::BTreeMap;
use std::rc::Rc;

use churnlab_documents::Result;
use churnlab_documents::tree::{Node, Source};
use churnlab_documents::word::Word;

use crate::aws::region_of;
use crate::{CapacityType, Flavor, PriceList, name_of};

const LISTED_REGION: &str = "us-east-1";
static EC2_REGIONS: &str = include_str!("../catalogs/ec2-regions.csv");

/// The prices of a built-in catalog of AWS.
#[derive(Debug)]
pub(crate) struct ListPrices {
    by_flavor: BTreeMap<String, f64>,
}

impl ListPrices {
    pub(crate) fn of(entries: &[Node]) -> Self {
        let price =
            |entry: &Node| Some((name_of(entry).to_owned(), entry.get("price")?.number().ok()?));
        Self { by_flavor: entries.iter().filter_map(price).collect() }
    }

    fn ratio(&self, quotes: &PriceList, zones: &[String]) -> Option<f64> {
        let ratio = |(name, listed): (&String, &f64)| {
            Some(zones.iter().find_map(|zone| quotes.price(name, zone))? / listed)
        };
        let mut ratios: Vec<_> = self.by_flavor.iter().filter_map(ratio).collect();
        ratios.sort_by(f64::total_cmp);
        ratios.get(ratios.len() / 2).copied()
    }
}

/// Where a market's on-demand prices come from.
#[derive(Debug, Clone, Default)]
pub enum Pricing {
    #[default]
    AsListed,
    /// They are those of the first region, as the lab has none for the second.
    Foreign(String, String),
    Quoted {
        quotes: Rc<PriceList>,
        /// The median of a quote over its list price. A flavor without a quote would otherwise look like a bargain.
        ratio: f64,
        /// A file's prices also replace those that the scenario wrote itself.
        is_of_file: bool,
    },
}

impl Pricing {
    /// `file` comes with the key that names it.
    pub(crate) fn choose(
        list: Option<&ListPrices>,
        zones: &[String],
        file: Option<(&Node, Rc<PriceList>)>,
    ) -> Result<Self> {
        let ratio = |quotes: &PriceList| list.map_or(Some(1.0), |list| list.ratio(quotes, zones));
        if let Some((key, quotes)) = file {
            let useless = || {
                let error =
                    key.error("this file has no price of a flavor of the catalog in its zones");
                error.note(format!("it has {}", quotes.extent()))
            };
            return Ok(Self::Quoted {
                ratio: ratio(&quotes).ok_or_else(useless)?,
                quotes,
                is_of_file: true,
            });
        }
        let region = zones.first().and_then(|zone| region_of(zone));
        let Some(region) = region.filter(|own| list.is_some() && *own != LISTED_REGION) else {
            return Ok(Self::AsListed);
        };
        let (header, rows) = EC2_REGIONS.split_once('\n').unwrap_or_default();
        let own: Vec<_> =
            rows.lines().filter(|row| row.split(',').nth(1) == Some(region)).collect();
        if own.is_empty() {
            return Ok(Self::Foreign(LISTED_REGION.to_owned(), region.to_owned()));
        }
        let table =
            Source { name: region.to_owned(), text: format!("{header}\n{}", own.join("\n")) };
        let quotes = PriceList::parse(&table.into(), CapacityType::OnDemand)?;
        Ok(Self::Quoted {
            ratio: ratio(&quotes).unwrap_or(1.0),
            quotes: quotes.into(),
            is_of_file: false,
        })
    }

    /// The currency that the quotes name, which then is that of every price.
    pub fn currency(&self) -> Option<&str> {
        let Self::Quoted { quotes, .. } = self else { return None };
        quotes.currency()
    }

    pub(crate) fn apply(&self, list: Option<&ListPrices>, flavor: &mut Flavor) {
        let Self::Quoted { quotes, ratio, is_of_file } = self else { return };
        let listed = list.and_then(|list| list.by_flavor.get(&flavor.name));
        let offerings = flavor.offerings.iter_mut();
        for offering in offerings.filter(|it| it.capacity_type == CapacityType::OnDemand.word()) {
            let is_listed = listed == Some(&offering.price);
            match quotes.price(&flavor.name, &offering.zone) {
                Some(price) if is_listed || *is_of_file => offering.price = price,
                None if is_listed => {
                    offering.price = (offering.price * ratio * 1e6).round() / 1e6;
                    offering.estimated = true;
                }
                Some(_) | None => {}
            }
        }
    }
}
