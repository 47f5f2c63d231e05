//! The series of recordings as `scale` and `load` steps.

use std::collections::{BTreeMap, HashMap};

use churnlab_documents::tree::At;
use churnlab_documents::{Result, limits};
use churnlab_k8s::autoscaler::AUTOSCALER;
use churnlab_k8s::kinds::Kind;
use churnlab_plan::{Action, Load, ObjectRef, Step};
use churnlab_recording::{Measure, Recording, Series, Subject};
use itertools::Itertools;

use super::Rounds;
use crate::read::load::scaled;
use crate::read::reader::Reader;

/// A workload, and one of its metrics or else its replicas.
type Target = (ObjectRef, Option<String>);

pub(super) fn add(
    reader: &mut Reader<'_, '_>,
    recordings: &[(&Recording, i64)],
    rounds: &mut Rounds,
    step: &At,
) -> Result<()> {
    let factor = reader.load.factor;
    for ((workload, metric), series) in by_target(reader, recordings)? {
        let samples = series.iter().flat_map(|(series, zero)| {
            series.samples.iter().map(|(time, value)| (time.abs_diff(*zero), *value))
        });
        let mut samples = samples.collect_vec();
        // Where two series overlap, the higher count holds.
        samples.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        let at = &series[0].0.at;
        if metric.is_some() && samples.iter().tuple_windows().any(|(a, b)| a.0 == b.0) {
            let error = at.error(format!("`{workload}` has several values at one time"));
            return Err(error
                .without_excerpt()
                .help("add them up in the query, with `sum by (...)`"));
        }
        samples.dedup_by_key(|(time, _)| *time);
        samples.dedup_by_key(|(_, value)| *value);
        reader.library.spend(samples.len() * limits::VALUES_PER_REPLAYED_CHANGE, step)?;
        match &metric {
            Some(metric) => reader.note_load(&workload, metric, at),
            None => drop(reader.load.replayed.insert(workload.clone())),
        }
        let origin = at.origin();
        for (time, value) in samples {
            let (workload, amount) = (workload.clone(), scaled(value, factor));
            let action = match metric.clone() {
                Some(metric) => Action::Load(Load { workload, metric, amount }),
                None => Action::Scale { target: workload, replicas: amount.ceil() as u32 },
            };
            let steps = rounds.entry(time).or_insert_with(|| Vec::with_capacity(1));
            steps.push(Step { action, origin: origin.clone() });
        }
    }
    Ok(())
}

fn by_target<'a>(
    reader: &Reader<'_, '_>,
    recordings: &[(&'a Recording, i64)],
) -> Result<BTreeMap<Target, Vec<(&'a Series, i64)>>> {
    let is_named = |it: &&ObjectRef| {
        it.kind == AUTOSCALER || Kind::find(&it.kind).is_some_and(|kind| kind.is_scalable)
    };
    let by_name = reader.applied.iter().filter(is_named).into_group_map_by(|it| it.name.as_str());
    let mut by_target = BTreeMap::<_, Vec<(&Series, i64)>>::new();
    for (recording, zero) in recordings {
        check_one_cluster(&recording.series)?;
        for series in &recording.series {
            let workload = reader.workload_behind(named(series, &by_name)?, &series.at)?;
            let metric = match &series.subject.measure {
                Measure::Replicas => None,
                Measure::Metric(name) => Some(name.clone()),
                Measure::OfAutoscaler => Some(reader.sole_metric(&workload, &series.at)?),
            };
            let own = by_target.entry((workload.clone(), metric)).or_default();
            if own
                .first()
                .is_some_and(|(it, _)| !it.subject.is_labelled || !series.subject.is_labelled)
            {
                return Err(series.at.error(format!("two columns are for `{workload}`")));
            }
            own.push((series, *zero));
        }
    }
    Ok(by_target)
}

fn check_one_cluster(all: &[Series]) -> Result<()> {
    let named =
        all.iter().filter_map(|series| Some((series.subject.cluster.as_ref()?, &series.at)));
    match named.unique_by(|(cluster, _)| *cluster).next_tuple() {
        Some(((one, _), (other, at))) => Err(at
            .error(format!("the recording has series of the clusters `{one}` and `{other}`"))
            .without_excerpt()
            .help("choose one in the query")),
        None => Ok(()),
    }
}

/// A name that no workload has may be an autoscaler's.
fn named<'a>(
    Series { subject, at, .. }: &Series,
    by_name: &HashMap<&str, Vec<&'a ObjectRef>>,
) -> Result<&'a ObjectRef> {
    let Subject { kind, namespace, name, .. } = subject;
    let is_meant = |it: &&ObjectRef| {
        kind.map_or(it.kind != "NodePool", |kind| kind == it.kind)
            && (namespace.is_none() || *namespace == it.namespace)
    };
    let meant = by_name.get(name.as_str()).into_iter().flatten().copied().filter(is_meant);
    match meant.min_set_by_key(|it| it.kind == AUTOSCALER)[..] {
        [only] => Ok(only),
        [] => {
            let known = by_name.values().flatten().map(ToString::to_string).sorted();
            Err(at
                .error(format!("`{subject}` matches no workload of the scenario"))
                .suggest(&subject.to_string(), known)
                .note("to replay the others, leave it out of the recording"))
        }
        ref several => Err(at
            .error(format!("`{subject}` could be {}", several.iter().join(" or ")))
            .help("write Kind/namespace/name")),
    }
}
