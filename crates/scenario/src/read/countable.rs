//! Refuses a condition on objects that no variant can have, since it would count none whatever happened.

use std::collections::BTreeSet;

use churnlab_documents::Result;
use churnlab_documents::tree::At;
use churnlab_k8s::kinds::{KINDS, Kind, workload};
use churnlab_k8s::labels::{self, OF_JOBS, POOL};
use churnlab_plan::{CloudPlan, Manifest, Plan, Selection};
use churnlab_text::{nearest, slips};
use itertools::Itertools;
use serde_json::Value;

/// The API server cuts a longer prefix short when it generates a name.
const LONGEST_PREFIX: usize = 58;
/// The control plane or the lab makes some objects of these kinds in every cluster.
const BUILT_IN: [(&str, &str); 5] = [
    ("ConfigMap", "kube-"),
    ("ConfigMap", "extension-apiserver-"),
    ("Service", "kubernetes"),
    ("ServiceAccount", "default"),
    ("PriorityClass", "system-"),
];
const CONTROLLERS_LABELS: [&str; 7] = [
    "pod-template-hash",
    "pod-template-generation",
    "controller-revision-hash",
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
    "batch.kubernetes.io/job-completion-index",
    labels::REGION,
];
const NODE_LABELS: [&str; 9] = [
    POOL,
    labels::FLAVOR,
    labels::ZONE,
    labels::CAPACITY_TYPE,
    labels::HOSTNAME,
    labels::ARCH,
    labels::OS,
    labels::INITIALIZED,
    "karpenter.sh/registered",
];
/// A provider may give its nodes any label, so only a key this close to a known one is taken for a slip.
const MOST_SLIPPED_LETTERS: usize = 2;

pub(super) fn check(counted: &[(Selection, At)], plans: &[Plan]) -> Result<()> {
    if counted.is_empty() {
        return Ok(());
    }
    let manifests = plans.iter().flat_map(Plan::manifests).collect_vec();
    let mut written = Written::default();
    if counted.iter().any(|(selection, _)| !selection.labels.is_empty()) {
        let patches = plans.iter().flat_map(Plan::facts).filter_map(|facts| facts.patch);
        manifests
            .iter()
            .map(|manifest| &manifest.object)
            .chain(patches)
            .for_each(|value| written.add(value));
    }
    for (selection, at) in counted.iter().unique_by(|(selection, _)| selection.to_string()) {
        check_object(selection, &manifests, at)?;
        if ["Node", "NodeClaim"].contains(&selection.kind.as_str()) {
            check_node_labels(selection, plans, &manifests, &written, at)?;
        } else if is_all_written(&selection.kind) {
            check_labels(selection, &written, at)?;
        }
    }
    Ok(())
}

/// Every object of this kind is a manifest, or is made from the template in one.
fn is_all_written(kind: &str) -> bool {
    let is_the_labs_too = ["CSIDriver", "ResourceSlice"].contains(&kind);
    workload(kind).is_some()
        || Kind::find(kind).is_some_and(|kind| !kind.is_generated && !is_the_labs_too)
            && BUILT_IN.iter().all(|(built_in, _)| *built_in != kind)
}

fn check_object(selection: &Selection, manifests: &[&Manifest], at: &At) -> Result<()> {
    let (kind, wanted) = (selection.kind.as_str(), selection.pattern());
    let start = wanted.name.strip_suffix('*');
    let may_begin_with = |prefix: &str| {
        let prefix = prefix.get(..LONGEST_PREFIX).unwrap_or(prefix);
        wanted.name.starts_with(prefix) || start.is_some_and(|start| prefix.starts_with(start))
    };
    let built_in = BUILT_IN.iter().filter(|(built_in, _)| *built_in == kind).collect_vec();
    let has_parents = KINDS.iter().any(|parent| is_named_after(kind, parent.name));
    let is_decidable = is_all_written(kind) || has_parents || !built_in.is_empty();
    let is_parent = |manifest: &Manifest| is_named_after(kind, manifest.kind());
    let makes_it = |manifest: &&Manifest| {
        let is_in_place =
            wanted.namespace.as_ref().is_none_or(|wanted| wanted == manifest.namespace());
        wanted.matches(manifest.kind(), manifest.namespace(), manifest.name())
            || is_parent(manifest)
                && is_in_place
                && may_begin_with(&format!("{}-", manifest.name()))
    };
    if !is_decidable
        || built_in.iter().any(|(_, prefix)| may_begin_with(prefix))
        || manifests.iter().any(makes_it)
    {
        return Ok(());
    }
    let sources =
        manifests.iter().filter(|manifest| manifest.kind() == kind || is_parent(manifest));
    let choices = sources.map(|manifest| {
        let place = wanted.namespace.iter().map(|_| format!("{}/", manifest.namespace())).join("");
        format!("{kind}/{place}{}{}", manifest.name(), if is_parent(manifest) { "-*" } else { "" })
    });
    let error = at.error(format!("this counts `{wanted}`, which no manifest or controller makes"));
    Err(error.suggest(&wanted.to_string(), choices))
}

/// Every key of the manifests and the patches that has a text, with that text. Their labels are among these.
#[derive(Default)]
struct Written<'a>(BTreeSet<(&'a str, &'a str)>);

impl<'a> Written<'a> {
    fn add(&mut self, value: &'a Value) {
        for (key, part) in value.as_object().into_iter().flatten() {
            self.0.extend(part.as_str().map(|text| (key.as_str(), text)));
            self.add(part);
        }
        value.as_array().into_iter().flatten().for_each(|item| self.add(item));
    }
}

fn check_labels(selection: &Selection, written: &Written, at: &At) -> Result<()> {
    // An admission plugin copies a node's zone to its pods.
    let added = CONTROLLERS_LABELS.iter().chain(&OF_JOBS).chain([&labels::ZONE]).copied();
    for (key, value) in &selection.labels {
        if written.0.contains(&(key, value)) || added.clone().any(|known| known == key) {
            continue;
        }
        let values = written.0.iter().filter(|(known, _)| known == key).map(|(_, value)| *value);
        let error = at.error(format!("no manifest or controller gives the label `{key}: {value}`"));
        return Err(match values.collect_vec() {
            values if values.is_empty() => {
                let keys = written.0.iter().map(|(key, _)| *key).chain(added);
                let nearest = nearest(key, keys).map(|known| format!("did you mean `{known}`?"));
                nearest.into_iter().fold(error, |error, help| error.help(help))
            }
            values => error.suggest(value, values),
        });
    }
    Ok(())
}

fn check_node_labels(
    selection: &Selection,
    plans: &[Plan],
    manifests: &[&Manifest],
    written: &Written,
    at: &At,
) -> Result<()> {
    if selection.labels.is_empty() {
        return Ok(());
    }
    let mut known: BTreeSet<_> =
        plans.iter().flat_map(Plan::clouds).flat_map(CloudPlan::label_keys).collect();
    let fixed = plans.iter().flat_map(|plan| &plan.nodes).flat_map(|node| node.labels.keys());
    known.extend(fixed.cloned().chain(NODE_LABELS.map(str::to_owned)));
    for (key, value) in &selection.labels {
        let is_written =
            written.0.iter().any(|(known, text)| known == key || text.contains(key.as_str()));
        let is_slip = |known: &&String| slips(key, known) <= MOST_SLIPPED_LETTERS;
        if let Some(meant) =
            known.iter().find(is_slip).filter(|_| !is_written && !known.contains(key))
        {
            let error = at.error(format!("no node has the label `{key}`"));
            return Err(error.help(format!("did you mean `{meant}`?")));
        }
        if key == POOL && !written.0.contains(&(POOL, value)) {
            check_object(&pool(value), manifests, at)?;
        }
    }
    Ok(())
}

pub(super) fn pool(name: &str) -> Selection {
    let (kind, name) = ("NodePool".to_owned(), Some(name.to_owned()));
    Selection { kind, namespace: None, name, labels: Default::default() }
}

/// Whether a controller names objects of one kind after an object of the other.
fn is_named_after(child: &str, parent: &str) -> bool {
    match child {
        "Pod" => parent != child && workload(parent).is_some(),
        _ => Kind::find(child).is_some_and(|kind| kind.made_by == Some(parent)),
    }
}
