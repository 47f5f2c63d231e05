//! Nodes that did not take the pods that they were launched for.

use churnlab_scenario::{Quantity, amount};

use super::{finding, grouped, listed, requests, size, were};
use crate::records::{Claim, Machine, Node, Pod};
use crate::{Finding, Tally};

/// The scheduler binds a pod well within this long of its node becoming ready.
const BINDING_MILLIS: u64 = 15_000;

/// One spare node is an ordinary race; more are a pattern.
const FEWEST_UNUSED: usize = 2;

/// An instance whose Node joined.
struct Launch<'a> {
    machine: &'a Machine,
    claim: &'a Claim,
    node: &'a Node,
    /// Every pod that was ever bound to the Node.
    pods: &'a [&'a Pod],
}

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
    let by_node = tally.pods_by_node();
    let launches = tally.machines.iter().filter(|machine| !machine.instance.initial);
    let launches: Vec<_> = launches
        .filter_map(|machine| {
            let node = tally.node_of(machine)?;
            let pods = by_node.get(node.state.name.as_str()).map_or(&[][..], Vec::as_slice);
            Some(Launch { machine, claim: tally.claim_of(machine)?, node, pods })
        })
        .collect();
    let (mut misfits, mut unused) = (Vec::new(), Vec::new());
    for launch in &launches {
        match launch.overestimated(tally).or_else(|| launch.daemon_set_missed(tally)) {
            Some(misfit) => misfits.push(misfit),
            None if launch.stood_unused(tally) => unused.push(launch),
            None => {}
        }
    }
    let groups = grouped(misfits, |m| (m.cause, m.resource, &m.launch.machine.instance.flavor));
    let mut findings: Vec<_> = groups.iter().map(|group| explain(tally, group)).collect();
    findings.extend((unused.len() >= FEWEST_UNUSED).then(|| explain_unused(tally, &unused)));
    findings
}

impl<'a> Launch<'a> {
    fn offered(&self, resource: &str) -> Quantity {
        amount(&self.node.state.status.allocatable, resource)
    }

    fn planned(&self, resource: &str) -> Quantity {
        amount(&self.claim.state.requests, resource)
    }

    /// One pod of each DaemonSet.
    fn daemons(&self) -> Vec<&'a Pod> {
        let daemons = self.pods.iter().copied().filter(|pod| !pod.is_workload());
        grouped(daemons, |pod| (&pod.state.namespace, pod.workload()))
            .iter()
            .map(|g| g[0])
            .collect()
    }

    fn was_waiting(&self, pod: &Pod) -> bool {
        let asked = self.claim.created;
        pod.created <= asked
            && pod.bound.or(pod.gone).is_none_or(|at| at > asked)
            && pod.is_workload()
    }

    /// Whether the node has been ready for long enough to be judged.
    fn had_its_chance(&self, until: u64) -> bool {
        self.claim
            .initialized
            .or(self.node.joined)
            .is_some_and(|ready| ready + BINDING_MILLIS <= until)
    }

    /// A pod that was waiting when the claim was made, is small enough to be part of it, and still got no place.
    fn left_out(&self, tally: &'a Tally, resource: &str) -> Option<&'a Pod> {
        let got_later_node = |pod: &Pod| {
            let node = tally.nodes.get(pod.state.node.as_ref()?)?;
            let machine = tally.machine(node.state.instance.as_ref()?)?;
            Some(machine.launched > self.node.joined?)
        };
        let failed = |pod: &Pod| match &pod.state.node {
            Some(node) if *node == self.node.state.name => pod.preempted.is_some(),
            _ if got_later_node(pod) == Some(true) => true,
            _ => self.had_its_chance(pod.bound.or(pod.gone).unwrap_or(tally.now)),
        };
        let planned_onto_its_like = |pod: &Pod| {
            let claims = tally.nominations.get(&pod.state.name).into_iter().flatten();
            let own = &self.claim.state;
            claims
                .filter_map(|name| tally.claims.get(name))
                .any(|claim| claim.state.pool == own.pool && claim.state.flavor == own.flavor)
        };
        // The pod that the claim was made for may have been replaced since, after a preemption on the node before.
        let preempted = self.pods.iter().filter(|pod| pod.preempted.is_some() && pod.is_workload());
        let waiting = tally.pods.values().filter(|pod| self.was_waiting(pod));
        preempted
            .copied()
            .chain(waiting)
            .filter(|pod| requests([*pod], resource) <= self.planned(resource) && failed(pod))
            .max_by_key(|pod| (planned_onto_its_like(pod), requests([*pod], resource)))
    }

    fn overestimated(&'a self, tally: &'a Tally) -> Option<Misfit<'a>> {
        // An extended resource that is missing from the Node is late, not overestimated.
        let mut offered =
            self.node.state.status.allocatable.iter().filter(|(_, q)| **q > Quantity::ZERO);
        let (resource, _) = offered.find(|(resource, offered)| {
            let believed = amount(&self.claim.state.status.allocatable, resource);
            believed > **offered && self.planned(resource) > **offered
        })?;
        let pod = self.left_out(tally, resource)?;
        Some(Misfit { launch: self, cause: Cause::Overestimated, resource, pod })
    }

    fn daemon_set_missed(&'a self, tally: &'a Tally) -> Option<Misfit<'a>> {
        if self.node.used.is_some() && self.pods.iter().all(|pod| pod.preempted.is_none()) {
            return None;
        }
        ["cpu", "memory"].into_iter().find_map(|resource| {
            let overhead = requests(self.daemons(), resource);
            let pod = (overhead > Quantity::ZERO).then(|| self.left_out(tally, resource))??;
            let placed = self.pods.iter().copied().filter(|pod| self.was_waiting(pod));
            let workload = requests(placed, resource).max(requests([pod], resource));
            let (planned, offered) = (self.planned(resource), self.offered(resource));
            (workload <= planned && planned <= offered && offered < workload + overhead)
                .then_some(Misfit { launch: self, cause: Cause::DaemonSetMissed, resource, pod })
        })
    }

    fn stood_unused(&self, tally: &Tally) -> bool {
        self.claim.initialized.is_some()
            && self.had_its_chance(self.machine.removed_at().unwrap_or(tally.now))
            && self.node.used.is_none()
            && !self.pods.iter().any(|pod| pod.is_pending())
            && tally.pods.values().any(|pod| self.was_waiting(pod))
    }
}

fn explain(tally: &Tally, group: &[Misfit]) -> Finding {
    let Misfit { launch, cause, resource, pod } = group[0];
    let flavor = &launch.machine.instance.flavor;
    let shown = |quantity| size(resource, quantity);
    let of_resource = if resource == "memory" { " of memory" } else { "" };
    let (offered, planned) = (launch.offered(resource), launch.planned(resource));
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
    let harm = match (unused, count) {
        (true, 1) => format!("{launched} launched for the pod `{name}`, which never ran on it."),
        (true, _) => format!("{launched} launched for the pod `{name}` and it ran on none."),
        (false, _) => format!("{launched} too small for the pods planned there, such as `{name}`."),
    };
    if cause == Cause::DaemonSetMissed {
        let evidence = format!(
            "Karpenter planned for {}{of_resource} in all and the node offers {}, but {} of that goes to \
             {daemon_sets}, which the plan does not cover. The pod needs {}.",
            shown(planned),
            shown(offered),
            shown(overhead),
            shown(needed)
        );
        return finding("daemonset-overhead-missed", format!("{harm} {evidence}"));
    }

    let believed = amount(&launch.claim.state.status.allocatable, resource);
    let premise = format!(
        "Karpenter planned with {}{of_resource}, the node offers {}",
        shown(believed),
        shown(offered)
    );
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

fn explain_unused(tally: &Tally, unused: &[&Launch]) -> Finding {
    let last = unused[unused.len() - 1];
    let waiting: Vec<_> = tally.pods.values().filter(|pod| last.was_waiting(pod)).collect();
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
