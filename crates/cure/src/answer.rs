//! `cure.json`. Other programs read it: add fields, and never rename one.

use std::collections::BTreeMap;

use churnlab_explore::levers::{Lever, Reach, amendment, commands, is_immutable};
use churnlab_plan::{Amendment, FindingKind, ObjectRef, Plan};
use churnlab_results::RunSummary;
use churnlab_results::stats::{Shift, median};
use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

const FORMAT: u32 = 1;
/// Runs of one cluster differ by this much through the timing of a boot alone.
const NOTABLE_COST: f64 = 0.02;

#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub format: u32,
    pub scenario: String,
    pub variant: String,
    pub directory: String,
    pub symptom: Vec<String>,
    /// How often the cluster as it is showed the symptom.
    pub reproduced: Tally,
    pub findings: Vec<FindingKind>,
    /// The likeliest comes first.
    pub causes: Vec<Entry>,
    /// These are the causes without an objection. The least drastic comes first.
    pub cures: Vec<Entry>,
    /// Each was without the symptom in some run, but was not repeated, or did not hold when it was.
    pub unconfirmed: Vec<Entry>,
    /// Each ends the symptom only by keeping pods from running, or leaves the same trouble behind.
    pub hidden: Vec<Entry>,
    pub levers: Levers,
    pub runs: usize,
    #[serde(rename = "complete")]
    pub is_complete: bool,
    /// The run folder with the repeats.
    pub report: Option<String>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub present: usize,
    pub runs: usize,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Levers {
    pub count: usize,
    pub tried: usize,
    /// The scenario or the API server refuses these, or nothing could then host some workload.
    pub unusable: usize,
}

#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    #[serde(flatten)]
    pub change: Part,
    /// The other parts of a change that works only as a whole.
    pub with: Vec<Part>,
    pub description: String,
    /// Its name in the report.
    pub variant: Option<String>,
    pub reproduced: Tally,
    pub cost: Option<Cost>,
    pub consequences: Vec<String>,
    /// Why it is no cure.
    pub objection: Option<Objection>,
    /// `whatif` takes this.
    pub file: Option<String>,
    pub commands: Vec<String>,
    #[serde(skip)]
    pub amendment: Amendment,
    #[serde(skip)]
    pub(crate) is_release: bool,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Part {
    /// It is written as `Kind/name`.
    pub object: String,
    pub namespace: Option<String>,
    pub field: String,
    pub from: Value,
    pub to: Value,
}

/// The means of whole runs, by the hour.
#[derive(Debug, Clone, Serialize)]
pub struct Cost {
    pub before: f64,
    pub after: f64,
    pub clear: bool,
    pub currency: Option<String>,
    pub estimated: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Objection {
    pub kind: ObjectionKind,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ObjectionKind {
    Moves,
    Postpones,
    Harms,
    TakesResources,
}

impl ObjectionKind {
    pub(crate) fn is_relapse(self) -> bool {
        matches!(self, Self::Moves | Self::Postpones)
    }
}

impl Answer {
    /// Gives the answer after one run, in which nothing has been tried yet.
    pub fn new(plan: &Plan, first: &RunSummary) -> Self {
        Self {
            format: FORMAT,
            scenario: plan.identity.name.clone(),
            variant: plan.variant.clone(),
            symptom: plan.criteria.symptom.iter().map(ToString::to_string).collect(),
            reproduced: Tally::of(&[first]),
            findings: first.findings.iter().map(|finding| finding.kind).unique().collect(),
            is_complete: true,
            ..Self::default()
        }
    }
}

impl Tally {
    pub fn of(runs: &[&RunSummary]) -> Self {
        let answers = runs.iter().filter_map(|run| run.reproduced);
        Self { present: answers.clone().filter(|present| *present).count(), runs: answers.count() }
    }
}

impl Entry {
    pub(crate) fn new(levers: &[&Lever], objects: &BTreeMap<ObjectRef, Value>) -> Self {
        let mut parts = levers.iter().map(|Lever { object, field, from, to, .. }| Part {
            object: format!("{}/{}", object.kind, object.name),
            namespace: object.namespace.clone(),
            field: field.clone(),
            from: from.clone(),
            to: to.clone(),
        });
        let amendment = amendment(levers, objects);
        let remade = amendment.patch.keys().filter(|name| is_immutable(name));
        let remade = remade.map(|name| {
            format!("Kubernetes does not let {name} change so, and it must be made anew.")
        });
        Self {
            change: parts.next().unwrap_or_default(),
            with: parts.collect(),
            description: levers
                .iter()
                .map(|lever| lever.description.clone())
                .chain(remade)
                .join(" "),
            commands: commands(levers, objects),
            is_release: matches!(levers, [lever] if lever.reach == Reach::Release),
            amendment,
            ..Self::default()
        }
    }
}

impl Cost {
    pub(crate) fn between(usual: &[&RunSummary], own: &[&RunSummary]) -> Option<Self> {
        let [from, to] = [usual, own]
            .map(|runs| runs.iter().filter_map(|run| run.mean_cost_per_hour()).collect_vec());
        let (before, after) = (median(&from)?, median(&to)?);
        let is_notable = (after - before).abs() > before * NOTABLE_COST;
        Some(Self {
            before,
            after,
            clear: is_notable && Shift::between(&from, &to)?.is_clear(),
            currency: own.first()?.basis.currency.clone(),
            estimated: usual.iter().chain(own).any(|run| !run.basis.estimated_prices.is_empty()),
        })
    }
}
