//! No storage driver runs in the lab, so a claim that expects one is given a volume of its own.

use serde_json::{Value, json};

use super::plan::Reader;
use crate::Manifest;

const PREFIX: &str = "churnlab.";
/// Of one StatefulSet.
const MOST_VOLUMES: u64 = 1000;

impl Reader<'_, '_> {
    /// A scenario that has any PersistentVolume of its own is left to manage them all.
    pub(super) fn provide_volumes(&mut self, manifests: &mut Vec<Manifest>) {
        let mut volumes: Vec<_> = manifests.iter().flat_map(volumes_for).collect();
        let mut known = self.applied.iter().filter(|object| object.kind == "PersistentVolume");
        if volumes.is_empty() || known.any(|volume| !volume.name.starts_with(PREFIX)) {
            return;
        }
        volumes.retain(|volume| self.applied.insert(volume.reference()));
        if let Some(first) = volumes.first() {
            self.notice(format!(
                "{}: each volume claim gets a volume that any node can mount",
                first.origin
            ));
        }
        manifests.splice(..0, volumes);
    }
}

fn volumes_for(manifest: &Manifest) -> Vec<Manifest> {
    let spec = &manifest.object["spec"];
    let volume = |name: &str, claim: &Value| Manifest {
        object: volume(manifest.namespace(), name, claim),
        origin: manifest.origin.clone(),
    };
    match manifest.kind() {
        "PersistentVolumeClaim" if spec["volumeName"].is_null() => {
            vec![volume(manifest.name(), spec)]
        }
        "StatefulSet" => {
            let replicas = spec["replicas"].as_u64().unwrap_or(1).min(MOST_VOLUMES);
            let templates = spec["volumeClaimTemplates"].as_array().into_iter().flatten();
            let claims = templates
                .flat_map(|template| (0..replicas).map(move |ordinal| (template, ordinal)));
            claims
                .map(|(template, ordinal)| {
                    let prefix = template["metadata"]["name"].as_str().unwrap_or_default();
                    volume(&format!("{prefix}-{}-{ordinal}", manifest.name()), &template["spec"])
                })
                .collect()
        }
        _ => Vec::new(),
    }
}

fn volume(namespace: &str, claim_name: &str, claim: &Value) -> Value {
    let name = format!("{PREFIX}{namespace}.{claim_name}");
    let or =
        |written: &Value, usual: Value| if written.is_null() { usual } else { written.clone() };
    json!({
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": name},
        "spec": {
            "capacity": {"storage": or(&claim["resources"]["requests"]["storage"], json!("1Gi"))},
            "accessModes": or(&claim["accessModes"], json!(["ReadWriteOnce"])),
            "volumeMode": or(&claim["volumeMode"], json!("Filesystem")),
            "claimRef": {"namespace": namespace, "name": claim_name},
            "csi": {"driver": "disk.churnlab.dev", "volumeHandle": name},
        },
    })
}
