//! The steps that create, change and delete objects.

use churnlab_documents::Result;
use churnlab_documents::shape::Shape::{Count, Either, Object, Text, Word as OneOf};
use churnlab_documents::shape::{Key, Record};
use churnlab_documents::tree::{Entry, Node};
use churnlab_documents::word::Word;
use churnlab_k8s::kinds::KINDS;
use churnlab_plan::{Action, Pin, PinBy, PinRule, Selection};
use itertools::Itertools;

use crate::grammar::SELECTION;
use crate::read::edits::patch_body;
use crate::read::reader::Reader;
use crate::read::references::{object_ref, refuse_scaled_object, selection};
use crate::read::{node_classes, normalise};

#[rustfmt::skip]
pub(super) static PATCH: Record = Record::new("patch", &[&[
    Key("with", Object, "The patch."),
], SELECTION]);

#[rustfmt::skip]
pub(super) static DELETE: Record = Record::new("delete", &[&[
    Key("count", Count, "At most this many, oldest first."),
], SELECTION]);

#[rustfmt::skip]
pub(super) static PIN: Record = Record::new("pin", &[&[
    Key("pod", Either(&[Text, Object]), "A manifest with one Pod."),
    Key("rule", OneOf(PinRule::words), "What room a node must have. Default: any."),
    Key("by", OneOf(PinBy::words), "How the pod names its node. Default: nodeName."),
]]);

pub(super) fn apply(reader: &mut Reader<'_, '_>, node: &Node) -> Result<Option<Action>> {
    Ok(Some(reader.manifests(node)?).filter(|all| !all.is_empty()).map(Action::Apply))
}

pub(super) fn scale(reader: &mut Reader<'_, '_>, node: &Node) -> Result<Vec<Action>> {
    let scalable = || KINDS.iter().filter(|kind| kind.is_scalable).map(|kind| kind.name);
    let scale = |entry: &Entry| {
        let name = reader.vars.resolve(&entry.key_node())?;
        let target = object_ref(&name)?;
        if !scalable().any(|kind| kind == target.kind) || target.name.ends_with('*') {
            let error = name.error(format!("`{target}` cannot be scaled"));
            return Err(error.help(format!("name one {}", scalable().join(", "))));
        }
        reader.require_target(&target, &name.at)?;
        Ok(Action::Scale { target, replicas: entry.value.whole()? })
    };
    node.entries()?.map(scale).collect()
}

pub(super) fn patch(reader: &mut Reader<'_, '_>, node: &Node) -> Result<Vec<Action>> {
    if node.get("of").or(node.get("with")).is_some() {
        node.check(&PATCH)?;
        return Ok(vec![one_patch(reader, node, node.need("with")?)?]);
    }
    let patch = |entry: &Entry| {
        let name = reader.vars.resolve(&entry.key_node())?;
        one_patch(reader, &name, &entry.value)
    };
    node.entries()?.map(patch).collect()
}

fn one_patch(reader: &mut Reader<'_, '_>, written: &Node, body: &Node) -> Result<Action> {
    if let Some(classes) = node_classes::target(written) {
        return reader.patch_classes(&classes, patch_body(body)?);
    }
    let targets = targets(reader, written)?;
    refuse_scaled_object(written.get("of").unwrap_or(written))?;
    let mut patch = patch_body(body)?.clone();
    let spec = normalise::claim_spec_path(&targets.kind).and_then(|path| patch.find(path));
    if let Some(class) = spec.and_then(|spec| spec.get("nodeClassRef")) {
        class.need("name")?;
        if let Some(labels) = written.get("labels") {
            return Err(labels.error("to change their node class, select pools by name"));
        }
        let pattern = targets.pattern();
        let pools = reader.pools().into_iter().filter(|it| pattern.matches("NodePool", "", it));
        reader.use_stand_in(&mut patch, &targets.kind, pools.map(str::to_owned).collect())?;
    }
    Ok(Action::Patch { patch: normalise::finished(patch, &targets.kind)?, targets })
}

pub(super) fn delete(reader: &mut Reader<'_, '_>, node: &Node) -> Result<Vec<Action>> {
    node.items().iter().map(|item| one_deletion(reader, item)).collect()
}

fn one_deletion(reader: &Reader<'_, '_>, item: &Node) -> Result<Action> {
    if item.is_map() {
        item.check(&DELETE)?;
    }
    if let Some(classes) = node_classes::target(item) {
        return reader.delete_classes(classes, &item.at);
    }
    Ok(Action::Delete {
        targets: targets(reader, item)?,
        count: item.read("count", Node::positive)?,
    })
}

fn targets(reader: &Reader<'_, '_>, node: &Node) -> Result<Selection> {
    let targets = selection(node)?;
    reader.require_target(&targets.pattern(), &node.get("of").unwrap_or(node).at)?;
    Ok(targets)
}

/// None if the variant omits the pod.
pub(super) fn pin(reader: &mut Reader<'_, '_>, node: &Node) -> Result<Option<Action>> {
    node.check(&PIN)?;
    let written = node.need("pod")?;
    let mut pods = reader.manifests(written)?;
    if pods.len() > 1 || pods.iter().any(|pod| pod.kind() != "Pod") {
        return Err(written.error("this must hold one Pod and nothing else"));
    }
    let rule = node.read("rule", |rule| reader.vars.resolve(rule)?.word())?.unwrap_or(PinRule::Any);
    let by = node.read("by", |by| reader.vars.resolve(by)?.word())?.unwrap_or(PinBy::NodeName);
    Ok(pods.pop().map(|pod| Action::Pin(Pin { pod, rule, by })))
}
