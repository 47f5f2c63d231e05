//! The ways that a scenario points at things: `Kind/name`, selections and globs.

use churnlab_catalog::Offering;
use churnlab_documents::Result;
use churnlab_documents::tree::{Node, require};
use churnlab_fields::stand_ins::{SCALED_OBJECT, stand_in_name};
use churnlab_k8s::kinds::{Kind, is_node_class};
use churnlab_plan::{ObjectRef, Selection};

use super::kinds;

/// `Kind/name` or `Kind/namespace/name`.
pub(super) fn object_ref(node: &Node) -> Result<ObjectRef> {
    let Selection { kind, namespace, name, .. } = named(node)?;
    let name = name.or_else(|| node.as_str()?.ends_with("/*").then(|| "*".to_owned()));
    Ok(ObjectRef { kind, namespace, name: name.ok_or_else(|| node.expected("Kind/name"))? })
}

/// As [`object_ref`], for a manifest as it is written, before any stand-in takes its place.
pub(super) fn written_ref(node: &Node) -> Result<ObjectRef> {
    let (target, text) = (object_ref(node)?, node.str()?);
    let [kind, name] = [text.split('/').next(), text.rsplit('/').next()];
    Ok(ObjectRef {
        kind: kind.unwrap_or_default().into(),
        name: name.unwrap_or_default().into(),
        ..target
    })
}

/// Its stand-in has other fields, so a patch of the live object would not fit.
pub(super) fn refuse_scaled_object(name: &Node) -> Result<()> {
    if name.str()?.split('/').next() == Some(SCALED_OBJECT) {
        let error = name.error("a ScaledObject runs as an autoscaler, and cannot be patched then");
        return Err(error.help("apply it again, whole"));
    }
    Ok(())
}

/// A reference that may stop at the kind, or a map with `of` and `labels`.
pub(super) fn selection(node: &Node) -> Result<Selection> {
    if !node.is_map() {
        return named(node);
    }
    let labels = node.read("labels", Node::labels)?.unwrap_or_default();
    Ok(Selection { labels, ..named(node.need("of")?)? })
}

fn named(node: &Node) -> Result<Selection> {
    let parts: Vec<_> = node.str()?.split('/').collect();
    let (kind, namespace, name) = match parts[..] {
        _ if parts.contains(&"") => return Err(node.expected("Kind/name")),
        [kind] => (kind, None, "*"),
        [kind, name] => (kind, None, name),
        [kind, namespace, name] => (kind, Some(namespace), name),
        _ => return Err(node.expected("Kind/name or Kind/namespace/name")),
    };
    let (kind, renamed) = stand_in_name(kind, name);
    let name = renamed.as_str();
    kinds::check_usable(kind, &node.at)?;
    // These end up in the path of a request.
    let is_plain = |part: &str| {
        !part.starts_with('.')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-._:".contains(c))
    };
    if !is_plain(name.strip_suffix('*').unwrap_or(name)) || !namespace.is_none_or(is_plain) {
        return Err(node.expected("Kind/name, where only the name's end may be `*`"));
    }
    Ok(Selection {
        kind: kind.to_owned(),
        namespace: namespace.map(str::to_owned),
        name: (name != "*").then(|| name.to_owned()),
        labels: Default::default(),
    })
}

/// The positions of the names that a name or glob matches, of which there must be one.
pub(super) fn glob(pattern: &Node, noun: &str, names: &[&str]) -> Result<Vec<usize>> {
    churnlab_documents::glob::positions(pattern.str()?, noun, names, |why| pattern.error(why))
}

/// Fails unless the `zone` and `capacityType` of this map name some of the offerings.
pub(super) fn require_offering(node: &Node, mut offerings: Vec<&Offering>) -> Result<()> {
    let zones = Vec::from_iter(offerings.iter().map(|offering| &offering.zone));
    node.each("zone", |zone| require(&zone.at, "offering in zone", zone.str()?, &zones))?;
    let chosen = node.each("zone", Node::text)?;
    offerings.retain(|offering| chosen.is_empty() || chosen.contains(&offering.zone));
    let types = Vec::from_iter(offerings.iter().map(|offering| &offering.capacity_type));
    let check = |it: &Node| require(&it.at, "offering of capacity type", it.str()?, &types);
    node.each("capacityType", check).map(drop)
}

/// The namespace and the name, which end up in the path of a request.
pub(super) fn identity(object: &Node) -> Result<(String, String)> {
    let metadata = object.need("metadata")?;
    let name = metadata.need("name").map_err(|error| match metadata.get("generateName") {
        Some(_) => error.help("an apply needs a name; in a `repeat`, end it with ${INDEX}"),
        None => error,
    })?;
    let segment = |node: &Node| match node.str()? {
        text if text.is_empty()
            || text.starts_with('.')
            || text.contains(['/', '%', '?', '#', ' ']) =>
        {
            Err(node.expected("the name of an object"))
        }
        text => Ok(text.to_owned()),
    };
    let namespace = metadata.read("namespace", segment)?;
    Ok((namespace.unwrap_or_else(|| "default".to_owned()), segment(name)?))
}

/// A kind that the lab does not know is taken to have a namespace.
pub(super) fn is_namespaced(kind: &str) -> bool {
    Kind::find(kind).map_or(!is_node_class(kind), |known| known.namespaced)
}

/// The name by which an object of a change is matched with one of today's.
pub(super) fn name_of(object: &Node, kind: &str) -> Result<ObjectRef> {
    let (namespace, name) = identity(object)?;
    Ok(ObjectRef {
        kind: kind.to_owned(),
        namespace: is_namespaced(kind).then_some(namespace),
        name,
    })
}
