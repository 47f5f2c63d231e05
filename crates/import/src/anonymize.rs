//! Renames things word by word, so that names built from other names still match: `data-db-0` belongs to `db`.

use std::collections::HashMap;

use serde_json::Value;

use crate::json::{CAPACITY_TYPE, FLAVOR, TEMPLATE_HASH, spelled};

#[rustfmt::skip]
const NAME_FIELDS: &[&str] = &[
    "name", "namespace", "namespaces", "nodeName", "claimName", "volumeName", "priorityClassName", "runtimeClassName",
    "schedulerName", "handler",
];
const KEY_FIELDS: &[&str] = &["key", "topologyKey", "matchLabelKeys", "mismatchLabelKeys"];
const LABEL_MAPS: &[&str] = &["labels", "matchLabels", "nodeSelector"];
/// Kubernetes gives these a meaning.
#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "default", "kube-system", "default-scheduler", "system-node-critical", "system-cluster-critical", "true", "false",
];

#[derive(Debug, Default)]
pub(crate) struct Anonymizer {
    words: HashMap<String, String>,
}

impl Anonymizer {
    pub(crate) fn object(&mut self, value: &mut Value) {
        let map = match value {
            Value::Array(items) => return items.iter_mut().for_each(|item| self.object(item)),
            Value::Object(map) => map,
            _ => return,
        };
        let keeps_values = map.get("key").and_then(Value::as_str).is_some_and(describes_hardware);
        let has_key = map.contains_key("key");
        for (field, value) in map {
            let field = field.as_str();
            // A ReplicationController's selector is a bare map of labels.
            let is_bare_selector = field == "selector"
                && value.as_object().is_some_and(|it| it.values().all(Value::is_string));
            if LABEL_MAPS.contains(&field) || is_bare_selector {
                self.labels(value);
            } else if NAME_FIELDS.contains(&field) {
                each_text(value, &mut |text| self.name(text));
            } else if KEY_FIELDS.contains(&field) {
                each_text(value, &mut |text| self.key(text));
            } else if has_key && ["value", "values"].contains(&field) {
                if !keeps_values {
                    each_text(value, &mut |text| self.value(text));
                }
            } else {
                self.object(value);
            }
        }
    }

    fn labels(&mut self, labels: &mut Value) {
        let Value::Object(map) = labels else { return };
        for (key, mut value) in std::mem::take(map) {
            if !describes_hardware(&key) {
                each_text(&mut value, &mut |text| self.value(text));
            }
            map.insert(self.key(&key), value);
        }
    }

    fn key(&mut self, key: &str) -> String {
        let (domain, name) = key.split_once('/').unwrap_or(("", key));
        let is_under = |top: &str| domain == top || domain.ends_with(&format!(".{top}"));
        if domain == "node-role.kubernetes.io" {
            format!("{domain}/{}", self.name(name))
        } else if is_under("kubernetes.io")
            || is_under("k8s.io")
            || domain == "karpenter.sh"
            || describes_hardware(key)
            || [TEMPLATE_HASH, "metadata.name"].contains(&key)
        {
            key.to_owned()
        } else {
            self.name(key)
        }
    }

    /// Small numbers stay, since `Gt` and `Lt` compare them.
    fn value(&mut self, value: &str) -> String {
        if value.parse::<u16>().is_ok() { value.to_owned() } else { self.name(value) }
    }

    fn name(&mut self, name: &str) -> String {
        if RESERVED.contains(&name) {
            return name.to_owned();
        }
        let is_separator = |c: char| "-./_".contains(c);
        let mut renamed = String::new();
        for piece in name.split_inclusive(is_separator) {
            let word = piece.trim_end_matches(is_separator);
            let separator = &piece[word.len()..];
            // A StatefulSet's pods and claims end in an ordinal.
            let longest_number = if separator.is_empty() { 3 } else { 1 };
            if word.len() <= longest_number && word.chars().all(|c| c.is_ascii_digit()) {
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

/// The values of these labels are the cloud's words, not the user's, and catalogs must still match them.
fn describes_hardware(key: &str) -> bool {
    let (domain, name) = key.split_once('/').unwrap_or_default();
    let is_vendor = ["karpenter.k8s.", "karpenter.azure.", "karpenter.kwok.", "eks.amazonaws."]
        .iter()
        .any(|vendor| domain.starts_with(vendor));
    let is_kubernetes = domain.ends_with("kubernetes.io") && domain != "app.kubernetes.io";
    [FLAVOR, CAPACITY_TYPE, "nvidia.com/gpu"].contains(&key)
        || (is_vendor && (name.starts_with("instance-") || name.starts_with("sku-")))
        || (is_kubernetes && ["arch", "os", "zone", "region", "instance-type"].contains(&name))
}

fn each_text(value: &mut Value, rename: &mut dyn FnMut(&str) -> String) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, rename)),
        Value::String(_) | Value::Number(_) => *value = rename(&spelled(value)).into(),
        _ => {}
    }
}
