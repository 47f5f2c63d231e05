//! Whether a scheduled budget holds Karpenter back.

use std::time::Duration;

use churnlab_journal::history::RunHistory;
use churnlab_k8s::karpenter::NodePool;

use crate::{Blocker, Diagnosis, diagnose};

/// Says for how long scheduled budgets can go on holding back a drift or a consolidation, if they do so now.
pub fn held_by_schedule(history: &RunHistory) -> Option<Duration> {
    let mut pools = history.specs.all::<NodePool>("NodePool")?;
    pools.retain(|(.., pool)| !pool.spec.disruption.longest_closure().is_zero());
    let found = if pools.is_empty() { Vec::new() } else { diagnose(history) };
    let is_held = |name: &str| {
        found.iter().flat_map(blockers).any(|blocker| {
            matches!(blocker, Blocker::PoolBudget { pool, schedule: Some(_), allowed: 0, .. } if pool == name)
        })
    };
    let held = pools.iter().filter(|(_, name, _)| is_held(name));
    held.map(|(.., pool)| pool.spec.disruption.longest_closure()).max()
}

fn blockers(diagnosis: &Diagnosis) -> &[Blocker] {
    if let Diagnosis::DriftStuck(drift) = diagnosis {
        &drift.blockers
    } else if let Diagnosis::NodeNotConsolidated(idle) = diagnosis {
        &idle.blockers
    } else {
        &[]
    }
}
