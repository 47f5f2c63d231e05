//! `churnlab whatif`.

mod conditions;
mod gate;

use std::path::{Path, PathBuf};

use churnlab_documents::{Disk, documents_under};
use churnlab_plan::whatif::{Change, Edit, Input, Question};
use churnlab_results::ExpectMode;
use churnlab_scenario::load_whatif;
use churnlab_toolchain::KarpenterSource;

use super::run::{Runs, advise_resuming};
use crate::output;
use crate::session::{LabOptions, RunSettings, codebase, publish_without_runs};
use crate::sources::{self, STANDARD_INPUT, unreadable};
use crate::status::{Status, refuse};
use crate::trials::Trials;
pub(super) use conditions::Conditions;
use conditions::input;

const EXAMPLES: &str = "\
Examples:
  churnlab whatif prod spot.yaml graviton.yaml
  churnlab whatif prod branch/manifests --base main/manifests
  churnlab whatif prod slower.yaml --replay morning.csv --repeat 4
  helm template pools | churnlab whatif prod - --max-cost-increase 10%
  churnlab whatif prod --replay cpu=morning.json --scale-load 3 --max-wait 30s
  churnlab whatif prod spot.yaml --drill spot-sweep
  churnlab whatif prod --upgrade v1.15.2

Exit status:
  0 every change passed    1 one was stopped, or not tested    2 bad input
  3 the lab failed, or a run was invalid                     130 interrupted";

/// A variant's name has at most this many characters.
const LONGEST_NAME: usize = 63;

/// Try changes on a running cluster, and say what each would cost or break
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A scenario's file or name, or an import's folder
    scenario: PathBuf,
    /// Manifests to apply: a file, a folder, or `-` for standard input; each is a variant
    #[arg(value_name = "CHANGE", required_unless_present_any = ["upgrade", "replay", "scale_load", "drill"])]
    changes: Vec<PathBuf>,
    /// The manifests as they were before the change; what a change lacks of them is deleted
    #[arg(long, value_name = "FILE|DIR", requires = "changes")]
    base: Option<PathBuf>,
    /// The namespace of the objects that name none, as in kubectl [default: default]
    #[arg(short, long, value_name = "NAME", requires = "changes")]
    namespace: Option<String>,
    /// Also try this release of Karpenter on the running cluster, with its CRDs; repeatable
    #[arg(long, value_name = "VERSION")]
    upgrade: Vec<String>,
    #[command(flatten)]
    conditions: Conditions,
    /// `none` reports harm without gating on it
    #[arg(long, value_name = "file|none", default_value = "file")]
    expect: ExpectMode,
    #[command(flatten)]
    runs: Runs,
    #[command(flatten)]
    lab: LabOptions,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    if matches!(args.expect, ExpectMode::Symptom | ExpectMode::NoSymptom) {
        refuse!("whatif has a timeline of its own, and so no symptom; ask `churnlab scenario run`");
    }
    let (files, path) = sources::locate_one(&args.scenario)?;
    let overrides = args.conditions.overrides();
    let mut question = question(args)?;
    if !args.upgrade.is_empty() {
        // What `latest` stands for depends on the scenario's provider.
        let today = load_whatif(
            &*files,
            &path,
            &overrides,
            &Question { changes: Vec::new(), ..question.clone() },
        )?;
        for name in &args.upgrade {
            let version =
                KarpenterSource::release(codebase(&today.scenario.plans[0]), name)?.to_string();
            question
                .changes
                .push(Change { name: format!("upgrade-{version}"), edit: Edit::Upgrade(version) });
        }
    }
    let experiment = load_whatif(&*files, &path, &overrides, &question)?;
    let gate = args.conditions.gate.for_experiment(&experiment, args.runs.may_add_runs())?;
    let settings = RunSettings { gate: Some(gate), ..args.runs.settings(args.expect) };
    let scenario = experiment.scenario;
    if scenario.plans.len() == 1 && !experiment.unchanged.is_empty() {
        // No change is left to compare today with.
        let summary = publish_without_runs(&args.lab.out, &settings, &scenario)?;
        output::print_summary(&summary, args.runs.format)?;
        return Ok(Status::from(&summary));
    }
    let status = Trials::run_and_print(&args.lab, settings, vec![scenario], args.runs.format)?;
    Ok(advise_resuming(status, &args.lab))
}

fn question(args: &Args) -> anyhow::Result<Question> {
    let others = args.changes.iter().chain(&args.base).map(PathBuf::as_path);
    let question = args.conditions.question(others, &args.lab)?;
    let changes = args.changes.iter().map(|path| change(path, args.base.is_some()));
    Ok(Question {
        changes: changes.collect::<anyhow::Result<_>>()?,
        base: args.base.as_deref().map(|path| manifests(path, true)).transpose()?,
        namespace: args.namespace.clone(),
        ..question
    })
}

fn change(path: &Path, has_base: bool) -> anyhow::Result<Change> {
    let edit = Edit::Manifests(manifests(path, has_base)?);
    let name = if path == Path::new(STANDARD_INPUT) {
        Some("stdin".into())
    } else if path.is_dir() {
        path.canonicalize().map_err(unreadable(path))?.file_name().map(ToOwned::to_owned)
    } else {
        path.file_stem().map(ToOwned::to_owned)
    };
    Ok(Change { name: variant_name(&name.unwrap_or_default().to_string_lossy()), edit })
}

/// Between a base and a change, all of the manifests may be new, or gone.
fn manifests(path: &Path, may_be_empty: bool) -> anyhow::Result<Vec<Input>> {
    match documents_under(&Disk, path).map_err(unreadable(path))? {
        Some(files) if files.is_empty() && !may_be_empty => {
            refuse!("{} holds no YAML or JSON file", path.display())
        }
        Some(files) => files.iter().map(|file| input(file)).collect(),
        None => Ok(vec![input(path)?]),
    }
}

/// It becomes a folder, and a word in commands.
fn variant_name(stem: &str) -> String {
    let words = stem.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    let mut name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    name.truncate(LONGEST_NAME);
    match name.trim_matches(['-', '_', '.']) {
        "" => "change".to_owned(),
        name => name.to_owned(),
    }
}
