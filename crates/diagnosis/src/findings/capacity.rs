//! Claims that understate their instances, and pools that outgrow their limits.

use churnlab_journal::history::{Claim, Excess, Machine, RunHistory};
use churnlab_scenario::{Quantity, amount};

use super::{grouped, is_estimated};
use crate::Diagnosis;
use crate::diagnosis::{Actual, Overrun, Underreport};

/// The cloud can report a replacement before the watch shows that the old claim is leaving.
const WATCH_LAG_MILLIS: u64 = 2_000;

pub(super) fn diagnose(history: &RunHistory) -> Vec<Diagnosis> {
    let understated = ["cpu", "memory"].into_iter().find_map(|r| under_reported(history, r));
    let by_limit = grouped(&history.excesses, |excess| (&excess.pool, &excess.resource));
    understated.into_iter().chain(by_limit.iter().filter_map(|e| over_limit(history, e))).collect()
}

/// A provider that advertises a cautious figure is not at fault, so the claim must fall short of that too.
fn under_reported(history: &RunHistory, resource: &str) -> Option<Diagnosis> {
    let claimed = |claim: &Claim| amount(&claim.state.status.capacity, resource);
    let actual = |machine: &Machine| amount(&machine.instance.actual.capacity, resource);
    let launched = history.claims.values().filter(|claim| !claim.state.status.capacity.is_empty());
    let short: Vec<_> = launched
        .filter_map(|claim| Some((claim, history.machine_of(claim)?)))
        .filter(|(claim, machine)| {
            let forms = history.flavors.get(&machine.instance.flavor).into_iter().flatten();
            let advertised = forms.map(|form| amount(&form.advertised.capacity, resource));
            claimed(claim) < advertised.fold(actual(machine), Quantity::min)
        })
        .collect();
    let (claim, machine) = short.first()?;
    Some(Diagnosis::ClaimCapacityUnderreported(Underreport {
        resource: resource.to_owned(),
        flavor: machine.instance.flavor.clone(),
        claimed: claimed(claim),
        actual: Actual {
            amount: actual(machine),
            is_estimated: is_estimated(history, machine, resource),
        },
        from_requests: short
            .iter()
            .all(|(it, _)| claimed(it) == amount(&it.state.requests, resource)),
        claims: short.len(),
        all_claimed: short.iter().map(|(claim, _)| claimed(claim)).sum(),
        all_actual: short.iter().map(|(_, machine)| actual(machine)).sum(),
    }))
}

/// Only a launch can break a limit: lowering the limit does not, nor does a replacement that overlaps the old node.
fn over_limit(history: &RunHistory, excesses: &[&Excess]) -> Option<Diagnosis> {
    let Excess { pool, resource, .. } = excesses[0];
    let in_pool = history.machines.iter().filter(|machine| machine.instance.pool == *pool);
    let members: Vec<_> = in_pool
        .map(|machine| {
            let leaving = history.claim_of(machine).and_then(Claim::leaving);
            let leaving = leaving.into_iter().chain(machine.removed_at()).min();
            (machine, leaving, amount(&machine.footprint(), resource))
        })
        .collect();
    let staying = |at: u64| {
        members.iter().filter(move |(machine, leaving, _)| {
            machine.launched <= at && leaving.is_none_or(|leaving| leaving > at + WATCH_LAG_MILLIS)
        })
    };
    let (excess, held) = (excesses.iter())
        .filter(|e| members.iter().any(|(m, ..)| m.launched == e.at && !m.instance.initial))
        .map(|excess| (excess, staying(excess.at).map(|(.., size)| *size).sum::<Quantity>()))
        .filter(|(excess, held)| *held > excess.limit)
        .max_by_key(|(excess, held)| *held - excess.limit)?;

    let machines = || staying(excess.at).map(|(machine, ..)| *machine);
    let claims = machines().filter_map(|machine| history.claim_of(machine));
    Some(Diagnosis::LimitExceeded(Overrun {
        pool: pool.clone(),
        resource: resource.clone(),
        limit: excess.limit,
        held: Actual {
            amount: held,
            is_estimated: machines().any(|it| is_estimated(history, it, resource)),
        },
        nodes: machines().count(),
        reported: claims.map(|claim| amount(&claim.state.status.capacity, resource)).sum(),
    }))
}
