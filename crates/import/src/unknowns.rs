//! The questions that a dump leaves open, where the answer depends on them.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_catalog::{Figures, Flavor, Vendor};
use churnlab_explore::predict::{Gap, Model};
use churnlab_k8s::{Quantity, amount};
use churnlab_plan::Plan;
use churnlab_text::listed;
use jiff::SignedDuration;

use crate::Error;
use crate::dump::Dump;
use crate::fleet::Guess;
use crate::karpenter::Karpenter;
use crate::notes::SHOWN;
use crate::provider::Provider;
use crate::workloads::Workloads;

const LONGEST_LAUNCH: SignedDuration = SignedDuration::from_mins(5);

/// Each is a sentence.
#[derive(Default)]
pub(crate) struct Unknowns {
    /// About what the provider advertises. A variant that says what it does is rid of these.
    pub(crate) advertised: Vec<String>,
    pub(crate) others: Vec<String>,
}

impl Unknowns {
    pub(crate) fn all(&self) -> Vec<String> {
        [&self.advertised[..], &self.others].concat()
    }

    pub(crate) fn add_guess(
        &mut self,
        guess: &Guess,
        plan: &Plan,
        gaps: &[Gap],
    ) -> Result<(), Error> {
        let at_stake = victims(gaps);
        match guess {
            Guess::Truth(flavors) => {
                let raw = |it: &Flavor| {
                    let capacity = &it.actual.capacity;
                    flavors.contains(&it.name).then(|| Figures {
                        capacity: capacity.clone(),
                        allocatable: capacity.clone(),
                    })
                };
                let more = &victims_if(plan, raw)? - &at_stake;
                self.advertised.extend((!more.is_empty()).then(|| format!(
                    "No NodeClaim shows what the provider advertises, so it is taken to tell the truth. If it overlooks what a node reserves, these fall in a range: {}. Dump `nodeclaims` too, or pass --advertise.",
                    listed(&more, SHOWN)
                )));
            }
            // Whatever fits under the more generous rule fits under the other.
            Guess::Release { .. } if at_stake.is_empty() => {}
            Guess::Release { assumed, other, under_other } => {
                let rest = victims_if(plan, |it| under_other.get(&it.name).cloned())?;
                let rest = if rest.is_empty() { "none".to_owned() } else { listed(&rest, SHOWN) };
                self.advertised.push(format!(
                    "No NodeClaim shows which rule the provider follows, so it is taken to be {assumed}. In a range under {assumed}: {}. Under {other}: {rest}. Dump `nodeclaims` too, or pass --advertise.",
                    listed(&at_stake, SHOWN)
                ));
            }
        }
        Ok(())
    }

    /// What makes a pool's nodes reserve more than the provider knows of, such as user data, holds for its other flavors too.
    pub(crate) fn add_hidden_reserves(&mut self, model: &Model<'_>, gaps: &[Gap]) {
        let mut hidden: BTreeMap<(&str, &str), Quantity> = BTreeMap::new();
        for gap in gaps.iter().filter(|gap| !gap.estimated) {
            for (name, range) in
                gap.ranges.iter().filter(|(name, _)| ["cpu", "memory"].contains(&name.as_str()))
            {
                let widest = hidden.entry((&gap.pool, name)).or_default();
                *widest = range.width().max(*widest);
            }
        }
        let (launchable, requests) = (model.launchable(), model.requests());
        let mut tight = BTreeSet::new();
        for (workload, fate) in model.fates() {
            let is_unmeasured =
                |it: &&Flavor| it.name == fate.flavor && it.estimated && it.advertised == it.actual;
            let Some(room) = model.room(&fate.pool, &fate.flavor) else { continue };
            let is_tight = |((pool, name), width): (&(&str, &str), &Quantity)| {
                *pool == fate.pool && amount(requests[workload], name) > amount(room, name) - *width
            };
            if launchable[fate.pool.as_str()].iter().any(is_unmeasured)
                && hidden.iter().any(is_tight)
            {
                tight.insert(format!("{workload} on {}", fate.flavor));
            }
        }
        self.advertised.extend((!tight.is_empty()).then(|| format!(
            "Nodes reserve more than the provider believes, and no Node shows how much other flavors do. If they reserve as much more, these do not fit: {}.",
            listed(&tight, SHOWN)
        )));
    }

    /// With only the running flavors on offer, the lab would launch nothing where the cluster may.
    pub(crate) fn add_missing_flavors(&mut self, stranded: &[String], model: &Model<'_>) {
        let pools = model
            .short_of_values()
            .into_iter()
            .map(|pool| format!("the `minValues` of NodePool/{pool}"));
        let subjects = Vec::from_iter(stranded.iter().cloned().chain(pools));
        self.others.extend((!subjects.is_empty()).then(|| format!(
            "The flavors that are running are not enough for {}, and the cloud's others are not known. Pass --catalog.",
            listed(&subjects, SHOWN)
        )));
    }

    /// In the lab every launch succeeds, which would clear a cluster whose trouble is that none does.
    pub(crate) fn add_stalled_claims(&mut self, dump: &Dump) {
        let stalled = dump.all("NodeClaim").filter_map(|claim| {
            let (stage, age) =
                (claim.facts.awaits?, dump.newest?.duration_since(claim.facts.created?));
            (age >= LONGEST_LAUNCH).then(|| format!("{} is not {stage}", claim.name()))
        });
        let stalled = Vec::from_iter(stalled);
        self.others.extend((!stalled.is_empty()).then(|| format!(
            "Some NodeClaims are stuck after {} minutes, and the dump does not show why, so launches are taken to succeed: {}. A fault such as `never-joins` reproduces that.",
            LONGEST_LAUNCH.as_mins(), listed(&stalled, SHOWN)
        )));
    }

    pub(crate) fn add_missing_runtimes(&mut self, workloads: &Workloads<'_>) {
        let names = &workloads.missing_runtimes;
        self.others.extend((!names.is_empty()).then(|| format!(
            "These runtime classes are not in the input, so their overhead and placement are not counted: {}. Dump `runtimeclass` too.",
            listed(names, SHOWN)
        )));
    }

    /// A cluster also denies a kind that it does not have.
    pub(crate) fn add_denials(&mut self, dump: &Dump, provider: Provider, karpenter: &Karpenter) {
        let denied = dump.denied.iter().filter(|kind| match kind.name {
            "EC2NodeClass" => provider.vendor == Some(Vendor::Aws),
            "NodeOverlay" => !karpenter.has_gate_off("NodeOverlay"),
            _ => true,
        });
        let plurals = Vec::from_iter(denied.map(|kind| kind.plural));
        self.others.extend((!plurals.is_empty()).then(|| {
            format!(
                "The cluster denies the list of {} (403), so it is taken to have none.",
                plurals.join(", ")
            )
        }));
    }
}

fn victims(gaps: &[Gap]) -> BTreeSet<String> {
    gaps.iter().flat_map(|gap| &gap.workloads).map(|victim| victim.workload.clone()).collect()
}

/// Were some flavors advertised otherwise.
fn victims_if(
    plan: &Plan,
    advertised: impl Fn(&Flavor) -> Option<Figures>,
) -> Result<BTreeSet<String>, Error> {
    let mut plan = plan.clone();
    for flavor in plan.cloud.pool_flavors.values_mut().flatten().chain(&mut plan.cloud.flavors) {
        if let Some(figures) = advertised(flavor) {
            flavor.advertised = figures;
        }
    }
    Ok(victims(&Model::of(&plan)?.gaps()))
}
