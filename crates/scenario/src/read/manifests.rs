//! Gathers manifests from files and inline objects.

use churnlab_documents::tree::{At, Content, Node};
use churnlab_documents::{Error, Result};
use churnlab_fields::stand_ins::{NoStandIn, may_stand_in, stand_in, stand_in_name};
use churnlab_k8s::autoscaler::AUTOSCALER;
use churnlab_k8s::kinds::{Kind, is_node_class};
use churnlab_plan::{Manifest, ObjectRef};

use super::kinds::{self, Use};
use super::normalise;
use super::reader::Reader;
use super::references::{identity, name_of};

impl Reader<'_, '_> {
    /// A path, an object, or a list of these.
    pub(super) fn manifests(&mut self, node: &Node) -> Result<Vec<Manifest>> {
        let mut manifests = Vec::new();
        for item in node.items() {
            if item.as_str().is_none() {
                self.objects(item, &mut manifests)?;
                continue;
            }
            let path = self.vars.resolve(item)?;
            let files = self.library.manifests(&path)?;
            let (objects, others): (Vec<_>, Vec<_>) =
                files.iter().flat_map(|file| file.iter()).partition(|document| {
                    document
                        .items()
                        .iter()
                        .any(|item| item.get("kind").or(item.get("apiVersion")).is_some())
                });
            if objects.is_empty() {
                return Err(path.error(format!("`{}` holds no Kubernetes object", path.str()?)));
            }
            for other in others {
                if other.get("metadata").is_some() {
                    other.need("kind")?;
                }
                self.notice(format!(
                    "{}: skipped, as it is not a Kubernetes object",
                    other.at.origin()
                ));
            }
            // A variant's `patch` would undo what a change says.
            let edits = self.library.is_given(&path).then(|| std::mem::take(&mut self.edits));
            objects.into_iter().try_for_each(|object| self.objects(object, &mut manifests))?;
            self.edits.extend(edits.into_iter().flatten());
        }
        self.untie_volumes(&mut manifests);
        Ok(manifests)
    }

    fn objects(&mut self, node: &Node, manifests: &mut Vec<Manifest>) -> Result<()> {
        let kind = node.get("kind").and_then(Node::as_str).unwrap_or_default();
        let has_items = node.entries().is_ok_and(|mut all| all.any(|it| it.key == "items"));
        let is_list = kind == "List" || (kind.ends_with("List") && has_items);
        let items = match &node.content {
            Content::List(items) => items,
            Content::Map(_) if is_list => node.items_of("items"),
            Content::Map(_) => {
                manifests.extend(self.object(node)?);
                return Ok(());
            }
            Content::Null | Content::Scalar(_) => return Err(node.expected("a Kubernetes object")),
        };
        items.iter().try_for_each(|item| self.objects(item, manifests))
    }

    fn object(&mut self, written: &Node) -> Result<Option<Manifest>> {
        let (version, kind) = (written.need("apiVersion")?.str()?, written.need("kind")?.str()?);
        if may_stand_in(version, kind) {
            let mut object = self.vars.resolve_declared(written)?;
            // An autoscaler keeps its kind, and so meets its edits below.
            if kind != AUTOSCALER && !self.edit(&mut object, kind)? {
                return Ok(None);
            }
            match stand_in(&object.to_json()) {
                Some(Ok(other)) => return self.object(&Node::from_json(&written.at, &other)),
                Some(Err(why)) => return self.skip_stand_in(&object, kind, why).map(|()| None),
                None => {}
            }
        }
        let authors = self.library.author.and_then(|author| author.kind(version, kind));
        let usage = match authors.filter(|_| Kind::find(kind).is_none()) {
            Some(own) => Use::Applied(own),
            None => kinds::classify(written)?,
        };
        self.remember(written, kind)?;
        if is_node_class(kind) {
            return self.node_class(written, kind);
        }
        let known = match usage {
            Use::Applied(known) => known,
            Use::Skipped(reason) => {
                let name = written.find(&["metadata", "name"]).and_then(Node::as_str);
                let name = name.map(|name| format!("/{name}")).unwrap_or_default();
                self.notice(format!("{}: skipped {kind}{name}: {reason}", written.at.origin()));
                return Ok(None);
            }
        };
        self.library.spend(written.weight(), &written.at)?;
        let mut object = written.clone();
        normalise::drop_server_fields(&mut object);
        let mut object = self.resolve_object(object, kind)?;
        if !self.edit(&mut object, kind)? {
            return Ok(None);
        }
        let (_, name) = identity(&object)?;
        self.use_stand_in(&mut object, kind, vec![name])?;

        if !known.namespaced {
            object.get_mut("metadata").and_then(|metadata| metadata.remove("namespace"));
        } else if object.find(&["metadata", "namespace"]).is_none() {
            object.set(&["metadata", "namespace"], Node::text_at(&written.at, "default"));
        }
        let manifest =
            Manifest { object: normalise::finished(object, kind)?, origin: written.at.origin() };
        self.applied.insert(manifest.reference());
        self.note_manifest(&manifest);
        Ok(Some(manifest))
    }

    fn skip_stand_in(&mut self, object: &Node, kind: &str, why: NoStandIn) -> Result<()> {
        self.remember(object, kind)?;
        let (namespace, name) = identity(object)?;
        self.notice(format!("{}: skipped {kind}/{name}: {why}", object.at.origin()));
        let (kind, name) = stand_in_name(kind, &name);
        self.skipped
            .insert(ObjectRef { kind: kind.to_owned(), namespace: Some(namespace), name }, why);
        Ok(())
    }

    fn remember(&mut self, written: &Node, kind: &str) -> Result<()> {
        if self.library.written.is_none() {
            return Ok(());
        }
        let mut object = self.vars.resolve_declared(written)?;
        normalise::drop_server_fields(&mut object);
        if let Ok(name) = name_of(&object, kind)
            && self.edit(&mut object, kind)?
        {
            self.library.written.get_or_insert_default().insert(name, object);
        }
        Ok(())
    }

    /// Providers' examples name their node class with shell variables, which need not be declared.
    fn resolve_object(&mut self, mut object: Node, kind: &str) -> Result<Node> {
        let Some(path) = normalise::claim_spec_path(kind) else {
            return self.vars.resolve(&object);
        };
        let class = object.find_mut(path).and_then(|spec| spec.remove("nodeClassRef"));
        let mut object = self.vars.resolve(&object)?;
        if let Some((spec, class)) = object.find_mut(path).zip(class) {
            spec.set(&["nodeClassRef"], self.vars.resolve_declared(&class)?);
        }
        Ok(object)
    }

    /// Fails unless a manifest read so far makes the target, or a controller may.
    pub(super) fn require_target(&self, target: &ObjectRef, at: &At) -> Result<()> {
        if Kind::find(&target.kind).is_some_and(|kind| kind.is_generated) {
            Ok(())
        } else {
            self.require_manifest(target, at)
        }
    }

    pub(super) fn require_manifest(&self, target: &ObjectRef, at: &At) -> Result<()> {
        let matches = |known: &ObjectRef| {
            target.matches(
                &known.kind,
                known.namespace.as_deref().unwrap_or("default"),
                &known.name,
            )
        };
        if self.applied.contains(target) || self.applied.iter().any(matches) {
            Ok(())
        } else {
            Err(self.no_match(target, at))
        }
    }

    pub(super) fn no_match(&self, target: &ObjectRef, at: &At) -> Error {
        let names = self.applied.iter().map(|known| match target.namespace {
            Some(_) => known.to_string(),
            None => format!("{}/{}", known.kind, known.name),
        });
        at.error(format!("`{target}` matches no manifest")).suggest(&target.to_string(), names)
    }
}
