//! The cluster as it is, the provider's fix, and what an operator can do about a gap without that.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_explore::levers::{self, Lever, amendment};
use churnlab_explore::predict::{Gap, Model, Outcome};
use churnlab_plan::{Plan, Unit};
use churnlab_text::listed;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::Error;
use crate::fleet::Guess;
use crate::manifests::documents;
use crate::notes::SHOWN;
use crate::unknowns::Unknowns;

pub(crate) struct Variant {
    pub(crate) overrides: Value,
    /// A file to apply as the run starts, and its text.
    pub(crate) file: Option<(String, String)>,
}

impl From<Value> for Variant {
    fn from(overrides: Value) -> Self {
        Self { overrides, file: None }
    }
}

/// A workaround applies if it bears on a gap that some workload falls in.
pub(crate) fn applicable(
    plan: &Plan,
    gaps: &[Gap],
    guess: Option<&Guess>,
    unknowns: &Unknowns,
) -> Result<Vec<Variant>, Error> {
    let harmful: Vec<_> = gaps.iter().filter(|gap| !gap.workloads.is_empty()).collect();
    let baseline = json!({"name": "baseline", "description": "The cluster as it is."});
    let mut variants = vec![baseline.into()];
    // A real provider cannot be told what to advertise.
    let patched = levers::true_figures(plan).map(|lever| patched(&lever, &harmful));
    for mut variant in patched.into_iter().chain(guess.and_then(other_release)) {
        if !unknowns.advertised.is_empty() {
            variant["unknowns"] = json!(unknowns.others);
        }
        variants.push(variant.into());
    }
    variants.extend(levers::ghosts(plan, gaps).iter().map(workaround));
    variants.extend(other_flavors(plan, gaps)?.map(Variant::from));
    Ok(variants)
}

fn other_release(guess: &Guess) -> Option<Value> {
    let Guess::Release { other, .. } = guess else { return None };
    let description = format!(
        "Run a release of the provider that follows the rule {other}, if the cluster does not already."
    );
    Some(json!({"name": other, "description": description, "cloud": {"advertise": other}}))
}

fn patched(lever: &Lever, gaps: &[&Gap]) -> Value {
    let excess = |gap: &&Gap| {
        let size = Unit::Bytes.format(gap.ranges.get("memory")?.width().as_f64());
        Some(format!("{size} less memory for {}", gap.flavor))
    };
    let excesses = Vec::from_iter(BTreeSet::from_iter(gaps.iter().filter_map(excess)));
    let figures =
        if excesses.is_empty() { String::new() } else { format!(": {}", listed(&excesses, SHOWN)) };
    let description =
        format!("Make the provider advertise the allocatable that its Nodes report{figures}.");
    let cloud = amendment(&[lever], &BTreeMap::new()).cloud;
    json!({"name": lever.name, "description": description, "cloud": cloud})
}

fn workaround(lever: &Lever) -> Variant {
    let path = format!("workarounds/{}.yaml", lever.name);
    let description = format!("{} Its manifest is {path}.", lever.description);
    Variant {
        overrides: json!({"name": lever.name, "description": description}),
        file: Some((path, documents(&amendment(&[lever], &BTreeMap::new()).add))),
    }
}

/// Narrows the pools that loop, if every workload then still finds a flavor that it fits.
fn other_flavors(plan: &Plan, gaps: &[Gap]) -> Result<Option<Value>, Error> {
    let (mut trial, mut pools, mut all) = (plan.clone(), BTreeMap::new(), Vec::new());
    for manifest in trial.setup.iter_mut().filter(|manifest| manifest.kind() == "NodePool") {
        let name = manifest.reference();
        if let Some(lever) = levers::other_flavors(&name, &manifest.object, gaps) {
            pools.insert(name, manifest.object.clone());
            manifest.object["spec"]["template"]["spec"]["requirements"] = lever.to.clone();
            all.push(lever);
        }
    }
    let Some(Lever { name, .. }) = all.first() else { return Ok(None) };
    let patch = &amendment(&all.iter().collect_vec(), &pools).sections()["patch"];
    let (before, after) = (Model::of(plan)?, Model::of(&trial)?);
    let fitting = after.fates().into_iter().filter(|(_, fate)| fate.outcome == Outcome::Fits);
    let fitting = BTreeSet::from_iter(fitting.map(|(name, _)| name));
    let description = all.iter().map(|lever| &lever.description).join(" ");
    let can_work = before.fates().iter().all(|(name, _)| fitting.contains(name));
    Ok(can_work.then(|| json!({"name": name, "description": description, "patch": patch})))
}
