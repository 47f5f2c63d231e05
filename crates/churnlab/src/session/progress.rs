//! Live progress on a terminal, and plain lines elsewhere.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use churnlab_k8s::format_duration;
use churnlab_runner::{ClockChoice, News};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::batch::Job;
use super::time_left::TimeLeft;
use crate::output;

const PLAIN_LINE_PERIOD: Duration = Duration::from_secs(15);

pub(super) struct Display {
    bars: MultiProgress,
    running: HashMap<usize, Running>,
    finished: usize,
    total: usize,
    said_real_time: bool,
    time_left: TimeLeft,
}

struct Running {
    bar: ProgressBar,
    state: String,
    started: Instant,
    last_line: Instant,
}

fn whole_seconds(duration: Duration) -> String {
    format_duration(Duration::from_secs(duration.as_secs()))
}

/// A guess is no finer than ten seconds, or than a minute once it is longer than that.
fn rounded_up(guess: Duration) -> String {
    let step = if guess < Duration::from_mins(1) { 10 } else { 60 };
    format_duration(Duration::from_secs((guess.as_secs() + 1).next_multiple_of(step)))
}

impl Display {
    pub(super) fn new(jobs: &[Job<'_>], workers: usize, clock: ClockChoice) -> Self {
        let display = Self {
            bars: MultiProgress::new(),
            running: HashMap::new(),
            finished: 0,
            total: jobs.len(),
            said_real_time: false,
            time_left: TimeLeft::new(jobs.iter().map(|job| job.plan.usual_duration()), workers),
        };
        let at_once = workers.min(jobs.len());
        if at_once > 0 {
            let runs = if jobs.len() == 1 {
                "1 run".to_owned()
            } else {
                format!("{} runs, {at_once} at a time", jobs.len())
            };
            let real_time = (clock == ClockChoice::Real).then(|| {
                format!(", in real time: up to {} and the boots", real_time(jobs, at_once))
            });
            display.line(&format!("Starting {runs}{}", real_time.unwrap_or_default()));
        }
        display
    }

    pub(super) fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bars.suspend(print)
    }

    pub(super) fn line(&self, line: &str) {
        self.suspend(|| output::note(line));
    }

    pub(super) fn update(&mut self, index: usize, job: &Job<'_>, news: News) {
        let state = match news {
            News::Progress { lab_time: None, .. } => "booting".to_owned(),
            News::Progress { lab_time: Some(time), launched, pending } => {
                self.time_left.note(index, Instant::now(), time);
                format!(
                    "{} of lab time, {launched} launched, {pending} pending",
                    whole_seconds(time)
                )
            }
            News::RealTime { why } if !std::mem::replace(&mut self.said_real_time, true) => {
                return self.line(&format!("Running in real time, without fast-forward: {why}"));
            }
            News::NotSaved { why } => {
                return self.line(&format!(
                    "The settled cluster was not saved, so each run settles by itself: {why}"
                ));
            }
            News::RealTime { .. } | News::Kept { .. } => return,
        };
        let left = self.time_left.guess().map(|left| format!("; about {} left", rounded_up(left)));
        let line = format!("{state}{}", left.unwrap_or_default());
        let running = self.running.entry(index).or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner} {prefix:.bold}  {wide_msg}")
                .expect("the template is constant");
            let bar = self
                .bars
                .add(ProgressBar::new_spinner().with_style(style).with_prefix(job.title.clone()));
            Running {
                bar,
                state: String::new(),
                started: Instant::now(),
                last_line: Instant::now(),
            }
        });
        running.bar.set_message(line.clone());
        running.bar.tick();
        if self.bars.is_hidden() && running.last_line.elapsed() >= PLAIN_LINE_PERIOD {
            running.last_line = Instant::now();
            output::note(&format!("{}: {line}", job.title));
        }
        running.state = state;
    }

    pub(super) fn finish(&mut self, index: usize, job: &Job<'_>) {
        self.finished += 1;
        self.time_left.finish(index);
        if let Some(Running { bar, state, started, .. }) = self.running.remove(&index) {
            bar.finish_and_clear();
            let took = started.elapsed().as_secs_f64();
            self.line(&format!(
                "[{}/{}] {}: {state} ({took:.1} s)",
                self.finished, self.total, job.title
            ));
        }
    }
}

/// When the last worker finishes, if each takes the next run as it comes free.
fn real_time(jobs: &[Job<'_>], workers: usize) -> String {
    let mut busy_until = vec![Duration::ZERO; workers];
    for job in jobs {
        if let Some(first_free) = busy_until.iter_mut().min() {
            *first_free += job.plan.duration();
        }
    }
    whole_seconds(busy_until.into_iter().max().unwrap_or_default())
}
