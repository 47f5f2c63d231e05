//! From a dump to the plans that its scenario loads as.

mod account;
mod autoscalers;
mod aws_provider;
mod changes;
mod clouds;
mod eks;
mod faithful;
mod saving;

use std::path::Path;

use churnlab_catalog::Catalog;
use churnlab_documents::{MemoryFiles, read_documents};
use churnlab_explore::predict::{Model, Outcome};
use churnlab_import::{Dump, Error, Imported, Options, SCENARIO_FILE};
use churnlab_plan::{Plan, Provider};
use churnlab_scenario::{Overrides, load_from};
use serde_json::{Value, json};

const DUMP: &str = include_str!("dump.yaml");

fn import(
    text: impl AsRef<[u8]>,
    anonymize: bool,
    catalog: Option<&str>,
) -> Result<Imported, Error> {
    let mut dump = Dump::new(anonymize);
    dump.run_provider(Provider::Lab);
    dump.read("dump", text.as_ref())?;
    let catalog = catalog.map(|name| Catalog::open(name).unwrap());
    dump.into_scenario(&Options { name: "test".into(), catalog, advertise: None, layout: true })
}

fn import_objects(objects: &[Value], anonymize: bool) -> Result<Imported, Error> {
    import(json!({"kind": "List", "items": objects}).to_string(), anonymize, None)
}

fn find<'a>(plan: &'a Plan, name: &str) -> &'a Value {
    let manifest = plan.setup.iter().find(|it| it.reference().to_string() == name);
    &manifest.unwrap_or_else(|| panic!("no {name}")).object
}

fn plans(imported: &Imported) -> Vec<Plan> {
    let files = MemoryFiles::from_iter(imported.files.clone());
    let scenario = load_from(&files, Path::new(SCENARIO_FILE), &Overrides::default());
    scenario.unwrap_or_else(|error| panic!("{error}")).plans
}

fn baseline() -> Plan {
    plans(&import(DUMP, false, Some("aws")).unwrap()).remove(0)
}

fn looping(plan: &Plan) -> usize {
    Model::of(plan)
        .unwrap()
        .fates()
        .iter()
        .filter(|(_, fate)| fate.outcome == Outcome::Loops)
        .count()
}

#[test]
fn flavors_and_times_come_from_the_cluster() {
    let cloud = baseline().cloud;
    let flavor =
        |name| cloud.pool_flavors["acme-general"].iter().find(|it| it.name == name).unwrap();
    let (measured, filled_in) = (flavor("m5.large"), flavor("m5.xlarge"));
    assert_eq!(measured.actual.allocatable["memory"].to_string(), "6600Mi");
    assert_eq!(measured.advertised.allocatable["memory"].to_string(), "6782Mi");
    assert_eq!((measured.offerings[0].price, measured.estimated), (0.096, false));
    assert_eq!(
        (filled_in.actual.capacity["pods"].to_string().as_str(), filled_in.estimated),
        ("40", true)
    );
    assert_eq!((cloud.boot.as_secs(), cloud.ready.as_secs()), (20, 5));
    assert!(cloud.flavors.iter().any(|it| it.name == "c5.large"));
}

#[test]
fn what_affects_scheduling_is_kept() {
    let plan = baseline();
    assert_eq!(
        Vec::from_iter(plan.setup.iter().map(|it| it.reference().to_string())),
        [
            "PriorityClass/acme-high",
            "NodePool/acme-general",
            "PersistentVolume/acme.acme-data-acme-db-12-0",
            "PersistentVolumeClaim/acme/acme-data-acme-db-12-0",
            "DaemonSet/kube-system/acme-agent",
            "Deployment/acme/acme-web",
            "Pod/acme/acme-report",
            "StatefulSet/acme/acme-db-12",
        ]
    );
    assert_eq!(plan.setup[0].object["value"], 500);
    assert!(
        plan.setup[2]
            .object
            .to_string()
            .contains(r#"topology.kubernetes.io/zone","operator":"In","values":["us-east-1a"]"#)
    );
    assert_eq!(
        plan.setup[5].object["spec"]["template"]["spec"]["containers"][1]["name"],
        "acme-proxy"
    );
    let [node] = &plan.layout[..] else { panic!("{:?}", plan.layout) };
    assert_eq!((node.zone.as_deref(), node.pods.len()), (Some("us-east-1a"), 2));
    assert_eq!(plan.nodes[0].taints[0].key, "CriticalAddonsOnly");
}

#[test]
fn each_variant_is_predicted_to_cure_the_baseline() {
    let plans = plans(&import(DUMP, false, Some("aws")).unwrap());
    assert_eq!(
        Vec::from_iter(plans.iter().map(|plan| (plan.variant.as_str(), looping(plan)))),
        [
            ("baseline", 1),
            ("patched", 0),
            ("ghost", 0),
            ("unscheduled-ghost", 0),
            ("other-flavors", 0)
        ]
    );
    assert!(plans[1].description.as_ref().unwrap().contains("182Mi less memory for m5.large"));
}

#[test]
fn secrets_never_leave_and_names_leave_only_when_allowed() {
    for anonymize in [false, true] {
        let imported = import(DUMP, anonymize, Some("aws")).unwrap();
        let everything = format!("{imported:?}");
        assert!(!everything.contains("hunter"), "{everything}");
        assert_eq!(everything.contains("acme"), !anonymize, "{everything}");
        assert_eq!(everything.contains("7-217"), !anonymize, "{everything}");
        let plan = plans(&imported).remove(0);
        assert_eq!((looping(&plan), plan.setup.len(), plan.layout[0].pods.len()), (1, 8, 2));
    }
}

#[test]
fn a_catalog_of_ones_own_is_anonymized_with_the_pods() {
    let folder = tempfile::tempdir().unwrap();
    let catalog = folder.path().join("catalog.yaml");
    let flavor = "{name: m5.big, price: 9, capacity: {cpu: 8, memory: 32Gi, acme.com/dongle: 1},
        labels: {acme.com/disk: acme-fast, karpenter.k8s.aws/instance-family: m5}}";
    std::fs::write(&catalog, format!("[{flavor}]")).unwrap();
    let dump = DUMP.replace(
        "nodeSelector: {acme.com/team: acme-shop}",
        "nodeSelector: {acme.com/disk: acme-fast}",
    );
    let imported = import(&dump, true, catalog.to_str()).unwrap();
    assert!(!format!("{imported:?}").contains("acme"));
    let plan = plans(&imported).remove(0);
    let model = Model::of(&plan).unwrap();
    assert!(
        model
            .fates()
            .iter()
            .any(|(name, fate)| name.starts_with("Pod/") && fate.flavor == "m5.big")
    );
}

#[test]
fn no_workaround_leaves_a_pool_without_flavors() {
    let plans = plans(
        &import(DUMP.replace("karpenter.k8s.aws, kind", "example.com, kind"), false, None).unwrap(),
    );
    assert!(looping(&plans[0]) == 1 && plans.iter().all(|plan| plan.variant != "other-flavors"));
}

#[test]
fn a_pod_starts_pending_if_its_node_may_come_back_without_its_label() {
    let under = |rule: &str| {
        let dump = DUMP
            .replace("{topology.ebs.csi.aws.com/zone: us-east-1a}", "{acme.com/team: acme-shop}")
            .replace("metadata: {labels: {acme.com/team: acme-shop, ", "metadata: {labels: {")
            .replace(
                "requirements:\n",
                &format!("requirements:\n        - {{key: acme.com/team, {rule}}}\n"),
            );
        let imported = import(&dump, false, Some("aws")).unwrap();
        let is_noted =
            imported.notes.iter().any(|note| note.ends_with("start pending: acme.com/team."));
        (is_noted, plans(&imported).remove(0).layout.remove(0))
    };
    let (is_noted, node) = under("operator: In, values: [acme-one, acme-two]");
    assert!(is_noted && node.labels.is_empty());
    assert_eq!(node.pods[0].0.name, "acme-db-12-0");
    let (is_noted, node) = under("operator: Exists");
    assert_eq!(
        (is_noted, node.labels["acme.com/team"].as_str(), node.pods.len()),
        (false, "acme-shop", 2)
    );
}

#[test]
fn the_pods_of_a_cron_job_finish() {
    let pod = json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "a"}]}});
    let cron = json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "tick"},
        "spec": {"schedule": "* * * * *", "jobTemplate": {"spec": {"template": pod}}}});
    let plan = plans(&import(format!("{DUMP}--- {cron}"), true, Some("aws")).unwrap()).remove(0);
    let cron = plan.setup.iter().find(|it| it.kind() == "CronJob").unwrap();
    let labels = cron.object.pointer("/spec/jobTemplate/spec/template/metadata/labels");
    assert_eq!(labels, Some(&json!(plan.pods.rules[0].labels)));
    assert!(plan.pods.rules[0].behaviour.run.is_some() && plan.pods.default.run.is_none());
}

#[test]
fn what_a_real_cluster_holds_is_not_refused() {
    let long = format!("ip-10-0-7-217{}", ".acme".repeat(12));
    let dump = DUMP
        .replace("acme.com/dongle", "attachable-volumes-aws-ebs")
        .replace("ip-10-0-7-217.acme", &long)
        .replace("{name: acme-report, namespace", "{uid: a, name: acme-report, namespace")
        .replace("{limits: {memory: 6600Mi}}", "{limits: {memory: 128m}}");
    let plan = plans(&import(dump, false, Some("aws")).unwrap()).remove(0);
    assert_eq!(plan.nodes[0].name, long);
    assert_eq!(plan.nodes[0].labels["kubernetes.io/hostname"], "ip-10-0-7-217");
    let pod = plan.setup.iter().find(|it| it.kind() == "Pod").unwrap();
    assert_eq!(pod.object["spec"]["containers"][0]["resources"]["limits"]["memory"], "1");
}

#[test]
fn form_order_and_repeats_make_no_difference() {
    let mut objects = read_documents("dump", DUMP.as_bytes()).unwrap();
    objects.retain(|object| object["kind"] != "Secret");
    let files = |objects| {
        import(json!({"kind": "List", "items": objects}).to_string(), false, Some("aws"))
            .unwrap()
            .files
    };
    let twice = objects.iter().rev().chain(&objects).cloned().collect();
    assert_eq!(files(objects), files(twice));
}

#[test]
fn bad_input_names_its_cause() {
    for (text, cause) in [
        ("# nothing\n".to_owned(), "empty"),
        (DUMP.replace("kind: NodePool", "kind: Other"), "no NodePool"),
        (DUMP.replace("karpenter.sh/v1", "karpenter.sh/v1beta1"), "v1beta1"),
        (
            DUMP.replace("karpenter.sh/nodepool", "other")
                .replace("k8s.aws, kind", "example, kind"),
            "--catalog",
        ),
        (DUMP.replace("{name: acme-general, ", "{"), "one NodePool has no name"),
        (DUMP.replace("memory: 1Gi", "memory: 1GB"), "dump: Deployment/acme-web has a bad"),
        (DUMP.replace("memory: 1Gi", "memory: 512m"), "dump: Deployment/acme-web has a bad"),
        (r#"{"items": [{"kind": "#.to_owned(), "cut off"),
        ("NAME  READY\nweb   1/1\n".to_owned(), "-o yaml"),
        (r#"{"kind": "List", "items": [{"metadata": {"name": "web"}}]}"#.to_owned(), "no kind"),
        ("kind: Secret\ndata: {key: hunter".to_owned(), "dump:2:"),
    ] {
        let error = import(&text, false, None).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("hunter"), "{error}");
    }
    for length in (200..DUMP.len() - 2).step_by(97) {
        assert!(import(&DUMP[..length], false, None).is_err(), "cut at {length}");
    }
}
