//! A broken lab and a cured bug both launch no nodes. These checks tell them apart.

use churnlab_cluster::{CANARY_LABEL, Poll, wait_for};
use churnlab_diagnosis::findings::pods_refused::has_refused_pods;
use churnlab_k8s::karpenter::POOL_HASH;
use churnlab_k8s::kinds::{KINDS, pods_at_once};
use churnlab_plan::Profile;
use churnlab_plan::node_class::DEFAULT_NAME;
use churnlab_results::tries_a_change;
use futures::future::try_join_all;
use serde_json::{Value, json};

use crate::api::{Found, LAB, every, own};
use crate::lab::Lab;
use crate::recorder::Seen;
use crate::{CANARY_PREFIX, Error};

const KARPENTER: &str = "Karpenter";

/// One object for each component to act on. None can buy a node: Karpenter launches nothing for a DaemonSet's pod, and the
/// pool has no room.
fn canaries(name: &str, provider: &Profile) -> [Value; 3] {
    // A provider's own class would make calls to its cloud, so the pool then names one that does not exist.
    let class =
        provider.class_reference(if provider.has_own_node_class() { name } else { DEFAULT_NAME });
    let labels = json!({CANARY_LABEL: "true"});
    let taints = json!([{"key": CANARY_LABEL, "effect": "NoSchedule"}]);
    [
        json!({
            "apiVersion": "v1", "kind": "Node",
            "metadata": {"name": name, "labels": labels, "annotations": {"kwok.x-k8s.io/node": "fake"}},
            "spec": {"taints": taints},
        }),
        json!({
            "apiVersion": "apps/v1", "kind": "DaemonSet",
            "metadata": {"name": name, "namespace": "kube-public"},
            "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": {
                "nodeSelector": labels,
                "tolerations": [{"operator": "Exists"}],
                "containers": [{"name": "canary", "image": "pause"}],
            }}},
        }),
        json!({
            "apiVersion": "karpenter.sh/v1", "kind": "NodePool",
            "metadata": {"name": name},
            "spec": {"limits": {"cpu": 0}, "template": {"spec": {"nodeClassRef": class, "requirements": [], "taints": taints}}},
        }),
    ]
}

/// The first component that has not yet acted on its canary.
fn silent_component(seen: &Seen, name: &str) -> Option<&'static str> {
    let canary = |kind: &str| {
        let mut canaries = seen.canaries.iter();
        canaries
            .find(|((its_kind, its_name), _)| *its_kind == kind && its_name.starts_with(name))
            .map(|(_, object)| object)
    };
    let has = |kind, pointer| canary(kind).and_then(|object| object.pointer(pointer)).is_some();
    let signs = [
        ("kwok", canary("Node").is_some_and(|node| node["status"]["phase"] == "Running")),
        ("the controller manager", has("Pod", "/metadata")),
        ("the scheduler", has("Pod", "/status/conditions/0")),
        (
            KARPENTER,
            canary("NodePool")
                .is_some_and(|pool| pool["metadata"]["annotations"][POOL_HASH].is_string()),
        ),
    ];
    signs.into_iter().find(|(_, acted)| !acted).map(|(component, _)| component)
}

fn wants_pods(workload: &Value) -> bool {
    pods_at_once(workload) > 0 || workload["status"]["desiredNumberScheduled"].as_u64() > Some(0)
}

impl Lab<'_> {
    /// Proves that each component does its job, as seen through the recorder's own watches.
    pub(crate) async fn check_components(&self, round: &str) -> Result<(), Error> {
        let name = format!("{CANARY_PREFIX}{round}");
        let manifests = canaries(&name, self.plan.cloud.provider.profile()).map(own);
        let created = try_join_all(manifests.iter().map(|canary| self.api.apply(canary))).await?;
        let silent = |seen: &Seen| {
            let is_excused =
                |component: &&str| *component == KARPENTER && self.has_given_up_on_karpenter();
            silent_component(seen, &name)
                .filter(|it| !is_excused(it))
                .map(|component| format!("no sign of {component}"))
        };
        let shown = self.recorder.wait_for("every component to show that it works", silent).await;
        shown.map_err(|error| match silent_component(&self.recorder.seen(), &name) {
            Some(KARPENTER) => self.blame_timeout(error),
            _ => error,
        })?;
        try_join_all(created.iter().map(|canary| self.api.delete(canary, LAB))).await.map(drop)
    }

    /// A workload that never got a pod, or a fault that never struck, makes a calm run meaningless.
    pub(crate) async fn check_nothing_was_idle(&self) -> Result<(), Error> {
        let owners = KINDS.iter().filter(|kind| kind.workload.is_some_and(|it| it.owns_pods));
        let selections = Vec::from_iter(owners.map(|kind| every(kind.name)));
        let workloads =
            try_join_all(selections.iter().map(|kind| self.api.select(kind, LAB))).await?;
        for workload in workloads.iter().flatten() {
            if wants_pods(&workload.object) && !workload.name().starts_with(CANARY_PREFIX) {
                self.check_had_a_pod(workload).await?;
            }
        }
        match self.cloud.unused_faults().as_slice() {
            [] => Ok(()),
            unused => Err(Error::IdleFaults(unused.to_vec())),
        }
    }

    /// The gate and the list of cures count a refused pod as harm. Anywhere else it would only make a run look calm.
    fn judges_refusals(&self) -> bool {
        let may_be_a_cure = !self.plan.criteria.symptom.is_empty() && !self.plan.twins.is_empty();
        self.log.with_history(|history| {
            (may_be_a_cure || tries_a_change(history)) && has_refused_pods(history)
        })
    }

    /// It waits, because the last step may have only just applied the workload.
    async fn check_had_a_pod(&self, workload: &Found) -> Result<(), Error> {
        let uid = workload.object["metadata"]["uid"].as_str().unwrap_or_default();
        let name =
            format!("{}/{}", workload.object["kind"].as_str().unwrap_or_default(), workload.name());
        wait_for(&format!("the first pod of {name}"), self.clock, async || {
            let seen = self.recorder.seen();
            match seen.failed_creations.get(uid) {
                _ if seen.pod_owners.contains(uid) => Ok(Poll::Ready(())),
                Some(_) if self.judges_refusals() => Ok(Poll::Ready(())),
                Some(why) => Err(Error::NoPods { workload: name.clone(), why: why.clone() }),
                None => Ok(Poll::NotYet("none".to_owned())),
            }
        })
        .await
    }
}
