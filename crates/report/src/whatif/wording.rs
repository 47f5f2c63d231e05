//! A figure and its change in words, with its unit.

use churnlab_journal::history::Basis;
use churnlab_plan::Unit;
use churnlab_results::impact::{Difference, Figure};

pub(super) fn label(figure: Figure) -> &'static str {
    match figure {
        Figure::CostPerHour => "cost per hour",
        Figure::CostPerMonth => "cost per month",
        Figure::RolloutCost => "rollout, one-time cost",
        Figure::RolloutSeconds => "rollout, time",
        Figure::RolloutRemovals => "rollout, nodes removed",
        Figure::RolloutEvictions => "rollout, evictions",
        Figure::Evictions => "evictions",
        Figure::EvictionsPerDay => "evictions a day",
        Figure::Downtime => "longest downtime",
        Figure::Wait => "longest wait of a pod",
        Figure::WaitP95 => "95th percentile of waits",
        Figure::Unserved => "unserved core-seconds",
        Figure::Interruptions => "spot interruptions",
        Figure::CpuUtilization => "CPU utilisation",
        Figure::MemoryUtilization => "memory utilisation",
        Figure::Flavors => "nodes, by flavor",
        Figure::CapacityTypes => "nodes, by capacity type",
    }
}

pub(super) fn meaning(figure: Figure) -> &'static str {
    match figure {
        Figure::CostPerHour => {
            "The mean hourly bill for Karpenter's nodes, once the cluster has settled"
        }
        Figure::CostPerMonth => "The cost per hour, times 730",
        Figure::RolloutCost => {
            "What is paid twice, for new nodes that boot and old ones that drain"
        }
        Figure::RolloutSeconds => "From the change until the last node came or went",
        Figure::RolloutRemovals => "Nodes removed before the cluster settled again",
        Figure::RolloutEvictions => "Pods evicted before the cluster settled again",
        Figure::Evictions => "Pods evicted in the time that was measured",
        Figure::EvictionsPerDay => "Those evictions, scaled to 24 hours",
        Figure::Downtime => "The longest time without a Ready replica, from the change on",
        Figure::Wait => "The longest time from a pod's creation until it ran, from the change on",
        Figure::WaitP95 => {
            "The time until Ready that 95% of the worst workload's pods stayed within, from the change on"
        }
        Figure::Unserved => "Load beyond the CPU limits of the Ready pods, from the change on",
        Figure::Interruptions => {
            "Spot nodes that the cloud took back in the time that was measured"
        }
        Figure::CpuUtilization | Figure::MemoryUtilization => {
            "The mean share of the nodes' allocatable that pods request"
        }
        Figure::Flavors | Figure::CapacityTypes => {
            "The mean number of nodes in the settled cluster"
        }
    }
}

/// No finer than a run can tell.
pub(super) fn number(figure: Figure, value: f64) -> String {
    match figure.unit() {
        Unit::Money if figure == Figure::CostPerMonth => format!("{value:.2}"),
        Unit::Money => format!("{value:.4}"),
        Unit::Seconds => Unit::Seconds.format(value.round()),
        Unit::Count if value < 10.0 => Unit::Count.format((value * 100.0).round() / 100.0),
        Unit::Count => Unit::Count.format(value.round()),
        unit @ (Unit::Cores | Unit::Bytes | Unit::PerHour | Unit::Share) => unit.format(value),
    }
}

/// A cost gets its currency, and the mark of an estimate.
pub(super) fn amount(figure: Figure, value: f64, basis: &Basis) -> String {
    match figure.unit() == Unit::Money {
        true => {
            basis.cost(&number(figure, value), value != 0.0 && !basis.estimated_prices.is_empty())
        }
        false => number(figure, value),
    }
}

pub(super) fn signed(figure: Figure, change: f64) -> String {
    let size = number(figure, change.abs());
    let sign = if size == number(figure, 0.0) {
        ""
    } else if change < 0.0 {
        "-"
    } else {
        "+"
    };
    match figure.unit() == Unit::Share {
        true => format!("{sign}{} points", size.trim_end_matches('%')),
        false => format!("{sign}{size}"),
    }
}

/// Such as `-15%`. None beside nothing.
pub(super) fn relative(Difference { today, change, .. }: &Difference) -> Option<String> {
    let sign = if *change < 0.0 { "-" } else { "+" };
    (*today > 0.0).then(|| format!("{sign}{}", Unit::Share.format(change.abs() / today)))
}

/// What repeated runs say of a change, in brackets after a space.
pub(super) fn spread(difference: &Difference) -> String {
    let (name, (low, high)) = match (difference.interval, difference.range) {
        (Some(interval), _) => ("95% interval", interval),
        (None, Some(range)) => ("range", range),
        (None, None) => return String::new(),
    };
    let [from, to] = [low, high].map(|end| signed(difference.figure, end));
    format!(" ({name} {from} to {to})")
}

/// Large enough to show.
pub(super) fn is_visible(&Difference { figure, today, value, change, .. }: &Difference) -> bool {
    number(figure, today) != number(figure, value)
        && number(figure, change.abs()) != number(figure, 0.0)
}

/// The answer claims no other.
pub(super) fn is_claimed(difference: &Difference) -> bool {
    difference.clear && is_visible(difference)
}

pub(super) fn is_worse(difference: &Difference) -> bool {
    is_claimed(difference)
        && match difference.figure.unit() {
            Unit::Share => difference.change < 0.0,
            Unit::Money
            | Unit::Seconds
            | Unit::Count
            | Unit::Cores
            | Unit::Bytes
            | Unit::PerHour => difference.change > 0.0,
        }
}
