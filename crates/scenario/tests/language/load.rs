//! Load, autoscalers, and recordings of demand and of jobs.

use std::path::Path;

use churnlab_documents::{Error, MemoryFiles, to_yaml};
use churnlab_plan::{Action, Plan, Scenario};
use churnlab_scenario::{Overrides, load_from};
use serde_json::{Value, json};

use crate::{CLOUD, HEAD, load_bytes, loaded};

const SETUP: &str = "setup:
  - &web {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}, spec: {template: {spec: {containers: [{name: main}]}}}}
  - {<<: *web, apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: mail, namespace: shop}}
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: runner, namespace: ci}
    spec: {jobTemplate: {spec: {template: {spec: {nodeSelector: {for: ci}, containers: [{name: main, resources: {limits: {cpu: 1, memory: 2Gi}}}]}}}}}
  - apiVersion: autoscaling/v1
    kind: HorizontalPodAutoscaler
    metadata: {name: web, namespace: shop}
    spec: {scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 9, targetCPUUtilizationPercentage: 50}
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: mail, namespace: shop}
    spec: {scaleTargetRef: {kind: Rollout, name: mail}, triggers: [{type: kafka, metadata: {topic: '${secret}'}}]}
";

fn load(body: &str, files: [&str; 2], scale_load: Option<f64>) -> Result<Scenario, Error> {
    let scenario = format!("{HEAD}{CLOUD}{SETUP}{body}");
    let files = [("test.yaml", &*scenario), ("a.csv", files[0]), ("b.csv", files[1])];
    let overrides = Overrides { scale_load, ..Overrides::default() };
    load_from(&MemoryFiles::from_iter(files), Path::new("test.yaml"), &overrides)
}

fn plan(body: &str) -> Plan {
    loaded(load(body, ["", ""], None)).plans.remove(0)
}

/// Each round of a replay in words.
fn story(replay: &str, files: [&str; 2], factor: Option<f64>) -> Vec<String> {
    let plan = loaded(load(&format!("steps: [replay: {replay}]"), files, factor)).plans.remove(0);
    let Action::Repeat(rounds) = &plan.steps[0].action else { panic!("{:?}", plan.steps) };
    let words = rounds.iter().map(|round| {
        let steps: Vec<_> = round.steps.iter().map(|step| step.action.describe()).collect();
        format!("{}: {}", round.offset.as_secs(), steps.join(", "))
    });
    words.collect()
}

fn autoscalers(plan: &Plan) -> Vec<String> {
    plan.autoscalers().map(|(workload, _)| workload.to_string()).collect()
}

#[test]
fn only_an_autoscaler_whose_workload_has_a_load_runs() {
    let idle = plan("steps: [delete: HorizontalPodAutoscaler/web]");
    assert!(autoscalers(&idle).is_empty() && idle.steps.is_empty());
    assert!(idle.notices[0].contains("keep their replica counts"), "{:?}", idle.notices);
    assert_eq!(autoscalers(&plan("load: {Deployment/web: {cpu: 2}}")), ["Deployment/shop/web"]);

    let body = "load: {Deployment/web: 2}\nsteps: [replay: a.csv]";
    let replayed = loaded(load(body, ["time,web\n0s,2", ""], None)).plans.remove(0);
    assert!(autoscalers(&replayed).is_empty());
    assert!(replayed.notices[0].contains("recorded replica counts"), "{:?}", replayed.notices);

    let other = plan("load: {Deployment/web: {memory: 2Gi}}");
    assert!(other.notices.iter().any(|it| it.contains("`cpu` of Deployment/shop/web has no load")));
}

#[test]
fn a_scaled_object_becomes_kedas_autoscaler_and_survives_being_written_out() {
    let body = "patch: {ScaledObject/mail: {spec: {maxReplicaCount: 7}}}\nsteps: [load: {ScaledObject/mail: 250}]";
    let scenario = loaded(load(body, ["", ""], None));
    let again = loaded(load_bytes(to_yaml(&scenario.expand()).as_bytes(), &[]));
    for plan in [&scenario.plans[0], &again.plans[0]] {
        let (workload, autoscaler) = plan.autoscalers().next().unwrap();
        assert_eq!(workload.to_string(), "Deployment/shop/mail");
        assert_eq!((autoscaler.most, autoscaler.goals[0].value), (7, 10.0));
        assert_eq!(autoscaler.to_zero.unwrap().cooldown, 300);
        assert_eq!(plan.steps[0].action.describe(), "load Deployment/shop/mail with s0 250");
        assert_eq!(plan.expected_pods(), 7 + 2);
    }
}

#[test]
fn a_load_that_nothing_would_read_is_refused() {
    for (body, words) in [
        ("load: {Deployment/web: {cpus: 2}}", "reads the metric `cpus`"),
        ("load: {Deployment/wbe: {cpu: 2}}", "did you mean"),
        ("load: {CronJob/runner: {cpu: 2}}", "takes no load"),
        ("load: {Deployment/web: {memory: 512}}", "512 bytes"),
        ("load: {Deployment/web: {cpu: -1}}", "zero or more"),
        ("steps: [patch: {ScaledObject/mail: {spec: {maxReplicaCount: 2}}}]", "apply it again"),
        (
            "patch: {ScaledObject/mail: {spec: {triggers: [type: novel]}}}\nload: {ScaledObject/mail: 2}",
            "threshold of its `novel` trigger",
        ),
    ] {
        let error = load(body, ["", ""], None).err().unwrap_or_else(|| panic!("{body}"));
        assert!(error.to_string().contains(words), "{error}");
    }
    let error = load("steps: [wait: 1m]", ["", ""], Some(3.0)).unwrap_err().to_string();
    assert!(error.contains("nothing to multiply"), "{error}");
}

#[test]
fn cpu_use_reads_the_same_in_every_form() {
    let labels = json!({"namespace": "shop", "workload": "web", "workload_type": "deployment"});
    let answer = |labels: &Value| {
        let values = json!([[1_773_734_400, "1.2500001"], [1_773_734_460, "3"]]);
        json!({"data": {"result": [{"metric": labels, "values": values}]}}).to_string()
    };
    let mut marked = labels.clone();
    marked["resource"] = "cpu".into();
    for (replay, file) in [
        ("a.csv", "time,Deployment/shop/web:cpu\n0s,1.250\n1m,3"),
        ("a.csv", "Time;web (CPU)\n08:00;1,25\n08:01;3"),
        ("a.csv", "time,workload,cpu\n23:58,shop/web,1250m\n23:59,shop/web,3"),
        ("{cpu: a.csv}", "time,web\n23:59,1.25\n00:00,3"),
        ("{cpu: a.csv}", &answer(&labels)),
        ("a.csv", &answer(&marked)),
    ] {
        let expected = [
            "0: load Deployment/shop/web with cpu 1.25",
            "60: load Deployment/shop/web with cpu 3",
        ];
        assert_eq!(story(replay, [file, ""], None), expected, "{file}");
    }
}

#[test]
fn recordings_play_at_once_and_are_multiplied() {
    let files = [
        "time,web:cpu,mail\n2026-03-17 08:00,1,3",
        "time,duration,cpu,memory\n2026-03-17 08:01,4m,1,1Gi\n2026-03-17 08:02,30,1,1Gi",
    ];
    assert_eq!(
        story("[a.csv, b.csv]", files, Some(1.5)),
        [
            "0: scale Deployment/shop/mail to 5, load Deployment/shop/web with cpu 1.5",
            "60: apply Job/default/job-replay1, Job/default/job-replay2",
            "120: apply Job/default/job-replay3",
            "300: ",
        ]
    );
}

#[test]
fn a_job_copies_its_template() {
    let file = "time;duration (min);cpu;memory;template\n0;1,5;2,5;;CronJob/ci/runner";
    let plan = loaded(load("steps: [replay: a.csv]", [file, ""], None)).plans.remove(0);
    let job = plan.manifests().last().unwrap();
    assert_eq!(job.reference().to_string(), "Job/ci/runner-replay1");
    assert_eq!(job.runs_for().unwrap().as_secs(), 90);
    let pod = &job.object["spec"]["template"]["spec"];
    assert_eq!(pod["nodeSelector"], json!({"for": "ci"}));
    let resources =
        json!({"limits": {"cpu": "2500m", "memory": "2Gi"}, "requests": {"cpu": "2500m"}});
    assert_eq!(pod["containers"][0]["resources"], resources);
}

#[test]
fn a_doubtful_recording_is_refused() {
    let series = |cluster| json!({"metric": {"deployment": "web", "cluster": cluster}, "values": [[1_773_734_400, "1"]]});
    let pods = "time,deployment,pod,cpu\n0s,web,a,1\n0s,web,b,1";
    for (file, words) in [
        ("time;Deployment/shop/web\n0s;1.000\n1m;2.000", "decimals or thousands"),
        ("time;web:cpu\n0s;1.250", "decimals or thousands"),
        ("time,web\n0s,1.20 K", "Formatted data"),
        ("time,web\n0s,0.25", "cpu=FILE"),
        (pods, "several values at one time"),
        (&json!([series("a"), series("b")]).to_string(), "clusters `a` and `b`"),
        (
            &json!({"warnings": ["partial response"], "data": [series("a")]}).to_string(),
            "may lack data",
        ),
        ("time,duration,cpu\n0,1m,1", "needs the columns"),
        ("time,duration,cpu,memory\n0,1m,1,512", "512 bytes"),
        ("time,duration,cpu,memory\n0,-5,1,1Gi", "a duration"),
        ("time,duration,template\n0,1m,runer", "matches no workload"),
        (
            &format!("time,duration,cpu,memory\n{}", "0,1,1,1Gi\n".repeat(50_001)),
            "limit of 50000 jobs",
        ),
    ] {
        let error = load("steps: [replay: a.csv]", [file, ""], None).err();
        let error = error.unwrap_or_else(|| panic!("{file}")).to_string();
        assert!(error.starts_with("a.csv:") && error.contains(words), "{words}: {error}");
    }
}

#[test]
fn an_autoscalers_name_stands_for_its_workload() {
    let file = "time,keda-hpa-mail\n0s,4";
    assert_eq!(story("a.csv", [file, ""], None), ["0: scale Deployment/shop/mail to 4"]);
    let file = "time,ScaledObject/mail\n0s,40";
    assert_eq!(story("a.csv", [file, ""], None), ["0: load Deployment/shop/mail with s0 40"]);
}
