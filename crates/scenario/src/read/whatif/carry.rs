//! What a cluster's objects have that their manifests never say, and that applying a manifest therefore leaves alone.

use std::collections::BTreeMap;

use churnlab_text::listed;
use serde_json::{Value, json};

use crate::kinds::Kind;
use crate::whatif::ADMITTED;
use crate::{Manifest, ObjectRef, Step, pod_path};

type Objects<'a> = BTreeMap<ObjectRef, &'a Manifest>;

/// An import makes these anew, and most of their fields can never change.
const STORAGE: [&str; 3] = ["PersistentVolumeClaim", "PersistentVolume", "StorageClass"];

/// A manifest without `replicas` leaves them to an autoscaler, whose count the scenario has.
pub(super) fn replicas(change: &mut [Manifest], before: &Objects, steps: &[Step]) {
    let scaled = Vec::from_iter(steps.iter().filter_map(|step| step.action.facts().scale));
    for manifest in change.iter_mut().filter(|it| it.object["spec"].is_object()) {
        let is_counted =
            Kind::find(manifest.kind()).is_some_and(|it| it.workload.is_some() && it.has_replicas);
        let (kind, namespace, name) = (manifest.kind(), manifest.namespace(), manifest.name());
        let last = scaled.iter().rfind(|(target, _)| target.matches(kind, namespace, name));
        let written = || before.get(&manifest.reference())?.object["spec"]["replicas"].as_u64();
        let count = last.map(|(_, count)| u64::from(*count)).or_else(written);
        if let Some(count) =
            count.filter(|_| is_counted && manifest.object["spec"]["replicas"].is_null())
        {
            manifest.object["spec"]["replicas"] = count.into();
        }
    }
}

/// With a notice of the objects that it takes out of the change.
pub(super) fn what_an_import_added(change: &mut Vec<Manifest>, before: &Objects) -> Option<String> {
    for manifest in change.iter_mut() {
        before.get(&manifest.reference()).and_then(|old| admitted_parts(&mut manifest.object, old));
    }
    let is_imported =
        |it: &mut Manifest| STORAGE.contains(&it.kind()) && before.contains_key(&it.reference());
    let kept = listed(change.extract_if(.., is_imported).map(|it| it.reference()), 3);
    (!kept.is_empty())
        .then(|| format!("storage stays as it was imported, whatever the change says of {kept}"))
}

/// The lab runs no webhook that would add them again.
fn admitted_parts(new: &mut Value, old: &Manifest) -> Option<()> {
    let pointers = old.object["metadata"]["annotations"][ADMITTED].as_str()?;
    let path = format!("{}/spec", pod_path(old.kind())?);
    let (old_pod, new_pod) = (old.object.pointer(&path)?, new.pointer_mut(&path)?.as_object_mut()?);
    for (pointer, part) in pointers.split(' ').filter_map(|it| Some((it, old_pod.pointer(it)?))) {
        let Some((field, place)) = pointer.strip_prefix('/')?.split_once('/') else {
            new_pod.entry(&pointer[1..]).or_insert_with(|| part.clone());
            continue;
        };
        let empty = if old_pod[field].is_array() { json!([]) } else { json!({}) };
        let whole = new_pod.entry(field).or_insert(empty);
        let is_it =
            |it: &Value| it == part || part["name"].is_string() && it["name"] == part["name"];
        if let Some(labels) = whole.as_object_mut() {
            labels.entry(place.replace("~1", "/")).or_insert_with(|| part.clone());
        } else if let Some(items) = whole.as_array_mut().filter(|items| !items.iter().any(is_it)) {
            items.insert(place.parse::<usize>().ok()?.min(items.len()), part.clone());
        }
    }
    Some(())
}
