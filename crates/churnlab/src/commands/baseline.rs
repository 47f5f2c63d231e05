//! `churnlab baseline`: nightly regression against committed figures.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use churnlab_report::RunFolder;
use churnlab_report::baseline::{self, Baseline};
use churnlab_results::{CostLimit, Summary};
use churnlab_text::printable;

use super::results::{StoredRuns, say_which_run};
use crate::output::{self, Format};
use crate::status::{Status, refuse};

const EXAMPLES: &str = "\
Examples:
  churnlab baseline update my-bug
  churnlab baseline check --markdown summary.md";

/// Record what stored runs measured, and hold later runs to it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
    /// The folder with a baseline per scenario
    #[arg(long, global = true, value_name = "DIR", default_value = "results/baselines")]
    baselines: PathBuf,
    #[command(flatten)]
    stored: StoredRuns,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write a baseline from each run, which must have passed
    Update {
        /// Run folders or scenario names [default: the newest run of each scenario]
        #[arg(value_name = "RUN")]
        runs: Vec<PathBuf>,
    },
    /// Exit 1 on a regression or a missing baseline, and 3 on a broken lab
    Check {
        /// Run folders or scenario names [default: the newest run of each scenario]
        #[arg(value_name = "RUN")]
        runs: Vec<PathBuf>,
        /// Also append the outcome to this file, such as a job summary
        #[arg(long, value_name = "FILE")]
        markdown: Option<PathBuf>,
        /// Count it as a regression if the cost rises by more than this, such as 10%
        #[arg(long, value_name = "PERCENT")]
        max_cost_increase: Option<CostLimit>,
    },
}

pub(crate) fn run(Args { command, baselines, stored }: Args) -> anyhow::Result<Status> {
    let (Command::Update { runs } | Command::Check { runs, .. }) = &command;
    let summary = |path: &PathBuf| Ok(RunFolder::open(path)?.summary());
    let summaries = stored.newest(runs)?.iter().map(summary).collect::<anyhow::Result<Vec<_>>>()?;
    match command {
        Command::Update { .. } => update(&summaries, &baselines, stored.format),
        Command::Check { markdown, max_cost_increase, .. } => {
            check(&summaries, &baselines, max_cost_increase, markdown.as_deref(), stored.format)
        }
    }
}

/// Writes nothing unless every run is fit.
fn update(summaries: &[Summary], folder: &Path, format: Format) -> anyhow::Result<Status> {
    let measured = summaries.iter().map(|summary| refusing(Baseline::measure(summary)));
    for (baseline, summary) in
        measured.collect::<anyhow::Result<Vec<_>>>()?.into_iter().zip(summaries)
    {
        say_which_run(summary);
        let path = refusing(baseline.save(folder))?.display().to_string();
        match format {
            Format::Json => output::print_json(&serde_json::json!({"file": path}))?,
            Format::Text => output::print(&format!("{}\n", printable(&path)))?,
        }
    }
    Ok(Status::Passed)
}

fn check(
    summaries: &[Summary],
    folder: &Path,
    limit: Option<CostLimit>,
    markdown: Option<&Path>,
    format: Format,
) -> anyhow::Result<Status> {
    let checked = summaries.iter().map(|summary| refusing(baseline::check(summary, folder, limit)));
    let checked = checked.collect::<anyhow::Result<Vec<_>>>()?.concat();
    match format {
        Format::Json => checked.iter().try_for_each(output::print_json)?,
        Format::Text => {
            output::print(&baseline::render(&checked, output::width(), console::colors_enabled()))?
        }
    }
    if let Some(path) = markdown {
        let file = OpenOptions::new().create(true).append(true).open(path);
        file.and_then(|mut file| writeln!(file, "{}", baseline::markdown(&checked)))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(checked.iter().map(|one| one.status.verdict().into()).max().unwrap_or(Status::Passed))
}

/// Anything but a failing disk is bad input.
fn refusing<T>(outcome: Result<T, baseline::Error>) -> anyhow::Result<T> {
    outcome.or_else(|error| match error {
        baseline::Error::Folder(error) => Err(error.into()),
        refusal @ (baseline::Error::Shard { .. } | baseline::Error::Unfit { .. }) => {
            refuse!("{}", churnlab_runner::error_chain(&refusal))
        }
    })
}
