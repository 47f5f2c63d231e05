//! The node classes of a provider that has its own. They reach the cluster as they are written.

use churnlab_catalog::account::Resource;
use churnlab_documents::Result;
use churnlab_documents::tree::Node;
use churnlab_plan::{Manifest, Selection};

use super::normalise;
use super::reader::Reader;

impl Reader<'_, '_> {
    /// The kind that reaches the cluster, if that is not the stand-in.
    pub(super) fn own_class_kind(&self) -> Option<&'static str> {
        let profile = self.cloud.plan.provider.profile();
        profile.has_own_node_class().then_some(profile.node_class.name)
    }

    /// `object` has its variables replaced and its edits made.
    pub(super) fn own_class(
        &mut self,
        mut object: Node,
        written: &Node,
        name: &str,
    ) -> Result<Manifest> {
        let kind = written.need("kind")?;
        object.set(&["apiVersion"], written.need("apiVersion")?.clone());
        object.set(&["kind"], kind.clone());
        object.set(&["metadata", "name"], Node::text_at(&written.at, name));
        object.get_mut("metadata").and_then(|metadata| metadata.remove("namespace"));
        normalise::drop_server_fields(&mut object);
        // A CRD need not have a `spec`.
        if written.get("spec").is_none() && object.need("spec")?.entries()?.len() == 0 {
            object.remove("spec");
        }
        // The fake cloud makes its own resources agree with a dumped `status`. That of a change may be older than its selectors.
        let is_change = self.node_classes.is_closed && self.node_classes.is_running;
        let listings = Resource::ALL.map(Resource::listing);
        for key in listings.into_iter().filter(|_| self.library.author.is_none() && !is_change) {
            written
                .find(&["status", key])
                .inspect(|found| object.set(&["status", key], (*found).clone()));
        }
        let manifest = Manifest {
            object: normalise::finished(object, kind.str()?)?,
            origin: written.at.origin(),
        };
        self.applied.insert(manifest.reference());
        Ok(manifest)
    }

    /// What `Kind/name`, or the `of` of this map, selects, if that is the provider's own kind.
    pub(super) fn own_classes(&self, node: &Node) -> Result<Option<Selection>> {
        let written = node.get("of").unwrap_or(node);
        let text = written.as_str().unwrap_or_default();
        let (kind, name) = text.split_once('/').unwrap_or((text, "*"));
        if self.own_class_kind() != Some(kind) {
            return Ok(None);
        }
        let name = Some(name).filter(|name| *name != "*");
        Ok(Some(Selection {
            kind: kind.to_owned(),
            namespace: None,
            name: name.map(|name| Node::text_at(&written.at, name).domain()).transpose()?,
            labels: node.read("labels", Node::labels)?.unwrap_or_default(),
        }))
    }
}
