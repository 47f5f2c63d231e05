//! `churnlab scenario list`, `new`, `lint`, `expand` and `schema`: none of them starts a cluster.

use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use churnlab_documents::to_yaml;
use churnlab_explore::predict::Model;
use churnlab_k8s::format_duration;
use churnlab_plan::Scenario;
use churnlab_scenario::{json_schema, starter};
use churnlab_text::{printable, shell_word};
use serde_json::json;

use super::check;
use crate::output::{self, Format};
use crate::own_provider::ProviderFlag;
use crate::session::{check_conditions, check_plan};
use crate::sources::{Selection, every_shipped};
use crate::status::{Status, refuse};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List scenarios, with their number of variants and their longest lab time
    List {
        /// Files, folders, or names of shipped scenarios [default: all that are shipped]
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// `json` prints one line per scenario
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Write a small working scenario to start from
    New {
        /// The file to make; its name becomes the scenario's, and `.yaml` is added if missing
        #[arg(value_name = "NAME")]
        path: PathBuf,
    },
    /// Check scenarios as far as that is possible without a cluster
    Lint {
        /// Files, folders, or names of shipped scenarios
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        provider: ProviderFlag,
    },
    /// Print a scenario after merging and substitution, as one self-contained file
    Expand {
        /// A file, or the name of a shipped scenario
        path: PathBuf,
        #[command(flatten)]
        selection: Selection,
        /// `text` is YAML
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Print the JSON Schema of scenario files, for editors
    Schema,
}

pub(crate) fn run(command: Command) -> anyhow::Result<Status> {
    match command {
        Command::List { paths, format } => list(&paths, format)?,
        Command::New { path } => new(&path)?,
        Command::Lint { paths, selection, provider } => {
            lint(&provider.load(&selection, &paths)?.0)?
        }
        Command::Expand { path, selection, format } => expand(&selection.load_one(&path)?, format)?,
        Command::Schema => output::print(&format!("{:#}\n", json_schema()))?,
    }
    Ok(Status::Passed)
}

fn list(paths: &[PathBuf], format: Format) -> anyhow::Result<()> {
    let everything = Selection { scale_load: None, variants: Vec::new(), set: Vec::new() };
    let scenarios = if paths.is_empty() { every_shipped()? } else { everything.load(paths)? };
    let mut rows = vec![["SCENARIO", "VARIANTS", "LAB TIME", "SUMMARY"].map(str::to_owned)];
    for Scenario { identity, plans, .. } in &scenarios {
        let longest = plans.iter().map(|plan| plan.duration()).max().unwrap_or_default();
        if format == Format::Json {
            output::print_json(&json!({
                "name": identity.name,
                "summary": identity.summary,
                "links": identity.links,
                "hash": identity.hash,
                "provider": plans.first().map(|plan| plan.cloud.provider.profile().name),
                "variants": Vec::from_iter(plans.iter().map(|plan| &plan.variant)),
                "labSeconds": longest.as_secs_f64(),
            }))?;
        }
        let summary = Vec::from_iter(identity.summary.split_whitespace()).join(" ");
        let summary =
            console::truncate_str(&summary, output::width().saturating_sub(56).max(40), "...");
        rows.push([
            identity.name.clone(),
            plans.len().to_string(),
            format_duration(longest),
            summary.into(),
        ]);
    }
    if format == Format::Text { output::print_columns(&rows) } else { Ok(()) }
}

fn new(given: &Path) -> anyhow::Result<()> {
    let has_extension = given.extension().is_some_and(|found| found == "yaml" || found == "yml");
    let path = if has_extension { given.to_owned() } else { given.with_added_extension("yaml") };
    let text = starter(&path.file_stem().unwrap_or_default().to_string_lossy())?;
    let mut file = match OpenOptions::new().write(true).create_new(true).open(&path) {
        Ok(file) => file,
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            refuse!("{} already exists", path.display())
        }
        Err(error) => refuse!("cannot make {}: {error}", path.display()),
    };
    file.write_all(text.as_bytes()).with_context(|| format!("cannot write {}", path.display()))?;
    let word = shell_word(&path.to_string_lossy());
    output::print(&printable(&format!("Wrote {word}. Try it: churnlab scenario run {word}\n")))
}

fn lint(scenarios: &[Scenario]) -> anyhow::Result<()> {
    for scenario in scenarios {
        scenario.plans.iter().try_for_each(|plan| check_plan(plan, true))?;
        scenario.plans.iter().try_for_each(check_conditions)?;
        // The API server is the judge of a manifest that the model cannot read.
        let models = scenario.plans.iter().filter_map(|plan| Model::of(plan).ok());
        let barren = models.flat_map(|model| check::notices(&model)).map(|it| check::worded(&it));
        let notices = scenario.plans.iter().flat_map(|plan| plan.notices.clone()).chain(barren);
        for notice in std::collections::BTreeSet::from_iter(notices) {
            output::note(&printable(&format!("note: {notice}")));
        }
        let variants = churnlab_text::counted(scenario.plans.len(), "variant");
        output::print(&format!("{}: ok, {variants}\n", scenario.identity.name))?;
    }
    Ok(())
}

fn expand(scenario: &Scenario, format: Format) -> anyhow::Result<()> {
    match format {
        Format::Text => output::print(&to_yaml(&scenario.expand())),
        Format::Json => output::print_json(&scenario.expand()),
    }
}
