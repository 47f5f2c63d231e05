//! What Karpenter's nodes cost. The starting layout is billed from time zero.

use std::collections::BTreeMap;

use churnlab_catalog::CapacityType;
use churnlab_documents::word::Word;
use churnlab_plan::{Billing, Usage};

use super::{Machine, RunHistory, seconds};

fn hours(from: u64, to: u64) -> f64 {
    seconds(to.saturating_sub(from)) / 3600.0
}

fn add(usage: &mut Usage, machine: &Machine, count: f64) {
    let is_on_demand = machine.instance.capacity_type == CapacityType::OnDemand.word();
    let part = if is_on_demand { &mut usage.on_demand } else { &mut usage.other };
    *part += count * machine.instance.price;
    usage.nodes += count;
}

impl RunHistory {
    fn billing_at(&self, at: u64) -> Billing {
        let latest = self.billings.iter().rfind(|(since, _)| *since <= at);
        latest.map(|(_, billing)| *billing).unwrap_or_default()
    }

    fn billed_from(&self, machine: &Machine) -> u64 {
        machine.launched.max(if machine.instance.initial { self.zero } else { 0 })
    }

    /// What one instance cost between two times, with its fee. A commitment belongs to no instance.
    pub fn cost(&self, machine: &Machine, from: u64, to: u64) -> f64 {
        let end = machine.removed_at().map_or(to, |removed| removed.min(to));
        (machine.instance.price + self.billing_at(end).node_fee)
            * hours(self.billed_from(machine).max(from), end)
    }

    /// The hourly bill of a cluster of these machines, from each moment at which it changed.
    pub fn hourly_bills<'a>(&self, machines: impl Iterator<Item = &'a Machine>) -> Vec<(u64, f64)> {
        let mut changes: BTreeMap<_, _> =
            self.billings.iter().map(|(at, _)| (*at, Vec::new())).collect();
        for machine in machines {
            let from = self.billed_from(machine);
            changes.entry(from).or_default().push((machine, 1.0));
            if let Some(removed) = machine.removed_at() {
                changes.entry(removed.max(from)).or_default().push((machine, -1.0));
            }
        }
        let mut usage = Usage::default();
        let bill = |(at, moves): (u64, Vec<(&Machine, f64)>)| {
            moves.into_iter().for_each(|(machine, count)| add(&mut usage, machine, count));
            (at, self.billing_at(at).hourly(usage))
        };
        changes.into_iter().map(bill).collect()
    }

    /// The bill of a cluster of these machines between two times.
    pub fn bill<'a>(&self, machines: impl Iterator<Item = &'a Machine>, from: u64, to: u64) -> f64 {
        let bills = self.hourly_bills(machines);
        let ends = bills.iter().skip(1).map(|(at, _)| *at).chain([to]);
        let parts = bills.iter().zip(ends);
        parts.map(|((since, hourly), end)| hourly * hours(from.max(*since), to.min(end))).sum()
    }
}
