//! Watches the cluster, journals what changes, and shows Nodes and pods to the fake kubelet.

use std::cell::{Ref, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::convert::Infallible;

use churnlab_clock::Clock;
use churnlab_cloud::Cloud;
use churnlab_cluster::{Poll, came_with_the_cluster, wait_for};
use churnlab_journal::{ClaimState, Event, NodeState, PodState, PoolState};
use futures::future::try_join_all;
use k8s_openapi::api::core::v1::{self as core, Node, Pod};
use kube::api::DynamicObject;
use kube::{Client, ResourceExt};
use serde::Serialize;
use serde_json::Value;

use crate::health::CANARY_PREFIX;
use crate::log::Log;
use crate::watch::{Change, Watch};
use crate::{Error, observe};

const CORE: &str = "/api/v1";
const KARPENTER: &str = "/apis/karpenter.sh/v1";
const WATCH_SECONDS: u32 = 1800;
/// The API server caches no Events and sends no bookmarks for them, so a quiet watch could not resume after a compaction.
const EVENT_WATCH_SECONDS: u32 = i32::MAX as u32;

/// Makes the events for a new state, and for the end of the object with this key.
type Events<S> = (fn(S) -> Event, fn(String) -> Event);

pub(crate) struct Recorder {
    claims: Watch,
    pools: Watch,
    nodes: Watch,
    pods: Watch,
    events: Watch,
    seen: RefCell<Seen>,
    log: Log,
    cloud: Cloud,
    clock: Clock,
    has_real_nodes: bool,
}

/// The cluster as the watches have reported it.
#[derive(Default)]
pub(crate) struct Seen {
    pub(crate) claims: BTreeMap<String, ClaimState>,
    pub(crate) pools: BTreeMap<String, PoolState>,
    pub(crate) nodes: BTreeMap<String, NodeState>,
    /// By uid.
    pub(crate) pods: BTreeMap<String, PodState>,
    /// The uid of everything that has ever had a pod.
    pub(crate) pod_owners: HashSet<String>,
    /// The last `FailedCreate` message, by the workload's uid.
    pub(crate) failed_creations: HashMap<String, String>,
    /// The health check's objects, by kind and name. They stay out of the journal.
    pub(crate) canaries: BTreeMap<(&'static str, String), Value>,
    /// The last full form of each claim, Node and pool, by kind and name.
    pub(crate) objects: BTreeMap<(&'static str, String), Value>,
    event_uids: HashSet<String>,
    /// The names of kind's own nodes, pods and workloads, with their namespaces.
    bystanders: HashSet<(Option<String>, String)>,
    /// Events before the set-up are about the cluster's own boot.
    keeps_events: bool,
}

impl Recorder {
    pub(crate) fn new(
        client: &Client,
        log: Log,
        cloud: Cloud,
        clock: Clock,
        has_real_nodes: bool,
    ) -> Self {
        Self {
            claims: Watch::new(client, KARPENTER, "nodeclaims", WATCH_SECONDS),
            pools: Watch::new(client, KARPENTER, "nodepools", WATCH_SECONDS),
            nodes: Watch::new(client, CORE, "nodes", WATCH_SECONDS),
            pods: Watch::new(client, CORE, "pods", WATCH_SECONDS),
            events: Watch::new(client, CORE, "events", EVENT_WATCH_SECONDS),
            seen: RefCell::default(),
            log,
            cloud,
            clock,
            has_real_nodes,
        }
    }

    pub(crate) fn seen(&self) -> Ref<'_, Seen> {
        self.seen.borrow()
    }

    pub(crate) fn start_keeping_events(&self) {
        self.seen.borrow_mut().keeps_events = true;
    }

    /// Returns only when a watch breaks.
    pub(crate) async fn record(&self) -> Result<Infallible, Error> {
        tokio::select! {
            broken = self.claims.follow(|change| self.on_claim(change)) => broken,
            broken = self.pools.follow(|change| self.on_pool(change)) => broken,
            broken = self.nodes.follow(|change| self.on_node(change)) => broken,
            broken = self.pods.follow(|change| self.on_pod(change)) => broken,
            broken = self.events.follow(|change| self.on_event(change)) => broken,
        }
    }

    /// Waits until the journal holds everything that the API server holds now.
    pub(crate) async fn catch_up(&self) -> Result<(), Error> {
        let watches = [&self.claims, &self.pools, &self.nodes, &self.pods];
        self.clock.note_activity();
        let snapshots = try_join_all(watches.map(Watch::snapshot)).await?;
        wait_for("the watches to catch up", &self.clock, async || {
            let lag = watches
                .iter()
                .zip(&snapshots)
                .find_map(|(watch, snapshot)| watch.lag_behind(snapshot));
            Ok(lag.map_or(Poll::Ready(()), Poll::NotYet))
        })
        .await
    }

    /// Waits for the cluster to pass a test, which says what is still amiss.
    pub(crate) async fn wait_for(
        &self,
        what: &str,
        amiss: impl Fn(&Seen) -> Option<String>,
    ) -> Result<(), Error> {
        wait_for(what, &self.clock, async || {
            Ok(amiss(&self.seen()).map_or(Poll::Ready(()), Poll::NotYet))
        })
        .await
    }

    /// Sets canaries and kind's own objects aside. Of other objects it returns whether they still exist.
    fn sort<K: ResourceExt + Serialize>(
        &self,
        kind: &'static str,
        change: Change<K>,
    ) -> Option<(K, bool)> {
        self.clock.note_activity();
        let (mut object, exists) = match change {
            Change::Seen(object) => (object, true),
            Change::Gone(object) => (object, false),
        };
        if self.has_real_nodes && came_with_the_cluster(object.meta()) {
            let owners = object.owner_references().iter().map(|owner| owner.name.clone());
            let names = owners.chain([object.name_any()]).map(|name| (object.namespace(), name));
            self.seen.borrow_mut().bystanders.extend(names);
            return None;
        }
        object.meta_mut().managed_fields = None;
        let key = (kind, object.name_any());
        let is_canary = key.1.starts_with(CANARY_PREFIX);
        let whole = || serde_json::to_value(&object).unwrap_or_default();
        let mut seen = self.seen.borrow_mut();
        match (is_canary, exists) {
            (true, true) => seen.canaries.insert(key, whole()),
            (true, false) => seen.canaries.remove(&key),
            (false, _) if kind != "Pod" => seen.objects.insert(key, whole()),
            (false, _) => None,
        };
        (!is_canary).then_some((object, exists))
    }

    /// Journals the state if it is new, and then the object's end if it has ended.
    fn track<S: Clone + PartialEq>(
        &self,
        states: &mut BTreeMap<String, S>,
        key: String,
        state: S,
        exists: bool,
        (changed, gone): Events<S>,
    ) {
        let earlier =
            if exists { states.insert(key.clone(), state.clone()) } else { states.remove(&key) };
        if earlier.as_ref() != Some(&state) {
            self.log.record(changed(state));
        }
        if !exists {
            self.log.record(gone(key));
        }
    }

    fn on_claim(&self, change: Change<DynamicObject>) {
        let Some((claim, exists)) = self.sort("NodeClaim", change) else { return };
        self.track(
            &mut self.seen.borrow_mut().claims,
            claim.name_any(),
            observe::claim(&claim),
            exists,
            (Event::Claim, |name| Event::ClaimGone { name }),
        );
    }

    fn on_pool(&self, change: Change<DynamicObject>) {
        let Some((pool, exists)) = self.sort("NodePool", change) else { return };
        self.track(
            &mut self.seen.borrow_mut().pools,
            pool.name_any(),
            observe::pool(&pool),
            exists,
            (Event::Pool, |name| Event::PoolGone { name }),
        );
    }

    fn on_node(&self, change: Change<Node>) {
        let Some((node, exists)) = self.sort("Node", change) else { return };
        self.track(
            &mut self.seen.borrow_mut().nodes,
            node.name_any(),
            observe::node(&node),
            exists,
            (Event::Node, |name| Event::NodeGone { name }),
        );
        if exists { self.cloud.see_node(&node) } else { self.cloud.forget_node(&node) }
    }

    fn on_pod(&self, change: Change<Pod>) {
        let Some((pod, exists)) = self.sort("Pod", change) else { return };
        let Seen { pods, pod_owners, .. } = &mut *self.seen.borrow_mut();
        let uid = pod.uid().unwrap_or_default();
        let state = observe::pod(&pod, pods.get(&uid));
        pod_owners.extend(pod.owner_references().iter().map(|owner| owner.uid.clone()));
        self.track(pods, uid, state, exists, (Event::Pod, |uid| Event::PodGone { uid }));
        if exists { self.cloud.see_pod(&pod) } else { self.cloud.forget_pod(&pod) }
    }

    /// A repeat of an Event only raises its count, and is not journalled.
    fn on_event(&self, change: Change<core::Event>) {
        let Change::Seen(event) = change else { return };
        let (kept, mut seen) = (observe::event(&event), self.seen.borrow_mut());
        if kept.reason == "FailedCreate" {
            seen.failed_creations.insert(
                event.involved_object.uid.clone().unwrap_or_default(),
                kept.message.clone(),
            );
        }
        // By prefix, since an Event may arrive before the pod that it is about.
        let is_about = |(namespace, name): &(Option<String>, String)| {
            (namespace.is_none() || *namespace == kept.namespace) && kept.name.starts_with(name)
        };
        if seen.keeps_events
            && !kept.name.starts_with(CANARY_PREFIX)
            && !seen.bystanders.iter().any(is_about)
            && seen.event_uids.insert(event.uid().unwrap_or_default())
        {
            self.log.record(Event::Kubernetes(kept));
        }
    }
}
