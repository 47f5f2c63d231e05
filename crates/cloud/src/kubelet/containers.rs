//! A pod's containers once they run: readiness, the end of their work, and restarts.

use std::time::Duration;

use churnlab_fields::hook_seconds;
use churnlab_k8s::lasting_containers;
use churnlab_plan::PodBehaviour;
use k8s_openapi::api::core::v1::{Pod, PodSpec, Probe};
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::pod_task::{PHASE_MARK, PodTask};
use super::readiness::NodeState;
use crate::Error;

/// `NotReady` or `CrashLoopBackOff`. Without it, the containers are ready.
const CONTAINERS_MARK: &str = "churnlab.io/containers";
const RESTARTS_MARK: &str = "churnlab.io/restarts";

const FIRST_BACK_OFF: Duration = Duration::from_secs(10);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(300);
/// A container that ran for this long is forgiven its earlier failures.
const FORGIVEN_AFTER: Duration = Duration::from_secs(600);

#[derive(Debug, Clone, Copy)]
pub(super) struct Containers {
    pub(super) ready: Duration,
    run: Option<Duration>,
    fails: bool,
    restarts: bool,
}

/// How far a pod's containers had come when the kubelet first saw them.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Progress {
    ran: Duration,
    is_ready: bool,
    restarts: u32,
}

impl Progress {
    pub(super) fn of(pod: &Pod, now: Timestamp) -> Self {
        let status = pod.status.as_ref();
        let first = status.and_then(|status| status.container_statuses.as_ref()?.first());
        let restarts = first.map_or(0, |container| container.restart_count.unsigned_abs());
        // kwok stamps a container anew whenever it writes its status, so only the pod's own time is the start.
        let started = status.and_then(|status| status.start_time.as_ref());
        let ran = started.and_then(|started| now.duration_since(started.0).try_into().ok());
        Self {
            ran: ran.unwrap_or_default(),
            is_ready: first.is_some_and(|container| container.ready),
            restarts,
        }
    }
}

impl Containers {
    pub(super) fn of(pod: &Pod, behaviour: &PodBehaviour) -> Self {
        let spec = pod.spec.as_ref();
        let policy = spec.and_then(|spec| spec.restart_policy.as_deref());
        Self {
            ready: behaviour.ready.or_else(|| spec.map(probe_delay)).unwrap_or_default(),
            run: behaviour.run,
            fails: behaviour.fails,
            restarts: behaviour.fails && policy == Some("OnFailure"),
        }
    }

    /// The marks of a pod whose containers have just started.
    pub(super) fn started(self, restarts: u32) -> Value {
        json!({
            PHASE_MARK: "Running",
            CONTAINERS_MARK: (!self.ready.is_zero()).then_some("NotReady"),
            RESTARTS_MARK: (restarts > 0).then(|| restarts.to_string()),
        })
    }

    pub(super) async fn run(
        self,
        mut pod_task: PodTask,
        mut progress: Progress,
    ) -> Result<(), Error> {
        let (mut restarts, mut back_off) = (progress.restarts, Duration::ZERO);
        loop {
            let Progress { ran, is_ready, .. } = std::mem::take(&mut progress);
            let started = pod_task.fleet.world.clock.now().saturating_sub(ran);
            if !is_ready && !self.ready.is_zero() && self.run.is_none_or(|run| self.ready < run) {
                pod_task.wait(self.ready.saturating_sub(ran), NodeState::responds).await;
                pod_task.mark(json!({CONTAINERS_MARK: null})).await?;
            }
            let Some(run) = self.run else { return Ok(()) };
            let left = run.saturating_sub(pod_task.fleet.world.clock.now() - started);
            pod_task.wait(left, NodeState::responds).await;
            if !self.restarts {
                let phase = if self.fails { "Failed" } else { "Succeeded" };
                return pod_task.mark(json!({PHASE_MARK: phase})).await;
            }
            if !back_off.is_zero() && run < FORGIVEN_AFTER {
                pod_task.mark(json!({CONTAINERS_MARK: "CrashLoopBackOff"})).await?;
                pod_task.wait(back_off, NodeState::responds).await;
            }
            back_off = (back_off * 2).clamp(FIRST_BACK_OFF, LONGEST_BACK_OFF);
            restarts += 1;
            pod_task.mark(self.started(restarts)).await?;
        }
    }
}

/// Until every probe has passed often enough, if each passes from its first try. A probe runs only on the ticks of its period.
fn probe_delay(spec: &PodSpec) -> Duration {
    let delay = |probe: &Probe| {
        let whole = |value: Option<i32>, usual| {
            value.and_then(|it| u64::try_from(it).ok()).unwrap_or(usual)
        };
        let period = whole(probe.period_seconds, 10).max(1);
        let further_tries = whole(probe.success_threshold, 1).saturating_sub(1);
        whole(probe.initial_delay_seconds, 0).next_multiple_of(period) + further_tries * period
    };
    let probes = lasting_containers(spec).flat_map(|it| [&it.startup_probe, &it.readiness_probe]);
    Duration::from_secs(probes.flatten().map(delay).max().unwrap_or(0))
}

/// The kubelet runs the containers' `preStop` hooks side by side, before it stops them.
pub(super) fn pre_stop_delay(pod: &Pod) -> Duration {
    let containers = pod.spec.iter().flat_map(lasting_containers);
    let hooks = containers.filter_map(|container| container.lifecycle.as_ref()?.pre_stop.as_ref());
    Duration::from_secs(hooks.map(|hook| hook_seconds(&json!(hook))).max().unwrap_or(0))
}
