//! An import for the AWS provider's own code.

use churnlab_import::{Dump, Error, Imported, Options};
use churnlab_k8s::amount;
use churnlab_plan::Provider;
use serde_json::{Value, json};

use crate::{DUMP, eks, find, import_objects, plans};

fn for_aws(text: &str, anonymize: bool) -> Result<Imported, Error> {
    let mut dump = Dump::new(anonymize);
    dump.run_provider(Provider::Aws);
    dump.read("dump", text.as_bytes())?;
    dump.into_scenario(&Options {
        name: "test".into(),
        catalog: None,
        advertise: None,
        layout: true,
    })
}

fn cluster() -> String {
    json!({"kind": "List", "items": eks::objects()}).to_string()
}

fn classes() -> impl Iterator<Item = Value> {
    eks::objects().into_iter().filter(|it| it["kind"] == "EC2NodeClass")
}

#[test]
fn classes_are_kept_as_they_are_and_nodes_keep_their_memory_and_their_pods() {
    let real = plans(&for_aws(&cluster(), false).unwrap()).remove(0);
    let model = plans(&import_objects(&eks::objects(), false).unwrap()).remove(0);
    assert_eq!((real.cloud.provider, model.cloud.provider), (Provider::Aws, Provider::Lab));
    assert!(classes().count() > 1);
    for class in classes() {
        let kept =
            find(&real, &format!("EC2NodeClass/{}", class["metadata"]["name"].as_str().unwrap()));
        assert_eq!(kept["spec"], class["spec"]);
    }
    assert_eq!(real.layout, model.layout);
    for node in &real.layout {
        let [real, model] = [&real, &model].map(|plan| {
            let offered = plan.cloud.pool_flavors.get(&node.pool).unwrap_or(&plan.cloud.flavors);
            let actual = &offered.iter().find(|it| it.name == node.flavor).unwrap().actual;
            ["cpu", "memory", "pods"].map(|name| amount(&actual.allocatable, name))
        });
        assert_eq!(real, model, "{}", node.flavor);
    }
}

#[test]
fn an_anonymous_class_is_complete_and_names_nothing() {
    let imported = for_aws(&cluster(), true).unwrap();
    for (path, text) in &imported.files {
        assert!(!text.contains("acme") && !text.contains("hunter"), "{path}");
    }
    for class in plans(&imported)[0].setup.iter().filter(|it| it.kind() == "EC2NodeClass") {
        let keys =
            ["role", "amiSelectorTerms", "subnetSelectorTerms", "securityGroupSelectorTerms"];
        assert!(keys.iter().all(|key| !class.object["spec"][key].is_null()), "{}", class.object);
    }
}

#[test]
fn a_cluster_without_an_ec2_node_class_is_refused() {
    let without = DUMP.replace("EC2NodeClass", "OtherNodeClass");
    assert!(matches!(for_aws(&without, false), Err(Error::NotAws(_))));
}

#[test]
fn a_class_with_an_expression_is_imported_and_shapes_the_flavors_that_do_not_run() {
    let mut objects = eks::objects();
    for class in objects.iter_mut().filter(|it| it["kind"] == "EC2NodeClass") {
        class["spec"]["kubelet"] = json!({"maxPods": "vcpus * 7"});
    }
    let real = for_aws(&json!({"kind": "List", "items": objects}).to_string(), false).unwrap();
    for imported in [real, import_objects(&objects, false).unwrap()] {
        let plan = plans(&imported).remove(0);
        let flavor = plan.cloud.pool_flavors.values().flatten().find(|it| it.estimated).unwrap();
        let [cpus, pods] = ["cpu", "pods"].map(|it| amount(&flavor.actual.capacity, it).as_f64());
        assert_eq!(pods, cpus * 7.0, "{}", flavor.name);
    }
}
