//! The answer and the gate, on scripted journals.

use std::fs;

use churnlab_journal::{Event, RemovalCause};
use churnlab_report::baseline::{Baseline, Status, check};
use churnlab_report::{publish, terminal};
use churnlab_results::effects::HarmKind;
use churnlab_results::impact::Figure;
use churnlab_results::{Batch, ExpectMode, Gate, Summary, Verdict};

use crate::Stored;
use crate::script::Script;

const POD: &str = "cpu=1 memory=1Gi";

/// One node at 3.6 an hour, with two replicas of `web` and one of `solo`, up to the moment of the change.
pub(crate) fn settled(variant: &str, run: u32) -> Script {
    let mut script = Script::with(|header| {
        (header.variant, header.run, header.currency) = (variant.into(), run, Some("USD".into()));
        header.scenario.name = "shop".into();
    });
    script.boot("old", "large", "cpu=3");
    for (pod, owner) in [("web-1", "web"), ("web-2", "web"), ("solo-1", "solo")] {
        create(&mut script, pod, owner).start(pod, "old");
    }
    script.wait(60).push(Event::Phase { name: "rollout".into() });
    script
}

pub(crate) fn create<'a>(script: &'a mut Script, pod: &str, owner: &str) -> &'a mut Script {
    script.pod(pod, |it| it.namespace = "shop".into()).create(
        pod,
        &format!("Deployment/{owner}"),
        POD,
    )
}

/// Half an hour, in the middle of which `load` happens.
pub(crate) fn measured(mut script: Script, load: impl FnOnce(&mut Script)) -> Script {
    script.wait(400).push(Event::Phase { name: "steady".into() }).wait(900);
    load(&mut script);
    script.wait(900).step("wait");
    script
}

pub(crate) fn today(run: u32) -> Script {
    measured(settled("today", run), |_| {})
}

/// The node is replaced by one at this price. Each group of pods is evicted at once, and is back after 20 s.
pub(crate) fn replaced(variant: &str, run: u32, price: f64, groups: &[&[&str]]) -> Script {
    let mut script = settled(variant, run);
    script.offering.price = price;
    script.boot("new", "large", "cpu=3").claim("old", |claim| claim.deleting = true);
    for group in groups {
        for pod in *group {
            create(script.evict(pod), &format!("{pod}b"), pod.split('-').next().unwrap());
        }
        script.wait(20);
        group.iter().for_each(|pod| _ = script.start(&format!("{pod}b"), "new"));
        script.wait(15);
    }
    script.remove("old", RemovalCause::Deleted);
    measured(script, |_| {})
}

pub(crate) const ONE_BY_ONE: &[&[&str]] = &[&["web-1"], &["web-2", "solo-1"]];

pub(crate) fn stored(scripts: &[Script], gate: Gate, expect: ExpectMode) -> Stored {
    let stored = Stored::scripted(scripts);
    Batch { expect, gate: Some(gate), ..Batch::read(&stored.path).unwrap() }
        .write(&stored.path)
        .unwrap();
    stored
}

pub(crate) fn judged(scripts: &[Script], gate: Gate) -> Summary {
    stored(scripts, gate, ExpectMode::File).summary()
}

pub(crate) fn harms(summary: &Summary) -> Vec<(HarmKind, Vec<&str>)> {
    let harms = summary.whatif.iter().flat_map(|it| &it.answers).flat_map(|it| &it.harms);
    harms.map(|it| (it.kind, it.workloads.keys().map(String::as_str).collect())).collect()
}

pub(crate) fn limit(text: &str) -> Gate {
    Gate { max_cost_increase: Some(text.parse().unwrap()), ..Gate::default() }
}

#[test]
fn the_settled_cost_leaves_the_rollout_apart() {
    let summary = judged(&[today(1), replaced("cheaper", 1, 3.06, ONE_BY_ONE)], Gate::default());
    let answer = &summary.whatif.as_ref().unwrap().answers[0];
    let figure = |figure| answer.total(figure).map(|it| (it.today, it.value)).unwrap();
    assert_eq!(figure(Figure::CostPerHour), (3.6, 3.06));
    assert_eq!(figure(Figure::CostPerMonth), (2628.0, 2233.8));
    // The new node boots for 30 s at 3.06 an hour, and the old one drains for 70 s at 3.6.
    assert_eq!(figure(Figure::RolloutCost), (0.0, 0.0955));
    assert_eq!(figure(Figure::RolloutEvictions), (0.0, 3.0));
    assert_eq!(figure(Figure::EvictionsPerDay), (0.0, 0.0));
    assert_eq!(figure(Figure::CpuUtilization), (0.75, 0.75));
    let metrics = &summary.variants[1].runs[0].metrics;
    assert_eq!(
        ["cost.per_hour", "cpu.utilization", "memory.utilization"]
            .map(|it| metrics.get(it).unwrap()),
        [3.06, 0.75, 0.214286]
    );
}

#[test]
fn one_replica_may_restart_but_two_may_not_go_down_together() {
    let gentle = judged(&[today(1), replaced("gentle", 1, 3.6, ONE_BY_ONE)], Gate::default());
    assert_eq!((gentle.verdict, harms(&gentle)), (Verdict::Passed, vec![]));
    let restarts = &gentle.variants[1].impacts().next().unwrap().restarts;
    assert_eq!(Vec::from_iter(restarts), [(&"Deployment/shop/solo".to_owned(), &20.0)]);

    let together: &[&[&str]] = &[&["web-1", "web-2", "solo-1"]];
    let rough = [today(1), replaced("rough", 1, 3.6, together)];
    let summary = judged(&rough, Gate::default());
    assert_eq!(summary.verdict, Verdict::Failed);
    assert_eq!(harms(&summary), [(HarmKind::Outage, vec!["Deployment/shop/web"])]);
    assert_eq!(
        stored(&rough, Gate::default(), ExpectMode::None).summary().verdict,
        Verdict::Passed
    );
    let as_today =
        judged(&[replaced("today", 1, 3.6, together), rough[1].clone()], Gate::default());
    assert_eq!(as_today.verdict, Verdict::Passed);
}

#[test]
fn the_loss_of_both_replicas_is_an_outage_however_brief() {
    let brief = |successors: &[&str]| {
        let script = measured(settled("brief", 1), |script| {
            script.evict("web-1").evict("web-2");
            successors.iter().for_each(|pod| _ = create(script, pod, "web"));
            script.wait(2);
            successors.iter().for_each(|pod| _ = script.start(pod, "old"));
        });
        judged(&[today(1), script], Gate::default())
    };
    assert_eq!(
        harms(&brief(&["web-3", "web-4"])),
        [(HarmKind::Outage, vec!["Deployment/shop/web"])]
    );
    // With one successor it had been scaled to one replica, and with none to zero.
    assert_eq!((harms(&brief(&["web-3"])), harms(&brief(&[]))), (vec![], vec![]));
}

#[test]
fn pods_that_wait_out_a_peak_are_gated_unless_as_many_do_today() {
    let peak = |variant, pods: usize, seconds| {
        measured(settled(variant, 1), |script| {
            let names = Vec::from_iter((0..pods).map(|n| format!("extra-{n}")));
            names.iter().for_each(|pod| _ = create(script, pod, "web"));
            script.wait(seconds);
            names.into_iter().for_each(|uid| _ = script.push(Event::PodGone { uid }));
        })
    };
    let verdict = |usual, own, seconds| {
        judged(&[peak("today", usual, 600), peak("limited", own, seconds)], Gate::default())
    };
    assert_eq!(harms(&verdict(0, 2, 600)), [(HarmKind::PendingPods, vec!["Deployment/shop/web"])]);
    assert_eq!(verdict(0, 2, 60).verdict, Verdict::Passed);
    assert_eq!(verdict(2, 2, 600).verdict, Verdict::Passed);
    assert_eq!(verdict(2, 3, 600).verdict, Verdict::Failed);
}

#[test]
fn only_a_workload_that_today_can_host_stops_a_change() {
    let homeless =
        |names: &[&str]| names.iter().map(|it| (it.to_string(), "Why.".to_owned())).collect();
    let unhostable =
        [("today".to_owned(), homeless(&["a"])), ("narrow".to_owned(), homeless(&["a", "b"]))];
    let gate = Gate { unhostable: unhostable.into(), ..Gate::default() };
    let summary = judged(&[today(1), measured(settled("narrow", 1), |_| {})], gate);
    assert_eq!(
        (summary.verdict, harms(&summary)),
        (Verdict::Failed, vec![(HarmKind::Unhostable, vec!["b"])])
    );
}

#[test]
fn a_cost_is_gated_only_past_its_limit() {
    let dearer = [today(1), replaced("dearer", 1, 3.96, ONE_BY_ONE)];
    let verdicts =
        [Gate::default(), limit("10%"), limit("9.9%")].map(|gate| judged(&dearer, gate).verdict);
    assert_eq!(verdicts, [Verdict::Passed, Verdict::Passed, Verdict::Failed]);
}

#[test]
fn without_a_valid_today_nothing_is_said_to_hold() {
    let summary = judged(&[replaced("alone", 1, 9.0, ONE_BY_ONE)], limit("0%"));
    assert!(!summary.variants[0].judged);
    assert_eq!(summary.variants[0].runs[0].checks[0].held, None);
}

#[test]
fn the_answer_comes_worst_first_in_every_report() {
    let mut scripts = Vec::new();
    for run in 1..=4 {
        let restless = measured(settled("restless", run), |script| {
            create(script.evict("web-1"), "web-3", "web").start("web-3", "old");
        });
        let price = 3.0 + f64::from(run) / 100.0;
        let rough = replaced("rough", run, 3.6, &[&["web-1", "web-2", "solo-1"]]);
        scripts.extend([today(run), replaced("cheaper", run, price, ONE_BY_ONE), restless, rough]);
    }
    let stored = stored(&scripts, limit("10%"), ExpectMode::File);
    let summary = publish(&stored.path).unwrap();
    insta::assert_snapshot!(terminal::render_alone(&summary, 140, false));
    for file in ["report.md", "report.html"] {
        let page = fs::read_to_string(stored.path.join(file)).unwrap();
        let titles =
            ["rough: stopped by the gate", "restless: no new harm", "cheaper: no new harm"];
        let places =
            titles.map(|title| page.find(title).unwrap_or_else(|| panic!("{title} in {page}")));
        assert!(
            places.is_sorted() && page.contains("95% interval") && page.contains("2628.00 USD"),
            "{page}"
        );
    }
    let junit = fs::read_to_string(stored.path.join("junit.xml")).unwrap();
    assert!(junit.contains("outage of `Deployment/shop/web`"), "{junit}");
}

#[test]
fn a_baseline_notices_a_higher_cost_and_gates_it_when_asked() {
    let at = |price| {
        let mut script = Script::with(|header| header.scenario.name = "shop".into());
        script.offering.price = price;
        script.boot("node", "large", "cpu=1").wait(600);
        Stored::scripted(&[script]).summary()
    };
    let folder = tempfile::tempdir().unwrap();
    let file = Baseline::measure(&at(1.0)).unwrap().save(folder.path()).unwrap();
    let within = |price, limit: &str| {
        check(&at(price), folder.path(), limit.parse().ok()).unwrap().remove(0)
    };
    assert_eq!(check(&at(2.5), folder.path(), None).unwrap()[0].status, Status::Costlier);
    assert_eq!(within(1.1, "10%").status, Status::Unchanged);
    let dear = within(2.5, "10%");
    assert_eq!(dear.status, Status::Regression);
    assert!(
        dear.reasons[1].starts_with("cost.per_hour rose by 150%, from 1 units to 2.5 units"),
        "{dear:?}"
    );

    let mut older: serde_json::Value =
        serde_json::from_str(&fs::read_to_string(&file).unwrap()).unwrap();
    older["variants"]["default"].as_object_mut().unwrap().remove("cost").unwrap();
    fs::write(file, older.to_string()).unwrap();
    assert_eq!(
        [within(2.5, "").status, within(2.5, "10%").status],
        [Status::Unchanged, Status::NoBaseline]
    );
}
