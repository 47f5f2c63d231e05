//! Karpenter's own container, as a dump shows it. Only the options that the lab knows are ever held.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_fields::options::{self, is_known, variable};
use churnlab_k8s::kinds::pod_path;
use jiff::Timestamp;
use semver::Version;
use serde_json::Value;

use crate::json::{items, spelled, text};
use crate::timestamps::time;

#[derive(Debug, Default)]
pub(crate) struct Controller {
    /// The provider's release, which need not be that of Karpenter's core.
    pub(crate) tag: Option<Version>,
    /// Its image is the OVH provider's.
    pub(crate) is_ovhs: bool,
    /// Values by the name of the flag.
    options: BTreeMap<String, String>,
    /// Variables whose value is in a ConfigMap or a Secret.
    pub(crate) hidden: BTreeSet<String>,
    pub(crate) has_env_from: bool,
    /// A Deployment says what is wanted, while its pods may be of an older revision.
    pub(crate) standing: (bool, Option<Timestamp>),
}

impl Controller {
    pub(crate) fn find(written: &Value) -> Option<Self> {
        let kind = text(&written["kind"]);
        let path = pod_path(kind).filter(|_| ["Deployment", "Pod"].contains(&kind))?;
        let pod = written.pointer(path)?;
        let container = items(&pod["spec"]["containers"]).iter().find(|it| is_karpenter(it))?;
        let labelled =
            |of: &Value| version(text(&of["metadata"]["labels"]["app.kubernetes.io/version"]));
        let tag =
            version(image(container).1).or_else(|| labelled(written)).or_else(|| labelled(pod));
        let mut this = Self {
            tag,
            is_ovhs: image(container).0.contains("ovh"),
            has_env_from: !items(&container["envFrom"]).is_empty(),
            standing: (kind == "Deployment", time(&written["metadata"]["creationTimestamp"])),
            ..Self::default()
        };
        items(&container["env"]).iter().for_each(|entry| this.read_variable(entry));
        this.read_flags(items(&container["command"]).iter().chain(items(&container["args"])));
        Some(this)
    }

    /// The value of a flag or its variable, unless that is empty.
    pub(crate) fn given(&self, flag: &str) -> Option<&str> {
        self.options.get(flag).map(String::as_str).filter(|value| !value.is_empty())
    }

    fn read_variable(&mut self, entry: &Value) {
        let name = text(&entry["name"]);
        let flag = name.to_lowercase().replace('_', "-");
        if !options::is_karpenter_variable(name) {
            return;
        }
        if entry["valueFrom"].is_object() {
            self.hidden.insert(name.to_owned());
        } else {
            self.options.insert(flag, spelled(&entry["value"]));
        }
    }

    /// A flag comes before its variable.
    fn read_flags<'a>(&mut self, words: impl Iterator<Item = &'a Value>) {
        let mut words = words.map(spelled).peekable();
        while let Some(word) = words.next() {
            let Some(written) = word.strip_prefix('-') else { continue };
            let written = written.trim_start_matches('-');
            let (flag, value) = match written.split_once('=') {
                Some((flag, value)) => (flag, Some(value.to_owned())),
                None => (written, words.next_if(|next| !next.starts_with('-'))),
            };
            if is_known(flag) {
                self.hidden.remove(&variable(flag));
                self.options.insert(flag.to_owned(), value.unwrap_or_else(|| "true".to_owned()));
            }
        }
    }
}

/// A mirror may rename the image, but the charts all set `KARPENTER_SERVICE`.
fn is_karpenter(container: &Value) -> bool {
    let mut path = image(container).0.rsplit('/');
    let is_named = match (path.next().unwrap_or_default(), path.next()) {
        ("karpenter" | "karpenter-controller", _) => true,
        ("controller", Some(parent)) => parent.contains("karpenter"),
        (name, _) => name.starts_with("karpenter-provider-"),
    };
    is_named || items(&container["env"]).iter().any(|it| it["name"] == "KARPENTER_SERVICE")
}

/// The repository and the tag.
fn image(container: &Value) -> (&str, &str) {
    let image = text(&container["image"]).split('@').next().unwrap_or_default();
    image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((image, ""))
}

/// `1.6.5-aks` is 1.6.5. The tag of a snapshot, `0-` and a commit, is no release.
fn version(tag: &str) -> Option<Version> {
    let number = tag.trim_start_matches('v').split(['-', '+', '_']).next()?;
    number.parse().or_else(|_| format!("{number}.0").parse()).ok()
}
