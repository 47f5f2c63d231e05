//! What an EC2NodeClass's `spec` says of the figures of its nodes, for those who hold it as JSON.

use churnlab_documents::tree::{Node, Source, parse};
use serde_json::Value;

use super::node_class::NodeClass;
use crate::{Figures, Flavor};

/// Two classes that are equal in this give their nodes the same figures.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ec2Figures(NodeClass);

impl Ec2Figures {
    /// A `spec` that cannot be read says nothing here, and is refused when its scenario is loaded.
    pub fn of(spec: &Value) -> Self {
        let source = Source::decode("spec", spec.to_string().as_bytes());
        let documents = source.and_then(|source| parse(&source)).unwrap_or_default();
        let read = |spec: &Node| NodeClass::read(spec).ok();
        Self(documents.first().and_then(read).unwrap_or_default())
    }

    /// What the class alone makes of a machine with this flavor's CPUs and memory.
    pub fn expected(&self, flavor: &Flavor) -> Figures {
        self.0.on(flavor).derived(&flavor.actual, flavor.ec2)
    }
}
