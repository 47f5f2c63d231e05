//! Replica counts, demand or jobs over time, as a spreadsheet, Grafana or Prometheus saves them.

mod jobs;
mod numbers;
mod prometheus;
mod rows;
mod series;
mod table;
mod times;

use std::rc::Rc;

use churnlab_documents::Result;
use churnlab_documents::tree::{At, Source};
use itertools::Itertools;
use serde_json::{Value, json};

pub use jobs::RecordedJob;
use rows::Rows;
pub use series::{Measure, Series, Subject};
pub use times::Clock;

pub struct Recording {
    pub series: Vec<Series>,
    pub jobs: Vec<RecordedJob>,
    pub clock: Clock,
    /// The headings of a list of jobs that mean nothing to the lab.
    pub unread_columns: Vec<String>,
}

impl Recording {
    /// `usual` is what a series holds unless the file says.
    pub fn parse(source: &Rc<Source>, usual: &Measure) -> Result<Self> {
        let opening = source.text.trim_start();
        let is_json = opening.starts_with(['{', '['])
            && opening[1..].trim_start().starts_with(['"', '{', ']', '}']);
        let recording = if is_json {
            prometheus::read(source, usual)?
        } else {
            let rows = Rows::open(source)?;
            if jobs::is_list(&rows.header) { jobs::read(rows)? } else { table::read(rows, usual)? }
        };
        match recording.span() {
            Some(_) => Ok(recording),
            None => Err(At::new(source, 1, 0, "")
                .error("the recording holds no replica count, load or job")),
        }
    }

    fn of_series(series: Vec<Series>, clock: Clock) -> Self {
        Self { series, jobs: Vec::new(), clock, unread_columns: Vec::new() }
    }

    /// Its first and its last millisecond. A list of jobs ends when the last of them would.
    pub fn span(&self) -> Option<(i64, i64)> {
        let samples = self.series.iter().flat_map(|it| &it.samples).map(|(time, _)| *time);
        let jobs =
            self.jobs.iter().flat_map(|job| [job.time, job.time + job.run.as_millis() as i64]);
        samples.chain(jobs).minmax().into_option()
    }

    /// What it says, however it was saved.
    pub fn content(&self) -> impl Iterator<Item = Value> {
        // A count hashes as a whole number, as it does in stored baselines.
        let sample = |(time, value): &(i64, f64)| match value.fract() {
            0.0 => json!([time, *value as u64]),
            _ => json!([time, value]),
        };
        let series = self.series.iter().map(move |Series { subject, samples, .. }| {
            json!([subject.with_measure(), samples.iter().map(sample).collect_vec()])
        });
        let job = |job: &RecordedJob| json!([job.time, job.run, job.requests, job.template]);
        series.chain(self.jobs.iter().map(job))
    }
}
