use std::fmt;
use std::time::Duration;

/// News of a build. A program that is already cached causes none. `Display` gives a line for the user.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Progress {
    /// Another thread or process is building the same program.
    Waiting {
        what: String,
    },
    /// The cached copy failed its check, and is about to be replaced.
    Damaged {
        what: String,
        reason: String,
    },
    /// `estimate` is for two cores and an empty Go build cache.
    Started {
        what: String,
        estimate: Duration,
    },
    /// conda-forge could not provide the program, so it is built from source.
    FallingBack {
        what: String,
        reason: String,
    },
    Finished {
        what: String,
        took: Duration,
    },
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting { what } => {
                write!(f, "Waiting for another run to finish building {what}")
            }
            Self::Damaged { what, reason } => write!(f, "The cached {what} is damaged: {reason}"),
            Self::Started { what, estimate } => {
                write!(
                    f,
                    "Preparing {what} (once; up to about {} on two cores)",
                    rounded(*estimate)
                )
            }
            Self::FallingBack { what, reason } => {
                write!(f, "Building {what} from source instead: {reason}")
            }
            Self::Finished { what, took } => write!(f, "Prepared {what} in {}", rounded(*took)),
        }
    }
}

fn rounded(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..100 => format!("{seconds} s"),
        seconds => format!("{} min", (seconds + 30) / 60),
    }
}
