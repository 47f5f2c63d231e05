//! Reserved offerings: what is left of each, and the label by which Karpenter tells them apart.

use std::collections::BTreeMap;

use churnlab_journal::Instance;
use churnlab_scenario::{Labels, Offering};
use sha2::{Digest, Sha256};

pub(super) const RESERVATION_LABEL: &str = "churnlab.io/reservation";

/// How many instances each reservation holds, by flavor and zone.
#[derive(Default)]
pub(super) struct Reservations(BTreeMap<(String, String), u32>);

impl Reservations {
    /// Counts an instance in or out, and says whether it is a reserved one.
    pub(super) fn count(&mut self, instance: &Instance, change: i32) -> bool {
        let is_reserved = instance.capacity_type == "reserved";
        if is_reserved {
            let held = self.0.entry((instance.flavor.clone(), instance.zone.clone())).or_default();
            *held = held.saturating_add_signed(change);
        }
        is_reserved
    }

    /// None for an offering that is not reserved.
    pub(super) fn left(&self, flavor: &str, offering: &Offering) -> Option<u32> {
        let count = offering.count?;
        let held = self.0.get(&(flavor.to_owned(), offering.zone.clone()));
        Some(count.saturating_sub(held.copied().unwrap_or_default()))
    }
}

/// The labels that a Node gets from its offering.
pub(super) fn labels_of(flavor: &str, offering: &Offering) -> Labels {
    let mut labels = offering.labels.clone();
    if offering.count.is_some() {
        // Both names together may be too long for a label.
        let id = format!("r-{:.12x}", Sha256::digest(format!("{flavor}/{}", offering.zone)));
        labels.insert(RESERVATION_LABEL.to_owned(), id);
    }
    labels
}
