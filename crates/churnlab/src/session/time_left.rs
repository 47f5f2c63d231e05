//! Guesses how long a batch will go on, from the lab time that is left and the speed so far.

use std::time::{Duration, Instant};

/// Until a run has gone on for this long, its speed says little, and nobody is waiting yet.
const SHORTEST_SAMPLE: Duration = Duration::from_secs(10);

pub(super) struct TimeLeft {
    runs: Vec<Run>,
    workers: usize,
}

struct Run {
    length: Duration,
    /// The first and the latest reading of its lab time.
    readings: Option<[(Instant, Duration); 2]>,
    is_done: bool,
}

impl TimeLeft {
    pub(super) fn new(lengths: impl Iterator<Item = Duration>, workers: usize) -> Self {
        Self {
            runs: lengths.map(|length| Run { length, readings: None, is_done: false }).collect(),
            workers,
        }
    }

    pub(super) fn note(&mut self, run: usize, now: Instant, lab_time: Duration) {
        self.runs[run].readings.get_or_insert([(now, lab_time); 2])[1] = (now, lab_time);
    }

    pub(super) fn finish(&mut self, run: usize) {
        self.runs[run].is_done = true;
    }

    pub(super) fn guess(&self) -> Option<Duration> {
        let readings = || self.runs.iter().filter_map(|run| run.readings);
        let spent: Duration = readings().map(|[first, last]| last.0 - first.0).sum();
        let passed: Duration = readings().map(|[first, last]| last.1.saturating_sub(first.1)).sum();
        let open = self.runs.iter().filter(|run| !run.is_done);
        let left: Vec<_> = open
            .map(|run| {
                run.length.saturating_sub(run.readings.map_or(Duration::ZERO, |[_, last]| last.1))
            })
            .collect();
        let shared = left.iter().sum::<Duration>() / self.workers.max(1) as u32;
        let longest = left.into_iter().fold(shared, Duration::max);
        (spent >= SHORTEST_SAMPLE && !passed.is_zero() && !longest.is_zero())
            .then(|| spent.mul_f64(longest.div_duration_f64(passed)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_runs_that_wait_are_shared_among_the_workers_at_the_speed_so_far() {
        let (start, seconds) = (Instant::now(), Duration::from_secs);
        let mut left = TimeLeft::new([seconds(1000); 4].into_iter(), 2);
        left.note(0, start, seconds(0));
        left.note(0, start + seconds(5), seconds(50));
        assert_eq!(left.guess(), None);
        left.note(0, start + seconds(20), seconds(200));
        assert_eq!(left.guess(), Some(seconds(190)));
        (0..3).for_each(|run| left.finish(run));
        assert_eq!(left.guess(), Some(seconds(100)));
    }
}
