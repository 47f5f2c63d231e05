//! The fake cloud and the fake kubelet. `docs/cloud.md` says what they model.
//!
//! The ledger and the admission rules are pure. Everything else is tasks on the caller's runtime, which wait on the lab
//! clock and write to the API server.

mod api;
mod instances;
mod kubelet;
mod ledger;
mod node_classes;
mod protocol;
mod server;
mod storage;
mod world;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use churnlab_clock::Clock;
use churnlab_journal::Event;
use churnlab_scenario::{CloudPlan, Fault, Plan};
use k8s_openapi::api::core::v1::{Node, Pod};
use tokio::net::UnixListener;
use tokio::sync::oneshot;

pub use kubelet::workload_of;
pub use storage::{StorageObject, absent_driver};
use world::World;

/// The kwok Stages that turn the lab's marks on Nodes and pods into their status.
pub const STAGES: &str = include_str!("stages.yaml");

/// A claim with this annotation belongs to the starting layout: it boots at once, and launch faults spare it.
pub const LAYOUT_ANNOTATION: &str = "churnlab.io/layout";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot listen on {}", path.display())]
    Listen { path: PathBuf, source: std::io::Error },
    #[error("{origin}: the `{effect}` fault matches no {wanted}")]
    NoMatch { origin: String, effect: &'static str, wanted: &'static str },
    #[error("cannot {step}")]
    Api { step: String, source: Box<kube::Error> },
    #[error("the fixed node `{0}` did not become Ready")]
    NotReady(String),
}

pub struct Setup<'a> {
    pub plan: &'a Plan,
    pub client: kube::Client,
    pub clock: Clock,
    /// Where the Go provider will connect.
    pub socket: &'a Path,
    pub emit: Arc<dyn Fn(Event) + Send + Sync>,
}

/// One run's cloud. Its tasks stop when the last clone goes.
#[derive(Clone)]
pub struct Cloud(Arc<Handle>);

struct Handle(Arc<World>);

impl Drop for Handle {
    fn drop(&mut self) {
        self.0.stop();
    }
}

impl Cloud {
    /// Listens for the provider and arms the plan's faults. Call it inside a tokio runtime.
    pub fn start(setup: Setup<'_>) -> Result<Self, Error> {
        let listener = UnixListener::bind(setup.socket)
            .map_err(|source| Error::Listen { path: setup.socket.to_owned(), source })?;
        let plan = setup.plan;
        let cloud = Self(Arc::new(Handle(Arc::new(World::new(setup)))));
        for fault in &plan.cloud.faults {
            cloud.inject(fault)?;
        }
        cloud.world().spawn(server::serve(cloud.world().clone(), listener));
        Ok(cloud)
    }

    fn world(&self) -> &Arc<World> {
        &self.0.0
    }

    /// Creates the plan's fixed nodes, and waits until pods can be scheduled on them.
    pub async fn add_fixed_nodes(&self) -> Result<(), Error> {
        instances::add_fixed_nodes(self.world()).await
    }

    /// Time zero: the periods of the faults armed so far count from here.
    pub fn begin(&self) {
        self.world().ledger(|ledger, now| ledger.begin(now));
        self.world().storage.send_modify(|storage| storage.has_begun = true);
    }

    /// While this is on, a pod that is bound is Running and Ready as soon as it can be.
    pub fn set_laying_out(&self, is_on: bool) {
        self.world().is_laying_out.store(is_on, Ordering::Relaxed);
    }

    /// Why the bound pod with this uid cannot start, if it cannot.
    pub fn why_stuck(&self, pod: &str) -> Option<String> {
        self.world().stuck_pods().get(pod).cloned()
    }

    pub fn see_storage(&self, object: StorageObject, exists: bool) {
        storage::see(self.world(), object, exists);
    }

    /// The class stops being Ready, for the period or for good.
    pub async fn fail_node_class(&self, name: &str, period: Option<Duration>) -> Result<(), Error> {
        node_classes::fail(self.world(), name, period).await
    }

    pub fn see_pod(&self, pod: &Pod) {
        self.world().pod_rules.see(pod);
        self.world().storage.send_if_modified(|storage| storage.see_pod(pod, true));
        self.world().kubelets().see_pod(self.world(), pod);
    }

    pub fn forget_pod(&self, pod: &Pod) {
        self.world().kubelets().forget_pod(pod);
        self.world().storage.send_if_modified(|storage| storage.see_pod(pod, false));
        self.world().stuck_pods().remove(pod.metadata.uid.as_deref().unwrap_or_default());
    }

    pub fn see_node(&self, node: &Node) {
        self.world().kubelets().see_node(self.world(), node);
    }

    pub fn forget_node(&self, node: &Node) {
        self.world().kubelets().forget_node(node);
    }

    /// Applies to later launches. Instances keep their figures, and armed faults stay armed.
    pub fn reconfigure(&self, plan: &CloudPlan) {
        self.world().ledger(|ledger, _| ledger.reconfigure(plan));
    }

    /// Arms a fault, or lets it strike now if it is one that strikes existing instances.
    pub fn inject(&self, fault: &Fault) -> Result<(), Error> {
        instances::inject(self.world(), fault)
    }

    /// Describes each armed fault that has matched nothing so far.
    pub fn unused_faults(&self) -> Vec<String> {
        self.world().ledger(|ledger, _| ledger.unused_faults())
    }

    /// Describes each pod rule that has governed no pod so far.
    pub fn unused_pod_rules(&self) -> Vec<String> {
        self.world().pod_rules.unused().collect()
    }

    /// Resolves once the next instance exists. Karpenter never gets the reply to that launch, unless this is dropped first.
    pub fn intercept_launch(&self) -> impl Future<Output = ()> + use<> {
        let (launched, wait) = oneshot::channel();
        self.world().set_interceptor(launched);
        async move {
            if wait.await.is_err() {
                std::future::pending().await
            }
        }
    }
}
