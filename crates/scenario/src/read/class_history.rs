//! The node classes that a variant has defined so far, and what they were when its run began.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_catalog::account::{Hardware, Inventory};
use churnlab_catalog::{CapacityType, NodeClass};
use churnlab_documents::tree::Node;
use churnlab_documents::word::Word;
use churnlab_plan::{CloudPlan, StartingNode};
use serde_json::Value;

use super::class_drift::{Running, keeps_nodes};
use super::fingerprint::Fingerprint;

#[derive(Default)]
pub(super) struct NodeClasses {
    pub(super) by_name: BTreeMap<String, Class>,
    /// The name of each pool's class.
    pub(super) by_pool: BTreeMap<String, String>,
    /// Every class that a pool has named so far, with the first such pool.
    pub(super) named: BTreeMap<String, String>,
    /// The pools' flavors have yet to follow a change.
    pub(super) is_stale: bool,
    pub(super) is_running: bool,
    /// The scenario is an import, so there is no more to its account than `setup` shows.
    pub(super) is_closed: bool,
    /// Those that the scenario says do not exist.
    pub(super) missing: BTreeSet<String>,
    /// What the classes of `setup` show.
    pub(super) inventory: Inventory,
    pub(super) start: Start,
}

/// How things stand at time zero.
#[derive(Default)]
pub(super) struct Start {
    /// The `spec` and the figures of each class.
    pub(super) classes: BTreeMap<String, (Value, NodeClass)>,
    pub(super) by_pool: BTreeMap<String, String>,
    pub(super) nodes: Vec<Running>,
}

pub(super) struct Class {
    pub(super) kind: String,
    pub(super) spec: Node,
    pub(super) figures: NodeClass,
    /// Each `spec` that drifted the nodes before it, the first one included.
    pub(super) revisions: Vec<Value>,
}

impl NodeClasses {
    /// Ends `setup`.
    pub(super) fn begin(&mut self, layout: &[StartingNode], cloud: &CloudPlan) {
        let running = |node: &StartingNode| {
            let flavor = cloud.all_flavors().find(|flavor| flavor.name == node.flavor)?;
            Some(Running {
                pool: node.pool.clone(),
                flavor: node.flavor.clone(),
                zone: node.zone.clone(),
                hardware: Hardware::of_flavor(&flavor.labels),
                is_reserved: node.capacity_type.as_deref() == Some(CapacityType::Reserved.word()),
            })
        };
        let classes = self.by_name.iter();
        self.start = Start {
            classes: classes
                .map(|(name, class)| (name.clone(), (class.spec.to_json(), class.figures.clone())))
                .collect(),
            by_pool: self.by_pool.clone(),
            nodes: layout.iter().filter_map(running).collect(),
        };
        self.is_running = true;
    }

    /// Says what the class has been changed to, as far as that drifts nodes. Empty for the class as it was first defined.
    pub(super) fn revise(&self, name: &str, class: &mut Class) -> String {
        let is_its =
            |node: &&Running| self.start.by_pool.get(&node.pool).is_some_and(|own| own == name);
        let running: Vec<_> = self.start.nodes.iter().filter(is_its).collect();
        let mut spec = class.spec.to_json();
        let is_alike = |earlier: &Value| keeps_nodes(&self.inventory, earlier, &spec, &running);
        match class.revisions.iter().rposition(is_alike) {
            Some(0) => return String::new(),
            Some(index) => spec = class.revisions[index].clone(),
            None => class.revisions.push(spec.clone()),
        }
        let mut fingerprint = Fingerprint::default();
        fingerprint.add(spec);
        fingerprint.hex()[..16].to_owned()
    }
}

impl Start {
    /// The `spec` and the figures of a pool's class.
    pub(super) fn class_of(&self, pool: &str) -> Option<&(Value, NodeClass)> {
        self.classes.get(self.by_pool.get(pool)?)
    }

    pub(super) fn runs(&self, pool: &str, flavor: &str) -> bool {
        self.nodes.iter().any(|node| node.pool == pool && node.flavor == flavor)
    }

    /// The class that a flavor's measured figures show: that of this pool, unless the flavor runs only in others.
    pub(super) fn measured_under(&self, pool: &str, flavor: &str) -> NodeClass {
        let pools =
            self.nodes.iter().filter(|node| node.flavor == flavor).map(|node| node.pool.as_str());
        let pool = pools.min().filter(|_| !self.runs(pool, flavor)).unwrap_or(pool);
        self.class_of(pool).map(|(_, figures)| figures.clone()).unwrap_or_default()
    }
}
