//! `cargo xtask fidelity`: runs scenarios fast and in real time, and shows how far the two agree.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::{Context, bail, ensure};
use serde::Deserialize;

use crate::lab;
use crate::summary::{self, Summary};

const USAGE: &str = "\
Usage: cargo xtask fidelity [--out DIR] [--jobs N] [ARGS]

  --out DIR  where to keep the runs; those already there are not repeated
  --jobs N   real-time clusters at once
  ARGS       scenarios and flags for `scenario run` [default: the founding scenarios]

Exits with 1 if a verdict or a symptom differs.
";

const COUNTS: [&str; 8] = [
    "nodeclaims.created",
    "nodes.launched",
    "nodes.removed",
    "nodes.wasted",
    "pods.running",
    "pods.pending",
    "pods.succeeded",
    "pods.rejected",
];

struct Run {
    title: String,
    summary: summary::Run,
    /// Seconds from time zero.
    launches: Vec<f64>,
    removals: Vec<f64>,
}

/// A line of a journal.
#[derive(Deserialize)]
struct Entry {
    /// In milliseconds.
    at: f64,
    event: String,
}

pub(crate) fn run(mut args: &[OsString]) -> anyhow::Result<ExitCode> {
    let mut out = lab::repository()
        .join(format!("results/.fidelity/{}", SystemTime::UNIX_EPOCH.elapsed()?.as_secs()));
    let mut jobs: &[OsString] = &[];
    loop {
        match args {
            [flag, folder, rest @ ..] if flag == "--out" => (out, args) = (folder.into(), rest),
            [flag, _, rest @ ..] if flag == "--jobs" => (jobs, args) = (&args[..2], rest),
            [flag, ..] if flag == "--help" || flag == "-h" => {
                print!("{USAGE}");
                return Ok(ExitCode::SUCCESS);
            }
            _ => break,
        }
    }
    let binary = lab::build()?;
    let fast = run_on(&binary, "fast", &out, args)?;
    let real = run_on(&binary, "real", &out, &[args, jobs].concat())?;
    ensure!(fast.len() == real.len(), "the two clocks made different numbers of runs");

    println!(
        "| Variant | Verdict and symptom | Counts, fast against real | Launches | Largest gap | Removals | Largest gap |"
    );
    println!("|---|---|---|---|---|---|---|");
    let pairs = || fast.iter().zip(&real);
    pairs().for_each(|(fast, real)| println!("{}", row(fast, real)));
    let same_answers =
        pairs().filter(|(fast, real)| answer(fast) == answer(real) && fast.summary.valid).count();
    let same_counts =
        pairs().filter(|(fast, real)| differing_counts(fast, real).is_empty()).count();
    println!(
        "\nOf {} runs, {same_answers} have the same verdict and symptom, and {same_counts} the same counts.",
        fast.len()
    );
    Ok(ExitCode::from(u8::from(same_answers < fast.len())))
}

fn run_on(binary: &Path, clock: &str, out: &Path, args: &[OsString]) -> anyhow::Result<Vec<Run>> {
    let own = ["scenario", "run", "--format=json", "--resume", "--clock", clock, "--out"]
        .map(OsString::from);
    let args = own.into_iter().chain([out.join(clock).into()]).chain(args.iter().cloned());
    let lab = duct::cmd(binary, args).unchecked().stdout_capture();
    let output = lab.run().context("cannot start churnlab")?;
    // Failed and invalid runs are compared like the rest.
    if !matches!(output.status.code(), Some(0 | 1 | 3)) {
        anyhow::bail!("churnlab ended with {}", output.status);
    }
    let summaries = String::from_utf8(output.stdout)?;
    let mut runs = Vec::new();
    for line in summaries.lines() {
        let summary: Summary = serde_json::from_str(line)?;
        for variant in summary.variants {
            for run in variant.runs {
                let folder = summary.directory.join(&variant.label).join(run.run.to_string());
                let journal = read_journal(&folder.join("events.jsonl"))?;
                runs.push(Run {
                    title: format!("{}/{}", summary.scenario, variant.label),
                    summary: run,
                    launches: times(&journal, "launched"),
                    removals: times(&journal, "removed"),
                });
            }
        }
    }
    if runs.is_empty() {
        bail!("nothing ran on the {clock} clock");
    }
    Ok(runs)
}

fn read_journal(path: &Path) -> anyhow::Result<Vec<Entry>> {
    let lines =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(lines.lines().map_while(|line| serde_json::from_str(line).ok()).collect())
}

fn times(journal: &[Entry], event: &str) -> Vec<f64> {
    let seconds_of = |event| {
        journal.iter().filter(move |entry| entry.event == event).map(|entry| entry.at / 1e3)
    };
    let zero = seconds_of("began").next().unwrap_or_default();
    seconds_of(event).map(|at| at - zero).collect()
}

fn answer(run: &Run) -> String {
    let symptom =
        run.summary.reproduced.map(|present| if present { ", present" } else { ", absent" });
    format!("{}{}", run.summary.verdict, symptom.unwrap_or_default())
}

fn differing_counts(fast: &Run, real: &Run) -> Vec<String> {
    let both =
        COUNTS.iter().map(|name| (name, fast.summary.metric(name), real.summary.metric(name)));
    both.filter(|(_, fast, real)| fast != real)
        .map(|(name, fast, real)| format!("{name} {fast} against {real}"))
        .collect()
}

fn row(fast: &Run, real: &Run) -> String {
    let answers = if answer(fast) == answer(real) {
        answer(fast)
    } else {
        format!("**{} against {}**", answer(fast), answer(real))
    };
    let counts = Some(differing_counts(fast, real).join(", "))
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| "equal".into());
    let timing = |fast: &[f64], real: &[f64]| {
        let gap = fast.iter().zip(real).map(|(fast, real)| (fast - real).abs()).reduce(f64::max);
        format!("{} | {}", real.len(), gap.map(|gap| format!("{gap:.1} s")).unwrap_or_default())
    };
    let (launches, removals) =
        (timing(&fast.launches, &real.launches), timing(&fast.removals, &real.removals));
    format!("| {} | {answers} | {counts} | {launches} | {removals} |", fast.title)
}
