use std::io;
use std::path::PathBuf;
use std::time::Duration;

use churnlab_k8s::format_duration;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{origin}: the API server refused {what}: {message}")]
    Refused { origin: String, what: String, message: String },
    #[error("{origin}: {problem}")]
    Unusable { origin: String, problem: String },

    #[error("the run was interrupted")]
    Interrupted,
    #[error("cannot {step}")]
    Api { step: String, source: Box<kube::Error> },
    #[error("the watch on {resource} broke, so events may be lost: {cause}")]
    Watch { resource: &'static str, cause: String },
    #[error("a fault never struck: {}", .0.join("; "))]
    IdleFaults(Vec<String>),
    #[error("the pods of {workload} were never created: {why}")]
    NoPods { workload: String, why: String },
    #[error("{origin}: no launch to interrupt came within {}", format_duration(*timeout))]
    NoLaunch { origin: String, timeout: Duration },
    #[error("the lab lost {} s: it was frozen, the machine slept, or its clock was set", .0.as_secs())]
    LostTime(Duration),
    #[error("cannot read {object}")]
    Malformed { object: String, source: serde_json::Error },
    /// In the words of the part of the lab that journalled it.
    #[error("{0}")]
    Invalid(String),
    #[error("the run was stopped at its limit of {limit}; raise it with {flag}")]
    Limit { limit: String, flag: &'static str },
    #[error("cannot {verb} {}", path.display())]
    File { verb: &'static str, path: PathBuf, source: io::Error },
    #[error("cannot start the async runtime")]
    Runtime(#[source] io::Error),
    #[error(transparent)]
    Clock(churnlab_clock::Error),
    #[error(transparent)]
    Cloud(#[from] churnlab_cloud::Error),
    #[error(transparent)]
    Cluster(#[from] churnlab_cluster::Error),
    #[error(transparent)]
    Journal(#[from] churnlab_journal::Error),
}

impl Error {
    /// The scenario is at fault, not the lab.
    pub fn is_bad_input(&self) -> bool {
        matches!(
            self,
            Self::Refused { .. }
                | Self::Unusable { .. }
                | Self::Cloud(churnlab_cloud::Error::NoMatch { .. })
        )
    }

    pub(crate) fn unusable(origin: &str, problem: impl Into<String>) -> Self {
        Self::Unusable { origin: origin.to_owned(), problem: problem.into() }
    }

    pub(crate) fn api(step: impl Into<String>) -> impl FnOnce(kube::Error) -> Self {
        move |source| Self::Api { step: step.into(), source: Box::new(source) }
    }

    pub(crate) fn file(
        verb: &'static str,
        path: impl Into<PathBuf>,
    ) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { verb, path: path.into(), source }
    }
}

/// An error and its causes, on one line.
pub fn error_chain(error: &(dyn std::error::Error + 'static)) -> String {
    let mut text = String::new();
    for cause in std::iter::successors(Some(error), |cause| cause.source()) {
        let from_kube = cause
            .downcast_ref()
            .or_else(|| cause.downcast_ref::<Box<kube::Error>>().map(Box::as_ref));
        // kube prints the API server's answer as a whole structure, of which only the message matters.
        let answer = if let Some(kube::Error::Api(status)) = from_kube {
            Some(&status.message)
        } else {
            None
        };
        let words = answer.cloned().unwrap_or_else(|| cause.to_string());
        if !text.contains(&words) {
            text = if text.is_empty() { words } else { format!("{text}: {words}") };
        }
        if answer.is_some() {
            break;
        }
    }
    text
}
