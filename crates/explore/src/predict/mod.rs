//! The pod sizes that Karpenter believes fit a flavor but do not, by arithmetic alone. Only a run is evidence.

mod admission;
mod hosts;

use std::collections::{BTreeMap, BTreeSet};

use churnlab_catalog::Flavor;
use churnlab_k8s::karpenter::typed;
use churnlab_k8s::{Quantity, Resources, amount};
use churnlab_placement::{Machine, Market, Obstacle, Offer, Overlay, Pool, Workload, copies};
use churnlab_plan::node_class::named_by;
use churnlab_plan::{Manifest, Pick, Plan};
use serde::Serialize;
use serde::de::DeserializeOwned;

use admission::Admission;
pub use hosts::{has_hosts_by_hand, unhostable};

#[derive(Debug, thiserror::Error)]
#[error("{origin}: cannot read {object}")]
pub struct Error {
    origin: String,
    object: String,
    source: serde_json::Error,
}

/// One variant's pools, DaemonSets and workloads.
pub struct Model<'a> {
    /// In the order in which Karpenter tries them.
    pools: Vec<Pool<'a>>,
    static_pools: Vec<Pool<'a>>,
    pick: Pick,
    workloads: Vec<Workload>,
    daemons: Vec<Workload>,
    admission: Admission<'a>,
}

/// A flavor of a pool that has less room than Karpenter believes.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Gap {
    pub pool: String,
    pub flavor: String,
    /// The actual figures were derived, not measured.
    pub estimated: bool,
    /// By resource.
    pub ranges: BTreeMap<String, Range>,
    pub workloads: Vec<Victim>,
}

/// Requests above the real room, and up to the believed room. Both are what DaemonSets leave.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Range {
    pub above: Quantity,
    pub up_to: Quantity,
}

/// A workload whose pod falls in a range.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Victim {
    /// `Kind/namespace/name`.
    pub workload: String,
    pub requests: Resources,
    pub outcome: Outcome,
}

/// The worst comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// Karpenter launches the flavor for it again and again.
    Loops,
    /// It fits only in the room of a DaemonSet that it may beat to the node, or preempt.
    CrowdsOut,
    /// Karpenter prefers another flavor, for as long as that one can be had; or the workload has no pod yet.
    AtRisk,
    Fits,
}

/// The last launch that a workload would cause on an empty cluster.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fate {
    pub pool: String,
    pub flavor: String,
    pub outcome: Outcome,
}

impl Gap {
    /// Whether Karpenter is predicted to launch this flavor for a pod that does not fit it.
    pub fn loops(&self) -> bool {
        self.workloads.iter().any(|victim| victim.outcome != Outcome::AtRisk)
    }
}

impl Range {
    pub fn width(self) -> Quantity {
        self.up_to - self.above
    }
}

impl<'a> Model<'a> {
    /// Takes the cloud as it starts, the last version of each pool and DaemonSet, and every version of each workload.
    pub fn of(plan: &'a Plan) -> Result<Self, Error> {
        let by_name: BTreeMap<_, _> = plan.manifests().map(|it| (it.reference(), it)).collect();
        let latest =
            |kind: &'static str| by_name.values().copied().filter(move |it| it.kind() == kind);
        let admission = Admission::new(by_name.values().copied(), &plan.kubernetes)?;
        let daemons = admission.admit_all(latest("DaemonSet"), &[])?;
        let others = plan.manifests().filter(|it| it.kind() != "DaemonSet");
        let mut workloads = admission.admit_all(others, &plan.all_steps())?;
        if plan.karpenter.settings.get("preference-policy").is_some_and(|it| it == "Ignore") {
            workloads.iter_mut().for_each(|workload| workload.preferences.clear());
        }

        let has_overlays = plan.karpenter.feature_gates.get("NodeOverlay") == Some(&true);
        let overlays = latest("NodeOverlay").filter(|_| has_overlays).map(|it| read(it, "/spec"));
        let overlays = overlays.collect::<Result<Vec<Overlay>, _>>()?;
        let Plan { cloud, karpenter, .. } = plan;
        let market = Market::new(
            cloud.label_keys(),
            cloud.learns,
            overlays,
            daemons.clone(),
            &karpenter.settings,
        );

        let absent = plan.absent_node_classes();
        let pool = |manifest: &'a Manifest| {
            let flavors = cloud.flavors_of(manifest.name());
            let mut pool = Pool::new(manifest.name(), read(manifest, "/spec")?, flavors, &market);
            let class = named_by(&manifest.object).filter(|class| absent.contains(*class));
            pool.not_ready = class.map(|class| format!("its node class `{class}` does not exist"));
            Ok(pool)
        };
        let pools = latest("NodePool").map(pool).collect::<Result<Vec<_>, Error>>()?;
        let (static_pools, mut pools): (Vec<_>, Vec<_>) =
            pools.into_iter().partition(Pool::is_static);
        Pool::rank(&mut pools);
        Ok(Self { pools, static_pools, pick: cloud.pick, workloads, daemons, admission })
    }

    /// Those that Karpenter tries first come first, and the static ones last.
    pub fn pools(&self) -> impl Iterator<Item = &Pool<'a>> {
        self.pools.iter().chain(&self.static_pools)
    }

    /// Gives None for a manifest that makes no pods for Karpenter to place.
    pub fn admit(&self, manifest: &Manifest) -> Result<Option<Workload>, Error> {
        Ok(self.admission.admit_all([manifest].into_iter(), &[])?.pop())
    }

    /// The flavors that each pool may launch, static or not.
    pub fn launchable(&self) -> BTreeMap<&'a str, Vec<&'a Flavor>> {
        self.pools().map(flavors).collect()
    }

    /// What the DaemonSets really leave of a pool's flavor.
    pub fn room(&self, pool: &str, flavor: &str) -> Option<&Resources> {
        let pool = self.pools().find(|it| it.name == pool)?;
        pool.machines().find(|it| it.name() == flavor).map(|it| &it.room)
    }

    /// The pools that can launch nothing, each with the reason.
    pub fn barren_pools(&self) -> Vec<(&'a str, Obstacle)> {
        self.pools().filter_map(|pool| Some((pool.name, pool.why_no_offerings()?))).collect()
    }

    /// What each workload's pod requests once it is admitted, by `Kind/namespace/name`.
    pub fn requests(&self) -> BTreeMap<&str, &Resources> {
        self.workloads.iter().map(|it| (it.name.as_str(), &it.requests)).collect()
    }

    /// The pools that launch nothing, as their flavors cannot meet their `minValues`.
    pub fn short_of_values(&self) -> Vec<&'a str> {
        let is_short = |pool: &&Pool<'a>| {
            pool.lack_of_choice(&Vec::from_iter(pool.machines().flat_map(|it| it.offers())))
                .is_some()
        };
        self.pools.iter().filter(is_short).map(|pool| pool.name).collect()
    }

    pub fn gaps(&self) -> Vec<Gap> {
        let fates: Vec<_> = self.workloads.iter().map(|it| self.fate(it)).collect();
        let gap = |(pool, machine): (&Pool<'a>, &Machine<'a>)| {
            let ranges = ranges(machine);
            (!ranges.is_empty()).then(|| Gap {
                pool: pool.name.to_owned(),
                flavor: machine.name().to_owned(),
                estimated: machine.flavor.estimated,
                ranges,
                workloads: self.victims(pool, machine, &fates),
            })
        };
        self.machines().filter_map(gap).collect()
    }

    /// `fates` has one for each workload.
    fn victims(
        &self,
        pool: &Pool<'a>,
        machine: &Machine<'a>,
        fates: &[Option<Fate>],
    ) -> Vec<Victim> {
        let mut victims = Vec::new();
        for (workload, fate) in self.workloads.iter().zip(fates) {
            let is_misjudged = copies(&workload.requests, &machine.room) == 0
                && copies(&workload.requests, &machine.believed) > 0;
            if is_misjudged && pool.sift(machine.offers().collect(), workload, &[], None).is_ok() {
                let here = |fate: &&Fate| fate.pool == pool.name && fate.flavor == machine.name();
                victims.push(Victim {
                    workload: workload.name.clone(),
                    requests: workload.requests.clone(),
                    outcome: fate.as_ref().filter(here).map_or(Outcome::AtRisk, |it| it.outcome),
                });
            }
        }
        victims.sort_by(|a, b| (a.outcome, &a.workload).cmp(&(b.outcome, &b.workload)));
        victims.dedup();
        victims
    }

    /// By `Kind/namespace/name`. A workload that Karpenter would launch nothing for is left out.
    pub fn fates(&self) -> Vec<(&str, Fate)> {
        self.workloads.iter().filter_map(|it| Some((it.name.as_str(), self.fate(it)?))).collect()
    }

    fn machines(&self) -> impl Iterator<Item = (&Pool<'a>, &Machine<'a>)> {
        self.pools.iter().flat_map(|pool| pool.machines().map(move |it| (pool, it)))
    }

    /// Karpenter packs as many replicas into a claim as any flavor holds, and the cloud picks among those that do.
    fn fate(&self, workload: &Workload) -> Option<Fate> {
        let mut waiting = Some(workload.replicas).filter(|count| *count > 0)?;
        let believed = |machine: &Machine<'_>| copies(&workload.requests, &machine.believed);
        let (pool, mut offers) = workload.attempts().find_map(|attempt| {
            let mut pools = self.pools.iter().filter(|pool| pool.refusal(workload).is_none());
            pools
                .find_map(|it| Some((it, it.options(&attempt, &[], Some(&Resources::new())).ok()?)))
        })?;
        offers.sort_by_key(|offer| offer.machine.name());
        if self.pick == Pick::Cheapest {
            offers.sort_by(|a, b| a.price.total_cmp(&b.price));
        }
        let options = Vec::from_iter(offers.iter().map(|offer| offer.machine));
        let zones = BTreeSet::from_iter(offers.iter().map(|Offer { offering, .. }| &offering.zone));
        let zones = if workload.spreads { zones.len().max(1) as u64 } else { 1 };
        let with_choice =
            Some(pool.most_with_enough_choice(&offers, believed)).filter(|most| *most > 0);
        let limits =
            [workload.most_per_node, waiting.div_ceil(zones), with_choice.unwrap_or(u64::MAX)];
        let most = limits.into_iter().fold(options.iter().map(|it| believed(it)).max()?, u64::min);
        loop {
            let planned = waiting.min(most);
            let machine = options.iter().find(|machine| believed(machine) >= planned)?;
            let placed = copies(&workload.requests, &machine.room).min(planned);
            let outcome = match placed {
                0 if machine.fits_by_crowding(workload) => Outcome::CrowdsOut,
                0 => Outcome::Loops,
                _ if placed == waiting => Outcome::Fits,
                _ => {
                    // Full claims all go the same way, so skip to the first that is not full.
                    waiting -= placed * (waiting.saturating_sub(most) / placed).max(1);
                    continue;
                }
            };
            let (pool, flavor) = (pool.name.to_owned(), machine.name().to_owned());
            return Some(Fate { pool, flavor, outcome });
        }
    }
}

/// The part of a manifest at a JSON pointer, or the default if it has none.
fn read<T: DeserializeOwned + Default>(manifest: &Manifest, pointer: &str) -> Result<T, Error> {
    let Some(part) = manifest.object.pointer(pointer).filter(|part| !part.is_null()) else {
        return Ok(T::default());
    };
    typed(part).map_err(|source| Error {
        origin: manifest.origin.clone(),
        object: manifest.reference().to_string(),
        source,
    })
}

fn flavors<'a>(pool: &Pool<'a>) -> (&'a str, Vec<&'a Flavor>) {
    (pool.name, pool.machines().map(|machine| machine.flavor).collect())
}

/// Empty if Karpenter believes that the DaemonSets alone overfill it, since it then never launches one.
fn ranges(machine: &Machine<'_>) -> BTreeMap<String, Range> {
    if machine.believed.values().any(|left| *left < Quantity::ZERO) {
        return BTreeMap::new();
    }
    let range = |(name, up_to): (&String, &Quantity)| {
        let above = amount(&machine.room, name);
        (above < *up_to && (name != "pods" || above == Quantity::ZERO))
            .then(|| (name.clone(), Range { above, up_to: *up_to }))
    };
    machine.believed.iter().filter_map(range).collect()
}
