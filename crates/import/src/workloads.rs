//! The workloads that will make the cluster's pods again, and where those pods were.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_scenario::{pod_path, pods_at_once};
use serde_json::{Value, json};

use crate::dump::Dump;
use crate::json::{items, pick, put, remove, resources, text};
use crate::labels::NodeKeys;
use crate::notes::Notes;
use crate::object::{Facts, Id, Object};
use crate::slim::{CONTAINER_LISTS, REVISION_LABELS, TEMPLATE_HASH};

const CONTROLLERS: [&str; 6] =
    ["DaemonSet", "Deployment", "StatefulSet", "ReplicationController", "Job", "CronJob"];

/// Marks the pods of CronJobs.
const PERIODIC: &str = "churnlab/periodic";
/// Within the shortest period that a schedule can have.
const PERIODIC_RUN: &str = "30s";

#[derive(Default)]
pub(crate) struct Workloads<'a> {
    pub(crate) all: BTreeMap<Id, Workload<'a>>,
    /// Classes that pods name and the dump lacks, with their values.
    pub(crate) missing_priorities: BTreeMap<String, i64>,
}

pub(crate) struct Workload<'a> {
    pub(crate) object: Object,
    /// The node of each of its pods that has one.
    pub(crate) nodes: Vec<&'a str>,
    pub(crate) node_keys: NodeKeys,
    /// Its replicas' volumes are in different zones, so it matters which replica is where.
    pub(crate) has_zoned_replicas: bool,
    newest_pod: Option<&'a Object>,
}

impl<'a> Workload<'a> {
    fn new(object: Object) -> Self {
        Self {
            object,
            nodes: Vec::new(),
            node_keys: NodeKeys::default(),
            has_zoned_replicas: false,
            newest_pod: None,
        }
    }

    fn adopt(&mut self, pod: &'a Object, nodes: impl IntoIterator<Item = &'a String>) {
        self.nodes.extend(nodes.into_iter().map(String::as_str));
        if self.newest_pod.is_none_or(|newest| pod.facts.created >= newest.facts.created) {
            self.newest_pod = Some(pod);
        }
    }

    /// How many pods it makes at time zero.
    pub(crate) fn replicas(&self) -> u64 {
        if self.object.kind() == "CronJob" { 0 } else { pods_at_once(&self.object.manifest) }
    }
}

impl<'a> Workloads<'a> {
    pub(crate) fn gather(dump: &'a Dump, notes: &mut Notes) -> Self {
        let controllers = CONTROLLERS.iter().flat_map(|kind| dump.all(kind));
        let all = controllers.map(|it| (it.id(), Workload::new(it.clone()))).collect();
        let mut this = Self { all, missing_priorities: BTreeMap::new() };
        let homes = this.add_replica_sets(dump, notes);
        this.add_broods(dump, &homes, notes);
        this.add_pods(dump, notes);
        for (id, workload) in &mut this.all {
            let Some(spec) = workload.object.pod_spec_mut() else { continue };
            if let Some(pod) = workload.newest_pod {
                follow_real_pod(id, spec, pod, notes);
            }
            if let Some(class) = missing_priority_class(spec, dump) {
                notes.about("These priority classes are not in the input, so each has its pods' value, or 0", class);
                let value = this.missing_priorities.entry(class.to_owned()).or_default();
                *value = workload.newest_pod.and_then(|pod| pod.facts.priority).unwrap_or(*value);
            }
            drop_what_cannot_run(id, spec, dump, notes);
            workload.node_keys.standardise(spec);
        }
        this
    }

    /// A scenario's `pods`, under which CronJobs' pods finish. They would otherwise pile up, and launch nodes for ever.
    pub(crate) fn finish_cron_jobs(&mut self, notes: &mut Notes) -> Value {
        let mut pods = Value::Null;
        for (id, workload) in self.all.iter_mut().filter(|(id, _)| id.kind == "CronJob") {
            let pod =
                pod_path(&id.kind).and_then(|path| workload.object.manifest.pointer_mut(path));
            let Some(metadata) = pod.and_then(|pod| pod.get_mut("metadata")) else { continue };
            let mut labels = metadata["labels"].as_object().cloned().unwrap_or_default();
            labels.insert(PERIODIC.to_owned(), "true".into());
            put(metadata, "labels", labels.into());
            notes.about(&format!("The pods of these finish after {PERIODIC_RUN}"), id);
            pods = json!({"rules": [{"labels": {PERIODIC: "true"}, "run": PERIODIC_RUN}]});
        }
        pods
    }

    /// Every label key that any of them selects or spreads over nodes by.
    pub(crate) fn node_keys(&self) -> BTreeSet<String> {
        let keys = self.all.values().map(|workload| &workload.node_keys);
        keys.flat_map(|keys| keys.selected.iter().chain(&keys.topologies)).cloned().collect()
    }

    /// Returns each ReplicaSet's Deployment. One that has none, as under Argo Rollouts, becomes one.
    fn add_replica_sets(&mut self, dump: &Dump, notes: &mut Notes) -> BTreeMap<Id, Id> {
        let mut homes = BTreeMap::new();
        for set in dump.all("ReplicaSet") {
            if let Some(owner) = set.owner().filter(|owner| self.all.contains_key(owner)) {
                homes.insert(set.id(), owner);
            } else if set.spec()["replicas"] != 0 {
                notes.about("These have no Deployment in the input, and each became one", set.id());
                let mut object = set.clone();
                object.manifest["kind"] = "Deployment".into();
                remove(&mut object.manifest, "/spec/template/metadata/labels", REVISION_LABELS);
                remove(&mut object.manifest, "/spec/selector/matchLabels", REVISION_LABELS);
                homes.insert(set.id(), object.id());
                self.all.entry(object.id()).or_insert(Workload::new(object));
            }
        }
        homes
    }

    fn add_broods(&mut self, dump: &'a Dump, homes: &BTreeMap<Id, Id>, notes: &mut Notes) {
        let mut rebuilt_sizes = BTreeMap::new();
        for (controller, brood) in &dump.broods {
            let home = homes.get(controller).cloned();
            let home = home.unwrap_or_else(|| home_by_name(controller, &brood.newest));
            let workload = self.all.entry(home.clone()).or_insert_with(|| {
                let note = match home.kind.as_str() {
                    "DaemonSet" => "These were rebuilt from their pods, without their node affinity; dump `daemonsets` too",
                    _ => "These are not in the input, and were rebuilt from their pods",
                };
                notes.about(note, &home);
                rebuilt_sizes.insert(home.clone(), 0);
                Workload::new(rebuild(&home, &brood.newest))
            });
            workload.adopt(&brood.newest, brood.nodes.values().flatten());
            if let Some(size) = rebuilt_sizes.get_mut(&home).filter(|_| home.kind == "Deployment") {
                *size += brood.nodes.len();
                workload.object.manifest["spec"]["replicas"] = json!(size);
            }
        }
    }

    fn add_pods(&mut self, dump: &'a Dump, notes: &mut Notes) {
        for pod in dump.all("Pod") {
            let owner = pod.owner();
            if owner.as_ref().is_some_and(|owner| owner.kind == "Node") {
                notes.about("Static pods are left out", pod.id());
                continue;
            }
            let home = owner.filter(|it| self.all.contains_key(it)).unwrap_or_else(|| pod.id());
            let workload = self.all.entry(home).or_insert_with(|| Workload::new(pod.clone()));
            workload.adopt(pod, &pod.facts.node);
        }
    }
}

/// The workload that a ReplicaSet's or DaemonSet's pod belongs to, going by names alone.
fn home_by_name(controller: &Id, pod: &Object) -> Id {
    if controller.kind == "DaemonSet" {
        return controller.clone();
    }
    let suffix = format!("-{}", pod.label(TEMPLATE_HASH).unwrap_or_default());
    let name = controller.name.strip_suffix(&suffix).unwrap_or(&controller.name);
    Id::new("Deployment", &controller.namespace, name)
}

fn rebuild(id: &Id, pod: &Object) -> Object {
    let mut labels = pod.labels();
    labels.retain(|key, _| !REVISION_LABELS.contains(&key.as_str()));
    if labels.is_empty() {
        labels.insert("app".to_owned(), id.name.clone());
    }
    let mut metadata = pick(&pod.manifest["metadata"], &["annotations"]);
    metadata["labels"] = json!(labels);
    let mut spec = pod.spec().clone();
    if id.kind == "DaemonSet" {
        // Its controller replaced this with the name of the pod's own node.
        remove(&mut spec, "/affinity", &["nodeAffinity"]);
    }
    let manifest = json!({
        "apiVersion": "apps/v1",
        "kind": id.kind,
        "metadata": {"name": id.name, "namespace": id.namespace},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": metadata, "spec": spec}},
    });
    Object { manifest, facts: Facts::default() }
}

/// Webhooks add sidecars and change requests. The lab runs none, so it takes their result.
fn follow_real_pod(id: &Id, spec: &mut Value, pod: &Object, notes: &mut Notes) {
    let size = |container: &Value| {
        let mut requests = resources(&container["resources"]["limits"]);
        requests.extend(resources(&container["resources"]["requests"]));
        requests
    };
    let sizes = |spec: &Value| {
        CONTAINER_LISTS.map(|list| Vec::from_iter(items(&spec[list]).iter().map(size)))
    };
    if sizes(pod.spec()) != sizes(spec) {
        notes.about(
            "These take the containers of their newest pod, whose requests differ from the template's",
            id,
        );
        CONTAINER_LISTS.iter().for_each(|list| put(spec, list, pod.spec()[list].clone()));
    }
}

fn missing_priority_class<'a>(spec: &'a Value, dump: &Dump) -> Option<&'a str> {
    let class = text(&spec["priorityClassName"]);
    let is_known = class.starts_with("system-") || dump.get("PriorityClass", class).is_some();
    (!class.is_empty() && !is_known).then_some(class)
}

fn drop_what_cannot_run(id: &Id, spec: &mut Value, dump: &Dump, notes: &mut Notes) {
    let runtime = text(&spec["runtimeClassName"]);
    if !runtime.is_empty() && dump.get("RuntimeClass", runtime).is_none() {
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
