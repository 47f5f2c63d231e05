//! Tells the objects that reach the cluster from those that are skipped, and both from slips.

use churnlab_documents::Result;
use churnlab_documents::tree::{At, Node};
use churnlab_k8s::kinds::{KINDS, Kind, LEFT_OUT, OF_NO_USE, group_of, is_node_class};
use churnlab_text::nearest;

#[derive(Clone, Copy)]
pub(super) enum Use {
    Applied(&'static Kind),
    /// With the reason.
    Skipped(&'static str),
}

/// The group, the name and the use of each kind that the lab knows.
fn all() -> impl Iterator<Item = (&'static str, &'static str, Use)> {
    let left_out = LEFT_OUT.iter().flat_map(|(group, names, reason)| {
        names.iter().map(|name| (*group, *name, Use::Skipped(reason)))
    });
    KINDS.iter().map(|kind| (kind.group(), kind.name, Use::Applied(kind))).chain(left_out)
}

fn names() -> impl Iterator<Item = &'static str> {
    all().map(|(_, name, _)| name)
}

/// A kind from a foreign group is of no use; a slip in a kind or group that the lab knows is an error.
pub(super) fn classify(object: &Node) -> Result<Use> {
    let (version, kind) = (object.need("apiVersion")?, object.need("kind")?);
    let (group, name) = (group_of(version.str()?), kind.str()?);
    if let Some((.., usage)) = all().find(|known| (known.0, known.1) == (group, name)) {
        return match (name, usage) {
            ("NodePool" | "NodeClaim", Use::Applied(kind))
                if version.str()? != kind.api_version =>
            {
                Err(version.expected(kind.api_version))
            }
            ("Node", _) => Ok(Use::Skipped("the lab makes its own; see `nodes` and `layout`")),
            _ => Ok(usage),
        };
    }
    let is_built_in = !group.contains('.') || all().any(|known| known.0 == group);
    match all().find(|known| known.1 == name) {
        _ if group == "churnlab" => Ok(Use::Skipped(OF_NO_USE)),
        Some((home, ..)) if is_built_in || nearest(group, [home]).is_some() => {
            let home = if home.is_empty() { "the core group, v1" } else { home };
            Err(version.error(format!("a {name} belongs to {home}")))
        }
        None if is_built_in => {
            Err(kind.error(format!("unknown kind `{name}`")).suggest(name, names()))
        }
        _ => Ok(Use::Skipped(OF_NO_USE)),
    }
}

/// Steps and conditions may name only the kinds that can be in the cluster.
pub(super) fn check_usable(kind: &str, at: &At) -> Result<()> {
    match all().find(|known| known.1 == kind).map(|(.., usage)| usage) {
        Some(Use::Applied(_)) => Ok(()),
        Some(Use::Skipped(reason)) => {
            Err(at.error(format!("a {kind} never reaches the cluster: {reason}")))
        }
        None if is_node_class(kind) => Err(at
            .error(format!("a {kind} can only be applied, and patched or deleted by name"))
            .note("a stand-in takes its place in the cluster")),
        None => Err(at.error(format!("unknown kind `{kind}`")).suggest(kind, names())),
    }
}
