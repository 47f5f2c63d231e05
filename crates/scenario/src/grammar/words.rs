//! The values that are one word out of a few.

use crate::catalog::{Advertise, Reserve};
use crate::{Pick, PinBy, PinRule, Provider};

pub(crate) trait Word: Copy + PartialEq + 'static {
    const NOUN: &'static str;
    const WORDS: &'static [(&'static str, Self)];

    fn words() -> Vec<&'static str> {
        Self::WORDS.iter().map(|(word, _)| *word).collect()
    }

    fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(_, meaning)| *meaning == self).map_or("", |(word, _)| word)
    }
}

macro_rules! words {
    ($type:ty, $noun:literal, { $($word:literal => $meaning:expr),+ $(,)? }) => {
        impl Word for $type {
            const NOUN: &'static str = $noun;
            const WORDS: &'static [(&'static str, Self)] = &[$(($word, $meaning)),+];
        }
    };
}

/// Declares a type whose values stand for nothing but their words.
macro_rules! vocabulary {
    ($type:ident, $noun:literal, { $($word:literal => $variant:ident),+ $(,)? }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum $type { $($variant),+ }
        words!($type, $noun, { $($word => Self::$variant),+ });
    };
}

words!(Provider, "provider", {
    "lab" => Self::Lab,
    "upstream-kwok" => Self::UpstreamKwok { capacity_fix: false },
});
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
words!(Reserve, "reserve rule", {
    "ovh" => Self::Ovh,
    "eks" => Self::Eks,
    "gke" => Self::Gke,
    "aks" => Self::Aks,
    "azure-provider" => Self::AzureProvider,
});
words!(Pick, "way to pick", { "cheapest" => Self::Cheapest, "first-by-name" => Self::FirstByName });
words!(PinRule, "rule", {
    "any" => Self::Any,
    "allocatable" => Self::Allocatable,
    "free" => Self::Free,
    "scheduler" => Self::Scheduler,
});
words!(PinBy, "way to pin", { "hostname" => Self::Hostname, "nodeName" => Self::NodeName });

vocabulary!(ApiVersion, "apiVersion", { "churnlab/v1" => V1 });
vocabulary!(ScenarioKind, "kind", { "Scenario" => Scenario });
vocabulary!(CatalogKind, "kind", { "Catalog" => Catalog });
vocabulary!(ProviderPatch, "patch", { "pr-3206" => CapacityFix });
vocabulary!(Architecture, "architecture", { "amd64" => Amd64, "arm64" => Arm64 });
vocabulary!(AddressLimit, "limit", { "interfaces" => Interfaces });
vocabulary!(CapacityType, "capacity type", {
    "on-demand" => OnDemand,
    "spot" => Spot,
    "reserved" => Reserved,
});
vocabulary!(Unreadiness, "status", { "False" => False, "Unknown" => Unknown });
vocabulary!(Presence, "state of the symptom", { "present" => Present, "absent" => Absent });
vocabulary!(Arrivals, "kind of arrivals", { "paced" => Paced, "random" => Random });
vocabulary!(Measure, "measure", { "churn" => Churn });
vocabulary!(Component, "component", { "karpenter" => Karpenter });
vocabulary!(TaintEffect, "taint effect", {
    "NoSchedule" => NoSchedule,
    "PreferNoSchedule" => Avoid,
    "NoExecute" => NoExecute,
});
vocabulary!(FaultType, "fault", {
    "launch-error" => LaunchError,
    "insufficient-capacity" => InsufficientCapacity,
    "quota" => Quota,
    "slow-launch" => SlowLaunch,
    "slow-delete" => SlowDelete,
    "catalog-error" => CatalogError,
    "omit-labels" => OmitLabels,
    "never-joins" => NeverJoins,
    "taint" => Taint,
    "late-resource" => LateResource,
    "drift" => Drift,
    "interrupt" => Interrupt,
    "vanish" => Vanish,
    "not-ready" => NotReady,
    "node-class-not-ready" => NodeClassNotReady,
});
// Those that need no configuration file and call nothing. The last six are on in any case.
vocabulary!(AdmissionPlugin, "admission plugin", {
    "AlwaysPullImages" => AlwaysPullImages,
    "ExtendedResourceToleration" => ExtendedResourceToleration,
    "LimitPodHardAntiAffinityTopology" => LimitPodHardAntiAffinityTopology,
    "NodeRestriction" => NodeRestriction,
    "OwnerReferencesPermissionEnforcement" => OwnerReferencesPermissionEnforcement,
    "PodNodeSelector" => PodNodeSelector,
    "PodTolerationRestriction" => PodTolerationRestriction,
    "DefaultStorageClass" => DefaultStorageClass,
    "DefaultTolerationSeconds" => DefaultTolerationSeconds,
    "LimitRanger" => LimitRanger,
    "Priority" => Priority,
    "ResourceQuota" => ResourceQuota,
    "RuntimeClass" => RuntimeClass,
});
