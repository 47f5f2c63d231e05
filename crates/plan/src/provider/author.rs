//! An author's own provider, which only the command line can name. Its CRDs say which kinds it has.

use std::collections::BTreeMap;
use std::path::Path;

use churnlab_documents::{Error, Files, Result, documents_under, read_documents};
use churnlab_k8s::kinds::{KWOK_NODE_CLASS, Kind, cluster_wide, group_of, is_node_class};
use serde_json::{Value, json};

use super::{Build, Feature, Profile};
use crate::Effect;

/// What all such providers share. Each puts its own node class in.
pub(crate) const PROFILE: Profile = Profile {
    name: "author",
    build: Build::AuthorsPackage,
    node_class: &KWOK_NODE_CLASS,
    reports_as_advertised: false,
    reports_capacity: true,
    runs_without_the_lab: false,
    reads_ec2: false,
    heap_mib: |_| 0,
    usual_class_spec: None,
    supports: |feature| match feature {
        Feature::FalseFigures
        | Feature::AdvertiseRule
        | Feature::Quota
        | Feature::RepeatedLaunches
        | Feature::NodeClassChange => true,
        // These stand for what a provider does by itself, so the cloud's client has no way to carry them.
        Feature::Fault(Effect::Drift | Effect::OmitLabels(_) | Effect::NodeClassNotReady) => false,
        Feature::Fault(effect) => !matches!(effect, Effect::Aws(_)),
        Feature::Learning
        | Feature::Pick
        | Feature::FlavorsByPool
        | Feature::Ec2Settings
        | Feature::AwsCalls
        | Feature::Hiding => false,
    },
};

#[derive(Debug)]
pub struct CustomProvider {
    pub(super) profile: Profile,
    kinds: Vec<Kind>,
    crds: BTreeMap<String, String>,
}

impl PartialEq for CustomProvider {
    fn eq(&self, other: &Self) -> bool {
        self.crds == other.crds
    }
}

impl Eq for CustomProvider {}

impl CustomProvider {
    /// Reads the CRDs in a folder. The result lasts as long as the program, like every other provider's profile.
    pub fn read(files: &dyn Files, folder: &Path) -> Result<&'static Self, Error> {
        let refuse = |why: String| Error::new(format!("{}: {why}", folder.display()), None);
        let crds = definitions(files, folder)?;
        let classes = Vec::from_iter(crds.iter().filter(|(kind, _)| is_node_class(kind.name)));
        let (class, version) = match classes[..] {
            [(class, _)] if class.namespaced => {
                return Err(refuse(format!(
                    "Karpenter needs {} to have `scope: Cluster`",
                    class.name
                )));
            }
            [(class, crd)] => (class, stored_version(crd)),
            [] => {
                return Err(refuse(
                    "no CRD here defines a kind whose name ends in NodeClass".into(),
                ));
            }
            _ => {
                let names = Vec::from_iter(classes.iter().map(|(kind, _)| kind.name)).join(" and ");
                return Err(refuse(format!(
                    "the lab runs one kind of node class, and these CRDs define {names}"
                )));
            }
        };
        // An empty `spec` gets the CRD's defaults.
        let has_spec = version["schema"]["openAPIV3Schema"]["properties"]["spec"].is_object();
        let profile = Profile {
            node_class: Box::leak(Box::new(*class)),
            usual_class_spec: has_spec.then_some(|| json!({})),
            ..PROFILE
        };
        let named = |(kind, crd): &(Kind, Value)| {
            (format!("{}.{}", kind.plural, kind.group()), crd.to_string())
        };
        let kinds = crds.iter().map(|(kind, _)| *kind).collect();
        Ok(Box::leak(Box::new(Self { profile, kinds, crds: crds.iter().map(named).collect() })))
    }

    /// Each as JSON, by its name.
    pub fn crds(&self) -> &BTreeMap<String, String> {
        &self.crds
    }

    /// If one of its CRDs defines it.
    pub fn kind(&self, api_version: &str, name: &str) -> Option<&Kind> {
        self.kinds.iter().find(|it| it.group() == group_of(api_version) && it.name == name)
    }
}

/// Whatever else is in the folder, such as a kustomization, is passed over.
fn definitions(files: &dyn Files, folder: &Path) -> Result<Vec<(Kind, Value)>> {
    let paths = documents_under(files, folder).map_err(|error| Error::unreadable(folder, error))?;
    let mut found = Vec::new();
    for path in paths.unwrap_or_default() {
        let (name, bytes) = (path.display().to_string(), files.read(&path));
        let documents =
            read_documents(&name, &bytes.map_err(|error| Error::unreadable(&path, error))?)?;
        for crd in documents.into_iter().filter(|it| it["kind"] == "CustomResourceDefinition") {
            let needs = "a CRD needs `spec.group`, `spec.names` with `kind` and `plural`, and a stored version";
            let kind = kind_of(&crd).ok_or_else(|| Error::new(format!("{name}: {needs}"), None))?;
            found.push((kind, crd));
        }
    }
    Ok(found)
}

fn kind_of(crd: &Value) -> Option<Kind> {
    // They end up in the names of files and in the paths of requests.
    let word = |value: &Value| {
        let is_plain =
            |it: &&str| it.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
        value.as_str().filter(is_plain).map(str::to_owned)
    };
    let (spec, version) = (&crd["spec"], word(&stored_version(crd)["name"])?);
    let api_version = format!("{}/{version}", word(&spec["group"])?);
    let (name, plural) = (word(&spec["names"]["kind"])?, word(&spec["names"]["plural"])?);
    let kind = cluster_wide(api_version.leak(), name.leak(), plural.leak());
    Some(Kind { namespaced: spec["scope"] == "Namespaced", ..kind })
}

fn stored_version(crd: &Value) -> &Value {
    let mut versions = crd["spec"]["versions"].as_array().into_iter().flatten();
    versions.find(|it| it["storage"] == true).unwrap_or(&Value::Null)
}
