//! The maps of the language and their keys.

use churnlab_catalog::keys::{FLAVOR, MARKET};
use churnlab_catalog::{Advertise, CapacityType};
use churnlab_documents::shape::Shape::{
    self, Count, Duration, Either, Flag, Many, Map, Number, Record as Of, Scalar, Text,
    Word as OneOf,
};
use churnlab_documents::shape::{Key, Record, SCALARS};
use churnlab_documents::word::Word;
use churnlab_plan::taint::A_TAINT;
use churnlab_plan::{A_FAULT, Pick, Provider};

use super::words::*;

const COMPARISON: Shape = Many(&Scalar);
const A_FLAVOR: Shape = Either(&[Text, Of(&FLAVOR)]);

#[rustfmt::skip]
pub(crate) static KARPENTER: Record = Record::new("karpenter", &[&[
    Key("version", Text, "A release such as v1.14.1, or latest (default)."),
    Key("featureGates", Map(&Flag), "Feature gates to turn on or off."),
    Key("settings", SCALARS, "Karpenter's flags, without the dashes."),
]]);

#[rustfmt::skip]
pub(crate) static KUBERNETES: Record = Record::new("kubernetes", &[&[
    Key("version", Text, "A release such as 1.34 or 1.34.3."),
    Key("kindConfig", Text, "A shipped configuration for the kind back end."),
    Key("admission", Many(&OneOf(AdmissionPlugin::words)), "Admission plugins to turn on, beside the default ones."),
    Key("defaultSpreads", Many(&Of(&DEFAULT_SPREAD)), "The scheduler's spread constraints for a pod that has none."),
]]);

#[rustfmt::skip]
pub(crate) static DEFAULT_SPREAD: Record = Record::new("default spread", &[&[
    Key("topologyKey", Text, "The label of Nodes to spread over."),
    Key("maxSkew", Count, "How uneven the spread may be."),
    Key("whenUnsatisfiable", OneOf(Strictness::words), "Whether a pod waits rather than add to the skew."),
]]);

#[rustfmt::skip]
pub(crate) static CLOUD: Record = Record::new("cloud", &[&[
    Key("provider", OneOf(Provider::names), "Whose provider code runs: the lab's own (default), upstream's kwok provider, or the AWS provider."),
    Key("patches", Many(&OneOf(Provider::all_patches)), "Fixes to add to upstream-kwok."),
    Key("catalog", Text, "A built-in catalog, or a file."),
    Key("flavors", Many(&A_FLAVOR), "Names, globs or whole flavors. Default: all of the catalog."),
    Key("pools", Map(&Many(&A_FLAVOR)), "Flavors that replace these for one NodePool."),
    Key("zoneIds", Map(&Text), "The topology.k8s.aws/zone-id of each zone."),
    Key("prices", Text, "A file of on-demand prices, which replace the catalog's."),
    Key("spotPrices", Text, "A file of spot prices, which replace the estimates."),
    Key("advertise", OneOf(Advertise::words), "What Karpenter is told of each flavor. Default: listed."),
    Key("vmMemoryOverheadPercent", Number, "The share of an AWS flavor's memory that `advertise: listed` leaves out."),
    Key("pick", OneOf(Pick::words), "Which compatible offering a launch takes. Default: cheapest."),
    Key("boot", Duration, "From launch until the Node exists. Default: 30s."),
    Key("bootJitter", Duration, "A seeded share of this is added to each boot."),
    Key("ready", Duration, "From then until it is Ready. Default: 2s."),
    Key("quota", SCALARS, "The most true capacity that the account may hold."),
    Key("idempotent", Flag, "A second launch for a claim returns the first instance. Default: true."),
    Key("interruptEvery", Duration, "The seeded mean time for which each spot instance runs until it is interrupted. Default: never."),
    Key("nodeFee", Number, "An hourly cost of each node, which Karpenter does not see."),
    Key("commitment", Of(&COMMITMENT), "An `hourly` sum that is paid whatever runs, and buys on-demand use at a `discount`."),
    Key("faults", Many(&A_FAULT), "Faults armed before time zero."),
], MARKET]);

#[rustfmt::skip]
pub(crate) static COMMITMENT: Record = Record::new("commitment", &[&[
    Key("hourly", Number, "What is paid each hour."),
    Key("discount", Either(&[Number, Text]), "The share off list prices, such as 0.25 or 25%."),
]]);

#[rustfmt::skip]
pub(crate) static NODE: Record = Record::new("node", &[&[
    Key("name", Text, "The Node's name."),
    Key("flavor", A_FLAVOR, "A name, or a whole flavor."),
    Key("labels", SCALARS, "Added to the flavor's."),
    Key("taints", Many(&A_TAINT), "Each as key=value:Effect, or a map."),
]]);

#[rustfmt::skip]
pub(crate) static STARTING_NODE: Record = Record::new("starting-node", &[&[
    Key("pool", Text, "A NodePool in setup."),
    Key("flavor", Text, "An offered flavor."),
    Key("zone", Text, "Default: any."),
    Key("capacityType", OneOf(CapacityType::words), "Default: any."),
    Key("labels", Map(&Text), "Its values of labels of your own that the pool's requirements leave open."),
    Key("pods", Map(&Count), "How many pods of each setup workload start on it, by Kind/name."),
    Key("count", Count, "How many such nodes. Default: 1."),
    Key("age", Duration, "How much of the pool's expireAfter has passed. Default: 0s."),
    Key("doNotDisrupt", Flag, "It has the annotation karpenter.sh/do-not-disrupt."),
    Key("cordoned", Flag, "It takes no further pods."),
]]);

#[rustfmt::skip]
pub(crate) static PODS: Record = Record::new("pods", &[&[
    Key("rules", Many(&Of(&POD_RULE)), "Exceptions. The first that matches a pod wins."),
], BEHAVIOUR]);

#[rustfmt::skip]
pub(crate) static POD_RULE: Record = Record::new("pod-rule", &[&[
    Key("of", Text, "The pod or its workload, as Kind/name. The name may end in *."),
    Key("labels", SCALARS, "Labels that the pod carries."),
], BEHAVIOUR]);

#[rustfmt::skip]
static BEHAVIOUR: &[Key] = &[
    Key("startup", Duration, "From bound to Running. Default: 2s."),
    Key("ready", Duration, "From Running to Ready. Default: the delay of its probes."),
    Key("run", Text, "From Running to finished, or forever (default). Only for pods that may finish."),
    Key("fails", Flag, "It fails in the end, and restarts if its policy is OnFailure."),
    Key("shutdown", Duration, "From deletion to gone, within the grace period. Default: 0s."),
];

#[rustfmt::skip]
pub(crate) static SELECTION: &[Key] = &[
    Key("of", Text, "Kind, Kind/name or Kind/namespace/name. The name may end in *."),
    Key("labels", SCALARS, "Labels that the objects carry."),
];

pub(crate) static CONDITIONS: Record = Record::new("conditions", &[SUBJECTS]).with_metrics();

#[rustfmt::skip]
pub(crate) static SUBJECTS: &[Key] = &[
    Key("symptom", OneOf(Presence::words), "Whether the symptom shows."),
    Key("objects", Many(&Either(&[Text, Of(&OBJECTS)])), "Counts live objects."),
    Key("events", Many(&Either(&[Text, Of(&EVENTS)])), "Counts Events. Text alone is a reason."),
    Key("finding", Many(&Either(&[A_FINDING, Of(&FINDING)])), "Counts findings. Text alone is a kind."),
    Key("log", Many(&Either(&[Text, Of(&LOG)])), "Counts lines of Karpenter's log. Text alone is a pattern."),
    Key("prometheus", Many(&Of(&PROMETHEUS)), "Sums one of Karpenter's own metrics."),
];

#[rustfmt::skip]
static COUNTED: &[Key] = &[
    Key("count", COMPARISON, "Default: at least 1."),
];

#[rustfmt::skip]
pub(crate) static OBJECTS: Record = Record::new("objects", &[&[
    Key("where", Map(&COMPARISON), "Comparisons by field, such as status.conditions[type=Ready].status."),
], SELECTION, COUNTED]);

#[rustfmt::skip]
pub(crate) static EVENTS: Record = Record::new("events", &[&[
    Key("reason", Text, "The Event's reason."),
    Key("kind", Text, "The kind of object that it is about."),
    Key("message", Text, "A regular expression."),
], COUNTED]);

const A_FINDING: Shape = OneOf(churnlab_plan::FindingKind::names);

#[rustfmt::skip]
pub(crate) static FINDING: Record = Record::new("finding", &[&[
    Key("kind", Many(&A_FINDING), "The finding's kind, or several that all count."),
    Key("cause", Text, "The way in which it breaks a promise."),
    Key("message", Text, "A regular expression."),
], COUNTED]);

#[rustfmt::skip]
pub(crate) static LOG: Record = Record::new("log", &[&[
    Key("matches", Text, "A regular expression."),
], COUNTED]);

#[rustfmt::skip]
pub(crate) static PROMETHEUS: Record = Record::new("prometheus", &[&[
    Key("name", Text, "The metric."),
    Key("labels", SCALARS, "Only samples with these labels."),
    Key("value", COMPARISON, "What their sum must be."),
]]);
