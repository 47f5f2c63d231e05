//! Asks the API server whether it would admit each workload's next pod. A new quota or limit spares the pods that already run.

use churnlab_journal::Event;
use churnlab_k8s::kinds::KINDS;
use churnlab_k8s::{amount, resources_from_api};
use k8s_openapi::api::core::v1::ResourceQuota;
use serde_json::{Value, json};

use crate::api::{LAB, every, parse};
use crate::lab::Lab;
use crate::{CANARY_PREFIX, Error};

impl Lab<'_> {
    pub(crate) async fn record_refusals_to_come(&self) -> Result<(), Error> {
        // An object of a generated kind may be another workload's, or may have made its last pod.
        for kind in KINDS.iter().filter(|kind| !kind.is_generated) {
            let Some(workload) = kind.workload else { continue };
            for found in self.api.select(&every(kind.name), LAB).await? {
                if found.name().starts_with(CANARY_PREFIX) {
                    continue;
                }
                let namespace = found.object["metadata"]["namespace"].as_str().unwrap_or_default();
                let pod = next_pod(&found.object, workload.pod);
                if let Some(message) = self.api.refusal_of(namespace, &pod).await?
                    && !self.is_only_full(namespace, &message).await?
                {
                    let workload = format!("{}/{namespace}/{}", kind.name, found.name());
                    self.log.record(Event::NextPodRefused { workload, message });
                }
            }
        }
        Ok(())
    }

    /// A quota that is used up, and no more, still has room for a pod that takes the place of another.
    async fn is_only_full(&self, namespace: &str, refusal: &str) -> Result<bool, Error> {
        for found in self.api.select(&every("ResourceQuota"), LAB).await? {
            if found.object["metadata"]["namespace"] == namespace
                && refusal.contains(&format!("exceeded quota: {},", found.name()))
            {
                let status = parse::<ResourceQuota>(&found.object)?.status.unwrap_or_default();
                let [hard, used] =
                    [status.hard, status.used].map(|side| resources_from_api(side.as_ref()));
                return Ok(hard.iter().all(|(resource, most)| amount(&used, resource) <= *most));
            }
        }
        Ok(false)
    }
}

/// `template` is the JSON pointer to what the pod is made from.
fn next_pod(workload: &Value, template: &str) -> Value {
    let mut pod = workload.pointer(template).cloned().unwrap_or_default();
    (pod["apiVersion"], pod["kind"]) = (json!("v1"), json!("Pod"));
    let name = workload["metadata"]["name"].as_str().unwrap_or_default();
    pod["metadata"] = json!({
        "generateName": format!("{name}-"),
        "labels": pod["metadata"]["labels"],
        "annotations": pod["metadata"]["annotations"],
    });
    let claims = workload["spec"]["volumeClaimTemplates"].as_array().into_iter().flatten();
    let claimed = claims.map(|claim| {
        let name = &claim["metadata"]["name"];
        json!({"name": name, "persistentVolumeClaim": {"claimName": name}})
    });
    let mut volumes: Vec<_> = claimed.collect();
    for own in pod["spec"]["volumes"].as_array().into_iter().flatten() {
        if volumes.iter().all(|volume| volume["name"] != own["name"]) {
            volumes.push(own.clone());
        }
    }
    pod["spec"]["volumes"] = volumes.into();
    pod
}
