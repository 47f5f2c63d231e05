//! Collects objects one at a time, and holds only what an import needs of each.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_documents::for_each_object;
use churnlab_fields::Untested;
use churnlab_fields::stand_ins::stand_in;
use churnlab_k8s::autoscaler::AUTOSCALER;
use churnlab_k8s::karpenter::NodePool;
use churnlab_k8s::labels::respell_auto_mode;
use churnlab_plan::Provider;
use jiff::Timestamp;
use semver::Version;
use serde_json::Value;

use crate::anonymize::Anonymizer;
use crate::controller::Controller;
use crate::json::{spelled, text};
use crate::kinds::Kind;
use crate::object::{Facts, Id, Object, bad_figure, is_over};
use crate::placeholders::{Placeholders, first_unfilled};
use crate::signs::Signs;
use crate::slim::{mark_template, slim};
use crate::{Error, aws_classes, timestamps};

/// Picks the release that the lab runs for an image's tag, among those of this provider's code.
pub type NearestRelease = fn(Provider, &Version) -> Version;

#[derive(Debug, Default)]
pub struct Dump {
    pub(crate) anonymizer: Option<Anonymizer>,
    pub(crate) objects: BTreeMap<Id, Object>,
    /// The pods of controllers that make them all alike, by controller.
    pub(crate) broods: BTreeMap<Id, Brood>,
    /// Those that were given twice, and differently. The later counts.
    pub(crate) replaced: BTreeSet<Id>,
    /// How many there were of each kind that is not read.
    pub(crate) skipped: BTreeMap<String, usize>,
    /// The skipped objects whose effect the lab does not model.
    pub(crate) unmodelled: BTreeMap<Id, Untested>,
    /// The kinds that a live cluster would not list.
    pub(crate) denied: Vec<Kind>,
    pub(crate) controller: Option<Controller>,
    pub(crate) signs: Signs,
    /// Stands for the moment of the dump.
    pub(crate) newest: Option<Timestamp>,
    pub(crate) nearest_release: Option<NearestRelease>,
    /// Whose provider code the scenario is to run. None leaves that to the import.
    pub(crate) wanted: Option<Provider>,
    /// By name, once all objects are in.
    pub(crate) pools: BTreeMap<String, NodePool>,
    pub(crate) placeholders: Placeholders,
    pub(crate) is_filled: bool,
}

#[derive(Debug)]
pub(crate) struct Brood {
    pub(crate) newest: Object,
    /// Each pod's node, by the pod's name.
    pub(crate) nodes: BTreeMap<String, Option<String>>,
}

impl Dump {
    pub fn new(anonymize: bool) -> Self {
        Self { anonymizer: anonymize.then(Anonymizer::default), ..Self::default() }
    }

    /// Gives `${name}` a value in the objects that are added from now on.
    pub fn set(&mut self, name: &str, value: &str) {
        self.placeholders.set(name, value);
    }

    /// Says which release to run for a provider's. Without this, it is the one of the same number.
    pub fn choose_release_by(&mut self, nearest: NearestRelease) {
        self.nearest_release = Some(nearest);
    }

    /// Says whose provider code the scenario runs. Without this, it is the AWS provider's own wherever that can run.
    pub fn run_provider(&mut self, provider: Provider) {
        self.wanted = Some(provider);
    }

    /// Drops the objects of a kind, so that it can be listed again.
    pub fn forget(&mut self, kind: &Kind) {
        self.objects.retain(|id, _| id.kind != kind.name);
        if kind.name == "Pod" {
            self.broods.clear();
        }
    }

    /// Records that the cluster would not list a kind.
    pub fn deny(&mut self, kind: &Kind) {
        self.forget(kind);
        self.denied.push(*kind);
    }

    /// Adds every object of a YAML or JSON file. `file` is for errors.
    pub fn read(&mut self, file: &str, bytes: &[u8]) -> Result<(), Error> {
        let mut outcome = Ok(());
        let parsed = for_each_object(file, bytes, |object| {
            if outcome.is_ok() {
                outcome = self.add(file, &object);
            }
        });
        // The line at fault may be a Secret's.
        parsed.map_err(churnlab_documents::Error::without_excerpt)?;
        outcome
    }

    pub fn add(&mut self, file: &str, written: &Value) -> Result<(), Error> {
        let filled = self.placeholders.filled(written);
        let written = filled.as_ref().unwrap_or(written);
        self.newest = self.newest.max(timestamps::newest(written));
        let standing_in = stand_in(written).and_then(Result::ok);
        let written = standing_in.as_ref().unwrap_or(written);
        let Some(kind) = Kind::of(written) else { return self.skip(file, written) };
        self.is_filled = true;
        let name = spelled(&written["metadata"]["name"]);
        let object = || match name.as_str() {
            "" => format!("one {}", kind.name),
            name => format!("{}/{name}", kind.name),
        };
        if let Some(field) = kind.missing_field(written) {
            return Err(Error::Incomplete { file: file.to_owned(), object: object(), field });
        }
        if kind.name == "NodePool" && written["apiVersion"] != kind.api_version {
            let version = text(&written["apiVersion"]).to_owned();
            return Err(Error::OldPool { file: file.to_owned(), name, version });
        }
        let is_built_in = kind.name == "PriorityClass" && name.starts_with("system-");
        if is_over(written) || is_built_in {
            return Ok(());
        }
        let mut manifest = slim(kind, written);
        let is_ec2_class = kind.name == "EC2NodeClass";
        let needs_images =
            is_ec2_class && self.wanted.is_some_and(|wanted| wanted.profile().reads_ec2);
        let of_images = || aws_classes::unfilled_image(written).filter(|_| needs_images);
        // The rest of a class may well be full of shell variables.
        let figures = is_ec2_class.then(|| aws_classes::what_shapes_nodes(&manifest["spec"]));
        if let Some(name) = first_unfilled(figures.as_ref().unwrap_or(&manifest))
            .map(str::to_owned)
            .or_else(of_images)
        {
            return Err(Error::Unfilled { file: file.to_owned(), object: object(), name });
        }
        if let Some((field, problem)) = bad_figure(written) {
            return Err(Error::BadValue {
                file: file.to_owned(),
                object: object(),
                field,
                problem,
            });
        }
        self.signs.note(written);
        let found = self.controller.take().into_iter().chain(Controller::find(written));
        self.controller = found.max_by_key(|it| it.standing);
        if self.anonymizer.is_none() {
            mark_template(&mut manifest, written);
        }
        respell_auto_mode(&mut manifest);
        if is_ec2_class && self.anonymizer.is_some() {
            aws_classes::complete(&mut manifest, written);
        } else if is_ec2_class {
            aws_classes::add_status(&mut manifest, written);
        }
        let mut object = Object { manifest, facts: Facts::of(written) };
        if let Some(anonymizer) = &mut self.anonymizer {
            anonymizer.object(&mut object);
        }
        self.keep(object);
        Ok(())
    }

    /// A map that is no object, such as a chart's values, may well lie among manifests.
    fn skip(&mut self, file: &str, written: &Value) -> Result<(), Error> {
        if let Some(kind) = written["kind"].as_str() {
            self.is_filled = true;
            *self.skipped.entry(kind.to_owned()).or_default() += 1;
            let [namespace, name] =
                ["namespace", "name"].map(|key| text(&written["metadata"][key]));
            let whole = churnlab_fields::untested(written).into_values();
            self.unmodelled.extend(whole.map(|whole| (Id::new(kind, namespace, name), whole)));
        } else if let Some(name) = written["metadata"]["name"].as_str() {
            let (file, object) = (file.to_owned(), name.to_owned());
            return Err(Error::Incomplete { file, object, field: "kind" });
        } else if !written.is_object() {
            return Err(Error::NoObject { file: file.to_owned() });
        }
        Ok(())
    }

    fn keep(&mut self, mut object: Object) {
        let id = object.id();
        if id.kind == AUTOSCALER
            && let Some(earlier) = self.objects.remove(&id)
        {
            object = merged_autoscaler(earlier, object);
        }
        let makes_broods = |owner: &Id| ["ReplicaSet", "DaemonSet"].contains(&owner.kind.as_str());
        let Some(owner) = object.owner().filter(|owner| id.kind == "Pod" && makes_broods(owner))
        else {
            if self.objects.get(&id).is_some_and(|earlier| earlier.manifest != object.manifest) {
                self.replaced.insert(id.clone());
            }
            self.objects.insert(id, object);
            return;
        };
        let first = || Brood { newest: object.clone(), nodes: BTreeMap::new() };
        let brood = self.broods.entry(owner).or_insert_with(first);
        brood.nodes.insert(id.name, object.facts.node.clone());
        if object.facts.created >= brood.newest.facts.created {
            brood.newest = object;
        }
    }

    pub(crate) fn all<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Object> {
        let from_first = self.objects.range(Id::new(kind, "", "")..);
        from_first.take_while(move |(id, _)| id.kind == kind).map(|(_, object)| object)
    }

    /// Nodes, and then NodeClaims.
    pub(crate) fn machines(&self) -> impl Iterator<Item = &Object> {
        self.all("Node").chain(self.all("NodeClaim"))
    }

    /// How many volumes a Node can attach, if its CSINode says.
    pub(crate) fn attach_limit(&self, node: &Object) -> Option<u32> {
        self.get("CSINode", node.name())?.facts.attach_limit
    }

    /// Of a kind that has no namespace.
    pub(crate) fn get(&self, kind: &str, name: &str) -> Option<&Object> {
        self.objects.get(&Id::new(kind, "", name))
    }
}

/// A ScaledObject has the rules, and the autoscaler that KEDA made of it has the status.
fn merged_autoscaler(earlier: Object, later: Object) -> Object {
    let (mut rules, status) = match (&earlier.facts.readings, &later.facts.readings) {
        (None, Some(_)) => (earlier, later),
        _ => (later, earlier),
    };
    rules.facts.readings = rules.facts.readings.or(status.facts.readings);
    rules
}
