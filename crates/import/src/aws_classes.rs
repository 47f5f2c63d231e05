//! EC2NodeClasses, with what their `status` shows of the account.

use std::collections::BTreeSet;

use churnlab_catalog::ec2_class_refusal;
use churnlab_k8s::labels::ARCH;
use churnlab_plan::Provider;
use serde_json::{Value, json};

use crate::json::{items, pick, put, text};
use crate::placeholders::first_unfilled;

const RESERVATIONS: &str = "capacityReservationSelectorTerms";
/// The provider refuses these aliases on the lab's default Kubernetes.
const REFUSED_ALIASES: [&str; 2] = ["al2@", "windows2025@"];

/// Gives the manifest what the provider found for its selectors.
pub(crate) fn add_status(manifest: &mut Value, written: &Value) {
    let found = |key, fields| {
        items(&written["status"][key]).iter().map(|resource| pick(resource, fields)).collect()
    };
    let mut status = json!({});
    put(&mut status, "subnets", found("subnets", &["id", "zone"]));
    put(&mut status, "securityGroups", found("securityGroups", &["id", "name"]));
    put(&mut status, "amis", found("amis", &["id", "name", "requirements"]));
    put(manifest, "status", status);
}

/// What names the account is not kept under `--anonymize`. Made-up selectors find subnets in the same zones, and images for
/// the same architectures.
pub(crate) fn complete(manifest: &mut Value, written: &Value) {
    manifest["spec"] = what_shapes_nodes(&manifest["spec"]);
    let (spec, status) = (&mut manifest["spec"], &written["status"]);
    let by_id = |prefix: &str, words: BTreeSet<&str>| -> Value {
        words.iter().map(|word| json!({"id": format!("{prefix}-{word}")})).collect()
    };
    // The user data of a custom image is gone too.
    if spec["amiFamily"] == "Custom" {
        spec["amiFamily"] = "AL2023".into();
        put(spec, "amiSelectorTerms", Value::Null);
    }
    if spec["amiSelectorTerms"].is_null() && spec["amiFamily"].is_string() {
        let rules = items(&status["amis"]).iter().flat_map(|image| items(&image["requirements"]));
        let values =
            rules.filter(|rule| rule["key"] == ARCH).flat_map(|rule| items(&rule["values"]));
        let architectures: BTreeSet<_> = values.map(text).collect();
        spec["amiSelectorTerms"] = match architectures.len() {
            0 => json!([{"name": "image"}]),
            _ => by_id("ami", architectures),
        };
    }
    let zones = items(&status["subnets"]).iter().filter_map(|subnet| subnet["zone"].as_str());
    put(spec, "subnetSelectorTerms", by_id("subnet", zones.collect()));
    let usual = Provider::Aws.profile().usual_class("");
    if !items(&written["spec"][RESERVATIONS]).is_empty() {
        spec[RESERVATIONS] = usual["spec"]["subnetSelectorTerms"].clone();
    }
    for (key, value) in usual["spec"].as_object().into_iter().flatten() {
        if spec[key].is_null() {
            spec[key] = value.clone();
        }
    }
}

/// The part of a class's `spec` that names nothing in the account.
pub(crate) fn what_shapes_nodes(spec: &Value) -> Value {
    let disk = |mapping: &Value| {
        let mut disk = pick(mapping, &["deviceName", "rootVolume"]);
        put(&mut disk, "ebs", pick(&mapping["ebs"], &["volumeSize"]));
        disk
    };
    let mut kept = pick(spec, &["amiFamily", "instanceStorePolicy", "networkInterfaces"]);
    let aliases = items(&spec["amiSelectorTerms"]).iter().filter(|term| term["alias"].is_string());
    put(&mut kept, "amiSelectorTerms", aliases.map(|term| pick(term, &["alias"])).collect());
    let figures = ["maxPods", "podsPerCore", "kubeReserved", "systemReserved", "evictionHard"];
    put(&mut kept, "kubelet", pick(&spec["kubelet"], &figures));
    put(
        &mut kept,
        "blockDeviceMappings",
        items(&spec["blockDeviceMappings"]).iter().map(disk).collect(),
    );
    kept
}

/// A placeholder among the images, which the provider reads. The rest of a class may well be full of shell variables.
pub(crate) fn unfilled_image(class: &Value) -> Option<String> {
    first_unfilled(&class["spec"]["amiSelectorTerms"].to_string().into()).map(str::to_owned)
}

/// Why the provider's own code may launch no node of this class in the lab, as a clause about the class.
pub(crate) fn obstacle(class: &Value) -> Option<String> {
    let spec = &class["spec"];
    let alias = text(&spec["amiSelectorTerms"][0]["alias"]);
    let has_unplaced_subnets = class["status"]["subnets"].is_null()
        && items(&spec["subnetSelectorTerms"]).iter().any(|term| {
            // An id that `complete` made up holds its zone.
            term["id"].as_str().is_some_and(|id| id.matches('-').count() == 1)
        });
    let obstacles = [
        (
            spec["amiFamily"] == "Custom",
            "joins its nodes by a script of its own, which the lab does not run",
        ),
        (
            REFUSED_ALIASES.iter().any(|family| alias.starts_with(family)),
            "names an image family that the provider refuses on the lab's Kubernetes",
        ),
        (has_unplaced_subnets, "names subnets by id, and has no `status` to show their zones"),
    ];
    let found =
        obstacles.into_iter().find(|(holds, _)| *holds).map(|(_, clause)| clause.to_owned());
    let unfilled =
        unfilled_image(class).map(|name| format!("holds ${{{name}}}, which --set fills"));
    ec2_class_refusal(spec).or(unfilled).or(found)
}
