//! When a run begins. The date is fixed, so that a schedule gives one verdict on any day.

use churnlab_catalog::dates::is_plausible;
use jiff::civil::{Date, Time, date};
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};

use crate::Plan;

/// A weekday stands for that day of this week.
const MONDAY: Date = date(2026, 1, 5);
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const DEFAULT_DAY: &str = "wednesday";
const DEFAULT_TIME: &str = "12:00";

impl Plan {
    /// The date and time of time zero.
    pub fn start_time(&self) -> Timestamp {
        self.start.or_else(|| parse(DEFAULT_TIME)).expect("the default is valid")
    }
}

/// `10:00`, `Tue 10:00`, `2026-03-03 10:00` or RFC 3339. A time without an offset is UTC.
pub fn parse(text: &str) -> Option<Timestamp> {
    let start = text.parse().ok().or_else(|| {
        let text = text.trim().trim_end_matches("UTC").trim_end();
        let (day, time) = text.split_once(' ').unwrap_or((DEFAULT_DAY, text));
        let time = ["%H:%M", "%H:%M:%S"].iter().find_map(|it| Time::strptime(it, time.trim()).ok());
        let civil = match time {
            Some(time) => day.parse().ok().or_else(|| weekday(day))?.to_datetime(time),
            None => text.parse().ok()?,
        };
        Offset::UTC.to_timestamp(civil).ok()
    })?;
    is_plausible(start).then_some(start)
}

/// For a time of day that has no date.
pub fn default_day() -> Option<Date> {
    weekday(DEFAULT_DAY)
}

fn weekday(name: &str) -> Option<Date> {
    let name = name.to_lowercase();
    let index = WEEKDAYS.iter().position(|day| name.len() >= 3 && day.starts_with(&name))?;
    Some(MONDAY + (index as i64).days())
}
