//! What an import keeps of a realistic cluster.

use std::time::Duration;

use churnlab_catalog::Learning;
use churnlab_explore::predict::Model;
use churnlab_plan::{Plan, StartingNode};
use serde_json::{Value, json};

use crate::{eks, find, import_objects, plans};

fn edited(edit: impl FnOnce(&mut Vec<Value>)) -> (Plan, String) {
    let mut objects = eks::objects();
    edit(&mut objects);
    let imported = import_objects(&objects, false).unwrap();
    (plans(&imported).remove(0), imported.notes.join("\n"))
}

fn karpenter(objects: &mut [Value]) -> &mut Value {
    let deployment = objects
        .iter_mut()
        .find(|it| it["kind"] == "Deployment" && it["metadata"]["name"] == "karpenter");
    &mut deployment.unwrap()["spec"]["template"]["spec"]["containers"][0]
}

#[test]
fn a_healthy_cluster_is_kept_whole_and_is_in_no_range() {
    let imported = import_objects(&eks::objects(), false).unwrap();
    let mut plans = plans(&imported);
    assert_eq!(Vec::from_iter(plans.iter().map(|it| &it.variant)), ["baseline", "patched"]);
    let plan = plans.remove(0);
    assert!(
        Model::of(&plan)
            .unwrap()
            .gaps()
            .iter()
            .all(|gap| gap.workloads.is_empty() && !gap.ranges.contains_key("memory"))
    );
    assert_eq!((plan.nodes.len(), plan.layout.len(), plan.unknowns.len()), (2, 10, 0));

    assert_eq!(plan.karpenter.version, "v1.14.1");
    assert_eq!(
        (plan.karpenter.feature_gates.len(), plan.karpenter.feature_gates["NodeOverlay"]),
        (6, true)
    );
    assert_eq!(
        json!(plan.karpenter.settings),
        json!({"batch-idle-duration": "1s", "batch-max-duration": "12s", "min-values-policy": "Strict", "preference-policy": "Respect"})
    );
    assert_eq!(plan.kubernetes.admission, ["ExtendedResourceToleration"]);
    assert_eq!(plan.start.unwrap().strftime("%a %H:%M").to_string(), "Wed 12:00");

    assert_eq!(
        find(&plan, "NodePool/acme-spot")["spec"]["template"]["spec"]["requirements"][2]["minValues"],
        3
    );
    assert_eq!(find(&plan, "NodePool/acme-static")["spec"]["replicas"], 1);
    assert_eq!(find(&plan, "NodeOverlay/acme-savings")["spec"]["priceAdjustment"], "-20%");
    let fixed = plan.layout.iter().find(|it| it.pool == "acme-static").unwrap();
    assert_eq!((fixed.flavor.as_str(), fixed.age.as_secs()), ("m6i.large", 17 * 24 * 3600));

    let class = find(&plan, "StorageClass/acme-gp3");
    assert_eq!(
        [&class["provisioner"], &class["volumeBindingMode"]],
        ["ebs.csi.aws.com", "WaitForFirstConsumer"]
    );
    assert_eq!(
        class["metadata"]["annotations"]["storageclass.kubernetes.io/is-default-class"],
        "true"
    );
    assert!(
        find(&plan, "PersistentVolume/acme.data-acme-db-0")["spec"]["nodeAffinity"]
            .to_string()
            .contains("eu-west-1c")
    );
    let home =
        plan.layout.iter().find(|node| node.pods.iter().any(|(pod, _)| pod.name == "acme-db-0"));
    assert_eq!(home.unwrap().zone.as_deref(), Some("eu-west-1c"));

    let pod = |name| &find(&plan, name)["spec"]["template"]["spec"];
    assert_eq!(
        pod("Deployment/acme/acme-model")["tolerations"],
        json!([{"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}])
    );
    assert_eq!(
        pod("Deployment/acme/acme-web")["containers"][0]["readinessProbe"]["initialDelaySeconds"],
        10
    );
    assert_eq!(
        pod("Deployment/acme/acme-kafka-1")["volumes"][0]["persistentVolumeClaim"]["claimName"],
        "data-acme-kafka-1"
    );

    let flavor = plan.cloud.flavors.iter().find(|it| it.name == "c5.xlarge").unwrap();
    assert_eq!(
        (flavor.attach_limit, flavor.estimated, plan.cloud.currency.as_deref()),
        (Some(26), false, Some("USD"))
    );
    let spot = flavor
        .offerings
        .iter()
        .find(|it| it.capacity_type == "spot" && it.zone == "eu-west-1a")
        .unwrap();
    assert_eq!(
        (spot.estimated, spot.labels["topology.k8s.aws/zone-id"].as_str()),
        (true, "euw1-az3")
    );
}

#[test]
fn anonymizing_hides_every_name_and_changes_no_fate() {
    let [plain, hidden] =
        [false, true].map(|anonymize| import_objects(&eks::objects(), anonymize).unwrap());
    assert!(!format!("{plain:?}").contains("hunter"));
    let everything = format!("{hidden:?}").to_lowercase();
    for word in ["hunter", "acme", "strimzi", "kafka", "-217", "2026-05"] {
        assert!(!everything.contains(word), "{word}");
    }
    let [plain, hidden] = [plain, hidden].map(|imported| {
        let plan = plans(&imported).remove(0);
        let mut flavors =
            Vec::from_iter(Model::of(&plan).unwrap().fates().into_iter().map(|it| it.1.flavor));
        let mut layout = Vec::from_iter(plan.layout.iter().map(|it| (it.age, it.pods.len())));
        flavors.sort();
        layout.sort();
        (flavors, layout, plan.setup.len(), plan.karpenter, plan.kubernetes)
    });
    assert_eq!(plain, hidden);
}

#[test]
fn only_what_the_release_knows_is_set() {
    let (plan, notes) = edited(|objects| {
        let container = karpenter(objects);
        container["image"] = "registry.acme.com:5000/mirror/karp:v1.5.5-fips".into();
        container["args"] = json!([
            "--batch-max-duration",
            "30s",
            "--cluster-name=hunter",
            "--feature-gates=NodeRepair=true,NodeOverlay=true"
        ]);
        let variables = container["env"].as_array_mut().unwrap();
        variables.retain(|it| it["name"] != "BATCH_IDLE_DURATION");
        variables.push(json!({"name": "BATCH_IDLE_DURATION", "valueFrom": {"secretKeyRef": {"name": "hunter"}}}));
        variables.push(json!({"name": "VM_MEMORY_OVERHEAD_PERCENT", "value": "0.1"}));
    });
    assert_eq!(plan.karpenter.version, "v1.5.5");
    assert_eq!(json!(plan.karpenter.feature_gates), json!({"NodeRepair": true}));
    assert_eq!(
        json!(plan.karpenter.settings),
        json!({"batch-max-duration": "30s", "preference-policy": "Respect"})
    );
    assert!(notes.contains("leaves them out: NodeOverlay."), "{notes}");
    assert!(matches!(&plan.unknowns[..], [only] if only.contains("BATCH_IDLE_DURATION")));
    let told = |name| {
        plan.cloud.flavors.iter().find(|it| it.name == name).unwrap().advertised.capacity["memory"]
            .to_string()
    };
    assert_eq!(
        (plan.cloud.learns, told("m5.xlarge"), told("c5.xlarge")),
        (Learning::Capacity, "14745Mi".into(), "7800Mi".into())
    );
}

#[test]
fn pods_alone_bring_their_workloads_and_gates_back() {
    let (plan, _) = edited(|objects| {
        objects.retain(|it| it["apiVersion"] != "apps/v1" || it["kind"] == "DaemonSet");
        objects.retain(|it| !it["metadata"]["name"].as_str().unwrap().starts_with("karpenter-"));
    });
    assert_eq!(
        json!(plan.karpenter.feature_gates),
        json!({"NodeOverlay": true, "StaticCapacity": true})
    );
    let spread = &find(&plan, "Deployment/acme/acme-web")["spec"]["template"]["spec"]["topologySpreadConstraints"]
        [0];
    assert_eq!(
        [&spread["labelSelector"], &spread["matchLabelKeys"]],
        [&json!({"matchLabels": {"app": "acme-web"}}), &json!(["pod-template-hash"])]
    );
    let selector = |name| &find(&plan, name)["spec"]["selector"];
    assert_ne!(selector("Deployment/acme/acme-db-0"), selector("Deployment/acme/acme-db-1"));
}

#[test]
fn the_layout_holds_only_pods_that_can_start_there() {
    let (plan, notes) = edited(|objects| {
        for object in objects.iter_mut().filter(|it| it["kind"] == "Pod") {
            match object["metadata"]["name"].as_str().unwrap() {
                "acme-db-1" => object["spec"]["nodeName"] = Value::Null,
                "acme-worker-5d8f-p5" => {
                    object["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "2".into()
                }
                _ => {}
            }
        }
    });
    let placed = |prefix| -> u32 {
        let pods = plan.layout.iter().flat_map(|node| &node.pods);
        pods.filter(|(it, _)| it.name.starts_with(prefix)).map(|(_, count)| count).sum()
    };
    assert_eq!((placed("acme-db"), placed("acme-worker")), (1, 3));
    assert!(notes.contains("and start pending: Deployment/acme/acme-worker."), "{notes}");
}

#[test]
fn a_reserved_node_keeps_its_reservation() {
    let (plan, _) = edited(|objects| {
        for object in objects.iter_mut().filter(|it| {
            it["metadata"]["labels"]["node.kubernetes.io/instance-type"] == "g5.xlarge"
        }) {
            object["metadata"]["labels"]["karpenter.sh/capacity-type"] = "reserved".into();
        }
    });
    let node = plan.layout.iter().find(|it| it.flavor == "g5.xlarge").unwrap();
    let flavor = plan.cloud.flavors.iter().find(|it| it.name == "g5.xlarge").unwrap();
    let reserved = Vec::from_iter(
        flavor.offerings.iter().filter_map(|it| Some((it.zone.as_str(), it.count?))),
    );
    assert_eq!(
        (node.capacity_type.as_deref(), reserved),
        (Some("reserved"), vec![("eu-west-1b", 1)])
    );
}

#[test]
fn auto_mode_and_fargate_are_understood() {
    let (plan, notes) = edited(|objects| {
        let text = json!(objects)
            .to_string()
            .replace("karpenter.k8s.aws", "eks.amazonaws.com")
            .replace("EC2NodeClass", "NodeClass");
        *objects = serde_json::from_str(&text).unwrap();
        let pods = objects
            .iter_mut()
            .filter(|it| it["kind"] == "Pod" && it["metadata"]["labels"]["app"] == "coredns");
        pods.for_each(|pod| pod["spec"]["schedulerName"] = "fargate-scheduler".into());
    });
    let flavors = &Model::of(&plan).unwrap().launchable()["acme-arm"];
    assert!(
        flavors.iter().any(|it| it.name == "c7g.xlarge")
            && flavors.iter().all(|it| it.name.contains("7g."))
    );
    assert!(
        notes.contains("Fargate, and are left out: Deployment/kube-system/coredns."),
        "{notes}"
    );
}

/// The GPU node, or its claim.
fn gpu_machine<'a>(objects: &'a mut [Value], kind: &str) -> &'a mut Value {
    let is_it = |it: &&mut Value| {
        it["kind"] == kind
            && it["metadata"]["labels"]["node.kubernetes.io/instance-type"] == "g5.xlarge"
    };
    objects.iter_mut().find(is_it).unwrap()
}

fn gpu_node(plan: &Plan) -> &StartingNode {
    plan.layout.iter().find(|it| it.flavor == "g5.xlarge").unwrap()
}

#[test]
fn a_node_keeps_its_marks_and_the_life_that_its_claim_has_left() {
    let (plan, _) = edited(|objects| {
        let node = gpu_machine(objects, "Node");
        node["metadata"]["annotations"]["karpenter.sh/do-not-disrupt"] = "true".into();
        node["spec"]["unschedulable"] = true.into();
        gpu_machine(objects, "NodeClaim")["spec"]["expireAfter"] = "Never".into();
    });
    let marked = Vec::from_iter(plan.layout.iter().filter(|it| it.do_not_disrupt && it.cordoned));
    assert_eq!(marked, [gpu_node(&plan)]);
    assert!(marked[0].age.is_zero());

    let (plan, notes) =
        edited(|objects| gpu_machine(objects, "NodeClaim")["spec"]["expireAfter"] = "1h".into());
    assert_eq!(gpu_node(&plan).age, Duration::from_hours(720));
    assert!(notes.contains("another `expireAfter` than their pool"), "{notes}");
}

#[test]
fn a_stuck_claim_withholds_the_all_clear() {
    let (plan, _) = edited(|objects| {
        gpu_machine(objects, "NodeClaim")["status"]["conditions"] = json!([{"type": "Launched", "status": "True"}, {"type": "Registered", "status": "Unknown"}]);
    });
    assert!(
        matches!(&plan.unknowns[..], [only] if only.contains("is not Registered")),
        "{:?}",
        plan.unknowns
    );
}

#[test]
fn a_label_that_was_put_on_one_node_is_not_its_flavors() {
    let (plan, _) = edited(|objects| {
        let is_it = |it: &&mut Value| {
            it["kind"] == "Node"
                && it["metadata"]["labels"]["node.kubernetes.io/instance-type"] == "m7g.large"
        };
        objects.iter_mut().find(is_it).unwrap()["metadata"]["labels"]["acme.io/special"] =
            "yes".into();
        let pod =
            json!({"nodeSelector": {"acme.io/special": "yes"}, "containers": [{"name": "a"}]});
        objects.push(
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "picky"}, "spec": pod}),
        );
    });
    assert!(plan.cloud.all_flavors().all(|it| !it.labels.contains_key("acme.io/special")));
}
