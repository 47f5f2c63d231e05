//! A kind of machine, as it is and as Karpenter is told that it is.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Resources;

pub type Labels = BTreeMap<String, String>;

/// A flavor with every default filled in and the `advertise` rule applied. Journals store it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flavor {
    pub name: String,
    /// Node labels, architecture and operating system included; zone and capacity type come from the offering.
    pub labels: Labels,
    /// What the Node reports.
    pub actual: Figures,
    /// What Karpenter is told.
    pub advertised: Figures,
    pub offerings: Vec<Offering>,
    /// The actual figures were derived, not measured on a real node.
    pub estimated: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figures {
    pub capacity: Resources,
    pub allocatable: Resources,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Offering {
    pub zone: String,
    /// `on-demand` or `spot`.
    pub capacity_type: String,
    /// Per hour.
    pub price: f64,
}
