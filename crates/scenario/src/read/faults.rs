//! Faults, in `cloud.faults` and in the `fault` step.

use std::time::Duration;

use super::nodes::taint;
use super::plan::{Mention, Reader};
use super::references::{glob, require, require_offering};
use crate::error::Result;
use crate::grammar::{self, FaultType, Unreadiness, Word};
use crate::tree::Node;
use crate::{Effect, Fault, Hiding, Scope};

const COMMON_KEYS: [&str; 8] =
    ["type", "pool", "flavor", "zone", "capacityType", "count", "for", "probability"];

impl Reader<'_, '_> {
    pub(super) fn armed_faults(&mut self) -> Result<Vec<Fault>> {
        let written = self.cloud.node.items_of("faults").to_vec();
        let read = |node| {
            let fault = self.fault(node)?;
            if strikes_at_once(&fault.effect) {
                let error = node
                    .error(format!("`{}` strikes what exists at that moment", fault.effect.name()));
                return Err(error.help("make it a `fault` step"));
            }
            Ok(fault)
        };
        written.iter().map(read).collect()
    }

    pub(super) fn fault(&mut self, written: &Node) -> Result<Fault> {
        let mut node = written.clone();
        if !node.is_map() {
            node = Node::map_at(&written.at);
            node.set(&["type"], written.clone());
        }
        node.check(&grammar::FAULT)?;
        let kind: FaultType = node.need("type")?.word()?;
        self.cloud.require_lab(&format!("the fault `{}`", kind.word()), &written.at)?;
        if let Some(entry) = node.entries()?.find(|entry| !takes(kind, &entry.key)) {
            return Err(entry.at.error(format!(
                "`{}` does not apply to `{}`",
                entry.key,
                kind.word()
            )));
        }
        Ok(Fault {
            effect: self.effect(kind, &node)?,
            scope: self.scope(&node)?,
            count: node.read("count", Node::positive)?,
            period: node.read("for", Node::duration)?,
            probability: node.read("probability", probability)?,
            origin: written.at.origin(),
        })
    }

    fn effect(&self, kind: FaultType, node: &Node) -> Result<Effect> {
        let duration = |key| node.read(key, Node::duration);
        Ok(match kind {
            FaultType::LaunchError => Effect::LaunchError,
            FaultType::InsufficientCapacity => {
                let whole_scope = node.read("hideAll", Node::flag)?.unwrap_or(false);
                if whole_scope {
                    node.need("hide")?;
                }
                let hide = duration("hide")?.map(|period| Hiding { period, whole_scope });
                Effect::InsufficientCapacity { hide }
            }
            FaultType::Quota => match node.need("limit")?.resources()? {
                limit if limit.is_empty() => return Err(node.error("`limit` names no resource")),
                limit => Effect::Quota(limit),
            },
            FaultType::SlowLaunch => Effect::SlowLaunch(node.need("delay")?.duration()?),
            FaultType::SlowDelete => Effect::SlowDelete(node.need("delay")?.duration()?),
            FaultType::CatalogError => Effect::CatalogError,
            FaultType::OmitLabels => match node.each("labels", Node::text)? {
                keys if keys.is_empty() => return Err(node.error("`labels` names no label")),
                keys => Effect::OmitLabels(keys),
            },
            FaultType::NeverJoins => Effect::NeverJoins,
            FaultType::Taint => Effect::Taint {
                taint: taint(node.need("taint")?)?,
                lifts_after: duration("lifts")?,
            },
            FaultType::LateResource => {
                let resource = node.need("resource")?;
                let flavors = self.cloud.flavors();
                let offered = flavors.flat_map(|flavor| flavor.actual.capacity.keys());
                let extended: Vec<_> = offered.filter(|name| name.contains('/')).collect();
                require(
                    &resource.at,
                    "flavor with the extended resource",
                    resource.str()?,
                    &extended,
                )?;
                Effect::LateResource { name: resource.text()?, appears_after: duration("appears")? }
            }
            FaultType::Drift => Effect::Drift,
            FaultType::Interrupt => Effect::Interrupt {
                notice: duration("notice")?.unwrap_or(Duration::from_secs(120)),
            },
            FaultType::Vanish => Effect::Vanish,
            FaultType::NotReady => match node.get("status") {
                Some(status) if status.flag().ok() != Some(false) => {
                    status.word::<Unreadiness>().map(|_| Effect::Unreachable)?
                }
                _ => Effect::NotReady,
            },
            FaultType::NodeClassNotReady => Effect::NodeClassNotReady,
        })
    }

    fn scope(&mut self, node: &Node) -> Result<Scope> {
        for pool in node.items_of("pool") {
            self.mentions.push((Mention::Pool(pool.text()?), pool.at.clone()));
        }
        // Instances outlive a change of the cloud, so a flavor that was once on offer counts.
        let names: Vec<_> = self.flavors.iter().map(String::as_str).collect();
        let mut flavors = Vec::new();
        for pattern in node.items_of("flavor") {
            let found = glob(pattern, "offered flavor", &names)?;
            flavors.extend(found.into_iter().map(|index| names[index].to_owned()));
        }
        let is_on_offer = |name: &String| self.cloud.flavors().any(|flavor| flavor.name == *name);
        let all_on_offer = flavors.iter().all(is_on_offer);
        let in_scope = self
            .cloud
            .flavors()
            .filter(|flavor| flavors.is_empty() || !all_on_offer || flavors.contains(&flavor.name));
        require_offering(node, in_scope.flat_map(|flavor| &flavor.offerings).collect())?;
        let names = |key| node.each(key, Node::text);
        Ok(Scope {
            pools: names("pool")?,
            flavors,
            zones: names("zone")?,
            capacity_types: names("capacityType")?,
        })
    }
}

fn takes(kind: FaultType, key: &str) -> bool {
    match (kind, key) {
        (
            FaultType::CatalogError | FaultType::NodeClassNotReady,
            "flavor" | "zone" | "capacityType",
        )
        | (FaultType::NodeClassNotReady, "count" | "probability")
        | (FaultType::Drift | FaultType::Interrupt | FaultType::Vanish, "for") => false,
        (FaultType::InsufficientCapacity, "hide" | "hideAll")
        | (FaultType::Quota, "limit")
        | (FaultType::SlowLaunch | FaultType::SlowDelete, "delay")
        | (FaultType::OmitLabels, "labels")
        | (FaultType::Taint, "taint" | "lifts")
        | (FaultType::LateResource, "resource" | "appears")
        | (FaultType::NotReady, "status")
        | (FaultType::Interrupt, "notice") => true,
        _ => COMMON_KEYS.contains(&key),
    }
}

fn strikes_at_once(effect: &Effect) -> bool {
    matches!(
        effect,
        Effect::Drift
            | Effect::Interrupt { .. }
            | Effect::Vanish
            | Effect::NotReady
            | Effect::Unreachable
            | Effect::NodeClassNotReady
    )
}

fn probability(node: &Node) -> Result<f64> {
    let chance = node.number().ok().filter(|chance| *chance > 0.0 && *chance <= 1.0);
    chance.ok_or_else(|| node.expected("a number above 0 and up to 1"))
}
