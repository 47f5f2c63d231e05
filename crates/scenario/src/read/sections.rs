//! The keys at the top of a scenario, and of its variants.

use churnlab_catalog::keys::ApiVersion;
use churnlab_documents::shape::Shape::{
    Count, Flag, Many, Map, Object, Record as Of, Text, Word as OneOf,
};
use churnlab_documents::shape::{Key, MANIFESTS, NAMES, Record, SCALARS};
use churnlab_documents::word::Word;

use super::steps::{LOAD, STEP};
use crate::grammar::{
    CLOUD, CONDITIONS, KARPENTER, KUBERNETES, NODE, PODS, STARTING_NODE, ScenarioKind,
};

#[rustfmt::skip]
pub(crate) static SCENARIO: Record = Record::new("scenario", &[&[
    Key("apiVersion", OneOf(ApiVersion::words), "The version of this language."),
    Key("kind", OneOf(ScenarioKind::words), "Tells a scenario from a manifest."),
    Key("name", Text, "Names the scenario and its results folder."),
    Key("summary", Text, "What it shows, in a sentence or two."),
    Key("links", NAMES, "Bug reports and pull requests."),
    Key("abridged", Flag, "Its manifests hold only what an import keeps, so `whatif` keeps no more of a change, and its AWS account holds only what they show."),
    Key("untested", Map(&SCALARS), "What an import left out because the lab does not model it, by object and field, each with a mark that tells a change."),
    Key("variants", Many(&Of(&VARIANT)), "Named overrides. Each runs on a fresh cluster. Default: one, named `default`."),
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
    Key("seed", Count, "Seeds random arrivals, fault probabilities and boot jitter. Default: 0."),
    Key("start", Text, "When the run begins, in UTC: 10:00, Tue 10:00 or 2026-03-03 10:00. Default: Wed 12:00."),
    Key("setup", MANIFESTS, "Manifests in place before time zero. A variant's are appended."),
    Key("missingNodeClasses", NAMES, "Node classes that pools name and that do not exist. The lab adds any other that no manifest defines."),
    Key("load", LOAD, "The load at time zero, written as the step is."),
    Key("steps", Many(&Of(&STEP)), "The timeline."),
    Key("symptom", Many(&Of(&CONDITIONS)), "Conditions that together define the bug."),
    Key("expect", Many(&Of(&CONDITIONS)), "Checked at the end. A variant's are added."),
    Key("unknowns", NAMES, "What the scenario had to guess. Results name each, and `check` gives no all-clear."),
    Key("patch", Map(&Object), "Edits to manifests, by Kind/name."),
    Key("omit", NAMES, "Manifests to leave out, as Kind/name."),
];
