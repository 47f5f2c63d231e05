//! Which provider an import chooses, and what it makes of changes to a class in an account that it knows only from the dump.

use std::path::Path;

use churnlab_catalog::Catalog;
use churnlab_catalog::account::Inventory;
use churnlab_documents::{Error, MemoryFiles};
use churnlab_explore::predict::unhostable;
use churnlab_import::{Dump, Imported, Options, SCENARIO_FILE, karpenter_of};
use churnlab_k8s::amount;
use churnlab_k8s::labels::AWS_RESERVATION_ID;
use churnlab_plan::node_class::REVISION_ANNOTATION;
use churnlab_plan::{DoubtKind, Plan, Provider};
use churnlab_scenario::{Overrides, load_from};
use serde_json::{Value, json};

use crate::plans;

const RELEASE: &str = "amazon-eks-node-al2023-x86_64-standard-1.33-v20260415";
const BOTH: [Provider; 2] = [Provider::Aws, Provider::Lab];

fn class(change: &Value) -> Value {
    let by_tag = json!([{"tags": {"karpenter.sh/discovery": "shop"}}]);
    let mut spec = json!({
        "role": "nodes", "amiSelectorTerms": [{"alias": "al2023@latest"}],
        "subnetSelectorTerms": by_tag, "securityGroupSelectorTerms": by_tag,
    });
    change.as_object().into_iter().flatten().for_each(|(key, value)| spec[key] = value.clone());
    json!({"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "metadata": {"name": "default"}, "spec": spec})
}

fn dumped(change: &Value) -> Value {
    let image = |id, name, architecture| json!({"id": id, "name": name, "requirements": [{"key": "kubernetes.io/arch", "operator": "In", "values": [architecture]}]});
    let mut class = class(change);
    class["spec"]["metadataOptions"] =
        json!({"httpPutResponseHopLimit": 1, "httpTokens": "required"});
    class["status"] = json!({
        "amis": [image("ami-0a", RELEASE, "amd64"), image("ami-0b", &RELEASE.replace("x86_64", "arm64"), "arm64")],
        "subnets": [{"id": "subnet-0a", "zone": "us-east-1a"}, {"id": "subnet-0b", "zone": "us-east-1b"}],
        "securityGroups": [{"id": "sg-0a", "name": "shop-nodes"}],
    });
    class
}

fn pool(class: &str, flavor: &str) -> Value {
    json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "apps"}, "spec": {"template": {"spec": {
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": class},
        "requirements": [{"key": "node.kubernetes.io/instance-type", "operator": "In", "values": [flavor]}],
    }}}})
}

fn controller(tag: &str, variables: &[(&str, &str)]) -> Value {
    let variables: Value =
        variables.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    let container = json!({"name": "controller", "image": format!("public.ecr.aws/karpenter/controller:{tag}"), "env": variables});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "karpenter"},
        "spec": {"replicas": 0, "template": {"spec": {"containers": [container]}}}})
}

/// One m6i.xlarge in us-east-1a, with one pod.
fn cluster(class: Value) -> Vec<Value> {
    let node = json!({"apiVersion": "v1", "kind": "Node",
    "metadata": {"name": "one", "labels": {
        "karpenter.sh/nodepool": "apps", "node.kubernetes.io/instance-type": "m6i.xlarge", "topology.kubernetes.io/zone": "us-east-1a",
    }},
    "status": {
        "capacity": {"cpu": 4, "memory": "15698Mi", "pods": 58},
        "allocatable": {"cpu": "3920m", "memory": "14705Mi", "pods": 58},
    }});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "task"},
        "spec": {"nodeName": "one", "containers": [{"name": "task", "resources": {"requests": {"memory": "2Gi"}}}]}});
    vec![class, pool("default", "m6i.xlarge"), node, pod]
}

fn import_with(
    objects: &[Value],
    provider: Option<Provider>,
    edit: impl FnOnce(&mut Options),
) -> Imported {
    let mut dump = Dump::new(false);
    provider.into_iter().for_each(|provider| dump.run_provider(provider));
    dump.read("dump", json!(objects).to_string().as_bytes()).unwrap();
    let mut options = Options { name: "test".into(), catalog: None, advertise: None, layout: true };
    edit(&mut options);
    dump.into_scenario(&options).unwrap()
}

fn import(objects: &[Value], provider: Provider) -> Imported {
    import_with(objects, Some(provider), |_| {})
}

/// The import's plan with just this step. Two flavors load much faster than the catalog.
fn after(imported: &Imported, step: &Value) -> Result<Plan, Error> {
    let variant = json!({"name": "changed", "cloud": {"flavors": ["m6i.xlarge", "m7g.xlarge"]}, "steps": [{"phase": "steady"}, step]});
    let shorten = |(path, text): &(String, String)| match text.split_once("\nvariants:") {
        Some((head, rest)) => {
            let layout = rest.find("\nlayout:").map_or("", |start| &rest[start..]);
            (path.clone(), format!("{head}\nvariants: [{variant}]{layout}"))
        }
        None => (path.clone(), text.clone()),
    };
    let files: MemoryFiles = imported.files.iter().map(shorten).collect();
    Ok(load_from(&files, Path::new(SCENARIO_FILE), &Overrides::default())?.plans.remove(0))
}

fn applying(imported: &Imported, objects: &[Value]) -> Plan {
    after(imported, &json!({"apply": objects})).unwrap_or_else(|error| panic!("{error}"))
}

fn drifts_under_the_model(plan: &Plan) -> bool {
    let revision = |object: &Value| object["metadata"]["annotations"][REVISION_ANNOTATION].clone();
    plan.manifests()
        .any(|manifest| revision(&manifest.object).as_str().is_some_and(|text| !text.is_empty()))
}

#[test]
fn the_providers_own_code_runs_unless_it_cannot_and_the_import_says_why() {
    let usual = || cluster(dumped(&Value::Null));
    let chosen = |imported: Imported| {
        let is_real = imported.files.iter().any(|(_, text)| text.contains("\n  provider: aws\n"));
        (if is_real { Provider::Aws } else { Provider::Lab }, imported.notes[0].clone())
    };
    let (provider, note) = chosen(import_with(&usual(), None, |_| {}));
    assert!(provider == Provider::Aws && note.contains("own code runs"), "{note}");

    let by_default = |objects: Vec<Value>| import_with(&objects, None, |_| {});
    let mut auto_mode = usual();
    auto_mode[1]["spec"]["template"]["spec"]["nodeClassRef"]["group"] = "eks.amazonaws.com".into();
    let mut renamed = usual();
    renamed[0]["metadata"]["name"] = "other".into();
    let mut dense = usual();
    dense[2]["status"]["capacity"]["pods"] = 110.into();
    for (imported, reason) in [
        (by_default(dense), "limit of pods"),
        (import(&usual(), Provider::Lab), "--provider asks"),
        (
            import_with(&usual(), None, |options| options.advertise = Some("actual".into())),
            "--advertise",
        ),
        (
            import_with(&usual(), None, |options| options.catalog = Catalog::open("aws").ok()),
            "a catalog",
        ),
        (by_default(auto_mode), "Auto Mode"),
        (by_default(usual()[1..].to_vec()), "no EC2NodeClass"),
        (by_default(renamed), "lacks EC2NodeClass/default"),
        (by_default([usual(), vec![controller("1.5.5", &[])]].concat()), "runs 1.5.5"),
        (
            by_default(cluster(class(&json!({"amiSelectorTerms": [{"alias": "al2@latest"}]})))),
            "image family",
        ),
        (by_default(cluster(class(&json!({"role": null})))), "`role`"),
    ] {
        let (provider, note) = chosen(imported);
        assert!(provider == Provider::Lab && note.contains(reason), "{reason}: {note}");
    }
}

#[test]
fn a_class_drifts_nodes_as_in_an_account_and_is_in_doubt_where_the_dump_cannot_tell() {
    let [real, model] = BOTH.map(|provider| import(&cluster(dumped(&Value::Null)), provider));
    let images = |terms: Value| json!({"amiFamily": "AL2023", "amiSelectorTerms": terms});
    for (change, drifts, is_in_doubt) in [
        (json!({}), false, false),
        (json!({"amiSelectorTerms": [{"alias": "al2023@v20260415"}]}), false, false),
        (images(json!([{"id": "ami-0a"}])), false, false),
        (images(json!([{"name": RELEASE}])), false, false),
        (json!({"securityGroupSelectorTerms": [{"id": "sg-0a"}]}), false, false),
        (json!({"securityGroupSelectorTerms": [{"name": "shop-nodes"}]}), false, false),
        (json!({"subnetSelectorTerms": [{"id": "subnet-0a"}], "ipPrefixCount": 1}), false, false),
        (json!({"subnetSelectorTerms": [{"id": "subnet-0b"}]}), true, false),
        (images(json!([{"id": "ami-0b"}])), true, false),
        (json!({"role": "other"}), true, false),
        (json!({"tags": {"team": "shop"}}), true, false),
        (json!({"metadataOptions": {"httpPutResponseHopLimit": 2}}), true, false),
        (json!({"amiSelectorTerms": [{"alias": "al2023@v20991399"}]}), true, true),
        (images(json!([{"id": "ami-0c"}])), true, true),
        (
            json!({"subnetSelectorTerms": [{"tags": {"karpenter.sh/discovery": "shpo"}}]}),
            true,
            true,
        ),
        (json!({"securityGroupSelectorTerms": [{"id": "sg-0a"}, {"name": "shop-*"}]}), true, true),
        (json!({"capacityReservationSelectorTerms": [{"id": "cr-0a"}]}), false, true),
    ] {
        let plans = [&real, &model].map(|imported| applying(imported, &[class(&change)]));
        assert_eq!(drifts_under_the_model(&plans[1]), drifts, "{change}");
        for plan in plans {
            let doubts: Vec<_> =
                plan.doubts.iter().map(|doubt| (doubt.kind, doubt.object.as_str())).collect();
            let expected =
                is_in_doubt.then_some((DoubtKind::UnresolvedSelector, "EC2NodeClass/default"));
            assert_eq!(doubts, expected.as_slice(), "{change}");
        }
    }
}

#[test]
fn the_parameters_of_an_alias_name_the_dumped_image_for_their_hardware() {
    let image = |id, variant: &str, architecture| {
        let name = format!("bottlerocket-aws-k8s-1.33-{variant}-v1.39.0-c8f3a1b2");
        json!({"id": id, "name": name, "requirements": [{"key": "kubernetes.io/arch", "operator": "In", "values": [architecture]}]})
    };
    let mut class = class(&json!({"amiSelectorTerms": [{"alias": "bottlerocket@latest"}]}));
    class["status"]["amis"] = json!([
        image("ami-0n", "nvidia-x86_64", "amd64"),
        image("ami-0a", "aarch64", "arm64"),
        image("ami-0x", "x86_64", "amd64"),
    ]);
    let inventory = Inventory::of([&class]);
    for (path, id) in [
        ("1.34/x86_64/latest", Some("ami-0x")),
        ("1.34/x86_64/1.39.0", Some("ami-0x")),
        ("1.34/arm64/1.39.0", Some("ami-0a")),
        ("1.34-nvidia/x86_64/1.39.0", Some("ami-0n")),
        ("1.34/x86_64/1.40.0", None),
    ] {
        let found = inventory
            .behind_parameter(&format!("/aws/service/bottlerocket/aws-k8s-{path}/image_id"));
        assert_eq!(found.map(|image| image.id.as_str()), id, "{path}");
    }
}

#[test]
fn a_class_without_a_status_shows_just_its_own_selectors() {
    let pinned = json!({"amiFamily": "AL2023", "amiSelectorTerms": [{"id": "ami-0a"}]});
    for provider in BOTH {
        let imported = import(&cluster(class(&pinned)), provider);
        let doubts = |object| applying(&imported, &[object]).doubts.len();
        let changes = [class(&pinned), class(&Value::Null), pool("default", "m7g.xlarge")];
        assert_eq!(changes.map(doubts), [0, 1, 1]);
    }
}

#[test]
fn a_pool_hosts_nothing_without_its_class_an_image_or_room() {
    let mut x86_only =
        dumped(&json!({"amiFamily": "AL2023", "amiSelectorTerms": [{"name": "shop-*"}]}));
    x86_only["status"]["amis"].as_array_mut().unwrap().pop();
    let mut crowded = x86_only.clone();
    crowded["spec"]["kubelet"] = json!({"kubeReserved": {"memory": "14Gi"}});
    for provider in BOTH {
        let imported = import(&cluster(x86_only.clone()), provider);
        for (step, reason) in [
            (json!({"apply": pool("defualt", "m6i.xlarge")}), "`defualt` does not exist"),
            (json!({"delete": "EC2NodeClass/default"}), "`default` does not exist"),
            (json!({"apply": pool("default", "m7g.xlarge")}), "m7g.xlarge"),
            (json!({"apply": crowded}), "short"),
        ] {
            let plan = after(&imported, &step).unwrap();
            let reasons = unhostable(&plan).unwrap();
            assert!(reasons["Pod/default/task"].contains(reason), "{step}: {reasons:?}");
            // A stored copy of the scenario is no import, and must still lack the class.
            let files: MemoryFiles =
                [("copy.json", plan.expand().to_string())].into_iter().collect();
            let copy = load_from(&files, Path::new("copy.json"), &Overrides::default()).unwrap();
            assert_eq!(copy.plans[0].absent_node_classes(), plan.absent_node_classes());
        }
        assert!(unhostable(&applying(&imported, &[x86_only.clone()])).unwrap().is_empty());
    }
}

#[test]
fn a_pool_that_names_another_class_is_in_doubt_where_the_dump_has_none() {
    let imported = import(&cluster(Value::Null)[1..], Provider::Lab);
    let doubts = |name| applying(&imported, &[pool(name, "m6i.xlarge")]).doubts.len();
    assert_eq!(["default", "defualt"].map(doubts), [0, 1]);
}

#[test]
fn a_reserve_that_no_class_explains_is_kept_by_the_model_and_doubted_by_the_provider() {
    let mut objects = cluster(dumped(&Value::Null));
    objects[2]["status"]["allocatable"]["memory"] = "14605Mi".into();
    let change =
        [class(&json!({"kubelet": {"maxPods": 20, "systemReserved": {"memory": "1000Mi"}}}))];
    let [real, model] = BOTH.map(|provider| applying(&import(&objects, provider), &change));
    let flavors = &model.clouds().last().unwrap().pool_flavors["apps"];
    let running = flavors.iter().find(|flavor| flavor.name == "m6i.xlarge").unwrap();
    let left =
        ["memory", "pods", "cpu"].map(|name| amount(&running.actual.allocatable, name).to_string());
    assert_eq!(left, ["13605Mi", "20", "3920m"]);
    assert_eq!([real, model].map(|plan| plan.doubts.len()), [1, 0]);
}

#[test]
fn what_the_cluster_would_refuse_is_refused_under_the_model_too() {
    let imported = import(&cluster(dumped(&Value::Null)), Provider::Lab);
    let mut misspelt = pool("default", "m6i.xlarge");
    misspelt["spec"]["template"]["spec"]["nodeClassRef"]["kind"] = "EC2Nodeclass".into();
    for (object, cause) in [
        (class(&json!({"amiSelectorTerms": [{"id": "ami-0a"}]})), "`amiFamily`"),
        (class(&json!({"instanceProfile": "nodes"})), "exactly one"),
        (misspelt, "EC2NodeClass"),
    ] {
        let error = after(&imported, &json!({"apply": object})).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_class_that_is_not_ready_in_the_cluster_is_an_unknown() {
    let mut broken = dumped(&Value::Null);
    broken["status"]["conditions"] = json!([{"type": "Ready", "status": "False"}]);
    let unknowns = import(&cluster(broken), Provider::Aws).unknowns;
    assert!(
        unknowns.iter().any(|unknown| unknown.contains("are taken to be: default.")),
        "{unknowns:?}"
    );
}

#[test]
fn an_anonymous_class_still_finds_its_zones_architectures_and_reservation() {
    let own = json!({"amiFamily": "AL2023", "amiSelectorTerms": [{"name": "shop-*"}], "capacityReservationSelectorTerms": [{"id": "cr-0shop"}]});
    let mut objects = cluster(dumped(&own));
    objects[0]["status"]["amis"].as_array_mut().unwrap().pop();
    let labels = &mut objects[2]["metadata"]["labels"];
    labels["karpenter.sh/capacity-type"] = "reserved".into();
    labels[AWS_RESERVATION_ID] = "cr-0shop".into();
    let mut dump = Dump::new(true);
    dump.read("dump", json!(objects).to_string().as_bytes()).unwrap();
    let options = Options { name: "test".into(), catalog: None, advertise: None, layout: true };
    let imported = dump.into_scenario(&options).unwrap();
    assert!(!format!("{imported:?}").contains("shop"));

    let plan = plans(&imported).remove(0);
    let spec = &crate::find(&plan, "EC2NodeClass/default")["spec"];
    assert_eq!(spec["amiSelectorTerms"], json!([{"id": "ami-amd64"}]));
    assert_eq!(
        spec["subnetSelectorTerms"],
        json!([{"id": "subnet-us-east-1a"}, {"id": "subnet-us-east-1b"}])
    );
    assert!(
        spec["capacityReservationSelectorTerms"].is_array() && plan.cloud.provider == Provider::Aws
    );
    let mut offerings = plan.cloud.flavors.iter().flat_map(|flavor| &flavor.offerings);
    let id = offerings.find_map(|offering| offering.labels.get(AWS_RESERVATION_ID)).unwrap();
    assert!(
        id.strip_prefix("cr-").unwrap().chars().all(|letter| letter.is_ascii_lowercase()),
        "{id}"
    );
}

#[test]
fn an_option_of_karpenters_is_applied_or_is_an_unknown() {
    let variables = [
        ("FEATURE_GATES", "TerminateFirstDrift=true,Teleport=true,Levitate=false"),
        ("LEGACY_NODE_REPAIR", "true"),
        ("RESERVED_ENIS", "1"),
        ("AWS_FEATURE_GATES", "NodeClassCEL=true"),
        (
            "SCHEDULER_CONFIG",
            "podTopologySpread: {defaultConstraints: [{maxSkew: 2, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}]}",
        ),
    ];
    let mut deployment = controller("1.15.0", &variables);
    deployment["spec"]["template"]["spec"]["containers"][0]["envFrom"] =
        json!([{"configMapRef": {"name": "more"}}]);
    for (provider, settings, unapplied) in [
        (Provider::Aws, 4, &["Teleport", "envFrom", "SCHEDULER_CONFIG"][..]),
        (
            Provider::Lab,
            2,
            &["Teleport", "RESERVED_ENIS", "AWS_FEATURE_GATES", "envFrom", "SCHEDULER_CONFIG"],
        ),
    ] {
        let reading = karpenter_of(&deployment, provider, |_, tag| tag.clone()).unwrap();
        assert_eq!(json!(reading.plan.feature_gates), json!({"TerminateFirstDrift": true}));
        assert_eq!(
            (reading.plan.settings.len(), reading.unapplied.len()),
            (settings, unapplied.len())
        );
        assert!(
            reading.unapplied.iter().zip(unapplied).all(|(said, name)| said.contains(name)),
            "{reading:?}"
        );
        let objects = [cluster(dumped(&Value::Null)), vec![deployment.clone()]].concat();
        let plan = plans(&import(&objects, provider)).remove(0);
        assert_eq!(plan.karpenter, reading.plan);
        let spread =
            json!({"topologyKey": "rack", "maxSkew": 2, "whenUnsatisfiable": "ScheduleAnyway"});
        assert_eq!(plan.expand()["kubernetes"]["defaultSpreads"], json!([spread]));
        // An import gives the scheduler its spreads, which a change cannot.
        let is_unknown = |sentence: &String| plan.unknowns.contains(sentence);
        assert!(
            reading.unapplied.iter().all(|it| is_unknown(it) != it.contains("SCHEDULER_CONFIG"))
        );
    }
    assert_eq!(
        karpenter_of(&pool("default", "m6i.xlarge"), Provider::Aws, |_, tag| tag.clone()),
        None
    );
}
