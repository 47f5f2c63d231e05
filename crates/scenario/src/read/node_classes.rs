//! EC2NodeClasses never reach the cluster. They shape the flavors of the pools that name them.

use std::collections::BTreeMap;

use super::plan::Reader;
use crate::catalog::{Advertise, NodeClass};
use crate::error::Result;
use crate::tree::Node;

pub(super) const KIND: &str = "EC2NodeClass";
/// Of its `spec`. The rest is full of shell variables, and of no use to the lab.
pub(super) const FIELDS: [&str; 2] = ["kubelet", "blockDeviceMappings"];

#[derive(Default)]
pub(super) struct NodeClasses {
    by_name: BTreeMap<String, NodeClass>,
    /// The name of each pool's class.
    by_pool: BTreeMap<String, String>,
}

impl Reader<'_, '_> {
    pub(super) fn add_node_class(&mut self, name: String, object: &Node) -> Result<()> {
        let class = object.read("spec", NodeClass::read)?.unwrap_or_default();
        self.node_classes.by_name.insert(name, class);
        Ok(())
    }

    /// `written` is the pool before it is pointed at the lab's class.
    pub(super) fn note_class_of_pool(&mut self, pool: &str, written: &Node) {
        let field =
            |key| written.find(&["spec", "template", "spec", "nodeClassRef", key])?.as_str();
        if let (Some(KIND), Some(class)) = (field("kind"), field("name")) {
            self.node_classes.by_pool.insert(pool.to_owned(), class.to_owned());
        }
    }

    pub(super) fn apply_node_classes(&mut self) -> Result<()> {
        let rule = Advertise::named(&self.cloud.plan.advertise).unwrap_or(Advertise::Listed);
        for (pool, name) in &self.node_classes.by_pool.clone() {
            let Some(class) = self.node_classes.by_name.get(name) else {
                if !self.node_classes.by_name.is_empty() {
                    self.notice(format!(
                        "NodePool/{pool} names {KIND}/{name}, which is not in `setup`, so it has the usual figures"
                    ));
                }
                continue;
            };
            let plan = &self.cloud.plan;
            let offered = plan.pool_flavors.get(pool).unwrap_or(&plan.flavors);
            let shaped: Vec<_> = offered.iter().map(|flavor| class.shape(flavor, rule)).collect();
            if shaped != *offered {
                self.cloud.require_lab("an EC2NodeClass's settings", &self.cloud.node.at)?;
                self.cloud.plan.pool_flavors.insert(pool.clone(), shaped);
            }
        }
        Ok(())
    }
}
