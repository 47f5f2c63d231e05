use std::io;
use std::path::{Path, PathBuf};

use semver::Version;

/// Why a program could not be provided. A build's whole output is in the log that the error names.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{text}` is not a Karpenter release; give one such as v1.14.1, or `latest`")]
    NotARelease { text: String },

    #[error("`{text}` is neither a folder nor a Karpenter release such as v1.14.1 or `latest`")]
    NotASource { text: String },

    #[error("{} is not a checkout of sigs.k8s.io/karpenter: {reason}", path.display())]
    NotACheckout { path: PathBuf, reason: String },

    #[error(
        "{} is not a checkout of github.com/aws/karpenter-provider-aws, which `provider: aws` runs: {reason}",
        path.display()
    )]
    NotAnAwsCheckout { path: PathBuf, reason: String },

    #[error("--provider cannot build {}: {reason}", path.display())]
    NotAProvider { path: PathBuf, reason: String },

    #[error("the provider in {} does not build; Go said:{said}", path.display())]
    ProviderDoesNotBuild { path: PathBuf, said: String },

    #[error(
        "the provider in {} did not start as far as Karpenter's operator.NewOperator; run with --help, it said:{said}",
        path.display()
    )]
    ProviderDoesNotStart { path: PathBuf, said: String },

    #[error("Karpenter {version} is too old; the lab runs v1.2.0 and newer")]
    TooOld { version: String },

    #[error(
        "Karpenter v{version} was not found; the nearest release that the lab knows is v{nearest}"
    )]
    UnknownRelease { version: Version, nearest: Version },

    #[error("Karpenter {version} has no feature gate `{name}`; {hint}")]
    UnknownFeatureGate { version: String, name: String, hint: String },

    #[error("Karpenter {version} has no setting `{name}`; {hint}")]
    UnknownSetting { version: String, name: String, hint: String },

    #[error(
        "`{text}` is not a Kubernetes version that the lab runs; give one of {minors}, or a patch such as 1.34.3"
    )]
    UnknownKubernetes { text: String, minors: String },

    #[error("CHURNLAB_KUBERNETES_SOURCE is `{value}`; it must be `go` or `conda`")]
    UnknownKubernetesSource { value: String },

    #[error("cannot download {what}: {reason} (full output: {})", log.display())]
    Unavailable { what: String, reason: String, log: PathBuf },

    #[error("{module} has the checksum {actual}, but the lab pins {expected}; check GOPROXY")]
    ChecksumMismatch { module: String, expected: String, actual: String },

    #[error("{what} does not compile: {reason} (full output: {})", log.display())]
    DoesNotCompile { what: String, reason: String, log: PathBuf },

    /// An [`Error::Unavailable`] for Karpenter itself.
    #[error(transparent)]
    KarpenterUnavailable(Box<Error>),

    /// An [`Error::DoesNotCompile`] for Karpenter itself.
    #[error(transparent)]
    KarpenterDoesNotCompile(Box<Error>),

    #[error("cannot build {what}: {reason} (full output: {})", log.display())]
    BuildFailed { what: String, reason: String, log: PathBuf },

    #[error(
        "building {what} needs Go, and `go` is not on PATH; install Go 1.21 or newer from https://go.dev/dl/"
    )]
    GoMissing { what: String },

    #[error(
        "the installed Go ({found}) is too old; install Go 1.21 or newer from https://go.dev/dl/"
    )]
    GoTooOld { found: String },

    #[error(
        "CHURNLAB_KUBERNETES_SOURCE is `conda`, but none of micromamba, mamba and conda is on PATH"
    )]
    CondaMissing,

    #[error("cannot tell where to cache programs; set CHURNLAB_CACHE or HOME")]
    NoCacheFolder,

    #[error("{what} is not in the cache {}, which cannot be written; set CHURNLAB_CACHE to a folder that can", root.display())]
    CacheNotWritable { what: String, root: PathBuf, source: io::Error },

    #[error("cannot {action} {}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },

    #[error("the build was interrupted")]
    Cancelled,
}

/// What is wrong with one Karpenter, and need not be with another release or commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KarpenterFlaw {
    Unavailable,
    DoesNotBuild,
    /// It lacks a feature gate or a setting of the scenario.
    LacksOption,
}

impl Error {
    /// Marks a failed download or compilation as one of Karpenter, and not of another program.
    pub(crate) fn of_karpenter(self) -> Self {
        if matches!(self, Self::Unavailable { .. }) {
            Self::KarpenterUnavailable(self.into())
        } else if matches!(self, Self::DoesNotCompile { .. }) {
            Self::KarpenterDoesNotCompile(self.into())
        } else {
            self
        }
    }

    /// Returns None for an error that any other Karpenter would meet too.
    pub fn karpenter_flaw(&self) -> Option<KarpenterFlaw> {
        let does_not_build = matches!(
            self,
            Self::KarpenterDoesNotCompile(_)
                | Self::ProviderDoesNotBuild { .. }
                | Self::ProviderDoesNotStart { .. }
        );
        if does_not_build {
            Some(KarpenterFlaw::DoesNotBuild)
        } else if matches!(self, Self::UnknownFeatureGate { .. } | Self::UnknownSetting { .. }) {
            Some(KarpenterFlaw::LacksOption)
        } else {
            matches!(self, Self::KarpenterUnavailable(_)).then_some(KarpenterFlaw::Unavailable)
        }
    }

    /// Whether the user asked for something that does not exist, as opposed to the lab failing to get it.
    pub fn is_bad_input(&self) -> bool {
        matches!(
            self,
            Self::NotARelease { .. }
                | Self::NotASource { .. }
                | Self::NotACheckout { .. }
                | Self::NotAnAwsCheckout { .. }
                | Self::NotAProvider { .. }
                | Self::ProviderDoesNotBuild { .. }
                | Self::ProviderDoesNotStart { .. }
                | Self::TooOld { .. }
                | Self::UnknownRelease { .. }
                | Self::UnknownFeatureGate { .. }
                | Self::UnknownSetting { .. }
                | Self::UnknownKubernetes { .. }
                | Self::UnknownKubernetesSource { .. }
        )
    }
}

/// Names the step and the file in an I/O error.
pub(crate) trait IoContext<T> {
    fn cannot(self, action: &'static str, path: &Path) -> Result<T, Error>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, action: &'static str, path: &Path) -> Result<T, Error> {
        self.map_err(|source| Error::Io { action, path: path.to_owned(), source })
    }
}
