//! The cloud's side of `go/cloud`, the client of an author's own provider. It does what it is asked, and chooses nothing.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, Mutex};

use churnlab_catalog::{Flavor, Offering};
use churnlab_journal::Event;
use churnlab_k8s::karpenter::NodeClaim;
use churnlab_k8s::labels::{Labels, POOL};
use churnlab_plan::{CloudPlan, Effect, Fault, Taint};
use http::{Response, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::NODES;
use crate::inferred::InferredCatalog;
use crate::kubelet::Fleet;
use crate::ledger::{Joining, Launch, LaunchRequest, Ledger, NewNode, Target};
use crate::loopback::{Loopback, confinement};
use crate::socket::{self, Answerer, Refusal};
use crate::waiting::Waiting;
use crate::world::{World, lock};
use crate::{Error, LAYOUT_ANNOTATION, instances};

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all = "lowercase")]
pub(crate) enum Call {
    Flavors,
    Create(Order),
    Get(String),
    List,
    Delete(String),
}

/// The client's `Launch`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Order {
    claim: String,
    id: String,
    flavor: String,
    zone: String,
    capacity_type: String,
    labels: Labels,
    taints: Vec<Taint>,
    token: String,
}

pub(crate) struct CustomCloud {
    fleet: Arc<Fleet>,
    flavors: Mutex<Vec<Flavor>>,
    /// Of each instance that has been launched, by its id.
    labels: Mutex<BTreeMap<String, Labels>>,
    /// The provider's HTTP proxy, which lets nothing through.
    barrier: SocketAddr,
    inferred: Mutex<InferredCatalog>,
}

impl Answerer for CustomCloud {
    type Call = Call;

    fn world(&self) -> &World {
        &self.fleet.world
    }

    async fn answer(&self, call: Call) -> Result<Value, Refusal> {
        match call {
            Call::Flavors => self.list_flavors(),
            Call::Create(order) => self.create(&order).await,
            Call::Get(id) => self.describe(&id),
            Call::List => {
                let labels = lock(&self.labels);
                Ok(self.world().ledger(|ledger, _| {
                    labels.iter().filter_map(|(id, labels)| instance(ledger, id, labels)).collect()
                }))
            }
            Call::Delete(id) => {
                self.describe(&id)?;
                instances::delete(&self.fleet, &id);
                Ok(Value::Null)
            }
        }
    }
}

impl CustomCloud {
    pub(crate) fn start(
        fleet: Arc<Fleet>,
        plan: &CloudPlan,
        path: &Path,
    ) -> Result<Arc<Self>, Error> {
        let (barrier, world) = (Loopback::bind()?, fleet.world.clone());
        let this = Arc::new(Self {
            fleet,
            barrier: barrier.address,
            flavors: Mutex::new(plan.flavors.clone()),
            labels: Mutex::default(),
            inferred: Mutex::new(InferredCatalog::new(plan)),
        });
        socket::listen(&this, path)?;
        barrier.serve(&this.fleet.world, move |request| {
            let host = request.uri().host().unwrap_or_default();
            world.notice_once(format!(
                "Your provider tried to reach {host}, which the lab refused."
            ));
            let refusal = Response::builder().status(StatusCode::FORBIDDEN).body(String::new());
            std::future::ready(refusal.map_err(std::io::Error::other))
        });
        Ok(this)
    }

    /// A provider that still holds its cloud's SDK must not reach that cloud.
    pub(crate) fn environment(&self) -> Vec<(&'static str, String)> {
        confinement(self.barrier)
    }

    pub(crate) fn reconfigure(&self, plan: &CloudPlan) {
        lock(&self.flavors).clone_from(&plan.flavors);
        self.believe(|inferred| inferred.follow(plan));
    }

    pub(crate) fn see_claim(&self, claim: &NodeClaim) {
        let (id, name) = (&claim.status.provider_id, claim.metadata.name.as_deref());
        if let Some(instance) = self.world().ledger(|ledger, _| ledger.adopt(id, name?).cloned()) {
            self.believe(|inferred| inferred.see_claim(&instance, &claim.status));
        }
    }

    fn believe(&self, change: impl FnOnce(&mut InferredCatalog)) {
        let inferred = &mut *lock(&self.inferred);
        change(inferred);
        inferred.take_events().into_iter().for_each(|event| self.world().emit(event));
    }

    fn list_flavors(&self) -> Result<Value, Refusal> {
        let failing = |fault: &Fault| (fault.effect == Effect::CatalogError).then_some(());
        let flavors = lock(&self.flavors);
        let listing = self.world().ledger(|ledger, now| {
            let is_spared =
                ledger.strike(Target::default(), "the catalog", now, failing).is_empty();
            is_spared.then(|| flavors.iter().map(|flavor| listed(ledger, flavor)).collect())
        });
        let listing =
            listing.ok_or_else(|| Refusal::Failed("injected fault: no catalog".into()))?;
        self.believe(InferredCatalog::note_listing);
        Ok(listing)
    }

    fn describe(&self, id: &str) -> Result<Value, Refusal> {
        let labels = lock(&self.labels);
        let described = self.world().ledger(|ledger, _| instance(ledger, id, labels.get(id)?));
        described.ok_or_else(|| Refusal::no_instance(id))
    }

    async fn create(&self, order: &Order) -> Result<Value, Refusal> {
        let Order { flavor, zone, capacity_type, token, .. } = order;
        let target = Target { pool: "", flavor, zone, capacity_type };
        let node = self.new_node(order, target).await;
        let claims = self.claims(&order.claim).await?;
        let launch = {
            // Held to the end, so that two launches at once take neither the same claim nor the same id.
            let launched = &mut *lock(&self.labels);
            let (earlier, claim) = self.world().ledger(|ledger, _| {
                let earlier = ledger.repeated_launch(token).filter(|_| !token.is_empty());
                let claim = match order.claim.is_empty() {
                    true => likeliest(claims, order, target, ledger),
                    false => claims.into_iter().next(),
                };
                (
                    earlier.and_then(|id| instance(ledger, id, launched.get(id)?)),
                    claim.unwrap_or_default(),
                )
            });
            if let Some(earlier) = earlier {
                return Ok(earlier);
            }
            let labels = claim.metadata.labels.as_ref().unwrap_or(&order.labels);
            let target = Target { pool: labels.get(POOL).map_or("", String::as_str), ..target };
            let launch = node.and_then(|node| self.launch(order, target, &claim, node, launched));
            launch.inspect_err(|refusal| {
                let (claim, pool) =
                    (claim.metadata.name.clone().unwrap_or_default(), target.pool.to_owned());
                self.world().emit(Event::LaunchFailed { claim, pool, reason: refusal.to_string() });
            })?
        };
        let described = self.describe(&launch.id);
        instances::start(&self.fleet, launch).await;
        described
    }

    /// The one that is named, or else all. The lab's books take the pool, and much else, from the claim itself, so no slip of a
    /// provider can falsify them.
    async fn claims(&self, name: &str) -> Result<Vec<NodeClaim>, Refusal> {
        let failed = |error: Error| Refusal::Failed(error.to_string());
        if name.is_empty() {
            return self.world().api.claims_of(None).await.map_err(failed);
        }
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
        let found = if is_name { self.world().api.claim(name).await } else { Ok(None) };
        let missing = || Refusal::Failed(format!("there is no NodeClaim named `{name}`"));
        Ok(vec![found.map_err(failed)?.ok_or_else(missing)?])
    }

    fn launch(
        &self,
        order: &Order,
        target: Target<'_>,
        claim: &NodeClaim,
        node: NewNode,
        launched: &mut BTreeMap<String, Labels>,
    ) -> Result<Launch, Refusal> {
        let name = format!("i-{:05}", launched.len() + 1);
        let id = if order.id.is_empty() { format!("churnlab://{name}") } else { order.id.clone() };
        if launched.contains_key(&id) {
            return Err(Refusal::Failed(format!("an earlier instance has the id `{id}`")));
        }
        let (labels, annotations) = (node.labels.clone(), claim.metadata.annotations.as_ref());
        let request = LaunchRequest {
            target,
            owner: claim.metadata.name.as_deref().unwrap_or_default(),
            token: &order.token,
            is_initial: annotations.is_some_and(|it| it.contains_key(LAYOUT_ANNOTATION)),
            startup_taints: claim.spec.startup_taint_keys(),
            joining: Joining::AsConfigured { id: &id, node: NewNode { name, ..node } },
        };
        let launch = self.world().ledger(|ledger, now| ledger.launch(request, now))?;
        launched.insert(id, labels);
        Ok(launch)
    }

    /// It has no name yet.
    async fn new_node(&self, order: &Order, target: Target<'_>) -> Result<NewNode, Refusal> {
        let offered = lock(&self.flavors)
            .iter()
            .find(|it| it.name == target.flavor)
            .and_then(|it| Some((it.node_labels(target.among(&it.offerings)?), it.actual.clone())));
        let (own_labels, figures) = offered.ok_or_else(|| {
            let Target { flavor, zone, capacity_type, .. } = target;
            Refusal::InsufficientCapacity(format!(
                "there is no offering of the flavor `{flavor}` in the zone `{zone}` with the capacity type `{capacity_type}`"
            ))
        })?;
        let labels = order.labels.clone().into_iter().chain(own_labels).collect();
        self.check_node(&labels, &order.taints).await?;
        Ok(NewNode { name: String::new(), labels, taints: order.taints.clone(), figures })
    }

    /// A Node that cannot register is the provider's mistake, which it should hear of at once.
    async fn check_node(&self, labels: &Labels, taints: &[Taint]) -> Result<(), Refusal> {
        let distinct = BTreeMap::from_iter(taints.iter().map(|it| ((&it.key, &it.effect), it)));
        let node = json!({
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"generateName": "trial-", "labels": labels},
            "spec": {"taints": Vec::from_iter(distinct.values())},
        });
        match self.world().api.objection(NODES, &node).await {
            Some(why) => {
                Err(Refusal::Failed(format!("no Node can have these labels and taints: {why}")))
            }
            None => Ok(()),
        }
    }
}

/// The pool among an order's labels is only a hint, as a cloud may keep the labels of an earlier launch.
fn likeliest(
    claims: Vec<NodeClaim>,
    order: &Order,
    target: Target<'_>,
    ledger: &Ledger,
) -> Option<NodeClaim> {
    let is_of_its_pool = |claim: &NodeClaim| {
        claim.metadata.labels.as_ref().and_then(|it| it.get(POOL)) == order.labels.get(POOL)
    };
    let (own, others): (Vec<_>, Vec<_>) = claims.into_iter().partition(is_of_its_pool);
    [own, others]
        .into_iter()
        .find_map(|claims| Waiting::among(claims, ledger).peek(target).cloned())
}

/// The client's `Flavor`.
fn listed(ledger: &Ledger, flavor: &Flavor) -> Value {
    let offering = |it: &Offering| {
        json!({
            "zone": it.zone, "capacityType": it.capacity_type, "price": it.price, "labels": it.labels,
            "left": ledger.stock().left(&flavor.name, it),
        })
    };
    json!({
        "name": flavor.name,
        "labels": flavor.labels,
        "capacity": flavor.advertised.capacity,
        "allocatable": flavor.advertised.allocatable,
        "offerings": Value::from_iter(flavor.offerings.iter().map(offering)),
    })
}

/// The client's `Instance`.
fn instance(ledger: &Ledger, id: &str, labels: &Labels) -> Option<Value> {
    let it = ledger.instance(id)?;
    Some(json!({
        "id": id, "claim": it.claim, "flavor": it.flavor, "zone": it.zone, "capacityType": it.capacity_type,
        "labels": labels, "joined": ledger.has_joined(id), "interrupted": ledger.is_interrupted(id),
    }))
}
