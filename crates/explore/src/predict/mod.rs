//! The pod sizes that Karpenter believes fit a flavor but do not, by arithmetic alone. Only a run is evidence.

mod pool;
mod workload;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use churnlab_scenario::{Manifest, Plan, Quantity, Resources, amount};
use serde::Serialize;

use pool::{Machine, Pool};
use workload::Workload;

#[derive(Debug, thiserror::Error)]
#[error("{origin}: cannot read the pods of {workload}")]
pub struct Error {
    origin: String,
    workload: String,
    source: serde_json::Error,
}

/// One variant's pools, DaemonSets and workloads.
pub struct Model<'a> {
    /// In the order in which Karpenter tries them.
    pools: Vec<Pool<'a>>,
    daemons: Vec<Workload>,
    workloads: Vec<Workload>,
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// Karpenter launches the flavor for it again and again.
    Loops,
    /// It fits only in the room of a DaemonSet that it may beat to the node, or preempt.
    CrowdsOut,
    /// Karpenter prefers another flavor, for as long as that one can be had.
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

impl<'a> Model<'a> {
    /// Takes the cloud as it starts, the last version of each pool and DaemonSet, and every version of each workload.
    pub fn of(plan: &'a Plan) -> Result<Self, Error> {
        let latest: BTreeMap<_, _> = plan.manifests().map(|it| (it.reference(), it)).collect();
        let of_kind = |kind: &str| -> Vec<&'a Manifest> {
            latest.values().copied().filter(|it| it.kind() == kind).collect()
        };
        let admission = workload::Admission {
            limit_ranges: of_kind("LimitRange"),
            priorities: of_kind("PriorityClass"),
            runtimes: of_kind("RuntimeClass"),
        };
        let mut daemons = admission.admit_all(of_kind("DaemonSet"))?;
        daemons.sort_by_key(|daemon| Reverse(daemon.priority));
        let workloads =
            admission.admit_all(plan.manifests().filter(|it| it.kind() != "DaemonSet"))?;

        // A pool with `replicas` keeps a fixed size, whatever is pending.
        let mut pools = of_kind("NodePool");
        pools.retain(|pool| pool.object["spec"]["replicas"].is_null());
        pools.sort_by_key(|pool| {
            Reverse((pool.object["spec"]["weight"].as_i64().unwrap_or(0), pool.name()))
        });
        let pools = pools.into_iter().map(|pool| Pool::new(pool, &plan.cloud, &daemons)).collect();
        Ok(Self { pools, daemons, workloads })
    }

    /// The names of the flavors that each pool may launch.
    pub fn flavors_by_pool(&self) -> BTreeMap<&str, Vec<&str>> {
        let names = |pool: &Pool<'a>| pool.machines.iter().map(Machine::name).collect();
        self.pools.iter().map(|pool| (pool.name, names(pool))).collect()
    }

    pub fn gaps(&self) -> Vec<Gap> {
        let mut fates = BTreeMap::new();
        let mut gaps = Vec::new();
        for (pool, machine) in self.machines() {
            let ranges = machine.ranges();
            if ranges.is_empty() {
                continue;
            }
            let mut workloads = Vec::new();
            for (index, workload) in self.workloads.iter().enumerate() {
                let exceeds = |(name, range): (&String, &Range)| {
                    amount(&workload.requests, name) > range.above
                };
                if !ranges.iter().any(exceeds)
                    || copies(&workload.requests, &machine.believed) == 0
                    || pool.price(machine, workload).is_none()
                {
                    continue;
                }
                let fate = fates.entry(index).or_insert_with(|| self.fate(workload)).as_ref();
                let here = fate.filter(|it| it.pool == pool.name && it.flavor == machine.name());
                let victim = Victim {
                    workload: workload.name.clone(),
                    requests: workload.requests.clone(),
                    outcome: here.map_or(Outcome::AtRisk, |fate| fate.outcome),
                };
                if !workloads.contains(&victim) {
                    workloads.push(victim);
                }
            }
            gaps.push(Gap {
                pool: pool.name.to_owned(),
                flavor: machine.name().to_owned(),
                estimated: machine.flavor.estimated,
                ranges,
                workloads,
            });
        }
        gaps
    }

    /// By `Kind/namespace/name`. A workload that Karpenter would launch nothing for is left out.
    pub fn fates(&self) -> Vec<(&str, Fate)> {
        self.workloads.iter().filter_map(|it| Some((it.name.as_str(), self.fate(it)?))).collect()
    }

    fn machines(&self) -> impl Iterator<Item = (&Pool<'a>, &Machine<'a>)> {
        self.pools.iter().flat_map(|pool| pool.machines.iter().map(move |it| (pool, it)))
    }

    /// Karpenter packs as many replicas into a claim as any flavor holds, and the cloud picks among those that do.
    fn fate(&self, workload: &Workload) -> Option<Fate> {
        let (pool, options) = self.pools.iter().find_map(|pool| {
            Some((pool, pool.options(workload))).filter(|(_, options)| !options.is_empty())
        })?;
        let believed = |machine: &Machine<'_>| copies(&workload.requests, &machine.believed);
        let most = options.iter().map(|it| believed(it)).max()?.min(workload.most_per_node);
        let mut waiting = workload.replicas.max(1);
        loop {
            let planned = waiting.min(most);
            let machine = options.iter().find(|machine| believed(machine) >= planned)?;
            let placed = copies(&workload.requests, &machine.room).min(planned);
            let outcome = match placed {
                0 if machine.fits_by_crowding(workload, &self.daemons) => Outcome::CrowdsOut,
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

/// How many pods with these requests fit in the room.
fn copies(requests: &Resources, room: &Resources) -> u64 {
    let wanted = requests.iter().filter(|(_, request)| **request > Quantity::ZERO);
    let counts = wanted.map(|(name, request)| amount(room, name).millis() / request.millis());
    counts.min().map_or(u64::MAX, |count| count.clamp(0, u64::MAX.into()) as u64)
}

fn subtract(room: &mut Resources, requests: &Resources) {
    for (name, request) in requests {
        let left = room.entry(name.clone()).or_default();
        *left = *left - *request;
    }
}
