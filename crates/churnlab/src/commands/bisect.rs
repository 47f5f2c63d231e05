//! `churnlab bisect`.

use std::path::PathBuf;

use churnlab_journal::{ExpectMode, Summary};
use churnlab_scenario::Scenario;
use churnlab_toolchain::{Error as ToolError, KarpenterSource, Version, karpenter_releases};
use serde::Serialize;
use serde_json::json;

use super::bisect_search::{self as search, Change, State};
use crate::output::{self, Format};
use crate::session::{LabOptions, Request, Session};
use crate::sources::Selection;
use crate::status::{Status, refuse};

const EXAMPLES: &str = "\
Examples:
  churnlab bisect registered-daemonset --variant reported --from v1.12.1 --to v1.14.1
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
    /// `json` prints the answer and every probe on one line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    lab: LabOptions,
}

/// What one release said.
#[derive(Serialize)]
struct Probe {
    #[serde(skip)]
    index: usize,
    karpenter: String,
    /// None if the release was skipped.
    reproduced: Option<bool>,
    /// Why it was.
    skipped: Option<String>,
    directory: Option<String>,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let scenario = one_variant(args)?;
    let releases = releases(&args.from, &args.to)?;
    let session = Session::open(&args.lab)?;
    let mut request = Request {
        scenarios: vec![scenario],
        karpenter: Vec::new(),
        expect: ExpectMode::None,
        repeat: args.repeat,
        shard: None,
        resume: false,
        keep: false,
    };
    let next = if args.all { search::next_of_all } else { search::next };
    let (mut states, mut probes) = (vec![State::Untried; releases.len()], Vec::new());
    while let Some(index) = next(&states) {
        let source = KarpenterSource::Release(releases[index].clone());
        let mut probe = Probe::new(index, &source);
        request.karpenter = vec![source];
        let outcome = session.run(&request, |report| {
            probe.read(&report.summary);
            Ok(())
        });
        // An older release may lack what the scenario uses. If the newest does, the scenario is wrong.
        let is_newest = index + 1 == releases.len();
        match outcome {
            Ok(Status::Interrupted) => return Ok(Status::Interrupted),
            Ok(Status::BadInput) if is_newest => return Ok(Status::BadInput),
            Ok(_) => {}
            Err(error) => probe.skipped = Some(reason_to_skip(error, is_newest)?),
        }
        output::note(&output::printable(&format!("{}: {}", probe.karpenter, probe.words())));
        states[index] = probe.reproduced.map_or(State::Skipped, State::Known);
        probes.push(probe);
    }

    let answer = Answer { releases, states, probes };
    match args.format {
        Format::Json => output::print_json(&answer.json(&request.scenarios[0]))?,
        Format::Text => answer.print()?,
    }
    Ok(answer.status())
}

fn one_variant(args: &Args) -> anyhow::Result<Scenario> {
    let Ok([scenario]) = <[_; 1]>::try_from(args.selection.load(std::slice::from_ref(&args.path))?)
    else {
        refuse!("{} holds several scenarios; name one", args.path.display());
    };
    let [plan] = scenario.plans.as_slice() else {
        let names = Vec::from_iter(scenario.plans.iter().map(|plan| plan.variant.as_str()));
        refuse!("bisect asks about one variant; choose with --variant: {}", names.join(", "));
    };
    if plan.criteria.symptom.is_empty() {
        refuse!("{} defines no `symptom`, so there is none to look for", scenario.identity.name);
    }
    Ok(scenario)
}

/// The two ends, which the lab need not know, and the known releases between them.
fn releases(from: &str, to: &str) -> anyhow::Result<Vec<Version>> {
    let version = |text: &str| match KarpenterSource::release(text)? {
        KarpenterSource::Release(version) => anyhow::Ok(version),
        KarpenterSource::Checkout(_) => refuse!("`{text}` is not a release"),
    };
    let (from, to) = (version(from)?, version(to)?);
    if from >= to {
        refuse!("--from must be older than --to, and v{from} is not older than v{to}");
    }
    let mut releases = karpenter_releases();
    releases.retain(|release| from < *release && *release < to);
    Ok([vec![from], releases, vec![to]].concat())
}

/// Gives the error back unless another release might fare better.
fn reason_to_skip(error: anyhow::Error, is_newest: bool) -> anyhow::Result<String> {
    match error.downcast_ref() {
        Some(
            cause @ (ToolError::Unavailable { what, .. } | ToolError::DoesNotCompile { what, .. }),
        ) if what.starts_with("karpenter") => Ok(cause.to_string()),
        Some(cause @ (ToolError::UnknownFeatureGate { .. } | ToolError::UnknownSetting { .. }))
            if !is_newest =>
        {
            Ok(cause.to_string())
        }
        _ => Err(error),
    }
}

impl Probe {
    fn new(index: usize, source: &KarpenterSource) -> Self {
        let karpenter = source.to_string();
        Self { index, karpenter, reproduced: None, skipped: None, directory: None }
    }

    fn read(&mut self, summary: &Summary) {
        let runs = || summary.variants.iter().flat_map(|variant| &variant.runs);
        self.directory = Some(summary.directory.clone());
        self.reproduced = runs().filter_map(|run| run.reproduced).max();
        if self.reproduced.is_none() {
            let why = runs().find_map(|run| run.invalid.first());
            let why = why.map_or("it ended before the symptom was checked", String::as_str);
            self.skipped = Some(format!("the run is invalid: {why}"));
        }
    }

    fn words(&self) -> String {
        match self.reproduced {
            Some(present) => format!("symptom {}", presence(present)),
            None => format!("skipped: {}", self.skipped.as_deref().unwrap_or_default()),
        }
    }
}

fn presence(present: bool) -> &'static str {
    if present { "present" } else { "absent" }
}

fn direction(change: &Change) -> &'static str {
    if change.appears { "appears" } else { "disappears" }
}

struct Answer {
    releases: Vec<Version>,
    states: Vec<State>,
    /// In the order that they were made.
    probes: Vec<Probe>,
}

impl Answer {
    fn name(&self, index: usize) -> String {
        format!("v{}", self.releases[index])
    }

    fn skipped_within(&self, change: &Change) -> Vec<String> {
        (change.before + 1..change.after).map(|index| self.name(index)).collect()
    }

    fn status(&self) -> Status {
        if search::known(&self.states).len() < 2 {
            Status::LabFailed
        } else if search::changes(&self.states).is_empty() {
            Status::Failed
        } else {
            Status::Passed
        }
    }

    fn json(&self, scenario: &Scenario) -> serde_json::Value {
        let describe = |change: &Change| {
            json!({
                "change": direction(change),
                "before": self.name(change.before),
                "after": self.name(change.after),
                "skipped": self.skipped_within(change),
            })
        };
        let changes = Vec::from_iter(search::changes(&self.states).iter().map(describe));
        let first = |key: &str| changes.first().map(|change| &change[key]);
        json!({
            "scenario": scenario.identity.name,
            "variant": scenario.plans[0].variant,
            "change": first("change"),
            "before": first("before"),
            "after": first("after"),
            "changes": changes,
            "probes": self.probes,
        })
    }

    fn print(&self) -> anyhow::Result<()> {
        let mut probes = Vec::from_iter(&self.probes);
        probes.sort_by_key(|probe| probe.index);
        let rows = probes.iter().map(|probe| [probe.karpenter.clone(), probe.words()]);
        output::print_columns(&Vec::from_iter(rows))?;
        let changes = search::changes(&self.states);
        let mut lines = Vec::from_iter(changes.iter().map(|change| self.sentence(change)));
        if lines.is_empty() {
            lines.push(self.no_change());
        }
        output::print(&format!("\n{}\n", lines.join("\n")))
    }

    fn sentence(&self, change: &Change) -> String {
        let (before, after) = (self.name(change.before), self.name(change.after));
        let (direction, skipped) = (direction(change), self.skipped_within(change));
        if skipped.is_empty() {
            format!("The symptom {direction} in {after}, the release after {before}.")
        } else {
            let skipped = skipped.join(", ");
            format!("The symptom {direction} after {before} and by {after}. Skipped: {skipped}.")
        }
    }

    fn no_change(&self) -> String {
        let [(oldest, present), .., (newest, _)] = search::known(&self.states)[..] else {
            return "Fewer than two releases could be tried, so nothing can be said.".to_owned();
        };
        let (presence, oldest, newest) = (presence(present), self.name(oldest), self.name(newest));
        if self.states.contains(&State::Untried) {
            format!(
                "The symptom is {presence} in both {oldest} and {newest}; --all tries those between."
            )
        } else {
            format!("The symptom is {presence} in every release tried, from {oldest} to {newest}.")
        }
    }
}
