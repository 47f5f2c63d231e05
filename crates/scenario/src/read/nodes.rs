//! The `nodes` and `layout` sections.

use std::collections::BTreeMap;

use churnlab_catalog::{Advertise, CapacityType, Flavor};
use churnlab_documents::tree::{Node, require};
use churnlab_documents::word::Word;
use churnlab_documents::{Result, limits};
use churnlab_k8s::karpenter::{NodePool, typed};
use churnlab_k8s::labels::HOSTNAME;
use churnlab_plan::{FixedNode, Manifest, ObjectRef, StartingNode, taint};

use super::reader::Reader;
use crate::grammar;

use super::references::{object_ref, require_offering};

impl Reader<'_, '_> {
    pub(super) fn fixed_nodes(&self, written: &[Node]) -> Result<Vec<FixedNode>> {
        if let Some(last) = written.last() {
            check_count(written.len(), last)?;
        }
        let mut nodes: Vec<FixedNode> = Vec::new();
        for node in written {
            node.check(&grammar::NODE)?;
            let name = node.need("name")?.domain()?;
            if nodes.iter().any(|seen| seen.name == name) {
                return Err(node.error(format!("two nodes are named `{name}`")));
            }
            let mut labels = node.read("labels", Node::labels)?.unwrap_or_default();
            // The label is usually the whole name, which may be too long for one.
            if let Some((host, _)) =
                name.split_once('.').filter(|_| name.len() > limits::LABEL_BYTES)
            {
                labels.entry(HOSTNAME.to_owned()).or_insert_with(|| host.to_owned());
            }
            nodes.push(FixedNode {
                name,
                flavor: self.fixed_flavor(node.need("flavor")?)?,
                labels,
                taints: node.each("taints", taint::read)?,
            });
        }
        Ok(nodes)
    }

    /// A whole flavor, an offered one, or any other of the catalog's.
    fn fixed_flavor(&self, written: &Node) -> Result<Flavor> {
        let source = &self.cloud.source;
        let Some(name) = written.as_str() else { return source.whole(written, Advertise::Actual) };
        if let Some(offered) = self.cloud.flavors().find(|flavor| flavor.name == name) {
            return Ok(Flavor { advertised: offered.actual.clone(), ..offered.clone() });
        }
        let mut names = source.names();
        names.extend(self.flavors.iter().map(String::as_str));
        require(&written.at, "flavor", name, &names)?;
        source.whole(source.entry(written)?, Advertise::Actual)
    }

    pub(super) fn layout(&self, written: &[Node], setup: &[Manifest]) -> Result<Vec<StartingNode>> {
        let mut layout = Vec::new();
        let pools = setup.iter().filter(|manifest| manifest.kind() == "NodePool");
        let pools =
            pools.map(|pool| (pool.name(), typed(&pool.object).unwrap_or_default())).collect();
        for node in written {
            node.check(&grammar::STARTING_NODE)?;
            let count = node.read("count", Node::whole::<u32>)?.unwrap_or(1) as usize;
            check_count(layout.len() + count, node)?;
            layout.extend(std::iter::repeat_n(self.starting_node(node, &pools)?, count));
            self.check_reservation(&layout, node)?;
        }
        Ok(layout)
    }

    /// Of the last node so far.
    fn check_reservation(&self, layout: &[StartingNode], written: &Node) -> Result<()> {
        let is_reserved =
            |it: &&StartingNode| it.capacity_type.as_deref() == Some(CapacityType::Reserved.word());
        let Some(last) = layout.last().filter(is_reserved) else { return Ok(()) };
        let shares_it = |it: &&StartingNode| {
            it.flavor == last.flavor && (last.zone.is_none() || it.zone == last.zone)
        };
        let taken = layout.iter().filter(is_reserved).filter(shares_it).count();
        let cloud = &self.cloud.plan;
        let flavors = cloud.flavors_of(&last.pool).iter();
        let offerings = flavors.filter(|it| it.name == last.flavor).flat_map(|it| &it.offerings);
        let in_its_zone =
            offerings.filter(|it| last.zone.as_ref().is_none_or(|zone| *zone == it.zone));
        let room: usize = in_its_zone.filter_map(|it| it.count).map(|count| count as usize).sum();
        if taken > room {
            return Err(written.error(format!(
                "this makes {taken} reserved {}, and the reservation's `count` is {room}",
                last.flavor
            )));
        }
        Ok(())
    }

    fn starting_node(&self, node: &Node, pools: &BTreeMap<&str, NodePool>) -> Result<StartingNode> {
        let (pool, flavor) = (node.need("pool")?, node.need("flavor")?);
        require(&pool.at, "NodePool in `setup` named", pool.str()?, &self.pools())?;
        let cloud = &self.cloud.plan;
        let offered = cloud.flavors_of(pool.str()?);
        let names: Vec<_> = offered.iter().map(|flavor| &flavor.name).collect();
        require(&flavor.at, "offered flavor", flavor.str()?, &names)?;
        let named = offered.iter().filter(|offered| flavor.as_str() == Some(&offered.name));
        require_offering(node, named.clone().flat_map(|flavor| &flavor.offerings).collect())?;
        let given = node.read("labels", Node::labels)?.unwrap_or_default();
        let chosen = pools.get(pool.str()?).zip(named.clone().next());
        let chosen = chosen
            .map(|(pool, flavor)| churnlab_plan::chosen_labels(pool, flavor, &given))
            .unwrap_or_default();
        if let Some((key, value)) =
            given.iter().find(|(key, value)| chosen.get(*key) != Some(value))
        {
            let message = format!(
                "the requirements of NodePool/{} do not let Karpenter choose `{key}: {value}`",
                pool.str()?
            );
            return Err(node.need("labels")?.error(message));
        }
        // Any other provider may know more labels than its flavors show, and gives them itself.
        let labels = if cloud.provider.profile().reads_ec2 { chosen } else { given };
        let (zone, capacity_type) =
            (node.read("zone", Node::text)?, node.read("capacityType", Node::text)?);

        let age = node.read("age", Node::duration)?.unwrap_or_default();
        let mut pods = Vec::new();
        for entry in node.read("pods", Node::entries)?.into_iter().flatten() {
            let workload = object_ref(&entry.key_node())?;
            let is_replica = |(set, _)| {
                let set = ObjectRef {
                    kind: "StatefulSet".into(),
                    name: String::from(set),
                    ..workload.clone()
                };
                self.require_manifest(&set, &entry.at).is_ok()
            };
            if !workload.as_replica().is_some_and(is_replica) {
                self.require_manifest(&workload, &entry.at)?;
            }
            pods.push((workload, entry.value.whole()?));
        }
        Ok(StartingNode {
            pool: pool.text()?,
            flavor: flavor.text()?,
            zone,
            capacity_type,
            labels,
            pods,
            age,
            do_not_disrupt: node.read("doNotDisrupt", Node::flag)?.unwrap_or(false),
            cordoned: node.read("cordoned", Node::flag)?.unwrap_or(false),
        })
    }
}

fn check_count(count: usize, node: &Node) -> Result<()> {
    if count > limits::STARTING_NODES {
        return Err(node.error(format!("over the limit of {} nodes", limits::STARTING_NODES)));
    }
    Ok(())
}
