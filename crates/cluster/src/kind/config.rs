//! A kind configuration, with what the lab adds to it.

use std::path::Path;

use include_dir::{Dir, include_dir};
use serde_json::{Value, json};

use crate::KindError;

static SHIPPED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/kind-configs");

#[derive(Debug, Clone)]
pub struct KindConfig(Value);

impl KindConfig {
    /// One of `kind-configs/`, by its name without `.yaml`. This is all that a scenario may ask for.
    pub fn shipped(name: &str) -> Result<Self, KindError> {
        let named =
            || SHIPPED.files().filter_map(|file| Some((file.path().file_stem()?.to_str()?, file)));
        match named().find(|(stem, _)| *stem == name) {
            Some((_, file)) => Self::parse(name, file.contents()),
            None => {
                let known: Vec<_> = named().map(|(stem, _)| stem).collect();
                Err(KindError::UnknownConfig { name: name.to_owned(), known: known.join(", ") })
            }
        }
    }

    /// A shipped name, or else a file.
    pub fn named_by_user(name: &Path) -> Result<Self, KindError> {
        let text = name.to_string_lossy();
        match Self::shipped(&text) {
            Err(_) if name.exists() => {
                let content = std::fs::read(name).map_err(|error| KindError::BadConfig {
                    name: text.to_string(),
                    reason: error.to_string(),
                })?;
                Self::parse(&text, &content)
            }
            shipped => shipped,
        }
    }

    fn parse(name: &str, content: &[u8]) -> Result<Self, KindError> {
        let bad = |reason: String| KindError::BadConfig { name: name.to_owned(), reason };
        let mut config: Value =
            serde_saphyr::from_reader(content).map_err(|error| bad(error.to_string()))?;
        if config["kind"] != "Cluster"
            || !config["apiVersion"].as_str().is_some_and(|v| v.starts_with("kind.x-k8s.io/"))
        {
            return Err(bad("it must be a Cluster of kind.x-k8s.io/v1alpha4".to_owned()));
        }
        let theirs = match config["kubeadmConfigPatches"].take() {
            Value::Null => Vec::new(),
            Value::Array(patches) => patches,
            Value::Bool(_) | Value::Number(_) | Value::String(_) | Value::Object(_) => {
                return Err(bad("kubeadmConfigPatches must be a list".to_owned()));
            }
        };
        let nodes = config["nodes"].as_array().into_iter().flatten();
        let ours = like_the_process_back_end(nodes.filter(|node| node["role"] != "worker").count());
        // Later patches win, so the file's own come last.
        config["kubeadmConfigPatches"] = [ours].into_iter().chain(theirs).collect();
        Ok(Self(config))
    }

    pub(crate) fn text(&self, admission: &[String]) -> String {
        let mut config = self.0.clone();
        let patches = config["kubeadmConfigPatches"].as_array_mut();
        if let Some(patches) = patches.filter(|_| !admission.is_empty()) {
            // The flag replaces kubeadm's own, which names the first.
            let on = format!("NodeRestriction,{}", admission.join(","));
            let flags = json!({"extraArgs": {"enable-admission-plugins": on}});
            patches.push(
                json!({"kind": "ClusterConfiguration", "apiServer": flags}).to_string().into(),
            );
        }
        config.to_string()
    }
}

fn like_the_process_back_end(control_planes: usize) -> Value {
    // Pods may name accounts that do not exist, and no scenario can make the API server call out.
    let off = "ServiceAccount,MutatingAdmissionWebhook,ValidatingAdmissionWebhook";
    // A lone leader has no rival, but on a busy machine it would lose its lease and exit.
    let elect = (control_planes > 1).to_string();
    let patch = json!({
        "kind": "ClusterConfiguration",
        "apiServer": {"extraArgs": {"disable-admission-plugins": off}},
        "scheduler": {"extraArgs": {"leader-elect": elect}},
        "controllerManager": {"extraArgs": {
            "leader-elect": elect,
            "enable-dynamic-provisioning": "false",
            "kube-api-qps": "500",
            "kube-api-burst": "1000",
            // A scenario's Node may take any time to report its first condition.
            "node-startup-grace-period": "100000h",
        }},
    });
    patch.to_string().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &str = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n";

    #[test]
    fn a_scenario_cannot_name_a_file() {
        assert_eq!(KindConfig::shipped("workers").unwrap().0["nodes"].as_array().unwrap().len(), 3);
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/kind-configs/default.yaml");
        assert!(KindConfig::named_by_user(Path::new(path)).is_ok());
        assert!(KindConfig::shipped(path).unwrap_err().to_string().contains("default, workers"));
    }

    #[test]
    fn a_files_own_patches_come_last_however_it_was_saved() {
        let text = format!("\u{feff}{HEAD}kubeadmConfigPatches: [mine]\n").replace('\n', "\r\n");
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for content in [text.as_bytes(), &utf16] {
            let config = KindConfig::parse("file", content).unwrap();
            assert_eq!(
                config.0["kubeadmConfigPatches"],
                json!([like_the_process_back_end(1), "mine"])
            );
        }
    }

    #[test]
    fn other_content_is_refused() {
        for text in ["", "[1]", "kind: Pod", "{", &format!("{HEAD}kubeadmConfigPatches: 1")] {
            assert!(
                matches!(
                    KindConfig::parse("file", text.as_bytes()),
                    Err(KindError::BadConfig { .. })
                ),
                "{text}"
            );
        }
    }
}
