//! The words of the language that stand for a choice.

use churnlab_documents::vocabulary;

vocabulary!(ScenarioKind, "kind", { "Scenario" => Scenario });
vocabulary!(Presence, "state of the symptom", { "present" => Present, "absent" => Absent });
vocabulary!(Measure, "measure", { "churn" => Churn });
vocabulary!(Component, "component", { "karpenter" => Karpenter });
vocabulary!(Strictness, "rule", { "DoNotSchedule" => Hard, "ScheduleAnyway" => Soft });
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
