//! Stands between Karpenter and the API server, in a run whose faults strike there. Others go without it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use churnlab_journal::Event;
use churnlab_k8s::kinds::{KINDS, Kind};
use churnlab_plan::{Effect, Fault, Mishap, Plan};
use futures::StreamExt;
use http::header::{CONTENT_TYPE, HOST};
use http::{Method, Request, Response, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, BodyStream, Full, StreamBody};
use hyper::body::{Bytes, Incoming};
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::Error;
use crate::ledger::Target;
use crate::loopback::Loopback;
use crate::world::World;

type Answer = Response<UnsyncBoxBody<Bytes, kube::Error>>;

pub(crate) struct ApiProxy {
    world: Arc<World>,
    client: kube::Client,
    /// Every path starts with it. It stands for a token, which Karpenter would not send without TLS.
    secret: String,
    node_class: &'static Kind,
    has_begun: AtomicBool,
    /// Tells the runner to kill Karpenter.
    pub(crate) crash: Notify,
    /// Leads Karpenter here.
    pub(crate) kubeconfig: PathBuf,
}

impl ApiProxy {
    /// `folder` must be private to the run.
    pub(crate) fn start_if_needed(
        world: &Arc<World>,
        client: kube::Client,
        plan: &Plan,
        folder: &Path,
    ) -> Result<Option<Arc<Self>>, Error> {
        if !plan.faults().any(|fault| fault.effect.is_of_the_api()) {
            return Ok(None);
        }
        let (server, secret) = (Loopback::bind()?, format!("/{:032x}", rand::random::<u128>()));
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "proxy",
            "contexts": [{"name": "proxy", "context": {"cluster": "proxy"}}],
            "clusters": [{"name": "proxy", "cluster": {"server": format!("http://{}{secret}", server.address), "disable-compression": true}}],
        });
        let kubeconfig = folder.join("proxy-kubeconfig");
        std::fs::write(&kubeconfig, config.to_string())
            .map_err(|source| Error::Write { path: kubeconfig.clone(), source })?;
        let node_class = plan.cloud.provider.profile().node_class;
        let this = Arc::new(Self {
            world: world.clone(),
            client,
            secret,
            node_class,
            has_begun: false.into(),
            crash: Notify::new(),
            kubeconfig,
        });
        let answering = this.clone();
        server.serve(world, move |request| answering.clone().respond(request));
        Ok(Some(this))
    }

    /// Faults spare the set-up.
    pub(crate) fn begin(&self) {
        self.has_begun.store(true, Ordering::Relaxed);
    }

    async fn respond(self: Arc<Self>, request: Request<Incoming>) -> io::Result<Answer> {
        let (mut head, body) = request.into_parts();
        let Some(path) =
            head.uri.path_and_query().and_then(|it| it.as_str().strip_prefix(&self.secret))
        else {
            return refusal(StatusCode::UNAUTHORIZED, "this is not the run's address");
        };
        head.uri = path.parse().map_err(io::Error::other)?;
        head.headers.remove(HOST);
        let kind = self.kind_of(head.uri.path());
        let is_watch =
            head.uri.query().is_some_and(|query| query.split('&').any(|it| it == "watch=true"));
        let (written, path) =
            (kind.filter(|_| head.method != Method::GET), head.uri.path().to_owned());
        let failure = written.and_then(|kind| self.write_failure(kind));
        if failure == Some(false) {
            return refusal(StatusCode::INTERNAL_SERVER_ERROR, "injected fault: the write failed");
        }
        let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
        self.world.clock.note_traffic();
        let answer = self
            .client
            .send(Request::from_parts(head, body.into()))
            .await
            .map_err(io::Error::other)?;
        if failure.is_some() {
            return refusal(
                StatusCode::INTERNAL_SERVER_ERROR,
                "injected fault: the reply was lost",
            );
        }
        let mishaps =
            written.filter(|_| answer.status().is_success()).map(|kind| self.mishaps(kind));
        if let Some(mishaps) = mishaps.filter(|mishaps| !mishaps.is_empty()) {
            let (head, body) = answer.into_parts();
            let body = body.collect_bytes().await.map_err(io::Error::other)?;
            for mishap in mishaps {
                self.suffer(mishap, &path, &body).await?;
            }
            return Ok(Response::from_parts(head, whole(body)));
        }
        Ok(answer.map(|body| match kind.filter(|_| is_watch) {
            Some(kind) => {
                let held = BodyStream::new(body).then(move |frame| {
                    let this = self.clone();
                    async move {
                        this.hold_while_stale(kind).await;
                        frame
                    }
                });
                StreamBody::new(held).boxed_unsync()
            }
            None => body.boxed_unsync(),
        }))
    }

    async fn suffer(&self, mishap: Mishap, path: &str, reply: &[u8]) -> io::Result<()> {
        match mishap {
            Mishap::Delay(delay) => self.world.clock.sleep(delay).await,
            Mishap::Crash => {
                self.crash.notify_one();
                // The connection goes with Karpenter.
                std::future::pending().await
            }
            Mishap::Deletion => {
                let reply: Value = serde_json::from_slice(reply).unwrap_or_default();
                let (collection, named) = collection_and_name(path);
                // Only the reply has the name of an object that is new.
                if let Some(name) = named.or(reply["metadata"]["name"].as_str()) {
                    let request = Request::delete(format!("{collection}/{name}"));
                    let request = request.body(Vec::new().into()).map_err(io::Error::other)?;
                    self.client.send(request).await.map_err(io::Error::other)?;
                }
            }
        }
        Ok(())
    }

    /// None for Events and leases, and whatever else no scenario can name.
    fn kind_of(&self, path: &str) -> Option<&'static str> {
        let (collection, _) = collection_and_name(path);
        let plural = collection.rsplit('/').next()?;
        KINDS
            .iter()
            .chain([self.node_class])
            .find(|kind| kind.plural == plural)
            .map(|kind| kind.name)
    }

    /// Whether the write is made all the same, if a fault strikes it.
    fn write_failure(&self, kind: &str) -> Option<bool> {
        let aimed_here = |fault: &Fault| {
            let Effect::WriteError { kinds, takes_effect } = &fault.effect else { return None };
            self.is_aimed_at(kinds, kind).then_some(*takes_effect)
        };
        self.world
            .ledger(|ledger, now| ledger.strike(Target::default(), kind, now, aimed_here))
            .into_iter()
            .min()
    }

    fn mishaps(&self, kind: &str) -> Vec<Mishap> {
        let aimed_here = |fault: &Fault| {
            let Effect::AfterWrite { kinds, mishap } = &fault.effect else { return None };
            self.is_aimed_at(kinds, kind).then_some(*mishap)
        };
        self.world.ledger(|ledger, now| ledger.strike(Target::default(), kind, now, aimed_here))
    }

    async fn hold_while_stale(&self, kind: &str) {
        let aimed_here = |fault: &Fault| matches!(&fault.effect, Effect::StaleView { kinds } if self.is_aimed_at(kinds, kind));
        while let Some(end) =
            self.world.ledger(|ledger, now| ledger.strike_until(kind, now, aimed_here))
        {
            self.world.clock.sleep_until(end).await;
            self.world.emit(Event::Fault {
                effect: "stale-view".to_owned(),
                target: format!("{kind} until now"),
            });
        }
    }

    fn is_aimed_at(&self, kinds: &[String], kind: &str) -> bool {
        self.has_begun.load(Ordering::Relaxed)
            && (kinds.is_empty() || kinds.iter().any(|it| it == kind))
    }
}

/// Splits the path of a request after the plural of its kind.
fn collection_and_name(path: &str) -> (String, Option<&str>) {
    let segments: Vec<_> = path.split('/').collect();
    let start = if path.starts_with("/apis/") { 4 } else { 3 };
    let is_namespaced = matches!(segments.get(start..), Some(["namespaces", _, _, ..]));
    let end = segments.len().min(start + if is_namespaced { 3 } else { 1 });
    (segments[..end].join("/"), segments.get(end).copied())
}

fn whole(body: Bytes) -> UnsyncBoxBody<Bytes, kube::Error> {
    Full::from(body).map_err(|never| match never {}).boxed_unsync()
}

fn refusal(status: StatusCode, message: &str) -> io::Result<Answer> {
    let body = json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "message": message, "code": status.as_u16()});
    let body = whole(body.to_string().into());
    Response::builder()
        .status(status)
        .header(CONTENT_TYPE, "application/json")
        .body(body)
        .map_err(io::Error::other)
}
