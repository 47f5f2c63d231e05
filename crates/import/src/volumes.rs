//! Bound volumes, reduced to the one thing that moves a pod: their zones.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::dump::Dump;
use crate::json::{Id, ZONE, items, pod_spec_mut, put, text};
use crate::notes::Notes;
use crate::workloads::Workloads;

const UNBOUND: &str = "These lose a volume that is not bound to a zone in the input";

/// Returns the claims and volumes that the workloads keep using, and takes all others from them.
pub(crate) fn keep_zonal(
    dump: &Dump,
    workloads: &mut Workloads<'_>,
    notes: &mut Notes,
) -> Vec<Value> {
    let mut kept = BTreeMap::new();
    for (id, workload) in &mut workloads.all {
        let mut keep_all = |claims: Vec<String>| {
            let zoned = claims.iter().map(|claim| {
                let claim = Id::new("PersistentVolumeClaim", &id.namespace, claim);
                zones(dump, &claim).map(|zones| (claim, zones))
            });
            let zoned: Option<Vec<_>> = zoned.collect();
            if zoned.is_none() {
                notes.about(UNBOUND, id);
            }
            zoned.map(|zoned| kept.extend(zoned)).is_some()
        };
        let first = workload.object["spec"]["ordinals"]["start"].as_u64().unwrap_or(0);
        // More replicas than the dump has objects cannot all have a claim.
        let ordinals =
            first..first.saturating_add(workload.replicas().min(dump.objects.len() as u64));
        let templates =
            items(&workload.object["facts"]["claims"]).iter().map(|it| text(&it["name"]));
        let templates: Value = templates
            .filter(|name| {
                keep_all(ordinals.clone().map(|n| format!("{name}-{}-{n}", id.name)).collect())
            })
            .map(|name| json!({"metadata": {"name": name}, "spec": claim_spec()}))
            .collect();
        put(&mut workload.object["spec"], "volumeClaimTemplates", templates);
        if let Some(spec) = pod_spec_mut(&mut workload.object) {
            let volumes = items(&spec["volumes"]).iter();
            let volumes = volumes.filter(|it| {
                keep_all(vec![text(&it["persistentVolumeClaim"]["claimName"]).to_owned()])
            });
            let volumes = volumes.cloned().collect();
            put(spec, "volumes", volumes);
        }
    }
    kept.into_iter().flat_map(|(claim, zones)| bound_pair(&claim, zones)).collect()
}

fn zones<'a>(dump: &'a Dump, claim: &Id) -> Option<&'a Value> {
    let volume = text(&dump.objects.get(claim)?["spec"]["volumeName"]);
    dump.get("PersistentVolume", "", volume)?["facts"].get("zones")
}

fn claim_spec() -> Value {
    json!({"accessModes": ["ReadWriteOnce"], "storageClassName": "", "resources": {"requests": {"storage": "1Gi"}}})
}

/// The volume is named after its claim: its real name and handle identify a disk.
fn bound_pair(claim: &Id, zones: &Value) -> [Value; 2] {
    let name = format!("{}.{}", claim.namespace, claim.name);
    let metadata = json!({"name": claim.name, "namespace": claim.namespace});
    let term = json!({"matchExpressions": [{"key": ZONE, "operator": "In", "values": zones}]});
    let volume = json!({
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": name},
        "spec": {
            "capacity": {"storage": "1Gi"},
            "accessModes": ["ReadWriteOnce"],
            "claimRef": metadata,
            "csi": {"driver": "disk.churnlab.dev", "volumeHandle": name},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
        },
    });
    let mut spec = claim_spec();
    spec["volumeName"] = name.into();
    [
        volume,
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec}),
    ]
}
