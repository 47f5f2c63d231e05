//! Bound volumes, reduced to the one thing that moves a pod: their zones.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_scenario::absent_disk;
use churnlab_scenario::labels::ZONE;
use serde_json::{Value, json};

use crate::dump::Dump;
use crate::json::{items, put, text};
use crate::notes::Notes;
use crate::object::Id;
use crate::workloads::{Workload, Workloads};

type Zones = BTreeSet<String>;

/// The claims that are kept, with their zones.
struct Claims<'a> {
    dump: &'a Dump,
    kept: BTreeMap<Id, &'a Zones>,
    notes: &'a mut Notes,
}

/// Returns the claims and volumes that the workloads keep using, and takes all others from them.
pub(crate) fn keep_zonal(
    dump: &Dump,
    workloads: &mut Workloads<'_>,
    notes: &mut Notes,
) -> Vec<Value> {
    let mut claims = Claims { dump, kept: BTreeMap::new(), notes };
    for (id, workload) in &mut workloads.all {
        claims.keep_templates(id, workload);
        if let Some(spec) = workload.object.pod_spec_mut() {
            claims.keep_volumes(id, spec);
        }
    }
    claims.kept.iter().flat_map(|(claim, zones)| bound_pair(claim, zones)).collect()
}

impl<'a> Claims<'a> {
    fn keep_templates(&mut self, id: &Id, set: &mut Workload<'_>) {
        let first = set.object.spec()["ordinals"]["start"].as_u64().unwrap_or(0);
        let ordinals = first..first.saturating_add(set.replicas());
        let mut templates = Vec::new();
        for name in &set.object.facts.claim_templates {
            let names = ordinals.clone().map(|ordinal| format!("{name}-{}-{ordinal}", id.name));
            if let Some(zones) = self.keep_all(id, names) {
                set.has_zoned_replicas |= zones.len() > 1;
                templates.push(json!({"metadata": {"name": name}, "spec": claim_spec()}));
            }
        }
        put(&mut set.object.manifest["spec"], "volumeClaimTemplates", templates.into());
    }

    fn keep_volumes(&mut self, id: &Id, pod: &mut Value) {
        let mut volumes = items(&pod["volumes"]).to_vec();
        volumes.retain(|volume| {
            let name = text(&volume["persistentVolumeClaim"]["claimName"]).to_owned();
            self.keep_all(id, [name]).is_some()
        });
        put(pod, "volumes", volumes.into());
    }

    /// Keeps a workload's claims if every one has a zone, and returns the different zones.
    fn keep_all(
        &mut self,
        workload: &Id,
        names: impl IntoIterator<Item = String>,
    ) -> Option<BTreeSet<&'a Zones>> {
        let mut zoned = BTreeMap::new();
        for name in names {
            let claim = Id::new("PersistentVolumeClaim", &workload.namespace, &name);
            let Some(zones) = self.zones(&claim) else {
                self.notes.about(
                    "These lose a volume that is not bound to a zone in the input",
                    workload,
                );
                return None;
            };
            zoned.insert(claim, zones);
        }
        let different = zoned.values().copied().collect();
        self.kept.extend(zoned);
        Some(different)
    }

    fn zones(&self, claim: &Id) -> Option<&'a Zones> {
        let volume = text(&self.dump.objects.get(claim)?.spec()["volumeName"]);
        Some(&self.dump.get("PersistentVolume", volume)?.facts.zones).filter(|it| !it.is_empty())
    }
}

fn claim_spec() -> Value {
    json!({"accessModes": ["ReadWriteOnce"], "storageClassName": "", "resources": {"requests": {"storage": "1Gi"}}})
}

/// The volume is named after its claim: its real name and handle identify a disk.
fn bound_pair(claim: &Id, zones: &Zones) -> [Value; 2] {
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
            "csi": absent_disk(&name),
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
