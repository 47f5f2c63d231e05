//! The autoscalers that an import keeps, and the demand that their status shows.

use churnlab_k8s::autoscaler::{AUTOSCALER, Autoscaler, Level, Per};
use churnlab_k8s::{amount, pod_requests};
use serde_json::{Map, Value, json};

use crate::dump::Dump;
use crate::notes::Notes;
use crate::object::{Id, Object};
use crate::workloads::{Workload, Workloads};

const MEBIBYTE: f64 = 1024.0 * 1024.0;

/// Returns their manifests, and a scenario's `load`.
pub(crate) fn keep<'a>(
    dump: &'a Dump,
    workloads: &Workloads<'_>,
    notes: &mut Notes,
) -> (Vec<&'a Value>, Value) {
    let (mut manifests, mut load) = (Vec::new(), Map::new());
    for object in dump.all(AUTOSCALER) {
        let namespace = object.id().namespace;
        let target = Autoscaler::of(&object.manifest).and_then(|autoscaler| {
            let (id, workload) = workloads.all.get_key_value(&Id::new(
                &autoscaler.kind,
                &namespace,
                &autoscaler.name,
            ))?;
            Some((id, workload, autoscaler))
        });
        let Some((id, workload, autoscaler)) = target else {
            notes.about("These autoscalers are left out, as the input has no workload of theirs that the lab runs", object.id());
            continue;
        };
        manifests.push(&object.manifest);
        let demands: Map<_, _> = autoscaler
            .metrics()
            .filter_map(|metric| {
                Some((metric.to_owned(), demand(object, &autoscaler, metric, workload)?))
            })
            .collect();
        if demands.is_empty() {
            notes.about("The autoscalers of these show no demand, so each keeps its replica count until it gets a `load` or a recording", id);
        } else {
            notes.about(
                "The `load` of these is the demand that their autoscalers last measured",
                id,
            );
            load.insert(id.to_string(), demands.into());
        }
    }
    (manifests, load.into())
}

fn demand(
    object: &Object,
    autoscaler: &Autoscaler,
    metric: &str,
    workload: &Workload<'_>,
) -> Option<Value> {
    let (readings, replicas) = object.facts.readings.clone().unwrap_or_default();
    let Some(Level { value, per, .. }) = readings.iter().find(|level| level.metric == metric)
    else {
        // Nothing measures a workload that KEDA has put to rest.
        return (autoscaler.to_zero.is_some() && workload.replicas() == 0).then(|| json!(0));
    };
    // A pod that has no node is in no average of a resource.
    let is_used = churnlab_k8s::autoscaler::USED_RESOURCES.contains(&metric);
    let placed = Some(workload.placed.len() as u64).filter(|placed| is_used && *placed > 0);
    let pods = placed.map_or(replicas, |placed| placed.min(replicas)) as f64;
    let whole = match per {
        Per::Workload => *value,
        Per::Pod => value * pods,
        Per::Request => {
            let spec = serde_json::from_value(workload.object.pod_spec()?.clone()).ok()?;
            value * amount(&pod_requests(&spec), metric).as_f64() * pods
        }
    };
    Some(match metric {
        "memory" => json!(format!("{:.0}Mi", whole / MEBIBYTE)),
        _ => json!((whole * 1e3).round() / 1e3),
    })
}
