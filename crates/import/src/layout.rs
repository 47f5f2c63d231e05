//! Karpenter's nodes at time zero, and which pods sit on them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;
use std::time::Duration;

use churnlab_catalog::{Flavor, Offering};
use churnlab_documents::limits;
use churnlab_explore::predict::Model;
use churnlab_k8s::karpenter::{ClaimSpec, NodePool, Requirement, typed};
use churnlab_k8s::labels::{
    AWS_NODE_CLASS, AWS_ZONE_ID, CAPACITY_TYPE, FLAVOR, INITIALIZED, Labels, POOL, ZONE,
};
use churnlab_k8s::{Resources, amount, format_duration};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::dump::Dump;
use crate::fleet::Launchable;
use crate::json::{items, put};
use crate::notes::Notes;
use crate::object::{Id, Object};
use crate::workloads::{Workload, Workloads};

/// For a Node that names no zone.
static NO_OFFERING: LazyLock<Offering> = LazyLock::new(Offering::default);

/// A Node of Karpenter's, with what the lab will launch in its place.
struct Starter<'a> {
    node: &'a Object,
    pool_name: &'a str,
    pool: &'a NodePool,
    flavor: &'a Flavor,
    /// Those of its labels that Karpenter picked from the pool's requirements.
    chosen: Labels,
    residents: Vec<Resident<'a>>,
}

#[derive(Clone, Copy)]
struct Resident<'a> {
    id: &'a Id,
    workload: &'a Workload<'a>,
    pod: &'a str,
}

/// The nodes that hold a workload's pod, and all of a static pool's.
pub(crate) fn written(
    dump: &Dump,
    workloads: &Workloads<'_>,
    model: &Model<'_>,
    notes: &mut Notes,
) -> Vec<Value> {
    let (launchable, requests, mut residents) =
        (model.launchable(), model.requests(), residents(workloads));
    let mut starters = Vec::new();
    for node in dump.all("Node").filter(|node| node.label(POOL).is_some()) {
        let residents = residents.remove(node.name()).unwrap_or_default();
        match Starter::of(node, dump, &launchable) {
            starter
                if residents.is_empty()
                    && !starter.as_ref().is_some_and(|it| it.pool.is_static()) =>
            {
                notes.about("These nodes hold no workload, and are left out", node.name());
            }
            Some(mut starter) if starters.len() < limits::STARTING_NODES => {
                let room = model.room(starter.pool_name, &starter.flavor.name);
                starter.seat(residents, room.cloned().unwrap_or_default(), &requests, notes);
                starter.note_lost_taints(notes);
                starters.push(starter);
            }
            _ => notes.about(
                "These nodes are drifted or over the limit, so their pods start pending",
                node.name(),
            ),
        }
    }
    unseat_out_of_turn(&mut starters, notes);
    // A node expires by the age of its claim.
    let claims = dump.all("NodeClaim").filter_map(|it| Some((it.facts.node.as_deref()?, it)));
    let claimed: BTreeMap<_, _> = claims.collect();
    let claim_of = |it: &Starter<'_>| claimed.get(it.node.name()).copied();
    let has_age = |it: &Starter<'_>| {
        claim_of(it).into_iter().chain([it.node]).any(|it| it.facts.created.is_some())
    };
    if let Some(newest) = dump.newest.filter(|_| starters.iter().any(has_age)) {
        let moment = if dump.anonymizer.is_some() { String::new() } else { format!(", {newest}") };
        notes
            .say(format!("The ages of nodes count from the newest timestamp in the input{moment}"));
    }
    starters.iter().map(|it| it.written(it.age(claim_of(it), dump.newest, notes))).collect()
}

fn age(born: Option<Timestamp>, now: Option<Timestamp>) -> Option<Duration> {
    let seconds = u64::try_from(now?.duration_since(born?).as_secs()).ok()?;
    (seconds > 0).then_some(Duration::from_secs(seconds))
}

/// By the name of their node.
fn residents<'a>(workloads: &'a Workloads<'a>) -> BTreeMap<&'a str, Vec<Resident<'a>>> {
    let mut all: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (id, workload) in &workloads.all {
        let placed =
            workload.placed.iter().map(|(pod, node)| (*node, Resident { id, workload, pod }));
        // In mid-rollout there are more pods than the workload will make.
        let made = placed.filter(|(_, it)| !workload.has_own_volumes || it.turn().is_some());
        for (node, resident) in made.take(workload.replicas() as usize) {
            all.entry(node).or_default().push(resident);
        }
    }
    all
}

/// A StatefulSet makes a replica only once those before it run, and the layout would wait for ever for one that it does not place.
fn unseat_out_of_turn(starters: &mut [Starter<'_>], notes: &mut Notes) {
    let seated =
        starters.iter().flat_map(|it| &it.residents).filter_map(|it| Some((it.id, it.turn()?)));
    let seated: BTreeSet<_> = seated.collect();
    for starter in starters {
        starter.residents.retain(|it| {
            let is_ordered = it.workload.object.spec()["podManagementPolicy"] != "Parallel";
            let is_due = !is_ordered
                || (0..it.turn().unwrap_or(0)).all(|turn| seated.contains(&(it.id, turn)));
            if !is_due {
                notes.about(
                    "The scheduler places some replicas of these, by their volumes' zones",
                    it.id,
                );
            }
            is_due
        });
    }
}

impl Resident<'_> {
    /// Its place among the replicas, if it has volumes of its own and its StatefulSet will make it.
    fn turn(&self) -> Option<u64> {
        let first = self.workload.object.spec()["ordinals"]["start"].as_u64().unwrap_or(0);
        let ordinal =
            self.pod.strip_prefix(&self.id.name)?.strip_prefix('-')?.parse::<u64>().ok()?;
        ordinal
            .checked_sub(first)
            .filter(|turn| self.workload.has_own_volumes && *turn < self.workload.replicas())
    }
}

impl<'a> Starter<'a> {
    fn of(node: &'a Object, dump: &'a Dump, launchable: &Launchable<'a>) -> Option<Self> {
        let (pool_name, pool) = dump.pools.get_key_value(node.label(POOL)?)?;
        let flavor = launchable
            .get(pool_name.as_str())?
            .iter()
            .find(|it| node.flavor() == Some(&it.name))?;
        // Its class may have lost the subnet of its zone.
        let zone = node.label(ZONE);
        flavor.offerings.iter().find(|offering| zone.is_none_or(|zone| zone == offering.zone))?;
        let labels = node.labels();
        let mut chosen = churnlab_plan::chosen_labels(pool, flavor, &labels);
        chosen.retain(|key, value| labels.get(key) == Some(value));
        Some(Self { node, pool_name, pool, flavor, chosen, residents: Vec::new() })
    }

    /// The layout binds pods past the scheduler, and the kubelet would refuse one that does not belong.
    fn seat(
        &mut self,
        residents: Vec<Resident<'a>>,
        mut room: Resources,
        requests: &BTreeMap<&str, &Resources>,
        notes: &mut Notes,
    ) {
        for resident in residents {
            let asked =
                requests.get(resident.id.to_string().as_str()).copied().into_iter().flatten();
            let left = Vec::from_iter(
                asked.map(|(name, size)| (name.clone(), amount(&room, name) - *size)),
            );
            if let Some(key) = self.lost_label(resident.workload) {
                notes.about("A node cannot be given its value of these labels, so pods that select by them start pending", key);
            } else if left.iter().any(|(_, left)| left.millis() < 0) {
                notes.about("Some pods of these do not fit their node beside all of its DaemonSets, and start pending", resident.id);
            } else {
                room.extend(left);
                self.residents.push(resident);
            }
        }
    }

    /// The new node has only the taints that its pool gives it, and that of a cordon.
    fn note_lost_taints(&self, notes: &mut Notes) {
        let is_given = |taint: &Value| {
            taint["key"] == "node.kubernetes.io/unschedulable"
                || self.pool.spec.template.spec.taints.iter().any(|it| taint["key"] == it.key)
        };
        if !items(&self.node.spec()["taints"]).iter().all(is_given) {
            notes.about("These nodes start without a taint that was put on them", self.node.name());
        }
    }

    /// Its claim keeps the `expireAfter` that the pool had then, so it is given the age that leaves it as long.
    fn age(
        &self,
        claim: Option<&Object>,
        newest: Option<Timestamp>,
        notes: &mut Notes,
    ) -> Option<Duration> {
        let age = age(claim.and_then(|it| it.facts.created).or(self.node.facts.created), newest);
        let spec = claim.and_then(|it| typed::<ClaimSpec>(it.spec()).ok());
        let usual = self.pool.spec.template.spec.lifetime_or_default();
        let Some(own) = spec.filter(|it| it.expire_after.is_some() && it.lifetime() != usual)
        else {
            return age;
        };
        notes.about("These nodes have another `expireAfter` than their pool, which drifts them. They start undrifted, and expire as nearly on time as the pool allows", self.node.name());
        usual?
            .checked_sub(own.lifetime()?.saturating_sub(age.unwrap_or_default()))
            .filter(|it| !it.is_zero())
    }

    fn written(&self, age: Option<Duration>) -> Value {
        let mut pods: BTreeMap<String, u32> = BTreeMap::new();
        for Resident { id, workload, pod } in &self.residents {
            let own = workload.has_own_volumes.then(|| Id::new("Pod", &id.namespace, pod));
            *pods.entry(own.as_ref().unwrap_or(id).to_string()).or_default() += 1;
        }
        let mut written = json!({"pool": self.pool_name, "flavor": self.flavor.name});
        put(&mut written, "zone", json!(self.node.label(ZONE)));
        written["capacityType"] = self.capacity_type().into();
        put(&mut written, "labels", json!(self.chosen));
        put(&mut written, "age", json!(age.map(format_duration)));
        put(&mut written, "doNotDisrupt", json!(self.node.facts.is_protected.then_some(true)));
        put(
            &mut written,
            "cordoned",
            json!((self.node.spec()["unschedulable"] == true).then_some(true)),
        );
        put(&mut written, "pods", json!(pods));
        written
    }

    fn capacity_type(&self) -> &str {
        let is_offered =
            |it: &&str| self.flavor.offerings.iter().any(|offering| offering.capacity_type == *it);
        self.node.label(CAPACITY_TYPE).filter(is_offered).unwrap_or("on-demand")
    }

    /// One that the workload selects by, and that the new node may not share with the real one.
    fn lost_label<'w>(&self, workload: &'w Workload<'_>) -> Option<&'w String> {
        let mut selected = workload.node_keys.selected.iter();
        selected.find(|key| self.node.label(key).is_some_and(|real| self.label(key) != Some(real)))
    }

    /// What the new node is sure to have.
    fn label(&self, key: &str) -> Option<&str> {
        let only_value = |rule: &'a Requirement| match &rule.values[..] {
            [value] if rule.key == key && rule.operator == "In" => Some(value.as_str()),
            _ => None,
        };
        let mut offerings = self.flavor.offerings.iter();
        let offering = offerings.find(|it| {
            Some(it.zone.as_str()) == self.node.label(ZONE)
                && it.capacity_type == self.capacity_type()
        });
        match key {
            POOL | FLAVOR | ZONE | AWS_ZONE_ID | INITIALIZED | "karpenter.sh/registered" => {
                self.node.label(key)
            }
            CAPACITY_TYPE => Some(self.capacity_type()),
            AWS_NODE_CLASS => self.pool.spec.template.spec.node_class(),
            _ => (self.flavor.node_label(offering.unwrap_or(&NO_OFFERING), key))
                .or(self.pool.spec.template.metadata.labels.get(key).map(String::as_str))
                .or(self.chosen.get(key).map(String::as_str))
                .or_else(|| self.pool.requirements().iter().find_map(only_value)),
        }
    }
}
