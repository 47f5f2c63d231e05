//! EC2NodeClasses for the AWS provider's own code, which reads all of one.

use churnlab_scenario::Provider;
use serde_json::{Value, json};

use crate::json::{items, pick, put};

/// Gives the slimmed manifest all of the `spec` that was written, and the subnets and images that the provider found for it.
pub(crate) fn keep_whole(manifest: &mut Value, written: &Value) {
    manifest["spec"] = written["spec"].clone();
    let found = |key, fields| {
        Value::from_iter(items(&written["status"][key]).iter().map(|it| pick(it, fields)))
    };
    let mut status = json!({});
    put(&mut status, "subnets", found("subnets", &["id", "zone"]));
    put(&mut status, "amis", found("amis", &["id", "requirements"]));
    put(manifest, "status", status);
}

/// What names the account is not kept under `--anonymize`, so the usual role and selectors take its place.
pub(crate) fn complete(manifest: &mut Value) {
    let spec = &mut manifest["spec"];
    // The user data of a custom image is gone too.
    if spec["amiFamily"] == "Custom" {
        spec["amiFamily"] = "AL2023".into();
    }
    if spec["amiSelectorTerms"].is_null() && spec["amiFamily"].is_string() {
        spec["amiSelectorTerms"] = json!([{"name": "image"}]);
    }
    let usual = Provider::Aws.profile().usual_class("");
    for (key, value) in usual["spec"].as_object().into_iter().flatten() {
        if spec[key].is_null() {
            spec[key] = value.clone();
        }
    }
}
