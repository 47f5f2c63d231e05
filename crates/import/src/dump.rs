//! Collects objects one at a time, and holds only what an import needs of each.

use std::collections::BTreeMap;

use churnlab_scenario::for_each_document;
use serde_json::Value;

use crate::anonymize::Anonymizer;
use crate::json::{Id, name, text};
use crate::slim::{Kind, is_over};
use crate::{Error, Imported, Options};

#[derive(Debug, Default)]
pub struct Dump {
    anonymizer: Option<Anonymizer>,
    /// Slimmed. Of an object that is given twice, the later counts.
    pub(crate) objects: BTreeMap<Id, Value>,
    /// The pods of controllers that make them all alike, by controller.
    pub(crate) broods: BTreeMap<Id, Brood>,
    pub(crate) skipped: BTreeMap<String, usize>,
    is_filled: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Brood {
    pub(crate) newest: Value,
    /// Each pod's node, by the pod's name. Empty while it is pending.
    pub(crate) nodes: BTreeMap<String, String>,
}

impl Dump {
    pub fn new(anonymize: bool) -> Self {
        Self { anonymizer: anonymize.then(Anonymizer::default), ..Self::default() }
    }

    /// Adds every object of a YAML or JSON file. `file` is for errors.
    pub fn read(&mut self, file: &str, bytes: &[u8]) -> Result<(), Error> {
        let mut outcome = Ok(());
        for_each_document(file, bytes, |object| {
            if outcome.is_ok() {
                outcome = self.add(file, &object);
            }
        })?;
        outcome
    }

    pub fn add(&mut self, file: &str, object: &Value) -> Result<(), Error> {
        let Some(kind) = Kind::of(object) else {
            if let Some(other) = object["kind"].as_str() {
                self.is_filled = true;
                *self.skipped.entry(other.to_owned()).or_default() += 1;
            }
            return Ok(());
        };
        self.is_filled = true;
        if let Some(field) = kind.missing_field(object) {
            return Err(Error::Incomplete { file: file.to_owned(), kind: kind.name, field });
        }
        if kind.name == "NodePool" && object["apiVersion"] != kind.api_version {
            let version = text(&object["apiVersion"]).to_owned();
            return Err(Error::OldPool { name: name(object).to_owned(), version });
        }
        let is_built_in = kind.name == "PriorityClass" && name(object).starts_with("system-");
        if !is_over(object) && !is_built_in {
            let mut kept = kind.slim(object);
            if let Some(anonymizer) = &mut self.anonymizer {
                anonymizer.object(&mut kept);
            }
            self.keep(kept);
        }
        Ok(())
    }

    fn keep(&mut self, object: Value) {
        let id = Id::of(&object);
        let owner =
            owner(&object).filter(|owner| ["ReplicaSet", "DaemonSet"].contains(&&*owner.kind));
        let Some(owner) = owner.filter(|_| id.kind == "Pod") else {
            self.objects.insert(id, object);
            return;
        };
        let brood = self.broods.entry(owner).or_default();
        brood.nodes.insert(id.name, text(&object["facts"]["nodeName"]).to_owned());
        if created(&object) >= created(&brood.newest) {
            brood.newest = object;
        }
    }

    pub fn into_scenario(self, options: &Options) -> Result<Imported, Error> {
        if !self.is_filled {
            return Err(Error::Empty);
        }
        if self.all("NodePool").next().is_none() {
            return Err(Error::NoPool);
        }
        crate::scenario::assemble(&self, options)
    }

    pub(crate) fn is_anonymous(&self) -> bool {
        self.anonymizer.is_some()
    }

    pub(crate) fn all<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Value> {
        let from_first = self.objects.range(Id::new(kind, "", "")..);
        from_first.take_while(move |(id, _)| id.kind == kind).map(|(_, object)| object)
    }

    pub(crate) fn get(&self, kind: &str, namespace: &str, name: &str) -> Option<&Value> {
        self.objects.get(&Id::new(kind, namespace, name))
    }
}

pub(crate) fn owner(object: &Value) -> Option<Id> {
    let owner = object["facts"].get("owner")?;
    Some(Id::new(
        text(&owner["kind"]),
        text(&object["metadata"]["namespace"]),
        text(&owner["name"]),
    ))
}

/// The API server's timestamps sort as text.
pub(crate) fn created(object: &Value) -> &str {
    text(&object["facts"]["created"])
}
