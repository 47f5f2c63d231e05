//! Which cloud a dump is from, what its provider is taken to advertise, and what stays open.

use churnlab_catalog::Catalog;
use churnlab_import::{Dump, Error, Imported, Options};
use churnlab_plan::Plan;
use serde_json::{Value, json};

use crate::{DUMP, find, import, import_objects, looping, plans};

fn pool(group: &str, requirements: Value) -> Value {
    json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "workers"}, "spec": {"template": {"spec": {
        "nodeClassRef": {"group": group, "kind": "SomeNodeClass", "name": "default"}, "requirements": requirements}}}})
}

fn ovh_pool() -> Value {
    pool(
        "karpenter.ovhcloud.sh",
        json!([{"key": "node.kubernetes.io/instance-type", "operator": "In", "values": ["c3-4", "b3-8"]}]),
    )
}

fn pod(memory: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "task"},
        "spec": {"containers": [{"name": "task", "resources": {"requests": {"memory": memory}}}]}})
}

fn machine(kind: &str, flavor: &str, [capacity, allocatable]: [&str; 2]) -> Value {
    json!({"apiVersion": if kind == "Node" { "v1" } else { "karpenter.sh/v1" }, "kind": kind,
        "metadata": {"name": "one", "labels": {"karpenter.sh/nodepool": "workers", "node.kubernetes.io/instance-type": flavor}},
        "status": {"capacity": {"cpu": 2, "memory": capacity, "pods": 29}, "allocatable": {"cpu": 2, "memory": allocatable}}})
}

fn baseline(objects: &[Value]) -> Plan {
    plans(&import_objects(objects, false).unwrap()).remove(0)
}

fn with_options(
    text: &str,
    catalog: Option<&str>,
    advertise: Option<&str>,
    set: &[(&str, &str)],
) -> Result<Imported, Error> {
    let mut dump = Dump::new(false);
    set.iter().for_each(|(name, value)| dump.set(name, value));
    dump.read("dump", text.as_bytes())?;
    let (catalog, advertise) =
        (catalog.map(|name| Catalog::open(name).unwrap()), advertise.map(str::to_owned));
    dump.into_scenario(&Options { name: "test".into(), catalog, advertise, layout: true })
}

#[test]
fn without_a_claim_each_rule_of_the_provider_is_covered() {
    let all = plans(&import_objects(&[ovh_pool(), pod("3Gi")], false).unwrap());
    assert_eq!(
        Vec::from_iter(all[..3].iter().map(|it| (
            it.variant.as_str(),
            looping(it),
            it.unknowns.len()
        ))),
        [("baseline", 1, 1), ("patched", 0, 0), ("ovh-provider-0.2", 0, 0)]
    );
    assert!(
        all[0].unknowns[0]
            .contains("ovh-provider-0.1: Pod/default/task. Under ovh-provider-0.2: none.")
    );
    assert!(all[0].notices.iter().any(|notice| notice.contains(&all[0].unknowns[0])));
    // No pool allows this one yet.
    assert!(all[0].cloud.flavors.iter().any(|it| it.name == "r3-64"));

    let small = baseline(&[ovh_pool(), pod("1Gi")]);
    assert_eq!((looping(&small), small.unknowns.len()), (0, 0));
}

#[test]
fn the_ovh_providers_tag_settles_its_rule_and_its_core() {
    for (tag, loops) in [("0.1.0", 1), ("0.2.1", 0)] {
        let mut controller = pod("64Mi");
        controller["metadata"]["name"] = "karpenter".into();
        controller["spec"]["containers"][0]["image"] =
            format!("ghcr.io/someone/karpenter-provider-ovhcloud:{tag}").into();
        let plan = baseline(&[ovh_pool(), pod("3Gi"), controller]);
        assert_eq!(
            (looping(&plan), plan.unknowns.len(), plan.karpenter.version.as_str()),
            (loops, 0, "v1.8.2")
        );
    }
}

#[test]
fn one_clouds_rule_never_meets_anothers_flavors() {
    // These figures are nearer to those of an OVH rule than to the catalog's.
    let machines =
        ["Node", "NodeClaim"].map(|kind| machine(kind, "m5.4xlarge", ["63273Mi", "60344Mi"]));
    let objects =
        json!([pool("karpenter.k8s.aws", json!([])), pod("117Gi"), machines[0], machines[1]])
            .to_string();
    let plan = plans(&with_options(&objects, Some("aws"), None, &[]).unwrap()).remove(0);
    assert!(
        plan.cloud.flavors.iter().all(|it| it.advertised == it.actual) && plan.unknowns.is_empty()
    );
    let error = with_options(&objects, Some("aws"), Some("ovh-provider-0.2"), &[]).unwrap_err();
    assert!(
        error.to_string().contains("OVHcloud's provider, and the flavors are AWS's"),
        "{error}"
    );
}

#[test]
fn the_aws_provider_discovers_memory_but_not_a_reserve() {
    let of = |claim| {
        let node = machine("Node", "m5.large", ["7400Mi", "6726Mi"]);
        let only = json!([{"key": "node.kubernetes.io/instance-type", "operator": "In", "values": ["m5.large"]}]);
        looping(&baseline(&[
            pool("karpenter.k8s.aws", only),
            pod("6800Mi"),
            node,
            machine("NodeClaim", "m5.large", claim),
        ]))
    };
    assert_eq!([of(["7577Mi", "6903Mi"]), of(["7577Mi", "7077Mi"])], [0, 1]);
}

#[test]
fn a_hidden_reserve_leaves_a_tight_fit_on_another_flavor_open() {
    let unknowns = |memory| {
        plans(&import(DUMP.replace("memory: 6600Mi}}}]", memory), false, Some("aws")).unwrap())
            .remove(0)
            .unknowns
    };
    assert!(unknowns("memory: 13950Mi}}}]")[0].ends_with("Pod/acme/acme-report on m5.xlarge."));
    assert!(unknowns("memory: 9Gi}}}]").is_empty());
}

#[test]
fn a_cloud_without_a_catalog_gets_no_all_clear_on_a_guess() {
    let [node, claim] =
        ["Node", "NodeClaim"].map(|kind| machine(kind, "Standard_D2s_v5", ["7900Mi", "5900Mi"]));
    let aks = pool("karpenter.azure.com", json!([]));
    for (memory, machines, unknown) in [
        ("1Gi", vec![node.clone()], None),
        ("7Gi", vec![node.clone()], Some("Dump `nodeclaims` too")),
        ("1Gi", vec![node.clone(), claim.clone()], None),
        ("9Gi", vec![node, claim], Some("not enough for Pod/default/task")),
    ] {
        let unknowns = baseline(&[machines, vec![aks.clone(), pod(memory)]].concat()).unknowns;
        assert!(
            unknown.map_or(unknowns.is_empty(), |text| unknowns[0].contains(text)),
            "{memory}: {unknowns:?}"
        );
    }
}

#[test]
fn placeholders_are_filled_or_named() {
    let set = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"},
        "spec": {"replicas": "${COUNT}", "template": {"spec": pod("${SIZE}Mi")["spec"]}}});
    let text = json!([ovh_pool(), set]).to_string();
    let run = |set: &[_]| with_options(&text, None, None, set);
    let plan = plans(&run(&[("COUNT", "3"), ("SIZE", "1840")]).unwrap()).remove(0);
    let spec = &find(&plan, "Deployment/default/web")["spec"];
    assert_eq!(
        json!([
            spec["replicas"],
            spec["template"]["spec"]["containers"][0]["resources"]["requests"]["memory"]
        ]),
        json!([3, "1840Mi"])
    );
    for (set, cause) in [
        (
            &[("COUNT", "3")][..],
            "Deployment/web holds ${SIZE}; give it a value with --set SIZE=VALUE",
        ),
        (&[("COUNT", "3"), ("SIZE", "1"), ("SZE", "2")], "cannot set SZE"),
        (&[("COUNT", "many"), ("SIZE", "1")], "spec.replicas"),
    ] {
        let error = run(set).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn typed_lists_import_as_plain_ones_do() {
    let objects = [ovh_pool(), pod("3Gi")];
    let lists = objects.clone().map(|mut item| {
        let [version, kind] = ["apiVersion", "kind"].map(|key| item.as_object_mut().unwrap().shift_remove(key).unwrap());
        json!({"apiVersion": version, "items": [item], "kind": format!("{}List", kind.as_str().unwrap()), "metadata": {}})
    });
    let expected = import_objects(&objects, false).unwrap().files;
    for text in [
        format!("{}\n{}", lists[0], lists[1]),
        lists.each_ref().map(churnlab_documents::to_yaml).join("---\n"),
        json!({"kind": "List", "items": lists}).to_string(),
    ] {
        assert_eq!(import(&text, false, None).unwrap().files, expected, "{text}");
    }
}

#[test]
fn manifests_alone_get_the_zones_that_their_pods_ask_for() {
    let mut zonal = pod("3Gi");
    zonal["spec"]["nodeSelector"] = json!({"topology.kubernetes.io/zone": "gra11"});
    assert_eq!(looping(&baseline(&[ovh_pool(), zonal.clone()])), 1);
    zonal["spec"]["nodeSelector"]["team"] = "none".into();
    let notes = import_objects(&[ovh_pool(), zonal], false).unwrap().notes;
    assert!(notes.iter().any(|it| it.starts_with("No pool can launch") && it.contains("task")));
}
