//! What the gate puts down to chance, on scripted journals.

use churnlab_journal::RemovalCause;
use churnlab_plan::{Doubt, DoubtKind};
use churnlab_report::terminal;
use churnlab_results::effects::HarmKind;
use churnlab_results::impact::{Answer, Figure, GateOutcome};
use churnlab_results::stats::is_clearly_more_often;
use churnlab_results::{Gate, Summary};

use crate::script::Script;
use crate::whatif::{ONE_BY_ONE, create, judged, limit, measured, replaced, settled, today};

type Trouble = fn(&mut Script);

/// A spare node at this price is there for a third of the measured time, and `trouble` happens before it goes.
fn busy(variant: &str, run: u32, price: f64, trouble: Trouble) -> Script {
    measured(settled(variant, run), |script| {
        script.offering.price = price;
        script.boot("spare", "large", "cpu=1").wait(570);
        trouble(script);
        script.remove("spare", RemovalCause::Deleted);
    })
}

fn no_trouble(_: &mut Script) {}

fn outage_of_web(script: &mut Script) {
    script.evict("web-1").evict("web-2");
    create(create(script, "web-3", "web"), "web-4", "web");
    script.wait(20).start("web-3", "old").start("web-4", "old");
}

fn outage_of_another(script: &mut Script) {
    create(create(script, "api-1", "api"), "api-2", "api")
        .start("api-1", "old")
        .start("api-2", "old");
    script.wait(60).evict("api-1").evict("api-2");
    create(create(script, "api-3", "api"), "api-4", "api");
    script.wait(20).start("api-3", "old").start("api-4", "old");
}

fn answer(summary: &Summary) -> &Answer {
    &summary.whatif.as_ref().unwrap().answers[0]
}

fn verdict(summary: &Summary) -> (GateOutcome, bool, Vec<HarmKind>) {
    let answer = answer(summary);
    (answer.outcome(), answer.in_doubt, answer.undecided.iter().map(|harm| harm.kind).collect())
}

fn costs(todays: &[f64], changes: &[f64], gate: Gate) -> Summary {
    let side = |variant, prices: &[f64]| {
        let runs = (1..).zip(prices);
        runs.map(|(run, price)| busy(variant, run, *price, no_trouble)).collect::<Vec<_>>()
    };
    judged(&[side("today", todays), side("change", changes)].concat(), gate)
}

/// Each side has `runs` runs, of which the first few have its trouble.
fn troubles(runs: u32, sides: [(u32, Trouble); 2]) -> Summary {
    let scripts =
        ["today", "change"].into_iter().zip(sides).flat_map(|(variant, (hits, trouble))| {
            (1..=runs).map(move |run| {
                busy(variant, run, 1.0, if run <= hits { trouble } else { no_trouble })
            })
        });
    judged(&scripts.collect::<Vec<_>>(), Gate::default())
}

#[test]
fn a_rise_within_what_the_churn_explains_is_not_claimed_and_does_not_gate() {
    let summary = costs(&[2.0], &[3.0], limit("2%"));
    assert_eq!(verdict(&summary), (GateOutcome::Passed, true, vec![HarmKind::Cost]));
    assert!(!answer(&summary).total(Figure::CostPerHour).unwrap().clear);
    let cost_check = &summary.variants[1].runs[0].checks[1];
    assert_eq!(cost_check.held, None, "{cost_check}");
    let text = terminal::render_alone(&summary, 300, false);
    assert!(text.contains("does not clearly change") && !text.contains("cost rises"), "{text}");
    assert_eq!(
        verdict(&costs(&[2.0], &[3.0], Gate::default())),
        (GateOutcome::Passed, false, vec![])
    );
}

#[test]
fn repeats_settle_a_cost_either_way_or_leave_it_untold() {
    let todays = [2.0, 2.1, 2.2, 2.3];
    for (changes, expected) in [
        ([4.0, 4.1, 4.2, 4.3], (GateOutcome::Stopped, false, vec![])),
        ([2.0, 2.1, 2.25, 2.35], (GateOutcome::Passed, false, vec![])),
        ([1.0, 4.1, 4.2, 4.3], (GateOutcome::Passed, true, vec![HarmKind::Cost])),
    ] {
        assert_eq!(verdict(&costs(&todays, &changes, limit("5%"))), expected, "{changes:?}");
    }
}

#[test]
fn a_change_that_was_not_tried_whole_is_not_repeated() {
    let (object, detail, remedy) = Default::default();
    let doubt = Doubt { kind: DoubtKind::UntestedKind, object, detail, remedy };
    let gate = Gate { doubts: [("change".to_owned(), vec![doubt])].into(), ..limit("2%") };
    assert_eq!(verdict(&costs(&[2.0], &[3.0], gate)), (GateOutcome::NotTested, false, vec![]));
}

#[test]
fn one_run_shows_a_saving_that_is_far_larger_than_the_churn() {
    let summary = judged(
        &[busy("today", 1, 1.0, no_trouble), replaced("spot", 1, 1.0, ONE_BY_ONE)],
        limit("5%"),
    );
    assert!(answer(&summary).total(Figure::CostPerHour).unwrap().clear);
}

#[test]
fn a_rollout_that_ends_dearer_is_run_again_before_it_is_believed() {
    let dearer = |run| replaced("dearer", run, 4.5, ONE_BY_ONE);
    let once = judged(&[today(1), dearer(1)], limit("5%"));
    assert_eq!(verdict(&once), (GateOutcome::Stopped, true, vec![]));
    let twice = judged(&[today(1), today(2), dearer(1), dearer(2)], limit("5%"));
    assert_eq!(verdict(&twice), (GateOutcome::Stopped, false, vec![]));
}

#[test]
fn sides_that_settled_apart_differ_by_that_without_any_change() {
    let mut apart = Script::with(|header| header.variant = "apart".into());
    apart.offering.price = 4.5;
    apart.boot("old", "large", "cpu=3").wait(60);
    apart.push(churnlab_journal::Event::Phase { name: "rollout".into() });
    let summary = judged(&[today(1), measured(apart, no_trouble)], limit("5%"));
    assert_eq!(verdict(&summary), (GateOutcome::Passed, true, vec![HarmKind::Cost]));
}

#[test]
fn beside_a_busy_today_a_harm_must_show_clearly_more_often() {
    let with = |runs, today, change| {
        verdict(&troubles(runs, [(today, outage_of_web), (change, outage_of_web)]))
    };
    assert_eq!(with(1, 0, 1), (GateOutcome::NotTested, true, vec![]));
    assert_eq!(with(4, 0, 4), (GateOutcome::Stopped, false, vec![]));
    assert_eq!(with(6, 1, 6), (GateOutcome::Stopped, false, vec![]));
    assert_eq!(with(6, 2, 3), (GateOutcome::Passed, false, vec![HarmKind::Outage]));
    assert_eq!(with(1, 1, 1), (GateOutcome::Passed, false, vec![]));
    let rare = troubles(6, [(0, no_trouble), (1, outage_of_web)]);
    assert_eq!(answer(&rare).outcome(), GateOutcome::NotTested);
    let doubt = &answer(&rare).untested[0];
    assert_eq!((doubt.kind, &*doubt.object), (DoubtKind::CannotTell, "Deployment/shop/web"));
    assert!(doubt.detail.contains("in 1 of 6 runs"), "{}", doubt.detail);
}

#[test]
fn a_harm_that_today_does_to_another_workload_is_repeated_only_while_it_could_become_clear() {
    let with =
        |runs, hits| verdict(&troubles(runs, [(runs, outage_of_another), (hits, outage_of_web)]));
    assert_eq!(with(1, 1), (GateOutcome::Passed, true, vec![HarmKind::Outage]));
    assert_eq!(with(3, 1), (GateOutcome::Passed, false, vec![HarmKind::Outage]));
    assert_eq!(with(4, 4), (GateOutcome::Stopped, false, vec![]));
}

#[test]
fn one_eviction_more_is_no_difference() {
    fn evict(script: &mut Script, pod: &str) {
        let successor = format!("{pod}b");
        create(script.evict(pod), &successor, "web").start(&successor, "old").wait(30);
    }
    let two =
        |script: &mut Script| ["web-1", "web-2"].into_iter().for_each(|pod| evict(script, pod));
    let summary = troubles(1, [(1, |script| evict(script, "web-1")), (1, two)]);
    let evictions = answer(&summary).total(Figure::Evictions).unwrap();
    assert_eq!((evictions.today, evictions.value, evictions.clear), (1.0, 2.0, false));
    let text = terminal::render_alone(&summary, 300, false);
    assert!(!text.contains("evictions rises"), "{text}");
}

#[test]
fn fishers_test_draws_the_line_where_its_tables_do() {
    // The one-sided p-values are 1/20, 1/70, 1/42, 1/33 and 1/132.
    let tallies = [(3, 0, 3), (4, 0, 4), (5, 1, 5), (4, 0, 6), (6, 1, 6)];
    let clear = tallies.map(|(own, usual, runs)| is_clearly_more_often((own, runs), (usual, runs)));
    assert_eq!(clear, [false, true, true, false, true]);
}
