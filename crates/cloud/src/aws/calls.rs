//! Counts each call, lets faults strike it, and hands it to its service.

use std::sync::Arc;
use std::time::Duration;

use churnlab_journal::Event;
use churnlab_plan::{AWS_CALLS, AwsEffect, CallTrouble, Effect, Fault};
use serde_json::{Value, json};

use super::account::Account;
use super::order::Order;
use super::wire::{ACCOUNT_ID, Protocol, Refusal, Reply, number, text, texts};
use super::{Aws, instance_types, prices, profiles};
use crate::ledger::Target;
use crate::world::lock;

impl Aws {
    pub(super) async fn call(
        self: &Arc<Self>,
        service: &str,
        operation: &str,
        input: &Value,
    ) -> Reply {
        if !AWS_CALLS.contains(&operation) {
            return Err(self.lacks(&format!("{service}:{operation}")));
        }
        self.fleet.world.emit(Event::Call { operation: operation.to_owned() });
        let (delay, refusal) = self.trouble(Protocol::of(service), operation, input);
        let reply = match refusal {
            Some(refusal) => Err(refusal),
            None => self.perform(operation, input).await,
        };
        // The call has taken effect by now, and only its reply is late.
        if !delay.is_zero() {
            self.fleet.world.clock.sleep(delay).await;
        }
        reply
    }

    /// A made-up answer could send the provider down a path that AWS never would.
    pub(super) fn lacks(&self, what: &str) -> Refusal {
        let reason = format!("the AWS provider called {what}, which the fake AWS lacks");
        self.fleet.world.emit(Event::Invalid { reason: reason.clone(), bad_input: false });
        Refusal::new("InvalidAction", reason)
    }

    fn trouble(
        &self,
        protocol: Protocol,
        operation: &str,
        input: &Value,
    ) -> (Duration, Option<Refusal>) {
        let account = lock(&self.account);
        let (mut delay, mut refusal) = (Duration::ZERO, None);
        if !account.has_begun {
            return (delay, refusal);
        }
        let order = (operation == "CreateFleet").then(|| Order::read(input, &account.templates));
        let target = order.as_ref().map_or_else(Target::default, Order::target);
        let aimed_here = |fault: &Fault| {
            let Effect::Aws(AwsEffect::Call { operations, trouble }) = &fault.effect else {
                return None;
            };
            (operations.is_empty() || operations.iter().any(|it| it == operation))
                .then(|| trouble.clone())
        };
        for trouble in
            self.fleet.world.ledger(|ledger, now| ledger.strike(target, operation, now, aimed_here))
        {
            match trouble {
                CallTrouble::Slow(more) => delay = delay.max(more),
                CallTrouble::Throttled => refusal = Some(protocol.throttled()),
                CallTrouble::Failing(code) => refusal = Some(Refusal::new(&code, "injected fault")),
            }
        }
        (delay, refusal)
    }

    async fn perform(self: &Arc<Self>, operation: &str, input: &Value) -> Reply {
        if input["DryRun"] == "true" {
            return Err(Refusal::new("DryRunOperation", "the request would have succeeded"));
        }
        match operation {
            "CreateFleet" => self.create_fleet(input).await,
            "TerminateInstances" => self.terminate(input),
            "ReceiveMessage" => Ok(self.receive(input).await),
            "DescribeCluster" => self.describe_cluster().await,
            _ => self.answer_at_once(operation, input),
        }
    }

    fn answer_at_once(&self, operation: &str, input: &Value) -> Reply {
        let (world, account) = (&self.fleet.world, &mut *lock(&self.account));
        let Account { flavors, network, images, templates, instances, queue, reservations, .. } =
            account;
        let date = world.clock.timestamp();
        match operation {
            "DescribeInstanceTypes" => Ok(instance_types::describe(flavors, input)),
            "DescribeInstanceTypeOfferings" => {
                self.believe(|inferred| inferred.note_listing());
                Ok(instance_types::describe_offerings(flavors, input))
            }
            "GetProducts" => Ok(prices::on_demand(flavors, input)),
            "DescribeSpotPriceHistory" => Ok(prices::spot(flavors, input, date)),
            "DescribeSubnets" => {
                Ok(world
                    .ledger(|ledger, now| network.describe_subnets(flavors, input, ledger, now)))
            }
            "DescribeSecurityGroups" => Ok(network.describe_groups(input)),
            "GetParameter" => Ok(images.parameter(text(&input["Name"]))),
            "DescribeImages" => {
                let found = images.describe(input);
                if images.has_made_up_a_pin {
                    world.modelled("Every image that a class pins is taken to exist.");
                }
                Ok(found)
            }
            "DescribeCapacityReservations" => {
                let found = world.ledger(|ledger, _| {
                    reservations.describe(flavors, ledger.stock(), input, date)
                });
                found.inspect_err(|missing| world.notice_once(missing.message.clone()))
            }
            "CreateLaunchTemplate" => templates.create(input),
            "DescribeLaunchTemplates" => templates.describe(input),
            "DeleteLaunchTemplate" => templates.delete(input),
            "DescribeInstances" => {
                world.ledger(|ledger, now| instances.describe(flavors, input, ledger, now))
            }
            "DescribeInstanceStatus" => {
                Ok(world.ledger(|ledger, _| instances.describe_status(input, ledger, date)))
            }
            "RebootInstances" => {
                let found =
                    instances.provider_ids(&texts(&input["InstanceId"]), world.clock.now())?;
                found.iter().for_each(|(_, id)| crate::instances::reboot(&self.fleet, id));
                Ok(json!({"return": true}))
            }
            "CreateTags" => instances.tag(input, world.clock.now()),
            "GetQueueUrl" => Ok(
                json!({"QueueUrl": format!("http://{}/{ACCOUNT_ID}/{}", self.address, text(&input["QueueName"]))}),
            ),
            "DeleteMessage" => Ok(queue.delete(text(&input["ReceiptHandle"]))),
            "GetRole" => Ok(profiles::role(input)),
            "GetInstanceProfile" => account.profiles.get(input),
            "ListInstanceProfiles" => Ok(account.profiles.list(input)),
            "CreateInstanceProfile" => account.profiles.create(input),
            "DeleteInstanceProfile" => account.profiles.delete(input),
            "AddRoleToInstanceProfile" => account.profiles.add_role(input),
            "RemoveRoleFromInstanceProfile" => account.profiles.remove_role(input),
            _ => Err(self.lacks(&format!("{operation} other than as a dry run"))),
        }
    }

    fn terminate(&self, input: &Value) -> Reply {
        let now = self.fleet.world.clock.now();
        let doomed =
            lock(&self.account).instances.provider_ids(&texts(&input["InstanceId"]), now)?;
        let changes = doomed.into_iter().map(|(id, provider_id)| {
            let state = if crate::instances::delete(&self.fleet, &provider_id) { "shutting-down" } else { "terminated" };
            json!({"instanceId": id, "currentState": {"name": state}, "previousState": {"name": "running"}})
        });
        Ok(json!({"instancesSet": Value::from_iter(changes)}))
    }

    /// A long poll, in lab time.
    async fn receive(&self, input: &Value) -> Value {
        let clock = &self.fleet.world.clock;
        let seconds = |key| Duration::from_secs(number(&input[key]).unwrap_or_default() as u64);
        let deadline = clock.now() + seconds("WaitTimeSeconds");
        let most = number(&input["MaxNumberOfMessages"]).map_or(1, |it| it as usize);
        loop {
            let sent = self.message_sent.notified();
            let messages =
                lock(&self.account).queue.receive(most, clock.now(), seconds("VisibilityTimeout"));
            if !messages.is_empty() || clock.now() >= deadline {
                return json!({"Messages": messages});
            }
            tokio::select! {
                () = sent => {}
                () = clock.sleep_until(deadline) => {}
            }
        }
    }

    async fn describe_cluster(&self) -> Reply {
        let version = self.fleet.world.api.minor_version().await;
        let version =
            version.map_err(|error| Refusal::new("InternalFailure", error.to_string()))?;
        Ok(json!({"cluster": {
            // It only ends up in user data, which no machine runs.
            "endpoint": "https://cluster.invalid",
            "version": version,
            "kubernetesNetworkConfig": {"serviceIpv4Cidr": "10.100.0.0/16", "ipFamily": "ipv4"},
        }}))
    }
}
