//! Claims that understate their instances, and pools that outgrow their limits.

use churnlab_scenario::{Quantity, amount};
use churnlab_text::counted;

use super::{estimate, finding, grouped, size};
use crate::records::{Claim, Machine};
use crate::tally::Excess;
use crate::{Finding, Tally};

/// The cloud can report a replacement before the watch shows that the old claim is leaving.
const WATCH_LAG_MILLIS: u64 = 2_000;

pub(super) fn diagnose(tally: &Tally) -> Vec<Finding> {
    let understated = ["cpu", "memory"].into_iter().find_map(|r| under_reported(tally, r));
    let by_limit = grouped(&tally.excesses, |excess| (&excess.pool, &excess.resource));
    understated.into_iter().chain(by_limit.iter().filter_map(|e| over_limit(tally, e))).collect()
}

/// A provider that advertises a cautious figure is not at fault, so the claim must fall short of that too.
fn under_reported(tally: &Tally, resource: &str) -> Option<Finding> {
    let claimed = |claim: &Claim| amount(&claim.state.status.capacity, resource);
    let actual = |machine: &Machine| amount(&machine.instance.actual.capacity, resource);
    let launched = tally.claims.values().filter(|claim| !claim.state.status.capacity.is_empty());
    let short: Vec<_> = launched
        .filter_map(|claim| Some((claim, tally.machine_of(claim)?)))
        .filter(|(claim, machine)| {
            let forms = tally.flavors.get(&machine.instance.flavor).into_iter().flatten();
            let advertised = forms.map(|form| amount(&form.advertised.capacity, resource));
            claimed(claim) < advertised.fold(actual(machine), Quantity::min)
        })
        .collect();
    let (claim, machine) = short.first()?;
    let shown = |quantity| size(resource, quantity);
    let from_requests =
        short.iter().all(|(c, _)| claimed(c) == amount(&c.state.requests, resource));
    let mut message = format!(
        "A NodeClaim reports a capacity of {}{}, and its {} instance has {}.",
        shown(claimed(claim)),
        if from_requests { ", which is just what its pods request" } else { "" },
        machine.instance.flavor,
        shown(actual(machine)) + estimate(tally, machine, resource),
    );
    if short.len() > 1 {
        message += &format!(
            " In all, {} report {} for a true {}.",
            counted(short.len(), "such claim"),
            shown(short.iter().map(|(claim, _)| claimed(claim)).sum()),
            shown(short.iter().map(|(_, machine)| actual(machine)).sum()),
        );
    }
    message += " Karpenter checks a NodePool's limits against the reported figures.";
    Some(finding("claim-capacity-underreported", message))
}

/// Only a launch can break a limit: lowering the limit does not, nor does a replacement that overlaps the old node.
fn over_limit(tally: &Tally, excesses: &[&Excess]) -> Option<Finding> {
    let Excess { pool, resource, .. } = excesses[0];
    let in_pool = tally.machines.iter().filter(|machine| machine.instance.pool == *pool);
    let members: Vec<_> = in_pool
        .map(|machine| {
            let leaving = tally.claim_of(machine).and_then(Claim::leaving);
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

    let shown = |quantity| size(resource, quantity);
    let mut message = format!(
        "NodePool `{pool}` is limited to {} and grew to {}",
        shown(excess.limit),
        shown(held)
    );
    message +=
        staying(excess.at).map(|(it, ..)| estimate(tally, it, resource)).max().unwrap_or_default();
    if resource != "nodes" {
        let claims = staying(excess.at).filter_map(|(machine, ..)| tally.claim_of(machine));
        let reported: Quantity = claims.map(|c| amount(&c.state.status.capacity, resource)).sum();
        message += &format!(" on {}", counted(staying(excess.at).count(), "node"));
        if reported < held {
            message += &format!(", while its claims reported {}", shown(reported));
        }
    }
    Some(finding("limit-exceeded", message + "."))
}
