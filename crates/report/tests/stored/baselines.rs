use churnlab_report::baseline::{Baseline, Status, check};
use churnlab_results::{Batch, ExpectMode};

use crate::Stored;

const LOOP: &str = "loop/1/events.jsonl";

fn recorded() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    Baseline::measure(&Stored::new().summary()).unwrap().save(folder.path()).unwrap();
    folder
}

/// Only the baseline can object to this run.
fn unjudged(name: &str, source: &str) -> Stored {
    let stored = Stored::of(&[(name, source)]);
    Batch { expect: ExpectMode::None, ..Batch::default() }.write(&stored.path).unwrap();
    stored
}

#[test]
fn a_check_tells_its_causes_apart() {
    let upgraded =
        |stored: Stored| stored.replacing(LOOP, r#""karpenter":"v1"#, r#""karpenter":"v2"#);
    let edited = |stored: Stored| stored.replacing(LOOP, r#""hash":""#, r#""hash":"0"#);
    let (same, cured) = (|| unjudged("loop/1", "loop"), || unjudged("loop/1", "cured"));
    let baselines = recorded();
    for (stored, status, reason) in [
        (same(), Status::Unchanged, ""),
        (upgraded(same()), Status::Unchanged, ""),
        (upgraded(cured()), Status::FixedUpstream, "and not on v2"),
        (cured(), Status::Regression, "the symptom no longer shows"),
        (edited(upgraded(cured())), Status::Regression, "the scenario was edited"),
        (unjudged("cured/1", "loop"), Status::Regression, "the symptom has appeared"),
        (
            same().replacing(LOOP, r#""small""#, r#""tiny""#),
            Status::Regression,
            "flavor.tiny.launched is",
        ),
        (same().replacing(LOOP, r#""2Gi""#, r#""1Gi""#), Status::Regression, "memory.gap is 3Gi"),
        (
            same().replacing(LOOP, r#""closed""#, r#""measure-churn""#),
            Status::BrokenLab,
            "incomplete",
        ),
        (unjudged("new/1", "loop"), Status::NoBaseline, "baseline update"),
    ] {
        let checked = check(&stored.summary(), baselines.path(), None).unwrap();
        assert!(
            checked[0].status == status && checked[0].reasons.join("\n").contains(reason),
            "{checked:?}"
        );
        assert_eq!(checked[1].status, Status::NotRun);
    }
}

#[test]
fn only_a_loop_gets_slack() {
    let file = std::fs::read_to_string(recorded().path().join("short-loop.json")).unwrap();
    insta::assert_snapshot!("baseline", file);
}

#[test]
fn an_update_keeps_other_variants_and_refuses_a_failure() {
    let baselines = recorded();
    Baseline::measure(&unjudged("loop/1", "loop").summary())
        .unwrap()
        .save(baselines.path())
        .unwrap();
    let checked = check(&Stored::new().summary(), baselines.path(), None).unwrap();
    assert_eq!(checked.iter().map(|one| one.status).collect::<Vec<_>>(), [Status::Unchanged; 2]);

    let failed = Stored::of(&[("loop/1", "cured"), ("cured/1", "cured")]);
    assert!(
        Baseline::measure(&failed.summary())
            .unwrap_err()
            .to_string()
            .contains("an expectation failed")
    );
}

#[test]
fn a_slip_in_a_baseline_is_neither_passed_nor_overwritten() {
    let (baselines, summary) = (recorded(), Stored::new().summary());
    let path = baselines.path().join("short-loop.json");
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, text.replace("pods.evicted", "phase.stedy.pods.evicted")).unwrap();
    assert!(
        check(&summary, baselines.path(), None).unwrap()[0].reasons[0].contains("no such figure")
    );
    std::fs::write(&path, text.replace("pods.evicted", "pods.evictd")).unwrap();
    assert!(Baseline::measure(&summary).unwrap().save(baselines.path()).is_err());
}
