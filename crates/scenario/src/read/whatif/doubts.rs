//! The ways in which a change touches what the lab cannot try, each with what would settle it.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_fields::{KindUse, Untested};
use churnlab_k8s::autoscaler::source_key;
use churnlab_k8s::kinds::{pod_path, pods_at_once};
use churnlab_plan::{Doubt, DoubtKind, Manifest, ObjectRef};
use churnlab_text::listed;
use serde_json::Value;

use crate::read::load_state::Answered;

/// An import leaves quotas out, but the real controller enforces one that a change brings.
pub(super) const QUOTA: &str = "ResourceQuota";
pub(super) const SHOWN: usize = 4;
pub(super) const BY_OTHER_MEANS: &str = "Judge that by other means.";

pub(super) fn doubt(kind: DoubtKind, name: &ObjectRef, detail: String, remedy: &str) -> Doubt {
    Doubt { kind, object: name.to_string(), detail, remedy: remedy.to_owned() }
}

/// Without a base, a default that the cluster filled in can make an unchanged object look changed.
fn or_a_base(remedy: &str, has_base: bool) -> String {
    let hint = if has_base { "" } else { " If it is as it was, show that with --base." };
    format!("{remedy}{hint}")
}

fn quoted<'a>(paths: impl IntoIterator<Item = &'a String>) -> String {
    listed(paths.into_iter().map(|path| format!("`{path}`")), SHOWN)
}

/// What is untested in the object, and is not as `earlier` marks it.
pub(super) fn of_untested(
    name: &ObjectRef,
    usage: KindUse,
    now: &BTreeMap<String, Untested>,
    earlier: &BTreeMap<String, String>,
    has_base: bool,
) -> Option<Doubt> {
    let paths: BTreeSet<_> = earlier
        .keys()
        .filter(|path| !churnlab_plan::whatif::is_lost_claim(path))
        .chain(now.keys())
        .collect();
    let differs = |path: &&String| earlier.get(*path) != now.get(*path).map(|field| &field.mark);
    let changed: Vec<_> = paths.into_iter().filter(differs).collect();
    if changed.is_empty() || name.kind == QUOTA {
        return None;
    }
    if usage != KindUse::Listed {
        return Some(of_kind(name, has_base));
    }
    let detail =
        format!("The change touches {}, whose effect the lab does not model.", quoted(changed));
    Some(doubt(DoubtKind::UntestedField, name, detail, &or_a_base(BY_OTHER_MEANS, has_base)))
}

pub(super) fn of_kind(name: &ObjectRef, has_base: bool) -> Doubt {
    let (effect, remedy) = match name.kind.as_str() {
        "HorizontalPodAutoscaler" | "ScaledObject" => (
            "The scenario cannot run this autoscaler.".to_owned(),
            "Import the cluster again, or try the most replicas that it allows as the workload's `replicas`.",
        ),
        "Kustomization" => (
            "The lab does not render manifests.".to_owned(),
            "Give it the output of `kubectl kustomize`.",
        ),
        kind => {
            (format!("The lab does not model what a {kind} does to pods or nodes."), BY_OTHER_MEANS)
        }
    };
    doubt(DoubtKind::UntestedKind, name, effect, &or_a_base(remedy, has_base))
}

/// None unless the object is an autoscaler with a metric whose load the scenario lacks.
pub(super) fn of_autoscaler(
    name: &ObjectRef,
    answered: &Answered,
    object: &Value,
    earlier: Option<&Value>,
) -> Option<Doubt> {
    let (workload, autoscaler) =
        Manifest { object: object.clone(), origin: String::new() }.autoscaler()?;
    let loaded = answered.get(&workload);
    let identifiers = |object: &Value| -> Vec<Value> {
        let metrics = object["spec"]["metrics"].as_array().into_iter().flatten();
        metrics.filter_map(|item| item[source_key(item)].get("metric").cloned()).collect()
    };
    let (before, after) = (earlier.map(identifiers).unwrap_or_default(), identifiers(object));
    let is_redefined = |metric: &str| {
        let [before, after] =
            [&before, &after].map(|all| all.iter().find(|it| it["name"] == metric));
        before.is_some() && before != after
    };
    let metric = autoscaler
        .metrics()
        .find(|metric| !loaded.is_some_and(|all| all.contains(*metric)) || is_redefined(metric))?;
    let (detail, remedy) = match is_redefined(metric) {
        true => (
            format!(
                "Its metric `{metric}` now measures something else, of which the scenario has no load."
            ),
            or_a_base(BY_OTHER_MEANS, false),
        ),
        false => (
            format!(
                "Its metric `{metric}` has no load, or the replicas of {workload} are replayed, so the lab cannot see what it would do."
            ),
            "Give that workload a `load`, or replay a recording of its demand.".to_owned(),
        ),
    };
    Some(doubt(DoubtKind::UntestedKind, name, detail, &remedy))
}

pub(super) fn of_unrendered(file: &str) -> Doubt {
    let name = ObjectRef { kind: "File".to_owned(), namespace: None, name: file.to_owned() };
    let detail = "It has changed, and holds something other than Kubernetes objects.".to_owned();
    doubt(
        DoubtKind::UntestedKind,
        &name,
        detail,
        "Give both the base and the change as rendered manifests.",
    )
}

/// More pods, or pods of another shape, make an untested field that decides their fit matter anew.
pub(super) fn of_demand(
    name: &ObjectRef,
    untested: &BTreeMap<String, Untested>,
    [today, new]: [&Value; 2],
    earlier: &BTreeMap<String, String>,
) -> Option<Doubt> {
    let is_as_before = |path: &String, field: &Untested| earlier.get(path) == Some(&field.mark);
    let deciding =
        untested.iter().filter(|(path, field)| field.decides_fit && is_as_before(path, field));
    let paths: Vec<_> = deciding.map(|(path, _)| path).collect();
    (!paths.is_empty() && asks_for_more(today, new)).then(|| {
        let detail = format!(
            "The change asks for more pods or other ones, and where those fit depends on {}, which the lab does not model.",
            quoted(paths)
        );
        doubt(DoubtKind::UntestedField, name, detail, BY_OTHER_MEANS)
    })
}

pub(super) fn asks_for_more(today: &Value, new: &Value) -> bool {
    let pod = |object: &Value| {
        let pod = object.pointer(pod_path(object["kind"].as_str()?)?)?;
        Some(churnlab_fields::plain(&churnlab_fields::honoured(&pod["spec"], "PodSpec"), "PodSpec"))
    };
    pods_at_once(new) > pods_at_once(today) || pod(today) != pod(new)
}

pub(super) fn of_namesake(name: &ObjectRef, namesakes: &[&ObjectRef]) -> Doubt {
    let detail =
        format!("The cluster has no such object, but it has {}.", listed(namesakes, SHOWN));
    let namespace = namesakes[0].namespace.as_deref().unwrap_or_default();
    let remedy = format!(
        "If that one is meant, give --namespace {namespace}, or write the namespace into the manifest."
    );
    doubt(DoubtKind::Namesake, name, detail, &remedy)
}

pub(super) fn of_namespace(name: &ObjectRef, survivors: Vec<&ObjectRef>) -> Option<Doubt> {
    (!survivors.is_empty()).then(|| {
        let detail = format!(
            "Deleting it also deletes {}, which the change does not name.",
            listed(survivors, SHOWN)
        );
        doubt(DoubtKind::UntestedKind, name, detail, "Keep the Namespace, or delete those too.")
    })
}

pub(super) fn of_stopped_karpenter(name: &ObjectRef) -> Doubt {
    let detail = "The change stops Karpenter, which the lab always runs. No node would be launched or removed.".to_owned();
    doubt(DoubtKind::UntestedField, name, detail, BY_OTHER_MEANS)
}

pub(super) fn of_settings_apart(name: &ObjectRef) -> Doubt {
    let detail = "It holds variables of Karpenter's, which the lab reads only from the `env` of Karpenter's Deployment.".to_owned();
    doubt(
        DoubtKind::UntestedField,
        name,
        detail,
        "Try them in the Deployment's `env`. If they are as they were, show that with --base.",
    )
}

pub(super) fn of_guess(pool: &ObjectRef, unknown: &str) -> Doubt {
    doubt(
        DoubtKind::UntestedField,
        pool,
        format!("{unknown}."),
        "Check the label's key, and give the flavors that label.",
    )
}
