use std::io;
use std::path::PathBuf;

type Cause = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the container back end found no Docker socket; install and start Docker, or point DOCKER_HOST at Podman's socket"
    )]
    NoEngine(#[source] Cause),
    #[error(
        "the container engine does not answer; start it, and check that `docker ps` works for you"
    )]
    EngineStopped(#[source] Cause),
    #[error(
        "the engine has no image {image}; pull it, name another with --image, or run `docker build --tag {image} .` in a checkout of churnlab"
    )]
    NoImage { image: String },
    #[error("cannot copy {} into the container", path.display())]
    Input { path: PathBuf, source: io::Error },
    #[error("cannot copy the results to {}", path.display())]
    Results { path: PathBuf, source: io::Error },
    #[error(
        "the lab's container ended with status {status}; 137 usually means that the engine ran out of memory"
    )]
    Died { status: i64 },
    #[error("cannot {action} the lab's container")]
    Engine { action: &'static str, source: Cause },
}

pub(crate) fn cannot<E: Into<Cause>>(action: &'static str) -> impl FnOnce(E) -> Error {
    move |source| Error::Engine { action, source: source.into() }
}
