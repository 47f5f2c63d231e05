//! Renames things word by word, so that names built from other names still match: `data-db-0` belongs to `db`.

use std::collections::HashMap;

use churnlab_catalog::{Figures, Flavor};
use churnlab_fields::HONOURED_ANNOTATIONS;
use churnlab_k8s::autoscaler::USED_RESOURCES;
use churnlab_k8s::labels::{
    ARCH, AWS_NODE_CLASS, AWS_RESERVATION_ID, AWS_ZONE_ID, CAPACITY_TYPE, FLAVOR, HOSTNAME,
    INITIALIZED, OF_JOBS, OS, POOL, REGION, WINDOWS_BUILD, ZONE, standard_label,
};
use serde_json::Value;

use crate::json::spelled;
use crate::object::Object;
use crate::slim::NO_PROVISIONER;
use crate::slim::{DEFAULT_CLASS, REVISION_LABELS};

#[rustfmt::skip]
const NAME_FIELDS: &[&str] = &[
    "name", "namespace", "namespaces", "claimName", "volumeName", "priorityClassName", "runtimeClassName", "schedulerName",
    "handler", "storageClassName", "provisioner", "driver", "containerName", "container",
];
const KEY_FIELDS: &[&str] = &["key", "topologyKey", "matchLabelKeys", "mismatchLabelKeys"];
const LABEL_MAPS: &[&str] = &["labels", "matchLabels", "nodeSelector"];
/// Kubernetes gives these a meaning.
#[rustfmt::skip]
const RESERVED_NAMES: &[&str] = &[
    "default", "kube-system", "default-scheduler", "system-node-critical", "system-cluster-critical", "true", "false",
    NO_PROVISIONER, "kubernetes.io/aws-ebs", "ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com", "disk.csi.azure.com",
    "cinder.csi.openstack.org", "pd.csi.storage.gke.io",
];
/// Kubernetes or Karpenter sets or reads these. Anyone may make up other keys in their domains.
#[rustfmt::skip]
const RESERVED_KEYS: &[&str] = &[
    POOL, HOSTNAME, INITIALIZED, AWS_NODE_CLASS, "karpenter.sh/registered", "karpenter.sh/unregistered", "karpenter.sh/disrupted",
    "metadata.name", "kubernetes.io/metadata.name", "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index",
    "node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable", "node.kubernetes.io/unschedulable",
    "node.kubernetes.io/memory-pressure", "node.kubernetes.io/disk-pressure", "node.kubernetes.io/pid-pressure",
    "node.kubernetes.io/network-unavailable", DEFAULT_CLASS, AWS_RESERVATION_ID,
    "nvidia.com/gpu", "amd.com/gpu", "habana.ai/gaudi", "aws.amazon.com/neuron", "aws.amazon.com/neuroncore",
    "vpc.amazonaws.com/efa", "vpc.amazonaws.com/pod-eni", "vpc.amazonaws.com/PrivateIPv4Address",
];
#[rustfmt::skip]
const VENDORS: &[&str] = &[
    "eks.amazonaws.com", "karpenter.azure.com", "karpenter.k8s.alibabacloud", "karpenter.k8s.aws", "karpenter.k8s.gcp",
    "karpenter.kwok.sh", "karpenter.ovhcloud.sh",
];
#[rustfmt::skip]
const AWS_TRAITS: &[&str] = &[
    "karpenter.k8s.aws/capacity-reservation-type", "karpenter.k8s.aws/capacity-reservation-interruptible", "karpenter.k8s.aws/nitro-sandbox",
];
const SEPARATORS: [char; 4] = ['-', '.', '/', '_'];

#[derive(Debug, Clone, Default)]
pub(crate) struct Anonymizer {
    words: HashMap<String, String>,
}

impl Anonymizer {
    pub(crate) fn object(&mut self, Object { manifest, facts }: &mut Object) {
        self.fields(manifest);
        let owner = facts.owner.iter_mut().map(|(_, name)| name);
        for name in owner.chain(&mut facts.node) {
            *name = self.name(name);
        }
        let readings = facts.readings.iter_mut().flat_map(|(levels, _)| levels);
        for level in readings.filter(|level| !USED_RESOURCES.contains(&level.metric.as_str())) {
            level.metric = self.name(&level.metric);
        }
        facts.figures.iter_mut().for_each(|figures| self.figures(figures));
    }

    /// A catalog may be the user's own, and must go on matching the pods.
    pub(crate) fn flavor(&mut self, flavor: &mut Flavor) {
        let labels = std::mem::take(&mut flavor.labels).into_iter();
        flavor.labels = labels.map(|(key, value)| self.label(&key, &value)).collect();
        self.figures(&mut flavor.actual);
        self.figures(&mut flavor.advertised);
    }

    fn figures(&mut self, figures: &mut Figures) {
        for list in [&mut figures.capacity, &mut figures.allocatable] {
            *list = list.iter().map(|(name, amount)| (self.resource(name), *amount)).collect();
        }
    }

    fn fields(&mut self, value: &mut Value) {
        if let Value::Array(items) = value {
            items.iter_mut().for_each(|item| self.fields(item));
        }
        let Value::Object(map) = value else { return };
        // Requirements, taints and tolerations have a key, and their values beside it.
        let key = map.get("key").map(spelled);
        let is_resource = map.contains_key("target") && map.contains_key("name");
        for (field, mut value) in std::mem::take(map) {
            match (field.as_str(), &key) {
                (field, _) if is_label_map(field, &value) => self.labels(&mut value),
                // The `name` of an autoscaler's resource is `cpu` or `memory`.
                ("name", _) if is_resource => {}
                (field, _) if NAME_FIELDS.contains(&field) => {
                    each_text(&mut value, &mut |text| self.name(text));
                }
                (field, _) if KEY_FIELDS.contains(&field) => {
                    each_text(&mut value, &mut |text| self.key(text));
                }
                ("value" | "values", Some(key)) => {
                    each_text(&mut value, &mut |text| self.label(key, text).1);
                }
                _ => self.fields(&mut value),
            }
            map.insert(self.resource(&field), value);
        }
    }

    fn labels(&mut self, labels: &mut Value) {
        let Value::Object(map) = labels else { return };
        for (key, value) in std::mem::take(map) {
            let (key, value) = self.label(&key, &spelled(&value));
            map.insert(key, value.into());
        }
    }

    fn label(&mut self, key: &str, value: &str) -> (String, String) {
        // The AWS provider's CRD takes a reservation's id only in its usual form.
        if key == AWS_RESERVATION_ID {
            return (key.to_owned(), format!("cr-{}", self.name(value).replace(SEPARATORS, "")));
        }
        // `Gt` and `Lt` compare numbers.
        let is_kept = describes_hardware(key) || value.parse::<u16>().is_ok();
        (self.key(key), if is_kept { value.to_owned() } else { self.name(value) })
    }

    /// Only an extended resource has a domain, and no field of an object does.
    fn resource(&mut self, name: &str) -> String {
        if name.contains('/') { self.key(name) } else { name.to_owned() }
    }

    fn key(&mut self, key: &str) -> String {
        let reserved = [RESERVED_KEYS, HONOURED_ANNOTATIONS, &OF_JOBS, REVISION_LABELS];
        let is_kept = describes_hardware(key) || reserved.iter().any(|keys| keys.contains(&key));
        if is_kept { key.to_owned() } else { self.name(key) }
    }

    /// Short numbers stay, since a StatefulSet's pods and claims end in one, unless they spell an address.
    fn name(&mut self, name: &str) -> String {
        if RESERVED_NAMES.contains(&name) {
            return name.to_owned();
        }
        let is_short_number =
            |word: &str| word.len() <= 3 && word.bytes().all(|byte| byte.is_ascii_digit());
        let words: Vec<_> = name.split(SEPARATORS).collect();
        let is_address = words.windows(4).any(|four| four.iter().all(|it| is_short_number(it)));
        let separators = name.matches(SEPARATORS).chain([""]);
        let mut renamed = String::new();
        for (word, separator) in words.into_iter().zip(separators) {
            if word.is_empty() || (is_short_number(word) && !is_address) {
                renamed += word;
            } else {
                let next = self.words.len();
                renamed += self.words.entry(word.to_owned()).or_insert_with(|| pseudonym(next));
            }
            renamed += separator;
        }
        renamed
    }
}

/// Short, so that names stay within their limits, and never a word that YAML or Kubernetes gives a meaning.
fn pseudonym(mut index: usize) -> String {
    let mut word = String::from("x");
    loop {
        word.push(char::from(b'a' + (index % 26) as u8));
        index /= 26;
        if index == 0 {
            return word;
        }
    }
}

/// A ReplicationController's selector is a bare map of labels.
fn is_label_map(field: &str, value: &Value) -> bool {
    let is_bare = || value.get("matchLabels").or(value.get("matchExpressions")).is_none();
    LABEL_MAPS.contains(&field) || (field == "selector" && is_bare())
}

/// The values of these labels are the cloud's words, not the user's.
fn describes_hardware(key: &str) -> bool {
    let (domain, name) = key.split_once('/').unwrap_or_default();
    [FLAVOR, CAPACITY_TYPE, ARCH, OS, ZONE, REGION, AWS_ZONE_ID, WINDOWS_BUILD]
        .contains(&standard_label(key))
        || AWS_TRAITS.contains(&key)
        || (VENDORS.contains(&domain)
            && (name.starts_with("instance-") || name.starts_with("sku-")))
}

fn each_text(value: &mut Value, rename: &mut dyn FnMut(&str) -> String) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, rename)),
        Value::Null => {}
        Value::Bool(_) | Value::Number(_) | Value::String(_) | Value::Object(_) => {
            *value = rename(&spelled(value)).into()
        }
    }
}
