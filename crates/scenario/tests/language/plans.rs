use std::time::Duration;

use churnlab_plan::{Action, Plan};
use serde_json::json;

use crate::{CLOUD, EVERYTHING, HEAD, load_body, load_bytes, loaded, plan};

#[test]
fn every_word_reads_as_what_it_says() {
    let plan = loaded(load_bytes(EVERYTHING.as_bytes(), &[])).plans.remove(1);
    let steps = plan.all_steps().into_iter().map(|step| step.action.describe());
    let faults = plan.cloud.faults.iter().map(ToString::to_string);
    let conditions =
        plan.criteria.symptom.iter().chain(&plan.criteria.expect).map(ToString::to_string);
    insta::assert_snapshot!(Vec::from_iter(steps.chain(faults).chain(conditions)).join("\n"));
    assert_eq!(plan.kubernetes.version.as_deref(), Some("1.30"));
    assert_eq!(plan.expected_pods(), 4 + 3);
}

#[test]
fn variants_merge_maps_append_setup_and_replace_lists() {
    let plan = plan(
        "cloud: {catalog: ovh, flavors: [c3-4, b3-8], boot: 1m}
setup: [app.yaml]
expect: {nodes.live: 1}
variants:
  - name: a
    cloud: {flavors: [d2-4], ready: 9s}
    setup: [{apiVersion: v1, kind: Namespace, metadata: {name: extra}}]
    expect: {nodes.live: 2}",
    );
    assert_eq!((plan.cloud.boot.as_secs(), plan.cloud.ready.as_secs()), (60, 9));
    assert_eq!(Vec::from_iter(plan.cloud.flavors.iter().map(|flavor| &flavor.name)), ["d2-4"]);
    assert_eq!(
        Vec::from_iter(plan.setup.iter().map(|one| one.name())),
        ["workers", "web", "extra"]
    );
    assert_eq!(plan.criteria.expect.len(), 2);
}

#[test]
fn null_in_a_variant_removes_a_section() {
    let plans = loaded(load_body(
        "nodes: [{name: a, flavor: c3-4}]\nsteps: [wait: 1m]\nexpect: {nodes.live: 1}
variants:
- name: with
  steps:
  expect: # commented out
- {name: without, nodes: null, steps: null, expect: null}",
    ))
    .plans;
    let sizes = |it: &Plan| [it.nodes.len(), it.steps.len(), it.criteria.expect.len()];
    assert_eq!([sizes(&plans[0]), sizes(&plans[1])], [[1; 3], [0; 3]]);
    assert_ne!(plans[0].change, plans[1].change);
}

#[test]
fn a_variable_is_reported_as_written_and_setting_it_changes_the_hash() {
    let text = format!("{HEAD}{CLOUD}vars: {{K: 1.30}}\nkubernetes: {{version: '${{K}}'}}");
    let [plain, set] =
        [&[][..], &[("K", "1.31")]].map(|it| loaded(load_bytes(text.as_bytes(), it)));
    assert_eq!(
        [&plain.plans[0].vars["K"], &set.plans[0].vars["K"]],
        [&json!("1.30"), &json!(1.31)]
    );
    assert_ne!(plain.identity.hash, set.identity.hash);
}

#[test]
fn a_dumped_job_loses_the_labels_of_its_old_self() {
    let labels = json!({"batch.kubernetes.io/controller-uid": "old", "app": "a"});
    for (is_manual, kept) in [(false, &json!({"app": "a"})), (true, &labels)] {
        let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a"}, "spec": {
            "manualSelector": is_manual, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}}});
        let spec = plan(&format!("setup: {job}")).setup[0].object["spec"].clone();
        assert_eq!(
            [&spec["selector"]["matchLabels"], &spec["template"]["metadata"]["labels"]],
            [kept; 2]
        );
    }
}

#[test]
fn a_name_that_may_be_a_slip_gets_a_notice() {
    let class = "{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: dense}}";
    let naming = |name| {
        format!("setup: [app.yaml, {class}]
patch: {{NodePool/workers: {{spec: {{template: {{spec: {{nodeClassRef: {{kind: EC2NodeClass, name: {name}}}}}}}}}}}}}")
    };
    let (usual, notices) = (plan(&naming("dense")).notices, plan(&naming("dnse")).notices);
    assert!(notices.len() == usual.len() + 1 && notices.concat().contains("dnse"), "{notices:?}");
}

#[test]
fn a_matrix_multiplies_and_cells_refine() {
    let body = "variants: [{name: a}, {name: b}]\nmatrix: {size: [{name: s}, {name: l, seed: 1}]}\ncells: {'b-*': {seed: 2}}";
    let plans = loaded(load_body(body)).plans;
    let cells = Vec::from_iter(plans.iter().map(|plan| (plan.variant.as_str(), plan.seed)));
    assert_eq!(cells, [("a-s", 0), ("a-l", 1), ("b-s", 2), ("b-l", 2)]);
}

#[test]
fn a_patch_merges_containers_by_name_and_pools_get_the_lab_class() {
    let plan = plan(
        "setup: [app.yaml]
patch: {Deployment/web: {spec: {replicas: null, template: {spec: {containers: [{name: proxy, image: new}]}}}}}",
    );
    let containers = json!([
        {"name": "main", "image": "web", "args": ["dropped-1"]},
        {"name": "proxy", "image": "new"},
    ]);
    assert_eq!(
        plan.setup[1].object["spec"],
        json!({"template": {"spec": {"containers": containers}}})
    );
    assert_eq!(
        plan.setup[0].object["spec"]["template"]["spec"]["nodeClassRef"]["kind"],
        "KWOKNodeClass"
    );
}

#[test]
fn a_variable_keeps_its_type_except_where_kubernetes_wants_text() {
    let text = format!(
        "{HEAD}{CLOUD}vars: {{N: 1}}
setup:
  - apiVersion: v1
    kind: Pod
    metadata: {{name: p, labels: {{n: '${{N}}'}}}}
    spec: {{priority: '${{N}}', overhead: {{cpu: 0.5}}, tolerations: [{{value: '${{N}}'}}]}}"
    );
    let plan = loaded(load_bytes(text.as_bytes(), &[("N", "5")])).plans.remove(0);
    let spec = json!({"priority": 5, "overhead": {"cpu": "0.5"}, "tolerations": [{"value": "5"}]});
    assert_eq!(plan.setup[0].object["spec"], spec);
    assert_eq!(plan.setup[0].object["metadata"]["labels"]["n"], "5");
    for (set, cause) in [(("N", "many"), "holds a number"), (("M", "1"), "no such variable")] {
        let error = load_bytes(text.as_bytes(), &[set]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn kinds_that_call_out_or_have_no_use_are_skipped() {
    for (version, kind) in [
        ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"),
        ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"),
        ("apiregistration.k8s.io/v1", "APIService"),
        ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
        ("karpenter.k8s.aws/v1", "EC2NodeClass"),
        ("serving.knative.dev/v1", "Service"),
        ("traefik.io/v1", "IPAllowList"),
    ] {
        let object = json!({"apiVersion": version, "kind": kind, "metadata": {"name": "${X}"}});
        let plan = plan(&format!("setup: [{}]", json!({"kind": "List", "items": [object]})));
        assert!(plan.setup.is_empty() && plan.notices[0].contains(kind), "{kind}");
    }
}

#[test]
fn a_list_of_requests_is_not_taken_for_quantities() {
    let claim = "{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: c}, spec: {devices: {requests: [{name: gpu}]}}}";
    assert_eq!(plan(&format!("setup: [{claim}]")).setup.len(), 1);
}

fn offsets(plan: &Plan) -> Vec<Duration> {
    let Action::Repeat(rounds) = &plan.steps[0].action else { panic!("not a repeat") };
    rounds.iter().map(|round| round.offset).collect()
}

#[test]
fn arrivals_are_paced_or_follow_the_seed() {
    let paced = plan("steps: [repeat: {times: 3, every: 1m, steps: [wait: 10s]}]");
    assert_eq!(offsets(&paced), [0, 60, 120].map(Duration::from_secs));
    assert_eq!(paced.duration(), Duration::from_secs(130));
    let random = |seed: u8| {
        offsets(&plan(&format!(
            "seed: {seed}\nsteps: [repeat: {{times: 1001, every: 10s, arrivals: random, steps: []}}]"
        )))
    };
    assert_eq!(random(1), random(1));
    assert_ne!(random(1), random(2));
    assert!((9000..11000).contains(&random(1)[1000].as_secs()));
}

#[test]
fn each_run_draws_its_own_arrivals_even_from_an_expanded_scenario() {
    let body = |seed| {
        format!(
            "seed: {seed}\nsteps: [repeat: {{times: 9, every: 10s, arrivals: random, steps: []}}]"
        )
    };
    let first = plan(&body(4));
    let expanded = loaded(load_bytes(first.expand().to_string().as_bytes(), &[])).plans.remove(0);
    for plan_of_runs in [&first, &expanded] {
        assert_eq!(offsets(&plan_of_runs.for_run(1)), offsets(&first));
        assert_eq!(offsets(&plan_of_runs.for_run(3)), offsets(&plan(&body(6))));
    }
}

#[test]
fn a_dumped_volume_is_freed_from_its_cluster() {
    let zone =
        |key| json!({"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": key}]}]}});
    let volume = json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "own"}, "spec": {
        "claimRef": {"namespace": "default", "name": "kept", "uid": "old"},
        "nodeAffinity": zone("topology.ebs.csi.aws.com/zone")}});
    let claim = |name| json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": {"volumeName": "own"}});
    let setup = plan(&format!("setup: {}", json!([volume, claim("kept"), claim("orphan")]))).setup;
    let specs = Vec::from_iter(setup.iter().map(|it| &it.object["spec"]));
    assert_eq!(specs[0]["nodeAffinity"], zone("topology.kubernetes.io/zone"));
    assert!(specs[0]["claimRef"].get("uid").is_none());
    assert_eq!(specs[1..], [&json!({"volumeName": "own"}), &json!({})]);
}

#[test]
fn a_patch_of_the_replicas_raises_the_expected_pods() {
    let steps = "[patch: {Deployment/web: {spec: {replicas: 900}}}]";
    assert_eq!(plan(&format!("setup: app.yaml\nsteps: {steps}")).expected_pods(), 900);
}

#[test]
fn the_start_is_a_time_of_one_fixed_week_or_a_date() {
    assert_eq!(plan("").start_time().to_string(), "2026-01-07T12:00:00Z");
    for (written, meant) in [
        ("9:30", "2026-01-07T09:30:00Z"),
        ("Tue 10:00", "2026-01-06T10:00:00Z"),
        ("sunday 23:59:30 UTC", "2026-01-11T23:59:30Z"),
        ("2027-03-01 08:00", "2027-03-01T08:00:00Z"),
        ("2027-03-01T08:00:00+02:00", "2027-03-01T06:00:00Z"),
    ] {
        let plan = plan(&format!("start: '00:00'\nvariants: [{{name: a, start: {written}}}]"));
        assert_eq!(plan.start_time().to_string(), meant);
    }
    for wrong in ["25:00", "Tue", "T 10:00", "10", "10:00 CET", "1970-01-01 00:00"] {
        assert!(load_body(&format!("start: {wrong}")).is_err(), "{wrong}");
    }
}

#[test]
fn a_change_of_a_node_class_is_a_new_revision_unless_it_only_adds_subnets() {
    let class = |image, subnets| {
        format!(
            "{{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {{name: nodes}}, \
                 spec: {{amiSelectorTerms: [id: {image}], subnetSelectorTerms: [{subnets}]}}}}"
        )
    };
    let plan = plan(&format!(
        "setup: [{}]\nsteps: [apply: {}, patch: {{EC2NodeClass/nodes: {{spec: {{amiSelectorTerms: [id: new]}}}}}}, \
         apply: {}, apply: {}, apply: {}]",
        class("old", "id: a"),
        class("old", "id: a, id: b"),
        class("new", "id: a, id: b"),
        class("old", "id: a"),
        class("old", "id: b"),
    ));
    let revisions = Vec::from_iter(plan.manifests().map(|stand_in| {
        stand_in.object["metadata"]["annotations"]["churnlab.io/revision"].as_str().unwrap()
    }));
    let [grown, patched, applied, reverted, moved] = revisions[..] else { panic!("{revisions:?}") };
    assert_eq!([grown, reverted, patched], ["", "", applied]);
    assert!(!patched.is_empty() && !moved.is_empty() && moved != patched);
}

#[test]
fn variants_make_the_same_change_whatever_their_variables() {
    let plans = loaded(load_body(
        "vars: {SIZE: 1}
matrix:
  pod: [name: large, {name: small, vars: {SIZE: 2}, description: Small.}]
  fix: [name: none, {name: ghost, setup: app.yaml}]
cells: {small-ghost: {expect: {nodes.live: 1}}}",
    ))
    .plans;
    let [none, ghost, small_none, small_ghost] = [0, 1, 2, 3].map(|index| &plans[index].change);
    assert_eq!((none, ghost), (small_none, small_ghost));
    assert_ne!(none, ghost);
}
