//! How an EC2NodeClass changes the figures of an instance type.

use std::borrow::Cow;
use std::collections::BTreeMap;

use churnlab_documents::Result;
use churnlab_documents::tree::Node;
use churnlab_k8s::labels::{ARCH, AWS_HYPERVISOR, AWS_MEMORY, OS, WINDOWS_BUILD};
use churnlab_k8s::{Quantity, Resources, amount};

use super::ami::Family;
use super::expression::Expression;
use super::pod_limit;
use crate::advertise::Advertise;
use crate::reserve::{Reserve, eks_memory, mebibytes};
use crate::{Ec2Hardware, Figures, Flavor};

const DISK: &str = "ephemeral-storage";
const USUAL_DISK_MEBIBYTES: i64 = 20 << 10;
const EFA: &str = "vpc.amazonaws.com/efa";
const WINDOWS_ADDRESSES: &str = "vpc.amazonaws.com/PrivateIPv4Address";

/// The settings of an EC2NodeClass that change a node's figures, or rule a type out.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct NodeClass {
    pub(super) family: Family,
    pub(super) max_pods: Option<u32>,
    pub(super) pods_per_core: Option<u32>,
    pub(super) disk: Option<Quantity>,
    pub(super) uses_instance_store: bool,
    pub(super) needs_nitro: bool,
    /// Set if the class lists its network interfaces.
    pub(super) efa: Option<EfaInterfaces>,
    pub(super) kube_reserved: Resources,
    pub(super) system_reserved: Resources,
    pub(super) memory_threshold: Option<Threshold>,
    pub(super) disk_threshold: Option<Threshold>,
    pub(super) needs_nested_virtualization: bool,
    pub(super) expressions: Expressions,
}

/// The settings that depend on the instance type. The reserves are by resource.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Expressions {
    max_pods: Option<Expression>,
    kube_reserved: BTreeMap<String, Expression>,
    system_reserved: BTreeMap<String, Expression>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct EfaInterfaces {
    pub(super) count: u32,
    /// These take the place of interfaces that would give pods their addresses.
    pub(super) on_first_card: u32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Threshold {
    Amount(Quantity),
    Percent(f64),
}

impl Threshold {
    pub(super) fn parse(text: &str) -> Option<Self> {
        match text.strip_suffix('%').map(str::parse::<f64>) {
            // To the kubelet, 100% turns the threshold off.
            Some(Ok(percent)) if (0.0..=100.0).contains(&percent) => {
                Some(Self::Percent(percent % 100.0))
            }
            Some(_) => None,
            None => text.parse().ok().map(Self::Amount),
        }
    }

    fn read(node: &Node) -> Result<Self> {
        match node.str()? {
            text if text.ends_with('%') => {
                Self::parse(text).ok_or_else(|| node.expected("a percentage such as 5%"))
            }
            _ => node.quantity("memory").map(Self::Amount),
        }
    }

    fn of(self, capacity: Quantity) -> Quantity {
        match self {
            Self::Amount(amount) => amount,
            Self::Percent(percent) => {
                Quantity::from_units((capacity.as_f64() / 100.0 * percent).ceil() as i64)
            }
        }
    }
}

impl NodeClass {
    pub fn read(spec: &Node) -> Result<Self> {
        let setting = |path: &[&str]| spec.get("kubelet")?.find(path);
        let count = |key| setting(&[key]).map(Node::whole::<u32>).transpose();
        let reserved =
            |key| setting(&[key]).map(reserved).transpose().map(Option::unwrap_or_default);
        let (kube_reserved, system_reserved) =
            (reserved("kubeReserved")?, reserved("systemReserved")?);
        let by_type = setting(&["maxPods"]).filter(|it| it.whole::<u32>().is_err());
        let by_type =
            by_type.map(|it| Expression::read(it, "a whole number, zero or more")).transpose()?;
        // Soft thresholds do not come off the allocatable.
        let threshold =
            |signal| setting(&["evictionHard", signal]).map(Threshold::read).transpose();
        let family = Family::of(spec)?;
        Ok(Self {
            family,
            max_pods: count("maxPods").unwrap_or_default(),
            pods_per_core: count("podsPerCore")?
                .filter(|count| *count > 0 && family != Family::Bottlerocket),
            disk: disk(spec.items_of("blockDeviceMappings"), family)?,
            uses_instance_store: says(spec, "instanceStorePolicy", "RAID0"),
            needs_nitro: spec.get("connectionTracking").is_some(),
            efa: spec.get("networkInterfaces").map(|all| efa_interfaces(all.items())),
            kube_reserved: kube_reserved.0,
            system_reserved: system_reserved.0,
            needs_nested_virtualization: spec
                .get("cpuOptions")
                .is_some_and(|it| says(it, "nestedVirtualization", "enabled")),
            expressions: Expressions {
                max_pods: by_type,
                kube_reserved: kube_reserved.1,
                system_reserved: system_reserved.1,
            },
            memory_threshold: threshold("memory.available")?,
            disk_threshold: threshold("nodefs.available")?,
        })
    }

    pub fn has_expressions(&self) -> bool {
        self.expressions != Expressions::default()
    }

    /// Gives the class with what its expressions come to for this flavor.
    pub(super) fn on(&self, flavor: &Flavor) -> Cow<'_, Self> {
        if !self.has_expressions() {
            return Cow::Borrowed(self);
        }
        let (mut plain, expressions) = (self.clone(), &self.expressions);
        let pods =
            |class: &Self| amount(&class.derived(&flavor.actual, flavor.ec2).capacity, "pods");
        if let Some(expression) = &expressions.max_pods {
            plain.max_pods = expression.evaluate(flavor, pods(self));
        }
        let pods = pods(&plain);
        for (amounts, expressions) in [
            (&mut plain.kube_reserved, &expressions.kube_reserved),
            (&mut plain.system_reserved, &expressions.system_reserved),
        ] {
            let evaluated =
                expressions.iter().map(|(name, it)| (name, it.reserve(name, flavor, pods)));
            amounts.extend(evaluated.filter_map(|(name, size)| Some((name.clone(), size?))));
        }
        Cow::Owned(plain)
    }

    /// None if the class cannot launch it.
    pub fn shape(&self, flavor: &Flavor, rule: Advertise) -> Option<Flavor> {
        let mut shaped = flavor.clone();
        if *self == Self::default() || !flavor.labels.contains_key(AWS_MEMORY) {
            return Some(shaped);
        }
        if !self.can_launch(flavor) {
            return None;
        }
        self.label_windows(&mut shaped);
        let class = self.on(flavor);
        shaped.actual = class.figures(&flavor.actual, flavor.ec2);
        let is_raw = flavor.advertised.allocatable == flavor.advertised.capacity;
        let listed = (rule == Advertise::Listed || !is_raw)
            .then(|| class.figures(&flavor.advertised, flavor.ec2));
        let told = rule.apply(&shaped.actual, listed, rule.nominal_behind(&flavor.advertised));
        shaped.advertised = told.unwrap_or_else(|| shaped.actual.clone());
        Some(shaped)
    }

    /// A flavor whose figures were measured under another class. What that class does not explain of its reserves stays.
    pub fn reshape(&self, flavor: &Flavor, earlier: &Self) -> Option<Flavor> {
        let mut shaped = flavor.clone();
        if self == earlier || !flavor.labels.contains_key(AWS_MEMORY) {
            return Some(shaped);
        }
        for figures in [&mut shaped.actual, &mut shaped.advertised] {
            let [before, after] =
                [earlier, self].map(|class| class.on(flavor).derived(figures, flavor.ec2));
            for (name, size) in &after.capacity {
                let mut left = amount(&after.allocatable, name);
                if before.capacity.get(name) != Some(size) {
                    figures.capacity.insert(name.clone(), *size);
                } else if figures.capacity.contains_key(name) {
                    left = left + amount(&figures.allocatable, name)
                        - amount(&before.allocatable, name);
                } else {
                    continue;
                }
                let left = left.clamp(Quantity::ZERO, amount(&figures.capacity, name));
                figures.allocatable.insert(name.clone(), left);
            }
        }
        self.label_windows(&mut shaped);
        self.can_launch(flavor).then_some(shaped)
    }

    /// Whether both classes leave the flavor as much CPU and memory.
    pub fn reserves_as(&self, other: &Self, flavor: &Flavor) -> bool {
        let [own, others] = [self, other]
            .map(|class| class.on(flavor).derived(&flavor.actual, flavor.ec2).allocatable);
        ["cpu", "memory"].iter().all(|name| amount(&own, name) == amount(&others, name))
    }

    fn label_windows(&self, flavor: &mut Flavor) {
        if let Family::Windows { build } = self.family {
            let labels = [(OS, "windows"), (WINDOWS_BUILD, build)];
            flavor.labels.extend(labels.map(|(key, value)| (key.to_owned(), value.to_owned())));
        }
    }

    fn can_launch(&self, flavor: &Flavor) -> bool {
        let is_other = |key, value| flavor.labels.get(key).is_some_and(|own| own != value);
        let efa = Quantity::from_units(self.efa.map_or(0, |efa| efa.count.into()));
        let obstacles = [
            self.family.is_windows() && is_other(ARCH, "amd64"),
            self.family == Family::AmazonLinux2023 && flavor.name.starts_with("a1."),
            self.needs_nitro && is_other(AWS_HYPERVISOR, "nitro"),
            self.needs_nested_virtualization
                && flavor.ec2.is_some_and(|it| !it.nested_virtualization),
            efa > amount(&flavor.actual.capacity, EFA),
        ];
        !obstacles.contains(&true)
    }

    /// The figures of a machine with these CPUs, memory and devices, whichever class it was measured under.
    pub(super) fn derived(&self, measured: &Figures, hardware: Option<Ec2Hardware>) -> Figures {
        let mut capacity = measured.capacity.clone();
        capacity.extend(hardware.map(|hardware| ("pods".to_owned(), pod_limit(hardware))));
        capacity.insert(DISK.to_owned(), mebibytes(USUAL_DISK_MEBIBYTES));
        self.figures(&Figures { allocatable: capacity.clone(), capacity }, hardware)
    }

    pub(super) fn figures(&self, before: &Figures, hardware: Option<Ec2Hardware>) -> Figures {
        let capacity = self.capacity(&before.capacity, hardware);
        let reserved_for = match self.family.reserves_by_max_pods() {
            true => amount(&capacity, "pods"),
            false => self.network_limit(hardware).unwrap_or(amount(&before.capacity, "pods")),
        };
        let memory_threshold = self.memory_threshold.unwrap_or(Threshold::Amount(mebibytes(100)));
        let usual = [
            ("cpu", Reserve::Eks.cpu(&capacity), None),
            ("memory", eks_memory(reserved_for), Some(memory_threshold)),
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
        allocatable.extend(stated(before, &capacity));
        Figures { capacity, allocatable }
    }

    fn capacity(&self, before: &Resources, hardware: Option<Ec2Hardware>) -> Resources {
        let units = |count: u32| Quantity::from_units(count.into());
        let usual_pods = match self.network_limit(hardware) {
            _ if self.family.is_windows() => units(110),
            Some(limit) if self.efa.is_some() => limit,
            _ => amount(before, "pods"),
        };
        let pods = self.max_pods.map_or(usual_pods, units);
        let by_cores = self
            .pods_per_core
            .map(|each| Quantity::from_millis(amount(before, "cpu").millis() * i128::from(each)));
        let store = hardware.filter(|_| self.uses_instance_store).and_then(|it| it.instance_store);
        let for_windows = hardware.filter(|_| self.family.is_windows());
        let changes = [
            ("pods", Some(by_cores.map_or(pods, |most| pods.min(most)))),
            (DISK, store.or(self.disk)),
            (EFA, self.efa.map(|efa| units(efa.count))),
            (WINDOWS_ADDRESSES, for_windows.map(|it| units(it.addresses - 1))),
        ];
        let mut capacity = before.clone();
        capacity
            .extend(changes.into_iter().filter_map(|(name, new)| Some((name.to_owned(), new?))));
        capacity
    }

    fn network_limit(&self, hardware: Option<Ec2Hardware>) -> Option<Quantity> {
        let mut hardware = hardware?;
        let taken = self.efa.map_or(0, |efa| efa.on_first_card);
        hardware.interfaces = hardware.interfaces.saturating_sub(taken);
        Some(pod_limit(hardware))
    }
}

/// Whether the flavor states how much CPU or memory is allocatable, which then wins over any class.
pub fn has_stated_reserve(flavor: &Flavor) -> bool {
    let stated = stated(&flavor.actual, &flavor.actual.capacity);
    ["cpu", "memory"].iter().any(|name| stated.contains_key(*name))
}

/// The allocatable amounts that were written down and not derived, of the resources that keep their capacity.
fn stated(before: &Figures, capacity: &Resources) -> Resources {
    let derived = Reserve::Eks.allocatable(&before.capacity);
    let mut stated = before.allocatable.clone();
    stated.retain(|name, left| {
        let whole = amount(&before.capacity, name);
        whole == amount(capacity, name) && ![whole, amount(&derived, name)].contains(left)
    });
    stated
}

/// Process ids can be reserved too, but no pod requests them.
fn reserved(written: &Node) -> Result<(Resources, BTreeMap<String, Expression>)> {
    let (mut amounts, mut expressions) = (written.clone(), BTreeMap::new());
    amounts.remove("pid");
    for entry in
        written.entries()?.filter(|it| it.key != "pid" && it.value.quantity(&it.key).is_err())
    {
        // What is neither gets the better advice as a quantity.
        if let Ok(expression) = Expression::read(&entry.value, "a quantity") {
            expressions.insert(entry.key.clone(), expression);
            amounts.remove(&entry.key);
        }
    }
    Ok((amounts.resources()?, expressions))
}

/// None leaves the flavor's own.
fn disk(disks: &[Node], family: Family) -> Result<Option<Quantity>> {
    let root = disks
        .iter()
        .find(|disk| disk.read("rootVolume", Node::flag).is_ok_and(|it| it == Some(true)));
    let mut candidates = root.into_iter().chain(family.disk_for_pods(disks));
    match candidates.find_map(|disk| disk.find(&["ebs", "volumeSize"])) {
        Some(size) => size.quantity(DISK).map(Some),
        None => Ok(family.is_windows().then(|| mebibytes(50 << 10))),
    }
}

fn efa_interfaces(interfaces: &[Node]) -> EfaInterfaces {
    let efa = interfaces.iter().filter(|it| says(it, "interfaceType", "efa-only"));
    let is_on_first =
        |it: &&Node| it.get("networkCardIndex").is_none() || says(it, "networkCardIndex", "0");
    EfaInterfaces {
        count: efa.clone().count() as u32,
        on_first_card: efa.filter(is_on_first).count() as u32,
    }
}

fn says(map: &Node, key: &str, value: &str) -> bool {
    map.get(key).and_then(Node::as_str) == Some(value)
}
