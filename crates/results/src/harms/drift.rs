//! Nodes that should go and do not, and those that only wait for the window of a scheduled budget.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_diagnosis::findings::drift_stuck::STALL_MILLIS;
use churnlab_diagnosis::{Blocker, Diagnosis, DisruptionReason, Finding};
use churnlab_journal::history::{Claim, RunHistory};
use itertools::Itertools;

use super::{Inquiry, lasting, owners, tenants};
use crate::effects::{Consequence, ConsequenceKind, Effects, Harm, HarmKind};

pub(super) fn add(inquiry: &Inquiry, effects: &mut Effects) {
    let windows = awaited_windows(inquiry);
    let awaits_window = |blocker: &Blocker| matches!(blocker, Blocker::PoolBudget { pool, schedule: Some(_), .. } if windows.contains_key(pool.as_str()));
    for diagnosis in &inquiry.found {
        let (claims, blockers) = if let Diagnosis::DriftStuck(drift) = diagnosis {
            (&drift.claims[..], &drift.blockers)
        } else if let Diagnosis::DrainBlocked(drain) = diagnosis {
            (std::slice::from_ref(&drain.claim), &drain.blockers)
        } else {
            continue;
        };
        if blockers.is_empty() || !blockers.iter().all(awaits_window) {
            let workloads = held_workloads(inquiry.history, claims, blockers);
            let detail = Finding::from(diagnosis).message;
            effects.harms.push(Harm::new(HarmKind::StuckDrift, workloads, detail));
        }
    }
    effects.consequences.extend(windows.into_iter().map(|(pool, detail)| Consequence {
        kind: ConsequenceKind::DriftAwaitsWindow,
        workloads: [format!("NodePool/{pool}")].into(),
        detail,
    }));
}

/// The pools whose drift a scheduled budget held back, each with the evidence. A window that never opens is none.
fn awaited_windows<'a>(
    Inquiry { history, snapshot, span, .. }: &Inquiry<'a>,
) -> BTreeMap<&'a str, String> {
    let drifted =
        history.claims.values().filter_map(|claim| Some((claim.drifted.as_ref()?.0, claim)));
    let drifted = drifted.filter(|(_, claim)| claim.leaving().is_none_or(|left| left > span.start));
    let by_pool = drifted.into_group_map_by(|(_, claim)| claim.state.pool.as_str());
    let evidence = |claims: &[(u64, &Claim)]| {
        let (snapshot, (since, first)) =
            (snapshot.as_ref()?, claims.iter().min_by_key(|(since, _)| since)?);
        let departures = claims.iter().map(|(_, claim)| claim.leaving());
        let [began, ended] = [
            departures.clone().flatten().min(),
            departures.map(|left| left.unwrap_or(history.now)).max(),
        ];
        let (_, budget) =
            snapshot.allowance_within(first, DisruptionReason::Drifted, *since..=ended?)?;
        let Blocker::PoolBudget { pool, schedule: Some(_), allowed: 0, .. } = &budget else {
            return None;
        };
        let waited = ended?.saturating_sub(*since);
        let longest_closure = snapshot.pool(pool)?.spec.disruption.longest_closure();
        let may_open = began.is_some() || u128::from(waited) < longest_closure.as_millis();
        let has_stalled = began.unwrap_or(history.now) >= since + STALL_MILLIS
            || claims.iter().any(|(_, claim)| claim.leaving().is_none());
        (may_open && has_stalled)
            .then(|| format!("{budget}, and a drifted node waited for {}.", lasting(waited)))
    };
    by_pool.into_iter().filter_map(|(pool, claims)| Some((pool, evidence(&claims)?))).collect()
}

/// Names the workloads that the blockers blame, or else all that run on these claims.
fn held_workloads(
    history: &RunHistory,
    claims: &[String],
    blockers: &[Blocker],
) -> BTreeSet<String> {
    let machines =
        history.machines.iter().filter(|machine| claims.contains(&machine.instance.claim));
    let blamed = blockers.iter().filter_map(blamed_workload).collect_vec();
    let pods = tenants(history, machines).into_iter().filter(|pod| pod.ended().is_none());
    owners(pods.filter(|pod| blamed.is_empty() || blamed.contains(&pod.workload())))
}

fn blamed_workload(blocker: &Blocker) -> Option<&str> {
    if let Blocker::PodAnnotation { workload }
    | Blocker::DisruptionBudget { workload, .. }
    | Blocker::SeveralBudgets { workload, .. }
    | Blocker::NoKubelet { workload }
    | Blocker::NoPlace { workload, .. } = blocker
    {
        Some(workload)
    } else {
        None
    }
}
