//! The gate's three answers, and what `--accept` waives.

use churnlab_plan::{Doubt, DoubtKind};
use churnlab_report::{RunFolder, publish, terminal};
use churnlab_results::effects::HarmKind;
use churnlab_results::{ExpectMode, Gate, Summary, Verdict, Waiver};
use serde_json::{Value, json};

use crate::script::Script;
use crate::whatif::{ONE_BY_ONE, harms, judged, limit, measured, replaced, settled, stored, today};

fn doubting(variant: &str, objects: &[&str]) -> Gate {
    let doubt = |object: &&str| Doubt {
        kind: DoubtKind::UntestedField,
        object: object.to_string(),
        detail: "The lab has no model of it.".to_owned(),
        remedy: "Try it on a real cluster.".to_owned(),
    };
    let doubts = [(variant.to_owned(), objects.iter().map(doubt).collect())];
    Gate { doubts: doubts.into(), ..Gate::default() }
}

fn accepting(gate: Gate, waivers: &[&str]) -> Gate {
    Gate { accepted: waivers.iter().map(|text| text.parse().unwrap()).collect(), ..gate }
}

fn rough() -> Script {
    replaced("rough", 1, 3.6, &[&["web-1", "web-2", "solo-1"]])
}

fn outcomes(summary: &Summary) -> Value {
    let written = serde_json::to_value(summary).unwrap();
    let answers = written["whatif"]["answers"].as_array().unwrap();
    answers.iter().map(|answer| json!([answer["variant"], answer["outcome"]])).collect()
}

#[test]
fn a_doubt_is_never_a_pass_and_comes_first_in_every_report() {
    let idle = measured(settled("idle", 1), |_| {});
    let scripts = [today(1), idle, rough(), replaced("cheap", 1, 1.8, ONE_BY_ONE)];
    let stored = stored(&scripts, doubting("cheap", &["NodePool/main"]), ExpectMode::File);
    let summary = publish(&stored.path).unwrap();
    let expected = json!([["cheap", "not-tested"], ["rough", "stopped"], ["idle", "passed"]]);
    assert_eq!((summary.verdict, outcomes(&summary)), (Verdict::Failed, expected));

    let said = terminal::render_alone(&summary, 400, false);
    assert!(said.starts_with("shop: not tested, and failed\n1 of 3 changes could not be tested"));
    assert!(said.lines().any(|line| line.starts_with("verdict") && line.contains("not tested")));
    for page in [said, stored.read("report.md"), stored.read("report.html")] {
        let places = ["cheap: not tested", "rough: stopped"].map(|title| page.find(title).unwrap());
        assert!(places.is_sorted() && page.contains("Try it on a real cluster."), "{page}");
        assert!(!page.contains("cost falls") && !page.contains("[-50%"), "{page}");
    }
    let junit = stored.read("junit.xml");
    let first = junit.split("<testcase").nth(1).unwrap();
    assert!(
        first.contains("cheap/1") && first.contains("<failure message=\"Not tested"),
        "{junit}"
    );
}

#[test]
fn a_doubt_alone_fails_unless_nothing_is_expected() {
    let scripts = [today(1), measured(settled("vague", 1), |_| {})];
    for (expect, verdict) in
        [(ExpectMode::File, Verdict::Failed), (ExpectMode::None, Verdict::Passed)]
    {
        let stored = stored(&scripts, doubting("vague", &["NodePool/main"]), expect);
        let summary = publish(&stored.path).unwrap();
        let said = terminal::render_alone(&summary, 400, false);
        assert_eq!(summary.verdict, verdict);
        assert!(said.starts_with("shop: not tested\n") && !said.contains("harm"), "{said}");
        assert!(stored.read("junit.xml").contains("type=\"not-tested\""));
    }
}

#[test]
fn a_harm_stops_a_change_that_also_has_a_doubt() {
    let gate = || doubting("rough", &["NodePool/main"]);
    for (waivers, outcome) in [
        (&[][..], "stopped"),
        (&["untested-field"], "stopped"),
        (&["outage"], "not-tested"),
        (&["outage:Deployment/shop/web", "untested-field:NodePool/main"], "passed"),
        (&["outage:deployment/web", "untested-field:NodePool/other"], "not-tested"),
        (&["outage:Deployment/other/web", "untested-field"], "stopped"),
    ] {
        let summary = judged(&[today(1), rough()], accepting(gate(), waivers));
        assert_eq!(outcomes(&summary), json!([["rough", outcome]]), "{waivers:?}");
        assert_eq!(summary.verdict == Verdict::Passed, outcome == "passed", "{waivers:?}");
    }
}

#[test]
fn a_waiver_covers_only_its_object_and_is_shown() {
    let names = ["Deployment/a/api", "Deployment/a/web", "Deployment/b/web"];
    let homeless = names.iter().map(|name| (name.to_string(), "Why.".to_owned())).collect();
    let gate = Gate { unhostable: [("narrow".to_owned(), homeless)].into(), ..Gate::default() };
    let waivers = ["unhostable:Deployment/api", "unhostable:Deployment/web", "loop"];
    let scripts = [today(1), measured(settled("narrow", 1), |_| {})];
    let summary = judged(&scripts, accepting(gate, &waivers));
    assert_eq!(harms(&summary), [(HarmKind::Unhostable, names[1..].to_vec())]);
    let written = &serde_json::to_value(&summary).unwrap()["whatif"];
    assert_eq!(written["answers"][0]["waived"]["harms"][0]["workloads"], json!({names[0]: 1}));
    assert_eq!(written["unusedWaivers"], json!(waivers[1..]));
    let said = terminal::render_alone(&summary, 400, false);
    assert!(said.contains("Waived as `unhostable`: Neither a pool"), "{said}");
    assert!(said.contains("`--accept loop` waived nothing."), "{said}");
}

#[test]
fn a_waived_cost_passes_and_is_not_called_harmless() {
    let scripts = [today(1), replaced("dear", 1, 7.2, ONE_BY_ONE)];
    let summary = judged(&scripts, accepting(limit("10%"), &["cost"]));
    let said = terminal::render_alone(&summary, 400, false);
    assert_eq!(summary.verdict, Verdict::Passed);
    assert!(said.contains("dear: passed with a waiver") && !said.contains("No change"), "{said}");
}

#[test]
fn the_cost_of_a_plain_rollout_does_not_gate_and_the_answer_says_so() {
    let scripts = [today(1), replaced("dear", 1, 7.2, ONE_BY_ONE)];
    assert_eq!(judged(&scripts, limit("10%")).verdict, Verdict::Failed);
    let summary = judged(&scripts, Gate { plain_rollouts: ["dear".into()].into(), ..limit("10%") });
    assert_eq!(summary.verdict, Verdict::Passed);
    let said = terminal::render_alone(&summary, 400, false);
    assert!(said.contains("the gate does not count it"), "{said}");
}

#[test]
fn a_malformed_waiver_is_refused_with_what_is_allowed() {
    let refusal = |text: &str| text.parse::<Waiver>().unwrap_err().to_string();
    let misspelt = refusal("outgae:Deployment/web");
    assert!(misspelt.contains("did you mean `outage`") && misspelt.contains("untested-field"));
    for object in ["outage:", "outage:web", "outage:Deployment//web", "outage:a/b/c/d"] {
        assert!(refusal(object).contains("Kind/namespace/name"), "{object}");
    }
}

#[test]
fn a_summary_from_before_outcomes_gets_the_right_ones() {
    let scripts = [today(1), measured(settled("idle", 1), |_| {}), rough()];
    let stored = stored(&scripts, Gate::default(), ExpectMode::File);
    let mut older = serde_json::to_value(publish(&stored.path).unwrap()).unwrap();
    older["whatif"].as_object_mut().unwrap().retain(|key, _| key != "unusedWaivers");
    for answer in older["whatif"]["answers"].as_array_mut().unwrap() {
        let known = ["variant", "today", "harms", "differences"];
        answer.as_object_mut().unwrap().retain(|key, _| known.contains(&key.as_str()));
    }
    stored.write("summary.json", &older.to_string());
    std::fs::remove_file(stored.path.join("batch.json")).unwrap();
    let summary = RunFolder::stored_summary(&stored.path).unwrap();
    assert_eq!(outcomes(&summary), json!([["rough", "stopped"], ["idle", "passed"]]));
}
