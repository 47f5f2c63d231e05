//! An import's account holds only what its dump shows. A class that it lacks is missing, and what it cannot resolve is in doubt.

use std::collections::BTreeSet;

use churnlab_catalog::account::{Resource, as_text, items};
use churnlab_catalog::{Flavor, ec2_class_refusal, has_stated_reserve};
use churnlab_documents::Result;
use churnlab_documents::tree::Node;
use churnlab_k8s::kinds::EC2_NODE_CLASS;
use churnlab_plan::{Doubt, DoubtKind, Plan};
use churnlab_text::listed;
use serde_json::Value;

use super::choosable::architectures_by_pool;
use super::class_drift::RESERVATIONS;
use super::node_classes::EC2;
use super::reader::Reader;

/// User data with one of these words may change what a Node holds.
const KUBELET_WORDS: [&str; 3] = ["kubelet", "settings.kubernetes", "max-pods"];

impl Reader<'_, '_> {
    fn doubt(&mut self, kind: DoubtKind, object: String, detail: String, remedy: &str) {
        let doubt = Doubt { kind, object, detail, remedy: remedy.to_owned() };
        if !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
        }
    }

    /// For an EC2NodeClass that a step applies to an import.
    pub(super) fn judge_class(&mut self, name: &str, written: &Node) -> Result<()> {
        let (spec, object) = (written.to_json(), format!("{EC2}/{name}"));
        let classes = &self.node_classes;
        let before = classes.start.classes.get(name).map(|(spec, _)| spec.clone());
        // A class that was imported in part may be changed in part.
        if before.as_ref().is_none_or(|before| ec2_class_refusal(before).is_none())
            && let Some(refusal) = ec2_class_refusal(&spec)
        {
            return Err(written.error(format!("the CRD refuses {object}, which {refusal}")));
        }
        let of_reservations =
            |spec: &Value| -> Vec<_> { items(&spec[RESERVATIONS]).iter().map(as_text).collect() };
        let known: Vec<_> =
            classes.start.classes.values().flat_map(|(spec, _)| of_reservations(spec)).collect();
        let reservations = of_reservations(&spec).into_iter().filter(|term| !known.contains(term));
        let unresolved = Resource::ALL
            .map(|resource| (resource.selector(), classes.inventory.unresolved(resource, &spec)));
        for (selector, terms) in
            unresolved.into_iter().chain([(RESERVATIONS, reservations.collect())])
        {
            if !terms.is_empty() {
                let detail = format!(
                    "The import does not show what `{selector}` finds with {}. The run takes it to find something new, but in your account it may find the same as before, or nothing.",
                    listed(&terms, 3)
                );
                let remedy = "Look up in your account what it finds. Or apply a class with this selector that no pool names, and import the cluster again.";
                self.doubt(DoubtKind::UnresolvedSelector, object.clone(), detail, remedy);
            }
        }
        let user_data = [before.as_ref().unwrap_or(&Value::Null), &spec]
            .map(|spec| spec["userData"].as_str().unwrap_or_default());
        let sets_kubelet = |text: &&str| KUBELET_WORDS.iter().any(|word| text.contains(word));
        if user_data[0] != user_data[1] && user_data.iter().any(sets_kubelet) {
            self.doubt_user_data(name);
        }
        Ok(())
    }

    fn doubt_user_data(&mut self, name: &str) {
        let start = &self.node_classes.start;
        let runs = |flavor: &&Flavor| {
            start
                .by_pool
                .iter()
                .any(|(pool, class)| class == name && start.runs(pool, &flavor.name))
        };
        let stated =
            self.cloud.plan.flavors.iter().filter(runs).find(|flavor| has_stated_reserve(flavor));
        if self.own_class_kind().is_none() {
            let detail = "The lab's model does not read the kubelet's settings in `userData`, which changes.".to_owned();
            self.doubt(
                DoubtKind::UntestedField,
                format!("{EC2}/{name}"),
                detail,
                "Import the cluster with `--provider aws`.",
            );
        } else if let Some(flavor) = stated.map(|flavor| flavor.name.clone()) {
            self.doubt_reserve(name, &flavor);
        }
    }

    /// For a class whose reserves change, where a flavor's own `allocatable` wins over them.
    pub(super) fn doubt_reserve(&mut self, class: &str, flavor: &str) {
        let detail = format!(
            "The Nodes of {flavor} reserve another amount than their class explains, so new ones keep the measured amount whatever the class now says."
        );
        let remedy = "If the class and its user data state all that is reserved, delete that flavor's `allocatable` from `flavors.yaml`.";
        self.doubt(DoubtKind::UntestedField, format!("{EC2}/{class}"), detail, remedy);
    }

    /// The lab points every pool at a class of the running provider's kind, which would hide a slip in the kind or the group.
    pub(super) fn check_class_reference(&self, reference: &Node) -> Result<()> {
        let classes = &self.node_classes;
        let has_only_ec2 =
            !classes.by_name.is_empty() && classes.by_name.values().all(|class| class.kind == EC2);
        if !(classes.is_closed && classes.is_running && has_only_ec2) {
            return Ok(());
        }
        let name = reference.get("name").and_then(Node::as_str).unwrap_or_default();
        let is_foreign = !classes.by_name.contains_key(name)
            && classes.start.by_pool.values().any(|own| own == name);
        for (key, right) in [("group", EC2_NODE_CLASS.group()), ("kind", EC2)] {
            if let Some(written) =
                reference.get(key).filter(|written| written.as_str() != Some(right) && !is_foreign)
            {
                return Err(written.expected(&format!(
                    "{right}, as the cluster's provider has no other node class"
                )));
            }
        }
        Ok(())
    }

    /// The classes that pools name and that do not exist at time zero. Call it once all steps are read.
    pub(super) fn missing_classes(&mut self) -> BTreeSet<String> {
        let classes = &self.node_classes;
        let (start, mut missing) = (&classes.start, classes.missing.clone());
        // A class cannot go while it has nodes, so a dump that lacks such a class is not whole.
        let has_nodes = |pool: &String| start.nodes.iter().any(|node| node.pool == *pool);
        let undumped =
            start.by_pool.iter().filter(|(_, class)| !start.classes.contains_key(*class));
        let assumed: BTreeSet<_> = undumped
            .filter(|(pool, _)| !classes.is_closed || start.classes.is_empty() || has_nodes(pool))
            .map(|(_, class)| class)
            .collect();
        let is_whole = classes.is_closed && assumed.is_empty() && !start.classes.is_empty();
        let mut unknown = Vec::new();
        for (class, pool) in &classes.named {
            if start.classes.contains_key(class)
                || assumed.contains(class)
                || missing.contains(class)
            {
                continue;
            }
            let is_applied = classes.by_name.contains_key(class);
            if is_whole {
                missing.insert(class.clone());
                self.notices.extend((!is_applied).then(|| {
                    format!("NodePool/{pool} names the node class `{class}`, which the cluster lacks, so it is not Ready and launches nothing")
                }));
            } else if !is_applied && (classes.is_closed || !start.classes.is_empty()) {
                unknown.push((pool.clone(), class.clone()));
            }
        }
        for (pool, class) in unknown {
            let detail = format!(
                "It names the node class `{class}`, which the scenario does not show to exist. The run takes it to be a plain one."
            );
            self.doubt(
                DoubtKind::UnresolvedSelector,
                format!("NodePool/{pool}"),
                detail,
                "Add the class to the change, or import the cluster with its node classes.",
            );
        }
        missing
    }

    /// For pools that come to allow an architecture for which their class may have no image.
    pub(super) fn doubt_architectures(&mut self, plan: &Plan) {
        let classes = &self.node_classes;
        let hides = |name: &String| {
            classes
                .by_name
                .get(name)
                .is_some_and(|class| classes.inventory.hides_architectures(&class.spec.to_json()))
        };
        let pools: Vec<_> =
            classes.by_pool.iter().filter(|(_, class)| classes.is_closed && hides(class)).collect();
        if pools.is_empty() {
            return;
        }
        let before = architectures_by_pool(&Plan { steps: Vec::new(), ..plan.clone() });
        let (after, mut open) = (architectures_by_pool(plan), Vec::new());
        for (pool, class) in pools {
            let users = classes.start.by_pool.iter().filter(|(_, own)| *own == class);
            let used: BTreeSet<_> =
                users.filter_map(|(pool, _)| before.get(pool)).flatten().collect();
            let new = after
                .get(pool)
                .into_iter()
                .flatten()
                .filter(|architecture| !used.contains(architecture));
            open.extend(
                new.map(|architecture| (pool.clone(), class.clone(), architecture.clone())),
            );
        }
        for (pool, class, architecture) in open {
            let detail = format!(
                "NodePool/{pool} now allows {architecture}, and the import does not show that the class has an image for it."
            );
            self.doubt(
                DoubtKind::UnresolvedSelector,
                format!("{EC2}/{class}"),
                detail,
                "Import the class from the cluster, with its `status`.",
            );
        }
    }
}
