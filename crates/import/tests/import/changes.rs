//! Whole manifests as changes to the abridged ones of an import.

use std::path::Path;

use churnlab_documents::{Error, MemoryFiles};
use churnlab_explore::predict::unhostable;
use churnlab_import::{Imported, SCENARIO_FILE, abridged, karpenter_of};
use churnlab_plan::whatif::{Change, Edit, Experiment, Importer, Input, Question, Unchanged};
use churnlab_plan::{Action, DoubtKind, Plan};
use churnlab_scenario::{Overrides, load_whatif};
use serde_json::{Value, json};

use crate::{eks, find, import};

const WEB: &str = "Deployment/acme/acme-web";
const POD: &str = "/spec/template/spec";

fn question(base: Option<&[Value]>, change: &[Value]) -> Question {
    let inputs = |objects: &[Value]| {
        let bytes = json!({"kind": "List", "items": objects}).to_string().into_bytes();
        vec![Input { path: "change.json".into(), bytes }]
    };
    Question {
        variant: None,
        changes: vec![Change { name: "change".into(), edit: Edit::Manifests(inputs(change)) }],
        replay: Vec::new(),
        drills: Vec::new(),
        measured: None,
        base: base.map(inputs),
        namespace: None,
        importer: Importer {
            abridge: abridged,
            karpenter_of: |object, provider| karpenter_of(object, provider, |_, tag| tag.clone()),
        },
    }
}

/// The short catalog loads in a fraction of the time.
fn imported(cluster: &[Value]) -> Imported {
    import(json!({"kind": "List", "items": cluster}).to_string(), false, Some("aws")).unwrap()
}

fn experiment(cluster: &[Value], question: &Question) -> Result<Experiment, Error> {
    let files = MemoryFiles::from_iter(imported(cluster).files);
    load_whatif(&files, Path::new(SCENARIO_FILE), &Overrides::default(), question)
}

/// A change that needs no run is given as today's plan, with its own doubts and notices.
fn ask(cluster: &[Value], question: &Question) -> Result<Plan, Error> {
    let Experiment { mut scenario, mut unchanged, .. } = experiment(cluster, question)?;
    let mut plan = scenario.plans.pop().unwrap();
    if let Some((_, Unchanged { doubts, notices })) = unchanged.pop_first() {
        (plan.doubts, plan.notices) = (doubts, notices);
    }
    Ok(plan)
}

#[track_caller]
fn changed(cluster: &[Value], base: Option<&[Value]>, change: &[Value]) -> Plan {
    ask(cluster, &question(base, change)).unwrap_or_else(|error| panic!("{error}"))
}

fn object(cluster: &[Value], kind: &str, name: &str) -> Value {
    let is_it = |object: &&Value| object["kind"] == kind && object["metadata"]["name"] == name;
    cluster.iter().find(is_it).unwrap().clone()
}

fn web(cluster: &[Value]) -> Value {
    object(cluster, "Deployment", "acme-web")
}

/// Sets the field at a JSON pointer, whose parent must exist.
fn with(mut object: Value, pointer: &str, value: Value) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    object.pointer_mut(parent).unwrap()[key] = value;
    object
}

fn in_pod(object: Value, pointer: &str, value: Value) -> Value {
    with(object, &format!("{POD}{pointer}"), value)
}

fn applied(plan: &Plan) -> Vec<&Value> {
    plan.facts().flat_map(|facts| facts.manifests).map(|manifest| &manifest.object).collect()
}

fn doubts(plan: &Plan) -> Vec<(DoubtKind, &str)> {
    plan.doubts.iter().map(|doubt| (doubt.kind, doubt.object.as_str())).collect()
}

fn autoscaler(most: u32) -> Value {
    let metadata = json!({"name": "acme-web", "namespace": "acme"});
    json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": metadata, "spec": {"scaleTargetRef": {"kind": "Deployment", "name": "acme-web"}, "maxReplicas": most}})
}

#[test]
fn the_clusters_own_objects_change_nothing() {
    let mut cluster = eks::objects();
    cluster.push(autoscaler(5));
    for pool in cluster.iter_mut().filter(|object| object["metadata"]["name"] == "acme-arm") {
        pool["spec"]["template"]["metadata"] = json!({"annotations": {"team": "acme"}});
    }
    let generated =
        ["Pod", "ReplicaSet", "Node", "NodeClaim", "CSINode", "PersistentVolume", "Job"];
    let mut own = cluster.clone();
    own.retain(|object| generated.iter().all(|kind| object["kind"] != *kind));
    own.retain(|object| object["spec"]["template"]["spec"]["schedulerName"] != "fargate-scheduler");
    let plan = changed(&cluster, None, &own);
    let mut applied = applied(&plan);
    applied.retain(|object| object["kind"] != "Namespace");
    assert_eq!((applied, doubts(&plan)), (vec![], vec![]));
}

#[test]
fn a_manifest_without_the_servers_defaults_is_no_change() {
    let mut cluster = eks::objects();
    let port = json!({"containerPort": 80});
    let written = in_pod(web(&cluster), "/containers/0/ports", json!([port]));
    let written = in_pod(written, "/volumes", json!([{"name": "v", "configMap": {"name": "c"}}]));
    let written =
        in_pod(written, "/containers/0/resources/limits", json!({"cpu": 4, "memory": "8192Mi"}));
    let mut live = written.clone();
    for (pointer, default) in [
        ("/containers/0/ports/0/protocol", json!("TCP")),
        ("/containers/0/imagePullPolicy", json!("IfNotPresent")),
        ("/containers/0/terminationMessagePolicy", json!("File")),
        ("/containers/0/resources/limits", json!({"cpu": "4", "memory": "8Gi"})),
        ("/volumes/0/configMap/defaultMode", json!(420)),
        ("/dnsPolicy", json!("ClusterFirst")),
        ("/securityContext", json!({})),
    ] {
        live = in_pod(live, pointer, default);
    }
    let restarted = json!({"kubectl.kubernetes.io/restartedAt": "2026-05-02T08:00:00Z"});
    live = with(live, "/spec/template/metadata/annotations", restarted);
    let rolling = json!({"maxSurge": "25%", "maxUnavailable": "25%"});
    cluster.push(with(
        live,
        "/spec/strategy",
        json!({"type": "RollingUpdate", "rollingUpdate": rolling}),
    ));
    assert_eq!(applied(&changed(&cluster, None, &[written])), [&Value::Null; 0]);
}

#[test]
fn a_field_that_was_dropped_still_replaces_pods_and_a_label_or_a_service_does_not() {
    let cluster = eks::objects();
    for (pointer, value) in [
        ("/containers/0/image", json!("hunter/app:2")),
        ("/containers/0/env/0/value", json!("hunter-2")),
        ("/serviceAccountName", json!("other")),
    ] {
        let plan = changed(&cluster, None, &[in_pod(web(&cluster), pointer, value)]);
        let (new, old) =
            (&applied(&plan)[0]["spec"]["template"], &find(&plan, WEB)["spec"]["template"]);
        assert_ne!(new["metadata"], old["metadata"], "{pointer}");
        assert_eq!((&new["spec"], doubts(&plan)), (&old["spec"], vec![]), "{pointer}");
        assert!(!plan.expand().to_string().contains("hunter"));
    }
    let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}});
    let labelled = with(web(&cluster), "/metadata/labels", json!({"team": "a"}));
    let unchanged = experiment(&cluster, &question(None, &[labelled, service])).unwrap().unchanged;
    assert_eq!(unchanged["change"].doubts, []);
}

#[test]
fn a_misspelt_field_is_refused_before_it_is_cut() {
    let cluster = eks::objects();
    let pool = object(&cluster, "NodePool", "acme-general");
    let class = object(&cluster, "EC2NodeClass", "default");
    for (slip, meant) in [
        (
            in_pod(web(&cluster), "/containers/0/resources", json!({"request": {"cpu": 3}})),
            "requests",
        ),
        (in_pod(web(&cluster), "/containers/0/env/0/valeu", json!("hunter")), "value"),
        (in_pod(pool, "/expireAftr", json!("1h")), "expireAfter"),
        (with(class, "/spec/kubelet", json!({"maxPod": 9})), "maxPods"),
    ] {
        let error = ask(&cluster, &question(None, &[slip])).unwrap_err().to_string();
        assert!(
            error.contains(&format!("did you mean `{meant}`?")) && !error.contains("hunter"),
            "{error}"
        );
    }
    let plan = changed(&cluster, None, &[in_pod(web(&cluster), "/fromTheFuture", json!(1))]);
    assert_eq!(doubts(&plan), [(DoubtKind::UntestedField, WEB)]);
    assert_eq!(plan.to_validate[0].object["spec"]["template"]["spec"]["fromTheFuture"], 1);
}

#[test]
fn only_an_untested_field_that_the_change_touches_is_a_doubt() {
    let mut cluster = eks::objects();
    let claiming = in_pod(web(&cluster), "/resourceClaims", json!([{"name": "gpu"}]));
    let touched = [(DoubtKind::UntestedField, WEB)];
    assert_eq!(doubts(&changed(&cluster, None, std::slice::from_ref(&claiming))), touched);
    let without = web(&cluster);
    cluster.push(claiming.clone());
    assert!(imported(&cluster).unknowns[0].contains("`spec.resourceClaims`"));
    let new_image = in_pod(claiming.clone(), "/containers/0/image", json!("other"));
    let plan = changed(&cluster, None, &[new_image]);
    assert_eq!(doubts(&plan), []);
    assert!(plan.notices.iter().any(|notice| notice.contains("resourceClaims` of Deployment")));
    for change in [with(claiming, "/spec/replicas", json!(30)), without] {
        assert_eq!(doubts(&changed(&cluster, None, &[change])), touched);
    }
}

#[test]
fn an_object_of_an_untested_kind_is_a_doubt_if_it_is_new_changed_or_gone() {
    let (cluster, same, other) = (eks::objects(), [autoscaler(5)], [autoscaler(50)]);
    let touched = [(DoubtKind::UntestedKind, "HorizontalPodAutoscaler/acme/acme-web")];
    assert_eq!(doubts(&changed(&cluster, None, &same)), touched);
    assert_eq!(doubts(&changed(&cluster, Some(&same), &same)), []);
    assert_eq!(doubts(&changed(&cluster, Some(&same), &other)), touched);
    assert_eq!(
        doubts(&changed(&cluster, Some(&[autoscaler(5), web(&cluster)]), &[web(&cluster)])),
        touched
    );
}

#[test]
fn with_a_base_only_what_changed_is_applied_and_what_is_gone_is_deleted() {
    let cluster = eks::objects();
    // An autoscaler has since changed the count, and nobody has applied the pool.
    let base = with(web(&cluster), "/spec/replicas", json!(1));
    let stale = with(object(&cluster, "NodePool", "acme-general"), "/spec/weight", json!(99));
    let arm = object(&cluster, "NodePool", "acme-arm");
    let head = in_pod(base.clone(), "/containers/0/image", json!("other"));
    let plan = changed(&cluster, Some(&[base, stale.clone(), arm]), &[head, stale]);
    let [new] = applied(&plan)[..] else { panic!("{:?}", applied(&plan)) };
    assert_eq!(new["spec"]["replicas"], find(&plan, WEB)["spec"]["replicas"]);
    assert_ne!(new["spec"]["template"], find(&plan, WEB)["spec"]["template"]);
    assert_eq!(
        plan.description.as_deref().unwrap(),
        format!("Applies {WEB}. Deletes NodePool/acme-arm.")
    );
    let why = unhostable(&plan).unwrap().into_values().collect::<String>();
    assert!(why.contains("In [acme-arm]") && !why.contains("NodePool/acme-arm"), "{why}");
}

#[test]
fn without_a_base_an_absent_pool_is_kept_and_named() {
    let cluster = eks::objects();
    let mut rest = cluster.clone();
    rest.retain(|object| {
        ["NodePool", "EC2NodeClass"].iter().any(|kind| object["kind"] == *kind)
            && object["metadata"]["name"] != "acme-arm"
    });
    let notices = changed(&cluster, None, &rest).notices;
    assert!(
        notices.iter().any(|notice| notice.contains("and kept: NodePool/acme-arm;")),
        "{notices:?}"
    );
}

#[test]
fn a_class_that_running_pods_name_cannot_be_deleted_unnoticed() {
    let mut cluster = eks::objects();
    let class = json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "own"}, "value": 5});
    let user = in_pod(web(&cluster), "/priorityClassName", json!("own"));
    cluster.extend([class.clone(), user.clone()]);
    let plan = changed(&cluster, Some(&[class, user.clone()]), &[user]);
    assert!(unhostable(&plan).unwrap()[WEB].contains("PriorityClass/own"));
}

#[test]
fn an_object_without_a_namespace_is_questioned_unless_the_flag_gives_it_one() {
    let cluster = eks::objects();
    let bare =
        [with(with(web(&cluster), "/metadata/namespace", Value::Null), "/spec/replicas", json!(9))];
    let astray = [(DoubtKind::Namesake, "Deployment/default/acme-web")];
    assert_eq!(doubts(&changed(&cluster, None, &bare)), astray);
    assert_eq!(
        doubts(&changed(&cluster, Some(&[bare[0].clone(), autoscaler(5)]), &[autoscaler(5)])),
        astray
    );
    let within =
        |name: &str, change| Question { namespace: Some(name.into()), ..question(None, change) };
    let plan = ask(&cluster, &within("acme", &bare)).unwrap();
    assert_eq!(
        (doubts(&plan), plan.description.clone()),
        (vec![], Some(format!("Applies {WEB}.")))
    );
    let error = ask(&cluster, &within("other", &[web(&cluster)])).unwrap_err().to_string();
    assert!(error.contains("not in the namespace `other`"), "{error}");
}

#[test]
fn karpenters_own_deployment_gives_it_its_settings_and_its_release() {
    let cluster = eks::objects();
    let karpenter = object(&cluster, "Deployment", "karpenter");
    let set = |name: &str, value: &str| {
        let mut changed = karpenter.clone();
        let variables = changed.pointer_mut(&format!("{POD}/containers/0/env")).unwrap();
        variables.as_array_mut().unwrap().push(json!({"name": name, "value": value}));
        changed
    };
    let own = "Deployment/kube-system/karpenter";
    for (window, expected) in [("3s", vec![]), ("30m", vec![(DoubtKind::BeyondTheRun, own)])] {
        let plan = changed(&cluster, None, &[set("BATCH_IDLE_DURATION", window)]);
        assert_eq!(plan.at_end().karpenter.settings["batch-idle-duration"], window);
        assert_eq!(plan.at_end().karpenter.feature_gates, plan.karpenter.feature_gates);
        assert_eq!(doubts(&plan), expected);
    }
    let quiet = changed(&cluster, None, &[set("LOG_LEVEL", "debug")]);
    assert!(
        quiet.doubts.is_empty()
            && !quiet.steps.iter().any(|step| matches!(step.action, Action::Restart { .. }))
    );
    let newer = in_pod(
        karpenter.clone(),
        "/containers/0/image",
        json!("example.com/karpenter/controller:1.15.2"),
    );
    assert_eq!(changed(&cluster, None, &[newer]).upgrades().collect::<Vec<_>>(), ["v1.15.2"]);
    let stopped = changed(&cluster, None, &[with(karpenter, "/spec/replicas", json!(0))]);
    assert_eq!(doubts(&stopped), [(DoubtKind::UntestedField, own)]);
}

#[test]
fn what_admission_added_and_bound_volumes_stay() {
    let mut cluster = eks::objects();
    let is_web =
        |object: &Value| object["metadata"]["name"].as_str().unwrap().starts_with("acme-web");
    for pod in cluster.iter_mut().filter(|object| object["kind"] == "Pod" && is_web(object)) {
        let proxy = json!({"name": "proxy", "resources": {"requests": {"cpu": "100m"}}});
        pod["spec"]["containers"].as_array_mut().unwrap().insert(0, proxy);
        pod["spec"]["nodeSelector"] = json!({"kubernetes.io/os": "linux"});
        pod["spec"]["priorityClassName"] = "system-cluster-critical".into();
    }
    let mut change = cluster.clone();
    change.retain(|object| object["kind"] == "PersistentVolumeClaim");
    change.push(in_pod(web(&cluster), "/containers/0/image", json!("other")));
    let plan = changed(&cluster, None, &change);
    let [web] = applied(&plan)[..] else { panic!("{:?}", applied(&plan)) };
    assert_eq!(web.pointer(POD), find(&plan, WEB).pointer(POD));
    assert_eq!(web.pointer(POD).unwrap()["containers"][0]["name"], "proxy");
}

#[test]
fn an_import_keeps_what_decides_how_pods_come_and_go() {
    let mut cluster = eks::objects();
    let mut written = web(&cluster);
    written["metadata"]["name"] = "acme-edge".into();
    written["spec"]["strategy"] = json!({"type": "Recreate"});
    written["spec"]["minReadySeconds"] = 20.into();
    let ports = json!([{"containerPort": 80, "hostPort": 80, "hostIP": "127.0.0.2"}]);
    let hook = |command: Value| json!({"preStop": {"exec": {"command": command}}});
    let written =
        in_pod(written, "/containers/0/lifecycle", hook(json!(["sh", "-c", "hunter; sleep 45"])));
    let written = in_pod(written, "/containers/0/ports", ports.clone());
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "once"},
        "spec": {"backoffLimit": 0, "template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "c"}]}}}});
    cluster.extend([written, job]);
    let plan = crate::plans(&imported(&cluster)).remove(0);
    let kept = &find(&plan, "Deployment/acme/acme-edge")["spec"];
    assert_eq!(
        (&kept["strategy"]["type"], &kept["minReadySeconds"]),
        (&json!("Recreate"), &json!(20))
    );
    let container = &kept["template"]["spec"]["containers"][0];
    assert_eq!(
        (&container["ports"], &container["lifecycle"]),
        (&ports, &hook(json!(["sleep", "45"])))
    );
    assert_eq!(find(&plan, "Job/default/once")["spec"]["backoffLimit"], 0);
}

#[test]
fn the_envelope_that_the_server_gives_a_claim_template_is_no_unknown() {
    let mut cluster = eks::objects();
    let sets = cluster.iter_mut().filter(|object| object["kind"] == "StatefulSet");
    let mut claims: Vec<_> =
        sets.filter_map(|set| set.pointer_mut("/spec/volumeClaimTemplates/0")).collect();
    assert!(!claims.is_empty());
    for claim in &mut claims {
        (claim["apiVersion"], claim["kind"]) = (json!("v1"), json!("PersistentVolumeClaim"));
        claim["status"] = json!({"phase": "Pending"});
    }
    assert_eq!(imported(&cluster).unknowns, [""; 0]);
}

#[test]
fn a_new_strategy_takes_none_of_the_old_ones_fields() {
    let (mut cluster, recreate) = (eks::objects(), json!({"type": "Recreate"}));
    let base = web(&cluster);
    let rolling = json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%"}});
    cluster.push(with(base.clone(), "/spec/strategy", rolling));
    let head = with(base.clone(), "/spec/strategy", recreate.clone());
    assert_eq!(
        applied(&changed(&cluster, Some(&[base]), &[head]))[0]["spec"]["strategy"],
        recreate
    );
}

#[test]
fn a_new_image_is_a_plain_rollout_and_a_new_request_is_not() {
    let cluster = eks::objects();
    let is_plain = |pointer, value| {
        let question = question(None, &[in_pod(web(&cluster), pointer, value)]);
        experiment(&cluster, &question).unwrap().plain_rollouts.contains("change")
    };
    assert!(is_plain("/containers/0/image", json!("other")));
    assert!(!is_plain("/containers/0/resources/requests/cpu", json!(3)));
}

#[test]
fn what_a_run_would_not_show_is_a_doubt() {
    let mut cluster = eks::objects();
    let enforcing =
        json!({"name": "acme", "labels": {"pod-security.kubernetes.io/enforce": "baseline"}});
    cluster.push(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": enforcing}));
    let first = |kind: &str| cluster.iter().find(|object| object["kind"] == kind).unwrap().clone();
    let on_delete = with(first("StatefulSet"), "/spec/updateStrategy", json!({"type": "OnDelete"}));
    let nightly = with(first("CronJob"), "/spec/schedule", json!("0 3 * * *"));
    let harmless = [
        in_pod(on_delete.clone(), "/containers/0/image", json!("other")),
        with(first("EC2NodeClass"), "/spec/userData", json!("#!/bin/bash\nyum install jq")),
        nightly.clone(),
    ];
    assert_eq!(doubts(&changed(&cluster, None, &harmless)), []);
    let doubtful = [
        in_pod(web(&cluster), "/hostPID", json!(true)),
        in_pod(on_delete, "/nodeSelector", json!({"disk": "fast"})),
        in_pod(
            first("NodePool"),
            "/startupTaints",
            json!([{"key": "new", "effect": "NoSchedule"}]),
        ),
        with(
            first("EC2NodeClass"),
            "/spec/userData",
            json!("#!/bin/bash\nsed -i s/58/2/ /etc/kubelet.json"),
        ),
        with(nightly, "/spec/jobTemplate/spec/parallelism", json!(200)),
    ];
    let plan = changed(&cluster, None, &doubtful);
    let kinds: Vec<_> =
        plan.doubts.iter().map(|doubt| doubt.object.split('/').next().unwrap()).collect();
    assert_eq!(kinds, ["Deployment", "EC2NodeClass", "NodePool", "StatefulSet", "CronJob"]);
}

#[test]
fn deleting_what_pods_or_karpenter_need_is_a_doubt() {
    let cluster = eks::objects();
    let named = |version: &str, kind: &str, name: &str| json!({"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": "acme"}});
    let user = in_pod(web(&cluster), "/serviceAccountName", json!("web"));
    let (account, spare) =
        (named("v1", "ServiceAccount", "web"), named("v1", "ConfigMap", "spare"));
    let crd =
        named("apiextensions.k8s.io/v1", "CustomResourceDefinition", "nodepools.karpenter.sh");
    let base = [user.clone(), account.clone(), spare, crd];
    let gone = changed(&cluster, Some(&base), std::slice::from_ref(&user)).doubts;
    let kinds: Vec<_> = gone.iter().map(|doubt| doubt.object.split('/').next().unwrap()).collect();
    assert_eq!(kinds, ["CustomResourceDefinition", "ServiceAccount"]);
    let misspelt = [in_pod(user, "/serviceAccountName", json!("wbe")), account];
    assert_eq!(
        doubts(&changed(&cluster, Some(&base[..2]), &misspelt)),
        [(DoubtKind::UntestedField, WEB)]
    );
}

#[test]
fn a_fault_of_the_base_does_not_gate_and_a_new_job_finishes() {
    let cluster = eks::objects();
    let pod = json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "c"}]}});
    let hook = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"generateName": "migrate-"}, "spec": {"template": pod}});
    let slip = in_pod(web(&cluster), "/containers/0/resources/requests/memory", json!("128m"));
    let plan = changed(&cluster, Some(&[slip]), &[web(&cluster), hook]);
    let rule = plan.pods.rules.last().unwrap();
    assert_eq!(rule.of.as_ref().unwrap().to_string(), "Job/default/migrate-1");
    assert!(rule.behaviour.run.is_some());
}

#[test]
fn an_autoscaler_with_a_demand_is_tested_like_any_other_object() {
    let mut cluster = eks::objects();
    let current = json!([{"type": "Resource", "resource": {"name": "cpu", "current": {"averageValue": "300m"}}}]);
    cluster.push(with(
        autoscaler(5),
        "/status",
        json!({"currentReplicas": 2, "currentMetrics": current}),
    ));
    let plan = changed(&cluster, None, &[autoscaler(50)]);
    assert_eq!(doubts(&plan), []);
    assert_eq!(applied(&plan).last().unwrap()["spec"]["maxReplicas"], 50);
    assert_eq!(plan.steps[0].action.describe(), format!("load {WEB} with cpu 0.6"));
}
