//! What the probes found, in words and as JSON.

use churnlab_plan::Scenario;
use churnlab_results::Summary;
use churnlab_toolchain::{KarpenterSource, Version};
use serde::Serialize;
use serde_json::json;

use crate::output;
use crate::status::Status;
use churnlab_explore::bisect::{self as search, Change, State};

/// What one release said.
#[derive(Serialize)]
pub(super) struct Probe {
    #[serde(skip)]
    index: usize,
    pub(super) karpenter: String,
    /// None if the release was skipped.
    pub(super) reproduced: Option<bool>,
    /// Why it was.
    pub(super) skipped: Option<String>,
    directory: Option<String>,
}

impl Probe {
    pub(super) fn new(index: usize, source: &KarpenterSource) -> Self {
        let karpenter = source.to_string();
        Self { index, karpenter, reproduced: None, skipped: None, directory: None }
    }

    pub(super) fn read(&mut self, summary: &Summary) {
        let runs = || summary.variants.iter().flat_map(|variant| &variant.runs);
        self.directory = Some(summary.directory.clone());
        self.reproduced = runs().filter_map(|run| run.reproduced).max();
        if self.reproduced.is_none() {
            let why = runs().find_map(|run| run.invalid.first());
            let why = why.map_or("it ended before the symptom was checked", String::as_str);
            self.skipped = Some(format!("the run is invalid: {why}"));
        }
    }

    pub(super) fn words(&self) -> String {
        match self.reproduced {
            Some(present) => format!("symptom {}", presence(present)),
            None => format!("skipped: {}", self.skipped.as_deref().unwrap_or_default()),
        }
    }
}

fn presence(present: bool) -> &'static str {
    if present { "present" } else { "absent" }
}

fn direction(change: &Change) -> &'static str {
    if change.appears { "appears" } else { "disappears" }
}

pub(super) struct Answer {
    pub(super) releases: Vec<Version>,
    pub(super) states: Vec<State>,
    /// In the order that they were made.
    pub(super) probes: Vec<Probe>,
}

impl Answer {
    fn name(&self, index: usize) -> String {
        format!("v{}", self.releases[index])
    }

    fn skipped_within(&self, change: &Change) -> Vec<String> {
        (change.before + 1..change.after).map(|index| self.name(index)).collect()
    }

    pub(super) fn status(&self) -> Status {
        if search::known(&self.states).len() < 2 {
            Status::LabFailed
        } else if search::changes(&self.states).is_empty() {
            Status::Failed
        } else {
            Status::Passed
        }
    }

    pub(super) fn json(&self, scenario: &Scenario) -> serde_json::Value {
        let describe = |change: &Change| {
            json!({
                "change": direction(change),
                "before": self.name(change.before),
                "after": self.name(change.after),
                "skipped": self.skipped_within(change),
            })
        };
        let changes = Vec::from_iter(search::changes(&self.states).iter().map(describe));
        let first = |key: &str| changes.first().map(|change| &change[key]);
        json!({
            "scenario": scenario.identity.name,
            "variant": scenario.plans[0].variant,
            "change": first("change"),
            "before": first("before"),
            "after": first("after"),
            "changes": changes,
            "probes": self.probes,
        })
    }

    pub(super) fn print(&self) -> anyhow::Result<()> {
        let mut probes = Vec::from_iter(&self.probes);
        probes.sort_by_key(|probe| probe.index);
        let rows = probes.iter().map(|probe| [probe.karpenter.clone(), probe.words()]);
        output::print_columns(&Vec::from_iter(rows))?;
        let changes = search::changes(&self.states);
        let mut lines = Vec::from_iter(changes.iter().map(|change| self.sentence(change)));
        if lines.is_empty() {
            lines.push(self.no_change());
        }
        output::print(&format!("\n{}\n", lines.join("\n")))
    }

    fn sentence(&self, change: &Change) -> String {
        let (before, after) = (self.name(change.before), self.name(change.after));
        let (direction, skipped) = (direction(change), self.skipped_within(change));
        if skipped.is_empty() {
            format!("The symptom {direction} in {after}, the release after {before}.")
        } else {
            let skipped = skipped.join(", ");
            format!("The symptom {direction} after {before} and by {after}. Skipped: {skipped}.")
        }
    }

    fn no_change(&self) -> String {
        let [(oldest, present), .., (newest, _)] = search::known(&self.states)[..] else {
            return "Fewer than two releases could be tried, so nothing can be said.".to_owned();
        };
        let (presence, oldest, newest) = (presence(present), self.name(oldest), self.name(newest));
        if self.states.contains(&State::Untried) {
            format!(
                "The symptom is {presence} in both {oldest} and {newest}; --all tries those between."
            )
        } else {
            format!("The symptom is {presence} in every release tried, from {oldest} to {newest}.")
        }
    }
}
