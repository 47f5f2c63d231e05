//! `cargo xtask cures`: how often `churnlab cure` names a true cause of the corpus's reports.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, ensure};
use serde::Deserialize;

const USAGE: &str = "\
Usage: cargo xtask cures [SCENARIO]...

Runs `churnlab cure` on each report of the corpus, or on those named, and holds its first three causes against xtask/bench/causes.txt.
The runs are kept in results/.cures. The times need an idle machine, on which the releases have been built before.
";

const FIRST: usize = 3;

#[derive(Deserialize)]
struct Answer {
    causes: Vec<Cause>,
    runs: usize,
}

#[derive(Deserialize)]
struct Cause {
    object: String,
    field: String,
}

impl Cause {
    fn is(&self, label: &str) -> bool {
        label.split_once(':').is_some_and(|(kind, part)| {
            self.object.split('/').next() == Some(kind) && self.field.contains(part)
        })
    }
}

pub(crate) fn run(args: &[OsString]) -> anyhow::Result<ExitCode> {
    let lines =
        include_str!("../../bench/causes.txt").lines().filter(|line| !line.starts_with('#'));
    let mut reports: Vec<_> = lines.filter_map(|line| line.split_once(' ')).collect();
    if args.iter().any(|arg| reports.iter().all(|(name, _)| arg != name)) {
        eprint!("{USAGE}");
        return Ok(ExitCode::from(2));
    }
    reports.retain(|(name, _)| args.is_empty() || args.iter().any(|arg| arg == name));
    let (binary, out) = (xtask::churnlab()?, xtask::repository().join("results/.cures"));
    let (mut hits, mut times) = (0, Vec::new());
    println!(
        "| Report | Place of a true cause | First cause | Runs | Time |\n|---|--:|---|--:|--:|"
    );
    for (name, labels) in &reports {
        let started = Instant::now();
        let lab = duct::cmd!(&binary, "cure", name, "--format=json", "--out", &out);
        let output = lab.stdout_capture().unchecked().run().context("cannot start churnlab")?;
        ensure!(matches!(output.status.code(), Some(0 | 1)), "`churnlab cure {name}` failed");
        let seconds = started.elapsed().as_secs();
        let Answer { causes, runs } = serde_json::from_slice(&output.stdout)?;
        let is_true = |cause: &Cause| labels.split_whitespace().any(|label| cause.is(label));
        let place = causes.iter().take(FIRST).position(is_true);
        let first = causes
            .first()
            .map(|Cause { object, field }| format!("`{}`", format!("{object} {field}").trim()));
        let shown = place.map_or("missed".to_owned(), |place| (place + 1).to_string());
        println!(
            "| `{name}` | {shown} | {} | {runs} | {seconds} s |",
            first.as_deref().unwrap_or("none")
        );
        hits += usize::from(place.is_some());
        times.push(seconds);
    }
    times.sort_unstable();
    println!(
        "\nA true cause is among the first three for {hits} of {} reports. The median time is {} s.",
        reports.len(),
        times[times.len() / 2]
    );
    Ok(ExitCode::SUCCESS)
}
