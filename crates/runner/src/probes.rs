//! Numbers read from the cluster itself: objects, Events, and Karpenter's log and metrics.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use churnlab_journal::Event;
use churnlab_scenario::{Labels, Probe};
use regex::bytes::Regex;

use crate::Error;
use crate::health::CANARY_PREFIX;
use crate::lab::Lab;

/// What probes remember between readings.
#[derive(Default)]
pub(crate) struct ProbeMemory {
    log_counts: RefCell<HashMap<String, LogCount>>,
    absent_metrics: RefCell<HashSet<String>>,
    /// Where the run's part of the log begins.
    log_start: Cell<u64>,
}

struct LogCount {
    pattern: Regex,
    read_to: u64,
    matches: u64,
}

impl LogCount {
    /// Reads only the whole lines that are new.
    fn update(&mut self, log: &Path) -> io::Result<u64> {
        let mut file = BufReader::new(File::open(log)?);
        if file.seek(SeekFrom::End(0))? < self.read_to {
            return Err(io::Error::other("it has lost lines"));
        }
        file.seek(SeekFrom::Start(self.read_to))?;
        let mut line = Vec::new();
        while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            self.read_to += line.len() as u64;
            self.matches += u64::from(self.pattern.is_match(line.trim_ascii_end()));
            line.clear();
        }
        Ok(self.matches)
    }
}

impl Lab<'_> {
    pub(crate) async fn probe(&self, probe: &Probe, origin: &str) -> Result<f64, Error> {
        Ok(match probe {
            Probe::Objects { selection, fields } => {
                let mut found = self.api.select(selection, origin).await?;
                found.retain(|it| {
                    !it.name().starts_with(CANARY_PREFIX)
                        && fields.iter().all(|test| test.passes(&it.object))
                });
                found.len() as f64
            }
            Probe::Events { .. } => {
                self.log.with_tally(|tally| tally.count_events(probe)).unwrap_or_default()
            }
            Probe::Log { pattern } => self.count_log_lines(pattern, origin)? as f64,
            Probe::Prometheus { name, labels } => {
                let samples = samples(&self.cluster.karpenter_metrics().await?, name);
                if samples.is_empty()
                    && self.probe_memory.absent_metrics.borrow_mut().insert(name.clone())
                {
                    self.log.record(Event::Notice {
                        message: format!("Karpenter had no sample of {name}, which was read as 0."),
                    });
                }
                sum_with_labels(&samples, labels)
            }
        })
    }

    /// What Karpenter has logged so far is not counted. It must not be running.
    pub(crate) fn skip_log_so_far(&self) -> Result<(), Error> {
        let log = self.cluster.karpenter_log();
        self.probe_memory.log_start.set(log.metadata().map_err(Error::file("read", &log))?.len());
        Ok(())
    }

    fn count_log_lines(&self, pattern: &str, origin: &str) -> Result<u64, Error> {
        let mut counts = self.probe_memory.log_counts.borrow_mut();
        let mut count = match counts.remove(pattern) {
            Some(count) => count,
            None => {
                let pattern = Regex::new(pattern)
                    .map_err(|error| Error::unusable(origin, error.to_string()))?;
                LogCount { pattern, read_to: self.probe_memory.log_start.get(), matches: 0 }
            }
        };
        let log = self.cluster.karpenter_log();
        let matches = count.update(&log).map_err(Error::file("read", log))?;
        counts.insert(pattern.to_owned(), count);
        Ok(matches)
    }
}

/// Each sample of one metric: its labels as `,key="value",`, and its value.
fn samples(exposition: &str, name: &str) -> Vec<(String, f64)> {
    let sample = |line: &str| {
        let (labels, value) = line.strip_prefix(name)?.rsplit_once(' ')?;
        let labels =
            if labels.is_empty() { labels } else { labels.strip_prefix('{')?.strip_suffix('}')? };
        // A quantile of no observations is NaN.
        let value = value.parse().ok().filter(|it: &f64| it.is_finite())?;
        Some((format!(",{labels},"), value))
    };
    exposition.lines().filter_map(sample).collect()
}

fn sum_with_labels(samples: &[(String, f64)], wanted: &Labels) -> f64 {
    let escape = |value: &str| value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    let wanted: Vec<_> =
        wanted.iter().map(|(key, value)| format!(",{key}=\"{}\",", escape(value))).collect();
    let matching =
        samples.iter().filter(|(labels, _)| wanted.iter().all(|label| labels.contains(label)));
    matching.fold(0.0, |sum, (_, value)| sum + value)
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXPOSITION: &str = r#"# HELP claims Claims made.
claims{pool="a",reason="no room"} 2
claims{pool="ab",reason="drift"} 3
claims{pool="c"} NaN
claims_seconds 40
synced 1
"#;

    #[test]
    fn samples_are_summed_by_exact_name_and_labels() {
        let sum = |name, labels: &[(&str, &str)]| {
            let labels =
                labels.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
            sum_with_labels(&samples(EXPOSITION, name), &labels)
        };
        assert_eq!(sum("claims", &[]), 5.0);
        assert_eq!(sum("claims", &[("pool", "a")]), 2.0);
        assert_eq!(sum("claims", &[("pool", "a"), ("reason", "drift")]), 0.0);
        assert_eq!(sum("synced", &[]), 1.0);
    }

    #[test]
    fn a_half_written_log_line_is_counted_once_it_is_whole() {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut count =
            LogCount { pattern: Regex::new("launched$").unwrap(), read_to: 0, matches: 0 };
        std::fs::write(&log, "launched\nlaunched").unwrap();
        assert_eq!(count.update(log.path()).unwrap(), 1);
        std::fs::write(&log, "launched\nlaunched\nidle\n").unwrap();
        assert_eq!(count.update(log.path()).unwrap(), 2);
    }
}
