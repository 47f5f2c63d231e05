//! Answers the Go provider on the private socket.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::Mutex;

use crate::protocol::{Call, Refusal, Request};
use crate::world::World;
use crate::{Error, instances};

/// Each start of Karpenter makes one connection.
pub(crate) async fn serve(world: Arc<World>, listener: UnixListener) -> Result<(), Error> {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(world.spawn(converse(world.clone(), stream))),
            Err(error) => {
                world.invalidate(format!("the fake cloud cannot accept the provider: {error}"));
                return Ok(());
            }
        }
    }
}

/// A broken connection is no fault of the cloud's: Karpenter may be killed at any moment, even within a line.
async fn converse(world: Arc<World>, stream: UnixStream) -> Result<(), Error> {
    let (reader, writer) = stream.into_split();
    let (mut lines, writer) = (BufReader::new(reader).lines(), Arc::new(Mutex::new(writer)));
    while let Ok(Some(line)) = lines.next_line().await {
        let Request { id, call } = match serde_json::from_str(&line) {
            Ok(request) => request,
            Err(error) if error.is_eof() => break,
            Err(error) => {
                world.invalidate(format!("the fake cloud cannot read the provider: {error}"));
                break;
            }
        };

        let (answering, writer) = (world.clone(), writer.clone());
        world.spawn(async move {
            let reply = match answer(&answering, call).await {
                Ok(result) => json!({"id": id, "result": result}),
                Err(refusal) => json!({"id": id, "error": refusal}),
            };
            let _ = writer.lock().await.write_all(format!("{reply}\n").as_bytes()).await;
            Ok(())
        });
    }
    Ok(())
}

async fn answer(world: &Arc<World>, call: Call) -> Result<Value, Refusal> {
    match call {
        Call::Settings => encode(world.ledger(|ledger, _| ledger.settings())),
        Call::Catalog { pool, known } => {
            encode(world.ledger(|ledger, now| ledger.list_flavors(&pool, known, now))?)
        }
        Call::Create { claim, candidates } => {
            encode(instances::launch(world, &claim, &candidates).await?)
        }
        Call::Launched(launch) => {
            let boot = world.ledger(|ledger, _| ledger.record_upstream(&launch))?;
            instances::offer_for_interception(world).await;
            encode(boot.as_millis())
        }
        Call::Delete { instance } => encode(instances::delete(world, &instance)?),
        Call::Get { instance } => encode(world.ledger(|ledger, _| ledger.describe(&instance))?),
        Call::List => encode(world.ledger(|ledger, _| ledger.describe_all())),
        Call::Drift { instance } => {
            let drifted = world.ledger(|ledger, _| ledger.has_drifted(&instance));
            encode(if drifted { "InstanceDrifted" } else { "" })
        }
    }
}

fn encode(result: impl Serialize) -> Result<Value, Refusal> {
    serde_json::to_value(result).map_err(|error| Refusal::Failed(error.to_string()))
}
