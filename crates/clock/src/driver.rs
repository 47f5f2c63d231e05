//! The thread that wakes the lab's sleepers, and moves the clock while the cluster is idle.

use std::sync::PoisonError;
use std::time::{Duration, Instant};

use crate::busy_period::BusyPeriod;
use crate::pace::Outlook;
use crate::{Shared, Skipping, State};

// Each look costs CPU that the cluster could use, so the first waits about as long as a quiet cluster takes to settle.
const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(4);
/// Holds gentle skipping to about ten times real pace: a new watch may wait for a real timer in etcd, and looks idle.
const GENTLE_PAUSE: Duration = Duration::from_millis(5);

pub(crate) fn drive(shared: &Shared) {
    let mut pause = SHORTEST_PAUSE;
    let mut busy_period = BusyPeriod::default();
    loop {
        // Looked at before taking the lock: a lab thread that waited for the lock would look idle.
        let sleepers_before = shared.state().next_serial;
        let idle = shared.fast_forward.as_ref().filter(|it| shared.skips && it.is_idle());
        let mut state = shared.state();
        if state.closed {
            return;
        }
        let now = shared.now();
        let is_working =
            idle.is_none() && state.skipping == Skipping::Full && !state.sleepers.is_empty();
        match shared.fast_forward.as_ref().filter(|_| is_working) {
            Some(fast_forward) => fast_forward
                .withhold(busy_period.starved(Instant::now(), || fast_forward.take_cpu_time())),
            None => busy_period = BusyPeriod::default(),
        }
        let woke_lab = wake_due(&mut state, now);
        let until_alarm = state.sleepers.first_key_value().map(|((end, _), _)| *end - now);
        let skipping = state.skipping;

        let wait = match (until_alarm, idle) {
            (None, _) => Duration::from_secs(3600),
            (Some(until_alarm), _) if skipping == Skipping::Off => until_alarm,
            (Some(until_alarm), Some(fast_forward))
                if !woke_lab && state.next_serial == sleepers_before =>
            {
                let deadline = state.sleepers.iter().find(|(_, alarm)| !alarm.is_poll);
                let outlook = Outlook {
                    date: shared.origin() + now,
                    until_alarm,
                    until_deadline: deadline.map_or(Duration::MAX, |((end, _), _)| *end - now),
                };
                let mut jump = state.pace.next(skipping, outlook);
                // Timers were set by the time that was read, which is later while the clock stands still.
                jump.length += now.saturating_sub(shared.reckoned());
                fast_forward.jump(&jump);
                wake_due(&mut state, shared.now());
                pause = SHORTEST_PAUSE;
                if skipping == Skipping::Gentle { GENTLE_PAUSE } else { pause }
            }
            (Some(_), _) => {
                pause = (pause + pause / 3).min(LONGEST_PAUSE);
                pause
            }
        };
        drop(shared.changed.wait_timeout(state, wait).unwrap_or_else(PoisonError::into_inner));
    }
}

fn wake_due(state: &mut State, now: Duration) -> bool {
    let mut woke = false;
    while let Some(first) = state.sleepers.first_entry().filter(|first| first.key().0 <= now) {
        woke |= first.remove().bell.send(()).is_ok();
    }
    woke
}
