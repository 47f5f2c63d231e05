//! Times as spreadsheets and dashboards write them. One that names no zone is UTC.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::fmt::strtime;
use jiff::tz::Offset;

/// Public traces go back to the 1990s.
pub const YEARS: std::ops::RangeInclusive<i16> = 1990..=2200;
const DAY_MILLIS: f64 = 86_400_000.0;
/// A spreadsheet counts days, and this is 1 January 1970 to it.
const SPREADSHEET_EPOCH: f64 = 25_569.0;

/// Which comes first in a date such as `03/04/2026`.
#[derive(Debug, Clone, Copy)]
pub enum Order {
    Day,
    Month,
}

/// A date is tried in these forms once its parts are joined by hyphens.
const PLAIN_DATES: [&str; 6] =
    ["%Y-%m-%d", "%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y", "%d-%b-%y"];
const DAY_FIRST: [&str; 2] = ["%d-%m-%Y", "%d-%m-%y"];
const MONTH_FIRST: [&str; 2] = ["%m-%d-%Y", "%m-%d-%y"];
const TIMES_OF_DAY: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f%p", "%I:%M%p"];

pub fn is_plausible(time: Timestamp) -> bool {
    YEARS.contains(&Offset::UTC.to_datetime(time).year())
}

/// Unix milliseconds. A time of day without a date falls on `day`, and without that is no time.
pub fn millis(text: &str, order: Order, day: Option<Date>) -> Option<i64> {
    let time = numeric(text).or_else(|| text.parse().ok()).or_else(|| written(text, order, day));
    time.filter(|time| is_plausible(*time)).map(Timestamp::as_millisecond)
}

/// Unix time in any usual unit, or a spreadsheet's days. Only one of these gives a plausible year.
fn numeric(text: &str) -> Option<Timestamp> {
    // A spreadsheet's `1.77E+12` has lost the minutes.
    let number: f64 = text.replace(',', ".").parse().ok().filter(|_| !text.contains(['e', 'E']))?;
    let days = ((number - SPREADSHEET_EPOCH) * DAY_MILLIS / 1e3).round() * 1e3;
    let readings = [number * 1e3, number, number / 1e3, number / 1e6, days];
    let times = readings.map(|millis| Timestamp::from_millisecond(millis.round() as i64).ok());
    times.into_iter().flatten().find(|time| is_plausible(*time))
}

/// A date, a time of day or both, such as `17.3.2026`, `08:00+01:00` or `March 17, 2026 8:00 AM`.
fn written(text: &str, order: Order, usual_day: Option<Date>) -> Option<Timestamp> {
    let Some((before_minutes, _)) = text.split_once(':') else {
        return Offset::UTC.to_timestamp(date(text, order)?.into()).ok();
    };
    let (day, rest) =
        text.split_at(before_minutes.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let day = match day.trim_end_matches(['T', 't', ' ']) {
        "" => usual_day?,
        day => date(day, order)?,
    };
    let rest = rest.to_uppercase().replace(',', ".").replace(char::is_whitespace, "");
    let rest = rest.replace("UTC", "").replace("GMT", "").replace('Z', "");
    let (time, zone) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
    let time = TIMES_OF_DAY.iter().find_map(|form| Time::strptime(form, time).ok())?;
    offset(zone)?.to_timestamp(day.to_datetime(time)).ok()
}

fn date(text: &str, order: Order) -> Option<Date> {
    // Nobody who writes dots puts the month first.
    let ambiguous = match order {
        Order::Month if !text.contains('.') => MONTH_FIRST,
        Order::Day | Order::Month => DAY_FIRST,
    };
    let parts = text.split(|c: char| "-/.,".contains(c) || c.is_whitespace());
    let joined = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-");
    let forms = PLAIN_DATES.iter().chain(&ambiguous);
    // `%Y` also takes two digits, for a year of the first century.
    forms.filter_map(|form| Date::strptime(form, &joined).ok()).find(|date| date.year() >= 100)
}

/// Reads `+1`, `+01`, `+0100` or `+01:00`. An empty text is UTC.
fn offset(text: &str) -> Option<Offset> {
    let Some((sign, digits)) = text.split_at_checked(1) else { return Some(Offset::UTC) };
    let digits = Some(digits.replace(':', "")).filter(|digits| !digits.is_empty())?;
    let minutes = if matches!(digits.len(), 1 | 2) { "00" } else { "" };
    let padded = format!("{sign}{:0>4}", digits + minutes);
    strtime::parse("%z", padded).ok()?.offset()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_way_to_write_a_time_gives_the_same_moment() {
        let expected = "2026-03-17T20:30:00Z".parse::<Timestamp>().unwrap().as_millisecond();
        for text in [
            "2026-03-17T20:30:00Z",
            "2026/3/17 20:30",
            "2026. 3. 17. 20:30:00,000",
            "17.03.26, 20:30 UTC",
            "17-Mar-26 8:30 pm",
            "March 17, 2026 8:30:00 PM",
            "2026-03-17 21:30:00 GMT+1",
            "2026-03-17 15:30:00.000 -0500",
            "2026-03-18 02:00+05:30",
            "2026-03-17 20:30:00 +0000 UTC",
        ] {
            assert_eq!(millis(text, Order::Day, None), Some(expected), "{text}");
        }
        for text in ["1998-06-25 15:33:00", "898788780", "898788780000", "25.06.98 15:33"] {
            assert_eq!(millis(text, Order::Day, None), Some(898_788_780_000), "{text}");
        }
        assert_eq!(millis("3/17/2026 8:30 PM", Order::Month, None), Some(expected));
        for text in
            ["", "3/17/2026 20:30", "2026-02-30", "2026-03-17 13:00 PM", "08:00 CET", "08:00+"]
        {
            assert_eq!(millis(text, Order::Day, None), None, "{text}");
        }
    }
}
