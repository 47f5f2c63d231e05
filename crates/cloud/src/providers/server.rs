//! Answers the Go provider on the private socket.

use std::sync::Arc;

use churnlab_journal::Event;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::Mutex;

use super::lab::Created;
use super::protocol::{Call, Claim, Description, ListedFlavor, Refusal, Request};
use super::{Endpoint, upstream_kwok};
use crate::{Error, instances};

/// Each start of Karpenter makes one connection.
pub(super) async fn serve(endpoint: Arc<Endpoint>, listener: UnixListener) -> Result<(), Error> {
    loop {
        let (stream, _) = listener.accept().await.map_err(Error::Accept)?;
        endpoint.fleet.world.spawn(converse(endpoint.clone(), stream));
    }
}

/// A broken connection is no fault of the cloud's: Karpenter may be killed at any moment, even within a line.
async fn converse(endpoint: Arc<Endpoint>, stream: UnixStream) -> Result<(), Error> {
    let (reader, writer) = stream.into_split();
    let (mut lines, writer) = (BufReader::new(reader).lines(), Arc::new(Mutex::new(writer)));
    while let Ok(Some(line)) = lines.next_line().await {
        let Request { id, call } = match serde_json::from_str(&line) {
            Ok(request) => request,
            Err(error) if error.is_eof() => break,
            Err(error) => return Err(Error::Unreadable(error)),
        };
        let (answering, writer) = (endpoint.clone(), writer.clone());
        endpoint.fleet.world.spawn(async move {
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

async fn answer(endpoint: &Endpoint, call: Call) -> Result<Value, Refusal> {
    let world = &endpoint.fleet.world;
    match call {
        Call::Settings => encode(&endpoint.settings),
        Call::Catalog { pool, known } => {
            encode(endpoint.lab(|lab| lab.list_flavors(&pool, known))?)
        }
        Call::Create { claim, candidates } => encode(create(endpoint, claim, &candidates).await?),
        Call::Launched(launch) => {
            let boot = world.ledger(|ledger, now| upstream_kwok::book(ledger, &launch, now))?;
            world.offer_for_interception().await;
            encode(boot.as_millis())
        }
        // Karpenter calls until it hears that the instance is not found.
        Call::Delete { instance } if instances::delete(&endpoint.fleet, &instance) => encode(()),
        Call::Delete { instance } => Err(Refusal::no_instance(&instance)),
        Call::Get { instance } => encode(endpoint.lab(|lab| lab.describe(&instance))?),
        Call::List => encode(endpoint.lab(|lab| lab.describe_all())),
        Call::Drift { instance } => {
            let drifted = world.ledger(|ledger, _| ledger.has_drifted(&instance));
            encode(if drifted { "InstanceDrifted" } else { "" })
        }
    }
}

async fn create(
    endpoint: &Endpoint,
    claim: Claim,
    candidates: &[ListedFlavor],
) -> Result<Description, Refusal> {
    let world = &endpoint.fleet.world;
    let created = endpoint.lab(|lab| lab.create(&claim, candidates));
    let Created { description, launch, overlay_added_resources } =
        created.inspect_err(|refusal| {
            let (reason, Claim { name, pool, .. }) = (refusal.to_string(), claim);
            world.emit(Event::LaunchFailed { claim: name, pool, reason });
        })?;
    if overlay_added_resources {
        world.modelled("A resource that only a NodeOverlay adds is reported by the Node, as if by a device plugin.");
    }
    if let Some(launch) = launch {
        instances::start(&endpoint.fleet, launch).await;
    }
    Ok(description)
}

fn encode(result: impl Serialize) -> Result<Value, Refusal> {
    serde_json::to_value(result).map_err(|error| Refusal::Failed(error.to_string()))
}
