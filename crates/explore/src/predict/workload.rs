//! A workload's pod, as it is once the API server has admitted it.

use churnlab_scenario::{Manifest, Quantity, Resources, pod_requests};
use k8s_openapi::api::core::v1::PodSpec;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Error;
use crate::{items, text};

/// A label's key, an operator and its values, as pools and pods both write them.
#[derive(Debug, Clone)]
pub(super) struct Requirement {
    pub(super) key: String,
    operator: String,
    pub(super) values: Vec<String>,
}

pub(super) struct Workload {
    pub(super) name: String,
    /// One of the node's `pods` included.
    pub(super) requests: Resources,
    pub(super) replicas: u64,
    pub(super) most_per_node: u64,
    pub(super) priority: i64,
    /// False if it names a scheduler that the lab does not run.
    pub(super) is_scheduled: bool,
    /// One of these must hold, in full.
    pub(super) terms: Vec<Vec<Requirement>>,
    tolerations: Value,
}

pub(super) struct Admission<'a> {
    pub(super) limit_ranges: Vec<&'a Manifest>,
    pub(super) priorities: Vec<&'a Manifest>,
    pub(super) runtimes: Vec<&'a Manifest>,
}

impl Requirement {
    pub(super) fn list(written: &Value) -> Vec<Self> {
        let read = |it: &Value| Self {
            key: current_key(text(&it["key"])),
            operator: text(&it["operator"]).to_owned(),
            values: items(&it["values"]).iter().map(|value| text(value).to_owned()).collect(),
        };
        items(written).iter().map(read).collect()
    }

    fn selector(labels: &Value) -> impl Iterator<Item = Self> {
        labels.as_object().into_iter().flatten().map(|(key, value)| Self {
            key: current_key(key),
            operator: "In".to_owned(),
            values: vec![text(value).to_owned()],
        })
    }

    pub(super) fn holds(&self, label: Option<&str>) -> bool {
        let is_listed = label.is_some_and(|label| self.values.iter().any(|value| value == label));
        let order = || Some(label?.parse::<i64>().ok()?.cmp(&self.values.first()?.parse().ok()?));
        match self.operator.as_str() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => label.is_some(),
            "DoesNotExist" => label.is_none(),
            "Gt" => order().is_some_and(|order| order.is_gt()),
            "Gte" => order().is_some_and(|order| order.is_ge()),
            "Lt" => order().is_some_and(|order| order.is_lt()),
            "Lte" => order().is_some_and(|order| order.is_le()),
            _ => false,
        }
    }
}

/// Karpenter reads the old spellings of well-known labels as the new ones.
fn current_key(key: &str) -> String {
    match key {
        "beta.kubernetes.io/instance-type" => "node.kubernetes.io/instance-type".to_owned(),
        _ => key
            .replace("failure-domain.beta.", "topology.")
            .replace("beta.kubernetes", "kubernetes"),
    }
}

impl Workload {
    pub(super) fn tolerates(&self, taint: &Value) -> bool {
        let matches = |it: &Value| {
            let is_any_or = |field: &str| ["", text(&taint[field])].contains(&text(&it[field]));
            is_any_or("effect")
                && is_any_or("key")
                && (it["operator"] == "Exists" || text(&it["value"]) == text(&taint["value"]))
        };
        taint["effect"] == "PreferNoSchedule" || items(&self.tolerations).iter().any(matches)
    }

    /// Whether this DaemonSet's pod keeps its room against the other: by preempting it, or by arriving first.
    pub(super) fn prevails_over(&self, other: &Self) -> bool {
        let not_ready = json!({"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"});
        self.priority > other.priority
            || (self.priority == other.priority && self.tolerates(&not_ready))
    }
}

impl Admission<'_> {
    /// Those of the manifests that make pods for Karpenter to place.
    pub(super) fn admit_all<'m>(
        &self,
        manifests: impl IntoIterator<Item = &'m Manifest>,
    ) -> Result<Vec<Workload>, Error> {
        manifests.into_iter().filter_map(|manifest| self.admit(manifest).transpose()).collect()
    }

    fn admit(&self, manifest: &Manifest) -> Result<Option<Workload>, Error> {
        let spec = &manifest.object["spec"];
        let job = &spec["jobTemplate"]["spec"];
        let (pod, replicas) = match manifest.kind() {
            "Pod" if text(&spec["nodeName"]).is_empty() => (spec, &Value::Null),
            "Job" => (&spec["template"]["spec"], &spec["parallelism"]),
            "CronJob" => (&job["template"]["spec"], &job["parallelism"]),
            "StatefulSet" if spec["podManagementPolicy"] != "Parallel" => {
                (&spec["template"]["spec"], &Value::Null)
            }
            "DaemonSet" | "Deployment" | "ReplicaSet" | "ReplicationController" | "StatefulSet" => {
                (&spec["template"]["spec"], &spec["replicas"])
            }
            _ => return Ok(None),
        };
        if !pod.is_object() {
            return Ok(None);
        }
        let name = manifest.reference().to_string();
        let runtime = self.runtimes.iter().find(|it| pod["runtimeClassName"] == it.name());
        let runtime = runtime.map_or(&Value::Null, |it| &it.object);
        let mut requests = self.requests(pod, manifest.namespace(), runtime).map_err(|source| {
            Error { origin: manifest.origin.clone(), workload: name.clone(), source }
        })?;
        requests.insert("pods".to_owned(), Quantity::from_units(1));
        let tolerations = [&pod["tolerations"], &runtime["scheduling"]["tolerations"]];
        Ok(Some(Workload {
            name,
            requests,
            replicas: replicas.as_u64().unwrap_or(1),
            most_per_node: if wants_a_node_alone(pod) { 1 } else { u64::MAX },
            priority: self.priority(text(&pod["priorityClassName"])),
            is_scheduled: ["", "default-scheduler"].contains(&text(&pod["schedulerName"])),
            terms: terms(pod, runtime),
            tolerations: tolerations.into_iter().flat_map(items).cloned().collect(),
        }))
    }

    fn requests(
        &self,
        pod: &Value,
        namespace: &str,
        runtime: &Value,
    ) -> serde_json::Result<Resources> {
        let ranges = self.limit_ranges.iter().filter(|it| it.namespace() == namespace);
        let limits = ranges.flat_map(|it| items(&it.object["spec"]["limits"]));
        let defaults: Vec<_> = limits
            .filter(|limit| limit["type"] == "Container")
            .flat_map(|limit| ["defaultRequest", "default", "max", "min"].map(|key| &limit[key]))
            .collect();
        let containers = |key: &str| -> Vec<Value> {
            let sized = |it: &Value| {
                let own = [&it["resources"]["requests"], &it["resources"]["limits"]];
                let requests = first_of_each(own.into_iter().chain(defaults.iter().copied()));
                json!({"name": "", "restartPolicy": it["restartPolicy"], "resources": {"requests": requests}})
            };
            items(&pod[key]).iter().map(sized).collect()
        };
        let sizes = json!({
            "containers": containers("containers"),
            "initContainers": containers("initContainers"),
            "resources": {
                "requests": first_of_each([&pod["resources"]["requests"]]),
                "limits": first_of_each([&pod["resources"]["limits"]]),
            },
            "overhead": first_of_each([&pod["overhead"], &runtime["overhead"]["podFixed"]]),
        });
        Ok(pod_requests(&PodSpec::deserialize(sizes)?))
    }

    fn priority(&self, class: &str) -> i64 {
        let is_it = |it: &&&Manifest| match class {
            "" => it.object["globalDefault"] == true,
            _ => it.name() == class,
        };
        match class {
            "system-node-critical" => 2_000_001_000,
            "system-cluster-critical" => 2_000_000_000,
            _ => self
                .priorities
                .iter()
                .find(is_it)
                .and_then(|it| it.object["value"].as_i64())
                .unwrap_or(0),
        }
    }
}

/// Each resource from the first list that has it, as text.
fn first_of_each<'a>(lists: impl IntoIterator<Item = &'a Value>) -> Value {
    let mut merged = serde_json::Map::new();
    for (name, amount) in lists.into_iter().filter_map(Value::as_object).flatten() {
        let written = if amount.is_number() { amount.to_string().into() } else { amount.clone() };
        merged.entry(name).or_insert(written);
    }
    merged.retain(|_, amount| !amount.is_null());
    merged.into()
}

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

fn terms(pod: &Value, runtime: &Value) -> Vec<Vec<Requirement>> {
    let selectors = [&pod["nodeSelector"], &runtime["scheduling"]["nodeSelector"]];
    let always: Vec<_> = selectors.into_iter().flat_map(Requirement::selector).collect();
    match items(&pod["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"]) {
        [] => vec![always],
        // A term on a node's name matches no new node.
        terms => (terms.iter().filter(|term| items(&term["matchFields"]).is_empty()))
            .map(|term| [always.clone(), Requirement::list(&term["matchExpressions"])].concat())
            .collect(),
    }
}

fn wants_a_node_alone(pod: &Value) -> bool {
    let mut repulsions = items(&pod["affinity"]["podAntiAffinity"][REQUIRED]).iter();
    let mut ports = items(&pod["containers"]).iter().flat_map(|it| items(&it["ports"]));
    repulsions.next().is_some()
        || ports.any(|port| pod["hostNetwork"] == true || port["hostPort"].as_u64() > Some(0))
}
