//! The stand-in that takes the place of a node class in the cluster, under the same name, unless the provider has its own.

use std::collections::BTreeSet;

use churnlab_k8s::kinds::KWOK_NODE_CLASS;
use serde_json::{Value, json};

use crate::{Action, ObjectRef, Plan};

pub const GROUP: &str = "karpenter.kwok.sh";
pub const KIND: &str = KWOK_NODE_CLASS.name;
/// For pools that name no class.
pub const DEFAULT_NAME: &str = "default";
/// Says what a class has been changed to. A claim that was launched under another value has drifted.
pub const REVISION_ANNOTATION: &str = "churnlab.io/revision";

/// It has no `spec`, since the oldest releases do not know one.
pub fn stand_in(name: &str) -> Value {
    json!({"apiVersion": KWOK_NODE_CLASS.api_version, "kind": KIND, "metadata": {"name": name}})
}

pub fn reference(name: &str) -> Value {
    json!({"group": GROUP, "kind": KIND, "name": name})
}

/// The class that a NodePool or a NodeClaim names, or a patch of one.
pub fn named_by(object: &Value) -> Option<&str> {
    let specs = [&object["spec"]["template"]["spec"], &object["spec"]];
    specs.into_iter().find_map(|spec| spec["nodeClassRef"]["name"].as_str())
}

impl Plan {
    /// The name of every node class that the run needs.
    pub fn node_classes(&self) -> BTreeSet<&str> {
        let patches = self.facts().filter_map(|facts| facts.patch);
        let objects = self.manifests().map(|manifest| &manifest.object).chain(patches);
        let for_canaries =
            (!self.cloud.provider.profile().has_own_node_class()).then_some(DEFAULT_NAME);
        let deleted =
            self.all_steps().into_iter().filter_map(|step| self.deleted_class(&step.action));
        let named = objects.filter_map(named_by).chain(for_canaries);
        let all = named.chain(deleted.filter(|name| !name.ends_with('*')));
        all.filter(|name| !self.missing_classes.contains(*name)).collect()
    }

    /// The name of the class that a step deletes, which may end in `*`.
    fn deleted_class<'a>(&self, action: &'a Action) -> Option<&'a str> {
        let Action::Delete { targets, .. } = action else { return None };
        let is_class = targets.kind == self.cloud.provider.profile().node_class.name;
        is_class.then(|| targets.name.as_deref().unwrap_or("*"))
    }

    /// The node classes that do not exist, or are on their way out, once the last step is done.
    pub fn absent_node_classes(&self) -> BTreeSet<String> {
        let (mut absent, kind) =
            (self.missing_classes.clone(), self.cloud.provider.profile().node_class.name);
        for step in self.all_steps() {
            for class in
                step.action.facts().manifests.iter().filter(|manifest| manifest.kind() == kind)
            {
                absent.remove(class.name());
            }
            if let Some(pattern) = self.deleted_class(&step.action) {
                let target =
                    ObjectRef { kind: kind.to_owned(), namespace: None, name: pattern.to_owned() };
                let named = self.manifests().filter_map(|manifest| named_by(&manifest.object));
                absent
                    .extend(named.filter(|name| target.matches(kind, "", name)).map(str::to_owned));
            }
        }
        absent
    }

    /// The node classes that the lab must add, since no manifest of the provider's own kind defines them.
    pub fn implied_node_classes(&self) -> Vec<Value> {
        let profile = self.cloud.provider.profile();
        let own = self
            .manifests()
            .filter(|it| profile.has_own_node_class() && it.kind() == profile.node_class.name);
        let defined = BTreeSet::from_iter(own.map(|it| it.name()));
        self.node_classes().difference(&defined).map(|name| profile.usual_class(name)).collect()
    }
}
