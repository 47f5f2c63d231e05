//! Turns recordings into rounds of steps: one for each value that changes, and one for each job.

mod jobs;
mod levels;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use churnlab_documents::shape::Shape::Text;
use churnlab_documents::shape::{Key, Record};
use churnlab_documents::tree::Node;
use churnlab_documents::{Result, limits};
use churnlab_k8s::format_duration;
use churnlab_plan::{Action, Round, Step};
use churnlab_recording::{Clock, Measure, Recording};
use churnlab_text::listed;
use itertools::Itertools;
use jiff::Timestamp;

use crate::read::reader::Reader;

#[rustfmt::skip]
pub(super) static USE: Record = Record::new("replay", &[&[
    Key("cpu", Text, "A recording of CPU use, if the file does not say that it is one."),
    Key("memory", Text, "The same, of memory."),
]]);

/// Recordings that are at most so far apart are of one stretch of time.
const NEAR_MILLIS: i64 = 3_600_000;

/// The steps of each moment, by its milliseconds from the start.
type Rounds = BTreeMap<u64, Vec<Step>>;

pub(super) fn replay(reader: &mut Reader<'_, '_>, node: &Node) -> Result<Vec<Action>> {
    let mut recordings = Vec::new();
    for item in node.items() {
        if item.is_map() {
            item.check(&USE)?;
            for entry in item.entries()? {
                recordings
                    .push(reader.library.recording(&entry.value, &Measure::named(&entry.key))?);
            }
        } else {
            recordings.push(reader.library.recording(item, &Measure::Replicas)?);
        }
    }
    let placed = align(reader, &recordings);
    let ends = placed.iter().filter_map(|(it, zero)| Some(it.span()?.1.abs_diff(*zero)));
    let Some(last) = ends.max() else { return Ok(Vec::new()) };
    if Duration::from_millis(last) > limits::LAB_TIME {
        let [length, limit] = [Duration::from_millis(last), limits::LAB_TIME].map(format_duration);
        return Err(node.error(format!("the recording covers {length}, over the limit of {limit}")));
    }
    reader.load.has_replay = true;
    // The last round is there even if nothing changes in it, so that the step lasts as long as the recording.
    let mut rounds = Rounds::from([(last, Vec::new())]);
    levels::add(reader, &placed, &mut rounds, &node.at)?;
    for (recording, zero) in &placed {
        jobs::add(reader, &recording.jobs, *zero, &mut rounds)?;
        if !recording.unread_columns.is_empty() {
            let columns = listed(&recording.unread_columns, 6);
            reader.notice(format!("these columns of the list of jobs are not read: {columns}"));
        }
    }

    // Each `repeat` keeps within the limit, so that the scenario can be written out and read again.
    let (mut repeats, mut began) = (Vec::new(), Duration::ZERO);
    for chunk in &rounds.into_iter().chunks(limits::ROUNDS as usize) {
        let round = |(time, steps)| Round {
            offset: Duration::from_millis(time) - began,
            random: None,
            steps,
        };
        let rounds: Vec<_> = chunk.map(round).collect();
        began += rounds.last().map_or(Duration::ZERO, |round| round.offset);
        repeats.push(Action::Repeat(rounds));
    }
    Ok(repeats)
}

/// Gives each recording its time that falls on the step's start.
fn align<'a>(
    reader: &mut Reader<'_, '_>,
    recordings: &'a [Rc<Recording>],
) -> Vec<(&'a Recording, i64)> {
    let is_timed = |recording: &Recording| recording.clock != Clock::Elapsed;
    let spans =
        recordings.iter().filter(|it| is_timed(it)).filter_map(|it| it.span()).collect_vec();
    let firsts = spans.iter().map(|(first, _)| *first);
    let first_end = spans.iter().map(|(_, last)| *last).min().unwrap_or_default();
    let are_near = firsts.clone().all(|first| first <= first_end + NEAR_MILLIS);
    let start = if are_near { firsts.min() } else { firsts.clone().next() };
    if !are_near {
        reader.notice(
            "the recordings are of different times, so each begins with the step".to_owned(),
        );
    }
    if reader.recorded_start.is_none() {
        reader.recorded_start = start.and_then(|start| Timestamp::from_millisecond(start).ok());
    }
    // Elapsed times count from the earliest of them, so that two such files keep their distance.
    let elapsed =
        recordings.iter().filter(|it| !is_timed(it)).filter_map(|it| Some(it.span()?.0)).min();
    let place = |recording: &'a Rc<Recording>| {
        let shared = if is_timed(recording) { start.filter(|_| are_near) } else { elapsed };
        Some((&**recording, shared.or(Some(recording.span()?.0))?))
    };
    recordings.iter().filter_map(place).collect()
}
