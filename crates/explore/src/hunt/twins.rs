//! Changes to a case that must not change how many of its pods get to run.

use std::time::Duration;

use churnlab_k8s::kinds::pod_path;
use churnlab_plan::{Action, Manifest, Plan, Step, for_each_action};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::objects::append;
use super::values::items;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Twist {
    /// A selector becomes the same affinity, and limits alone get equal requests.
    Spelling,
    /// There is one more pool, whose taint nothing tolerates.
    IdlePool,
    Restart,
}

impl Twist {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn of(self, plan: &Plan) -> Plan {
        let mut twin = Plan { variant: self.name().to_owned(), ..plan.clone() };
        match self {
            Self::Spelling => {
                twin.setup.iter_mut().for_each(respell);
                for_each_action(&mut twin.steps, &mut |action| {
                    if let Action::Apply(manifests) = action {
                        manifests.iter_mut().for_each(respell);
                    }
                });
            }
            Self::IdlePool => twin.setup.extend(idle_pool(plan)),
            Self::Restart => {
                let step = |action| Step { action, origin: "the hunt".to_owned() };
                let restart = Action::Restart {
                    down: Duration::ZERO,
                    mid_launch: None,
                    options: Default::default(),
                };
                // The last step is the calm. By then the last change is still being acted on.
                let at = twin.steps.len().saturating_sub(1);
                twin.steps
                    .splice(at..at, [Action::Wait(Duration::from_secs(2)), restart].map(step));
            }
        }
        twin
    }
}

fn respell(manifest: &mut Manifest) {
    let path = pod_path(manifest.kind()).map(|path| format!("{path}/spec"));
    let Some(pod) = path.and_then(|path| manifest.object.pointer_mut(&path)) else { return };
    for container in items(pod, "containers") {
        if let Some(limits) = container.pointer("/resources/limits").cloned()
            && container.pointer("/resources/requests").is_none()
        {
            container["resources"]["requests"] = limits;
        }
    }
    let selector = pod.as_object_mut().and_then(|pod| pod.shift_remove("nodeSelector"));
    for (key, value) in selector.as_ref().and_then(Value::as_object).into_iter().flatten() {
        let required =
            &mut pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
        if required.is_null() {
            *required = json!({"nodeSelectorTerms": [{}]});
        }
        for term in items(required, "nodeSelectorTerms") {
            append(
                &mut term["matchExpressions"],
                json!({"key": key, "operator": "In", "values": [value]}),
            );
        }
    }
}

fn idle_pool(plan: &Plan) -> Option<Manifest> {
    let mut pool = plan.setup.iter().find(|manifest| manifest.kind() == "NodePool")?.clone();
    let class = pool.object["spec"]["template"]["spec"]["nodeClassRef"].take();
    let taints = json!([{"key": "example.com/idle", "effect": "NoSchedule"}]);
    pool.object["metadata"] = json!({"name": "idle"});
    pool.object["spec"] = json!({"template": {"spec": {"nodeClassRef": class, "requirements": [], "taints": taints}}});
    Some(pool)
}
