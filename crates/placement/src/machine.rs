//! A flavor as one pool has it.

use churnlab_catalog::{Flavor, Offering};
use churnlab_k8s::Resources;

use crate::resources::{copies, subtract};
use crate::workload::Workload;

pub struct Machine<'a> {
    pub flavor: &'a Flavor,
    /// Those that the pool allows, cheapest first, each with the price that Karpenter is told.
    pub(crate) offerings: Vec<(&'a Offering, f64)>,
    /// What Karpenter believes that the DaemonSets leave.
    pub believed: Resources,
    /// What they really leave.
    pub room: Resources,
    /// What Karpenter sets aside for them.
    pub overhead: Resources,
    /// The DaemonSets whose pods run on it.
    pub(crate) residents: Vec<Workload>,
}

/// One way to buy a machine.
#[derive(Clone, Copy)]
pub struct Offer<'a> {
    pub machine: &'a Machine<'a>,
    pub offering: &'a Offering,
    /// As Karpenter is told.
    pub price: f64,
}

impl<'a> Machine<'a> {
    pub fn name(&self) -> &'a str {
        &self.flavor.name
    }

    pub fn offers(&'a self) -> impl Iterator<Item = Offer<'a>> {
        self.offerings.iter().map(|(offering, price)| Offer {
            machine: self,
            offering,
            price: *price,
        })
    }

    /// Whether the pod fits in the room of the DaemonSets that it may beat to the node, or preempt.
    pub fn fits_by_crowding(&self, workload: &Workload) -> bool {
        let mut room = self.flavor.actual.allocatable.clone();
        for daemon in self.residents.iter().filter(|daemon| daemon.prevails_over(workload)) {
            subtract(&mut room, &daemon.requests);
        }
        copies(&workload.requests, &room) > 0
    }
}
