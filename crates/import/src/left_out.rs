//! What an import drops though it may matter: the untested fields of what it keeps, and the objects of untested kinds.

use std::collections::BTreeMap;

use churnlab_fields::Untested;
use churnlab_text::listed;
use serde_json::{Value, json};

use crate::dump::Dump;
use crate::notes::SHOWN;
use crate::object::Id;
use crate::workloads::Workloads;

/// These only show what the cluster is like, or are traced to a workload.
const NOT_WRITTEN: [&str; 6] =
    ["Node", "NodeClaim", "CSINode", "PersistentVolume", "ReplicaSet", "Pod"];

pub(crate) struct LeftOut<'a> {
    /// Each object with a path in it.
    all: Vec<(&'a Id, &'a str, &'a Untested)>,
    is_anonymous: bool,
}

impl<'a> LeftOut<'a> {
    pub(crate) fn gather(dump: &'a Dump, workloads: &'a Workloads<'_>) -> Self {
        let is_written = |id: &Id| {
            !NOT_WRITTEN.contains(&id.kind.as_str())
                && churnlab_k8s::kinds::pod_path(&id.kind).is_none()
        };
        let others = dump.objects.iter().filter(|(id, _)| is_written(id));
        let objects =
            others.chain(workloads.all.iter().map(|(id, workload)| (id, &workload.object)));
        let fields = objects.flat_map(|(id, object)| {
            object.facts.untested.iter().map(move |(path, field)| (id, path.as_str(), field))
        });
        let whole = dump.unmodelled.iter().map(|(id, whole)| (id, Untested::WHOLE, whole));
        Self { all: fields.chain(whole).collect(), is_anonymous: dump.anonymizer.is_some() }
    }

    /// A scenario's `untested`. It would show real names, so an anonymous import has none.
    pub(crate) fn written(&self) -> Value {
        let mut written = json!({});
        for (id, path, field) in self.all.iter().filter(|_| !self.is_anonymous) {
            written[id.to_string()][path] = field.mark.as_str().into();
        }
        written
    }

    /// A sentence for each field or kind that could change where a pod fits.
    pub(crate) fn unknowns(&self) -> Vec<String> {
        let mut by_subject = BTreeMap::<String, Vec<String>>::new();
        for (id, path, _) in self.all.iter().filter(|(.., field)| field.decides_fit) {
            if *path == Untested::WHOLE {
                let name =
                    if self.is_anonymous { "(name withheld)".to_owned() } else { id.to_string() };
                by_subject
                    .entry(format!("The lab does not model a {}", id.kind))
                    .or_default()
                    .push(name);
            } else {
                let subject = match churnlab_plan::whatif::is_lost_claim(path) {
                    true => "The input lacks the claim of a volume".to_owned(),
                    false => format!(
                        "The lab does not model `{}`",
                        path.trim_start_matches("spec.template.")
                    ),
                };
                by_subject.entry(subject).or_default().push(id.to_string());
            }
        }
        let sentence = |(subject, mut objects): (String, Vec<String>)| {
            objects.dedup();
            format!(
                "{subject}, which is left out though it could change where a pod fits: {}.",
                listed(objects, SHOWN)
            )
        };
        by_subject.into_iter().map(sentence).collect()
    }
}
