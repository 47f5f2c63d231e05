//! Keeps kind's own nodes and pods apart from a scenario's.

use std::collections::BTreeMap;

use churnlab_clock::Clock;
use churnlab_k8s::kinds::pod_path;
use k8s_openapi::api::apps::v1::{DaemonSet, Deployment, ReplicaSet};
use k8s_openapi::api::core::v1::{Event, Namespace, Node, Pod, PodSpec};
use k8s_openapi::api::storage::v1::StorageClass;
use kube::api::{DeleteParams, ListParams, ObjectMeta, Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};

use crate::{Error, KindError, Poll, wait_for};

/// The label and the taint of a node with a real kubelet.
pub const REAL_NODE: &str = "churnlab.io/real-node";
/// The label of the nodes and workloads that came with the cluster, and of their pods.
pub(super) const SYSTEM: &str = "churnlab.io/system";
/// The annotation of the control plane's static pods.
const MIRROR: &str = "kubernetes.io/config.mirror";

/// Whether the object is one of kind's own nodes, workloads or pods, which no metric counts and no step selects.
pub fn came_with_the_cluster(metadata: &ObjectMeta) -> bool {
    let has = |map: &Option<BTreeMap<String, String>>, key| {
        map.as_ref().is_some_and(|map| map.contains_key(key))
    };
    has(&metadata.labels, SYSTEM) || has(&metadata.annotations, MIRROR)
}

/// The taint alone does not stop a pod that tolerates everything. Such a pod gets a node affinity too, unless it
/// mentions the real nodes.
pub fn keep_off_real_nodes(mut object: Value) -> Value {
    let path = object["kind"].as_str().and_then(pod_path);
    if let Some(pod) = path.and_then(|path| object.pointer_mut(path)?.get_mut("spec")) {
        keep_pod_off_real_nodes(pod);
    }
    object
}

fn keep_pod_off_real_nodes(pod: &mut Value) {
    let has_no_key = |toleration: &Value| toleration["key"].as_str().unwrap_or_default().is_empty();
    let tolerates_all = pod["tolerations"].as_array().is_some_and(|all| all.iter().any(has_no_key));
    if !tolerates_all || pod.to_string().contains(REAL_NODE) {
        return;
    }
    let path = [
        "affinity",
        "nodeAffinity",
        "requiredDuringSchedulingIgnoredDuringExecution",
        "nodeSelectorTerms",
    ];
    let Some(terms) = list_at(pod, &path) else { return };
    if terms.is_empty() {
        terms.push(json!({}));
    }
    for expressions in terms.iter_mut().filter_map(|term| list_at(term, &["matchExpressions"])) {
        expressions.push(json!({"key": REAL_NODE, "operator": "DoesNotExist"}));
    }
}

/// Makes what is missing on the way. What has the wrong type is left for the API server to refuse.
fn list_at<'a>(mut value: &'a mut Value, path: &[&str]) -> Option<&'a mut Vec<Value>> {
    for key in path {
        value = (value.is_null() || value.is_object()).then(|| &mut value[key])?;
    }
    if value.is_null() {
        *value = json!([]);
    }
    value.as_array_mut()
}

/// Marks every node and workload of a new cluster, and returns once each pod is a marked one.
pub(crate) async fn raise(client: &Client, clock: &Clock) -> Result<(), Error> {
    // The node controller is still changing the taints, and a conflict with it is worth another try.
    wait_for("kind's nodes and pods to be set apart", clock, async || {
        let attempt = async {
            mark_nodes(client).await?;
            pin_workloads(client).await?;
            // kind's default class would hand a scenario's claims to a provisioner that really runs.
            let (how, all) = (DeleteParams::default(), ListParams::default());
            Api::<StorageClass>::all(client.clone()).delete_collection(&how, &all).await?;
            let outcome = remove_unmarked_pods(client).await?;
            if let Poll::Ready(()) = outcome {
                remove_events(client).await?;
            }
            Ok(outcome)
        };
        match attempt.await {
            Err(kube::Error::Api(status)) if matches!(status.code, 404 | 409) => {
                Ok(Poll::NotYet(status.message))
            }
            outcome => outcome.map_err(|error| Error::from(KindError::Fence(Box::new(error)))),
        }
    })
    .await
}

async fn mark_nodes(client: &Client) -> kube::Result<()> {
    let nodes = Api::<Node>::all(client.clone());
    for node in nodes.list(&ListParams::default().labels(&format!("!{REAL_NODE}"))).await? {
        let name = node.name_any();
        let mut taints: Vec<_> = node
            .spec
            .and_then(|spec| spec.taints)
            .iter()
            .flatten()
            .map(|taint| json!(taint))
            .collect();
        taints.push(json!({"key": REAL_NODE, "effect": "NoSchedule"}));
        let patch = json!({
            "metadata": {"labels": {REAL_NODE: "true", SYSTEM: "true"}, "resourceVersion": node.metadata.resource_version},
            "spec": {"taints": taints},
        });
        nodes.patch(&name, &PatchParams::default(), &Patch::Merge(patch)).await?;
    }
    Ok(())
}

async fn pin_workloads(client: &Client) -> kube::Result<()> {
    let (unmarked, params) =
        (ListParams::default().labels(&format!("!{SYSTEM}")), PatchParams::default());
    for set in Api::<DaemonSet>::all(client.clone()).list(&unmarked).await? {
        let api =
            Api::<DaemonSet>::namespaced(client.clone(), &set.namespace().unwrap_or_default());
        let name = set.name_any();
        let patch = pinned(set.spec.and_then(|spec| spec.template.spec).unwrap_or_default());
        api.patch(&name, &params, &Patch::Strategic(patch)).await?;
    }
    for deployment in Api::<Deployment>::all(client.clone()).list(&unmarked).await? {
        let api = Api::<Deployment>::namespaced(
            client.clone(),
            &deployment.namespace().unwrap_or_default(),
        );
        let name = deployment.name_any();
        let mut patch =
            pinned(deployment.spec.and_then(|spec| spec.template.spec).unwrap_or_default());
        // A rolling update would keep making old pods until new ones are ready.
        patch["spec"]["strategy"] = json!({"type": "Recreate", "rollingUpdate": null});
        api.patch(&name, &params, &Patch::Strategic(patch)).await?;
    }
    Ok(())
}

/// No NodePool defines the label, so Karpenter neither counts these pods as overhead nor launches for them. It takes
/// a DaemonSet's affinity from the template, but its node selector from a pod that may be older.
fn pinned(pod: PodSpec) -> Value {
    let mut tolerations: Vec<_> =
        pod.tolerations.iter().flatten().map(|toleration| json!(toleration)).collect();
    tolerations.push(json!({"key": REAL_NODE, "operator": "Exists"}));
    let terms = json!([{"matchExpressions": [{"key": REAL_NODE, "operator": "Exists"}]}]);

    // What the ServiceAccount admission plugin would add. It is off, and kindnet and kube-proxy need their tokens.
    let mount = json!({"name": "api-access", "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "readOnly": true});
    let containers: Vec<_> = pod
        .containers
        .iter()
        .map(|each| json!({"name": each.name, "volumeMounts": [mount]}))
        .collect();
    let sources = json!([
        {"serviceAccountToken": {"path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt"}},
        {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": {"fieldPath": "metadata.namespace"}}]}},
    ]);

    let metadata = json!({"labels": {SYSTEM: "true"}});
    json!({"metadata": metadata, "spec": {"template": {"metadata": metadata, "spec": {
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}},
        "tolerations": tolerations,
        "serviceAccountName": pod.service_account_name.as_deref().unwrap_or("default"),
        "containers": containers,
        "volumes": [{"name": "api-access", "projected": {"sources": sources}}],
    }}}})
}

async fn remove_unmarked_pods(client: &Client) -> kube::Result<Poll<()>> {
    // Until a controller has seen the new template, it may still make an old pod.
    for set in Api::<DaemonSet>::all(client.clone()).list(&ListParams::default()).await? {
        if set.status.as_ref().and_then(|status| status.observed_generation)
            != set.metadata.generation
        {
            return Ok(Poll::NotYet(format!("DaemonSet {} is not updated", set.name_any())));
        }
    }
    for set in Api::<ReplicaSet>::all(client.clone())
        .list(&ListParams::default().labels(&format!("!{SYSTEM}")))
        .await?
    {
        let observed = set.status.as_ref().and_then(|status| status.observed_generation)
            == set.metadata.generation;
        if !observed || set.spec.as_ref().and_then(|spec| spec.replicas) != Some(0) {
            return Ok(Poll::NotYet(format!("ReplicaSet {} is not scaled down", set.name_any())));
        }
    }
    let mut outcome = Poll::Ready(());
    for pod in Api::<Pod>::all(client.clone()).list(&ListParams::default()).await? {
        if !came_with_the_cluster(&pod.metadata) {
            let api = Api::<Pod>::namespaced(client.clone(), &pod.namespace().unwrap_or_default());
            api.delete(&pod.name_any(), &DeleteParams::default().grace_period(0)).await?;
            outcome = Poll::NotYet(format!("pod {} was still there", pod.name_any()));
        }
    }
    Ok(outcome)
}

/// A scenario that counts Events must not find those of the cluster's birth.
async fn remove_events(client: &Client) -> kube::Result<()> {
    for namespace in Api::<Namespace>::all(client.clone()).list(&ListParams::default()).await? {
        let events = Api::<Event>::namespaced(client.clone(), &namespace.name_any());
        events.delete_collection(&DeleteParams::default(), &ListParams::default()).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fenced(pod: Value) -> Value {
        let object = json!({"kind": "DaemonSet", "spec": {"template": {"spec": pod}}});
        keep_off_real_nodes(object)["spec"]["template"]["spec"].take()
    }

    fn affinity(terms: Value) -> Value {
        json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}})
    }

    #[test]
    fn every_term_of_a_pod_that_tolerates_everything_excludes_real_nodes() {
        let (all, away) = (
            json!([{"operator": "Exists"}]),
            json!({"key": REAL_NODE, "operator": "DoesNotExist"}),
        );
        assert_eq!(
            fenced(json!({"tolerations": all}))["affinity"],
            affinity(json!([{"matchExpressions": [away]}]))
        );

        let own = json!({"key": "disk", "operator": "Exists"});
        let terms = json!([{"matchExpressions": [own]}, {"matchFields": [own]}]);
        let expected = json!([{"matchExpressions": [own, away]}, {"matchFields": [own], "matchExpressions": [away]}]);
        assert_eq!(
            fenced(json!({"tolerations": all, "affinity": affinity(terms)}))["affinity"],
            affinity(expected)
        );
    }

    #[test]
    fn other_pods_are_left_as_written() {
        for pod in [
            json!({"containers": []}),
            json!({"tolerations": [{"key": "gpu", "operator": "Exists"}]}),
            json!({"tolerations": [{"operator": "Exists"}], "nodeSelector": {REAL_NODE: "true"}}),
            json!({"tolerations": [{"operator": "Exists"}], "affinity": "nonsense"}),
        ] {
            assert_eq!(fenced(pod.clone()), pod);
        }
    }
}
