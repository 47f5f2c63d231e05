//! Keeps a busy machine out of lab time.

use std::time::{Duration, Instant};

/// Reading CPU clocks costs, and most periods of work are over sooner.
const PERIOD: Duration = Duration::from_millis(5);
/// Lab time keeps at least this share of real pace, so that waits end even if a program never runs again.
const SLOWEST_PACE: u32 = 20;
/// Work that goes on for longer than this is a flood, which an idle machine would spread over its cores.
const LONGEST_CHAIN: Duration = Duration::from_secs(1);
const CORES_FOR_A_FLOOD: u32 = 2;

/// An unbroken stretch in which the cluster has work to do. It may take as much lab time as it would on two idle cores.
#[derive(Default)]
pub(crate) struct BusyPeriod {
    last_look: Option<Instant>,
    /// CPU time beyond real time, from using several cores or from clocks that lag by a tick.
    credit: Duration,
    cpu_time: Duration,
}

impl BusyPeriod {
    /// How much of the time since the last answer went on waiting for a core.
    pub(crate) fn starved(
        &mut self,
        now: Instant,
        take_cpu_time: impl FnOnce() -> Duration,
    ) -> Duration {
        let passed = now - *self.last_look.get_or_insert(now);
        if passed < PERIOD {
            return Duration::ZERO;
        }
        self.last_look = Some(now);
        let cores = if self.cpu_time < LONGEST_CHAIN { 1 } else { CORES_FOR_A_FLOOD };
        let cpu_time = take_cpu_time();
        self.cpu_time += cpu_time;
        let earned = self.credit + cpu_time / cores;
        self.credit = earned.saturating_sub(passed).min(2 * PERIOD);
        passed.saturating_sub(earned.max(passed / SLOWEST_PACE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_takes_as_much_lab_time_as_on_two_idle_cores() {
        let (start, mut busy_period) = (Instant::now(), BusyPeriod::default());
        let millis = Duration::from_millis;
        // When it looks, the CPU time since it last did, and what it withholds.
        for (at, cpu, starved) in [
            (0, 0, 0),
            (1, 0, 0),
            (100, 100, 0),
            (200, 30, 70),
            (300, 200, 0),
            (400, 50, 40),
            (500, 0, 95),
            (1200, 700, 0),
            (1300, 100, 50),
            (1400, 200, 0),
        ] {
            assert_eq!(
                busy_period.starved(start + millis(at), || millis(cpu)),
                millis(starved),
                "at {at} ms"
            );
        }
    }
}
