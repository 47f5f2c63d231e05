//! No storage driver runs in the lab, so a claim that expects one is given a volume of its own.

use std::collections::BTreeSet;
use std::iter;

use itertools::Itertools;
use serde_json::{Value, json};

use super::dumped_volumes::{remove, untie};
use super::plan::Reader;
use crate::error::Result;
use crate::tree::At;
use crate::{Action, Manifest, ObjectRef, absent_disk};

const PREFIX: &str = "churnlab.";
/// Roughly how many values a volume holds.
const WEIGHT: usize = 20;

impl Reader<'_, '_> {
    /// Puts the volumes that these manifests claim in front of them.
    pub(super) fn provide_volumes(&mut self, manifests: &mut Vec<Manifest>, at: &At) -> Result<()> {
        manifests.iter_mut().for_each(untie);
        self.reserved_volumes.extend(manifests.iter().filter_map(reservation));
        let mut volumes = Vec::new();
        for manifest in manifests.iter_mut() {
            if manifest.kind() == "PersistentVolumeClaim"
                && !self.has_reserved_volume(manifest.namespace(), manifest.name())
                && !self.has_free_volume()
            {
                remove(&mut manifest.object, "/spec", &["volumeName"]);
            }
            let replicas = manifest.object["spec"]["replicas"].as_u64().unwrap_or(1);
            volumes.extend(self.new_volumes(manifest, replicas as usize, at)?);
            if manifest.kind() == "StatefulSet" {
                self.stateful_sets.insert(manifest.reference(), manifest.clone());
            }
        }
        manifests.splice(..0, volumes);
        Ok(())
    }

    /// The step that must come first, if any volume is lacking.
    pub(super) fn volumes_to_scale(
        &mut self,
        target: &ObjectRef,
        replicas: u32,
        at: &At,
    ) -> Result<Option<Action>> {
        let sets = self
            .stateful_sets
            .values()
            .filter(|set| target.matches(set.kind(), set.namespace(), set.name()));
        let sets = Vec::from_iter(sets.cloned());
        let volumes = sets.iter().map(|set| self.new_volumes(set, replicas as usize, at));
        let volumes: Vec<_> = volumes.flatten_ok().collect::<Result<_>>()?;
        Ok((!volumes.is_empty()).then_some(Action::Apply(volumes)))
    }

    fn has_reserved_volume(&self, namespace: &str, claim: &str) -> bool {
        self.reserved_volumes.contains_key(&(namespace.to_owned(), claim.to_owned()))
    }

    /// A scenario with a PersistentVolume that any claim may take is left to manage them all.
    fn has_free_volume(&self) -> bool {
        let reserved: BTreeSet<_> = self.reserved_volumes.values().map(String::as_str).collect();
        let mut volumes = self.applied_of_kind("PersistentVolume");
        volumes.any(|name| !name.starts_with(PREFIX) && !reserved.contains(name))
    }

    fn new_volumes(
        &mut self,
        manifest: &Manifest,
        replicas: usize,
        at: &At,
    ) -> Result<Vec<Manifest>> {
        let (count, claims) = claims(manifest, replicas);
        if count == 0 {
            return Ok(Vec::new());
        }
        self.library.spend(count.saturating_mul(WEIGHT), at)?;
        let namespace = manifest.namespace();
        let lacking = claims.filter(|(name, _)| !self.has_reserved_volume(namespace, name));
        let lacking = Vec::from_iter(lacking);
        if lacking.is_empty() || self.has_free_volume() {
            return Ok(Vec::new());
        }

        let volumes = lacking.into_iter().map(|(name, claim)| Manifest {
            object: volume(namespace, &name, claim),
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

/// The namespace and name of the claim that a volume is kept for, and the volume's own name.
fn reservation(volume: &Manifest) -> Option<((String, String), String)> {
    let field = |key| Some(volume.object["spec"]["claimRef"][key].as_str()?.to_owned());
    Some(((field("namespace")?, field("name")?), volume.name().to_owned()))
}

/// How many claims a manifest makes, and the name and spec of each.
fn claims(
    manifest: &Manifest,
    replicas: usize,
) -> (usize, Box<dyn Iterator<Item = (String, &Value)> + '_>) {
    let (name, spec) = (manifest.name(), &manifest.object["spec"]);
    match (manifest.kind(), spec["volumeClaimTemplates"].as_array()) {
        ("PersistentVolumeClaim", _) => (1, Box::new(iter::once((name.to_owned(), spec)))),
        ("StatefulSet", Some(templates)) => {
            let first = spec["ordinals"]["start"].as_u64().unwrap_or(0) as usize;
            let ordinals = first..first.saturating_add(replicas);
            let claims =
                templates.iter().cartesian_product(ordinals).map(move |(template, ordinal)| {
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
            "csi": absent_disk(&name),
        },
    })
}
