//! A bundle of files for an upstream bug report.

mod issue;
mod kwok;
mod scrub;

use std::fs;
use std::path::{Path, PathBuf};

use churnlab_journal::{Summary, VariantSummary, Verdict};
use churnlab_scenario::{
    MemoryFiles, Overrides, Plan, Provider, load_from, read_documents, to_yaml,
};
use itertools::Itertools;
use serde_json::Value;

use crate::folder::write;
use crate::{Error, RunFolder};

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    Folder(#[from] Error),
    #[error("the scenario that is stored with the run cannot be read")]
    Scenario(#[from] churnlab_scenario::Error),
    #[error("the run has no variant `{wanted}`; it has {known}")]
    UnknownVariant { wanted: String, known: String },
    #[error("there is no valid run to export")]
    NoValidRun,
    #[error("{} is not empty; name another folder with --to", path.display())]
    Occupied { path: PathBuf },
}

/// Writes the bundle into the new or empty folder `to`, and returns its files' names. The evidence comes from one run
/// of `variant`, or else of the first variant that shows the symptom.
pub fn export(
    folder: &RunFolder,
    variant: Option<&str>,
    to: &Path,
) -> Result<Vec<&'static str>, ExportError> {
    let summary = folder.summary();
    let variant = choose(&summary, variant)?;
    let runs = variant.runs.iter().rev().filter(|run| run.valid);
    let run =
        runs.max_by_key(|run| (run.reproduced, run.verdict)).ok_or(ExportError::NoValidRun)?;
    if fs::read_dir(to).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(ExportError::Occupied { path: to.to_owned() });
    }
    let run_path = folder.path.join(&variant.label).join(run.run.to_string());

    let mut scenario =
        documents(&folder.path.join(RunFolder::SCENARIO_FILE))?.pop().unwrap_or_default();
    scrub::scenario(&mut scenario);
    pin_releases(&mut scenario, &summary, variant);
    let scenario = to_yaml(&scenario);
    let plan = plan(&scenario, variant)?;
    let on_kwok = plan.cloud.provider != Provider::Lab;
    let manifests = yaml_stream(kwok::manifests(&plan));

    let objects = documents(&run_path.join("objects.json"))?;
    let of_kind = |kind: &str| yaml_stream(objects.iter().filter(|o| o["kind"] == kind).cloned());
    let log = read(&run_path.join("karpenter.log"))?;
    let issue =
        issue::Issue { summary: &summary, variant, run, plan: &plan, manifests: &manifests };
    let mut files = vec![
        ("ISSUE.md", issue.render()),
        ("scenario.yaml", scenario),
        ("sources.txt", folder.batch.sources.iter().map(|name| format!("{name}\n")).collect()),
        ("manifests.yaml", manifests),
        ("nodeclaims.yaml", of_kind("NodeClaim")),
        ("nodes.yaml", of_kind("Node")),
        ("nodepools.yaml", of_kind("NodePool")),
        ("karpenter.log", scrub::text(&String::from_utf8_lossy(&log))),
    ];
    files.extend(
        on_kwok.then(|| ("instance-types.json", format!("{:#}\n", kwok::instance_types(&plan)))),
    );
    for (name, content) in &files {
        write(&to.join(name), Ok(content))?;
    }
    Ok(files.into_iter().map(|(name, _)| name).collect())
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

/// Loads from memory, which also proves that the bundle's scenario needs no other file.
fn plan(scenario: &str, variant: &VariantSummary) -> Result<Plan, ExportError> {
    let files = MemoryFiles::from_iter([(RunFolder::SCENARIO_FILE, scenario)]);
    let plans =
        load_from(&files, Path::new(RunFolder::SCENARIO_FILE), &Overrides::default())?.plans;
    let found = plans.iter().find(|plan| plan.variant == variant.name).cloned();
    found.ok_or_else(|| unknown(&variant.name, plans.iter().map(|plan| plan.variant.as_str())))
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
        scrub::credentials(&mut object);
        to_yaml(&object)
    };
    objects.into_iter().map(document).join("---\n")
}
