//! Providers' node classes. An EC2NodeClass shapes the flavors of its pools, and a change to any class drifts its nodes.

use churnlab_catalog::NodeClass;
use churnlab_catalog::account::Resource;
use churnlab_documents::Result;
use churnlab_documents::tree::{At, Lists, Node, require};
use churnlab_fields::UserData;
use churnlab_k8s::karpenter::node_class_label;
use churnlab_k8s::kinds::{EC2_NODE_CLASS, is_node_class};
use churnlab_k8s::labels::AWS_NODE_CLASS;
use churnlab_plan::node_class::{self, DEFAULT_NAME, REVISION_ANNOTATION};
use churnlab_plan::{Action, Feature, Manifest, ObjectRef, Selection};
use serde_json::json;

use super::class_history::Class;
use super::normalise::{self, claim_spec_path};
use super::reader::Reader;
use super::references::identity;

pub(super) const EC2: &str = EC2_NODE_CLASS.name;
/// The fields of its `spec` that give figures. The rest is full of shell variables, which need not be declared.
const FIGURES: [&str; 2] = ["kubelet", "blockDeviceMappings"];

/// The node classes that `Kind/name`, or the `of` of this map, stands for. None for any other kind, or with a narrower choice.
pub(super) fn target(node: &Node) -> Option<ObjectRef> {
    if node.get("labels").or(node.get("count")).is_some() {
        return None;
    }
    let text = node.get("of").unwrap_or(node).as_str()?;
    let (kind, name) = text.split_once('/').unwrap_or((text, "*"));
    is_node_class(kind).then(|| ObjectRef { kind: kind.into(), namespace: None, name: name.into() })
}

/// Karpenter labels a claim with the name of its class. For the stand-in it does so itself.
fn class_label(reference: &Node) -> Option<String> {
    let (group, kind) =
        (reference.get("group")?.domain().ok()?, reference.get("kind")?.name().ok()?);
    (group != node_class::GROUP).then(|| node_class_label(&group, &kind))
}

/// A name that still holds a shell variable cannot be an object's.
fn stand_in_name(name: Option<&Node>) -> String {
    name.and_then(|name| name.domain().ok()).unwrap_or_else(|| DEFAULT_NAME.to_owned())
}

impl Reader<'_, '_> {
    /// Returns a provider's own class, or in a step the stand-in as it is from then on.
    pub(super) fn node_class(&mut self, written: &Node, kind: &str) -> Result<Option<Manifest>> {
        let (origin, is_own) = (written.at.origin(), self.own_class_kind() == Some(kind));
        if let Some(own) = self.own_class_kind().filter(|_| !is_own) {
            if self.node_classes.is_running {
                return Err(written.error(format!("this provider reads only the kind {own}")));
            }
            self.notice(format!(
                "{origin}: skipped a {kind}: this provider reads only the kind {own}"
            ));
            return Ok(None);
        }
        let mut object = Node::map_at(&written.at);
        object.set(&["metadata"], self.vars.resolve_declared(written.need("metadata")?)?);
        object.set(&["spec"], Node::map_at(&written.at));
        for entry in written.read("spec", Node::entries)?.into_iter().flatten() {
            let names_an_image = is_own && entry.key == "amiSelectorTerms";
            let value = match names_an_image || kind == EC2 && FIGURES.contains(&entry.key.as_str())
            {
                true => self.vars.resolve(&entry.value)?,
                false => self.vars.resolve_declared(&entry.value)?,
            };
            object.set(&["spec", &entry.key], value);
        }
        if !self.edit(&mut object, kind)? {
            return Ok(None);
        }
        let name = stand_in_name(object.find(&["metadata", "name"]));
        if kind == EC2 && !self.node_classes.is_running {
            let status = written.get("status").map(Node::to_json).unwrap_or_default();
            self.node_classes.inventory.add(&object.need("spec")?.to_json(), &status);
        }
        if is_own {
            self.define_class(kind, name.clone(), object.need("spec")?.clone())?;
            return self.own_class(object, written, &name).map(Some);
        }
        if let Some(revision) = object.find(&["metadata", "annotations", REVISION_ANNOTATION]) {
            return Ok(Some(revised(&name, revision.str()?, &written.at)));
        }
        let read = match kind {
            EC2 => "only what shapes the flavors counts, and that a change drifts its nodes",
            _ => "nothing counts, except that a change drifts its nodes",
        };
        let notice = format!("{origin}: of {kind}/{}, {read}", identity(&object)?.1);
        // An import has said that it runs the model.
        self.notices.extend((!self.node_classes.is_closed || kind != EC2).then_some(notice));
        let spec = object.remove("spec").unwrap_or_else(|| Node::map_at(&written.at));
        let stand_in = self.define_class(kind, name, spec)?;
        Ok(self.node_classes.is_running.then_some(stand_in))
    }

    fn define_class(&mut self, kind: &str, name: String, mut spec: Node) -> Result<Manifest> {
        // The stand-in's revision is a hash of the class, from which no secret must be guessed.
        if let Some(written) = spec.get_mut("userData") {
            let UserData { text: reduced, unread } =
                UserData::reduce(written.as_str().unwrap_or_default());
            if !unread.is_empty() {
                self.notice(format!(
                    "the user data of {kind}/{name} has a setting or a script that may change what a node offers. The lab does not read it, so its effect is not tested; state that effect in the flavors"
                ));
            }
            self.library.had_secrets |= written.as_str().is_some_and(|text| text != reduced);
            *written = Node::text_at(&written.at, &reduced);
        }
        if kind == EC2 && self.node_classes.is_closed && self.node_classes.is_running {
            self.judge_class(&name, &spec)?;
        }
        let classes = &mut self.node_classes;
        let figures = if kind == EC2 { NodeClass::read(&spec)? } else { NodeClass::default() };
        let before = classes.by_name.remove(&name);
        classes.is_stale |=
            before.as_ref().map_or(&NodeClass::default(), |it| &it.figures) != &figures;
        let selectors = |spec: &Node| {
            [Resource::Image, Resource::Subnet]
                .map(|resource| spec.get(resource.selector()).map(Node::to_json))
        };
        classes.is_stale |=
            before.as_ref().is_none_or(|before| selectors(&before.spec) != selectors(&spec));
        let revisions = match before.filter(|_| classes.is_running) {
            Some(before) => before.revisions,
            None => vec![spec.to_json()],
        };
        let mut class = Class { kind: kind.to_owned(), spec, figures, revisions };
        let (revision, at) = (classes.revise(&name, &mut class), class.spec.at.clone());
        classes.by_name.insert(name.clone(), class);
        if !revision.is_empty() {
            self.cloud.require(Feature::NodeClassChange, &at)?;
        }
        Ok(revised(&name, &revision, &at))
    }

    fn classes_matching(&self, target: &ObjectRef, at: &At) -> Result<Vec<String>> {
        let classes = self.node_classes.by_name.iter();
        let matching = classes.clone().filter(|(name, it)| target.matches(&it.kind, "", name));
        let names = Vec::from_iter(matching.map(|(name, _)| name.clone()));
        if names.is_empty() {
            let known = Vec::from_iter(classes.map(|(name, it)| format!("{}/{name}", it.kind)));
            require(at, "node class", &target.to_string(), &known)?;
        }
        Ok(names)
    }

    /// Lists are replaced, as in any custom resource.
    pub(super) fn patch_classes(&mut self, target: &ObjectRef, patch: &Node) -> Result<Action> {
        if let Some(status) = patch.entry("status") {
            let error = status.at.error("a node class's status is its provider's to write");
            return Err(error.help("use `fault: node-class-not-ready`"));
        }
        let mut stand_ins = Vec::new();
        for name in self.classes_matching(target, &patch.at)? {
            let mut spec = self.node_classes.by_name[&name].spec.clone();
            patch.get("spec").inspect(|change| spec.merge(change, Lists::Replace));
            stand_ins.push(self.define_class(&target.kind, name, spec)?);
        }
        if self.own_class_kind().is_none() {
            return Ok(Action::Apply(stand_ins));
        }
        let patch = normalise::finished(patch.clone(), &target.kind)?;
        Ok(Action::Patch { targets: self.in_the_cluster(target.clone()), patch })
    }

    pub(super) fn delete_classes(&self, target: ObjectRef, at: &At) -> Result<Action> {
        // The scenario may lack the manifest of a class that its pools name.
        if target.kind != node_class::KIND && !self.node_classes.named.contains_key(&target.name) {
            self.classes_matching(&target, at)?;
        }
        Ok(Action::Delete { targets: self.in_the_cluster(target), count: None })
    }

    fn in_the_cluster(&self, classes: ObjectRef) -> Selection {
        Selection {
            kind: self.cloud.plan.provider.profile().node_class.name.to_owned(),
            namespace: None,
            name: Some(classes.name).filter(|name| name != "*"),
            labels: Default::default(),
        }
    }

    /// Points a pool or a claim, or a patch of the `pools`, at its class as that is in the cluster.
    pub(super) fn use_stand_in(
        &mut self,
        object: &mut Node,
        kind: &str,
        pools: Vec<String>,
    ) -> Result<()> {
        let Some(spec) = claim_spec_path(kind).and_then(|it| object.find_mut(it)) else {
            return Ok(());
        };
        spec.read("nodeClassRef", |reference| self.check_class_reference(reference))?;
        let name = stand_in_name(spec.find(&["nodeClassRef", "name"]));
        let mut class = Node::map_at(&spec.at);
        let profile = self.cloud.plan.provider.profile();
        let (group, class_kind) = (profile.node_class.group(), profile.node_class.name);
        for (key, value) in [("group", group), ("kind", class_kind), ("name", &name)] {
            class.set(&[key], Node::text_at(&spec.at, value));
        }
        let is_named = spec.get("nodeClassRef").is_some();
        let is_ec2 = self.node_classes.by_name.get(&name).is_some_and(|it| it.kind == EC2);
        let label = spec
            .get("nodeClassRef")
            .and_then(class_label)
            .or(is_ec2.then(|| AWS_NODE_CLASS.to_owned()));
        let value = Node::text_at(&spec.at, &name);
        spec.set(&["nodeClassRef"], class);
        let label = label.filter(|_| !profile.has_own_node_class());
        if let Some(key) = label.filter(|_| is_named && kind == "NodePool" && value.name().is_ok())
        {
            object.set(&["spec", "template", "metadata", "labels", &key], value);
        }
        let classes = &mut self.node_classes;
        for pool in pools.into_iter().filter(|_| is_named && kind == "NodePool") {
            classes.named.entry(name.clone()).or_insert_with(|| pool.clone());
            let before = classes.by_pool.insert(pool, name.clone());
            classes.is_stale |= before.as_ref() != Some(&name) && !classes.by_name.is_empty();
        }
        Ok(())
    }
}

fn revised(name: &str, revision: &str, at: &At) -> Manifest {
    let mut object = node_class::stand_in(name);
    object["metadata"]["annotations"] = json!({REVISION_ANNOTATION: revision});
    Manifest { object, origin: at.origin() }
}
