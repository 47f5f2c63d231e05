//! No storage driver runs in the lab, so a claim that expects one is given a volume of its own.

use std::iter;

use itertools::Itertools;
use serde_json::{Value, json};

use super::plan::Reader;
use crate::error::Result;
use crate::tree::At;
use crate::{Manifest, ObjectRef};

const PREFIX: &str = "churnlab.";
/// Roughly how many values a volume holds.
const WEIGHT: usize = 20;

impl Reader<'_, '_> {
    /// Puts the volumes that these manifests claim in front of them.
    pub(super) fn provide_volumes(&mut self, manifests: &mut Vec<Manifest>, at: &At) -> Result<()> {
        let mut volumes = Vec::new();
        for manifest in manifests.iter() {
            let replicas = manifest.object["spec"]["replicas"].as_u64().unwrap_or(1);
            volumes.extend(self.new_volumes(manifest, replicas as usize, at)?);
            if manifest.kind() == "StatefulSet" {
                self.stateful_sets.insert(manifest.reference(), manifest.clone());
            }
        }
        manifests.splice(..0, volumes);
        Ok(())
    }

    pub(super) fn volumes_to_scale(
        &mut self,
        target: &ObjectRef,
        replicas: u32,
        at: &At,
    ) -> Result<Vec<Manifest>> {
        let sets = self
            .stateful_sets
            .values()
            .filter(|set| target.matches(set.kind(), set.namespace(), set.name()));
        let sets = Vec::from_iter(sets.cloned());
        sets.iter().map(|set| self.new_volumes(set, replicas as usize, at)).flatten_ok().collect()
    }

    /// A scenario that has any PersistentVolume of its own is left to manage them all.
    fn new_volumes(
        &mut self,
        manifest: &Manifest,
        replicas: usize,
        at: &At,
    ) -> Result<Vec<Manifest>> {
        let (count, claims) = claims(manifest, replicas);
        if count == 0
            || self.applied_of_kind("PersistentVolume").any(|name| !name.starts_with(PREFIX))
        {
            return Ok(Vec::new());
        }
        self.library.spend(count.saturating_mul(WEIGHT), at)?;

        let volumes = claims.map(|(name, claim)| Manifest {
            object: volume(manifest.namespace(), &name, claim),
            origin: manifest.origin.clone(),
        });
        let volumes =
            Vec::from_iter(volumes.filter(|volume| self.applied.insert(volume.reference())));
        if !volumes.is_empty() {
            self.notice("each volume claim gets a volume that any node can mount".to_owned());
        }
        Ok(volumes)
    }
}

/// How many claims a manifest makes, and the name and spec of each.
fn claims(
    manifest: &Manifest,
    replicas: usize,
) -> (usize, Box<dyn Iterator<Item = (String, &Value)> + '_>) {
    let (name, spec) = (manifest.name(), &manifest.object["spec"]);
    match (manifest.kind(), spec["volumeClaimTemplates"].as_array()) {
        ("PersistentVolumeClaim", _) if spec["volumeName"].is_null() => {
            (1, Box::new(iter::once((name.to_owned(), spec))))
        }
        ("StatefulSet", Some(templates)) => {
            let claims =
                templates.iter().cartesian_product(0..replicas).map(move |(template, ordinal)| {
                    let prefix = template["metadata"]["name"].as_str().unwrap_or_default();
                    (format!("{prefix}-{name}-{ordinal}"), &template["spec"])
                });
            (templates.len().saturating_mul(replicas), Box::new(claims))
        }
        _ => (0, Box::new(iter::empty())),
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
