//! The steps of the timeline.

use std::time::Duration;

use churnlab_text::nearest;

use super::conditions::Setting;
use super::edits::patch_body;
use super::plan::Reader;
use super::references::{object_ref, selection};
use super::{node_classes, normalise};
use crate::error::Result;
use crate::grammar::{self, Component, Measure};
use crate::tree::{Entry, Node};
use crate::{Action, Condition, Pin, PinBy, PinRule, Selection, Step};

const MINUTE: Duration = Duration::from_secs(60);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
const SCALABLE: [&str; 5] =
    ["Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "NodePool"];

impl Reader<'_, '_> {
    pub(super) fn steps(&mut self, written: &[Node]) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for node in written {
            if !node.is_map() {
                return Err(node.expected("a step such as `wait: 5m`"));
            }
            node.check(&grammar::STEP)?;
            let entry = match node.entries()?.as_slice() {
                [entry] => entry,
                [] => return Err(node.error("this step is empty")),
                [_, second, ..] => {
                    let error = second.at.error("a step has one key");
                    return Err(error.help(format!("start another step, with `- {}:`", second.key)));
                }
            };
            self.library.spend(10, &node.at)?;
            let actions = self.actions(entry)?;
            let actions = self.follow_node_classes()?.into_iter().chain(actions);
            steps.extend(actions.map(|action| Step { action, origin: entry.at.origin() }));
        }
        Ok(steps)
    }

    /// A step that names several targets becomes one action for each.
    fn actions(&mut self, Entry { key, at, value, .. }: &Entry) -> Result<Vec<Action>> {
        if value.is_null() && !matches!(key.as_str(), "settle" | "restart") {
            return Err(at.error(format!("`{key}` needs a value")));
        }
        // These three replace variables themselves, once they know what is a manifest or a round.
        match key.as_str() {
            "apply" => {
                let manifests = Some(self.manifests(value)?).filter(|all| !all.is_empty());
                return Ok(manifests.into_iter().map(Action::Apply).collect());
            }
            "pin" => return Ok(self.pin(value)?.into_iter().map(Action::Pin).collect()),
            "repeat" => return Ok(vec![Action::Repeat(self.rounds(value)?)]),
            _ => self.library.spend(value.weight(), at)?,
        }
        let value = self.vars.resolve(value)?;
        let actions = match key.as_str() {
            "scale" => value.entries()?.map(|entry| self.scale(entry)).collect(),
            "patch" => self.patches(&value),
            "delete" => value.items().iter().map(|item| self.delete(item)).collect(),
            _ => return Ok(vec![self.action(key, value)?]),
        }?;
        if actions.is_empty() { Err(value.error("this names no object")) } else { Ok(actions) }
    }

    fn action(&mut self, verb: &str, mut value: Node) -> Result<Action> {
        Ok(match verb {
            "wait" => Action::Wait(value.duration()?),
            "expect" => Action::Expect(self.step_conditions(&value)?),
            "until" => {
                let timeout = take_duration(&mut value, "timeout")?.unwrap_or(DEFAULT_TIMEOUT);
                Action::Until { conditions: self.step_conditions(&value)?, timeout }
            }
            "always" | "never" => {
                let period = take_duration(&mut value, "for")?;
                let period = period.ok_or_else(|| value.error("`for` is missing"))?;
                let conditions = self.step_conditions(&value)?;
                match verb {
                    "always" => Action::Always { conditions, period },
                    _ => Action::Never { conditions, period },
                }
            }
            "settle" => settle(&value)?,
            "phase" => self.phase(&value)?,
            "measure" => value.word::<Measure>().map(|Measure::Churn| Action::MeasureChurn)?,
            "restart" => restart(&value)?,
            "cloud" => Action::Cloud(self.change_cloud(&value)?.into()),
            _ => Action::Fault(self.fault(&value)?),
        })
    }

    fn step_conditions(&mut self, node: &Node) -> Result<Vec<Condition>> {
        let conditions = self.conditions(node, Setting::Step)?;
        if conditions.is_empty() {
            Err(node.error("this step has no condition"))
        } else {
            Ok(conditions)
        }
    }

    fn scale(&mut self, entry: &Entry) -> Result<Action> {
        let name = self.vars.resolve(&entry.key_node())?;
        let target = object_ref(&name)?;
        if !SCALABLE.contains(&target.kind.as_str()) || target.name.ends_with('*') {
            let error = name.error(format!("`{target}` cannot be scaled"));
            return Err(error.help(format!("name one {}", SCALABLE.join(", "))));
        }
        self.require_target(&target, &name.at)?;
        Ok(Action::Scale { target, replicas: entry.value.whole()? })
    }

    fn patches(&mut self, node: &Node) -> Result<Vec<Action>> {
        if node.get("of").or(node.get("with")).is_some() {
            node.check(&grammar::PATCH)?;
            return Ok(vec![self.patch(node, node.need("with")?)?]);
        }
        let patch = |entry: &Entry| {
            let name = self.vars.resolve(&entry.key_node())?;
            self.patch(&name, &entry.value)
        };
        node.entries()?.map(patch).collect()
    }

    fn patch(&mut self, written: &Node, body: &Node) -> Result<Action> {
        if let Some(classes) = node_classes::target(written) {
            return self.patch_classes(&classes, patch_body(body)?);
        }
        let targets = self.targets(written)?;
        let mut patch = patch_body(body)?.clone();
        let spec = normalise::claim_spec_path(&targets.kind).and_then(|path| patch.find(path));
        if let Some(class) = spec.and_then(|spec| spec.get("nodeClassRef")) {
            class.need("name")?;
            if let Some(labels) = written.get("labels") {
                return Err(labels.error("to change their node class, select pools by name"));
            }
            let pattern = targets.pattern();
            let pools = self.pools().into_iter().filter(|it| pattern.matches("NodePool", "", it));
            self.use_stand_in(&mut patch, &targets.kind, pools.map(str::to_owned).collect());
        }
        normalise::retype(&mut patch)?;
        Ok(Action::Patch { targets, patch: patch.to_json() })
    }

    fn delete(&self, item: &Node) -> Result<Action> {
        if item.is_map() {
            item.check(&grammar::DELETE)?;
        }
        if let Some(classes) = node_classes::target(item) {
            return self.delete_classes(classes, &item.at);
        }
        Ok(Action::Delete {
            targets: self.targets(item)?,
            count: item.read("count", Node::positive)?,
        })
    }

    fn targets(&self, node: &Node) -> Result<Selection> {
        let targets = selection(node)?;
        self.require_target(&targets.pattern(), &node.get("of").unwrap_or(node).at)?;
        Ok(targets)
    }

    fn phase(&mut self, node: &Node) -> Result<Action> {
        let name = node.name()?;
        if name.contains('.') {
            return Err(node.expected("a name without a dot"));
        }
        if self.phases.contains(&name) {
            let error = node.error(format!("two phases are named `{name}`"));
            return Err(error.help("in a `repeat`, end the name with ${INDEX}"));
        }
        self.phases.push(name.clone());
        Ok(Action::Phase(name))
    }

    /// None if the variant omits the pod.
    fn pin(&mut self, node: &Node) -> Result<Option<Pin>> {
        node.check(&grammar::PIN)?;
        let written = node.need("pod")?;
        let mut pods = self.manifests(written)?;
        if pods.len() > 1 || pods.iter().any(|pod| pod.kind() != "Pod") {
            return Err(written.error("this must hold one Pod and nothing else"));
        }
        let rule =
            node.read("rule", |rule| self.vars.resolve(rule)?.word())?.unwrap_or(PinRule::Any);
        let by = node.read("by", |by| self.vars.resolve(by)?.word())?.unwrap_or(PinBy::NodeName);
        Ok(pods.pop().map(|pod| Pin { pod, rule, by }))
    }
}

/// Takes a step's own key out from among its conditions.
fn take_duration(node: &mut Node, key: &str) -> Result<Option<Duration>> {
    let is_slip = |entry: &&Entry| entry.key != key && nearest(&entry.key, [key]).is_some();
    if let Some(slip) = node.entries()?.find(is_slip) {
        return Err(slip.at.error(format!("unknown key `{}`", slip.key)).suggest(&slip.key, [key]));
    }
    node.remove(key).map(|value| value.duration()).transpose()
}

fn settle(node: &Node) -> Result<Action> {
    let quiet = if node.as_str().is_some() {
        node.duration()?
    } else {
        node.check(&grammar::SETTLE)?;
        node.read("quiet", Node::duration)?.unwrap_or(MINUTE)
    };
    let timeout = node.read("timeout", Node::duration)?.unwrap_or(quiet + 30 * MINUTE);
    if timeout < quiet {
        return Err(node.need("timeout")?.error("the timeout is shorter than the quiet period"));
    }
    Ok(Action::Settle { quiet, timeout })
}

fn restart(node: &Node) -> Result<Action> {
    if node.as_str().is_some() {
        node.word::<Component>()?;
    } else {
        node.check(&grammar::RESTART)?;
    }
    let is_mid_launch = node.read("midLaunch", Node::flag)?.unwrap_or(false);
    if let Some(timeout) = node.get("timeout").filter(|_| !is_mid_launch) {
        return Err(timeout.error("`timeout` needs `midLaunch: true`"));
    }
    let timeout = node.read("timeout", Node::duration)?.unwrap_or(DEFAULT_TIMEOUT);
    Ok(Action::Restart {
        down: node.read("down", Node::duration)?.unwrap_or_default(),
        mid_launch: is_mid_launch.then_some(timeout),
    })
}
