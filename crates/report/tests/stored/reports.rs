use std::path::Path;

use churnlab_report::{Comparison, RunFolder, publish, store, terminal};
use churnlab_results::{Summary, Verdict};

use crate::{FIXTURE, Stored};

const LOOP: &str = "loop/1/events.jsonl";

fn on_one_line(summary: &Summary) -> String {
    terminal::render(summary, 1000, false)
}

#[test]
fn the_first_format_still_opens_and_means_the_same() {
    let then: Summary = serde_json::from_str(include_str!("format-1/summary.json")).unwrap();
    let now = RunFolder::open(Path::new(FIXTURE)).unwrap().summary();
    assert_eq!((now.verdict, now.variants.len()), (Verdict::Passed, 2));
    for (then, now) in then.variants.iter().zip(&now.variants) {
        assert_eq!(then.reproduced(), now.reproduced());
        for (name, value) in then.runs[0].metrics.iter() {
            assert_eq!(now.runs[0].metrics.get(name), Some(value), "{name}");
        }
    }
}

#[test]
fn every_report_is_written() {
    let stored = Stored::new();
    let summary = publish(&stored.path).unwrap();
    assert_eq!(RunFolder::stored_summary(&stored.path).unwrap(), summary);
    insta::assert_snapshot!("markdown", stored.read("report.md"));
    insta::assert_snapshot!("csv", stored.read("nodeclaims.csv"));
    let (html, claims) =
        (stored.read("report.html"), stored.read("nodeclaims.csv").lines().count() - 1);
    assert_eq!(html.matches("data-claim=").count(), claims);
    assert!(html.find("Diagnosis").unwrap() < html.find("<table").unwrap());
    assert!(!html.contains(" src=") && !html.contains(stored.root.path().to_str().unwrap()));
}

#[test]
fn failures_and_invalid_runs_are_explained() {
    let stored = Stored::of(&[
        ("loop/1", "cured"),
        ("cured/1", "cured"),
        ("cut/1", "loop"),
        ("lost/1", "loop"),
    ]);
    let stored = stored.replacing("cut/1/events.jsonl", r#""event":"closed"}"#, "\"ev");
    stored.write("lost/1/events.jsonl", "");
    assert_eq!(publish(&stored.path).unwrap().verdict, Verdict::Invalid);
    insta::assert_snapshot!("terminal", terminal::render(&stored.summary(), 100, false));
    insta::assert_snapshot!("junit", stored.read("junit.xml"));
}

#[test]
fn many_variants_keep_within_the_width() {
    let names: Vec<_> = (1..=9).map(|n| format!("small-pod-patched-ghost-{n}/1")).collect();
    let summary =
        Stored::of(&names.iter().map(|name| (name.as_str(), "loop")).collect::<Vec<_>>()).summary();
    for (width, tables) in [(150, 1), (60, 3)] {
        let text = terminal::render(&summary, width, false);
        assert_eq!(text.matches("\nverdict").count(), tables, "{text}");
        let mut table = text.lines().filter(|line| !line.contains(" of lab time; "));
        assert!(table.all(|line| line.len() <= width), "{text}");
    }
}

#[test]
fn users_text_stays_text() {
    let hostile = r"=1+<script>alert(1)</script>|[x](y)\u001b[2J\u0000]]>";
    let stored = Stored::new()
        .replacing(LOOP, "A pod fits", hostile)
        .replacing(LOOP, r#""worker""#, &format!(r#""{hostile}""#))
        .replacing(LOOP, r#""variant":"loop""#, &format!(r#""variant":"{hostile}""#))
        .replacing(LOOP, r#""links":[]"#, r#""links":["javascript:alert(1)"]"#)
        .replacing("cured/1/events.jsonl", r#""links":[]"#, r#""links":["javascript:alert(1)"]"#);
    let summary = publish(&stored.path).unwrap();
    let outputs = [
        stored.read("report.md"),
        stored.read("junit.xml"),
        stored.read("nodeclaims.csv"),
        on_one_line(&summary),
    ];
    for text in &outputs {
        assert!(text.contains("alert(1)") && !text.contains(['\u{1b}', '\0']), "{text}");
    }
    let [markdown, junit, csv, _] = outputs;
    let html = stored.read("report.html");
    assert_eq!(html.matches("<script").count(), 1);
    assert!(html.contains("javascript:") && !html.contains("href=\"javascript:"));
    assert!(
        markdown.contains(r"\<script\>alert(1)\</script\>\|\[x\](y)")
            && !markdown.contains("<script>")
    );
    assert!(!junit.contains("<script"));
    assert!(csv.contains("\n'=1+") && !csv.contains("\n="));
}

#[test]
fn a_difference_needs_four_runs_a_side() {
    for (runs, verdict) in [(3, "(cannot tell with 3 runs)"), (4, "(95% interval -")] {
        let names = ["loop", "cured"].map(|v| (1..=runs).map(move |n| (format!("{v}/{n}"), v)));
        let names: Vec<_> = names.into_iter().flatten().collect();
        let stored =
            Stored::of(&names.iter().map(|(name, v)| (name.as_str(), *v)).collect::<Vec<_>>());
        let text = on_one_line(&stored.summary());
        let line = text
            .lines()
            .find(|line| line.contains("cured against loop: nodes.launched -"))
            .unwrap();
        assert!(line.contains(verdict) && text.contains(&format!("{runs} of {runs}")), "{text}");
    }
}

#[test]
fn two_runs_are_compared_by_variant() {
    let later = Stored::of(&[("loop/1", "cured"), ("cured/1", "cured"), ("new/1", "loop")]);
    let comparison = Comparison::new(&Stored::new().summary(), &later.summary());
    insta::assert_snapshot!("comparison", comparison.render(100, false));
}

#[test]
fn a_comparison_covers_phases_and_variables() {
    let side = |source, size: &str| {
        let stored = Stored::of(&[("loop/1", source)]);
        let stored = stored.replacing(
            LOOP,
            r#""event":"began""#,
            "\"event\":\"phase\",\"name\":\"up\"}\n{\"at\":0,\"event\":\"began\"",
        );
        let mut summary = stored.summary();
        summary.variants[0].vars.insert("SIZE".to_owned(), size.into());
        summary
    };
    let text = Comparison::new(&side("loop", "big"), &side("cured", "tiny")).render(100, false);
    assert!(text.contains("phase.up.nodes.launched") && text.contains("tiny"), "{text}");
}

#[test]
fn a_name_stands_for_the_newest_run() {
    let stored = Stored::new();
    stored.write("../2/batch.json", "{}");
    let (results, newest) = (stored.root.path(), stored.path.with_file_name("2"));
    assert_eq!(store::one(results, Path::new("short-loop")).unwrap(), newest);
    assert_eq!(store::one(results, Path::new("short-loop/1")).unwrap(), stored.path);
    assert_eq!(store::one(results, &stored.path.join("batch.json")).unwrap(), stored.path);
    assert!(store::one(results, Path::new("other")).is_err());

    stored.write("../../notes.txt", "");
    assert!(store::newest(results, &results.join("notes.txt")).is_err());
    stored.write("../../bisect/short-loop/3/batch.json", "{}");
    stored.write("../../sweep/4/batch.json", "{}");
    let scenario_named_sweep = results.join("sweep/4");
    assert_eq!(store::newest(results, results).unwrap(), [newest, scenario_named_sweep]);
}

#[test]
fn a_change_that_loops_under_other_variables_is_only_a_partial_cure() {
    let mut summary =
        Stored::of(&[("loop/1", "loop"), ("ghost/1", "cured"), ("small/1", "loop")]).summary();
    summary.variants[1].change = "ghost".into();
    summary.variants[2].vars.insert("SIZE".into(), "1Gi".into());
    let text = on_one_line(&summary);
    assert!(text.contains("\nCures\n  - ghost: ") && !text.contains("Partial"), "{text}");

    summary.variants[2].change = "ghost".into();
    let text = on_one_line(&summary);
    assert!(text.contains("\nPartial cures\n  - ghost: ") && !text.contains("Cures"), "{text}");
    assert!(text.contains("the symptom shows in small (SIZE = 1Gi)."), "{text}");
}

#[test]
fn a_cure_owns_up_to_the_pods_that_it_leaves_pending() {
    let mut summary = Stored::of(&[("loop/1", "loop"), ("gives-up/1", "cured")]).summary();
    assert!(!on_one_line(&summary).contains("It leaves"));
    summary.variants[1].runs[0].metrics = summary.variants[0].runs[0].metrics.clone();
    assert!(on_one_line(&summary).contains(" It leaves 1 pod pending."));
}
