//! Logs as people save them. `sample.log` is the life of one claim, written after Karpenter's source.

use std::io::Write;

use churnlab_explain::{Cluster, Error, Explanation, LogFile, from_logs};
use flate2::Compression;
use flate2::write::GzEncoder;
use itertools::Itertools;
use serde_json::{Value, json};

fn life(number: u32) -> String {
    include_str!("sample.log").replace("@N@", &number.to_string())
}

fn explain(logs: &[&[u8]], events: &[u8], object: &str) -> Result<Explanation, Error> {
    let folder = tempfile::tempdir().unwrap();
    let file = |(number, bytes): (usize, &&[u8])| {
        let path = folder.path().join(number.to_string());
        std::fs::write(&path, bytes).unwrap();
        LogFile { name: format!("log {number}"), path }
    };
    let events =
        Vec::from_iter((!events.is_empty()).then(|| ("events".to_owned(), events.to_vec())));
    let object = (!object.is_empty()).then(|| object.parse()).transpose()?;
    let report = json!({"kind": "CronJob", "metadata": {"name": "report", "namespace": "shop"}, "spec": {"schedule": "0 * * * *"}});
    let mut cluster = Cluster::default();
    cluster.add("dump", report.to_string().as_bytes())?;
    from_logs(
        &Vec::from_iter(logs.iter().enumerate().map(file)),
        &events,
        &cluster,
        object.as_ref(),
    )
}

fn told(log: &str, object: &str) -> String {
    json!(explain(&[log.as_bytes()], b"", object).unwrap().answers).to_string()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_claims_story_is_found_by_any_of_its_names_and_by_no_longer_one() {
    let log = life(1) + &life(12);
    let story = told(&log, "NodeClaim/web-1");
    for words in [
        "Pods: shop/api-7d9c6b5f48-x2k9p",
        "instance-type: m5.large",
        "It went as underutilized, 10m after it was made.",
    ] {
        assert!(story.contains(words), "{story}");
    }
    assert!(!story.contains("web-12"), "{story}");
    for name in ["web-1", "nodeclaims.karpenter.sh/web-1", "node/ip-10-0-1.ec2.internal"] {
        assert_eq!(told(&log, name), story);
    }
}

#[test]
fn however_it_was_saved_the_story_is_the_same() {
    let log = life(1);
    let prefixed = |prefix: &str| {
        String::from_iter(log.lines().map(|line| format!("{prefix}{line}\n"))).into_bytes()
    };
    let (early, late) = log.split_at(log.match_indices('\n').nth(2).unwrap().0 + 1);
    let utf16 = Vec::from_iter(format!("\u{feff}{log}").encode_utf16().flat_map(u16::to_le_bytes));
    let longer = gzip(&(log.clone() + &life(2)));
    for (how, files) in [
        (
            "--prefix --timestamps",
            vec![prefixed("[pod/karpenter-6d5f/controller] 2026-03-02T09:00:00.123456789Z ")],
        ),
        ("a container runtime's file", vec![prefixed("2026-03-02T09:00:00.1Z stdout F ")]),
        ("Windows", vec![format!("\u{feff}{}", log.replace('\n', "\r\n")).into_bytes()]),
        ("PowerShell", vec![utf16]),
        ("gzip, in two members", vec![[gzip(early), gzip(late)].concat()]),
        ("gzip, cut off", vec![longer[..longer.len() - 2000].to_vec()]),
        (
            "cut off at both ends",
            vec![format!("eclaim\"}}\n{log}{}", &life(2)[..100]).into_bytes()],
        ),
        ("two replicas, the later first", vec![late.into(), early.into()]),
        ("overlapping", vec![log.clone().into_bytes(), late.into()]),
        ("beside a silent standby", vec![Vec::new(), log.clone().into_bytes()]),
    ] {
        let read =
            explain(&Vec::from_iter(files.iter().map(Vec::as_slice)), b"", "NodeClaim/web-1");
        assert_eq!(
            json!(read.unwrap().answers).to_string(),
            told(&log, "NodeClaim/web-1"),
            "{how}"
        );
    }
}

#[test]
fn an_older_release_names_only_the_node_that_it_disrupts() {
    let old = r#"{"level":"INFO","time":"2026-03-02T09:10:01.000Z","logger":"controller","message":"disrupting nodeclaim(s) via delete, terminating 1 nodes (0 pods) ip-10-0-1.ec2.internal/m5.large/spot","reason":"empty"}"#;
    let log = String::from_iter(
        life(1)
            .lines()
            .map(|line| if line.contains("disrupting") { old } else { line }.to_owned() + "\n"),
    );
    assert!(told(&log, "web-1").contains("It went as empty"));
}

#[test]
fn a_workload_is_known_by_its_pods_names() {
    assert!(
        told(&life(1), "Deployment/shop/api")
            .contains("NodeClaim/web-1 (m5.large, went as underutilized)")
    );
    assert!(told(&life(1), "sts/db").contains("does not have known values"));
    for stranger in ["Deployment/ap", "Deployment/other/api", "StatefulSet/api", "Deployment/db"] {
        assert!(
            matches!(explain(&[life(1).as_bytes()], b"", stranger), Err(Error::Unknown { .. })),
            "{stranger}"
        );
    }
}

#[test]
fn the_overview_counts_a_loop() {
    let overview = told(&four_hours(), "");
    for words in [
        "4 m5.large in NodePool/web",
        "was waiting in 4 passes",
        "4 claims went as underutilized, after a median life of 11m",
    ] {
        assert!(overview.contains(words), "{overview}");
    }
}

#[test]
fn events_tell_what_the_log_does_not() {
    let events = json!({"apiVersion": "v1", "kind": "List", "items": [
        {"apiVersion": "v1", "kind": "Event", "involvedObject": {"kind": "NodeClaim", "name": "web-1"}, "reason": "DisruptionBlocked",
         "message": "Pdb prevents pod evictions", "firstTimestamp": "2026-03-02T09:05:00Z"},
        {"apiVersion": "events.k8s.io/v1", "kind": "Event", "regarding": {"kind": "Pod", "namespace": "shop", "name": "db-0"}, "reason": "Scheduled",
         "note": "Successfully assigned shop/db-0 to ip-10-0-1.ec2.internal", "eventTime": "2026-03-02T09:02:00.000000Z"},
    ]});
    for (object, words) in [
        ("web-1", "Pdb prevents"),
        ("Pod/db-0", "NodeClaim/web-1, which set out to go as underutilized"),
    ] {
        let story =
            json!(explain(&[life(1).as_bytes()], events.to_string().as_bytes(), object).unwrap())
                .to_string();
        assert!(story.contains(words), "{story}");
    }
}

#[test]
fn a_file_of_something_else_is_refused_by_name() {
    let other =
        br#"{"level":"info","time":"2026-03-02T09:00:00Z","logger":"setup","message":"starting"}"#;
    for bytes in [&b""[..], b"plain text\n", other, &[0, 159, 146, 150]] {
        assert!(
            explain(&[bytes], b"", "")
                .unwrap_err()
                .to_string()
                .starts_with("log 0 has no line of Karpenter's log")
        );
    }
    let table = b"LAST SEEN   TYPE     REASON\n5m          Normal   Scheduled\n";
    assert!(
        explain(&[life(1).as_bytes()], table, "")
            .unwrap_err()
            .to_string()
            .contains("kubectl get events")
    );
}

fn four_hours() -> String {
    (1..=4).map(|number| life(number).replace("T09:", &format!("T0{number}:"))).collect()
}

fn records(log: &str) -> Vec<Value> {
    log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn without(record: &Value, keys: &[&str]) -> Value {
    let fields = record.as_object().unwrap().iter();
    fields
        .filter(|(key, _)| !keys.contains(&key.as_str()))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

#[test]
fn every_export_gives_the_overview_of_the_plain_log() {
    let all = records(&four_hours());
    let each = |form: &dyn Fn(&Value) -> String| all.iter().map(form).join("\n");
    let list = |form: &dyn Fn(&Value) -> Value| all.iter().map(form).collect::<Value>();
    let text = |record: &Value, key: &str| record[key].as_str().unwrap().to_owned();
    let console = |record: &Value| {
        let head = ["time", "level", "logger", "message"];
        format!("{}\t{}", head.map(|key| text(record, key)).join("\t"), without(record, &head))
    };
    for (how, log) in [
        ("newest first", all.iter().rev().join("\n")),
        (
            "Docker",
            each(&|record| json!({"log": format!("{record}\n"), "stream": "stdout"}).to_string()),
        ),
        (
            "Fluent Bit",
            each(&|record| json!({"log": record.to_string(), "log_processed": record}).to_string()),
        ),
        (
            "Insights as CSV",
            each(&|record| {
                format!("2026-03-02 09:00:00.000,\"{}\"", record.to_string().replace('"', "\"\""))
            }),
        ),
        (
            "Insights as JSON",
            format!("{:#}", list(&|record| json!({"@timestamp": "x", "@message": record}))),
        ),
        ("Insights on one line", list(&|record| json!({"@message": record})).to_string()),
        (
            "filter-log-events",
            format!(
                "{:#}",
                json!({"events": list(&|record| json!({"message": record.to_string()}))})
            ),
        ),
        (
            "logcli",
            each(&|record| format!("2026-03-02T09:00:00Z {{pod=\"karpenter-1\"}} {record}")),
        ),
        ("logcli without labels", each(&|record| format!("2026-03-02T09:00:00Z {{}} {record}"))),
        (
            "logcli as JSON",
            each(&|record| json!({"labels": {}, "line": record.to_string()}).to_string()),
        ),
        ("indented", each(&|record| format!("{record:#}"))),
        (
            "pasted",
            each(&|record| format!("{} {}", text(record, "time"), without(record, &["time"]))),
        ),
        ("the console encoding", each(&console)),
        ("v0.37", each(&|record| without(record, &["reconcileID"]).to_string())),
    ] {
        let read =
            explain(&[log.as_bytes()], b"", "").unwrap_or_else(|error| panic!("{how}: {error}"));
        assert_eq!(json!(read.answers).to_string(), told(&four_hours(), ""), "{how}");
    }
}

#[test]
fn the_overview_names_the_cron_job_and_no_bystander() {
    let hour = |number: u32| {
        let pods = format!(r#""Pods":"shop/db-0, shop/report-2954{number}000-x2k9p","was":"#);
        let mut all = records(
            &life(number).replace("T09:", &format!("T0{number}:")).replace(r#""Pods":"#, &pods),
        );
        let mut refusal = without(&all[0], &["Pods"]);
        (refusal["message"], refusal["Pod"]) =
            (json!("could not schedule pod"), json!("shop/db-0"));
        all.insert(1, refusal);
        all.iter().join("\n")
    };
    let overview = told(&(1..=4).map(hour).join("\n"), "");
    for words in [
        "Pods of CronJob/shop/report were waiting when Karpenter made 4 of its 4 claims",
        "4 runs of it, on the schedule `0 * * * *`",
        "from 2026-03-02T03:00:00Z, 1 node came and 1 went",
    ] {
        assert!(overview.contains(words), "{overview}");
    }
    assert!(
        !overview.contains("db-0 was waiting") && !overview.contains("StatefulSet"),
        "{overview}"
    );
}

#[test]
fn a_removal_gets_the_reason_that_the_log_supports() {
    let claim = json!({"name": "web-1"});
    let line = |time: &str, message: &str, more: Value| {
        let mut record = json!({"level": "INFO", "time": format!("2026-03-02T{time}:00Z"), "logger": "controller", "message": message});
        record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        format!("{record}\n")
    };
    let about = |time, message| line(time, message, json!({"NodeClaim": claim}));
    let nodes = json!([{"NodeClaim": claim}]);
    let disrupting = |command| {
        line("09:10", "disrupting node(s)", json!({"command": command, "disrupted-nodes": nodes}))
    };
    let failure = line(
        "09:20",
        "failed terminating nodes while executing a disruption command",
        json!({"level": "ERROR", "disrupted-nodes": nodes}),
    );
    let joined = line(
        "09:01",
        "registered nodeclaim",
        json!({"NodeClaim": claim, "Node": {"name": "ip-1"}}),
    );
    let ended = line(
        "09:10",
        "initiating delete from interruption message",
        json!({"NodeClaim": claim, "messageKind": "instance_terminated"}),
    );
    let gone = about("23:00", "deleted nodeclaim");
    for (lines, words) in [
        (
            vec![joined.clone(), disrupting("Underutilized/1"), failure, gone.clone()],
            "The log gives no reason",
        ),
        (vec![joined.clone(), disrupting("Unhealthy/1"), gone.clone()], "went as unhealthy"),
        (
            vec![
                joined.clone(),
                line(
                    "09:10",
                    "disrupting via drift replace, terminating 1 nodes (2 pods) ip-1/m5.large/spot",
                    json!({}),
                ),
                gone.clone(),
            ],
            "went as drifted",
        ),
        (vec![joined.clone(), ended, gone.clone()], "terminated outside Karpenter"),
        (
            vec![
                joined.clone(),
                about("09:10", "initiating delete for capacity block expiration"),
                gone,
            ],
            "capacity block",
        ),
        (
            vec![
                joined,
                line("09:10", "tainted node", json!({"Node": {"name": "ip-1"}})),
                line("23:00", "starting", json!({})),
            ],
            "stuck in its drain",
        ),
        (vec![about("09:16", "deleted nodeclaim")], "timeout for registration"),
    ] {
        let log = about("09:00", "created nodeclaim")
            + &about("09:00", "launched nodeclaim")
            + &lines.concat();
        let story = told(&log, "web-1");
        assert!(story.contains(words), "{story}");
    }
    assert!(told(&disrupting("Empty/1"), "").contains("1 claim set out to go as empty"));
}
