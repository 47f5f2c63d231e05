//! Where a pod's volumes let it run.

use churnlab_journal::history::RunHistory;
use churnlab_k8s::karpenter::Requirement;
use churnlab_placement::{Constraint, Source, Workload};
use itertools::Itertools;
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
        let lacking = claims(workload).find_map(|name| {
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
        });
        lacking.or_else(|| self.volumes_apart(workload))
    }

    /// A pod needs all of its volumes on one node.
    fn volumes_apart(&self, workload: &Workload) -> Option<String> {
        let places =
            workload.volumes.iter().filter_map(|Constraint { source, terms }| match &terms[..] {
                [only] => Some(
                    only.iter()
                        .filter(|rule| rule.operator == "In")
                        .map(move |rule| (source, rule)),
                ),
                _ => None,
            });
        let places: Vec<_> = places.flatten().collect();
        let mut pairs = places.iter().cartesian_product(&places);
        let ((one, rule), (other, its)) = pairs.find(|((_, rule), (_, its))| {
            rule.standard_key() == its.standard_key()
                && !rule.values.iter().any(|value| its.values.contains(value))
        })?;
        let specs = &self.history.specs;
        let binds_at_once = |name: &str| {
            let claim: PersistentVolumeClaim =
                specs.get("PersistentVolumeClaim", &workload.namespace, name)?;
            let name = claim.spec?.storage_class_name?;
            let class: StorageClass = specs.get("StorageClass", "", &name)?;
            (class.volume_binding_mode? == "Immediate")
                .then(|| format!(". StorageClass/{name} has `volumeBindingMode: Immediate`, which places each volume without regard to the pod"))
        };
        let why = claims(workload).find_map(binds_at_once).unwrap_or_default();
        Some(format!(
            "no node can have all its volumes, as {one} needs {rule}, and {other} needs {its}{why}"
        ))
    }

    /// How many volumes it has attached.
    pub(crate) fn volume_count(workload: &Workload) -> usize {
        claims(workload).count()
    }
}
