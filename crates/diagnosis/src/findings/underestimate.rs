//! Nodes that were bought because Karpenter is told of less room than they have.

use churnlab_journal::history::{Pod, RunHistory};
use churnlab_placement::{copies, subtract};
use churnlab_scenario::{Quantity, Resources, amount};

use super::grouped;
use super::launch::Launch;
use crate::diagnosis::Underestimate;
use crate::snapshot::ClusterSnapshot;

/// Providers hold back a few percent on purpose, and that is no finding.
const LEAST_EXCESS: f64 = 1.2;
/// The claims of one scheduling pass are all made within this long.
const PASS_MILLIS: u64 = 5_000;

/// A claim that Karpenter thought full of one workload's pods, on a node that holds more of them.
struct Cramped<'a> {
    launch: &'a Launch<'a>,
    pod: &'a Pod,
    resource: &'a str,
    planned: u64,
    holds: u64,
}

pub(super) fn all(
    history: &RunHistory,
    snapshot: Option<&ClusterSnapshot>,
    launches: &[Launch],
) -> Vec<Underestimate> {
    let cramped =
        launches.iter().filter(|_| history.reports_capacity).filter_map(|it| cramped(snapshot, it));
    let groups = grouped(cramped, |it| {
        (&it.launch.machine.instance.flavor, it.resource, it.pod.workload_key())
    });
    groups
        .iter()
        .filter_map(|group| {
            let passes = group.chunk_by(|a, b| {
                a.launch.claim.created.abs_diff(b.launch.claim.created) <= PASS_MILLIS
            });
            passes.filter_map(surplus).max_by_key(|it| it.claims.len() as u64 - it.enough)
        })
        .collect()
}

fn cramped<'a>(snapshot: Option<&ClusterSnapshot>, launch: &'a Launch<'a>) -> Option<Cramped<'a>> {
    let (believed, offered) =
        (&launch.claim.state.status.allocatable, &launch.node.state.status.allocatable);
    let is_larger = |resource: &str| {
        amount(offered, resource).as_f64() >= LEAST_EXCESS * amount(believed, resource).as_f64()
    };
    offered
        .keys()
        .find(|resource| is_larger(resource) && amount(believed, resource) > Quantity::ZERO)?;
    let pod = *launch.meant_for().first()?;
    if snapshot.is_some_and(|snapshot| snapshot.keeps_apart(pod)) {
        return None;
    }
    let mut one = pod.state.requests.clone();
    one.insert("pods".to_owned(), Quantity::from_units(1));
    let less_daemons = |all: &Resources| {
        let mut room = all.clone();
        for daemon in launch.daemons() {
            subtract(&mut room, &daemon.state.requests);
            subtract(&mut room, &[("pods".to_owned(), Quantity::from_units(1))].into());
        }
        room
    };
    let (room, holds) = (less_daemons(believed), copies(&one, &less_daemons(offered)));
    let is_tightest = |resource: &&String| {
        copies(&[((*resource).clone(), one[*resource])].into(), &room) == copies(&one, &room)
    };
    let resource = offered
        .keys()
        .filter(|it| one.contains_key(*it))
        .filter(is_tightest)
        .find(|it| is_larger(it))?;
    let planned = copies(&one, &less_daemons(&launch.claim.state.requests)).max(1);
    (holds > copies(&one, &room)).then_some(Cramped { launch, pod, resource, planned, holds })
}

fn surplus(pass: &[Cramped]) -> Option<Underestimate> {
    let Cramped { launch, pod, resource, holds, .. } = pass[0];
    let enough = pass.iter().map(|it| it.planned).sum::<u64>().div_ceil(holds);
    (enough < pass.len() as u64).then(|| Underestimate {
        claims: pass.iter().map(|it| it.launch.claim.state.name.clone()).collect(),
        flavor: launch.machine.instance.flavor.clone(),
        resource: resource.to_owned(),
        believed: amount(&launch.claim.state.status.allocatable, resource),
        offered: launch.offered(resource),
        workload: pod.workload().to_owned(),
        needed: super::requests([pod], resource),
        enough,
    })
}
