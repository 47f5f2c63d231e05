//! The schemas that the API server publishes for its kinds.

use churnlab_cluster::{Poll, wait_for};
use kube::core::request::Error::BuildRequest;
use serde_json::{Value, json};

use super::Api;
use crate::Error;

impl Api {
    /// The OpenAPI document of the kind's group, and the kind's own schema in it.
    pub(crate) async fn schema(&self, kind: &str, origin: &str) -> Result<(Value, Value), Error> {
        let resource = self.served(None, kind, origin).await?.resource;
        let root = if resource.group.is_empty() { "api" } else { "apis" };
        let path = format!("/openapi/v3/{root}/{}", resource.api_version);
        let identity = json!({"group": resource.group, "version": resource.version, "kind": kind});
        let is_its = |schema: &&Value| {
            let kinds = schema["x-kubernetes-group-version-kind"].as_array();
            kinds.is_some_and(|kinds| kinds.contains(&identity))
        };
        // The schema of a CRD is published a moment after its kind is served.
        wait_for(&format!("the schema of {kind}"), &self.clock, async || {
            let request = http::Request::get(&path).body(Vec::new()).map_err(BuildRequest);
            let document: Value = match self.send(request).await {
                Err(kube::Error::Api(status)) if status.code == 404 => Value::Null,
                answer => answer.map_err(Error::api(format!("read the schema of {kind}")))?,
            };
            let schemas = document["components"]["schemas"].as_object();
            Ok(match schemas.and_then(|schemas| schemas.values().find(is_its)).cloned() {
                Some(schema) => Poll::Ready((document, schema)),
                None => Poll::NotYet("it is not published".to_owned()),
            })
        })
        .await
    }
}
