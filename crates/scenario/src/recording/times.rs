//! The times of a recording. One that names no zone is UTC.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::Offset;
use regex::{Captures, Regex};

use crate::error::Result;
use crate::tree::Node;
use crate::{limits, parse_duration, start};

const DAY_MILLIS: f64 = 86_400_000.0;
/// A spreadsheet counts days, and this is 1 January 1970 to it.
const SPREADSHEET_EPOCH: f64 = 25_569.0;
const FORMS: &str = "write times as 2026-03-03 08:00:00, as RFC 3339, or as Unix seconds";

/// What the milliseconds of a recording count from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Clock {
    Unix,
    /// Its times are durations, so it has no date.
    Elapsed,
}

/// Which comes first in a date such as `03/04/2026`.
#[derive(Clone, Copy)]
enum Order {
    Day,
    Month,
}

static WRITTEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ix) ^
        (?: (?<a>\d{1,4}) (?<mark>[-/.]) \s? (?<b>\d{1,2}) [-/.] \s? (?<c>\d{1,4}) \.? ,? (?:[\sT]+|$) )?
        (?: (?<hour>\d{1,2}) : (?<minute>\d\d) (?: : (?<second>\d\d) (?<fraction>[.,]\d+)? )? \s* (?<half>[AP]M)? )?
        \s* (?:Z|UTC|GMT)? (?: (?<sign>[-+]) (?<hours>\d\d?) :? (?<minutes>\d\d)? )? (?:\s UTC)? $";
    Regex::new(pattern).expect("the pattern is valid")
});

/// A whole column at once, since one date in it can show how to read the others.
pub(super) fn read(column: &[Node]) -> Result<(Vec<i64>, Clock)> {
    let is_elapsed = |cell: &Node| parse_duration(cell.as_str().unwrap_or_default()).is_ok();
    if column.first().is_some_and(is_elapsed) {
        let millis = column.iter().map(|cell| Ok(cell.duration()?.as_millis() as i64));
        return Ok((millis.collect::<Result<_>>()?, Clock::Elapsed));
    }
    let reading = |order| -> Result<Vec<i64>, &Node> {
        column
            .iter()
            .map(|cell| cell.as_str().and_then(|it| millis(it, order)).ok_or(cell))
            .collect()
    };
    let is_short = |times: &[i64]| {
        let span = times.iter().max().zip(times.iter().min()).map_or(0, |(max, min)| max - min);
        span as u128 <= limits::LAB_TIME.as_millis() - DAY_MILLIS as u128 * 3
    };
    let times = match (reading(Order::Day), reading(Order::Month)) {
        (Ok(by_day), Ok(by_month)) if by_day == by_month => by_day,
        // Read the wrong way round, the next day is a month away.
        (Ok(by_day), Ok(by_month)) => match (is_short(&by_day), is_short(&by_month)) {
            (true, false) => by_day,
            (false, true) => by_month,
            (true, true) | (false, false) => {
                let index = by_day.iter().zip(&by_month).position(|(a, b)| a != b);
                let cell = &column[index.unwrap_or_default()];
                let message = format!("`{}` could have the day or the month first", cell.str()?);
                return Err(cell.error(message).help(FORMS));
            }
        },
        (Ok(times), Err(_)) | (Err(_), Ok(times)) => times,
        // The reading that got further is the one that was meant.
        (Err(one), Err(other)) => {
            let cell =
                if std::ptr::from_ref(one) > std::ptr::from_ref(other) { one } else { other };
            let text = cell.as_str().unwrap_or_default();
            return Err(cell.error(format!("`{text}` is not a time")).help(FORMS));
        }
    };
    Ok((times, Clock::Unix))
}

fn millis(text: &str, order: Order) -> Option<i64> {
    let time = match WRITTEN.captures(text).filter(|_| !text.is_empty()) {
        Some(parts) => written(&parts, order),
        None => numeric(text).or_else(|| text.parse().ok()).or_else(|| with_month_name(text)),
    };
    time.filter(|time| start::is_plausible(*time)).map(Timestamp::as_millisecond)
}

/// Unix time in any usual unit, or a spreadsheet's days. Only one of these gives a plausible year.
fn numeric(text: &str) -> Option<Timestamp> {
    // A spreadsheet's `1.77E+12` has lost the minutes.
    let number: f64 = text.replace(',', ".").parse().ok().filter(|_| !text.contains(['e', 'E']))?;
    let days = ((number - SPREADSHEET_EPOCH) * DAY_MILLIS / 1e3).round() * 1e3;
    let readings = [number * 1e3, number, number / 1e3, number / 1e6, days];
    let times = readings.map(|millis| Timestamp::from_millisecond(millis.round() as i64).ok());
    times.into_iter().flatten().find(|time| start::is_plausible(*time))
}

/// Such as `17 Mar 2026 08:00` or `March 17, 2026 8:00 AM`.
fn with_month_name(text: &str) -> Option<Timestamp> {
    let (date, time) = text.split_at(text[..text.find(':')?].rfind(' ')?);
    let date = date.replace(',', "").replace('-', " ");
    let forms = ["%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"];
    let mut dates = forms.iter().filter_map(|form| Date::strptime(form, &date).ok());
    let date = dates.find(|date| date.year() >= 100)?;
    written(&WRITTEN.captures(&format!("{date}{time}"))?, Order::Day)
}

fn written(parts: &Captures<'_>, order: Order) -> Option<Timestamp> {
    let text = |name| parts.name(name).map(|part| part.as_str());
    let number = |name| text(name).map_or(Some(0), |digits| digits.parse::<i16>().ok());
    let small = |name| i8::try_from(number(name)?).ok();
    let date = match text("a").map(str::len) {
        None => text("hour").and(start::default_day())?,
        Some(4) => Date::new(number("a")?, small("b")?, small("c")?).ok()?,
        Some(_) => {
            let year = number("c")? + if text("c")?.len() == 2 { 2000 } else { 0 };
            // Nobody who writes dots puts the month first.
            let (day, month) = match order {
                Order::Month if text("mark") != Some(".") => ("b", "a"),
                Order::Day | Order::Month => ("a", "b"),
            };
            Date::new(year, small(month)?, small(day)?).ok()?
        }
    };
    let hour = match text("half").map(str::to_lowercase).as_deref() {
        Some(_) if small("hour")? > 12 => return None,
        Some("pm") => small("hour")? % 12 + 12,
        Some(_) => small("hour")? % 12,
        None => small("hour")?,
    };
    let fraction = text("fraction").map_or(Ok(0.0), |it| it.replace(',', ".").parse::<f64>());
    let nanos = (fraction.ok()? * 1e9) as i32;
    let time = Time::new(hour, small("minute")?, small("second")?, nanos).ok()?;
    let east = i32::from(number("hours")?) * 3600 + i32::from(number("minutes")?) * 60;
    let offset = Offset::from_seconds(if text("sign") == Some("-") { -east } else { east }).ok()?;
    offset.to_timestamp(date.to_datetime(time)).ok()
}
