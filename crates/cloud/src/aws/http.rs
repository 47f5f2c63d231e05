//! Finds out who calls and what for, and leaves the answer to `calls`.

use std::io;
use std::sync::Arc;

use churnlab_journal::Event;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::request::Parts;
use http::{Method, Request, Response};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};

use super::Aws;
use super::wire::{Protocol, Refusal, Reply, text};

/// Far more than a CreateFleet with every override.
const LONGEST_BODY: usize = 16 << 20;

pub(super) async fn respond(
    aws: Arc<Aws>,
    request: Request<Incoming>,
) -> io::Result<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let (key_id, service) = signer(&head).unwrap_or_default();
    let protocol = Protocol::of(service);
    if let Some(host) = head.uri.authority() {
        let reason =
            format!("the AWS provider tried to reach {host}, which the lab does not allow");
        aws.fleet.world.emit(Event::Invalid { reason, bad_input: false });
    }
    if key_id != aws.key_id || head.uri.authority().is_some() {
        return response(
            protocol,
            "",
            &Err(Refusal::new("AuthFailure", "this is not the run's key")),
        );
    }
    let body = Limited::new(body, LONGEST_BODY).collect().await.map_err(io::Error::other)?;
    let input = protocol.decode(&body.to_bytes());
    let operation = match head.headers.get("x-amz-target").and_then(|it| it.to_str().ok()) {
        Some(target) => target.rsplit('.').next().unwrap_or_default().to_owned(),
        None if protocol == Protocol::Json => rest_operation(&head),
        None => text(&input["Action"]).to_owned(),
    };
    response(protocol, &operation, &aws.call(service, &operation, &input).await)
}

/// The key's id and the service, from `Credential=key/date/region/service/aws4_request`.
fn signer(head: &Parts) -> Option<(&str, &str)> {
    let (_, credential) =
        head.headers.get(AUTHORIZATION)?.to_str().ok()?.split_once("Credential=")?;
    let mut scope = credential.split('/');
    Some((scope.next()?, scope.nth(2)?))
}

fn rest_operation(head: &Parts) -> String {
    match head.uri.path().strip_prefix("/clusters/") {
        Some(name) if head.method == Method::GET && !name.contains('/') => {
            "DescribeCluster".to_owned()
        }
        _ => format!("{} {}", head.method, head.uri.path()),
    }
}

fn response(
    protocol: Protocol,
    operation: &str,
    reply: &Reply,
) -> io::Result<Response<Full<Bytes>>> {
    let status = reply.as_ref().map_or_else(|refusal| refusal.status, |_| http::StatusCode::OK);
    let response = Response::builder().status(status).header(CONTENT_TYPE, protocol.content_type());
    response.body(protocol.encode(operation, reply)?.into()).map_err(io::Error::other)
}
