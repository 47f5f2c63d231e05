//! What a change may do that its run would not show.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

use crate::karpenter::{NodePool, typed};
use crate::{Manifest, ObjectRef, Plan, format_duration, pod_path};

type Objects<'a> = BTreeMap<ObjectRef, &'a Manifest>;

pub(super) fn of_change(
    before: &Objects,
    after: &Objects,
    measured: Duration,
    plan: &Plan,
) -> Vec<String> {
    let mut notices = Vec::new();
    for (name, new) in after {
        let old = before.get(name);
        if old.is_some_and(|old| old.object == new.object) {
            continue;
        }
        if let Some(lifetime) = lifetime(new).filter(|it| {
            *it > measured && Some(*it) != old.map_or(Some(USUAL_LIFETIME), |old| lifetime(old))
        }) {
            notices.push(format!(
                "the nodes of {name} now expire after {}, and only {} is measured, so those evictions are not counted; add --for",
                format_duration(lifetime),
                format_duration(measured)
            ));
        }
        let kept = containers(new);
        for lost in old.iter().flat_map(|old| containers(old)).filter(|it| !kept.contains(it)) {
            notices.push(format!(
                "{name} loses its container {lost}; if a webhook injects that, add it to the change"
            ));
        }
        if (name.kind.as_str(), name.name.as_str()) == ("Deployment", "karpenter") {
            notices.push(format!(
                "{name} is only a workload here; to try another release of Karpenter, use --upgrade"
            ));
        }
        if name.kind == "CronJob" && plan.pods.rules.is_empty() && plan.pods.default.run.is_none() {
            notices.push(format!(
                "the pods of {name} never finish; say how long they run under `pods`"
            ));
        }
    }
    notices
}

/// Karpenter's default `expireAfter`.
const USUAL_LIFETIME: Duration = Duration::from_hours(720);

/// None unless it is a pool whose nodes expire.
fn lifetime(manifest: &Manifest) -> Option<Duration> {
    let pool: NodePool = typed(&manifest.object).ok().filter(|_| manifest.kind() == "NodePool")?;
    let spec = pool.spec.template.spec;
    if spec.expire_after.is_some() { spec.lifetime() } else { Some(USUAL_LIFETIME) }
}

fn containers(manifest: &Manifest) -> Vec<&str> {
    let pod = pod_path(manifest.kind()).and_then(|path| manifest.object.pointer(path));
    let lists = pod
        .into_iter()
        .flat_map(|pod| ["initContainers", "containers"].map(|key| &pod["spec"][key]));
    lists.filter_map(Value::as_array).flatten().filter_map(|it| it["name"].as_str()).collect()
}
