//! A variant that is rid of the symptom is a cure only if it does no harm of its own.

use churnlab_journal::{Event, PodPhase};
use churnlab_plan::{Condition, Op, Operand, Subject};
use churnlab_report::terminal;

use crate::Stored;
use crate::script::Script;

/// The symptom is a wasted node. In every variant, one pod suits no pool and one Job fails.
fn variant(name: &str) -> Script {
    let mut script = Script::with(|header| {
        (header.variant, header.description) = (name.to_owned(), Some("Do this.".to_owned()));
        let subject = Subject::Metric("nodes.wasted".to_owned());
        header.criteria.symptom =
            vec![Condition { subject, op: Op::AtLeast, operand: Operand::Number(1.0) }];
    });
    script.create("lost", "Deployment/lost", "").create("web", "Deployment/web", "memory=3Gi");
    script.end_job("flawed", Some("BackoffLimitExceeded"));
    script
}

/// Three nodes in turn are too small for `web`.
fn looping(script: &mut Script) -> &mut Script {
    for node in ["x", "y", "z"] {
        script.boot(node, "small", "memory=3Gi").nominate("web", node).wait(70);
    }
    script
}

/// The heading under which the variant stands, and what is said of it.
fn verdict_on(change: impl FnOnce(&mut Script) -> &mut Script) -> (String, String) {
    let (mut baseline, mut changed) = (variant("baseline"), variant("changed"));
    looping(&mut baseline);
    change(&mut changed);
    let text = terminal::render(&Stored::scripted(&[baseline, changed]).summary(), 1000, false);
    let (before, remark) = text.split_once("\n  - changed: Do this. ").expect(&text);
    (
        before.lines().last().unwrap().to_owned(),
        remark.split(" Compared with").next().unwrap().to_owned(),
    )
}

fn cured(script: &mut Script) -> &mut Script {
    script.boot("a", "large", "memory=3Gi").nominate("web", "a").start("web", "a").wait(200)
}

#[test]
fn what_the_first_variant_suffers_anyway_does_not_count() {
    assert_eq!(verdict_on(cured), ("Cures".to_owned(), "It leaves 1 pod pending.".to_owned()));
}

#[test]
fn a_pod_whose_node_is_still_booting_at_the_end_is_not_stuck() {
    let (heading, _) = verdict_on(|script| {
        cured(script).create("new", "Job/new", "cpu=1").launch("b", "large", "cpu=1").wait(60)
    });
    assert_eq!(heading, "Cures");
}

#[test]
fn harm_is_named_and_is_no_cure() {
    type Change = fn(&mut Script) -> &mut Script;
    let harms: [(Change, &str); 6] = [
        (
            |it| cured(it).end_job("report", Some("BackoffLimitExceeded")),
            "Jobs of `Job//report` fail",
        ),
        (
            |script| {
                cured(script).create("db", "Deployment/db", "").start("db", "a");
                script.pod("db", |pod| pod.disruption = Some("PreemptionByScheduler".into()));
                script.pod("db", |pod| pod.deleting = true).wait(60)
            },
            "There is an outage of `Deployment//db`",
        ),
        (
            |it| {
                cured(it).pod("pin", |pod| {
                    (pod.phase, pod.reason) = (PodPhase::Failed, Some("NodePorts".into()))
                })
            },
            "Pods of `Pod//pin` fail",
        ),
        (|it| it.wait(200), "Pods of `Deployment//web` stay pending"),
        (|it| cured(it.wait(900)), "the longest wait was 15m31s"),
        (
            |it| {
                let [claim, pool, reason] = ["b", "pool", "quota"].map(str::to_owned);
                let refusal = Event::LaunchFailed { claim, pool, reason };
                (0..5).fold(cured(it), |it, _| it.push(refusal.clone()))
            },
            "Launches fail. The cloud refused 5 launches",
        ),
    ];
    for (change, harm) in harms {
        let (heading, remark) = verdict_on(change);
        assert!(heading == "Not cures" && remark.contains(harm), "{heading}: {remark}");
    }
}

#[test]
fn a_cure_is_held_against_its_twin_and_not_the_first_variant() {
    let heading = |twins: &[&str]| {
        let (mut first, mut harsh, mut fixed) =
            (variant("first"), variant("harsh"), variant("fixed"));
        looping(&mut first);
        looping(&mut harsh).end_job("report", Some("DeadlineExceeded"));
        cured(&mut fixed).end_job("report", Some("DeadlineExceeded"));
        let mut summary = Stored::scripted(&[first, harsh, fixed]).summary();
        summary.variants[2].twins = twins.iter().map(|name| name.to_string()).collect();
        let text = terminal::render(&summary, 1000, false);
        text.split_once("\n  - fixed: Do this.").unwrap().0.lines().last().unwrap().to_owned()
    };
    assert_eq!([heading(&["harsh", "first"]), heading(&["first"])], ["Cures", "Not cures"]);
}
