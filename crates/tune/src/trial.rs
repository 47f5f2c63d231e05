//! The part of a question that the search may see: the first half of the load, on a copy of a size that runs quickly.

use std::collections::BTreeSet;
use std::time::Duration;

use churnlab_catalog::Flavor;
use churnlab_k8s::karpenter::{PoolSpec, Requirement};
use churnlab_plan::whatif::{AFTER, Experiment, STEADY};
use churnlab_plan::{
    Action, Manifest, ObjectRef, Pick, Plan, Round, Step, for_each_action, length_of,
};
use itertools::Itertools;

use crate::Error;
use crate::choice::{Choice, Wish, shape};
use crate::copy::Sample;
use crate::subject::Subject;

/// A shorter stretch holds too few of Karpenter's turns.
const LEAST_SEEN: Duration = Duration::from_mins(5);
/// The cheapest may be missing from a zone.
const FLAVORS_OF_A_SHAPE: usize = 2;

pub struct Trial {
    /// This is None if the load has no later part to hold back.
    pub seen: Option<Duration>,
    sample: Option<Sample>,
    /// This has each pool's requirements of today. It is None if a cheaper flavor cannot stand for a dearer one of its shape.
    pools: Option<Vec<(String, Vec<Requirement>)>>,
}

impl Trial {
    pub fn of(subject: &Subject) -> Result<Self, Error> {
        let demand = &subject.demand;
        let changes = demand.all.iter().flat_map(|wanted| {
            let earlier = [0].into_iter().chain(wanted.counts.iter().map(|(_, count)| *count));
            wanted
                .counts
                .iter()
                .zip(earlier)
                .filter(|((at, count), earlier)| !at.is_zero() && count != earlier)
        });
        let mut times: Vec<_> =
            changes.map(|((at, _), _)| *at).filter(|at| *at < demand.length).collect();
        times.sort();
        // It sees half of the changes too, since a load may be flat for most of its time.
        let middle =
            times.get(times.len().saturating_sub(1) / 2).map(|at| *at + Duration::from_mins(1));
        let seen = middle.map(|middle| middle.max(demand.length / 2).max(LEAST_SEEN));
        Ok(Self {
            seen: seen.filter(|seen| *seen + LEAST_SEEN <= demand.length),
            sample: Sample::of(subject)?,
            pools: any_flavor_will_do(subject).then(|| {
                let rules = |(name, pool): (&ObjectRef, &PoolSpec)| {
                    (name.name.clone(), pool.template.spec.requirements.clone())
                };
                subject.pools.iter().map(rules).collect()
            }),
        })
    }

    /// One in so many pods and nodes are run.
    pub fn scaled_down_by(&self) -> u32 {
        self.sample.as_ref().map_or(1, |sample| sample.one_in)
    }

    /// The fresh runs take about so many times as long as a round of the search.
    pub fn fresh_effort(&self) -> u32 {
        self.scaled_down_by() * if self.seen.is_some() { 2 } else { 1 }
    }

    /// The plan is one of `whatif`.
    pub fn narrow(&self, plan: &mut Plan) {
        self.seen.inspect(|seen| end_early(&mut plan.steps, *seen));
        // The fresh runs show how the cluster settles after the load.
        let mut is_after = false;
        for_each_action(&mut plan.steps, &mut |action| {
            if let Action::Phase(name) = action {
                is_after = name == AFTER;
            } else if is_after && matches!(action, Action::SettleNodes { .. }) {
                *action = Action::Wait(LEAST_SEEN);
            }
        });
        self.sample.iter().for_each(|sample| sample.apply(plan));
        self.pools.iter().for_each(|pools| keep_cheapest_flavors(plan, pools));
    }
}

fn any_flavor_will_do(Subject { start, pools, demand, .. }: &Subject) -> bool {
    let mut of_pools = pools.values().flat_map(|pool| &pool.template.spec.requirements);
    let mut of_pods = demand.all.iter().flat_map(|wanted| wanted.pod.terms.iter().flatten());
    of_pools.all(|rule| rule.min_values.is_none())
        && of_pods.all(|rule| !rule.key.contains("/instance-"))
        && start.cloud.pick == Pick::Cheapest
        && start.setup.iter().filter(|it| it.kind() == "NodePool").count() == pools.len()
}

/// Karpenter's work grows with each flavor, and of those of one shape it buys only the cheapest.
fn keep_cheapest_flavors(plan: &mut Plan, pools: &[(String, Vec<Requirement>)]) {
    if plan.clouds().count() > 1 || plan.faults().next().is_some() {
        return;
    }
    let price =
        |flavor: &Flavor| flavor.offerings.iter().map(|it| it.price).fold(f64::INFINITY, f64::min);
    let mut kept = BTreeSet::from_iter(plan.layout.iter().map(|node| node.flavor.clone()));
    for (pool, today) in pools {
        let widest = Choice::today(&plan.cloud, pool, today)
            .granting(&Wish { is_wider: true, ..Wish::default() });
        for rules in [today, &widest.rules, &Vec::new()] {
            let by_price = plan
                .cloud
                .flavors_meeting(pool, rules)
                .into_iter()
                .sorted_by(|a, b| price(a).total_cmp(&price(b)));
            let by_shape = by_price.into_group_map_by(|flavor| shape(flavor)).into_values();
            kept.extend(
                by_shape
                    .flat_map(|alike| alike.into_iter().take(FLAVORS_OF_A_SHAPE))
                    .map(|it| it.name.clone()),
            );
        }
    }
    let cloud = &mut plan.cloud;
    cloud.well_known_labels = cloud.label_keys();
    for flavors in cloud.pool_flavors.values_mut().chain([&mut cloud.flavors]) {
        flavors.retain(|flavor| kept.contains(&flavor.name));
    }
}

/// `whatif` waits for the load's time of day. That changes nothing for a cluster that has no schedule, so this begins the load at once.
pub fn skip_to_the_load(experiment: &mut Experiment) {
    let has_schedule = |manifest: &Manifest| {
        let budgets = manifest.object["spec"]["disruption"]["budgets"].as_array();
        manifest.kind() == "CronJob"
            || budgets.into_iter().flatten().any(|it| !it["schedule"].is_null())
    };
    let plans = &mut experiment.scenario.plans;
    if plans.iter().flat_map(Plan::manifests).any(has_schedule)
        || experiment.load_at.take().is_none()
    {
        return;
    }
    for Step { action, .. } in plans.iter_mut().flat_map(|plan| &mut plan.steps) {
        if let Action::Repeat(rounds) = action {
            rounds.iter_mut().for_each(|round| round.offset = Duration::ZERO);
        }
    }
}

fn end_early(steps: &mut [Step], seen: Duration) {
    let mut is_the_load = false;
    for Step { action, .. } in steps {
        if let Action::Repeat(rounds) = action {
            if is_the_load {
                keep_rounds(rounds, seen);
                rounds.push(Round { offset: seen, random: None, steps: Vec::new() });
            } else {
                rounds.iter_mut().for_each(|round| end_early(&mut round.steps, seen));
            }
        }
        is_the_load = matches!(action, Action::Phase(name) if name == STEADY);
    }
}

fn keep_rounds(rounds: &mut Vec<Round>, limit: Duration) {
    let mut left = limit;
    rounds.retain_mut(|Round { offset, steps, .. }| {
        // A round begins at its offset, or else when the one before it ends.
        left = left.min(limit.saturating_sub(*offset));
        let begins_in_time = !left.is_zero();
        steps.retain_mut(|step| {
            let (had, length) = (left, length_of(std::slice::from_ref(step)));
            left = left.saturating_sub(length);
            if let Action::Wait(wait) = &mut step.action {
                *wait = had.min(*wait);
            } else if let Action::Repeat(rounds) = &mut step.action {
                keep_rounds(rounds, had);
            }
            !had.is_zero()
        });
        begins_in_time
    });
}
