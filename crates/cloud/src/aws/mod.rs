//! A fake AWS for the provider's own controller, over the same ledger as any other. `docs/aws.md` says what it models.

mod account;
mod calls;
mod fleet;
mod http;
mod images;
mod instance_types;
mod instances;
mod market;
mod network;
mod order;
mod prices;
mod profiles;
mod queue;
mod reservations;
mod templates;
#[cfg(test)]
mod tests;
mod user_data;
mod waiting;
mod wire;

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use churnlab_k8s::karpenter::NodeClaim;
use churnlab_plan::{AwsEffect, CloudPlan, Effect, Fault, Plan};
use tokio::sync::Notify;

use crate::Error;
use crate::inferred::InferredCatalog;
use crate::kubelet::Fleet;
use crate::ledger::{InstanceFault, Victim};
use crate::loopback::Loopback;
use crate::world::lock;
pub(crate) use account::Account;

/// Of the cluster and of its interruption queue, unless the scenario's settings name others.
const NAME: &str = "churnlab";

/// Locks are taken in the order: account, belief, ledger.
pub(crate) struct Aws {
    fleet: Arc<Fleet>,
    address: SocketAddr,
    /// Made up for this run. A request that is signed with any other is refused.
    key_id: String,
    account: Mutex<Account>,
    inferred: Mutex<InferredCatalog>,
    message_sent: Notify,
}

impl Aws {
    pub(crate) fn start(fleet: Arc<Fleet>, plan: &Plan) -> Result<Arc<Self>, Error> {
        let server = Loopback::bind()?;
        let this = Arc::new(Self {
            fleet,
            address: server.address,
            key_id: format!("CHURNLAB{:032X}", rand::random::<u128>()),
            account: Mutex::new(Account::new(plan)),
            inferred: Mutex::new(InferredCatalog::new(&plan.cloud)),
            message_sent: Notify::new(),
        });
        this.believe(|_| {});
        let answering = this.clone();
        server.serve(&this.fleet.world, move |request| http::respond(answering.clone(), request));
        Ok(this)
    }

    /// All that the AWS SDK needs, so that it looks nowhere else for an endpoint, a region or a key.
    pub(crate) fn environment(&self) -> Vec<(&'static str, String)> {
        let endpoint = format!("http://{}", self.address);
        vec![
            ("AWS_ENDPOINT_URL", endpoint.clone()),
            ("AWS_REGION", lock(&self.account).region.clone()),
            ("AWS_ACCESS_KEY_ID", self.key_id.clone()),
            ("AWS_SECRET_ACCESS_KEY", NAME.to_owned()),
            ("AWS_EC2_METADATA_DISABLED", true.to_string()),
            // Go sends here whatever is not for loopback, and the fake then ends the run.
            ("HTTP_PROXY", endpoint.clone()),
            ("HTTPS_PROXY", endpoint),
            ("CLUSTER_NAME", NAME.to_owned()),
            ("INTERRUPTION_QUEUE", NAME.to_owned()),
        ]
    }

    pub(crate) fn begin(&self) {
        lock(&self.account).has_begun = true;
    }

    pub(crate) fn save(&self) -> Account {
        lock(&self.account).clone()
    }

    /// What the provider had learned is not restored, since it restarts and learns again from the Nodes that exist.
    pub(crate) fn restore(&self, saved: &Account) {
        lock(&self.account).restore(saved.clone());
    }

    pub(crate) fn reconfigure(&self, plan: &CloudPlan) {
        lock(&self.account).flavors.clone_from(&plan.flavors);
        self.believe(|inferred| inferred.follow(plan));
    }

    pub(crate) fn see_claim(&self, claim: &NodeClaim) {
        let (id, name) = (&claim.status.provider_id, claim.metadata.name.as_deref());
        let adopted = self.fleet.world.ledger(|ledger, _| ledger.adopt(id, name?).cloned());
        if let Some(instance) = adopted {
            self.believe(|inferred| inferred.see_claim(&instance, &claim.status));
        }
    }

    pub(crate) fn see_join(&self, id: &str) {
        if let Some(instance) = self.fleet.world.ledger(|ledger, _| ledger.instance(id).cloned()) {
            self.believe(|inferred| inferred.see_node(&instance));
        }
    }

    /// Returns whether the fault is one that changes the account, and is done with.
    pub(crate) fn change_account(&self, fault: &Fault) -> Result<bool, Error> {
        let Effect::Aws(AwsEffect::NewImage { deprecates_old }) = fault.effect else {
            return Ok(false);
        };
        let effect = fault.effect.name();
        let renewed = lock(&self.account).images.publish(deprecates_old);
        if renewed == 0 && fault.is_optional {
            return Ok(true);
        }
        if renewed == 0 {
            let wanted = "image selector that is not pinned";
            return Err(Error::NoMatch { origin: fault.origin.clone(), effect, wanted });
        }
        let target = "the images that are not pinned".to_owned();
        self.fleet.world.emit(churnlab_journal::Event::Fault { effect: effect.to_owned(), target });
        Ok(true)
    }

    /// As EventBridge does.
    pub(crate) fn announce(&self, Victim { id, instance_fault, .. }: &Victim) {
        let now = self.fleet.world.clock.timestamp();
        let account = &mut *lock(&self.account);
        let Some(instance) = account.instances.by_provider_id(id) else { return };
        let news = match instance_fault {
            InstanceFault::Interrupt { .. } if instance.is_spot => {
                queue::spot_warning(&instance.id)
            }
            InstanceFault::Interrupt { .. } => queue::retirement(&instance.id),
            InstanceFault::Vanish => queue::termination(&instance.id),
            InstanceFault::Drift | InstanceFault::Outage | InstanceFault::Silence => return,
        };
        account.queue.send(news, &account.region, now);
        self.message_sent.notify_waiters();
    }

    fn believe(&self, change: impl FnOnce(&mut InferredCatalog)) {
        let inferred = &mut *lock(&self.inferred);
        change(inferred);
        inferred.take_events().into_iter().for_each(|event| self.fleet.world.emit(event));
    }
}
