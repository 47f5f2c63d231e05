//! What the fake driver knows of the cluster's storage, and what it decides. Pure.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use churnlab_k8s::ABSENT_DRIVER;
use churnlab_plan::Plan;
use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim, Pod};
use k8s_openapi::api::storage::v1::{StorageClass, VolumeAttachment};
use kube::ResourceExt;
use serde_json::{Value, json};

use super::drivers::driver_of;
use super::{StorageObject, volume};
use crate::node_facts::NodeFacts;

pub(super) const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";
const DEFAULT_CLASS: [&str; 2] = [
    "storageclass.kubernetes.io/is-default-class",
    "storageclass.beta.kubernetes.io/is-default-class",
];
const OLD_CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";

/// Namespace and name.
pub(crate) type ClaimName = (String, String);

#[derive(Clone, Default)]
pub(crate) struct Storage {
    /// Until time zero, the starting layout may yet give a claim its node.
    pub(crate) has_begun: bool,
    pub(super) claims: HashMap<ClaimName, PersistentVolumeClaim>,
    volumes: BTreeMap<String, PersistentVolume>,
    classes: HashMap<String, StorageClass>,
    drivers_without_attaching: HashSet<String>,
    /// Volume and node.
    attached: HashSet<(String, String)>,
    /// The uid and the node of a bound pod that uses each claim.
    users: HashMap<ClaimName, (String, String)>,
    /// Why no volume can be made for the claim.
    refusals: HashMap<ClaimName, String>,
    /// A scenario that brings a volume for any claim to take must bring all those that have no class.
    brings_volumes: bool,
    cloud_zones: BTreeSet<String>,
    made: usize,
}

/// What a claim asks of the driver now.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Order {
    Later,
    Nothing,
    AnyNode,
    OfClass { binds_at_once: bool, node: Option<String> },
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Supply {
    New(Value),
    Spare { volume: String, patch: Value },
}

/// Why a volume cannot be mounted.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct VolumeWait {
    pub(crate) why: String,
    pub(crate) is_lasting: bool,
}

pub(super) fn name_of(claim: &PersistentVolumeClaim) -> ClaimName {
    (claim.namespace().unwrap_or_default(), claim.name_any())
}

/// Those of its generic ephemeral volumes too.
pub(crate) fn claims_of(pod: &Pod) -> Vec<ClaimName> {
    let volumes = pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
    let names = volumes.filter_map(|volume| match &volume.persistent_volume_claim {
        Some(claim) => Some(claim.claim_name.clone()),
        None => volume.ephemeral.as_ref().map(|_| format!("{}-{}", pod.name_any(), volume.name)),
    });
    names.map(|name| (pod.namespace().unwrap_or_default(), name)).collect()
}

pub(super) fn is_attached(attachment: &VolumeAttachment) -> bool {
    attachment.status.as_ref().is_some_and(|status| status.attached)
}

fn class_name(claim: &PersistentVolumeClaim) -> Option<&String> {
    claim.annotations().get(OLD_CLASS_ANNOTATION).or(claim
        .spec
        .as_ref()?
        .storage_class_name
        .as_ref())
}

fn volume_name(claim: &PersistentVolumeClaim) -> Option<&String> {
    claim.spec.as_ref()?.volume_name.as_ref().filter(|name| !name.is_empty())
}

fn is_default(class: &StorageClass) -> bool {
    DEFAULT_CLASS.iter().any(|key| class.annotations().get(*key).is_some_and(|it| it == "true"))
}

fn binds_at_once(class: &StorageClass) -> bool {
    class.volume_binding_mode.as_deref() != Some("WaitForFirstConsumer")
}

impl Storage {
    pub(crate) fn for_plan(plan: &Plan) -> Self {
        let offerings = plan.cloud.flavors.iter().flat_map(|flavor| &flavor.offerings);
        Self { cloud_zones: offerings.map(|it| it.zone.clone()).collect(), ..Self::default() }
    }

    pub(super) fn knows(&self, claim: &PersistentVolumeClaim) -> bool {
        self.claims.get(&name_of(claim)).is_some_and(|known| known.uid() == claim.uid())
    }

    pub(super) fn see(&mut self, object: StorageObject, exists: bool) {
        match object {
            StorageObject::Claim(claim) if exists => {
                drop(self.claims.insert(name_of(&claim), *claim))
            }
            StorageObject::Claim(claim) => {
                self.claims.remove(&name_of(&claim));
                self.refusals.remove(&name_of(&claim));
            }
            StorageObject::Volume(it) if exists => {
                self.brings_volumes |= volume::is_spare(&it);
                self.volumes.insert(it.name_any(), *it);
            }
            StorageObject::Volume(it) => drop(self.volumes.remove(&it.name_any())),
            StorageObject::Class(class) if exists => {
                drop(self.classes.insert(class.name_any(), *class))
            }
            StorageObject::Class(class) => drop(self.classes.remove(&class.name_any())),
            StorageObject::Driver(driver) => {
                let holds = exists && driver.spec.attach_required == Some(false);
                set(&mut self.drivers_without_attaching, driver.name_any(), holds);
            }
            StorageObject::Attachment(it) => {
                let holds = exists && is_attached(&it);
                let volume = it.spec.source.persistent_volume_name.unwrap_or_default();
                set(&mut self.attached, (volume, it.spec.node_name), holds);
            }
        }
    }

    /// Returns whether anything changed.
    pub(crate) fn see_pod(&mut self, pod: &Pod, exists: bool) -> bool {
        let Some(node) = pod.spec.as_ref().and_then(|spec| spec.node_name.as_ref()) else {
            return false;
        };
        let mut changed = false;
        for claim in claims_of(pod) {
            let user = (pod.uid().unwrap_or_default(), node.clone());
            match self.users.get(&claim) {
                None if exists => self.users.insert(claim, user),
                Some(known) if !exists && *known == user => self.users.remove(&claim),
                _ => continue,
            };
            changed = true;
        }
        changed
    }

    pub(super) fn order(&self, name: &ClaimName, uid: &str) -> Order {
        let claim = self.claims.get(name).filter(|it| it.metadata.uid.as_deref() == Some(uid));
        let is_open = |it: &&PersistentVolumeClaim| {
            volume_name(it).is_none() && it.metadata.deletion_timestamp.is_none()
        };
        let Some(claim) = claim.filter(is_open) else { return Order::Nothing };
        let selected = claim.annotations().get(SELECTED_NODE);
        let node = selected.or(self.users.get(name).map(|(_, node)| node)).cloned();
        let order = match class_name(claim).map(|class| self.classes.get(class)) {
            // The controller manager is about to fill it in.
            None if self.classes.values().any(is_default) => return Order::Later,
            None | Some(None) if self.brings_volumes => return Order::Later,
            None | Some(None) => Order::AnyNode,
            Some(Some(class)) if node.is_none() && !(binds_at_once(class) && self.has_begun) => {
                return Order::Later;
            }
            Some(Some(class)) => Order::OfClass { binds_at_once: binds_at_once(class), node },
        };
        let is_provided = self.volumes.values().any(|it| volume::is_kept_for(it, claim));
        if is_provided { Order::Nothing } else { order }
    }

    /// A volume for a claim of a known class, where the node can use it. `node_zones` are those that have a Node.
    pub(super) fn supply(
        &mut self,
        name: &ClaimName,
        node: Option<&NodeFacts>,
        node_zones: BTreeSet<String>,
    ) -> Option<Supply> {
        let claim = self.claims.get(name)?;
        let class = self.classes.get(class_name(claim)?)?;
        self.refusals.remove(name);
        // The scheduler looks for a spare volume first, but it never saw a pod that came with its node.
        let bypassed = node
            .filter(|_| !binds_at_once(class) && !claim.annotations().contains_key(SELECTED_NODE));
        if let Some(node) = bypassed
            && let Some(spare) =
                self.volumes.values_mut().find(|it| volume::suits(it, claim, class, node))
        {
            let reference = volume::reference_to(claim);
            spare.spec.as_mut()?.claim_ref = Some(reference.clone());
            let patch = json!({"spec": {"claimRef": reference}});
            return Some(Supply::Spare { volume: spare.name_any(), patch });
        }
        let driver = driver_of(&class.provisioner)?;
        let allowed = volume::allowed_by(class);
        if let Some(node) = node.filter(|node| !allowed.is_empty() && !node.satisfies(&allowed)) {
            let why = format!(
                "the StorageClass {} allows no volume where {} is",
                class.name_any(),
                node.name
            );
            self.refusals.insert(name.clone(), why);
            return None;
        }
        let zone = match node {
            Some(node) => node.zone().cloned(),
            None => {
                let choices = [volume::zones_in(&allowed), node_zones, self.cloud_zones.clone()];
                let zones = choices.into_iter().find(|zones| !zones.is_empty());
                zones.and_then(|zones| zones.iter().nth(self.made % zones.len()).cloned())
            }
        };
        self.made += 1;
        Some(Supply::New(volume::of_class(claim, class, &driver, zone)))
    }

    pub(crate) fn volume_wait(&self, name: &ClaimName, node: &NodeFacts) -> Option<VolumeWait> {
        let volume_wait = |is_lasting, why: &str| {
            Some(VolumeWait {
                why: format!("the volume claim {} cannot be mounted: {why}", name.1),
                is_lasting,
            })
        };
        let Some(claim) = self.claims.get(name) else {
            return volume_wait(false, "it does not exist");
        };
        let Some((volume_name, volume)) =
            volume_name(claim).and_then(|it| self.volumes.get_key_value(it))
        else {
            return self.refusals.get(name).map_or_else(
                || volume_wait(false, "it has no volume"),
                |why| volume_wait(true, why),
            );
        };
        if !volume::is_within_reach(volume, node) {
            return volume_wait(true, &format!("its volume cannot be reached from {}", node.name));
        }
        let driver = &volume.spec.as_ref()?.csi.as_ref()?.driver;
        let needs_attaching =
            driver != ABSENT_DRIVER && !self.drivers_without_attaching.contains(driver);
        if needs_attaching && !self.attached.contains(&(volume_name.clone(), node.name.clone())) {
            return volume_wait(false, "its volume is not attached");
        }
        None
    }
}

fn set<T: Eq + std::hash::Hash>(members: &mut HashSet<T>, member: T, holds: bool) {
    if holds {
        members.insert(member);
    } else {
        members.remove(&member);
    }
}
