//! The `karpenter` and `kubernetes` sections.

use churnlab_documents::Result;
use churnlab_documents::tree::{Entry, Node};
use churnlab_k8s::DefaultSpread;
use churnlab_plan::{KarpenterOptions, KarpenterPlan, KubernetesPlan};

use crate::grammar::{self, AdmissionPlugin, Strictness};

/// A flag with one of these in its name reads or writes files, listens, or re-points Karpenter.
const REFUSED: [&str; 8] =
    ["path", "paths", "file", "kubeconfig", "master", "port", "leader", "profiling"];

pub(super) fn karpenter(node: &Node) -> Result<KarpenterPlan> {
    node.check(&grammar::KARPENTER)?;
    let version = node.read("version", karpenter_version)?.unwrap_or_else(|| "latest".to_owned());
    let KarpenterOptions { feature_gates, settings } = karpenter_options(node)?;
    let (feature_gates, settings) =
        (feature_gates.unwrap_or_default(), settings.unwrap_or_default());
    Ok(KarpenterPlan { version, feature_gates, settings })
}

pub(super) fn karpenter_options(node: &Node) -> Result<KarpenterOptions> {
    Ok(KarpenterOptions {
        feature_gates: node
            .read("featureGates", |gates| gates.entries()?.map(feature_gate).collect())?,
        settings: node.read("settings", |settings| settings.entries()?.map(setting).collect())?,
    })
}

pub(super) fn karpenter_version(node: &Node) -> Result<String> {
    let text = node.str()?;
    match semver::Version::parse(text.strip_prefix('v').unwrap_or(text)) {
        Ok(version) => Ok(format!("v{version}")),
        Err(_) if text == "latest" => Ok(text.to_owned()),
        Err(_) if text.contains('/') || text.starts_with('.') => {
            Err(node.error("a scenario cannot name a checkout").help("pass it with --karpenter"))
        }
        Err(_) => Err(node.expected("a release such as v1.14.1, or latest")),
    }
}

fn feature_gate(entry: &Entry) -> Result<(String, bool)> {
    if entry.key.is_empty() || !entry.key.chars().all(|c| c.is_ascii_alphanumeric()) {
        return Err(entry.key_node().expected("a feature gate such as NodeOverlay"));
    }
    Ok((entry.key.clone(), entry.value.flag()?))
}

fn setting(Entry { key, at, value, .. }: &Entry) -> Result<(String, String)> {
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
    };
    if !key.split('-').all(is_word) {
        let error = at.error(format!("`{key}` is not the name of a flag"));
        return Err(error.help("write it as in batch-max-duration, without the leading dashes"));
    }
    if key == "feature-gates" {
        return Err(at.error("feature gates go under `karpenter.featureGates`"));
    }
    if key.split('-').any(|word| REFUSED.contains(&word)) {
        let error = at.error(format!("a scenario cannot set `{key}`"));
        return Err(
            error.note("the lab decides Karpenter's files, ports, cluster and leader election")
        );
    }
    Ok((key.clone(), value.text()?))
}

pub(super) fn kubernetes(node: &Node) -> Result<KubernetesPlan> {
    node.check(&grammar::KUBERNETES)?;
    Ok(KubernetesPlan {
        version: node.read("version", kubernetes_version)?,
        kind_config: node.read("kindConfig", Node::name)?,
        admission: node.each("admission", |it| it.word::<AdmissionPlugin>().and(it.text()))?,
        default_spreads: node.each("defaultSpreads", default_spread)?,
    })
}

fn default_spread(node: &Node) -> Result<DefaultSpread> {
    node.check(&grammar::DEFAULT_SPREAD)?;
    let (skew, strictness) = (node.need("maxSkew")?, node.need("whenUnsatisfiable")?);
    Ok(DefaultSpread {
        topology_key: node.need("topologyKey")?.text()?,
        max_skew: skew.positive()?.try_into().map_err(|_| skew.expected("a number of pods"))?,
        when_unsatisfiable: strictness.word::<Strictness>().and(strictness.text())?,
    })
}

fn kubernetes_version(node: &Node) -> Result<String> {
    let text = node.str()?.trim_start_matches('v');
    let parts: Vec<_> = text.split('.').collect();
    let is_numeric = parts.iter().all(|part| part.parse::<u16>().is_ok());
    if !is_numeric || !(2..=3).contains(&parts.len()) {
        return Err(node.expected("a release such as 1.34 or 1.34.3"));
    }
    Ok(text.to_owned())
}
