//! `churnlab scenario run`.

use std::path::PathBuf;

use churnlab_results::{ExpectMode, Shard};
use churnlab_toolchain::{Error as ToolError, KarpenterFlaw};

use crate::output::{self, Format};
use crate::own_provider::ProviderFlag;
use crate::session::{LabOptions, RunSettings};
use crate::sources::Selection;
use crate::status::{Status, refuse};
use crate::trials::Trials;

const EXAMPLES: &str = "\
Examples:
  churnlab scenario run ovh-spin-up-loop --set POD_MEMORY=3Gi
  churnlab scenario run bug.yaml --karpenter ../karpenter --expect no-symptom
  churnlab scenario run bug.yaml --variant baseline --keep
  churnlab scenario run bug.yaml --provider ../my-provider
  git bisect run churnlab scenario run ../bug.yaml --variant baseline \\
    --karpenter . --git-bisect";

/// Run scenarios, each variant on a fresh cluster, and compare the variants
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Files, folders, or names of shipped scenarios [default: the founding scenarios, or those in the provider's folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// What decides the verdict; `no-symptom` asks whether a fix works
    #[arg(long, value_name = "file|none|symptom|no-symptom", default_value = "file")]
    expect: ExpectMode,
    #[command(flatten)]
    runs: Runs,
    #[command(flatten)]
    provider: ProviderFlag,
    /// Exit as `git bisect run` expects: 1 with the symptom, 0 without, 125 if it cannot be told
    #[arg(long, conflicts_with_all = ["expect", "shard", "keep", "resume"])]
    git_bisect: bool,
    #[command(flatten)]
    lab: LabOptions,
}

/// The flags that `whatif` shares.
#[derive(clap::Args)]
pub(super) struct Runs {
    /// Use this release, or build this checkout; give it twice to compare two
    #[arg(long, value_name = "VERSION|DIR")]
    karpenter: Vec<String>,
    /// Runs per variant [default: 1, and for `whatif` up to 6 while a verdict is in doubt]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeat: Option<u32>,
    /// Do only this share of the runs; `results merge` joins the shares
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Continue the newest batch of the same runs, and keep those of them that finished
    #[arg(long)]
    resume: bool,
    /// At the end, print how to reach the last run's cluster, and keep it at real pace until Ctrl-C
    #[arg(long)]
    keep: bool,
    /// `json` prints each scenario's summary on one line
    #[arg(long, value_enum, default_value_t)]
    pub(super) format: Format,
}

impl Runs {
    /// A shard cannot see the other runs, and a kept cluster ends the command.
    pub(super) fn may_add_runs(&self) -> bool {
        self.repeat.is_none() && self.shard.is_none() && !self.keep
    }

    pub(super) fn settings(&self, expect: ExpectMode) -> RunSettings {
        let Self { repeat, shard, resume, keep, .. } = *self;
        let (karpenter, repeat) = (self.karpenter.clone(), repeat.unwrap_or(1));
        RunSettings { karpenter, expect, repeat, shard, resume, keep, ..RunSettings::once(None) }
    }
}

/// Says how to go on after an interruption, unless the lab in a container has said so.
pub(super) fn advise_resuming(status: Status, lab: &LabOptions) -> Status {
    if status == Status::Interrupted && !lab.wants_container() {
        output::note("Add --resume to go on from them.");
    }
    status
}

pub(crate) fn run(args: Args) -> anyhow::Result<Status> {
    if args.git_bisect {
        Ok(git_bisect_status(run_scenarios(&args)))
    } else {
        run_scenarios(&args).map(|it| advise_resuming(it, &args.lab))
    }
}

fn run_scenarios(args: &Args) -> anyhow::Result<Status> {
    if args.provider.folder.is_some() && !args.runs.karpenter.is_empty() {
        refuse!("--karpenter cannot go with --provider, whose go.mod chooses Karpenter");
    }
    let (scenarios, provider) = args.provider.load(&args.selection, &args.paths)?;
    if args.git_bisect && scenarios.iter().map(|scenario| scenario.plans.len()).sum::<usize>() > 1 {
        refuse!("--git-bisect asks about one variant of one scenario; choose it with --variant");
    }
    let expect = if args.git_bisect { ExpectMode::NoSymptom } else { args.expect };
    let settings = RunSettings { provider, ..args.runs.settings(expect) };
    Trials::run_and_print(&args.lab, settings, scenarios, args.runs.format)
}

/// It skips what may be the commit's doing, such as a field that its CRD lacks, and aborts where no other would fare better.
fn git_bisect_status(outcome: anyhow::Result<Status>) -> Status {
    match outcome {
        Ok(Status::LabFailed | Status::BadInput) => Status::BisectSkip,
        Ok(status) => status,
        Err(error) => {
            match (Status::report(&error), error.downcast_ref().and_then(ToolError::karpenter_flaw))
            {
                (Status::Interrupted, _) => Status::Interrupted,
                (_, Some(KarpenterFlaw::DoesNotBuild | KarpenterFlaw::LacksOption)) => {
                    Status::BisectSkip
                }
                (_, Some(KarpenterFlaw::Unavailable) | None) => Status::BisectAbort,
            }
        }
    }
}
