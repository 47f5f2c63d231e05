//! What EC2 says of its instances. Whether one still runs is the ledger's to say.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use churnlab_catalog::{Flavor, zone_id};
use churnlab_k8s::labels::Labels;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::reservations;
use super::templates::Template;
use super::wire::{
    Refusal, Reply, filter, filters, id_of, page, passes_tag_filters, tag_set, tags, texts,
};
use crate::ledger::Ledger;

#[derive(Clone, Default)]
pub(super) struct Instances {
    by_id: BTreeMap<String, Instance>,
    /// The reply to each CreateFleet, by the token that makes a retry of it harmless.
    pub(super) fleets: HashMap<String, Value>,
}

#[derive(Clone)]
pub(super) struct Instance {
    pub(super) id: String,
    pub(super) provider_id: String,
    pub(super) flavor: String,
    pub(super) zone: String,
    pub(super) subnet: String,
    pub(super) image: String,
    pub(super) is_spot: bool,
    pub(super) template: Arc<Template>,
    pub(super) tags: Labels,
    pub(super) launched: Timestamp,
    /// In lab time. Until then, EC2 does not know it.
    pub(super) visible_from: Duration,
    /// It fails its status check within this span.
    pub(super) impaired: Option<Range<Timestamp>>,
}

impl Instances {
    /// The id and the private name of the next instance. Ids sort in the order of launch, so paging skips none.
    pub(super) fn next_names(&self) -> (String, String) {
        let serial = self.by_id.len() as u32 + 1;
        let [_, b, c, d] = serial.to_be_bytes();
        (format!("i-{serial:017x}"), format!("ip-10-{b}-{c}-{d}.ec2.internal"))
    }

    pub(super) fn add(&mut self, instance: Instance) {
        self.by_id.insert(instance.id.clone(), instance);
    }

    pub(super) fn by_provider_id(&mut self, provider_id: &str) -> Option<&mut Instance> {
        self.by_id.get_mut(provider_id.rsplit('/').next()?)
    }

    /// One unknown id fails the whole call.
    fn known(&self, ids: &[&str], now: Duration) -> Result<Vec<&Instance>, Refusal> {
        let find = |id: &&str| {
            let visible = self.by_id.get(*id).filter(|it| it.visible_from <= now);
            visible.ok_or_else(|| {
                Refusal::new(
                    "InvalidInstanceID.NotFound",
                    format!("The instance ID '{id}' does not exist"),
                )
            })
        };
        ids.iter().map(find).collect()
    }

    /// Each id with its provider id.
    pub(super) fn provider_ids(
        &self,
        ids: &[&str],
        now: Duration,
    ) -> Result<Vec<(String, String)>, Refusal> {
        Ok(self
            .known(ids, now)?
            .into_iter()
            .map(|it| (it.id.clone(), it.provider_id.clone()))
            .collect())
    }

    pub(super) fn tag(&mut self, request: &Value, now: Duration) -> Reply {
        let ids = texts(&request["ResourceId"]);
        self.known(&ids, now)?;
        for id in ids {
            self.by_id.get_mut(id).into_iter().for_each(|it| it.tags.extend(tags(&request["Tag"])));
        }
        Ok(json!({"return": true}))
    }

    /// The provider asks for each kind of failure in turn, and only the instance's own check ever fails.
    pub(super) fn describe_status(
        &self,
        request: &Value,
        ledger: &Ledger,
        date: Timestamp,
    ) -> Value {
        let is_wanted = |(name, _): (&str, _)| name == "instance-status.status";
        let running = self.by_id.values().filter(|it| it.state(ledger) == "running");
        let failing = running.filter_map(|it| {
            let since = it.impaired.as_ref().filter(|span| span.contains(&date))?.start;
            filters(request).all(is_wanted).then_some((&it.id, since))
        });
        page(request, "instanceStatusSet", 1000, failing, |(id, since)| {
            let check = json!({"name": "reachability", "status": "failed", "impairedSince": since.to_string()});
            json!({"instanceId": id, "instanceStatus": {"status": "impaired", "details": [check]}})
        })
    }

    pub(super) fn describe(
        &self,
        flavors: &[Flavor],
        request: &Value,
        ledger: &Ledger,
        now: Duration,
    ) -> Reply {
        let asked_for = match texts(&request["InstanceId"]) {
            ids if ids.is_empty() => {
                self.by_id.values().filter(|it| it.visible_from <= now).collect()
            }
            ids => self.known(&ids, now)?,
        };
        let states = filter(request, "instance-state-name");
        let found = asked_for.into_iter().filter(|it| {
            states.as_ref().is_none_or(|states| states.contains(&it.state(ledger)))
                && passes_tag_filters(request, &it.tags)
        });
        Ok(page(
            request,
            "reservationSet",
            1000,
            found,
            |it| json!({"instancesSet": [it.record(flavors, ledger)]}),
        ))
    }
}

impl Instance {
    fn state(&self, ledger: &Ledger) -> &'static str {
        match ledger.instance(&self.provider_id) {
            None => "terminated",
            Some(_) if ledger.is_deleting(&self.provider_id) => "shutting-down",
            Some(_) => "running",
        }
    }

    fn record(&self, flavors: &[Flavor], ledger: &Ledger) -> Value {
        let data = &self.template.data;
        // A drift that no node class explains is a change made by hand.
        let by_hand = ledger.has_drifted(&self.provider_id).then(|| id_of("sg", "added by hand"));
        let groups = self.template.security_groups().into_iter().chain(by_hand.as_deref());
        // An instance outlives its reservation, and is then on demand.
        let reservation = self
            .template
            .reservation()
            .filter(|id| reservations::all(flavors).any(|(its, ..)| its == *id));
        let interfaces = self
            .template
            .interfaces()
            .iter()
            .map(|it| json!({"interfaceType": it["InterfaceType"]}));
        json!({
            "instanceId": self.id,
            "instanceType": self.flavor,
            "instanceState": {"name": self.state(ledger)},
            "imageId": self.image,
            "launchTime": self.launched.to_string(),
            "placement": {
                "availabilityZone": self.zone,
                "availabilityZoneId": zone_id(flavors, &self.zone),
                "tenancy": data["Placement"]["Tenancy"],
            },
            "subnetId": self.subnet,
            "groupSet": Value::from_iter(groups.map(|id| json!({"groupId": id}))),
            "networkInterfaceSet": Value::from_iter(interfaces),
            "tagSet": tag_set(&self.tags),
            "spotInstanceRequestId": self.is_spot.then(|| id_of("sir", &self.id)),
            "instanceLifecycle": self.is_spot.then_some("spot").or(data["InstanceMarketOptions"]["MarketType"].as_str()),
            "capacityReservationId": reservation,
            "capacityReservationSpecification": {
                "capacityReservationPreference": data["CapacityReservationSpecification"]["CapacityReservationPreference"],
            },
        })
    }
}
