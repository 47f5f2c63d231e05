//! After the end of a run, asks the real scheduler whether a node that a pool allows would take a pod that still waits.

use std::time::Duration;

use churnlab_clock::Skipping;
use churnlab_diagnosis::findings::pod_stranded::nodes_to_try;
use churnlab_diagnosis::snapshot::ClusterSnapshot;
use churnlab_journal::{Event, TakenPod};
use churnlab_k8s::labels::HOSTNAME;
use churnlab_placement::{Offer, Pool, TrialNode};
use churnlab_plan::{Effect, FindingKind};
use futures::future::try_join_all;
use serde_json::{Value, json};

use crate::api::{LAB, own};
use crate::lab::Lab;
use crate::{Error, needs};

/// The scheduler holds back a pod that it has often refused for up to ten seconds.
const BINDING: Duration = Duration::from_secs(12);
/// An offering that was hidden for less than this is back before a pod can count as stranded.
const BRIEF_HIDING: Duration = Duration::from_mins(4);

struct Trial {
    node: Value,
    status: Value,
    /// What to say of a pod that it takes. None for a node that stays cordoned.
    offer: Option<TakenPod>,
}

impl Lab<'_> {
    pub(crate) async fn try_nodes(&self) -> Result<(), Error> {
        if self.spec.keep || !needs::asks_about(self.plan, FindingKind::PodStranded) {
            return Ok(());
        }
        let trials = self.log.with_final_history(|history| {
            let snapshot = ClusterSnapshot::of(history).filter(|_| history.pending() > 0)?;
            let nodes = nodes_to_try(&snapshot, |pool, offer| self.is_on_sale(pool, offer));
            Some(nodes.iter().enumerate().map(trial).collect::<Vec<_>>())
        });
        let Some(trials) = trials else { return Ok(()) };
        let taken = if trials.is_empty() { Vec::new() } else { self.offer(&trials).await? };
        self.log.record(Event::NodesTried { taken });
        Ok(())
    }

    async fn offer(&self, trials: &[Trial]) -> Result<Vec<TakenPod>, Error> {
        self.cluster.kill_karpenter();
        self.clock.set_skipping(Skipping::Full);
        let add = async |trial: &Trial| {
            let node = self.api.apply(&own(trial.node.clone())).await?;
            self.api.patch_status(&node, trial.status.clone()).await.map(|()| node)
        };
        let nodes = try_join_all(trials.iter().map(add)).await?;
        // DaemonSets pass a cordon, and so get their room first.
        self.clock.sleep(BINDING).await;
        let uncordon = json!({"spec": {"unschedulable": false}});
        let open = nodes.iter().zip(trials).filter(|(_, trial)| trial.offer.is_some());
        try_join_all(open.map(|(node, _)| self.api.patch(node, &uncordon, LAB))).await?;
        self.clock.sleep(BINDING).await;
        self.recorder.catch_up().await?;

        let seen = self.recorder.seen();
        let taken = seen.pods.values().filter_map(|pod| {
            let index = nodes.iter().position(|node| pod.node.as_deref() == Some(node.name()))?;
            Some(TakenPod { uid: pod.uid.clone(), ..trials[index].offer.clone()? })
        });
        Ok(taken.collect())
    }

    fn is_on_sale(&self, pool: &Pool, Offer { machine, offering, .. }: Offer) -> bool {
        let mut hiding = self.plan.faults().filter(|fault| {
            matches!(fault.effect, Effect::InsufficientCapacity { hide: Some(hide) } if hide.period > BRIEF_HIDING)
        });
        let (zone, capacity_type) = (&offering.zone, &offering.capacity_type);
        // The journal does not say what is left of a reservation.
        offering.count.is_none()
            && !hiding
                .any(|fault| fault.scope.covers(pool.name, machine.name(), zone, capacity_type))
    }
}

fn trial((index, node): (usize, &TrialNode)) -> Trial {
    let (name, mut labels) = (format!("trial-{index}"), node.labels.clone());
    labels.insert(HOSTNAME.to_owned(), name.clone());
    // Karpenter is not to blame for room that it was never told of.
    let mut status = json!(node.flavor.advertised);
    status["conditions"] = json!([{"type": "Ready", "status": "True"}]);
    Trial {
        node: json!({
            "apiVersion": "v1", "kind": "Node",
            "metadata": {"name": name, "labels": labels},
            "spec": {"unschedulable": true, "taints": node.pool.spec.template.spec.taints},
        }),
        status,
        offer: node.is_open.then(|| TakenPod {
            uid: String::new(),
            pool: node.pool.name.to_owned(),
            flavor: node.flavor.name.clone(),
            zone: node.offering.zone.clone(),
        }),
    }
}
