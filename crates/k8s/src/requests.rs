//! How much of a node a pod takes, by the rules that the scheduler and the kubelet share.

use k8s_openapi::api::core::v1::{Container, PodSpec, ResourceRequirements};

use crate::{Quantity, Resources, add_resources, resources_from_api};

/// The pod's effective requests: containers and sidecars, the init peak, pod-level requests and overhead.
pub fn pod_requests(spec: &PodSpec) -> Resources {
    let mut sidecars = Resources::new();
    let mut init_peak = Resources::new();
    for container in spec.init_containers.iter().flatten() {
        let mut in_use = sidecars.clone();
        add_resources(&mut in_use, &requests_or_limits(container.resources.as_ref()));
        raise(&mut init_peak, &in_use);
        if is_sidecar(container) {
            sidecars = in_use;
        }
    }
    let mut total = sidecars;
    for container in &spec.containers {
        add_resources(&mut total, &requests_or_limits(container.resources.as_ref()));
    }
    raise(&mut total, &init_peak);
    if let Some(pod_level) = &spec.resources {
        // A pod-level limit stands in for a request only where no container asks for that resource.
        for (name, limit) in resources_from_api(pod_level.limits.as_ref()) {
            total.entry(name).or_insert(limit);
        }
        total.extend(resources_from_api(pod_level.requests.as_ref()));
    }
    add_resources(&mut total, &resources_from_api(spec.overhead.as_ref()));
    total
}

/// The most of a resource that a pod can use. It is infinite if a container has no limit, and the pod has none either.
pub fn pod_limit(spec: &PodSpec, resource: &str) -> f64 {
    let limit = |resources: &Option<ResourceRequirements>| {
        let limits = resources_from_api(resources.as_ref().and_then(|all| all.limits.as_ref()));
        limits.get(resource).map_or(f64::INFINITY, |limit| limit.as_f64())
    };
    let of_containers = lasting_containers(spec).map(|container| limit(&container.resources));
    of_containers.sum::<f64>().min(limit(&spec.resources))
}

/// Adds the one of a node's `pods` that every pod takes beside its requests.
pub fn with_pod_slot(mut requests: Resources) -> Resources {
    requests.insert("pods".to_owned(), Quantity::from_units(1));
    requests
}

/// The containers and the sidecars.
pub fn lasting_containers(spec: &PodSpec) -> impl Iterator<Item = &Container> {
    spec.init_containers.iter().flatten().filter(|it| is_sidecar(it)).chain(&spec.containers)
}

fn is_sidecar(init_container: &Container) -> bool {
    init_container.restart_policy.as_deref() == Some("Always")
}

/// The API server defaults a missing request to its limit; a template has not been through that yet.
fn requests_or_limits(resources: Option<&ResourceRequirements>) -> Resources {
    let mut requests =
        resources_from_api(resources.and_then(|resources| resources.limits.as_ref()));
    requests
        .extend(resources_from_api(resources.and_then(|resources| resources.requests.as_ref())));
    requests
}

fn raise(floor: &mut Resources, to: &Resources) {
    for (name, quantity) in to {
        let current = floor.entry(name.clone()).or_default();
        *current = (*current).max(*quantity);
    }
}
