//! The cluster that a change meets.

use std::collections::BTreeMap;

use churnlab_documents::tree::Node;
use churnlab_fields::Untested;
use churnlab_fields::stand_ins::ROLLOUT_HASH;
use churnlab_k8s::kinds::is_node_class;
use churnlab_plan::whatif::LeftOut;
use churnlab_plan::{Manifest, ObjectRef, Plan, Step, node_class};
use serde_json::Value;

use super::timeline::Draft;
use crate::read::load_state::Answered;
use crate::read::normalise;

pub(super) struct Today<'a> {
    pub(super) plan: &'a Plan,
    /// The last version of each object as it was written, with the count that steps have given it.
    pub(super) objects: BTreeMap<ObjectRef, Value>,
    /// The objects are an import's, and so hold only what that keeps.
    pub(super) is_abridged: bool,
    pub(super) has_load: bool,
    pub(super) answered: Answered,
    left_out: &'a LeftOut,
    building: &'a [Step],
}

impl<'a> Today<'a> {
    pub(super) fn new(
        Draft { plan, building, load, .. }: &'a Draft,
        written: BTreeMap<ObjectRef, Node>,
        answered: Answered,
        is_abridged: bool,
        left_out: &'a LeftOut,
    ) -> Self {
        let mut objects = normalise::all_typed(written);
        for step in building {
            if let Some((target, count)) = step.action.facts().scale {
                let scaled = objects.iter_mut().filter(|(name, _)| target.covers(name));
                scaled.for_each(|(_, object)| object["spec"]["replicas"] = count.into());
            }
        }
        Self {
            plan,
            objects,
            is_abridged,
            has_load: !load.is_empty(),
            answered,
            left_out,
            building,
        }
    }

    /// Whether a step has patched or deleted the object, so that it may not be as it was written.
    pub(super) fn has_edited(&self, object: &Value) -> bool {
        let is_class = object["kind"].as_str().is_some_and(is_node_class);
        self.building.iter().map(|step| step.action.facts()).any(|facts| {
            // Under the lab's model, a step edits a class by way of its stand-in.
            let kinds = facts.manifests.iter().map(Manifest::kind);
            let mut kinds = kinds.chain(facts.targets.map(|targets| targets.kind.as_str()));
            facts.targets.is_some_and(|targets| targets.matches(object))
                || is_class && kinds.any(|kind| kind == node_class::KIND)
        })
    }

    /// The marks of what is untested in an object, by path, whether or not an import has kept it.
    pub(super) fn untested(&self, name: &ObjectRef) -> BTreeMap<String, String> {
        let kept = self.objects.get(name).map(churnlab_fields::untested).unwrap_or_default();
        let mut marks: BTreeMap<_, _> =
            kept.into_iter().map(|(path, Untested { mark, .. })| (path, mark)).collect();
        // An object of a kind that the lab does not know may have no namespace.
        let spellings = [name.to_string(), format!("{}/{}", name.kind, name.name)];
        marks.extend(
            spellings.iter().find_map(|key| self.left_out.get(key)).cloned().unwrap_or_default(),
        );
        marks
    }

    /// The objects of a kind in a namespace, also those that an import left out.
    pub(super) fn named_in(&self, kind: &str, namespace: &str) -> Vec<String> {
        let prefix = format!("{kind}/{namespace}/");
        self.left_out.keys().filter(|name| name.starts_with(&prefix)).cloned().collect()
    }

    /// The objects of this kind and name in other namespaces. An import that lacked a Rollout may also have its ReplicaSet's name.
    pub(super) fn namesakes(&self, name: &ObjectRef) -> Vec<&ObjectRef> {
        let is_namesake = |(other, object): &(&ObjectRef, &Value)| {
            let hash = object["spec"]["selector"]["matchLabels"][ROLLOUT_HASH].as_str();
            let is_its_set = hash.is_some_and(|hash| other.name == format!("{}-{hash}", name.name));
            other.kind == name.kind
                && (is_its_set || other.name == name.name && other.namespace != name.namespace)
        };
        self.objects.iter().filter(is_namesake).map(|(other, _)| other).collect()
    }
}
