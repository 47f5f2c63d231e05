//! Nodes that did not take the pods that they were launched for.

use churnlab_scenario::{Quantity, amount};

use super::launch::{self, Launch};
use super::{estimate, finding, grouped, listed, requests, size, were};
use crate::records::{Machine, Pod};
use crate::{Finding, Tally};

/// One spare node is an ordinary race; more are a pattern.
const FEWEST_UNUSED: usize = 2;

/// A launch that had no room for a pod that Karpenter planned onto it.
struct Misfit<'a> {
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

pub(super) fn diagnose(tally: &Tally) -> Vec<Finding> {
    let launches = launch::all(tally);
    let (mut misfits, mut unused) = (Vec::new(), Vec::new());
    for launch in &launches {
        match launch.overestimated().or_else(|| launch.daemon_set_missed()) {
            Some(misfit) => misfits.push(misfit),
            None if launch.stood_unused(tally) => unused.push(launch),
            None => {}
        }
    }
    // The evidence is that of one pod, so it can speak only for pods of its size.
    let groups = grouped(misfits, |Misfit { launch, cause, resource, pod }| {
        (*cause, *resource, &launch.machine.instance.flavor, requests([*pod], resource))
    });
    let mut findings: Vec<_> = groups.iter().map(|group| explain(tally, group)).collect();
    findings.extend((unused.len() >= FEWEST_UNUSED).then(|| explain_unused(&unused)));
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

    fn overestimated(&'a self) -> Option<Misfit<'a>> {
        // An extended resource that is missing from the Node is late, not overestimated.
        let mut offered =
            self.node.state.status.allocatable.iter().filter(|(_, q)| **q > Quantity::ZERO);
        let (resource, _) = offered.find(|(resource, offered)| {
            let believed = amount(&self.claim.state.status.allocatable, resource);
            believed > **offered && self.planned(resource) > **offered
        })?;
        let pod = self.left_out(resource)?;
        Some(Misfit { launch: self, cause: Cause::Overestimated, resource, pod })
    }

    fn daemon_set_missed(&'a self) -> Option<Misfit<'a>> {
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
                .then_some(Misfit { launch: self, cause: Cause::DaemonSetMissed, resource, pod })
        })
    }

    /// A node whose pods found room elsewhere while it booted merely came late, and is not one of these.
    fn stood_unused(&self, tally: &Tally) -> bool {
        self.claim.initialized.is_some()
            && self.had_its_chance(self.machine.removed_at().unwrap_or(tally.now))
            && self.node.used.is_none()
            && !self.pods.iter().any(|pod| pod.is_pending())
            && {
                let pods = self.meant_for();
                pods.iter().any(|pod| self.failed(pod))
                    || !pods.is_empty() && pods.iter().all(|pod| self.is_second_node_of(pod))
            }
    }

    fn meant_for(&self) -> Vec<&'a Pod> {
        let named: Vec<_> =
            self.candidates.iter().copied().filter(|it| self.is_named_for(it)).collect();
        if named.is_empty() { self.candidates.clone() } else { named }
    }
}

fn explain(tally: &Tally, group: &[Misfit]) -> Finding {
    let Misfit { launch, cause, resource, pod } = group[0];
    let flavor = &launch.machine.instance.flavor;
    let shown = |quantity| size(resource, quantity);
    let of_resource = if resource == "memory" { " of memory" } else { "" };
    let (offered, planned) = (launch.offered(resource), launch.planned(resource));
    let offer = shown(offered) + estimate(tally, launch.machine, resource);
    let needed = requests([pod], resource);
    let mut daemons = launch.daemons();
    daemons.retain(|daemon| requests([*daemon], resource) > Quantity::ZERO);
    let overhead = requests(daemons.iter().copied(), resource);
    let daemon_sets = format!(
        "the DaemonSet{} {}",
        if daemons.len() == 1 { "" } else { "s" },
        listed(daemons.iter().map(|daemon| daemon.workload()))
    );

    let unused = group.iter().all(|misfit| misfit.launch.node.used.is_none());
    let count = group.len() + if unused { still_booting(tally, group) } else { 0 };
    let launched = were(count, &format!("{flavor} node"));
    let name = pod.workload();
    let is_alone = group.iter().all(|misfit| misfit.pod.workload() == name);
    let harm = match (unused, count) {
        (true, _) if !is_alone => format!(
            "{launched} launched for the pods {} and ran none of them.",
            listed(group.iter().map(|misfit| misfit.pod.workload()))
        ),
        (true, 1) => format!("{launched} launched for the pod `{name}`, which never ran on it."),
        (true, _) => format!("{launched} launched for the pod `{name}` and it ran on none."),
        (false, _) => format!("{launched} too small for the pods planned there, such as `{name}`."),
    };
    if cause == Cause::DaemonSetMissed {
        let evidence = format!(
            "Karpenter planned for {}{of_resource} in all and the node offers {offer}, but {} of that goes to \
             {daemon_sets}, which the plan does not cover. The pod needs {}.",
            shown(planned),
            shown(overhead),
            shown(needed)
        );
        return finding("daemonset-overhead-missed", format!("{harm} {evidence}"));
    }

    let believed = amount(&launch.claim.state.status.allocatable, resource);
    let premise =
        format!("Karpenter planned with {}{of_resource}, the node offers {offer}", shown(believed));
    let demand = if needed + overhead <= offered {
        format!("the pods planned for it need {} together.", shown(planned))
    } else {
        let beside = match (overhead > Quantity::ZERO, needed <= offered) {
            (false, _) => String::new(),
            (true, false) => format!(" beside {} for {daemon_sets}", shown(overhead)),
            (true, true) => format!(
                ". That alone would fit, but {} of the real node goes to {daemon_sets}",
                shown(overhead)
            ),
        };
        format!(
            "the pod needs {}{beside}. Any pod above {} and up to {} meets the same fate until Karpenter is \
             told the true allocatable.",
            shown(needed),
            shown((offered - overhead).max(Quantity::ZERO)),
            shown(believed - overhead)
        )
    };
    finding("allocatable-overestimated", format!("{harm} {premise}, {demand}"))
}

/// The launches that repeat the group's last one, and that the run ended too early to judge.
fn still_booting(tally: &Tally, group: &[Misfit]) -> usize {
    let last = group[group.len() - 1].launch;
    let repeats = |machine: &&Machine| {
        machine.launched > last.machine.launched
            && machine.removed.is_none()
            && machine.instance.flavor == last.machine.instance.flavor
            && tally.node_of(machine).is_none_or(|node| node.used.is_none())
            && tally
                .claim_of(machine)
                .is_some_and(|c| c.state.requests == last.claim.state.requests)
    };
    tally.machines.iter().filter(repeats).count()
}

fn explain_unused(unused: &[&Launch]) -> Finding {
    let waiting: Vec<_> = unused.iter().rev().flat_map(|launch| launch.meant_for()).collect();
    let stuck = waiting
        .iter()
        .filter(|pod| pod.is_pending())
        .find_map(|pod| pod.state.unschedulable.as_ref());
    let why = stuck.map(|message| format!(" The scheduler says: {message}")).unwrap_or_default();
    let message = format!(
        "{} launched while pods of {} waited, and no workload pod ever ran on them.{why}",
        were(unused.len(), "node"),
        listed(waiting.iter().map(|pod| pod.workload()))
    );
    finding("nodes-unused", message)
}
