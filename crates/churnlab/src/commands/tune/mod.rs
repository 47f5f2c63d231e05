//! `churnlab tune`.

mod lab;

use std::path::{Path, PathBuf};
use std::time::Duration;

use churnlab_k8s::parse_duration;
use churnlab_plan::Amendment;
use churnlab_results::ExpectMode;
use churnlab_scenario::{Amendable, load_from};
use churnlab_text::{experiment, printable};
use churnlab_tune::{Allowance, Answer, Kept, Plot, Subject, Terms, Trial, opening, search};

use super::whatif::Conditions;
use crate::output::{self, Format};
use crate::session::{LabOptions, RunSettings};
use crate::sources;
use crate::status::{Status, refuse};
use crate::trials::Trials;
use lab::{Asker, Laboratory};

const EXAMPLES: &str = "\
Examples:
  churnlab tune prod --bound
  churnlab tune prod --replay morning.csv --max-wait 60s
  churnlab tune prod --allow spot,arch --keep-field spec.disruption.budgets

Exit status:
  0 it has picks, or found no gain    1 it could not tell    2 bad input
  3 the lab failed, or today's run was invalid             130 interrupted";

/// Find the settings that suit a load, and how far they are from the cheapest possible
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A scenario's file or name, or an import's folder
    scenario: PathBuf,
    /// Give only the least that the load could cost, which needs no cluster
    #[arg(long, conflicts_with = "resume")]
    bound: bool,
    /// Let the pools use these too; repeatable
    #[arg(long, value_name = "spot|arch|burstable", value_delimiter = ',', value_parser = allowance)]
    allow: Vec<Allowance>,
    /// Never change this field, such as spec.disruption, or NodePool/gpu:requirements; repeatable
    #[arg(long, value_name = "PATH")]
    keep_field: Vec<Kept>,
    /// Aim to end within this much time, and start no round after it
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = parse_duration)]
    budget: Duration,
    #[command(flatten)]
    conditions: Conditions,
    /// Use this release, or build this checkout
    #[arg(long, value_name = "VERSION|DIR")]
    karpenter: Option<String>,
    /// Fresh runs of each pick [default: 2, and up to 6 while a verdict or a gain is in doubt]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeat: Option<u32>,
    /// Go on with the newest search of this scenario, and keep the runs that finished
    #[arg(long)]
    resume: bool,
    /// `json` prints the answer on one line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    lab: LabOptions,
}

fn allowance(word: &str) -> Result<Allowance, &'static str> {
    word.parse().map_err(|_| "it must be spot, arch or burstable")
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    if args.budget.is_zero() {
        refuse!("--budget must be longer than 0s");
    }
    let (files, path) = sources::locate_one(&args.scenario)?;
    let question = args.conditions.question([].into_iter(), &args.lab)?;
    let overrides = args.conditions.overrides();
    let asker = Asker { files: &*files, path: &path, overrides: &overrides, question };
    let mut subject = subject(args, &asker)?;
    let mut answer = Answer::of(&subject)?;
    if args.bound {
        print(args, &answer)?;
        return Ok(Status::Passed);
    }

    let settings = RunSettings {
        resume: args.resume,
        expect: ExpectMode::File,
        ..RunSettings::once(args.karpenter.as_deref())
    };
    let trials = Trials::for_search(&args.lab, experiment::TUNE, &answer.scenario, settings)?;
    subject.terms.build = trials.build(subject.plan())?;
    let trial = Trial::of(&subject)?;
    answer.searched_seconds = trial.seen.map(|seen| seen.as_secs());
    answer.scaled_down_by = trial.scaled_down_by();
    let mut lab = Laboratory::new(args, asker, trials, trial);
    search(&subject, &mut lab, &mut answer);
    if answer.searched_today.is_some() {
        publish(args, &mut answer, lab.trials.folder())?;
    }
    match lab.error {
        _ if lab.trials.is_interrupted() => Ok(Status::Interrupted),
        Some(error) => Err(error),
        None if answer.is_decided() => Ok(Status::Passed),
        None => Ok(Status::Failed),
    }
}

fn subject(args: &Args, asker: &Asker<'_>) -> anyhow::Result<Subject> {
    let Asker { files, path, overrides, question } = asker;
    let first = || Ok(load_from(*files, path, overrides)?.plans.remove(0).variant);
    let variant = question.variant.clone().map_or_else(first, anyhow::Ok)?;
    let written =
        Amendable { files: *files, path, overrides, variant: &variant, symptom: Vec::new() };
    let objects = written.load(&Amendment::default())?.objects;
    for pool in args.keep_field.iter().filter_map(|kept| kept.pool.as_ref()) {
        if !objects.keys().any(|name| name.kind == "NodePool" && name.name == *pool) {
            refuse!("--keep-field names NodePool/{pool}, which the scenario lacks");
        }
    }
    let opening = Some(opening(&objects)).filter(|it| *it != Amendment::default());
    let opening = Vec::from_iter(opening.iter().map(|it| ("any-flavor".to_owned(), it)));
    let terms = Terms {
        allowed: args.allow.iter().copied().collect(),
        kept: args.keep_field.clone(),
        max_wait: args.conditions.gate.max_wait.map(|limit| limit.as_secs()),
        ..Terms::default()
    };
    match Subject::new(objects, &asker.ask(&opening)?.scenario.plans[0], terms) {
        Err(error @ (churnlab_tune::Error::NoPool | churnlab_tune::Error::NotSteady { .. })) => {
            refuse!("{error}")
        }
        subject => Ok(subject?),
    }
}

fn publish(args: &Args, answer: &mut Answer, folder: &Path) -> anyhow::Result<()> {
    answer.directory = Some(folder.display().to_string());
    for pick in &mut answer.picks {
        let path = folder.join("changes").join(format!("{}.yaml", pick.measured.name));
        churnlab_report::write(&path, Ok(pick.document()))?;
        pick.file = path.display().to_string();
    }
    let (json, page) = (serde_json::to_string_pretty(answer)? + "\n", folder.join("tune.html"));
    churnlab_report::write(&folder.join("tune.json"), Ok(json))?;
    churnlab_report::write(&page, Ok(Plot::of(answer).to_string()))?;
    print(args, answer)?;
    if args.format == Format::Json {
        return Ok(());
    }
    output::print(&printable(&format!("\nEvery candidate is plotted in {}\n", page.display())))
}

fn print(args: &Args, answer: &Answer) -> anyhow::Result<()> {
    match args.format == Format::Json {
        true => output::print_json(answer),
        false => output::print(&answer.text(output::width())),
    }
}
