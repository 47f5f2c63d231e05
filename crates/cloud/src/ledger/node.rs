//! The Node that comes of a machine.

use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_catalog::{Figures, Flavor};
use churnlab_k8s::labels::{HOSTNAME, Labels};
use churnlab_plan::{FixedNode, Taint};

/// A Node as it joins.
#[derive(Debug, Clone)]
pub(crate) struct NewNode {
    pub(crate) name: String,
    pub(crate) labels: Labels,
    pub(crate) taints: Vec<Taint>,
    pub(crate) figures: Figures,
}

/// What happens to a Node, timed from when it joins.
#[derive(Debug, Clone, Default)]
pub(crate) struct NodeLife {
    pub(crate) ready: Duration,
    /// The keys of the taints that lift at Ready.
    pub(crate) startup_taints: Vec<String>,
    pub(crate) timed_taints: Vec<(Duration, String)>,
    pub(crate) late_resources: Vec<(Duration, Figures)>,
    pub(crate) attach_limit: Option<u32>,
    pub(crate) pod_addresses: Option<u32>,
    /// The names of its devices, by driver.
    pub(crate) devices: BTreeMap<String, Vec<String>>,
}

impl NodeLife {
    pub(super) fn of(flavor: &Flavor) -> Self {
        let Flavor { attach_limit, pod_addresses, .. } = *flavor;
        Self { attach_limit, pod_addresses, devices: flavor.device_names(), ..Self::default() }
    }
}

pub(crate) fn fixed_id(fixed: &FixedNode) -> String {
    format!("fixed://{}", fixed.name)
}

impl NewNode {
    pub(crate) fn fixed(node: &FixedNode) -> Self {
        let (name, taints) = (node.name.clone(), node.taints.clone());
        Self { name, labels: node.node_labels(), taints, figures: node.flavor.actual.clone() }
    }

    /// With its host name, and each taint once.
    pub(super) fn well_formed(mut self) -> Self {
        self.labels.insert(HOSTNAME.to_owned(), self.name.clone());
        std::mem::take(&mut self.taints).into_iter().for_each(|taint| self.add_taint(taint));
        self
    }

    /// The API server refuses two taints of one key and effect.
    pub(super) fn add_taint(&mut self, taint: Taint) {
        if !self.taints.iter().any(|it| it.key == taint.key && it.effect == taint.effect) {
            self.taints.push(taint);
        }
    }
}
