//! A pod's life on its node: admission, start-up, run time and shutdown.

use std::sync::Arc;
use std::time::Duration;

use churnlab_scenario::PodBehaviour;
use k8s_openapi::api::core::v1::Pod;
use serde_json::json;
use tokio::task::AbortHandle;

use super::Kubelet;
use super::admission::{self, Demand, NodeFacts, Rejection};
use super::node::NodeState;
use crate::Error;
use crate::api::PodId;
use crate::world::World;

const PHASE_MARK: &str = "churnlab.io/phase";
const REASON_MARK: &str = "churnlab.io/reason";
const MESSAGE_MARK: &str = "churnlab.io/message";

/// A pod that is bound to the node.
pub(super) struct Resident {
    id: PodId,
    arrival: u64,
    generation: Option<i64>,
    demand: Demand,
    behaviour: PodBehaviour,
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

impl Kubelet {
    pub(super) fn see_pod(&mut self, world: &Arc<World>, pod: &Pod) {
        let Some(uid) = &pod.metadata.uid else { return };
        let is_new = !self.pods.contains_key(uid);
        self.arrivals += u64::from(is_new);
        let resident = self.pods.entry(uid.clone()).or_insert_with(|| Resident {
            id: PodId::of(pod),
            arrival: self.arrivals,
            generation: pod.metadata.generation,
            demand: Demand::of(pod),
            behaviour: world.pod_rules.behaviour_of(pod),
            stage: Stage::Waiting,
            task: None,
        });
        if resident.generation != pod.metadata.generation {
            (resident.generation, resident.demand) = (pod.metadata.generation, Demand::of(pod));
        }
        let phase = pod.status.as_ref().and_then(|status| status.phase.as_deref());
        let ended = matches!(phase, Some("Succeeded" | "Failed"));
        if ended {
            (resident.stage, resident.task) = (Stage::Ended, None);
        }
        if pod.metadata.deletion_timestamp.is_some() {
            self.stop(world, uid, pod);
        } else if phase == Some("Running") && resident.stage == Stage::Starting {
            self.run(world, uid);
        } else if is_new && !ended {
            self.consider(world, uid);
        }
    }

    /// The Node has appeared after some of its pods.
    pub(super) fn admit_waiting(&mut self, world: &Arc<World>) {
        let waiting = self.pods.values().filter(|resident| resident.stage == Stage::Waiting);
        let mut waiting: Vec<_> = waiting.map(|it| (it.arrival, it.id.uid.clone())).collect();
        waiting.sort();
        for (_, uid) in waiting {
            self.consider(world, &uid);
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
    fn consider(&mut self, world: &Arc<World>, uid: &str) {
        let Some(facts) = &self.facts else { return };
        if self.judge(uid, facts).is_some_and(|verdict| verdict.is_ok_and(|it| it.is_empty())) {
            return self.start(world, uid);
        }
        let node = facts.name.clone();
        let responds = NodeState::responds;
        self.then(world, uid, Stage::Waiting, Duration::ZERO, responds, |world, id| async move {
            let Some(fresh) = world.api.node(&node).await? else { return Ok(()) };
            if let Some(kubelet) = world.kubelets().0.get_mut(&node) {
                kubelet.decide(&world, &id.uid, &NodeFacts::of(&fresh));
            }
            Ok(())
        });
    }

    fn decide(&mut self, world: &Arc<World>, uid: &str, node: &NodeFacts) {
        match self.judge(uid, node) {
            None => {}
            Some(Ok(victims)) => {
                for victim in victims {
                    world.modelled(
                        "The kubelet's preemption for a critical pod is a model of its rules.",
                    );
                    let message = "Preempted in order to admit critical pod";
                    self.fail(world, &victim, "Preempting".to_owned(), "", message.to_owned());
                }
                self.start(world, uid);
            }
            Some(Err(Rejection { reason, message })) => {
                world.modelled("The kubelet's admission of pods is a model of its rules.");
                self.fail(world, uid, reason, "Pod was rejected: ", message);
            }
        }
    }

    fn fail(
        &mut self,
        world: &Arc<World>,
        uid: &str,
        reason: String,
        preamble: &str,
        message: String,
    ) {
        let Some(resident) = self.pods.get_mut(uid) else { return };
        (resident.stage, resident.task) = (Stage::Ended, None);
        let marks = json!({
            PHASE_MARK: "Failed", REASON_MARK: reason, MESSAGE_MARK: format!("{preamble}{message}"),
        });
        let (writing, id) = (world.clone(), resident.id.clone());
        world.spawn(async move {
            writing.api.warn(&id, &reason, &message).await;
            writing.api.mark_pod(&id, marks).await
        });
    }

    fn start(&mut self, world: &Arc<World>, uid: &str) {
        let Some(startup) = self.pods.get(uid).map(|it| it.behaviour.startup) else { return };
        self.then(world, uid, Stage::Starting, startup, NodeState::runs_pods, |world, id| async move {
            world.api.mark_pod(&id, json!({PHASE_MARK: "Running"})).await
        });
    }

    fn run(&mut self, world: &Arc<World>, uid: &str) {
        let Some(resident) = self.pods.get_mut(uid) else { return };
        (resident.stage, resident.task) = (Stage::Running, None);
        let Some(time) = resident.behaviour.run else { return };
        let phase = if resident.behaviour.fails { "Failed" } else { "Succeeded" };
        self.then(world, uid, Stage::Running, time, NodeState::responds, move |world, id| async move {
            world.api.mark_pod(&id, json!({PHASE_MARK: phase})).await
        });
    }

    fn stop(&mut self, world: &Arc<World>, uid: &str, pod: &Pod) {
        let Some(resident) = self.pods.get(uid).filter(|_| self.facts.is_some()) else { return };
        let seconds = pod.metadata.deletion_grace_period_seconds.unwrap_or_default();
        let (now, grace) = (world.clock.now(), Duration::from_secs(seconds.unsigned_abs()));
        let (time, stage) = match resident.stage {
            Stage::Ended if grace.is_zero() => return,
            Stage::Waiting | Stage::Ended => (Duration::ZERO, Stage::Ended),
            Stage::Starting => (Duration::ZERO, Stage::Stopping { deadline: now }),
            Stage::Running => {
                let time = resident.behaviour.shutdown.min(grace);
                (time, Stage::Stopping { deadline: now.saturating_add(time) })
            }
            // A second deletion can only shorten the grace period.
            Stage::Stopping { deadline } if deadline <= now.saturating_add(grace) => return,
            Stage::Stopping { .. } => (grace, Stage::Stopping { deadline: now + grace }),
        };
        // A pod that outlasts its removal, as a Job's does, must show that it has ended.
        let lingers = resident.stage != Stage::Ended
            && pod.metadata.finalizers.as_ref().is_some_and(|list| !list.is_empty());
        self.then(world, uid, stage, time, NodeState::responds, move |world, id| async move {
            if lingers {
                world.api.mark_pod(&id, json!({PHASE_MARK: "Failed"})).await?;
            }
            world.api.remove_pod(&id).await
        });
    }

    /// Moves a pod to a stage whose action comes after `time`, once the node is `able`.
    fn then<Action: Future<Output = Result<(), Error>> + Send + 'static>(
        &mut self,
        world: &Arc<World>,
        uid: &str,
        stage: Stage,
        time: Duration,
        able: fn(&NodeState) -> bool,
        action: impl FnOnce(Arc<World>, PodId) -> Action + Send + 'static,
    ) {
        let Some(resident) = self.pods.get_mut(uid) else { return };
        let (later, id, mut states) = (world.clone(), resident.id.clone(), self.state.subscribe());
        let task = world.spawn(async move {
            later.clock.sleep(time).await;
            if states.wait_for(able).await.is_err() {
                return Ok(());
            }
            action(later, id).await
        });
        (resident.stage, resident.task) = (stage, Some(Task(task)));
    }
}
