//! Pods that have a node, and that its kubelet cannot start.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::history::Pod;
use churnlab_plan::FindingKind;
use churnlab_text::counted;

use crate::names::grouped;
use crate::phrases::{quote, time};
use crate::rule::{Inquiry, Rule};

/// A volume that moves from another node is attached well within this long.
const PATIENCE_MILLIS: u64 = 60_000;

/// The kubelet's reasons for a pod that stays in ContainerCreating.
const OBSTACLES: [&str; 2] = ["FailedCreatePodSandBox", "FailedMount"];

/// Pods of one workload that have a node and do not start. The figures are those of the first pod.
#[derive(Debug, Clone, PartialEq)]
pub struct PodNotStarted {
    pub workload: String,
    pub pods: Vec<String>,
    pub node: String,
    pub waited: Duration,
    pub said: String,
}

impl Rule for PodNotStarted {
    fn kind(&self) -> FindingKind {
        FindingKind::PodNotStarted
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let history = inquiry.history;
        let is_stuck = |pod: &&Pod| {
            pod.bound.is_some_and(|at| at + PATIENCE_MILLIS <= history.now)
                && pod.started.or(pod.leaving()).is_none()
        };
        let mut stuck: Vec<_> = history.pods.values().filter(is_stuck).collect();
        stuck.sort_by_key(|pod| (pod.bound, &pod.state.name));
        let of_workload = |pods: Vec<&Pod>| {
            let first = pods[0];
            let said = history.last_said(|event| {
                OBSTACLES.contains(&event.reason.as_str())
                    && event.name == first.state.name
                    && event.namespace.as_ref() == Some(&first.state.namespace)
            })?;
            Some(PodNotStarted {
                workload: first.workload().to_owned(),
                pods: pods.iter().map(|pod| pod.object()).collect(),
                node: first.state.node.clone()?,
                waited: Duration::from_millis(history.now - first.bound?),
                said,
            })
        };
        grouped(stuck, |pod| pod.workload_key()).into_iter().filter_map(of_workload).collect()
    }

    fn objects(&self) -> Vec<String> {
        self.pods.clone()
    }
}

impl Display for PodNotStarted {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { workload, pods, node, waited, said } = self;
        write!(
            f,
            "{} of `{workload}` did not start. {} has been on Node/{node} for {}, and Karpenter launches nothing for a pod that has a node.{}",
            counted(pods.len(), "pod"),
            pods[0],
            time(waited),
            quote("The kubelet", &Some(said.clone()))
        )
    }
}
