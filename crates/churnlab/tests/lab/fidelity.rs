//! Fast-forward gives the answers that real time gives. `cargo xtask fidelity` is the long form.

use crate::support::{Lab, scenario};
use churnlab_journal::{ClaimState, Entry, Event, PodPhase, PodState};

const TOLERANCE_SECONDS: f64 = 2.0;

fn journal(lab: &Lab) -> Vec<Entry> {
    let text =
        std::fs::read_to_string(lab.run_folders().pop().unwrap().join("default/1/events.jsonl"))
            .unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn first(journal: &[Entry], is_it: impl Fn(&Event) -> bool) -> f64 {
    journal.iter().find(|entry| is_it(&entry.event)).expect("it happened").at as f64 / 1000.0
}

#[test]
fn known_timers_land_on_time() {
    let lab = Lab::new();
    lab.run(&[&scenario("timers.yaml"), "--clock", "fast"]).exits(0);
    let journal = journal(&lab);
    let claim = |pool: &str, test: fn(&ClaimState) -> bool| {
        first(
            &journal,
            |event| matches!(event, Event::Claim(claim) if claim.pool == pool && test(claim)),
        )
    };
    let pod = |name: &str, test: fn(&PodState) -> bool| {
        first(
            &journal,
            |event| matches!(event, Event::Pod(pod) if pod.name.starts_with(name) && test(pod)),
        )
    };
    let origin = journal.iter().find_map(|entry| {
        let Event::Date { date } = &entry.event else { return None };
        Some(
            date.parse::<jiff::Timestamp>().unwrap().as_duration().as_secs_f64()
                - entry.at as f64 / 1000.0,
        )
    });
    let origin = origin.unwrap();
    let is_consolidatable = |claim: &ClaimState| {
        claim.conditions.get("Consolidatable").is_some_and(|it| it.status == "True")
    };

    let timers = [
        ("Job deadline", 317.0, pod("deadline", |pod| pod.deleting) - pod("deadline", |_| true)),
        ("CronJob", 0.0, (origin + pod("cron", |_| true)) % 300.0),
        (
            "consolidateAfter",
            180.0,
            claim("emptied", is_consolidatable)
                - pod("brief", |pod| pod.phase == PodPhase::Succeeded),
        ),
        (
            "expireAfter",
            420.0,
            claim("expiring", |claim| claim.deleting) - claim("expiring", |_| true),
        ),
        (
            "registration limit",
            900.0,
            claim("unregistered", |claim| claim.deleting) - claim("unregistered", |_| true),
        ),
    ];
    for (timer, due, took) in timers {
        println!("{timer}: {:+.2} s", took - due);
        assert!(
            (took - due).abs() <= TOLERANCE_SECONDS,
            "{timer} was due after {due} s, and took {took} s"
        );
    }
}

#[test]
fn the_real_clock_gives_the_same_run() {
    let lab = Lab::new();
    let [fast, real] = ["fast", "real"].map(|clock| {
        let run =
            lab.run(&[&scenario("one-pod.yaml"), "--clock", clock]).exits(0).run_of("default");
        assert_eq!(run["clock"], clock);
        let journal = journal(&lab);
        let began = first(&journal, |event| matches!(event, Event::Began { .. }));
        // What follows depends on the scheduler's back-off, which differs from run to run on either clock.
        first(&journal, |event| matches!(event, Event::Node(node) if node.ready)) - began
    });
    assert!(
        (fast - real).abs() <= TOLERANCE_SECONDS,
        "the node was Ready after {fast} s fast, and {real} s in real time"
    );
}
