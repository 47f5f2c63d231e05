//! Exit statuses, and which errors lead to which.

use std::process::ExitCode;

use churnlab_results::{Summary, Verdict};

use crate::output;

/// Ordered so that the highest wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Passed = 0,
    Failed = 1,
    BadInput = 2,
    LabFailed = 3,
    /// Tells `git bisect run` that a commit cannot be tested.
    BisectSkip = 125,
    Interrupted = 130,
    /// Tells `git bisect run` to stop.
    BisectAbort = 255,
}

/// A mistake on the command line that clap cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct BadInput(pub(crate) String);

/// Returns from the function with a [`BadInput`].
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::status::BadInput(format!($($message)*)).into())
    };
}
pub(crate) use refuse;

impl Status {
    pub(crate) fn of(error: &anyhow::Error) -> Self {
        match error.downcast_ref::<churnlab_toolchain::Error>() {
            Some(churnlab_toolchain::Error::Cancelled) => Self::Interrupted,
            Some(error) if error.is_bad_input() => Self::BadInput,
            _ if error.is::<BadInput>() || error.is::<churnlab_documents::Error>() => {
                Self::BadInput
            }
            _ if error.is::<churnlab_import::Error>() || error.is::<churnlab_explain::Error>() => {
                Self::BadInput
            }
            _ if error.is::<churnlab_explore::predict::Error>() => Self::BadInput,
            _ if error.downcast_ref().is_some_and(churnlab_report::Error::is_bad_input) => {
                Self::BadInput
            }
            _ if error.downcast_ref().is_some_and(churnlab_cluster::KindError::is_bad_input) => {
                Self::BadInput
            }
            _ => Self::LabFailed,
        }
    }

    /// Of another churnlab.
    pub(crate) fn from_code(code: u8) -> Self {
        let others = [
            Self::Passed,
            Self::Failed,
            Self::BadInput,
            Self::BisectSkip,
            Self::Interrupted,
            Self::BisectAbort,
        ];
        others.into_iter().find(|status| *status as u8 == code).unwrap_or(Self::LabFailed)
    }

    /// Prints the error, and returns its status.
    pub(crate) fn report(error: &anyhow::Error) -> Self {
        output::note(&output::error_line(&churnlab_runner::error_chain(error.as_ref())));
        Self::of(error)
    }
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Passed => Self::Passed,
            Verdict::Failed => Self::Failed,
            Verdict::Invalid => Self::LabFailed,
        }
    }
}

impl From<&Summary> for Status {
    /// A run that its scenario spoiled is invalid too, but the lab did not fail.
    fn from(summary: &Summary) -> Self {
        let runs = summary.variants.iter().flat_map(|variant| &variant.runs);
        let mut invalid = runs.filter(|run| !run.valid).peekable();
        let only_refusals = invalid.peek().is_some() && invalid.all(|run| run.bad_input);
        if only_refusals && summary.lost.is_empty() {
            Self::BadInput
        } else {
            summary.verdict.into()
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}
