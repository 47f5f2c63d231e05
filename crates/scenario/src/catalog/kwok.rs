//! Upstream's kwok instance types, rewritten as flavors.

use crate::error::Result;
use crate::labels::{ARCH, CAPACITY_TYPE, OS, ZONE};
use crate::tree::{Content, Node};

/// None if no offering of it is available.
pub(super) fn convert(instance_type: &Node) -> Result<Option<Node>> {
    let mut flavor = Node::map_at(&instance_type.at);
    flavor.set(&["name"], instance_type.need("name")?.clone());
    flavor.set(&["capacity"], instance_type.need("resources")?.clone());
    let labels = [
        (ARCH, instance_type.get("architecture")),
        (OS, instance_type.items_of("operatingSystems").first()),
    ];
    for (key, value) in labels {
        if let Some(value) = value {
            flavor.set(&["labels", key], value.clone());
        }
    }
    let mut offerings = Vec::new();
    for written in instance_type.need("offerings")?.items() {
        if field(written, "available").map(Node::flag).transpose()? != Some(false) {
            offerings.push(offering(written));
        }
    }
    if offerings.is_empty() {
        return Ok(None);
    }
    flavor.set(&["offerings"], Node { at: flavor.at.clone(), content: Content::List(offerings) });
    Ok(Some(flavor))
}

fn offering(written: &Node) -> Node {
    let mut offering = Node::map_at(&written.at);
    if let Some(price) = field(written, "price") {
        offering.set(&["price"], price.clone());
    }
    for requirement in field(written, "requirements").map_or(&[][..], Node::items) {
        let key = match requirement.get("key").and_then(Node::as_str) {
            Some(CAPACITY_TYPE) => "capacityType",
            Some(ZONE) => "zone",
            _ => continue,
        };
        if let Some(value) = requirement.items_of("values").first() {
            offering.set(&[key], value.clone());
        }
    }
    offering
}

/// Go reads JSON keys in any case, and upstream's files use two.
fn field<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    let entry = node.entries().ok()?.find(|entry| entry.key.eq_ignore_ascii_case(key))?;
    Some(&entry.value)
}
