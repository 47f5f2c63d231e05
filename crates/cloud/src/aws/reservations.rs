//! Capacity reservations, which are the flavors' reserved offerings.

use std::collections::BTreeMap;

use churnlab_catalog::{Flavor, Offering, offerings};
use churnlab_k8s::labels::{AWS_RESERVATION_DEFAULTS, AWS_RESERVATION_ID};
use churnlab_plan::Scope;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::wire::{ACCOUNT_ID, Refusal, Reply, filter, id_of, page, texts};
use crate::ledger::{Stock, Target};

/// Each with its id, which its label may state.
pub(super) fn all(flavors: &[Flavor]) -> impl Iterator<Item = (String, &Flavor, &Offering)> {
    offerings(flavors).filter(|(_, it)| it.count.is_some()).map(|(flavor, it)| {
        let made_up = || id_of("cr", &format!("{} {}", flavor.name, it.zone));
        (it.labels.get(AWS_RESERVATION_ID).cloned().unwrap_or_else(made_up), flavor, it)
    })
}

/// Gives its type, and whether it is interruptible.
fn terms(offering: &Offering) -> [&str; 2] {
    AWS_RESERVATION_DEFAULTS
        .map(|(key, usual)| offering.labels.get(key).map_or(usual, String::as_str))
}

pub(super) fn is_interruptible(flavors: &[Flavor], id: &str) -> bool {
    all(flavors).any(|(its, _, offering)| its == id && terms(offering)[1] == "true")
}

#[derive(Clone, Default)]
pub(super) struct Reservations {
    /// By id.
    ends: BTreeMap<String, Timestamp>,
}

impl Reservations {
    /// Returns whether there is any in the scope.
    pub(super) fn end(&mut self, flavors: &[Flavor], scope: &Scope, end: Timestamp) -> bool {
        let in_scope = all(flavors).filter(|(_, flavor, offering)| {
            Target { flavor: &flavor.name, zone: &offering.zone, ..Target::default() }.is_in(scope)
        });
        let ends = Vec::from_iter(in_scope.map(|(id, ..)| (id, end)));
        let is_any = !ends.is_empty();
        self.ends.extend(ends);
        is_any
    }

    /// Any selector by tags or owner finds them all.
    pub(super) fn describe(
        &self,
        flavors: &[Flavor],
        stock: &Stock,
        request: &Value,
        date: Timestamp,
    ) -> Reply {
        let ids = texts(&request["CapacityReservationId"]);
        if let Some(missing) = ids.iter().find(|id| all(flavors).all(|(its, ..)| its != **id)) {
            let message =
                format!("no reserved offering has the label {AWS_RESERVATION_ID}: {missing}");
            return Err(Refusal::new("InvalidCapacityReservationId.NotFound", message));
        }
        let first =
            |name, usual| filter(request, name).and_then(|it| it.first().copied()).unwrap_or(usual);
        let state = |id: &str| match self.ends.get(id) {
            Some(end) if *end <= date => "expired",
            _ => "active",
        };
        let states = filter(request, "state");
        let found = all(flavors).filter(|(id, ..)| {
            (ids.is_empty() || ids.contains(&id.as_str()))
                && states.as_ref().is_none_or(|states| states.contains(&state(id)))
        });
        Ok(page(request, "capacityReservationSet", 1000, found, |(id, flavor, offering)| {
            let [kind, interruptible] = terms(offering);
            json!({
                "capacityReservationId": id,
                "ownerId": first("owner-id", ACCOUNT_ID),
                "instanceType": flavor.name,
                "instancePlatform": "Linux/UNIX",
                "availabilityZone": offering.zone,
                "totalInstanceCount": offering.count,
                "availableInstanceCount": stock.left(&flavor.name, offering),
                "state": state(&id),
                "endDate": self.ends.get(&id).map(Timestamp::to_string),
                "instanceMatchCriteria": first("instance-match-criteria", "targeted"),
                "reservationType": kind,
                "interruptible": interruptible,
            })
        }))
    }
}
