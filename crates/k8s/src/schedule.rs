//! Cron schedules, as CronJobs and Karpenter's disruption budgets write them.

use std::str::FromStr;
use std::time::Duration;

use chrono::{DateTime, NaiveDateTime, TimeDelta};
use croner::Cron;
use croner::parser::{CronParser, Seconds, Year};

/// A schedule that repeats within a day does so after one of these numbers of minutes.
const CYCLES: [u64; 19] =
    [1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720, 1440];
/// So many firings show a schedule's pattern.
const FIRINGS: usize = 120;

pub struct Schedule(Cron);

/// The pattern of a schedule's firings.
#[derive(Debug, Clone, Copy)]
pub struct Rhythm {
    /// The shortest time, up to a day, of which every stretch has the same firings.
    pub cycle: Option<Duration>,
    /// The longest wait for a firing.
    pub longest_gap: Duration,
}

impl FromStr for Schedule {
    type Err = croner::errors::CronError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed);
        // The library of Kubernetes and Karpenter also takes a step without a range, such as `0/15`.
        parser.sloppy_ranges(true).build().parse(text).map(Self)
    }
}

impl Schedule {
    /// None if it never comes round, as on 30 February.
    pub fn next_after(&self, date: &NaiveDateTime) -> Option<NaiveDateTime> {
        self.0.find_next_occurrence(date, false).ok()
    }

    /// Goes by the firings after this moment. Returns None if the schedule never comes round.
    pub fn rhythm(&self, unix_seconds: i64) -> Option<Rhythm> {
        let start = DateTime::from_timestamp(unix_seconds, 0).map(|start| start.naive_utc());
        let moments: Vec<_> =
            std::iter::successors(start, |last| self.next_after(last)).take(FIRINGS).collect();
        let longest_gap = moments.windows(2).map(|pair| pair[1] - pair[0]).max()?.to_std().ok()?;
        let repeats = |minutes: &u64| {
            let shift = TimeDelta::minutes(*minutes as i64);
            moments[1..].iter().all(|at| self.0.is_time_matching(&(*at + shift)).unwrap_or(false))
        };
        let cycle =
            CYCLES.into_iter().find(repeats).filter(|_| longest_gap <= Duration::from_hours(24));
        Some(Rhythm { cycle: cycle.map(Duration::from_mins), longest_gap })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schedule_has_a_cycle_and_a_longest_gap() {
        const WEDNESDAY_NOON: i64 = 1_767_787_200;
        const DAY: u64 = 1440;
        for (text, cycle, gap) in [
            ("*/5 * * * *", Some(5), Some(5)),
            ("*/7 * * * *", Some(60), Some(7)),
            ("0,20 * * * *", Some(60), Some(40)),
            ("@hourly", Some(60), Some(60)),
            ("30 */2 * * *", Some(120), Some(120)),
            ("0 9-17 * * *", Some(DAY), Some(16 * 60)),
            ("@daily", Some(DAY), Some(DAY)),
            ("0 0 * * 1-5", None, Some(3 * DAY)),
            ("0 0 1 * *", None, Some(31 * DAY)),
            ("0 0 30 2 *", None, None),
        ] {
            let schedule: Schedule = text.parse().unwrap();
            let rhythm = schedule.rhythm(WEDNESDAY_NOON);
            let found =
                [rhythm.and_then(|rhythm| rhythm.cycle), rhythm.map(|rhythm| rhythm.longest_gap)];
            assert_eq!(
                found,
                [cycle, gap].map(|minutes| minutes.map(Duration::from_mins)),
                "{text}"
            );
        }
    }
}
