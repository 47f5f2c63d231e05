//! Has the API server refuse whatever would run a scenario's container on one of kind's real nodes.

use churnlab_clock::Clock;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::ListParams;
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};

use super::fence::SYSTEM;
use crate::{Error, KindError, Poll, wait_for};

const REFUSAL: &str = "the real nodes are sealed; open them with --allow-real-nodes";
const POLICIES: &str = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies";
const BINDINGS: &str = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings";

/// Call it while every node and pod is kind's own. `name` is random, so no manifest can replace the policy.
pub(super) async fn seal(client: &Client, name: &str, clock: &Clock) -> Result<(), Error> {
    let failed = |error| Error::from(KindError::Fence(Box::new(error)));
    let node = install(client, name).await.map_err(failed)?;
    let container = json!({"name": "probe", "image": "probe"});
    let attempts = [
        (
            "pods",
            json!({"metadata": {"name": "probe"}, "spec": {"nodeName": node, "containers": [container]}}),
        ),
        ("pods/probe/binding", json!({"metadata": {"name": "probe"}, "target": {"name": node}})),
    ];
    wait_for("the seal on kind's nodes to hold", clock, async || {
        for (path, object) in &attempts {
            let path = format!("/api/v1/namespaces/default/{path}?dryRun=All");
            match post(client, &path, object).await {
                Err(kube::Error::Api(status)) if status.message.contains(REFUSAL) => {}
                answer => return Ok(Poll::NotYet(format!("{path} gave {answer:?}"))),
            }
        }
        Ok(Poll::Ready(()))
    })
    .await
}

/// Returns the name of a real node.
async fn install(client: &Client, name: &str) -> kube::Result<String> {
    let nodes = Api::<Node>::all(client.clone()).list(&ListParams::default()).await?;
    let pods = Api::<Pod>::all(client.clone()).list(&ListParams::default()).await?;
    let nodes = Vec::from_iter(nodes.iter().map(ResourceExt::name_any));
    let pods = Vec::from_iter(pods.iter().filter_map(ResourceExt::uid));
    // With this label, no step can select them.
    let metadata = json!({"name": name, "labels": {SYSTEM: "true"}});
    post(client, POLICIES, &json!({"metadata": metadata, "spec": policy(&nodes, &pods)})).await?;
    let binding = json!({"policyName": name, "validationActions": ["Deny"]});
    post(client, BINDINGS, &json!({"metadata": metadata, "spec": binding})).await?;
    Ok(nodes.into_iter().next().unwrap_or_default())
}

/// kind's pods may still be bound, and its kubelets may mirror the static ones. Nothing else may arrive or change.
fn policy(nodes: &[String], pod_uids: &[String]) -> Value {
    let (nodes, own) = (json!(nodes), json!(pod_uids));
    let is_own = format!("object.metadata.?uid.orValue('') in {own}");
    let rules = [
        format!("request.kind.kind != 'Binding' || !(object.target.name in {nodes}) || {is_own}"),
        format!(
            "request.kind.kind != 'Pod' || request.userInfo.username.startsWith('system:node:') \
             || !(object.spec.?nodeName.orValue('') in {nodes} || {is_own}) \
             || (oldObject != null && object.spec == oldObject.spec)"
        ),
        // These two reload their settings, which name addresses to call.
        "request.kind.kind != 'ConfigMap' || request.namespace != 'kube-system' \
         || !(request.name in ['coredns', 'kube-proxy'])"
            .to_owned(),
    ];
    json!({
        "matchConstraints": {"resourceRules": [{
            "apiGroups": [""],
            "apiVersions": ["v1"],
            "operations": ["CREATE", "UPDATE"],
            "resources": ["pods", "pods/binding", "bindings", "configmaps"],
        }]},
        "validations": rules.map(|rule| json!({"expression": rule, "message": REFUSAL})),
    })
}

async fn post(client: &Client, path: &str, object: &Value) -> kube::Result<Value> {
    let request = http::Request::post(path).header(http::header::CONTENT_TYPE, "application/json");
    let request = request.body(object.to_string().into_bytes()).map_err(kube::Error::HttpError)?;
    client.request(request).await
}
