//! The column of times of a recording.

use churnlab_catalog::dates::{Order, YEARS, millis};
use churnlab_documents::tree::At;
use churnlab_documents::{Result, limits};
use churnlab_k8s::parse_duration;
use churnlab_plan::start;

const DAY_MILLIS: i64 = 86_400_000;
const FORMS: &str = "write times as 2026-03-03 08:00:00, as RFC 3339, or as Unix seconds";

/// What the milliseconds of a recording count from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    Unix,
    /// Its times have no date, so they fall on the lab's usual day.
    OfDay,
    /// Its times are durations.
    Elapsed,
}

/// Reads a whole column at once, since one date in it can show how to read the others. `at` gives the place of a cell.
pub(crate) fn read(column: &[Box<str>], at: impl Fn(usize) -> At) -> Result<(Vec<i64>, Clock)> {
    let cells = || column.iter().enumerate();
    let first = column.first().map_or("", |text| text);
    if parse_duration(first).is_ok() {
        let elapsed = cells().map(|(index, text)| match parse_duration(text) {
            Ok(duration) => Ok(duration.as_millis() as i64),
            Err(error) => Err(at(index).error(error.to_string())),
        });
        return Ok((elapsed.collect::<Result<_>>()?, Clock::Elapsed));
    }
    let day = start::default_day();
    let reading = |order| -> Result<Vec<i64>, usize> {
        cells().map(|(index, text)| millis(text, order, day).ok_or(index)).collect()
    };
    let is_short = |times: &[i64]| {
        let span = times.iter().max().zip(times.iter().min()).map_or(0, |(max, min)| max - min);
        (span + 3 * DAY_MILLIS) as u128 <= limits::LAB_TIME.as_millis()
    };
    let times = match (reading(Order::Day), reading(Order::Month)) {
        (Ok(by_day), Ok(by_month)) if by_day == by_month => by_day,
        // Read the wrong way round, the next day is a month away.
        (Ok(by_day), Ok(by_month)) => match (is_short(&by_day), is_short(&by_month)) {
            (true, false) => by_day,
            (false, true) => by_month,
            (true, true) | (false, false) => {
                let index = by_day.iter().zip(&by_month).position(|(a, b)| a != b).unwrap_or(0);
                let message = format!("`{}` could have the day or the month first", column[index]);
                return Err(at(index).error(message).help(FORMS));
            }
        },
        (Ok(times), Err(_)) | (Err(_), Ok(times)) => times,
        // The reading that got further is the one that was meant.
        (Err(one), Err(other)) => {
            let index = one.max(other);
            let help = format!("{FORMS}, in the years {} to {}", YEARS.start(), YEARS.end());
            return Err(at(index).error(format!("`{}` is not a time", column[index])).help(help));
        }
    };
    let is_dated = [Order::Day, Order::Month].iter().any(|it| millis(first, *it, None).is_some());
    Ok((times, if is_dated { Clock::Unix } else { Clock::OfDay }))
}

/// 1 if the times mostly rise, and -1 if the newest comes first.
pub(crate) fn direction(times: &[i64]) -> i64 {
    let steps = times.windows(2).map(|pair| (pair[1] - pair[0]).signum());
    if steps.sum::<i64>() < 0 { -1 } else { 1 }
}

/// Gives times of day their days. A step of over half a day against the others has crossed midnight.
pub(crate) fn cross_midnight(times: &mut [i64]) {
    let is_forward = |pair: &[i64]| (pair[1] - pair[0]).rem_euclid(DAY_MILLIS) < DAY_MILLIS / 2;
    let forward = times.windows(2).filter(|pair| is_forward(pair)).count();
    let direction = if times.is_sorted() || 2 * forward + 1 >= times.len() { 1 } else { -1 };
    let mut shift = 0;
    for index in 1..times.len() {
        if (times[index] + shift - times[index - 1]) * direction < -DAY_MILLIS / 2 {
            shift += direction * DAY_MILLIS;
        }
        times[index] += shift;
    }
    times.iter_mut().for_each(|time| *time -= shift.min(0));
}
