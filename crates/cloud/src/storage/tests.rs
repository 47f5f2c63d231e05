use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::StorageObject;
use super::drivers::driver_of;
use super::state::{ClaimName, Order, Storage, Supply};
use crate::node_facts::NodeFacts;

fn parse<T: DeserializeOwned>(object: Value) -> T {
    serde_json::from_value(object).unwrap()
}

fn data() -> ClaimName {
    ("default".into(), "data".into())
}

fn node(zone: &str) -> NodeFacts {
    let labels = json!({"topology.kubernetes.io/zone": zone});
    NodeFacts::of(&parse(json!({"metadata": {"name": "node", "labels": labels}})))
}

fn claim(class: Option<&str>, mode: &str, volume: Option<&str>) -> StorageObject {
    StorageObject::Claim(parse(json!({
        "metadata": {"namespace": "default", "name": "data", "uid": "1"},
        "spec": {
            "storageClassName": class, "volumeName": volume, "accessModes": [mode],
            "resources": {"requests": {"storage": "2Gi"}},
        },
    })))
}

/// With the class `disk`, changed by `class`, and a claim of it.
fn storage(mut class: Value, mode: &str) -> Storage {
    class["metadata"]["name"] = json!("disk");
    if class["provisioner"].is_null() {
        class["provisioner"] = json!("ebs.csi.aws.com");
    }
    let mut storage = Storage::default();
    storage.see(StorageObject::Class(parse(class)), true);
    storage.see(claim(Some("disk"), mode, None), true);
    storage
}

fn only_in(zone: &str) -> Value {
    json!([{"matchLabelExpressions": [{"key": "topology.kubernetes.io/zone", "values": [zone]}]}])
}

fn new_volume(storage: &mut Storage, node: Option<&NodeFacts>) -> Value {
    match storage.supply(&data(), node, BTreeSet::from(["a".into(), "b".into()])) {
        Some(Supply::New(volume)) => volume,
        other => panic!("{other:?}"),
    }
}

fn zone_of(volume: &Value) -> &Value {
    &volume["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"][0]["matchExpressions"][0]["values"]
        [0]
}

#[test]
fn a_late_class_waits_for_a_node_and_an_immediate_one_for_time_zero() {
    let mut late = storage(json!({"volumeBindingMode": "WaitForFirstConsumer"}), "ReadWriteOnce");
    late.has_begun = true;
    assert_eq!(late.order(&data(), "1"), Order::Later);
    let pod = parse(json!({
        "metadata": {"namespace": "default", "name": "pod", "uid": "2"},
        "spec": {"nodeName": "node", "containers": [], "volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]},
    }));
    assert!(late.see_pod(&pod, true));
    assert_eq!(
        late.order(&data(), "1"),
        Order::OfClass { binds_at_once: false, node: Some("node".into()) }
    );
    assert!(late.see_pod(&pod, false));
    assert_eq!(late.order(&data(), "1"), Order::Later);

    let mut immediate = storage(json!({}), "ReadWriteOnce");
    assert_eq!(immediate.order(&data(), "1"), Order::Later);
    immediate.has_begun = true;
    assert_eq!(immediate.order(&data(), "1"), Order::OfClass { binds_at_once: true, node: None });
}

#[test]
fn a_claim_without_a_class_gets_any_volume_unless_the_scenario_has_a_say() {
    let mut storage = Storage::default();
    storage.see(claim(None, "ReadWriteOnce", None), true);
    assert_eq!(storage.order(&data(), "1"), Order::AnyNode);

    let kept = json!({"metadata": {"name": "v"}, "spec": {"claimRef": {"namespace": "default", "name": "data"}}});
    storage.see(StorageObject::Volume(parse(kept)), true);
    assert_eq!(storage.order(&data(), "1"), Order::Nothing);
    storage.see(StorageObject::Volume(parse(json!({"metadata": {"name": "v"}, "spec": {}}))), true);
    assert_eq!(storage.order(&data(), "1"), Order::Later);
}

#[test]
fn a_volume_gets_the_zone_of_its_node_or_else_one_that_is_allowed() {
    let mut anywhere = storage(json!({}), "ReadWriteOnce");
    let zones = [None, None, None, Some(&node("c"))]
        .map(|node| zone_of(&new_volume(&mut anywhere, node)).clone());
    assert_eq!(zones, ["a", "b", "a", "c"]);

    let mut confined = storage(json!({"allowedTopologies": only_in("z")}), "ReadWriteOnce");
    assert_eq!(zone_of(&new_volume(&mut confined, None)), "z");
    assert_eq!(confined.supply(&data(), Some(&node("a")), BTreeSet::new()), None);
    let volume_wait = confined.volume_wait(&data(), &node("a")).unwrap();
    assert!(
        volume_wait.is_lasting && volume_wait.why.contains("allows no volume"),
        "{volume_wait:?}"
    );

    let mut shared = storage(json!({}), "ReadWriteMany");
    assert!(zone_of(&new_volume(&mut shared, Some(&node("a")))).is_null());
}

#[test]
fn a_pod_that_bypassed_the_scheduler_takes_a_spare_volume_that_suits_it() {
    let class = json!({"provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": "WaitForFirstConsumer"});
    let mut storage = storage(class, "ReadWriteOnce");
    for (name, size) in [("a-small", "1Gi"), ("b-large", "5Gi")] {
        let spec = json!({"storageClassName": "disk", "accessModes": ["ReadWriteOnce"], "capacity": {"storage": size}});
        storage.see(
            StorageObject::Volume(parse(json!({"metadata": {"name": name}, "spec": spec}))),
            true,
        );
    }
    let mut supply = || storage.supply(&data(), Some(&node("a")), BTreeSet::new());
    assert!(matches!(supply(), Some(Supply::Spare { volume, .. }) if volume == "b-large"));
    assert_eq!(supply(), None);
}

#[test]
fn a_volume_is_mounted_once_it_is_attached_and_only_in_its_zone() {
    let mut storage = storage(json!({}), "ReadWriteOnce");
    let volume = new_volume(&mut storage, Some(&node("a")));
    storage.see(StorageObject::Volume(parse(volume)), true);
    storage.see(claim(Some("disk"), "ReadWriteOnce", Some("pvc-1")), true);
    assert!(storage.volume_wait(&data(), &node("a")).is_some_and(|it| !it.is_lasting));
    assert!(storage.volume_wait(&data(), &node("b")).is_some_and(|it| it.is_lasting));

    let attachment = json!({
        "spec": {"attacher": "ebs.csi.aws.com", "nodeName": "node", "source": {"persistentVolumeName": "pvc-1"}},
        "status": {"attached": true},
    });
    storage.see(StorageObject::Attachment(parse(attachment)), true);
    assert_eq!(storage.volume_wait(&data(), &node("a")), None);
}

#[test]
fn every_provisioner_has_a_valid_driver_name() {
    let drivers =
        ["kubernetes.io/aws-ebs", "rancher.io/local-path", "kubernetes.io/no-provisioner"]
            .map(driver_of);
    assert_eq!(
        drivers,
        [Some("ebs.csi.aws.com".into()), Some("rancher.io-local-path".into()), None]
    );
}
