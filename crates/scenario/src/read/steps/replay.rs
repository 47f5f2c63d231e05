//! Turns a recording into rounds of `scale` steps, one step for each count that changes.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use churnlab_documents::tree::Node;
use churnlab_documents::{Result, limits};
use churnlab_k8s::format_duration;
use churnlab_k8s::kinds::Kind;
use churnlab_plan::{Action, ObjectRef, Round, Step};
use itertools::Itertools;
use jiff::Timestamp;

use crate::read::reader::Reader;
use crate::recording::{Clock, Series, Subject};

pub(super) fn replay(reader: &mut Reader<'_, '_>, node: &Node) -> Result<Vec<Action>> {
    let recording = reader.library.recording(node)?;
    let times = recording.series.iter().flat_map(|it| &it.samples).map(|(time, _)| *time);
    let (first, last) = times.minmax().into_option().unwrap_or_default();
    let offset = |time: i64| Duration::from_millis(time.abs_diff(first));
    if offset(last) > limits::LAB_TIME {
        let (length, limit) = (format_duration(offset(last)), format_duration(limits::LAB_TIME));
        return Err(node.error(format!("the recording covers {length}, over the limit of {limit}")));
    }
    if recording.clock == Clock::Unix && reader.recorded_start.is_none() {
        reader.recorded_start = Timestamp::from_millisecond(first).ok();
    }

    // The last round is there even if nothing changes in it, so that the step lasts as long as the recording.
    let mut rounds = BTreeMap::from([(last, Vec::new())]);
    for (target, series) in by_workload(reader, &recording.series)? {
        let mut samples = Vec::from_iter(series.iter().flat_map(|it| &it.samples).copied());
        // Where two series overlap, the higher count holds.
        samples.sort_by_key(|(time, count)| (*time, std::cmp::Reverse(*count)));
        samples.dedup_by_key(|(time, _)| *time);
        samples.dedup_by_key(|(_, count)| *count);
        reader.library.spend(samples.len() * limits::VALUES_PER_REPLAYED_CHANGE, &node.at)?;
        let origin = series[0].at.origin();
        for (time, replicas) in samples {
            let action = Action::Scale { target: target.clone(), replicas };
            rounds.entry(time).or_default().push(Step { action, origin: origin.clone() });
        }
    }

    // Each `repeat` keeps within the limit, so that the scenario can be written out and read again.
    let (mut repeats, mut began) = (Vec::new(), Duration::ZERO);
    for chunk in &rounds.into_iter().chunks(limits::ROUNDS as usize) {
        let round = |(time, steps)| Round { offset: offset(time) - began, random: None, steps };
        let rounds = Vec::from_iter(chunk.map(round));
        began += rounds.last().map_or(Duration::ZERO, |round| round.offset);
        repeats.push(Action::Repeat(rounds));
    }
    Ok(repeats)
}

fn by_workload<'a>(
    reader: &Reader<'_, '_>,
    all: &'a [Series],
) -> Result<BTreeMap<ObjectRef, Vec<&'a Series>>> {
    let is_scalable = |it: &&ObjectRef| Kind::find(&it.kind).is_some_and(|kind| kind.is_scalable);
    let scalable = reader.applied.iter().filter(is_scalable);
    let by_name = scalable.into_group_map_by(|object| object.name.as_str());
    let mut by_workload = BTreeMap::<_, Vec<&Series>>::new();
    for series in all {
        let target = workload(series, &by_name)?;
        let own = by_workload.entry(target.clone()).or_default();
        if own.first().is_some_and(|it| !it.subject.is_labelled || !series.subject.is_labelled) {
            return Err(series.at.error(format!("two columns are for `{target}`")));
        }
        own.push(series);
    }
    Ok(by_workload)
}

fn workload<'a>(
    Series { subject, at, .. }: &Series,
    by_name: &HashMap<&str, Vec<&'a ObjectRef>>,
) -> Result<&'a ObjectRef> {
    let Subject { kind, namespace, name, .. } = subject;
    let is_meant = |it: &&ObjectRef| {
        kind.map_or(it.kind != "NodePool", |kind| kind == it.kind)
            && (namespace.is_none() || *namespace == it.namespace)
    };
    let named = by_name.get(name.as_str()).into_iter().flatten().copied();
    match named.filter(is_meant).collect_vec()[..] {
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
