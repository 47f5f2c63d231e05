//! Subnets and security groups. One that no dumped class shows exists as soon as a selector asks for it.

use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_catalog::account::{Inventory, Resource, stated_zones};
use churnlab_catalog::{Flavor, zone_id, zones};
use churnlab_k8s::labels::Labels;
use churnlab_plan::{AwsEffect, Effect, Fault};
use serde_json::{Value, json};

use super::wire::{filter, id_of, page, wanted_tags};
use crate::ledger::{Ledger, Target};

/// Of a /18, which no run fills.
const FREE_ADDRESSES: u32 = 16_379;

#[derive(Clone, Default)]
pub(super) struct Network {
    zone_by_subnet: BTreeMap<String, String>,
    dumped: Inventory,
    /// How many subnets were given a zone by their turn.
    dealt: usize,
}

impl Network {
    pub(super) fn new(dumped: Inventory) -> Self {
        let subnets = dumped.listed(Resource::Subnet);
        let zone_by_subnet =
            subnets.map(|subnet| (subnet.id.clone(), subnet.zone.clone())).collect();
        Self { zone_by_subnet, dumped, dealt: 0 }
    }

    pub(super) fn restore(&mut self, saved: Self) {
        self.zone_by_subnet.extend(saved.zone_by_subnet);
        self.dealt = saved.dealt;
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
        let zones = zones(flavors);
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
            let stated = stated_zones(&json!({"id": id}), zones);
            let zone = stated.first().or_else(|| {
                self.dealt += 1;
                zones.iter().cycle().nth(self.dealt - 1)
            });
            zone.copied().unwrap_or_default().to_owned()
        });
        id.to_owned()
    }

    /// One in each zone, or in those that the tags' values hold.
    fn tagged(&mut self, tags: &Labels, zones: &[&str]) -> Vec<String> {
        let term = json!({"tags": tags});
        let dumped = self.dumped.found_by(Resource::Subnet, &term);
        if !dumped.is_empty() {
            return dumped.into_iter().map(|subnet| subnet.id.clone()).collect();
        }
        let stated = stated_zones(&term, zones);
        let subnets = if stated.is_empty() { zones } else { &stated }.iter().map(|zone| {
            let id = id_of("subnet", &format!("{tags:?} {zone}"));
            self.zone_by_subnet.insert(id.clone(), (*zone).to_owned());
            id
        });
        subnets.collect()
    }

    pub(super) fn describe_groups(&self, request: &Value) -> Value {
        let found_by = |term: Value, made_up: (String, &str)| -> Vec<_> {
            let dumped = self.dumped.found_by(Resource::SecurityGroup, &term);
            if dumped.is_empty() {
                return vec![(made_up.0, made_up.1.to_owned())];
            }
            dumped.into_iter().map(|group| (group.id.clone(), group.name.clone())).collect()
        };
        let by_id = |id: &str| found_by(json!({"id": id}), (id.to_owned(), id));
        let by_name = |name: &str| found_by(json!({"name": name}), (id_of("sg", name), name));
        let groups = match (filter(request, "group-id"), filter(request, "group-name")) {
            (Some(ids), _) => ids.into_iter().flat_map(by_id).collect(),
            (None, Some(names)) => names.into_iter().flat_map(by_name).collect(),
            (None, None) => {
                let tags = wanted_tags(request);
                found_by(json!({"tags": tags}), (id_of("sg", &format!("{tags:?}")), "tagged"))
            }
        };
        let describe = |(id, name)| json!({"groupId": id, "groupName": name});
        page(request, "securityGroupInfo", 1000, groups, describe)
    }
}

pub(super) fn exhausts(fault: &Fault, subnet: &str) -> bool {
    matches!(&fault.effect, Effect::Aws(AwsEffect::SubnetExhausted { subnets })
        if subnets.is_empty() || subnets.iter().any(|it| it == subnet))
}
