//! Spot prices from a file: the newest for Linux, of each flavor in each zone.

mod records;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use churnlab_documents::Result;
use churnlab_documents::tree::{At, Node, Source};
use churnlab_k8s::labels::Labels;
use churnlab_text::listed;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde_json::{Value, json};

use super::aws::region_of;
use records::{Field, Record};

/// Stands for every zone.
const ANYWHERE: &str = "";

#[derive(Debug, Default)]
pub struct SpotPrices {
    /// By flavor, then zone or region.
    prices: BTreeMap<String, BTreeMap<String, f64>>,
    zone_ids: Labels,
    /// Each that a row names, with the first such place.
    currencies: BTreeMap<String, Node>,
    unread_columns: Vec<String>,
}

struct Quote {
    price: f64,
    time: Option<Timestamp>,
    /// Where another price is given for the same time.
    rival: Option<At>,
}

impl SpotPrices {
    pub fn parse(source: &Rc<Source>) -> Result<Self> {
        let (records, unread_columns) = records::read(source)?;
        let mut this = Self { unread_columns, ..Self::default() };
        let mut newest: BTreeMap<(String, String), Quote> = BTreeMap::new();
        for record in records.iter().filter(|record| is_linux_spot(record)) {
            let zone = record
                .get(Field::Zone)
                .or(record.get(Field::Region))
                .map(Node::name)
                .transpose()?;
            if let Some(code) = record.get(Field::Currency) {
                this.currencies.entry(code.str()?.to_uppercase()).or_insert_with(|| code.clone());
            }
            if let Some(id) = record.get(Field::ZoneId) {
                this.zone_ids.insert(record.need(Field::Zone)?.name()?, id.name()?);
            }
            let key = (record.need(Field::Flavor)?.name()?, zone.unwrap_or(ANYWHERE.to_owned()));
            let written = record.need(Field::Price)?;
            let (price, time) = (price(written)?, record.get(Field::Time).map(time).transpose()?);
            let known = newest.entry(key).or_insert(Quote { price, time, rival: None });
            if time > known.time {
                *known = Quote { price, time, rival: None };
            } else if time == known.time && price != known.price {
                known.rival = Some(written.at.clone());
            }
        }
        for ((flavor, zone), quote) in newest {
            if let Some(at) = quote.rival {
                let error = at.error(format!("`{flavor}` already has the price {}", quote.price));
                return Err(error.help("tell the rows apart by `zone` or `timestamp`"));
            }
            this.prices.entry(flavor).or_default().insert(zone, quote.price);
        }
        if this.prices.is_empty() {
            return Err(
                At::new(source, 1, 0, "").error("this file has no spot price for Linux/UNIX")
            );
        }
        Ok(this)
    }

    pub(super) fn price(&self, flavor: &str, zone: &str) -> Option<f64> {
        let zones = self.prices.get(flavor)?;
        [Some(zone), region_of(zone), Some(ANYWHERE)]
            .into_iter()
            .find_map(|it| zones.get(it?))
            .copied()
    }

    /// Fails if the file names a currency other than that of the other prices.
    pub fn check_currency(&self, usual: Option<&str>) -> Result<()> {
        let Some(usual) = usual.or(self.currencies.keys().next().map(String::as_str)) else {
            return Ok(());
        };
        match self.currencies.iter().find(|(code, _)| *code != usual) {
            Some((code, place)) => Err(place
                .error(format!("this price is in {code}, and the others are in {usual}"))
                .note("the lab converts no currencies")),
            None => Ok(()),
        }
    }

    pub fn notice(&self) -> Option<String> {
        (!self.unread_columns.is_empty()).then(|| {
            format!(
                "these columns of the price file are not read: {}",
                listed(&self.unread_columns, 6)
            )
        })
    }

    pub(super) fn zone_id(&self, zone: &str) -> Option<String> {
        self.zone_ids.get(zone).cloned()
    }

    /// Its flavors and zones, for a message.
    pub(super) fn extent(&self) -> String {
        let zones = self.prices.values().flat_map(BTreeMap::keys);
        let zones = zones.map(|zone| if zone == ANYWHERE { "any zone" } else { zone });
        format!("{} in {}", listed(self.prices.keys(), 3), listed(BTreeSet::from_iter(zones), 6))
    }

    pub fn to_json(&self) -> Value {
        json!([self.prices, self.zone_ids])
    }
}

fn is_linux_spot(record: &Record) -> bool {
    let is_among = |field, words: &[&str]| {
        let given = record.get(field).and_then(Node::as_str);
        given.is_none_or(|given| words.iter().any(|word| word.eq_ignore_ascii_case(given)))
    };
    is_among(Field::Product, &["Linux/UNIX", "Linux/UNIX (Amazon VPC)", "Linux"])
        && is_among(Field::CapacityType, &["spot"])
}

fn price(node: &Node) -> Result<f64> {
    let price = node.number().ok().filter(|price| *price > 0.0);
    price.ok_or_else(|| node.expected("a price above zero, such as 0.035"))
}

/// UTC unless it says otherwise.
fn time(node: &Node) -> Result<Timestamp> {
    let text = node.str()?;
    let in_utc =
        || Offset::UTC.to_timestamp(text.trim_end_matches(" UTC").parse::<DateTime>().ok()?).ok();
    let since_epoch =
        || Timestamp::from_second(text.parse::<f64>().ok().filter(|it| *it > 1e9)? as i64).ok();
    let time = text.parse().ok().or_else(since_epoch).or_else(in_utc);
    time.ok_or_else(|| node.expected("a time such as 2026-07-06T14:20:00Z"))
}
