//! The lab clock, which skips the time that a cluster spends waiting.
//!
//! Lab time is real time, plus idle time skipped, less time spent waiting for a core. The clock jumps only while every watched
//! thread sleeps, and never past a deadline of the lab's own. `docs/clock.md` has the whole design.

mod busy_period;
mod driver;
#[cfg_attr(not(fast_forward), path = "no_fast_forward.rs")]
mod fast_forward;
mod pace;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::sync::oneshot;

use fast_forward::FastForward;
use pace::Pace;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("fast-forward needs Linux with glibc, on x86-64 or arm64")]
    Unsupported,
    #[error("cannot {step}")]
    System { step: &'static str, source: std::io::Error },
    #[error("the clock of {} does not follow the lab's, as happens with a statically linked program", .0.join(" and "))]
    NotFollowing(Vec<String>),
}

/// How a program takes part in fast-forward.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Its timers make decisions, so it is woken after every jump.
    Controller,
    /// It acts on requests, which wake it anyway. It is woken for its own housekeeping less often.
    Server,
    /// It stays on real time, but the clock still waits for its work.
    RealTime,
}

/// Whether idle time is skipped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Skipping {
    Off,
    /// In short steps, for programs that are starting up and poll one another.
    Gentle,
    Full,
}

#[derive(Clone)]
pub struct Clock(Arc<Handle>);

/// Stops the driver when the last [`Clock`] goes.
struct Handle(Arc<Shared>);

struct Shared {
    origin: Instant,
    origin_timestamp: Timestamp,
    fast_forward: Option<FastForward>,
    /// Without this, `fast_forward` only carries the date.
    skips: bool,
    /// The lab time of an earlier clock that this one continues, in nanoseconds.
    inherited: AtomicU64,
    /// The most that `now` has returned, in nanoseconds.
    latest: AtomicU64,
    state: Mutex<State>,
    changed: Condvar,
}

/// A deadline, and a serial number that tells equal deadlines apart.
type SleeperKey = (Duration, u64);

struct Alarm {
    bell: oneshot::Sender<()>,
    is_poll: bool,
}

struct State {
    sleepers: BTreeMap<SleeperKey, Alarm>,
    next_serial: u64,
    skipping: Skipping,
    pace: Pace,
    closed: bool,
}

impl Clock {
    /// The machine's clock: it never skips, and its date cannot be set.
    pub fn real() -> Self {
        Self::start(None, false)
    }

    /// A clock that never skips, but whose date can be set.
    pub fn real_with_own_date() -> Result<Self, Error> {
        Ok(Self::start(Some(FastForward::new()?), false))
    }

    /// A clock that can skip. The calling thread counts as part of the cluster: it must do all of the lab's work for it.
    pub fn fast() -> Result<Self, Error> {
        Ok(Self::start(Some(FastForward::new()?), true))
    }

    fn start(fast_forward: Option<FastForward>, skips: bool) -> Self {
        let state = State {
            sleepers: BTreeMap::new(),
            next_serial: 0,
            skipping: Skipping::Off,
            pace: Pace::default(),
            closed: false,
        };
        let shared = Arc::new(Shared {
            origin: Instant::now(),
            origin_timestamp: Timestamp::now(),
            fast_forward,
            skips,
            inherited: AtomicU64::new(0),
            latest: AtomicU64::new(0),
            state: Mutex::new(state),
            changed: Condvar::new(),
        });
        let driven = shared.clone();
        std::thread::spawn(move || driver::drive(&driven));
        Self(Arc::new(Handle(shared)))
    }

    fn shared(&self) -> &Shared {
        &self.0.0
    }

    pub fn is_fast(&self) -> bool {
        self.shared().skips
    }

    pub fn has_own_date(&self) -> bool {
        self.shared().fast_forward.is_some()
    }

    /// Moves the date, and no timer. A program that runs already follows it only forwards. Has no effect on the machine's clock.
    pub fn set_date(&self, date: Timestamp) {
        if let Some(fast_forward) = &self.shared().fast_forward {
            fast_forward.shift_date(date.duration_since(self.timestamp()));
        }
    }

    /// Goes on from where another clock stopped. Call it before anything sleeps on this one.
    pub fn continue_from(&self, now: Duration, date: Timestamp) {
        let behind = now.saturating_sub(self.now());
        self.shared().inherited.fetch_add(behind.as_nanos() as u64, Ordering::Relaxed);
        self.set_date(date);
    }

    /// Lab time since the clock was made, with that of any clock that it continues.
    pub fn now(&self) -> Duration {
        self.shared().now()
    }

    /// The date and time, as the cluster sees them.
    pub fn timestamp(&self) -> Timestamp {
        self.origin() + self.now()
    }

    /// The date and time when [`Clock::now`] was zero.
    pub fn origin(&self) -> Timestamp {
        self.shared().origin()
    }

    pub async fn sleep(&self, duration: Duration) {
        self.sleep_until(self.now().saturating_add(duration)).await;
    }

    pub async fn sleep_until(&self, deadline: Duration) {
        self.wait_for_alarm(deadline, false).await;
    }

    /// A sleep between two looks at the cluster. In a long quiet stretch it may last up to 30 s longer.
    pub async fn pause_polling_until(&self, end: Duration) {
        self.wait_for_alarm(end, true).await;
    }

    async fn wait_for_alarm(&self, end: Duration, is_poll: bool) {
        if end <= self.now() {
            return;
        }
        let (bell, rung) = oneshot::channel();
        let _sleeper = Sleeper::register(self.shared(), end, Alarm { bell, is_poll });
        // The sender outlives this future unless it has been used.
        let _ = rung.await;
    }

    /// Has no effect on a real clock.
    pub fn set_skipping(&self, skipping: Skipping) {
        self.shared().state().skipping = if self.is_fast() { skipping } else { Skipping::Off };
        self.shared().changed.notify_one();
    }

    /// Something changed in the cluster, so short timers are likely: the next jumps are small.
    pub fn note_activity(&self) {
        self.shared().state().pace.note_change();
    }

    /// Something was read or reported, which changes nothing. The next jumps are small, but a quiet stretch goes on.
    pub fn note_traffic(&self) {
        self.shared().state().pace.note_traffic();
    }

    /// The variables that put a Go program of this name on the clock. Call [`Clock::watch`] once it runs.
    pub fn environment(&self, name: &str, role: Role) -> Vec<(&'static str, String)> {
        match &self.shared().fast_forward {
            Some(fast_forward) if role != Role::RealTime => fast_forward.environment(name),
            _ => Vec::new(),
        }
    }

    /// From now on the clock jumps only while this process is idle.
    pub fn watch(&self, name: &str, role: Role, pid: u32) -> Result<(), Error> {
        self.shared()
            .fast_forward
            .as_ref()
            .map_or(Ok(()), |fast_forward| fast_forward.watch(name, role, pid))
    }

    pub fn unwatch(&self, name: &str) {
        if let Some(fast_forward) = &self.shared().fast_forward {
            fast_forward.unwatch(name);
        }
    }

    /// Skips a moment, and checks that every watched program then reads the new time. Skipping must be on.
    /// If nothing is skipped, as in a large cluster that is never idle, it checks that every program has read the clock.
    pub async fn prove(&self) -> Result<(), Error> {
        const PATIENCE: Duration = Duration::from_secs(3);
        /// A program that shares its cores may be slow to run at all.
        const REAL_PATIENCE: Duration = Duration::from_secs(120);
        let Some(fast_forward) = &self.shared().fast_forward else { return Ok(()) };
        let before = fast_forward.skipped();
        let patience = if self.is_fast() { REAL_PATIENCE } else { PATIENCE };
        let started = Instant::now();
        loop {
            let is_never_idle = fast_forward.skipped() == before && started.elapsed() > PATIENCE;
            let lagging = fast_forward.not_past(if self.is_fast() && !is_never_idle {
                before
            } else {
                Duration::ZERO
            });
            if lagging.is_empty() {
                return Ok(());
            }
            if fast_forward.skipped() > before + PATIENCE || started.elapsed() > patience {
                return Err(Error::NotFollowing(lagging));
            }
            self.sleep(Duration::from_millis(50)).await;
        }
    }
}

impl Shared {
    fn origin(&self) -> Timestamp {
        let shift = self.fast_forward.as_ref().map(FastForward::date_shift);
        self.origin_timestamp + shift.unwrap_or_default() - self.inherited()
    }

    fn inherited(&self) -> Duration {
        Duration::from_nanos(self.inherited.load(Ordering::Relaxed))
    }

    /// Stands still where [`Shared::reckoned`] steps back.
    fn now(&self) -> Duration {
        let reckoned = self.reckoned().as_nanos() as u64;
        Duration::from_nanos(self.latest.fetch_max(reckoned, Ordering::Relaxed).max(reckoned))
    }

    fn reckoned(&self) -> Duration {
        let real = self.origin.elapsed() + self.inherited();
        self.fast_forward
            .as_ref()
            .map_or(real, |fast| (real + fast.skipped()).saturating_sub(fast.withheld()))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.0.state().closed = true;
        self.0.changed.notify_one();
    }
}

/// Withdraws its deadline when the sleep is cancelled, so that it no longer limits jumps.
struct Sleeper<'a> {
    shared: &'a Shared,
    key: SleeperKey,
}

impl<'a> Sleeper<'a> {
    fn register(shared: &'a Shared, deadline: Duration, alarm: Alarm) -> Self {
        let mut state = shared.state();
        state.next_serial += 1;
        let key = (deadline, state.next_serial);
        state.sleepers.insert(key, alarm);
        if state.sleepers.first_key_value().is_some_and(|(first, _)| *first == key) {
            shared.changed.notify_one();
        }
        Self { shared, key }
    }
}

impl Drop for Sleeper<'_> {
    fn drop(&mut self) {
        self.shared.state().sleepers.remove(&self.key);
    }
}
