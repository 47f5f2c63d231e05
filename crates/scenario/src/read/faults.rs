//! Faults, in `cloud.faults` and in the `fault` step.

use churnlab_documents::Result;
use churnlab_documents::tree::Node;
use churnlab_plan::{Effect, FAULT, FAULT_TYPES, Fault, FaultType, Feature, Scope, Timing};

use super::reader::{Mention, Reader};
use super::references::{glob, require_offering};

impl Reader<'_, '_> {
    pub(super) fn armed_faults(&mut self) -> Result<Vec<Fault>> {
        let written = self.cloud.node.items_of("faults").to_vec();
        let read = |node| {
            let (fault, row) = self.typed_fault(node)?;
            if row.timing == Timing::AtOnce {
                let error =
                    node.error(format!("`{}` strikes what exists at that moment", row.name));
                return Err(error.help("make it a `fault` step"));
            }
            Ok(fault)
        };
        written.iter().map(read).collect()
    }

    pub(super) fn fault(&mut self, written: &Node) -> Result<Fault> {
        Ok(self.typed_fault(written)?.0)
    }

    fn typed_fault(&mut self, written: &Node) -> Result<(Fault, &'static FaultType)> {
        let mut node = written.clone();
        if !node.is_map() {
            node = Node::map_at(&written.at);
            node.set(&["type"], written.clone());
        }
        node.check(&FAULT)?;
        let given = node.need("type")?;
        let name = given.str()?;
        let row = FAULT_TYPES.iter().find(|row| row.name == name);
        let row = row.ok_or_else(|| given.unknown("fault", FaultType::names()))?;
        if let Some(entry) = node.entries()?.find(|entry| !row.takes(&entry.key)) {
            return Err(entry.at.error(format!("`{}` does not apply to `{name}`", entry.key)));
        }
        let effect = (row.read)(&node, &self.cloud.plan.fault_targets())?;
        self.cloud.require(Feature::Fault(&effect), &written.at)?;
        if let Some(hide) = node.entry("hide") {
            self.cloud.require(Feature::Hiding, &hide.at)?;
        }
        if let Some(pool) = node.entry("pool").filter(|_| effect == Effect::CatalogError) {
            self.cloud.require(Feature::FlavorsByPool, &pool.at)?;
        }
        let fault = Fault {
            effect,
            scope: self.scope(&node)?,
            count: node.read("count", Node::positive)?,
            skip: node.read("skip", Node::whole)?.unwrap_or(0),
            period: node.read("for", Node::duration)?,
            probability: node.read("probability", probability)?,
            is_optional: node.read("optional", Node::flag)?.unwrap_or(false),
            origin: written.at.origin(),
        };
        Ok((fault, row))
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

fn probability(node: &Node) -> Result<f64> {
    let chance = node.number().ok().filter(|chance| *chance > 0.0 && *chance <= 1.0);
    chance.ok_or_else(|| node.expected("a number above 0 and up to 1"))
}
