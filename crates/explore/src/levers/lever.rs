//! One small change to a scenario.

use std::time::Duration;

use churnlab_plan::ObjectRef;
use serde_json::Value;

use super::path::Path;

#[derive(Debug, Clone, PartialEq)]
pub struct Lever {
    /// A word or two, fit for the name of a variant.
    pub name: String,
    pub reach: Reach,
    pub object: ObjectRef,
    /// The path is empty for a whole object.
    pub field: String,
    pub from: Value,
    pub to: Value,
    /// A sentence that tells the user what to do.
    pub description: String,
    /// It makes Karpenter wait this long, which may only put a symptom past the end of the run.
    pub delay: Option<Duration>,
    pub(super) edits: Vec<Edit>,
}

/// How much a lever changes. The least drastic comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reach {
    /// It corrects what the provider tells Karpenter.
    Truth,
    Field,
    Addition,
    /// It holds for every pool.
    Setting,
    Release,
    /// It narrows the choice of nodes, or widens it to another capacity type or architecture.
    Choice,
    Removal,
    /// It turns a kind of disruption off, or forces one through.
    Switch,
    MoreResources,
    /// Pods get less than they ask for, so it is never a cure.
    FewerResources,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Edit {
    /// Null removes the field. Karpenter and the cloud count as objects here.
    Set {
        object: ObjectRef,
        path: Path,
        to: Value,
    },
    Delete(ObjectRef),
    Add(Value),
}

impl Lever {
    /// `whole` is the object as it is now.
    pub fn setting(
        object: &ObjectRef,
        whole: &Value,
        path: &Path,
        to: Value,
        reach: Reach,
    ) -> Self {
        let edits = vec![Edit::Set { object: object.clone(), path: path.clone(), to: to.clone() }];
        let key = path.keys().next_back().unwrap_or_default();
        let lever = Self {
            name: key.rsplit('/').next().unwrap_or(key).replace('.', "-"),
            reach,
            object: object.clone(),
            field: path.written(whole),
            from: Value::Null,
            to,
            description: String::new(),
            delay: None,
            edits,
        };
        lever.was(path.get(whole).clone())
    }

    /// Says what the field is now, which may be a default, and words the change.
    pub fn was(self, from: Value) -> Self {
        let Self { object, field, to, .. } = &self;
        let shown = churnlab_k8s::spelled;
        let description = match (&from, to) {
            (_, Value::Null) => format!("Remove `{field}` from {object}. It is {}.", shown(&from)),
            (Value::Null, _) => format!("Set `{field}` of {object} to {}.", shown(to)),
            _ => format!("Change `{field}` of {object} from {} to {}.", shown(&from), shown(to)),
        };
        Self { from, description, ..self }
    }

    pub fn called(self, name: &str, description: String) -> Self {
        Self { name: name.to_owned(), description, ..self }
    }

    /// The first of the objects stands for all.
    pub fn adding(name: &str, objects: Vec<Value>, description: String) -> Self {
        let first = objects.first().cloned().unwrap_or_default();
        let object = churnlab_plan::Manifest { object: first.clone(), origin: String::new() };
        Self {
            name: name.to_owned(),
            reach: Reach::Addition,
            object: object.reference(),
            field: String::new(),
            from: Value::Null,
            to: first,
            description,
            delay: None,
            edits: objects.into_iter().map(Edit::Add).collect(),
        }
    }

    pub(super) fn deleting(object: &ObjectRef, from: Value) -> Self {
        Self {
            name: format!("no-{}", object.kind.to_lowercase()),
            reach: Reach::Removal,
            object: object.clone(),
            field: String::new(),
            from,
            to: Value::Null,
            description: format!("Delete {object}."),
            delay: None,
            edits: vec![Edit::Delete(object.clone())],
        }
    }

    /// Whether its name, the kind of its object, or a key on the way to its field is this word.
    pub fn concerns(&self, word: &str) -> bool {
        let is_on_the_way = |edit: &Edit| matches!(edit, Edit::Set { path, .. } if path.keys().any(|key| key == word));
        self.name == word || self.object.kind == word || self.edits.iter().any(is_on_the_way)
    }

    pub fn adds_an_object(&self) -> bool {
        self.edits.iter().any(|edit| matches!(edit, Edit::Add(_)))
    }

    /// Whether it changes only a part of what the other changes, and goes no further.
    pub fn is_part_of(&self, whole: &Self) -> bool {
        let lies_within = match (self.edits.last(), whole.edits.last()) {
            (Some(Edit::Set { path, .. }), Some(Edit::Set { path: its, .. })) => {
                path.lies_within(its)
            }
            (Some(Edit::Set { .. }), Some(Edit::Delete(_))) => true,
            _ => false,
        };
        lies_within && self.object == whole.object && self.reach <= whole.reach
    }

    /// Whether the two cannot be pulled at once.
    pub fn clashes_with(&self, other: &Self) -> bool {
        let clash = |own: &Edit, theirs: &Edit| match (own, theirs) {
            (Edit::Set { object, path, .. }, Edit::Set { object: other, path: its, .. }) => {
                object == other && path.overlaps(its)
            }
            (Edit::Delete(gone), Edit::Set { object, .. })
            | (Edit::Set { object, .. }, Edit::Delete(gone)) => gone == object,
            (Edit::Add(own), Edit::Add(theirs)) => {
                (&own["kind"], &own["metadata"]) == (&theirs["kind"], &theirs["metadata"])
            }
            (Edit::Delete(_) | Edit::Add(_) | Edit::Set { .. }, _) => false,
        };
        self.edits.iter().any(|own| other.edits.iter().any(|theirs| clash(own, theirs)))
    }
}
