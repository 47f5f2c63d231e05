//! The figures of a Node whose machine was started with known settings.

use churnlab_k8s::labels::Labels;
use churnlab_k8s::{Quantity, Resources};

use super::ami::Family;
use super::node_class::{EfaInterfaces, NodeClass, Threshold};
use crate::{Figures, Flavor};

/// What a launch template tells a machine and its kubelet. Whatever is left out has the default of EKS's images.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ec2Boot {
    /// As on Bottlerocket. Amazon Linux reserves memory for as many pods as the network allows.
    pub reserves_by_max_pods: bool,
    pub is_windows: bool,
    pub max_pods: Option<u32>,
    pub pods_per_core: Option<u32>,
    /// The volume that holds the pods' files.
    pub disk: Option<Quantity>,
    pub uses_instance_store: bool,
    /// How many EFA interfaces it has, if the template lists its interfaces.
    pub efa_interfaces: Option<u32>,
    pub kube_reserved: Resources,
    pub system_reserved: Resources,
    /// By signal, as amounts or percentages.
    pub eviction_hard: Labels,
}

impl Ec2Boot {
    pub fn figures(&self, flavor: &Flavor) -> Figures {
        let threshold = |signal| Threshold::parse(self.eviction_hard.get(signal)?);
        let class = NodeClass {
            family: match (self.is_windows, self.reserves_by_max_pods) {
                (true, _) => Family::Windows { build: "" },
                (false, true) => Family::Bottlerocket,
                (false, false) => Family::AmazonLinux,
            },
            max_pods: self.max_pods,
            pods_per_core: self.pods_per_core.filter(|count| *count > 0),
            disk: self.disk,
            uses_instance_store: self.uses_instance_store,
            efa: self.efa_interfaces.map(|count| EfaInterfaces { count, on_first_card: 0 }),
            kube_reserved: self.kube_reserved.clone(),
            system_reserved: self.system_reserved.clone(),
            memory_threshold: threshold("memory.available"),
            disk_threshold: threshold("nodefs.available"),
            ..NodeClass::default()
        };
        class.figures(&flavor.actual, flavor.ec2)
    }
}
