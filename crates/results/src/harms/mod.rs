//! The one definition of harm. The gate of `whatif` and the cures of a report both judge by it.

mod comparison;
mod drains;
mod drift;
mod launches;
mod limits;
mod outages;
mod pending;
mod pods;

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use churnlab_diagnosis::snapshot::ClusterSnapshot;
use churnlab_diagnosis::{Diagnosis, time};
use churnlab_journal::history::{JOIN_MILLIS, Machine, Pod, RunHistory, patience};

use crate::Run;
use crate::effects::Effects;
pub(crate) use comparison::NOTABLE_SECONDS;
pub(crate) use outages::restarts;

/// The part of a run that is judged, with all that is known of it.
struct Inquiry<'a> {
    history: &'a RunHistory,
    /// A journal that lacks the rules has no snapshot.
    snapshot: Option<ClusterSnapshot<'a>>,
    found: Vec<Diagnosis>,
    span: Range<u64>,
}

/// Judges what began within the span. `settled` is when the cluster had come to rest after a change, if there was one.
pub(crate) fn effects(run: &Run, span: Range<u64>, settled: Option<u64>) -> Effects {
    let history = run.history();
    let inquiry =
        Inquiry { history, snapshot: ClusterSnapshot::of(history), found: run.diagnose(), span };
    let mut effects = Effects::default();
    for rule in [outages::add, pending::add, pods::add, launches::add, drift::add, drains::add] {
        rule(&inquiry, &mut effects);
    }
    effects.harms.extend(limits::harms(&inquiry, settled, &effects.harms));
    let limits = history.pools.iter().map(|(name, pool)| (name.clone(), pool.limits.clone()));
    Effects { limits: limits.collect(), ..Effects::union([effects]) }
}

/// How long a pod may wait for a node before that is more than a launch explains.
fn launch_patience(history: &RunHistory) -> u64 {
    let boots =
        history.claims.values().filter_map(|claim| Some(claim.initialized? - claim.created));
    patience(JOIN_MILLIS, boots)
}

fn lasting(millis: u64) -> String {
    time(&Duration::from_millis(millis))
}

/// The workload pods that were ever on these.
fn tenants<'a>(
    history: &'a RunHistory,
    machines: impl IntoIterator<Item = &'a Machine>,
) -> Vec<&'a Pod> {
    let by_node = history.pods_by_node();
    let nodes = machines.into_iter().filter_map(|machine| history.node_of(machine));
    let pods = nodes.filter_map(|node| by_node.get(node.state.name.as_str()));
    pods.flatten().copied().filter(|pod| pod.is_workload()).collect()
}

fn owners<'a>(pods: impl IntoIterator<Item = &'a Pod>) -> BTreeSet<String> {
    pods.into_iter().map(Pod::lasting_owner).collect()
}
