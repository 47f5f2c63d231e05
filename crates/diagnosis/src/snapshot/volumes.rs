//! Where a pod's volumes let it run.

use churnlab_journal::history::RunHistory;
use churnlab_k8s::karpenter::Requirement;
use churnlab_placement::{Constraint, Source, Workload};
use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim, TopologySelectorTerm};
use k8s_openapi::api::storage::v1::StorageClass;

use super::ClusterSnapshot;

/// The runner has written each ephemeral volume as the claim that is made for it.
fn claims(workload: &Workload) -> impl Iterator<Item = &str> {
    let volumes = workload.pod.volumes.iter().flatten();
    volumes.filter_map(|volume| Some(volume.persistent_volume_claim.as_ref()?.claim_name.as_str()))
}

pub(super) fn constraints(history: &RunHistory, workload: &Workload) -> Vec<Constraint> {
    let constraint = |name: &str| {
        let claim: PersistentVolumeClaim =
            history.specs.get("PersistentVolumeClaim", &workload.namespace, name)?;
        let spec = claim.spec?;
        if let Some(volume) = spec.volume_name {
            let volume: PersistentVolume = history.specs.get("PersistentVolume", "", &volume)?;
            return Some(Constraint::of_volume(name, &volume.spec?.node_affinity?.required?));
        }
        let class: StorageClass =
            history.specs.get("StorageClass", "", &spec.storage_class_name?)?;
        let terms: Vec<_> = class.allowed_topologies?.iter().map(requirements).collect();
        (!terms.is_empty())
            .then(|| Constraint { source: Source::Volume { claim: name.to_owned() }, terms })
    };
    claims(workload).filter_map(constraint).collect()
}

fn requirements(term: &TopologySelectorTerm) -> Vec<Requirement> {
    let expressions = term.match_label_expressions.iter().flatten();
    expressions
        .map(|expression| Requirement {
            values: expression.values.clone(),
            ..Requirement::equal(&expression.key, "")
        })
        .collect()
}

impl ClusterSnapshot<'_> {
    /// Why Karpenter ignores the pod for a volume's sake, if it does.
    pub(crate) fn volume_trouble(&self, workload: &Workload) -> Option<String> {
        let specs = &self.history.specs;
        claims(workload).find_map(|name| {
            let object = format!("PersistentVolumeClaim/{name}");
            let Some(PersistentVolumeClaim { spec: Some(spec), .. }) =
                specs.get("PersistentVolumeClaim", &workload.namespace, name)
            else {
                return Some(format!("its {object} does not exist"));
            };
            if spec.volume_name.is_some() {
                return None;
            }
            let Some(class) = spec.storage_class_name.filter(|class| !class.is_empty()) else {
                return Some(format!("its {object} has no volume and no StorageClass"));
            };
            let is_missing = specs.get::<StorageClass>("StorageClass", "", &class).is_none();
            is_missing
                .then(|| format!("its {object} names StorageClass/{class}, which does not exist"))
        })
    }

    /// How many volumes it has attached.
    pub(crate) fn volume_count(workload: &Workload) -> usize {
        claims(workload).count()
    }
}
