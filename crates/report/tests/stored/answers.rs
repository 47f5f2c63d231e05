//! What a report says first, and which figures it shows.

use churnlab_journal::Header;
use churnlab_plan::{Condition, Coordinate, Op, Operand, Subject};
use churnlab_report::{publish, terminal};

use crate::Stored;
use crate::script::Script;

fn at_least_one(metric: &str) -> Vec<Condition> {
    vec![Condition {
        subject: Subject::Metric(metric.to_owned()),
        op: Op::AtLeast,
        operand: Operand::Number(1.0),
    }]
}

/// One pod, which either loops or runs.
fn run(loops: bool, edit: impl FnOnce(&mut Header)) -> Script {
    let mut script = Script::with(edit);
    script.create("web", "Deployment/web", "memory=3Gi");
    if loops {
        script.boot("a", "small", "memory=3Gi").boot("b", "small", "memory=3Gi").wait(400);
    } else {
        script.boot("a", "large", "memory=3Gi").start("web", "a").wait(400);
    }
    script
}

fn printed(scripts: &[Script]) -> String {
    terminal::render(&Stored::scripted(scripts).summary(), 1000, false)
}

#[test]
fn only_a_pass_with_nothing_amiss_looks_healthy() {
    for (loops, has_symptom, is_judged, standing) in [
        (false, true, true, "passed"),
        (true, true, true, "reproduced as expected"),
        (true, false, true, "as expected, with findings"),
        (false, true, false, "nothing was expected"),
    ] {
        let script = run(loops, |header| {
            header.criteria.symptom =
                if has_symptom { at_least_one("nodes.wasted") } else { Vec::new() };
            header.criteria.expect =
                if is_judged { at_least_one("nodes.launched") } else { Vec::new() };
        });
        let coloured = terminal::render(&Stored::scripted(&[script]).summary(), 1000, true);
        assert!(coloured.lines().next().unwrap().contains(&format!(": {standing}")), "{coloured}");
        assert_eq!(coloured.contains("\u{1b}[32m"), standing == "passed", "{coloured}");
    }
}

#[test]
fn the_longest_wait_is_not_put_down_to_a_variant_with_a_shorter_one() {
    let named = |name: &str| run(true, |header| header.variant = name.to_owned());
    let mut slower = named("slower");
    slower.wait(600);
    let text = printed(&[named("slow"), slower]);
    let sentence = "A pod waited for up to 17m42s in slower, and for 5m or more in slow.";
    assert!(text.lines().nth(1).unwrap().ends_with(sentence), "{text}");
}

#[test]
fn a_long_wait_is_in_the_answer_and_no_row_is_all_zeros() {
    let text = printed(&[run(true, |_| {})]);
    assert!(text.lines().nth(1).unwrap().ends_with("A pod waited for up to 7m42s."), "{text}");
    assert!(
        !text.contains("pods running") && !text.contains("cpu claimed") && !text.contains(" 0\n"),
        "{text}"
    );
    assert!(
        text.lines().any(|line| line.starts_with("cost ") && line.ends_with(" units")),
        "{text}"
    );
}

#[test]
fn jobs_are_counted_and_not_the_pods_that_are_left_of_them() {
    let [mut gone, mut kept] =
        ["gone", "kept"].map(|name| run(false, |header| header.variant = name.to_owned()));
    gone.end_job("report", None);
    kept.finish("web").end_job("report", None);
    let stored = Stored::scripted(&[gone, kept]);
    publish(&stored.path).unwrap();
    let page = stored.read("report.html");
    assert!(
        page.contains("jobs succeeded")
            && !page.contains("pods succeeded")
            && !page.contains("pods.succeeded")
    );
}

#[test]
fn a_matrix_is_a_grid_and_its_cures_name_only_what_differs() {
    let cell = |figures: &str, pool: &str| {
        run(figures == "raw" && pool == "any", |header| {
            let entry = |axis: &str, name: &str| Coordinate {
                axis: axis.into(),
                name: name.into(),
                description: Some(format!("Use {name}.")),
            };
            header.coordinates = vec![entry("figures", figures), entry("pool", pool)];
            (header.variant, header.criteria.symptom) =
                (format!("{figures}-{pool}"), at_least_one("nodes.wasted"));
        })
    };
    let text = printed(&[
        cell("raw", "any"),
        cell("raw", "large"),
        cell("true", "any"),
        cell("true", "large"),
    ]);
    let lines =
        Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")));
    for line in [
        "Each row is a `figures`, and each column a `pool`.",
        "any large",
        "raw symptom, 2 launched no symptom, 1 launched",
        "- pool large: Use large.",
        "- raw-large: Use large. Compared with raw-any, `nodes.wasted` goes from 2 to 0.",
    ] {
        assert!(lines.iter().any(|it| it == line), "no `{line}` in {text}");
    }
}
