//! What the lab reads of a HorizontalPodAutoscaler of `autoscaling/v2`. The real controller does the scaling.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::figure;

pub const AUTOSCALER: &str = "HorizontalPodAutoscaler";
/// The metrics that pods use. Any other is external or custom.
pub const USED_RESOURCES: [&str; 2] = ["cpu", "memory"];
/// The annotation that holds a [`ToZero`] as JSON.
pub const TO_ZERO: &str = "churnlab/to-zero";

const DEFAULT_UTILIZATION: f64 = 0.8;
const DEFAULT_STABILIZATION: Duration = Duration::from_mins(5);

#[derive(Debug, Clone, PartialEq)]
pub struct Autoscaler {
    /// The kind and the name of its workload.
    pub kind: String,
    pub name: String,
    pub least: u32,
    pub most: u32,
    pub goals: Vec<Level>,
    /// It waits this long before it scales down.
    pub stabilization: Duration,
    /// Its `behavior` lets it scale up less quickly than by default, which is to double every 15 s.
    pub rises_slowly: bool,
    pub to_zero: Option<ToZero>,
}

/// A metric's target, or its present value.
#[derive(Debug, Clone, PartialEq)]
pub struct Level {
    pub metric: String,
    pub value: f64,
    pub per: Per,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Per {
    /// The value is a share of what a pod requests.
    Request,
    Pod,
    Workload,
}

/// The part of the scaling that KEDA does itself. Times are in seconds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToZero {
    pub polling: u64,
    pub cooldown: u64,
    /// Each goal's metric is active above this value. CPU and memory have none.
    pub activation: Vec<Option<f64>>,
}

impl Autoscaler {
    /// None for any other object.
    pub fn of(object: &Value) -> Option<Self> {
        let spec = object.get("spec").filter(|_| object["kind"] == AUTOSCALER)?;
        let count = |key| figure(&spec[key]).map(|count| count as u32);
        let mut goals: Vec<_> = levels(&spec["metrics"], "target").into_iter().flatten().collect();
        if goals.is_empty() {
            let metric = USED_RESOURCES[0].to_owned();
            goals.push(Level { metric, value: DEFAULT_UTILIZATION, per: Per::Request });
        }
        let window = figure(&spec["behavior"]["scaleDown"]["stabilizationWindowSeconds"]);
        let up = &spec["behavior"]["scaleUp"];
        let doubles = |policy: &Value| {
            policy["type"] == "Percent"
                && figure(&policy["value"]) >= Some(100.0)
                && figure(&policy["periodSeconds"]) <= Some(15.0)
        };
        let rises_slowly = figure(&up["stabilizationWindowSeconds"]) > Some(0.0)
            || up["selectPolicy"].as_str().is_some_and(|chosen| chosen != "Max")
            || up["policies"].as_array().is_some_and(|policies| !policies.iter().any(doubles));
        let to_zero = object["metadata"]["annotations"][TO_ZERO].as_str();
        Some(Self {
            kind: spec["scaleTargetRef"]["kind"].as_str()?.to_owned(),
            name: spec["scaleTargetRef"]["name"].as_str()?.to_owned(),
            least: count("minReplicas").unwrap_or(1),
            most: count("maxReplicas").unwrap_or(1),
            goals,
            rises_slowly,
            stabilization: window
                .map_or(DEFAULT_STABILIZATION, |seconds| Duration::from_secs(seconds as u64)),
            to_zero: to_zero.and_then(|text| serde_json::from_str(text).ok()),
        })
    }

    pub fn metrics(&self) -> impl Iterator<Item = &str> {
        self.goals.iter().map(|goal| goal.metric.as_str())
    }

    /// The replicas that meet every goal. `load` and `request` are asked by a metric's name.
    pub fn replicas_for(&self, load: impl Fn(&str) -> f64, request: impl Fn(&str) -> f64) -> u32 {
        let wanted = self.goals.iter().map(|Level { metric, value, per }| match per {
            Per::Request => load(metric) / (value * request(metric)),
            Per::Pod => load(metric) / value,
            // More pods do not lower such a metric.
            Per::Workload if load(metric) > *value => f64::INFINITY,
            Per::Workload => 0.0,
        });
        (wanted.fold(0.0, f64::max).ceil() as u32).max(self.least).min(self.most)
    }
}

/// The key under which an item of `metrics` has its details, such as `containerResource`.
pub fn source_key(metric: &Value) -> String {
    let kind = metric["type"].as_str().unwrap_or_default();
    kind.split_at_checked(1).map_or_else(String::new, |(first, rest)| first.to_lowercase() + rest)
}

/// Reads each item's `target`, or in a status its `current`. A second external metric of one name gets `-2`.
pub fn levels(metrics: &Value, key: &str) -> Vec<Option<Level>> {
    let mut names = Vec::new();
    let level = |item: &Value| {
        let source = &item[source_key(item)];
        let mut metric = source["name"].as_str().or(source["metric"]["name"].as_str())?.to_owned();
        names.push(metric.clone());
        let nth = names.iter().filter(|name| **name == metric).count();
        if nth > 1 && source["name"].is_null() {
            metric = format!("{metric}-{nth}");
        }
        let read = |field: &str, per| Some((figure(&source[key][field])?, per));
        let share = || {
            read("averageUtilization", Per::Request).map(|(percent, per)| (percent / 100.0, per))
        };
        let (value, per) = match source[key]["type"].as_str() {
            Some("Utilization") => share(),
            Some("Value") => read("value", Per::Workload),
            // The load is a whole pod's, of which a container has its request's share.
            None if source["container"].is_string() => {
                share().or_else(|| read("averageValue", Per::Pod))
            }
            _ => read("averageValue", Per::Pod)
                .or_else(share)
                .or_else(|| read("value", Per::Workload)),
        }?;
        Some(Level { metric, value, per })
    };
    metrics.as_array().into_iter().flatten().map(level).collect()
}

/// Shares a demand evenly among pods with these limits. What one cannot take goes to the others.
pub fn shares(demand: f64, limits: &[f64]) -> Vec<f64> {
    let mut ascending = limits.to_vec();
    ascending.sort_by(f64::total_cmp);
    let (mut left, mut level) = (demand, 0.0);
    for (index, limit) in ascending.iter().enumerate() {
        level = left / (ascending.len() - index) as f64;
        if level <= *limit {
            break;
        }
        left -= limit;
    }
    limits.iter().map(|limit| limit.min(level)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pods_share_a_demand_up_to_their_limits() {
        assert_eq!(shares(6.0, &[f64::INFINITY; 3]), [2.0; 3]);
        assert_eq!(shares(6.0, &[4.0, 1.0, 4.0]), [2.5, 1.0, 2.5]);
        assert_eq!(shares(6.0, &[1.0, 2.0]), [1.0, 2.0]);
        assert!(shares(6.0, &[]).is_empty());
    }
}
