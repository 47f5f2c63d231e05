//! The cluster as it is, the provider's fix, and what an operator can do about a gap without that.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_explore::ghost::{Presence, daemon_sets, widest_by_pool};
use churnlab_explore::predict::{Gap, Model, Outcome};
use churnlab_k8s::Resources;
use churnlab_k8s::labels::FLAVOR;
use churnlab_plan::{Feature, Plan, Unit};
use churnlab_text::listed;
use serde_json::{Value, json};

use crate::Error;
use crate::fleet::Guess;
use crate::json::items;
use crate::manifests::documents;
use crate::notes::SHOWN;
use crate::unknowns::Unknowns;

pub(crate) struct Variant {
    pub(crate) overrides: Value,
    /// A file to apply as the run starts, and its text.
    pub(crate) file: Option<(String, String)>,
}

struct Ghost {
    name: &'static str,
    presence: Presence,
    catch: &'static str,
}

const GHOSTS: [Ghost; 2] = [
    Ghost {
        name: "ghost",
        presence: Presence::Scheduled,
        catch: "Its pods take real room too, so smaller pods may loop instead.",
    },
    Ghost {
        name: "unscheduled-ghost",
        presence: Presence::Unscheduled,
        catch: "It names a scheduler that does not exist, so it takes no room, and leaves a Pending pod per node.",
    },
];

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
    let patched = plan.cloud.provider.supports(Feature::FalseFigures).then(|| patched(&harmful));
    for mut variant in patched.into_iter().chain(guess.and_then(other_release)) {
        if !unknowns.advertised.is_empty() {
            variant["unknowns"] = json!(unknowns.others);
        }
        variants.push(variant.into());
    }
    let widths = widest_by_pool(gaps);
    if !widths.is_empty() {
        variants.extend(GHOSTS.iter().map(|ghost| ghost.variant(plan, &widths)));
    }
    variants.extend(other_flavors(plan, &harmful)?.map(Variant::from));
    Ok(variants)
}

fn other_release(guess: &Guess) -> Option<Value> {
    let Guess::Release { other, .. } = guess else { return None };
    let description = format!(
        "Run a release of the provider that follows the rule {other}, if the cluster does not already."
    );
    Some(json!({"name": other, "description": description, "cloud": {"advertise": other}}))
}

fn patched(gaps: &[&Gap]) -> Value {
    let excess = |gap: &&Gap| {
        let size = Unit::Bytes.format(gap.ranges.get("memory")?.width().as_f64());
        Some(format!("{size} less memory for {}", gap.flavor))
    };
    let excesses = Vec::from_iter(BTreeSet::from_iter(gaps.iter().filter_map(excess)));
    let figures =
        if excesses.is_empty() { String::new() } else { format!(": {}", listed(&excesses, SHOWN)) };
    let description =
        format!("Make the provider advertise the allocatable that its Nodes report{figures}.");
    json!({"name": "patched", "description": description, "cloud": {"advertise": "actual"}})
}

impl Ghost {
    fn variant(&self, plan: &Plan, widths: &BTreeMap<&str, Resources>) -> Variant {
        let Self { name, catch, .. } = self;
        let path = format!("workarounds/{name}.yaml");
        let description = format!(
            "Apply {path}: a DaemonSet that requests what Karpenter overestimates. {catch}"
        );
        let sets = daemon_sets(plan, widths, self.presence);
        Variant {
            overrides: json!({"name": name, "description": description}),
            file: Some((path, documents(&sets))),
        }
    }
}

/// Takes the flavors that workloads fall foul of out of the pools that loop, if every workload then still finds one that it fits.
fn other_flavors(plan: &Plan, gaps: &[&Gap]) -> Result<Option<Value>, Error> {
    let (mut patch, mut changes, mut trial) = (json!({}), Vec::new(), plan.clone());
    for manifest in trial.setup.iter_mut().filter(|it| it.kind() == "NodePool") {
        let pool = manifest.name().to_owned();
        let own = Vec::from_iter(gaps.iter().filter(|it| it.pool == pool));
        if !own.iter().any(|gap| gap.loops()) {
            continue;
        }
        let flavors = Vec::from_iter(own.iter().map(|it| it.flavor.as_str()));
        let requirements = &mut manifest.object["spec"]["template"]["spec"]["requirements"];
        let exclusion = json!({"key": FLAVOR, "operator": "NotIn", "values": flavors});
        *requirements = [items(requirements), &[exclusion]].concat().into();
        patch[format!("NodePool/{pool}")] =
            json!({"spec": {"template": {"spec": {"requirements": requirements}}}});
        changes.push(format!("`{FLAVOR} NotIn [{}]` to NodePool {pool}", flavors.join(", ")));
    }
    if changes.is_empty() {
        return Ok(None);
    }
    let (before, after) = (Model::of(plan)?, Model::of(&trial)?);
    let fitting = after.fates().into_iter().filter(|(_, fate)| fate.outcome == Outcome::Fits);
    let fitting = BTreeSet::from_iter(fitting.map(|(name, _)| name));
    let description = format!("Add the requirement {}.", changes.join(", and "));
    let can_work = before.fates().iter().all(|(name, _)| fitting.contains(name));
    Ok(can_work
        .then(|| json!({"name": "other-flavors", "description": description, "patch": patch})))
}
