use std::path::Path;

use churnlab_documents::{MemoryFiles, to_yaml};
use churnlab_plan::whatif::{Change, Edit, Importer, Input, Question};
use churnlab_plan::{Action, Amendment, Plan};
use churnlab_results::impact::Figure;
use churnlab_scenario::{Amendable, Overrides, load_whatif};
use churnlab_tune::*;
use serde_json::{Value, json};

fn pool(requirements: Value) -> Value {
    let spec = json!({"disruption": {"consolidateAfter": "1m"}, "template": {"spec": {"requirements": requirements}}});
    json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "main"}, "spec": spec})
}

fn workload(kind: &str, name: &str, replicas: u32, cpu: f64) -> Value {
    let labels = json!({"app": name});
    let pod = json!({"containers": [{"name": "main", "image": "pause", "resources": {"requests": {"cpu": cpu}}}]});
    let mut spec = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    if kind != "DaemonSet" {
        spec["replicas"] = replicas.into();
    }
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn web(replicas: u32) -> Value {
    workload("Deployment", "web", replicas, 1.0)
}

/// A core costs 1 in either flavor, and the pool may have only the small one today.
fn small_cloud(mut setup: Vec<Value>) -> Value {
    let flavor = |name, cores| json!({"name": name, "price": cores, "capacity": {"cpu": cores, "memory": "64Gi"}});
    setup.push(pool(
        json!([{"key": "node.kubernetes.io/instance-type", "operator": "In", "values": ["small"]}]),
    ));
    json!({"cloud": {"flavors": [flavor("small", 4), flavor("large", 12)], "zones": ["a", "b", "c"]}, "setup": setup})
}

fn on_ec2(more: Value) -> Value {
    let rule = |key, value| json!({"key": key, "operator": "In", "values": [value]});
    let mut rules = vec![
        rule("karpenter.k8s.aws/instance-family", "m6i"),
        rule("karpenter.sh/capacity-type", "on-demand"),
    ];
    rules.extend(more.as_array().into_iter().flatten().cloned());
    json!({"cloud": {"catalog": "ec2"}, "setup": [pool(rules.into()), web(40)]})
}

fn files(scenario: &Value) -> MemoryFiles {
    let mut scenario = scenario.clone();
    (scenario["apiVersion"], scenario["kind"], scenario["name"]) =
        ("churnlab/v1".into(), "Scenario".into(), "test".into());
    MemoryFiles::from_iter([("test.yaml", scenario.to_string())])
}

fn plans(scenario: &Value, change: &Amendment) -> Vec<Plan> {
    let input = Input { path: "change.yaml".into(), bytes: to_yaml(&change.document()).into() };
    let question = Question {
        variant: None,
        changes: Vec::from_iter(
            (*change != Amendment::default())
                .then(|| Change { name: "change".into(), edit: Edit::Manifests(vec![input]) }),
        ),
        replay: Vec::new(),
        drills: Vec::new(),
        measured: None,
        base: None,
        namespace: None,
        importer: Importer { abridge: |_| None, karpenter_of: |_, _| None },
    };
    let experiment =
        load_whatif(&files(scenario), Path::new("test.yaml"), &Overrides::default(), &question);
    experiment.unwrap_or_else(|error| panic!("{error}")).scenario.plans
}

fn try_subject(scenario: &Value, terms: Terms) -> Result<Subject, Error> {
    let (files, overrides) = (&files(scenario), &Overrides::default());
    let written = Amendable {
        files,
        path: Path::new("test.yaml"),
        overrides,
        variant: "default",
        symptom: Vec::new(),
    };
    let objects =
        written.load(&Amendment::default()).unwrap_or_else(|error| panic!("{error}")).objects;
    let today = plans(scenario, &opening(&objects)).remove(0);
    Subject::new(objects, &today, terms)
}

fn subject(scenario: &Value) -> Subject {
    try_subject(scenario, Terms::default()).unwrap()
}

#[track_caller]
fn assert_bound(scenario: &Value, expected: f64) {
    let found = Answer::of(&subject(scenario)).unwrap().bound.cost_per_hour;
    assert!(found <= expected + 1e-6 && found > expected * 0.99, "{found} is not {expected}");
}

fn with(mut scenario: Value, key: &str, value: Value) -> Value {
    scenario[key] = value;
    scenario
}

#[test]
fn the_bound_is_split_into_requests_daemon_sets_and_protections() {
    let mut apart = web(33);
    let own = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "web"}}});
    apart["spec"]["template"]["spec"]["affinity"] =
        json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [own]}});
    let bound =
        Answer::of(&subject(&small_cloud(vec![apart, workload("DaemonSet", "logs", 0, 1.0)])))
            .unwrap()
            .bound;
    let parts = [
        bound.requests,
        bound.daemon_sets_and_reserves,
        bound.protections_and_spreads,
        bound.cost_per_hour,
    ];
    assert_eq!(parts.map(f64::round), [33.0, 3.0, 96.0, 132.0]);
}

#[test]
fn a_hard_zone_spread_needs_a_node_in_each_zone_and_a_soft_one_does_not() {
    for (rule, cost) in [("DoNotSchedule", 12.0), ("ScheduleAnyway", 4.0)] {
        let mut spread = web(3);
        spread["spec"]["template"]["spec"]["topologySpreadConstraints"] = json!([{
            "maxSkew": 1, "topologyKey": "topology.kubernetes.io/zone", "whenUnsatisfiable": rule, "labelSelector": {"matchLabels": {"app": "web"}},
        }]);
        assert_bound(&small_cloud(vec![spread]), cost);
    }
}

#[test]
fn fixed_nodes_fees_commitments_and_protected_nodes_are_in_the_bound() {
    let plain = small_cloud(vec![web(24)]);
    assert_bound(&with(plain.clone(), "nodes", json!([{"name": "own", "flavor": "large"}])), 12.0);
    let mut billed = plain.clone();
    billed["cloud"]["nodeFee"] = 3.into();
    assert_bound(&billed, 30.0);
    billed["cloud"]["commitment"] = json!({"hourly": 6, "discount": "50%"});
    assert_bound(&billed, 24.0);
    let held = json!([{"pool": "main", "flavor": "small", "count": 9, "doNotDisrupt": true}]);
    assert_bound(&with(plain, "layout", held), 36.0);
}

#[test]
fn the_bound_is_a_mean_over_the_load() {
    let scale = |replicas| json!({"scale": {"Deployment/web": replicas}});
    let steps = json!([{"repeat": {"times": 1, "steps": [scale(12), {"wait": "30m"}, scale(48), {"wait": "10m"}]}}]);
    assert_bound(&with(small_cloud(vec![web(1)]), "steps", steps), 21.0);

    let mut job = workload("Job", "build", 0, 4.0);
    job["apiVersion"] = "batch/v1".into();
    job["spec"] = json!({"parallelism": 6, "template": job["spec"]["template"]});
    job["spec"]["template"]["spec"]["restartPolicy"] = "Never".into();
    let steps = json!([{"repeat": {"times": 1, "steps": [{"wait": "10m"}, {"apply": job}, {"wait": "30m"}]}}]);
    let jobs = with(with(small_cloud(Vec::new()), "steps", steps), "pods", json!({"run": "10m"}));
    assert_bound(&jobs, 6.0);

    // Nobody knows how long the first size lasts.
    let steps = json!([scale(48), {"until": {"pods.pending": 0}}, scale(12), {"wait": "1m"}]);
    assert_bound(&with(small_cloud(vec![web(1)]), "steps", steps), 12.0);
}

#[test]
fn an_autoscaler_counts_for_the_fewest_pods_that_it_may_settle_on() {
    let autoscaler = json!({
        "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"},
        "spec": {"maxReplicas": 100, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}},
    });
    // The goal is 80% of a core, which makes 26 pods. Within its tolerance are 24 to 29.
    for (replicas, cost) in [(2, 24.0), (28, 28.0), (60, 24.0)] {
        let scenario = small_cloud(vec![web(replicas), autoscaler.clone()]);
        assert_bound(&with(scenario, "load", json!({"Deployment/web": {"cpu": 20.8}})), cost);
    }
}

#[test]
fn a_load_that_changes_the_pools_is_refused() {
    let steps = json!([{"scale": {"Deployment/web": 2}}, {"wait": "5m"}, {"delete": "NodePool/main"}, {"wait": "5m"}]);
    let error = try_subject(&with(small_cloud(vec![web(1)]), "steps", steps), Terms::default())
        .err()
        .unwrap();
    assert!(error.to_string().contains("changes a pool"), "{error}");
}

/// It answers by a rule, in place of clusters.
struct Oracle<F> {
    rule: F,
    rounds_left: usize,
    room: usize,
    asked: Vec<(String, Amendment)>,
}

const TODAY: Figures = Figures { cost_per_hour: 10.0, evictions_per_day: 100.0, wait_p95: 5.0 };

fn measured(cost_per_hour: f64, evictions_per_day: f64) -> Measured {
    let figures = Figures { cost_per_hour, evictions_per_day, ..TODAY };
    let clear = vec![Figure::CostPerHour, Figure::EvictionsPerDay];
    Measured { figures, unseen: Some(figures), clear, runs: 1, ..Measured::default() }
}

impl<F: Fn(&str, bool) -> Measured> Oracle<F> {
    fn round(&mut self, changes: &[(String, &Amendment)], is_fresh: bool) -> Option<Round> {
        self.rounds_left = self.rounds_left.checked_sub(1)?;
        self.asked.extend(changes.iter().map(|(name, change)| (name.clone(), (*change).clone())));
        let changes = changes
            .iter()
            .map(|(name, _)| Measured { name: name.clone(), ..(self.rule)(name, is_fresh) });
        Some(Round {
            today: Measured { name: "today".into(), ..measured(10.0, 100.0) },
            changes: changes.collect(),
            ..Round::default()
        })
    }
}

impl<F: Fn(&str, bool) -> Measured> Lab for Oracle<F> {
    fn try_once(&mut self, changes: &[(String, &Amendment)]) -> Option<Round> {
        self.round(changes, false)
    }

    fn confirm(&mut self, changes: &[(String, &Amendment)]) -> Option<Round> {
        self.round(changes, true)
    }

    fn room(&self) -> usize {
        self.room
    }
}

fn searched(
    subject: &Subject,
    rounds: usize,
    rule: impl Fn(&str, bool) -> Measured,
) -> (Answer, Vec<(String, Amendment)>) {
    let (mut answer, mut oracle) = (
        Answer::of(subject).unwrap(),
        Oracle { rule, rounds_left: rounds, room: usize::MAX, asked: Vec::new() },
    );
    answer.directory = Some("results".into());
    search(subject, &mut oracle, &mut answer);
    (answer, oracle.asked)
}

fn picks(answer: &Answer) -> Vec<(&str, &[Role])> {
    answer.picks.iter().map(|pick| (pick.measured.name.as_str(), &pick.roles[..])).collect()
}

/// A wider choice saves a fifth. Waiting longer costs a tenth and halves the evictions, and `WhenEmpty` ends them.
fn usual(name: &str, _: bool) -> Measured {
    let factor = |word, factor| if name.contains(word) { factor } else { 1.0 };
    let cost = 10.0 * factor("wider", 0.8) * factor("after10m", 1.1) * factor("empty", 1.5);
    measured(cost, 100.0 * factor("after10m", 0.5) * factor("empty", 0.0))
}

#[test]
fn knobs_that_help_are_combined_and_those_that_do_not_are_left_out() {
    let (answer, _) = searched(&subject(&small_cloud(vec![web(24)])), 9, usual);
    let expected: [(_, &[_]); 3] = [
        ("wider", &[Role::Cheapest]),
        ("wider-empty", &[Role::Calmest]),
        ("wider-after10m", &[Role::BetterInAll]),
    ];
    assert_eq!(picks(&answer), expected);
    assert!(
        answer.picks[2]
            .document()
            .starts_with("# NodePool/main: Drop `node.kubernetes.io/instance-type In [small]`")
    );
    let page = Plot::of(&answer).to_string();
    assert_eq!(page.matches("<circle").count(), answer.candidates.len() + 1);
}

#[test]
fn with_time_for_one_candidate_the_cheapest_is_confirmed_first() {
    let subject = subject(&small_cloud(vec![web(24)]));
    let mut answer = Answer::of(&subject).unwrap();
    search(
        &subject,
        &mut Oracle { rule: usual, rounds_left: 9, room: 1, asked: Vec::new() },
        &mut answer,
    );
    assert_eq!(
        Vec::from_iter(answer.confirmed.iter().map(|it| &it.name)),
        ["wider", "wider-empty"]
    );
}

#[test]
fn a_gain_is_no_pick_unless_the_fresh_runs_bear_it_out() {
    let subject = subject(&small_cloud(vec![web(24)]));
    let flaws: [fn(&mut Measured); 5] = [
        |it| it.clear.clear(),
        |it| it.figures = TODAY,
        |it| it.unseen = Some(Figures { cost_per_hour: 11.0, evictions_per_day: 101.0, ..TODAY }),
        |it| it.verdict = Verdict::Stopped("It takes web down.".into()),
        |it| it.verdict = Verdict::InDoubt("It may take web down.".into()),
    ];
    for flaw in flaws {
        let (answer, _) = searched(&subject, 9, |name, is_fresh| {
            let mut measured = usual(name, is_fresh);
            is_fresh.then(|| flaw(&mut measured));
            measured
        });
        assert_eq!(picks(&answer), []);
        assert!(answer.text(500).contains("There is no gain"));
    }
}

#[test]
fn a_search_that_was_cut_short_does_not_say_that_there_is_no_gain() {
    let (answer, _) = searched(&subject(&small_cloud(vec![web(24)])), 1, usual);
    assert!(!answer.is_decided() && !answer.text(500).contains("no gain"), "{}", answer.text(500));
}

/// The flavors and capacity types that any candidate lets the pool launch. Each leaves it ten types or more.
fn ever_allowed(scenario: &Value, terms: Terms) -> Vec<String> {
    let subject = try_subject(scenario, terms).unwrap();
    let mut all = Vec::new();
    for (name, change) in searched(&subject, 9, usual).1 {
        let Some(patch) = change.patch.values().find(|patch| !patch["spec"]["template"].is_null())
        else {
            continue;
        };
        let rules: Vec<_> =
            serde_json::from_value(patch["spec"]["template"]["spec"]["requirements"].clone())
                .unwrap();
        let flavors = subject.plan().cloud.flavors_meeting("main", &rules);
        assert!(flavors.len() >= 9, "{name} leaves {} types", flavors.len());
        all.extend(flavors.iter().map(|flavor| flavor.name.clone()));
        all.extend(rules.into_iter().flat_map(|rule| rule.values));
    }
    all
}

#[test]
fn spot_another_architecture_and_burstable_types_need_leave() {
    let names = [
        "m6a.large",
        "spot",
        "m7g.large",
        "t3.large",
        "m7i-flex.large",
        "g6.xlarge",
        "m4.large",
        "r6a.large",
    ];
    let without_r6a = json!([{"key": "karpenter.k8s.aws/instance-family", "operator": "NotIn", "values": ["r6a"]}]);
    for (allowed, expected) in [
        (None, "m6a.large"),
        (Some(Allowance::Spot), "m6a.large spot"),
        (Some(Allowance::Arch), "m6a.large m7g.large"),
        (Some(Allowance::Burstable), "m6a.large t3.large m7i-flex.large"),
    ] {
        let all = ever_allowed(
            &on_ec2(without_r6a.clone()),
            Terms { allowed: allowed.into_iter().collect(), ..Terms::default() },
        );
        assert_eq!(
            Vec::from_iter(names.into_iter().filter(|name| all.contains(&name.to_string())))
                .join(" "),
            expected
        );
    }
}

#[test]
fn a_field_that_is_kept_is_in_no_candidate_and_holds_the_bound_too() {
    let scenario = small_cloud(vec![web(33), workload("DaemonSet", "logs", 0, 1.0)]);
    for (path, key, bound) in
        [("requirements", "template", 44.0), ("spec.disruption", "disruption", 36.0)]
    {
        let subject =
            try_subject(&scenario, Terms { kept: vec![path.parse().unwrap()], ..Terms::default() })
                .unwrap();
        let (answer, asked) = searched(&subject, 9, usual);
        assert!(
            !asked.is_empty()
                && asked
                    .iter()
                    .flat_map(|(_, it)| it.patch.values())
                    .all(|patch| patch["spec"][key].is_null())
        );
        assert_eq!(answer.bound.cost_per_hour.round(), bound);
    }
}

#[test]
fn a_wider_pool_starts_from_todays_settled_cluster() {
    let scenario = on_ec2(Value::Null);
    let (_, asked) = searched(&subject(&scenario), 1, usual);
    let all = plans(&scenario, &asked[0].1);
    assert!(all[1].cloud.flavors.len() > 100 && all[1].can_follow(&all[0]));
}

#[test]
fn the_search_sees_half_of_the_load_on_a_copy_with_the_same_mix() {
    let mut setup = vec![web(400)];
    setup
        .extend((0..40).map(|index| {
            workload("Deployment", &format!("app-{index}"), 5, [0.5, 1.5][index % 2])
        }));
    let layout = (0..200).map(|node| {
        json!({"pool": "main", "flavor": "small", "pods": {"Deployment/web": 2, format!("Deployment/app-{}", node / 5): 1}})
    });
    let scale = |replicas| json!({"scale": {"Deployment/web": replicas}});
    let steps = json!([{"repeat": {"times": 4, "steps": [scale(400), {"wait": "5m"}, scale(500), {"wait": "5m"}]}}]);
    let scenario = with(with(small_cloud(setup), "layout", layout.collect()), "steps", steps);
    let (trial, mut plan) = (
        Trial::of(&subject(&scenario)).unwrap(),
        plans(&scenario, &Amendment::default()).remove(0),
    );
    trial.narrow(&mut plan);
    let begins = |phase: &str| {
        plan.timed_steps().into_iter().find(|(_, step)| step.action.describe() == phase).unwrap().0
    };
    let measured = begins("phase after") - begins("phase steady");
    assert_eq!(
        (trial.scaled_down_by(), trial.seen, measured.as_secs()),
        (10, Some(measured), 21 * 60)
    );

    let seated: u32 = plan.layout.iter().flat_map(|node| &node.pods).map(|(_, count)| count).sum();
    let cpu = |it: &Value| {
        it["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"]
            .to_string()
            .trim_matches('"')
            .parse::<f64>()
            .unwrap()
    };
    let cores = plan
        .setup
        .iter()
        .filter_map(|it| Some(it.object["spec"]["replicas"].as_f64()? * cpu(&it.object)));
    assert_eq!((plan.layout.len(), seated, cores.sum::<f64>()), (20, 60, 60.0));
    let sizes = plan.all_steps().into_iter().filter_map(|step| {
        if let Action::Scale { replicas, .. } = step.action { Some(replicas) } else { None }
    });
    assert_eq!(sizes.max(), Some(50));
}

#[test]
fn a_daemon_set_takes_room_only_where_it_must_run() {
    let mut agent = workload("DaemonSet", "agent", 0, 1.0);
    agent["spec"]["template"]["spec"]["nodeSelector"] = json!({"topology.kubernetes.io/zone": "a"});
    assert_bound(&small_cloud(vec![web(24), agent]), 24.0);
}

#[test]
fn pods_that_no_node_can_hold_are_named_and_in_no_part_of_the_bound() {
    let setup = vec![
        web(11),
        workload("Deployment", "huge", 5, 12.0),
        workload("DaemonSet", "logs", 0, 1.0),
    ];
    let bound = Answer::of(&subject(&small_cloud(setup))).unwrap().bound;
    assert_eq!(
        (bound.cost_per_hour.round(), bound.left_out),
        (12.0, vec!["Deployment/default/huge".to_owned()])
    );
}

#[test]
fn a_static_pool_has_its_nodes_once_and_not_in_each_zone() {
    let mut fixed = pool(
        json!([{"key": "node.kubernetes.io/instance-type", "operator": "In", "values": ["small"]}]),
    );
    (fixed["metadata"]["name"], fixed["spec"]["replicas"]) = ("fixed".into(), 3.into());
    let scenario = with(
        small_cloud(vec![fixed, web(36)]),
        "karpenter",
        json!({"featureGates": {"StaticCapacity": true}}),
    );
    let bound = Answer::of(&subject(&scenario)).unwrap().bound;
    assert!(
        bound.with_allow.values().chain([&bound.cost_per_hour]).all(|cost| cost.round() == 36.0),
        "{bound:?}"
    );
}

#[test]
fn a_job_that_began_before_the_load_counts_for_what_is_left_of_it() {
    let mut job = workload("Job", "train", 0, 4.0);
    job["apiVersion"] = "batch/v1".into();
    job["spec"] = json!({"parallelism": 6, "template": job["spec"]["template"]});
    job["spec"]["template"]["spec"]["restartPolicy"] = "Never".into();
    assert_bound(&with(small_cloud(vec![job]), "pods", json!({"run": "10h"})), 24.0);
}

#[test]
fn a_wider_pool_keeps_out_what_the_scenarios_few_flavors_do_not_show() {
    let mut scenario = on_ec2(Value::Null);
    scenario["cloud"]["flavors"] = json!(["m6i.*large", "m6a.*large"]);
    let (_, asked) = searched(&subject(&scenario), 1, usual);
    let rules =
        &asked[0].1.patch.values().next().unwrap()["spec"]["template"]["spec"]["requirements"];
    let rules: Vec<_> = serde_json::from_value(rules.clone()).unwrap();
    let whole = subject(&on_ec2(Value::Null));
    let names = Vec::from_iter(
        whole.plan().cloud.flavors_meeting("main", &rules).into_iter().map(|it| it.name.as_str()),
    );
    let allowed = ["c6a.large", "m7g.large", "t3.large", "m7i-flex.large", "g6.xlarge", "m5.large"]
        .map(|it| names.contains(&it));
    assert_eq!(allowed, [true, false, false, false, false, false]);
}

#[test]
fn todays_type_is_ruled_out_only_if_its_shape_can_be_had_for_less() {
    for (flavor, is_renewed) in [("m6i.xlarge", true), ("m6a.xlarge", false)] {
        let layout = json!([{"pool": "main", "flavor": flavor, "count": 14}]);
        let mut scenario = with(on_ec2(Value::Null), "layout", layout);
        scenario["setup"][0]["spec"]["template"]["spec"]["requirements"][0]["values"] =
            json!([flavor[..3]]);
        let subject = subject(&scenario);
        let (_, asked) = searched(&subject, 1, usual);
        let (name, change) = asked.iter().rfind(|(name, _)| name.contains("alike")).unwrap();
        let rules = &change.patch.values().next().unwrap()["spec"]["template"]["spec"];
        let rules: Vec<_> = serde_json::from_value(rules["requirements"].clone()).unwrap();
        let flavors = subject.plan().cloud.flavors_meeting("main", &rules);
        let names = Vec::from_iter(flavors.iter().map(|it| it.name.as_str()));
        assert_eq!([name.contains("renewed"), !names.contains(&flavor)], [is_renewed; 2]);
        assert!(names.len() >= 9 && names.iter().all(|it| it.ends_with(".xlarge")), "{names:?}");
    }
}
