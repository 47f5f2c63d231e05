//! Pools that hold more than their limits, and the limits at which pods wait.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_diagnosis::snapshot::ClusterSnapshot;
use churnlab_diagnosis::{Diagnosis, Finding};
use churnlab_journal::history::{Claim, Pod, RunHistory};
use churnlab_k8s::{Resources, add_resources, amount};
use churnlab_placement::{Cluster, Obstacle, size};
use itertools::Itertools;

use super::Inquiry;
use crate::effects::{Extent, Harm, HarmKind, Limit};

/// Finds at most one harm for each pool. `others` are the harms that have been found so far.
pub(super) fn harms(inquiry: &Inquiry, settled: Option<u64>, others: &[Harm]) -> Vec<Harm> {
    let Inquiry { history, span, .. } = inquiry;
    let at_rest =
        settled.into_iter().chain([history.now]).map(|at| held_at(history, at)).collect_vec();
    let at_first = held_at(history, span.start);
    let of_pool = |(pool, limits): (&String, &Resources)| {
        let overruns = limits.iter().filter_map(|(resource, most)| {
            let limit = Limit { pool: pool.clone(), resource: resource.clone() };
            // A pool that gets under a new limit only by leaving pods without a node was past it.
            let holds_pods_back = others.iter().any(|harm| harm.extent.limits.contains(&limit));
            let moments = at_rest.iter().chain(holds_pods_back.then_some(&at_first));
            let amounts = moments.filter_map(|held| Some(amount(held.get(pool.as_str())?, resource)));
            let past = amounts.max().filter(|held| held > most).map(|held| {
                let [held, most] = [held, *most].map(|quantity| size(resource, quantity));
                format!("Its {resource} limit is {most} and it holds {held}, so it can neither grow nor replace every node.")
            });
            let sentence = overrun_by_launch(inquiry, &limit).or(past)?;
            Some((limit, sentence))
        });
        let (limits, sentences): (BTreeSet<_>, Vec<_>) = overruns.unzip();
        (!limits.is_empty()).then(|| Harm {
            extent: Extent { limits, ..Extent::default() },
            ..Harm::new(HarmKind::OverLimit, [format!("NodePool/{pool}")], sentences.join(" "))
        })
    };
    history.pools.iter().map(|(name, pool)| (name, &pool.limits)).filter_map(of_pool).collect()
}

fn overrun_by_launch(
    Inquiry { history, found, span, .. }: &Inquiry,
    limit: &Limit,
) -> Option<String> {
    let is_its = |pool: &str, resource: &str| pool == limit.pool && resource == limit.resource;
    let mut excesses = history.excesses.iter().filter(|excess| span.contains(&excess.at));
    excesses.find(|excess| is_its(&excess.pool, &excess.resource))?;
    let overrun = found.iter().find(|diagnosis| {
        matches!(diagnosis, Diagnosis::LimitExceeded(overrun) if is_its(&overrun.pool, &overrun.resource))
    });
    Some(Finding::from(overrun?).message)
}

/// The true capacity of each pool's nodes, without those that were on their way out.
fn held_at(history: &RunHistory, at: u64) -> BTreeMap<&str, Resources> {
    let mut held = BTreeMap::<_, Resources>::new();
    for machine in history.machines.iter().filter(|machine| machine.launched <= at) {
        let leaving = history.claim_of(machine).and_then(Claim::leaving);
        if leaving.into_iter().chain(machine.removed_at()).all(|left| left > at) {
            add_resources(held.entry(&*machine.instance.pool).or_default(), &machine.footprint());
        }
    }
    held
}

pub(super) struct LimitFinder<'a> {
    snapshot: &'a ClusterSnapshot<'a>,
    /// The cluster is built for the first pod that waits.
    cluster: Option<Cluster<'a>>,
    /// The key is a shape and a second, since the pods of one scaling all have the same answer.
    known: BTreeMap<(Option<u32>, u64), BTreeSet<Limit>>,
}

impl<'a> LimitFinder<'a> {
    pub(super) fn new(snapshot: &'a ClusterSnapshot<'a>) -> Self {
        Self { snapshot, cluster: None, known: BTreeMap::new() }
    }

    /// The limits that alone kept the pod from a node at that moment. One that allows no node at all shuts its pool, and is none of them.
    pub(super) fn holding_back(&mut self, pod: &Pod, at: u64) -> BTreeSet<Limit> {
        let Self { snapshot, cluster, known } = self;
        let mut find = || {
            let cluster = cluster.get_or_insert_with(|| snapshot.cluster());
            cluster.held = held_at(snapshot.history, at);
            let mut limits = BTreeSet::new();
            for (pool, obstacle) in cluster.obstacles(snapshot.workload(pod)) {
                if let Obstacle::Limit { resource, .. } = obstacle?
                    && cluster.held.contains_key(pool)
                {
                    limits.insert(Limit { pool: pool.to_owned(), resource });
                }
            }
            Some(limits)
        };
        known
            .entry((pod.state.shape, at / 1000))
            .or_insert_with(|| find().unwrap_or_default())
            .clone()
    }
}
