//! The objects of a change or of its base, whole, and named as kubectl would name them.

use std::collections::BTreeMap;

use churnlab_documents::tree::{At, Content, Node, parse};
use churnlab_documents::{Error, Result, retype};
use churnlab_fields::stand_ins::stand_in;
use churnlab_fields::{KindUse, Untested};
use churnlab_plan::whatif::{Input, LeftOut};
use churnlab_plan::{Amendment, ObjectRef};
use churnlab_text::nearest;
use serde_json::{Value, json};

use crate::read::library::Library;
use crate::read::references::{is_namespaced, name_of};
use crate::read::vars::Vars;
use crate::read::{kinds, normalise};

pub(super) struct Document {
    pub(super) at: At,
    pub(super) object: Value,
    /// It is today's own object with a patch, and so is already as the lab keeps it.
    pub(super) is_patched: bool,
    node: Node,
}

#[derive(Default)]
pub(super) struct Documents {
    /// Of two with one name, the later counts.
    pub(super) objects: BTreeMap<ObjectRef, Document>,
    /// What is no Kubernetes object, such as a chart's values, by the name of its file.
    pub(super) others: BTreeMap<String, Vec<Value>>,
    /// The documents of the kind `Change`, which have a meaning only beside today.
    pub(super) changes: Vec<Node>,
}

impl Documents {
    pub(super) fn read(
        library: &mut Library<'_>,
        vars: &mut Vars,
        inputs: &[Input],
        namespace: Option<&str>,
        left_out: &LeftOut,
    ) -> Result<Self> {
        let (mut this, mut nodes) = (Self::default(), Vec::new());
        for Input { path, bytes } in inputs {
            // The line at fault may be a Secret's.
            let parsed = library.decode(path, bytes).and_then(|source| parse(&source));
            let documents = parsed.map_err(Error::without_excerpt)?;
            documents.into_iter().for_each(|document| flatten(document, &mut nodes));
        }
        for node in nodes.into_iter().filter(|node| !node.is_null()) {
            library.spend(node.weight(), &node.at)?;
            if ["apiVersion", "kind", "metadata"].iter().all(|key| node.get(key).is_none()) {
                this.others.entry(node.at.file_name().to_owned()).or_default().push(node.to_json());
            } else if node.get("kind").and_then(Node::as_str) == Some(Amendment::KIND)
                && node.get("metadata").is_none()
            {
                this.changes.push(vars.resolve_declared(&node)?);
            } else {
                let (name, document) = Document::read(vars.resolve_declared(&node)?, namespace)?;
                // What an import has left out is held against its mark, and so must stay as it is.
                let is_left_out = left_out
                    .get(&name.to_string())
                    .is_some_and(|marks| marks.contains_key(Untested::WHOLE));
                this.objects.extend([if is_left_out {
                    (name, document)
                } else {
                    document.standing_in(name)?
                }]);
            }
        }
        Ok(this)
    }
}

impl Document {
    pub(super) fn read(mut node: Node, namespace: Option<&str>) -> Result<(ObjectRef, Self)> {
        kinds::classify(&node)?;
        let kind = node.need("kind")?.text()?;
        let is_listed = !churnlab_fields::record(&kind).is_empty();
        // A Helm hook may have only a prefix for its name, and a Kustomization need have none.
        let prefix = node.find(&["metadata", "generateName"]).and_then(Node::as_str);
        let made_up = prefix
            .map(|prefix| format!("{prefix}1"))
            .or((!is_listed).then(|| node.at.file_name().to_owned()));
        if let Some(name) = made_up.filter(|_| node.find(&["metadata", "name"]).is_none()) {
            node.set(&["metadata", "name"], Node::text_at(&node.at, &name));
        }
        let own = node.find(&["metadata", "namespace"]).filter(|own| own.as_str() != Some(""));
        let is_namespaced = is_namespaced(&kind);
        if let Some((own, given)) = own.zip(namespace).filter(|_| is_namespaced)
            && own.str()? != given
        {
            let error = own.error(format!("this object is not in the namespace `{given}`"));
            return Err(error.help("as in kubectl, --namespace must agree with every object's own"));
        }
        if own.is_none() && is_namespaced {
            let namespace = Node::text_at(&node.at, namespace.unwrap_or("default"));
            node.set(&["metadata", "namespace"], namespace);
        } else if own.is_some() && !is_namespaced {
            node.get_mut("metadata").and_then(|metadata| metadata.remove("namespace"));
        }
        let name = name_of(&node, &kind)?;
        normalise::drop_server_fields(&mut node);
        let mut typed = node.clone();
        if is_listed {
            retype(&mut typed);
        }
        let object = typed.to_json();
        Ok((name, Self { at: node.at.clone(), object, is_patched: false, node }))
    }

    /// Gives the object that runs in its place, if there is one.
    pub(super) fn standing_in(self, name: ObjectRef) -> Result<(ObjectRef, Self)> {
        match stand_in(&self.object) {
            Some(Ok(other)) => Self::read(Node::from_json(&self.at, &other), None),
            Some(Err(_)) | None => Ok((name, self)),
        }
    }

    /// Refuses a bad quantity, and a field that is one slip away from a real one. The API server judges any other that the table lacks.
    pub(super) fn check(&self, base: Option<&Self>) -> Result<()> {
        if churnlab_fields::use_of(&self.object) != KindUse::Listed {
            return Ok(());
        }
        normalise::typed(self.node.clone())?;
        // An import drops their sizes, so the API server would not see this.
        let claims = |set: &Self| {
            churnlab_fields::plain(
                &set.object["spec"]["volumeClaimTemplates"],
                "PersistentVolumeClaim",
            )
        };
        if self.object["kind"] == "StatefulSet"
            && base.is_some_and(|base| claims(base) != claims(self))
        {
            return Err(self
                .at
                .error("Kubernetes refuses any change to a StatefulSet's `volumeClaimTemplates`")
                .without_excerpt());
        }
        for field in churnlab_fields::unlisted(&self.object) {
            let key = field.path.last().map_or("", String::as_str);
            if let Some(meant) = nearest(key, field.siblings) {
                let at = place_of(&self.node, &field.path).unwrap_or(&self.at);
                let error = at.error(format!("unknown field `{key}`")).without_excerpt();
                return Err(error.help(format!("did you mean `{meant}`?")));
            }
        }
        Ok(())
    }

    /// The object as the API server is asked to validate it.
    pub(super) fn for_validation(&self) -> Value {
        let mut object = self.object.clone();
        // The lab gives a pool that names no class one of its own.
        if object["kind"] == "NodePool"
            && let Some(claim) =
                object.pointer_mut("/spec/template/spec").and_then(Value::as_object_mut)
        {
            claim
                .entry("nodeClassRef")
                .or_insert_with(|| churnlab_plan::node_class::reference("default"));
        }
        if object["metadata"]["namespace"].is_string() {
            object["metadata"]["namespace"] = json!("default");
        }
        object
    }
}

fn flatten(document: Node, objects: &mut Vec<Node>) {
    let kind = document.get("kind").and_then(Node::as_str).unwrap_or_default();
    let is_list = kind == "List" || kind.ends_with("List") && document.get("items").is_some();
    let items = match &document.content {
        Content::List(_) => document.items(),
        Content::Map(_) if is_list => document.items_of("items"),
        Content::Map(_) | Content::Null | Content::Scalar(_) => return objects.push(document),
    };
    items.iter().for_each(|item| flatten(item.clone(), objects));
}

/// Where the key at the end of a path stands, in the first item of each list that has it.
fn place_of<'a>(node: &'a Node, path: &[String]) -> Option<&'a At> {
    let (key, rest) = path.split_first()?;
    node.items().iter().find_map(|item| {
        let entry = item.entry(key)?;
        if rest.is_empty() { Some(&entry.at) } else { place_of(&entry.value, rest) }
    })
}
