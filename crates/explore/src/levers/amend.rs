//! Turns levers into a change of a scenario, and into commands for a real cluster.

use std::collections::BTreeMap;

use churnlab_k8s::kinds::{group_of, pod_path};
use churnlab_plan::{Amendment, ObjectRef};
use churnlab_text::shell_word;
use serde_json::{Map, Value, json};

use super::lever::{Edit, Lever};

type Objects = BTreeMap<ObjectRef, Value>;

/// The API server refuses nearly any change to these, so they must be made anew.
const IMMUTABLE: [&str; 5] = ["Pod", "Job", "StorageClass", "PriorityClass", "RuntimeClass"];

/// The three ways in which a patch treats a list.
#[derive(Clone, Copy)]
enum Dialect {
    /// A scenario merges the items that have names.
    Lab,
    /// Kubernetes' own kinds merge some lists, each by a key of its own.
    Strategic,
    /// Custom resources replace every list.
    Merge,
}

pub fn amendment(levers: &[&Lever], objects: &Objects) -> Amendment {
    let mut amendment = Amendment::default();
    for edit in levers.iter().flat_map(|lever| &lever.edits) {
        match edit {
            Edit::Delete(object) => amendment.delete.push(object.clone()),
            Edit::Add(object) => amendment.add.push(object.clone()),
            Edit::Set { object, .. } if objects.contains_key(object) => {}
            Edit::Set { object, path, to } => {
                let is_cloud = *object == Amendment::cloud();
                let section =
                    if is_cloud { &mut amendment.cloud } else { &mut amendment.karpenter };
                let mut keys = path.keys();
                let first = section.entry(keys.next().unwrap_or_default()).or_insert(Value::Null);
                *keys.fold(first, |value, key| &mut value[key]) = to.clone();
            }
        }
    }
    let patches = edited(levers, objects)
        .into_iter()
        .map(|(name, after)| (name.clone(), difference(&objects[name], &after, "", Dialect::Lab)));
    Amendment { patch: patches.collect(), ..amendment }
}

/// Gives a command for each object that changes, where one can do it. Karpenter's options and the cloud have none.
pub fn commands(levers: &[&Lever], objects: &Objects) -> Vec<String> {
    let kubectl = |verb: &str, name: &ObjectRef| {
        let group = group_of(objects[name]["apiVersion"].as_str().unwrap_or_default());
        let kind = format!("{}.{group}", name.kind.to_lowercase());
        let namespace = name.namespace.as_ref().map(|own| format!(" -n {}", shell_word(own)));
        let (kind, own) = (shell_word(kind.trim_end_matches('.')), shell_word(&name.name));
        format!("kubectl {verb} {kind} {own}{}", namespace.unwrap_or_default())
    };
    let Amendment { delete, add, .. } = amendment(levers, objects);
    let creation =
        |object: &Value| format!("echo {} | kubectl apply -f -", shell_word(&object.to_string()));
    let patch = |(name, after): (&ObjectRef, Value)| {
        let (dialect, word) = match pod_path(&name.kind) {
            Some(_) => (Dialect::Strategic, "strategic"),
            None => (Dialect::Merge, "merge"),
        };
        let patch = difference(&objects[name], &after, "", dialect).to_string();
        format!("{} --type {word} -p {}", kubectl("patch", name), shell_word(&patch))
    };
    let patched = edited(levers, objects).into_iter().filter(|(name, _)| !is_immutable(name));
    let deletions = delete.iter().map(|name| kubectl("delete", name));
    add.iter().map(creation).chain(patched.map(patch)).chain(deletions).collect()
}

pub fn is_immutable(object: &ObjectRef) -> bool {
    IMMUTABLE.contains(&object.kind.as_str())
}

fn edited<'a>(levers: &[&'a Lever], objects: &Objects) -> BTreeMap<&'a ObjectRef, Value> {
    let sets = levers.iter().flat_map(|lever| &lever.edits).filter_map(|edit| match edit {
        Edit::Set { object, path, to } => Some((object, objects.get(object)?, path, to)),
        Edit::Delete(_) | Edit::Add(_) => None,
    });
    // Removals come last, and from the end, so that none moves an item that another edit points to.
    let (mut removals, others): (Vec<_>, Vec<_>) = sets.partition(|(.., to)| to.is_null());
    removals.sort_by_key(|(_, _, path, _)| std::cmp::Reverse(*path));
    let mut edited = BTreeMap::new();
    for (name, before, path, to) in others.into_iter().chain(removals) {
        path.set(edited.entry(name).or_insert_with(|| before.clone()), to);
    }
    edited
}

/// `field` is the key under which the two values stand.
fn difference(before: &Value, after: &Value, field: &str, dialect: Dialect) -> Value {
    match (before, after) {
        (Value::Object(old), Value::Object(new)) => {
            let removed = old.keys().filter(|key| !new.contains_key(*key));
            let mut patch: Map<_, _> = removed.map(|key| (key.clone(), Value::Null)).collect();
            for (key, value) in new.iter().filter(|(key, value)| before[key] != **value) {
                patch.insert(key.clone(), difference(&before[key], value, key, dialect));
            }
            patch.into()
        }
        (Value::Array(old), Value::Array(new)) => match (dialect, field) {
            (Dialect::Strategic, "topologySpreadConstraints") => {
                new.iter().cloned().chain([json!({"$patch": "replace"})]).collect()
            }
            (Dialect::Strategic, "ports") => changed_items(old, new, "containerPort", dialect),
            (Dialect::Strategic, "containers" | "initContainers") => {
                changed_items(old, new, "name", dialect)
            }
            (Dialect::Lab, _)
                if !new.is_empty()
                    && old.iter().all(|item| item["name"].is_string())
                    && old.len() == new.len() =>
            {
                changed_items(old, new, "name", dialect)
            }
            (Dialect::Lab | Dialect::Strategic | Dialect::Merge, _) => after.clone(),
        },
        _ => after.clone(),
    }
}

/// No lever adds or removes an item of a list that is merged by a key.
fn changed_items(old: &[Value], new: &[Value], key: &str, dialect: Dialect) -> Value {
    let changed = old.iter().zip(new).filter(|(old, new)| old != new).map(|(old, new)| {
        let mut patch = difference(old, new, "", dialect);
        patch[key] = new[key].clone();
        patch
    });
    changed.collect()
}
