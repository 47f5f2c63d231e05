//! How far each jump goes.

use std::time::Duration;

use crate::Skipping;

/// No timer of the cluster fires later than this.
const LONGEST_JUMP: Duration = Duration::from_secs(1);
/// Where jumps stop in the first second after activity, to serve short back-offs and rate limits.
const EARLY_STOPS: [Duration; 2] = [Duration::from_millis(20), Duration::from_millis(200)];
const GENTLE_JUMP: Duration = Duration::from_millis(50);
const SERVER_WAKE_PERIOD: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
pub(crate) struct Pace {
    since_activity: Duration,
    since_servers_woke: Duration,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Jump {
    pub(crate) length: Duration,
    pub(crate) wakes_servers: bool,
}

impl Pace {
    pub(crate) fn restart(&mut self) {
        self.since_activity = Duration::ZERO;
    }

    /// Jumps add up to whole seconds since the last activity. Most timers are whole seconds long and start with an
    /// activity, so they fire on time.
    pub(crate) fn next(&mut self, skipping: Skipping, until_deadline: Duration) -> Jump {
        let gentle = skipping == Skipping::Gentle;
        let early_stop = EARLY_STOPS.into_iter().find(|stop| *stop > self.since_activity);
        let whole_second = Duration::from_secs(self.since_activity.as_secs()) + LONGEST_JUMP;
        let stop = early_stop.unwrap_or(whole_second);
        let length =
            if gentle { GENTLE_JUMP } else { stop - self.since_activity }.min(until_deadline);
        self.since_activity += length;
        self.since_servers_woke += length;
        let wakes_servers =
            gentle || early_stop.is_some() || self.since_servers_woke >= SERVER_WAKE_PERIOD;
        if wakes_servers {
            self.since_servers_woke = Duration::ZERO;
        }
        Jump { length, wakes_servers }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jumps(pace: &mut Pace, count: usize) -> Vec<u128> {
        (0..count).map(|_| pace.next(Skipping::Full, Duration::MAX).length.as_millis()).collect()
    }

    #[test]
    fn jumps_grow_while_nothing_happens_and_shrink_after_activity() {
        let mut pace = Pace::default();
        assert_eq!(jumps(&mut pace, 5), [20, 180, 800, 1000, 1000]);
        pace.restart();
        assert_eq!(jumps(&mut pace, 2), [20, 180]);
    }

    #[test]
    fn a_deadline_cuts_a_jump_short_without_losing_the_beat() {
        let mut pace = Pace::default();
        jumps(&mut pace, 3);
        assert_eq!(pace.next(Skipping::Full, Duration::from_millis(300)).length.as_millis(), 300);
        assert_eq!(jumps(&mut pace, 2), [700, 1000]);
    }

    #[test]
    fn servers_are_woken_after_activity_and_then_now_and_again() {
        let mut pace = Pace::default();
        let woken: Vec<usize> =
            (0..25).filter(|_| pace.next(Skipping::Full, Duration::MAX).wakes_servers).collect();
        assert_eq!(woken, [0, 1, 12, 22]);
    }
}
