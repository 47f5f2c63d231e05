//! `churnlab shrink`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use churnlab_documents::to_yaml;
use churnlab_explore::shrink::{Depth, Trial, alone};
use churnlab_k8s::format_duration;
use churnlab_plan::{FindingKind, Plan};
use churnlab_results::{RunSummary, Summary};
use churnlab_text::{counted, experiment, printable, shell_word};

use crate::output;
use crate::session::{LabOptions, RunSettings};
use crate::sources::Selection;
use crate::status::{Status, refuse};
use crate::trials::Trials;

const EXAMPLES: &str = "\
Examples:
  churnlab shrink prod/scenario.yaml --variant baseline --output small.yaml

Exit status:
  0 the file was written    1 the variant shows nothing to keep    2 bad input    3 its first run was invalid";

/// Cut a variant down to the smallest scenario that still shows its symptom
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A file, or the name of a shipped scenario
    #[arg(value_name = "FILE")]
    path: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// The scenario to write
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
    /// Overwrite it if it exists
    #[arg(long)]
    force: bool,
    /// Stop after this many runs, and write the smallest so far
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    max_runs: u32,
    /// Use this release, or build this checkout
    #[arg(long, value_name = "VERSION|DIR")]
    karpenter: Option<String>,
    /// Go on with the newest shrink of this scenario, and keep the runs that finished
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    lab: LabOptions,
}

/// What a smaller scenario must still show. With a symptom, the finding keeps it from turning into another bug.
struct Goal {
    symptom: bool,
    finding: Option<FindingKind>,
}

impl Goal {
    fn of(run: &RunSummary) -> Option<Self> {
        let finding = run.findings.first().map(|finding| finding.kind);
        (run.reproduced.unwrap_or(finding.is_some()))
            .then(|| Self { symptom: run.reproduced.is_some(), finding })
    }

    fn is_met_by(&self, run: &RunSummary) -> bool {
        run.valid
            && (!self.symptom || run.reproduced == Some(true))
            && self
                .finding
                .as_ref()
                .is_none_or(|kind| run.findings.iter().any(|it| it.kind == *kind))
    }
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let scenario = args.selection.load_one_variant(&args.path)?;
    let plan = &scenario.plans[0];
    check_output(&args.output, args.force)?;
    let (name, original) = (&scenario.identity.name, alone(plan));
    let settings =
        RunSettings { resume: args.resume, ..RunSettings::once(args.karpenter.as_deref()) };
    let mut trials = Trials::for_search(&args.lab, experiment::SHRINK, name, settings)?;
    let Some(first) = trials.round(vec![original.clone()])? else { return Ok(Status::Interrupted) };
    let Some(run) = only_run(&first).filter(|run| run.valid) else {
        if trials.status() == Status::BadInput {
            return Ok(Status::BadInput);
        }
        bail!("the first run was invalid; see {}/report.html", first.directory);
    };
    let Some(goal) = Goal::of(run) else {
        let what =
            if run.reproduced.is_some() { "does not show the symptom" } else { "has no finding" };
        output::note(&format!("{name}/{} {what}, so there is nothing to shrink.", plan.variant));
        return Ok(Status::Failed);
    };

    let (runs_left, mut broken) = (args.max_runs as usize - trials.runs(), 0);
    let (shrunk, outcome) =
        trials.shrink(original.clone(), Depth::Objects, runs_left, |trials, candidate| {
            let size = size(&candidate.plans[0]);
            let Some(summary) = trials.round(candidate.plans)? else { return Ok(Trial::Stop) };
            broken += usize::from(Status::from(&summary) == Status::LabFailed);
            if !only_run(&summary).is_some_and(|run| goal.is_met_by(run)) {
                return Ok(Trial::DoesNot);
            }
            output::note(&format!("It still shows with {size}."));
            Ok(Trial::Shows)
        });

    let mut document = shrunk.plan.expand();
    if goal.symptom {
        document["expect"] = serde_json::json!({"symptom": "present"});
    }
    fs::write(&args.output, to_yaml(&document))
        .with_context(|| format!("cannot write {}", args.output.display()))?;
    let ending = match (shrunk.finished, broken) {
        (true, 0) => "No cut that was tried is left.".to_owned(),
        (true, _) => format!("With {}, more may go.", counted(broken, "invalid run")),
        (false, _) => "It stopped early, so more may go.".to_owned(),
    };
    output::print(&printable(&format!(
        "Wrote {} after {} runs. {ending}\n  from {}\n  to   {}\n",
        shell_word(&args.output.to_string_lossy()),
        trials.runs(),
        size(&original),
        size(&shrunk.plan),
    )))?;
    outcome?;
    Ok(if trials.status() == Status::Interrupted { Status::Interrupted } else { Status::Passed })
}

/// The file is checked before the runs, so that their result is not lost.
fn check_output(path: &Path, force: bool) -> anyhow::Result<()> {
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if path.is_dir() {
        refuse!("{} is a folder", path.display());
    }
    if !force && path.symlink_metadata().is_ok() {
        refuse!("{} already exists; add --force to overwrite it", path.display());
    }
    if let Err(error) = tempfile::tempfile_in(folder) {
        refuse!("cannot write in {}: {error}", folder.display());
    }
    Ok(())
}

fn only_run(summary: &Summary) -> Option<&RunSummary> {
    summary.variants.first()?.runs.first()
}

fn size(plan: &Plan) -> String {
    format!(
        "objects: {}, pods: {}, flavors: {}, starting nodes: {}, steps: {}, time: {}",
        plan.manifests().count(),
        plan.expected_pods(),
        plan.cloud.flavors.len(),
        plan.nodes.len() + plan.layout.len(),
        plan.all_steps().len(),
        format_duration(plan.duration()),
    )
}
