//! What keeps Karpenter from touching a node, whatever would become of its pods.

use std::ops::RangeInclusive;

use churnlab_journal::history::{Claim, Pod};
use churnlab_k8s::karpenter::DO_NOT_DISRUPT;
use churnlab_k8s::parse_duration;
use churnlab_placement::selects;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::{CHANCE_MILLIS, ClusterSnapshot};
use crate::Blocker;
use crate::budgets::{DisruptionReason, strictest_budget};

impl ClusterSnapshot<'_> {
    /// The node's own annotation, and what holds its pods.
    pub(crate) fn protections(&self, claim: &Claim) -> Vec<Blocker> {
        let is_protected = self.node(claim).is_some_and(|node| node.state.protected);
        is_protected
            .then_some(Blocker::NodeAnnotation)
            .into_iter()
            .chain(self.holds_on_pods(claim))
            .collect()
    }

    /// What keeps its pods from being evicted.
    fn holds_on_pods(&self, claim: &Claim) -> Vec<Blocker> {
        let budgets = self.history.specs.all("PodDisruptionBudget").unwrap_or_default();
        let mut holds = Vec::new();
        for pod in self.node(claim).into_iter().flat_map(|node| self.pods_on(node)) {
            let hold = self.annotation(pod).or_else(|| self.budget_of(pod, &budgets));
            holds.extend(hold.filter(|hold| !holds.contains(hold)));
        }
        holds
    }

    /// What keeps a drain from ending.
    pub fn holds_on_drain(&self, claim: &Claim) -> Vec<Blocker> {
        let dead = self.node(claim).filter(|node| !node.state.ready);
        let mut pods =
            dead.and_then(|node| self.by_node.get(node.state.name.as_str())).into_iter().flatten();
        let stuck =
            pods.find(|pod| pod.is_workload() && pod.state.deleting && pod.ended().is_none());
        let stuck = stuck.map(|pod| Blocker::NoKubelet { workload: pod.workload().to_owned() });
        self.holds_on_pods(claim).into_iter().chain(stuck).collect()
    }

    /// The pod's `do-not-disrupt`, which is `true` or the time for which it is protected.
    pub(super) fn protection(&self, pod: &Pod) -> Option<&str> {
        let shape = self.history.specs.shapes.get(&pod.state.shape?)?;
        shape["metadata"]["annotations"][DO_NOT_DISRUPT].as_str()
    }

    fn annotation(&self, pod: &Pod) -> Option<Blocker> {
        let value = self.protection(pod)?;
        let age = pod.started.map_or(0, |started| self.history.now - started);
        let holds = value == "true"
            || parse_duration(value).is_ok_and(|period| period.as_millis() > age.into());
        holds.then(|| Blocker::PodAnnotation { workload: pod.workload().to_owned() })
    }

    /// Karpenter evicts no pod that tolerates its taint.
    pub(crate) fn is_never_evicted(&self, pod: &Pod) -> bool {
        self.workload(pod).tolerates(&k8s_openapi::api::core::v1::Taint {
            key: "karpenter.sh/disrupted".to_owned(),
            effect: "NoSchedule".to_owned(),
            ..Default::default()
        })
    }

    pub(super) fn budget_of(
        &self,
        pod: &Pod,
        all: &[(&str, &str, PodDisruptionBudget)],
    ) -> Option<Blocker> {
        if self.is_never_evicted(pod) {
            return None;
        }
        let demand = self.workload(pod);
        let covering = all.iter().filter_map(|(namespace, name, budget)| {
            let spec = budget.spec.as_ref().filter(|_| *namespace == demand.namespace)?;
            selects(spec.selector.as_ref()?, &demand.labels).then_some((
                *name,
                spec,
                budget.status.as_ref(),
            ))
        });
        let workload = pod.workload().to_owned();
        match covering.collect::<Vec<_>>()[..] {
            [] => None,
            [(name, spec, status)] => {
                let lets_go = pod.state.unready
                    && spec.unhealthy_pod_eviction_policy.as_deref() == Some("AlwaysAllow");
                let terms = [
                    ("minAvailable", &spec.min_available),
                    ("maxUnavailable", &spec.max_unavailable),
                ];
                let terms = terms.into_iter().find_map(|(key, value)| match value.as_ref()? {
                    IntOrString::Int(count) => Some(format!("{key}: {count}")),
                    IntOrString::String(share) => Some(format!("{key}: {share}")),
                });
                let is_closed =
                    status.is_none_or(|status| status.disruptions_allowed == 0) && !lets_go;
                is_closed.then(|| Blocker::DisruptionBudget {
                    name: name.to_owned(),
                    terms,
                    workload,
                })
            }
            ref several => Some(Blocker::SeveralBudgets {
                names: several.iter().map(|budget| budget.0.to_owned()).collect(),
                workload,
            }),
        }
    }

    /// How many nodes of the claim's pool Karpenter may disrupt for this reason now, with the budget that says so.
    pub(crate) fn allowance(
        &self,
        claim: &Claim,
        reason: DisruptionReason,
    ) -> Option<(usize, Blocker)> {
        // Karpenter has had no chance to act since a window that has only just ended.
        let now = self.history.now;
        self.allowance_within(claim, reason, now.saturating_sub(CHANCE_MILLIS)..=now)
    }

    /// Gives the allowance under the strictest budget that was in force at some moment of the span.
    pub fn allowance_within(
        &self,
        claim: &Claim,
        reason: DisruptionReason,
        span: RangeInclusive<u64>,
    ) -> Option<(usize, Blocker)> {
        let pool = self.pool(&claim.state.pool)?;
        let members = self
            .history
            .claims
            .values()
            .filter(|member| member.state.pool == pool.name && member.gone.is_none());
        let members: Vec<_> = members
            .filter(|member| member.initialized.is_some() && !member.is("InstanceTerminating"))
            .collect();
        let (allowed, budget) =
            strictest_budget(self.history, &pool.spec.disruption, reason, members.len(), span)?;
        let spent = members.iter().filter(|member| {
            member.leaving().is_some() || self.node(member).is_some_and(|node| !node.state.ready)
        });
        let spent_on: Vec<_> = spent.map(|member| member.state.name.clone()).collect();
        let left = allowed.saturating_sub(spent_on.len());
        let (nodes, schedule) = (budget.nodes.as_str()?.to_owned(), budget.schedule.clone());
        Some((
            left,
            Blocker::PoolBudget { pool: pool.name.to_owned(), nodes, schedule, allowed, spent_on },
        ))
    }
}
