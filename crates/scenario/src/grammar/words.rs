//! The words of the language that stand for a choice.

use crate::word::{vocabulary, words};
use crate::{Pick, PinBy, PinRule};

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
vocabulary!(Architecture, "architecture", { "amd64" => Amd64, "arm64" => Arm64 });
vocabulary!(AddressLimit, "limit", { "interfaces" => Interfaces });
vocabulary!(Presence, "state of the symptom", { "present" => Present, "absent" => Absent });
vocabulary!(Arrivals, "kind of arrivals", { "paced" => Paced, "random" => Random });
vocabulary!(Measure, "measure", { "churn" => Churn });
vocabulary!(Settling, "thing to settle", { "everything" => Everything, "nodes" => Nodes });
vocabulary!(Component, "component", { "karpenter" => Karpenter });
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
