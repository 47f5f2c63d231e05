//! Volumes, reduced to what moves a pod: their class, their driver and their zones.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_fields::Untested;
use churnlab_k8s::ABSENT_DRIVER;
use churnlab_k8s::labels::ZONE;
use churnlab_plan::whatif::lost_claim;
use serde_json::{Value, json};

use crate::dump::Dump;
use crate::json::{items, put, remove, text};
use crate::notes::Notes;
use crate::object::{Id, Object};
use crate::slim::{DEFAULT_CLASS, NO_PROVISIONER, claim_spec};
use crate::workloads::{Workload, Workloads};

struct Claims<'a> {
    dump: &'a Dump,
    /// Each with its volume, if the input has that.
    kept: BTreeMap<Id, (&'a Object, Option<&'a Object>)>,
    /// Those that claims and their templates name.
    classes: BTreeSet<String>,
    notes: &'a mut Notes,
}

/// Returns the storage classes, and the claims and volumes that the workloads use.
pub(crate) fn keep(dump: &Dump, workloads: &mut Workloads<'_>, notes: &mut Notes) -> Vec<Value> {
    let mut claims = Claims { dump, kept: BTreeMap::new(), classes: BTreeSet::new(), notes };
    for (id, workload) in &mut workloads.all {
        claims.keep_templates(id, workload);
        let Some(spec) = workload.object.pod_spec_mut() else { continue };
        for path in claims.keep_volumes(id, spec) {
            let lost =
                Untested { mark: churnlab_fields::mark(&path.as_str().into()), decides_fit: true };
            workload.object.facts.untested.insert(path, lost);
        }
    }
    let mut manifests = claims.storage_classes();
    for (id, (claim, volume)) in &claims.kept {
        manifests.extend(written(id, claim, *volume));
    }
    manifests
}

impl Claims<'_> {
    fn keep_templates(&mut self, id: &Id, set: &mut Workload<'_>) {
        for template in items(&set.object.spec()["volumeClaimTemplates"]).to_vec() {
            self.name_class(&template["spec"]);
            let prefix = format!("{}-{}-", text(&template["metadata"]["name"]), id.name);
            let first = Id::new("PersistentVolumeClaim", &id.namespace, &prefix);
            let near = self.dump.objects.range(&first..).map(|(claim, _)| claim);
            let is_near = |it: &&Id| {
                (&it.kind, &it.namespace) == (&first.kind, &first.namespace)
                    && it.name.starts_with(&prefix)
            };
            // Those beyond its replicas too, which a scale-up would use again.
            for claim in near.take_while(is_near) {
                if claim.name[prefix.len()..].parse::<u64>().is_ok() {
                    set.has_own_volumes |= self.keep_claim(id, claim);
                }
            }
        }
    }

    /// Returns the path of each volume that the pod loses, as the input lacks its claim.
    fn keep_volumes(&mut self, id: &Id, pod: &mut Value) -> Vec<String> {
        let (mut volumes, mut lost) = (items(&pod["volumes"]).to_vec(), Vec::new());
        volumes.retain(|volume| {
            let Some(name) = volume["persistentVolumeClaim"]["claimName"].as_str() else {
                self.name_class(&volume["ephemeral"]["volumeClaimTemplate"]["spec"]);
                return true;
            };
            let is_kept =
                self.keep_claim(id, &Id::new("PersistentVolumeClaim", &id.namespace, name));
            lost.extend((!is_kept).then(|| lost_claim(name)));
            is_kept
        });
        put(pod, "volumes", volumes.into());
        lost
    }

    /// False if the input lacks it.
    fn keep_claim(&mut self, workload: &Id, id: &Id) -> bool {
        let Some(claim) = self.dump.objects.get(id) else { return false };
        let bound_to = claim.spec()["volumeName"].as_str();
        let volume = bound_to.and_then(|name| self.dump.get("PersistentVolume", name));
        if bound_to.is_some() && volume.is_none() {
            self.notes.about(
                "A volume of these is not in the input, so it is made anew in its pod's zone",
                workload,
            );
        } else if volume.is_some_and(|it| it.facts.has_other_affinity) {
            self.notes.about("A volume of these is tied to more than a zone, such as one node, and only its zone is kept", workload);
        }
        if volume.is_none() {
            self.name_class(claim.spec());
        }
        self.kept.insert(id.clone(), (claim, volume));
        true
    }

    fn name_class(&mut self, claim_spec: &Value) {
        let class = Some(text(&claim_spec["storageClassName"])).filter(|name| !name.is_empty());
        self.classes.extend(class.map(str::to_owned));
    }

    fn storage_classes(&mut self) -> Vec<Value> {
        let given = Vec::from_iter(self.dump.all("StorageClass"));
        let is_default =
            |class: &&&Object| class.manifest["metadata"]["annotations"][DEFAULT_CLASS] == "true";
        // Kubernetes takes the newest of several defaults, and the lab creates them all at once.
        let default =
            given.iter().filter(is_default).max_by_key(|it| it.facts.created).map(|it| it.name());
        let mut manifests = Vec::new();
        for class in &given {
            let mut manifest = class.manifest.clone();
            if Some(class.name()) != default {
                remove(&mut manifest, "/metadata", &["annotations"]);
            }
            if manifest["provisioner"] == NO_PROVISIONER && self.classes.contains(class.name()) {
                self.notes
                    .about("These storage classes make no volumes, but are taken to", class.name());
                manifest["provisioner"] = ABSENT_DRIVER.into();
            }
            manifests.push(manifest);
        }
        for name in self.classes.iter().filter(|name| self.dump.get("StorageClass", name).is_none())
        {
            self.notes.about("These storage classes are not in the input, so each makes its volumes in their pods' zones", name);
            manifests.push(json!({
                "apiVersion": "storage.k8s.io/v1",
                "kind": "StorageClass",
                "metadata": {"name": name},
                "provisioner": ABSENT_DRIVER,
                "volumeBindingMode": "WaitForFirstConsumer",
            }));
        }
        manifests
    }
}

/// The volume is named after its claim: its real name and handle identify a disk.
fn written(id: &Id, claim: &Object, volume: Option<&Object>) -> Vec<Value> {
    let metadata = json!({"name": id.name, "namespace": id.namespace});
    let pvc = |spec| json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec});
    let mut request = claim_spec(claim.spec());
    let Some(volume) = volume else { return vec![pvc(request)] };
    let name = format!("{}.{}", id.namespace, id.name);
    // With no class named, admission would give the claim the default one, and its volume none.
    request["storageClassName"] = text(&request["storageClassName"]).into();
    request["volumeName"] = name.clone().into();

    // A file share is mounted, and takes up none of a node's attachments.
    let is_shared = items(&request["accessModes"]).iter().any(|mode| text(mode).ends_with("Many"));
    let driver =
        volume.spec()["csi"]["driver"].as_str().filter(|_| !is_shared).unwrap_or(ABSENT_DRIVER);
    let mut spec = json!({
        "capacity": request["resources"]["requests"],
        "accessModes": request["accessModes"],
        "storageClassName": request["storageClassName"],
        "claimRef": metadata,
        "csi": {"driver": driver, "volumeHandle": name},
    });
    let zones = &volume.facts.zones;
    if !zones.is_empty() {
        let term = json!({"matchExpressions": [{"key": ZONE, "operator": "In", "values": zones}]});
        spec["nodeAffinity"] = json!({"required": {"nodeSelectorTerms": [term]}});
    }
    vec![
        json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec}),
        pvc(request),
    ]
}
