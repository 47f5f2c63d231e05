//! What a plan asks of its cluster.

use std::collections::BTreeSet;

use churnlab_cluster::Needs;
use churnlab_k8s::autoscaler::AUTOSCALER;
use churnlab_k8s::kinds::{Kind, pod_path};
use churnlab_plan::{Condition, Facts, FindingKind, Manifest, Plan, Probe};

/// A kept cluster may be asked for anything.
pub(crate) fn of(plan: &Plan, keep: bool) -> Needs {
    let mut kinds: Vec<&str> = plan.manifests().map(|manifest| manifest.kind()).collect();
    kinds.extend(probes(plan).filter_map(|probe| {
        let Probe::Objects { selection, .. } = probe else { return None };
        Some(selection.kind.as_str())
    }));
    for Facts { targets, patch, .. } in plan.facts() {
        kinds.extend(targets.map(|it| it.kind.as_str()));
        // A patch may give a workload volumes.
        if patch.is_some_and(|patch| patch.to_string().contains("\"ephemeral\"")) {
            kinds.push("PersistentVolumeClaim");
        }
    }
    if plan.manifests().any(has_ephemeral_volume) {
        kinds.push("PersistentVolumeClaim");
    }
    Needs {
        admission: plan.kubernetes.admission.clone(),
        default_spreads: plan.kubernetes.default_spreads.clone(),
        kinds: (!keep).then(|| kinds.into_iter().map(str::to_owned).collect()),
        pods: plan.expected_pods(),
        instance_types: instance_types(plan),
        spares_node_metrics: !keep
            && !probes(plan).any(|it| matches!(it, Probe::Prometheus { .. } | Probe::Log { .. })),
    }
}

/// The kinds that bear on placement and that the plan has, beyond those that every run watches.
pub(crate) fn rule_kinds(plan: &Plan) -> Vec<&'static Kind> {
    let is_on = |gate: &&str| {
        plan.karpenters().iter().any(|running| running.feature_gates.get(*gate) == Some(&true))
    };
    let kinds = ["DaemonSet", "PodDisruptionBudget", AUTOSCALER]
        .into_iter()
        .chain(["NodeOverlay", "CapacityBuffer"].into_iter().filter(is_on));
    kinds
        .filter(|kind| plan.manifests().any(|it| it.kind() == *kind))
        .filter_map(Kind::find)
        .collect()
}

pub(crate) fn provider_heap_mib(plan: &Plan) -> u32 {
    (plan.cloud.provider.profile().heap_mib)(instance_types(plan))
}

fn instance_types(plan: &Plan) -> u32 {
    let pools = plan.manifests().filter(|it| it.kind() == "NodePool").map(Manifest::name);
    let offered = |pool| plan.cloud.flavors_of(pool).len() as u32;
    BTreeSet::from_iter(pools).into_iter().map(offered).sum()
}

fn has_ephemeral_volume(manifest: &Manifest) -> bool {
    let pod = pod_path(manifest.kind()).and_then(|path| manifest.object.pointer(path));
    let volumes = pod.and_then(|pod| pod["spec"]["volumes"].as_array());
    volumes.into_iter().flatten().any(|volume| volume["ephemeral"].is_object())
}

pub(crate) fn asks_about(plan: &Plan, finding: FindingKind) -> bool {
    probes(plan).any(|probe| {
        matches!(probe, Probe::Finding { kind, others, .. } if *kind == finding || others.contains(&finding))
    })
}

pub(crate) fn probes(plan: &Plan) -> impl Iterator<Item = &Probe> {
    probes_with_origins(plan).map(|(probe, _)| probe)
}

/// Each with the place of its step, or with its own words if it is read at the end.
pub(crate) fn probes_with_origins(plan: &Plan) -> impl Iterator<Item = (&Probe, String)> {
    let at_end = plan.criteria.symptom.iter().chain(&plan.criteria.expect);
    let at_end =
        at_end.filter_map(|condition| Some((condition.probe()?, condition.subject.to_string())));
    at_end.chain(plan.all_steps().into_iter().flat_map(|step| {
        let probes = step.action.facts().conditions.iter().filter_map(Condition::probe);
        probes.map(|probe| (probe, step.origin.clone()))
    }))
}
