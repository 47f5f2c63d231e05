//! The private socket on which a provider calls the cloud, one line of JSON at a time.

use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::Mutex;

use crate::Error;
use crate::ledger::LaunchError;
use crate::world::World;

pub(crate) trait Answerer: Send + Sync + 'static {
    type Call: DeserializeOwned + Send;

    fn world(&self) -> &World;

    fn answer(&self, call: Self::Call) -> impl Future<Output = Result<Value, Refusal>> + Send;
}

#[derive(Deserialize)]
struct Request<Call> {
    id: u64,
    call: Call,
}

/// The provider turns each kind into Karpenter's error of that meaning.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "kind", content = "message", rename_all = "kebab-case")]
pub(crate) enum Refusal {
    #[error("{0}")]
    InsufficientCapacity(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Failed(String),
}

impl Refusal {
    pub(crate) fn no_instance(id: &str) -> Self {
        Self::NotFound(format!("there is no instance {id}"))
    }
}

impl From<LaunchError> for Refusal {
    fn from(error: LaunchError) -> Self {
        match error {
            LaunchError::Failed { .. } => Self::Failed(error.to_string()),
            LaunchError::Withdrawn { .. }
            | LaunchError::OverQuota { .. }
            | LaunchError::Shortage { .. } => Self::InsufficientCapacity(error.to_string()),
        }
    }
}

pub(crate) fn listen(answerer: &Arc<impl Answerer>, path: &Path) -> Result<(), Error> {
    let listener = UnixListener::bind(path)
        .map_err(|source| Error::Listen { path: path.to_owned(), source })?;
    answerer.world().spawn(serve(answerer.clone(), listener));
    Ok(())
}

async fn serve(answerer: Arc<impl Answerer>, listener: UnixListener) -> Result<(), Error> {
    loop {
        let (stream, _) = listener.accept().await.map_err(Error::Accept)?;
        answerer.world().spawn(converse(answerer.clone(), stream));
    }
}

/// A broken connection is no fault of the cloud's: Karpenter may be killed at any moment, even within a line.
async fn converse(answerer: Arc<impl Answerer>, stream: UnixStream) -> Result<(), Error> {
    let (reader, writer) = stream.into_split();
    let (mut lines, writer) = (BufReader::new(reader).lines(), Arc::new(Mutex::new(writer)));
    while let Ok(Some(line)) = lines.next_line().await {
        let Request { id, call } = match serde_json::from_str(&line) {
            Ok(request) => request,
            Err(error) if error.is_eof() => break,
            Err(error) => return Err(Error::Unreadable(error)),
        };
        let (answering, writer) = (answerer.clone(), writer.clone());
        answerer.world().spawn(async move {
            let reply = match answering.answer(call).await {
                Ok(result) => json!({"id": id, "result": result}),
                Err(refusal) => json!({"id": id, "error": refusal}),
            };
            let _ = writer.lock().await.write_all(format!("{reply}\n").as_bytes()).await;
            Ok(())
        });
    }
    Ok(())
}

pub(crate) fn encode(result: impl Serialize) -> Result<Value, Refusal> {
    serde_json::to_value(result).map_err(|error| Refusal::Failed(error.to_string()))
}
