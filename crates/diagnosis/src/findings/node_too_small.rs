//! Nodes that had no room for the pods that Karpenter planned onto them. Each of the two causes is a kind of finding.

use std::fmt::{self, Display, Formatter};

use churnlab_journal::history::{Machine, Pod, RunHistory};
use churnlab_k8s::{Quantity, amount};
use churnlab_placement::size;
use churnlab_plan::FindingKind;

use crate::amounts::{Actual, is_estimated, requests};
use crate::launch::Launch;
use crate::names::{Names, grouped, workloads};
use crate::phrases::{claim_objects, listed, only_if, were};
use crate::rule::{Inquiry, Rule};

/// Nodes of one flavor that had no room for pods of one size, which Karpenter had planned onto them.
#[derive(Debug, Clone, PartialEq)]
pub struct NodeTooSmall {
    pub cause: Cause,
    pub flavor: String,
    pub resource: String,
    pub nodes: usize,
    /// The claims whose Nodes have joined, which may be fewer than `nodes`.
    pub claims: Vec<String>,
    /// No workload pod ran on any of the nodes.
    pub unused: bool,
    pub workloads: Names,
    /// The workload whose pod the figures are about.
    pub workload: String,
    pub needed: Quantity,
    pub planned: Quantity,
    /// The allocatable that Karpenter planned with.
    pub believed: Quantity,
    pub offered: Actual,
    pub daemon_sets: Vec<String>,
    /// What the DaemonSets request.
    pub overhead: Quantity,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cause {
    Overestimated,
    DaemonSetMissed,
}

/// A launch that had no room for a pod that Karpenter planned onto it.
struct TooSmall<'a> {
    launch: &'a Launch<'a>,
    cause: Cause,
    resource: &'a str,
    pod: &'a Pod,
}

impl Rule for NodeTooSmall {
    fn kind(&self) -> FindingKind {
        match self.cause {
            Cause::Overestimated => FindingKind::AllocatableOverestimated,
            Cause::DaemonSetMissed => FindingKind::DaemonSetOverheadMissed,
        }
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let misfits = inquiry.launches.iter().filter_map(Launch::misfit);
        // The evidence is that of one pod, so it can speak only for pods of its size.
        let groups = grouped(misfits, |TooSmall { launch, cause, resource, pod }| {
            (*cause, *resource, &launch.machine.instance.flavor, requests([*pod], resource))
        });
        groups.iter().map(|group| explain(inquiry.history, group)).collect()
    }

    fn objects(&self) -> Vec<String> {
        claim_objects(&self.claims)
    }
}

impl<'a> Launch<'a> {
    pub(super) fn was_too_small(&self) -> bool {
        self.misfit().is_some()
    }

    fn misfit(&'a self) -> Option<TooSmall<'a>> {
        self.overestimated().or_else(|| self.daemon_set_missed())
    }

    /// A pod that the node had no room for, or that was preempted there.
    fn left_out(&self, resource: &str) -> Option<&'a Pod> {
        // The pod that the claim was made for may have been replaced since, after a preemption on the node before.
        let preempted = self.pods.iter().filter(|pod| pod.preempted.is_some() && pod.is_workload());
        let shut_out = (self.candidates.iter())
            .filter(|pod| self.failed(pod) && !self.had_room_for(pod, resource));
        (preempted.chain(shut_out).copied())
            .filter(|pod| requests([*pod], resource) <= self.planned(resource))
            .max_by_key(|pod| {
                (
                    self.is_named_for(pod),
                    self.is_like_one_named_for(pod),
                    requests([*pod], resource),
                )
            })
    }

    fn overestimated(&'a self) -> Option<TooSmall<'a>> {
        // An extended resource that is missing from the Node is late, not overestimated.
        let mut offered =
            self.node.state.status.allocatable.iter().filter(|(_, q)| **q > Quantity::ZERO);
        let (resource, _) = offered.find(|(resource, offered)| {
            let believed = amount(&self.claim.state.status.allocatable, resource);
            believed > **offered && self.planned(resource) > **offered
        })?;
        let pod = self.left_out(resource)?;
        Some(TooSmall { launch: self, cause: Cause::Overestimated, resource, pod })
    }

    fn daemon_set_missed(&'a self) -> Option<TooSmall<'a>> {
        if self.node.used.is_some() && self.pods.iter().all(|pod| pod.preempted.is_none()) {
            return None;
        }
        ["cpu", "memory"].into_iter().find_map(|resource| {
            let overhead = requests(self.daemons(), resource);
            let pod = (overhead > Quantity::ZERO).then(|| self.left_out(resource))??;
            let placed = self.pods.iter().copied().filter(|pod| self.was_waiting(pod));
            let workload = requests(placed, resource).max(requests([pod], resource));
            let (planned, offered) = (self.planned(resource), self.offered(resource));
            (workload <= planned && planned <= offered && offered < workload + overhead)
                .then_some(TooSmall { launch: self, cause: Cause::DaemonSetMissed, resource, pod })
        })
    }
}

fn explain(history: &RunHistory, group: &[TooSmall]) -> NodeTooSmall {
    let TooSmall { launch, cause, resource, pod } = group[0];
    let mut daemons = launch.daemons();
    daemons.retain(|daemon| requests([*daemon], resource) > Quantity::ZERO);
    let unused = group.iter().all(|misfit| misfit.launch.node.used.is_none());
    NodeTooSmall {
        cause,
        flavor: launch.machine.instance.flavor.clone(),
        resource: resource.to_owned(),
        nodes: group.len() + if unused { still_booting(history, group) } else { 0 },
        claims: group.iter().map(|misfit| misfit.launch.claim.state.name.clone()).collect(),
        unused,
        workloads: workloads(group.iter().map(|misfit| misfit.pod)),
        workload: pod.workload().to_owned(),
        needed: requests([pod], resource),
        planned: launch.planned(resource),
        believed: amount(&launch.claim.state.status.allocatable, resource),
        offered: Actual {
            amount: launch.offered(resource),
            is_estimated: is_estimated(history, launch.machine, resource),
        },
        daemon_sets: daemons.iter().map(|daemon| daemon.workload().to_owned()).collect(),
        overhead: requests(daemons, resource),
    }
}

/// The launches that repeat the group's last one, and that the run ended too early to judge.
fn still_booting(history: &RunHistory, group: &[TooSmall]) -> usize {
    let last = group[group.len() - 1].launch;
    let repeats = |machine: &&Machine| {
        machine.launched > last.machine.launched
            && machine.removed.is_none()
            && machine.instance.flavor == last.machine.instance.flavor
            && history.node_of(machine).is_none_or(|node| node.used.is_none())
            && history
                .claim_of(machine)
                .is_some_and(|c| c.state.requests == last.claim.state.requests)
    };
    history.machines.iter().filter(repeats).count()
}

impl Display for NodeTooSmall {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&match self.cause {
            Cause::Overestimated => self.overestimate(),
            Cause::DaemonSetMissed => self.missed_overhead(),
        })
    }
}

impl NodeTooSmall {
    fn missed_overhead(&self) -> String {
        let shown = |quantity| size(&self.resource, quantity);
        format!(
            "{} Karpenter planned for {} in all and the node offers {}, but {} of that goes to {}, which the plan \
             does not cover. The pod needs {}.",
            self.harm(),
            self.with_resource(self.planned),
            self.offered.shown(&self.resource),
            shown(self.overhead),
            self.daemon_sets(),
            shown(self.needed),
        )
    }

    fn overestimate(&self) -> String {
        let Self { needed, believed, overhead, offered: Actual { amount: offered, .. }, .. } =
            *self;
        let shown = |quantity| size(&self.resource, quantity);
        let beside = match (overhead > Quantity::ZERO, needed <= offered) {
            (false, _) => String::new(),
            (true, false) => format!(" beside {} for {}", shown(overhead), self.daemon_sets()),
            (true, true) => format!(
                ". That alone would fit, but {} of the real node goes to {}",
                shown(overhead),
                self.daemon_sets()
            ),
        };
        let demand = if needed + overhead <= offered {
            format!("the pods planned for it need {} together.", shown(self.planned))
        } else {
            format!(
                "the pod needs {}{beside}. Any pod above {} and up to {} meets the same fate until Karpenter is \
                 told the true allocatable.",
                shown(needed),
                shown((offered - overhead).max(Quantity::ZERO)),
                shown(believed - overhead)
            )
        };
        let (believed, offer) = (self.with_resource(believed), self.offered.shown(&self.resource));
        format!(
            "{} Karpenter planned with {believed}, the node offers {offer}, {demand}",
            self.harm()
        )
    }

    fn harm(&self) -> String {
        let (launched, name) = (were(self.nodes, &format!("{} node", self.flavor)), &self.workload);
        match (self.unused, self.nodes) {
            (true, _) if self.workloads.len() > 1 => format!(
                "{launched} launched for the pods {} and ran none of them.",
                listed(&self.workloads)
            ),
            (true, 1) => {
                format!("{launched} launched for the pod `{name}`, which never ran on it.")
            }
            (true, _) => format!("{launched} launched for the pod `{name}` and it ran on none."),
            (false, _) => {
                format!("{launched} too small for the pods planned there, such as `{name}`.")
            }
        }
    }

    fn with_resource(&self, quantity: Quantity) -> String {
        size(&self.resource, quantity) + only_if(self.resource == "memory", " of memory")
    }

    fn daemon_sets(&self) -> String {
        format!(
            "the DaemonSet{} {}",
            only_if(self.daemon_sets.len() != 1, "s"),
            listed(&self.daemon_sets)
        )
    }
}
