//! The little that is kept of a whole log: the life of each claim, and the commonest complaints.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::passes::{Pass, Passes, Waiter};
use super::{Line, LogFile};
use crate::Error;
use crate::account::Question;

/// When there are more distinct pods or errors than this, those that were seen least are forgotten.
const MOST_TALLIED: usize = 20_000;
const LONGEST_COMPLAINT: usize = 600;
/// Karpenter deletes a claim that has not registered after fifteen minutes, and its instance takes a few more to go.
const REGISTRATION_MILLIS: std::ops::Range<i64> = 15 * 60_000..25 * 60_000;
const MOST_BATCHES: usize = 1_000;

#[derive(Debug, Default)]
pub(crate) struct ClaimRecord {
    pub pool: Option<Box<str>>,
    pub flavor: Option<Box<str>>,
    pub node: Option<Box<str>>,
    /// The `reconcileID` of the pass that made it.
    pub pass: Option<Box<str>>,
    pub created: Option<i64>,
    /// When it set out to go, and why.
    pub leaving: Option<(i64, &'static str)>,
    pub deleted: Option<i64>,
    pub launched: Option<i64>,
    /// The `reconcileID` of the pass that disrupted it.
    pub disrupting_pass: Option<Box<str>>,
    /// When Karpenter last gave up disrupting it.
    pub given_up: Option<i64>,
    pub draining: Option<i64>,
}

/// The claims that were made while the pods of one workload waited.
#[derive(Default)]
pub(crate) struct Trigger {
    pub claims: usize,
    /// Its distinct Jobs, or revisions.
    pub batches: BTreeSet<String>,
}

/// How often something was said of a key, and what last.
#[derive(Default)]
pub(crate) struct Complaints(pub HashMap<String, Complaint>);

#[derive(Default)]
pub(crate) struct Complaint {
    pub times: usize,
    pub last_at: i64,
    pub last: String,
}

#[derive(Default)]
pub(crate) struct Index {
    pub claims: HashMap<Box<str>, ClaimRecord>,
    /// By pod: the passes that launched a node while it waited.
    pub launched_for: Complaints,
    pub triggers: HashMap<Waiter, Trigger>,
    /// By pod.
    pub unschedulable: Complaints,
    /// By message.
    pub errors: Complaints,
    pub span: Option<(i64, i64)>,
    /// What was amiss with the files.
    pub notes: Vec<String>,
    /// What is said of a Node alone, whose claim another line or file may tell.
    by_node: HashMap<Box<str>, ClaimRecord>,
    passes: Passes,
}

impl Complaints {
    /// Logs may overlap, so what was said at the same moment counts once.
    fn add(&mut self, key: String, at: i64, words: &str) {
        let mut least = 1;
        while self.0.len() >= MOST_TALLIED {
            self.0.retain(|_, it| it.times > least);
            least *= 2;
        }
        let complaint = self.0.entry(key).or_default();
        complaint.times += usize::from(at != complaint.last_at);
        if at > complaint.last_at {
            (complaint.last_at, complaint.last) =
                (at, words[..words.floor_char_boundary(LONGEST_COMPLAINT)].to_owned());
        }
    }
}

impl Index {
    pub(crate) fn of(files: &[LogFile]) -> Result<Self, Error> {
        let (mut index, mut strangers) = (Self::default(), Vec::new());
        for file in files {
            let (mut understood, mut broken) = (0, 0);
            let is_cut_off = file.for_each_line(|text| match Line::parse(text) {
                Some(line) => {
                    understood += 1;
                    index.add(&line);
                }
                None => broken += usize::from(Line::is_broken(text)),
            })?;
            let name = &file.name;
            if understood == 0 {
                strangers.push(name.clone());
                index.notes.push(format!("{name} has no line of Karpenter's."));
            } else if broken > 0 {
                let lines = churnlab_text::counted(broken, "line");
                index.notes.push(format!(
                    "{name} has {lines} that could not be read, being cut off or not JSON."
                ));
            }
            index.notes.extend(
                is_cut_off.then(|| format!("{name} is cut off, and was read as far as it goes.")),
            );
        }
        if strangers.len() == files.len() {
            return Err(Error::NotALog { name: strangers.join(" or ") });
        }
        std::mem::take(&mut index.passes).into_all().for_each(|pass| index.add_pass(pass));
        for (name, claim) in &mut index.claims {
            claim.conclude(index.by_node.remove(claim.node.as_ref().unwrap_or(name)));
        }
        // An excerpt may hold nothing of a node but its disruption.
        index.claims.extend(index.by_node.drain().filter(|(_, record)| record.leaving.is_some()));
        Ok(index)
    }

    fn add(&mut self, line: &Line) {
        let at = line.at;
        self.span = Some(self.span.map_or((at, at), |(first, last)| (first.min(at), last.max(at))));
        match (&*line.message, line.refusal()) {
            (_, Some(why)) => {
                line.pods().into_iter().for_each(|pod| self.unschedulable.add(pod, at, &why));
                self.passes.of(line).refused.extend(line.pods());
            }
            ("found provisionable pod(s)", _) => self.passes.of(line).pods = line.pods(),
            ("tainted node", _) => {
                if let Some(node) = line.name("Node") {
                    self.by_node.entry(node.into()).or_default().draining.get_or_insert(at);
                }
            }
            _ if line.is_disruption() => self.add_disruption(line),
            (message, _) if line.is_error() => {
                self.errors.add(message.to_owned(), at, &line.text("error").unwrap_or_default());
                if message.starts_with("failed terminating nodes") {
                    self.add_failed_disruption(line);
                }
            }
            _ => {}
        }
        if let Some(name) = line.name("NodeClaim") {
            self.add_to_claim(&name, line);
        }
        if let Some(pass) = self.passes.closed() {
            self.add_pass(pass);
        }
    }

    fn add_pass(&mut self, Pass { pods, refused, claims, .. }: Pass) {
        let Some((at, claim)) = claims.iter().max() else { return };
        let mut waiters = BTreeSet::new();
        for pod in pods.iter().filter(|pod| !refused.contains(pod)) {
            self.launched_for.add(pod.clone(), *at, claim);
            let Some((waiter, batch)) = Waiter::of(pod).filter(|(waiter, _)| {
                self.triggers.len() < MOST_TALLIED || self.triggers.contains_key(waiter)
            }) else {
                continue;
            };
            let trigger = self.triggers.entry(waiter.clone()).or_default();
            trigger.claims += if waiters.insert(waiter) { claims.len() } else { 0 };
            trigger
                .batches
                .extend((trigger.batches.len() < MOST_BATCHES).then(|| batch.to_owned()));
        }
    }

    /// Newer releases name the claims that they disrupt, and older ones only the Nodes.
    fn disrupted(&mut self, line: &Line, mut note: impl FnMut(&mut ClaimRecord)) {
        let records =
            if line.has("disrupted-nodes") { &mut self.claims } else { &mut self.by_node };
        line.disrupted().into_iter().for_each(|name| note(records.entry(name.into()).or_default()));
    }

    fn add_disruption(&mut self, line: &Line) {
        let said = line.text("reason").or(line.text("command"));
        let said = said
            .as_deref()
            .or(line.message.strip_prefix("disrupting via "))
            .unwrap_or_default()
            .to_lowercase();
        let reasons = [
            ("underutilized", "underutilized"),
            ("consolidation", "underutilized"),
            ("empt", "empty"),
            ("drift", "drifted"),
            ("expir", "expired"),
            ("unhealthy", "unhealthy"),
        ];
        let reason = reasons.into_iter().find(|(start, _)| said.starts_with(start));
        let leaving = Some((line.at, reason.map_or("disrupted", |(_, reason)| reason)));
        // Karpenter may give up a disruption and try again.
        self.disrupted(line, |claim| {
            if leaving > claim.leaving {
                (claim.leaving, claim.disrupting_pass) =
                    (leaving, line.text("reconcileID").map(Into::into));
            }
        });
    }

    fn add_failed_disruption(&mut self, line: &Line) {
        self.disrupted(line, |claim| claim.given_up = claim.given_up.max(Some(line.at)));
    }

    fn add_to_claim(&mut self, name: &str, line: &Line) {
        if !self.claims.contains_key(name) {
            self.claims.insert(name.into(), ClaimRecord::default());
        }
        let Some(claim) = self.claims.get_mut(name) else { return };
        for (slot, key) in [(&mut claim.node, "Node"), (&mut claim.pool, "NodePool")] {
            *slot = slot.take().or_else(|| line.name(key).map(Into::into));
        }
        match &*line.message {
            "created nodeclaim" if claim.created.is_none() => {
                (claim.created, claim.pass) =
                    (Some(line.at), line.text("reconcileID").map(Into::into));
                let names = ["controller", "logger"].into_iter().filter_map(|key| line.text(key));
                if !names.into_iter().any(|name| name.contains("disruption")) {
                    self.passes.of(line).claims.push((line.at, name.to_owned()));
                }
            }
            "launched nodeclaim" => {
                (claim.launched, claim.flavor) =
                    (Some(line.at), line.text("instance-type").map(Into::into))
            }
            "annotated nodeclaim" => drop(claim.draining.get_or_insert(line.at)),
            "deleted nodeclaim" => claim.deleted = Some(line.at),
            message => {
                claim.leaving =
                    claim.leaving.max(reason_for_leaving(message, line).map(|it| (line.at, it)))
            }
        }
    }

    /// Lists the claims that a disruption made in place of each that it took, where the log tells.
    pub(crate) fn replacements(&self) -> HashMap<String, Vec<String>> {
        let by_pass = self
            .claims
            .iter()
            .filter_map(|(name, claim)| Some((claim.pass.as_ref()?, name.to_string())));
        let by_pass = by_pass.into_group_map();
        let made = self.claims.iter().filter_map(|(name, claim)| {
            let made = by_pass.get(claim.disrupting_pass.as_ref()?);
            Some((name.to_string(), made.cloned().unwrap_or_default()))
        });
        made.collect()
    }
}

impl ClaimRecord {
    /// Draws what follows once every line is known, with what was said of its Node.
    fn conclude(&mut self, of_node: Option<Self>) {
        let of_node = of_node.unwrap_or_default();
        self.draining = self.draining.or(of_node.draining);
        self.given_up = self.given_up.max(of_node.given_up);
        self.leaving = self.leaving.or(of_node.leaving).filter(|(at, _)| Some(*at) > self.given_up);
        let life = self.created.zip(self.deleted).map(|(from, to)| to - from);
        let never_joined = self.launched.is_some() && self.node.is_none();
        if never_joined && life.is_some_and(|life| REGISTRATION_MILLIS.contains(&life)) {
            self.leaving = self.leaving.or(self.deleted.map(|at| (at, UNREGISTERED)));
        }
    }

    /// When it was made, or else launched.
    pub(crate) fn began(&self) -> Option<i64> {
        self.created.or(self.launched)
    }
}

const UNREGISTERED: &str = "still without a Node at the timeout for registration";

fn reason_for_leaving(message: &str, line: &Line) -> Option<&'static str> {
    match message {
        "deleting expired nodeclaim" => Some("expired"),
        "deleting unhealthy node" => Some("unhealthy"),
        "failed launching nodeclaim" => {
            line.text("error")?.contains("insufficient capacity").then_some("without capacity")
        }
        _ if message.starts_with("terminating due to") => Some("timed out"),
        _ if message.starts_with("garbage collecting nodeclaim") => Some("without an instance"),
        "initiating delete for capacity block expiration" => {
            Some("part of a capacity block that ended")
        }
        _ if message.starts_with("initiating delete from interruption") => {
            Some(match line.text("messageKind").as_deref() {
                Some("instance_terminated") => "terminated outside Karpenter",
                Some("instance_stopped") => "stopped outside Karpenter",
                Some("scheduled_change") => "due for maintenance",
                Some("instance_status" | "system_status" | "event_status") => "unhealthy",
                _ => "interrupted",
            })
        }
        _ => None,
    }
}

impl Line<'_> {
    /// What it tells of the claim that it names. None for routine.
    pub(crate) fn question(&self) -> Option<Question> {
        match &*self.message {
            "created nodeclaim" | "registered nodeclaim" | "initialized nodeclaim" => {
                Some(Question::Launch)
            }
            "launched nodeclaim" | "failed launching nodeclaim" => Some(Question::Flavor),
            "tainted node"
            | "annotated nodeclaim"
            | "deleted node"
            | "deleted nodeclaim"
            | "deleting nodeclaim" => Some(Question::Removal),
            "marking drifted" => Some(Question::Stay),
            message if reason_for_leaving(message, self).is_some() => Some(Question::Removal),
            _ if self.is_error()
                && self.text("error").is_some_and(|it| it.contains("launching nodeclaim")) =>
            {
                Some(Question::Flavor)
            }
            _ => self.is_error().then_some(Question::Stay),
        }
    }
}
