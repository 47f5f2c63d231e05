//! Which of a scenario's pod rules governs a pod.

use std::sync::atomic::{AtomicBool, Ordering};

use churnlab_journal::Owner;
use churnlab_k8s::parse_duration;
use churnlab_plan::{PodBehaviour, PodLife, PodRule, RUNS_FOR};
use k8s_openapi::api::core::v1::Pod;

pub(crate) struct PodRules {
    default: PodBehaviour,
    /// Each with whether it has governed a pod.
    rules: Vec<(PodRule, AtomicBool)>,
}

impl PodRules {
    pub(crate) fn new(life: &PodLife) -> Self {
        let rules = life.rules.iter().map(|rule| (rule.clone(), AtomicBool::new(false)));
        Self { default: life.default.clone(), rules: rules.collect() }
    }

    /// A pod counts for its rule even if it never gets a node.
    pub(crate) fn see(&self, pod: &Pod) {
        if let Some((_, used)) = self.first_match(pod) {
            used.store(true, Ordering::Relaxed);
        }
    }

    pub(crate) fn unused(&self) -> impl Iterator<Item = String> {
        let unused = self.rules.iter().filter(|(_, used)| !used.load(Ordering::Relaxed));
        unused.map(|(rule, _)| format!("{}: this pod rule governed no pod", rule.origin))
    }

    /// Says for each rule whether it has governed a pod.
    pub(crate) fn usage(&self) -> Vec<bool> {
        self.rules.iter().map(|(_, used)| used.load(Ordering::Relaxed)).collect()
    }

    pub(crate) fn restore(&self, usage: &[bool]) {
        for ((_, used), was_used) in self.rules.iter().zip(usage) {
            used.store(*was_used, Ordering::Relaxed);
        }
    }

    pub(super) fn behaviour_of(&self, pod: &Pod) -> PodBehaviour {
        let chosen = self.first_match(pod).map_or(&self.default, |(rule, _)| &rule.behaviour);
        let policy = pod.spec.as_ref().and_then(|spec| spec.restart_policy.as_deref());
        let can_finish = matches!(policy, Some("Never" | "OnFailure"));
        let own = pod.metadata.annotations.as_ref().and_then(|all| all.get(RUNS_FOR));
        let run = own.and_then(|text| parse_duration(text).ok()).or(chosen.run);
        PodBehaviour { run: run.filter(|_| can_finish), ..chosen.clone() }
    }

    fn first_match(&self, pod: &Pod) -> Option<&(PodRule, AtomicBool)> {
        self.rules.iter().find(|(rule, _)| matches(rule, pod))
    }
}

fn matches(rule: &PodRule, pod: &Pod) -> bool {
    let namespace = pod.metadata.namespace.as_deref().unwrap_or_default();
    let itself = ("Pod", pod.metadata.name.as_deref().unwrap_or_default());
    let mut names = owner(pod).into_iter().chain(cron_job(pod)).chain([itself]);
    let label = |key| pod.metadata.labels.as_ref()?.get(key);
    rule.of.as_ref().is_none_or(|of| names.any(|(kind, name)| of.matches(kind, namespace, name)))
        && rule.labels.iter().all(|(key, value)| label(key) == Some(value))
}

/// The workload that a pod belongs to. A ReplicaSet is traced to its Deployment.
pub fn workload_of(pod: &Pod) -> Option<Owner> {
    owner(pod).map(|(kind, name)| Owner::new(kind, name))
}

fn owner(pod: &Pod) -> Option<(&str, &str)> {
    let owners = pod.metadata.owner_references.as_ref()?;
    let owner = owners.iter().find(|owner| owner.controller == Some(true)).or(owners.first())?;
    let hash = pod.metadata.labels.as_ref().and_then(|labels| labels.get("pod-template-hash"));
    let deployment = hash
        .filter(|_| owner.kind == "ReplicaSet")
        .and_then(|hash| owner.name.strip_suffix(hash)?.strip_suffix('-'));
    Some(deployment.map_or((&owner.kind, &owner.name), |name| ("Deployment", name)))
}

/// A CronJob names each Job after itself and the minute since 1970 for which it was scheduled.
fn cron_job(pod: &Pod) -> Option<(&str, &str)> {
    let (name, minute) = owner(pod).filter(|(kind, _)| *kind == "Job")?.1.rsplit_once('-')?;
    (minute.len() >= 8 && minute.parse::<u64>().is_ok()).then_some(("CronJob", name))
}
