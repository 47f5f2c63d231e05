//! What a provider tells Karpenter about a flavor.

use churnlab_documents::word::Word;
use churnlab_documents::words;
use churnlab_k8s::{Quantity, Resources, amount};

use crate::Figures;
use crate::reserve::{MI, Reserve, mebibytes};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Advertise {
    Listed,
    Actual,
    RawCapacity,
    OvhProvider01,
    OvhProvider02,
    AzureProvider,
    Learned,
    LearnedAllocatable,
}

words!(Advertise, "advertise rule", {
    "listed" => Self::Listed,
    "actual" => Self::Actual,
    "raw-capacity" => Self::RawCapacity,
    "ovh-provider-0.1" => Self::OvhProvider01,
    "ovh-provider-0.2" => Self::OvhProvider02,
    "azure-provider" => Self::AzureProvider,
    "learned" => Self::Learned,
    "learned-allocatable" => Self::LearnedAllocatable,
});

/// A flavor's size as sold.
#[derive(Debug, Clone, Copy)]
pub struct Nominal {
    pub vcpu: u32,
    pub memory_gb: u32,
}

impl Nominal {
    pub fn resources(self) -> Resources {
        let memory = mebibytes(i64::from(self.memory_gb) * 1024);
        [("cpu".to_owned(), Quantity::from_units(self.vcpu.into())), ("memory".to_owned(), memory)]
            .into()
    }
}

impl Advertise {
    pub fn named(name: &str) -> Option<Self> {
        Self::WORDS.iter().find(|(word, _)| *word == name).map(|(_, rule)| *rule)
    }

    pub fn learns(self) -> Learning {
        match self {
            Self::Learned => Learning::Capacity,
            Self::LearnedAllocatable => Learning::Allocatable,
            Self::Listed
            | Self::Actual
            | Self::RawCapacity
            | Self::OvhProvider01
            | Self::OvhProvider02
            | Self::AzureProvider => Learning::Nothing,
        }
    }

    /// None if the rule needs a nominal size and there is none.
    pub fn apply(
        self,
        actual: &Figures,
        listed: Option<Figures>,
        nominal: Option<Nominal>,
    ) -> Option<Figures> {
        let raw =
            Figures { capacity: actual.capacity.clone(), allocatable: actual.capacity.clone() };
        match self {
            Self::Listed => Some(listed.unwrap_or_else(|| actual.clone())),
            Self::Actual => Some(actual.clone()),
            Self::RawCapacity => Some(raw),
            Self::Learned | Self::LearnedAllocatable => Some(listed.unwrap_or(raw)),
            Self::OvhProvider01 | Self::OvhProvider02 => Some(self.ovh_provider(actual, nominal?)),
            Self::AzureProvider => Some(self.azure_provider(actual, nominal?)),
        }
    }

    fn azure_provider(self, actual: &Figures, nominal: Nominal) -> Figures {
        let sold = nominal.resources();
        let bytes =
            amount(&sold, "memory").millis() / 1000 * i128::from(self.share_of_nominal()) / 1000;
        let mut capacity = actual.capacity.clone();
        capacity.extend(sold.clone());
        capacity.insert("memory".to_owned(), Quantity::from_millis(bytes * 1000));
        Figures { allocatable: Reserve::AzureProvider.allocatable_as(&capacity, &sold), capacity }
    }

    fn ovh_provider(self, actual: &Figures, nominal: Nominal) -> Figures {
        let memory = i64::from(nominal.memory_gb) * 1024 * self.share_of_nominal() / 1000;
        let mut told = actual.clone();
        told.capacity.insert("cpu".to_owned(), Quantity::from_units(nominal.vcpu.into()));
        told.capacity.insert("memory".to_owned(), mebibytes(memory));
        let (cpu_overhead, memory_overhead) = match self {
            Self::OvhProvider01 => (Quantity::from_millis(100), mebibytes(100)),
            Self::Listed
            | Self::Actual
            | Self::RawCapacity
            | Self::OvhProvider02
            | Self::AzureProvider
            | Self::Learned
            | Self::LearnedAllocatable => {
                (Reserve::Ovh.cpu(&told.capacity), Reserve::Ovh.memory(&told.capacity))
            }
        };
        for (name, overhead) in [("cpu", cpu_overhead), ("memory", memory_overhead)] {
            let left = amount(&told.capacity, name) - overhead;
            told.allocatable.insert(name.to_owned(), left.max(Quantity::ZERO));
        }
        told
    }

    /// Thousandths of the nominal memory that the provider takes for capacity.
    fn share_of_nominal(self) -> i64 {
        match self {
            Self::OvhProvider02 => 945,
            Self::AzureProvider => 925,
            Self::Listed
            | Self::Actual
            | Self::RawCapacity
            | Self::OvhProvider01
            | Self::Learned
            | Self::LearnedAllocatable => 1000,
        }
    }

    /// The nominal size from which this rule made these figures, if it uses one.
    pub fn nominal_behind(self, told: &Figures) -> Option<Nominal> {
        let gigabytes = amount(&told.capacity, "memory").as_f64() / MI as f64 / 1024.0;
        matches!(self, Self::OvhProvider01 | Self::OvhProvider02 | Self::AzureProvider).then(|| {
            Nominal {
                vcpu: amount(&told.capacity, "cpu").as_f64() as u32,
                memory_gb: (gigabytes * 1000.0 / self.share_of_nominal() as f64).round() as u32,
            }
        })
    }
}

/// Which advertised figures the provider corrects once it has seen a real Node of the flavor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Learning {
    Nothing,
    Capacity,
    Allocatable,
}

impl Learning {
    /// What the provider advertises once it has seen a Node with the actual figures.
    pub fn corrected(self, advertised: &Figures, actual: &Figures) -> Figures {
        let mut corrected = advertised.clone();
        for (name, capacity) in &actual.capacity {
            let believed_reserve =
                amount(&advertised.capacity, name) - amount(&advertised.allocatable, name);
            let allocatable = match self {
                Self::Nothing => break,
                Self::Capacity => (*capacity - believed_reserve).max(Quantity::ZERO),
                Self::Allocatable => amount(&actual.allocatable, name),
            };
            corrected.capacity.insert(name.clone(), *capacity);
            corrected.allocatable.insert(name.clone(), allocatable);
        }
        corrected
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_provider_corrects_only_what_a_node_shows_and_never_below_zero() {
        let figures = |capacity: &[(&str, i64)], allocatable: &[(&str, i64)]| {
            let resources = |amounts: &[(&str, i64)]| {
                let each = amounts.iter();
                each.map(|(name, units)| (name.to_string(), Quantity::from_units(*units))).collect()
            };
            Figures { capacity: resources(capacity), allocatable: resources(allocatable) }
        };
        let advertised = figures(&[("cpu", 8), ("gpu", 1)], &[("cpu", 3), ("gpu", 1)]);
        let actual = figures(&[("cpu", 4)], &[("cpu", 2)]);
        let learned = |cpu| figures(&[("cpu", 4), ("gpu", 1)], &[("cpu", cpu), ("gpu", 1)]);
        assert_eq!(Learning::Nothing.corrected(&advertised, &actual), advertised);
        assert_eq!(Learning::Capacity.corrected(&advertised, &actual), learned(0));
        assert_eq!(Learning::Allocatable.corrected(&advertised, &actual), learned(2));
    }
}
