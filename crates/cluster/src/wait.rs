//! Waiting for the lab's own machinery, as opposed to a scenario's waits.

use std::time::{Duration, Instant};

use churnlab_clock::Clock;

use crate::Error;

/// In real time, and far above any healthy wait on a loaded machine.
pub(crate) const LIMIT: Duration = Duration::from_secs(120);
const SHORTEST_PAUSE: Duration = Duration::from_millis(25);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub enum Poll<T> {
    Ready(T),
    /// With what was seen instead.
    NotYet(String),
}

/// Asks until the answer is ready. An error from `ask` ends the wait, and a timeout reports what was last seen.
pub async fn wait_for<T, E: From<Error>>(
    what: &str,
    clock: &Clock,
    mut ask: impl AsyncFnMut() -> Result<Poll<T>, E>,
) -> Result<T, E> {
    let started = Instant::now();
    let deadline = started + LIMIT;
    let mut last_seen = "no answer".to_owned();
    while let Ok(answer) = tokio::time::timeout_at(deadline.into(), ask()).await {
        match answer? {
            Poll::Ready(value) => return Ok(value),
            Poll::NotYet(seen) => last_seen = seen,
        }
        if Instant::now() >= deadline {
            break;
        }
        // A long wait means a busy machine, which asking often would only load further.
        clock.sleep((started.elapsed() / 25).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
    }
    Err(Error::TimedOut { what: what.to_owned(), limit: LIMIT, last_seen }.into())
}
