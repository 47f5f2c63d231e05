//! What `tune` found. These types are `tune.json`.

use churnlab_documents::to_yaml;
use churnlab_explore::levers::commands;
use churnlab_journal::history::{Basis, rounded};
use churnlab_plan::Amendment;
use churnlab_text::one_line;
use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use crate::Error;
use crate::knobs::Candidate;
use crate::measured::{Measured, Verdict};
use crate::subject::{Bound, Subject};

const FORMAT: u32 = 1;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub format: u32,
    pub scenario: String,
    /// This is None if nothing was run.
    pub directory: Option<String>,
    /// This is false if the budget or the user ended the search.
    #[serde(rename = "complete")]
    pub is_complete: bool,
    #[serde(flatten)]
    pub basis: Basis,
    pub today: Today,
    pub bound: Bound,
    pub picks: Vec<Pick>,
    /// These got fresh runs, whether or not they became picks.
    pub confirmed: Vec<Measured>,
    #[serde(skip)]
    pub(crate) fresh_today: Option<Measured>,
    /// The figures of these two are from the part of the load, and of the cluster, that the search saw.
    pub candidates: Vec<Measured>,
    pub searched_today: Option<Measured>,
    /// The search ran one in so many of the cluster's pods and nodes.
    pub scaled_down_by: u32,
    /// The search saw so many seconds of the load. This is None if the load does not vary.
    pub searched_seconds: Option<u64>,
    pub measured_seconds: u64,
}

/// Without a run, only the cost of a layout is known.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Today {
    pub cost_per_hour: Option<f64>,
    pub evictions_per_day: Option<f64>,
    pub wait_p95: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Cheapest,
    Calmest,
    BetterInAll,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pick {
    pub roles: Vec<Role>,
    #[serde(flatten)]
    pub measured: Measured,
    pub file: String,
    pub changes: Vec<Change>,
    pub commands: Vec<String>,
    #[serde(skip)]
    amendment: Amendment,
}

#[derive(Debug, Clone, Serialize)]
pub struct Change {
    pub object: String,
    pub field: String,
    pub from: Value,
    pub to: Value,
    pub reasons: Vec<String>,
}

impl Answer {
    /// What is known without a run.
    pub fn of(subject: &Subject) -> Result<Self, Error> {
        let cloud = &subject.start.cloud;
        let mut this = Self {
            format: FORMAT,
            scenario: subject.start.identity.name.clone(),
            directory: None,
            is_complete: true,
            basis: Basis {
                currency: cloud.currency.clone(),
                foreign_prices: cloud.foreign_prices.clone(),
                ..Basis::default()
            },
            today: Today::default(),
            bound: subject.bound()?,
            picks: Vec::new(),
            confirmed: Vec::new(),
            fresh_today: None,
            candidates: Vec::new(),
            searched_today: None,
            scaled_down_by: 1,
            searched_seconds: None,
            measured_seconds: subject.demand.length.as_secs(),
        };
        this.set_cost(subject.layout_cost()?.map(rounded));
        Ok(this)
    }

    pub(crate) fn set_today(&mut self, today: Measured, basis: Basis) {
        let figures = self.fresh_today.insert(today).figures;
        self.set_cost(Some(figures.cost_per_hour));
        (self.today.evictions_per_day, self.today.wait_p95) =
            (Some(figures.evictions_per_day), Some(figures.wait_p95));
        self.basis = basis;
    }

    fn set_cost(&mut self, cost: Option<f64>) {
        self.today.cost_per_hour = cost;
        self.bound.settings_can_win =
            cost.map(|cost| rounded(cost - self.bound.cost_per_hour).max(0.0));
    }

    /// Whether it has a pick, or knows that there is none.
    pub fn is_decided(&self) -> bool {
        self.is_complete && self.why_untested().is_none() || !self.picks.is_empty()
    }

    /// Gives None unless a candidate was not tested that might have been a pick.
    pub(crate) fn why_untested(&self) -> Option<&str> {
        let today = &self.searched_today.as_ref()?.figures;
        self.confirmed.iter().chain(&self.candidates).find_map(|it| {
            let Verdict::NotTested(why) = &it.verdict else { return None };
            (it.runs == 0 || it.figures.is_cheaper_than(today) || it.figures.is_calmer_than(today))
                .then_some(why.as_str())
        })
    }
}

impl Pick {
    pub(crate) fn new(
        subject: &Subject,
        candidate: &Candidate,
        measured: &Measured,
        roles: Vec<Role>,
    ) -> Self {
        let changes = candidate.levers.iter().map(|lever| Change {
            object: lever.object.to_string(),
            field: lever.field.clone(),
            from: lever.from.clone(),
            to: lever.to.clone(),
            reasons: lever.description.lines().map(str::to_owned).collect(),
        });
        Self {
            roles,
            measured: measured.clone(),
            file: String::new(),
            changes: changes.collect(),
            commands: commands(&candidate.levers.iter().collect_vec(), &subject.objects),
            amendment: candidate.amendment.clone(),
        }
    }

    /// The file that `whatif` takes, with the reasons at its head.
    pub fn document(&self) -> String {
        let reasons = self.changes.iter().flat_map(|change| &change.reasons);
        reasons.map(|reason| format!("# {}\n", one_line(reason))).join("")
            + &to_yaml(&self.amendment.document())
    }
}
