//! Live progress on a terminal, and plain lines elsewhere.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use churnlab_k8s::format_duration;
use churnlab_runner::{ClockChoice, News};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::batch::Job;
use crate::output;

const PLAIN_LINE_PERIOD: Duration = Duration::from_secs(15);

pub(super) struct Display {
    bars: MultiProgress,
    running: HashMap<usize, Running>,
    finished: usize,
    total: usize,
    said_real_time: bool,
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

impl Display {
    pub(super) fn new(jobs: &[Job<'_>], workers: usize, clock: ClockChoice) -> Self {
        let display = Self {
            bars: MultiProgress::new(),
            running: HashMap::new(),
            finished: 0,
            total: jobs.len(),
            said_real_time: false,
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
                format!(
                    "{} of lab time, {launched} launched, {pending} pending",
                    whole_seconds(time)
                )
            }
            News::RealTime { why } if !std::mem::replace(&mut self.said_real_time, true) => {
                return self.line(&format!("Running in real time, without fast-forward: {why}"));
            }
            News::RealTime { .. } | News::Kept { .. } => return,
        };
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
        running.bar.set_message(state.clone());
        running.bar.tick();
        if self.bars.is_hidden() && running.last_line.elapsed() >= PLAIN_LINE_PERIOD {
            running.last_line = Instant::now();
            output::note(&format!("{}: {state}", job.title));
        }
        running.state = state;
    }

    pub(super) fn finish(&mut self, index: usize, job: &Job<'_>) {
        self.finished += 1;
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
