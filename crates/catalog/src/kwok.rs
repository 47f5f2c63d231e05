//! Upstream's kwok instance types, rewritten as flavors.

use std::collections::HashMap;

use churnlab_documents::Result;
use churnlab_documents::tree::{Content, Node};
use churnlab_k8s::labels::{ARCH, CAPACITY_TYPE, OS, ZONE};

use crate::name_of;

/// Upstream lists a type once for each system and architecture. This keeps the most usual, and says so.
pub(crate) fn one_platform_each(entries: &[Node]) -> (Vec<&Node>, Option<String>) {
    let rarity = |entry: &Node| {
        let system = entry.items_of("operatingSystems").first().and_then(Node::as_str);
        let architecture = entry.get("architecture").and_then(Node::as_str);
        (system.is_some_and(|it| it != "linux"), architecture == Some("i386"))
    };
    let mut least = HashMap::new();
    for entry in entries {
        let least = least.entry(name_of(entry)).or_insert((true, true));
        *least = rarity(entry).min(*least);
    }
    let (kept, others): (Vec<_>, Vec<_>) =
        entries.iter().partition(|entry| rarity(entry) == least[name_of(entry)]);
    let notice = others.first().map(|first| {
        format!(
            "{}: where a type is listed for several platforms, only 64-bit Linux is offered",
            first.at.origin()
        )
    });
    (kept, notice)
}

/// None if no offering of it is available.
pub(crate) fn convert(instance_type: &Node) -> Result<Option<Node>> {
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
    // EC2's name for it, which no pool would ask for.
    if let Some(written) =
        instance_type.get("architecture").filter(|it| it.as_str() == Some("x86_64"))
    {
        flavor.set(&["labels", ARCH], Node::text_at(&written.at, "amd64"));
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
    flavor.set(
        &["offerings"],
        Node { at: flavor.at.clone(), content: Content::List(offerings.into()) },
    );
    Ok(Some(flavor))
}

fn offering(written: &Node) -> Node {
    let mut offering = Node::map_at(&written.at);
    for key in ["price", "zone", "capacityType"] {
        if let Some(value) = field(written, key) {
            offering.set(&[key], value.clone());
        }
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
