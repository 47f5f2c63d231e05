//! Why a node was launched, and why it was removed or stays.

use churnlab_diagnosis::findings::drift_stuck::what_holds_drift;
use churnlab_diagnosis::findings::node_not_consolidated::idle_nodes;
use churnlab_diagnosis::snapshot::{ClusterSnapshot, Prospect};
use churnlab_diagnosis::{grace, in_the_way, why_allowed};
use churnlab_journal::StepVerb;
use churnlab_journal::history::{Claim, Pod, removal};
use churnlab_k8s::Quantity;
use churnlab_placement::size;
use churnlab_text::{counted, listed};
use itertools::Itertools;

use super::{Account, Names, Question, Replacements, Replay, flavor, span};

/// Karpenter marks the nodes that it disrupts, and makes their replacements, in one go.
const COMMAND_MILLIS: u64 = 3_000;

pub(super) fn account(replay: &Replay, claim: &Claim, logged: &Replacements) -> Account {
    let mut account = outline(replay, claim, logged);
    let choice = flavor::choice(replay, claim, &planned_pods(replay, claim));
    account.conclusions.extend(choice.into_iter().map(|sentence| (Question::Flavor, sentence)));
    if let Some(snapshot) =
        claim.gone.is_none().then(|| ClusterSnapshot::of(&replay.history)).flatten()
    {
        account
            .conclusions
            .extend(stay(&snapshot, claim).into_iter().map(|sentence| (Question::Stay, sentence)));
    }
    account
}

pub(super) fn outline(replay: &Replay, claim: &Claim, logged: &Replacements) -> Account {
    let launch = launch(replay, claim, &planned_pods(replay, claim), logged)
        .into_iter()
        .map(|sentence| (Question::Launch, sentence));
    let departure =
        departure(replay, claim, logged).into_iter().map(|sentence| (Question::Removal, sentence));
    let names =
        Names::Node { claim: Some(claim.state.name.clone()), node: claim.state.node.clone() };
    Account { names, conclusions: launch.chain(departure).collect() }
}

/// Those that Karpenter named it for while they waited, and else those that waited then and landed on it.
fn planned_pods<'a>(replay: &'a Replay, claim: &Claim) -> Vec<&'a Pod> {
    let history = &replay.history;
    let waiting = history.pods.values().filter(|pod| pod.was_waiting_for(claim));
    let is_for_it = |pod: &&Pod| match history.nominations(pod) {
        [] => claim.state.node.is_some() && pod.state.node == claim.state.node,
        named => named.contains(&claim.state.name),
    };
    waiting.filter(is_for_it).collect()
}

/// Without the log, it goes by whether the one was chosen for disruption just as the other was made.
fn is_replaced_by(old: &Claim, new: &Claim, logged: &Replacements) -> bool {
    if let Some(replacements) = logged.get(&old.state.name) {
        return replacements.contains(&new.state.name);
    }
    old.disrupted
        .as_ref()
        .is_some_and(|(at, reason)| at.abs_diff(new.created) <= COMMAND_MILLIS && reason != "empty")
        && old.created < new.created
}

fn launch(replay: &Replay, claim: &Claim, pods: &[&Pod], logged: &Replacements) -> Vec<String> {
    let (history, state) = (&replay.history, &claim.state);
    if state.initial {
        return vec![format!(
            "It is part of the scenario's starting layout, in NodePool/{}.",
            state.pool
        )];
    }
    let requests = state
        .requests
        .iter()
        .filter(|(_, amount)| **amount > Quantity::ZERO)
        .map(|(name, amount)| size(name, *amount))
        .join(", ");
    let requests =
        if requests.is_empty() { "nothing, as a static pool's claims do" } else { &requests };
    let mut sentences = vec![format!(
        "It was made at {} in NodePool/{}, and requests {requests}.",
        replay.moment(claim.created),
        state.pool
    )];
    let replaced: Vec<_> =
        history.claims.values().filter(|old| is_replaced_by(old, claim, logged)).collect();
    let draining = history.claims.values().filter(|other| {
        other.deleting.is_some_and(|at| at <= claim.created)
            && other.gone.is_none_or(|at| at > claim.created)
    });
    if !pods.is_empty() {
        sentences.push(format!(
            "It was for {}, which had no node then.",
            listed(pods.iter().map(|pod| pod.object()), 6)
        ));
    } else if let Some((_, reason)) = replaced.first().and_then(|old| old.disrupted.as_ref()) {
        sentences.push(format!(
            "It replaces {}{}, which Karpenter disrupted as {reason} at that moment.",
            // Drift takes one node at a time, though several at one moment.
            if reason == "drifted" && replaced.len() > 1 { "one of " } else { "" },
            listed(replaced.iter().map(|old| old.object()), 6)
        ));
    } else if !state.requests.is_empty() {
        let waiting = history.pods.values().filter(|pod| pod.was_waiting_for(claim));
        let suspects = listed(
            waiting
                .map(Pod::object)
                .chain(draining.map(|old| format!("the pods of the draining {}", old.object()))),
            6,
        );
        sentences.extend((!suspects.is_empty()).then(|| {
            format!("No Event says which pods it was for. These needed a node then: {suspects}.")
        }));
    }
    if let Some(node) = state.node.as_ref().and_then(|name| history.nodes.get(name)) {
        sentences.push(match node.used {
            Some(at) => format!("Its first workload pod ran at {}.", replay.moment(at)),
            None => format!("Node/{} joined, and no workload pod ever ran on it.", node.state.name),
        });
    }
    sentences
}

fn departure(replay: &Replay, claim: &Claim, logged: &Replacements) -> Vec<String> {
    let history = &replay.history;
    let Some(left) = claim.leaving() else { return Vec::new() };
    let Some(machine) = history.machine_of(claim) else {
        return vec![format!(
            "It was deleted at {}, and never had an instance.",
            replay.moment(left)
        )];
    };
    let reason = history.reason_for_leaving(machine);
    let detail = match reason {
        "drifted" => claim
            .drifted
            .as_ref()
            .map(|(at, why)| format!(" It had drifted at {} ({why}).", replay.moment(*at))),
        "expired" => claim
            .state
            .expire_after_seconds
            .map(|seconds| format!(" That is {}.", span((seconds * 1000.0) as u64))),
        "other" => history
            .steps
            .iter()
            .rfind(|(at, step)| {
                *at <= left && left - at <= COMMAND_MILLIS && step.verb == StepVerb::Delete
            })
            .map(|(_, step)| format!(" The step just before was `{}`.", step.text)),
        _ => None,
    };
    let mut sentences = vec![format!(
        "At {}, {}.{}",
        replay.moment(left),
        removal(reason),
        detail.unwrap_or_default()
    )];
    sentences.extend(why_allowed(history, claim));
    let successors: Vec<_> = history
        .claims
        .values()
        .filter(|new| is_replaced_by(claim, new, logged) && planned_pods(replay, new).is_empty())
        .collect();
    let with_flavor = |successor: &&Claim| {
        format!(
            "{} ({})",
            successor.object(),
            successor.state.flavor.as_deref().unwrap_or("no instance")
        )
    };
    sentences.extend((!successors.is_empty()).then(|| {
        let is_unsure = successors.len() > 1 && !logged.contains_key(&claim.state.name);
        format!(
            "Its replacement is {}{}.",
            if is_unsure { "among " } else { "" },
            listed(successors.iter().map(with_flavor), 3)
        )
    }));
    let evicted = history.pods.values().filter(|pod| {
        pod.is_workload()
            && pod.state.node.is_some()
            && pod.state.node == claim.state.node
            && pod.evicted >= Some(left)
    });
    let evicted: Vec<_> = evicted.map(Pod::object).collect();
    sentences.extend((!evicted.is_empty()).then(|| {
        format!("Its drain evicted {}: {}.", counted(evicted.len(), "pod"), listed(&evicted, 4))
    }));
    sentences.extend(machine.removed_at().map(|at| {
        format!(
            "Its instance was gone at {}, after {}.",
            replay.moment(at),
            span(at - machine.launched)
        )
    }));
    sentences
}

fn stay<'s>(snapshot: &'s ClusterSnapshot<'s>, claim: &'s Claim) -> Vec<String> {
    let sentences = |words: String| {
        Some(words.trim().to_owned())
            .filter(|trimmed| !trimmed.is_empty())
            .into_iter()
            .collect::<Vec<_>>()
    };
    if claim.deleting.is_some() {
        let holds = snapshot.holds_on_drain(claim);
        let deadline = if holds.is_empty() {
            String::new()
        } else {
            grace(snapshot.claim_spec(claim).spec.termination_grace_period())
        };
        return sentences(format!(
            "It is still draining when the run ends.{}{deadline}",
            in_the_way(&holds)
        ));
    }
    if claim.disrupted.is_some() {
        return sentences("It is waiting for its replacement when the run ends.".to_owned());
    }
    if claim.initialized.is_none() {
        let amiss = ["Launched", "Registered", "Initialized"]
            .into_iter()
            .find(|name| !claim.is(name))
            .and_then(|name| claim.state.conditions.get(name));
        let why = amiss
            .map(|condition| format!(": {} ({})", condition.message, condition.reason))
            .unwrap_or_default();
        return sentences(format!(
            "It is not initialized when the run ends{why}. Karpenter disrupts no such node."
        ));
    }
    let cluster = snapshot.cluster();
    let mut all = Vec::new();
    if claim.is("Drifted") {
        all.push(format!(
            "It is drifted.{}",
            in_the_way(&what_holds_drift(snapshot, &cluster, claim))
        ));
    }
    let standing = snapshot.standing_blockers(claim);
    let holds =
        snapshot.tenancy(claim).map(|tenancy| format!("It is {tenancy}.")).unwrap_or_default();
    all.extend(sentences(match snapshot.prospect(&cluster, &[claim]) {
        Some(Prospect::Cheaper(saving, blockers)) if blockers.is_empty() => {
            let why = if snapshot.is_settled() {
                "The lab finds no rule in the way."
            } else {
                "The cluster changed too shortly before the end for Karpenter to act."
            };
            format!("{saving} {why}")
        }
        Some(Prospect::Cheaper(saving, blockers)) => format!("{saving}{}", in_the_way(&blockers)),
        Some(Prospect::NothingCheaper) => format!(
            "{holds} Taken alone, the lab finds nothing much cheaper that would hold its pods.{}",
            in_the_way(&standing)
        ),
        None => format!("{holds}{}", in_the_way(&standing)),
    }));
    let shared = idle_nodes(snapshot).into_iter().filter(|idle| idle.saving.nodes.len() > 1);
    let shared =
        shared.filter(|idle| idle.saving.nodes.iter().any(|node| node.claim == claim.state.name));
    all.extend(shared.map(|idle| format!("{}{}", idle.saving, in_the_way(&idle.blockers))));
    all
}
