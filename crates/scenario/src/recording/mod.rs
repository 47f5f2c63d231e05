//! Replica counts over time, as a spreadsheet, Grafana or Prometheus saves them.

mod prometheus;
mod series;
mod table;
mod times;

use std::rc::Rc;

use churnlab_documents::Result;
use churnlab_documents::tree::{At, Source};
use serde_json::{Value, json};

pub(crate) use series::{Series, Subject};
pub(crate) use times::Clock;

pub(crate) struct Recording {
    pub(crate) series: Vec<Series>,
    pub(crate) clock: Clock,
}

impl Recording {
    pub(crate) fn parse(source: &Rc<Source>) -> Result<Self> {
        let opening = source.text.trim_start();
        let is_json = opening.starts_with(['{', '['])
            && opening[1..].trim_start().starts_with(['"', '{', ']', '}']);
        let (series, clock) =
            if is_json { prometheus::read(source)? } else { table::read(source)? };
        if series.iter().all(|series| series.samples.is_empty()) {
            return Err(At::new(source, 1, 0, "").error("the recording holds no replica count"));
        }
        Ok(Self { series, clock })
    }

    /// What it says, however it was saved.
    pub(crate) fn content(&self) -> impl Iterator<Item = Value> {
        self.series.iter().map(|it| json!([it.subject.to_string(), it.samples]))
    }
}
