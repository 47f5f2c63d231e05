//! A launch, for whichever provider asks.

use std::time::Duration;

use churnlab_journal::{Event, Instance};
use churnlab_k8s::Resources;
use churnlab_k8s::labels::Labels;
use churnlab_plan::{Fault, Taint};
use rand::RngExt;

use super::faults::Target;
use super::node::{NewNode, NodeLife};
use super::{Ledger, Machine};

/// One instance of one offering. A provider that has several to choose from tries them in turn.
pub(crate) struct LaunchRequest<'a> {
    pub(crate) target: Target<'a>,
    /// The name under which it is journalled.
    pub(crate) owner: &'a str,
    /// Equal for requests that mean the same instance.
    pub(crate) token: &'a str,
    /// Part of the starting layout: it boots at once, and faults spare it.
    pub(crate) is_initial: bool,
    /// The keys of the Node's taints that lift at Ready.
    pub(crate) startup_taints: Vec<String>,
    pub(crate) joining: Joining<'a>,
}

pub(crate) enum Joining<'a> {
    /// The machine's kubelet registers its Node.
    ByKubelet {
        labels: Labels,
        taints: Vec<Taint>,
        /// Beyond the flavor's, as from a device plugin.
        devices: Resources,
    },
    /// The provider writes a Node with this provider id, which outlives the machine.
    ByProvider { id: &'a str },
    /// The machine's kubelet registers this Node, whose figures follow from how the machine was started.
    AsConfigured { id: &'a str, node: NewNode },
}

#[derive(Debug)]
pub(crate) struct Launch {
    pub(crate) id: String,
    /// Until the provider gets its answer. The boot starts then.
    pub(crate) delay: Duration,
    pub(crate) boot: Duration,
    /// None if its kubelet will register none.
    pub(crate) node: Option<NewNode>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum LaunchError {
    #[error("{target} is no longer on offer")]
    Withdrawn { target: String },
    #[error("injected fault: cannot launch {target}")]
    Failed { target: String },
    #[error("launching {target} would exceed the quota of {quota}")]
    OverQuota { target: String, quota: String },
    #[error("injected fault: no capacity for {target}")]
    Shortage { target: String, faults: Vec<Fault> },
}

impl Ledger {
    /// The id of the instance that this token already has, if launches are idempotent.
    pub(crate) fn repeated_launch(&self, token: &str) -> Option<&str> {
        let earlier = self.machines.values().find(|machine| machine.token == token);
        Some(&earlier.filter(|_| self.terms.idempotent)?.instance.id)
    }

    pub(crate) fn launch(
        &mut self,
        request: LaunchRequest<'_>,
        now: Duration,
    ) -> Result<Launch, LaunchError> {
        let mut machine = self.machine(&request)?;
        if !request.is_initial {
            self.check_refusals(&machine.instance, now)?;
        }
        let node = match request.joining {
            Joining::ByKubelet { labels, taints, .. } => {
                Some(self.new_node(&machine.instance, labels, taints))
            }
            Joining::ByProvider { .. } => None,
            Joining::AsConfigured { node, .. } => Some(node.well_formed()),
        };
        machine.node = node.as_ref().map(|node| node.name.clone());
        machine.has_kubelet = node.is_some();
        let mut launch = Launch {
            id: machine.instance.id.clone(),
            delay: Duration::ZERO,
            boot: Duration::ZERO,
            node,
        };
        if !request.is_initial {
            let jitter = self.terms.boot_jitter.mul_f64(self.jitter.random());
            launch.boot = self.terms.boot.saturating_add(jitter);
            self.apply_launch_faults(&mut launch, &mut machine, now);
        }
        let joins_at = now.saturating_add(launch.delay).saturating_add(launch.boot);
        machine.booting = launch.node.clone().map(|node| (joins_at, node));
        self.launches = machine.serial;
        self.stock.count(&machine.instance, 1);
        self.events.push(Event::Launched(machine.instance.clone()));
        self.machines.insert(launch.id.clone(), machine);
        Ok(launch)
    }

    /// The machine that the request would get. It is billed at the true price, whatever Karpenter believes.
    fn machine(&self, request: &LaunchRequest<'_>) -> Result<Machine, LaunchError> {
        let LaunchRequest { target, is_initial, .. } = *request;
        // A provider that writes the Node reports a launch that it has made, whatever was left.
        let is_made = matches!(request.joining, Joining::ByProvider { .. });
        let found = self.stock.find(target).filter(|_| is_made || !self.stock.is_used_up(target));
        let (kind, offering) =
            found.ok_or_else(|| LaunchError::Withdrawn { target: target.to_string() })?;
        let (serial, mut actual) = (self.launches + 1, kind.actual.clone());
        let id = match &request.joining {
            Joining::ByProvider { id } => (*id).to_owned(),
            Joining::AsConfigured { id, node } => {
                actual.clone_from(&node.figures);
                (*id).to_owned()
            }
            Joining::ByKubelet { devices, .. } => {
                actual.capacity.extend(devices.clone());
                actual.allocatable.extend(devices.clone());
                format!("churnlab://i-{serial:05}")
            }
        };
        Ok(Machine {
            serial,
            instance: Instance {
                id,
                claim: request.owner.to_owned(),
                pool: target.pool.to_owned(),
                flavor: target.flavor.to_owned(),
                zone: offering.zone.clone(),
                capacity_type: offering.capacity_type.clone(),
                price: offering.price,
                actual,
                initial: is_initial,
            },
            token: request.token.to_owned(),
            life: NodeLife {
                ready: if is_initial { Duration::ZERO } else { self.terms.ready },
                startup_taints: request.startup_taints.clone(),
                ..kind.life.clone()
            },
            ..Machine::default()
        })
    }

    fn new_node(&mut self, instance: &Instance, labels: Labels, taints: Vec<Taint>) -> NewNode {
        let launches = self.launches_by_owner.entry(instance.claim.clone()).or_default();
        *launches += 1;
        let name = match *launches {
            1 => instance.claim.clone(),
            nth => format!("{}-{nth}", instance.claim),
        };
        NewNode { name, labels, taints, figures: instance.actual.clone() }.well_formed()
    }
}
