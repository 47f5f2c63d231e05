//! The objects of one case: its pools and workloads, and whatever those refer to.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_k8s::kinds::Kind;
use churnlab_k8s::labels::POOL;
use churnlab_plan::Manifest;
use serde_json::{Value, json};

use super::draw::Draw;
use super::labels;
use super::release::Release;
use super::rng::CaseRng;
use crate::details::{cuts, details_of_objects};
use crate::parts::{trim_objects, without_nulls};

/// Keeps the pods of the cases that share a cluster on their own pools.
const FENCE: &str = "example.com/case";

#[derive(Clone)]
pub(super) struct Objects {
    pub(super) setup: Vec<Manifest>,
    pub(super) workloads: Vec<Manifest>,
}

/// What the cluster settles for each of its cases.
pub(super) struct Terms<'a> {
    pub(super) release: &'a Release,
    pub(super) gates: &'a BTreeMap<String, bool>,
    pub(super) has_timeline: bool,
}

pub(super) fn generate(mut rng: CaseRng, name: &str, terms: &Terms) -> Objects {
    let named = |prefix: &str, count| (0..count).map(|nth| format!("{prefix}-{nth}")).collect();
    let pools: Vec<_> = named(name, rng.pick(&[1, 1, 2, 2, 3]));
    let apps = named("app", rng.between(2, 3 + u32::from(terms.has_timeline)));
    let class = rng.chance(20).then_some(name);
    let mut draw = Draw {
        labels: labels::some(&mut rng, &pools, class),
        rng,
        release: terms.release,
        name: name.to_owned(),
        pools,
        apps,
        has_timeline: terms.has_timeline,
        object: String::new(),
        is_plain: false,
        odds_to_hold: 90,
        features: BTreeMap::new(),
    };
    let mut setup = draw.pools(class.is_some());
    let workloads = draw.workloads();
    for nth in 0..draw.rng.pick(&[0, 0, 0, 1, 1, 2]) {
        let mut agent = draw.namespaced("apps/v1", "DaemonSet", &format!("agent-{nth}"));
        agent["spec"]["template"]["spec"]["priorityClassName"] = "system-node-critical".into();
        setup.push(agent);
    }
    let is_on = |gate| terms.gates.get(gate).or(terms.release.gates.get(gate)) == Some(&true);
    if is_on("NodeOverlay") {
        setup.extend(draw.overlays());
    }
    if terms.has_timeline && is_on("StaticCapacity") {
        setup.push(draw.static_pool());
    }
    for nth in 0..if terms.has_timeline { draw.rng.pick(&[0, 0, 1, 2]) } else { 0 } {
        setup.push(draw.namespaced("policy/v1", "PodDisruptionBudget", &format!("budget-{nth}")));
    }
    let pods: Vec<_> = setup.iter().chain(&workloads).map(|it| it["spec"].clone()).collect();
    setup.extend(draw.referred_to(&pods));
    let manifest = |object| Manifest { object: without_nulls(object), origin: String::new() };
    let [setup, workloads] = [setup, workloads].map(|all| all.into_iter().map(manifest).collect());
    Objects { setup, workloads }
}

impl Objects {
    /// Takes out one of these needs if the objects and Karpenter's `options` have them all.
    pub(super) fn avoid(&mut self, needs: &BTreeSet<String>, options: &[&str]) {
        let details =
            |objects: &Self| details_of_objects(objects.setup.iter().chain(&objects.workloads));
        let has_all = |objects: &Self| {
            let names: BTreeSet<_> =
                details(objects).into_iter().filter_map(|it| it.name).collect();
            needs.iter().all(|need| options.contains(&need.as_str()) || names.contains(need))
        };
        let cuts = if has_all(self) { cuts(&details(self), needs) } else { Vec::new() };
        let mut lesser = cuts.iter().map(|cut| {
            let mut objects = self.clone();
            trim_objects(&mut objects.setup, cut);
            trim_objects(&mut objects.workloads, cut);
            objects
        });
        if let Some(objects) = lesser.find(|objects| !has_all(objects)) {
            *self = objects;
        }
    }

    pub(super) fn fence(&mut self, name: &str) {
        let taint = json!({"key": FENCE, "value": name, "effect": "NoSchedule"});
        for Manifest { object, .. } in self.setup.iter_mut().chain(&mut self.workloads) {
            let kind = object["kind"].as_str().and_then(Kind::find);
            let list = match kind {
                Some(kind) if kind.name == "NodePool" => "taints",
                Some(kind) if kind.workload.is_some() => "tolerations",
                _ => continue,
            };
            append(&mut object["spec"]["template"]["spec"][list], taint.clone());
        }
    }
}

pub(super) fn append(list: &mut Value, item: Value) {
    *list = list.as_array().into_iter().flatten().cloned().chain([item]).collect();
}

impl Draw<'_> {
    fn namespaced(&mut self, api_version: &str, kind: &'static str, name: &str) -> Value {
        let mut object = self.object(api_version, kind, name);
        object["metadata"]["namespace"] = self.name.as_str().into();
        object
    }

    /// Under a timeline the first pool takes the first workload, so that a fault has a node to strike.
    fn pools(&mut self, has_class: bool) -> Vec<Value> {
        let name = self.name.clone();
        let class = has_class.then(|| self.object("karpenter.k8s.aws/v1", "EC2NodeClass", &name));
        let reference = json!({"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": name});
        let names = self.pools.clone();
        let pool = |(nth, name): (usize, String)| {
            self.is_plain = self.has_timeline && nth == 0;
            let mut pool = self.object("karpenter.sh/v1", "NodePool", &name);
            pool["spec"]["template"]["spec"]["nodeClassRef"] =
                json!(has_class.then_some(&reference));
            pool["spec"]["disruption"] = self.disruption();
            pool
        };
        names.into_iter().enumerate().map(pool).chain(class).collect()
    }

    fn disruption(&mut self) -> Value {
        let schema = self.release.schema("NodePool");
        match schema
            .field("spec")
            .and_then(|spec| spec.field("disruption"))
            .filter(|_| self.has_timeline)
        {
            Some(schema) => self.record("Disruption", &schema),
            None => json!({"consolidateAfter": "1h"}),
        }
    }

    fn static_pool(&mut self) -> Value {
        let mut pool = self.object("karpenter.sh/v1", "NodePool", &format!("{}-static", self.name));
        let spec = &mut pool["spec"];
        (spec["replicas"], spec["weight"]) = (self.rng.between(1, 3).into(), Value::Null);
        spec["limits"] =
            json!(self.rng.chance(50).then(|| json!({"nodes": self.rng.between(4, 6)})));
        pool
    }

    fn workloads(&mut self) -> Vec<Value> {
        let mut workloads = Vec::new();
        for (nth, name) in self.apps.clone().iter().enumerate() {
            self.is_plain = self.has_timeline && nth == 0;
            workloads.push(match self.rng.between(0, 9) {
                0 if self.has_timeline && nth > 0 => self.namespaced("batch/v1", "Job", name),
                1 | 2 => self.namespaced("apps/v1", "StatefulSet", name),
                _ => self.namespaced("apps/v1", "Deployment", name),
            });
        }
        workloads
    }

    fn overlays(&mut self) -> Vec<Value> {
        let own_pools = json!({"key": POOL, "operator": "In", "values": self.pools});
        let count = self.rng.pick(&[0, 1, 2]);
        let overlay = |nth| {
            let name = format!("{}-{nth}", self.name);
            let mut overlay = self.object("karpenter.sh/v1alpha1", "NodeOverlay", &name);
            append(&mut overlay["spec"]["requirements"], own_pools.clone());
            overlay
        };
        (0..count).map(overlay).collect()
    }

    /// `specs` are those of the workloads.
    fn referred_to(&mut self, specs: &[Value]) -> Vec<Value> {
        let (name, mut objects) = (self.name.clone(), Vec::new());
        let in_a_pod = |path: &str| {
            specs.iter().any(|spec| {
                spec.pointer(&format!("/template/spec/{path}")).is_some_and(|it| !it.is_null())
            })
        };
        if in_a_pod("runtimeClassName") {
            objects.push(self.object("node.k8s.io/v1", "RuntimeClass", &name));
        }
        if specs.iter().any(|spec| spec["template"]["spec"]["priorityClassName"] == name) {
            objects.push(self.object("scheduling.k8s.io/v1", "PriorityClass", &name));
        }
        if in_a_pod("volumes")
            || specs.iter().any(|spec| spec.get("volumeClaimTemplates").is_some())
        {
            objects.push(self.object("storage.k8s.io/v1", "StorageClass", &name));
        }
        if in_a_pod("volumes/0/persistentVolumeClaim") {
            let mut claim = self.namespaced("v1", "PersistentVolumeClaim", &name);
            if self.rng.chance(50) {
                claim["spec"]["volumeName"] = name.as_str().into();
                objects.push(self.volume());
            }
            objects.push(claim);
        }
        // Its defaults for containers could pass what the pod as a whole asks for.
        if self.rng.chance(15) && !in_a_pod("resources") {
            objects.push(self.namespaced("v1", "LimitRange", &name));
        }
        objects
    }

    fn volume(&mut self) -> Value {
        let affinity = self.record("VolumeNodeAffinity", &self.release.schema("PersistentVolume"));
        let name = &self.name;
        json!({
            "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name},
            "spec": {
                "capacity": {"storage": "1Gi"},
                "accessModes": ["ReadWriteOnce"],
                "storageClassName": name,
                "claimRef": {"namespace": name, "name": name},
                "csi": {"driver": "disk.example.com", "volumeHandle": name},
                "nodeAffinity": affinity,
            },
        })
    }
}
