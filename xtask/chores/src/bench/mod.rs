//! `cargo xtask bench`: how fast the lab is, and how much memory it takes. It needs an otherwise idle Linux machine.
//!
//! It times the binary that `cargo xtask` runs, or the one that `CHURNLAB_BIN` names.

mod first_table;
mod import;
mod kwokctl;
mod log;
mod made_up_cluster;
mod noise;
mod real_size;
mod replay;
mod tune;
mod usage;
mod workbench;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, ensure};

use crate::summary::{Run, Summary};
use usage::Usage;

const USAGE: &str = "\
Usage: cargo xtask bench [ROW]...

  boot loop quiet quiet-day busy burst      the default: each is the median of three runs
  aws-quiet-50 aws-quiet-500                a quiet hour of the AWS provider with so many types, the same way
  day week pods-100 pods-1000 pods-10000    long and large runs, once each
  cluster-200                               the start and twenty busy minutes of a made-up cluster of 200 nodes
  whatif-12 whatif-200 whatif-1000          `whatif` with one change, on a made-up cluster of so many nodes
  whatif-12-lab whatif-200-lab ...          the same with the lab's provider
  calm-1000 calm-1000-lab                   the same on 1,000 nodes whose pool removes only empty ones
  tune tune-traces tune-60 tune-200         what `tune` wins on six small clusters, under two traces, and on larger ones
  widths                                    each command at 12, 200 and 1,000 nodes, on both providers
  noise                                     how often the gate errs on three busy clusters
  import                                    a dump of 5,000 nodes and 50,000 pods, as JSON and as YAML
  log                                       `explain --log` on 1 GB of Karpenter's log
  replay                                    a recording of 20 workloads and of 200, read and run
  jobs                                      a list of 1,000 jobs and of 10,000, read and run
  first-run archive                         the wait for the first table, from a fresh clone and from an archive
";

const USUAL: [&str; 6] = ["boot", "loop", "quiet", "quiet-day", "busy", "burst"];
const AWS: [&str; 2] = ["aws-quiet-50", "aws-quiet-500"];
const LARGE: [&str; 5] = ["day", "week", "pods-100", "pods-1000", "pods-10000"];

type Measurement = fn() -> anyhow::Result<String>;

/// The rows that give a sentence, and no line of the table.
const OTHERS: [(&str, Measurement); 22] = [
    ("cluster-200", real_size::busy_stretch),
    ("whatif-12", || real_size::whatif(12, "aws")),
    ("whatif-200", || real_size::whatif(200, "aws")),
    ("whatif-1000", || real_size::whatif(1000, "aws")),
    ("whatif-12-lab", || real_size::whatif(12, "lab")),
    ("whatif-200-lab", || real_size::whatif(200, "lab")),
    ("whatif-1000-lab", || real_size::whatif(1000, "lab")),
    ("calm-1000", || real_size::calm_whatif(1000, "aws")),
    ("calm-1000-lab", || real_size::calm_whatif(1000, "lab")),
    ("tune", || tune::measure(&tune::CLUSTERS)),
    ("tune-traces", || tune::measure(&tune::UNDER_TRACES)),
    ("tune-60", || tune::measure_large(60)),
    ("tune-200", || tune::measure_large(200)),
    ("widths", real_size::widths),
    ("noise", noise::measure),
    ("boot", compare_boots),
    ("import", || import::measure(&xtask::churnlab()?)),
    ("log", log::measure),
    ("replay", replay::measure),
    ("jobs", replay::measure_jobs),
    ("first-run", first_table::from_source),
    ("archive", first_table::from_archive),
];

struct Sample {
    run: Run,
    usage: Usage,
}

pub(crate) fn run(args: &[OsString]) -> anyhow::Result<ExitCode> {
    let asked: Vec<_> = args.iter().map(|arg| arg.to_str().unwrap_or_default()).collect();
    let other = |row: &str| OTHERS.iter().find(|(name, _)| *name == row);
    let in_the_table = [&USUAL[..], &AWS, &LARGE].concat();
    if asked.iter().any(|row| !in_the_table.contains(row) && other(row).is_none()) {
        eprint!("{USAGE}");
        return Ok(ExitCode::from(2));
    }
    let mut notes = Vec::new();
    let rows = if asked.is_empty() { &USUAL[..] } else { &asked };
    if rows.iter().any(|row| other(row).is_none()) {
        println!(
            "| Row | Nodes | Lab time | Wall time | Speed | Peak memory | etcd's file | The lab's own memory | The lab's own CPU |"
        );
        println!("|---|---|---|---|---|---|---|---|---|");
    }
    for row in rows {
        if let Some((_, measurement)) = other(row) {
            notes.push(measurement()?);
            continue;
        }
        let runs = if LARGE.contains(row) { 1 } else { 3 };
        let samples = (0..runs).map(|_| measure(row)).collect::<anyhow::Result<_>>()?;
        let sample = median_by(samples, |sample| sample.run.wall_seconds);
        let (lab, wall, usage) = (sample.run.lab_seconds, sample.run.wall_seconds, &sample.usage);
        println!(
            "| {row} | {} | {lab:.0} s | {wall:.1} s | {:.1}x | {:.2} GB | {:.0} MB | {:.0} MB | {:.1} s |",
            sample.run.metric("nodes.launched"),
            lab / wall,
            usage.peak_bytes as f64 / 1e9,
            usage.etcd_file_bytes as f64 / 1e6,
            usage.own_peak_bytes as f64 / 1e6,
            usage.own_cpu_seconds,
        );
        notes.push(format!("`{row}`: {usage}"));
    }
    notes.iter().for_each(|note| println!("\n{note}"));
    Ok(ExitCode::SUCCESS)
}

fn measure(row: &str) -> anyhow::Result<Sample> {
    let file = match row {
        "busy" => "busy.yaml",
        _ if AWS.contains(&row) => "aws.yaml",
        _ => "lab.yaml",
    };
    let command = duct::cmd!(
        xtask::churnlab()?,
        "scenario",
        "run",
        xtask::repository().join("xtask/bench").join(file),
        "--variant",
        row,
        "--clock=fast",
        "--format=json",
        "--out",
        xtask::repository().join("results/.bench")
    );
    let running = command.stdout_capture().unchecked().start().context("cannot start churnlab")?;
    let usage = Usage::of(&running)?;
    let output = running.into_output()?;
    ensure!(
        output.status.success(),
        "the row `{row}` did not pass, so its time means nothing; see results/.bench"
    );
    let summary: Summary = serde_json::from_slice(&output.stdout)?;
    let run = summary.variants.into_iter().flat_map(|variant| variant.runs).next();
    Ok(Sample { run: run.context("churnlab reported no run")?, usage })
}

/// The two take turns, so that they meet the same machine.
fn compare_boots() -> anyhow::Result<String> {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..3 {
        ours.push(measure("boot")?.run.boot_seconds);
        theirs.push(kwokctl::seconds_to_first_judged_pod()?);
    }
    let [ours, theirs] = [ours, theirs].map(|times| median_by(times, |time| *time));
    Ok(format!(
        "Boot to a Ready NodePool: {ours:.2} s. kwokctl to its first judged pod: {theirs:.2} s. Ratio: {:.2}.",
        ours / theirs
    ))
}

fn median_by<T>(mut samples: Vec<T>, key: impl Fn(&T) -> f64) -> T {
    samples.sort_by(|a, b| key(a).total_cmp(&key(b)));
    samples.swap_remove(samples.len() / 2)
}
