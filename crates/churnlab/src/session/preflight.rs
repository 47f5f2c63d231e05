//! What a plan must pass before anything is built for it.

use anyhow::Context;
use churnlab_cluster::KindConfig;
use churnlab_runner::CANARY_PREFIX;
use churnlab_scenario::Plan;
use churnlab_toolchain::{KarpenterSource, Version, kubernetes_version};

use crate::status::refuse;

pub(crate) fn check_plan(plan: &Plan) -> anyhow::Result<()> {
    check(plan).with_context(|| format!("{}/{}", plan.identity.name, plan.variant))
}

fn check(plan: &Plan) -> anyhow::Result<()> {
    if let KarpenterSource::Release(version) = KarpenterSource::release(&plan.karpenter.version)? {
        check_released(&version)?;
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
