//! What the AWS provider makes of an instance type, given an EC2NodeClass and its allowance for the hypervisor.

use super::advertise::Advertise;
use super::reserve::{Reserve, mebibytes};
use crate::error::Result;
use crate::labels::{ARCH, AWS_MEMORY};
use crate::tree::Node;
use crate::{Figures, Flavor, Quantity, Resources, amount};

const DISK: &str = "ephemeral-storage";

/// The settings of an EC2NodeClass that change a node's figures.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct NodeClass {
    max_pods: Option<u32>,
    pods_per_core: Option<u32>,
    disk: Option<Quantity>,
    kube_reserved: Resources,
    system_reserved: Resources,
    memory_threshold: Option<Threshold>,
    disk_threshold: Option<Threshold>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Threshold {
    Amount(Quantity),
    Percent(f64),
}

impl Threshold {
    fn read(node: &Node) -> Result<Self> {
        match node.str()?.strip_suffix('%').map(str::parse::<f64>) {
            // To the kubelet, 100% turns the threshold off.
            Some(Ok(percent)) if (0.0..=100.0).contains(&percent) => {
                Ok(Self::Percent(percent % 100.0))
            }
            Some(_) => Err(node.expected("a percentage such as 5%")),
            None => node.quantity("memory").map(Self::Amount),
        }
    }

    fn of(self, capacity: Quantity) -> Quantity {
        match self {
            Self::Amount(amount) => amount,
            Self::Percent(percent) => {
                Quantity::from_units((capacity.as_f64() * percent / 100.0).ceil() as i64)
            }
        }
    }
}

impl NodeClass {
    pub(crate) fn read(spec: &Node) -> Result<Self> {
        let setting = |path: &[&str]| spec.get("kubelet")?.find(path);
        let count = |key| setting(&[key]).map(Node::whole::<u32>).transpose();
        let reserved =
            |key| setting(&[key]).map(Node::resources).transpose().map(Option::unwrap_or_default);
        let threshold =
            |signal| setting(&["evictionHard", signal]).map(Threshold::read).transpose();
        let disks = spec.items_of("blockDeviceMappings");
        let has =
            |key, value| disks.iter().find(|it| it.get(key).and_then(Node::as_str) == Some(value));
        // Bottlerocket keeps pods on its second disk.
        let disk = has("rootVolume", "true").or(has("deviceName", "/dev/xvdb"));
        let disk = disk.or(disks.first()).and_then(|disk| disk.find(&["ebs", "volumeSize"]));
        Ok(Self {
            max_pods: count("maxPods")?,
            pods_per_core: count("podsPerCore")?.filter(|count| *count > 0),
            disk: disk.map(|size| size.quantity(DISK)).transpose()?,
            kube_reserved: reserved("kubeReserved")?,
            system_reserved: reserved("systemReserved")?,
            memory_threshold: threshold("memory.available")?,
            disk_threshold: threshold("nodefs.available")?,
        })
    }

    /// Figures that were measured already show their node class, so only estimates change.
    pub(crate) fn shape(&self, flavor: &Flavor, rule: Advertise) -> Flavor {
        if *self == Self::default() || !flavor.estimated || !flavor.labels.contains_key(AWS_MEMORY)
        {
            return flavor.clone();
        }
        let actual = self.figures(&flavor.actual.capacity);
        let is_raw = flavor.advertised.allocatable == flavor.advertised.capacity;
        let listed = (rule == Advertise::Listed || !is_raw)
            .then(|| self.figures(&flavor.advertised.capacity));
        let advertised = rule.apply(&actual, listed, rule.nominal_behind(&flavor.advertised));
        Flavor {
            advertised: advertised.unwrap_or_else(|| actual.clone()),
            actual,
            ..flavor.clone()
        }
    }

    fn figures(&self, capacity: &Resources) -> Figures {
        let mut capacity = capacity.clone();
        let pods = self
            .max_pods
            .map_or(amount(&capacity, "pods"), |pods| Quantity::from_units(pods.into()));
        let by_cores =
            self.pods_per_core.map(|pods| amount(&capacity, "cpu").millis() * i128::from(pods));
        capacity.insert(
            "pods".to_owned(),
            by_cores.map_or(pods, |most| pods.min(Quantity::from_millis(most))),
        );
        capacity.extend(self.disk.map(|size| (DISK.to_owned(), size)));

        let memory_threshold = Threshold::Amount(mebibytes(100));
        let usual = [
            ("cpu", Reserve::Eks.cpu(&capacity), None),
            (
                "memory",
                Reserve::Eks.memory(&capacity) - mebibytes(100),
                Some(self.memory_threshold.unwrap_or(memory_threshold)),
            ),
            (DISK, mebibytes(1024), Some(self.disk_threshold.unwrap_or(Threshold::Percent(10.0)))),
        ];
        let mut allocatable = capacity.clone();
        for (name, usual, threshold) in usual {
            let Some(left) = allocatable.get_mut(name) else { continue };
            let reserved = self.kube_reserved.get(name).copied().unwrap_or(usual)
                + amount(&self.system_reserved, name)
                + threshold.map_or(Quantity::ZERO, |threshold| threshold.of(*left));
            *left = (*left - reserved).max(Quantity::ZERO);
        }
        Figures { capacity, allocatable }
    }
}

/// Advertises the memory as sold, less this share of it, and keeps the believed reserve.
pub(crate) fn allow_for_vm(flavor: &mut Flavor, share: f64) {
    let Some(Ok(sold)) = flavor.labels.get(AWS_MEMORY).map(|size| size.parse::<u32>()) else {
        return;
    };
    // Graviton keeps 64Mi for itself.
    let is_graviton = flavor.labels.get(ARCH).is_some_and(|arch| arch == "arm64");
    let size = i64::from(sold.saturating_sub(if is_graviton { 64 } else { 0 }));
    let capacity = mebibytes(size - (size as f64 * share).ceil() as i64);
    let told = &mut flavor.advertised;
    let reserve = amount(&told.capacity, "memory") - amount(&told.allocatable, "memory");
    told.capacity.insert("memory".to_owned(), capacity);
    told.allocatable.insert("memory".to_owned(), (capacity - reserve).max(Quantity::ZERO));
}
