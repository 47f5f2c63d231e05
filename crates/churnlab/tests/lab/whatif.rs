//! `churnlab whatif` on the cluster of its guide.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{BINARY, Lab, Outcome, list};

/// AWS's hourly prices in us-east-1.
const M6I_XLARGE: f64 = 0.192;
const M7G_XLARGE: f64 = 0.1632;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn example(name: &str) -> String {
    repository().join("examples/whatif").join(name).display().to_string()
}

fn imported() -> Lab {
    let lab = crate::aws::lab();
    lab.churnlab(&["import", "-f", &example("dump.yaml"), "--out", "shop"]).exits(0);
    lab
}

fn figure(ran: &Outcome, variant: &str, name: &str) -> f64 {
    ran.run_of(variant)["impact"]["figures"][name]["total"].as_f64().unwrap()
}

#[track_caller]
fn assert_near(measured: f64, by_hand: f64, share: f64) {
    assert!(
        (measured - by_hand).abs() <= by_hand * share + 1e-6,
        "{measured} against {by_hand} by hand"
    );
}

/// Each as its kind and its workloads.
fn harms(ran: &Outcome, variant: &str) -> Vec<Value> {
    let summary = ran.summaries().remove(0);
    let answer = list(&summary["whatif"]["answers"]).iter().find(|it| it["variant"] == variant);
    list(&answer.unwrap()["harms"]).iter().map(|it| json!([it["kind"], it["workloads"]])).collect()
}

#[test]
fn a_saving_agrees_with_the_prices_and_a_pool_that_cannot_host_a_workload_is_stopped() {
    let lab = imported();
    let narrow = example("changes/arm64-only.yaml");
    let mut command =
        lab.command(&["whatif", "shop", "-", &narrow, "--for", "1m", "--format", "json"]);
    command.stdin(File::open(example("changes/graviton.yaml")).unwrap());
    let ran = lab.start(command).wait().exits(1);

    assert_near(figure(&ran, "today", "costPerHour"), 4.0 * M6I_XLARGE, 0.0);
    assert_near(figure(&ran, "stdin", "costPerHour"), 3.0 * M7G_XLARGE + M6I_XLARGE, 0.0);
    assert_near(ran.metric("stdin", "cost.per_hour"), 3.0 * M7G_XLARGE + M6I_XLARGE, 0.0);
    assert_near(ran.metric("today", "cpu.utilization"), (3.0 * 1.2 + 0.1) / 3.92, 0.0);
    // The AWS provider would replace every node if the restarted cluster seemed to be another.
    assert_eq!(ran.run_of("today")["impact"]["isStill"], true);
    assert_eq!(harms(&ran, "stdin"), [Value::Null; 0]);
    let billing = json!({"Deployment/shop/billing": 1});
    assert_eq!(
        harms(&ran, "arm64-only"),
        [json!(["unhostable", billing]), json!(["stuck-drift", billing])]
    );
    // The gate is stored with the runs.
    lab.churnlab(&["results", "report"]).exits(1);
    lab.churnlab(&["results", "report", "--expect", "none"]).exits(0);
}

#[test]
fn a_new_release_takes_over_with_its_own_definitions_and_follows_a_recording() {
    let (lab, old_bug) =
        (Lab::new(), repository().join("scenarios/upstream/daemonset-for-other-size.yaml"));
    std::os::unix::fs::symlink(old_bug.with_file_name("parts"), lab.path("parts")).unwrap();
    // v1.13.0 launches a medium node for this pod and v1.14.1 a small one. Only the newer CRD allows `Balanced`.
    let upgrade = "
  - name: upgraded
    steps:
      - apply: parts/web.yaml
      - until: {flavor.medium.launched: 1, pods.running: 1}
      - restart: {version: v1.14.1}
      - patch: {NodePool/main: {spec: {disruption: {consolidationPolicy: Balanced, consolidateAfter: Never}}}}
      - replay: load.csv
    expect: {flavor.small.launched: '>= 1', pods.running: 3, nodes.removed: 0}
";
    lab.write("upgrade.yaml", fs::read_to_string(old_bug).unwrap() + upgrade);
    lab.write(
        "load.csv",
        "time,Deployment/web\n2026-03-03 07:00,2\n2026-03-03 07:00:30,3\n2026-03-03 07:01,3\n",
    );
    let ran = lab.run(&["upgrade.yaml", "--variant", "upgraded"]).exits(0);
    let folder = lab.path(ran.summaries()[0]["directory"].as_str().unwrap()).join("upgraded/1");
    assert!(
        fs::read_to_string(folder.join("events.jsonl"))
            .unwrap()
            .contains(r#""date":"2026-03-03T07:00"#)
    );
}

#[test]
fn bad_input_is_refused_before_any_cluster_starts() {
    let (lab, spot) = (imported(), example("changes/spot.yaml"));
    lab.write("load.csv", "time,Deployment/shop/web\n2026-03-03 07:00,9\n2026-03-03 07:01,many\n");
    for (args, words) in [
        (&["missing.yaml"][..], "cannot read missing.yaml"),
        (&["-"], "holds no Kubernetes object"),
        (&["-", "--replay", "-"], "only once"),
        (&[&spot, &spot], "two variants are named `spot`"),
        (&[&spot, "--max-cost-increase", "10"], "such as 10%"),
        (&[&spot, "--variant", "basline"], "did you mean `baseline`?"),
        (&["--upgrade", "newest"], "newest"),
        (&["--replay", "load.csv"], "load.csv:3:"),
    ] {
        lab.churnlab(&[&["whatif", "shop"], args].concat()).exits(2).says(words);
    }
    assert!(lab.run_folders().is_empty());
}

#[test]
fn check_flags_a_workload_without_a_host_and_prints_a_ghost_that_clears_it() {
    let lab = imported();
    lab.churnlab(&["check", "shop"]).exits(0);
    lab.write("shop/manifests/pools.yaml", fs::read(example("changes/arm64-only.yaml")).unwrap());
    let said = lab.churnlab(&["check", "shop"]).exits(1).stdout;
    assert!(
        said.contains("! Deployment/shop/billing: In NodePool/general, its node selector"),
        "{said}"
    );

    let looping = ["ovh-spin-up-loop", "--variant", "baseline"];
    let said = lab.churnlab(&[&["check"], &looping[..]].concat()).exits(1).stdout;
    assert!(said.contains("above 135Mi up to 1975Mi"), "{said}");
    lab.write("ghost.yaml", said.split("---\n").nth(1).unwrap());
    let scenario = lab.churnlab(&[&["scenario", "expand"], &looping[..]].concat()).exits(0).stdout;
    lab.write("haunted.yaml", scenario.replacen("\nsetup:\n", "\nsetup:\n- ghost.yaml\n", 1));
    lab.churnlab(&["check", "haunted.yaml"]).exits(0);
}

#[test]
#[ignore = "takes minutes; the nightly run has it"]
fn nightly_the_guide_runs_as_written_and_agrees_with_its_arithmetic() {
    let (lab, guide) =
        (Lab::new(), fs::read_to_string(repository().join("docs/whatif.md")).unwrap());
    std::os::unix::fs::symlink(repository().join("examples"), lab.path("examples")).unwrap();
    let walk = guide.split("\n## Reference").next().unwrap();
    let blocks = |fence| walk.split(fence).skip(1).map(|rest| rest.split("```").next().unwrap());
    let mut printed = String::new();
    let mut run = |script: &str, status| {
        let mut shell = lab.program("sh");
        shell.args(["-ec", &format!("churnlab() {{ \"$0\" \"$@\"; }}\n{script}"), BINARY]);
        printed += &lab.start(shell).wait().exits(status).stdout;
    };
    let [import, prices, morning, gate] = Vec::from_iter(blocks("```sh\n"))[..] else {
        panic!("the guide has other commands")
    };
    let newest = || lab.churnlab(&["results", "show", "--format", "json"]);
    run(import, 0);

    run(prices, 0);
    let (ran, today) = (newest(), 4.0 * M6I_XLARGE);
    for (variant, by_hand) in [
        ("today", today),
        ("slower", today),
        ("spot", 0.4 * today),
        ("graviton", 3.0 * M7G_XLARGE + M6I_XLARGE),
    ] {
        assert_near(figure(&ran, variant, "costPerHour"), by_hand, 0.0);
        assert_near(figure(&ran, variant, "costPerMonth"), by_hand * 730.0, 0.0);
    }
    assert_near(figure(&ran, "graviton", "rolloutCost"), 3.0 * M7G_XLARGE * 75.0 / 3600.0, 0.25);

    run(morning, 0);
    let ran = newest();
    let recording = fs::read_to_string(example("morning.csv")).unwrap();
    let pods =
        |row: &str| row.split(',').skip(1).map(|it| it.parse::<u32>().unwrap()).sum::<u32>() + 3;
    let nodes = Vec::from_iter(recording.lines().skip(1).map(|row| pods(row).div_ceil(3)));
    let least = f64::from(nodes[..nodes.len() - 1].iter().sum::<u32>()) / (nodes.len() - 1) as f64
        * M6I_XLARGE;
    let [usual, slower] = ["today", "slower"].map(|it| figure(&ran, it, "costPerHour"));
    assert!(
        least * 0.99 < usual && usual < least * 1.15 && usual < slower,
        "{least}, {usual}, {slower}"
    );

    run(gate, 1);
    let words = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    for quoted in
        blocks("```text\n").flat_map(|block| block.split("  - ")).flat_map(|it| it.split("\n\n"))
    {
        assert!(words(&printed).contains(&words(quoted)), "`{quoted}` is not in:\n{printed}");
    }
}

#[test]
fn both_sides_go_through_a_drill_which_hides_neither_the_rollout_nor_the_saving() {
    let (lab, folder) = (crate::aws::lab(), repository().join("examples/load"));
    let file = |name: &str| folder.join(name).display().to_string();
    lab.churnlab(&["import", "-f", &file("dump.yaml"), "--out", "shop"]).exits(0);
    let drilled = |drill| {
        let flags = ["--drill", drill, "--repeat=1", "--expect=none", "--format=json"];
        lab.churnlab(&[&["whatif", "shop", &file("spot.yaml")][..], &flags].concat()).exits(0)
    };
    let waits = |ran: &Outcome| ["today", "spot"].map(|side| figure(ran, side, "wait") > 60.0);
    let (outage, sweep) = (drilled("zone-outage"), drilled("spot-sweep"));
    assert_eq!([waits(&outage), waits(&sweep)], [[true, true], [false, true]]);
    assert!(harms(&sweep, "spot").iter().any(|harm| harm[0] == "outage"));

    let summary = outage.summaries().remove(0);
    let clear = list(&summary["whatif"]["answers"][0]["differences"])
        .iter()
        .filter(|it| it["clear"] == true);
    let clear: Vec<_> = clear.filter_map(|it| it["figure"].as_str()).collect();
    assert!(clear.contains(&"rolloutRemovals") && clear.contains(&"costPerHour"), "{clear:?}");
}
