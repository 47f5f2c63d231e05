//! PersistentVolumes: those that the fake driver makes, and what it reads from any.

use std::collections::BTreeSet;

use churnlab_k8s::labels::ZONE;
use churnlab_k8s::{absent_disk, amount, resources_from_api};
use k8s_openapi::api::core::v1::{
    NodeSelectorRequirement, NodeSelectorTerm, ObjectReference, PersistentVolume,
    PersistentVolumeClaim, TopologySelectorLabelRequirement,
};
use k8s_openapi::api::storage::v1::StorageClass;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::node_facts::NodeFacts;

/// With it, the controller manager leaves the deletion to the driver.
const PROVISIONED_BY: &str = "pv.kubernetes.io/provisioned-by";

pub(super) fn reference_to(claim: &PersistentVolumeClaim) -> ObjectReference {
    ObjectReference {
        api_version: Some("v1".into()),
        kind: Some("PersistentVolumeClaim".into()),
        namespace: claim.namespace(),
        name: claim.metadata.name.clone(),
        uid: claim.uid(),
        ..ObjectReference::default()
    }
}

pub(super) fn for_any_node(claim: &PersistentVolumeClaim) -> Value {
    let name = format!("pvc-{}", claim.uid().unwrap_or_default());
    let (wanted, source) = (json!(claim.spec), absent_disk(&name));
    json!({
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": name, "annotations": {PROVISIONED_BY: source["driver"]}},
        "spec": {
            "capacity": {"storage": wanted["resources"]["requests"]["storage"]},
            "accessModes": wanted["accessModes"],
            "volumeMode": wanted["volumeMode"],
            "volumeAttributesClassName": wanted["volumeAttributesClassName"],
            "persistentVolumeReclaimPolicy": "Delete",
            "claimRef": reference_to(claim),
            "csi": source,
        },
    })
}

pub(super) fn of_class(
    claim: &PersistentVolumeClaim,
    class: &StorageClass,
    driver: &str,
    zone: Option<String>,
) -> Value {
    let mut volume = for_any_node(claim);
    volume["metadata"]["annotations"][PROVISIONED_BY] = json!(driver);
    let spec = &mut volume["spec"];
    spec["csi"]["driver"] = json!(driver);
    spec["storageClassName"] = json!(class.name_any());
    spec["persistentVolumeReclaimPolicy"] =
        json!(class.reclaim_policy.as_deref().unwrap_or("Delete"));
    // A volume that many nodes can write is a file service, which has no zone of its own.
    let is_shared =
        spec["accessModes"].as_array().is_some_and(|it| it.contains(&json!("ReadWriteMany")));
    let terms = match zone.filter(|_| !is_shared) {
        Some(zone) => vec![term(vec![one_of(ZONE, vec![zone])])],
        None => allowed_by(class),
    };
    if !terms.is_empty() {
        spec["nodeAffinity"] = json!({"required": {"nodeSelectorTerms": terms}});
    }
    volume
}

fn term(requirements: Vec<NodeSelectorRequirement>) -> NodeSelectorTerm {
    NodeSelectorTerm { match_expressions: Some(requirements), match_fields: None }
}

fn one_of(key: &str, values: Vec<String>) -> NodeSelectorRequirement {
    NodeSelectorRequirement { key: key.to_owned(), operator: "In".into(), values: Some(values) }
}

/// Its `allowedTopologies`. None at all allows any.
pub(super) fn allowed_by(class: &StorageClass) -> Vec<NodeSelectorTerm> {
    let requirement = |it: &TopologySelectorLabelRequirement| one_of(&it.key, it.values.clone());
    let topologies = class.allowed_topologies.iter().flatten();
    topologies
        .map(|it| term(it.match_label_expressions.iter().flatten().map(requirement).collect()))
        .collect()
}

pub(super) fn zones_in(terms: &[NodeSelectorTerm]) -> BTreeSet<String> {
    let requirements = terms.iter().flat_map(|term| term.match_expressions.iter().flatten());
    requirements
        .filter(|it| it.key == ZONE)
        .flat_map(|it| it.values.clone().unwrap_or_default())
        .collect()
}

fn claim_of(volume: &PersistentVolume) -> Option<&ObjectReference> {
    volume.spec.as_ref()?.claim_ref.as_ref()
}

pub(super) fn is_spare(volume: &PersistentVolume) -> bool {
    claim_of(volume).is_none()
}

pub(super) fn is_kept_for(volume: &PersistentVolume, claim: &PersistentVolumeClaim) -> bool {
    claim_of(volume).is_some_and(|it| {
        (&it.namespace, &it.name) == (&claim.metadata.namespace, &claim.metadata.name)
            && (it.uid.is_none() || it.uid == claim.metadata.uid)
    })
}

/// Its claim has gone, and it is not to be retained.
pub(super) fn is_discarded(volume: &PersistentVolume) -> bool {
    let policy = volume.spec.as_ref().and_then(|it| it.persistent_volume_reclaim_policy.as_deref());
    let phase = volume.status.as_ref().and_then(|status| status.phase.as_deref());
    (policy, phase) == (Some("Delete"), Some("Released"))
        && volume.annotations().contains_key(PROVISIONED_BY)
        && volume.metadata.deletion_timestamp.is_none()
}

pub(super) fn is_within_reach(volume: &PersistentVolume, node: &NodeFacts) -> bool {
    let affinity =
        volume.spec.as_ref().and_then(|spec| spec.node_affinity.as_ref()?.required.as_ref());
    affinity.is_none_or(|required| node.satisfies(&required.node_selector_terms))
}

/// Whether the scheduler could give this volume to the claim of a pod on the node.
pub(super) fn suits(
    volume: &PersistentVolume,
    claim: &PersistentVolumeClaim,
    class: &StorageClass,
    node: &NodeFacts,
) -> bool {
    let (Some(has), Some(wants)) = (&volume.spec, &claim.spec) else { return false };
    let size = |list| amount(&resources_from_api(list), "storage");
    let has_mode = |mode| has.access_modes.iter().flatten().any(|it| it == mode);
    is_spare(volume)
        && has.storage_class_name == class.metadata.name
        && has.volume_mode == wants.volume_mode
        && wants.access_modes.iter().flatten().all(has_mode)
        && size(has.capacity.as_ref())
            >= size(wants.resources.as_ref().and_then(|it| it.requests.as_ref()))
        && is_within_reach(volume, node)
}
