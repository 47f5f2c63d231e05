//! The least that any autoscaler could pay for a load.

mod market;
mod packing;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use churnlab_explore::predict::Model;
use churnlab_k8s::amount;
use churnlab_k8s::karpenter::DO_NOT_DISRUPT;
use churnlab_k8s::labels::{ZONE, standard_label};
use churnlab_placement::selects;
use churnlab_plan::{Billing, ObjectRef, Plan, StartingNode, Usage};
use itertools::Itertools;

use crate::Error;
use crate::demand::{Demand, Wanted, written_pod};
use market::Market;
pub(crate) use market::groups;
use packing::{Pods, least_cost};

/// A load that varies is cut into so many stretches, each with its mean.
const STRETCHES: u32 = 4;

/// How much of the world a bound allows for. Each has all that the earlier ones have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Regard {
    Requests,
    DaemonSetsAndReserves,
    ProtectionsAndSpreads,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Least {
    pub(crate) cost: f64,
    /// By pool and flavor, the mean number of nodes in the cheapest packing that was found.
    pub(crate) bought: BTreeMap<(String, String), f64>,
    /// The nodes cannot hold these workloads, which were left out.
    pub(crate) homeless: BTreeSet<ObjectRef>,
}

/// `start` is the cluster as the demand begins, with the pools that may serve it.
pub(crate) fn least(
    start: &Plan,
    model: &Model<'_>,
    demand: &Demand,
    regard: Regard,
) -> Result<Least, Error> {
    let is_protected = regard == Regard::ProtectionsAndSpreads;
    let held = start.layout.iter().filter(|node| is_protected && is_held(node, model, demand));
    let market = Market::new(start, model, demand, held.collect(), regard);
    let limit = |(wanted, group): (&Wanted, &usize)| match wanted.pod.is_alone {
        _ if !is_protected => u64::MAX,
        true => 1,
        false => most_in_a_zone(wanted, demand, market.zones[*group]).unwrap_or(u64::MAX),
    };
    let limits = demand.all.iter().zip(&market.groups).map(limit).collect_vec();

    let stretches = if demand.varies() { STRETCHES } else { 1 };
    let mut least = Least::default();
    for index in 0..stretches {
        let span: Range<Duration> =
            demand.length * index / stretches..demand.length * (index + 1) / stretches;
        let pods =
            itertools::izip!(&demand.all, &market.groups, &limits).map(|(wanted, group, limit)| {
                Pods {
                    size: market
                        .resources
                        .iter()
                        .map(|it| amount(&wanted.pod.requests, it).as_f64())
                        .collect(),
                    count: wanted.mean(&span),
                    most_per_node: wanted.peak(&span).min(*limit),
                    group: *group,
                }
            });
        let packing = least_cost(&pods.collect_vec(), &market.nodes)?;
        let homeless =
            demand.all.iter().zip(&packing.is_homeless).filter(|(_, is_homeless)| **is_homeless);
        least.homeless.extend(homeless.map(|(wanted, _)| wanted.name.clone()));
        // The fees are in the prices. No bill is lower than if a commitment covered them and spot too.
        let usage = Usage { on_demand: packing.cost + market.sunk, ..Usage::default() };
        let billing = Billing { node_fee: 0.0, ..start.cloud.billing };
        least.cost += billing.hourly(usage) / f64::from(stretches);
        for (name, count) in
            market.names.iter().zip(packing.bought).filter(|(_, count)| *count > 0.0)
        {
            if let Some(name) = name {
                *least.bought.entry(name.clone()).or_default() += count / f64::from(stretches);
            }
        }
    }
    Ok(least)
}

/// What the nodes of the layout cost. Gives None if there is none.
pub(crate) fn layout_cost(start: &Plan) -> Result<Option<f64>, Error> {
    let (model, mut usage) = (Model::of(start)?, Usage::default());
    for (_, _, offering) in start.layout.iter().filter_map(|node| model.starting_host(node)) {
        let is_on_demand = offering.capacity_type == "on-demand";
        *(if is_on_demand { &mut usage.on_demand } else { &mut usage.other }) += offering.price;
        usage.nodes += 1.0;
    }
    Ok((usage.nodes > 0.0).then(|| start.cloud.billing.hourly(usage)))
}

/// Whether `do-not-disrupt` keeps the node for the whole of the load.
fn is_held(node: &StartingNode, model: &Model<'_>, demand: &Demand) -> bool {
    let protects = |wanted: &&Wanted| {
        written_pod(&wanted.manifest)["metadata"]["annotations"][DO_NOT_DISRUPT] == "true"
            && wanted.peak(&demand.whole()) > 0
            && !wanted.varies(&demand.whole())
    };
    let is_here = |wanted: &Wanted| node.pods.iter().any(|(name, _)| name.is_of(&wanted.name));
    let pool = model.pools().find(|pool| pool.name == node.pool).map(|pool| &pool.spec.template);
    pool.is_some_and(|pool| {
        let lifetime = pool.spec.lifetime_or_default();
        pool.spec.termination_grace_period().is_none()
            && lifetime.is_none_or(|lifetime| lifetime > node.age + demand.begins + demand.length)
            && (node.do_not_disrupt
                || pool.metadata.annotations.get(DO_NOT_DISRUPT).is_some_and(|it| it == "true")
                    && !node.pods.is_empty()
                || demand.all.iter().filter(protects).any(is_here))
    })
}

/// A node lies in one zone, so it holds no more than that. A spread that also counts other pods says nothing of these.
fn most_in_a_zone(wanted: &Wanted, demand: &Demand, zones: u64) -> Option<u64> {
    let spreads = wanted.pod.pod.topology_spread_constraints.iter().flatten().filter(|spread| {
        let counts = |other: &&Wanted| {
            other.pod.namespace == wanted.pod.namespace
                && spread.label_selector.as_ref().is_some_and(|it| selects(it, &other.pod.labels))
        };
        standard_label(&spread.topology_key) == ZONE
            && spread.when_unsatisfiable == "DoNotSchedule"
            && counts(&wanted)
            && demand.all.iter().filter(counts).all(|other| other.name == wanted.name)
    });
    let skew = u64::from(spreads.map(|spread| spread.max_skew.unsigned_abs()).min()?);
    let most = (wanted.peak(&demand.whole()) + zones.checked_sub(1)? * skew) / zones;
    Some(most.max(1))
}
