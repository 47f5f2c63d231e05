//! Currencies, estimates, and metrics that older results lack.

use std::fs;

use churnlab_catalog::Offering;
use churnlab_plan::{Condition, Op, Operand, Subject};
use churnlab_report::baseline::{Baseline, Status, check};
use churnlab_report::{Comparison, RunFolder, publish, terminal};

use crate::Stored;
use crate::script::{Script, offering};

/// 100 seconds of one instance, for 0.1. Its spot price is an estimate, and so is the size of `small`.
fn spending(variant: &str, currency: &str, size: &str, capacity_type: &str) -> Script {
    let mut script = Script::with(|header| {
        (header.variant, header.currency) = (variant.to_owned(), Some(currency.to_owned()));
        for flavor in &mut header.flavors {
            flavor.estimated = flavor.name == "small";
            let spot = Offering { estimated: true, ..offering("spot", 3.6) };
            flavor.offerings = vec![offering("on-demand", 3.6), spot];
        }
        let (subject, operand) =
            (Subject::Metric("cost.total".into()), Operand::Variant("quoted".into()));
        header.criteria.expect = vec![Condition { subject, op: Op::AtMost, operand }];
    });
    script.offering = offering(capacity_type, 3.6);
    script.create("web", "Deployment/web", "memory=3Gi").boot("a", size, "memory=3Gi").wait(70);
    script
}

fn words(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[track_caller]
fn assert_has(text: &str, expected: &[&str]) {
    for part in expected {
        assert!(words(text).contains(part), "no `{part}` in {text}");
    }
}

#[test]
fn every_cost_has_its_currency_and_every_estimate_its_mark() {
    let stored = Stored::scripted(&[
        spending("quoted", "USD", "large", "on-demand"),
        spending("guessed", "USD", "small", "spot"),
    ]);
    let summary = publish(&stored.path).unwrap();
    assert_eq!(RunFolder::stored_summary(&stored.path).unwrap(), summary);
    assert_has(
        &terminal::render(&summary, 1000, false),
        &[
            "as on-demand 1 0 as spot 0 1",
            "cost 0.1000 USD ~0.1000 USD",
            "the node offers 2Gi (estimated),",
            "~ marks a cost that rests on the estimated price of small spot.",
        ],
    );
    assert_has(&stored.read("report.md"), &[r"| cost | 0.1000 USD | \~0.1000 USD |"]);
    assert_has(
        &stored.read("report.html"),
        &[
            "<b>~0.1000 USD</b>",
            "spot; cost ~0.1 USD",
            "<b>~2Gi</b>",
            ">~4Gi</td>",
            "~0.1 USD against 0.1 USD in quoted",
        ],
    );
    assert_has(&stored.read("nodeclaims.csv"), &[",USD,false,false", ",USD,true,true"]);
    assert_has(
        &stored.read("summary.json"),
        &[r#""currency": "USD", "estimatedPrices": [ "small spot" ]"#],
    );
}

#[test]
fn costs_in_different_currencies_are_not_compared() {
    let side = |variant, currency| spending(variant, currency, "large", "on-demand");
    let both = Stored::scripted(&[side("quoted", "USD"), side("abroad", "EUR")]).summary();
    assert_eq!(both.variants[1].runs[0].checks[0].held, None);
    let [a, b] =
        ["USD", "EUR"].map(|currency| Stored::scripted(&[side("quoted", currency)]).summary());
    assert_has(
        &Comparison::new(&a, &b).render(100, false),
        &["cost.total 0.1000 USD 0.1000 EUR not comparable"],
    );
}

/// The fixture's cured run, as a lab that watches Jobs would have written it if one had failed.
fn with_a_failed_job() -> Stored {
    let (journal, end) = ("cured/1/events.jsonl", r#""event":"ended""#);
    let job = r#""event":"job-ended","namespace":"a","name":"b","failure":"BackoffLimitExceeded"}"#;
    Stored::new()
        .replacing(journal, r#""criteria":"#, r#""lacksJobs":false,"criteria":"#)
        .replacing(journal, end, &format!("{job}\n{{\"at\":0,{end}"))
}

#[test]
fn an_older_result_has_no_count_of_jobs() {
    let (old, new) = (Stored::new().summary(), with_a_failed_job().summary());
    let metrics = &old.variants[1].runs[0].metrics;
    assert_eq!(
        (metrics.get("jobs.failed"), metrics.get("nodes.launched.on-demand")),
        (None, Some(1.0))
    );
    assert_has(&terminal::render(&new, 100, false), &["jobs failed - 1"]);
    assert_has(
        &Comparison::new(&old, &new).render(100, false),
        &["jobs.failed - 1 not comparable"],
    );
}

#[test]
fn a_baseline_gates_jobs_only_if_it_measured_them() {
    let (folder, new) = (tempfile::tempdir().unwrap(), with_a_failed_job().summary());
    Baseline::measure(&Stored::new().summary()).unwrap().save(folder.path()).unwrap();
    assert_eq!(check(&new, folder.path(), None).unwrap()[1].status, Status::Unchanged);

    let path = Baseline::measure(&new).unwrap().save(folder.path()).unwrap();
    let text = fs::read_to_string(&path).unwrap();
    fs::write(&path, text.replace(r#""jobs.failed": "1""#, r#""jobs.failed": "0""#)).unwrap();
    assert_eq!(
        check(&new, folder.path(), None).unwrap()[1].reasons,
        ["jobs.failed is 1, and the baseline allows 0"]
    );
}
