//! Each diagnosis in plain words, with its evidence.

use churnlab_placement::size;
use churnlab_scenario::Quantity;
use churnlab_text::counted;
use itertools::Itertools;

use super::phrases::{listed, only_if, time, were};
use super::{Actual, Diagnosis, Flapping, Misfit, Overrun, Rejection, Underreport};

pub(super) fn message(diagnosis: &Diagnosis) -> String {
    match diagnosis {
        Diagnosis::AllocatableOverestimated { misfit, believed } => misfit.overestimate(*believed),
        Diagnosis::DaemonSetOverheadMissed(misfit) => misfit.missed_overhead(),
        Diagnosis::NodesUnused { nodes, workloads, scheduler_said } => format!(
            "{} launched while pods of {} waited, and no workload pod ever ran on them.{}",
            were(*nodes, "node"),
            listed(workloads),
            scheduler_said.iter().map(|said| format!(" The scheduler says: {said}")).join(""),
        ),
        Diagnosis::ClaimCapacityUnderreported(underreport) => underreport.message(),
        Diagnosis::Broken(promise) => promise.to_string(),
        Diagnosis::LimitExceeded(overrun) => overrun.message(),
        Diagnosis::ConsolidationFlapping(flapping) => flapping.message(),
        Diagnosis::DriftLoop { claims, pools, slowest, reasons } => format!(
            "{} of the pool {} drifted within {} of being created ({}). Each replacement is drifted in turn, so \
             replacing them cures nothing.",
            counted(*claims, "NodeClaim"),
            listed(pools),
            time(slowest),
            listed(reasons),
        ),
        Diagnosis::LaunchesRefused { refused, granted, last_reason } => format!(
            "The cloud refused {refused} launches and granted {granted}. It last said: {last_reason}"
        ),
        Diagnosis::InstanceLeaked { instances, claims } => format!(
            "{} launched for {} ({}). A claim tracks one instance, so the others are leaked.",
            were(*instances, "instance"),
            counted(claims.len(), "NodeClaim"),
            listed(claims),
        ),
        Diagnosis::NodesNeverJoined { instances, flavors, patience, longest, given_up } => format!(
            "{} ({}) had no Node after {}, and waited up to {}.{}",
            counted(*instances, "instance"),
            listed(flavors),
            time(patience),
            time(longest),
            only_if(*given_up > 0, format!(" Karpenter gave up on {given_up}.")),
        ),
        Diagnosis::NodesNeverInitialized { nodes, claim, waited, condition } => format!(
            "{} joined and never became initialized. `{claim}` waited {}{}.",
            counted(*nodes, "node"),
            time(waited),
            condition.iter().map(|it| format!(": {} ({})", it.message, it.reason)).join(""),
        ),
        Diagnosis::DrainBlocked { claim, draining, workloads, blockers, grace_period } => format!(
            "NodeClaim `{claim}` has been draining for {}, and pods of {} are still on its node.{}{}",
            time(draining),
            listed(workloads),
            super::blocker::in_the_way(blockers),
            grace_period.map(super::blocker::grace).unwrap_or_default(),
        ),
        Diagnosis::AllocatableUnderestimated(it) => it.to_string(),
        Diagnosis::PodUnschedulable(it) => it.to_string(),
        Diagnosis::PodNotStarted(it) => it.to_string(),
        Diagnosis::PodsRefused(refusal) => refusal.to_string(),
        Diagnosis::PoolMatchesNothing { pool, obstacle } => super::barren_pool(pool, obstacle),
        Diagnosis::NodeNotConsolidated(it) => it.to_string(),
        Diagnosis::DriftStuck(it) => it.to_string(),
        Diagnosis::JobsFailed(it) => it.to_string(),
        Diagnosis::WorkloadOutage(it) => it.to_string(),
        Diagnosis::PinnedPodRejected(rejection) => rejection.message(),
        Diagnosis::PinnedPodPending { workload, waited, scheduler_said } => format!(
            "The pod `{workload}` is pinned by host name to a node without room, and stayed Pending for {}. No new \
             node can have that name, so Karpenter cannot help. The scheduler says: {scheduler_said}",
            time(waited),
        ),
    }
}

impl Misfit {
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

    fn overestimate(&self, believed: Quantity) -> String {
        let Self { needed, overhead, offered: Actual { amount: offered, .. }, .. } = *self;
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

impl Underreport {
    fn message(&self) -> String {
        let shown = |quantity| size(&self.resource, quantity);
        let in_all = format!(
            " In all, {} report {} for a true {}.",
            counted(self.claims, "such claim"),
            shown(self.all_claimed),
            shown(self.all_actual)
        );
        format!(
            "A NodeClaim reports a capacity of {}{}, and its {} instance has {}.{} Karpenter checks a NodePool's \
             limits against the reported figures.",
            shown(self.claimed),
            only_if(self.from_requests, ", which is just what its pods request"),
            self.flavor,
            self.actual.shown(&self.resource),
            only_if(self.claims > 1, in_all),
        )
    }
}

impl Overrun {
    fn message(&self) -> String {
        let Self { pool, resource, limit, held, nodes, reported } = self;
        let claims = format!(", while its claims reported {}", size(resource, *reported));
        let nodes =
            format!(" on {}{}", counted(*nodes, "node"), only_if(*reported < held.amount, claims));
        format!(
            "NodePool `{pool}` is limited to {} and grew to {}{}.",
            size(resource, *limit),
            held.shown(resource),
            only_if(resource != "nodes", nodes)
        )
    }
}

impl Flapping {
    fn message(&self) -> String {
        format!(
            "Consolidation keeps arriving where it began ({}) though the workload stays the same. In {} it \
             caused {} and {} of {}. One round takes {}.",
            self.fleet.iter().map(|(flavor, count)| format!("{count} {flavor}")).join(", "),
            time(&self.lasted),
            counted(self.launches, "new node"),
            counted(self.evictions, "eviction"),
            listed(&self.workloads),
            time(&self.round),
        )
    }
}

impl Rejection {
    fn message(&self) -> String {
        let Self { workload, node, resource, taken, taken_by_starting, .. } = self;
        let shown = |quantity| size(resource, quantity);
        let starting =
            format!(", {} of it by pods that were not yet Running", shown(*taken_by_starting));
        let starting = only_if(*taken_by_starting > Quantity::ZERO, starting);
        let neighbours = format!(
            ", of which {} was taken by {}{starting}",
            shown(*taken),
            listed(&self.neighbours)
        );
        let others = format!(" {} refused likewise.", were(self.others, "other pinned pod"));
        format!(
            "The pod `{workload}` was pinned to the node `{node}`, whose kubelet refused it with OutOf{resource}. It \
             needs {} and the node offers {}{}. It was never unschedulable, so Karpenter added no node for it.{}",
            shown(self.needed),
            shown(self.offered),
            only_if(*taken > Quantity::ZERO, neighbours),
            only_if(self.others > 0, others),
        )
    }
}

impl Actual {
    fn shown(self, resource: &str) -> String {
        size(resource, self.amount) + only_if(self.is_estimated, " (estimated)")
    }
}
