//! What a cloud charges beyond its list prices. Karpenter sees none of it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Billing {
    /// Each node costs this much more an hour.
    pub node_fee: f64,
    pub commitment: Option<Commitment>,
}

/// A sum that is paid whatever runs, and buys on-demand use at a discount.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Commitment {
    pub hourly: f64,
    /// A share below 1.
    pub discount: f64,
}

/// What runs at one moment, at its hourly list prices.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Usage {
    pub on_demand: f64,
    pub other: f64,
    pub nodes: f64,
}

impl Billing {
    pub fn hourly(&self, Usage { on_demand, other, nodes }: Usage) -> f64 {
        let on_demand = self.commitment.map_or(on_demand, |Commitment { hourly, discount }| {
            hourly + (on_demand - hourly / (1.0 - discount)).max(0.0)
        });
        on_demand + other + self.node_fee * nodes
    }
}
