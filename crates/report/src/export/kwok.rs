//! A plan in the terms of upstream's own kwok set-up, for those who reproduce without churnlab.

use churnlab_scenario::labels::{ARCH, CAPACITY_TYPE, OS, ZONE};
use churnlab_scenario::{Flavor, Offering, Plan, Quantity, amount, node_class};
use serde_json::{Value, json};

/// Upstream's provider takes this off every instance type's capacity.
const OVERHEAD: [(&str, Quantity); 2] =
    [("cpu", Quantity::from_millis(100)), ("memory", Quantity::from_units(10 << 20))];

/// In the order in which they are applied. On upstream's provider, the node class of the pools comes first.
pub(super) fn manifests(plan: &Plan) -> Vec<Value> {
    let class = |name| {
        let mut class = node_class::stand_in(name);
        class["spec"] = json!({"nodeRegistrationDelay": format!("{}s", plan.cloud.boot.as_secs())});
        class
    };
    let classes = plan
        .node_classes()
        .into_iter()
        .filter(|_| plan.cloud.provider.profile().runs_without_the_lab);
    classes.map(class).chain(plan.manifests().map(|manifest| manifest.object.clone())).collect()
}

/// Whether a manifest claims a volume, by itself or through a template.
pub(super) fn needs_volumes(plan: &Plan) -> bool {
    fn has_template(value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(has_template),
            Value::Object(fields) => fields
                .iter()
                .any(|(key, field)| key.starts_with("volumeClaimTemplate") || has_template(field)),
            Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => false,
        }
    }
    plan.manifests().any(|it| it.kind() == "PersistentVolumeClaim" || has_template(&it.object))
}

/// What `--instance-types-file-path` reads.
pub(super) fn instance_types(plan: &Plan) -> Value {
    let offering = |offering: &Offering| {
        let requirements = [(CAPACITY_TYPE, &offering.capacity_type), (ZONE, &offering.zone)];
        let requirements = requirements
            .map(|(key, value)| json!({"key": key, "operator": "In", "values": [value]}));
        json!({"Price": offering.price, "Available": true, "Requirements": requirements})
    };
    let instance_type = |flavor: &Flavor| {
        json!({
            "name": flavor.name,
            "offerings": flavor.offerings.iter().map(offering).collect::<Value>(),
            "architecture": flavor.labels.get(ARCH),
            "operatingSystems": [flavor.labels.get(OS)],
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

#[cfg(test)]
mod tests {
    use std::path::Path;

    use churnlab_scenario::{MemoryFiles, Overrides, Plan, load_from};

    fn plan(cloud: &str, types: &str) -> Plan {
        let scenario = format!(
            "{{apiVersion: churnlab/v1, kind: Scenario, name: a, summary: a, steps: [wait: 1m], \
             cloud: {{provider: upstream-kwok, {cloud}}}}}"
        );
        let files = MemoryFiles::from_iter([("a.yaml", scenario.as_str()), ("types.json", types)]);
        load_from(&files, Path::new("a.yaml"), &Overrides::default()).unwrap().plans.remove(0)
    }

    #[test]
    fn instance_types_keep_all_but_the_overhead() {
        let flavor = "{name: m, price: 0.1, capacity: {cpu: 4, memory: 16Gi}, allocatable: {cpu: 3900m, memory: 15Gi}}";
        let ours = plan(&format!("flavors: [{flavor}]"), "");
        assert_eq!(super::differences(&ours), ["`m` has 16374Mi of allocatable memory, not 15Gi"]);

        let theirs = plan("catalog: types.json", &super::instance_types(&ours).to_string());
        let [ours, theirs] = [&ours, &theirs].map(|plan| &plan.cloud.flavors[0]);
        assert_eq!(
            (&ours.actual.capacity, &ours.offerings),
            (&theirs.actual.capacity, &theirs.offerings)
        );
    }
}
