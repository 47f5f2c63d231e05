//! The short list of things that a cluster may lack.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_k8s::Resources;
use churnlab_k8s::karpenter::DO_NOT_DISRUPT;
use churnlab_k8s::kinds::{Size, pod_path, workload};
use churnlab_k8s::labels::{ARCH, CAPACITY_TYPE, FLAVOR, POOL};
use churnlab_plan::{Effect, ObjectRef, Plan};
use churnlab_scenario::Amended;
use churnlab_text::listed;
use serde_json::{Value, json};

use super::clues::Clues;
use super::lever::{Edit, Lever, Reach};
use super::path::Path;
use crate::ghost::{IDLE_IMAGE, Presence, daemon_sets, widest_by_pool};
use crate::predict::{Gap, Model};

const CLAIM: &str = "spec/template/spec";
/// A pool that launched more flavors than this has no one of them to blame.
const FEW_FLAVORS: usize = 3;

pub(super) fn levers(subject: &Amended, model: &Model<'_>, clues: &Clues) -> Vec<Lever> {
    let Amended { plan, objects, .. } = subject;
    let gaps = model.gaps();
    let mut levers = ghosts(plan, &gaps);
    for (name, object) in objects {
        if name.kind == "NodePool" {
            levers.extend(other_flavors(name, object, &gaps));
            levers.extend(for_pool(plan, name, object, clues));
        } else if name.kind == "DaemonSet" {
            levers.extend(priority(name, object));
        } else if clues.workloads.contains(&name.to_string()) {
            levers.extend(protections(subject, name, clues));
            levers.extend(pool_apart(subject, name, clues));
        }
    }
    levers.extend(headroom(model, clues));
    levers
}

/// Gives none unless some workload falls into a gap that a DaemonSet can close.
pub fn ghosts(plan: &Plan, gaps: &[Gap]) -> Vec<Lever> {
    let widths = widest_by_pool(gaps);
    let ghost = |(name, presence, catch): (&str, Presence, &str)| {
        let description =
            format!("Add a ghost DaemonSet that requests what Karpenter overestimates. {catch}");
        Lever::adding(name, daemon_sets(plan, &widths, presence), description)
    };
    let both = [
        ("ghost", Presence::Scheduled, "Its pods take real room too."),
        (
            "unscheduled-ghost",
            Presence::Unscheduled,
            "It names a scheduler that does not exist, so it takes no room, and leaves a Pending pod per node.",
        ),
    ];
    both.into_iter().filter(|_| !widths.is_empty()).map(ghost).collect()
}

/// Takes the flavors that workloads fall foul of out of a pool that loops.
pub fn other_flavors(name: &ObjectRef, pool: &Value, gaps: &[Gap]) -> Option<Lever> {
    let own: Vec<_> =
        gaps.iter().filter(|gap| gap.pool == name.name && !gap.workloads.is_empty()).collect();
    let flavors: Vec<_> = own.iter().map(|gap| gap.flavor.as_str()).collect();
    let lever = requiring(name, pool, FLAVOR, "NotIn", &flavors);
    own.iter().any(|gap| gap.loops()).then(|| Lever { name: "other-flavors".to_owned(), ..lever })
}

fn appending(name: &ObjectRef, object: &Value, path: &Path, item: Value, reach: Reach) -> Lever {
    let items = path.get(object).as_array().into_iter().flatten().cloned();
    Lever::setting(name, object, path, items.chain([item]).collect(), reach)
}

fn requiring(name: &ObjectRef, pool: &Value, key: &str, operator: &str, values: &[&str]) -> Lever {
    let requirement = json!({"key": key, "operator": operator, "values": values});
    let description =
        format!("Add the requirement `{key} {operator} [{}]` to {name}.", listed(values, 8));
    appending(name, pool, &Path::of(CLAIM).key("requirements"), requirement, Reach::Choice)
        .called("narrower-pool", description)
}

fn for_pool(plan: &Plan, name: &ObjectRef, pool: &Value, clues: &Clues) -> Vec<Lever> {
    let claim = Path::of(CLAIM);
    let has = |list: &str, key: &Value| {
        claim.key(list).get(pool).as_array().into_iter().flatten().any(|item| item["key"] == *key)
    };
    let mut levers = Vec::new();
    let architectures: BTreeSet<_> =
        plan.cloud.all_flavors().filter_map(|flavor| flavor.labels.get(ARCH)).collect();
    let usual = [(CAPACITY_TYPE, "on-demand")]
        .into_iter()
        .chain((architectures.len() > 1).then_some((ARCH, "amd64")));
    for (key, value) in usual.filter(|(key, _)| !has("requirements", &json!(key))) {
        levers.push(Lever { reach: Reach::Field, ..requiring(name, pool, key, "In", &[value]) });
    }
    let launched = clues.launched.get(&name.name).filter(|flavors| flavors.len() <= FEW_FLAVORS);
    levers.extend(
        launched
            .into_iter()
            .flatten()
            .map(|flavor| requiring(name, pool, FLAVOR, "NotIn", &[flavor])),
    );
    for fault in plan.faults() {
        if let Effect::Taint { taint, .. } = &fault.effect
            && !has("startupTaints", &json!(taint.key))
        {
            let description = format!(
                "Declare the taint `{}`, with which its nodes join, among the `startupTaints` of {name}.",
                taint.key
            );
            let lever =
                appending(name, pool, &claim.key("startupTaints"), json!(taint), Reach::Field);
            levers.push(lever.called("startupTaints", description));
        }
    }
    levers.extend(clues.disruptions.iter().map(|reason| closed_budget(name, pool, reason)));
    levers
}

fn closed_budget(name: &ObjectRef, pool: &Value, reason: &str) -> Lever {
    let (path, mut whole) = (Path::of("spec/disruption/budgets"), pool.clone());
    // The API server fills these in only while they are absent.
    let defaults = churnlab_fields::record("Disruption")
        .iter()
        .filter(|row| ["budgets", "consolidateAfter"].contains(&row.name));
    let mut groundwork = Vec::new();
    for row in defaults.filter(|row| pool["spec"]["disruption"][row.name].is_null()) {
        let (path, to) =
            (Path::of("spec/disruption").key(row.name), row.default.clone().unwrap_or_default());
        path.set(&mut whole, &to);
        groundwork.push(Edit::Set { object: name.clone(), path, to });
    }
    let lever =
        appending(name, &whole, &path, json!({"nodes": "0", "reasons": [reason]}), Reach::Switch);
    let description =
        format!("Give {name} a budget that allows no disruption for the reason {reason}.");
    Lever {
        edits: [groundwork, lever.edits.clone()].concat(),
        ..lever.called("budgets", description)
    }
}

fn pod_of(name: &ObjectRef) -> Option<Path> {
    pod_path(&name.kind).map(Path::of)
}

/// Without one, a DaemonSet's pod cannot make room for itself.
fn priority(name: &ObjectRef, object: &Value) -> Option<Lever> {
    let path = pod_of(name)?.key("spec").key("priorityClassName");
    let lever = Lever::setting(name, object, &path, json!("system-node-critical"), Reach::Field);
    lever.from.is_null().then_some(lever)
}

fn protections(Amended { objects, .. }: &Amended, name: &ObjectRef, clues: &Clues) -> Vec<Lever> {
    let Some(pod) = pod_of(name).filter(|_| clues.evicted.contains(&name.to_string())) else {
        return Vec::new();
    };
    let (object, metadata) = (&objects[name], pod.key("metadata"));
    let annotation = metadata.key("annotations").key(DO_NOT_DISRUPT);
    let annotated = Lever::setting(name, object, &annotation, json!("true"), Reach::Switch);
    let labels = metadata.key("labels").get(object);
    let covers = |(other, budget): (&ObjectRef, &Value)| {
        let mut wanted =
            budget["spec"]["selector"]["matchLabels"].as_object().into_iter().flatten();
        other.kind == "PodDisruptionBudget"
            && other.namespace == name.namespace
            && (other.name == name.name || wanted.all(|(key, value)| labels[key] == *value))
    };
    let budget = json!({
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": name.name, "namespace": name.namespace},
        "spec": {"maxUnavailable": 1, "selector": object["spec"]["selector"]},
    });
    let has_replicas = workload(&name.kind).is_some_and(|kind| kind.size == Size::Replicas);
    let description =
        format!("Add a PodDisruptionBudget that lets one pod of {name} be unavailable.");
    let budget = (has_replicas && !objects.iter().any(covers))
        .then(|| Lever::adding("pod-disruption-budget", vec![budget], description));
    budget.into_iter().chain(annotated.from.is_null().then_some(annotated)).collect()
}

/// Jobs on nodes of their own neither move other pods nor are moved.
fn pool_apart(Amended { objects, .. }: &Amended, name: &ObjectRef, clues: &Clues) -> Option<Lever> {
    workload(&name.kind).filter(|kind| matches!(kind.size, Size::Parallelism(_)))?;
    let is_used =
        |pool: &ObjectRef| pool.kind == "NodePool" && clues.launched.contains_key(&pool.name);
    let (_, model) = objects.iter().find(|(pool, _)| is_used(pool))?;
    let apart = format!("{}-apart", name.name);
    let mut pool = json!({"apiVersion": model["apiVersion"], "kind": "NodePool", "metadata": {"name": apart}, "spec": model["spec"]});
    pool["spec"]["disruption"] =
        json!({"consolidationPolicy": "WhenEmpty", "consolidateAfter": "1m"});
    let taint = json!({"key": "dedicated", "value": apart, "effect": "NoSchedule"});
    let taints = Path::of(CLAIM).key("taints");
    let all = appending(name, &pool, &taints, taint.clone(), Reach::Field).to;
    taints.set(&mut pool, &all);

    let (object, spec) = (&objects[name], pod_of(name)?.key("spec"));
    let tolerating = appending(name, object, &spec.key("tolerations"), taint, Reach::Field);
    let selecting = Lever::setting(
        name,
        object,
        &spec.key("nodeSelector").key(POOL),
        json!(apart),
        Reach::Field,
    );
    let description =
        format!("Give {name} a tainted pool of its own, which removes only empty nodes.");
    let mut lever = Lever::adding("pool-apart", vec![pool], description);
    lever.edits.extend([tolerating.edits, selecting.edits].concat());
    Some(lever)
}

/// Placeholders keep room free for the largest of the pods that waited.
fn headroom(model: &Model<'_>, clues: &Clues) -> Option<Lever> {
    let requests: BTreeMap<_, _> = model.requests();
    let waited = clues.waited.iter().filter_map(|name| requests.get(name.as_str()));
    let size = waited.max_by_key(|requests| requests.get("cpu"))?;
    let description = "Keep room free with two placeholder pods, which any other pod may preempt.";
    Some(placeholders(2, size, &Value::Null, description.to_owned()))
}

/// Idle pods of this size, which go to the nodes that the pod spec `like` may run on.
pub fn placeholders(count: u64, size: &Resources, like: &Value, description: String) -> Lever {
    let mut size = size.clone();
    size.retain(|resource, _| resource == "cpu" || resource == "memory");
    let labels = json!({"app": "headroom"});
    let mut pod = json!({
        "priorityClassName": "headroom",
        "terminationGracePeriodSeconds": 0,
        "containers": [{"name": "idle", "image": IDLE_IMAGE, "resources": {"requests": size}}],
    });
    for path in ["nodeSelector", "tolerations", "affinity/nodeAffinity"].map(Path::of) {
        if !path.get(like).is_null() {
            path.set(&mut pod, path.get(like));
        }
    }
    let placeholders = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "headroom", "namespace": "default"},
        "spec": {"replicas": count, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}},
    });
    let class = json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "headroom"}, "value": -10});
    Lever::adding("headroom", vec![placeholders, class], description)
}
