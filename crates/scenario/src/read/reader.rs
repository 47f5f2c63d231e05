//! The state of reading one variant. Each section adds its methods in its own module.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_documents::tree::{At, Node};
use churnlab_fields::stand_ins::NoStandIn;
use churnlab_plan::{Doubt, ObjectRef};
use indexmap::IndexSet;
use jiff::Timestamp;

use super::class_history::NodeClasses;
use super::cloud::Cloud;
use super::library::Library;
use super::load_state::Loads;
use super::vars::Vars;

/// What has been read of one variant so far.
pub(super) struct Reader<'a, 'f> {
    pub(super) library: &'a mut Library<'f>,
    pub(super) variants: &'a [&'a str],
    pub(super) vars: Vars,
    pub(super) seed: u64,
    /// How many `repeat` steps have drawn random arrivals.
    pub(super) draws: u64,
    pub(super) cloud: Cloud,
    pub(super) node_classes: NodeClasses,
    pub(super) edits: Vec<Edit>,
    pub(super) applied: BTreeSet<ObjectRef>,
    /// The names of the volumes that are kept for one claim, by its namespace and name.
    pub(super) reserved_volumes: BTreeMap<(String, String), String>,
    pub(super) flavors: BTreeSet<String>,
    pub(super) phases: Vec<String>,
    /// The first time of the first recording that is replayed.
    pub(super) recorded_start: Option<Timestamp>,
    pub(super) load: Loads,
    /// The stand-ins that could not be made.
    pub(super) skipped: BTreeMap<ObjectRef, NoStandIn>,
    pub(super) has_symptom: bool,
    /// Names that a later step may still bring into being.
    pub(super) mentions: Vec<(Mention, At)>,
    pub(super) notices: IndexSet<String>,
    pub(super) doubts: Vec<Doubt>,
}

pub(super) enum Mention {
    Pool(String),
    Flavor(String),
    Workload(ObjectRef),
    /// By a condition, which may well count an object that its variant omits.
    Counted(ObjectRef),
}

/// One entry of `patch`, or of `omit` if it has no change.
pub(super) struct Edit {
    pub(super) target: ObjectRef,
    pub(super) change: Option<Node>,
    pub(super) at: At,
    pub(super) has_matched: bool,
}

impl Reader<'_, '_> {
    pub(super) fn notice(&mut self, notice: String) {
        self.notices.insert(notice);
    }

    pub(super) fn note_unknown(&mut self, unknown: &str) {
        self.notice(format!("the result rests on a guess: {unknown}"));
    }

    /// The names of the objects of one kind that have been read so far.
    pub(super) fn applied_of_kind(&self, kind: &'static str) -> impl Iterator<Item = &str> {
        let first = ObjectRef { kind: kind.to_owned(), namespace: None, name: String::new() };
        let objects = self.applied.range(first..).take_while(move |object| object.kind == kind);
        objects.map(|object| object.name.as_str())
    }

    pub(super) fn pools(&self) -> Vec<&str> {
        self.applied_of_kind("NodePool").collect()
    }
}
