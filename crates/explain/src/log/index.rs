//! The little that is kept of a whole log: the life of each claim, and the commonest complaints.

use std::collections::HashMap;

use super::{Line, LogFile};
use crate::Error;
use crate::account::Question;

/// When there are more distinct pods or errors than this, those that were seen least are forgotten.
const MOST_TALLIED: usize = 20_000;
const LONGEST_COMPLAINT: usize = 600;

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
    /// By pod.
    pub unschedulable: Complaints,
    /// By message.
    pub errors: Complaints,
    pub span: Option<(i64, i64)>,
    /// What was amiss with the files.
    pub notes: Vec<String>,
    /// Disruptions that name a Node alone, whose claim another file may tell.
    by_node: HashMap<Box<str>, (i64, &'static str)>,
    /// The last pass that found pods, with those.
    batch: Option<(String, Vec<String>)>,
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
        for (name, claim) in &mut index.claims {
            let by_node = index.by_node.get(claim.node.as_ref().unwrap_or(name)).copied();
            claim.leaving = claim.leaving.or(by_node);
        }
        Ok(index)
    }

    fn add(&mut self, line: &Line) {
        let at = line.at;
        self.span = Some(self.span.map_or((at, at), |(first, last)| (first.min(at), last.max(at))));
        let error = || line.text("error").unwrap_or_default();
        match &*line.message {
            "found provisionable pod(s)" => {
                self.batch = line.text("reconcileID").map(|pass| (pass.into_owned(), line.pods()))
            }
            "could not schedule pod" => {
                line.pods().into_iter().for_each(|pod| self.unschedulable.add(pod, at, &error()))
            }
            _ if line.is_disruption() => self.add_disruption(line),
            message if line.is_error() => self.errors.add(message.to_owned(), at, &error()),
            _ => {}
        }
        if let Some(name) = line.name("NodeClaim") {
            self.add_to_claim(&name, line);
        }
    }

    fn add_disruption(&mut self, line: &Line) {
        let said = line.text("reason").or(line.text("command")).unwrap_or_default().to_lowercase();
        let reason =
            ["underutilized", "empty", "drifted"].into_iter().find(|it| said.starts_with(it));
        let leaving = (line.at, reason.unwrap_or("disrupted"));
        for name in line.disrupted() {
            match self.claims.get_mut(name.as_str()) {
                // Karpenter may give up a disruption and try again.
                Some(claim) => claim.leaving = claim.leaving.max(Some(leaving)),
                None => drop(self.by_node.insert(name.into(), leaving)),
            }
        }
    }

    fn add_to_claim(&mut self, name: &str, line: &Line) {
        if !self.claims.contains_key(name) {
            let leaving = self.by_node.remove(name);
            self.claims.insert(name.into(), ClaimRecord { leaving, ..ClaimRecord::default() });
        }
        let Some(claim) = self.claims.get_mut(name) else { return };
        for (slot, key) in [(&mut claim.node, "Node"), (&mut claim.pool, "NodePool")] {
            *slot = slot.take().or_else(|| line.name(key).map(Into::into));
        }
        match &*line.message {
            "created nodeclaim" if claim.created.is_none() => {
                (claim.created, claim.pass) =
                    (Some(line.at), line.text("reconcileID").map(Into::into));
                let batch = self.batch.take_if(|(pass, _)| claim.pass.as_deref() == Some(pass));
                batch
                    .into_iter()
                    .flat_map(|(_, pods)| pods)
                    .for_each(|pod| self.launched_for.add(pod, line.at, name));
            }
            "launched nodeclaim" => claim.flavor = line.text("instance-type").map(Into::into),
            "deleted nodeclaim" => claim.deleted = Some(line.at),
            message => {
                claim.leaving =
                    claim.leaving.max(reason_for_leaving(message, line).map(|it| (line.at, it)))
            }
        }
    }
}

fn reason_for_leaving(message: &str, line: &Line) -> Option<&'static str> {
    match message {
        "deleting expired nodeclaim" => Some("expired"),
        "deleting unhealthy node" => Some("unhealthy"),
        "failed launching nodeclaim" => {
            line.text("error")?.contains("insufficient capacity").then_some("without capacity")
        }
        _ if message.starts_with("terminating due to") => Some("timed out"),
        _ if message.starts_with("garbage collecting nodeclaim") => Some("without an instance"),
        _ if message.starts_with("initiating delete from interruption") => Some("interrupted"),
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
            "tainted node" | "deleted node" | "deleted nodeclaim" | "deleting nodeclaim" => {
                Some(Question::Removal)
            }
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
