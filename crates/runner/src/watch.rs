//! A watch that loses nothing, or says so. kube's own watcher lists again after a gap, which would hide a short-lived object.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use churnlab_clock::Clock;
use churnlab_cluster::{Poll, wait_for};
use futures::TryStreamExt;
use kube::api::{ListParams, ObjectList, ObjectMeta, PartialObjectMeta, WatchEvent, WatchParams};
use kube::core::Request;
use kube::{Client, Resource};
use serde::de::DeserializeOwned;

use crate::api::Built;
use crate::{Error, error_chain};

/// A watch that keeps ending early with nothing to show is broken. One that lasts its time is merely quiet.
const MOST_BARREN_WATCHES: u32 = 5;

pub(crate) enum Change<K> {
    Seen(K),
    Gone(K),
}

impl<K> Change<K> {
    /// The object, and whether it still exists.
    pub(crate) fn into_parts(self) -> (K, bool) {
        match self {
            Self::Seen(object) => (object, true),
            Self::Gone(object) => (object, false),
        }
    }
}

pub(crate) struct Watch {
    client: Client,
    clock: Clock,
    requests: Request,
    pub(crate) plural: &'static str,
    lifetime_seconds: u32,
    position: RefCell<Position>,
    /// The API server is about to end it for good, at a time when no object can come or go.
    expects_cut: Cell<bool>,
}

/// Resource versions, which rise with every write.
#[derive(Default)]
struct Position {
    latest: u64,
    by_uid: HashMap<String, u64>,
}

/// What the API server held at one moment.
pub(crate) struct Snapshot {
    version: u64,
    newest_object: u64,
    uids: HashSet<String>,
}

fn version(text: Option<&String>) -> u64 {
    text.and_then(|text| text.parse().ok()).unwrap_or_default()
}

/// What a watch of this type is made from.
pub(crate) fn resource<K>() -> (Request, &'static str)
where
    K: k8s_openapi::Resource + Resource<DynamicType = ()>,
{
    (Request::new(K::url_path(&(), None)), K::URL_PATH_SEGMENT)
}

impl Watch {
    pub(crate) fn new(
        client: &Client,
        clock: &Clock,
        (requests, plural): (Request, &'static str),
        lifetime_seconds: u32,
    ) -> Self {
        Self {
            client: client.clone(),
            clock: clock.clone(),
            requests,
            plural,
            lifetime_seconds,
            position: RefCell::default(),
            expects_cut: Cell::new(false),
        }
    }

    pub(crate) fn expect_cut(&self, is_coming: bool) {
        self.expects_cut.set(is_coming);
    }

    pub(crate) fn expects_cut(&self) -> bool {
        self.expects_cut.get()
    }

    fn broken(&self, cause: impl Into<String>) -> Error {
        Error::Watch { resource: self.plural, cause: cause.into() }
    }

    async fn list<K: DeserializeOwned + Clone>(
        &self,
        request: Built,
    ) -> Result<ObjectList<K>, Error> {
        let answer =
            async { self.client.request(request.map_err(kube::Error::BuildRequest)?).await };
        answer.await.map_err(|error| self.broken(error_chain(&error)))
    }

    fn note(&self, metadata: &ObjectMeta, exists: bool) {
        let mut position = self.position.borrow_mut();
        let (uid, version) =
            (metadata.uid.clone().unwrap_or_default(), version(metadata.resource_version.as_ref()));
        position.latest = position.latest.max(version);
        if exists {
            position.by_uid.insert(uid, version);
        } else {
            position.by_uid.remove(&uid);
        }
    }

    /// Reports what exists, then every change, until the watch breaks.
    pub(crate) async fn follow<K>(&self, report: impl Fn(Change<K>)) -> Result<Infallible, Error>
    where
        K: Resource + DeserializeOwned + Clone,
    {
        self.begin(&report).await?;
        let mut barren = 0;
        while barren < MOST_BARREN_WATCHES {
            let began = self.clock.now();
            let outcome = self.follow_until_expiry(&report).await;
            if self.expects_cut() {
                self.begin_anew(&report).await?;
                continue;
            }
            let is_fruitful = outcome?;
            let lasted =
                self.clock.now() - began >= Duration::from_secs(self.lifetime_seconds.into()) / 2;
            barren = if is_fruitful || lasted { 0 } else { barren + 1 };
        }
        Err(self.broken("it keeps ending before its first event"))
    }

    async fn begin<K>(&self, report: &impl Fn(Change<K>)) -> Result<(), Error>
    where
        K: Resource + DeserializeOwned + Clone,
    {
        let list = self.list::<K>(self.requests.list(&ListParams::default())).await?;
        let listed =
            HashSet::<_>::from_iter(list.items.iter().filter_map(|it| it.meta().uid.as_ref()));
        if self.position.borrow().by_uid.keys().any(|uid| !listed.contains(uid)) {
            return Err(self.broken("an object went while its definition was replaced"));
        }
        self.position.borrow_mut().latest = version(list.metadata.resource_version.as_ref());
        for object in list.items {
            self.note(object.meta(), true);
            report(Change::Seen(object));
        }
        Ok(())
    }

    /// Watches are turned away until the kind's new cache is filled.
    async fn begin_anew<K>(&self, report: &impl Fn(Change<K>)) -> Result<(), Error>
    where
        K: Resource + DeserializeOwned + Clone,
    {
        wait_for(&format!("{} to be served again", self.plural), &self.clock, async || {
            let cached =
                self.list::<K>(self.requests.list(&ListParams::default().match_any())).await;
            Ok::<_, Error>(
                cached.map_or_else(|it| Poll::NotYet(it.to_string()), |_| Poll::Ready(())),
            )
        })
        .await?;
        self.begin(report).await?;
        self.expect_cut(false);
        Ok(())
    }

    /// Whether anything arrived.
    async fn follow_until_expiry<K>(&self, report: &impl Fn(Change<K>)) -> Result<bool, Error>
    where
        K: Resource + DeserializeOwned + Clone,
    {
        let failed = |error: kube::Error| self.broken(error_chain(&error));
        let (from, params) =
            (self.position.borrow().latest, WatchParams::default().timeout(self.lifetime_seconds));
        let request =
            self.requests.watch(&params, &from.to_string()).map_err(kube::Error::BuildRequest);
        let mut events =
            pin!(self.client.request_events::<K>(request.map_err(failed)?).await.map_err(failed)?);
        let mut fruitful = false;
        while let Some(event) = events.try_next().await.map_err(failed)? {
            fruitful = true;
            match event {
                WatchEvent::Added(object) | WatchEvent::Modified(object) => {
                    self.note(object.meta(), true);
                    report(Change::Seen(object));
                }
                WatchEvent::Deleted(object) => {
                    self.note(object.meta(), false);
                    report(Change::Gone(object));
                }
                WatchEvent::Bookmark(bookmark) => {
                    let latest = &mut self.position.borrow_mut().latest;
                    *latest = version(Some(&bookmark.metadata.resource_version)).max(*latest);
                }
                WatchEvent::Error(status) => return Err(self.broken(status.message)),
            }
        }
        Ok(fruitful)
    }

    pub(crate) async fn snapshot(&self) -> Result<Snapshot, Error> {
        let list = self
            .list::<PartialObjectMeta>(self.requests.list_metadata(&ListParams::default()))
            .await?;
        let versions =
            list.items.iter().map(|object| version(object.metadata.resource_version.as_ref()));
        Ok(Snapshot {
            version: version(list.metadata.resource_version.as_ref()),
            newest_object: versions.max().unwrap_or_default(),
            uids: list.items.into_iter().filter_map(|object| object.metadata.uid).collect(),
        })
    }

    /// Why the watch has not yet reported all that led to the snapshot, if it has not.
    pub(crate) fn lag_behind(&self, snapshot: &Snapshot) -> Option<String> {
        let position = self.position.borrow();
        let missed_deletion = position
            .by_uid
            .iter()
            .any(|(uid, version)| *version <= snapshot.version && !snapshot.uids.contains(uid));
        (position.latest < snapshot.newest_object || missed_deletion).then(|| {
            format!(
                "the watch on {} is at version {} of {}",
                self.plural, position.latest, snapshot.version
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use k8s_openapi::api::core::v1::Node;
    use kube::client::Body;
    use serde_json::{Value, json};

    use super::*;

    fn node(name: &str, version: u64) -> Value {
        json!({"metadata": {"name": name, "uid": name, "resourceVersion": version.to_string()}})
    }

    fn list(version: u64, items: &[Value]) -> String {
        json!({"metadata": {"resourceVersion": version.to_string()}, "items": items}).to_string()
    }

    fn event(kind: &str, object: Value) -> String {
        format!("{}\n", json!({"type": kind, "object": object}))
    }

    fn expired() -> String {
        event(
            "ERROR",
            json!({"status": "Failure", "code": 410, "reason": "Expired", "message": "too old resource version"}),
        )
    }

    /// A watch on a server that gives these answers in turn, and the queries that it gets.
    fn scripted(answers: Vec<String>) -> (Watch, Arc<Mutex<Vec<String>>>) {
        let queries = Arc::new(Mutex::new(Vec::new()));
        let (seen, mut answers) = (queries.clone(), answers.into_iter());
        let server = tower::service_fn(move |request: http::Request<Body>| {
            seen.lock().unwrap().push(request.uri().query().unwrap_or_default().to_owned());
            let body = Body::from(answers.next().unwrap_or_default().into_bytes());
            std::future::ready(Ok::<_, Infallible>(http::Response::new(body)))
        });
        (
            Watch::new(&Client::new(server, "default"), &Clock::real(), resource::<Node>(), 60),
            queries,
        )
    }

    async fn follow(watch: &Watch) -> (Vec<String>, String) {
        let changes = RefCell::new(Vec::new());
        let report = |change: Change<Node>| {
            changes.borrow_mut().push(match change {
                Change::Seen(node) => format!("+{}", node.metadata.name.unwrap()),
                Change::Gone(node) => format!("-{}", node.metadata.name.unwrap()),
            });
        };
        let Err(error) = watch.follow(report).await;
        (changes.into_inner(), error.to_string())
    }

    #[tokio::test]
    async fn an_expired_watch_resumes_where_it_was_and_a_gap_is_an_error() {
        let first = event("ADDED", node("b", 11));
        let (watch, queries) = scripted(vec![
            list(10, &[node("a", 4)]),
            first,
            event("DELETED", node("b", 15)),
            expired(),
        ]);
        let (changes, error) = follow(&watch).await;
        assert_eq!(changes, ["+a", "+b", "-b"]);
        assert_eq!(
            error,
            "the watch on nodes broke, so events may be lost: too old resource version"
        );
        for (query, from) in queries.lock().unwrap()[1..].iter().zip([10, 11, 15]) {
            assert!(query.ends_with(&format!("resourceVersion={from}")), "{query}");
        }
    }

    #[tokio::test]
    async fn a_watch_that_never_delivers_is_an_error() {
        let (watch, _) = scripted(vec![list(10, &[])]);
        assert!(follow(&watch).await.1.ends_with("it keeps ending before its first event"));
    }

    #[tokio::test]
    async fn a_quiet_watch_that_lasts_its_time_is_no_error() {
        let silence = vec![String::new(); 20];
        let answers =
            [vec![list(10, &[])], silence, vec![event("ADDED", node("a", 11)), expired()]];
        let (mut watch, _) = scripted(answers.concat());
        watch.lifetime_seconds = 0;
        assert_eq!(follow(&watch).await.0, ["+a"]);
    }

    #[tokio::test]
    async fn a_missed_creation_or_deletion_shows_against_a_snapshot() {
        let later =
            [list(20, &[node("a", 4)]), list(20, &[]), list(20, &[node("a", 4), node("b", 12)])];
        let (watch, _) =
            scripted([list(10, &[node("a", 4)]), expired()].into_iter().chain(later).collect());
        follow(&watch).await;
        for lags in [false, true, true] {
            assert_eq!(watch.lag_behind(&watch.snapshot().await.unwrap()).is_some(), lags);
        }
    }
}
