//! The moments and the lengths of time in a log.

use churnlab_plan::Unit;
use jiff::Timestamp;

pub(super) fn date(at: i64) -> String {
    Timestamp::from_millisecond(at)
        .map(|it| it.strftime("%Y-%m-%dT%H:%M:%SZ").to_string())
        .unwrap_or_default()
}

pub(super) fn span(millis: i64) -> String {
    Unit::Seconds.format(millis as f64 / 1000.0)
}
