//! What holds for all flavors alike: where they are sold, and what spot costs.

use std::collections::BTreeSet;
use std::rc::Rc;

use churnlab_documents::Result;
use churnlab_documents::tree::Node;
use churnlab_documents::word::Word;
use churnlab_k8s::labels::{AWS_RESERVATION_DEFAULTS, AWS_ZONE_ID, Labels, REGION};
use churnlab_text::listed;
use serde_json::{Value, json};

use crate::aws::{region_of, usual_zone_id};
use crate::flavor::CapacityType;
use crate::regional::{ListPrices, Pricing};
use crate::{Flavor, Offering, PriceList};

const DEFAULT_ZONE: &str = "zone-a";
/// A spot price of over so many times that on demand is in another unit.
const DEAREST_SPOT: f64 = 10.0;

#[derive(Debug, Clone, Default)]
pub struct Market {
    /// For flavors that name none.
    pub(crate) zones: Vec<String>,
    pub well_known_labels: BTreeSet<String>,
    zone_ids: Labels,
    spot_discount: Option<f64>,
    pub quotes: Rc<PriceList>,
    pub(crate) list: Option<Rc<ListPrices>>,
    pub pricing: Pricing,
}

impl Market {
    pub fn new() -> Self {
        Self { zones: vec![DEFAULT_ZONE.to_owned()], ..Self::default() }
    }

    /// Follows what a catalog, or a scenario's `cloud`, says.
    pub fn amend(&mut self, map: &Node) -> Result<()> {
        let zones = map.each("zones", Node::name)?;
        if !zones.is_empty() {
            self.zones = zones;
        }
        self.well_known_labels.extend(map.each("wellKnownLabels", Node::label_key)?);
        self.spot_discount = map.read("spotDiscount", discount)?.or(self.spot_discount);
        for entry in map.read("zoneIds", Node::entries)?.into_iter().flatten() {
            if !self.zones.contains(&entry.key) {
                let error = entry.at.error(format!("`{}` is not among the `zones`", entry.key));
                return Err(error.suggest(&entry.key, &self.zones));
            }
            self.zone_ids.insert(entry.key.clone(), entry.value.name()?);
        }
        Ok(())
    }

    /// Call it once the zones are known. `file` comes with the key that names it.
    pub fn choose_prices(&mut self, file: Option<(&Node, Rc<PriceList>)>) -> Result<()> {
        self.pricing = Pricing::choose(self.list.as_deref(), &self.zones, file)?;
        Ok(())
    }

    /// None if it is as it is by default.
    pub(crate) fn terms(&self) -> Option<Value> {
        let terms = |it: &Self| json!([it.zones, it.well_known_labels, it.spot_discount]);
        Some(terms(self)).filter(|own| *own != terms(&Self::new()))
    }

    /// Prices the flavor's estimated spot offerings, and adds those that it lacks if it `gains_spot`.
    pub(crate) fn price_spot(&self, flavor: &mut Flavor, gains_spot: bool) {
        let (on_demand, spot) = (CapacityType::OnDemand.word(), CapacityType::Spot.word());
        let mut bases = flavor.offerings.clone();
        bases.retain(|offering| offering.capacity_type == on_demand);
        for base in bases {
            let quoted = self.quotes.price(&flavor.name, &base.zone);
            let estimate =
                self.spot_discount.map(|off| (base.price * (1.0 - off) * 1e6).round() / 1e6);
            let Some(price) = quoted.or(estimate) else { continue };
            let estimated = quoted.is_none();
            let mut offerings = flavor.offerings.iter_mut();
            match offerings.find(|it| it.zone == base.zone && it.capacity_type == spot) {
                Some(own) if own.estimated => (own.price, own.estimated) = (price, estimated),
                None if gains_spot => flavor.offerings.push(Offering {
                    capacity_type: spot.to_owned(),
                    price,
                    estimated,
                    ..base
                }),
                _ => {}
            }
        }
    }

    /// Gives the well-known labels that follow from a zone or a reservation, unless the flavor has its own.
    pub(crate) fn label(&self, flavor: &mut Flavor) {
        let fill = |labels: &mut Labels, key: &str, value: &str| {
            labels.entry(key.to_owned()).or_insert_with(|| value.to_owned());
        };
        if self.well_known_labels.contains(REGION)
            && let Some(region) = flavor.offerings.first().and_then(|it| region_of(&it.zone))
        {
            fill(&mut flavor.labels, REGION, region);
        }
        for offering in &mut flavor.offerings {
            if let Some(id) = self.zone_id(&offering.zone) {
                fill(&mut offering.labels, AWS_ZONE_ID, &id);
            }
            for (key, value) in AWS_RESERVATION_DEFAULTS {
                if offering.count.is_some() && self.well_known_labels.contains(key) {
                    fill(&mut offering.labels, key, value);
                }
            }
        }
    }

    fn zone_id(&self, zone: &str) -> Option<String> {
        let stated = self.zone_ids.get(zone).cloned();
        if stated.is_some() || !self.well_known_labels.contains(AWS_ZONE_ID) {
            return stated;
        }
        let by_position =
            || self.zones.iter().position(|it| it == zone).map(|it| format!("use1-az{}", it + 1));
        self.quotes.zone_id(zone).or_else(|| usual_zone_id(zone)).or_else(by_position)
    }

    /// Says where the spot prices of these flavors come from, and refuses a key of the `cloud` that sets none.
    pub fn account_for_spot(&self, cloud: &Node, flavors: &[&Flavor]) -> Result<Option<String>> {
        let offerings = crate::offerings(flavors.iter().copied());
        let spot = Vec::from_iter(
            offerings.filter(|(_, it)| it.capacity_type == CapacityType::Spot.word()),
        );
        let quoted = spot
            .iter()
            .filter(|(flavor, it)| self.quotes.price(&flavor.name, &it.zone) == Some(it.price))
            .count();
        let estimated = spot.iter().filter(|(_, it)| it.estimated).count();
        if let Some(file) = cloud.get("spotPrices").filter(|_| quoted == 0) {
            let zones =
                BTreeSet::from_iter(flavors.iter().flat_map(|it| &it.offerings).map(|it| &it.zone));
            let error = file.error("this file sets no spot price of a flavor on offer");
            return Err(error.note(format!("it has {}; the flavors are offered in {}", self.quotes.extent(), listed(zones, 6)))
                .help("check `cloud.zones`; a flavor's own `spotPrice` or `offerings` come before the file"));
        }
        for (flavor, offering) in &spot {
            let mut others = flavor.offerings.iter();
            let on_demand = others.find(|it| it.capacity_type == CapacityType::OnDemand.word());
            if let Some((file, usual)) = cloud.get("spotPrices").zip(on_demand)
                && self.quotes.price(&flavor.name, &offering.zone)
                    > Some(usual.price * DEAREST_SPOT)
            {
                let (name, price) = (&flavor.name, offering.price);
                let message = format!(
                    "this file prices `{name}` at {price} as spot, against {} on demand",
                    usual.price
                );
                return Err(file
                    .error(message)
                    .help("give prices by the hour, in the catalog's currency"));
            }
        }
        let source = self
            .spot_discount
            .filter(|_| estimated > 0)
            .map(|off| format!("estimates, {}% below on demand", (off * 1e4).round() / 100.0));
        Ok(match (source, quoted) {
            (Some(source), 0) => {
                Some(format!("spot prices are {source}; `cloud.spotPrices` gives real ones"))
            }
            (Some(source), _) => Some(format!(
                "the price file sets {quoted} spot prices, and the other {estimated} are {source}"
            )),
            (None, 0) => cloud.get("spotDiscount").map(|key| {
                format!("{}: no flavor's spot price follows `spotDiscount`", key.at.origin())
            }),
            (None, _) => None,
        })
    }
}

pub fn discount(node: &Node) -> Result<f64> {
    let text = node.as_str().unwrap_or_default();
    let share = match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>().map(|percent| percent / 100.0),
        None => text.parse(),
    };
    let share = share.ok().filter(|share| (0.0..1.0).contains(share));
    share.ok_or_else(|| node.expected("a share below 1, such as 0.6 or 60%"))
}
