//! `churnlab scenario run`.

use std::path::PathBuf;

use churnlab_results::{ExpectMode, Shard};
use churnlab_scenario::Scenario;
use churnlab_toolchain::Error as ToolError;

use crate::output::{self, Format};
use crate::own_provider::ProviderFlag;
use crate::session::{LabOptions, Request, Session, chosen_karpenter};
use crate::sources::Selection;
use crate::status::{Status, refuse};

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
    /// Runs per variant
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeat: u32,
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
    format: Format,
}

impl Runs {
    pub(super) fn request(
        &self,
        scenarios: Vec<Scenario>,
        expect: ExpectMode,
    ) -> anyhow::Result<Request> {
        let plans = || scenarios.iter().flat_map(|scenario| &scenario.plans);
        let karpenter = self.karpenter.iter().map(|text| chosen_karpenter(text, plans()));
        let Self { repeat, shard, resume, keep, .. } = *self;
        let karpenter = karpenter.collect::<Result<_, _>>()?;
        Ok(Request {
            scenarios,
            karpenter,
            expect,
            repeat,
            shard,
            resume,
            keep,
            provider: None,
            gate: None,
        })
    }

    /// Prints each summary.
    pub(super) fn carry_out(&self, request: &Request, lab: &LabOptions) -> anyhow::Result<Status> {
        if lab.wants_container() {
            return Session::run_in_container(lab, request);
        }
        Session::open(lab)?.run(request, |summary| output::print_summary(&summary, self.format))
    }
}

/// The lab in a container does so itself.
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
    args.runs.carry_out(&Request { provider, ..args.runs.request(scenarios, expect)? }, &args.lab)
}

/// It skips what may be the commit's doing, such as a field that its CRD lacks, and aborts where no other would fare better.
fn git_bisect_status(outcome: anyhow::Result<Status>) -> Status {
    match outcome {
        Ok(Status::LabFailed | Status::BadInput) => Status::BisectSkip,
        Ok(status) => status,
        Err(error) => match (Status::report(&error), error.downcast_ref()) {
            (Status::Interrupted, _) => Status::Interrupted,
            (
                _,
                Some(
                    ToolError::DoesNotCompile { .. }
                    | ToolError::ProviderDoesNotBuild { .. }
                    | ToolError::ProviderDoesNotStart { .. }
                    | ToolError::UnknownFeatureGate { .. }
                    | ToolError::UnknownSetting { .. },
                ),
            ) => Status::BisectSkip,
            _ => Status::BisectAbort,
        },
    }
}
