//! Has the API server refuse whatever would run a scenario's container on one of kind's real nodes.

use churnlab_clock::Clock;
use k8s_openapi::api::admissionregistration::v1::{
    ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding,
};
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::{ListParams, PostParams};
use kube::core::{Request, request};
use kube::{Api, Client, Resource, ResourceExt};
use serde_json::{Value, json};

use super::fence::SYSTEM;
use crate::{Error, KindError, Poll, wait_for};

const REFUSAL: &str = "the real nodes are sealed; open them with --allow-real-nodes";

/// Call it while every node and pod is kind's own. `name` is random, so no manifest can replace the policy.
pub(super) async fn seal(client: &Client, name: &str, clock: &Clock) -> Result<(), Error> {
    let failed = |error| Error::from(KindError::Fence(Box::new(error)));
    let node = install(client, name).await.map_err(failed)?;
    let container = json!({"name": "probe", "image": "probe"});
    let pod = json!({"metadata": {"name": "probe"}, "spec": {"nodeName": node, "containers": [container]}});
    let binding = json!({"metadata": {"name": "probe"}, "target": {"name": node}});
    let (pods, dry_run) = (
        Request::new(Pod::url_path(&(), Some("default"))),
        PostParams { dry_run: true, ..PostParams::default() },
    );
    wait_for("the seal on kind's nodes to hold", clock, async || {
        let attempts = [
            ("a pod", pods.create(&dry_run, body(&pod))),
            ("a binding", pods.create_subresource("binding", "probe", &dry_run, body(&binding))),
        ];
        for (what, request) in attempts {
            match send(client, request).await {
                Err(kube::Error::Api(status)) if status.message.contains(REFUSAL) => {}
                answer => return Ok(Poll::NotYet(format!("{what} gave {answer:?}"))),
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
    create::<ValidatingAdmissionPolicy>(
        client,
        &json!({"metadata": metadata, "spec": policy(&nodes, &pods)}),
    )
    .await?;
    let binding = json!({"policyName": name, "validationActions": ["Deny"]});
    create::<ValidatingAdmissionPolicyBinding>(
        client,
        &json!({"metadata": metadata, "spec": binding}),
    )
    .await?;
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

async fn create<K: Resource<DynamicType = ()>>(
    client: &Client,
    object: &Value,
) -> kube::Result<Value> {
    send(client, Request::new(K::url_path(&(), None)).create(&PostParams::default(), body(object)))
        .await
}

async fn send(
    client: &Client,
    request: Result<http::Request<Vec<u8>>, request::Error>,
) -> kube::Result<Value> {
    client.request(request.map_err(kube::Error::BuildRequest)?).await
}

fn body(object: &Value) -> Vec<u8> {
    object.to_string().into_bytes()
}
