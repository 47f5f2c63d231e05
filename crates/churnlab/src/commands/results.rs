//! `churnlab results`: stored runs, without a cluster.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use churnlab_bundle::ExportError;
use churnlab_plan::Scenario;
use churnlab_report::{Comparison, MergeError, RunFolder, store, terminal};
use churnlab_results::{Batch, ExpectMode, Summary};
use churnlab_scenario::Overrides;
use churnlab_text::{printable, shell_word};

use super::exposure::warn_of_exposed_variables;
use super::hunt;
use crate::output::{self, Format};
use crate::status::{Status, refuse};

const ABOUT_RUNS: &str = "\
A RUN is a run folder, or a scenario's name, file or folder, which stands for its newest run. Paths inside --out may leave that folder off.

Examples:
  churnlab results show ovh-spin-up-loop
  churnlab results compare old/my-bug new/my-bug
  churnlab results export my-bug --variant baseline";

/// Read, compare, merge and export stored runs
#[derive(clap::Args)]
#[command(after_help = ABOUT_RUNS)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    stored: StoredRuns,
}

/// Where stored runs are, and how to print about them.
#[derive(clap::Args)]
pub(super) struct StoredRuns {
    /// The folder of results
    #[arg(long, global = true, value_name = "DIR", default_value = "results")]
    out: PathBuf,
    /// `json` prints one line per result
    #[arg(long, global = true, value_enum, default_value = "text")]
    pub(super) format: Format,
}

#[derive(clap::Subcommand)]
#[command(after_help = ABOUT_RUNS)]
enum Command {
    /// List the stored runs, oldest first within each scenario
    List {
        /// Only this scenario's
        scenario: Option<String>,
    },
    /// Print a run's table and diagnosis
    Show {
        /// [default: the newest run of each scenario]
        #[arg(value_name = "RUN")]
        runs: Vec<PathBuf>,
    },
    /// Judge a run again from its journals, rewrite its reports, and exit as `scenario run` would
    Report {
        /// [default: the newest run of each scenario]
        #[arg(value_name = "RUN")]
        runs: Vec<PathBuf>,
        /// What decides the verdict: file, none, symptom or no-symptom [default: as when it ran]
        #[arg(long, value_name = "MODE")]
        expect: Option<ExpectMode>,
    },
    /// Show what differs between two runs, variant by variant
    Compare {
        /// The earlier RUN
        a: PathBuf,
        /// The later RUN
        b: PathBuf,
    },
    /// Join the shards of `scenario run --shard` or of `hunt --shard`, and exit as that command would
    Merge {
        /// The folders of runs or of hunts, or folders with those anywhere below
        #[arg(value_name = "DIR", required = true)]
        shards: Vec<PathBuf>,
    },
    /// Write the files for an upstream bug report; nothing is posted
    Export {
        /// A run folder, or the name of a scenario for its newest run
        run: PathBuf,
        /// The variant whose objects and log go in [default: the first that shows the symptom]
        #[arg(long, value_name = "NAME")]
        variant: Option<String>,
        /// A new or empty folder [default: <scenario>-bundle]
        #[arg(long, value_name = "DIR")]
        to: Option<PathBuf>,
    },
}

pub(crate) fn run(Args { command, stored }: Args) -> anyhow::Result<Status> {
    match command {
        Command::List { scenario } => return list(&stored, scenario.as_deref()),
        Command::Show { runs } => {
            for path in stored.newest(&runs)? {
                show(&RunFolder::open(&path)?, stored.format)?;
            }
        }
        Command::Report { runs, expect } => {
            let publish = |path: &PathBuf| {
                let mut folder = RunFolder::open(path)?;
                folder.batch.expect = expect.unwrap_or(folder.batch.expect);
                folder.publish()
            };
            return verdict(
                &stored,
                &stored.newest(&runs)?.iter().map(publish).collect::<Result<Vec<_>, _>>()?,
            );
        }
        Command::Compare { a, b } => compare(&stored, &a, &b)?,
        Command::Merge { shards } => {
            return match &hunt::merge::shards_under(&shards)[..] {
                [] => verdict(&stored, &merge(&stored, &shards)?),
                hunts => hunt::merge::merge(hunts, &stored.out, stored.format),
            };
        }
        Command::Export { run, variant, to } => export(&stored, &run, variant.as_deref(), to)?,
    }
    Ok(Status::Passed)
}

impl StoredRuns {
    /// No names means the newest run of each scenario.
    pub(super) fn newest(&self, names: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
        let names = if names.is_empty() { std::slice::from_ref(&self.out) } else { names };
        let newest = |name: &PathBuf| Ok(store::newest(&self.out, &self.resolve(name)?)?);
        Ok(names.iter().map(newest).collect::<anyhow::Result<Vec<_>>>()?.concat())
    }

    pub(super) fn open(&self, name: &Path) -> anyhow::Result<RunFolder> {
        Ok(RunFolder::open(&store::one(&self.out, &self.resolve(name)?)?)?)
    }

    /// A scenario's file stands for the newest run of its very content: an anonymized or shrunk one may share its name.
    fn resolve(&self, name: &Path) -> anyhow::Result<PathBuf> {
        if name.with_file_name(Batch::FILE).is_file() {
            return Ok(name.to_owned());
        }
        let Ok(Scenario { identity, .. }) =
            churnlab_scenario::load_from(&churnlab_documents::Disk, name, &Overrides::default())
        else {
            return Ok(name.to_owned());
        };
        let is_its =
            |run: &PathBuf| RunFolder::stored_summary(run).is_ok_and(|it| it.hash == identity.hash);
        match store::all(&self.out.join(&identity.name))
            .unwrap_or_default()
            .into_iter()
            .rfind(is_its)
        {
            Some(run) => Ok(run),
            None => refuse!(
                "{} holds no run of {} as it is now, without --set; run it, or name a run folder",
                self.out.display(),
                name.display()
            ),
        }
    }
}

/// For commands that keep something of a run which the user may have named only by its scenario.
pub(super) fn say_which_run(summary: &Summary) {
    let releases = BTreeSet::from_iter(summary.variants.iter().map(|it| it.karpenter.as_str()));
    let releases = Vec::from_iter(releases).join(", ");
    output::note(&printable(&format!("From {}, on Karpenter {releases}.", summary.directory)));
}

fn verdict(stored: &StoredRuns, summaries: &[Summary]) -> anyhow::Result<Status> {
    summaries.iter().try_for_each(|summary| output::print_summary(summary, stored.format))?;
    Ok(summaries.iter().map(Status::from).max().unwrap_or(Status::Passed))
}

fn show(folder: &RunFolder, format: Format) -> anyhow::Result<()> {
    let summary = folder.summary();
    if format == Format::Json || folder.has_report() {
        return output::print_summary(&summary, format);
    }
    output::print(&terminal::render_alone(&summary, output::width(), console::colors_enabled()))?;
    output::print(&printable(&format!(
        "The reports are missing. To write them: churnlab results report {}\n\n",
        shell_word(&summary.directory)
    )))
}

fn list(stored: &StoredRuns, scenario: Option<&str>) -> anyhow::Result<Status> {
    let folder = scenario.map_or_else(|| stored.out.clone(), |name| stored.out.join(name));
    let paths = if folder.exists() { store::all(&folder)? } else { Vec::new() };
    if paths.is_empty() {
        output::note(&printable(&format!("{} holds no runs.", folder.display())));
    }
    let (mut summaries, mut status) = (Vec::new(), Status::Passed);
    for path in &paths {
        match RunFolder::stored_summary(path) {
            Ok(summary) => summaries.push(summary),
            Err(error) => status = status.max(Status::report(&error.into())),
        }
    }
    match stored.format {
        Format::Json => summaries.iter().try_for_each(output::print_json),
        Format::Text => output::print(&terminal::list(&summaries, console::colors_enabled())),
    }?;
    Ok(status)
}

fn compare(stored: &StoredRuns, a: &Path, b: &Path) -> anyhow::Result<()> {
    let comparison = Comparison::new(&stored.open(a)?.summary(), &stored.open(b)?.summary());
    if comparison.is_empty() {
        refuse!("no variant has a valid run in both {} and {}", a.display(), b.display());
    }
    match stored.format {
        Format::Json => output::print_json(&comparison),
        Format::Text => {
            output::print(&comparison.render(output::width(), console::colors_enabled()))
        }
    }
}

fn merge(stored: &StoredRuns, places: &[PathBuf]) -> anyhow::Result<Vec<Summary>> {
    let mut shards = Vec::new();
    for place in places {
        match store::all(place)? {
            found if found.is_empty() => refuse!("{} holds no runs", place.display()),
            found => shards.extend(found),
        }
    }
    churnlab_report::merge(&shards, &stored.out).or_else(|error| match error {
        MergeError::Folder(error) => Err(error.into()),
        refusal @ (MergeError::Unrelated { .. }
        | MergeError::Duplicate { .. }
        | MergeError::Gap { .. }
        | MergeError::Exists { .. }) => refuse!("{refusal}"),
    })
}

fn export(
    stored: &StoredRuns,
    run: &Path,
    variant: Option<&str>,
    to: Option<PathBuf>,
) -> anyhow::Result<()> {
    let folder = stored.open(run)?;
    let to = to.unwrap_or_else(|| format!("{}-bundle", folder.scenario().replace('/', "-")).into());
    let summary = folder.summary();
    let written = churnlab_bundle::export(&folder, &summary, variant, &to);
    let files = match written {
        Ok(written) => written,
        Err(ExportError::Folder(error)) => return Err(error.into()),
        Err(ExportError::Scenario(error)) => return Err(error.into()),
        Err(refusal) => refuse!("{refusal}"),
    };
    say_which_run(&summary);
    warn_of_exposed_variables(&folder, &to, &files)?;
    output::note(
        "Read the files before you post them: they hold no Secret, variable, argument or script of a workload, but they hold your names.",
    );
    match stored.format {
        Format::Json => output::print_json(
            &serde_json::json!({"directory": to.to_string_lossy(), "files": files}),
        ),
        Format::Text => {
            let lines = files.iter().map(|file| format!("{}\n", to.join(file).display()));
            output::print(&printable(&lines.collect::<String>()))
        }
    }
}
