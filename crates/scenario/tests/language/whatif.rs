use std::path::Path;
use std::time::Duration;

use churnlab_documents::{Error, MemoryFiles, to_yaml};
use churnlab_plan::whatif::{Change, Edit, Experiment, Importer, Input, Question, Replay};
use churnlab_plan::{DoubtKind, Plan};
use churnlab_scenario::{Overrides, load_whatif};

use crate::{CLOUD, HEAD, load_bytes, loaded};

const WEB: &str =
    "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 4}}";

fn pool(wait: &str) -> String {
    format!(
        "{{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {{name: pool}}, spec: {{disruption: {{consolidateAfter: {wait}}}, template: {{spec: {{}}}}}}}}"
    )
}

fn input(text: &str) -> Input {
    Input { path: "given.yaml".into(), bytes: text.into() }
}

fn question(changes: &[(&str, &str)]) -> Question {
    let change = |(name, text): &(&str, &str)| Change {
        name: name.to_string(),
        edit: Edit::Manifests(vec![input(text)]),
    };
    Question {
        variant: None,
        changes: changes.iter().map(change).collect(),
        replay: Vec::new(),
        drills: Vec::new(),
        measured: None,
        base: None,
        namespace: None,
        importer: Importer { abridge: |_| None, karpenter_of: |_, _| None },
    }
}

fn ask(body: &str, question: &Question) -> Result<Experiment, Error> {
    let scenario = format!("{HEAD}{CLOUD}setup: [{}, {WEB}]\n{body}", pool("1m"));
    let files = MemoryFiles::from_iter([("test.yaml", scenario)]);
    load_whatif(&files, Path::new("test.yaml"), &Overrides::default(), question)
}

#[track_caller]
fn plans(body: &str, question: &Question) -> Vec<Plan> {
    let scenario = ask(body, question).unwrap_or_else(|error| panic!("{error}")).scenario;
    let again = loaded(load_bytes(to_yaml(&scenario.expand()).as_bytes(), &[]));
    assert_eq!(again.expand(), scenario.expand(), "the stored scenario must run as it is");
    scenario.plans
}

fn story(plan: &Plan) -> String {
    let steps = plan.all_steps().into_iter().map(|step| step.action.describe());
    Vec::from_iter(steps.filter(|it| !it.starts_with("repeat")))
        .join("; ")
        .replace("settle the nodes for", "settle")
}

#[test]
fn a_change_comes_between_two_settlings_and_the_scenarios_own_checks_go() {
    let body = "steps: [wait: 10m, phase: steady, wait: 20m]
symptom: {phase.steady.nodes.futile: 2}
variants: [{name: first, expect: {symptom: present}}, {name: second, seed: 7}]";
    let mut question = question(&[("slower", &pool("10m"))]);
    question.changes.push(Change { name: "newer".into(), edit: Edit::Upgrade("1.15.2".into()) });
    let all = plans(body, &question);
    assert_eq!(
        Vec::from_iter(all.iter().map(|plan| format!("{}: {}", plan.variant, story(plan)))),
        [
            "today: settle 7m; phase rollout; settle 7m; phase steady; wait 15m",
            "slower: settle 7m; phase rollout; apply NodePool/pool; settle 16m; phase steady; wait 15m",
            "newer: settle 7m; phase rollout; restart Karpenter as v1.15.2; settle 7m; phase steady; wait 15m",
        ]
    );
    assert!(all.iter().all(|plan| plan.criteria == Default::default() && plan.seed == 0));
    question.variant = Some("second".into());
    assert_eq!(plans(body, &question)[0].seed, 7);
}

#[test]
fn steps_that_build_come_before_the_change_and_load_after_it() {
    let today = |steps: &str| story(&plans(&format!("steps: [{steps}]"), &question(&[]))[0]);
    let middle = "settle 7m; phase rollout; settle 7m; phase steady";
    assert_eq!(
        today(&format!(
            "apply: {WEB}, wait: 1m, scale: {{Deployment/web: 9}}, always: {{nodes.live: 1, for: 5m}}, scale: {{Deployment/web: 2}}, expect: {{nodes.live: 1}}"
        )),
        format!(
            "apply Deployment/default/web; wait 1m; scale Deployment/web to 9; {middle}; scale Deployment/web to 9; wait 5m; scale Deployment/web to 2; phase after; settle 7m"
        )
    );
    assert_eq!(
        today("scale: {Deployment/web: 9}, settle: 1m"),
        format!("scale Deployment/web to 9; {middle}; wait 15m")
    );
}

#[test]
fn a_recording_plays_at_its_own_time_of_day_in_every_variant() {
    let replay = vec![Replay {
        input: input("time,web\n2026-03-03 08:00,2\n2026-03-03 08:30,6"),
        resource: None,
    }];
    let question = Question { replay, ..question(&[("slower", &pool("10m"))]) };
    let lead = ask("start: Wed 12:00", &question).unwrap().load_at.unwrap();
    for plan in plans("start: Wed 12:00", &question) {
        assert_eq!((plan.start_time() + lead).to_string(), "2026-03-03T08:00:00Z");
        assert!(story(&plan).starts_with("scale Deployment/default/web to 2; settle"));
        assert!(plan.duration() > lead + Duration::from_mins(30));
    }
}

#[test]
fn a_manifest_without_replicas_keeps_the_count() {
    let replicas = |body, change: &str| {
        let all = plans(body, &question(&[("change", change)]));
        all[1].manifests().last().unwrap().object["spec"]["replicas"].clone()
    };
    assert_eq!(replicas("", &WEB.replace("replicas: 4", "minReadySeconds: 1")), 4);
    assert_eq!(
        replicas(
            "steps: [scale: {Deployment/web: 9}]",
            &WEB.replace("replicas: 4", "minReadySeconds: 1")
        ),
        9
    );
    assert_eq!(replicas("", &WEB.replace("replicas: 4", "replicas: 1")), 1);
}

#[test]
fn a_harm_past_the_measured_time_lengthens_the_run_or_is_not_tested() {
    let expiring =
        |after| pool("1m").replace("spec: {}", &format!("spec: {{expireAfter: {after}}}"));
    let asked = |after| question(&[("sooner", &expiring(after))]);
    for plan in plans("", &asked("90m")) {
        assert!(story(&plan).ends_with("wait 1h45m") && plan.doubts.is_empty(), "{}", story(&plan));
    }
    let weekly = plans("", &asked("168h")).remove(1);
    assert!(story(&weekly).ends_with("wait 15m"));
    assert_eq!(weekly.doubts[0].kind, DoubtKind::BeyondTheRun);
    assert!(weekly.doubts[0].remedy.contains("--for 168h15m"), "{:?}", weekly.doubts);
    let waited_for = Question { measured: Some(Duration::from_hours(169)), ..asked("168h") };
    for question in [waited_for, asked("Never"), asked("1000h")] {
        assert_eq!(plans("", &question)[1].doubts, []);
    }
    let patient = plans("", &question(&[("patient", &pool("24h"))])).remove(1);
    assert!(patient.notices[0].contains("only after 24h") && patient.doubts.is_empty());
}

#[test]
fn a_variants_patch_does_not_undo_the_change() {
    let body = "patch: {Deployment/web: {spec: {replicas: 9}}}";
    let changed = plans(body, &question(&[("change", WEB)])).remove(1);
    assert_eq!(changed.manifests().last().unwrap().object["spec"]["replicas"], 4);
}

#[test]
fn a_change_that_cannot_be_read_is_refused() {
    let slip = WEB.replace("replicas: 4", "\n replica: 4");
    for (changes, words) in [
        (&[("empty", "")][..], "`the change empty` holds no Kubernetes object"),
        (&[("Today", WEB)], "two variants are named `Today`"),
        (&[("slip", "\n{apiVersion: apps/v1, kind: Deploymnet}")], "given.yaml:2:"),
        (&[("slip", &slip)], "given.yaml:2:"),
        (&[("slip", &slip)], "did you mean `replicas`?"),
    ] {
        let error = ask("", &question(changes)).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

fn cron_job(schedule: &str, pods: u32) -> String {
    let job = format!(
        "{{spec: {{parallelism: {pods}, template: {{spec: {{containers: [{{name: main}}]}}}}}}}}"
    );
    format!(
        "{{apiVersion: batch/v1, kind: CronJob, metadata: {{name: report}}, spec: {{schedule: '{schedule}', jobTemplate: {job}}}}}"
    )
}

#[test]
fn whole_cycles_of_a_cron_job_are_measured_or_it_runs_once_afterwards() {
    let once = "wait 15m; phase after; apply Job/default/report-00000000; wait 6m";
    for (schedule, ending) in [
        ("*/5 * * * *", "wait 15m"),
        ("*/10 * * * *", "wait 20m"),
        ("*/7 * * * *", "wait 1h"),
        ("30 */4 * * *", "wait 4h"),
        ("0 3 * * *", once),
        ("0 0 1 * *", once),
        ("@every 5m", once),
    ] {
        let body = format!("steps: [apply: {}]", cron_job(schedule, 2));
        for plan in plans(&body, &question(&[("slower", &pool("10m"))])) {
            assert!(story(&plan).ends_with(&format!("phase steady; {ending}")), "{}", story(&plan));
            assert_eq!(plan.doubts, []);
        }
    }
}

#[test]
fn more_pods_of_a_cron_job_are_doubted_unless_its_schedule_is_measured() {
    const DAY: Duration = Duration::from_hours(24);
    for (schedule, usually, in_a_day) in
        [("@hourly", true, true), ("@daily", false, true), ("0 0 * * 1", false, false)]
    {
        let is_tested = [None, Some(DAY)].map(|measured| {
            let question = Question { measured, ..question(&[("more", &cron_job(schedule, 50))]) };
            plans("", &question)[1].doubts.is_empty()
        });
        assert_eq!(is_tested, [usually, in_a_day], "{schedule}");
    }
}

#[test]
fn a_change_that_changes_no_object_gets_no_plan() {
    let settings =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: colours}, data: {sky: blue}}";
    let changes = [("same", &*pool("1m")), ("settings", settings), ("slower", &pool("10m"))];
    let experiment = ask("", &question(&changes)).unwrap();
    assert_eq!(experiment.unchanged.keys().collect::<Vec<_>>(), ["same", "settings"]);
    assert_eq!(experiment.scenario.plans.len(), 2);
}

#[test]
fn the_variants_part_at_the_change_unless_a_fault_comes_before_it() {
    let replay = vec![Replay {
        input: input("time,web\n2026-03-03 08:00,2\n2026-03-03 08:30,6"),
        resource: None,
    }];
    let plain = question(&[("slower", &pool("10m"))]);
    for question in [Question { replay, ..plain.clone() }, plain.clone()] {
        let all = plans("", &question);
        let fork = all[1].fork().unwrap();
        assert!(all[1].can_follow(&all[0]));
        assert_eq!(fork.shared.last().unwrap().action.describe(), "settle the nodes for 7m");
        assert_eq!(fork.own[0].steps[0].action.describe(), "phase rollout");
    }
    let troubled = plans(&format!("steps: [fault: launch-error, apply: {WEB}]"), &plain);
    assert!(!troubled[1].can_follow(&troubled[0]));
}

const CHANGE: &str = "apiVersion: churnlab/v1\nkind: Change\n";

#[test]
fn a_patch_keeps_all_that_it_does_not_name() {
    let text = format!(
        "{CHANGE}patch: {{NodePool/pool: {{spec: {{weight: 5}}}}}}\ndelete: [Deployment/web]\ncloud: {{boot: 7s}}\nkarpenter: {{version: v1.15.2}}"
    );
    let plan = plans("karpenter: {version: v1.14.1}", &question(&[("patched", &text)])).remove(1);
    let words = "phase rollout; restart Karpenter as v1.15.2; change the cloud; apply NodePool/pool; delete Deployment/default/web;";
    assert!(story(&plan).contains(words), "{}", story(&plan));
    let spec = &plan.manifests().last().unwrap().object["spec"];
    assert_eq!(
        (&spec["weight"], &spec["disruption"]["consolidateAfter"]),
        (&5.into(), &"1m".into())
    );
}

#[test]
fn a_patch_that_changes_nothing_needs_no_run() {
    let text = format!("{CHANGE}patch: {{Deployment/web: {{spec: {{replicas: 4}}}}}}");
    assert!(ask("", &question(&[("same", &text)])).unwrap().unchanged.contains_key("same"));
}

#[test]
fn a_bad_patch_is_refused_with_its_cause() {
    for (body, words) in [
        ("patch: {NodePool/poool: {spec: {weight: 5}}}", "the scenario has no `NodePool/poool`"),
        ("patch: {NodePool/pool: {spec: {wieght: 5}}}", "unknown field `wieght`"),
        ("patches: {}", "patch"),
        ("", "changes nothing"),
        ("karpenter: {version: latest}", "a release such as"),
    ] {
        let error = ask("", &question(&[("bad", &format!("{CHANGE}{body}"))])).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
