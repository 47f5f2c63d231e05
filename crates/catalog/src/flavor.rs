//! A kind of machine, as it is and as Karpenter is told that it is.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_documents::vocabulary;
use churnlab_k8s::labels::{AWS_TENANCY, AWS_ZONE_ID, CAPACITY_TYPE, FLAVOR, Labels, ZONE};
use churnlab_k8s::{Quantity, Resources, amount};
use serde::{Deserialize, Serialize};

/// A flavor with every default filled in and the `advertise` rule applied. Journals store it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Flavor {
    pub name: String,
    /// Node labels, architecture and operating system included; zone and capacity type come from the offering.
    pub labels: Labels,
    /// What the Node reports.
    pub actual: Figures,
    /// What Karpenter is told.
    pub advertised: Figures,
    pub offerings: Vec<Offering>,
    /// The actual figures were derived, not measured on a real node.
    pub estimated: bool,
    /// The most volumes of one storage driver that a Node can have attached.
    #[serde(default, rename = "attachLimit", skip_serializing_if = "Option::is_none")]
    pub attach_limit: Option<u32>,
    /// Karpenter is told this limit, and otherwise none. Only v1.15 and later have a use for it.
    #[serde(default, rename = "advertisedAttachLimit", skip_serializing_if = "Option::is_none")]
    pub advertised_attach_limit: Option<u32>,
    /// How many pods of a Node can get an address. Those on the host's network need none.
    #[serde(default, rename = "podAddresses", skip_serializing_if = "Option::is_none")]
    pub pod_addresses: Option<u32>,
    /// How many devices a Node publishes for dynamic resource allocation, by driver.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub devices: BTreeMap<String, u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ec2: Option<Ec2Hardware>,
}

impl Flavor {
    /// The names of its devices, by driver.
    pub fn device_names(&self) -> BTreeMap<String, Vec<String>> {
        let names = |count| (0..count).map(|index| format!("device-{index}")).collect();
        self.devices.iter().map(|(driver, count)| (driver.clone(), names(*count))).collect()
    }

    /// A label that the cloud gives a Node of this flavor and offering.
    pub fn node_label<'a>(&'a self, offering: &'a Offering, key: &str) -> Option<&'a str> {
        let value = match key {
            FLAVOR => &self.name,
            ZONE => &offering.zone,
            CAPACITY_TYPE => &offering.capacity_type,
            _ => offering.labels.get(key).or(self.labels.get(key))?,
        };
        Some(value)
    }

    /// The label and its values, if a launch may choose among several. The first is the one that [`Flavor::node_label`] gives.
    pub fn choice(&self) -> Option<(&'static str, &'static [&'static str])> {
        const TENANCIES: &[&str] = &["default", "dedicated"];
        (self.labels.get(AWS_TENANCY)? == TENANCIES[0]).then_some((AWS_TENANCY, TENANCIES))
    }

    /// The values among which a launch may choose, if it may for this label.
    pub fn choices(&self, key: &str) -> Option<&'static [&'static str]> {
        (key == AWS_TENANCY).then(|| self.choice())?.map(|(_, values)| values)
    }

    /// Whether a Node of this flavor and offering can have a value of the label that passes the test.
    pub fn can_have(
        &self,
        offering: &Offering,
        key: &str,
        test: impl Fn(Option<&str>) -> bool,
    ) -> bool {
        match self.choices(key) {
            Some(values) => values.iter().any(|value| test(Some(value))),
            None => test(self.node_label(offering, key)),
        }
    }

    /// Every [`Flavor::node_label`].
    pub fn node_labels(&self, offering: &Offering) -> Labels {
        let own = self.labels.keys().chain(offering.labels.keys()).map(String::as_str);
        let keys = own.chain([FLAVOR, ZONE, CAPACITY_TYPE]);
        keys.filter_map(|key| Some((key.to_owned(), self.node_label(offering, key)?.to_owned())))
            .collect()
    }
}

pub fn offerings<'a>(
    flavors: impl IntoIterator<Item = &'a Flavor>,
) -> impl Iterator<Item = (&'a Flavor, &'a Offering)> {
    flavors.into_iter().flat_map(|flavor| flavor.offerings.iter().map(move |it| (flavor, it)))
}

/// Lists the zones in which any of them is sold, in order.
pub fn zones(flavors: &[Flavor]) -> Vec<&str> {
    Vec::from_iter(BTreeSet::from_iter(offerings(flavors).map(|(_, it)| it.zone.as_str())))
}

/// A zone that has no id of AWS's goes by its name.
pub fn zone_id<'a>(flavors: &'a [Flavor], zone: &'a str) -> &'a str {
    let mut there = offerings(flavors).filter(|(_, offering)| offering.zone == zone);
    there.find_map(|(_, offering)| offering.labels.get(AWS_ZONE_ID)).map_or(zone, String::as_str)
}

/// What the AWS provider needs to know of an instance type, beyond its labels and capacity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ec2Hardware {
    /// On the first network card.
    pub interfaces: u32,
    /// Of each interface.
    pub addresses: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instance_store: Option<Quantity>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub enclaves: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub nested_virtualization: bool,
}

impl Ec2Hardware {
    /// Without prefix delegation. Each interface keeps one address for itself.
    pub fn pod_addresses(self) -> u32 {
        self.interfaces.saturating_mul(self.addresses.saturating_sub(1))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figures {
    pub capacity: Resources,
    pub allocatable: Resources,
}

impl Figures {
    /// Changes the capacity, and keeps the reserve.
    pub fn set_memory(&mut self, capacity: Quantity) {
        let reserve = amount(&self.capacity, "memory") - amount(&self.allocatable, "memory");
        self.capacity.insert("memory".to_owned(), capacity);
        self.allocatable.insert("memory".to_owned(), (capacity - reserve).max(Quantity::ZERO));
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Offering {
    pub zone: String,
    /// `on-demand`, `spot` or `reserved`.
    pub capacity_type: String,
    /// Per hour.
    pub price: f64,
    /// How many instances a reservation holds. None for the other capacity types.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    /// Node labels that go with the offering, such as the id of its zone.
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    /// The price was derived, not quoted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
}

vocabulary!(CapacityType, "capacity type", {
    "on-demand" => OnDemand,
    "spot" => Spot,
    "reserved" => Reserved,
});
