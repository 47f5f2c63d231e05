//! The timeline in the words of a scenario.

use churnlab_documents::word::Word;
use serde_json::{Map, Value, json};

use super::cloud::{change, fault};
use super::conditions::{conditions, selection};
use super::{manifests, present, time};
use crate::words::{Arrivals, Settling};
use crate::{Action, CloudPlan, KarpenterOptions, Load, Step};

/// `cloud` is the cloud so far, which a `cloud` step is written against.
pub(super) fn steps(all: &[Step], cloud: &mut CloudPlan) -> Value {
    let written = all.iter().map(|step| action(&step.action, cloud));
    // It only followed a node class, which will bring it about again.
    written.filter(|step| *step != json!({"cloud": {}})).collect()
}

fn action(action: &Action, cloud: &mut CloudPlan) -> Value {
    match action {
        Action::Apply(all) => json!({"apply": manifests(all)}),
        Action::Wait(duration) => json!({"wait": time(*duration)}),
        Action::Expect(all) => json!({"expect": conditions(all)}),
        Action::Scale { target, replicas } => json!({"scale": {target.to_string(): replicas}}),
        Action::Load(Load { workload, metric, amount }) => {
            json!({"load": {workload.to_string(): {metric: amount}}})
        }
        Action::Patch { targets, patch } => {
            json!({"patch": with(selection(targets), "with", patch.clone())})
        }
        Action::Delete { targets, count } => {
            json!({"delete": with(selection(targets), "count", json!(count))})
        }
        Action::Until { conditions: all, timeout } => {
            json!({"until": with(conditions(all), "timeout", time(*timeout))})
        }
        Action::Always { conditions: all, period } => {
            json!({"always": with(conditions(all), "for", time(*period))})
        }
        Action::Never { conditions: all, period } => {
            json!({"never": with(conditions(all), "for", time(*period))})
        }
        Action::Settle { quiet, timeout } => {
            json!({"settle": {"quiet": time(*quiet), "timeout": time(*timeout)}})
        }
        Action::SettleNodes { quiet, timeout, accepts_churn } => {
            let of = if *accepts_churn { Settling::Churn } else { Settling::Nodes };
            json!({"settle": {"of": of.word(), "quiet": time(*quiet), "timeout": time(*timeout)}})
        }
        Action::Upgrade { version, down, options } => {
            restart(present([("version", json!(version)), ("down", time(*down))]), options)
        }
        Action::Repeat(rounds) => {
            let random = rounds.first().and_then(|round| round.random);
            let rounds = rounds.iter().map(
                |round| json!({"at": time(round.offset), "steps": steps(&round.steps, cloud)}),
            );
            let mut repeat = present([
                ("arrivals", json!(random.map(|_| Arrivals::Random.word()))),
                ("every", random.map(|random| time(random.mean)).into()),
            ]);
            repeat.insert("rounds".to_owned(), rounds.collect());
            json!({"repeat": repeat})
        }
        Action::Phase(name) => json!({"phase": name}),
        Action::MeasureChurn => json!({"measure": "churn"}),
        Action::Restart { down, mid_launch, options } => {
            let keys = present([
                ("down", time(*down)),
                ("midLaunch", json!(mid_launch.is_some())),
                ("timeout", mid_launch.map(time).into()),
            ]);
            restart(keys, options)
        }
        Action::Cloud(next) => {
            let before = std::mem::replace(cloud, (**next).clone());
            json!({"cloud": change(&before, next)})
        }
        Action::Fault(armed) => json!({"fault": fault(armed)}),
        Action::Pin(pin) => {
            json!({"pin": {"pod": pin.pod.object, "rule": pin.rule.word(), "by": pin.by.word()}})
        }
    }
}

fn restart(keys: Map<String, Value>, options: &KarpenterOptions) -> Value {
    let keys = with(keys, "featureGates", json!(options.feature_gates));
    json!({"restart": with(keys, "settings", json!(options.settings))})
}

fn with(mut map: Map<String, Value>, key: &str, value: Value) -> Map<String, Value> {
    if !value.is_null() {
        map.insert(key.to_owned(), value);
    }
    map
}
