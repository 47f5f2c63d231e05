use std::path::Path;

use churnlab_documents::{Error, MemoryFiles, to_yaml};
use churnlab_plan::{Action, Plan, Scenario};
use churnlab_scenario::{Overrides, load_from};
use serde_json::json;

use crate::{CLOUD, HEAD, load_bytes, loaded};

const CLEAN: &str = "time,Deployment/shop/web,StatefulSet/shop/db
2026-03-17 08:00,2,1
2026-03-17 08:05,5,1
2026-03-17 08:10,5,3
2026-03-17 08:15,5,3
";
/// The first time of [`CLEAN`].
const EPOCH: u64 = 1_773_734_400;

fn load(recording: impl AsRef<[u8]>, more: &str) -> Result<Scenario, Error> {
    let workload = |kind, namespace, name| json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name, "namespace": namespace}, "spec": {}});
    let setup = json!([
        workload("Deployment", "shop", "web"),
        workload("StatefulSet", "shop", "db"),
        workload("Deployment", "shop", "twin"),
        workload("Deployment", "other", "twin"),
    ]);
    let scenario = format!("{HEAD}{CLOUD}setup: {setup}\nsteps: [replay: load.csv]\n{more}");
    let files = [("test.yaml", scenario.as_bytes()), ("load.csv", recording.as_ref())];
    load_from(&MemoryFiles::from_iter(files), Path::new("test.yaml"), &Overrides::default())
}

fn plan(recording: impl AsRef<[u8]>) -> Plan {
    loaded(load(recording, "")).plans.remove(0)
}

/// The start, and each round in words.
fn story(plan: &Plan) -> Vec<String> {
    let Action::Repeat(rounds) = &plan.steps[0].action else { panic!("{:?}", plan.steps) };
    let rounds = rounds.iter().map(|round| {
        let steps = Vec::from_iter(round.steps.iter().map(|step| step.action.describe()));
        format!("{}: {}", round.offset.as_secs(), steps.join(", "))
    });
    [plan.start_time().to_string()].into_iter().chain(rounds).collect()
}

/// [`CLEAN`] with other times and another heading.
fn table(heading: &str, time: impl Fn(u64) -> String) -> String {
    let rows = [(0, "2,1"), (5, "5,1"), (10, "5,3"), (15, "5,3")];
    rows.iter().fold(format!("{heading}\n"), |text, (minute, counts)| {
        format!("{text}{},{counts}\n", time(*minute))
    })
}

#[test]
fn a_recording_scales_what_changes_and_sets_the_start() {
    assert_eq!(
        story(&plan(CLEAN)),
        [
            "2026-03-17T08:00:00Z",
            "0: scale Deployment/shop/web to 2, scale StatefulSet/shop/db to 1",
            "300: scale Deployment/shop/web to 5",
            "600: scale StatefulSet/shop/db to 3",
            "900: ",
        ]
    );
    let own = loaded(load(CLEAN, "start: 2026-01-05 10:00")).plans.remove(0);
    assert_eq!(story(&own)[0], "2026-01-05T10:00:00Z");
    assert!(own.notices[0].contains("not at the recording's first time"), "{:?}", own.notices);
}

#[test]
fn every_way_of_saving_it_gives_the_same_plan() {
    let usual = "time,Deployment/shop/web,StatefulSet/shop/db";
    let times = |time: fn(u64) -> String| table(usual, time);
    let headed = |heading| table(heading, |it| format!("2026-03-17 08:{it:02}:00"));
    let mut newest_first = Vec::from_iter(CLEAN.lines());
    newest_first[1..].reverse();
    let series = |labels: serde_json::Value, samples: &[(u64, &str)]| {
        let values = Vec::from_iter(
            samples.iter().map(|(minute, count)| json!([EPOCH + minute * 60, count])),
        );
        json!({"metric": labels, "values": values})
    };
    let results = json!([
        series(
            json!({"deployment": "web", "namespace": "shop", "instance": "a"}),
            &[(0, "2"), (5, "4")]
        ),
        series(
            json!({"deployment": "web", "namespace": "shop", "instance": "b"}),
            &[(5, "5"), (15, "5")]
        ),
        series(
            json!({"statefulset": "db", "namespace": "monitoring", "exported_namespace": "shop"}),
            &[(0, "1"), (5, "NaN"), (10, "3")]
        ),
    ]);
    let forms = [
        format!("\u{feff}sep=;\r\nReplicas, March;;\r\n;;\r\n{};;\r\n", CLEAN.replace(',', ";").replace('\n', "\r\n")),
        CLEAN.replace(',', "\t").replace("\t5", "\t5,0"),
        CLEAN.replace(",5,3\n2", ",,3.000\n2").replace(",1\n", ",1.000\n").replace(",3\n", ",null\n"),
        newest_first.join("\n"),
        times(|it| format!("2026-03-17T09:{it:02}:00+01:00")),
        times(|it| format!("2026-03-17 08:{it:02}:00.000 UTC")),
        times(|it| format!("3/17/26 8:{it:02} AM")),
        times(|it| format!("17/03/2026 08:{it:02}")),
        times(|it| format!("17.03.2026 08:{it:02}:00")),
        times(|it| format!("17-Mar-26 08:{it:02}")),
        times(|it| format!("\"March 17, 2026 8:{it:02} AM\"")),
        CLEAN.to_uppercase(),
        times(|it| (EPOCH + it * 60).to_string()),
        times(|it| ((EPOCH + it * 60) * 1000).to_string()),
        times(|it| format!("{:.8}", 46098.0 + (480 + it) as f64 / 1440.0)),
        table(",Date,Time (UTC),deployment/web,shop/db", |it| format!("{it},2026-03-17,08:{it:02}")),
        headed(r#""Time","web","db""#),
        headed(r#""Time","{deployment=""web"", namespace=""shop""}","kube_statefulset_replicas{namespace=""shop"",statefulset=""db""}""#),
        "Series;Time;Value\nshop/web;2026-03-17T08:00:00Z;2\nshop/web;2026-03-17T08:05:00Z;5\nshop/db;2026-03-17T08:00:00Z;1\nshop/db;2026-03-17T08:10:00Z;3\nshop/db;2026-03-17T08:15:00Z;3\n".to_owned(),
        json!({"status": "success", "data": {"resultType": "matrix", "result": results}}).to_string(),
        format!("{results:#}"),
    ];
    let clean = story(&plan(CLEAN));
    for form in &forms {
        assert_eq!(story(&plan(form)), clean, "{form}");
    }
    let utf16 =
        Vec::from_iter(format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(loaded(load(utf16, "")).identity.hash, loaded(load(&forms[0], "")).identity.hash);
}

#[test]
fn the_next_day_shows_which_is_the_month() {
    for (first, second) in [("03/04/2026", "04/04/2026"), ("4/3/2026", "4/4/2026")] {
        let recording = format!("time,web\n{first} 23:00,1\n{second} 01:00,2");
        let story = story(&plan(recording));
        assert_eq!(
            [&story[0], &story[2]],
            ["2026-04-03T23:00:00Z", "7200: scale Deployment/shop/web to 2"]
        );
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let with = |from: &str, to: &str| CLEAN.replacen(from, to, 1);
    for (recording, place, words) in [
        (with(",5,1", ",five,1"), "load.csv:3:", "`five` is not a replica count"),
        (with(",5,1", ",-5,1"), "load.csv:3:", "`-5` is not a replica count"),
        (with(",5,1", ",2.5,1"), "load.csv:3:", "not a whole number"),
        (with(",5,1", ",\"1,200\",1"), "load.csv:3:", "decimals or thousands"),
        (with(",5,1", ",5"), "load.csv:3:", "ends before `StatefulSet/shop/db`"),
        (with(",5,1", ",5,1,7"), "load.csv:3:", "no heading"),
        (with("08:10", "07:10"), "load.csv:4:", "out of order"),
        (with("08:10", "08:05"), "load.csv:4:", "this time too"),
        (with("08:10", "28:10"), "load.csv:4:", "is not a time"),
        (with("2026-03-17 08:10", "\n\n1.77E+12"), "load.csv:6:", "is not a time"),
        (CLEAN.replace("2026-03-17", "03/04/2026"), "load.csv:2:", "the day or the month first"),
        (with("shop/web", "shop/wbe"), "load.csv:1:", "did you mean `Deployment/shop/web`?"),
        (
            with("Deployment/shop/web", "DaemonSet/shop/web"),
            "load.csv:1:",
            "names no workload that can be scaled",
        ),
        (
            with("Deployment/shop/web", "twin"),
            "load.csv:1:",
            "Deployment/other/twin or Deployment/shop/twin",
        ),
        (
            with("Deployment/shop/web", "db"),
            "load.csv:1:",
            "two columns are for `StatefulSet/shop/db`",
        ),
        (with("time,", "hour,"), "load.csv:1:", "no row has `time`"),
        ("time,web\n".to_owned(), "load.csv:1:", "no replica count"),
        (with("2026-03-17 08:15", "2026-05-17 08:15"), "test.yaml:", "over the limit of 720h"),
        (
            r#"{"status":"error","error":"too many points"}"#.to_owned(),
            "load.csv:1:",
            "too many points",
        ),
        (
            r#"{"data":{"result":[{"metric":{},"value":[1,"1"]}]}}"#.to_owned(),
            "load.csv:1:",
            "instant query",
        ),
        (
            r#"{"data":{"result":[{"metric":{},"values":[]}]}}"#.to_owned(),
            "load.csv:1:",
            "name no workload",
        ),
    ] {
        let error = load(&recording, "").err().unwrap_or_else(|| panic!("{recording}")).to_string();
        assert!(error.starts_with(place) && error.contains(words), "{words}: {error}");
    }
}

#[test]
fn too_many_series_are_refused_in_every_form() {
    let many = |each: &dyn Fn(usize) -> String| String::from_iter((0..50_001).map(each));
    let answers = many(&|n| format!(r#",{{"metric":{{"deployment":"w{n}"}},"values":[]}}"#));
    for recording in [
        format!("time{}\n", many(&|n| format!(",w{n}"))),
        format!("time,deployment,replicas\n{}", many(&|n| format!("{EPOCH},w{n},\n"))),
        format!(r#"{{"data":{{"result":[{}]}}}}"#, &answers[1..]),
    ] {
        let error = load(&recording, "").err().unwrap().to_string();
        assert!(error.contains("over the limit of 50000 series"), "{error}");
    }
    let error = load(format!("time{}\n", ",w".repeat(1_000_001)), "").err().unwrap().to_string();
    assert!(error.contains("over the limit of 1000000 separators"), "{error}");
}

#[test]
fn a_long_recording_can_be_written_out_and_read_again() {
    let rows = (0..10_080).map(|minute| format!("{},{}\n", EPOCH + minute * 60, minute % 2));
    let scenario = loaded(load(format!("time,web\n{}", String::from_iter(rows)), ""));
    let again = loaded(load_bytes(to_yaml(&scenario.expand()).as_bytes(), &[]));
    for plan in [&scenario.plans[0], &again.plans[0]] {
        assert_eq!(plan.duration().as_secs(), 10_079 * 60);
        assert_eq!(plan.facts().filter(|facts| facts.scale.is_some()).count(), 10_080);
    }
}
