//! A fake AWS for the provider's own controller, over the same ledger as any other. `docs/aws.md` says what it models.

mod account;
mod calls;
mod fleet;
mod http;
mod images;
mod instance_types;
mod instances;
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
mod wire;

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use churnlab_journal::Event;
use churnlab_k8s::karpenter::NodeClaim;
use churnlab_plan::{AwsEffect, CloudPlan, Effect, Fault, Plan};
use k8s_openapi::jiff::Timestamp;
use tokio::sync::Notify;

use crate::Error;
use crate::inferred::InferredCatalog;
use crate::kubelet::Fleet;
use crate::ledger::{InstanceFault, Victim};
use crate::loopback::{Loopback, confinement};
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
        // The fake is the proxy too, and ends the run if it is asked for another host.
        let mut environment = confinement(self.address);
        environment.extend([
            ("AWS_ENDPOINT_URL", format!("http://{}", self.address)),
            ("AWS_REGION", lock(&self.account).region.clone()),
            ("AWS_ACCESS_KEY_ID", self.key_id.clone()),
            ("AWS_SECRET_ACCESS_KEY", NAME.to_owned()),
            ("CLUSTER_NAME", NAME.to_owned()),
            ("INTERRUPTION_QUEUE", NAME.to_owned()),
        ]);
        environment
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
        let Effect::Aws(effect) = &fault.effect else { return Ok(false) };
        let account = &mut *lock(&self.account);
        let (struck, wanted, target) = match *effect {
            AwsEffect::NewImage { deprecates_old } => (
                account.images.publish(deprecates_old) > 0,
                "image selector that is not pinned",
                "the images that are not pinned",
            ),
            AwsEffect::ReservationEnds(after) => {
                let end = self
                    .fleet
                    .world
                    .clock
                    .timestamp()
                    .saturating_add(after)
                    .unwrap_or(Timestamp::MAX);
                let is_any = account.reservations.end(&account.flavors, &fault.scope, end);
                (is_any, "reservation", "the reservations in scope")
            }
            AwsEffect::Call { .. }
            | AwsEffect::FleetError { .. }
            | AwsEffect::VisibleLate(_)
            | AwsEffect::SubnetExhausted { .. }
            | AwsEffect::Rebalance
            | AwsEffect::StatusCheck => return Ok(false),
        };
        let effect = fault.effect.name();
        if struck {
            self.fleet
                .world
                .emit(Event::Fault { effect: effect.to_owned(), target: target.to_owned() });
        } else if !fault.is_optional {
            return Err(Error::NoMatch { origin: fault.origin.clone(), effect, wanted });
        }
        Ok(true)
    }

    /// As EventBridge and EC2's status checks do. `period` is the fault's.
    pub(crate) fn announce(
        &self,
        Victim { id, instance_fault, .. }: &Victim,
        period: Option<Duration>,
    ) {
        let now = self.fleet.world.clock.timestamp();
        let account = &mut *lock(&self.account);
        let Some(instance) = account.instances.by_provider_id(id) else { return };
        let reservation = instance.template.reservation();
        let is_on_loan =
            reservation.is_some_and(|id| reservations::is_interruptible(&account.flavors, id));
        let news = match instance_fault {
            InstanceFault::Interrupt { .. } if instance.is_spot => {
                queue::spot_warning(&instance.id)
            }
            InstanceFault::Interrupt { .. } if is_on_loan => {
                queue::reservation_warning(&instance.id)
            }
            InstanceFault::Interrupt { .. } => queue::retirement(&instance.id),
            InstanceFault::Vanish => queue::termination(&instance.id),
            InstanceFault::Rebalance => queue::rebalance(&instance.id),
            InstanceFault::StatusCheck => {
                let end = period.and_then(|period| now.checked_add(period).ok());
                instance.impaired = Some(now..end.unwrap_or(Timestamp::MAX));
                return;
            }
            InstanceFault::Drift
            | InstanceFault::Outage
            | InstanceFault::Silence
            | InstanceFault::Condition => return,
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
