//! What is remembered of each object over a run. Times are the journal's milliseconds.

use churnlab_k8s::{Quantity, Resources};
use churnlab_plan::REPLAYED;

use crate::{ClaimState, Instance, JobEnd, NodeState, Owner, PodPhase, PodState, RemovalCause};

pub const REMOVAL_REASONS: [&str; 8] = [
    "empty",
    "underutilized",
    "drifted",
    "unhealthy",
    "expired",
    "interrupted",
    "unregistered",
    "other",
];

/// The shortest wait for a Node that counts as a stall.
pub const JOIN_MILLIS: u64 = 150_000;

/// Creation timestamps are cut to whole seconds, and the watch delivers a claim a little late.
const EXPIRY_SLACK_SECONDS: f64 = 3.0;

#[derive(Debug, Clone)]
pub struct Machine {
    pub instance: Instance,
    pub launched: u64,
    pub removed: Option<(u64, RemovalCause)>,
}

impl Machine {
    /// What it truly counts for against its pool's limits.
    pub fn footprint(&self) -> Resources {
        let mut footprint = self.instance.actual.capacity.clone();
        footprint.insert("nodes".to_owned(), Quantity::from_units(1));
        footprint
    }

    pub fn object(&self) -> String {
        format!("NodeClaim/{}", self.instance.claim)
    }

    pub fn removed_at(&self) -> Option<u64> {
        self.removed.map(|(at, _)| at)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Claim {
    pub state: ClaimState,
    pub created: u64,
    pub registered: Option<u64>,
    pub initialized: Option<u64>,
    /// When Karpenter chose it for disruption. Forgotten if Karpenter changes its mind.
    pub disrupted: Option<(u64, String)>,
    /// When it was first marked as drifted, and the reason given.
    pub drifted: Option<(u64, String)>,
    /// When its `Consolidatable` condition last came or went.
    pub consolidatable_changed: u64,
    pub deleting: Option<u64>,
    /// When Karpenter asked the cloud to end its instance.
    pub terminating: Option<u64>,
    pub gone: Option<u64>,
}

impl Claim {
    pub fn is(&self, condition: &str) -> bool {
        self.state.conditions.get(condition).is_some_and(|found| found.status == "True")
    }

    pub fn is_booting(&self) -> bool {
        self.initialized.or(self.deleting).is_none()
    }

    pub fn object(&self) -> String {
        format!("NodeClaim/{}", self.state.name)
    }

    pub(super) fn update(&mut self, at: u64, state: &ClaimState) {
        let holds = |name| state.conditions.get(name).filter(|found| found.status == "True");
        if holds("Registered").is_some() {
            self.registered.get_or_insert(at);
        }
        if holds("Initialized").is_some() {
            self.initialized.get_or_insert(at);
        }
        if holds("InstanceTerminating").is_some() {
            self.terminating.get_or_insert(at);
        }
        if let Some(condition) = holds("Drifted") {
            self.drifted.get_or_insert_with(|| (at, condition.reason.clone()));
        }
        if holds("Consolidatable").is_some() != self.is("Consolidatable") {
            self.consolidatable_changed = at;
        }
        match holds("DisruptionReason") {
            Some(condition) => {
                let since = self.disrupted.as_ref().map_or(at, |(since, _)| *since);
                self.disrupted = Some((since, condition.reason.to_lowercase()));
            }
            None if !state.deleting => self.disrupted = None,
            None => {}
        }
        if state.deleting {
            self.deleting.get_or_insert(at);
        }
        self.state = state.clone();
    }

    /// When it set out on its way to removal.
    pub fn leaving(&self) -> Option<u64> {
        self.disrupted.as_ref().map(|(at, _)| *at).or(self.deleting)
    }

    pub(crate) fn had_expired(&self, at: u64) -> bool {
        let age = seconds(at.saturating_sub(self.created));
        self.state.expire_after_seconds.is_some_and(|limit| age + EXPIRY_SLACK_SECONDS >= limit)
    }
}

impl JobEnd {
    pub fn object(&self) -> String {
        format!("Job/{}/{}", self.namespace, self.name)
    }
}

/// This record is made by whichever is seen first: the Node, or a pod that runs on it.
#[derive(Debug, Clone, Default)]
pub struct Node {
    pub state: NodeState,
    pub joined: Option<u64>,
    /// When it first reported Ready.
    pub ready: Option<u64>,
    /// When a workload pod first reached Running here.
    pub used: Option<u64>,
    /// When it ceased to be Ready.
    pub failures: Vec<u64>,
    /// The Node has had `do-not-disrupt` without a break since this moment.
    pub protected_since: Option<u64>,
    pub gone: Option<u64>,
}

#[derive(Debug, Clone, Default)]
pub struct Pod {
    pub state: PodState,
    pub created: u64,
    /// The pod has had its present shape since this moment.
    pub shaped: u64,
    pub bound: Option<u64>,
    pub started: Option<u64>,
    pub finished: Option<u64>,
    pub evicted: Option<u64>,
    pub preempted: Option<u64>,
    pub rejected: Option<u64>,
    pub deleting: Option<u64>,
    pub gone: Option<u64>,
    /// When it became Ready and when it ceased to be, in turn.
    pub readiness: Vec<u64>,
}

impl Pod {
    pub(super) fn update(&mut self, at: u64, state: &PodState) {
        let reason = state.reason.as_deref().unwrap_or_default();
        let disruption = state.disruption.as_deref().unwrap_or_default();
        let refused = reason.starts_with("OutOf")
            || reason.starts_with("PodOS")
            || matches!(
                reason,
                "UnexpectedAdmissionError" | "NodeAffinity" | "NodePorts" | "TaintToleration"
            );
        // A pod that the kubelet ends after its deletion is Succeeded without ever having run.
        let ran = state.phase == PodPhase::Running
            || state.phase == PodPhase::Succeeded && !state.deleting;
        let marks = [
            (&mut self.bound, state.node.is_some()),
            (&mut self.started, ran),
            (&mut self.deleting, state.deleting),
            (&mut self.finished, matches!(state.phase, PodPhase::Succeeded | PodPhase::Failed)),
            (
                &mut self.evicted,
                matches!(disruption, "EvictionByEvictionAPI" | "DeletionByTaintManager"),
            ),
            (&mut self.preempted, disruption == "PreemptionByScheduler" || reason == "Preempting"),
            (&mut self.rejected, state.phase == PodPhase::Failed && refused),
        ];
        for (mark, reached) in marks {
            if reached {
                mark.get_or_insert(at);
            }
        }
        if state.shape != self.state.shape {
            self.shaped = at;
        }
        let is_ready = state.phase == PodPhase::Running && !state.unready && !state.deleting;
        if is_ready != (self.readiness.len() % 2 == 1) {
            self.readiness.push(at);
        }
        self.state = state.clone();
    }

    pub fn object(&self) -> String {
        format!("Pod/{}/{}", self.state.namespace, self.state.name)
    }

    /// Names the pod's workload as `Kind/namespace/name`.
    pub fn owner_object(&self) -> Option<String> {
        let Owner { kind, name } = self.state.owner.as_ref()?;
        Some(format!("{kind}/{}/{name}", self.state.namespace))
    }

    /// The pod had no node when the claim was made.
    pub fn was_waiting_for(&self, claim: &Claim) -> bool {
        self.created <= claim.created
            && self.bound.or(self.gone).is_none_or(|at| at > claim.created)
            && self.is_workload()
    }

    /// When it began to leave, or left without notice.
    pub fn leaving(&self) -> Option<u64> {
        self.deleting.into_iter().chain(self.ended()).min()
    }

    pub fn is_workload(&self) -> bool {
        !self.is_owned_by("DaemonSet")
    }

    pub fn is_of_job(&self) -> bool {
        self.is_owned_by("Job")
    }

    fn is_owned_by(&self, kind: &str) -> bool {
        self.state.owner.as_ref().is_some_and(|owner| owner.kind == kind)
    }

    /// Names the pod's workload, or else the pod, by a [`lasting_name`].
    pub fn lasting_owner(&self) -> String {
        lasting_name(self.owner_object().unwrap_or_else(|| self.object()))
    }

    pub fn is_pending(&self) -> bool {
        self.is_workload() && self.gone.is_none() && self.state.phase == PodPhase::Pending
    }

    /// Gives the name of the pod's workload, or a bare pod's own.
    pub fn workload(&self) -> &str {
        self.state.owner.as_ref().map_or(&self.state.name, |owner| &owner.name)
    }

    /// Tells its workload from every other, by namespace, kind and name. A bare pod is a workload of its own.
    pub fn workload_key(&self) -> (&str, &str, &str) {
        let kind = self.state.owner.as_ref().map_or("Pod", |owner| &owner.kind);
        (&self.state.namespace, kind, self.workload())
    }

    /// When it stopped taking room on its node.
    pub fn ended(&self) -> Option<u64> {
        self.finished.or(self.gone)
    }

    /// When it stopped waiting to run, for whatever reason.
    pub fn waited_until(&self) -> Option<u64> {
        self.started.or(self.finished).or(self.gone)
    }
}

/// A `Kind/namespace/name` that is the same in every run. A CronJob's Jobs are named after their minute, and replayed Jobs count as one workload.
pub fn lasting_name(object: String) -> String {
    if let Some((template, number)) = object.rsplit_once(REPLAYED)
        && template.starts_with("Job/")
        && number.parse::<u32>().is_ok()
    {
        return format!("{template}{REPLAYED}");
    }
    let is_minute = |text: &str| text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit());
    match object.rsplit_once('-') {
        Some((job, minute)) if job.starts_with("Job/") && is_minute(minute) => format!("Cron{job}"),
        _ => object,
    }
}

pub fn seconds(millis: u64) -> f64 {
    millis as f64 / 1000.0
}

/// How long a wait must be to count as a stall: twice the slowest success, if that is more than `least`.
pub fn patience(least: u64, successes: impl Iterator<Item = u64>) -> u64 {
    successes.map(|took| 2 * took).fold(least, u64::max)
}

/// To a millionth, which hides the noise of floating-point sums.
pub fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}
