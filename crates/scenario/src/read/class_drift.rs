//! Whether a change of a node class drifts its nodes under the lab's model. The rules are those of the AWS provider's `drift.go`.

use std::collections::BTreeSet;

use churnlab_catalog::account::{Hardware, Inventory, Resource, as_text, items};
use serde_json::{Value, json};

pub(super) const RESERVATIONS: &str = "capacityReservationSelectorTerms";
/// The provider leaves these out of a class's hash, as it does the selectors.
const UNHASHED: [&str; 2] = [RESERVATIONS, "ipPrefixCount"];
/// The CRD fills these in.
const USUAL_METADATA_OPTIONS: [(&str, &str); 4] = [
    ("httpEndpoint", "enabled"),
    ("httpProtocolIPv6", "disabled"),
    ("httpPutResponseHopLimit", "1"),
    ("httpTokens", "required"),
];

/// A node of the layout.
pub(super) struct Running {
    pub(super) pool: String,
    pub(super) flavor: String,
    pub(super) zone: Option<String>,
    pub(super) hardware: Hardware,
    pub(super) is_reserved: bool,
}

/// Whether the nodes that were launched under `before` stay under `after`. `running` has those that the layout shows.
pub(super) fn keeps_nodes(
    inventory: &Inventory,
    before: &Value,
    after: &Value,
    running: &[&Running],
) -> bool {
    let ids = |resource, spec| -> BTreeSet<_> {
        inventory.found(resource, spec).into_iter().map(|found| found.id).collect()
    };
    let keeps_image =
        |hardware| inventory.image_for(before, hardware) == inventory.image_for(after, hardware);
    let keeps_images = match running {
        [] => {
            let mut had = Hardware::PLAIN
                .into_iter()
                .filter(|hardware| inventory.image_for(before, *hardware).is_some())
                .peekable();
            had.peek().is_none() || had.any(keeps_image)
        }
        nodes => nodes.iter().all(|node| keeps_image(node.hardware)),
    };
    let subnets = ids(Resource::Subnet, after);
    let may_be_used = |zone: &String| {
        zone.is_empty()
            || running.is_empty()
            || running.iter().any(|node| node.zone.as_ref().is_none_or(|own| own == zone))
    };
    let keeps_subnets = (inventory.found(Resource::Subnet, before).iter())
        .all(|subnet| subnets.contains(&subnet.id) || !may_be_used(&subnet.zone));
    let keeps_reservations =
        items(&before[RESERVATIONS]).iter().all(|term| items(&after[RESERVATIONS]).contains(term))
            || !running.is_empty() && running.iter().all(|node| !node.is_reserved);
    hashed(before) == hashed(after)
        && ids(Resource::SecurityGroup, before) == ids(Resource::SecurityGroup, after)
        && keeps_images
        && keeps_subnets
        && keeps_reservations
}

/// What the provider's hash of a class covers.
fn hashed(spec: &Value) -> Value {
    let mut hashed = as_text(spec);
    let alias =
        items(&spec[Resource::Image.selector()]).iter().find_map(|term| term["alias"].as_str());
    let family = spec["amiFamily"].as_str().or(alias.and_then(|alias| alias.split('@').next()));
    let Some(fields) = hashed.as_object_mut() else { return hashed };
    fields.retain(|key, _| {
        !UNHASHED.contains(&key.as_str())
            && Resource::ALL.iter().all(|resource| resource.selector() != key)
    });
    fields.insert("amiFamily".to_owned(), json!(family.map(str::to_lowercase)));
    if let Some(options) = fields.entry("metadataOptions").or_insert(json!({})).as_object_mut() {
        for (key, usual) in USUAL_METADATA_OPTIONS {
            options.entry(key).or_insert(usual.into());
        }
    }
    // It takes lists as sets.
    for list in fields.values_mut().filter_map(Value::as_array_mut) {
        list.sort_by_cached_key(Value::to_string);
    }
    hashed
}
