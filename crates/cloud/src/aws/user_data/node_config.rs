//! AL2023's NodeConfigs. Later ones override earlier ones, key by key, and the flags of all apply last.

use churnlab_k8s::spelled;
use serde::Deserialize;
use serde_json::Value;

use super::flags;
use super::startup::{Startup, Unreadable, count, entries, invalid, reserved};

pub(super) fn read(configs: &[String]) -> Result<Startup, Unreadable> {
    let (mut startup, mut all_flags) =
        (Startup { device_for_pods: "/dev/xvda", ..Startup::default() }, Vec::new());
    for text in configs {
        let documents = serde_saphyr::from_multiple::<Value>(text);
        for config in documents.map_err(|error| Unreadable::NodeConfig(error.to_string()))? {
            if config["kind"] != "NodeConfig" {
                return Err(Unreadable::NoKubelet);
            }
            apply(&config["spec"], &mut startup)?;
            let flags = config["spec"]["kubelet"]["flags"].as_array().into_iter().flatten();
            all_flags.extend(flags.map(spelled));
        }
    }
    flags::apply(&all_flags.join(" "), &mut startup)?;
    Ok(startup)
}

fn apply(spec: &Value, Startup { boot, taints, .. }: &mut Startup) -> Result<(), Unreadable> {
    let kubelet = &spec["kubelet"]["config"];
    if let Some(expression) =
        spec["kubelet"].get("maxPodsExpression").filter(|_| kubelet.get("maxPods").is_none())
    {
        return Err(invalid(
            "maxPodsExpression, which the lab cannot evaluate",
            &spelled(expression),
        ));
    }
    let whole = |key| kubelet.get(key).map(|it| count(key, &spelled(it))).transpose();
    boot.max_pods = whole("maxPods")?.or(boot.max_pods);
    boot.pods_per_core = whole("podsPerCore")?.or(boot.pods_per_core);
    boot.kube_reserved.extend(reserved("kubeReserved", entries(&kubelet["kubeReserved"]))?);
    boot.system_reserved.extend(reserved("systemReserved", entries(&kubelet["systemReserved"]))?);
    boot.eviction_hard.extend(entries(&kubelet["evictionHard"]));
    if let Some(strategy) = spec["instance"]["localStorage"]["strategy"].as_str() {
        boot.uses_instance_store = strategy == "RAID0";
    }
    if let Some(listed) = kubelet.get("registerWithTaints").filter(|it| !it.is_null()) {
        *taints = Vec::deserialize(listed)
            .map_err(|_| invalid("registerWithTaints", &spelled(listed)))?;
    }
    Ok(())
}
