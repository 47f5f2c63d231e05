//! A plan in the terms of upstream's own kwok set-up, for those who reproduce without churnlab.

use churnlab_catalog::{Flavor, Offering};
use churnlab_k8s::labels::{ARCH, CAPACITY_TYPE, OS, ZONE};
use churnlab_k8s::{Quantity, Resources, add_resources, amount};
use churnlab_plan::{Plan, node_class};
use itertools::Itertools;
use serde_json::{Value, json};

/// Upstream's provider takes this off every instance type's capacity.
const OVERHEAD: [(&str, Quantity); 2] =
    [("cpu", Quantity::from_millis(100)), ("memory", Quantity::from_units(10 << 20))];

/// In the order in which they are applied.
pub(crate) fn manifests(plan: &Plan) -> Vec<Value> {
    let classes = node_classes(plan).filter(|_| plan.cloud.provider.profile().runs_without_the_lab);
    classes.chain(plan.manifests().map(|manifest| manifest.object.clone())).collect()
}

pub(crate) fn node_classes(plan: &Plan) -> impl Iterator<Item = Value> {
    plan.node_classes().into_iter().map(|name| {
        let mut class = node_class::stand_in(name);
        class["spec"] = json!({"nodeRegistrationDelay": format!("{}s", plan.cloud.boot.as_secs())});
        class
    })
}

/// What upstream's file must say. A run on upstream's provider had the flavor's own. For any other, it is the capacity that
/// leaves the same allocatable, since that is what packs the pods alike.
fn capacity(plan: &Plan, flavor: &Flavor) -> Resources {
    if plan.cloud.provider.profile().runs_without_the_lab {
        return flavor.advertised.capacity.clone();
    }
    let mut capacity = flavor.advertised.allocatable.clone();
    add_resources(&mut capacity, &OVERHEAD.map(|(name, it)| (name.to_owned(), it)).into());
    capacity
}

/// Whether a manifest claims a volume, by itself or through a template.
pub(crate) fn needs_volumes(plan: &Plan) -> bool {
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
pub(crate) fn instance_types(plan: &Plan) -> Value {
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
            "resources": capacity(plan, flavor),
        })
    };
    plan.cloud.flavors.iter().map(instance_type).collect()
}

/// What upstream's provider cannot be told.
pub(crate) fn differences(plan: &Plan) -> Vec<String> {
    let differences = plan.cloud.flavors.iter().flat_map(|flavor| {
        OVERHEAD.into_iter().filter_map(|(resource, overhead)| {
            let ours = amount(&flavor.advertised.allocatable, resource);
            let theirs = amount(&capacity(plan, flavor), resource) - overhead;
            (ours != theirs).then(|| {
                format!("`{}` has {theirs} of allocatable {resource}, not {ours}", flavor.name)
            })
        })
    });
    let flavors = &plan.cloud.flavors;
    let pools = plan
        .manifests()
        .filter_map(|it| it.object.pointer("/spec/template/spec/requirements")?.as_array())
        .flatten();
    let own_keys =
        pools.filter_map(|rule| rule["key"].as_str()).filter(|key| ![ARCH, OS].contains(key));
    let own_keys =
        own_keys.filter(|key| flavors.iter().any(|it| it.labels.contains_key(*key))).unique();
    let general = [
        (
            !plan.cloud.provider.profile().runs_without_the_lab,
            "each flavor's capacity is its allocatable plus that overhead, so a pool's limits count a little less",
        ),
        (
            flavors.iter().any(|it| it.actual != it.advertised),
            "a Node offers just what Karpenter is told, so a gap between the two cannot show",
        ),
        (!plan.cloud.pool_flavors.is_empty(), "every pool has the same flavors"),
    ];
    let general =
        general.into_iter().filter(|(holds, _)| *holds).map(|(_, words)| words.to_owned());
    general
        .chain(own_keys.map(|key| {
            format!("no flavor has the label `{key}`, so a pool must name its flavors instead")
        }))
        .chain(differences)
        .collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use churnlab_documents::MemoryFiles;
    use churnlab_plan::Plan;
    use churnlab_scenario::{Overrides, load_from};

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
