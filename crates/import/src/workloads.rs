//! The workloads that will make the cluster's pods again, and where those pods were.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_explore::predict::Model;
use churnlab_fields::stand_ins::{ROLLOUT, STANDS_FOR};
use churnlab_k8s::format_duration;
use churnlab_k8s::kinds::{KINDS, pod_path, pods_at_once};
use churnlab_k8s::labels::standardise_node_keys;
use churnlab_plan::whatif::{ADMITTED, PERIODIC, USUAL_JOB};
use serde_json::{Value, json};

use crate::admission::{additions, follow_real_pod};
use crate::dump::Dump;
use crate::json::{put, remove, text};
use crate::labels::NodeKeys;
use crate::notes::Notes;
use crate::object::{Id, Object};
use crate::rebuild;
use crate::slim::REVISION_LABELS;

#[derive(Default)]
pub(crate) struct Workloads<'a> {
    pub(crate) all: BTreeMap<Id, Workload<'a>>,
    /// Classes that pods name and the dump lacks, with their values.
    pub(crate) missing_priorities: BTreeMap<String, i64>,
    /// The runtime classes that pods name and the dump lacks.
    pub(crate) missing_runtimes: BTreeSet<String>,
}

pub(crate) struct Workload<'a> {
    pub(crate) object: Object,
    /// Its pods that have a node, each with that.
    pub(crate) placed: Vec<(&'a str, &'a str)>,
    pub(crate) node_keys: NodeKeys,
    /// Each replica has volumes of its own, so it matters which is where.
    pub(crate) has_own_volumes: bool,
    pub(crate) newest_pod: Option<&'a Object>,
}

impl<'a> Workload<'a> {
    fn new(object: Object) -> Self {
        Self {
            object,
            placed: Vec::new(),
            node_keys: NodeKeys::default(),
            has_own_volumes: false,
            newest_pod: None,
        }
    }

    fn adopt(&mut self, pod: &'a Object) {
        self.placed.extend(pod.facts.node.as_deref().map(|node| (pod.name(), node)));
        self.consider(pod);
    }

    fn consider(&mut self, pod: &'a Object) {
        if self.newest_pod.is_none_or(|newest| pod.facts.created >= newest.facts.created) {
            self.newest_pod = Some(pod);
        }
    }

    fn is_periodic(&self) -> bool {
        self.object.kind() == "CronJob"
            || self.object.owner().is_some_and(|it| it.kind == "CronJob")
    }

    /// How many pods it makes at time zero.
    pub(crate) fn replicas(&self) -> u64 {
        if self.object.kind() == "CronJob" { 0 } else { pods_at_once(&self.object.manifest) }
    }
}

impl<'a> Workloads<'a> {
    pub(crate) fn gather(dump: &'a Dump, notes: &mut Notes) -> Self {
        // Pods and ReplicaSets are traced to their owners below.
        let kinds = KINDS
            .iter()
            .filter(|it| it.workload.is_some() && !["Pod", "ReplicaSet"].contains(&it.name));
        let controllers = kinds.flat_map(|kind| dump.all(kind.name));
        let all = controllers.map(|it| (it.id(), Workload::new(it.clone()))).collect();
        let mut this = Self { all, ..Self::default() };
        let homes = this.add_replica_sets(dump, notes);
        this.add_broods(dump, &homes, notes);
        this.add_pods(dump, notes);
        let is_serverless = |_: &Id, it: &mut Workload<'_>| {
            it.newest_pod.is_some_and(|pod| pod.facts.is_serverless)
        };
        for (id, _) in this.all.extract_if(.., is_serverless) {
            notes.about("These run on Fargate, and are left out", id);
        }
        for (id, workload) in &mut this.all {
            let Some(spec) = workload.object.pod_spec_mut() else { continue };
            let template = spec.clone();
            if let Some(pod) = workload.newest_pod {
                follow_real_pod(id, spec, pod, notes);
            }
            let added = additions(&template, spec);
            if let Some(class) = missing_priority_class(spec, dump) {
                notes.about("These priority classes are not in the input, so each has its pods' value, or 0", class);
                let value = this.missing_priorities.entry(class.to_owned()).or_default();
                *value = workload.newest_pod.and_then(|pod| pod.facts.priority).unwrap_or(*value);
            }
            let runtime = spec["runtimeClassName"].as_str().filter(|name| !name.is_empty());
            let missing = runtime.filter(|name| dump.get("RuntimeClass", name).is_none());
            this.missing_runtimes.extend(missing.map(str::to_owned));
            standardise_node_keys(spec);
            workload.node_keys.gather(spec);
            // A change of the workload keeps these, though its manifest lacks them.
            if !added.is_empty() {
                workload.object.manifest["metadata"]["annotations"][ADMITTED] =
                    added.join(" ").into();
            }
        }
        this
    }

    /// A scenario's `pods`, under which CronJobs' pods finish. They would otherwise pile up, and launch nodes for ever.
    pub(crate) fn finish_cron_jobs(&mut self, notes: &mut Notes) -> Value {
        let (mut pods, run) = (Value::Null, format_duration(USUAL_JOB));
        for (id, workload) in self.all.iter_mut().filter(|(_, it)| it.is_periodic()) {
            mark_periodic(&mut workload.object.manifest);
            notes.about(&format!("The pods of these finish after {run}"), id);
            pods = json!({"rules": [{"labels": {PERIODIC: "true"}, "run": run}]});
        }
        pods
    }

    /// Those with pods that wait, and that no pool can launch a node for.
    pub(crate) fn stranded(&self, model: &Model<'_>) -> Vec<String> {
        let served = BTreeSet::from_iter(model.fates().into_iter().map(|(name, _)| name));
        let waits =
            |it: &Workload<'_>| (it.placed.len() as u64) < pods_at_once(&it.object.manifest);
        let waiting = self.all.iter().filter(|(_, it)| waits(it)).map(|(id, _)| id.to_string());
        waiting.filter(|name| !served.contains(name.as_str())).collect()
    }

    /// Every label key that any of them selects or spreads over nodes by.
    pub(crate) fn node_keys(&self) -> BTreeSet<String> {
        let keys = self.all.values().map(|workload| &workload.node_keys);
        keys.flat_map(|keys| keys.selected.iter().chain(&keys.topologies)).cloned().collect()
    }

    /// Returns each ReplicaSet's Deployment. One that has none becomes one.
    fn add_replica_sets(&mut self, dump: &Dump, notes: &mut Notes) -> BTreeMap<Id, Id> {
        let (mut homes, mut rebuilt) = (BTreeMap::new(), BTreeSet::new());
        for set in dump.all("ReplicaSet") {
            let rollout = set.owner().filter(|owner| owner.kind == ROLLOUT);
            let rollout = rollout.map(|owner| Id { kind: "Deployment".to_owned(), ..owner });
            if let Some(home) = rollout {
                self.add_rollout(&home, set, &mut rebuilt, notes);
                homes.insert(set.id(), home);
            } else if let Some(owner) = set.owner().filter(|owner| self.all.contains_key(owner)) {
                homes.insert(set.id(), owner);
            } else if pods_at_once(&set.manifest) > 0 {
                notes.about("These have no Deployment in the input, and each became one", set.id());
                let object = as_deployment(set);
                homes.insert(set.id(), object.id());
                self.all.entry(object.id()).or_insert(Workload::new(object));
            }
        }
        homes
    }

    /// A Rollout that the input lacks, or that takes its pods from an idle Deployment, is made of its ReplicaSets.
    fn add_rollout(
        &mut self,
        home: &Id,
        set: &Object,
        rebuilt: &mut BTreeSet<Id>,
        notes: &mut Notes,
    ) {
        notes.about("These Argo Rollouts run as Deployments", home);
        let (known, pods) =
            (self.all.get(home).map_or(0, Workload::replicas), pods_at_once(&set.manifest));
        if pods == 0 || known > 0 && !rebuilt.contains(home) {
            return;
        }
        let mut object = as_deployment(set);
        object.manifest["metadata"]["name"] = home.name.as_str().into();
        object.manifest["metadata"]["annotations"][STANDS_FOR] = ROLLOUT.into();
        object.manifest["spec"]["replicas"] = (known + pods).into();
        self.all.insert(home.clone(), Workload::new(object));
        rebuilt.insert(home.clone());
    }

    fn add_broods(&mut self, dump: &'a Dump, homes: &BTreeMap<Id, Id>, notes: &mut Notes) {
        let mut rebuilt_sizes = BTreeMap::new();
        for (controller, brood) in &dump.broods {
            let home = homes.get(controller).cloned();
            let home = home.unwrap_or_else(|| rebuild::home_by_name(controller, &brood.newest));
            let workload = self.all.entry(home.clone()).or_insert_with(|| {
                let note = match home.kind.as_str() {
                    "DaemonSet" => "These were rebuilt from their pods, without their node affinity; dump `daemonsets` too",
                    _ => "These are not in the input, and were rebuilt from their pods",
                };
                notes.about(note, &home);
                rebuilt_sizes.insert(home.clone(), 0);
                Workload::new(rebuild::from_pod(&home, &brood.newest))
            });
            workload.consider(&brood.newest);
            let placed =
                brood.nodes.iter().filter_map(|(pod, node)| Some((pod.as_str(), node.as_deref()?)));
            workload.placed.extend(placed);
            if let Some(size) = rebuilt_sizes.get_mut(&home).filter(|_| home.kind == "Deployment") {
                *size += brood.nodes.len();
                workload.object.manifest["spec"]["replicas"] = json!(size);
            }
        }
    }

    fn add_pods(&mut self, dump: &'a Dump, notes: &mut Notes) {
        let mut operated = Vec::new();
        for pod in dump.all("Pod") {
            match pod.owner() {
                None => self.all.entry(pod.id()).or_insert(Workload::new(pod.clone())).adopt(pod),
                Some(owner) if owner.kind == "Node" => {
                    notes.about("Static pods are left out", pod.id())
                }
                Some(owner) => match self.all.get_mut(&owner) {
                    Some(workload) => workload.adopt(pod),
                    None => operated.push(pod),
                },
            }
        }
        for (object, pods) in rebuild::stand_ins(operated, |id| self.all.contains_key(id)) {
            notes.about("These stand in for an operator, or an owner that is not in the input, and bring its pods back", object.id());
            let workload = self.all.entry(object.id()).or_insert(Workload::new(object));
            pods.into_iter().for_each(|pod| workload.adopt(pod));
        }
    }
}

fn as_deployment(set: &Object) -> Object {
    let mut object = set.clone();
    object.manifest["kind"] = "Deployment".into();
    remove(&mut object.manifest, "/spec/template/metadata/labels", REVISION_LABELS);
    remove(&mut object.manifest, "/spec/selector/matchLabels", REVISION_LABELS);
    object
}

/// Its pods then finish, by the rule that [`Workloads::finish_cron_jobs`] gives.
pub(crate) fn mark_periodic(workload: &mut Value) {
    let pod = pod_path(text(&workload["kind"])).and_then(|path| workload.pointer_mut(path));
    let Some(metadata) = pod.and_then(|pod| pod.get_mut("metadata")) else { return };
    let mut labels = metadata["labels"].as_object().cloned().unwrap_or_default();
    labels.insert(PERIODIC.to_owned(), "true".into());
    put(metadata, "labels", labels.into());
}

fn missing_priority_class<'a>(spec: &'a Value, dump: &Dump) -> Option<&'a str> {
    let class = text(&spec["priorityClassName"]);
    let is_known = class.starts_with("system-") || dump.get("PriorityClass", class).is_some();
    (!class.is_empty() && !is_known).then_some(class)
}
