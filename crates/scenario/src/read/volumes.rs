//! Frees volumes from what tied them to another cluster and its storage drivers.

use std::collections::BTreeSet;

use churnlab_k8s::labels::standard_label;
use churnlab_plan::Manifest;
use churnlab_text::listed;
use serde_json::Value;

use super::reader::Reader;

/// A claim that says it is bound, to a volume that does not know its uid, counts as lost.
const BINDING_MARKS: [&str; 3] = [
    "pv.kubernetes.io/bind-completed",
    "pv.kubernetes.io/bound-by-controller",
    "volume.kubernetes.io/selected-node",
];

impl Reader<'_, '_> {
    pub(super) fn untie_volumes(&mut self, manifests: &mut [Manifest]) {
        manifests.iter_mut().for_each(untie);
        self.reserved_volumes.extend(manifests.iter().filter_map(reservation));
        let mut claims = manifests.iter_mut().filter(|it| it.kind() == "PersistentVolumeClaim");
        let Some(first) = claims.next().filter(|_| !self.has_free_volume()) else { return };
        let mut unbound = Vec::new();
        for claim in [first].into_iter().chain(claims) {
            let key = (claim.namespace().to_owned(), claim.name().to_owned());
            // The volume that it names was left behind, so the lab makes one.
            let names_one =
                claim.object["spec"]["volumeName"].as_str().is_some_and(|it| !it.is_empty());
            if names_one && !self.reserved_volumes.contains_key(&key) {
                remove(&mut claim.object, "/spec", &["volumeName"]);
                unbound.push(claim.reference());
            }
        }
        if !unbound.is_empty() {
            self.notice(format!(
                "no manifest has the volume that `volumeName` names in {}, so the lab makes one, in any zone",
                listed(unbound, 3)
            ));
        }
    }

    /// Whether there is a PersistentVolume that any claim may take.
    fn has_free_volume(&self) -> bool {
        let reserved: BTreeSet<_> = self.reserved_volumes.values().map(String::as_str).collect();
        self.applied_of_kind("PersistentVolume").any(|name| !reserved.contains(name))
    }
}

/// The namespace and name of the claim that a volume is kept for, and the volume's own name.
fn reservation(volume: &Manifest) -> Option<((String, String), String)> {
    let field = |key| Some(volume.object["spec"]["claimRef"][key].as_str()?.to_owned());
    Some(((field("namespace")?, field("name")?), volume.name().to_owned()))
}

fn untie(Manifest { object, .. }: &mut Manifest) {
    if object["kind"] == "PersistentVolumeClaim" {
        remove(object, "/metadata/annotations", &BINDING_MARKS);
    }
    remove(object, "/spec/claimRef", &["uid", "resourceVersion"]);
    let topologies = [
        ("/spec/nodeAffinity/required/nodeSelectorTerms", "/matchExpressions"),
        ("/allowedTopologies", "/matchLabelExpressions"),
    ];
    for (terms, rules) in topologies {
        for rule in list(object, terms).iter_mut().flat_map(|term| list(term, rules)) {
            if let Some(Value::String(key)) = rule.get_mut("key") {
                *key = standard_label(key).to_owned();
            }
        }
    }
}

fn list<'a>(object: &'a mut Value, pointer: &str) -> &'a mut [Value] {
    object.pointer_mut(pointer).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}

fn remove(object: &mut Value, pointer: &str, keys: &[&str]) {
    if let Some(map) = object.pointer_mut(pointer).and_then(Value::as_object_mut) {
        map.retain(|key, _| !keys.contains(&key.as_str()));
    }
}
