//! When a log's nodes came and went, and whose pods were waiting then.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use churnlab_text::counted;
use itertools::Itertools;

use super::cluster::Cluster;
use super::words::{date, span};
use crate::log::{Index, Naming, Waiter};

const MOST_PERIODS: i64 = 12;
const PERIOD_MINUTES: [i64; 9] = [1, 5, 10, 30, 60, 120, 360, 720, 1440];
const MOST_TRIGGERS: usize = 5;
/// One launch is no pattern.
const FEWEST_CLAIMS: usize = 2;

/// Gives a sentence for each period in which anything happened.
pub(super) fn over_time(index: &Index) -> Vec<String> {
    let moves = index.claims.values().flat_map(|claim| {
        let left = claim.deleted.or(claim.leaving.map(|(at, _)| at));
        [claim.began(), left].into_iter().enumerate().filter_map(|(side, at)| Some((at?, side)))
    });
    let Some((first, last)) = moves.clone().map(|(at, _)| at).minmax().into_option() else {
        return Vec::new();
    };
    let least = (last - first) / MOST_PERIODS;
    let mut lengths = PERIOD_MINUTES
        .into_iter()
        .chain((2..).map(|days| days * 1440))
        .map(|minutes| minutes * 60_000);
    let length = lengths.find(|length| *length > least).unwrap_or(least);
    let mut periods = BTreeMap::<_, [usize; 2]>::new();
    moves.for_each(|(at, side)| periods.entry(at - at.rem_euclid(length)).or_default()[side] += 1);
    let sentence = |(from, [came, went]): (&i64, &[usize; 2])| {
        format!(
            "In the {} from {}, {} came and {went} went.",
            span(length),
            date(*from),
            counted(*came, "node")
        )
    };
    periods.iter().filter(|_| periods.len() > 1).map(sentence).collect()
}

pub(super) fn triggers(index: &Index, cluster: &Cluster) -> Vec<String> {
    let all = index.claims.values().filter(|claim| claim.created.is_some()).count();
    let frequent = index.triggers.iter().filter(|(_, trigger)| trigger.claims >= FEWEST_CLAIMS);
    let commonest = frequent
        .k_smallest_by_key(MOST_TRIGGERS, |(waiter, trigger)| (Reverse(trigger.claims), *waiter));
    let mut sentences: Vec<_> = commonest
        .map(|(waiter, trigger)| {
            let (name, schedule) = named(waiter, cluster);
            let detail = match (waiter.naming, trigger.batches.len()) {
                (Naming::Scheduled, runs) => {
                    format!(" They belong to {} of it{schedule}.", counted(runs, "run"))
                }
                (Naming::Revised, revisions @ 2..) => {
                    format!(" They are of {revisions} revisions, so it was rolled out.")
                }
                _ => String::new(),
            };
            format!(
                "Pods of {name} were waiting when Karpenter made {} of its {all} claims.{detail}",
                trigger.claims
            )
        })
        .collect();
    let consolidated = index
        .claims
        .values()
        .filter(|claim| matches!(claim.leaving, Some((_, "underutilized" | "empty"))));
    let by_pool =
        consolidated.filter_map(|claim| claim.pool.as_deref()).counts().into_iter().sorted();
    sentences.extend(by_pool.filter(|(_, count)| *count >= FEWEST_CLAIMS).filter_map(|(pool, count)| {
        let wait = cluster.waits.get(pool)?;
        Some(format!("Consolidation took {count} nodes from NodePool/{pool}, whose `consolidateAfter` is {wait}."))
    }));
    sentences
}

/// Gives the workload's name, and a clause with its schedule. A dump tells the kinds that a pod's name leaves open.
fn named(Waiter { namespace, name, naming }: &Waiter, cluster: &Cluster) -> (String, String) {
    let likely = match naming {
        Naming::Scheduled => Some("CronJob"),
        Naming::Revised => Some("Deployment"),
        Naming::Numbered => Some("StatefulSet"),
        Naming::Suffixed | Naming::Plain => None,
    };
    let mut known = cluster.workloads.get(&(namespace.clone(), name.clone())).into_iter().flatten();
    let known = known.find(|(kind, _)| likely.is_none_or(|likely| likely == kind));
    let schedule = known.and_then(|(_, schedule)| schedule.as_ref());
    let schedule =
        schedule.map(|schedule| format!(", on the schedule `{schedule}`")).unwrap_or_default();
    match known.map(|(kind, _)| kind.as_str()).or(likely) {
        Some(kind) => (format!("{kind}/{namespace}/{name}"), schedule),
        None => (format!("`{namespace}/{name}`"), schedule),
    }
}
