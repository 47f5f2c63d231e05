//! Frees volumes from what tied them to another cluster and its storage drivers.

use serde_json::{Value, json};

use crate::{Manifest, pod_path, standard_label};

/// A claim that says it is bound, to a volume that does not know its uid, counts as lost.
const BINDING_MARKS: [&str; 3] = [
    "pv.kubernetes.io/bind-completed",
    "pv.kubernetes.io/bound-by-controller",
    "volume.kubernetes.io/selected-node",
];

pub(super) fn untie(manifest: &mut Manifest) {
    let pod = pod_path(manifest.kind());
    let object = &mut manifest.object;
    if object["kind"] == "PersistentVolumeClaim" {
        remove(object, "/metadata/annotations", &BINDING_MARKS);
    }
    remove(object, "/spec/claimRef", &["uid", "resourceVersion"]);
    for term in list(object, "/spec/nodeAffinity/required/nodeSelectorTerms") {
        for rule in list(term, "/matchExpressions") {
            if let Some(Value::String(key)) = rule.get_mut("key") {
                *key = standard_label(key).to_owned();
            }
        }
    }
    // An ephemeral volume's claim is named after a pod that does not exist yet, so none can be made for it beforehand.
    if let Some(pod) = pod {
        let volumes = list(object, &format!("{pod}/spec/volumes"));
        for volume in volumes.iter_mut().filter(|volume| volume["ephemeral"].is_object()) {
            *volume = json!({"name": volume["name"], "emptyDir": {}});
        }
    }
}

fn list<'a>(object: &'a mut Value, pointer: &str) -> &'a mut [Value] {
    object.pointer_mut(pointer).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}

pub(super) fn remove(object: &mut Value, pointer: &str, keys: &[&str]) {
    if let Some(map) = object.pointer_mut(pointer).and_then(Value::as_object_mut) {
        map.retain(|key, _| !keys.contains(&key.as_str()));
    }
}
