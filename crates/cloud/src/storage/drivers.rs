//! The storage drivers of a scenario, as each Node lists them.

use std::collections::BTreeSet;

use churnlab_k8s::ABSENT_DRIVER;
use churnlab_plan::Plan;
use k8s_openapi::api::core::v1::Node;
use kube::ResourceExt;
use serde_json::{Value, json};

/// Kubernetes hands the work of its former built-in provisioners to these drivers.
const MIGRATED: [(&str, &str); 7] = [
    ("kubernetes.io/aws-ebs", "ebs.csi.aws.com"),
    ("kubernetes.io/azure-disk", "disk.csi.azure.com"),
    ("kubernetes.io/azure-file", "file.csi.azure.com"),
    ("kubernetes.io/cinder", "cinder.csi.openstack.org"),
    ("kubernetes.io/gce-pd", "pd.csi.storage.gke.io"),
    ("kubernetes.io/portworx-volume", "pxd.portworx.com"),
    ("kubernetes.io/vsphere-volume", "csi.vsphere.vmware.com"),
];
const MIGRATED_ANNOTATION: &str = "storage.alpha.kubernetes.io/migrated-plugins";
const LONGEST_NAME: usize = 63;

/// None for a class whose volumes are all made by hand.
pub(super) fn driver_of(provisioner: &str) -> Option<String> {
    if provisioner == "kubernetes.io/no-provisioner" {
        return None;
    }
    let migrated = MIGRATED.iter().find(|(built_in, _)| *built_in == provisioner);
    // A provisioner may be named as no CSI driver can.
    let name = migrated.map_or(provisioner, |(_, driver)| driver).replace(['/', '_'], "-");
    let name: String = name.chars().take(LONGEST_NAME).collect();
    Some(name.trim_end_matches(['-', '.']).to_owned())
}

/// Tells Kubernetes that the volumes which name no driver need no attaching.
pub fn absent_driver() -> Value {
    json!({
        "apiVersion": "storage.k8s.io/v1", "kind": "CSIDriver",
        "metadata": {"name": ABSENT_DRIVER}, "spec": {"attachRequired": false},
    })
}

pub(crate) struct Drivers {
    pub(crate) names: BTreeSet<String>,
    /// The Nodes whose CSINode the scenario brings.
    described: BTreeSet<String>,
    /// The scheduler retries a pod that met a limit only when a CSINode appears. So once one Node has a limit, all need one.
    has_limits: bool,
}

impl Drivers {
    pub(crate) fn of(plan: &Plan) -> Self {
        let of_kind = |kind| plan.manifests().filter(move |manifest| manifest.kind() == kind);
        let of_classes = of_kind("StorageClass").map(|it| &it.object["provisioner"]);
        let of_volumes = of_kind("PersistentVolume").map(|it| &it.object["spec"]["csi"]["driver"]);
        let names = of_classes.chain(of_volumes).filter_map(Value::as_str).filter_map(driver_of);
        let names: BTreeSet<_> = names.filter(|name| name != ABSENT_DRIVER).collect();
        let described: BTreeSet<_> = of_kind("CSINode").map(|it| it.name().to_owned()).collect();
        let mut flavors = plan.cloud.all_flavors().chain(plan.nodes.iter().map(|it| &it.flavor));
        let has_limits = !described.is_empty() || flavors.any(|it| it.attach_limit.is_some());
        Self { has_limits: has_limits && !names.is_empty(), names, described }
    }

    pub(crate) fn csi_node(&self, node: &Node, attach_limit: Option<u32>) -> Option<Value> {
        let name = node.name_any();
        if self.described.contains(&name) || attach_limit.is_none() && !self.has_limits {
            return None;
        }
        let limit = attach_limit.map(|count| json!({"count": count}));
        let driver = |driver| json!({"name": driver, "nodeID": name, "allocatable": limit});
        Some(json!({
            "apiVersion": "storage.k8s.io/v1",
            "kind": "CSINode",
            "metadata": {
                "name": name,
                "annotations": {MIGRATED_ANNOTATION: MIGRATED.map(|(built_in, _)| built_in).join(",")},
                "ownerReferences": [{"apiVersion": "v1", "kind": "Node", "name": name, "uid": node.uid()}],
            },
            "spec": {"drivers": Vec::from_iter(self.names.iter().map(driver))},
        }))
    }
}
