//! The workloads that will make the cluster's pods again, and where those pods were.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::dump::{Dump, created, owner};
use crate::json::{
    Id, TEMPLATE_HASH, items, label, name, pick, pod_spec, pod_spec_mut, put, remove, resources,
    text,
};
use crate::notes::Notes;

const CONTROLLERS: [&str; 6] =
    ["DaemonSet", "Deployment", "StatefulSet", "ReplicationController", "Job", "CronJob"];
/// Controllers put these on their pods, and would not know a pod that had them already.
const REVISION_LABELS: &[&str] =
    &[TEMPLATE_HASH, "controller-revision-hash", "pod-template-generation"];

#[derive(Default)]
pub(crate) struct Workloads<'a> {
    pub(crate) all: BTreeMap<Id, Workload<'a>>,
    /// Classes that pods name and the dump lacks, with their values.
    pub(crate) missing_priorities: BTreeMap<String, i64>,
}

pub(crate) struct Workload<'a> {
    pub(crate) object: Value,
    /// The node of each of its pods. Empty for a pending one.
    pub(crate) nodes: Vec<&'a str>,
    newest: &'a Value,
    /// It was rebuilt from its pods, so they say how many there are.
    is_rebuilt: bool,
}

impl<'a> Workload<'a> {
    fn new(object: Value, is_rebuilt: bool) -> Self {
        Self { object, nodes: Vec::new(), newest: &Value::Null, is_rebuilt }
    }

    fn adopt(&mut self, pod: &'a Value, nodes: impl IntoIterator<Item = &'a str>) {
        self.nodes.extend(nodes);
        if created(pod) >= created(self.newest) {
            self.newest = pod;
        }
    }

    /// How many pods it makes at once.
    pub(crate) fn replicas(&self) -> u64 {
        let spec = &self.object["spec"];
        let count = |key: &str, default| spec[key].as_u64().unwrap_or(default);
        match text(&self.object["kind"]) {
            "DaemonSet" | "CronJob" => 0,
            "Job" if spec["suspend"] == true => 0,
            "Job" => count("parallelism", 1).min(count("completions", u64::MAX)),
            _ => count("replicas", 1),
        }
    }
}

impl<'a> Workloads<'a> {
    pub(crate) fn gather(dump: &'a Dump, notes: &mut Notes) -> Self {
        let controllers = CONTROLLERS.iter().flat_map(|kind| dump.all(kind));
        let all = controllers.map(|it| (Id::of(it), Workload::new(it.clone(), false))).collect();
        let mut this = Self { all, missing_priorities: BTreeMap::new() };
        this.add_replica_sets(dump, notes);
        this.add_pods(dump, notes);
        for (id, workload) in &mut this.all {
            if workload.is_rebuilt && id.kind == "Deployment" {
                workload.object["spec"]["replicas"] = workload.nodes.len().into();
            }
            follow_real_pods(id, workload, notes);
            let priority = workload.newest["facts"]["priority"].as_i64();
            let Some(spec) = pod_spec_mut(&mut workload.object) else { continue };
            let class = text(&spec["priorityClassName"]);
            if !class.is_empty()
                && !class.starts_with("system-")
                && dump.get("PriorityClass", "", class).is_none()
            {
                notes.about("These priority classes are not in the input, so each has its pods' value, or 0", class);
                let value = this.missing_priorities.entry(class.to_owned()).or_default();
                *value = priority.unwrap_or(*value);
            }
            drop_what_cannot_run(id, spec, dump, notes);
        }
        this
    }

    /// A ReplicaSet whose Deployment is not there, as under Argo Rollouts, becomes one.
    fn add_replica_sets(&mut self, dump: &'a Dump, notes: &mut Notes) {
        let mut homes = BTreeMap::new();
        for set in dump.all("ReplicaSet") {
            let mut home = owner(set).filter(|owner| self.all.contains_key(owner));
            if home.is_none() && set["spec"]["replicas"] != 0 {
                let mut object = set.clone();
                object["kind"] = "Deployment".into();
                remove(&mut object, "/spec/template/metadata/labels", REVISION_LABELS);
                remove(&mut object, "/spec/selector/matchLabels", REVISION_LABELS);
                notes.about(
                    "These have no Deployment in the input, and each became one",
                    Id::of(set),
                );
                home = Some(Id::of(&object));
                self.all.entry(Id::of(&object)).or_insert(Workload::new(object, false));
            }
            homes.extend(home.map(|home| (Id::of(set), home)));
        }
        for (controller, brood) in &dump.broods {
            let home = homes
                .get(controller)
                .cloned()
                .unwrap_or_else(|| home_of(controller, &brood.newest));
            let workload = self.all.entry(home).or_insert_with_key(|home| {
                notes.about("These are not in the input, and were rebuilt from their pods", home);
                Workload::new(rebuild(home, &brood.newest), true)
            });
            workload.adopt(&brood.newest, brood.nodes.values().map(String::as_str));
        }
    }

    fn add_pods(&mut self, dump: &'a Dump, notes: &mut Notes) {
        for pod in dump.all("Pod") {
            let (owner, node) = (owner(pod), text(&pod["facts"]["nodeName"]));
            if owner.as_ref().is_some_and(|owner| owner.kind == "Node") {
                notes.about("Static pods are left out", Id::of(pod));
                continue;
            }
            let home =
                owner.filter(|owner| self.all.contains_key(owner)).unwrap_or_else(|| Id::of(pod));
            let workload =
                self.all.entry(home).or_insert_with(|| Workload::new(pod.clone(), false));
            workload.adopt(pod, [node]);
        }
    }
}

/// The controller that a ReplicaSet's or DaemonSet's pod is at home with, going by names alone.
fn home_of(controller: &Id, pod: &Value) -> Id {
    if controller.kind == "DaemonSet" {
        return controller.clone();
    }
    let suffix = format!("-{}", label(pod, TEMPLATE_HASH).unwrap_or_default());
    let name = controller.name.strip_suffix(&suffix).unwrap_or(&controller.name);
    Id::new("Deployment", &controller.namespace, name)
}

fn rebuild(id: &Id, pod: &Value) -> Value {
    let mut template =
        json!({"metadata": pick(&pod["metadata"], &["annotations"]), "spec": pod["spec"]});
    let mut labels = json!(crate::json::labels(pod));
    remove(&mut labels, "", REVISION_LABELS);
    if labels == json!({}) {
        labels["app"] = id.name.clone().into();
    }
    template["metadata"]["labels"] = labels.clone();
    if id.kind == "DaemonSet" {
        // Its controller replaced this with the name of the pod's own node.
        remove(&mut template, "/spec/affinity", &["nodeAffinity"]);
    }
    json!({
        "apiVersion": "apps/v1",
        "kind": id.kind,
        "metadata": {"name": id.name, "namespace": id.namespace},
        "spec": {"selector": {"matchLabels": labels}, "template": template},
    })
}

/// Webhooks add sidecars and change requests. The lab runs none, so it takes their result.
fn follow_real_pods(id: &Id, workload: &mut Workload<'_>, notes: &mut Notes) {
    const LISTS: [&str; 2] = ["initContainers", "containers"];
    let sizes = |spec: &Value| {
        let size = |container: &Value| {
            let mut requests = resources(&container["resources"]["limits"]);
            requests.extend(resources(&container["resources"]["requests"]));
            requests
        };
        LISTS.map(|list| items(&spec[list]).iter().map(size).collect::<Vec<_>>())
    };
    let real = &workload.newest["spec"];
    if real.is_null() || sizes(real) == sizes(pod_spec(&workload.object)) {
        return;
    }
    notes.about(
        "These take the containers of their newest pod, whose requests differ from the template's",
        id,
    );
    if let Some(spec) = pod_spec_mut(&mut workload.object) {
        LISTS.iter().for_each(|list| put(spec, list, real[list].clone()));
    }
}

fn drop_what_cannot_run(id: &Id, spec: &mut Value, dump: &Dump, notes: &mut Notes) {
    let runtime = text(&spec["runtimeClassName"]);
    if !runtime.is_empty() && !dump.all("RuntimeClass").any(|class| name(class) == runtime) {
        notes.about(
            "These runtime classes are not in the input, so their overhead is not counted",
            runtime,
        );
        remove(spec, "", &["runtimeClassName"]);
    }
    // A DaemonSet may name a scheduler that does not exist on purpose.
    if id.kind != "DaemonSet" && !["", "default-scheduler"].contains(&text(&spec["schedulerName"]))
    {
        notes.about("The default scheduler stands in for the one that these name", id);
        remove(spec, "", &["schedulerName"]);
    }
}
