//! The search on a real lab: each set of levers becomes a plan, and each run is judged.

use std::collections::{BTreeMap, HashMap};

use churnlab_explore::levers::{Clues, Lever, Reach, Suspicion, amendment};
use churnlab_explore::predict::unhostable;
use churnlab_plan::{Action, Amendment, Plan, for_each_action};
use churnlab_results::{RunSummary, Summary};
use churnlab_scenario::Amended;
use itertools::Itertools;

use crate::judge::Baseline;
use crate::search::{Bench, Class, Found, Seen, Set, search};

/// The variant without a change.
pub const BASELINE: &str = "baseline";
/// A larger class of suspects is tried in groups.
const FEW_SUSPECTS: usize = 4;

pub trait Lab {
    /// Returns None if the scenario refuses the change, or if its Karpenter cannot be had.
    fn plan(&mut self, amendment: &Amendment) -> Option<Plan>;

    /// Runs each plan once. Returns None if the time for the search is over.
    fn try_once(&mut self, plans: Vec<Plan>) -> Option<Summary>;

    /// Runs each plan so many times, under the scenario's own name. Returns None if that cannot be done any more.
    fn confirm(&mut self, plans: Vec<Plan>, runs: u32) -> Option<Summary>;

    /// Tells the user how the search goes.
    fn tell(&mut self, news: &str);
}

pub struct Inquiry<'a, L> {
    pub(crate) lab: &'a mut L,
    pub(crate) subject: &'a Amended,
    /// This run has the symptom.
    pub(crate) first: &'a RunSummary,
    pub(crate) levers: Vec<Lever>,
    pub(crate) clues: Clues,
    /// The search's own run of each set that was without the symptom.
    pub(crate) runs: HashMap<Set, RunSummary>,
    unhostable: BTreeMap<String, String>,
}

impl<'a, L: Lab> Inquiry<'a, L> {
    pub fn new(
        lab: &'a mut L,
        subject: &'a Amended,
        first: &'a RunSummary,
        levers: Vec<Lever>,
        clues: Clues,
    ) -> Self {
        let unhostable = unhostable(&subject.plan).unwrap_or_default();
        Self { lab, subject, first, levers, clues, runs: HashMap::new(), unhostable }
    }

    pub(crate) fn search(&mut self, width: usize) -> Found {
        // Levers of one class are alike in how likely they are to end the symptom, or to spoil a run.
        let key = |lever: &Lever| {
            let suspicion = self.clues.suspicion(lever);
            let reach = Some(lever.reach).filter(|_| suspicion != Suspicion::Named);
            (suspicion, reach, lever.to.is_null() && reach == Some(Reach::Field))
        };
        let by_key = (0..self.levers.len()).into_group_map_by(|index| key(&self.levers[*index]));
        let mut classes = Vec::new();
        for ((suspicion, ..), levers) in by_key.into_iter().sorted_by_key(|(_, levers)| levers[0]) {
            let is_last_resort = suspicion == Suspicion::Far;
            // A release changes everything at once, and an addition changes what there is to harm.
            let (apart, rest): (Vec<_>, Vec<_>) = levers.into_iter().partition(|index| {
                matches!(self.levers[*index].reach, Reach::Release | Reach::Truth)
                    || suspicion == Suspicion::Named && self.levers[*index].adds_an_object()
            });
            let is_few = suspicion == Suspicion::Named && rest.len() <= FEW_SUSPECTS;
            classes.push(Class { levers: apart, is_tried_singly: true, is_last_resort });
            classes.push(Class { levers: rest, is_tried_singly: is_few, is_last_resort });
        }
        search(&classes, width, self)
    }

    pub(crate) fn pulled(&self, set: &Set) -> Vec<&Lever> {
        set.iter().map(|index| &self.levers[*index]).collect()
    }

    pub(crate) fn reach(&self, set: &Set) -> Reach {
        self.pulled(set).iter().map(|lever| lever.reach).max().unwrap_or(Reach::Field)
    }

    pub(crate) fn baseline(&self) -> Baseline<'a> {
        Baseline(vec![self.first])
    }

    pub(crate) fn plan(&mut self, levers: &[Lever], name: &str) -> Option<Plan> {
        let change = amendment(&levers.iter().collect_vec(), &self.subject.objects);
        let mut plan = self.lab.plan(&change)?;
        (plan.variant, plan.change) = (name.to_owned(), name.to_owned());
        plan.description = Some(levers.iter().map(|lever| &lever.description).join(" "));
        if !levers.is_empty() {
            // A change may keep clear of a fault, as a pool without spot does of a shortage of spot.
            plan.cloud.faults.iter_mut().for_each(|fault| fault.is_optional = true);
            for_each_action(&mut plan.steps, &mut |action| {
                if let Action::Fault(fault) = action {
                    fault.is_optional = true;
                }
            });
        }
        Some(plan)
    }

    pub(crate) fn plan_of(&mut self, set: &Set, name: &str) -> Option<Plan> {
        self.plan(&self.pulled(set).into_iter().cloned().collect_vec(), name)
    }

    /// A run would only show what arithmetic does.
    fn strands_a_workload(&self, plan: &Plan) -> bool {
        unhostable(plan).is_ok_and(|all| all.keys().any(|name| !self.unhostable.contains_key(name)))
    }
}

/// It becomes a folder, and a word in commands.
pub(crate) fn variant_name(number: usize, levers: &[&Lever]) -> String {
    let words = match levers {
        [one] => one.name.clone(),
        [one, other] => format!("{}-and-{}", one.name, other.name),
        many => format!("group-of-{}", many.len()),
    };
    let words =
        words.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name: String =
        format!("{number}-{}", words.collect_vec().join("-")).chars().take(48).collect();
    name.trim_end_matches('-').to_owned()
}

pub(crate) fn runs_of<'a>(summary: &'a Summary, name: &str) -> Vec<&'a RunSummary> {
    let variants = summary.variants.iter().filter(|variant| variant.name == name);
    variants.flat_map(|variant| variant.valid_runs()).collect()
}

impl<L: Lab> Bench for Inquiry<'_, L> {
    fn try_each(&mut self, sets: &[Set]) -> Option<Vec<Seen>> {
        let names = (1..)
            .zip(sets)
            .map(|(number, set)| variant_name(number, &self.pulled(set)))
            .collect_vec();
        let mut plans = Vec::new();
        for (set, name) in sets.iter().zip(&names) {
            plans.extend(self.plan_of(set, name).filter(|plan| !self.strands_a_workload(plan)));
        }
        if plans.is_empty() {
            return Some(vec![Seen::Unusable; sets.len()]);
        }
        let summary = self.lab.try_once(plans)?;
        let judge = |(set, name): (&Set, &String)| {
            let Some(run) = runs_of(&summary, name).pop() else { return Seen::Unusable };
            let seen = self.baseline().seen(run, self.reach(set) == Reach::Release);
            if let (Seen::Ends, [lever]) = (seen, &set[..]) {
                self.lab.tell(&format!(
                    "Without the symptom, in one run: {}",
                    self.levers[*lever].description
                ));
            }
            self.runs.extend((seen != Seen::Stays).then(|| (set.clone(), run.clone())));
            seen
        };
        Some(sets.iter().zip(&names).map(judge).collect())
    }

    fn clash(&self, one: usize, other: usize) -> bool {
        self.levers[one].clashes_with(&self.levers[other])
    }

    fn cures(&self, set: &Set) -> bool {
        self.reach(set) != Reach::FewerResources
            && self.baseline().effects(&[&self.runs[set]]).harms.is_empty()
    }
}
