//! The flags of `whatif` that say what stops a change.

use churnlab_explore::predict::unhostable;
use churnlab_journal::{CostLimit, Gate, Waiver};
use churnlab_scenario::whatif::Experiment;

#[derive(clap::Args)]
pub(super) struct Flags {
    /// Also exit 1 if the settled cost rises by more than this, such as 10%
    #[arg(long, value_name = "PERCENT")]
    max_cost_increase: Option<CostLimit>,
    /// Waive a kind of harm or doubt, for one object or for all, such as outage:Deployment/shop/web; repeatable
    #[arg(long, value_name = "KIND[:OBJECT]")]
    accept: Vec<Waiver>,
}

impl Flags {
    pub(super) fn for_experiment(&self, experiment: &Experiment) -> anyhow::Result<Gate> {
        let plans = experiment.scenario.plans.iter();
        let doubted = plans.clone().filter(|plan| !plan.doubts.is_empty());
        let unhostable = plans.map(|plan| Ok((plan.variant.clone(), unhostable(plan)?)));
        Ok(Gate {
            max_cost_increase: self.max_cost_increase,
            unhostable: unhostable.collect::<anyhow::Result<_>>()?,
            load_at: experiment.load_at.map(|offset| offset.as_secs()),
            doubts: doubted.map(|plan| (plan.variant.clone(), plan.doubts.clone())).collect(),
            accepted: self.accept.clone(),
        })
    }
}
