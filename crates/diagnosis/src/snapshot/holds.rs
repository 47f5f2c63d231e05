//! What would keep a pod on its node for ever, and not just until its peers are Ready or its work is done.

use churnlab_journal::PodPhase;
use churnlab_journal::history::Pod;
use churnlab_placement::selects;
use itertools::Itertools;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::ClusterSnapshot;
use crate::Blocker;

/// A budget's status follows its pods within this long.
const LAG_MILLIS: u64 = 1_000;
/// It counts an evicted name as disrupted for up to two minutes, even if a new pod has that name.
const NAMESAKE_MILLIS: u64 = 130_000;

impl<'a> ClusterSnapshot<'a> {
    pub fn lasting_holds(&self) -> Vec<(&'a Pod, Blocker)> {
        let history = self.history;
        let live = history.pods.values().filter(|pod| pod.leaving().is_none()).collect_vec();
        let budgets = history.specs.all("PodDisruptionBudget").unwrap_or_default();
        let closed = budgets
            .iter()
            .filter(|(namespace, _, budget)| self.stays_closed(namespace, budget, &live));
        let closed = closed.map(|(namespace, name, _)| (*namespace, *name)).collect_vec();
        let hold = |pod: &Pod| {
            let node = history.nodes.get(pod.state.node.as_ref()?)?;
            let by_budget = self.budget_of(pod, &budgets).filter(|blocker| {
                let Blocker::DisruptionBudget { name, .. } = blocker else { return true };
                closed.contains(&(&pod.state.namespace, name))
            });
            // Only Karpenter heeds its annotation, and it leaves fixed nodes alone anyway.
            let is_karpenters = history.machine_under(pod).is_some();
            if is_karpenters && node.state.protected && pod.is_workload() {
                Some(Blocker::NodeAnnotation)
            } else if is_karpenters && self.protection(pod) == Some("true") {
                Some(Blocker::PodAnnotation { workload: pod.workload().to_owned() })
            } else {
                by_budget
            }
        };
        let lasting = live.iter().filter(|pod| !pod.is_of_job());
        lasting.filter_map(|pod| Some((*pod, hold(pod)?))).collect()
    }

    /// Whether a budget that allows no eviction now would allow none with all its pods Ready either.
    fn stays_closed(&self, namespace: &str, budget: &PodDisruptionBudget, live: &[&Pod]) -> bool {
        let Some(spec) = &budget.spec else { return false };
        let covered = live.iter().filter(|pod| {
            let labels = &self.workload(pod).labels;
            pod.state.namespace == namespace
                && spec.selector.as_ref().is_some_and(|selector| selects(selector, labels))
        });
        let covered = covered.collect_vec();
        // Kubernetes rounds both percentages up.
        let pods = |term: &Option<IntOrString>| match term.as_ref()? {
            IntOrString::Int(count) => usize::try_from(*count).ok(),
            IntOrString::String(share) => Some(
                (covered.len() * share.strip_suffix('%')?.parse::<usize>().ok()?).div_ceil(100),
            ),
        };
        let is_counted = |pod: &&&Pod| {
            let lag =
                if pod.workload_key().1 == "StatefulSet" { NAMESAKE_MILLIS } else { LAG_MILLIS };
            let since = pod
                .readiness
                .last()
                .filter(|_| pod.state.phase == PodPhase::Running && !pod.state.unready);
            since
                .is_some_and(|since| *since <= self.history.zero || since + lag <= self.history.now)
        };
        covered.iter().all(is_counted)
            || pods(&spec.max_unavailable) == Some(0)
            || pods(&spec.min_available).is_some_and(|least| least >= covered.len())
    }
}
