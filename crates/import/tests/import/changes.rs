//! Whole manifests as changes to the abridged ones of an import.

use std::path::Path;

use churnlab_import::{SCENARIO_FILE, abridged};
use churnlab_scenario::whatif::{Change, Edit, Input, Question};
use churnlab_scenario::{MemoryFiles, Overrides, Plan, load_whatif};
use serde_json::{Value, json};

use crate::{eks, find, import_objects};

fn changed(cluster: &[Value], change: &[Value]) -> Plan {
    let files = MemoryFiles::from_iter(import_objects(cluster, false).unwrap().files);
    let bytes = json!({"kind": "List", "items": change}).to_string().into_bytes();
    let edit = Edit::Manifests(vec![Input { path: "change.json".into(), bytes }]);
    let changes = vec![Change { name: "change".into(), edit }];
    let question =
        Question { variant: None, changes, replay: None, measured: None, abridge: abridged };
    let experiment =
        load_whatif(&files, Path::new(SCENARIO_FILE), &Overrides::default(), &question);
    experiment.unwrap_or_else(|error| panic!("{error}")).scenario.plans.remove(1)
}

fn of_kinds(cluster: &[Value], kinds: &[&str]) -> Vec<Value> {
    cluster.iter().filter(|it| kinds.iter().any(|kind| it["kind"] == *kind)).cloned().collect()
}

#[test]
fn the_clusters_own_objects_change_nothing() {
    let mut cluster = eks::objects();
    for pool in cluster.iter_mut().filter(|it| it["metadata"]["name"] == "acme-arm") {
        pool["spec"]["template"]["metadata"] = json!({"annotations": {"team": "acme"}});
        pool["spec"]["template"]["spec"]["nodeClassRef"] =
            json!({"group": "other.example", "kind": "OtherNodeClass", "name": "own"});
    }
    let kinds = [
        "EC2NodeClass",
        "NodePool",
        "CronJob",
        "DaemonSet",
        "Deployment",
        "StatefulSet",
        "PodDisruptionBudget",
    ];
    let plan = changed(&cluster, &of_kinds(&cluster, &kinds));
    let applied = Vec::from_iter(plan.facts().flat_map(|facts| facts.manifests));
    assert_eq!(applied.len(), of_kinds(&cluster, &kinds).len());
    for manifest in applied {
        match manifest.object["metadata"]["annotations"]
            .as_object()
            .filter(|_| manifest.kind().ends_with("NodeClass"))
        {
            Some(revision) => assert_eq!(Vec::from_iter(revision.values()), [""], "{manifest:?}"),
            None => assert_eq!(
                manifest.object["spec"],
                find(&plan, &manifest.reference().to_string())["spec"]
            ),
        }
    }
    assert!(
        plan.notices.iter().any(|it| it.contains("did not keep") && it.contains("`role`")),
        "{:?}",
        plan.notices
    );
}

#[test]
fn a_new_image_still_drifts_and_a_slip_still_reaches_the_api_server() {
    let cluster = eks::objects();
    let [mut class, mut pool] =
        ["EC2NodeClass", "NodePool"].map(|kind| of_kinds(&cluster, &[kind]).remove(0));
    class["spec"]["amiSelectorTerms"][0]["alias"] = "al2023@v20260520".into();
    pool["spec"]["template"]["spec"]["expireAftr"] = "1h".into();
    let plan = changed(&cluster, &[class, pool]);
    let [class, pool] = Vec::from_iter(plan.facts().flat_map(|facts| facts.manifests))[..] else {
        panic!()
    };
    assert!(
        class.object["metadata"]["annotations"].as_object().unwrap().values().all(|it| it != "")
    );
    assert_eq!(pool.object["spec"]["template"]["spec"]["expireAftr"], "1h");
}

#[test]
fn what_admission_added_and_bound_volumes_stay() {
    let mut cluster = eks::objects();
    let is_web = |it: &Value| it["metadata"]["name"].as_str().unwrap().starts_with("acme-web");
    for pod in cluster.iter_mut().filter(|it| it["kind"] == "Pod" && is_web(it)) {
        let proxy = json!({"name": "proxy", "resources": {"requests": {"cpu": "100m"}}});
        pod["spec"]["containers"].as_array_mut().unwrap().insert(0, proxy);
        pod["spec"]["nodeSelector"] = json!({"kubernetes.io/os": "linux"});
        pod["spec"]["priorityClassName"] = "system-cluster-critical".into();
    }
    let mut change = of_kinds(&cluster, &["Deployment", "PersistentVolumeClaim"]);
    change.retain(|it| it["kind"] != "Deployment" || is_web(it));
    let plan = changed(&cluster, &change);
    let [web] = Vec::from_iter(plan.facts().flat_map(|facts| facts.manifests))[..] else {
        panic!()
    };
    assert_eq!(web.object["spec"], find(&plan, "Deployment/acme/acme-web")["spec"]);
    assert_eq!(web.object["spec"]["template"]["spec"]["containers"][0]["name"], "proxy");
    assert!(plan.notices.iter().any(|it| it.starts_with("storage stays")), "{:?}", plan.notices);
}
