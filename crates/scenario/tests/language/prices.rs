//! On-demand prices of other regions, and files of prices in the wrong form.

use std::path::Path;

use churnlab_documents::{Error, MemoryFiles};
use churnlab_plan::{CloudPlan, Scenario};
use churnlab_scenario::{Overrides, load_from};

use crate::{HEAD, loaded};

fn load(keys: &str, file: &str) -> Result<Scenario, Error> {
    let scenario = format!("{HEAD}cloud: {{catalog: aws, flavors: [m5.large, c5.large], {keys}}}");
    let files = MemoryFiles::from_iter([("test.yaml", &*scenario), ("prices.csv", file)]);
    load_from(&files, Path::new("test.yaml"), &Overrides::default())
}

fn cloud(keys: &str, file: &str) -> CloudPlan {
    loaded(load(keys, file)).plans.remove(0).cloud
}

/// Gives each flavor's first price of this capacity type, and whether it is an estimate.
fn prices(cloud: &CloudPlan, capacity_type: &str) -> Vec<(f64, bool)> {
    let first = cloud.flavors.iter().filter_map(|flavor| {
        flavor.offerings.iter().find(|offering| offering.capacity_type == capacity_type)
    });
    first.map(|offering| (offering.price, offering.estimated)).collect()
}

#[test]
fn a_region_has_the_providers_prices_or_says_first_that_it_has_none() {
    let government = cloud("zones: [us-gov-west-1a]", "");
    assert_eq!(prices(&government, "on-demand")[0], (0.121, false));
    assert_eq!(government.foreign_prices, None);
    assert_eq!(cloud("zones: [cn-north-1a]", "").currency.as_deref(), Some("CNY"));

    let abroad = loaded(load("zones: [sa-east-1a]", "")).plans.remove(0);
    assert_eq!(prices(&abroad.cloud, "on-demand")[0], (0.096, false));
    assert!(abroad.notices[0].contains("no prices for sa-east-1"), "{:?}", abroad.notices);
}

#[test]
fn a_flavor_that_the_file_lacks_is_no_bargain() {
    let cloud = cloud(
        "zones: [sa-east-1a], prices: prices.csv, spotDiscount: 0.6",
        "name,price\nm5.large,0.192",
    );
    assert_eq!(prices(&cloud, "on-demand"), [(0.192, false), (0.17, true)]);
    assert_eq!(prices(&cloud, "spot")[0], (0.0768, true));
    assert_eq!(cloud.foreign_prices, None);
}

#[test]
fn spot_prices_take_a_spreadsheets_dates_and_no_monthly_price() {
    let file = "name,price,timestamp\nm5.large,0.05,3/13/2026 7:00\nm5.large,0.04,3/2/2026 7:00";
    assert_eq!(prices(&cloud("spotPrices: prices.csv", file), "spot")[0], (0.05, false));
    let error = load("spotPrices: prices.csv", "name,price\nm5.large,29.93").unwrap_err();
    assert!(error.to_string().contains("by the hour"), "{error}");
}
