//! The cloud's side of `go/cloud`, the client of an author's own provider. It does what it is asked, and chooses nothing.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use churnlab_catalog::{Flavor, Offering};
use churnlab_journal::Event;
use churnlab_k8s::Resources;
use churnlab_k8s::karpenter::NodeClaim;
use churnlab_k8s::labels::{Labels, POOL};
use churnlab_plan::{CloudPlan, Effect, Fault, Taint};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::NODES;
use crate::inferred::InferredCatalog;
use crate::kubelet::Fleet;
use crate::ledger::{Joining, LaunchRequest, Ledger, Target};
use crate::socket::{self, Answerer, Refusal};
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
                let mut labels = lock(&self.labels);
                Ok(self.world().ledger(|ledger, _| {
                    labels.retain(|id, _| ledger.instance(id).is_some());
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
        let this = Arc::new(Self {
            fleet,
            flavors: Mutex::new(plan.flavors.clone()),
            labels: Mutex::default(),
            inferred: Mutex::new(InferredCatalog::new(plan)),
        });
        socket::listen(&this, path)?;
        Ok(this)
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
        let claim = self.claim(&order.claim).await?;
        let pool = claim.metadata.labels.as_ref().and_then(|it| it.get(POOL)).cloned();
        let pool = pool.unwrap_or_default();
        self.launch(order, &claim, &pool).await.inspect_err(|refusal| {
            let (claim, reason) = (order.claim.clone(), refusal.to_string());
            self.world().emit(Event::LaunchFailed { claim, pool, reason });
        })
    }

    /// The lab's books take the pool, and much else, from the claim itself, so no slip of a provider can falsify them.
    async fn claim(&self, name: &str) -> Result<NodeClaim, Refusal> {
        let is_name =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
        let found = if is_name { self.world().api.claim(name).await } else { Ok(None) };
        found.map_err(|error| Refusal::Failed(error.to_string()))?.ok_or_else(|| {
            Refusal::Failed(format!(
                "a launch must name its NodeClaim, and there is none named `{name}`"
            ))
        })
    }

    async fn launch(&self, order: &Order, claim: &NodeClaim, pool: &str) -> Result<Value, Refusal> {
        let Order { flavor, zone, capacity_type, token, .. } = order;
        let target = Target { pool, flavor, zone, capacity_type };
        let mut labels = order.labels.clone();
        labels.extend(self.labels_of_the_cloud(target)?);
        self.check_node(&labels, &order.taints).await?;

        let earlier =
            self.world().ledger(|ledger, _| ledger.repeated_launch(token).map(str::to_owned));
        if let Some(id) = earlier.filter(|_| !token.is_empty()) {
            return self.describe(&id);
        }
        let annotations = claim.metadata.annotations.as_ref();
        let request = LaunchRequest {
            target,
            owner: &order.claim,
            token,
            is_initial: annotations.is_some_and(|it| it.contains_key(LAYOUT_ANNOTATION)),
            startup_taints: claim.spec.startup_taint_keys(),
            joining: Joining::ByKubelet {
                labels: labels.clone(),
                taints: order.taints.clone(),
                devices: Resources::new(),
            },
        };
        let launch = self.world().ledger(|ledger, now| ledger.launch(request, now))?;
        lock(&self.labels).insert(launch.id.clone(), labels);
        let described = self.describe(&launch.id);
        instances::start(&self.fleet, launch).await;
        described
    }

    fn labels_of_the_cloud(&self, target: Target<'_>) -> Result<Labels, Refusal> {
        let flavors = lock(&self.flavors);
        let flavor = flavors.iter().find(|it| it.name == target.flavor);
        flavor.and_then(|it| Some(it.node_labels(target.among(&it.offerings)?))).ok_or_else(|| {
            let Target { flavor, zone, capacity_type, .. } = target;
            Refusal::InsufficientCapacity(format!(
                "there is no offering of the flavor `{flavor}` in the zone `{zone}` with the capacity type `{capacity_type}`"
            ))
        })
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
        "labels": labels, "interrupted": ledger.is_interrupted(id),
    }))
}
