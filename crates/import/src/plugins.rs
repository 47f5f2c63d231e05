//! Which admission plugins the cluster runs, beyond the default ones.

use churnlab_catalog::Vendor;
use serde_json::Value;

use crate::admission::sizes;
use crate::json::items;
use crate::notes::Notes;
use crate::provider::Provider;
use crate::workloads::Workloads;

const EXTENDED_RESOURCE_TOLERATION: &str = "ExtendedResourceToleration";

/// For workloads that have no pod to learn from. EKS and AKS run the plugin, and elsewhere pods show whether it runs.
pub(crate) fn in_use(
    workloads: &Workloads<'_>,
    provider: Provider,
    notes: &mut Notes,
) -> Vec<&'static str> {
    let extended = |spec: &Value| {
        let names = sizes(spec).into_iter().flatten().flat_map(|requests| requests.into_keys());
        Vec::from_iter(names.filter(|name| name.contains('/')))
    };
    let (mut is_needed, mut seen) = (false, Vec::new());
    for workload in workloads.all.values() {
        is_needed |= workload.object.pod_spec().is_some_and(|spec| !extended(spec).is_empty());
        // A pod that was written by hand, and never scheduled, has not met admission.
        let Some(pod) = workload.newest_pod.filter(|pod| pod.facts.created.is_some()) else {
            continue;
        };
        for name in extended(pod.spec()) {
            let is_its = |it: &Value| it["key"] == name && it["operator"] == "Exists";
            seen.push(items(&pod.spec()["tolerations"]).iter().any(is_its));
        }
    }
    let is_usual =
        matches!(provider.vendor, Some(Vendor::Aws | Vendor::Azure)) && !provider.is_kwok;
    if !is_needed || seen.contains(&false) || (seen.is_empty() && !is_usual) {
        return Vec::new();
    }
    notes.say(format!("The admission plugin {EXTENDED_RESOURCE_TOLERATION} is taken to be on"));
    vec![EXTENDED_RESOURCE_TOLERATION]
}
