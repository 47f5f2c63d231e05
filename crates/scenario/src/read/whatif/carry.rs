//! What a cluster's objects have that their manifests never say, and that applying a manifest therefore leaves alone.

use std::collections::BTreeMap;

use churnlab_text::listed;
use serde_json::Value;

use crate::kinds::Kind;
use crate::whatif::INJECTED;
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
        before
            .get(&manifest.reference())
            .and_then(|old| injected_containers(&mut manifest.object, old));
    }
    let is_imported =
        |it: &mut Manifest| STORAGE.contains(&it.kind()) && before.contains_key(&it.reference());
    let kept = listed(change.extract_if(.., is_imported).map(|it| it.reference()), 3);
    (!kept.is_empty())
        .then(|| format!("storage stays as it was imported, whatever the change says of {kept}"))
}

/// The lab runs no webhook that would inject them again.
fn injected_containers(new: &mut Value, old: &Manifest) -> Option<()> {
    let injected = old.object["metadata"]["annotations"][INJECTED].as_str()?;
    let path = format!("{}/spec", pod_path(old.kind())?);
    let (old_pod, new_pod) = (old.object.pointer(&path)?, new.pointer_mut(&path)?.as_object_mut()?);
    for list in ["initContainers", "containers"] {
        for (place, container) in old_pod[list].as_array().into_iter().flatten().enumerate() {
            if injected.split(',').any(|name| container["name"] == name) {
                let own = new_pod.entry(list).or_insert(Value::Array(Vec::new())).as_array_mut()?;
                if !own.iter().any(|it| it["name"] == container["name"]) {
                    own.insert(place.min(own.len()), container.clone());
                }
            }
        }
    }
    Some(())
}
