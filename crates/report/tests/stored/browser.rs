//! The page as its readers use it.

use std::path::PathBuf;

use churnlab_journal::{Event, KubernetesEvent};

use crate::Stored;
use crate::chromium::Chromium;
use crate::script::Script;

const LANE: &str = "#run-1 .lane";
const PANEL: &str = "#panel";

fn page(stored: &Stored) -> PathBuf {
    churnlab_report::publish(&stored.path).unwrap();
    stored.path.join("report.html")
}

/// 60 nodes with a pod and a step each, a claim that the cloud refused, a fixed node, and more Events than the page lists.
fn crowded() -> Stored {
    let mut script = Script::new();
    for nth in 0..60 {
        let (node, pod) = (format!("node-{nth:02}"), format!("web-{nth:02}"));
        script.step(&format!("scale Deployment/web to {nth}")).create(
            &pod,
            "Deployment/web",
            "cpu=3",
        );
        script.boot(&node, "large", "cpu=3").start(&pod, &node);
        for round in 0..30 {
            let (kind, name, message) = ("Pod".into(), pod.clone(), format!("round {round}"));
            script.push(Event::Kubernetes(KubernetesEvent {
                kind,
                name,
                message,
                ..Default::default()
            }));
        }
    }
    let [claim, pool, reason] = ["unlucky", "pool", "the quota is used up"].map(str::to_owned);
    script
        .claim("unlucky", |_| {})
        .push(Event::LaunchFailed { claim, pool, reason })
        .push(Event::ClaimGone { name: "unlucky".into() });
    script.create("<b>old</b>", "Deployment/old", "").start("<b>old</b>", "metal").wait(10);
    Stored::scripted(&[script])
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in {text}"));
}

#[test]
#[ignore = "needs chromium on PATH"]
fn a_node_is_chosen_by_mouse_or_keyboard_and_the_address_holds_it() {
    let stored = Stored::new();
    let mut browser = Chromium::desktop(&page(&stored));
    browser.screenshot("answer");
    let names = Vec::from_iter(
        browser.texts(LANE).iter().map(|it| it.split(' ').next().unwrap().to_owned()),
    );
    assert!(names.len() > 3 && names.iter().all(|it| it.starts_with("workers-")), "{names:?}");
    assert_eq!(browser.text(PANEL), "");

    browser.click(LANE);
    assert_has(
        &browser.text(PANEL),
        &[&names[0], "Why was it launched?", "actual: 2 CPU, 2Gi allocatable", "Its pods"],
    );
    browser.screenshot("panel");
    browser.press("Escape");
    assert_eq!(browser.text(PANEL), "");
    ["ArrowDown", "Tab", "Enter"].into_iter().for_each(|key| browser.press(key));
    assert_eq!(browser.text("#panel-title"), names[2]);
    assert_has(browser.value("location.hash").as_str().unwrap(), &["variant=loop", &names[2]]);

    browser.click("nav a[href='#metrics']");
    browser.reload();
    assert_eq!(browser.text("#panel-title"), names[2]);
    browser.back();
    assert_eq!(browser.text(PANEL), "");
    browser.back();
    assert_eq!(browser.text("#panel-title"), names[0]);
}

#[test]
#[ignore = "needs chromium on PATH"]
fn the_filters_and_the_page_agree_after_back() {
    let stored = Stored::new();
    let mut browser = Chromium::desktop(&page(&stored));
    let state = |browser: &mut Chromium| {
        browser.value("[shown('input').map((it) => it.type == 'checkbox' ? it.checked : it.value), shown('select').map((it) => it.value), shown('.log li').length, shown('.lane').length]")
    };
    let mut states = vec![state(&mut browser)];
    browser.type_in("[name=find]", "large");
    assert_eq!(browser.texts(".lane").len(), 1);
    states.push(state(&mut browser));
    browser.click("[name=warnings]");
    states.push(state(&mut browser));
    browser.click(".lane");
    states.push(state(&mut browser));
    let claim = browser.text("#panel-title");
    browser.click("#panel-body > button");
    let lines = browser.texts(".log li");
    assert!(!lines.is_empty() && lines.iter().all(|line| line.contains(&claim)), "{lines:?}");
    assert_ne!(states[1][2], states[2][2]);
    for earlier in states.into_iter().rev() {
        browser.back();
        assert_eq!(state(&mut browser), earlier);
    }
}

#[test]
#[ignore = "needs chromium on PATH"]
fn a_hover_card_never_outlives_what_it_is_about() {
    let stored = Stored::new();
    let mut browser = Chromium::desktop(&page(&stored));
    let ways: [fn(&mut Chromium); 4] = [
        |it| drop(it.value("scrollBy(0, 700)")),
        |it| it.press("Tab"),
        |it| it.hover("#timeline h2"),
        |it| it.click(LANE),
    ];
    for (nth, way) in ways.into_iter().enumerate() {
        browser.hover(LANE);
        assert_has(&browser.text("#tip"), &["in pool workers"]);
        way(&mut browser);
        assert_eq!(browser.text("#tip"), "", "way {nth}");
    }
    browser.hover(".series svg");
    assert_has(&browser.text("#tip"), &["live nodes: ", "pending pods: 1"]);
    let background = "getComputedStyle(document.body).backgroundColor";
    let light = browser.value(background);
    browser.click("#theme");
    assert_ne!(browser.value(background), light);
}

#[test]
#[ignore = "needs chromium on PATH"]
fn in_a_crowded_run_every_step_refusal_and_pod_can_be_found() {
    let stored = crowded();
    let mut browser = Chromium::desktop(&page(&stored));
    let mut steps = Vec::new();
    for nth in 1..=browser.texts(".markers button").len() {
        browser.click(&format!(".markers button:nth-of-type({nth})"));
        steps.extend(browser.texts("#panel li"));
    }
    assert!(steps.len() == 60 && steps[59].ends_with("scale Deployment/web to 59"), "{steps:?}");
    browser.screenshot("crowded");
    assert_eq!(browser.texts(LANE).len(), 40);
    browser.click(".more");
    assert_eq!(browser.texts(LANE).len(), 61);

    browser.type_in("[name=find]", "refused");
    assert_eq!(browser.texts(LANE), ["unlucky refused"]);
    browser.click(LANE);
    assert_has(&browser.text(PANEL), &["the quota is used up", "No pod was ever placed on it."]);

    browser.type_in("[name=text]", "web-59");
    assert_eq!(browser.texts(".log li"), [""; 0], "its events are past the cap");
    browser.click("#pods-of-events button");
    assert_has(&browser.text(PANEL), &["node-59", "/web-59", "running at the end"]);
    browser.screenshot("pod");
    browser.click(".fixed button");
    assert_has(&browser.text(PANEL), &["No NodeClaim owns this node", "<b>old</b>"]);
}

#[test]
#[ignore = "needs chromium on PATH"]
fn failed_invalid_and_repeated_runs_can_be_read_on_a_phone() {
    let repeated = Stored::of(&[
        ("loop/1", "loop"),
        ("loop/2", "loop"),
        ("cured/1", "cured"),
        ("cured/2", "cured"),
    ]);
    let failed = Stored::of(&[("loop/1", "cured"), ("cured/1", "cured")]);
    let invalid = Stored::of(&[("cut/1", "loop"), ("lost/1", "loop")]).replacing(
        "cut/1/events.jsonl",
        r#""event":"closed"}"#,
        "\"ev",
    );
    invalid.write("lost/1/events.jsonl", "");
    for (name, stored, standing, said) in [
        ("repeated", repeated, "reproduced as expected", "Run 1 of 2 is drawn."),
        ("failed", failed, "failed", "expected nodes.launched < variants.loop"),
        ("invalid", invalid, "invalid", "It left no journal."),
    ] {
        let mut browser = Chromium::phone(&page(&stored));
        browser.screenshot(name);
        assert_eq!(
            (browser.text("h1 .badge"), browser.text("h1 .good")),
            (standing.to_owned(), String::new())
        );
        assert_has(&browser.text("main"), &[said]);
        for (what, culprits) in [
            (
                "wider than the phone",
                "shown('html, .cards td, .cards th, .scroll, .lane').filter((it) => it.scrollWidth > 375 && !it.matches('.scroll') || it.getBoundingClientRect().right > 375)",
            ),
            (
                "without rows",
                "[...document.querySelectorAll('tbody')].filter((it) => !it.rows.length)",
            ),
            (
                "zero throughout",
                "[...document.querySelectorAll('.figures tbody tr')].filter((it) => [...it.cells].slice(1).every((cell) => parseFloat(cell.textContent) === 0))",
            ),
            (
                "without a tooltip",
                "shown('.figures tbody td, td.number').filter((it) => !it.title)",
            ),
        ] {
            assert_eq!(
                browser
                    .value(&format!("{culprits}.map((it) => it.outerHTML.slice(0, 200)).join()")),
                "",
                "{name}: {what}"
            );
        }
        browser.value("document.querySelector('#variants').scrollIntoView()");
        browser.screenshot(&format!("{name}-variants"));
        browser.tap(LANE);
        assert_has(&browser.text(PANEL), &["Why was it launched?"]);
        assert_eq!(browser.text("#tip"), "");
        browser.screenshot(&format!("{name}-panel"));
        browser.tap("#close");
        assert_eq!(browser.text(PANEL), "");
    }
}
