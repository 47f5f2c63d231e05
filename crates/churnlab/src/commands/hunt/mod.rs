//! `churnlab hunt`.

mod breach;
mod filing;
mod hunter;
pub(super) mod merge;
mod played;
mod pursuit;
mod state;
mod text;
mod trace;

use std::path::PathBuf;
use std::time::Duration;

use churnlab_explore::hunt::{CaseSource, Mix};
use churnlab_k8s::parse_duration;
use churnlab_plan::Provider;
use churnlab_results::Shard;
use churnlab_text::{experiment, printable};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use crate::output::{self, Format};
use crate::own_provider::built_in_provider;
use crate::session::LabOptions;
use crate::sources::Selection;
use crate::status::{Status, refuse};
use hunter::Hunter;
use state::{HuntState, Terms};

const EXAMPLES: &str = "\
Examples:
  churnlab hunt --seed 7 --runs 100
  churnlab hunt --for 30m --karpenter ../karpenter
  churnlab hunt --for 30m --karpenter v1.16.0 --against v1.14.1
  churnlab hunt prod/scenario.yaml --variant baseline --runs 20

Exit status:
  0 nothing new was found    1 a violation that the corpus does not know
  2 bad input    3 most runs were invalid    130 interrupted";

/// Run generated clusters, timelines and faults, and report where Karpenter breaks a promise
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Vary this scenario's first variant, instead of generating clusters
    #[arg(value_name = "SCENARIO")]
    path: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Decides every case [default: a new one, or with --resume that of the newest hunt]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many cases, over all shards [default: 100, or with --for as many as there is time for]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    runs: Option<u64>,
    /// Start no more cases after this long, such as 30m
    #[arg(long = "for", value_name = "DURATION", value_parser = parse_duration)]
    period: Option<Duration>,
    /// Use this release, or build this checkout [default: latest, or the scenario's]
    #[arg(long, value_name = "VERSION|DIR")]
    karpenter: Option<String>,
    /// Run each case on this release too, and report where the two clearly differ
    #[arg(long, value_name = "VERSION|DIR")]
    against: Option<String>,
    /// `short` cases are about provisioning and share clusters, and `long` ones have changes and faults
    #[arg(long, value_name = "SORT", default_value = "both", value_parser = mix(), conflicts_with = "path")]
    cases: Mix,
    /// Whose provider code runs in the generated clusters
    #[arg(long, value_name = "NAME", default_value = "lab", value_parser = built_in_provider(), conflicts_with = "path")]
    provider: Provider,
    /// Do only this share of the cases
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Go on with the newest hunt of the same kind, and keep what it has done
    #[arg(long)]
    resume: bool,
    /// Keep each violation's scenario as it was generated, and look for neither its releases nor its causes
    #[arg(long)]
    no_shrink: bool,
    /// How long `cure` may look for the causes of each new violation, or 0s for not at all
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = parse_duration)]
    cure_for: Duration,
    /// Stop at the first violation that the corpus does not know
    #[arg(long)]
    fail_fast: bool,
    /// `json` prints the whole answer on one line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    lab: LabOptions,
}

fn mix() -> impl TypedValueParser<Value = Mix> {
    PossibleValuesParser::new(Mix::VARIANTS).try_map(|word| word.parse())
}

const USUAL_RUNS: u64 = 100;

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let (case_source, scenario) = case_source(args)?;
    let terms = Terms {
        scenario,
        provider: args.path.is_none().then(|| args.provider.profile().name.to_owned()),
        karpenter: args.karpenter.clone(),
        shard: args.shard,
        against: args.against.clone(),
        cases: args.cases,
    };
    if args.shard.is_some() && args.seed.is_none() {
        refuse!("--shard needs --seed, so that all shards deal out the same cases");
    }
    let mut state =
        HuntState::open(&args.lab.out.join(experiment::HUNT), terms, args.seed, args.resume)?;
    output::note(&format!("Hunting with seed {}, in {}", state.seed, state.directory.display()));
    let last = args.runs.unwrap_or(if args.period.is_some() { u64::MAX } else { USUAL_RUNS });
    let outcome =
        Hunter::new(args, case_source, &state).and_then(|mut hunter| hunter.hunt(&mut state, last));
    if let Err(error) = outcome.as_ref().map_err(Status::of)
        && state.runs == 0
        && error != Status::Interrupted
    {
        // It is empty, unless it is of an earlier sitting.
        let _ = std::fs::remove_dir(&state.directory);
        return outcome;
    }
    print(&state, args.format)?;
    let worst = outcome?;
    if worst == Status::Interrupted {
        output::note("Add --resume to go on from here.");
        return Ok(worst);
    }
    Ok(state.status(worst))
}

fn print(state: &HuntState, format: Format) -> anyhow::Result<()> {
    match format {
        Format::Json => output::print_json(state),
        Format::Text => output::print(&printable(&state.to_string())),
    }
}

impl HuntState {
    /// `worst` is the highest status of its runs.
    fn status(&self, worst: Status) -> Status {
        if self.has_news() {
            Status::Failed
        } else if self.invalid.len() * 2 > self.runs {
            // A broken lab finds nothing either.
            worst.max(Status::BadInput)
        } else {
            Status::Passed
        }
    }
}

/// With the name and hash of the scenario, if there is one.
fn case_source(args: &Args) -> anyhow::Result<(CaseSource, Option<String>)> {
    let Some(path) = &args.path else {
        if !args.selection.variants.is_empty() || !args.selection.set.is_empty() {
            refuse!("--variant and --set need a scenario to vary");
        }
        return Ok((CaseSource::Generated { provider: args.provider, mix: args.cases }, None));
    };
    let [scenario] = &args.selection.load(std::slice::from_ref(path))?[..] else {
        refuse!("{} holds several scenarios; name one", path.display());
    };
    let plan = &scenario.plans[0];
    let name = format!("{}/{} {}", scenario.identity.name, plan.variant, scenario.identity.hash);
    Ok((CaseSource::Given(plan.clone().into()), Some(name)))
}
