//! How far each jump goes.

use std::time::Duration;

use jiff::Timestamp;

use crate::Skipping;

/// No timer of the cluster fires later than this, until the cluster has long been quiet.
const BEAT: Duration = Duration::from_secs(1);
/// Where jumps stop in the first second after activity, to serve short back-offs and rate limits.
const EARLY_STOPS: [Duration; 2] = [Duration::from_millis(20), Duration::from_millis(200)];
const GENTLE_JUMP: Duration = Duration::from_millis(50);
const SERVER_WAKE_PERIOD: Duration = Duration::from_secs(10);

/// Karpenter's limit on registration, the longest timer in a node's launch, is over by then.
const LONG_QUIET: Duration = Duration::from_mins(15);
/// From then on, each further stretch of this length adds a second to the jumps.
const QUIET_PER_SECOND_OF_STRIDE: Duration = Duration::from_secs(10);
const LONGEST_STRIDE: Duration = Duration::from_secs(30);
/// Where strides stop in each minute. The CronJob controller sets its timer for 100 ms past it.
const PAST_THE_MINUTE: Duration = Duration::from_millis(500);
/// Strides end this long before a deadline, so that a step does not judge the cluster just as an overdue timer fires.
const APPROACH: Duration = Duration::from_mins(1);

/// Its durations count only the time that was skipped.
#[derive(Debug, Default)]
pub(crate) struct Pace {
    since_traffic: Duration,
    since_change: Duration,
    since_servers_woke: Duration,
}

/// Where the clock stands.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Outlook {
    pub(crate) date: Timestamp,
    /// Until the lab's next sleep of any kind ends.
    pub(crate) until_alarm: Duration,
    /// The same without polls, which a stride may pass.
    pub(crate) until_deadline: Duration,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Jump {
    pub(crate) length: Duration,
    pub(crate) wakes_servers: bool,
}

impl Pace {
    pub(crate) fn note_change(&mut self) {
        self.note_traffic();
        self.since_change = Duration::ZERO;
    }

    pub(crate) fn note_traffic(&mut self) {
        self.since_traffic = Duration::ZERO;
    }

    /// Short jumps add up to whole seconds since the last activity. Most timers are whole seconds long and start with an
    /// activity, so they fire on time.
    pub(crate) fn next(&mut self, skipping: Skipping, outlook: Outlook) -> Jump {
        let gentle = skipping == Skipping::Gentle;
        let early_stop = EARLY_STOPS.into_iter().find(|stop| *stop > self.since_traffic);
        let whole_second = Duration::from_secs(self.since_traffic.as_secs()) + BEAT;
        let step = early_stop.unwrap_or(whole_second) - self.since_traffic;
        let length = match self.stride(outlook) {
            _ if gentle => GENTLE_JUMP.min(outlook.until_alarm),
            Some(stride) if early_stop.is_none() => stride,
            _ => step.min(outlook.until_alarm),
        };
        self.since_traffic += length;
        self.since_change += length;
        self.since_servers_woke += length;
        let wakes_servers =
            gentle || early_stop.is_some() || self.since_servers_woke >= SERVER_WAKE_PERIOD;
        if wakes_servers {
            self.since_servers_woke = Duration::ZERO;
        }
        Jump { length, wakes_servers }
    }

    /// The long jump that a long quiet stretch allows.
    fn stride(&self, Outlook { date, until_deadline, .. }: Outlook) -> Option<Duration> {
        let growth = self.since_change.checked_sub(LONG_QUIET)?.as_secs()
            / QUIET_PER_SECOND_OF_STRIDE.as_secs();
        let room = until_deadline.checked_sub(APPROACH).filter(|room| *room > BEAT)?;
        let minute = Duration::from_mins(1).as_nanos() as i128;
        let into_minute = (date - PAST_THE_MINUTE).as_nanosecond().rem_euclid(minute);
        let rest_of_minute = Duration::from_nanos((minute - into_minute) as u64);
        Some((BEAT + Duration::from_secs(growth)).min(LONGEST_STRIDE).min(rest_of_minute).min(room))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outlook(at: Duration, until_deadline: Duration) -> Outlook {
        Outlook { date: Timestamp::UNIX_EPOCH + at, until_alarm: until_deadline, until_deadline }
    }

    fn jump(pace: &mut Pace) -> Jump {
        pace.next(Skipping::Full, outlook(BEAT, Duration::MAX))
    }

    fn jumps(pace: &mut Pace, count: usize) -> Vec<u128> {
        (0..count).map(|_| jump(pace).length.as_millis()).collect()
    }

    /// The milliseconds into the hour at which jumps end, from a last change 7.3 s into it to a deadline at its end.
    fn stops_of_a_quiet_hour(pace: &mut Pace) -> Vec<u128> {
        let (mut at, end) = (Duration::from_millis(7300), Duration::from_hours(1));
        let mut stops = Vec::new();
        while at < end {
            at += pace.next(Skipping::Full, outlook(at, end - at)).length;
            stops.push(at.as_millis());
        }
        stops
    }

    #[test]
    fn only_the_middle_of_a_long_quiet_stretch_has_strides_and_they_miss_no_minute() {
        let stops = stops_of_a_quiet_hour(&mut Pace::default());
        for pair in stops.windows(2) {
            let longest = if (907_300..3_540_000).contains(&pair[0]) { 30_000 } else { 1000 };
            assert!(pair[1] - pair[0] <= longest, "{pair:?}");
        }
        assert!((16..59).all(|minute| stops.contains(&(minute * 60_000 + 500))));
        assert!(stops.windows(3).any(|it| it == [1_800_500, 1_830_500, 1_860_500]));
        assert_eq!(stops.last(), Some(&3_600_000));
    }

    #[test]
    fn a_change_ends_the_strides_and_mere_traffic_only_interrupts_them() {
        let mut pace = Pace::default();
        stops_of_a_quiet_hour(&mut pace);
        pace.note_traffic();
        assert_eq!(jumps(&mut pace, 3), [20, 180, 30_000]);
        pace.note_change();
        assert_eq!(jumps(&mut pace, 4), [20, 180, 800, 1000]);
    }

    #[test]
    fn a_poll_cuts_a_short_jump_short_but_not_a_stride() {
        let polled = Outlook { until_alarm: BEAT / 100, ..outlook(BEAT, Duration::MAX) };
        let mut pace = Pace::default();
        assert_eq!(pace.next(Skipping::Full, polled).length, BEAT / 100);
        stops_of_a_quiet_hour(&mut pace);
        assert_eq!(pace.next(Skipping::Full, polled).length, LONGEST_STRIDE);
    }

    #[test]
    fn jumps_grow_while_nothing_happens_and_shrink_after_activity() {
        let mut pace = Pace::default();
        assert_eq!(jumps(&mut pace, 5), [20, 180, 800, 1000, 1000]);
        pace.note_change();
        assert_eq!(jumps(&mut pace, 2), [20, 180]);
    }

    #[test]
    fn a_deadline_cuts_a_jump_short_without_losing_the_beat() {
        let mut pace = Pace::default();
        jumps(&mut pace, 3);
        let near = outlook(BEAT, Duration::from_millis(300));
        assert_eq!(pace.next(Skipping::Full, near).length.as_millis(), 300);
        assert_eq!(jumps(&mut pace, 2), [700, 1000]);
    }

    #[test]
    fn servers_are_woken_after_activity_and_then_now_and_again() {
        let mut pace = Pace::default();
        let woken: Vec<usize> = (0..25).filter(|_| jump(&mut pace).wakes_servers).collect();
        assert_eq!(woken, [0, 1, 12, 22]);
    }
}
