//! Keeps the scheduler from the pods of the starting layout, which the lab binds itself.

use std::time::Duration;

use churnlab_k8s::karpenter::typed;
use churnlab_k8s::kinds::pod_path;
use churnlab_k8s::tolerates;
use churnlab_plan::Manifest;
use k8s_openapi::api::core::v1::{Taint, Toleration};
use serde_json::{Value, json};

use crate::Error;
use crate::api::{Found, LAB};
use crate::lab::Lab;
use crate::recorder::Seen;

/// A pod that the scheduler has not judged by then may be meant for another scheduler.
const LONGEST_JUDGING: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(50);

pub(crate) enum SchedulerHold<'a> {
    Stopped,
    /// kind's scheduler cannot be stopped, so it is left with no node that takes pods.
    Cordoned {
        open: Vec<&'a Found>,
        full: &'a [Found],
    },
}

fn tolerates_cordon(workload: &Manifest) -> bool {
    let cordon = Taint {
        key: "node.kubernetes.io/unschedulable".to_owned(),
        effect: "NoSchedule".to_owned(),
        ..Taint::default()
    };
    let pod = pod_path(workload.kind()).and_then(|path| workload.object.pointer(path));
    let tolerations =
        pod.and_then(|pod| typed::<Vec<Toleration>>(&pod["spec"]["tolerations"]).ok());
    tolerations.iter().flatten().any(|toleration| tolerates(toleration, &cordon))
}

impl Lab<'_> {
    pub(crate) async fn hold_scheduler<'a>(
        &self,
        nodes: &'a [Found],
        workloads: &[&Manifest],
    ) -> Result<SchedulerHold<'a>, Error> {
        // The pods of DaemonSets get their room first.
        let is_busy = |seen: &Seen| {
            seen.pods.values().any(|pod| pod.node.is_none() && pod.unschedulable.is_none())
        };
        self.wait_while(is_busy, LONGEST_JUDGING, POLL).await?;
        if self.cluster.stop_scheduler(&self.spec.tools.control_plane) {
            return Ok(SchedulerHold::Stopped);
        }
        let open: Vec<_> =
            nodes.iter().filter(|node| node.object["spec"]["unschedulable"] != true).collect();
        self.cordon(&open, json!(true)).await?;
        // A pod that tolerates the cordon is kept from the scheduler by nodes that seem to hold no pod at all.
        let full =
            if workloads.iter().any(|workload| tolerates_cordon(workload)) { nodes } else { &[] };
        self.set_pod_limits(full, |_| json!("0")).await?;
        Ok(SchedulerHold::Cordoned { open, full })
    }

    pub(crate) async fn release_scheduler(&self, hold: SchedulerHold<'_>) -> Result<(), Error> {
        let SchedulerHold::Cordoned { open, full } = hold else {
            return Ok(self.cluster.resume_scheduler(&self.spec.tools.control_plane)?);
        };
        self.set_pod_limits(full, |node| node["status"]["allocatable"]["pods"].clone()).await?;
        self.cordon(&open, Value::Null).await?;
        self.recorder.catch_up().await
    }

    async fn cordon(&self, nodes: &[&Found], unschedulable: Value) -> Result<(), Error> {
        for node in nodes {
            self.api.patch(node, &json!({"spec": {"unschedulable": unschedulable}}), LAB).await?;
        }
        Ok(())
    }

    async fn set_pod_limits(
        &self,
        nodes: &[Found],
        limit: impl Fn(&Value) -> Value,
    ) -> Result<(), Error> {
        for node in nodes {
            self.api
                .patch_status(node, json!({"allocatable": {"pods": limit(&node.object)}}))
                .await?;
        }
        if !nodes.is_empty() {
            self.recorder.catch_up().await?;
        }
        Ok(())
    }
}
