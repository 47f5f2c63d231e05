//! What the journal keeps of a scenario's steps. Rules read the verbs and the kinds, and people read the text.

mod upgrade;

use std::collections::BTreeSet;

use churnlab_plan::{Action, Condition, ObjectRef};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "upgrade::StoredStep")]
pub struct Step {
    pub text: String,
    pub verb: StepVerb,
    /// The kinds of the objects that it changes. An old journal may not say them all, and then this is None.
    pub kinds: Option<BTreeSet<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StepVerb {
    Apply,
    Patch,
    Scale,
    Delete,
    Pin,
    Fault,
    Cloud,
    /// Karpenter is started anew, perhaps as another release.
    Restart,
    /// The step only waits, checks or marks a moment.
    Passive,
}

impl Step {
    pub fn of(action: &Action) -> Self {
        let facts = action.facts();
        let kinds = (facts.manifests.iter().map(|manifest| manifest.kind()))
            .chain(facts.targets.map(|targets| targets.kind.as_str()))
            .chain(facts.scale.map(|(target, _)| target.kind.as_str()));
        let kinds = Some(kinds.map(str::to_owned).collect());
        Self { text: action.describe(), verb: StepVerb::of(action), kinds }
    }

    /// An autoscaler has given a workload another number of replicas.
    pub fn rescaling(workload: &ObjectRef, replicas: u64) -> Self {
        let text = format!("autoscale {workload} to {replicas}");
        Self { text, verb: StepVerb::Scale, kinds: Some([workload.kind.clone()].into()) }
    }

    /// Makes one entry stand for this step and for others with the same verb.
    pub fn with_others<'a>(mut self, others: impl ExactSizeIterator<Item = &'a Action>) -> Self {
        self.text = format!("{}, and {} others", self.text, others.len());
        if let Some(kinds) = &mut self.kinds {
            kinds.extend(others.filter_map(|action| Self::of(action).kinds).flatten());
        }
        self
    }

    /// Whether it changes the cluster or the cloud.
    pub fn changes_something(&self) -> bool {
        !matches!(self.verb, StepVerb::Restart | StepVerb::Passive)
    }
}

impl StepVerb {
    fn of(action: &Action) -> Self {
        match action {
            Action::Apply(_) => Self::Apply,
            Action::Patch { .. } => Self::Patch,
            Action::Scale { .. } => Self::Scale,
            Action::Delete { .. } => Self::Delete,
            Action::Pin(_) => Self::Pin,
            Action::Fault(_) => Self::Fault,
            Action::Cloud(_) => Self::Cloud,
            Action::Restart { .. } | Action::Upgrade { .. } => Self::Restart,
            // Only the rescaling that may follow changes the cluster.
            Action::Load(_)
            | Action::Wait(_)
            | Action::Expect(_)
            | Action::Until { .. }
            | Action::Always { .. }
            | Action::Never { .. }
            | Action::Settle { .. }
            | Action::SettleNodes { .. }
            | Action::Repeat(_)
            | Action::Phase(_)
            | Action::MeasureChurn => Self::Passive,
        }
    }
}

/// The outcome of a step that judges.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "upgrade::StoredCheck")]
pub struct Check {
    /// The step's key and its place for people to read, such as `until (loop.yaml:31)`.
    pub step: String,
    pub verb: CheckVerb,
    pub held: bool,
    /// What went wrong as a whole, such as a timeout.
    pub detail: Option<String>,
    /// The conditions, as last seen.
    pub readings: Vec<Reading>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckVerb {
    Expect,
    Until,
    Always,
    Never,
    Settle,
}

impl CheckVerb {
    /// A scenario writes the step with this key.
    pub fn key(self) -> &'static str {
        match self {
            Self::Expect => "expect",
            Self::Until => "until",
            Self::Always => "always",
            Self::Never => "never",
            Self::Settle => "settle",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub condition: Condition,
    pub observed: f64,
}
