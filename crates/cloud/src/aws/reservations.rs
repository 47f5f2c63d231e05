//! Capacity reservations, which are the flavors' reserved offerings.

use churnlab_catalog::{Flavor, Offering};
use churnlab_k8s::labels::{AWS_RESERVATION_DEFAULTS, AWS_RESERVATION_ID};
use serde_json::{Value, json};

use super::market::offerings;
use super::wire::{ACCOUNT_ID, Refusal, Reply, filter, id_of, page, texts};
use crate::ledger::Stock;

/// Each with its id, which its label may state.
pub(super) fn all(flavors: &[Flavor]) -> impl Iterator<Item = (String, &Flavor, &Offering)> {
    offerings(flavors).filter(|(_, it)| it.count.is_some()).map(|(flavor, it)| {
        let made_up = || id_of("cr", &format!("{} {}", flavor.name, it.zone));
        (it.labels.get(AWS_RESERVATION_ID).cloned().unwrap_or_else(made_up), flavor, it)
    })
}

/// Any selector by tags or owner finds them all.
pub(super) fn describe(flavors: &[Flavor], stock: &Stock, request: &Value) -> Reply {
    let ids = texts(&request["CapacityReservationId"]);
    if let Some(missing) = ids.iter().find(|id| all(flavors).all(|(its, ..)| its != **id)) {
        let message = format!("no reserved offering has the label {AWS_RESERVATION_ID}: {missing}");
        return Err(Refusal::new("InvalidCapacityReservationId.NotFound", message));
    }
    let first =
        |name, usual| filter(request, name).and_then(|it| it.first().copied()).unwrap_or(usual);
    let found = all(flavors).filter(|(id, ..)| ids.is_empty() || ids.contains(&id.as_str()));
    Ok(page(request, "capacityReservationSet", 1000, found, |(id, flavor, offering)| {
        let [kind, interruptible] = AWS_RESERVATION_DEFAULTS
            .map(|(key, usual)| offering.labels.get(key).map_or(usual, String::as_str));
        json!({
            "capacityReservationId": id,
            "ownerId": first("owner-id", ACCOUNT_ID),
            "instanceType": flavor.name,
            "instancePlatform": "Linux/UNIX",
            "availabilityZone": offering.zone,
            "totalInstanceCount": offering.count,
            "availableInstanceCount": stock.left(&flavor.name, offering),
            "state": "active",
            "instanceMatchCriteria": first("instance-match-criteria", "targeted"),
            "reservationType": kind,
            "interruptible": interruptible,
        })
    }))
}
