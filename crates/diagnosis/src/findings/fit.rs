//! Nodes that did not take the pods that they were launched for.

use churnlab_journal::history::{Machine, Pod, RunHistory};
use churnlab_scenario::{Quantity, amount};

use super::launch::{self, Launch};
use super::{grouped, is_estimated, requests, underestimate, workloads};
use crate::Diagnosis;
use crate::diagnosis::{Actual, Misfit};
use crate::snapshot::ClusterSnapshot;

/// One spare node is an ordinary race; more are a pattern.
const FEWEST_UNUSED: usize = 2;

/// A launch that had no room for a pod that Karpenter planned onto it.
struct TooSmall<'a> {
    launch: &'a Launch<'a>,
    cause: Cause,
    resource: &'a str,
    pod: &'a Pod,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cause {
    Overestimated,
    DaemonSetMissed,
}

pub(super) fn diagnose(history: &RunHistory, snapshot: Option<&ClusterSnapshot>) -> Vec<Diagnosis> {
    let launches = launch::all(history);
    let surplus = underestimate::all(history, snapshot, &launches);
    let is_surplus =
        |launch: &Launch| surplus.iter().any(|it| it.claims.contains(&launch.claim.state.name));
    let (mut misfits, mut unused) = (Vec::new(), Vec::new());
    for launch in &launches {
        match launch.overestimated().or_else(|| launch.daemon_set_missed()) {
            Some(misfit) => misfits.push(misfit),
            None if launch.stood_unused(history) && !is_surplus(launch) => unused.push(launch),
            None => {}
        }
    }
    // The evidence is that of one pod, so it can speak only for pods of its size.
    let groups = grouped(misfits, |TooSmall { launch, cause, resource, pod }| {
        (*cause, *resource, &launch.machine.instance.flavor, requests([*pod], resource))
    });
    let mut findings: Vec<_> = groups.iter().map(|group| explain(history, group)).collect();
    findings.extend((unused.len() >= FEWEST_UNUSED).then(|| explain_unused(&unused)));
    findings.extend(surplus.into_iter().map(Diagnosis::AllocatableUnderestimated));
    findings
}

impl<'a> Launch<'a> {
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

    /// A node whose pods found room elsewhere while it booted merely came late, and is not one of these.
    fn stood_unused(&self, history: &RunHistory) -> bool {
        self.claim.initialized.is_some()
            && self.had_its_chance(self.machine.removed_at().unwrap_or(history.now))
            && self.node.used.is_none()
            && !self.pods.iter().any(|pod| pod.is_pending())
            && {
                let pods = self.meant_for();
                pods.iter().any(|pod| self.failed(pod))
                    || !pods.is_empty() && pods.iter().all(|pod| self.is_second_node_of(pod))
            }
    }

    pub(super) fn meant_for(&self) -> Vec<&'a Pod> {
        let named: Vec<_> =
            self.candidates.iter().copied().filter(|it| self.is_named_for(it)).collect();
        if named.is_empty() { self.candidates.clone() } else { named }
    }
}

fn explain(history: &RunHistory, group: &[TooSmall]) -> Diagnosis {
    let TooSmall { launch, cause, resource, pod } = group[0];
    let mut daemons = launch.daemons();
    daemons.retain(|daemon| requests([*daemon], resource) > Quantity::ZERO);
    let unused = group.iter().all(|it| it.launch.node.used.is_none());
    let misfit = Misfit {
        flavor: launch.machine.instance.flavor.clone(),
        resource: resource.to_owned(),
        nodes: group.len() + if unused { still_booting(history, group) } else { 0 },
        claims: group.iter().map(|it| it.launch.claim.state.name.clone()).collect(),
        unused,
        workloads: workloads(group.iter().map(|it| it.pod)),
        workload: pod.workload().to_owned(),
        needed: requests([pod], resource),
        planned: launch.planned(resource),
        offered: Actual {
            amount: launch.offered(resource),
            is_estimated: is_estimated(history, launch.machine, resource),
        },
        daemon_sets: daemons.iter().map(|daemon| daemon.workload().to_owned()).collect(),
        overhead: requests(daemons, resource),
    };
    match cause {
        Cause::DaemonSetMissed => Diagnosis::DaemonSetOverheadMissed(misfit),
        Cause::Overestimated => {
            let believed = amount(&launch.claim.state.status.allocatable, resource);
            Diagnosis::AllocatableOverestimated { misfit, believed }
        }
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

fn explain_unused(unused: &[&Launch]) -> Diagnosis {
    let waiting: Vec<_> = unused.iter().rev().flat_map(|launch| launch.meant_for()).collect();
    let stuck = waiting
        .iter()
        .filter(|pod| pod.is_pending())
        .find_map(|pod| pod.state.unschedulable.as_ref());
    Diagnosis::NodesUnused {
        nodes: unused.len(),
        scheduler_said: stuck.cloned(),
        workloads: workloads(waiting),
    }
}
