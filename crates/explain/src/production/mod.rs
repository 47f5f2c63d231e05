//! Explains from a real cluster's log and Events. Without its objects, the lab can only join up what was said.

mod churn;
mod cluster;
mod overview;
mod words;

use churnlab_k8s::kinds::workload;
use std::collections::BTreeSet;

use churnlab_journal::{FORMAT, KubernetesEvent};
use churnlab_text::{counted, listed};

use crate::account::Question;
use crate::explanation::Testimony;
use crate::focus::Focus;
use crate::log::{ClaimRecord, Index, LogFile, Naming};
use crate::{Answer, Error, Explanation, Object, events};
pub use cluster::Cluster;
use words::{date, span};

const PLACE: &str = "the log";
/// Few pods take this long to shut down.
const LONG_DRAIN_MILLIS: i64 = 3_600_000;

type Events = [(i64, KubernetesEvent)];

/// `events` are files, each with its name. Without an object, it gives an overview.
pub fn from_logs(
    logs: &[LogFile],
    events: &[(String, Vec<u8>)],
    cluster: &Cluster,
    object: Option<&Object>,
) -> Result<Explanation, Error> {
    let has_events = !events.is_empty();
    let events = events
        .iter()
        .map(|(name, bytes)| events::read(name, bytes))
        .collect::<Result<Vec<_>, _>>()?
        .concat();
    let index = Index::of(logs)?;
    let (object, answers) = match object {
        None => (None, overview::of(&index, &events, cluster)),
        Some(object) => {
            let (name, answers) = about(&index, logs, &events, object)?;
            (Some(name), answers)
        }
    };
    let mut notes = Vec::from_iter(
        index
            .span
            .map(|(first, last)| format!("The log runs from {} to {}.", date(first), date(last))),
    );
    notes.extend(index.notes);
    notes.extend((!has_events).then(|| "Karpenter says why it keeps a node, and which pods it evicts, only in Events. Give those with --events.".to_owned()));
    Ok(Explanation { format: FORMAT, object, answers, notes })
}

fn about(
    index: &Index,
    logs: &[LogFile],
    events: &Events,
    object: &Object,
) -> Result<(String, Vec<Answer>), Error> {
    let name = object.name.as_str();
    let is_kind = |kinds: &[&str]| object.kind.is_none_or(|kind| kinds.contains(&kind));
    let by_node = || index.claims.iter().find(|(_, it)| it.node.as_deref() == Some(name));
    let claim = index
        .claims
        .get_key_value(name)
        .or_else(by_node)
        .filter(|_| is_kind(&["NodeClaim", "Node"]));
    let is_one = |pod: &str| is_pod_of(object, pod);
    let focus = match (claim, object.kind) {
        (Some((claim, it)), _) => {
            Focus::Node { claim: Some(claim), node: it.node.as_deref(), pass: it.pass.as_deref() }
        }
        (None, Some("NodeClaim" | "Node")) => {
            Focus::Node { claim: Some(name), node: Some(name), pass: None }
        }
        (None, Some("NodePool")) => Focus::Pool(name),
        (None, _) => Focus::Pods { needle: name, is_one: &is_one },
    };
    let (mut testimony, mut passes) = (Testimony::default(), BTreeSet::new());
    events.iter().for_each(|(at, event)| focus.hear_event(*at, event, &mut testimony));
    focus.hear_logs(logs, 0, &mut testimony, |line| {
        let is_batch = line.message == "found provisionable pod(s)";
        passes.extend(line.text("reconcileID").filter(|_| is_batch).map(String::from));
    })?;
    let conclusions = match (&focus, claim) {
        (Focus::Pods { .. }, _) => of_pods(index, events, &passes, &is_one),
        (Focus::Pool(_), _) => Vec::from_iter(
            overview::launches(index.claims.values().filter(|it| it.pool.as_deref() == Some(name)))
                .map(|it| (Question::Offer, it)),
        ),
        (Focus::Node { .. }, claim) => claim
            .map(|(_, record)| life(record, index.span.map_or(0, |(_, last)| last)))
            .unwrap_or_default(),
    };
    if testimony.is_empty() && conclusions.is_empty() {
        let known = Vec::from_iter(
            index.claims.keys().take(10_000).map(|name| format!("NodeClaim/{name}")),
        );
        return Err(object.unknown(known.iter().map(String::as_str), PLACE));
    }
    let full = claim.map_or_else(|| object.to_string(), |(name, _)| format!("NodeClaim/{name}"));
    Ok((full, testimony.answers(conclusions, date)))
}

/// By the endings that each controller gives its pods' names.
fn is_pod_of(object: &Object, pod: &str) -> bool {
    let Some((namespace, name)) = pod.split_once('/') else { return false };
    let Some(ending) = name
        .strip_prefix(&object.name)
        .filter(|_| object.namespace.as_ref().is_none_or(|it| it == namespace))
    else {
        return false;
    };
    let [is_number, is_random, is_suffix] =
        [Naming::is_number, Naming::is_random, Naming::is_suffix];
    let may_be = |kinds: &[&str]| object.kind.is_none_or(|kind| kinds.contains(&kind));
    match Vec::from_iter(ending.split('-'))[..] {
        [""] => may_be(&["Pod"]),
        // Every direct owner of pods gives them a random suffix, but for the one that numbers them.
        ["", part] if is_suffix(part) => object.kind.is_none_or(|kind| {
            kind != "StatefulSet" && workload(kind).is_some_and(|workload| workload.owns_pods)
        }),
        ["", part] if is_number(part) => may_be(&["StatefulSet"]),
        ["", index, part]
            if is_number(index) && is_suffix(part) && !(index.len() > 8 && is_random(index)) =>
        {
            may_be(&["CronJob", "Job"])
        }
        ["", hash, part] if is_random(hash) && is_suffix(part) => may_be(&["Deployment"]),
        _ => false,
    }
}

/// `end` is the moment of the log's last line.
fn life(claim: &ClaimRecord, end: i64) -> Vec<(Question, String)> {
    let mut conclusions = Vec::new();
    if claim.created.is_none() {
        conclusions.push((
            Question::Launch,
            "It was made before the log begins, or in a part that is missing.".to_owned(),
        ));
    }
    let after = |at: i64| {
        claim
            .created
            .map(|created| format!(", {} after it was made", span(at - created)))
            .unwrap_or_default()
    };
    let question = if claim.deleted.is_some() { Question::Removal } else { Question::Stay };
    conclusions.extend(claim.given_up.map(|at| {
        (question, format!("Karpenter chose it for disruption, and gave that up at {}.", date(at)))
    }));
    if let Some(since) = claim.draining.filter(|_| claim.deleted.is_none()) {
        let why = claim.leaving.map(|(_, reason)| format!(" as {reason}")).unwrap_or_default();
        let state =
            if end - since > LONG_DRAIN_MILLIS { "stuck in its drain" } else { "still draining" };
        let text = format!(
            "It set out to go{why} at {}, and is {state} {} later, when the log ends.",
            date(since),
            span(end - since)
        );
        conclusions.push((question, text));
        return conclusions;
    }
    conclusions.push(match (claim.leaving, claim.deleted) {
        (Some((at, reason)), Some(_)) => (Question::Removal, format!("It went as {reason}{}.", after(at))),
        (None, Some(at)) => (Question::Removal, format!("It was deleted{}. The log gives no reason: a person may have done it, or the line is at debug level.", after(at))),
        (Some((at, reason)), None) => (Question::Stay, format!("It set out to go as {reason}{}, and the log ends before it is gone.", after(at))),
        (None, None) => (Question::Stay, "It is still there when the log ends.".to_owned()),
    });
    conclusions
}

fn of_pods(
    index: &Index,
    events: &Events,
    passes: &BTreeSet<String>,
    is_one: &dyn Fn(&str) -> bool,
) -> Vec<(Question, String)> {
    let mut made = Vec::from_iter(
        index
            .claims
            .iter()
            .filter(|(_, it)| it.pass.as_deref().is_some_and(|pass| passes.contains(pass))),
    );
    made.sort_by_key(|(_, claim)| claim.created);
    let described = made.iter().map(|(name, claim)| {
        let fate =
            claim.leaving.map(|(_, reason)| format!(", went as {reason}")).unwrap_or_default();
        format!("NodeClaim/{name} ({}{fate})", claim.flavor.as_deref().unwrap_or("no instance"))
    });
    let launches = format!(
        "In the scheduling passes that named it, Karpenter made {}: {}.",
        counted(made.len(), "claim"),
        listed(described, 6)
    );
    let mut conclusions = Vec::from_iter((!made.is_empty()).then_some((Question::Wait, launches)));

    // The scheduler's Event says where a pod went, and the log what became of that node.
    let placements = events.iter().filter(|(_, it)| it.reason == "Scheduled").filter_map(|(at, event)| {
        let (pod, node) = event.message.strip_prefix("Successfully assigned ")?.split_once(" to ")?;
        let (claim, record) = is_one(pod).then(|| index.claims.iter().find(|(_, it)| it.node.as_deref() == Some(node)))??;
        let (left, reason) = record.leaving.filter(|(left, _)| left >= at)?;
        Some((Question::Move, format!("Pod/{pod} was put on NodeClaim/{claim}, which set out to go as {reason} at {}.", date(left))))
    });
    conclusions.extend(placements.take(8));
    conclusions
}
