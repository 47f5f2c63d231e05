//! The cluster that is tuned, and what the user allows.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use churnlab_explore::levers::{Build, Lever};
use churnlab_explore::predict::Model;
use churnlab_journal::history::lasting_name;
use churnlab_k8s::karpenter::{NodePool, PoolSpec, typed};
use churnlab_plan::{ObjectRef, Plan};
use serde::Serialize;
use serde_json::{Value, json};
use strum::VariantArray;

use crate::bound::{Least, Regard, groups, layout_cost, least};
use crate::choice::{Allowance, Choice, Wish};
use crate::demand::{Demand, Window};
use crate::{Error, Kept};

pub(crate) const REQUIREMENTS: &str = "spec.template.spec.requirements";

#[derive(Debug, Clone, Default)]
pub struct Terms {
    pub allowed: BTreeSet<Allowance>,
    pub kept: Vec<Kept>,
    /// The gate's limit for waits, in seconds.
    pub max_wait: Option<u64>,
    /// Without it, Karpenter's own options stay as they are.
    pub build: Build,
}

/// All are costs per hour. `requests` and the two that follow it add up to the bound.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Bound {
    pub cost_per_hour: f64,
    pub requests: f64,
    pub daemon_sets_and_reserves: f64,
    pub protections_and_spreads: f64,
    pub settings_can_win: Option<f64>,
    /// This has the bound with each further `--allow`.
    pub with_allow: BTreeMap<Allowance, f64>,
    /// The bound counts no pods of these workloads.
    pub left_out: Vec<String>,
    /// The load has no times, so each workload counts at its smallest.
    #[serde(rename = "ofTheLeastLoad")]
    pub is_of_the_least_load: bool,
}

pub struct Subject {
    pub terms: Terms,
    /// Each object as it was written.
    pub(crate) objects: BTreeMap<ObjectRef, Value>,
    /// The cluster as the measuring begins, with every flavor that could be allowed.
    pub(crate) start: Plan,
    pub(crate) demand: Demand,
    /// The pools whose size follows the load.
    pub(crate) pools: BTreeMap<ObjectRef, PoolSpec>,
    pub(crate) least: Least,
    /// The other pools are left alone.
    pub(crate) pools_in_use: BTreeSet<String>,
    /// Many candidates have the same requirements, which take a while to work out.
    pub(crate) choices: RefCell<BTreeMap<(ObjectRef, Wish), Option<Lever>>>,
}

impl Subject {
    /// `today` is the first plan of a `whatif` with the change of [`crate::opening`].
    pub fn new(
        objects: BTreeMap<ObjectRef, Value>,
        today: &Plan,
        terms: Terms,
    ) -> Result<Self, Error> {
        let window = Window::of(today);
        let start = window.start(today);
        let demand = Demand::of(&window, &start, &Model::of(&start)?)?;
        let pools =
            start.setup.iter().filter(|it| it.kind() == "NodePool").filter_map(|manifest| {
                let pool =
                    typed::<NodePool>(&manifest.object).ok().filter(|pool| !pool.is_static())?;
                objects
                    .contains_key(&manifest.reference())
                    .then(|| (manifest.reference(), pool.spec))
            });
        let pools: BTreeMap<_, _> = pools.collect();
        if pools.is_empty() {
            return Err(Error::NoPool);
        }
        let mut this = Self {
            terms,
            objects,
            start,
            demand,
            pools,
            least: Least::default(),
            pools_in_use: BTreeSet::new(),
            choices: RefCell::default(),
        };
        let widened = this.widened(&this.terms.allowed);
        let model = Model::of(&widened)?;
        this.least = least(&widened, &model, &this.demand, Regard::ProtectionsAndSpreads)?;
        // Those could pass for placed in a bound that allows for less.
        this.demand.all.retain(|wanted| !this.least.homeless.contains(&wanted.name));
        let homeless = this.least.homeless.iter().map(|name| lasting_name(name.to_string()));
        this.demand.left_out.extend(homeless);
        let first_choice = |pod| {
            let mut pools = model.pools().filter(|pool| !pool.is_static());
            pools.find(|pool| pool.options(pod, &[], None).is_ok()).map(|pool| pool.name.to_owned())
        };
        let (_, pods) = groups(this.demand.all.iter().map(|wanted| &wanted.pod));
        let (bought, started) =
            (this.least.bought.keys().map(|it| &it.0), this.start.layout.iter().map(|it| &it.pool));
        this.pools_in_use = pods
            .into_iter()
            .filter_map(first_choice)
            .chain(bought.chain(started).cloned())
            .collect();
        Ok(this)
    }

    pub fn plan(&self) -> &Plan {
        &self.start
    }

    pub(crate) fn choice<'a>(&'a self, pool: &'a ObjectRef, wish: &Wish) -> Choice<'a> {
        let rules = &self.pools[pool].template.spec.requirements;
        let today = Choice::today(&self.start.cloud, &pool.name, rules);
        let is_kept = self.terms.kept.iter().any(|kept| kept.covers(pool, REQUIREMENTS));
        if is_kept { today } else { today.granting(wish) }
    }

    fn widened(&self, allowed: &BTreeSet<Allowance>) -> Plan {
        let wish = Wish { is_wider: true, allowed: allowed.clone(), ..Wish::default() };
        let mut widened = self.start.clone();
        for manifest in &mut widened.setup {
            if let Some((pool, _)) = self.pools.get_key_value(&manifest.reference()) {
                let rules = self.choice(pool, &wish).rules;
                manifest.object["spec"]["template"]["spec"]["requirements"] = json!(rules);
            }
        }
        widened
    }

    pub(crate) fn bound(&self) -> Result<Bound, Error> {
        let allowed = &self.terms.allowed;
        let cost_of = |plan, model: &Model<'_>, regard| {
            Ok::<_, Error>(least(plan, model, &self.demand, regard)?.cost)
        };
        let widened = self.widened(allowed);
        let model = Model::of(&widened)?;
        // What holds with fewer rules holds with more.
        let bare = cost_of(&widened, &model, Regard::Requests)?;
        let unprotected = cost_of(&widened, &model, Regard::DaemonSetsAndReserves)?.max(bare);
        let cost = self.least.cost.max(unprotected);
        let mut with_allow = BTreeMap::new();
        for more in Allowance::VARIANTS.iter().filter(|it| !allowed.contains(it)) {
            let wider = self.widened(&allowed.iter().chain([more]).copied().collect());
            let lower = match wider.setup == widened.setup {
                true => cost,
                false => {
                    least(&wider, &Model::of(&wider)?, &self.demand, Regard::ProtectionsAndSpreads)?
                        .cost
                }
            };
            with_allow.insert(*more, round_down(lower.min(cost)));
        }
        Ok(Bound {
            cost_per_hour: round_down(cost),
            settings_can_win: None,
            daemon_sets_and_reserves: round_down(unprotected - bare),
            protections_and_spreads: round_down(cost - unprotected),
            requests: round_down(bare),
            with_allow,
            left_out: self.demand.left_out.iter().cloned().collect(),
            is_of_the_least_load: self.demand.is_untimed,
        })
    }

    /// Gives None unless the layout is what the load needs throughout.
    pub(crate) fn layout_cost(&self) -> Result<Option<f64>, Error> {
        Ok(layout_cost(&self.start)?.filter(|_| !self.demand.varies() && !self.demand.is_untimed))
    }
}

/// The solver's own error is less than the first decimal that this drops.
fn round_down(cost: f64) -> f64 {
    (cost * 1e6).floor() / 1e6 + 0.0
}
