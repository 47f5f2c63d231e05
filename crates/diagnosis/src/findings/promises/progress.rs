//! Left alone, Karpenter finishes what it began, finds each pod a node, and comes to rest.

use std::time::Duration;

use churnlab_journal::history::{Claim, Pod, RunHistory};
use churnlab_placement::selects;
use itertools::Itertools;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;

use crate::diagnosis::{BrokenPromise, DeletionStage, WhyUnschedulable};
use crate::findings::loops::actions;
use crate::findings::unschedulable::karpenters_refusal;
use crate::findings::{grouped, names, why_unschedulable};
use crate::snapshot::ClusterSnapshot;
use crate::{Diagnosis, futile_launches};

/// Well past Karpenter's slowest retry, which is the two minutes of its garbage collection.
const PATIENCE_MILLIS: u64 = 300_000;
/// Launches that are further apart than this belong to different rounds of a loop.
const ROUND_MILLIS: u64 = 10_000;
const FEWEST_ROUNDS: usize = 3;
/// The findings that say why launches achieve nothing.
const LOOPS: [&str; 6] = [
    "allocatable-overestimated",
    "daemonset-overhead-missed",
    "drift-loop",
    "consolidation-flapping",
    "nodes-never-joined",
    "nodes-unused",
];

pub(super) fn abandoned_instances(history: &RunHistory) -> Option<BrokenPromise> {
    let outlasting = history.machines.iter().filter_map(|machine| {
        let outlived = machine
            .removed_at()
            .unwrap_or(history.now)
            .checked_sub(history.claim_of(machine)?.gone?)?;
        (outlived >= PATIENCE_MILLIS).then_some((machine.instance.claim.as_str(), outlived))
    });
    let outlived = Duration::from_millis(outlasting.clone().map(|(_, outlived)| outlived).max()?);
    Some(BrokenPromise::InstanceAbandoned {
        claims: names(outlasting.map(|(claim, _)| claim)),
        outlived,
    })
}

/// The end of a run, in which no step, fault or crash has got in Karpenter's way.
pub(super) struct Calm<'a> {
    snapshot: &'a ClusterSnapshot<'a>,
    since: u64,
}

impl<'a> Calm<'a> {
    /// None if it is too short to judge by.
    pub(super) fn of(snapshot: &'a ClusterSnapshot<'a>) -> Option<Self> {
        let history = snapshot.history;
        let is_action = |at: &u64| actions(history, *at..at + 1).next().is_some();
        let last_action = history.steps.iter().rev().map(|(at, _)| *at).find(is_action);
        // Karpenter is down until the next step begins.
        let restart = history.steps.iter().rposition(|(_, text)| text.starts_with("restart"));
        let resumed =
            restart.map(|index| history.steps.get(index + 1).map_or(history.now, |(at, _)| *at));
        let has_crashed = history.panics.iter().any(|panic| panic.is_fatal);
        let marks =
            [last_action, resumed, history.last_fault, history.refusals.last().map(|(at, _)| *at)];
        let since = marks.into_iter().flatten().fold(history.zero, u64::max);
        (!has_crashed && since + PATIENCE_MILLIS <= history.now).then_some(Self { snapshot, since })
    }

    fn has_lasted(&self, since: u64) -> bool {
        self.since.max(since) + PATIENCE_MILLIS <= self.snapshot.history.now
    }

    pub(super) fn never_settles(&self, causes: &[Diagnosis]) -> Option<BrokenPromise> {
        let history = self.snapshot.history;
        let futile = Vec::from_iter(futile_launches(history).filter(|it| it.launched > self.since));
        let rounds = Vec::from_iter(
            futile
                .chunk_by(|a, b| b.launched - a.launched <= ROUND_MILLIS)
                .map(|it| it[0].launched),
        );
        let longest_round = rounds.iter().tuple_windows().map(|(a, b)| b - a).max()?;
        // The latest launch is not yet known to be futile, so the loop may seem to have missed a round.
        let goes_on = history.now - rounds.last()? <= 3 * longest_round;
        (rounds.len() >= FEWEST_ROUNDS && goes_on).then(|| BrokenPromise::NeverSettles {
            claims: names(futile.iter().map(|it| it.instance.claim.as_str())),
            lasted: Duration::from_millis(history.now - self.since),
            cause: LOOPS
                .into_iter()
                .find(|kind| causes.iter().any(|it| it.kind() == *kind))
                .unwrap_or("no cause is known"),
        })
    }

    pub(super) fn stranded_pods(&self) -> Option<BrokenPromise> {
        let (snapshot, history) = (self.snapshot, self.snapshot.history);
        // A claim that comes or goes may be meant for the pod, or free the room that it needs under a limit.
        let is_at_rest = |it: &Claim| match it.gone {
            Some(gone) => self.has_lasted(gone),
            None => it.initialized.is_some_and(|at| self.has_lasted(at)) && it.leaving().is_none(),
        };
        if !self.has_lasted(history.specs.noticed) || !history.claims.values().all(is_at_rest) {
            return None;
        }
        // The lab does not follow Karpenter through every rule between pods.
        let is_plain = |pod: &Pod| {
            let spec = &snapshot.workload(pod).pod;
            let mut affinity = spec.affinity.iter();
            spec.topology_spread_constraints.iter().all(Vec::is_empty)
                && affinity.all(|it| it.pod_affinity.is_none() && it.pod_anti_affinity.is_none())
        };
        let waiting = history.pods.values().filter(|pod| {
            pod.is_pending()
                && pod.bound.or(pod.leaving()).is_none()
                && self.has_lasted(pod.shaped)
                && is_plain(pod)
        });
        let (groups, cluster) = (
            grouped(waiting, |pod| pod.state.shape),
            std::cell::LazyCell::new(|| snapshot.cluster()),
        );
        groups.into_iter().find_map(|alike| {
            let WhyUnschedulable::Pools(pools) = why_unschedulable(snapshot, &cluster, alike[0])?
            else {
                return None;
            };
            let (pool, _) = pools.into_iter().find(|(_, obstacle)| obstacle.is_none())?;
            let karpenter_said = karpenters_refusal(history, &alike);
            // A provider hides the offerings that it was refused, for longer than the journal shows.
            let may_be_hidden = !history.refusals.is_empty() && karpenter_said.is_some();
            (!may_be_hidden).then(|| BrokenPromise::PodStranded {
                pods: alike.iter().map(|pod| pod.object()).collect(),
                waited: Duration::from_millis(history.now - self.since.max(alike[0].shaped)),
                pool,
                karpenter_said,
            })
        })
    }

    pub(super) fn stuck_deletion(&self) -> Option<BrokenPromise> {
        let history = self.snapshot.history;
        history.claims.values().filter(|it| it.gone.is_none()).find_map(|claim| {
            let since = claim.deleting.filter(|at| self.has_lasted(*at))?;
            let (stage, deleting) =
                (self.stage(claim, since)?, Duration::from_millis(history.now - since));
            Some(BrokenPromise::DeletionStuck { claim: claim.state.name.clone(), deleting, stage })
        })
    }

    /// None if something may rightly hold the claim.
    fn stage(&self, claim: &Claim, since: u64) -> Option<DeletionStage> {
        let (snapshot, history) = (self.snapshot, self.snapshot.history);
        let removed = history.machine_of(claim).map(|machine| machine.removed_at());
        if claim.terminating.is_some()
            && removed.is_some_and(|removed| removed.is_none_or(|at| !self.has_lasted(at)))
        {
            return None;
        }
        if let Some(grace) = snapshot.claim_spec(claim).spec.termination_grace_period()
            && self.has_lasted(since + grace.as_millis() as u64)
        {
            return Some(DeletionStage::PastGracePeriod);
        }
        let pods = claim
            .state
            .node
            .as_deref()
            .and_then(|node| snapshot.by_node.get(node))
            .map_or(&[][..], Vec::as_slice);
        let is_on_the_move = |pod: &&Pod| match pod.ended() {
            Some(ended) => !self.has_lasted(ended),
            None => pod.state.deleting || !self.has_lasted(pod.shaped),
        };
        let waits_for_volumes =
            claim.state.conditions.get("VolumesDetached").is_some_and(|it| it.status != "True");
        if waits_for_volumes
            || pods.iter().any(is_on_the_move)
            || !snapshot.holds_on_drain(claim).is_empty()
        {
            return None;
        }
        // A budget that is open now may have been closed at each of Karpenter's tries.
        let budgets = history.specs.all::<PodDisruptionBudget>("PodDisruptionBudget")?;
        let has_budget = |pod: &&&Pod| {
            let mut selectors =
                budgets.iter().filter_map(|(.., it)| it.spec.as_ref()?.selector.as_ref());
            selectors.any(|it| selects(it, &snapshot.workload(pod).labels))
        };
        let mut staying =
            pods.iter().filter(|pod| pod.ended().is_none() && !snapshot.is_never_evicted(pod));
        if !self.has_lasted(history.specs.noticed) && staying.clone().any(|pod| has_budget(&pod)) {
            return None;
        }
        Some(if staying.any(|pod| pod.is_workload()) {
            DeletionStage::Draining
        } else {
            DeletionStage::Drained
        })
    }
}
