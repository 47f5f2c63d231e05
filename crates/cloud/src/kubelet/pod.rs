//! A pod's life on its node: admission, start-up, run time and shutdown.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use serde_json::json;
use tokio::task::AbortHandle;

use super::Fleet;
use super::Kubelet;
use super::admission;
use super::containers::{Containers, Progress, pre_stop_delay};
use super::demand::Demand;
use super::placement::Rejection;
use super::pod_task::{PHASE_MARK, PodTask};
use super::readiness::NodeState;
use super::sandbox::Sandbox;
use crate::Error;
use crate::api::PodId;
use crate::node_facts::NodeFacts;

const REASON_MARK: &str = "churnlab.io/reason";
const MESSAGE_MARK: &str = "churnlab.io/message";

/// A pod that is bound to the node.
pub(super) struct Resident {
    id: PodId,
    arrival: u64,
    generation: Option<i64>,
    demand: Demand,
    sandbox: Sandbox,
    containers: Containers,
    startup: Duration,
    shutdown: Duration,
    stage: Stage,
    /// What happens next. A change of stage replaces it.
    task: Option<Task>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    Waiting,
    Starting,
    Running,
    /// Deleted, and holding its room until the deadline.
    Stopping {
        deadline: Duration,
    },
    Ended,
}

struct Task(AbortHandle);

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Resident {
    fn new(fleet: &Fleet, pod: &Pod, arrival: u64) -> Self {
        let mut behaviour = fleet.pod_rules.behaviour_of(pod);
        if fleet.is_laying_out.load(Ordering::Relaxed) {
            (behaviour.startup, behaviour.ready) = (Duration::ZERO, Some(Duration::ZERO));
        }
        Self {
            id: PodId::of(pod),
            arrival,
            generation: pod.metadata.generation,
            demand: Demand::of(pod),
            sandbox: Sandbox::of(pod),
            containers: Containers::of(pod, &behaviour),
            startup: behaviour.startup,
            shutdown: pre_stop_delay(pod).saturating_add(behaviour.shutdown),
            stage: Stage::Waiting,
            task: None,
        }
    }

    fn end(&mut self) {
        (self.stage, self.task, self.sandbox) = (Stage::Ended, None, Sandbox::default());
    }
}

impl Kubelet {
    pub(super) fn see_pod(&mut self, fleet: &Arc<Fleet>, pod: &Pod) {
        let Some(uid) = &pod.metadata.uid else { return };
        let is_new = !self.pods.contains_key(uid);
        self.arrivals += u64::from(is_new);
        let resident = self
            .pods
            .entry(uid.clone())
            .or_insert_with(|| Resident::new(fleet, pod, self.arrivals));
        if resident.generation != pod.metadata.generation {
            (resident.generation, resident.demand) = (pod.metadata.generation, Demand::of(pod));
        }
        let phase = pod.status.as_ref().and_then(|status| status.phase.as_deref());
        let ended = matches!(phase, Some("Succeeded" | "Failed"));
        if ended {
            resident.end();
        }
        let is_running = phase == Some("Running");
        let has_started = is_running && resident.stage == Stage::Starting;
        if is_new && is_running {
            self.take_over(fleet, uid, pod);
        }
        if pod.metadata.deletion_timestamp.is_some() {
            self.stop(fleet, uid, pod);
        } else if has_started {
            self.run(fleet, uid);
        } else if is_new && !ended && !is_running {
            self.consider(fleet, uid);
        }
    }

    pub(super) fn pod_ids(&self) -> Vec<PodId> {
        let live = self.pods.values().filter(|resident| resident.stage != Stage::Ended);
        live.map(|resident| resident.id.clone()).collect()
    }

    /// The Node has appeared after some of its pods.
    pub(super) fn admit_waiting(&mut self, fleet: &Arc<Fleet>) {
        let waiting = self.pods.values().filter(|resident| resident.stage == Stage::Waiting);
        let mut waiting: Vec<_> = waiting.map(|it| (it.arrival, it.id.uid.clone())).collect();
        waiting.sort();
        for (_, uid) in waiting {
            self.consider(fleet, &uid);
        }
    }

    fn judge(&self, uid: &str, node: &NodeFacts) -> Option<Result<Vec<String>, Rejection>> {
        let holding_room = |it: &&Resident| !matches!(it.stage, Stage::Waiting | Stage::Ended);
        let others: Vec<_> = self.pods.values().filter(holding_room).collect();
        let demands: Vec<_> = others.iter().map(|other| &other.demand).collect();
        let verdict = admission::admit(&self.pods.get(uid)?.demand, node, &demands);
        Some(verdict.map(|victims| victims.iter().map(|it| others[*it].id.uid.clone()).collect()))
    }

    /// Admits a pod that plainly fits. Nodes and pods come by separate watches, so any harsher verdict waits for a fresh
    /// reading of the Node: the taint or the shortage may be one that the scheduler has already seen go.
    fn consider(&mut self, fleet: &Arc<Fleet>, uid: &str) {
        let Some(facts) = &self.facts else { return };
        if self.judge(uid, facts).is_some_and(|verdict| verdict.is_ok_and(|it| it.is_empty())) {
            return self.start(fleet, uid);
        }
        let node = facts.name.clone();
        self.then(fleet, uid, Stage::Waiting, |mut pod_task| async move {
            pod_task.wait(Duration::ZERO, NodeState::responds).await;
            let PodTask { fleet, id, .. } = pod_task;
            let Some(fresh) = fleet.world.api.node(&node).await? else { return Ok(()) };
            if let Some(kubelet) = fleet.kubelets().by_node.get_mut(&node) {
                kubelet.decide(&fleet, &id.uid, &NodeFacts::of(&fresh));
            }
            Ok(())
        });
    }

    fn decide(&mut self, fleet: &Arc<Fleet>, uid: &str, node: &NodeFacts) {
        match self.judge(uid, node) {
            None => {}
            Some(Ok(victims)) => {
                for victim in victims {
                    fleet.world.modelled(
                        "The kubelet's preemption for a critical pod is a model of its rules.",
                    );
                    let message = "Preempted in order to admit critical pod";
                    self.fail(fleet, &victim, "Preempting".to_owned(), "", message.to_owned());
                }
                self.start(fleet, uid);
            }
            Some(Err(Rejection { reason, message })) => {
                fleet.world.modelled("The kubelet's admission of pods is a model of its rules.");
                self.fail(fleet, uid, reason, "Pod was rejected: ", message);
            }
        }
    }

    fn fail(
        &mut self,
        fleet: &Arc<Fleet>,
        uid: &str,
        reason: String,
        preamble: &str,
        message: String,
    ) {
        let Some(resident) = self.pods.get_mut(uid) else { return };
        resident.end();
        let marks = json!({
            PHASE_MARK: "Failed", REASON_MARK: reason, MESSAGE_MARK: format!("{preamble}{message}"),
        });
        let (writing, id) = (fleet.clone(), resident.id.clone());
        fleet.world.spawn(async move {
            writing.world.api.warn(&id, &reason, &message).await;
            writing.world.api.mark_pod(&id, marks).await
        });
    }

    fn start(&mut self, fleet: &Arc<Fleet>, uid: &str) {
        let (Some(resident), Some(node)) = (self.pods.get(uid), self.facts.clone()) else { return };
        let Resident { containers, startup, .. } = *resident;
        let (sandbox, addresses) = (resident.sandbox.clone(), self.addresses.clone());
        self.then(fleet, uid, Stage::Starting, move |mut pod_task| async move {
            sandbox.prepare(&mut pod_task, &node, addresses).await;
            pod_task.wait(startup, sandbox.needs()).await;
            pod_task.mark(containers.started(0)).await
        });
    }

    fn run(&mut self, fleet: &Arc<Fleet>, uid: &str) {
        let Some(containers) = self.pods.get(uid).map(|it| it.containers) else { return };
        self.then(fleet, uid, Stage::Running, move |pod_task| {
            containers.run(pod_task, Progress::default())
        });
    }

    /// A pod of a saved cluster is running when it is first seen, and goes on from where it was.
    fn take_over(&mut self, fleet: &Arc<Fleet>, uid: &str, pod: &Pod) {
        let Some(resident) = self.pods.get(uid).filter(|_| self.facts.is_some()) else { return };
        resident.sandbox.keep_address(self.addresses.clone());
        let (containers, progress) =
            (resident.containers, Progress::of(pod, fleet.world.clock.timestamp()));
        self.then(fleet, uid, Stage::Running, move |pod_task| containers.run(pod_task, progress));
    }

    fn stop(&mut self, fleet: &Arc<Fleet>, uid: &str, pod: &Pod) {
        let Some(resident) = self.pods.get(uid).filter(|_| self.facts.is_some()) else { return };
        let seconds = pod.metadata.deletion_grace_period_seconds.unwrap_or_default();
        let (now, grace) = (fleet.world.clock.now(), Duration::from_secs(seconds.unsigned_abs()));
        let (time, stage) = match resident.stage {
            Stage::Ended if grace.is_zero() => return,
            Stage::Waiting | Stage::Ended => (Duration::ZERO, Stage::Ended),
            Stage::Starting => (Duration::ZERO, Stage::Stopping { deadline: now }),
            Stage::Running => {
                let time = resident.shutdown.min(grace);
                (time, Stage::Stopping { deadline: now.saturating_add(time) })
            }
            // A second deletion can only shorten the grace period.
            Stage::Stopping { deadline } if deadline <= now.saturating_add(grace) => return,
            Stage::Stopping { .. } => (grace, Stage::Stopping { deadline: now + grace }),
        };
        // A pod that outlasts its removal, as a Job's does, must show that it has ended.
        let lingers = resident.stage != Stage::Ended
            && pod.metadata.finalizers.as_ref().is_some_and(|list| !list.is_empty());
        self.then(fleet, uid, stage, move |mut pod_task| async move {
            pod_task.wait(time, NodeState::responds).await;
            if lingers {
                pod_task.mark(json!({PHASE_MARK: "Failed"})).await?;
            }
            pod_task.fleet.world.api.remove_pod(&pod_task.id).await
        });
    }

    /// Moves a pod to a stage, and sets off the work of that stage.
    fn then<Work: Future<Output = Result<(), Error>> + Send + 'static>(
        &mut self,
        fleet: &Arc<Fleet>,
        uid: &str,
        stage: Stage,
        work: impl FnOnce(PodTask) -> Work,
    ) {
        let Some(resident) = self.pods.get_mut(uid) else { return };
        let (id, states) = (resident.id.clone(), self.state.subscribe());
        let task = fleet.world.spawn(work(PodTask { fleet: fleet.clone(), id, states }));
        (resident.stage, resident.task) = (stage, Some(Task(task)));
    }
}
