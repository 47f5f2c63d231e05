//! `churnlab bisect`.

mod answer;

use std::path::PathBuf;

use churnlab_explore::bisect::{self as search, State};
use churnlab_text::{experiment, printable};
use churnlab_toolchain::{Codebase, Error as ToolError, KarpenterFlaw, KarpenterSource, Version};

use crate::output::{self, Format};
use crate::session::{LabOptions, RunSettings, codebase};
use crate::sources::Selection;
use crate::status::{Status, refuse};
use crate::trials::Trials;
use answer::{Answer, Probe};

const EXAMPLES: &str = "\
Examples:
  churnlab bisect registered-daemonset --variant reported --from v1.13.0
  churnlab bisect bug.yaml --variant baseline --from v1.8.0 --all

Exit status:
  0 the symptom changes    1 it does not    2 bad input
  3 fewer than two releases could be tried  130 interrupted";

/// Find the Karpenter release in which a scenario's symptom appears or disappears
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A file, or the name of a shipped scenario
    #[arg(value_name = "FILE")]
    path: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// The oldest release to try
    #[arg(long, value_name = "VERSION")]
    from: String,
    /// The newest release to try
    #[arg(long, value_name = "VERSION", default_value = "latest")]
    to: String,
    /// Try every release, for a symptom that comes and goes
    #[arg(long)]
    all: bool,
    /// Runs per release; one that shows the symptom is enough
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeat: u32,
    /// Keep the runs of an earlier bisection of this scenario that finished
    #[arg(long)]
    resume: bool,
    /// `json` prints the answer and every probe on one line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    lab: LabOptions,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let scenario = args.selection.load_one_variant(&args.path)?;
    if scenario.plans[0].criteria.symptom.is_empty() {
        refuse!("{} defines no `symptom`, so there is none to look for", scenario.identity.name);
    }
    let releases = releases(codebase(&scenario.plans[0]), &args.from, &args.to)?;
    let settings =
        RunSettings { repeat: args.repeat, resume: args.resume, ..RunSettings::once(None) };
    let mut trials = Trials::open(&args.lab, args.lab.out.join(experiment::BISECT), settings)?;
    let next = if args.all { search::next_of_all } else { search::next };
    let (mut states, mut probes) = (vec![State::Untried; releases.len()], Vec::new());
    while let Some(index) = next(&states) {
        let source = KarpenterSource::Release(releases[index].clone());
        let mut probe = Probe::new(index, &source);
        trials.settings.karpenter = vec![source.to_string()];
        let outcome = trials.run(vec![scenario.clone()], |summary| {
            probe.read(&summary);
            Ok(())
        });
        // An older release may lack what the scenario uses. If the newest does, the scenario is wrong.
        let is_newest = index + 1 == releases.len();
        match outcome {
            Ok(Status::Interrupted) => return Ok(Status::Interrupted),
            Ok(Status::BadInput) if is_newest => return Ok(Status::BadInput),
            Ok(_) => {}
            Err(error) => probe.skipped = Some(reason_to_skip(&error, is_newest).ok_or(error)?),
        }
        output::note(&printable(&format!("{}: {}", probe.karpenter, probe.words())));
        states[index] = probe.reproduced.map_or(State::Skipped, State::Known);
        probes.push(probe);
    }

    let answer = Answer { releases, states, probes };
    match args.format {
        Format::Json => output::print_json(&answer.json(&scenario))?,
        Format::Text => answer.print()?,
    }
    Ok(answer.status())
}

/// The two ends, which the lab need not know, and the known releases between them.
fn releases(codebase: Codebase, from: &str, to: &str) -> anyhow::Result<Vec<Version>> {
    let version = |text: &str| match KarpenterSource::release(codebase, text)? {
        KarpenterSource::Release(version) => anyhow::Ok(version),
        KarpenterSource::Checkout(_) => refuse!("`{text}` is not a release"),
    };
    let (from, to) = (version(from)?, version(to)?);
    if from >= to {
        refuse!("--from must be older than --to, and v{from} is not older than v{to}");
    }
    let mut releases = codebase.releases();
    releases.retain(|release| from < *release && *release < to);
    Ok([vec![from], releases, vec![to]].concat())
}

/// Why to skip a release, if the error is one that another release might not have.
pub(super) fn reason_to_skip(error: &anyhow::Error, is_newest: bool) -> Option<String> {
    let cause: &ToolError = error.downcast_ref()?;
    match cause.karpenter_flaw()? {
        KarpenterFlaw::Unavailable | KarpenterFlaw::DoesNotBuild => Some(cause.to_string()),
        KarpenterFlaw::LacksOption => (!is_newest).then(|| cause.to_string()),
    }
}
