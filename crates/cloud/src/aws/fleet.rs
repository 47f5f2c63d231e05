//! CreateFleet: each instance goes to the first override that the ledger grants, and those that failed are reported.

use std::sync::Arc;
use std::time::Duration;

use churnlab_catalog::{Flavor, zone_id};
use churnlab_journal::Event;
use churnlab_k8s::karpenter::NodeClaim;
use churnlab_k8s::labels::{ARCH, AWS_ZONE_ID, FLAVOR, Labels, OS, REGION, ZONE};
use churnlab_plan::{AwsEffect, Effect, Fault};
use futures::future::join_all;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::Aws;
use super::account::Account;
use super::instances::Instance;
use super::network::exhausts;
use super::order::{Choice, Order};
use super::user_data::{Startup, Unreadable};
use super::wire::{Refusal, Reply, id_of, text};
use crate::LAYOUT_ANNOTATION;
use crate::ledger::{Joining, Launch, LaunchError, LaunchRequest, Ledger, NewNode, Target};
use crate::waiting::Waiting;
use crate::world::lock;

/// Ends the search for an instance, where any other error leads on to the next override.
const INTERNAL_ERROR: &str = "InternalError";

impl Aws {
    pub(super) async fn create_fleet(self: &Arc<Self>, request: &Value) -> Reply {
        let (world, token) = (&self.fleet.world, text(&request["ClientToken"]));
        let order = Order::read(request, &lock(&self.account).templates);
        let claims = world.api.claims_of(Some(order.target().pool)).await;
        let claims = claims.map_err(|error| Refusal::new(INTERNAL_ERROR, error.to_string()))?;
        let (reply, launches) = {
            let account = &mut *lock(&self.account);
            if let Some(earlier) = account.instances.fleets.get(token) {
                return Ok(earlier.clone());
            }
            let choices = order.choices(&account.templates, &account.network, &account.flavors)?;
            let date = world.clock.timestamp();
            let filled = world.ledger(|ledger, now| {
                let waiting = Waiting::among(claims, ledger);
                Filling { account, ledger, now, date, order: &order, waiting }.fill(&choices)
            });
            let Filled { instances, errors, launches, refusals, has_scripts } =
                filled.map_err(|error| {
                    let reason = format!(
                        "the lab cannot tell what a node of NodePool/{} would be: {error}",
                        order.target().pool
                    );
                    world.emit(Event::Invalid { reason: reason.clone(), bad_input: true });
                    Refusal::new("InvalidUserData.Malformed", reason)
                })?;
            refusals.into_iter().for_each(|refusal| world.emit(refusal));
            if has_scripts {
                world.modelled("Scripts in user data are not run, so a Node has only the settings that the user data states.");
            }
            let reply = json!({"fleetId": id_of("fleet", token), "fleetInstanceSet": instances, "errorSet": errors});
            account
                .instances
                .fleets
                .extend((!token.is_empty()).then(|| (token.to_owned(), reply.clone())));
            (reply, launches)
        };
        join_all(launches.into_iter().map(|launch| crate::instances::start(&self.fleet, launch)))
            .await;
        Ok(reply)
    }
}

/// One order, at one moment.
pub(super) struct Filling<'a> {
    pub(super) account: &'a mut Account,
    pub(super) ledger: &'a mut Ledger,
    pub(super) now: Duration,
    pub(super) date: Timestamp,
    pub(super) order: &'a Order<'a>,
    pub(super) waiting: Waiting,
}

#[derive(Default)]
pub(super) struct Filled {
    pub(super) instances: Vec<Value>,
    pub(super) errors: Vec<Value>,
    pub(super) launches: Vec<Launch>,
    /// For the journal, one for each instance that was not granted.
    refusals: Vec<Event>,
    has_scripts: bool,
}

impl Filling<'_> {
    pub(super) fn fill(mut self, choices: &[Choice<'_>]) -> Result<Filled, Unreadable> {
        let (mut filled, mut open, mut reason) =
            (Filled::default(), choices.iter().peekable(), String::new());
        for _ in 0..self.order.count {
            let is_granted =
                loop {
                    let Some(choice) = open.peek().copied() else { break false };
                    let startup = choice.template.startup()?;
                    filled.has_scripts |= startup.has_scripts;
                    match self.launch(choice, startup) {
                        Ok((id, launch)) => {
                            filled.instances.push(self.outcome(
                                choice,
                                json!({"instanceIds": [id], "instanceType": choice.flavor}),
                            ));
                            filled.launches.push(launch);
                            break true;
                        }
                        Err(Refusal { code, message, .. }) => {
                            filled.errors.push(self.outcome(
                                choice,
                                json!({"errorCode": code, "errorMessage": message}),
                            ));
                            reason = format!("{code}: {message}");
                            if code == INTERNAL_ERROR {
                                break false;
                            }
                            open.next();
                        }
                    }
                };
            if !is_granted {
                let flavor = choices.first().map_or("", |it| it.flavor);
                let target = Target { flavor, ..self.order.target() };
                let (claim, pool) = (self.waiting.take(target), target.pool.to_owned());
                filled.refusals.push(Event::LaunchFailed { claim, pool, reason: reason.clone() });
            }
        }
        Ok(filled)
    }

    fn outcome(&self, choice: &Choice<'_>, mut details: Value) -> Value {
        details["lifecycle"] =
            json!(if self.order.capacity_type == "spot" { "spot" } else { "on-demand" });
        details["launchTemplateAndOverrides"] = json!({"overrides": {
            "instanceType": choice.flavor,
            "subnetId": choice.written["SubnetId"],
            "availabilityZone": choice.written["AvailabilityZone"],
            "imageId": choice.written["ImageId"],
        }});
        details
    }

    fn launch(
        &mut self,
        choice: &Choice<'_>,
        startup: Startup,
    ) -> Result<(String, Launch), Refusal> {
        let target = Target { flavor: choice.flavor, zone: &choice.zone, ..self.order.target() };
        let nobody = NodeClaim::default();
        let claim = self.waiting.peek(target).unwrap_or(&nobody);
        let owner = claim.metadata.name.clone().unwrap_or_default();
        let is_initial = claim
            .metadata
            .annotations
            .as_ref()
            .is_some_and(|it| it.contains_key(LAYOUT_ANNOTATION));
        let startup_taints = claim.spec.startup_taint_keys();
        if !is_initial {
            self.check_faults(target, &choice.subnet, &owner)?;
        }
        let flavor = self.account.flavors.iter().find(|it| it.name == target.flavor);
        let flavor = flavor.ok_or_else(|| {
            refusal(LaunchError::Withdrawn { target: target.to_string() }, target)
        })?;
        let (id, name) = self.account.instances.next_names();
        let provider_id = format!("aws:///{}/{id}", target.zone);
        let mut labels = self.labels_of_the_cloud(flavor, target.zone, startup.boot.is_windows);
        labels.extend(startup.labels);
        let node =
            NewNode { name, labels, taints: startup.taints, figures: startup.boot.figures(flavor) };
        let joining = Joining::AsConfigured { id: &provider_id, node };
        let request = LaunchRequest {
            target,
            owner: &owner,
            token: &id,
            is_initial,
            startup_taints,
            joining,
        };
        let launch =
            self.ledger.launch(request, self.now).map_err(|error| refusal(error, target))?;

        self.waiting.take(target);
        let delays = self.ledger.strike(target, &owner, self.now, |fault| {
            let Effect::Aws(AwsEffect::VisibleLate(delay)) = fault.effect else { return None };
            (!is_initial).then_some(delay)
        });
        self.account.instances.add(Instance {
            id: id.clone(),
            provider_id,
            flavor: choice.flavor.to_owned(),
            zone: choice.zone.clone(),
            subnet: choice.subnet.clone(),
            image: text(&choice.written["ImageId"]).to_owned(),
            is_spot: target.capacity_type == "spot",
            template: choice.template.clone(),
            tags: self.order.tags.clone(),
            launched: self.date,
            impaired: None,
            visible_from: self.now.saturating_add(delays.into_iter().max().unwrap_or_default()),
        });
        Ok((id, launch))
    }

    fn check_faults(
        &mut self,
        target: Target<'_>,
        subnet: &str,
        owner: &str,
    ) -> Result<(), Refusal> {
        let code_of = |fault: &Fault| {
            if let Effect::Aws(AwsEffect::FleetError { code }) = &fault.effect {
                return Some(code.clone());
            }
            exhausts(fault, subnet).then(|| "InsufficientFreeAddressesInSubnet".to_owned())
        };
        match self.ledger.strike(target, owner, self.now, code_of).first() {
            Some(code) => {
                Err(Refusal::new(code, format!("injected fault: cannot launch {target}")))
            }
            None => Ok(()),
        }
    }

    /// What the kubelet finds out by itself, and the cloud controller manager adds.
    fn labels_of_the_cloud(&self, flavor: &Flavor, zone: &str, is_windows: bool) -> Labels {
        let labels = [
            (ARCH, flavor.labels.get(ARCH).map_or("", String::as_str)),
            (OS, if is_windows { "windows" } else { "linux" }),
            (FLAVOR, &flavor.name),
            (REGION, &self.account.region),
            (ZONE, zone),
            (AWS_ZONE_ID, zone_id(&self.account.flavors, zone)),
        ];
        labels.map(|(key, value)| (key.to_owned(), value.to_owned())).into()
    }
}

fn refusal(error: LaunchError, target: Target<'_>) -> Refusal {
    let code = match (&error, target.capacity_type) {
        (LaunchError::Failed { .. }, _) => INTERNAL_ERROR,
        (LaunchError::Shortage { .. }, _) => "InsufficientInstanceCapacity",
        (LaunchError::OverQuota { .. }, "spot") => "MaxSpotInstanceCountExceeded",
        (LaunchError::OverQuota { .. }, _) => "VcpuLimitExceeded",
        (LaunchError::Withdrawn { .. }, "reserved") => "ReservationCapacityExceeded",
        (LaunchError::Withdrawn { .. }, _) => "Unsupported",
    };
    Refusal::new(code, error.to_string())
}
