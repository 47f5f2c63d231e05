//! What the journal keeps of the rules: just the parts of each object that decide where pods can run, and whether they can move.

use std::collections::HashMap;

use churnlab_journal::{Configuration, Event, Owner, Spec};
use churnlab_k8s::karpenter::DO_NOT_DISRUPT;
use churnlab_plan::{CloudPlan, Plan};
use k8s_openapi::api::core::v1::{
    Container, PersistentVolumeClaimVolumeSource, Pod, PodSpec, PodTemplateSpec, Volume,
};
use kube::ResourceExt;
use kube::api::ObjectMeta;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::log::Log;

const SETTINGS: [&str; 3] = ["preference-policy", "min-values-policy", "ignore-dra-requests"];

pub(crate) fn configuration(plan: &Plan) -> Configuration {
    let mut settings = plan.karpenter.settings.clone();
    settings.retain(|name, _| SETTINGS.contains(&name.as_str()));
    Configuration {
        feature_gates: plan.karpenter.feature_gates.clone(),
        settings,
        flavor_keys: plan.clouds().flat_map(CloudPlan::label_keys).collect(),
        default_spreads: plan.kubernetes.default_spreads.clone(),
    }
}

/// Journals each form once.
#[derive(Clone, Default)]
pub(crate) struct Specs {
    /// By workload and template.
    shapes: HashMap<String, u32>,
    /// By uid: what a live pod's shape was made from, as far as that can change.
    pods: HashMap<String, (ObjectMeta, usize, u32)>,
    objects: HashMap<(&'static str, String, String), Value>,
}

impl Specs {
    pub(crate) fn shape(
        &mut self,
        log: &Log,
        pod: &Pod,
        owner: Option<&Owner>,
        exists: bool,
    ) -> u32 {
        let (uid, spec) = (pod.uid().unwrap_or_default(), pod.spec.as_ref());
        let metadata =
            ObjectMeta { generation: pod.metadata.generation, ..metadata(&pod.metadata) };
        let gates = spec.and_then(|it| it.scheduling_gates.as_ref()).map_or(0, Vec::len);
        let id = match self.pods.remove(&uid) {
            Some((earlier, its_gates, id)) if earlier == metadata && its_gates == gates => id,
            _ => {
                let template = template(&pod.metadata, spec, &pod.name_any());
                let key = format!(
                    "{:?} {} {template}",
                    pod.namespace(),
                    owner.map_or_else(|| pod.name_any(), Owner::to_string)
                );
                let next = self.shapes.len() as u32;
                *self.shapes.entry(key).or_insert_with(|| {
                    log.record(Event::Shape { id: next, template });
                    next
                })
            }
        };
        self.pods.extend(exists.then_some((uid, (metadata, gates, id))));
        id
    }

    pub(crate) fn see(&mut self, log: &Log, kind: &'static str, whole: &Value, exists: bool) {
        let text = |key| whole["metadata"][key].as_str().unwrap_or_default().to_owned();
        // A claim's spec never changes, and explains it after it is gone.
        let object = if exists || kind == "NodeClaim" { essence(kind, whole) } else { Value::Null };
        let key = (kind, text("namespace"), text("name"));
        if self.objects.get(&key) != Some(&object) {
            let (kind, namespace, name) = key.clone();
            log.record(Event::Spec(Spec {
                kind: kind.to_owned(),
                namespace,
                name,
                object: object.clone(),
            }));
        }
        if exists {
            self.objects.insert(key, object)
        } else {
            self.objects.remove(&key)
        };
    }
}

/// It still reads as an object of its kind, but for a DaemonSet, of which the pod template is left.
fn essence(kind: &str, object: &Value) -> Value {
    let (spec, status) = (&object["spec"], &object["status"]);
    match kind {
        "DaemonSet" => {
            let PodTemplateSpec { metadata, spec } =
                Deserialize::deserialize(&spec["template"]).unwrap_or_default();
            template(&metadata.unwrap_or_default(), spec.as_ref(), "")
        }
        "NodePool" => {
            let conditions = status["conditions"].as_array().into_iter().flatten();
            let decisive = conditions.filter(|it| it["type"] != "NodeRegistrationHealthy");
            let conditions = Vec::from_iter(decisive.map(|it| json!({"type": it["type"], "status": it["status"], "message": it["message"].as_str().unwrap_or_default()})));
            let mut spec = spec.clone();
            spec.pointer_mut("/template/metadata")
                .and_then(Value::as_object_mut)
                .map(|it| it.shift_remove("annotations"));
            json!({"metadata": {"deletionTimestamp": object["metadata"]["deletionTimestamp"]}, "spec": spec, "status": {"conditions": conditions}})
        }
        "PodDisruptionBudget" => {
            let allows_any = status["disruptionsAllowed"].as_i64().unwrap_or(0).min(1);
            json!({"spec": spec, "status": {"disruptionsAllowed": allows_any}})
        }
        "PersistentVolumeClaim" => {
            json!({"spec": {"volumeName": spec["volumeName"], "storageClassName": spec["storageClassName"]}})
        }
        "PersistentVolume" => json!({"spec": {"nodeAffinity": spec["nodeAffinity"]}}),
        "StorageClass" => json!({"allowedTopologies": object["allowedTopologies"]}),
        _ => json!({"spec": spec}),
    }
}

fn metadata(whole: &ObjectMeta) -> ObjectMeta {
    let protection = whole.annotations.as_ref().and_then(|it| it.get_key_value(DO_NOT_DISRUPT));
    let annotations = protection.map(|(key, value)| [(key.clone(), value.clone())].into());
    ObjectMeta { labels: whole.labels.clone(), annotations, ..ObjectMeta::default() }
}

/// With no command, variable or image, so with no secret.
fn template(whole: &ObjectMeta, spec: Option<&PodSpec>, pod: &str) -> Value {
    let spec = spec.cloned().unwrap_or_default();
    let container = |Container { resources, ports, restart_policy, .. }| Container {
        resources,
        ports,
        restart_policy,
        ..Container::default()
    };
    let claimed = |volume: Volume| {
        let made = volume.ephemeral.map(|_| format!("{pod}-{}", volume.name));
        let claim_name = volume.persistent_volume_claim.map(|it| it.claim_name).or(made)?;
        let source = PersistentVolumeClaimVolumeSource { claim_name, read_only: None };
        Some(Volume { persistent_volume_claim: Some(source), ..Volume::default() })
    };
    let spec = PodSpec {
        containers: spec.containers.into_iter().map(container).collect(),
        init_containers: spec.init_containers.map(|all| all.into_iter().map(container).collect()),
        volumes: spec.volumes.map(|all| all.into_iter().filter_map(claimed).collect()),
        affinity: spec.affinity,
        host_network: spec.host_network,
        node_selector: spec.node_selector,
        overhead: spec.overhead,
        priority: spec.priority,
        resource_claims: spec.resource_claims,
        resources: spec.resources,
        scheduler_name: spec.scheduler_name,
        scheduling_gates: spec.scheduling_gates,
        tolerations: spec.tolerations,
        topology_spread_constraints: spec.topology_spread_constraints,
        ..PodSpec::default()
    };
    json!({"metadata": metadata(whole), "spec": spec})
}
