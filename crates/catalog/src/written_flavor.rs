//! Reads one flavor and fills in its defaults.

use std::collections::BTreeMap;

use churnlab_documents::tree::{Entry, Node};
use churnlab_documents::word::Word;
use churnlab_documents::{Error, Result, limits};
use churnlab_k8s::labels::{ARCH, Labels, OS};
use churnlab_k8s::{Quantity, Resources, amount};

use crate::advertise::{Advertise, Nominal};
use crate::flavor::CapacityType;
use crate::keys::{self, AddressLimit, Architecture};
use crate::market::Market;
use crate::reserve::{Reserve, mebibytes};
use crate::{Ec2Hardware, Figures, Flavor, Offering};

pub fn read_flavor(node: &Node, market: &Market, rule: Advertise) -> Result<Flavor> {
    node.check(&keys::FLAVOR)?;
    if let Some(from) = node.get("from") {
        return Err(from.error("`from` is for a scenario's flavors, not a catalog's"));
    }
    let name = node.need("name")?.name()?;
    let nominal = node.read("nominal", nominal)?;
    let actual = actual(node, nominal)?;
    let listed = node.read("advertised", |block| advertised(block, &actual))?;
    let advertised = rule.apply(&actual, listed, nominal).ok_or_else(|| {
        node.error(format!("`advertise: {}` needs the size of `{name}` as sold", rule.word()))
            .help("add nominal: {vcpu: ..., memoryGB: ...}")
    })?;
    let ec2 = node.read("ec2", hardware)?;
    let mut flavor = Flavor {
        name,
        labels: labels(node)?,
        actual,
        advertised,
        offerings: offerings(node, &market.zones)?,
        estimated: node.read("estimated", Node::flag)?.unwrap_or(false),
        attach_limit: node.read("attachLimit", Node::whole)?,
        advertised_attach_limit: node
            .find(&["advertised", "attachLimit"])
            .map(Node::whole)
            .transpose()?,
        pod_addresses: node.read("podAddresses", |limit| pod_addresses(limit, node, ec2))?,
        devices: node.read("devices", devices)?.unwrap_or_default(),
        ec2,
    };
    let is_sold_as_spot = node.read("soldAsSpot", Node::flag)?.unwrap_or(true);
    market.pricing.apply(market.list.as_deref(), &mut flavor);
    market.price_spot(&mut flavor, is_sold_as_spot && node.items_of("offerings").is_empty());
    if flavor.offerings.len() > limits::OFFERINGS {
        return Err(too_many_offerings(node));
    }
    market.label(&mut flavor);
    Ok(flavor)
}

fn devices(node: &Node) -> Result<BTreeMap<String, u32>> {
    /// Kubernetes allows no more in one ResourceSlice.
    const MOST: u32 = 128;
    let read = |entry: &Entry| match entry.value.positive()? {
        count @ ..=MOST => Ok((entry.key_node().name()?, count)),
        _ => Err(entry.value.error(format!("over the limit of {MOST} devices of one driver"))),
    };
    node.entries()?.map(read).collect()
}

fn hardware(node: &Node) -> Result<Ec2Hardware> {
    node.check(&keys::EC2)?;
    Ok(Ec2Hardware {
        interfaces: node.need("interfaces")?.positive()?,
        addresses: node.need("addresses")?.positive()?,
        instance_store: node.read("instanceStore", |size| size.quantity("ephemeral-storage"))?,
        enclaves: node.read("enclaves", Node::flag)?.unwrap_or(false),
        nested_virtualization: node.read("nestedVirtualization", Node::flag)?.unwrap_or(false),
    })
}

fn pod_addresses(limit: &Node, flavor: &Node, hardware: Option<Ec2Hardware>) -> Result<u32> {
    if limit.word::<AddressLimit>().is_err() {
        return limit.whole().map_err(|_| limit.expected("a whole number, or `interfaces`"));
    }
    hardware.map(Ec2Hardware::pod_addresses).ok_or_else(|| {
        limit
            .error(format!("the network interfaces of `{}` are not known", super::name_of(flavor)))
            .help("use `catalog: ec2`, or give a number")
    })
}

fn too_many_offerings(flavor: &Node) -> Error {
    flavor.error(format!("over the limit of {} offerings", limits::OFFERINGS))
}

fn actual(node: &Node, nominal: Option<Nominal>) -> Result<Figures> {
    let written = node.need("capacity")?;
    let mut capacity = sizes(written)?;
    written.need("cpu")?;
    written.need("memory")?;
    capacity.entry("pods".to_owned()).or_insert(Quantity::from_units(110));
    let reserve = node.read("reserve", Node::word::<Reserve>)?;
    let defaults = reserve.map_or_else(
        || capacity.clone(),
        |rule| match nominal {
            Some(sold) if rule == Reserve::AzureProvider => {
                rule.allocatable_as(&capacity, &sold.resources())
            }
            _ => rule.allocatable(&capacity),
        },
    );
    Ok(Figures { allocatable: allocatable(node, &capacity, defaults)?, capacity })
}

fn advertised(block: &Node, actual: &Figures) -> Result<Figures> {
    block.check(&keys::FIGURES)?;
    let mut capacity = actual.capacity.clone();
    capacity.extend(block.read("capacity", sizes)?.unwrap_or_default());
    let mut defaults = capacity.clone();
    for (name, default) in &mut defaults {
        *default = actual.allocatable.get(name).map_or(*default, |real| *real.min(default));
    }
    Ok(Figures { allocatable: allocatable(block, &capacity, defaults)?, capacity })
}

fn allocatable(parent: &Node, capacity: &Resources, mut defaults: Resources) -> Result<Resources> {
    let Some(written) = parent.get("allocatable") else { return Ok(defaults) };
    for (name, quantity) in sizes(written)? {
        let most = amount(capacity, &name);
        if quantity > most {
            let message =
                format!("allocatable {name} of {quantity} is above its capacity of {most}");
            return Err(written.need(&name)?.error(message));
        }
        defaults.insert(name, quantity);
    }
    Ok(defaults)
}

fn sizes(node: &Node) -> Result<Resources> {
    let resources = node.resources()?;
    for name in ["memory", "ephemeral-storage"] {
        let size = amount(&resources, name);
        if size > Quantity::ZERO && size < mebibytes(1) {
            let error = node.need(name)?.error(format!("this {name} is {} bytes", size.as_f64()));
            return Err(error.help("give it a unit, such as Mi or Gi"));
        }
    }
    for (name, count) in &resources {
        if (name == "pods" || name.contains('/')) && count.millis() % 1000 != 0 {
            return Err(node.need(name)?.expected("a whole number, with no mark for thousands"));
        }
    }
    Ok(resources)
}

fn nominal(node: &Node) -> Result<Nominal> {
    node.check(&keys::NOMINAL)?;
    Ok(Nominal {
        vcpu: node.need("vcpu")?.positive()?,
        memory_gb: node.need("memoryGB")?.positive()?,
    })
}

fn labels(node: &Node) -> Result<Labels> {
    let mut labels = node.read("labels", Node::labels)?.unwrap_or_default();
    if let Some(architecture) = node.read("arch", Node::word::<Architecture>)? {
        labels.insert(ARCH.to_owned(), architecture.word().to_owned());
    }
    for (key, default) in [(ARCH, "amd64"), (OS, "linux")] {
        let value = labels.entry(key.to_owned()).or_insert_with(|| default.to_owned());
        if value.contains(char::is_uppercase) {
            let written = node.find(&["labels", key]).unwrap_or(node);
            return Err(written.expected(&format!("a name in lower case, such as {default}")));
        }
    }
    Ok(labels)
}

/// Some providers offer a size that belongs to no zone with an empty one.
fn zone(node: &Node) -> Result<String> {
    if node.as_str() == Some("") { Ok(String::new()) } else { node.name() }
}

fn offerings(node: &Node, default_zones: &[String]) -> Result<Vec<Offering>> {
    let own_zones = node.each("zones", zone)?;
    let zones = if own_zones.is_empty() { default_zones } else { &own_zones };
    let mut offerings: Vec<Offering> = Vec::new();
    let mut add = |zones: &[String], capacity_type: CapacityType, price: &Node, details: &Node| {
        for zone in zones {
            let count = reservation_size(capacity_type, details)?;
            let capacity_type = capacity_type.word().to_owned();
            if offerings
                .iter()
                .any(|seen| seen.zone == *zone && seen.capacity_type == capacity_type)
            {
                return Err(price.error(format!("{capacity_type} in {zone} is offered twice")));
            }
            if offerings.len() == limits::OFFERINGS {
                return Err(too_many_offerings(node));
            }
            offerings.push(Offering {
                zone: zone.clone(),
                capacity_type,
                price: price.number()?,
                count,
                labels: details.read("labels", Node::labels)?.unwrap_or_default(),
                estimated: details.read("estimated", Node::flag)?.unwrap_or(false),
            });
        }
        Ok(())
    };
    let plain = Node::map_at(&node.at);
    if node.items_of("offerings").is_empty() {
        add(zones, CapacityType::OnDemand, node.need("price")?, &plain)?;
    }
    for offering in node.items_of("offerings") {
        offering.check(&keys::OFFERING)?;
        let zone = offering.read("zone", zone)?.map(|zone| vec![zone]);
        let capacity_type =
            offering.read("capacityType", Node::word)?.unwrap_or(CapacityType::OnDemand);
        let price = offering.need("price").or_else(|missing| node.get("price").ok_or(missing))?;
        // One in each zone would multiply a reservation's count.
        let usual = if capacity_type == CapacityType::Reserved { &zones[..1] } else { zones };
        add(zone.as_deref().unwrap_or(usual), capacity_type, price, offering)?;
    }
    if let Some(price) = node.get("spotPrice") {
        add(zones, CapacityType::Spot, price, &plain)?;
    }
    Ok(offerings)
}

fn reservation_size(capacity_type: CapacityType, offering: &Node) -> Result<Option<u32>> {
    match (capacity_type, offering.get("count")) {
        (CapacityType::Reserved, _) => offering.need("count")?.whole().map(Some),
        (_, Some(count)) => Err(count.error("`count` needs `capacityType: reserved`")),
        (_, None) => Ok(None),
    }
}
