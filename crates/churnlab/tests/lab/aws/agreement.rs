//! The lab's model of the AWS provider, against the provider.

use std::collections::BTreeMap;
use std::path::Path;

use churnlab_catalog::{Catalog, Figures, Flavor};
use churnlab_documents::Disk;
use churnlab_k8s::Quantity;
use churnlab_scenario::{Overrides, USUAL_AWS_PROVIDER, load_from};
use serde_json::{Value, json};

use super::lab;
use crate::support::entries;

fn class(spec: Value) -> Value {
    let mut class = churnlab_plan::Provider::Aws.profile().usual_class("default");
    class["spec"].as_object_mut().unwrap().extend(spec.as_object().unwrap().clone());
    class
}

fn scenario(provider: &str, class: &Value, variants: Value) -> String {
    let template = json!({"spec": {"nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}, "requirements": []}});
    let pool = json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "all"}, "spec": {"template": template}});
    // A Node would teach the provider its memory.
    let cloud =
        json!({"provider": provider, "catalog": "ec2", "zones": ["us-east-1a"], "boot": "1h"});
    json!({
        "apiVersion": "churnlab/v1", "kind": "Scenario", "name": provider, "karpenter": {"version": USUAL_AWS_PROVIDER},
        "cloud": cloud, "setup": [class, pool], "variants": variants,
    })
    .to_string()
}

/// Each has a pool of its own that does not exist, which keeps it out of the others' way.
fn claim(name: &str, model: Option<&Flavor>) -> Value {
    // The provider shows these only on a claim that asks for them.
    let adapters =
        model.and_then(|it| it.advertised.capacity.get_key_value("vpc.amazonaws.com/efa"));
    let requirement = |key, value| json!({"key": key, "operator": "In", "values": [value]});
    json!({
        "apiVersion": "karpenter.sh/v1", "kind": "NodeClaim",
        "metadata": {"name": name, "labels": {"karpenter.sh/nodepool": name}},
        "spec": {
            "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
            "resources": {"requests": BTreeMap::from_iter(adapters)},
            "requirements": [requirement("node.kubernetes.io/instance-type", name), requirement("karpenter.sh/capacity-type", "on-demand")],
        },
    })
}

/// The provider leaves out what a type has none of.
fn without_zeros(mut figures: Figures) -> Figures {
    for list in [&mut figures.capacity, &mut figures.allocatable] {
        list.retain(|_, amount| *amount != Quantity::ZERO);
    }
    figures
}

fn modelled(file: &Path) -> Vec<Flavor> {
    let mut cloud = load_from(&Disk, file, &Overrides::default()).unwrap().plans.remove(0).cloud;
    cloud.pool_flavors.remove("all").unwrap_or(cloud.flavors)
}

/// What differs, a line for each type.
fn differences(class: &Value) -> Vec<String> {
    let (lab, catalog) = (lab(), Catalog::open("ec2").unwrap());
    let model = modelled(&lab.write("model.json", scenario("lab", class, json!([]))));
    let names = catalog.flavor_names();
    // Karpenter launches no type that has nothing left for pods.
    let has_room = |it: &&Flavor| {
        ["memory", "pods"].iter().all(|name| it.advertised.allocatable[*name] > Quantity::ZERO)
    };
    let modelled = |name: &str| model.iter().find(|it| it.name == name).filter(has_room);
    // Each launch costs the provider a pass over all that is on offer.
    let variants = Vec::from_iter(names.chunks(64).map(|some| {
        let launches = some.iter().filter_map(|name| modelled(name)).count();
        let claims = Vec::from_iter(some.iter().map(|name| claim(name, modelled(name))));
        let until = json!({"nodes.launched": format!(">= {launches}"), "timeout": "2m"});
        json!({"name": some[0], "cloud": {"flavors": some}, "steps": [{"apply": claims}, {"until": until}, {"wait": "5s"}]})
    }));
    lab.write("real.json", scenario("aws", class, variants.into()));
    lab.run(&["real.json", "--expect", "none"]).exits(0);
    let files = entries(&lab.run_folders()[0])
        .into_iter()
        .flat_map(|it| std::fs::read(it.join("1/objects.json")));
    let objects = Vec::from_iter(
        files.flat_map(|bytes| serde_json::from_slice::<Vec<Value>>(&bytes).unwrap()),
    );

    let difference = |name: &str| {
        let claim = objects.iter().find(|it| it["metadata"]["name"] == name).unwrap();
        let real =
            serde_json::from_value::<Figures>(claim["status"].clone()).ok().map(without_zeros);
        let flavor = modelled(name);
        let expected = flavor.map(|it| without_zeros(it.advertised.clone()));
        let labels = flavor.iter().flat_map(|it| &it.labels).filter(|(key, value)| {
            claim["metadata"]["labels"].get(key).is_some_and(|it| it != *value)
        });
        let labels = Vec::from_iter(labels);
        (real != expected || !labels.is_empty()).then(|| {
            format!(
                "{name}: {} against {}, {labels:?}, {}",
                json!(real),
                json!(expected),
                claim["status"]["conditions"]
            )
        })
    };
    names.into_iter().filter_map(difference).collect()
}

#[test]
#[ignore = "it launches every type twice; the nightly workflow runs it"]
fn nightly_the_model_has_the_providers_figures_for_every_type() {
    let bottlerocket = json!({
        "amiSelectorTerms": [{"alias": "bottlerocket@latest"}],
        "instanceStorePolicy": "RAID0",
        "blockDeviceMappings": [{"deviceName": "/dev/xvdb", "ebs": {"volumeSize": "75Gi"}}],
        "kubelet": {"maxPods": 20, "systemReserved": {"cpu": "50m"}, "evictionHard": {"memory.available": "3%"}},
    });
    for spec in [json!({}), bottlerocket] {
        let differences = differences(&class(spec));
        assert!(
            differences.is_empty(),
            "{} types differ:\n{}",
            differences.len(),
            differences[..differences.len().min(20)].join("\n")
        );
    }
}
