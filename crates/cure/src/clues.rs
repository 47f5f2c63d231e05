//! Reads from a run with the symptom where to look first.

use std::collections::HashSet;

use churnlab_diagnosis::DisruptionReason;
use churnlab_explore::levers::Clues;
use churnlab_journal::history::{Pod, RunHistory};
use churnlab_results::RunSummary;

pub fn clues(history: &RunHistory, run: &RunSummary) -> Clues {
    let named: HashSet<_> =
        run.findings.iter().flat_map(|finding| &finding.evidence.objects).collect();
    let is_named = |pod: &Pod| {
        named.contains(&pod.object())
            || history.machine_under(pod).is_some_and(|machine| named.contains(&machine.object()))
    };
    let has_stirred = |pod: &Pod| {
        pod.started.is_none_or(|started| started > history.zero) || pod.leaving().is_some()
    };
    let pods = || history.pods.values().filter(|pod| pod.is_workload());
    let owners = |is_wanted: &dyn Fn(&Pod) -> bool| {
        pods().filter(|pod| is_wanted(pod)).map(Pod::lasting_owner).collect()
    };
    let first_start = pods().filter_map(|pod| pod.started).min();
    let waited_later = |pod: &Pod| {
        first_start.is_some_and(|first| first < pod.created) && !history.nominations(pod).is_empty()
    };
    let mut clues = Clues {
        findings: run.findings.iter().map(|finding| finding.kind).collect(),
        workloads: owners(&|pod| has_stirred(pod) || is_named(pod)),
        evicted: owners(&|pod| pod.evicted.is_some()),
        waited: owners(&waited_later),
        ..Clues::default()
    };
    for machine in &history.machines {
        let instance = &machine.instance;
        if !instance.initial {
            clues
                .launched
                .entry(instance.pool.clone())
                .or_default()
                .insert(instance.flavor.clone());
        }
        let reason = history.removal_reason(machine).and_then(|reason| reason.parse().ok());
        clues.disruptions.extend(reason.map(DisruptionReason::in_a_budget));
    }
    clues
}
