//! The fake cloud and the fake kubelet. `docs/cloud.md` says what they model.
//!
//! The ledger and the admission rules are pure. Everything else is tasks on the caller's runtime, which wait on the lab
//! clock and write to the API server.

mod api;
mod api_proxy;
mod author;
mod aws;
mod inferred;
mod instances;
mod kubelet;
mod ledger;
mod loopback;
mod node_classes;
mod node_facts;
mod provider_side;
mod providers;
mod saved;
mod socket;
mod storage;
mod waiting;
mod world;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use churnlab_clock::Clock;
use churnlab_journal::Event;
use churnlab_k8s::karpenter::NodeClaim;
use churnlab_plan::{CloudPlan, Fault, FixedNode, Plan};
use k8s_openapi::api::core::v1::{Node, Pod};

use tokio::sync::oneshot;

use api_proxy::ApiProxy;
use kubelet::Fleet;
pub use kubelet::workload_of;
pub use loopback::CONFINING_VARIABLES;
use node_classes::NodeClasses;
use provider_side::ProviderSide;
pub use saved::SavedCloud;
use storage::Driver;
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
    #[error("cannot write {}", path.display())]
    Write { path: PathBuf, source: std::io::Error },
    #[error("cannot listen on loopback")]
    ListenOnLoopback(#[source] std::io::Error),
    #[error("{origin}: the `{effect}` fault matches no {wanted}")]
    NoMatch { origin: String, effect: &'static str, wanted: &'static str },
    #[error("cannot {step}")]
    Api { step: String, source: Box<kube::Error> },
    #[error("the fixed node `{0}` did not become Ready")]
    NotReady(String),
    #[error("cannot accept the provider")]
    Accept(#[source] std::io::Error),
    #[error("cannot read the provider")]
    Unreadable(#[source] serde_json::Error),
    #[error("a task panicked")]
    Panicked,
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

struct Handle {
    fleet: Arc<Fleet>,
    driver: Arc<Driver>,
    node_classes: Arc<NodeClasses>,
    provider: ProviderSide,
    api_proxy: Option<Arc<ApiProxy>>,
    fixed_nodes: Vec<FixedNode>,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.fleet.world.stop();
    }
}

impl Cloud {
    /// Listens for the provider and arms the plan's faults. Call it inside a tokio runtime.
    pub fn start(setup: Setup<'_>) -> Result<Self, Error> {
        let (plan, socket, profile) =
            (setup.plan, setup.socket, setup.plan.cloud.provider.profile());
        let client = setup.client.clone();
        let world = Arc::new(World::new(setup));
        let api_proxy =
            ApiProxy::start_if_needed(&world, client, plan, socket.parent().unwrap_or(socket))?;
        let driver = Driver::new(world.clone(), plan);
        let fleet = Fleet::new(world.clone(), plan, driver.storage.subscribe());
        let provider = ProviderSide::start(fleet.clone(), plan, socket)?;
        let (node_classes, fixed_nodes) =
            (NodeClasses::new(world, profile.node_class), plan.nodes.clone());
        let cloud = Self(Arc::new(Handle {
            fleet,
            driver,
            node_classes,
            provider,
            api_proxy,
            fixed_nodes,
        }));
        plan.cloud.faults.iter().try_for_each(|fault| cloud.inject(fault))?;
        Ok(cloud)
    }

    fn fleet(&self) -> &Arc<Fleet> {
        &self.0.fleet
    }

    fn world(&self) -> &World {
        &self.0.fleet.world
    }

    /// What the provider must find in its environment to reach this cloud, beyond the socket.
    pub fn provider_environment(&self) -> Vec<(&'static str, String)> {
        let proxy =
            self.0.api_proxy.iter().map(|it| ("KUBECONFIG", it.kubeconfig.display().to_string()));
        self.0.provider.environment().into_iter().chain(proxy).collect()
    }

    /// Creates the plan's fixed nodes, and waits until pods can be scheduled on them.
    pub async fn add_fixed_nodes(&self) -> Result<(), Error> {
        instances::add_fixed_nodes(self.fleet(), &self.0.fixed_nodes).await
    }

    /// Time zero: the periods of the faults armed so far count from here.
    pub fn begin(&self) {
        self.world().ledger(|ledger, now| ledger.begin(now));
        self.0.provider.begin();
        self.0.api_proxy.iter().for_each(|proxy| proxy.begin());
        self.0.driver.storage.send_modify(|storage| storage.has_begun = true);
    }

    /// While this is on, a pod that is bound is Running and Ready as soon as it can be.
    pub fn set_laying_out(&self, is_on: bool) {
        self.fleet().is_laying_out.store(is_on, Ordering::Relaxed);
    }

    /// Why the bound pod with this uid cannot start, if it cannot.
    pub fn why_stuck(&self, pod: &str) -> Option<String> {
        self.fleet().stuck_pods().get(pod).cloned()
    }

    pub fn see_storage(&self, object: StorageObject, exists: bool) {
        storage::see(&self.0.driver, object, exists);
    }

    /// The class stops being Ready, for the period or for good.
    pub async fn fail_node_class(&self, name: &str, period: Option<Duration>) -> Result<(), Error> {
        self.0.node_classes.fail(name, period).await
    }

    pub fn see_claim(&self, claim: &NodeClaim) {
        self.0.provider.see_claim(claim);
    }

    pub fn see_pod(&self, pod: &Pod) {
        self.fleet().pod_rules.see(pod);
        self.0.driver.storage.send_if_modified(|storage| storage.see_pod(pod, true));
        self.fleet().kubelets().see_pod(self.fleet(), pod);
    }

    pub fn forget_pod(&self, pod: &Pod) {
        self.fleet().kubelets().forget_pod(pod);
        self.0.driver.storage.send_if_modified(|storage| storage.see_pod(pod, false));
        self.fleet().stuck_pods().remove(pod.metadata.uid.as_deref().unwrap_or_default());
    }

    pub fn see_node(&self, node: &Node) {
        self.0.driver.see_node(node, true);
        let has_joined = self.fleet().kubelets().see_node(self.fleet(), node);
        if let Some(id) =
            node.spec.as_ref().and_then(|spec| spec.provider_id.as_ref()).filter(|_| has_joined)
        {
            self.0.provider.see_join(id);
        }
    }

    pub fn forget_node(&self, node: &Node) {
        self.0.driver.see_node(node, false);
        self.fleet().kubelets().forget_node(node);
    }

    /// Applies to later launches. Instances keep their figures, and armed faults stay armed.
    pub fn reconfigure(&self, plan: &CloudPlan) {
        self.world().ledger(|ledger, _| ledger.reconfigure(plan));
        self.0.provider.reconfigure(plan);
    }

    /// Arms a fault, or lets it strike now if it is one that strikes existing instances.
    pub fn inject(&self, fault: &Fault) -> Result<(), Error> {
        self.0.provider.inject(self.fleet(), fault)
    }

    /// Describes each armed fault that has matched nothing so far.
    pub fn unused_faults(&self) -> Vec<String> {
        self.world().ledger(|ledger, _| ledger.unused_faults())
    }

    /// Describes each pod rule that has governed no pod so far.
    pub fn unused_pod_rules(&self) -> Vec<String> {
        self.fleet().pod_rules.unused().collect()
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

    /// Returns when a fault wants Karpenter killed.
    pub async fn crash_is_due(&self) {
        match &self.0.api_proxy {
            Some(proxy) => proxy.crash.notified().await,
            None => std::future::pending().await,
        }
    }
}
