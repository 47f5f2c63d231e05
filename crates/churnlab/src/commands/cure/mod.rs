//! `churnlab cure`.

mod lab;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::bail;
use churnlab_cure::{Answer, BASELINE, Inquiry, clues};
use churnlab_documents::{Disk, to_yaml};
use churnlab_explore::levers;
use churnlab_journal::JOURNAL_FILE;
use churnlab_k8s::parse_duration;
use churnlab_plan::{Amendment, Condition, FindingKind, Op, Operand, Plan, Probe, Subject};
use churnlab_results::{Run, RunSummary};
use churnlab_scenario::{Amendable, Amended, Overrides, load_from};
use churnlab_text::{counted, experiment, printable, shell_word};
use serde_json::json;

use crate::output::{self, Format};
use crate::session::{LabOptions, RunSettings};
use crate::sources::{self, name_and_value};
use crate::status::{Status, refuse};
use crate::trials::Trials;
use lab::Laboratory;

const EXAMPLES: &str = "\
Examples:
  churnlab cure ovh-spin-up-loop
  churnlab cure prod --symptom 'pods.evicted>=10' --budget 30m
  churnlab cure bug.yaml --variant reported --symptom drain-blocked

Exit status:
  0 a cause was confirmed    1 none was    2 bad input
  3 the lab failed, or the first run was invalid     130 interrupted";

/// A symptom that has not shown in so many runs is too rare to search for.
const MOST_FIRST_RUNS: u32 = 3;
/// A round ends with its slowest run, so it holds several for each cluster.
const RUNS_PER_CLUSTER: usize = 4;

/// Find by experiment what ends a symptom, and hand over a tested fix
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A scenario's file or name, or an import's folder
    scenario: PathBuf,
    /// The variant with the symptom [default: the first that expects it, or else the first]
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// A comparison, a kind of finding, or conditions in YAML; repeatable [default: the scenario's, or else the worst finding]
    #[arg(long, value_name = "CONDITION")]
    symptom: Vec<String>,
    /// Start no more runs after they have taken this long
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = parse_duration)]
    budget: Duration,
    /// Override a variable; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    set: Vec<(String, String)>,
    /// Use this release, or build this checkout, and try no other
    #[arg(long, value_name = "VERSION|DIR")]
    karpenter: Option<String>,
    /// Go on with the newest search of this scenario, and keep the runs that finished
    #[arg(long)]
    resume: bool,
    /// `json` prints the answer on one line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    lab: LabOptions,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    if args.budget.is_zero() {
        refuse!("--budget must be longer than 0s");
    }
    let (files, path) = sources::locate_one(&args.scenario)?;
    let overrides = Overrides { set: args.set.clone(), ..Overrides::default() };
    let plans = load_from(&*files, &path, &overrides)?.plans;
    let usual = &plans.iter().find(|plan| expects_symptom(plan)).unwrap_or(&plans[0]).variant;
    let source = Amendable {
        files: &*files,
        path: &path,
        overrides: &overrides,
        variant: args.variant.as_ref().unwrap_or(usual),
        symptom: args.symptom.iter().map(|text| as_conditions(text)).collect(),
    };
    let subject = source.load(&Amendment::default())?;
    let settings =
        RunSettings { resume: args.resume, ..RunSettings::once(args.karpenter.as_deref()) };
    let mut trials =
        Trials::for_search(&args.lab, experiment::CURE, &subject.plan.identity.name, settings)?;
    let mut lab = Laboratory::new(&mut trials, source, args.budget);
    let Some(mut answer) = investigate(&args.lab, &mut lab, subject)? else {
        return Ok(Status::Interrupted);
    };
    (answer.runs, answer.notes) = (lab.trials.runs(), lab.notes);
    answer.notes.extend(
        (!answer.is_complete)
            .then(|| "The search stopped early. Add --resume to go on with it.".to_owned()),
    );
    publish(args, &mut answer, lab.trials.folder())?;
    match lab.error {
        _ if lab.trials.is_interrupted() => Ok(Status::Interrupted),
        Some(error) => Err(error),
        None if answer.causes.is_empty() => Ok(Status::Failed),
        None => Ok(Status::Passed),
    }
}

/// Describes each change that was confirmed to end the symptom of a file with one variant. None if it was interrupted.
pub(super) fn causes(
    trials: &mut Trials,
    options: &LabOptions,
    path: &Path,
    budget: Duration,
) -> anyhow::Result<Option<Vec<String>>> {
    let overrides = Overrides::default();
    let variant = &load_from(&Disk, path, &overrides)?.plans[0].variant;
    let source =
        Amendable { files: &Disk, path, overrides: &overrides, variant, symptom: Vec::new() };
    let subject = source.load(&Amendment::default())?;
    let mut lab = Laboratory::new(trials, source, budget);
    let answer = investigate(options, &mut lab, subject)?.filter(|_| !lab.trials.is_interrupted());
    lab.trials.settings.repeat = 1;
    let causes = answer.map(|answer| answer.causes.into_iter().map(|it| it.description).collect());
    lab.error.map_or(Ok(causes), Err)
}

fn expects_symptom(plan: &Plan) -> bool {
    let present =
        Condition { subject: Subject::Symptom, op: Op::Equal, operand: Operand::Number(1.0) };
    plan.criteria.expect.contains(&present)
}

/// The kinds of finding that the symptom is any one of, if it is just that.
fn alternatives(plan: &Plan) -> Vec<FindingKind> {
    let [condition] = &plan.criteria.symptom[..] else { return Vec::new() };
    let Some(Probe::Finding { kind, others, .. }) = condition.probe() else { return Vec::new() };
    [*kind].into_iter().chain(others.iter().copied()).filter(|_| !others.is_empty()).collect()
}

/// Writes `pods.evicted >= 10`, or the kind of a finding, as a scenario would.
fn as_conditions(text: &str) -> String {
    let text = text.trim();
    match text.find(['<', '>', '=', '!', ':', '{']) {
        Some(at) if text[at..].starts_with([':', '{']) => text.to_owned(),
        Some(at) => json!({text[..at].trim(): text[at..]}).to_string(),
        None => json!({"finding": text}).to_string(),
    }
}

/// Returns None if it was interrupted before any run had ended.
fn investigate(
    options: &LabOptions,
    lab: &mut Laboratory<'_>,
    mut subject: Amended,
) -> anyhow::Result<Option<Answer>> {
    let mut misses = 0;
    let (first, journal) = loop {
        let Some((run, journal)) = run_as_it_is(lab, &subject.plan.for_run(misses + 1))? else {
            return Ok(None);
        };
        // No one change need end all of several troubles, so they are taken one at a time.
        let kinds = alternatives(&subject.plan);
        let trouble = run.findings.iter().find(|finding| kinds.contains(&finding.kind));
        match (run.reproduced.filter(|_| trouble.is_none()), trouble.or(run.findings.first())) {
            (Some(true), _) => break (run, journal),
            // Nobody chose the symptom of an import, so it may not be what troubles that cluster.
            (seen, Some(worst))
                if seen.is_none() || subject.is_import && lab.source.symptom.is_empty() =>
            {
                output::note(&format!("The symptom is taken to be the finding `{}`.", worst.kind));
                lab.source.symptom = vec![as_conditions(worst.kind.name())];
                subject = lab.source.load(&Amendment::default())?;
            }
            (Some(false), _) if misses + 1 < MOST_FIRST_RUNS => misses += 1,
            (Some(false) | None, _) => {
                let mut answer = Answer::new(&subject.plan, &run);
                answer.reproduced.runs += misses as usize;
                return Ok(Some(answer));
            }
        }
    };
    let build = lab.trials.build(&subject.plan)?;
    let clues = clues(Run::read(&journal)?.history(), &first);
    let levers = levers::all(&subject, &build, &clues)?;
    output::note(&format!(
        "The symptom shows. There are {} to try.",
        counted(levers.len(), "lever")
    ));
    let width = options.clusters_at_most() * RUNS_PER_CLUSTER;
    Ok(Some(Inquiry::new(lab, &subject, &first, levers, clues).answer(width)))
}

/// Gives the run with its journal.
fn run_as_it_is(
    lab: &mut Laboratory<'_>,
    plan: &Plan,
) -> anyhow::Result<Option<(RunSummary, PathBuf)>> {
    let plan = Plan { variant: BASELINE.to_owned(), ..plan.clone() };
    // A first build is no part of the budget.
    lab.trials.karpenter(&plan)?;
    let Some(summary) = lab.timed(|trials| trials.round(vec![plan]))? else { return Ok(None) };
    let Some((variant, run)) =
        summary.variants.first().and_then(|variant| Some((variant, variant.runs.first()?)))
    else {
        bail!("the first run left no journal; see {}", summary.directory);
    };
    match run.invalid.first() {
        Some(why) if run.bad_input => refuse!("the first run was invalid: {why}"),
        Some(why) => {
            bail!("the first run was invalid: {why}; see {}/report.html", summary.directory)
        }
        None => {
            let folder = Path::new(&summary.directory).join(variant.run_name(run.run));
            Ok(Some((run.clone(), folder.join(JOURNAL_FILE))))
        }
    }
}

fn publish(args: &Args, answer: &mut Answer, folder: &Path) -> anyhow::Result<()> {
    answer.directory = folder.display().to_string();
    for entry in answer.causes.iter_mut().chain(&mut answer.cures) {
        let path = folder
            .join("changes")
            .join(format!("{}.yaml", entry.variant.as_deref().unwrap_or_default()));
        churnlab_report::write(&path, Ok(to_yaml(&entry.amendment.document())))?;
        entry.file = Some(path.display().to_string());
    }
    churnlab_report::write(
        &folder.join("cure.json"),
        Ok(serde_json::to_string_pretty(answer)? + "\n"),
    )?;
    if args.format == Format::Json {
        return output::print_json(answer);
    }
    output::print(&answer.text(output::width()))?;
    let Some(file) = answer.cures.first().and_then(|cure| cure.file.clone()) else { return Ok(()) };
    let scenario =
        [args.scenario.display().to_string(), file, "--variant".into(), answer.variant.clone()];
    let set = args.set.iter().map(|(name, value)| format!("--set={name}={value}"));
    let karpenter = args.karpenter.iter().map(|chosen| format!("--karpenter={chosen}"));
    let words: Vec<_> =
        scenario.into_iter().chain(set).chain(karpenter).map(|word| shell_word(&word)).collect();
    output::print(&printable(&format!(
        "\nTo try the first cure on the running cluster:\n  churnlab whatif {}\n",
        words.join(" ")
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symptom_is_a_comparison_a_finding_or_yaml() {
        for (given, expected) in [
            ("pods.evicted >= 10", r#"{"pods.evicted":">= 10"}"#),
            (" nodes.live==0", r#"{"nodes.live":"==0"}"#),
            ("drain-blocked", r#"{"finding":"drain-blocked"}"#),
            ("pods.pending: '> 1'", "pods.pending: '> 1'"),
            ("{events: Evicted}", "{events: Evicted}"),
        ] {
            assert_eq!(as_conditions(given), expected);
        }
    }
}
