//! The labels and annotations that mean something. Any other label is honoured as a plain label, and any other annotation is harmless.

use churnlab_k8s::autoscaler::TO_ZERO;
use churnlab_k8s::karpenter::DO_NOT_DISRUPT;
use churnlab_k8s::kinds::name_matches;

/// The annotation that names the kind for which an object stands.
pub const STANDS_FOR: &str = "churnlab/stands-for";

pub const HONOURED_ANNOTATIONS: &[&str] = &[
    DO_NOT_DISRUPT,
    STANDS_FOR,
    TO_ZERO,
    "karpenter.sh/do-not-repair",
    "karpenter.sh/disruption-cost",
    "controller.kubernetes.io/pod-deletion-cost",
];

/// Admission reads these, to refuse a pod, to hold it back or to add to it. The lab runs no such admission.
const UNTESTED: &[&str] = &[
    "pod-security.kubernetes.io/enforce*",
    "scheduler.alpha.kubernetes.io/*",
    "kueue.x-k8s.io/*",
    "istio-injection",
    "istio.io/rev",
    "sidecar.istio.io/inject",
    "sidecar.istio.io/proxy*",
    "linkerd.io/inject",
    "config.linkerd.io/proxy-*",
    "vault.hashicorp.com/agent-inject",
    "vault.hashicorp.com/agent-requests-*",
    "dapr.io/enabled",
    "dapr.io/sidecar-*",
    "sidecar.opentelemetry.io/inject",
    "instrumentation.opentelemetry.io/inject-*",
];

/// kubectl and controllers write these on a live object, and applying its manifest leaves them alone.
const ASSIGNED: &[&str] =
    &["kubectl.kubernetes.io/*", "deployment.kubernetes.io/*", "deprecated.daemonset.*"];

/// A controller that the lab runs may read these annotations.
#[rustfmt::skip]
const READ: &[&str] = &[
    "karpenter.*", "compatibility.karpenter.*", "churnlab*", "kwok.x-k8s.io/*", "controller.kubernetes.io/*", "storageclass.*",
    "volume.*", "volumes.kubernetes.io/*", "pv.kubernetes.io/*", "scheduler.alpha.kubernetes.io/*", "node.alpha.kubernetes.io/*",
    "resource.kubernetes.io/*", "cluster-autoscaler.kubernetes.io/*",
];

fn is_among(key: &str, patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| name_matches(pattern, key))
}

pub(crate) fn is_untested(key: &str) -> bool {
    is_among(key, UNTESTED)
}

pub(crate) fn is_assigned(key: &str) -> bool {
    is_among(key, ASSIGNED)
}

pub(crate) fn may_be_read(annotation: &str) -> bool {
    is_among(annotation, READ)
}
