//! A question about changes to a scenario: what is asked, and the timeline that answers it.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use crate::Scenario;

/// The variant without a change.
pub const TODAY: &str = "today";
/// The phase from the change until the cluster has settled again.
pub const ROLLOUT: &str = "rollout";
/// The phase that is measured.
pub const STEADY: &str = "steady";
/// The phase in which the cluster settles once more, if there was load.
pub const AFTER: &str = "after";

/// The origin of the step that waits for the rollout to end.
pub const AFTER_THE_CHANGE: &str = "after the change";

/// An import's annotation on a workload: what admission added to its pod's `spec`, as JSON pointers with spaces between.
pub const ADMITTED: &str = "churnlab/admitted";

/// A file that the command line named, which may have been a pipe.
#[derive(Debug, Clone)]
pub struct Input {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Clone)]
pub struct Change {
    /// Of its variant.
    pub name: String,
    pub edit: Edit,
}

#[derive(Debug, Clone)]
pub enum Edit {
    Manifests(Vec<Input>),
    /// To this release of Karpenter.
    Upgrade(String),
}

#[derive(Debug, Clone)]
pub struct Question {
    /// The scenario's variant that stands for today. None takes the first.
    pub variant: Option<String>,
    pub changes: Vec<Change>,
    /// A recording that replaces the scenario's own load.
    pub replay: Option<Input>,
    /// The least that is measured. None takes the length of the load, or else an hour.
    pub measured: Option<Duration>,
    /// An object as an import would have kept it, for a scenario that is `abridged`. None keeps all of it.
    pub abridge: fn(&Value) -> Option<Value>,
}

/// The scenario that answers a question. Its first variant is [`TODAY`].
#[derive(Debug, Clone)]
pub struct Experiment {
    pub scenario: Scenario,
    /// How long after time zero the load must begin, if it belongs to a time of day.
    pub load_at: Option<Duration>,
}
