//! The load on workloads, and how much of it their pods could not serve.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use churnlab_k8s::pod_limit;
use serde::Deserialize;

use super::{Pod, RunHistory, presence};

impl RunHistory {
    /// Lists each amount with when it began. It is empty if the metric has had no load.
    pub fn load(&self, workload: &str, metric: &str) -> &[(u64, f64)] {
        self.loads.get(&(workload.to_owned(), metric.to_owned())).map_or(&[], Vec::as_slice)
    }

    /// Gives each workload's core-seconds of demand beyond the limits of its Ready pods.
    pub fn unserved(&self, span: &Range<u64>) -> Vec<(String, f64)> {
        let loads = self.loads.iter().filter(|((_, metric), _)| metric == "cpu");
        let loads: BTreeMap<_, _> = loads.map(|((workload, _), load)| (workload, load)).collect();
        let (mut limits, mut capacities) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for pod in self.pods.values().filter(|_| !loads.is_empty()) {
            let Some((name, _)) = loads.get_key_value(&pod.lasting_owner()) else { continue };
            let limit = *limits.entry(pod.state.shape).or_insert_with(|| self.cpu_limit(pod));
            let changes =
                self.service(pod).flat_map(|(from, until, _)| [(from, limit), (until, -limit)]);
            capacities.entry(*name).or_default().extend(changes);
        }
        let shortfall = |(workload, load): (&String, &Vec<(u64, f64)>)| {
            let capacity = capacities.get(workload).map_or(&[][..], Vec::as_slice);
            (workload.clone(), shortfall(load, capacity, span))
        };
        loads.into_iter().map(shortfall).collect()
    }

    /// A pod without a limit gets one that no demand reaches, which can still be added and taken away.
    fn cpu_limit(&self, pod: &Pod) -> f64 {
        const BOUNDLESS: f64 = 1e7;
        let shape = pod.state.shape.and_then(|id| self.specs.shapes.get(&id));
        let spec = shape.and_then(|template| Deserialize::deserialize(&template["spec"]).ok());
        spec.map_or(BOUNDLESS, |spec| pod_limit(&spec, "cpu").min(BOUNDLESS))
    }
}

fn shortfall(load: &[(u64, f64)], capacity: &[(u64, f64)], span: &Range<u64>) -> f64 {
    let before = [0.0].into_iter().chain(load.iter().map(|(_, amount)| *amount));
    let rises = load.iter().zip(before).map(|((at, amount), before)| (*at, amount - before));
    let falls = capacity.iter().map(|(at, more)| (*at, -more));
    let mut changes: Vec<_> = rises.chain(falls).collect();
    changes.sort_by_key(|(at, _)| *at);
    let (mut excess, mut total) = (0.0, 0.0);
    for (index, (at, change)) in changes.iter().enumerate() {
        excess += change;
        let until = changes.get(index + 1).map(|(next, _)| *next);
        // No quantity is finer than a thousandth, so the rest is the noise of the sum.
        let cores = (excess * 1e3_f64).round().max(0.0) / 1e3;
        total += cores * presence(span, *at, until) / 1e3;
    }
    total
}
