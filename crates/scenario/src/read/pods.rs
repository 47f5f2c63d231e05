//! The `pods` section.

use std::time::Duration;

use churnlab_documents::Result;
use churnlab_documents::tree::Node;
use churnlab_plan::{PodBehaviour, PodLife, PodRule};

use super::reader::{Mention, Reader};
use super::references::object_ref;
use crate::grammar;

impl Reader<'_, '_> {
    pub(super) fn pod_life(&mut self, node: &Node) -> Result<PodLife> {
        node.check(&grammar::PODS)?;
        let usual = PodBehaviour { startup: Duration::from_secs(2), ..PodBehaviour::default() };
        let default = behaviour(node, &usual)?;
        let rules = node.each("rules", |rule| {
            rule.check(&grammar::POD_RULE)?;
            let of = rule.read("of", object_ref)?;
            let labels = rule.read("labels", Node::labels)?.unwrap_or_default();
            match &of {
                Some(target) => {
                    self.mentions
                        .push((Mention::Workload(target.clone()), rule.need("of")?.at.clone()));
                }
                None if labels.is_empty() => {
                    return Err(rule.error("a rule needs `of` or `labels`"));
                }
                None => {}
            }
            Ok(PodRule {
                of,
                labels,
                behaviour: behaviour(rule, &default)?,
                origin: rule.at.origin(),
            })
        })?;
        Ok(PodLife { default, rules })
    }
}

fn behaviour(node: &Node, base: &PodBehaviour) -> Result<PodBehaviour> {
    let run = |run: &Node| {
        if run.as_str() == Some("forever") { Ok(None) } else { run.duration().map(Some) }
    };
    let behaviour = PodBehaviour {
        startup: node.read("startup", Node::duration)?.unwrap_or(base.startup),
        ready: node.read("ready", Node::duration)?.or(base.ready),
        run: node.read("run", run)?.unwrap_or(base.run),
        fails: node.read("fails", Node::flag)?.unwrap_or(base.fails),
        shutdown: node.read("shutdown", Node::duration)?.unwrap_or(base.shutdown),
    };
    match node.get("fails") {
        Some(fails) if behaviour.fails && behaviour.run.is_none() => {
            Err(fails.error("a pod that runs forever cannot fail").help("say when, with `run`"))
        }
        _ => Ok(PodBehaviour { fails: behaviour.fails && behaviour.run.is_some(), ..behaviour }),
    }
}
