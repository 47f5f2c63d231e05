//! What the API server adds to a pod: default requests, a priority, tolerations, and its runtime's overhead and placement.

use std::collections::BTreeMap;

use churnlab_k8s::kinds::{count_keys, pod_path, pods_at_once};
use churnlab_k8s::labels::{Labels, OF_JOBS};
use churnlab_k8s::{ApiResources, DefaultSpread, add_default_spreads, pod_requests};
use churnlab_placement::{Workload, or_empty};
use churnlab_plan::{KubernetesPlan, Manifest, Step};
use k8s_openapi::api::core::v1::{LimitRangeSpec, PodSpec, Toleration};
use k8s_openapi::api::node::v1::Scheduling;

use super::{Error, read};

pub(super) const SYSTEM_PRIORITIES: [(&str, i32); 2] =
    [("system-node-critical", 2_000_001_000), ("system-cluster-critical", 2_000_000_000)];

pub(super) struct Admission<'a> {
    /// By namespace, what a container requests unless it says.
    default_requests: BTreeMap<&'a str, ApiResources>,
    /// By class. The global default also stands under the empty name.
    priorities: BTreeMap<&'a str, i32>,
    runtimes: BTreeMap<&'a str, Runtime>,
    tolerates_extended_resources: bool,
    /// The scheduler adds these, to its own copy of the pod.
    default_spreads: &'a [DefaultSpread],
}

struct Runtime {
    overhead: ApiResources,
    scheduling: Scheduling,
}

impl<'a> Admission<'a> {
    pub(super) fn new(
        manifests: impl Iterator<Item = &'a Manifest>,
        kubernetes: &'a KubernetesPlan,
    ) -> Result<Self, Error> {
        let mut this = Self {
            default_requests: BTreeMap::new(),
            priorities: SYSTEM_PRIORITIES.into(),
            runtimes: BTreeMap::new(),
            default_spreads: &kubernetes.default_spreads,
            tolerates_extended_resources: kubernetes
                .admission
                .iter()
                .any(|it| it == "ExtendedResourceToleration"),
        };
        for manifest in manifests {
            match manifest.kind() {
                "LimitRange" => this.add_limits(manifest.namespace(), read(manifest, "/spec")?),
                "PriorityClass" => {
                    let value = read(manifest, "/value")?;
                    this.priorities.insert(manifest.name(), value);
                    if read(manifest, "/globalDefault")? {
                        this.priorities.insert("", value);
                    }
                }
                "RuntimeClass" => {
                    let overhead = read(manifest, "/overhead/podFixed")?;
                    let scheduling = read(manifest, "/scheduling")?;
                    this.runtimes.insert(manifest.name(), Runtime { overhead, scheduling });
                }
                _ => {}
            }
        }
        Ok(this)
    }

    fn add_limits(&mut self, namespace: &'a str, range: LimitRangeSpec) {
        let defaults = self.default_requests.entry(namespace).or_default();
        for limit in range.limits.iter().filter(|limit| limit.type_ == "Container") {
            let in_order = [&limit.default_request, &limit.default, &limit.max, &limit.min];
            in_order.into_iter().flatten().for_each(|amounts| fill_in(defaults, amounts));
        }
    }

    /// Those of the manifests that make pods for Karpenter to place.
    pub(super) fn admit_all<'m>(
        &self,
        manifests: impl Iterator<Item = &'m Manifest>,
        steps: &[&Step],
    ) -> Result<Vec<Workload>, Error> {
        let mut workloads = Vec::new();
        for manifest in manifests {
            let Some(path) = pod_path(manifest.kind()) else { continue };
            let pod: Option<PodSpec> = read(manifest, &format!("{path}/spec"))?;
            let Some(mut pod) = pod.filter(|pod| or_empty(&pod.node_name).is_empty()) else {
                continue;
            };
            let mut labels: Labels = read(manifest, &format!("{path}/metadata/labels"))?;
            if manifest.kind() == "Job" {
                labels.extend(OF_JOBS.map(|key| (key.to_owned(), manifest.name().to_owned())));
            }
            self.admit(&mut pod, manifest.namespace());
            add_default_spreads(&mut pod, manifest.kind(), &labels, self.default_spreads);
            let name = manifest.reference().to_string();
            workloads.push(Workload::new(
                name,
                manifest.namespace(),
                &labels,
                pod,
                pending(manifest, steps),
            ));
        }
        Ok(workloads)
    }

    fn admit(&self, pod: &mut PodSpec, namespace: &str) {
        pod.priority = self.priorities.get(or_empty(&pod.priority_class_name)).copied();
        if let Some(defaults) = self.default_requests.get(namespace) {
            for container in pod.init_containers.iter_mut().flatten().chain(&mut pod.containers) {
                let resources = container.resources.get_or_insert_default();
                let requests = resources.requests.get_or_insert_default();
                resources.limits.iter().chain([defaults]).for_each(|it| fill_in(requests, it));
            }
        }
        if self.tolerates_extended_resources {
            let extended = pod_requests(pod).into_keys().filter(|name| name.contains('/'));
            pod.tolerations.get_or_insert_default().extend(extended.map(|name| Toleration {
                key: Some(name),
                operator: Some("Exists".to_owned()),
                effect: Some("NoSchedule".to_owned()),
                ..Toleration::default()
            }));
        }
        if let Some(runtime) = self.runtimes.get(or_empty(&pod.runtime_class_name)) {
            let Scheduling { node_selector, tolerations } = runtime.scheduling.clone();
            fill_in(pod.overhead.get_or_insert_default(), &runtime.overhead);
            pod.node_selector.get_or_insert_default().extend(node_selector.unwrap_or_default());
            pod.tolerations.get_or_insert_default().extend(tolerations.unwrap_or_default());
        }
    }
}

/// How many of a manifest's pods are pending at once. One that starts with none may get some from a step.
fn pending(manifest: &Manifest, steps: &[&Step]) -> u64 {
    let raised = |step: &&Step| {
        let facts = step.action.facts();
        if let Some((target, replicas @ 1..)) = facts.scale {
            return target
                .matches(manifest.kind(), manifest.namespace(), manifest.name())
                .then_some(u64::from(replicas));
        }
        let (targets, patch) = facts.targets.zip(facts.patch)?;
        let spec = targets.matches(&manifest.object).then_some(&patch["spec"])?;
        let count = count_keys(manifest.kind()).first().and_then(|key| spec[key].as_u64());
        count.filter(|count| *count > 0).or((spec["suspend"] == false).then_some(1))
    };
    let count = match pods_at_once(&manifest.object) {
        0 => steps.iter().find_map(raised).unwrap_or(0),
        count => count,
    };
    let is_one_by_one = manifest.kind() == "StatefulSet"
        && manifest.object["spec"]["podManagementPolicy"] != "Parallel";
    if is_one_by_one { count.min(1) } else { count }
}

/// Adds the resources that the list lacks.
fn fill_in(list: &mut ApiResources, from: &ApiResources) {
    for (name, amount) in from {
        list.entry(name.clone()).or_insert_with(|| amount.clone());
    }
}
