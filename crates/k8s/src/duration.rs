//! Durations as Go and Kubernetes write them, plus days.

use std::fmt::Write;
use std::time::Duration;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a duration such as 90s, 5m or 1h30m")]
pub struct DurationError(String);

/// Milliseconds in each unit.
const UNITS: [(&str, f64); 5] = [("ms", 1.0), ("s", 1e3), ("m", 6e4), ("h", 3.6e6), ("d", 8.64e7)];

/// A century: far past any run, and safe to add and multiply.
const LONGEST_MILLIS: f64 = 100.0 * 365.0 * 8.64e7;

/// Reads `90s`, `1h30m`, `1.5h` or `2d`, to the millisecond. Only zero may go without a unit.
pub fn parse_duration(text: &str) -> Result<Duration, DurationError> {
    parse_millis(text.trim())
        .map(Duration::from_millis)
        .ok_or_else(|| DurationError(text.to_owned()))
}

fn parse_millis(mut rest: &str) -> Option<u64> {
    if rest == "0" {
        return Some(0);
    }
    let mut total = 0.0;
    loop {
        let (number, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let (unit, size) = UNITS.iter().find(|(unit, _)| after.starts_with(unit))?;
        total += number.parse::<f64>().ok()? * size;
        rest = after[unit.len()..].trim_start();
        if rest.is_empty() {
            return (total <= LONGEST_MILLIS).then_some(total.round() as u64);
        }
    }
}

/// The shortest form that [`parse_duration`] reads back, such as `1h30m` or `2.5s`.
pub fn format_duration(duration: Duration) -> String {
    let millis = (duration.as_micros() + 500) / 1000;
    let (hours, minutes, rest) = (millis / 3_600_000, millis / 60_000 % 60, millis % 60_000);
    let mut text = String::new();
    for (amount, unit) in [(hours, 'h'), (minutes, 'm')] {
        if amount > 0 {
            let _ = write!(text, "{amount}{unit}");
        }
    }
    if rest > 0 || text.is_empty() {
        let _ = write!(text, "{}s", rest as f64 / 1000.0);
    }
    text
}
