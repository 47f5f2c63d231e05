//! Watches the cluster, journals what changes, and shows Nodes and pods to the fake kubelet.

use std::cell::{Ref, RefCell, RefMut};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::convert::Infallible;

use churnlab_clock::Clock;
use churnlab_cloud::{Cloud, StorageObject};
use churnlab_cluster::{Needs, Poll, came_with_the_cluster, wait_for};
use churnlab_journal::{ClaimState, Event, NodeState, PodState, PoolState};
use churnlab_k8s::autoscaler::AUTOSCALER;
use churnlab_k8s::karpenter::{NodeClaim, NodePool};
use churnlab_k8s::kinds::Kind;
use futures::future::try_join_all;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{
    self as core, Node, PersistentVolume, PersistentVolumeClaim, Pod,
};
use k8s_openapi::api::storage::v1::{CSIDriver, StorageClass, VolumeAttachment};
use kube::api::DynamicObject;
use kube::core::Request;
use kube::{Client, Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::CANARY_PREFIX;
use crate::api::parse;
use crate::autoscalers::Autoscalers;
use crate::consumer::Consumer;
use crate::kubernetes_events::EventFilter;
use crate::log::Log;
use crate::specs::Specs;
use crate::watch::{Change, Watch, resource};
use crate::{Error, error_chain, observe};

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
    /// These two are there only if the scenario may have such objects.
    jobs: Option<Watch>,
    storage: Option<[Watch; 5]>,
    /// Of the other kinds whose specs are journalled.
    rules: Vec<(&'static str, Watch)>,
    specs: RefCell<Specs>,
    seen: RefCell<Seen>,
    event_filter: RefCell<EventFilter>,
    log: Log,
    cloud: Cloud,
    clock: Clock,
    has_real_nodes: bool,
}

/// The cluster as the watches have reported it.
#[derive(Clone, Default)]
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
    pub(crate) autoscalers: Autoscalers,
    /// The running pods by uid, in a run with autoscalers.
    pub(crate) consumers: BTreeMap<String, Consumer>,
    ended_jobs: HashSet<String>,
}

/// What a recorder has journalled, so that another can go on without saying it again.
#[derive(Clone)]
pub(crate) struct Recollection {
    seen: Seen,
    specs: Specs,
    event_filter: EventFilter,
}

impl Recorder {
    pub(crate) fn new(
        client: &Client,
        log: Log,
        cloud: Cloud,
        clock: Clock,
        has_real_nodes: bool,
        needs: &Needs,
        rule_kinds: Vec<&'static Kind>,
    ) -> Self {
        let lasting = |seconds, resource| Watch::new(client, &clock, resource, seconds);
        let watch = |resource| lasting(WATCH_SECONDS, resource);
        let storage = [
            resource::<PersistentVolumeClaim>(),
            resource::<PersistentVolume>(),
            resource::<StorageClass>(),
            resource::<CSIDriver>(),
            resource::<VolumeAttachment>(),
        ];
        Self {
            claims: watch(resource::<NodeClaim>()),
            pools: watch(resource::<NodePool>()),
            nodes: watch(resource::<Node>()),
            pods: watch(resource::<Pod>()),
            events: lasting(EVENT_WATCH_SECONDS, resource::<core::Event>()),
            jobs: needs.has_jobs().then(|| watch(resource::<Job>())),
            storage: needs.has_volumes().then(|| storage.map(watch)),
            rules: rule_kinds
                .into_iter()
                .map(|kind| {
                    (
                        kind.name,
                        watch((
                            Request::new(format!("/apis/{}/{}", kind.api_version, kind.plural)),
                            kind.plural,
                        )),
                    )
                })
                .collect(),
            specs: RefCell::default(),
            event_filter: RefCell::default(),
            seen: RefCell::default(),
            log,
            cloud,
            clock,
            has_real_nodes,
        }
    }

    pub(crate) fn recollection(&self) -> Recollection {
        Recollection {
            seen: self.seen().clone(),
            specs: self.specs.borrow().clone(),
            event_filter: self.event_filter.borrow().clone(),
        }
    }

    /// The cloud is shown the Nodes at once, because the watch of pods may be the first to report.
    pub(crate) fn restore(&self, recollection: &Recollection) -> Result<(), Error> {
        let Recollection { seen, specs, event_filter } = recollection.clone();
        for name in seen.nodes.keys() {
            self.cloud.see_node(&parse(&seen.objects[&("Node", name.clone())])?);
        }
        self.seen.replace(seen);
        self.specs.replace(specs);
        self.event_filter.replace(event_filter);
        // The watch begins by listing the Events of the earlier cluster, which have been judged already.
        self.events().keep(false);
        Ok(())
    }

    pub(crate) fn seen(&self) -> Ref<'_, Seen> {
        self.seen.borrow()
    }

    pub(crate) fn events(&self) -> RefMut<'_, EventFilter> {
        self.event_filter.borrow_mut()
    }

    pub(crate) fn watches_storage(&self) -> bool {
        self.storage.is_some()
    }

    /// Of one of Karpenter's kinds.
    pub(crate) fn watch_of(&self, plural: &str) -> Option<&Watch> {
        let rules = self.rules.iter().map(|(_, watch)| watch);
        [&self.claims, &self.pools].into_iter().chain(rules).find(|watch| watch.plural == plural)
    }

    /// Returns only when a watch breaks.
    pub(crate) async fn record(&self) -> Result<Infallible, Error> {
        tokio::select! {
            broken = self.claims.follow(|change| self.on_claim(change)) => broken,
            broken = self.pools.follow(|change| self.on_pool(change)) => broken,
            broken = self.nodes.follow(|change| self.on_node(change)) => broken,
            broken = self.pods.follow(|change| self.on_pod(change)) => broken,
            broken = self.events.follow(|change| self.on_event(change)) => broken,
            Some(broken) = self.follow_jobs() => broken,
            Some(broken) = self.follow_storage() => broken,
            Err(broken) = self.follow_rules() => Err(broken),
        }
    }

    async fn follow_rules(&self) -> Result<Vec<Infallible>, Error> {
        let watches = self.rules.iter().map(|(kind, watch)| {
            watch.follow(|change: Change<DynamicObject>| {
                let (object, exists) = change.into_parts();
                let is_kinds_own = self.has_real_nodes && came_with_the_cluster(object.meta());
                if *kind == AUTOSCALER {
                    let mut whole = serde_json::to_value(&object).unwrap_or_default();
                    whole["kind"] = AUTOSCALER.into();
                    self.seen.borrow_mut().autoscalers.see(&self.log, whole, exists);
                } else if !is_kinds_own && !object.name_any().starts_with(CANARY_PREFIX) {
                    self.see_spec(kind, &object, exists);
                }
            })
        });
        try_join_all(watches).await
    }

    fn see_spec(&self, kind: &'static str, object: &impl Serialize, exists: bool) {
        let whole = serde_json::to_value(object).unwrap_or_default();
        self.specs.borrow_mut().see(&self.log, kind, &whole, exists);
    }

    async fn follow_jobs(&self) -> Option<Result<Infallible, Error>> {
        Some(self.jobs.as_ref()?.follow(|change| self.on_job(change)).await)
    }

    async fn follow_storage(&self) -> Option<Result<Infallible, Error>> {
        let [claims, volumes, classes, drivers, attachments] = self.storage.as_ref()?;
        Some(tokio::select! {
            broken = self.show_driver(claims, StorageObject::Claim) => broken,
            broken = self.show_driver(volumes, StorageObject::Volume) => broken,
            broken = self.show_driver(classes, StorageObject::Class) => broken,
            broken = self.show_driver(drivers, StorageObject::Driver) => broken,
            broken = self.show_driver(attachments, StorageObject::Attachment) => broken,
        })
    }

    async fn show_driver<
        K: Resource + k8s_openapi::Resource + Serialize + DeserializeOwned + Clone,
    >(
        &self,
        watch: &Watch,
        wrap: fn(Box<K>) -> StorageObject,
    ) -> Result<Infallible, Error> {
        let show = |change: Change<K>| {
            self.clock.note_activity();
            let (object, exists) = change.into_parts();
            if ["PersistentVolumeClaim", "PersistentVolume", "StorageClass"].contains(&K::KIND) {
                self.see_spec(K::KIND, &object, exists);
            }
            self.cloud.see_storage(wrap(Box::new(object)), exists);
        };
        watch.follow(show).await
    }

    /// Waits until the journal holds everything that the API server holds now.
    pub(crate) async fn catch_up(&self) -> Result<(), Error> {
        let mut watches = vec![&self.claims, &self.pools, &self.nodes, &self.pods, &self.events];
        watches.extend(self.jobs.iter().chain(self.storage.iter().flatten()));
        watches.extend(self.rules.iter().map(|(_, watch)| watch));
        self.clock.note_traffic();
        let snapshots = try_join_all(watches.iter().map(|watch| watch.snapshot())).await?;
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
    fn of_the_scenario<K: ResourceExt + Serialize>(
        &self,
        kind: &'static str,
        change: Change<K>,
    ) -> Option<(K, bool)> {
        self.clock.note_activity();
        let (mut object, exists) = change.into_parts();
        if self.has_real_nodes && came_with_the_cluster(object.meta()) {
            let owners = object.owner_references().iter().map(|owner| owner.name.clone());
            let names = owners.chain([object.name_any()]).map(|name| (object.namespace(), name));
            self.events().add_bystanders(names);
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

    /// Karpenter's objects are watched untyped, as the results keep all of their fields.
    fn typed<K: k8s_openapi::Resource + DeserializeOwned>(
        &self,
        change: Change<DynamicObject>,
    ) -> Option<(K, bool)> {
        let (object, exists) = self.of_the_scenario(K::KIND, change)?;
        let whole = &self.seen().objects[&(K::KIND, object.name_any())];
        self.specs.borrow_mut().see(&self.log, K::KIND, whole, exists);
        let parsed = parse(whole);
        let invalidate = |error| {
            self.log.record(Event::Invalid { reason: error_chain(&error), bad_input: false })
        };
        Some((parsed.map_err(invalidate).ok()?, exists))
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
        let Some((claim, exists)) = self.typed::<NodeClaim>(change) else { return };
        self.track(
            &mut self.seen.borrow_mut().claims,
            claim.name_any(),
            observe::claim(&claim),
            exists,
            (Event::Claim, |name| Event::ClaimGone { name }),
        );
        self.cloud.see_claim(&claim);
    }

    fn on_pool(&self, change: Change<DynamicObject>) {
        let Some((pool, exists)) = self.typed::<NodePool>(change) else { return };
        self.track(
            &mut self.seen.borrow_mut().pools,
            pool.name_any(),
            observe::pool(&pool),
            exists,
            (Event::Pool, |name| Event::PoolGone { name }),
        );
    }

    fn on_node(&self, change: Change<Node>) {
        let Some((node, exists)) = self.of_the_scenario("Node", change) else { return };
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
        let Some((pod, exists)) = self.of_the_scenario("Pod", change) else { return };
        let Seen { pods, pod_owners, consumers, .. } = &mut *self.seen.borrow_mut();
        let uid = pod.uid().unwrap_or_default();
        let mut state = observe::pod(&pod, pods.get(&uid));
        state.shape =
            Some(self.specs.borrow_mut().shape(&self.log, &pod, state.owner.as_ref(), exists));
        pod_owners.extend(pod.owner_references().iter().map(|owner| owner.uid.clone()));
        if self.rules.iter().any(|(kind, _)| *kind == AUTOSCALER) {
            consumers.remove(&uid);
            consumers
                .extend(Consumer::of(&pod, &state).filter(|_| exists).map(|it| (uid.clone(), it)));
        }
        self.track(pods, uid, state, exists, (Event::Pod, |uid| Event::PodGone { uid }));
        if exists { self.cloud.see_pod(&pod) } else { self.cloud.forget_pod(&pod) }
    }

    fn on_job(&self, change: Change<Job>) {
        self.clock.note_activity();
        let (job, _) = change.into_parts();
        if let Some(end) = observe::job_end(&job)
            && self.seen.borrow_mut().ended_jobs.insert(job.uid().unwrap_or_default())
        {
            self.log.record(Event::JobEnded(end));
        }
    }

    fn on_event(&self, change: Change<core::Event>) {
        let Change::Seen(event) = change else { return };
        let kept = observe::event(&event);
        let about = event.involved_object.uid.clone().unwrap_or_default();
        if kept.is_failed_creation() {
            self.seen.borrow_mut().failed_creations.insert(about.clone(), kept.message.clone());
        }
        if self.events().admits(event.uid().unwrap_or_default(), &about, &kept) {
            self.log.record(Event::Kubernetes(kept));
        }
    }
}
