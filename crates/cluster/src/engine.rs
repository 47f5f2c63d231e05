//! The container engines that kind can use.

use std::fmt;

pub(crate) const PROVIDER_VARIABLE: &str = "KIND_EXPERIMENTAL_PROVIDER";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    Docker,
    Podman,
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Docker => "docker",
            Self::Podman => "podman",
        })
    }
}
