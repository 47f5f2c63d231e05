//! Drifted nodes that Karpenter does not replace.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::history::Claim;
use churnlab_k8s::{Quantity, amount, resources_from_api};
use churnlab_placement::{Cluster, Rules};
use churnlab_plan::FindingKind;

use crate::blocker::{Blocker, in_the_way};
use crate::budgets::DisruptionReason;
use crate::phrases::{claim_objects, listed, only_if, quote, time};
use crate::rule::{Inquiry, Rule};
use crate::snapshot::ClusterSnapshot;

/// A roll-out begins the next node's replacement well within this long of the last one's end.
pub const STALL_MILLIS: u64 = 180_000;

/// Only so many claims are judged, since each takes a packing of its pods.
const MOST_JUDGED: usize = 50;

#[derive(Debug, Clone, PartialEq)]
pub struct DriftStuck {
    /// The other fields are about the first of these claims.
    pub claims: Vec<String>,
    pub drifted: Duration,
    pub reason: String,
    pub blockers: Vec<Blocker>,
    pub karpenter_said: Option<String>,
}

impl Rule for DriftStuck {
    fn kind(&self) -> FindingKind {
        FindingKind::DriftStuck
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let Some(snapshot) = inquiry.snapshot else { return Vec::new() };
        let history = snapshot.history;
        let last_progress = |pool: &str| {
            let members = history
                .claims
                .values()
                .filter(|claim| claim.state.pool == pool && claim.drifted.is_some());
            members
                .flat_map(|claim| claim.leaving().into_iter().chain(claim.gone))
                .max()
                .unwrap_or(0)
        };
        let drifted = history
            .claims
            .values()
            .filter(|claim| claim.is("Drifted") && claim.leaving().is_none());
        let mut stalled: Vec<_> =
            drifted.filter_map(|claim| Some((claim.drifted.as_ref()?, claim))).collect();
        stalled.retain(|((since, _), _)| since + STALL_MILLIS <= history.now);
        stalled.sort_by_key(|((since, _), _)| *since);
        stalled.truncate(MOST_JUDGED);
        stalled.retain(|(_, claim)| last_progress(&claim.state.pool) + STALL_MILLIS <= history.now);
        if stalled.is_empty() {
            return Vec::new();
        }

        let (cluster, mut found) = (snapshot.cluster(), Vec::<DriftStuck>::new());
        for ((since, reason), claim) in stalled {
            let (name, blockers) = (&claim.state.name, what_holds_drift(snapshot, &cluster, claim));
            match found.iter_mut().find(|stuck| stuck.blockers == blockers) {
                Some(alike) => alike.claims.push(name.clone()),
                None => found.push(DriftStuck {
                    claims: vec![name.clone()],
                    drifted: Duration::from_millis(history.now - since),
                    reason: reason.clone(),
                    blockers,
                    karpenter_said: history.last_said(|event| {
                        event.name == *name
                            && event.reason == "DisruptionBlocked"
                            && !event.is_routine()
                    }),
                }),
            }
        }
        found
    }

    fn objects(&self) -> Vec<String> {
        claim_objects(&self.claims)
    }

    fn karpenter_said(&self) -> Option<&str> {
        self.karpenter_said.as_deref()
    }
}

pub fn what_holds_drift<'s>(
    snapshot: &'s ClusterSnapshot<'s>,
    cluster: &Cluster<'s>,
    claim: &'s Claim,
) -> Vec<Blocker> {
    let mut blockers = snapshot.protections(claim);
    // With a deadline for the drain, Karpenter replaces a drifted node whatever holds its pods.
    if snapshot.claim_spec(claim).spec.termination_grace_period().is_some() {
        blockers.retain(|blocker| *blocker == Blocker::NodeAnnotation);
    }
    blockers.extend(claim.initialized.is_none().then_some(Blocker::NotInitialized));
    blockers.extend(
        snapshot
            .allowance(claim, DisruptionReason::Drifted)
            .filter(|(left, _)| *left == 0)
            .map(|(_, budget)| budget),
    );
    let Some(pool) = snapshot.pool(&claim.state.pool) else { return blockers };
    if let Some(replicas) = pool.spec.replicas {
        let limit = resources_from_api(Some(&pool.spec.limits)).remove("nodes");
        let limit = limit.filter(|limit| {
            !snapshot.has_gate("TerminateFirstDrift")
                && amount(cluster.held_by(pool), "nodes") + Quantity::from_units(1) > *limit
        });
        blockers.extend(limit.map(|limit| Blocker::StaticPoolAtLimit {
            pool: pool.name.to_owned(),
            limit: limit.to_string(),
            replicas,
        }));
        return blockers;
    }
    let (rest, pods) = snapshot.without(cluster.clone(), &[claim]);
    let rules = Rules {
        preferences: false,
        first_choices: false,
        weights: true,
        only_pool: None,
        limits: true,
        price_below: f64::INFINITY,
    };
    if let Err(stranded) = rest.repack(pods, rules) {
        let pools = stranded
            .cluster
            .obstacles(stranded.pod)
            .into_iter()
            .map(|(pool, obstacle)| Some((pool.to_owned(), obstacle?)));
        let workload = stranded.pod.name.clone();
        blockers
            .extend(pools.collect::<Option<_>>().map(|pools| Blocker::NoPlace { workload, pools }));
    }
    blockers
}

impl Display for DriftStuck {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { claims, drifted, reason, blockers, karpenter_said } = self;
        let (first, others) = claims.split_at(1);
        write!(
            f,
            "NodeClaim/{} has been drifted for {} ({reason}) and is not being replaced.{}{}{}{}",
            first[0],
            time(drifted),
            in_the_way(blockers),
            only_if(blockers.is_empty(), " The lab finds no rule that holds it."),
            only_if(!others.is_empty(), format!(" The same goes for {}.", listed(others))),
            quote("Karpenter last", karpenter_said)
        )
    }
}
