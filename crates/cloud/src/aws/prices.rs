//! The price list and the spot market.

use churnlab_catalog::{Flavor, offerings};
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::instance_types::is_metal;
use super::wire::{items, page};

/// The provider takes a list with no price for a failure, and falls back to those that it was built with.
const NOT_ON_OFFER: &str = "unlisted.metal";

pub(super) fn on_demand(flavors: &[Flavor], request: &Value) -> Value {
    let wants_metal =
        items(&request["Filters"]).iter().any(|it| it["Value"] == "Compute Instance (bare metal)");
    let listed =
        flavors.iter().filter(|flavor| is_metal(flavor) == wants_metal).filter_map(|flavor| {
            let of_type = |wanted| flavor.offerings.iter().find(|it| it.capacity_type == wanted);
            Some((flavor.name.as_str(), of_type("on-demand").or(of_type("reserved"))?.price))
        });
    page(request, "PriceList", 100, listed.chain([(NOT_ON_OFFER, 1.0)]), |(name, price)| {
        let price = price.to_string();
        let dimensions = json!({"hour": {"pricePerUnit": {"USD": price, "CNY": price}}});
        let product = json!({
            "product": {"attributes": {"instanceType": name}},
            "terms": {"OnDemand": {"term": {"priceDimensions": dimensions}}},
        });
        product.to_string().into()
    })
}

pub(super) fn spot(flavors: &[Flavor], request: &Value, date: Timestamp) -> Value {
    let sold = offerings(flavors).filter(|(_, it)| it.capacity_type == "spot");
    let listed = sold.map(|(flavor, it)| (flavor.name.as_str(), it.zone.as_str(), it.price));
    page(
        request,
        "spotPriceHistorySet",
        1000,
        listed.chain([(NOT_ON_OFFER, "", 1.0)]),
        |(name, zone, price)| json!({"instanceType": name, "availabilityZone": zone, "spotPrice": price, "timestamp": date.to_string()}),
    )
}
