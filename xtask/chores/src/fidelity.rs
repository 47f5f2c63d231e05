//! `cargo xtask fidelity`: runs scenarios fast and in real time, and shows how far the two agree.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;
use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::{Context, bail, ensure};
use serde::Deserialize;

use crate::summary::{self, Summary};

const USAGE: &str = "\
Usage: cargo xtask fidelity [--out DIR] [--jobs N] [ARGS]

  --out DIR  where to keep the runs; those already there are not repeated
  --jobs N   real-time clusters at once
  ARGS       scenarios and flags for `scenario run` [default: the founding scenarios, the busy hour, the autoscaled hour and one of the AWS provider]

With --repeat, each count is given as its range on each clock.

It exits with 1 if a verdict or a symptom differs.
";

const COUNTS: [&str; 9] = [
    "nodeclaims.created",
    "nodes.launched",
    "nodes.removed",
    "nodes.wasted",
    "pods.running",
    "pods.pending",
    "pods.succeeded",
    "pods.rejected",
    "pods.evicted",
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
    let mut out = xtask::repository()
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
    let binary = xtask::churnlab()?;
    let bench = |file| OsString::from(xtask::repository().join("xtask/bench").join(file));
    let usual = [
        vec![bench("busy.yaml")],
        vec![bench("autoscaled.yaml")],
        vec![bench("aws.yaml"), "--variant=aws-eventful".into()],
    ];
    let mut selections = vec![args];
    selections.extend(usual.iter().map(Vec::as_slice).filter(|_| args.is_empty()));
    let (mut fast, mut real) = (Vec::new(), Vec::new());
    for args in selections {
        fast.extend(run_on(&binary, "fast", &out, args)?);
        real.extend(run_on(&binary, "real", &out, &[args, jobs].concat())?);
    }
    ensure!(fast.len() == real.len(), "the two clocks made different numbers of runs");

    println!(
        "| Variant | Verdict and symptom | Counts, fast against real | Launches | Largest gap | Removals | Largest gap |"
    );
    println!("|---|---|---|---|---|---|---|");
    let by_variant = |runs| <[Run]>::chunk_by(runs, |a, b| a.title == b.title);
    let pairs = Vec::from_iter(by_variant(&fast).zip(by_variant(&real)));
    pairs.iter().for_each(|(fast, real)| println!("{}", row(fast, real)));
    let agree = |(fast, real): &&(&[Run], &[Run])| {
        answers(fast) == answers(real) && fast.iter().all(|run| run.summary.valid)
    };
    let same_answers = pairs.iter().filter(agree).count();
    let overlap = |(fast, real): &&(&[Run], &[Run])| {
        counts(fast, real)
            .all(|(_, fast, real)| fast.start() <= real.end() && real.start() <= fast.end())
    };
    println!(
        "\nOf {} variants, {same_answers} have the same verdicts and symptoms, and {} have counts that are equal or whose ranges overlap.",
        pairs.len(),
        pairs.iter().filter(overlap).count()
    );
    Ok(ExitCode::from(u8::from(same_answers < pairs.len())))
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

fn answers(runs: &[Run]) -> String {
    let answer = |run: &Run| {
        let symptom =
            run.summary.reproduced.map(|present| if present { ", present" } else { ", absent" });
        format!("{}{}", run.summary.verdict, symptom.unwrap_or_default())
    };
    Vec::from_iter(BTreeSet::from_iter(runs.iter().map(answer))).join(" or ")
}

type Counted = RangeInclusive<u64>;

fn counts(fast: &[Run], real: &[Run]) -> impl Iterator<Item = (&'static str, Counted, Counted)> {
    let range = |runs: &[Run], name| {
        let values = || runs.iter().map(|run| run.summary.metric(name) as u64);
        values().min().unwrap_or_default()..=values().max().unwrap_or_default()
    };
    COUNTS.into_iter().map(move |name| (name, range(fast, name), range(real, name)))
}

/// The runs of one variant on each clock. Times are compared between runs of the same number, which share a seed.
fn row(fast: &[Run], real: &[Run]) -> String {
    let answers = match (answers(fast), answers(real)) {
        (fast, real) if fast == real => fast,
        (fast, real) => format!("**{fast} against {real}**"),
    };
    let shown = |range: Counted| match range.into_inner() {
        (low, high) if low == high => low.to_string(),
        (low, high) => format!("{low} to {high}"),
    };
    let differing = counts(fast, real).filter(|(_, fast, real)| fast != real);
    let differing = differing
        .map(|(name, fast, real)| format!("{name} {} against {}", shown(fast), shown(real)));
    let counts =
        differing.reduce(|all, next| format!("{all}, {next}")).unwrap_or_else(|| "equal".into());
    let timing = |times: fn(&Run) -> &Vec<f64>| {
        let moments =
            fast.iter().zip(real).flat_map(|(fast, real)| times(fast).iter().zip(times(real)));
        let gap = moments.map(|(fast, real)| (fast - real).abs()).reduce(f64::max);
        format!(
            "{} | {}",
            times(&real[0]).len(),
            gap.map(|gap| format!("{gap:.1} s")).unwrap_or_default()
        )
    };
    let (launches, removals) = (timing(|run| &run.launches), timing(|run| &run.removals));
    format!("| {} | {answers} | {counts} | {launches} | {removals} |", fast[0].title)
}
