//! The labels of nodes that a case speaks of. It keeps to a few, so that its rules meet on the same key.
//!
//! Rules that are drawn blindly seldom leave any node. So a case has one node in mind, on which most of its rules hold.

use churnlab_k8s::karpenter::Requirement;
use churnlab_k8s::labels::{
    ARCH, AWS_CPU, AWS_NODE_CLASS, CAPACITY_TYPE, FLAVOR, INITIALIZED, POOL, REGISTERED, ZONE,
};
use serde_json::{Value, json};

use super::rng::CaseRng;

pub(super) const FLAVORS: [&str; 3] =
    ["m6a.{large,xlarge,2xlarge}", "c6g.{large,xlarge}", "m5d.{large,xlarge}"];
pub(super) const ZONES: [&str; 3] = ["us-east-1a", "us-east-1b", "us-east-1c"];
pub(super) const TEAM: &str = "example.com/team";
const MOST_DRAWS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Cloud,
    /// A pool's requirement makes Karpenter choose a value.
    Requirement,
    /// A pool's template has it.
    Template,
    /// Karpenter sets it, and no pool may ask for it.
    Karpenter,
    /// Only a DaemonSet may ask for it.
    Lifecycle,
}

#[derive(Clone)]
pub(super) struct Label {
    pub(super) key: &'static str,
    pub(super) values: Vec<String>,
    pub(super) origin: Origin,
    /// Its value on the node that the case has in mind.
    pub(super) meant: Option<String>,
}

/// Each has its value on five of the flavors, or an empty one where a flavor lacks it.
#[rustfmt::skip]
const OF_FLAVORS: [(&str, [&str; 5]); 5] = [
    (FLAVOR, ["m6a.xlarge", "m6a.2xlarge", "c6g.xlarge", "m5d.large", "m5d.xlarge"]),
    (ARCH, ["amd64", "amd64", "arm64", "amd64", "amd64"]),
    (AWS_CPU, ["4", "8", "4", "2", "4"]),
    ("karpenter.k8s.aws/instance-family", ["m6a", "m6a", "c6g", "m5d", "m5d"]),
    ("karpenter.k8s.aws/instance-local-nvme", ["", "", "", "75", "150"]),
];

#[rustfmt::skip]
const OTHERS: [(&str, &[&str], Origin); 9] = [
    (ZONE, &ZONES, Origin::Cloud),
    (ZONE, &ZONES, Origin::Cloud),
    (CAPACITY_TYPE, &["on-demand", "spot"], Origin::Cloud),
    (CAPACITY_TYPE, &["on-demand", "spot", "reserved"], Origin::Cloud),
    ("example.com/rack", &["a", "b", "c"], Origin::Requirement),
    ("example.com/level", &["1", "2", "3"], Origin::Requirement),
    (TEAM, &["red", "blue"], Origin::Template),
    (REGISTERED, &["true"], Origin::Lifecycle),
    (INITIALIZED, &["true"], Origin::Lifecycle),
];

/// The first is one that any pod may ask for.
pub(super) fn some(rng: &mut CaseRng, pools: &[String], class: Option<&str>) -> Vec<Label> {
    let flavor = rng.between(0, 4) as usize;
    let mut all = Vec::new();
    for (key, column) in OF_FLAVORS {
        let mut values: Vec<_> =
            column.iter().filter(|it| !it.is_empty()).map(ToString::to_string).collect();
        values.sort();
        values.dedup();
        let meant = Some(column[flavor].to_owned()).filter(|value| !value.is_empty());
        all.push(Label { key, values, origin: Origin::Cloud, meant });
    }
    let others = OTHERS.map(|(key, values, origin)| {
        (key, values.iter().map(ToString::to_string).collect(), origin)
    });
    let named =
        [(POOL, pools.to_vec()), (AWS_NODE_CLASS, class.map(str::to_owned).into_iter().collect())];
    for (key, values, origin) in
        others.into_iter().chain(named.map(|(key, values)| (key, values, Origin::Karpenter)))
    {
        let meant = rng.maybe(100, &values);
        all.extend(meant.is_some().then_some(Label { key, values, origin, meant }));
    }
    let count = rng.between(2, 3);
    let mut chosen = rng.some(&all, count);
    chosen.sort_by_key(|label| (label.origin == Origin::Lifecycle, label.key));
    chosen.dedup_by_key(|label| label.key);
    if chosen[0].origin == Origin::Lifecycle {
        chosen.insert(0, all.swap_remove(0));
    }
    chosen
}

impl Label {
    /// It is the one in mind at these odds.
    pub(super) fn value(&self, rng: &mut CaseRng, odds: u32) -> String {
        self.meant.clone().filter(|_| rng.chance(odds)).unwrap_or_else(|| rng.pick(&self.values))
    }

    /// It holds on the node in mind at these odds. `operators` are those that the API allows here.
    pub(super) fn rule(&self, rng: &mut CaseRng, operators: &[&str], odds: u32) -> Value {
        let should_hold = rng.chance(odds);
        let mut rule = self.any_rule(rng, operators);
        for _ in 0..MOST_DRAWS {
            if rule.holds(self.meant.as_deref()) != should_hold {
                rule = self.any_rule(rng, operators);
            }
        }
        json!(rule)
    }

    fn any_rule(&self, rng: &mut CaseRng, operators: &[&str]) -> Requirement {
        let is_numeric = self.values.iter().all(|value| value.parse::<u32>().is_ok());
        let mut usable = operators.to_vec();
        usable.retain(|operator| is_numeric || !operator.starts_with(['G', 'L']));
        let operator = if rng.chance(30) { "In" } else { rng.pick(&usable) };
        let count = match operator {
            "In" => rng.between(1, self.values.len() as u32),
            "Exists" | "DoesNotExist" => 0,
            _ => 1,
        };
        let (key, values) = (self.key.to_owned(), rng.some(&self.values, count));
        Requirement { key, operator: operator.to_owned(), values, min_values: None }
    }
}
