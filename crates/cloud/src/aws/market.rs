//! Where the flavors are sold.

use std::collections::BTreeSet;

use churnlab_catalog::{Flavor, Offering};
use churnlab_k8s::labels::AWS_ZONE_ID;

pub(super) fn offerings(flavors: &[Flavor]) -> impl Iterator<Item = (&Flavor, &Offering)> {
    flavors.iter().flat_map(|flavor| flavor.offerings.iter().map(move |it| (flavor, it)))
}

pub(super) fn zones(flavors: &[Flavor]) -> BTreeSet<&str> {
    offerings(flavors).map(|(_, offering)| offering.zone.as_str()).collect()
}

pub(super) fn zone_id<'a>(flavors: &'a [Flavor], zone: &'a str) -> &'a str {
    let mut there = offerings(flavors).filter(|(_, offering)| offering.zone == zone);
    there.find_map(|(_, offering)| offering.labels.get(AWS_ZONE_ID)).map_or(zone, String::as_str)
}
