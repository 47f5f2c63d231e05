//! A plan in the terms of upstream's own kwok set-up, for those who reproduce without churnlab.

use churnlab_scenario::{Flavor, Offering, Plan, Provider, Quantity, amount};
use serde_json::{Value, json};

/// Upstream's provider takes this off every instance type's capacity.
const OVERHEAD: [(&str, Quantity); 2] =
    [("cpu", Quantity::from_millis(100)), ("memory", Quantity::from_units(10 << 20))];

/// In the order in which they are applied. On upstream's provider, pools point at a node class that is included.
pub(super) fn manifests(plan: &Plan) -> Vec<Value> {
    let mut objects: Vec<_> = plan.manifests().map(|manifest| manifest.object.clone()).collect();
    if plan.cloud.provider == Provider::Lab {
        return objects;
    }
    let pools = objects.iter_mut().filter(|object| object["kind"] == "NodePool");
    for spec in pools.filter_map(|pool| pool.pointer_mut("/spec/template/spec")?.as_object_mut()) {
        let class =
            json!({"group": "karpenter.kwok.sh", "kind": "KWOKNodeClass", "name": "default"});
        spec.insert("nodeClassRef".to_owned(), class);
    }
    let class = json!({
        "apiVersion": "karpenter.kwok.sh/v1alpha1",
        "kind": "KWOKNodeClass",
        "metadata": {"name": "default"},
        "spec": {"nodeRegistrationDelay": format!("{}s", plan.cloud.boot.as_secs())},
    });
    objects.insert(0, class);
    objects
}

/// What `--instance-types-file-path` reads.
pub(super) fn instance_types(plan: &Plan) -> Value {
    let offering = |offering: &Offering| {
        let requirements = [
            ("karpenter.sh/capacity-type", &offering.capacity_type),
            ("topology.kubernetes.io/zone", &offering.zone),
        ];
        let requirements = requirements
            .map(|(key, value)| json!({"key": key, "operator": "In", "values": [value]}));
        json!({"Price": offering.price, "Available": true, "Requirements": requirements})
    };
    let instance_type = |flavor: &Flavor| {
        json!({
            "name": flavor.name,
            "offerings": flavor.offerings.iter().map(offering).collect::<Value>(),
            "architecture": flavor.labels.get("kubernetes.io/arch"),
            "operatingSystems": [flavor.labels.get("kubernetes.io/os")],
            "resources": flavor.advertised.capacity,
        })
    };
    plan.cloud.flavors.iter().map(instance_type).collect()
}

/// Each allocatable figure that upstream's file cannot express.
pub(super) fn differences(plan: &Plan) -> Vec<String> {
    let differences = plan.cloud.flavors.iter().flat_map(|flavor| {
        OVERHEAD.into_iter().filter_map(|(resource, overhead)| {
            let ours = amount(&flavor.advertised.allocatable, resource);
            let theirs = amount(&flavor.advertised.capacity, resource) - overhead;
            (ours != theirs).then(|| {
                format!("`{}` has {theirs} of allocatable {resource}, not {ours}", flavor.name)
            })
        })
    });
    differences.collect()
}
