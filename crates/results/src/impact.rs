//! What a run of `whatif` measured, and how that compares with today. These types are part of `summary.json`.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_plan::{Doubt, DoubtKind, Unit};
use serde::{Deserialize, Serialize};

use crate::effects::{Consequence, Effects, Harm};

/// The clouds' own calculators count a month so.
pub const HOURS_A_MONTH: f64 = 730.0;

/// What one run showed from the change on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Impact {
    pub figures: BTreeMap<Figure, Breakdown>,
    /// How far the nodes that happened to come and go moved each figure. A figure that is absent was not moved.
    pub chance: BTreeMap<Figure, Breakdown>,
    /// No node came or went and no pod was evicted from the change on, but for the nodes that only ran Jobs, and in a drill.
    pub is_still: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_moved_by_drill: bool,
    /// The highest hourly price of a node that came or went from the change on.
    pub dearest_move: f64,
    /// How many pods of Jobs were made in the time that was measured, and what their own nodes added to the cost per hour.
    pub job_pods: usize,
    pub job_cost: f64,
    /// Whether or not today has them too.
    #[serde(flatten)]
    pub effects: Effects,
    /// The one-replica workloads that went down, each with the seconds of its longest restart.
    pub restarts: BTreeMap<String, f64>,
    /// The hourly price of the nodes when the change was applied, those of Jobs aside.
    pub price_before: f64,
    /// Karpenter was still at work when the wait for it ended.
    pub unsettled: bool,
    /// The measuring began so many seconds after time zero.
    pub measured_from: f64,
    pub measured_seconds: f64,
    /// The nodes had these architectures while the run was measured.
    pub architectures: BTreeSet<String>,
    pub was_interrupted: bool,
    /// What came of the interruption that a change which adds spot ends with. It is in no other figure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interruption: Option<Interruption>,
    /// How many nodes of the starting layout Karpenter chose to remove, at any time of the run.
    pub layout_removals: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Interruption {
    pub flavor: String,
    /// So many workload pods were on the node.
    pub pods: usize,
    /// These are the seconds of the longest wait, and of each workload's longest time without a Ready replica.
    pub wait: f64,
    pub downtime: BTreeMap<String, f64>,
}

/// Reports give the figures in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Figure {
    CostPerHour,
    CostPerMonth,
    RolloutCost,
    RolloutSeconds,
    RolloutRemovals,
    RolloutEvictions,
    Evictions,
    EvictionsPerDay,
    Downtime,
    Wait,
    WaitP95,
    Unserved,
    Interruptions,
    CpuUtilization,
    MemoryUtilization,
    Flavors,
    CapacityTypes,
}

/// A figure, and its parts by workload, flavor or capacity type. A part that is absent is zero.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Breakdown {
    pub total: f64,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub parts: BTreeMap<String, f64>,
}

/// How one variant compares with today.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    /// The labels of the two variants.
    pub variant: String,
    pub today: String,
    /// These are the harms that today does not have, the worst first.
    pub harms: Vec<Harm>,
    /// What the change touches and the lab cannot try.
    #[serde(default)]
    pub untested: Vec<Doubt>,
    /// What the change's own rules ask for, which is no harm.
    #[serde(default)]
    pub consequences: Vec<Consequence>,
    /// What `--accept` took out of `harms` and `untested`.
    #[serde(default)]
    pub waived: Waived,
    /// The runs could not tell these from chance, and they pass: the cost, or a harm of a kind that today shows too.
    #[serde(default)]
    pub undecided: Vec<Harm>,
    /// More runs could change the outcome.
    #[serde(default)]
    pub in_doubt: bool,
    /// There is a difference for every figure, and for each part that the variant or today has.
    pub differences: Vec<Difference>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waived {
    pub harms: Vec<Harm>,
    pub untested: Vec<Doubt>,
}

/// Reports give the outcomes in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum GateOutcome {
    NotTested,
    Stopped,
    Passed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub figure: Figure,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// `today` and `value` are medians.
    pub today: f64,
    pub value: f64,
    pub change: f64,
    /// The change is larger than chance.
    #[serde(default)]
    pub clear: bool,
    /// The 95% interval of the change, from four runs a side.
    pub interval: Option<(f64, f64)>,
    /// The least and the greatest change between any two runs, if there are several.
    pub range: Option<(f64, f64)>,
}

impl Figure {
    pub fn unit(self) -> Unit {
        match self {
            Self::CostPerHour | Self::CostPerMonth | Self::RolloutCost => Unit::Money,
            Self::RolloutSeconds | Self::Downtime | Self::Wait | Self::WaitP95 => Unit::Seconds,
            Self::CpuUtilization | Self::MemoryUtilization => Unit::Share,
            Self::RolloutRemovals
            | Self::RolloutEvictions
            | Self::Evictions
            | Self::EvictionsPerDay
            | Self::Unserved
            | Self::Interruptions
            | Self::Flavors
            | Self::CapacityTypes => Unit::Count,
        }
    }
}

impl Impact {
    pub fn value(&self, figure: Figure, part: Option<&str>) -> f64 {
        part_of(&self.figures, figure, part)
    }

    pub(crate) fn chance(&self, figure: Figure, part: Option<&str>) -> f64 {
        part_of(&self.chance, figure, part)
    }
}

fn part_of(figures: &BTreeMap<Figure, Breakdown>, figure: Figure, part: Option<&str>) -> f64 {
    let value = figures.get(&figure).and_then(|breakdown| {
        part.map_or(Some(&breakdown.total), |part| breakdown.parts.get(part))
    });
    value.copied().unwrap_or(0.0)
}

impl Answer {
    pub fn outcome(&self) -> GateOutcome {
        match (self.harms.is_empty(), self.untested.is_empty()) {
            (false, _) => GateOutcome::Stopped,
            (true, false) => GateOutcome::NotTested,
            (true, true) => GateOutcome::Passed,
        }
    }

    /// The runs left out a part of the change.
    pub fn is_partial(&self) -> bool {
        self.untested.iter().any(|doubt| doubt.kind != DoubtKind::CannotTell)
    }

    pub fn total(&self, figure: Figure) -> Option<&Difference> {
        self.differences
            .iter()
            .find(|difference| difference.figure == figure && difference.part.is_none())
    }
}
