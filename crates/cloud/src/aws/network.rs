//! Subnets and security groups. Each exists as soon as a selector asks for it.

use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_scenario::{AwsEffect, Effect, Fault, Flavor, Labels};
use serde::Deserialize;
use serde_json::{Value, json};

use super::market::{zone_id, zones};
use super::wire::{filter, id_of, items, page, text, wanted_tags};
use crate::ledger::{Ledger, Target};

/// Of a /18, which no run fills.
const FREE_ADDRESSES: u32 = 16_379;

#[derive(Default)]
pub(super) struct Network {
    zone_by_subnet: BTreeMap<String, String>,
    /// The subnets that a dumped class's `status` shows for its selector.
    dumped: BTreeMap<Labels, Vec<String>>,
    /// How many subnets were given a zone by their turn.
    dealt: usize,
}

impl Network {
    pub(super) fn new(classes: &[&Value]) -> Self {
        let mut network = Self::default();
        for class in classes {
            let found = items(&class["status"]["subnets"]).iter();
            let found = Vec::from_iter(
                found.map(|it| (text(&it["id"]).to_owned(), text(&it["zone"]).to_owned())),
            );
            for term in
                items(&class["spec"]["subnetSelectorTerms"]).iter().filter(|_| !found.is_empty())
            {
                let ids = found.iter().map(|(id, _)| id.clone()).collect();
                network.dumped.extend(Labels::deserialize(&term["tags"]).map(|tags| (tags, ids)));
            }
            network.zone_by_subnet.extend(found);
        }
        network
    }

    pub(super) fn zone_of(&self, subnet: &str) -> Option<&str> {
        self.zone_by_subnet.get(subnet).map(String::as_str)
    }

    pub(super) fn describe_subnets(
        &mut self,
        flavors: &[Flavor],
        request: &Value,
        ledger: &mut Ledger,
        now: Duration,
    ) -> Value {
        let zones = Vec::from_iter(zones(flavors));
        let ids = match filter(request, "subnet-id") {
            Some(ids) => ids.into_iter().map(|id| self.named(id, &zones)).collect(),
            None => self.tagged(&wanted_tags(request), &zones),
        };
        page(request, "subnetSet", 1000, ids, |id| {
            let zone = self.zone_of(&id).unwrap_or_default();
            let is_full =
                ledger.is_under(Target { zone, ..Target::default() }, now, |it| exhausts(it, &id));
            json!({
                "subnetId": id,
                "vpcId": id_of("vpc", ""),
                "availabilityZone": zone,
                "availabilityZoneId": zone_id(flavors, zone),
                "availableIpAddressCount": if is_full { 0 } else { FREE_ADDRESSES },
            })
        })
    }

    /// It is in the zone that its id holds, or else in the next one in turn.
    fn named(&mut self, id: &str, zones: &[&str]) -> String {
        self.zone_by_subnet.entry(id.to_owned()).or_insert_with(|| {
            let stated = zones.iter().find(|zone| id.contains(**zone));
            let zone = stated.or_else(|| {
                self.dealt += 1;
                zones.iter().cycle().nth(self.dealt - 1)
            });
            zone.copied().unwrap_or_default().to_owned()
        });
        id.to_owned()
    }

    /// One in each zone, or in those that the tags' values hold.
    fn tagged(&mut self, tags: &Labels, zones: &[&str]) -> Vec<String> {
        if let Some(dumped) = self.dumped.get(tags) {
            return dumped.clone();
        }
        let is_stated = |zone: &str| tags.values().any(|value| value.contains(zone));
        let is_narrow = zones.iter().any(|zone| is_stated(zone));
        let subnets = zones.iter().filter(|zone| !is_narrow || is_stated(zone)).map(|zone| {
            let id = id_of("subnet", &format!("{tags:?} {zone}"));
            self.zone_by_subnet.insert(id.clone(), (*zone).to_owned());
            id
        });
        subnets.collect()
    }
}

pub(super) fn describe_groups(request: &Value) -> Value {
    let by_name = |name: &str| (id_of("sg", name), name.to_owned());
    let groups = match (filter(request, "group-id"), filter(request, "group-name")) {
        (Some(ids), _) => ids.into_iter().map(|id| (id.to_owned(), id.to_owned())).collect(),
        (None, Some(names)) => names.into_iter().map(by_name).collect(),
        (None, None) => {
            vec![(id_of("sg", &format!("{:?}", wanted_tags(request))), "tagged".to_owned())]
        }
    };
    page(
        request,
        "securityGroupInfo",
        1000,
        groups,
        |(id, name)| json!({"groupId": id, "groupName": name}),
    )
}

pub(super) fn exhausts(fault: &Fault, subnet: &str) -> bool {
    matches!(&fault.effect, Effect::Aws(AwsEffect::SubnetExhausted { subnets })
        if subnets.is_empty() || subnets.iter().any(|it| it == subnet))
}
