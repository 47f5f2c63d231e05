//! Why pods waited, and what moved them.

use std::cmp::Reverse;

use churnlab_diagnosis::findings::pod_unschedulable::{WhyUnschedulable, why_unschedulable};
use churnlab_diagnosis::snapshot::ClusterSnapshot;
use churnlab_journal::history::{Pod, UNNOTICED_MILLIS};
use churnlab_text::counted;
use itertools::Itertools;

use super::{Account, Names, Question, Replay, span};

/// Only so many of a workload's pods are told one by one.
const MOST_WAITS: usize = 3;
const MOST_MOVES: usize = 8;

pub(super) fn account(replay: &Replay, mut pods: Vec<&Pod>) -> Account {
    let history = &replay.history;
    let names = Names::Pods(
        pods.iter().map(|pod| (pod.state.namespace.clone(), pod.state.name.clone())).collect(),
    );
    pods.sort_by_key(|pod| {
        Reverse(
            pod.waited_until().unwrap_or(history.now).saturating_sub(pod.created.max(history.zero)),
        )
    });
    let mut conclusions: Vec<_> =
        pods.iter().take(MOST_WAITS).map(|pod| (Question::Wait, wait(replay, pod))).collect();
    let others = pods.len().saturating_sub(MOST_WAITS);
    conclusions.extend((others > 0).then(|| {
        (Question::Wait, format!("{} waited no longer than those.", counted(others, "other pod")))
    }));

    let departures = pods.iter().filter_map(|pod| {
        let at = pod.leaving().or(pod.readiness.get(1).copied())?;
        Some((at, *pod, history.departure(pod, at)?))
    });
    let departures = departures.sorted_by_key(|(at, ..)| *at).collect_vec();
    let moves = departures.iter().take(MOST_MOVES).map(|(at, pod, departure)| {
        format!("At {}, {} {departure}.", replay.moment(*at), pod.object())
    });
    let more = departures
        .len()
        .checked_sub(MOST_MOVES)
        .filter(|more| *more > 0)
        .map(|more| format!("{} went later.", counted(more, "more pod")));
    let is_theirs = |lost: &Pod| pods.iter().any(|pod| pod.state.uid == lost.state.uid);
    let outages = history
        .outages(history.now)
        .into_iter()
        .filter(|outage| is_theirs(outage.lost))
        .sorted_by_key(|outage| Reverse(outage.until - outage.from));
    let outages = outages.take(MOST_WAITS).map(|outage| {
        format!(
            "From {}, {} had no Ready replica for {}.",
            replay.moment(outage.from),
            outage.workload(),
            span(outage.until - outage.from)
        )
    });
    let nothing = departures
        .is_empty()
        .then(|| "No eviction, preemption or loss of a node took a pod away.".to_owned());
    conclusions.extend(
        moves.chain(more).chain(nothing).chain(outages).map(|sentence| (Question::Move, sentence)),
    );
    Account { names, conclusions }
}

fn wait(replay: &Replay, pod: &Pod) -> String {
    let history = &replay.history;
    let made = format!("{} was made at {}", pod.object(), replay.moment(pod.created));
    let (Some(bound), Some(node)) = (pod.bound, &pod.state.node) else {
        let until = pod.leaving().unwrap_or(history.now);
        let end =
            if pod.leaving().is_some() { "until it was deleted" } else { "when the run ended" };
        return format!(
            "{made}, and had had no node for {} {end}.{}{}",
            span(until - pod.created),
            launches_in_vain(replay, pod),
            obstacles(replay, pod, until)
        );
    };
    let mut story = format!("{made}, and got Node/{node} after {}.", span(bound - pod.created));
    let claim = history.machine_under(pod).and_then(|machine| history.claim_of(machine));
    let coming = claim.filter(|claim| {
        !claim.state.initial && claim.initialized.is_none_or(|at| at >= pod.created)
    });
    let in_vain = launches_in_vain(replay, pod);
    let unplanned_until = coming.map_or(bound, |claim| claim.created);
    if in_vain.is_empty() && unplanned_until >= pod.created + UNNOTICED_MILLIS {
        let why = obstacles(replay, pod, (pod.created + unplanned_until) / 2);
        story +=
            &format!(" For {}, no node was on its way.{why}", span(unplanned_until - pod.created));
    }
    story += &in_vain;
    if let Some(claim) = coming {
        story += &format!(
            " It waited for {}, which was made at {} and took {} to be ready for it.",
            claim.object(),
            replay.moment(claim.created),
            span(bound.saturating_sub(claim.created))
        );
    }
    story
        + &match pod.started {
            Some(started) => format!(" It ran {} later.", span(started.saturating_sub(bound))),
            None => " It never ran there.".to_owned(),
        }
}

/// The claims that Karpenter named for it, and whose nodes it did not get.
fn launches_in_vain(replay: &Replay, pod: &Pod) -> String {
    let history = &replay.history;
    let named =
        history.nominations(pod).iter().unique().filter_map(|name| history.claims.get(name));
    let ended = |at: Option<u64>| at.is_some_and(|at| pod.bound.is_none_or(|bound| at < bound));
    let failed = named.filter(|claim| {
        (claim.state.node.is_none() || claim.state.node != pod.state.node)
            && ended(claim.initialized.or(claim.deleting))
    });
    match churnlab_text::listed(failed.map(|claim| claim.object()), 4) {
        claims if claims.is_empty() => claims,
        claims => format!(" Karpenter planned it onto {claims}, where it did not land."),
    }
}

/// What kept each pool from launching a node for it at that moment.
fn obstacles(replay: &Replay, pod: &Pod, at: u64) -> String {
    let then = replay.until(at);
    let cause = ClusterSnapshot::of(&then).and_then(|snapshot| {
        why_unschedulable(&snapshot, &snapshot.cluster(), then.pods.get(&pod.state.uid)?)
    });
    let is_open = |cause: &WhyUnschedulable| matches!(cause, WhyUnschedulable::Pools(pools) if !pools.is_empty() && pools.iter().all(|(_, obstacle)| obstacle.is_none()));
    match cause {
        Some(cause) if is_open(&cause) => {
            " The lab's own rules do not explain that, so go by what Karpenter said.".to_owned()
        }
        Some(cause) => format!(" {cause}"),
        None => String::new(),
    }
}
