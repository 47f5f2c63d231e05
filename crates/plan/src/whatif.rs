//! A question about changes to a scenario: what is asked, and the timeline that answers it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Doubt, KarpenterPlan, Provider, Scenario};

/// The variant without a change.
pub const TODAY: &str = "today";
/// The phase from the change until the cluster has settled again.
pub const ROLLOUT: &str = "rollout";
/// The phase that is measured.
pub const STEADY: &str = "steady";
/// The phase in which the cluster settles once more, if there was load.
pub const AFTER: &str = "after";
/// The phase of the troubles that `--drill` asks for.
pub const DRILL: &str = "drill";
/// The last phase of a change that adds spot, in which one node is interrupted. It is shown, and not judged.
pub const INTERRUPTION: &str = "interruption";

/// An import's annotation on a workload: what admission added to its pod's `spec`, as JSON pointers with spaces between.
pub const ADMITTED: &str = "churnlab/admitted";

/// An import's annotation on a template. It differs if the whole templates did, so that a new image still replaces pods.
pub const TEMPLATE_MARK: &str = "churnlab/template";

/// The label of the pods of CronJobs, by which a rule lets them finish.
pub const PERIODIC: &str = "churnlab/periodic";
/// How long a pod of a Job is taken to run. That is within the shortest period that a schedule can have.
pub const USUAL_JOB: Duration = Duration::from_secs(30);

/// A scenario's `untested`: by object, and then by path, the mark of each thing that an import left out.
pub type LeftOut = BTreeMap<String, BTreeMap<String, String>>;

const LOST_CLAIM: &str = "claimName=";

/// The path in [`LeftOut`] of a volume that a workload lost, as the import lacks its claim.
pub fn lost_claim(name: &str) -> String {
    format!("{LOST_CLAIM}{name}")
}

pub fn is_lost_claim(path: &str) -> bool {
    path.starts_with(LOST_CLAIM)
}

/// What an import makes of Karpenter's Deployment.
#[derive(Debug, Clone, PartialEq)]
pub struct KarpenterReading {
    /// As the import's plan has it, but for the gates that an import infers from other objects.
    pub plan: KarpenterPlan,
    /// The image's own release, for which that of `plan` is the nearest. None if the image names none.
    pub tag: Option<semver::Version>,
    /// `cloud.vmMemoryOverheadPercent`, if it is not the usual one. For the AWS provider's own code it is also among the settings.
    pub vm_overhead: Option<f64>,
    /// A sentence for each option that bears on decisions and is not applied. An import lists the same among its unknowns.
    pub unapplied: Vec<String>,
}

/// How an import reads objects, so that those of a change can be read in the same way.
#[derive(Debug, Clone, Copy)]
pub struct Importer {
    /// An object as an import would have kept it, for a scenario that is `abridged`. None keeps all of it.
    pub abridge: fn(&Value) -> Option<Value>,
    /// None unless the object is Karpenter's own Deployment.
    pub karpenter_of: fn(&Value, Provider) -> Option<KarpenterReading>,
}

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
pub struct Replay {
    pub input: Input,
    /// The resource whose use it holds, for a file that does not say so.
    pub resource: Option<&'static str>,
}

/// A trouble that today and each change go through.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames, strum::Display,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Drill {
    ZoneOutage,
    SpotSweep,
}

#[derive(Debug, Clone)]
pub struct Question {
    /// The scenario's variant that stands for today. None takes the first.
    pub variant: Option<String>,
    pub changes: Vec<Change>,
    /// The recordings that replace the scenario's own load.
    pub replay: Vec<Replay>,
    pub drills: Vec<Drill>,
    /// The least that is measured. None takes the length of the load, or else as long as the answer needs.
    pub measured: Option<Duration>,
    /// The manifests as they were before each change. What a change lacks of these is deleted.
    pub base: Option<Vec<Input>>,
    /// For the objects of a change and its base that name none.
    pub namespace: Option<String>,
    pub importer: Importer,
}

/// The scenario that answers a question. Its first variant is [`TODAY`].
#[derive(Debug, Clone)]
pub struct Experiment {
    pub scenario: Scenario,
    /// How long after time zero the load must begin, if it belongs to a time of day.
    pub load_at: Option<Duration>,
    /// The variants that change no field which the lab honours, and so at most replace pods or nodes by their like.
    pub plain_rollouts: BTreeSet<String>,
    /// The variants that apply or delete a Job or a CronJob.
    pub changed_jobs: BTreeSet<String>,
    /// The changes that have no plan, by name.
    pub unchanged: BTreeMap<String, Unchanged>,
}

/// A change that leaves every object of the lab's cluster as it is, and so needs no run.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Unchanged {
    pub doubts: Vec<Doubt>,
    pub notices: Vec<String>,
}
