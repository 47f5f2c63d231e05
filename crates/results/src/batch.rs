//! `batch.json`: which runs a run folder should hold, and how they are judged.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use churnlab_journal::{Error, read_json};
use churnlab_plan::Doubt;
use churnlab_plan::whatif::Unchanged;
use serde::{Deserialize, Serialize};

use crate::{CostLimit, Waiver};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Batch {
    /// Set when this folder holds only a share of `planned`.
    pub shard: Option<Shard>,
    /// The folder of every run over all shards, in the order of the report. See [`Batch::run_name`].
    pub planned: Vec<String>,
    /// A shard has this share of `planned` to run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assigned: Vec<String>,
    pub expect: ExpectMode,
    /// The labels of the `--karpenter` values, in order, as in each journal's header.
    pub karpenter: Vec<String>,
    /// Every file that went into the scenario, named without any local folder.
    pub sources: Vec<String>,
    /// Set by `whatif`. It takes the place of the scenario's expectations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate: Option<Gate>,
}

/// How the runs of a batch are held against today's.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Gate {
    pub max_cost_increase: Option<CostLimit>,
    /// The most seconds that 95% of any workload's waits may take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_wait: Option<u64>,
    /// By variant, and then by workload, why nothing can host it. A run would miss one that has no pod just then.
    pub unhostable: BTreeMap<String, BTreeMap<String, String>>,
    /// How many seconds after time zero the load must begin, if it belongs to a time of day.
    pub load_at: Option<u64>,
    /// These variants only replace pods or nodes by their like. Any rollout may leave pods packed otherwise, so their cost does not gate.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub plain_rollouts: BTreeSet<String>,
    /// These variants apply or delete a Job or a CronJob.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub changed_jobs: BTreeSet<String>,
    /// Lists for each variant what its change touches and the lab cannot try.
    pub doubts: BTreeMap<String, Vec<Doubt>>,
    /// Set if today starts from a layout with old nodes, and no step acts on it. This many of its nodes are not old.
    pub young_nodes: Option<usize>,
    /// The changes that were answered without a run, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub unchanged: BTreeMap<String, Unchanged>,
    /// A change is run again while its verdict is in doubt, up to [`Gate::MOST_RUNS`] times.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub repeats_in_doubt: bool,
    /// What `--accept` names.
    pub accepted: Vec<Waiver>,
}

impl Gate {
    /// Six runs a side can tell a harm from chance even if one of them lacks it.
    pub const MOST_RUNS: u32 = 6;

    pub(crate) fn cost_limit_of(&self, variant: &str) -> Option<CostLimit> {
        self.max_cost_increase.filter(|_| !self.plain_rollouts.contains(variant))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Shards count from 1.
    pub index: u32,
    pub count: u32,
}

/// What decides the verdict of a valid run.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ExpectMode {
    /// The scenario's own expectations and checking steps.
    #[default]
    File,
    None,
    Symptom,
    NoSymptom,
}

impl Batch {
    pub const FILE: &str = "batch.json";

    /// `<variant>/<n>`, or `<variant>@<karpenter>/<n>` when several builds of Karpenter are compared.
    pub fn run_name(&self, variant: &str, karpenter: &str, run: u32) -> String {
        if self.karpenter.len() > 1 {
            format!("{variant}@{karpenter}/{run}")
        } else {
            format!("{variant}/{run}")
        }
    }

    /// Whether the two hold the same work. A batch that repeats in doubt plans more runs as it goes.
    pub fn is_resumed_by(&self, other: &Self) -> bool {
        let grows = self.gate.as_ref().is_some_and(|gate| gate.repeats_in_doubt);
        let planned = if grows { &other.planned } else { &self.planned }.clone();
        *other == Self { planned, ..self.clone() }
    }

    pub fn read(folder: &Path) -> Result<Self, Error> {
        read_json(&folder.join(Self::FILE))
    }

    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        let path = folder.join(Self::FILE);
        serde_json::to_string_pretty(self)
            .map_err(std::io::Error::from)
            .and_then(|json| std::fs::write(&path, json + "\n"))
            .map_err(|source| Error::Write { path, source })
    }

    /// Asking about the symptom asks about the last build; those before it are there for comparison. A gate judges apart.
    pub(crate) fn mode_for(&self, karpenter: &str) -> ExpectMode {
        let compared =
            self.karpenter.len() > 1 && self.karpenter.last().is_some_and(|last| last != karpenter);
        let asks_about_symptom = matches!(self.expect, ExpectMode::Symptom | ExpectMode::NoSymptom);
        if asks_about_symptom && compared || self.gate.is_some() {
            ExpectMode::None
        } else {
            self.expect
        }
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/');
        match parts.and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?))) {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("expected I/N with I from 1 to N, such as 2/4".to_owned()),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl ExpectMode {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl FromStr for ExpectMode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        [Self::File, Self::None, Self::Symptom, Self::NoSymptom]
            .into_iter()
            .find(|mode| mode.name() == text)
            .ok_or_else(|| "expected file, none, symptom or no-symptom".to_owned())
    }
}
