//! What the journal keeps of each kind of object.

use churnlab_catalog::Figures;
use churnlab_cloud::{LAYOUT_ANNOTATION, workload_of};
use churnlab_journal::{
    ClaimState, ConditionState, JobEnd, KubernetesEvent, NodeState, PodPhase, PodState, PoolState,
};
use churnlab_k8s::karpenter::{DO_NOT_DISRUPT, NodeClaim, NodePool, StatusCondition};
use churnlab_k8s::labels::{FLAVOR, HOSTNAME, POOL};
use churnlab_k8s::{pod_requests, resources_from_api};
use churnlab_plan::Taint;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{self as core, Node, Pod, PodCondition};
use kube::ResourceExt;

pub(crate) fn claim(claim: &NodeClaim) -> ClaimState {
    let NodeClaim { spec, status, .. } = claim;
    let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
    let condition = |StatusCondition { name, status, reason, message }| {
        (name, ConditionState { status, reason, message })
    };
    ClaimState {
        name: claim.name_any(),
        pool: claim.labels().get(POOL).cloned().unwrap_or_default(),
        instance: given(&status.provider_id),
        node: given(&status.node_name),
        flavor: claim.labels().get(FLAVOR).cloned(),
        requests: resources_from_api(Some(&spec.resources.requests)),
        status: Figures {
            capacity: resources_from_api(Some(&status.capacity)),
            allocatable: resources_from_api(Some(&status.allocatable)),
        },
        conditions: status.conditions.iter().cloned().map(condition).collect(),
        expire_after_seconds: spec.lifetime().map(|duration| duration.as_secs_f64()),
        deleting: claim.metadata.deletion_timestamp.is_some(),
        initial: claim.annotations().contains_key(LAYOUT_ANNOTATION),
    }
}

pub(crate) fn pool(pool: &NodePool) -> PoolState {
    PoolState {
        name: pool.name_any(),
        ready: pool.condition("Ready", "True").is_some(),
        limits: resources_from_api(Some(&pool.spec.limits)),
        reported: resources_from_api(Some(&pool.status.resources)),
    }
}

pub(crate) fn node(node: &Node) -> NodeState {
    let (spec, status) = (node.spec.as_ref(), node.status.as_ref());
    let taints = spec.and_then(|spec| spec.taints.clone()).unwrap_or_default();
    let mut conditions = status.into_iter().flat_map(|status| status.conditions.iter().flatten());
    NodeState {
        name: node.name_any(),
        instance: spec.and_then(|spec| spec.provider_id.clone()),
        labels: node.labels().clone(),
        status: Figures {
            capacity: resources_from_api(status.and_then(|status| status.capacity.as_ref())),
            allocatable: resources_from_api(status.and_then(|status| status.allocatable.as_ref())),
        },
        ready: conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True"),
        taints: taints
            .into_iter()
            .map(|taint| Taint { key: taint.key, value: taint.value, effect: taint.effect })
            .collect(),
        deleting: node.metadata.deletion_timestamp.is_some(),
        protected: node.annotations().get(DO_NOT_DISRUPT).is_some_and(|it| it == "true"),
    }
}

fn pod_condition<'a>(pod: &'a Pod, kind: &str, status: &str) -> Option<&'a PodCondition> {
    let conditions = pod.status.as_ref()?.conditions.as_ref()?;
    conditions.iter().find(|condition| condition.type_ == kind && condition.status == status)
}

/// Only its first form shows whether a pod was created with `nodeName`, so that is carried over from `earlier`.
pub(crate) fn pod(pod: &Pod, earlier: Option<&PodState>) -> PodState {
    let (spec, status) = (pod.spec.as_ref(), pod.status.as_ref());
    let node = spec.and_then(|spec| spec.node_name.clone());
    let selects_host = spec
        .and_then(|spec| spec.node_selector.as_ref())
        .is_some_and(|by| by.contains_key(HOSTNAME));
    let phase = match status.and_then(|status| status.phase.as_deref()) {
        Some("Running") => PodPhase::Running,
        Some("Succeeded") => PodPhase::Succeeded,
        Some("Failed") => PodPhase::Failed,
        _ => PodPhase::Pending,
    };
    PodState {
        uid: pod.uid().unwrap_or_default(),
        namespace: pod.namespace().unwrap_or_default(),
        name: pod.name_any(),
        owner: workload_of(pod),
        requests: spec.map(pod_requests).unwrap_or_default(),
        pinned: earlier.map_or(selects_host || node.is_some(), |earlier| earlier.pinned),
        node,
        phase,
        reason: status.and_then(|status| status.reason.clone()),
        unschedulable: pod_condition(pod, "PodScheduled", "False")
            .and_then(|condition| condition.message.clone()),
        disruption: pod_condition(pod, "DisruptionTarget", "True")
            .and_then(|condition| condition.reason.clone()),
        deleting: pod.metadata.deletion_timestamp.is_some(),
        unready: phase == PodPhase::Running && pod_condition(pod, "Ready", "True").is_none(),
        shape: None,
    }
}

pub(crate) fn job_end(job: &Job) -> Option<JobEnd> {
    let conditions = job.status.as_ref()?.conditions.as_ref()?;
    let end = conditions
        .iter()
        .find(|it| it.status == "True" && ["Complete", "Failed"].contains(&it.type_.as_str()))?;
    Some(JobEnd {
        namespace: job.namespace().unwrap_or_default(),
        name: job.name_any(),
        failure: (end.type_ == "Failed").then(|| end.reason.clone().unwrap_or_default()),
    })
}

pub(crate) fn event(event: &core::Event) -> KubernetesEvent {
    let about = &event.involved_object;
    KubernetesEvent {
        kind: about.kind.clone().unwrap_or_default(),
        namespace: about.namespace.clone(),
        name: about.name.clone().unwrap_or_default(),
        reason: event.reason.clone().unwrap_or_default(),
        message: event.message.clone().unwrap_or_default(),
        warning: event.type_.as_deref() == Some("Warning"),
    }
}
