//! The effects of a change that a run would not show, though the lab applies all of it.

use std::collections::BTreeMap;

use churnlab_fields::UserData;
use churnlab_k8s::kinds::pod_path;
use churnlab_plan::{Doubt, DoubtKind, ObjectRef};
use churnlab_text::listed;
use serde_json::Value;

use super::doubts::{BY_OTHER_MEANS, QUOTA, SHOWN, asks_for_more, doubt};
use super::today::Today;

/// For an object that admission reads, or a workload under a quota. None stands for an absent version.
pub(super) fn of_admission(
    name: &ObjectRef,
    today: &Today<'_>,
    [old, new]: [Option<&Value>; 2],
) -> Option<Doubt> {
    let namespace = name.namespace.as_deref().unwrap_or_default();
    let workloads = |is_subject: &dyn Fn(&ObjectRef, &Value) -> bool| -> Vec<&ObjectRef> {
        let pods = today
            .objects
            .iter()
            .filter_map(|(name, object)| Some((name, object.pointer(pod_path(&name.kind)?)?)));
        pods.filter(|(name, pod)| is_subject(name, &pod["spec"])).map(|(name, _)| name).collect()
    };
    let is_default =
        |class: Option<&Value>| class.is_some_and(|class| class["globalDefault"] == true);
    let subjects = match name.kind.as_str() {
        "LimitRange" if defaults(old) == defaults(new) => return None,
        // An import has taken over the requests that the earlier defaults gave its pods.
        "LimitRange" => workloads(&|workload, pod| {
            workload.namespace == name.namespace
                && (!defaults(old).is_empty() || lacks_requests(pod))
        }),
        "RuntimeClass" if new.is_some() => {
            workloads(&|_, pod| pod["runtimeClassName"] == name.name)
        }
        "PriorityClass" if is_default(old) != is_default(new) => {
            workloads(&|_, pod| pod["priorityClassName"].is_null())
        }
        "StorageClass" if new.is_none() => {
            let names_it = |set: &Value| {
                let mut claims =
                    set["spec"]["volumeClaimTemplates"].as_array().into_iter().flatten();
                claims.any(|claim| {
                    claim["spec"]["storageClassName"]
                        .as_str()
                        .map_or(is_default_storage(old), |class| class == name.name)
                })
            };
            today.objects.iter().filter(|(_, set)| names_it(set)).map(|(set, _)| set).collect()
        }
        _ => {
            let (quotas, new) = (today.named_in(QUOTA, namespace), new?);
            let is_more =
                pod_path(&name.kind).is_some() && old.is_none_or(|old| asks_for_more(old, new));
            return (is_more && !quotas.is_empty()).then(|| {
                let detail = format!("Its pods count against {}, which the import did not keep.", listed(quotas, SHOWN));
                doubt(DoubtKind::UntestedKind, name, detail, "Add the quota's manifest to the scenario's `setup`, and take it out of `untested`.")
            });
        }
    };
    (!subjects.is_empty()).then(|| {
        let detail = format!(
            "It acts only on pods that are made after it, and those of {} keep running.",
            listed(subjects, SHOWN)
        );
        doubt(
            DoubtKind::BeyondTheRun,
            name,
            detail,
            "Put it into the scenario's own manifests, and compare that with today's as a variant.",
        )
    })
}

/// What a LimitRange gives a container that requests nothing, by resource.
fn defaults(range: Option<&Value>) -> BTreeMap<String, Value> {
    let plain = range.map(|range| churnlab_fields::plain(range, "LimitRange")).unwrap_or_default();
    let limits = plain["spec"]["limits"].as_array().into_iter().flatten();
    let of_containers = limits.filter(|limit| limit["type"] == "Container");
    let last_wins = of_containers.flat_map(|limit| {
        ["min", "max", "default", "defaultRequest"].map(|key| limit[key].as_object())
    });
    last_wins
        .flatten()
        .flatten()
        .map(|(resource, amount)| (resource.clone(), amount.clone()))
        .collect()
}

fn lacks_requests(pod: &Value) -> bool {
    let mut sizes =
        pod["containers"].as_array().into_iter().flatten().map(|container| &container["resources"]);
    sizes.any(|size| {
        ["cpu", "memory"]
            .iter()
            .any(|name| size["requests"][name].is_null() && size["limits"][name].is_null())
    })
}

fn is_default_storage(class: Option<&Value>) -> bool {
    class.is_some_and(|class| {
        class["metadata"]["annotations"]["storageclass.kubernetes.io/is-default-class"] == "true"
    })
}

/// For a workload that asks for other pods than `old`, and will not make them during the run.
pub(super) fn of_pods_to_come(name: &ObjectRef, [old, new]: [Option<&Value>; 2]) -> Option<Doubt> {
    let new = new?;
    let strategy = &new["spec"]["updateStrategy"];
    let holds_back =
        strategy["type"] == "OnDelete" || strategy["rollingUpdate"]["partition"].as_u64() > Some(0);
    let mut with_old_count = new.clone();
    with_old_count["spec"]["replicas"] = old?["spec"]["replicas"].clone();
    (holds_back && asks_for_more(old?, &with_old_count)).then(|| {
        let detail = "Its `updateStrategy` keeps pods of the old template running.".to_owned();
        doubt(DoubtKind::BeyondTheRun, name, detail, "Try the change with a plain `RollingUpdate`.")
    })
}

/// The lab lifts every startup taint itself, which only today's are known to allow.
pub(super) fn of_startup_taints(
    name: &ObjectRef,
    today: &Today<'_>,
    pool: &Value,
) -> Option<Doubt> {
    let keys = |pool: &Value| -> Vec<String> {
        let taints =
            pool["spec"]["template"]["spec"]["startupTaints"].as_array().into_iter().flatten();
        taints.filter_map(|taint| Some(format!("`{}`", taint["key"].as_str()?))).collect()
    };
    let known: Vec<_> = today.objects.values().flat_map(keys).collect();
    let new: Vec<_> = keys(pool).into_iter().filter(|key| !known.contains(key)).collect();
    (!new.is_empty()).then(|| {
        let detail = format!("A node is of no use until something removes the startup taint {}. The lab takes that for granted.", listed(new, SHOWN));
        doubt(DoubtKind::UntestedField, name, detail, "Make sure that an agent on the node tolerates and removes it.")
    })
}

/// `earlier` is the class of the base, or else today's, whose user data an import has reduced.
pub(super) fn of_user_data(
    name: &ObjectRef,
    earlier: Option<&Value>,
    head: &Value,
) -> Option<Doubt> {
    let reduced = |class: &Value| class["spec"]["userData"].as_str().map(UserData::reduce);
    let now = reduced(head).filter(|now| !now.unread.is_empty())?;
    earlier.and_then(reduced).is_none_or(|old| old.text != now.text && old.unread != now.unread).then(|| {
        let detail = "Its user data has changed, and holds a script or a setting of the kubelet that the lab does not read.".to_owned();
        doubt(DoubtKind::UntestedField, name, detail, "State the kubelet's limits and reserves under `spec.kubelet`.")
    })
}

/// Pod Security refuses a pod that reaches into its node, and an import drops both that rule and those fields.
pub(super) fn of_privileges(
    name: &ObjectRef,
    today: &Today<'_>,
    base: Option<&Value>,
    head: &Value,
) -> Option<Doubt> {
    let is_privileged = |object: &Value| {
        let pod = pod_path(&name.kind)
            .and_then(|path| object.pointer(path))
            .map_or(&Value::Null, |pod| &pod["spec"]);
        let items = |key: &str| pod[key].as_array().into_iter().flatten();
        ["hostNetwork", "hostPID", "hostIPC"].iter().any(|key| pod[key] == true)
            || items("volumes").any(|volume| volume["hostPath"].is_object())
            || items("containers")
                .chain(items("initContainers"))
                .any(|container| container["securityContext"]["privileged"] == true)
    };
    let namespace =
        ObjectRef { kind: "Namespace".to_owned(), namespace: None, name: name.namespace.clone()? };
    let level =
        today.untested(&namespace).remove("metadata.labels.pod-security.kubernetes.io/enforce")?;
    let is_open = level == churnlab_fields::mark(&["privileged"].into());
    (!is_open && is_privileged(head) && !base.is_some_and(is_privileged)).then(|| {
        let detail =
            "Its pods reach into their node, in a namespace that enforces Pod Security.".to_owned();
        doubt(DoubtKind::UntestedField, name, detail, BY_OTHER_MEANS)
    })
}
