//! Spot or on-demand prices from a file: the newest for Linux, of each flavor in each zone.

mod records;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use churnlab_documents::tree::{At, Node, Source};
use churnlab_documents::word::Word;
use churnlab_documents::{Result, limits};
use churnlab_k8s::labels::Labels;
use churnlab_text::listed;
use serde_json::{Value, json};

use super::CapacityType;
use super::aws::region_of;
use super::dates::{self, Order};
use records::{Field, Record};

/// Stands for every zone.
const ANYWHERE: &str = "";

#[derive(Debug, Default)]
pub struct PriceList {
    /// By flavor, then zone or region.
    prices: BTreeMap<String, BTreeMap<String, f64>>,
    zone_ids: Labels,
    /// Each that a row names, with the first such place.
    currencies: BTreeMap<String, Node>,
    unread_columns: Vec<String>,
}

/// The newest price so far.
struct Quote {
    price: f64,
    time: Option<i64>,
    /// The line that gives another price for the same time.
    rival: Option<usize>,
}

/// The file as it reads with the day first in its dates, or with the month first.
#[derive(Default)]
struct Reading {
    newest: BTreeMap<(String, String), Quote>,
    span: Option<(i64, i64)>,
}

impl Reading {
    fn add(&mut self, key: &(String, String), price: f64, time: Option<i64>, line: usize) {
        let widened =
            |time: i64| self.span.map_or((time, time), |(a, b)| (a.min(time), b.max(time)));
        self.span = time.map(widened).or(self.span);
        match self.newest.get_mut(key) {
            Some(known) if time < known.time => {}
            Some(known) if time == known.time => {
                known.rival = known.rival.or((price != known.price).then_some(line))
            }
            _ => drop(self.newest.insert(key.clone(), Quote { price, time, rival: None })),
        }
    }
}

impl PriceList {
    pub fn parse(source: &Rc<Source>, sold_as: CapacityType) -> Result<Self> {
        let wanted =
            if sold_as == CapacityType::Spot { Field::SpotPrice } else { Field::OnDemandPrice };
        let mut this = Self::default();
        let mut readings =
            vec![(Order::Month, Reading::default()), (Order::Day, Reading::default())];
        let mut add = |record: Record| {
            if !is_for_linux(&record, sold_as) {
                return Ok(());
            }
            let zone = record.get(Field::Zone).or(record.get(Field::Region));
            let zone = zone.map(Node::name).transpose()?.unwrap_or(ANYWHERE.to_owned());
            if let Some(code) = record.get(Field::Currency) {
                this.currencies.entry(code.str()?.to_uppercase()).or_insert_with(|| code.clone());
            }
            if let Some(id) = record.get(Field::ZoneId) {
                this.zone_ids.insert(record.need(Field::Zone)?.name()?, id.name()?);
            }
            let (key, written) =
                ((record.need(Field::Flavor)?.name()?, zone), record.need(wanted)?);
            let (price, time) = (price(written)?, record.get(Field::Time));
            readings.retain_mut(|(order, reading)| {
                let millis = time.and_then(|time| dates::millis(time.as_str()?, *order, None));
                reading.add(&key, price, millis, written.at.line());
                millis.is_some() == time.is_some()
            });
            match readings.first() {
                None => {
                    Err(time.unwrap_or(written).expected("a time such as 2026-07-06T14:20:00Z"))
                }
                Some((_, reading)) if reading.newest.len() > limits::PRICES => {
                    Err(written.error(format!("over the limit of {} prices", limits::PRICES)))
                }
                Some(_) => Ok(()),
            }
        };
        let unread_columns = records::read(source, wanted, &mut add)?;
        // Read the wrong way round, the next day is a month away.
        let length = |reading: &Reading| reading.span.map(|(first, last)| last - first);
        let prices =
            |reading: &Reading| reading.newest.values().map(|it| it.price).collect::<Vec<_>>();
        if let [(_, one), (_, other)] = &readings[..]
            && length(one) == length(other)
            && prices(one) != prices(other)
        {
            let error =
                At::new(source, 1, 0, "").error("its dates could have the day or the month first");
            return Err(error.help("write them as 2026-07-06"));
        }
        let likeliest = readings.into_iter().map(|(_, reading)| reading).min_by_key(length);
        for ((flavor, zone), quote) in likeliest.unwrap_or_default().newest {
            if let Some(line) = quote.rival {
                let message = format!("`{flavor}` already has the price {}", quote.price);
                let error = At::new(source, line, 0, "").error(message);
                return Err(error.help("tell the rows apart by `zone` or `timestamp`"));
            }
            this.prices.entry(flavor).or_default().insert(zone, quote.price);
        }
        if this.prices.is_empty() {
            let message = format!("this file has no {} price for Linux/UNIX", sold_as.word());
            return Err(At::new(source, 1, 0, "").error(message));
        }
        Ok(Self { unread_columns, ..this })
    }

    pub(super) fn price(&self, flavor: &str, zone: &str) -> Option<f64> {
        let zones = self.prices.get(flavor)?;
        [Some(zone), region_of(zone), Some(ANYWHERE)]
            .into_iter()
            .find_map(|it| zones.get(it?))
            .copied()
    }

    pub(super) fn currency(&self) -> Option<&str> {
        self.currencies.keys().next().map(String::as_str)
    }

    /// Fails if the file names a currency other than that of the other prices.
    pub fn check_currency(&self, usual: Option<&str>) -> Result<()> {
        let Some(usual) = usual.or(self.currency()) else {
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

fn is_for_linux(record: &Record, sold_as: CapacityType) -> bool {
    let is_among = |field, words: &[&str]| {
        let given = record.get(field).and_then(Node::as_str);
        given.is_none_or(|given| words.iter().any(|word| word.eq_ignore_ascii_case(given)))
    };
    is_among(Field::Product, &["Linux/UNIX", "Linux/UNIX (Amazon VPC)", "Linux"])
        && is_among(Field::CapacityType, &[sold_as.word(), &sold_as.word().replace('-', "")])
}

fn price(node: &Node) -> Result<f64> {
    let price = node.number().ok().filter(|price| *price > 0.0);
    price.ok_or_else(|| node.expected("a price above zero, such as 0.035"))
}
