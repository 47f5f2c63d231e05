//! What a scenario expects. Journals store these types, so their JSON form is part of the result format.

use churnlab_k8s::labels::Labels;
use serde::{Deserialize, Serialize};

use crate::Cause;
use crate::FindingKind;

/// What decides a run's verdict.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Criteria {
    /// The bug is reproduced when all of these hold at the end. Empty means that no symptom is defined.
    pub symptom: Vec<Condition>,
    pub expect: Vec<Condition>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub subject: Subject,
    pub op: Op,
    pub operand: Operand,
}

impl Condition {
    pub fn probe(&self) -> Option<&Probe> {
        match &self.subject {
            Subject::Probe(probe) => Some(probe),
            Subject::Metric(_) | Subject::Symptom => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Subject {
    /// `nodes.launched`, or `phase.<phase>.nodes.launched`.
    Metric(String),
    /// 1 when the symptom is present, else 0.
    Symptom,
    Probe(Probe),
}

/// A number that the runner reads from the cluster and writes to the journal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Probe {
    /// How many of the selected objects exist and pass every field test.
    Objects { selection: Selection, fields: Vec<FieldTest> },
    /// How many distinct Events have been seen with this reason, about this kind, and whose message matches.
    Events { reason: Option<String>, kind: Option<String>, message: Option<String> },
    /// How many lines of Karpenter's log match this regular expression.
    Log { pattern: String },
    /// The sum of Karpenter's samples of this name that carry these labels.
    Prometheus { name: String, labels: Labels },
    /// How many findings there are of this kind and cause, and whose message matches.
    Finding {
        kind: FindingKind,
        /// Findings of these kinds count too.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        others: Vec<FindingKind>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cause: Option<Cause>,
        message: Option<String>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    pub kind: String,
    /// None means any namespace.
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub labels: Labels,
}

/// A comparison on a path such as `status.conditions[type=Ready].status`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FieldTest {
    pub path: String,
    pub op: Op,
    /// Compared as a quantity when both sides are one, else as text.
    pub value: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Op {
    #[serde(rename = "==")]
    Equal,
    #[serde(rename = "!=")]
    NotEqual,
    #[serde(rename = "<")]
    Less,
    #[serde(rename = "<=")]
    AtMost,
    #[serde(rename = ">")]
    Greater,
    #[serde(rename = ">=")]
    AtLeast,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Operand {
    /// In the metric's unit: cores, bytes, seconds, money or a count.
    Number(f64),
    /// The same metric in another variant.
    Variant(String),
}
