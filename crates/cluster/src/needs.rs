//! Trims the control plane to what a scenario uses. Idle controllers and API groups cost time at boot and at every jump.

use std::collections::BTreeSet;

use churnlab_k8s::DefaultSpread;
use churnlab_k8s::kinds::{
    AUTOSCALER_CONTROLLER, JOB_CONTROLLER, Kind, VOLUME_CONTROLLERS, is_node_class,
};

#[derive(Debug, Clone, Default)]
pub struct Needs {
    /// The kinds that the scenario mentions. None means that anything may come, as when a person takes over.
    pub kinds: Option<BTreeSet<String>>,
    /// Roughly how many pods there will be.
    pub pods: u64,
    /// How many flavors Karpenter will hold, counting each once for every pool.
    pub instance_types: u32,
    /// Admission plugins to turn on.
    pub admission: Vec<String>,
    pub default_spreads: Vec<DefaultSpread>,
    /// No condition reads Karpenter's metrics or its log.
    pub spares_node_metrics: bool,
}

const ALWAYS_ON: &[&str] = &[
    "daemonset-controller",
    "garbage-collector-controller",
    "node-lifecycle-controller",
    "pod-garbage-collector-controller",
    "replicaset-controller",
    "taint-eviction-controller",
];

/// No kind that names its controllers uses these.
const SPARE_APIS: &[&str] = &[
    "admissionregistration.k8s.io/v1",
    "authentication.k8s.io/v1",
    "authorization.k8s.io/v1",
    "certificates.k8s.io/v1",
    "flowcontrol.apiserver.k8s.io/v1",
    "networking.k8s.io/v1/ingressclasses",
    "networking.k8s.io/v1/ingresses",
    "networking.k8s.io/v1/networkpolicies",
    "rbac.authorization.k8s.io/v1",
];
const AUTOSCALING_APIS: &[&str] = &["autoscaling/v1", "autoscaling/v2"];
const PLUGINS_OF_SPARE_APIS: &str = "DefaultIngressClass,ValidatingAdmissionPolicy";

/// Up to here, a cluster's heaps stay well inside the fixed limits of [`Needs::go_runtime`].
const FEW_PODS: u64 = 200;

impl Needs {
    /// None if some kind takes the whole control plane.
    fn chosen_controllers(&self) -> Option<BTreeSet<&'static str>> {
        let mut names = BTreeSet::from_iter(ALWAYS_ON.iter().copied());
        for kind in self.kinds.as_ref()?.iter().filter(|kind| !is_node_class(kind)) {
            names.extend(Kind::find(kind)?.controllers?);
        }
        Some(names)
    }

    pub fn has_volumes(&self) -> bool {
        self.runs(VOLUME_CONTROLLERS[0])
    }

    pub fn has_jobs(&self) -> bool {
        self.runs(JOB_CONTROLLER)
    }

    fn runs(&self, controller: &str) -> bool {
        self.chosen_controllers().is_none_or(|names| names.contains(controller))
    }

    /// The controller manager's `--controllers`.
    pub(crate) fn controllers(&self) -> String {
        self.chosen_controllers().map_or("*".to_owned(), |names| Vec::from_iter(names).join(","))
    }

    pub(crate) fn api_server_flags(&self) -> Vec<String> {
        if self.chosen_controllers().is_none() {
            return Vec::new();
        }
        let idle = AUTOSCALING_APIS.iter().filter(|_| !self.runs(AUTOSCALER_CONTROLLER));
        let apis = SPARE_APIS.iter().chain(idle).map(|api| format!("--runtime-config={api}=false"));
        apis.chain([format!("--disable-admission-plugins={PLUGINS_OF_SPARE_APIS}")]).collect()
    }

    /// Go collects garbage every two minutes of lab time unless `GOGC` is off, which would take most of a quiet run.
    /// A small cluster therefore collects at a fixed heap size instead.
    pub(crate) fn go_runtime(&self, small_heap_mib: u32) -> Vec<(&'static str, String)> {
        if self.kinds.is_some() && self.pods <= FEW_PODS {
            vec![
                ("GOGC", "off".into()),
                ("GOMEMLIMIT", format!("{small_heap_mib}MiB")),
                ("GOMAXPROCS", "1".into()),
            ]
        } else {
            vec![("GOGC", "300".into())]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn using(kinds: &[&str]) -> Needs {
        Needs {
            kinds: Some(kinds.iter().map(|kind| kind.to_string()).collect()),
            pods: 1,
            ..Needs::default()
        }
    }

    #[test]
    fn a_kind_brings_its_controllers() {
        let controllers = using(&["NodePool", "CronJob"]).controllers();
        assert!(
            controllers.contains("cronjob-controller") && controllers.contains(",job-controller")
        );
        assert!(!controllers.contains("statefulset"));
    }

    #[test]
    fn an_unlisted_kind_gets_the_whole_control_plane() {
        for needs in [using(&["Deployment", "ResourceQuota"]), Needs::default()] {
            assert_eq!(needs.controllers(), "*");
            assert!(needs.api_server_flags().is_empty());
        }
    }
}
