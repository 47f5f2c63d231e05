//! Workloads that had no Ready replica, and pods that nothing brings back.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use churnlab_diagnosis::findings::workload_outage::{DRAIN_MILLIS, SHORTEST_OUTAGE_MILLIS};
use churnlab_journal::history::{Claim, Outage, Pod, REPLACEMENT_MILLIS, RunHistory, seconds};
use itertools::Itertools;

use super::{Inquiry, lasting, launch_patience};
use crate::effects::{Effects, Extent, Harm, HarmKind};

pub(super) fn add(Inquiry { history, span, .. }: &Inquiry, effects: &mut Effects) {
    for outage in longest_first(history, span) {
        if is_harm(history, &outage) {
            let seconds = (outage.until - outage.from) / 1000;
            effects.harms.push(Harm {
                extent: Extent { seconds, lasts: outage.lasts, ..Extent::default() },
                ..Harm::new(HarmKind::Outage, [outage.workload()], describe(history, &outage))
            });
        }
    }
    let placeholders = history.placeholders();
    let bare = history.pods.values().filter(|pod| pod.state.owner.is_none());
    effects.harms.extend(bare.filter(|pod| !placeholders.contains(&pod.object())).filter_map(
        |pod| {
            let left = pod.evicted.or(pod.preempted).filter(|at| span.contains(at))?;
            let detail =
                format!("It {}, and no controller brings it back.", history.departure(pod, left)?);
            Some(Harm::new(HarmKind::Outage, [pod.object()], detail))
        },
    ));
}

/// The one-replica workloads that went down and came back, each with the seconds of its longest restart.
pub(crate) fn restarts(history: &RunHistory, span: &Range<u64>) -> BTreeMap<String, f64> {
    let outages = longest_first(history, span).into_iter();
    let restarts = outages.filter(|outage| wanted_replicas(outage) < 2 && !outage.lasts);
    let longest = restarts.unique_by(Outage::workload);
    longest.map(|outage| (outage.workload(), seconds(outage.until - outage.from))).collect()
}

fn longest_first<'a>(history: &'a RunHistory, span: &Range<u64>) -> Vec<Outage<'a>> {
    let outages = history
        .harmful_outages()
        .into_iter()
        .filter(|outage| outage.until > span.start && outage.from < span.end);
    outages.sorted_by_key(|outage| Reverse(outage.until - outage.from)).collect()
}

/// The lab only guesses how soon a pod starts, so the loss of all of several replicas is harm however brief it was.
fn is_harm(history: &RunHistory, outage: &Outage) -> bool {
    let is_node_coming = history.claims.values().any(Claim::is_booting);
    let patience = if is_node_coming { launch_patience(history) } else { SHORTEST_OUTAGE_MILLIS };
    wanted_replicas(outage) >= 2 || outage.lasts && outage.until - outage.from >= patience
}

/// Counts the workload's pods as it went down, Ready or not. A drain may have taken some a moment earlier.
fn wanted_replicas(outage: &Outage) -> usize {
    // A StatefulSet makes the next pod only once the last is gone.
    let is_stateful = outage.workload().starts_with("StatefulSet/");
    let end = |pod: &Pod| if is_stateful { pod.ended() } else { pod.leaving() };
    let pods_at = |at: u64| {
        let is_there = |pod: &&&Pod| pod.created < at && end(pod).is_none_or(|end| end >= at);
        outage.pods.iter().filter(is_there).count()
    };
    let before = pods_at(outage.from).max(pods_at(outage.from.saturating_sub(DRAIN_MILLIS)));
    // The second pod may have been a rollout's surge, or a replica that had just been scaled away.
    let after = pods_at(outage.until).max(pods_at(outage.until + REPLACEMENT_MILLIS));
    let was_long = outage.until - outage.from >= SHORTEST_OUTAGE_MILLIS;
    if is_stateful || was_long { before } else { before.min(after) }
}

fn describe(history: &RunHistory, outage: &Outage) -> String {
    let length = outage.until - outage.from;
    let until = match outage.lasts {
        true => ", to the end of the run",
        false if length < SHORTEST_OUTAGE_MILLIS => ", and real pods may be slower to start",
        false => "",
    };
    let cause = history.departure(outage.lost, outage.from);
    let cause = cause.map(|departure| format!(" The last one {departure}.")).unwrap_or_default();
    format!("It had no Ready replica for {}{until}.{cause}", lasting(length))
}
