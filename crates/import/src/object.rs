//! One object of a dump: the manifest that may be written, and the facts that only the import reads.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use churnlab_catalog::Figures;
use churnlab_fields::Untested;
use churnlab_k8s::autoscaler::{Level, levels};
use churnlab_k8s::karpenter::DO_NOT_DISRUPT;
use churnlab_k8s::kinds::{count_keys, pod_path};
use churnlab_k8s::labels::{FLAVOR, Labels, ZONE, standard_label};
use churnlab_k8s::{Millibytes, Quantity};
use jiff::Timestamp;
use serde_json::Value;

use crate::json::{entries, items, resources, spelled, text};
use crate::slim::CONTAINER_LISTS;
use crate::timestamps::time;

/// What identifies an object. The namespace is empty where the kind has none.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Id {
    pub(crate) kind: String,
    pub(crate) namespace: String,
    pub(crate) name: String,
}

#[derive(Debug, Clone)]
pub(crate) struct Object {
    pub(crate) manifest: Value,
    pub(crate) facts: Facts,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Facts {
    pub(crate) created: Option<Timestamp>,
    /// The kind and name of its controller.
    pub(crate) owner: Option<(String, String)>,
    /// Of a pod or a NodeClaim.
    pub(crate) node: Option<String>,
    pub(crate) priority: Option<i64>,
    /// Of a Node or a NodeClaim, once it reports both CPU and memory.
    pub(crate) figures: Option<Figures>,
    pub(crate) launched: Option<Timestamp>,
    pub(crate) ready: Option<Timestamp>,
    /// Of a volume, a storage class, or the subnets of a node class.
    pub(crate) zones: BTreeSet<String>,
    /// Of the subnets of a node class, by zone.
    pub(crate) zone_ids: Labels,
    /// A volume is tied to something other than a zone or a region.
    pub(crate) has_other_affinity: bool,
    /// Of a CSINode: the lowest of its drivers'.
    pub(crate) attach_limit: Option<u32>,
    /// The fields that were dropped though they may matter, by path.
    pub(crate) untested: BTreeMap<String, Untested>,
    /// It has Karpenter's `do-not-disrupt` annotation.
    pub(crate) is_protected: bool,
    /// Of a NodeClaim that is not on its way out: the first stage of its launch that it has not reached.
    pub(crate) awaits: Option<&'static str>,
    /// A pod on Fargate, or the Node that stands for it.
    pub(crate) is_serverless: bool,
    /// An autoscaler that has a status last measured these, over so many replicas.
    pub(crate) readings: Option<(Vec<Level>, u64)>,
}

impl Id {
    pub(crate) fn new(kind: &str, namespace: &str, name: &str) -> Self {
        Self { kind: kind.to_owned(), namespace: namespace.to_owned(), name: name.to_owned() }
    }
}

impl Display for Id {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{}/{}", self.kind, self.name),
            namespace => write!(f, "{}/{namespace}/{}", self.kind, self.name),
        }
    }
}

impl Object {
    pub(crate) fn id(&self) -> Id {
        Id::new(self.kind(), self.namespace(), self.name())
    }

    pub(crate) fn kind(&self) -> &str {
        text(&self.manifest["kind"])
    }

    fn namespace(&self) -> &str {
        text(&self.manifest["metadata"]["namespace"])
    }

    pub(crate) fn name(&self) -> &str {
        text(&self.manifest["metadata"]["name"])
    }

    pub(crate) fn owner(&self) -> Option<Id> {
        self.facts.owner.as_ref().map(|(kind, name)| Id::new(kind, self.namespace(), name))
    }

    pub(crate) fn label(&self, key: &str) -> Option<&str> {
        self.manifest["metadata"]["labels"][key].as_str()
    }

    pub(crate) fn labels(&self) -> Labels {
        let labels = entries(&self.manifest["metadata"]["labels"]);
        labels.map(|(key, value)| (key.clone(), spelled(value))).collect()
    }

    /// Of a Node or a NodeClaim.
    pub(crate) fn flavor(&self) -> Option<&str> {
        self.label(FLAVOR).or(self.label("beta.kubernetes.io/instance-type"))
    }

    pub(crate) fn spec(&self) -> &Value {
        &self.manifest["spec"]
    }

    pub(crate) fn pod_spec(&self) -> Option<&Value> {
        self.manifest.pointer(pod_path(self.kind())?)?.get("spec")
    }

    pub(crate) fn pod_spec_mut(&mut self) -> Option<&mut Value> {
        self.manifest.pointer_mut(pod_path(self.kind())?)?.get_mut("spec")
    }
}

impl Facts {
    /// `written` is the object as it was dumped.
    pub(crate) fn of(written: &Value) -> Self {
        let (metadata, spec, status) = (&written["metadata"], &written["spec"], &written["status"]);
        let owners = items(&metadata["ownerReferences"]);
        // Some operators do not mark themselves as the controller.
        let owner = owners.iter().find(|it| it["controller"] == true).or(owners.first());
        let node = spec["nodeName"].as_str().or(status["nodeName"].as_str());
        let since = |name| time(&true_condition(written, name)?["lastTransitionTime"]);
        let limits = items(&spec["drivers"]).iter().map(|it| &it["allocatable"]["count"]);
        Self {
            created: time(&metadata["creationTimestamp"]),
            owner: owner.map(|it| (spelled(&it["kind"]), spelled(&it["name"]))),
            node: node.filter(|name| !name.is_empty()).map(str::to_owned),
            priority: spec["priority"].as_i64(),
            figures: figures(status),
            launched: since("Launched"),
            ready: since("Ready"),
            zones: zones(written),
            zone_ids: items(&status["subnets"]).iter().filter_map(zone_id).collect(),
            has_other_affinity: volume_rules(written)
                .any(|it| !is_zonal(it) && !text(&it["key"]).ends_with("/region")),
            attach_limit: limits.filter_map(|count| spelled(count).parse().ok()).min(),
            untested: churnlab_fields::untested(written),
            is_protected: metadata["annotations"][DO_NOT_DISRUPT] == "true",
            awaits: ["Launched", "Registered", "Initialized"].into_iter().find(|stage| {
                let is_unmet = |it: &Value| it["type"] == *stage && it["status"] != "True";
                metadata["deletionTimestamp"].is_null()
                    && items(&status["conditions"]).iter().any(is_unmet)
            }),
            readings: status["currentReplicas"]
                .as_u64()
                .or(status["desiredReplicas"].as_u64().map(|_| 0))
                .map(|replicas| {
                    (
                        levels(&status["currentMetrics"], "current")
                            .into_iter()
                            .flatten()
                            .collect(),
                        replicas,
                    )
                }),
            is_serverless: spec["schedulerName"] == "fargate-scheduler"
                || metadata["labels"]["eks.amazonaws.com/compute-type"] == "fargate",
        }
    }
}

/// Finished, on its way out, or one of a Helm chart's tests, so that it will need no node.
pub(crate) fn is_over(written: &Value) -> bool {
    let (metadata, phase) = (&written["metadata"], text(&written["status"]["phase"]));
    match text(&written["kind"]) {
        // These still show what a flavor is like.
        "Node" | "NodeClaim" => false,
        _ if !metadata["deletionTimestamp"].is_null() => true,
        _ if text(&metadata["annotations"]["helm.sh/hook"]).starts_with("test") => true,
        "Pod" => ["Succeeded", "Failed"].contains(&phase),
        "Job" => ["Complete", "Failed"].iter().any(|end| true_condition(written, end).is_some()),
        _ => false,
    }
}

/// The field and the fault of a count, a node's size or a container's. The rest is checked when the scenario is loaded.
pub(crate) fn bad_figure(written: &Value) -> Option<(String, String)> {
    let count = count_keys(text(&written["kind"])).iter().find_map(|key| {
        let count = written["spec"].get(key).filter(|it| !it.is_null() && !it.is_u64())?;
        Some((format!("spec.{key}"), format!("{count} is no count")))
    });
    let of_node = |list| bad_amount(&format!("status.{list}"), &written["status"][list]);
    let of_containers = || {
        let spec = &written.pointer(pod_path(text(&written["kind"]))?)?["spec"];
        CONTAINER_LISTS.iter().flat_map(|list| items(&spec[list])).find_map(|container| {
            let bad =
                |list| bad_amount(&format!("resources.{list}"), &container["resources"][list]);
            let slip = || {
                let memory = text(&container["resources"]["requests"]["memory"]);
                // A cluster that has taken it rounds it up.
                let slip = Millibytes::find("memory", memory)
                    .filter(|_| written["metadata"]["uid"].is_null())?;
                Some(("resources.requests.memory".to_owned(), format!("{slip}; {}", slip.advice())))
            };
            bad("requests").or_else(|| bad("limits")).or_else(slip)
        })
    };
    count.or_else(|| of_node("capacity")).or_else(|| of_node("allocatable")).or_else(of_containers)
}

fn bad_amount(field: &str, list: &Value) -> Option<(String, String)> {
    entries(list).filter(|(_, amount)| !amount.is_null()).find_map(|(name, amount)| {
        let error = spelled(amount).trim().parse::<Quantity>().err()?;
        Some((format!("{field}.{name}"), error.to_string()))
    })
}

fn true_condition<'a>(written: &'a Value, name: &str) -> Option<&'a Value> {
    let mut conditions = items(&written["status"]["conditions"]).iter();
    conditions.find(|it| it["type"] == name && it["status"] == "True")
}

fn figures(status: &Value) -> Option<Figures> {
    let (mut capacity, mut allocatable) =
        (resources(&status["capacity"]), resources(&status["allocatable"]));
    // Older kubelets report how many volumes a node can attach, which no pod requests.
    for list in [&mut capacity, &mut allocatable] {
        list.retain(|name, _| !name.starts_with("attachable-volumes-"));
    }
    // Some providers report a capacity below the allocatable, which no flavor can have.
    for (name, amount) in &allocatable {
        let most = capacity.entry(name.clone()).or_default();
        *most = (*most).max(*amount);
    }
    for (name, amount) in &capacity {
        let is_zero = status["allocatable"].get(name).is_some();
        allocatable.entry(name.clone()).or_insert(if is_zero {
            Default::default()
        } else {
            *amount
        });
    }
    (capacity.contains_key("cpu") && capacity.contains_key("memory"))
        .then_some(Figures { capacity, allocatable })
}

/// Where a volume is, or where a storage class may make one.
fn volume_rules(written: &Value) -> impl Iterator<Item = &Value> {
    let terms = items(&written["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"]).iter();
    let topologies = items(&written["allowedTopologies"]).iter();
    (terms.flat_map(|term| items(&term["matchExpressions"])))
        .chain(topologies.flat_map(|term| items(&term["matchLabelExpressions"])))
}

/// Each storage driver has a zone label of its own.
fn is_zonal(rule: &Value) -> bool {
    text(&rule["key"]).ends_with("/zone") && ["In", ""].contains(&text(&rule["operator"]))
}

fn zones(written: &Value) -> BTreeSet<String> {
    let ruled = volume_rules(written).filter(|it| is_zonal(it)).flat_map(|it| items(&it["values"]));
    let labels =
        entries(&written["metadata"]["labels"]).filter(|_| written["kind"] == "PersistentVolume");
    let labelled = labels.filter(|(key, _)| standard_label(key) == ZONE).map(|(_, zone)| zone);
    let of_subnets = items(&written["status"]["subnets"]).iter().map(|subnet| &subnet["zone"]);
    ruled.chain(labelled).chain(of_subnets).map(spelled).filter(|zone| !zone.is_empty()).collect()
}

fn zone_id(subnet: &Value) -> Option<(String, String)> {
    Some((subnet["zone"].as_str()?.to_owned(), subnet["zoneID"].as_str()?.to_owned()))
}
