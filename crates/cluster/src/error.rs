use std::io;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot write {}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot make the cluster's credentials")]
    Credentials(#[from] rcgen::Error),
    #[error("cannot find a free port on the loopback address")]
    Port(#[source] io::Error),
    #[error("cannot start {component} ({})", program.display())]
    Spawn { component: &'static str, program: PathBuf, source: io::Error },
    #[error("{component} {how}; its log is {}{}", log.display(), last_words.as_ref().map(|line| format!(" and says: {line}")).unwrap_or_default())]
    Exited { component: &'static str, how: String, log: PathBuf, last_words: Option<String> },
    #[error("{component} was frozen by a signal")]
    Frozen { component: &'static str },
    #[error("Karpenter could not write to {}, so lines of it are lost; is the disk full?", log.display())]
    LostLog { log: PathBuf },
    #[error("waited {} s for {what}; last seen: {last_seen}", limit.as_secs())]
    TimedOut { what: String, limit: Duration, last_seen: String },
    #[error("cannot make a client for the cluster")]
    Client(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error("cannot read Karpenter's metrics")]
    Metrics(#[source] io::Error),
    #[error(transparent)]
    Kind(#[from] crate::KindError),
    #[error(transparent)]
    Clock(#[from] churnlab_clock::Error),
}
