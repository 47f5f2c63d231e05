use std::path::Path;

use churnlab_documents::{Disk, Files, MemoryFiles};
use churnlab_explore::levers::{self, Build, Clues, Lever, Reach, amendment, commands};
use churnlab_k8s::kinds::{pod_path, pods_at_once};
use churnlab_plan::{Amendment, Plan};
use churnlab_scenario::{Amendable, Amended, Overrides, discover_in, load_from};
use serde_json::{Value, json};

use crate::{pool, workload};

fn with_levers(
    files: &dyn Files,
    path: &Path,
    test: impl FnOnce(&Amendable, &Amended, Vec<Lever>),
) {
    let overrides = Overrides::default();
    let variant = load_from(files, path, &overrides).unwrap().plans.remove(0).variant;
    let source =
        Amendable { files, path, overrides: &overrides, variant: &variant, symptom: Vec::new() };
    let subject = source.load(&Amendment::default()).unwrap();
    let all = levers::all(&subject, &Build::default(), &Clues::default()).unwrap();
    test(&source, &subject, all);
}

fn scenario_of(setup: Vec<Value>) -> MemoryFiles {
    let scenario = json!({
        "apiVersion": "churnlab/v1", "kind": "Scenario", "name": "test",
        "cloud": {"catalog": "ovh"}, "setup": setup, "steps": [{"wait": "20m"}],
    });
    MemoryFiles::from_iter([("test.yaml", scenario.to_string())])
}

/// Pulls the one lever of this field and value, and gives the object that the scenario then has, with the command.
#[track_caller]
fn pulled(setup: Vec<Value>, field: &str, to: Value) -> (Value, String) {
    let mut outcome = None;
    with_levers(&scenario_of(setup), Path::new("test.yaml"), |source, subject, all| {
        let fields: Vec<_> = all.iter().map(|lever| &lever.field).collect();
        let lever = all.iter().find(|lever| lever.field.ends_with(field) && lever.to == to);
        let lever = lever.unwrap_or_else(|| panic!("{fields:#?}"));
        let mut after = source.load(&amendment(&[lever], &subject.objects)).unwrap();
        outcome =
            after.objects.remove(&lever.object).zip(commands(&[lever], &subject.objects).pop());
    });
    outcome.unwrap()
}

#[test]
fn a_default_is_a_lever_and_brings_what_the_api_server_requires_beside_it() {
    let (after, command) = pulled(vec![pool(json!({}))], "consolidationPolicy", json!("WhenEmpty"));
    assert_eq!(
        after["spec"]["disruption"],
        json!({"consolidateAfter": "0s", "consolidationPolicy": "WhenEmpty"})
    );
    assert!(
        command.starts_with("kubectl patch nodepool.karpenter.sh pool --type merge -p '{"),
        "{command}"
    );
    let (after, _) = pulled(vec![pool(json!({}))], "budgets[0].nodes", json!("100%"));
    assert_eq!(after["spec"]["disruption"]["budgets"], json!([{"nodes": "100%"}]));
}

#[test]
fn the_last_expression_takes_its_empty_terms_with_it() {
    let terms = json!([{"matchExpressions": [{"key": "team", "operator": "Exists"}]}]);
    let affinity = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}});
    let web = workload("Deployment", "web", 1, "1Gi", json!({"affinity": affinity}));
    let (after, command) = pulled(vec![web], "matchExpressions[key=team]", Value::Null);
    assert_eq!(after["spec"]["template"]["spec"].get("affinity"), None);
    assert!(
        command.ends_with(
            r#"-n default --type strategic -p '{"spec":{"template":{"spec":{"affinity":null}}}}'"#
        ),
        "{command}"
    );
}

/// A real object has more ports and annotations than its import, and Kubernetes merges spreads by their key.
#[test]
fn a_command_strips_nothing_and_really_removes() {
    let spread =
        |key| json!({"topologyKey": key, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"});
    let mut web = workload(
        "Deployment",
        "web",
        1,
        "1Gi",
        json!({"topologySpreadConstraints": [spread("a"), spread("b")]}),
    );
    web["spec"]["template"]["spec"]["containers"][0]["ports"] =
        json!([{"containerPort": 80, "hostPort": 80}]);
    web["spec"]["template"]["metadata"] =
        json!({"annotations": {"karpenter.sh/do-not-disrupt": "true"}});
    for (field, words) in [
        (
            "hostPort",
            r#""containers":[{"ports":[{"hostPort":null,"containerPort":80}],"name":"main"}]"#,
        ),
        ("do-not-disrupt]", r#""annotations":{"karpenter.sh/do-not-disrupt":null}"#),
        (
            "topologySpreadConstraints[0]",
            r#""whenUnsatisfiable":"DoNotSchedule"},{"$patch":"replace"}]"#,
        ),
    ] {
        let (after, command) = pulled(vec![web.clone()], field, Value::Null);
        assert!(command.contains(words), "{command}");
        assert_eq!(
            after["spec"]["template"]["spec"]["containers"][0]["resources"],
            json!({"requests": {"memory": "1Gi"}})
        );
    }
}

#[test]
fn no_lever_of_a_shipped_scenario_takes_away_work_a_step_or_a_fault() {
    let work = |plan: &Plan| {
        let own = plan.manifests().filter(|manifest| {
            pod_path(manifest.kind()).is_some() && !manifest.name().starts_with("ghost")
        });
        let sizes: Vec<_> =
            own.map(|manifest| (manifest.reference(), pods_at_once(&manifest.object))).collect();
        (sizes, plan.faults().count(), plan.duration())
    };
    let (mut loaded, mut count) = (0, 0);
    for path in
        discover_in(&Disk, &Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scenarios/upstream"))
            .unwrap()
    {
        with_levers(&Disk, &path, |source, subject, all| {
            count += all.len();
            for lever in &all {
                let Ok(after) = source.load(&amendment(&[lever], &subject.objects)) else {
                    continue;
                };
                assert_eq!(work(&after.plan), work(&subject.plan), "{}", lever.description);
                assert_ne!(
                    after.plan.expand(),
                    subject.plan.expand(),
                    "{}: {}",
                    path.display(),
                    lever.description
                );
                loaded += 1;
            }
        });
    }
    assert!(loaded > 400 && loaded * 100 > count * 95, "{loaded} of {count}");
}

/// Gives the size of the pod that would show the loop after the ghost, the unscheduled ghost and the true allocatable.
fn new_gaps(files: &dyn Files, path: &Path) -> Value {
    let mut sizes = Value::Null;
    with_levers(files, path, |source, subject, all| {
        assert_eq!((all[0].reach, all[0].field.as_str()), (Reach::Truth, "advertise"));
        let probe = |name: &str| {
            let lever = all.iter().find(|lever| lever.name == name).unwrap();
            let changed = source.load(&amendment(&[lever], &subject.objects)).unwrap();
            levers::into_new_gap(subject, &changed.plan).map(|resizing| resizing.to)
        };
        sizes = json!(["ghost", "unscheduled-ghost", "patched"].map(probe));
    });
    sizes
}

#[test]
fn only_the_scheduled_ghost_opens_a_gap_for_a_smaller_pod() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scenarios/ovh-spin-up-loop.yaml");
    assert_eq!(new_gaps(&Disk, &path), json!(["1055Mi", null, null]));
}

#[test]
fn a_ghost_too_large_for_the_flavor_that_loops_opens_its_gap_on_another() {
    let flavors = json!([{"key": "node.kubernetes.io/instance-type", "operator": "In", "values": ["c3-4", "b3-8"]}]);
    let scenario = json!({
        "apiVersion": "churnlab/v1", "kind": "Scenario", "name": "test",
        "cloud": {"catalog": "ovh", "advertise": "ovh-provider-0.1"}, "steps": [{"wait": "20m"}],
        "setup": [pool(json!({"requirements": flavors})), workload("Deployment", "web", 1, "2500Mi", json!({}))],
    });
    let files = MemoryFiles::from_iter([("test.yaml", scenario.to_string())]);
    assert_eq!(new_gaps(&files, Path::new("test.yaml")), json!(["4901Mi", null, null]));
}

#[test]
fn a_field_is_a_part_of_its_item_unless_it_turns_disruption_off() {
    let mut pool = pool(json!({}));
    pool["spec"]["disruption"] = json!({"consolidateAfter": "0s", "budgets": [{"nodes": "1"}]});
    with_levers(&scenario_of(vec![pool]), Path::new("test.yaml"), |_, _, all| {
        let lever = |field: &str, to: Value| {
            all.iter().find(|lever| lever.field.ends_with(field) && lever.to == to).unwrap()
        };
        let (whole, part) = (lever("budgets[0]", Value::Null), lever("nodes", json!("2")));
        assert!(part.is_part_of(whole) && !whole.is_part_of(part));
        assert!(!lever("nodes", json!("0")).is_part_of(whole));
        assert!(!lever("consolidateAfter", json!("10m")).is_part_of(whole));
    });
}
