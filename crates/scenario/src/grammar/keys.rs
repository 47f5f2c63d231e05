//! The maps of the language and their keys.

use super::Shape::{
    Count, Duration, Either, Flag, Many, Map, Number, Object, Record as Of, Scalar, Text,
    Word as OneOf,
};
use super::words::*;
use super::{Key, Record, Shape};
use crate::catalog::{Advertise, Reserve};
use crate::{Pick, PinBy, PinRule, Provider};

const SCALARS: Shape = Map(&Scalar);
const NAMES: Shape = Many(&Text);
const COMPARISON: Shape = Many(&Scalar);
const MANIFESTS: Shape = Many(&Either(&[Text, Object]));
const A_FLAVOR: Shape = Either(&[Text, Of(&FLAVOR)]);
const A_TAINT: Shape = Either(&[Text, Of(&TAINT)]);
const A_FAULT: Shape = Either(&[OneOf(FaultType::words), Of(&FAULT)]);

#[rustfmt::skip]
pub(crate) static SCENARIO: Record = Record::new("scenario", &[&[
    Key("apiVersion", OneOf(ApiVersion::words), "The version of this language."),
    Key("kind", OneOf(ScenarioKind::words), "Tells a scenario from a manifest."),
    Key("name", Text, "Names the scenario and its results folder."),
    Key("summary", Text, "What it shows, in a sentence or two."),
    Key("links", NAMES, "Bug reports and pull requests."),
    Key("variants", Many(&Of(&VARIANT)), "Named overrides. Each runs on a fresh cluster."),
    Key("matrix", Map(&Many(&Of(&VARIANT))), "Axes of overrides, multiplied into variants."),
    Key("cells", Map(&Of(&CELL)), "More overrides for the multiplied variants that a name or glob matches."),
], OVERRIDES]);

#[rustfmt::skip]
pub(crate) static VARIANT: Record = Record::new("variant", &[&[
    Key("name", Text, "Names the variant and its results folder."),
], OVERRIDES]);

pub(crate) static CELL: Record = Record::new("cell", &[OVERRIDES]);

#[rustfmt::skip]
static OVERRIDES: &[Key] = &[
    Key("description", Text, "What the variant changes. For a cure, the change to make in the real cluster."),
    Key("karpenter", Of(&KARPENTER), "Which Karpenter runs, and how."),
    Key("kubernetes", Of(&KUBERNETES), "Which Kubernetes runs."),
    Key("cloud", Of(&CLOUD), "The machines on offer, and how launches go."),
    Key("nodes", Many(&Of(&NODE)), "Nodes that Karpenter does not own."),
    Key("layout", Many(&Of(&STARTING_NODE)), "Nodes that Karpenter owns at time zero."),
    Key("pods", Of(&PODS), "How pods behave."),
    Key("vars", SCALARS, "Values for ${NAME}."),
    Key("seed", Count, "Seeds random arrivals, fault probabilities and boot jitter."),
    Key("start", Text, "When the run begins, in UTC: 10:00, Tue 10:00 or 2026-03-03 10:00. Default: Wed 12:00."),
    Key("setup", MANIFESTS, "Manifests in place before time zero. A variant's are appended."),
    Key("steps", Many(&Of(&STEP)), "The timeline."),
    Key("symptom", Many(&Of(&CONDITIONS)), "Conditions that together define the bug."),
    Key("expect", Many(&Of(&CONDITIONS)), "Checked at the end. A variant's are added."),
    Key("unknowns", NAMES, "What the scenario had to guess. Results name each, and `check` gives no all-clear."),
    Key("patch", Map(&Object), "Edits to manifests, by Kind/name."),
    Key("omit", NAMES, "Manifests to leave out, as Kind/name."),
];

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
]]);

#[rustfmt::skip]
pub(crate) static CLOUD: Record = Record::new("cloud", &[&[
    Key("provider", OneOf(Provider::words), "Whose provider code runs. Default: lab."),
    Key("patches", Many(&OneOf(ProviderPatch::words)), "Fixes to add to upstream-kwok."),
    Key("catalog", Text, "A built-in catalog, or a file."),
    Key("flavors", Many(&A_FLAVOR), "Names, globs or whole flavors. Default: all of the catalog."),
    Key("pools", Map(&Many(&A_FLAVOR)), "Flavors that replace these for one NodePool."),
    Key("zoneIds", Map(&Text), "The topology.k8s.aws/zone-id of each zone."),
    Key("spotPrices", Text, "A file of spot prices, which replace the estimates."),
    Key("advertise", OneOf(Advertise::words), "What Karpenter is told of each flavor. Default: listed."),
    Key("vmMemoryOverheadPercent", Number, "The share of an AWS flavor's memory that `advertise: listed` leaves out."),
    Key("pick", OneOf(Pick::words), "Which compatible offering a launch takes. Default: cheapest."),
    Key("boot", Duration, "From launch until the Node exists. Default: 30s."),
    Key("bootJitter", Duration, "A seeded share of this is added to each boot."),
    Key("ready", Duration, "From then until it is Ready. Default: 2s."),
    Key("quota", SCALARS, "The most true capacity that the account may hold."),
    Key("idempotent", Flag, "A second launch for a claim returns the first instance. Default: true."),
    Key("faults", Many(&A_FAULT), "Faults armed before time zero."),
], MARKET]);

#[rustfmt::skip]
static MARKET: &[Key] = &[
    Key("currency", Text, "What prices are in, such as USD."),
    Key("zones", NAMES, "The zones of flavors that name none. Default: the catalog's, or zone-a."),
    Key("spotDiscount", Either(&[Number, Text]), "Estimates spot prices at this share below on demand, such as 0.6 or 60%."),
    Key("wellKnownLabels", NAMES, "Labels that only a flavor can give a Node, even if none on offer has them."),
];

#[rustfmt::skip]
pub(crate) static CATALOG: Record = Record::new("catalog", &[&[
    Key("apiVersion", OneOf(ApiVersion::words), "The version of this language."),
    Key("kind", OneOf(CatalogKind::words), "Tells a catalog from a scenario."),
    Key("summary", Text, "Where the figures and prices come from, and when."),
    Key("extends", Text, "A built-in catalog whose flavors and terms it has too."),
    Key("without", NAMES, "Names or globs of that catalog's flavors to leave out."),
    Key("defaults", Of(&FLAVOR), "Every flavor is merged over this."),
    Key("flavors", Many(&Of(&FLAVOR)), "The machines on offer."),
], MARKET]);

#[rustfmt::skip]
pub(crate) static FLAVOR: Record = Record::new("flavor", &[&[
    Key("name", Text, "The instance type."),
    Key("from", Text, "A flavor of the catalog to merge this over, or a glob for several."),
    Key("price", Number, "Per hour, on demand."),
    Key("spotPrice", Number, "Per hour. Adds a spot offering in each zone."),
    Key("soldAsSpot", Flag, "The cloud's spotDiscount and spotPrices add spot offerings to it. Default: true."),
    Key("zones", NAMES, "Where it is offered."),
    Key("offerings", Many(&Of(&OFFERING)), "Every offering, in place of zones and spotPrice."),
    Key("capacity", SCALARS, "What the Node reports. Default: 110 pods."),
    Key("allocatable", SCALARS, "What the Node offers to pods. Default: its capacity."),
    Key("reserve", OneOf(Reserve::words), "Derives allocatable by a cloud's published rule."),
    Key("advertised", Of(&FIGURES), "What Karpenter is told. Default: the actual figures."),
    Key("nominal", Of(&NOMINAL), "Its size as sold."),
    Key("arch", OneOf(Architecture::words), "Default: amd64."),
    Key("labels", SCALARS, "Labels of its Nodes."),
    Key("estimated", Flag, "Its figures were derived, not measured."),
    Key("attachLimit", Count, "The most volumes of one storage driver that a Node can attach. Default: no limit."),
    Key("podAddresses", Either(&[Count, OneOf(AddressLimit::words)]), "How many pods of a Node get an address. Further ones never start. Default: no limit."),
    Key("ec2", Of(&EC2), "What an EC2NodeClass needs to know of it."),
]]);

#[rustfmt::skip]
pub(crate) static EC2: Record = Record::new("ec2", &[&[
    Key("interfaces", Count, "Network interfaces on its first card."),
    Key("addresses", Count, "IPv4 addresses of each interface."),
    Key("instanceStore", Text, "The size of all of its local disks."),
]]);

#[rustfmt::skip]
pub(crate) static OFFERING: Record = Record::new("offering", &[&[
    Key("zone", Text, "Default: each of the cloud's zones, or the first for a reservation."),
    Key("capacityType", OneOf(CapacityType::words), "Default: on-demand."),
    Key("price", Number, "Per hour. Default: the flavor's."),
    Key("count", Count, "How many instances a reserved offering holds."),
    Key("labels", SCALARS, "Labels of the Nodes that it gives."),
    Key("estimated", Flag, "Its price was derived, not quoted."),
]]);

#[rustfmt::skip]
pub(crate) static FIGURES: Record = Record::new("figures", &[&[
    Key("capacity", SCALARS, "The capacity that Karpenter is told."),
    Key("allocatable", SCALARS, "The allocatable that Karpenter is told."),
]]);

#[rustfmt::skip]
pub(crate) static NOMINAL: Record = Record::new("nominal", &[&[
    Key("vcpu", Count, "Processors, as sold."),
    Key("memoryGB", Count, "Memory, as sold."),
]]);

#[rustfmt::skip]
pub(crate) static NODE: Record = Record::new("node", &[&[
    Key("name", Text, "The Node's name."),
    Key("flavor", A_FLAVOR, "A name, or a whole flavor."),
    Key("labels", SCALARS, "Added to the flavor's."),
    Key("taints", Many(&A_TAINT), "Each as key=value:Effect, or a map."),
]]);

#[rustfmt::skip]
pub(crate) static TAINT: Record = Record::new("taint", &[&[
    Key("key", Text, "The taint's key."),
    Key("value", Text, "Its value, if any."),
    Key("effect", OneOf(TaintEffect::words), "Default: NoSchedule."),
]]);

#[rustfmt::skip]
pub(crate) static STARTING_NODE: Record = Record::new("starting-node", &[&[
    Key("pool", Text, "A NodePool in setup."),
    Key("flavor", Text, "An offered flavor."),
    Key("zone", Text, "Default: any."),
    Key("capacityType", OneOf(CapacityType::words), "Default: any."),
    Key("pods", Map(&Count), "How many pods of each setup workload start on it, by Kind/name."),
    Key("count", Count, "How many such nodes. Default: 1."),
    Key("age", Duration, "How much of the pool's expireAfter has passed. Default: 0s."),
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
pub(crate) static STEP: Record = Record::new("step", &[&[
    Key("apply", MANIFESTS, "Creates or updates objects."),
    Key("wait", Duration, "Lets lab time pass."),
    Key("expect", Many(&Of(&CONDITIONS)), "Checks conditions now."),
    Key("scale", Map(&Count), "Sets replicas, by Kind/name."),
    Key("patch", Either(&[Of(&PATCH), Map(&Object)]), "Edits live objects, by Kind/name."),
    Key("delete", Many(&Either(&[Text, Of(&DELETE)])), "Deletes live objects."),
    Key("until", Of(&UNTIL), "Waits until all of the conditions hold."),
    Key("always", Of(&DURING), "The conditions hold throughout a period."),
    Key("never", Of(&DURING), "The conditions never all hold during a period."),
    Key("settle", Either(&[Duration, Of(&SETTLE)]), "Waits until no claim, node or pod has changed for this long."),
    Key("repeat", Of(&REPEAT), "Runs steps several times, counting ${INDEX} from 1."),
    Key("phase", Text, "Starts a phase, which has metrics of its own."),
    Key("measure", OneOf(Measure::words), "Counts nodes.churn_per_hour from here."),
    Key("restart", Either(&[OneOf(Component::words), Of(&RESTART)]), "Kills Karpenter and starts it again."),
    Key("cloud", Of(&CLOUD), "Changes the cloud from here on."),
    Key("fault", A_FAULT, "Arms a fault, or strikes existing instances."),
    Key("pin", Of(&PIN), "Creates a pod on a node that a rule picks."),
]]);

#[rustfmt::skip]
static SELECTION: &[Key] = &[
    Key("of", Text, "Kind, Kind/name or Kind/namespace/name. The name may end in *."),
    Key("labels", SCALARS, "Labels that the objects carry."),
];

#[rustfmt::skip]
pub(crate) static PATCH: Record = Record::new("patch", &[&[
    Key("with", Object, "The patch."),
], SELECTION]);

#[rustfmt::skip]
pub(crate) static DELETE: Record = Record::new("delete", &[&[
    Key("count", Count, "At most this many, oldest first."),
], SELECTION]);

#[rustfmt::skip]
pub(crate) static UNTIL: Record = Record::new("until", &[&[
    Key("timeout", Duration, "The run fails after this. Default: 10m."),
], SUBJECTS]).with_metrics();

#[rustfmt::skip]
pub(crate) static DURING: Record = Record::new("during", &[&[
    Key("for", Duration, "The period."),
], SUBJECTS]).with_metrics();

#[rustfmt::skip]
pub(crate) static SETTLE: Record = Record::new("settle", &[&[
    Key("quiet", Duration, "How long nothing must change. Default: 1m."),
    Key("timeout", Duration, "The run fails after this. Default: 30m more than quiet."),
]]);

#[rustfmt::skip]
pub(crate) static REPEAT: Record = Record::new("repeat", &[&[
    Key("times", Count, "How many rounds."),
    Key("every", Duration, "From the start of one round to the next. Default: 0s."),
    Key("arrivals", OneOf(Arrivals::words), "With random, every is the mean of seeded exponential gaps."),
    Key("steps", Many(&Of(&STEP)), "What each round does."),
    Key("rounds", Many(&Of(&ROUND)), "Each round spelled out, in place of times and steps."),
]]);

#[rustfmt::skip]
pub(crate) static ROUND: Record = Record::new("round", &[&[
    Key("at", Duration, "From the start of the repeat step."),
    Key("steps", Many(&Of(&STEP)), "What the round does."),
]]);

#[rustfmt::skip]
pub(crate) static RESTART: Record = Record::new("restart", &[&[
    Key("down", Duration, "How long Karpenter stays down. Default: 0s."),
    Key("midLaunch", Flag, "Kill it once the next instance exists, before it hears of it."),
    Key("timeout", Duration, "How long to wait for that launch. Default: 10m."),
]]);

#[rustfmt::skip]
pub(crate) static PIN: Record = Record::new("pin", &[&[
    Key("pod", Either(&[Text, Object]), "A manifest with one Pod."),
    Key("rule", OneOf(PinRule::words), "What room a node must have. Default: any."),
    Key("by", OneOf(PinBy::words), "How the pod names its node. Default: nodeName."),
]]);

#[rustfmt::skip]
pub(crate) static FAULT: Record = Record::new("fault", &[&[
    Key("type", OneOf(FaultType::words), "What goes wrong."),
    Key("pool", NAMES, "Only in these NodePools."),
    Key("flavor", NAMES, "Only for these names or globs."),
    Key("zone", NAMES, "Only in these zones."),
    Key("capacityType", Many(&OneOf(CapacityType::words)), "Only for these capacity types."),
    Key("count", Count, "It strikes at most this many times."),
    Key("for", Duration, "It ends after this long."),
    Key("probability", Number, "The seeded chance that it strikes, above 0 and up to 1."),
    Key("hide", Duration, "insufficient-capacity: hide the failed offering for this long."),
    Key("hideAll", Flag, "insufficient-capacity: hide every offering in scope."),
    Key("limit", SCALARS, "quota: the most true capacity in scope."),
    Key("delay", Duration, "slow-launch, slow-delete: how much longer it takes."),
    Key("labels", NAMES, "omit-labels: the keys left off the claim."),
    Key("taint", A_TAINT, "taint: what the Node joins with."),
    Key("lifts", Duration, "taint: when it goes. Default: never."),
    Key("resource", Text, "late-resource: the extended resource."),
    Key("appears", Duration, "late-resource: when it shows. Default: never."),
    Key("notice", Duration, "interrupt: the warning given. Default: 2m."),
    Key("status", Either(&[Flag, OneOf(Unreadiness::words)]), "not-ready: False (default), or Unknown for a kubelet that stops reporting."),
]]);

pub(crate) static CONDITIONS: Record = Record::new("conditions", &[SUBJECTS]).with_metrics();

#[rustfmt::skip]
static SUBJECTS: &[Key] = &[
    Key("symptom", OneOf(Presence::words), "Whether the symptom shows."),
    Key("objects", Many(&Either(&[Text, Of(&OBJECTS)])), "Counts live objects."),
    Key("events", Many(&Either(&[Text, Of(&EVENTS)])), "Counts Events. Text alone is a reason."),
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
