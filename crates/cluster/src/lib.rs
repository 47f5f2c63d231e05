//! Starts and stops the Kubernetes clusters that churnlab runs on.
//!
//! A cluster is a control plane, plus kwok and Karpenter as children of the lab. Everything stops when it is dropped.

mod client;
mod credentials;
mod engine;
mod error;
mod fleet;
mod karpenter;
mod kind;
mod kind_error;
mod kwok;
mod lease;
mod needs;
mod processes;
mod saved;
mod wait;
mod workdir;

use std::path::{Path, PathBuf};

use churnlab_clock::Clock;
use churnlab_toolchain::{Kubernetes, Program};

pub use engine::Engine;
pub use error::Error;
pub use karpenter::{KarpenterLaunch, ProviderNeeds};
pub use kind::{
    Kind, KindConfig, NODE_IMAGE, REAL_NODE, came_with_the_cluster, delete_kind_cluster,
    keep_off_real_nodes,
};
pub use kind_error::KindError;
pub use kwok::CANARY_LABEL;
pub use lease::{Lease, Leased};
pub use needs::Needs;
pub use saved::SavedData;
pub use wait::{Poll, wait_for};
pub use workdir::abandoned_folders;

use fleet::Fleet;
use kind::KindCluster;
use workdir::WorkDir;

/// Where the control plane comes from.
#[derive(Debug, Clone)]
pub enum ControlPlane {
    Processes { etcd: Program, kubernetes: Kubernetes },
    Kind(Kind),
}

impl ControlPlane {
    /// Whether it comes with real nodes, and pods of its own.
    pub fn is_kind(&self) -> bool {
        matches!(self, Self::Kind(_))
    }

    /// Of the programs that make it up, by name.
    pub fn versions(&self) -> Vec<(String, String)> {
        match self {
            Self::Processes { etcd, kubernetes } => {
                vec![
                    ("etcd".into(), etcd.version.clone()),
                    ("kubernetes".into(), kubernetes.version.to_string()),
                ]
            }
            Self::Kind(kind) => vec![
                ("kind".into(), kind.program.version.clone()),
                ("kubernetes".into(), kind.kubernetes.clone()),
                ("nodeImage".into(), kind.node_image.clone()),
            ],
        }
    }
}

pub struct Spec<'a> {
    pub control_plane: &'a ControlPlane,
    pub kwok: &'a Program,
    /// kwok's Stages, as YAML.
    pub stages: &'a str,
    pub needs: Needs,
    /// The folder for each component's log.
    pub logs: &'a Path,
    /// The objects that it starts with. kind cannot take any.
    pub data: Option<&'a SavedData>,
}

pub struct Cluster {
    // Dropped in this order: the programs stop before their files go.
    fleet: Fleet,
    _kind: Option<KindCluster>,
    dir: WorkDir,
    client: kube::Client,
}

impl Cluster {
    /// Returns once the API server takes requests. The other components are then still starting.
    ///
    /// The calling thread must outlive the cluster: its children are killed when it ends.
    pub async fn start(spec: Spec<'_>, clock: &Clock) -> Result<Self, Error> {
        let dir = WorkDir::create()?;
        let fleet = Fleet::new(dir.path(), spec.logs, clock.clone(), spec.needs.clone());
        let (kind, client) = match spec.control_plane {
            ControlPlane::Processes { etcd, kubernetes } => {
                spec.data.map(|data| data.copy_into(&dir)).transpose()?;
                (None, processes::start(&fleet, &dir, etcd, kubernetes, &spec.needs, clock).await?)
            }
            ControlPlane::Kind(kind) => {
                let (cluster, client) =
                    kind.start(&dir, &spec.needs, &fleet.log("kind"), clock).await?;
                (Some(cluster), client)
            }
        };
        kwok::start(&fleet, &dir, spec.kwok, spec.stages, kind.is_some())?;
        Ok(Self { fleet, _kind: kind, dir, client })
    }

    /// Call it once the CRDs are served: its garbage collector looks for new kinds only every 30 seconds.
    /// It returns with the API server wholly ready.
    pub async fn start_controller_manager(
        &self,
        control_plane: &ControlPlane,
        clock: &Clock,
    ) -> Result<(), Error> {
        let ControlPlane::Processes { kubernetes, .. } = control_plane else { return Ok(()) };
        processes::start_controller_manager(
            &self.fleet,
            &self.client,
            &kubernetes.controller_manager,
            clock,
        )
        .await
    }

    /// Returns false on kind, whose scheduler is not the lab's to stop.
    pub fn stop_scheduler(&self, control_plane: &ControlPlane) -> bool {
        self.fleet.kill(processes::SCHEDULER);
        !control_plane.is_kind()
    }

    pub fn resume_scheduler(&self, control_plane: &ControlPlane) -> Result<(), Error> {
        let ControlPlane::Processes { kubernetes, .. } = control_plane else { return Ok(()) };
        processes::start_scheduler(&self.fleet, kubernetes)
    }

    pub fn client(&self) -> kube::Client {
        self.client.clone()
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.dir.kubeconfig()
    }

    /// Where Karpenter's provider looks for the cloud.
    pub fn cloud_socket(&self) -> PathBuf {
        self.dir.path().join("cloud.sock")
    }

    /// Fails if a component has exited or been frozen.
    pub fn check(&self) -> Result<(), Error> {
        self.fleet.check()
    }
}
