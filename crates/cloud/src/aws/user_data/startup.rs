//! What user data makes of a machine.

use churnlab_catalog::Ec2Boot;
use churnlab_k8s::labels::Labels;
use churnlab_k8s::{NATIVE_RESOURCES, Resources, spelled};
use churnlab_plan::Taint;
use serde_json::Value;

#[derive(Debug, Default)]
pub(in crate::aws) struct Startup {
    pub(in crate::aws) labels: Labels,
    pub(in crate::aws) taints: Vec<Taint>,
    pub(in crate::aws) boot: Ec2Boot,
    /// Among the template's block devices.
    pub(in crate::aws) device_for_pods: &'static str,
    /// Beyond the one that starts the kubelet.
    pub(in crate::aws) has_scripts: bool,
}

#[derive(Debug, thiserror::Error)]
pub(in crate::aws) enum Unreadable {
    #[error(
        "its user data has no NodeConfig, Bottlerocket settings or call of EKS's bootstrap script"
    )]
    NoKubelet,
    #[error("its user data is not valid MIME: {0}")]
    Mime(#[from] mailparse::MailParseError),
    #[error("its user data has a NodeConfig that is not valid: {0}")]
    NodeConfig(String),
    #[error("its user data gives the kubelet `{value}` for {setting}")]
    Setting { setting: String, value: String },
}

pub(super) fn invalid(setting: &str, value: &str) -> Unreadable {
    Unreadable::Setting { setting: setting.to_owned(), value: value.to_owned() }
}

pub(super) fn count(setting: &str, text: &str) -> Result<u32, Unreadable> {
    text.parse().map_err(|_| invalid(setting, text))
}

/// Process ids can be reserved too, but no pod requests them.
pub(super) fn reserved(setting: &str, amounts: Labels) -> Result<Resources, Unreadable> {
    let native = amounts.into_iter().filter(|(name, _)| NATIVE_RESOURCES.contains(&name.as_str()));
    native
        .map(|(name, size)| Ok((name, size.parse().map_err(|_| invalid(setting, &size))?)))
        .collect()
}

pub(super) fn entries(map: &Value) -> Labels {
    map.as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.clone(), spelled(value)))
        .collect()
}

/// From `value:Effect`, whose value may be empty.
pub(super) fn taint(key: &str, rest: &str) -> Result<Taint, Unreadable> {
    let (value, effect) = rest.rsplit_once(':').ok_or_else(|| invalid("a taint", rest))?;
    let value = Some(value.to_owned()).filter(|it| !it.is_empty());
    Ok(Taint { key: key.to_owned(), value, effect: effect.to_owned() })
}

/// The kubelet adds no default to thresholds that it is given as a whole.
pub(super) fn only_thresholds(given: Labels) -> Labels {
    let none = ["memory.available", "nodefs.available"].map(|it| (it.to_owned(), "0".to_owned()));
    none.into_iter().chain(given).collect()
}
