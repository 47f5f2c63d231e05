//! What a request must pass before anything is built for it.

use std::collections::BTreeMap;

use anyhow::Context;
use churnlab_cluster::KindConfig;
use churnlab_plan::{Identity, Plan, Scenario};
use churnlab_results::ExpectMode;
use churnlab_runner::CANARY_PREFIX;
use churnlab_toolchain::{KarpenterSource, Version, kubernetes_version};

use super::Request;
use super::tools::{codebase, releases_named};
use crate::status::refuse;

pub(super) fn check_request(request: &Request<'_>) -> anyhow::Result<()> {
    let mut files = BTreeMap::new();
    for Scenario { identity: Identity { name, .. }, plans, files: read } in &request.scenarios {
        let file = read.first().cloned().unwrap_or_default();
        if let Some(earlier) = files.insert(name, file.clone()) {
            refuse!(
                "{} and {} are both named `{name}`, so their results would be mixed; rename one",
                earlier.display(),
                file.display()
            );
        }
        let asks_for_symptom =
            matches!(request.settings.expect, ExpectMode::Symptom | ExpectMode::NoSymptom);
        if asks_for_symptom && plans.iter().any(|plan| plan.criteria.symptom.is_empty()) {
            refuse!("{name} defines no `symptom`, so there is none to ask about");
        }
        plans.iter().try_for_each(|plan| check_plan(plan, request.karpenter.is_empty()))?;
        if request.settings.expect == ExpectMode::File {
            plans.iter().try_for_each(check_conditions)?;
        }
    }
    Ok(())
}

/// The command line may replace the plan's Karpenter, which then need not be one that the lab runs.
pub(crate) fn check_plan(plan: &Plan, on_own_karpenter: bool) -> anyhow::Result<()> {
    check(plan, on_own_karpenter)
        .with_context(|| format!("{}/{}", plan.identity.name, plan.variant))
}

pub(crate) fn check_conditions(plan: &Plan) -> anyhow::Result<()> {
    match plan.contradiction() {
        Some(contradiction) => refuse!("{}/{}: {contradiction}", plan.identity.name, plan.variant),
        None => Ok(()),
    }
}

fn check(plan: &Plan, on_own_karpenter: bool) -> anyhow::Result<()> {
    if plan.cloud.provider.profile().is_custom() && plan.upgrades().next().is_some() {
        refuse!("a step cannot restart an author's provider as another `version`");
    }
    for name in releases_named(plan, on_own_karpenter) {
        if let KarpenterSource::Release(version) = KarpenterSource::release(codebase(plan), name)? {
            check_released(&version)?;
        }
    }
    check_released(&kubernetes_version(plan.kubernetes.version.as_deref())?)?;
    plan.kubernetes.kind_config.as_deref().map(KindConfig::shipped).transpose()?;
    // A workload's pods add the dash.
    let reserved = CANARY_PREFIX.trim_end_matches('-');
    if let Some(manifest) = plan.manifests().find(|it| it.name().starts_with(reserved)) {
        refuse!("{}: names that start with `{reserved}` are the lab's own", manifest.origin);
    }
    Ok(())
}

/// Go would take a suffix for any commit of the repository, and a stranger's file must not choose what is run.
fn check_released(version: &Version) -> anyhow::Result<()> {
    if !version.pre.is_empty() || !version.build.is_empty() {
        refuse!("v{version} is no release; a scenario can name only releases");
    }
    Ok(())
}
