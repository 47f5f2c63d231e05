//! Gives a violation a folder, with its scenario and a bundle to file.

use std::fs;
use std::path::Path;

use anyhow::Context;
use churnlab_documents::to_yaml;
use churnlab_plan::Plan;
use churnlab_report::RunFolder;
use churnlab_text::printable;
use serde_json::json;

use super::breach::Breach;
use super::played::Played;
use super::state::Violation;
use crate::commands::exposure::warn_of_exposed_variables;
use crate::output;

/// Without a run that has `shown` it again, it gets no bundle.
pub(super) fn file(
    mut violation: Violation,
    breach: &Breach,
    plan: &Plan,
    shown: Option<&Played>,
    parent: &Path,
) -> anyhow::Result<Violation> {
    let case = violation.cases[0];
    let mut names = (1..).map(|nth| parent.join(format!("{}-{case}-{nth}", violation.kind)));
    let folder = names.find(|folder| !folder.exists()).unwrap_or_default();
    violation.scenario = folder.join("scenario.yaml");
    let text = scenario_of(breach, plan, &violation.karpenter);
    let written = fs::create_dir_all(&folder).and_then(|()| fs::write(&violation.scenario, text));
    written.with_context(|| format!("cannot write in {}", folder.display()))?;
    let Some(shown) = shown else { return Ok(violation) };
    violation.run = Some(shown.folder());
    let (bundle, run) = (folder.join("bundle"), RunFolder::open(&shown.folder())?);
    match churnlab_bundle::export(&run, &shown.summary, None, &bundle) {
        Ok(files) => {
            warn_of_exposed_variables(&run, &bundle, &files)?;
            violation.bundle = Some(bundle);
        }
        Err(error) => {
            output::note(&printable(&format!("There is no bundle for case {case}: {error}")))
        }
    }
    Ok(violation)
}

fn scenario_of(breach: &Breach, plan: &Plan, karpenter: &str) -> String {
    let mut document = breach.scenario(plan).expand();
    document["name"] = breach.kind().into();
    match breach {
        Breach::Promise(..) => document["expect"] = json!({"symptom": "present"}),
        Breach::Twist(_) => {
            document["variants"][1]["expect"] =
                json!({"pods.running": format!("!= variants.{}", plan.variant)});
        }
        Breach::Release(_) => {}
    }
    // A checkout's label is no version.
    if karpenter.trim_start_matches('v').parse::<churnlab_toolchain::Version>().is_ok() {
        document["karpenter"]["version"] = karpenter.into();
    }
    to_yaml(&document)
}
