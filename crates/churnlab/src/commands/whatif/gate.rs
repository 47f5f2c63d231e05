//! The flags of `whatif` that say what stops a change.

use std::time::Duration;

use churnlab_explore::predict::unhostable;
use churnlab_journal::history::lasting_name;
use churnlab_k8s::parse_duration;
use churnlab_plan::whatif::Experiment;
use churnlab_plan::{Facts, Plan};
use churnlab_results::{CostLimit, Gate, Waiver};

/// Karpenter has had many chances to remove a node of this age.
const OLD: Duration = Duration::from_hours(1);

#[derive(clap::Args)]
pub(crate) struct Flags {
    /// Also exit 1 if the settled cost rises by more than this, such as 10%
    #[arg(long, value_name = "PERCENT")]
    max_cost_increase: Option<CostLimit>,
    /// Also exit 1 unless 95% of each workload's pods are Ready within this time, such as 60s
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub(crate) max_wait: Option<Duration>,
    /// Waive a kind of harm or doubt, for one object or for all, such as outage:Deployment/shop/web; repeatable
    #[arg(long, value_name = "KIND[:OBJECT]")]
    accept: Vec<Waiver>,
}

impl Flags {
    pub(crate) fn for_experiment(
        &self,
        experiment: &Experiment,
        repeats_in_doubt: bool,
    ) -> anyhow::Result<Gate> {
        let plans = experiment.scenario.plans.iter();
        let doubted = plans.clone().filter(|plan| !plan.doubts.is_empty());
        let unhostable = plans.map(|plan| {
            // The Job that stands in for a rare CronJob is named after that.
            let named = unhostable(plan)?.into_iter().map(|(name, why)| (lasting_name(name), why));
            Ok((plan.variant.clone(), named.collect()))
        });
        Ok(Gate {
            max_cost_increase: self.max_cost_increase,
            max_wait: self.max_wait.map(|limit| limit.as_secs()),
            unhostable: unhostable.collect::<anyhow::Result<_>>()?,
            load_at: experiment.load_at.map(|offset| offset.as_secs()),
            doubts: doubted.map(|plan| (plan.variant.clone(), plan.doubts.clone())).collect(),
            young_nodes: experiment.scenario.plans.first().and_then(young_nodes),
            plain_rollouts: experiment.plain_rollouts.clone(),
            changed_jobs: experiment.changed_jobs.clone(),
            unchanged: experiment.unchanged.clone(),
            repeats_in_doubt,
            accepted: self.accept.clone(),
        })
    }
}

/// None if no node of the layout is old, or if a step gives Karpenter a reason to remove one.
fn young_nodes(today: &Plan) -> Option<usize> {
    let acts = |Facts { manifests, targets, scale, load, cloud, fault, .. }: Facts| {
        manifests.iter().any(|manifest| manifest.kind() != "Job")
            || targets.is_some()
            || scale.is_some()
            || load.is_some()
            || cloud.is_some()
            || fault.is_some()
    };
    let young = today.layout.iter().filter(|node| node.age < OLD || node.cordoned).count();
    // The load at time zero is the one that the layout was made for.
    let mut steps = today.facts().skip_while(|facts| facts.load.is_some());
    (young < today.layout.len() && !steps.any(acts)).then_some(young)
}
