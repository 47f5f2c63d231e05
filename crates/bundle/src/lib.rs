//! Turns a stored run into a bundle of files for an upstream bug report.

mod evidence;
mod forms;
mod issue;
mod kwok;
mod script;
mod scrub;
mod secrets;

use std::fs;
use std::path::{Path, PathBuf};

use churnlab_documents::{MemoryFiles, read_documents, to_yaml};
use churnlab_plan::{Plan, Profile, Scenario};
use churnlab_report::{Error, RunFolder, write};
use churnlab_results::{Summary, VariantSummary, Verdict};
use churnlab_scenario::{Overrides, load_from};
use itertools::Itertools;
use serde_json::Value;

use secrets::{Finder, Secrets, StandIns};

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    Folder(#[from] Error),
    #[error("the scenario that is stored with the run cannot be read")]
    Scenario(#[from] churnlab_documents::Error),
    #[error("the run has no variant `{wanted}`; it has {known}")]
    UnknownVariant { wanted: String, known: String },
    #[error(
        "this run was of an author's own provider, without which no bundle could reproduce it; share the run's folder instead"
    )]
    AuthorsProvider,
    #[error("there is no valid run to export")]
    NoValidRun,
    #[error("{} is not empty; name another folder with --to", path.display())]
    Occupied { path: PathBuf },
}

/// Writes the bundle into the new or empty folder `to`, and returns its files' names. The evidence comes from one run
/// of `variant`, or else of the first variant that shows the symptom.
pub fn export(
    folder: &RunFolder,
    summary: &Summary,
    variant: Option<&str>,
    to: &Path,
) -> Result<Vec<&'static str>, ExportError> {
    let variant = choose(summary, variant)?;
    if variant.provider.profile().is_some_and(Profile::is_custom) {
        return Err(ExportError::AuthorsProvider);
    }
    let runs = variant.runs.iter().rev().filter(|run| run.valid);
    let run =
        runs.max_by_key(|run| (run.reproduced, run.verdict)).ok_or(ExportError::NoValidRun)?;
    if fs::read_dir(to).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(ExportError::Occupied { path: to.to_owned() });
    }
    let run_path = folder.path.join(variant.run_name(run.run));

    let mut scenario = scenario_of_run(folder, run.run)?;
    pin_releases(&mut scenario, summary, variant);
    let secrets = Secrets::of(&scenario, &mut StandIns::default(), |trial| load(trial).is_ok());
    let clean = |mut value: Value| {
        secrets.hide_in(&mut value);
        scrub::passwords(&mut value);
        value
    };
    let scenario = clean(scenario);
    let plan = plan(&scenario, &secrets.hide(&variant.name))?;
    let manifests = yaml_stream(kwok::manifests(&plan));

    let objects = documents(&run_path.join("objects.json"))?;
    let of_kind =
        |kind: &str| yaml_stream(objects.iter().filter(|o| o["kind"] == kind).cloned().map(clean));
    let log = read(&run_path.join("karpenter.log"))?;
    let name = variant.run_name(run.run);
    let events =
        folder.runs.iter().filter(|(its, _)| *its == name).flat_map(|(_, run)| run.events());
    let (script, instance_types) = (script::of(&plan), kwok::instance_types(&plan));
    let issue = issue::Issue {
        events: events.collect(),
        script: &script,
        instance_types: &instance_types,
        summary,
        variant,
        run,
        plan: &plan,
        secrets: &secrets,
    };
    let mut files = vec![
        ("ISSUE.md", issue.render()),
        ("scenario.yaml", to_yaml(&scenario)),
        (
            "sources.txt",
            folder.batch.sources.iter().map(|name| format!("{}\n", secrets.hide(name))).collect(),
        ),
        ("manifests.yaml", manifests),
        ("reproduce.sh", script),
        ("instance-types.json", format!("{instance_types:#}\n")),
        ("nodeclaims.yaml", of_kind("NodeClaim")),
        ("nodes.yaml", of_kind("Node")),
        ("nodepools.yaml", of_kind("NodePool")),
        ("karpenter.log", scrub::text(&secrets.hide(&String::from_utf8_lossy(&log)))),
    ];
    if plan.cloud.provider.profile().reads_ec2 {
        files.retain(|(name, _)| !["reproduce.sh", "instance-types.json"].contains(name));
    }
    for (name, content) in &files {
        write(&to.join(name), Ok(content))?;
    }
    Ok(files.into_iter().map(|(name, _)| name).collect())
}

/// Each secret variable whose value can still be read in one of the bundle's `files`, with the first such file.
pub fn exposed_variables(
    folder: &RunFolder,
    bundle: &Path,
    files: &[&'static str],
) -> Result<Vec<(String, &'static str)>, ExportError> {
    let texts: Vec<_> = files.iter().map(|file| read(&bundle.join(file))).try_collect()?;
    let exposure = |(name, value): (&str, String)| {
        let finder = Finder::new([&value], &mut StandIns::default());
        let index = texts.iter().position(|text| finder.is_in(&String::from_utf8_lossy(text)))?;
        Some((name.to_owned(), files[index]))
    };
    let scenario = scenario_of_run(folder, 1)?;
    Ok(secrets::variables(&scenario).into_iter().filter_map(exposure).unique().collect())
}

/// The stored scenario, changed so that its first run has the seed and the arrivals of this one.
/// Loading drops the secrets that an older release stored. Their variables stay, so that they can be found in the logs.
fn scenario_of_run(folder: &RunFolder, run: u32) -> Result<Value, ExportError> {
    let stored = documents(&folder.path.join(RunFolder::SCENARIO_FILE))?.pop().unwrap_or_default();
    let mut scenario = load(&stored)?;
    let variants = stored["variants"].as_array().into_iter().flatten();
    for (plan, variant) in
        scenario.plans.iter_mut().zip(variants.chain(std::iter::repeat(&Value::Null)))
    {
        *plan = plan.for_run(run);
        let declared = [&stored, variant].into_iter().filter_map(|layer| layer["vars"].as_object());
        plan.vars.extend(declared.flatten().map(|(name, value)| (name.clone(), value.clone())));
    }
    Ok(scenario.expand())
}

fn choose<'a>(
    summary: &'a Summary,
    wanted: Option<&str>,
) -> Result<&'a VariantSummary, ExportError> {
    let variants = summary.variants.iter();
    let Some(wanted) = wanted else {
        let valid = variants.rev().filter(|variant| variant.valid_runs().next().is_some());
        let telling = valid.max_by_key(|v| (v.reproduced().0 > 0, v.verdict == Verdict::Failed));
        return telling.ok_or(ExportError::NoValidRun);
    };
    let found = variants.clone().find(|variant| variant.label == wanted || variant.name == wanted);
    found.ok_or_else(|| unknown(wanted, variants.map(|variant| variant.label.as_str())))
}

fn unknown<'a>(wanted: &str, mut known: impl Iterator<Item = &'a str>) -> ExportError {
    ExportError::UnknownVariant { wanted: wanted.to_owned(), known: known.join(", ") }
}

/// From memory, which also proves that the bundle's scenario needs no other file.
fn load(scenario: &Value) -> Result<Scenario, churnlab_documents::Error> {
    let files = MemoryFiles::from_iter([(RunFolder::SCENARIO_FILE, to_yaml(scenario))]);
    load_from(&files, Path::new(RunFolder::SCENARIO_FILE), &Overrides::default())
}

fn plan(scenario: &Value, variant: &str) -> Result<Plan, ExportError> {
    let plans = load(scenario)?.plans;
    let found = plans.iter().find(|plan| plan.variant == variant).cloned();
    found.ok_or_else(|| unknown(variant, plans.iter().map(|plan| plan.variant.as_str())))
}

/// Names the releases that ran, where the file says `latest` or `--karpenter` overrode it.
fn pin_releases(scenario: &mut Value, summary: &Summary, chosen: &VariantSummary) {
    let released =
        || summary.variants.iter().filter(|variant| issue::is_release(&variant.karpenter));
    let is_rival = |variant: &&VariantSummary| {
        summary.karpenter.len() > 1 && variant.karpenter != chosen.karpenter
    };
    let ran: Vec<_> = released().filter(|variant| !is_rival(variant)).collect();
    let Some(first) = ran.first() else { return };
    if ran.iter().all(|variant| variant.karpenter == first.karpenter)
        && ran.len() >= listed(scenario).count()
    {
        scenario["karpenter"]["version"] = first.karpenter.as_str().into();
    }
    let shared = scenario["karpenter"]["version"].clone();
    for written in listed(scenario) {
        let Some(variant) = ran.iter().find(|variant| written["name"] == variant.name) else {
            continue;
        };
        if *written.pointer("/karpenter/version").unwrap_or(&shared) != variant.karpenter {
            written["karpenter"]["version"] = variant.karpenter.as_str().into();
        }
    }
}

fn listed(scenario: &mut Value) -> impl Iterator<Item = &mut Value> {
    scenario.get_mut("variants").and_then(Value::as_array_mut).into_iter().flatten()
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|source| Error::Read { path: path.to_owned(), source })
}

fn documents(path: &Path) -> Result<Vec<Value>, ExportError> {
    Ok(read_documents(&path.display().to_string(), &read(path)?)?)
}

fn yaml_stream(objects: impl IntoIterator<Item = Value>) -> String {
    let document = |mut object: Value| {
        if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.shift_remove("managedFields");
        }
        to_yaml(&object)
    };
    objects.into_iter().map(document).join("---\n")
}
