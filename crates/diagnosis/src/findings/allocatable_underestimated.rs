//! Nodes that were bought because Karpenter is told of less room than they have.

use std::fmt::{self, Display, Formatter};

use churnlab_journal::history::Pod;
use churnlab_k8s::{Quantity, Resources, amount, with_pod_slot};
use churnlab_placement::{copies, size, subtract};
use churnlab_plan::FindingKind;

use crate::amounts::requests;
use crate::launch::Launch;
use crate::names::grouped;
use crate::phrases::{claim_objects, only_if, were};
use crate::rule::{Inquiry, Rule};
use crate::snapshot::ClusterSnapshot;

/// Providers hold back a few percent on purpose, and that is no finding.
const LEAST_EXCESS: f64 = 1.2;

/// The claims of one scheduling pass are all made within this long.
const PASS_MILLIS: u64 = 5_000;

/// Nodes of one flavor that have more than Karpenter is told, so that fewer would have done.
#[derive(Debug, Clone, PartialEq)]
pub struct AllocatableUnderestimated {
    pub claims: Vec<String>,
    pub flavor: String,
    pub resource: String,
    pub believed: Quantity,
    pub offered: Quantity,
    pub workload: String,
    pub needed: Quantity,
    pub enough: u64,
}

/// A claim that Karpenter thought full of one workload's pods, on a node that holds more of them.
struct Cramped<'a> {
    launch: &'a Launch<'a>,
    pod: &'a Pod,
    resource: &'a str,
    planned: u64,
    holds: u64,
}

impl Rule for AllocatableUnderestimated {
    fn kind(&self) -> FindingKind {
        FindingKind::AllocatableUnderestimated
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let Inquiry { history, snapshot, launches, .. } = inquiry;
        let cramped = launches
            .iter()
            .filter(|_| history.reports_capacity)
            .filter_map(|launch| cramped(*snapshot, launch));
        let groups = grouped(cramped, |node| {
            (&node.launch.machine.instance.flavor, node.resource, node.pod.workload_key())
        });
        groups
            .iter()
            .filter_map(|group| {
                let passes = group.chunk_by(|a, b| {
                    a.launch.claim.created.abs_diff(b.launch.claim.created) <= PASS_MILLIS
                });
                passes
                    .filter_map(surplus)
                    .max_by_key(|found| found.claims.len() as u64 - found.enough)
            })
            .collect()
    }

    fn objects(&self) -> Vec<String> {
        claim_objects(&self.claims)
    }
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
    let one = with_pod_slot(pod.state.requests.clone());
    let less_daemons = |all: &Resources| {
        let mut room = all.clone();
        for daemon in launch.daemons() {
            subtract(&mut room, &with_pod_slot(daemon.state.requests.clone()));
        }
        room
    };
    let (room, holds) = (less_daemons(believed), copies(&one, &less_daemons(offered)));
    let is_tightest = |resource: &&String| {
        copies(&[((*resource).clone(), one[*resource])].into(), &room) == copies(&one, &room)
    };
    let resource = offered
        .keys()
        .filter(|name| one.contains_key(*name))
        .filter(is_tightest)
        .find(|name| is_larger(name))?;
    let planned = copies(&one, &less_daemons(&launch.claim.state.requests)).max(1);
    (holds > copies(&one, &room)).then_some(Cramped { launch, pod, resource, planned, holds })
}

fn surplus(pass: &[Cramped]) -> Option<AllocatableUnderestimated> {
    let Cramped { launch, pod, resource, holds, .. } = pass[0];
    let enough = pass.iter().map(|node| node.planned).sum::<u64>().div_ceil(holds);
    (enough < pass.len() as u64).then(|| AllocatableUnderestimated {
        claims: pass.iter().map(|node| node.launch.claim.state.name.clone()).collect(),
        flavor: launch.machine.instance.flavor.clone(),
        resource: resource.to_owned(),
        believed: amount(&launch.claim.state.status.allocatable, resource),
        offered: launch.offered(resource),
        workload: pod.workload().to_owned(),
        needed: requests([pod], resource),
        enough,
    })
}
impl Display for AllocatableUnderestimated {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { claims, flavor, resource, believed, offered, workload, needed, enough } = self;
        let [believed, offered, needed] =
            [believed, offered, needed].map(|figure| size(resource, *figure));
        write!(
            f,
            "{} launched for pods of `{workload}`, where {enough} would have held them. Karpenter planned with {believed}{}, the node offers {offered}, and each pod needs {needed}.",
            were(claims.len(), &format!("{flavor} node")),
            only_if(resource == "memory", " of memory"),
        )
    }
}
