//! A NodeOverlay, which changes the prices and the extended resources that Karpenter is told of.

use churnlab_k8s::ApiResources;
use churnlab_k8s::karpenter::Requirement;
use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Overlay {
    pub(crate) requirements: Vec<Requirement>,
    pub(crate) weight: i64,
    pub(crate) capacity: ApiResources,
    price: Option<String>,
    price_adjustment: Option<String>,
}

impl Overlay {
    /// None if it leaves prices alone.
    pub(crate) fn price(&self, listed: f64) -> Option<f64> {
        if let Some(price) = &self.price {
            return price.parse().ok();
        }
        let change = self.price_adjustment.as_ref()?;
        let adjusted = match change.strip_suffix('%') {
            Some(percent) => listed * (1.0 + percent.parse::<f64>().ok()? / 100.0),
            None => listed + change.parse::<f64>().ok()?,
        };
        Some(adjusted.max(0.0))
    }
}
