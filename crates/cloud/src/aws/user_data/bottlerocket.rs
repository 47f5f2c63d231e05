//! Bottlerocket's settings, in TOML.

use churnlab_k8s::spelled;
use serde_json::Value;

use super::startup::{Startup, Unreadable, count, entries, only_thresholds, reserved, taint};

/// None if the text is no such thing.
pub(super) fn read(text: &str) -> Option<Result<Startup, Unreadable>> {
    toml::from_str::<Value>(text).ok()?.get("settings").map(apply)
}

fn apply(settings: &Value) -> Result<Startup, Unreadable> {
    let kubelet = &settings["kubernetes"];
    let mut startup = Startup {
        labels: entries(&kubelet["node-labels"]),
        device_for_pods: "/dev/xvdb",
        ..Startup::default()
    };
    for (key, values) in kubelet["node-taints"].as_object().into_iter().flatten() {
        for value in values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice) {
            startup.taints.push(taint(key, &spelled(value))?);
        }
    }
    let boot = &mut startup.boot;
    boot.reserves_by_max_pods = true;
    boot.max_pods =
        kubelet.get("max-pods").map(|it| count("max-pods", &spelled(it))).transpose()?;
    boot.kube_reserved = reserved("kube-reserved", entries(&kubelet["kube-reserved"]))?;
    boot.system_reserved = reserved("system-reserved", entries(&kubelet["system-reserved"]))?;
    if let Some(thresholds) = kubelet.get("eviction-hard") {
        boot.eviction_hard = only_thresholds(entries(thresholds));
    }
    boot.uses_instance_store =
        settings["bootstrap-commands"].to_string().contains("ephemeral-storage");
    startup.has_scripts = settings.get("bootstrap-containers").is_some();
    Ok(startup)
}
