//! Whether cheaper nodes would hold the same pods, and which of Karpenter's rules keeps it from getting them.

use std::time::Duration;

use churnlab_journal::KubernetesEvent;
use churnlab_journal::history::{Claim, Node, Pod};
use churnlab_k8s::labels::{CAPACITY_TYPE, ZONE};
use churnlab_k8s::{Quantity, amount};
use churnlab_placement::{Cluster, NewNode, Offer, Repacking, Rules, Workload};
use itertools::Itertools;

use super::{CHANCE_MILLIS, ClusterSnapshot};
use crate::budgets::DisruptionReason;
use crate::{Blocker, Saving, Tenancy};

/// Karpenter repeats that Event every 15 minutes, at a look that it takes every five.
const UNCONSOLIDATABLE_REPEAT_MILLIS: u64 = 21 * 60_000;
const LEAST_SAVING: f64 = 0.1;
/// One node can nearly always be traded for two sizes that add up to a quarter less.
const LEAST_SAVING_BY_SPLITTING: f64 = 0.26;
const FEWEST_CHEAPER_SPOT_FLAVORS: usize = 15;

pub enum Prospect {
    NothingCheaper,
    /// The blockers are empty if the lab knows of none.
    Cheaper(Saving, Vec<Blocker>),
}

/// Some nodes, and the cluster as it would be without them.
struct Trial<'s> {
    rest: Cluster<'s>,
    pods: Vec<&'s Workload>,
    /// What Karpenter is told that they cost, and what they do.
    told_price: f64,
    price: f64,
}

impl<'a> ClusterSnapshot<'a> {
    /// Whether Karpenter has had its chance: no rule has changed of late, and no node has come or set out to go.
    pub fn is_settled(&self) -> bool {
        let claims = self.history.claims.values();
        let marks = claims
            .clone()
            .flat_map(|claim| [Some(claim.created), claim.initialized, claim.leaving(), claim.gone])
            .flatten();
        let last =
            marks.chain([self.history.zero, self.history.specs.noticed]).max().unwrap_or_default();
        last + CHANCE_MILLIS <= self.history.now
    }

    /// Since when Karpenter could have consolidated the claim, or has kept starting its wait anew. None while it is rightly waiting.
    pub(crate) fn overdue_since(&self, claim: &Claim) -> Option<u64> {
        let pool = self.pool(&claim.state.pool).filter(|pool| !pool.is_static())?;
        let since = claim
            .initialized
            .filter(|_| claim.leaving().is_none())?
            .max(claim.consolidatable_changed);
        let patience = match pool.spec.disruption.wait() {
            Some(_) if claim.is("Consolidatable") => CHANCE_MILLIS,
            Some(wait) => 2 * (wait.as_millis() as u64 + CHANCE_MILLIS),
            None => 3 * CHANCE_MILLIS,
        };
        self.history.now.checked_sub(patience).filter(|from| since.max(self.history.zero) <= *from)
    }

    /// Each node is taken at its fullest since that moment, so that what fits has fitted throughout.
    pub(crate) fn cluster_at_its_fullest(&self, since: u64) -> Cluster<'_> {
        self.cluster_with(|node| {
            let ever = self.by_node.get(node.state.name.as_str()).into_iter().flatten().copied();
            let recent: Vec<_> =
                ever.filter(|pod| pod.ended().is_none_or(|ended| ended > since)).collect();
            let at = |moment: u64| {
                let present = recent.iter().filter(|pod| {
                    pod.bound <= Some(moment) && pod.ended().is_none_or(|ended| ended > moment)
                });
                present.copied().collect::<Vec<_>>()
            };
            let moments =
                recent.iter().filter_map(|pod| pod.bound).map(|bound| bound.max(since)).unique();
            let load = |pods: &Vec<&Pod>| usage(node, pods).iter().sum::<f64>();
            moments.map(at).max_by(|a, b| load(a).total_cmp(&load(b))).unwrap_or_default()
        })
    }

    pub fn tenancy(&self, claim: &Claim) -> Option<Tenancy> {
        let (node, machine) = self.node(claim).zip(self.history.machine_of(claim))?;
        let [cpu, memory] = usage(node, &self.pods_on(node).collect::<Vec<_>>());
        let (claim, flavor) = (claim.state.name.clone(), machine.instance.flavor.clone());
        Some(Tenancy { claim, flavor, cpu, memory })
    }

    /// None where the lab cannot tell. The pods of a buffer take room that no object shows.
    pub fn prospect<'s>(&'s self, cluster: &Cluster<'s>, claims: &[&'a Claim]) -> Option<Prospect> {
        if self.has_buffers() {
            return None;
        }
        let (rest, pods) = self.without(cluster.clone(), claims);
        let prices = claims.iter().map(|claim| self.prices(claim)).collect::<Option<Vec<_>>>()?;
        let (told_price, price) =
            prices.iter().fold((0.0, 0.0), |sum, next| (sum.0 + next.0, sum.1 + next.1));
        let trial = Trial { rest, pods, told_price, price };
        let is_beyond_the_model =
            |pod: &&Workload| pod.pod.resource_claims.is_some() || !pod.is_scheduled;
        if trial.pods.iter().any(is_beyond_the_model) {
            return None;
        }
        let free = Rules {
            preferences: false,
            first_choices: false,
            weights: false,
            only_pool: None,
            limits: false,
            price_below: told_price,
        };
        let halved = Rules { price_below: told_price / 2.0, ..free };
        // Each pod alone may be cheapest in one pool, and all of them together in another.
        let pools = if self.pools.len() > 1 && trial.pods.len() > 1 { self.pools.len() } else { 0 };
        let by_pool =
            |rules| (0..pools).map(move |index| Rules { only_pool: Some(index), ..rules });
        let Some(best) = [free, halved]
            .into_iter()
            .chain(by_pool(free))
            .filter_map(|rules| self.attempt(&trial, rules))
            .min_by(|a, b| cost(a).total_cmp(&cost(b)))
        else {
            return Some(Prospect::NothingCheaper);
        };

        let strict =
            Rules { preferences: true, first_choices: true, weights: true, limits: true, ..free };
        let in_one =
            |rules| self.attempt(&trial, rules).filter(|packing| packing.new_nodes.len() <= 1);
        let has_second_choices = || trial.pods.iter().any(|pod| trial.rest.has_second_choice(pod));
        let unchoosy = Rules { preferences: false, first_choices: false, ..strict };
        let (packing, rule) = if let Some(packing) = in_one(strict) {
            let rule = packing
                .new_nodes
                .first()
                .and_then(|node| self.price_rule(claims, node, told_price));
            (packing, rule)
        } else if let Some(packing) = in_one(Rules { preferences: false, ..strict })
            .or_else(|| has_second_choices().then(|| in_one(unchoosy))?)
        {
            let (workload, source) = packing.given_up.first()?.clone();
            (packing, Some(Blocker::Preference { workload: workload.to_owned(), source }))
        } else if let Some(packing) = in_one(Rules { limits: false, ..strict }) {
            let pool = packing.new_nodes.first()?.pool.name.to_owned();
            (packing, Some(Blocker::PoolLimit { pool }))
        } else if let Some(packing) =
            in_one(Rules { weights: false, ..strict }).or_else(|| by_pool(strict).find_map(in_one))
        {
            let cheaper = packing.new_nodes.first()?.pool;
            let is_willing = |pool: &&churnlab_placement::Pool| {
                let takes = |pod: &&Workload| {
                    pool.options(
                        pod,
                        &trial.rest.constraints(pod, false),
                        Some(trial.rest.held_by(pool)),
                    )
                    .is_ok()
                };
                trial.pods.iter().any(takes)
            };
            let first =
                self.pools.iter().take_while(|pool| pool.name != cheaper.name).find(is_willing)?;
            (
                packing,
                Some(Blocker::PoolOrder {
                    first: first.name.to_owned(),
                    cheaper: cheaper.name.to_owned(),
                }),
            )
        } else if best.new_nodes.len() > 1
            && best.given_up.is_empty()
            && cost(&best) <= price * (1.0 - LEAST_SAVING_BY_SPLITTING)
        {
            (best, Some(Blocker::OneReplacement))
        } else {
            return Some(Prospect::NothingCheaper);
        };
        let mut blockers: Vec<_> =
            claims.iter().flat_map(|claim| self.standing_blockers(claim)).chain(rule).collect();
        blockers.dedup();
        if blockers.is_empty() {
            blockers.extend(self.search_rule(claims, &packing));
        }
        Some(Prospect::Cheaper(self.saving(claims, &packing, price)?, blockers))
    }

    fn attempt<'s>(&self, trial: &Trial<'s>, rules: Rules) -> Option<Repacking<'s>> {
        let heeds = self
            .configuration
            .settings
            .get("preference-policy")
            .is_none_or(|policy| policy != "Ignore");
        let rules = Rules { preferences: rules.preferences && heeds, ..rules };
        let packing = trial.rest.clone().repack(trial.pods.clone(), rules).ok()?;
        let told: f64 = packing.new_nodes.iter().map(|node| node.offers[0].price).sum();
        // The cloud may have none to sell, and a node may not take all the volumes. The journal does not say enough of either.
        let is_doubtful = !packing.new_nodes.is_empty() && !self.history.refusals.is_empty()
            || trial.pods.iter().any(|pod| Self::volume_count(pod) > 0)
                && self.may_run_out_of_attachments(trial)
            || packing.new_nodes.iter().any(|node| node.offers[0].offering.count.is_some());
        (told < trial.told_price
            && cost(&packing) <= trial.price * (1.0 - LEAST_SAVING)
            && !is_doubtful)
            .then_some(packing)
    }

    fn may_run_out_of_attachments(&self, trial: &Trial<'_>) -> bool {
        let volumes =
            |pods: &[&Workload]| pods.iter().map(|pod| Self::volume_count(pod)).sum::<usize>();
        let fullest = trial.rest.hosts.iter().map(|host| volumes(&host.pods)).max().unwrap_or(0);
        let limits = self
            .pools
            .iter()
            .flat_map(|pool| pool.flavors())
            .filter_map(|flavor| flavor.attach_limit);
        limits.min().is_some_and(|limit| volumes(&trial.pods) + fullest > limit as usize)
    }

    /// What Karpenter is told that the claim's node costs now, and what it is billed.
    fn prices(&self, claim: &Claim) -> Option<(f64, f64)> {
        let (instance, labels) =
            (&self.history.machine_of(claim)?.instance, &self.node(claim)?.state.labels);
        let is_its = |offer: &Offer| {
            offer.machine.name() == instance.flavor
                && labels.get(ZONE) == Some(&offer.offering.zone)
                && labels.get(CAPACITY_TYPE) == Some(&offer.offering.capacity_type)
        };
        Some((
            self.pool(&claim.state.pool)?.offers().into_iter().find(is_its)?.price,
            instance.price,
        ))
    }

    /// Every gate that this is asked of is off by default.
    pub(crate) fn has_gate(&self, gate: &str) -> bool {
        self.configuration.feature_gates.get(gate) == Some(&true)
    }

    /// The pods of a buffer exist only in Karpenter's memory, so only its Events say where they are.
    fn buffer_on(&self, claim: &Claim) -> Option<Blocker> {
        let says_so = |(event, at): (&KubernetesEvent, &u64)| {
            event.name == claim.state.name
                && event.message.ends_with("has buffer pods")
                && self.history.now <= at + UNCONSOLIDATABLE_REPEAT_MILLIS
        };
        (self.has_buffers() && self.history.events.iter().any(says_so)).then_some(Blocker::Buffer)
    }

    fn has_buffers(&self) -> bool {
        let all = self.history.specs.all::<serde::de::IgnoredAny>("CapacityBuffer");
        self.has_gate("CapacityBuffer") && all.is_some_and(|all| !all.is_empty())
    }

    /// What keeps Karpenter from consolidating this claim at all.
    pub fn standing_blockers(&self, claim: &Claim) -> Vec<Blocker> {
        let mut blockers = self.protections(claim);
        let Some(pool) = self.pool(&claim.state.pool) else { return blockers };
        let is_empty =
            self.node(claim).is_none_or(|node| !self.pods_on(node).any(Pod::is_workload));
        let (name, disruption) = (pool.name.to_owned(), &pool.spec.disruption);
        blockers.extend(match disruption.wait() {
            _ if pool.is_static() => Some(Blocker::StaticPool { pool: name }),
            None => Some(Blocker::ConsolidationOff { pool: name }),
            Some(_) if disruption.consolidation_policy == "WhenEmpty" && !is_empty => {
                Some(Blocker::OnlyWhenEmpty { pool: name })
            }
            Some(wait) => (!claim.is("Consolidatable")).then(|| {
                let since =
                    claim.initialized.unwrap_or(claim.created).max(claim.consolidatable_changed);
                Blocker::ConsolidateAfter {
                    wait,
                    waited: Duration::from_millis(self.history.now - since),
                }
            }),
        });
        let reason =
            if is_empty { DisruptionReason::Empty } else { DisruptionReason::Underutilized };
        let allowance = self.allowance(claim, reason);
        blockers.extend(allowance.filter(|(left, _)| *left == 0).map(|(_, budget)| budget));
        blockers.extend(self.buffer_on(claim));
        blockers
    }

    /// What Karpenter asks of a replacement beyond being cheaper.
    fn price_rule(&self, claims: &[&Claim], node: &NewNode<'_>, price: f64) -> Option<Blocker> {
        let of_type = |wanted: &str| {
            node.offers
                .iter()
                .copied()
                .filter(|offer| offer.offering.capacity_type == wanted)
                .collect::<Vec<_>>()
        };
        let is_spot = |claim: &&Claim| {
            self.history
                .machine_of(claim)
                .is_some_and(|machine| machine.instance.capacity_type == "spot")
        };
        let spot = of_type("spot");
        let is_spot_to_spot = claims.iter().all(is_spot) && !spot.is_empty();
        if is_spot_to_spot && !self.has_gate("SpotToSpotConsolidation") {
            return Some(Blocker::SpotToSpotOff);
        }
        // A flavor counts at its dearest zone, in the capacity type that a launch would prefer.
        let dearest = |flavor: &str| {
            let own = |offers: &[Offer]| {
                offers
                    .iter()
                    .filter(|offer| offer.machine.name() == flavor)
                    .map(|offer| offer.price)
                    .reduce(f64::max)
            };
            own(&spot).or_else(|| own(&node.offers))
        };
        let cheaper: Vec<_> = node
            .offers
            .iter()
            .copied()
            .filter(|offer| dearest(offer.machine.name()) < Some(price))
            .collect();
        let flavors = cheaper.iter().map(|offer| offer.machine.name()).unique().count();
        if flavors == 0 {
            let flavor = node.offers[0].machine.name();
            Some(Blocker::DearestZone { flavor: flavor.to_owned(), price: dearest(flavor)? })
        } else if let Some(obstacle) = node.pool.lack_of_choice(&cheaper) {
            Some(Blocker::TooLittleChoice(obstacle))
        } else {
            let is_short =
                is_spot_to_spot && claims.len() == 1 && flavors < FEWEST_CHEAPER_SPOT_FLAVORS;
            is_short
                .then_some(Blocker::FewSpotFlavors { flavors, needed: FEWEST_CHEAPER_SPOT_FLAVORS })
        }
    }

    /// Why Karpenter does not find a move that nothing forbids.
    fn search_rule(&self, claims: &[&Claim], packing: &Repacking<'_>) -> Option<Blocker> {
        let waiting = packing.receivers.iter().find_map(|node| self.receiver_under_wait(node));
        if waiting.is_some() {
            return waiting;
        }
        let is_balanced = |claim: &&&Claim| {
            self.pool(&claim.state.pool)
                .is_some_and(|pool| pool.spec.disruption.consolidation_policy == "Balanced")
        };
        if let Some(claim) = claims.iter().find(is_balanced) {
            return Some(Blocker::Balanced { pool: claim.state.pool.clone() });
        }
        let is_removed =
            |flavor: &str| claims.iter().any(|claim| claim.state.flavor.as_deref() == Some(flavor));
        if claims.len() == 1
            || packing.new_nodes.iter().any(|node| is_removed(node.offers[0].machine.name()))
        {
            return None;
        }
        let too_few = claims.iter().find_map(|claim| {
            let needed = claims.iter().filter(|other| other.state.pool == claim.state.pool).count();
            self.allowance(claim, DisruptionReason::Underutilized)
                .filter(|(left, _)| *left < needed)
        });
        let candidates = self
            .history
            .claims
            .values()
            .filter(|claim| claim.leaving().is_none() && claim.is("Consolidatable"));
        let candidates =
            candidates.filter(|claim| self.standing_blockers(claim).is_empty()).count();
        too_few
            .map(|(_, budget)| budget)
            .or((candidates > claims.len()).then_some(Blocker::NeverTriedTogether { candidates }))
    }

    /// From v1.14 on, consolidation moves no pod to a node whose own `consolidateAfter` has not run out.
    fn receiver_under_wait(&self, node: &str) -> Option<Blocker> {
        let has_the_rule = self.history.specs.release.as_ref().is_some_and(|it| it.minor >= 14);
        let claim =
            self.history.claims.values().find(|claim| claim.state.node.as_deref() == Some(node))?;
        let wait = self
            .pool(&claim.state.pool)
            .filter(|pool| !pool.is_static())?
            .spec
            .disruption
            .wait()?;
        let is_waiting =
            !wait.is_zero() && claim.initialized.is_some() && !claim.is("Consolidatable");
        (is_waiting && has_the_rule)
            .then(|| Blocker::ReceiverWaits { claim: claim.state.name.clone(), wait })
    }

    fn saving(&self, claims: &[&Claim], packing: &Repacking<'_>, price: f64) -> Option<Saving> {
        let offers = packing.new_nodes.iter().map(|node| node.offers[0]);
        let mut instances = claims.iter().filter_map(|claim| self.history.machine_of(claim));
        let described = |offer: Offer| match offer.offering.capacity_type.as_str() {
            "on-demand" => offer.machine.name().to_owned(),
            other => format!("{other} {}", offer.machine.name()),
        };
        Some(Saving {
            nodes: claims.iter().map(|claim| self.tenancy(claim)).collect::<Option<_>>()?,
            price,
            replacements: offers.clone().map(described).collect(),
            receivers: packing.receivers.iter().map(|name| (*name).to_owned()).collect(),
            new_price: cost(packing),
            currency: self.history.specs.currency.clone(),
            is_estimated: offers.clone().any(|offer| offer.offering.estimated)
                || instances.any(|machine| self.history.has_estimated_price(&machine.instance)),
        })
    }
}

fn cost(packing: &Repacking<'_>) -> f64 {
    packing.new_nodes.iter().map(|node| node.offers[0].offering.price).sum()
}

/// The shares of its CPU and of its memory that these pods request.
fn usage(node: &Node, pods: &[&Pod]) -> [f64; 2] {
    ["cpu", "memory"].map(|resource| {
        let requested: Quantity =
            pods.iter().map(|pod| amount(&pod.state.requests, resource)).sum();
        requested.as_f64()
            / amount(&node.state.status.allocatable, resource).as_f64().max(f64::MIN_POSITIVE)
    })
}
