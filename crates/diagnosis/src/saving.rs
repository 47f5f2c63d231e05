//! What cheaper nodes would save.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use crate::phrases::{listed, only_if};

/// A node, with the shares of it that its pods request.
#[derive(Debug, Clone, PartialEq)]
pub struct Tenancy {
    pub claim: String,
    pub flavor: String,
    pub cpu: f64,
    pub memory: f64,
}

/// A cheaper way to hold the pods of some nodes. Prices are per hour.
#[derive(Debug, Clone, PartialEq)]
pub struct Saving {
    pub nodes: Vec<Tenancy>,
    pub price: f64,
    pub replacements: Vec<String>,
    /// The existing nodes that would take pods.
    pub receivers: Vec<String>,
    pub new_price: f64,
    pub currency: Option<String>,
    pub is_estimated: bool,
}

impl Display for Tenancy {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { claim, flavor, cpu, memory } = self;
        write!(
            f,
            "NodeClaim/{claim} ({flavor}, with {:.0}% of its CPU and {:.0}% of its memory requested)",
            cpu * 100.0,
            memory * 100.0
        )
    }
}

impl Display for Saving {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let money = |amount| churnlab_journal::history::price(amount, self.currency.as_deref());
        let (cost, its) = if self.nodes.len() == 1 { ("costs", "its") } else { ("cost", "their") };
        write!(f, "{} {cost} {} an hour. ", self.nodes.iter().join(" and "), money(self.price))?;
        let new = self
            .replacements
            .iter()
            .sorted()
            .dedup_with_count()
            .map(|(count, flavor)| format!("{count} {flavor}"));
        let room = (!self.receivers.is_empty())
            .then(|| format!("the free room on {}", listed(&self.receivers)));
        match new.chain(room).join(" and ") {
            places if places.is_empty() => write!(f, "It holds no workload pod, so removing it")?,
            places => write!(f, "With {places} for {its} pods, the cluster")?,
        }
        let saved = self.price - self.new_price;
        write!(
            f,
            " would save {} an hour{}, or {:.0}% of that.",
            money(saved),
            only_if(self.is_estimated, " (estimated)"),
            saved / self.price * 100.0
        )
    }
}
