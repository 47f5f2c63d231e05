use churnlab_journal::{Check, CheckVerb, Event};
use churnlab_plan::{Condition, Op, Operand, Subject};
use churnlab_results::Verdict::{Failed, Invalid, Passed};
use churnlab_results::{Batch, ExpectMode, Shard, Summary, Verdict};

use crate::script::{Script, flavor, resources};

fn launched(op: Op, operand: Operand) -> Condition {
    Condition { subject: Subject::Metric("nodes.launched".to_owned()), op, operand }
}

/// The symptom is more than one launch. `label` is `variant` or `variant@karpenter`.
fn run(label: &str, launches: usize, expect: &[Condition]) -> (String, Script) {
    let mut script = Script::with(|header| {
        let (variant, karpenter) = label.split_once('@').unwrap_or((label, "v1"));
        (header.variant, header.karpenter) = (variant.to_owned(), karpenter.to_owned());
        header.criteria.symptom = vec![launched(Op::Greater, Operand::Number(1.0))];
        header.criteria.expect = expect.to_vec();
    });
    for index in 0..launches {
        script.launch(&index.to_string(), "large", "");
    }
    (format!("{label}/1"), script)
}

fn judge(batch: &Batch, runs: &[(String, Script)]) -> Summary {
    let runs: Vec<_> = runs.iter().map(|(name, script)| (name.clone(), script.run())).collect();
    Summary::judge(batch, String::new(), &runs)
}

fn verdicts(summary: &Summary) -> Vec<Verdict> {
    summary.variants.iter().map(|variant| variant.verdict).collect()
}

#[test]
fn the_mode_decides_what_counts() {
    let one = [launched(Op::Equal, Operand::Number(1.0))];
    let mut runs = [run("bug", 3, &one), run("cure", 1, &one), run("step-failed", 1, &one)];
    let check = Check {
        step: "settle".to_owned(),
        verb: CheckVerb::Settle,
        held: false,
        detail: None,
        readings: Vec::new(),
    };
    runs[2].1.push(Event::Checked(check));
    for (expect, expected) in [
        (ExpectMode::File, [Failed, Passed, Failed]),
        (ExpectMode::None, [Passed, Passed, Passed]),
        (ExpectMode::Symptom, [Passed, Failed, Failed]),
        (ExpectMode::NoSymptom, [Failed, Passed, Passed]),
    ] {
        assert_eq!(
            verdicts(&judge(&Batch { expect, ..Batch::default() }, &runs)),
            expected,
            "{expect:?}"
        );
    }
    let failure = &judge(&Batch::default(), &runs).variants[0].runs[0].checks[0];
    assert_eq!(
        (failure.expected.as_str(), failure.observed.as_str()),
        ("nodes.launched == 1", "3")
    );
}

#[test]
fn a_question_about_the_symptom_is_put_to_the_last_build() {
    let karpenter = vec!["old".to_owned(), "branch".to_owned()];
    let batch = Batch { expect: ExpectMode::NoSymptom, karpenter, ..Batch::default() };
    for (launches, expected) in [(1, Passed), (3, Failed)] {
        let summary = judge(&batch, &[run("a@old", 3, &[]), run("a@branch", launches, &[])]);
        assert_eq!(verdicts(&summary), [Passed, expected]);
        assert!(!summary.variants[0].judged);
    }
}

#[test]
fn variants_are_compared_only_if_both_ran() {
    let fewer = [launched(Op::Less, Operand::Variant("bug".to_owned()))];
    for (others, held) in [
        (vec![run("bug", 3, &[])], Some(true)),
        (vec![run("bug", 1, &[])], Some(false)),
        (vec![], None),
    ] {
        let summary = judge(&Batch::default(), &[vec![run("cure", 1, &fewer)], others].concat());
        assert_eq!(summary.variants[0].runs[0].checks[0].held, held);
    }
}

#[test]
fn a_missing_run_is_invalid_unless_another_shard_has_it() {
    let mut batch = Batch { planned: vec!["b/1".to_owned(), "a/1".to_owned()], ..Batch::default() };
    assert_eq!(verdicts(&judge(&batch, &[run("a", 1, &[])])), [Invalid, Passed]);
    batch.shard = Some(Shard { index: 2, count: 2 });
    assert_eq!(verdicts(&judge(&batch, &[run("a", 1, &[])])), [Passed]);
    assert_eq!(judge(&batch, &[]).verdict, Invalid);
    batch.assigned = batch.planned.clone();
    assert_eq!(verdicts(&judge(&batch, &[run("a", 1, &[])])), [Invalid, Passed]);
}

#[test]
fn a_journal_that_contradicts_itself_is_invalid() {
    type Damage = fn(&mut Script) -> &mut Script;
    let cases: [(&str, Damage); 5] = [
        ("Karpenter died", |s| {
            s.push(Event::Invalid { reason: "Karpenter died".to_owned(), bad_input: false })
        }),
        ("NodeClaim x, which the watch never saw", |s| s.instance("x", "x", "large")),
        ("the cloud has no instance", |s| s.mark("x", "Registered", "")),
        ("Node n, which the watch never saw", |s| {
            s.claim("0", |c| c.node = Some("n".into())).mark("0", "Registered", "")
        }),
        ("never advertised for large", |s| {
            s.claim("0", |c| c.status.allocatable = resources("cpu=1"))
        }),
    ];
    for (reason, damage) in cases {
        let (name, mut script) = run("a", 1, &[]);
        damage(&mut script).wait(60);
        let summary =
            judge(&Batch { expect: ExpectMode::NoSymptom, ..Batch::default() }, &[(name, script)]);
        let run = &summary.variants[0].runs[0];
        assert_eq!((summary.verdict, run.reproduced), (Invalid, None));
        assert!(run.invalid[0].contains(reason), "{:?}", run.invalid);
    }
}

#[test]
fn figures_may_follow_a_pool_or_an_overlay() {
    let mut special = flavor("large");
    special.advertised.allocatable = resources("cpu=1");
    let (_, mut script) = run("a", 1, &[]);
    script.claim("0", |claim| claim.status.allocatable = resources("cpu=1 example.com/fuse=4"));
    script.push(Event::PoolCatalog { pool: "pool".to_owned(), flavors: vec![special] });
    assert!(script.summary().valid);
}
