//! The zones and reservations that a dump shows.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_catalog::Offering;
use churnlab_k8s::labels::{AWS_ZONE_ID, CAPACITY_TYPE, Labels, POOL, ZONE};

use crate::dump::Dump;

use crate::notes::Notes;
use crate::workloads::Workloads;

pub(super) const RESERVED: &str = "reserved";

/// The values of a label that machines have, or that pools name.
pub(super) fn values_of<'a>(dump: &'a Dump, key: &'a str) -> impl Iterator<Item = &'a str> {
    let rules = dump.pools.values().flat_map(|pool| pool.requirements());
    let rules = rules.filter(move |rule| rule.key == key && rule.operator == "In");
    let named = rules.flat_map(|rule| &rule.values).map(String::as_str);
    dump.machines().filter_map(|machine| machine.label(key)).chain(named)
}

pub(super) fn zones(dump: &Dump, workloads: &Workloads<'_>, notes: &mut Notes) -> BTreeSet<String> {
    let zoned = ["PersistentVolume", "StorageClass", "EC2NodeClass"]
        .into_iter()
        .flat_map(|kind| dump.all(kind));
    let of_others = zoned.flat_map(|object| &object.facts.zones).cloned();
    let mut zones: BTreeSet<_> =
        values_of(dump, ZONE).map(str::to_owned).chain(of_others).collect();
    // Where nothing runs, a zone that a pod asks for is more likely unlisted than missing.
    if dump.machines().next().is_none() {
        zones.extend(workloads.all.values().flat_map(|it| &it.node_keys.zones).cloned());
    }
    notes.say("Every flavor is taken to be on offer in every zone");
    zones
}

/// By zone. Accounts differ in them.
pub(super) fn zone_ids(dump: &Dump) -> Labels {
    let of_machines = dump.machines().filter_map(|it| it.label(ZONE).zip(it.label(AWS_ZONE_ID)));
    let of_subnets = dump.all("EC2NodeClass").flat_map(|class| class.facts.zone_ids.clone());
    of_subnets.chain(of_machines.map(|(zone, id)| (zone.to_owned(), id.to_owned()))).collect()
}

/// By flavor. They are paid for whether or not they are used, so a launch costs nothing.
pub(super) fn reservations<'a>(
    dump: &'a Dump,
    notes: &mut Notes,
) -> BTreeMap<&'a str, Vec<Offering>> {
    let mut all: BTreeMap<_, Vec<Offering>> = BTreeMap::new();
    for node in dump
        .all("Node")
        .filter(|it| it.label(POOL).is_some() && it.label(CAPACITY_TYPE) == Some(RESERVED))
    {
        let Some((flavor, zone)) = node.flavor().zip(node.label(ZONE)) else { continue };
        notes.about(
            "The reservations of these flavors are taken to hold just the nodes that run in them",
            flavor,
        );
        let offerings = all.entry(flavor).or_default();
        if let Some(offering) = offerings.iter_mut().find(|it| it.zone == zone) {
            offering.count = offering.count.map(|count| count + 1);
            continue;
        }
        let mut labels = node.labels();
        labels.retain(|key, _| key.contains("/capacity-reservation-"));
        offerings.push(Offering {
            zone: zone.to_owned(),
            capacity_type: RESERVED.to_owned(),
            count: Some(1),
            labels,
            ..Offering::default()
        });
    }
    all
}
