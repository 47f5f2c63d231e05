//! A whole log at a glance.

use std::cmp::Reverse;

use churnlab_journal::KubernetesEvent;
use churnlab_text::{counted, listed};
use itertools::Itertools;

use super::churn;
use super::cluster::Cluster;
use super::words::{date, span};
use crate::log::{ClaimRecord, Complaint, Complaints, Index};
use crate::{Answer, Quote};

const MOST_SHOWN: usize = 5;
/// A pod that waits through so many launches is not just unlucky.
const FEWEST_IN_A_LOOP: usize = 3;

pub(super) fn of(
    index: &Index,
    events: &[(i64, KubernetesEvent)],
    cluster: &Cluster,
) -> Vec<Answer> {
    let loops = commonest(&index.launched_for).filter(|(_, it)| it.times >= FEWEST_IN_A_LOOP).map(|(pod, it)| {
        format!("Pod/{pod} was waiting in {} passes that made a claim, the last of them NodeClaim/{}.", it.times, it.last)
    });
    let quotes = |all, text: fn(&str, &str) -> String| {
        commonest(all)
            .map(|(key, it)| Quote {
                at: date(it.last_at),
                source: "log",
                text: text(key, &it.last),
                times: it.times,
            })
            .collect()
    };
    let answer = |question: &str, lab_worked_out, karpenter_said| Answer {
        question: question.to_owned(),
        lab_worked_out,
        karpenter_said,
        ..Answer::default()
    };
    let mut answers = vec![
        answer(
            "What was launched?",
            launches(index.claims.values()).into_iter().chain(loops).collect(),
            Vec::new(),
        ),
        answer("When did nodes come and go?", churn::over_time(index), Vec::new()),
        answer("What sets it off?", churn::triggers(index, cluster), Vec::new()),
        answer("Why were nodes removed?", removals(index), Vec::new()),
        answer("Why do nodes stay?", Vec::new(), blockages(events)),
        answer(
            "Which pods waited?",
            Vec::new(),
            quotes(&index.unschedulable, |pod, why| {
                format!("could not schedule pod (Pod: {pod}; error: {why})")
            }),
        ),
        answer(
            "What else went wrong?",
            Vec::new(),
            quotes(&index.errors, |what, why| match why {
                "" => what.to_owned(),
                why => format!("{what} (error: {why})"),
            }),
        ),
    ];
    answers.retain(|it| !(it.lab_worked_out.is_empty() && it.karpenter_said.is_empty()));
    if answers.is_empty() {
        answers.push(answer("What was launched?", vec!["The log has no launch, removal or error. It may be that of a replica that was not the leader.".to_owned()], Vec::new()));
    }
    answers
}

fn commonest(all: &Complaints) -> impl Iterator<Item = (&String, &Complaint)> {
    all.0.iter().k_smallest_by_key(MOST_SHOWN, |(key, it)| (Reverse(it.times), *key))
}

pub(super) fn launches<'a>(claims: impl Iterator<Item = &'a ClaimRecord>) -> Option<String> {
    let made = claims
        .filter(|it| it.began().is_some())
        .map(|it| (it.flavor.as_deref().unwrap_or("without an instance"), it.pool.as_deref()));
    let counts = made
        .counts()
        .into_iter()
        .sorted_by_key(|(key, count)| (Reverse(*count), *key))
        .collect_vec();
    let kinds = counts.iter().map(|((flavor, pool), count)| {
        format!(
            "{count} {flavor}{}",
            pool.map(|pool| format!(" in NodePool/{pool}")).unwrap_or_default()
        )
    });
    let total = counts.iter().map(|(_, count)| count).sum();
    (total > 0)
        .then(|| format!("Karpenter made {}: {}.", counted(total, "claim"), listed(kinds, 8)))
}

fn removals(index: &Index) -> Vec<String> {
    let gone = index.claims.iter().filter_map(|(name, it)| {
        let lived = it.created.zip(it.deleted).map(|(from, to)| to - from);
        it.deleted.map(|_| (it.leaving.map(|(_, reason)| reason), (lived, name)))
    });
    let by_reason = gone
        .into_group_map()
        .into_iter()
        .sorted_by_key(|(reason, claims)| (Reverse(claims.len()), *reason));
    let sentence = |(reason, mut claims): (Option<&str>, Vec<(Option<i64>, _)>)| {
        claims.sort();
        let lives = Vec::from_iter(claims.iter().filter_map(|(lived, _)| *lived));
        let median = lives
            .get(lives.len() / 2)
            .map(|it| format!(", after a median life of {}", span(*it)))
            .unwrap_or_default();
        let why = reason
            .map_or("for no reason that the log gives".to_owned(), |reason| format!("as {reason}"));
        format!(
            "{} went {why}{median}: {}.",
            counted(claims.len(), "claim"),
            listed(claims.iter().map(|(_, name)| format!("NodeClaim/{name}")), 2)
        )
    };
    let leaving = index
        .claims
        .values()
        .filter(|claim| claim.deleted.is_none())
        .filter_map(|claim| claim.leaving);
    let unfinished =
        leaving.counts_by(|(_, reason)| reason).into_iter().sorted().map(|(reason, count)| {
            format!(
                "{} set out to go as {reason}, and the log does not show the end of that.",
                counted(count, "claim")
            )
        });
    by_reason.map(sentence).chain(unfinished).collect()
}

fn blockages(events: &[(i64, KubernetesEvent)]) -> Vec<Quote> {
    let blocking = events.iter().filter(|(_, it)| {
        it.kind != "Node" && ["DisruptionBlocked", "Unconsolidatable"].contains(&it.reason.as_str())
    });
    let by_message = blocking.into_group_map_by(|(_, event)| &event.message).into_iter();
    let commonest =
        by_message.k_smallest_by_key(MOST_SHOWN, |(message, all)| (Reverse(all.len()), *message));
    let quote = |(message, all): (&String, Vec<&(i64, KubernetesEvent)>)| {
        let text = format!(
            "{} on {}: {message}",
            all[0].1.reason,
            listed(all.iter().map(|(_, it)| it.object()).unique(), 2)
        );
        Quote { at: date(all[0].0), source: "event", text, times: all.len() }
    };
    commonest.map(quote).collect()
}
