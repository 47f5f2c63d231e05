use std::io;
use std::path::PathBuf;

use crate::engine::{Engine, PROVIDER_VARIABLE};

#[derive(Debug, thiserror::Error)]
pub enum KindError {
    #[error(
        "the kind back end needs {wanted} on PATH; install Docker or Podman, or use --backend process on Linux"
    )]
    NoEngine { wanted: String },
    #[error(
        "{engine} is installed but does not answer; start it, and check that `{engine} ps` works for you. It said: {answer}"
    )]
    EngineStopped { engine: Engine, answer: String },
    #[error("{PROVIDER_VARIABLE} is `{0}`; the lab supports `docker` and `podman`")]
    UnknownEngine(String),
    #[error(
        "{engine} lacks the node image {image} and cannot pull it; load it, or name another with --node-image. It said: {answer}"
    )]
    NoImage { engine: Engine, image: String, answer: String },
    #[error(
        "{image} does not work as a node image for kind; name another with --node-image. {engine} said: {answer}"
    )]
    NotANodeImage { engine: Engine, image: String, answer: String },
    #[error(
        "there is no kind configuration `{name}`; the lab ships {known}, and --kind-config also takes a file"
    )]
    UnknownConfig { name: String, known: String },
    #[error("cannot use the kind configuration {name}: {reason}")]
    BadConfig { name: String, reason: String },
    #[error("cannot run kind ({})", program.display())]
    Run { program: PathBuf, source: io::Error },
    #[error("kind could not create the cluster: {reason} (full output: {})", log.display())]
    Create { reason: String, log: PathBuf },
    #[error("kind could not delete the cluster {name}: {reason}")]
    Delete { name: String, reason: String },
    #[error("cannot set kind's own nodes and pods apart")]
    Fence(#[source] Box<kube::Error>),
}

impl KindError {
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::UnknownEngine(_) | Self::UnknownConfig { .. } | Self::BadConfig { .. })
    }
}
