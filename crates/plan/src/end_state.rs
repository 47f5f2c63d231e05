//! What a plan's cluster holds once its steps have run, as far as that can be told without running them.

use std::collections::BTreeMap;
use std::rc::Rc;

use churnlab_documents::tree::{At, Lists, Node, Source};
use serde_json::Value;

use crate::{Action, Manifest, ObjectRef, Plan, Selection};

impl Plan {
    /// A plan that starts as this one ends, and has no steps.
    pub fn at_end(&self) -> Self {
        self.after_steps(true)
    }

    /// As [`Plan::at_end`], were nothing deleted.
    pub fn at_end_undeleted(&self) -> Self {
        self.after_steps(false)
    }

    fn after_steps(&self, deletes: bool) -> Self {
        let by_name = |manifest: &Manifest| (manifest.reference(), manifest.clone());
        let mut objects: BTreeMap<ObjectRef, Manifest> = self.setup.iter().map(by_name).collect();
        let (mut karpenter, mut cloud) = (self.karpenter.clone(), &self.cloud);
        for step in self.all_steps() {
            let facts = step.action.facts();
            objects.extend(facts.manifests.iter().map(by_name));
            cloud = facts.cloud.unwrap_or(cloud);
            karpenter.follow(&facts);
            if let Some((targets, patch)) = facts.targets.zip(facts.patch) {
                let patched = objects.values_mut().filter(|known| targets.matches(&known.object));
                patched
                    .for_each(|known| known.object = patched_object(&known.object, patch, targets));
            } else if let Action::Delete { targets, count: None } = &step.action {
                objects.retain(|_, known| !(deletes && targets.matches(&known.object)));
            }
        }
        let setup = objects.into_values().collect();
        let missing_classes = if deletes { self.absent_node_classes() } else { Default::default() };
        let (cloud, steps) = (cloud.clone(), Vec::new());
        Self { setup, karpenter, cloud, missing_classes, steps, ..self.clone() }
    }
}

/// Only Kubernetes' own kinds merge the items of a list.
fn patched_object(object: &Value, patch: &Value, targets: &Selection) -> Value {
    let nowhere = Rc::new(Source { name: String::new(), text: String::new() });
    let at = At::new(&nowhere, 0, 0, "");
    let has_pods = churnlab_k8s::kinds::pod_path(&targets.kind).is_some();
    let mut merged = Node::from_json(&at, object);
    merged.merge(
        &Node::from_json(&at, patch),
        if has_pods { Lists::MergeByName } else { Lists::Replace },
    );
    merged.to_json()
}
