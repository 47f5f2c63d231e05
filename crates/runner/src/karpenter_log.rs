//! Finds and counts lines in Karpenter's log.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use regex::bytes::Regex;

use crate::Error;

pub(crate) struct LogCounts {
    path: PathBuf,
    by_pattern: RefCell<HashMap<String, LogCount>>,
    /// Where the run's part of the log begins.
    start: Cell<u64>,
}

impl LogCounts {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, by_pattern: RefCell::default(), start: Cell::default() }
    }

    /// What Karpenter has logged so far is not counted. It must not be running.
    pub(crate) fn skip_so_far(&self) -> Result<(), Error> {
        self.start.set(self.path.metadata().map_err(Error::file("read", &self.path))?.len());
        Ok(())
    }

    /// The offset in the log at which the run's part begins.
    pub(crate) fn start(&self) -> &Cell<u64> {
        &self.start
    }

    /// Finds what the API server said when it last refused a claim as invalid.
    pub(crate) fn last_refused_claim(&self) -> Result<Option<String>, Error> {
        let refusal =
            Regex::new(r#"NodeClaim\.karpenter\.sh \\"[^"]*" is invalid: ((?:[^"\\]|\\.)*)"#)
                .expect("the pattern is constant");
        let search = || {
            let mut log = BufReader::new(File::open(&self.path)?);
            log.seek(SeekFrom::Start(self.start.get()))?;
            log.split(b'\n').try_fold(None, |last, line| {
                let line = line?;
                let text = refusal.captures(&line).map(|found| [b"\"", &found[1], b"\""].concat());
                io::Result::Ok(text.and_then(|text| serde_json::from_slice(&text).ok()).or(last))
            })
        };
        search().map_err(Error::file("read", &self.path))
    }

    pub(crate) fn count(&self, pattern: &str, origin: &str) -> Result<u64, Error> {
        let mut counts = self.by_pattern.borrow_mut();
        let count = match counts.entry(pattern.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let pattern = Regex::new(pattern)
                    .map_err(|error| Error::unusable(origin, error.to_string()))?;
                slot.insert(LogCount { pattern, read_to: self.start.get(), matches: 0 })
            }
        };
        count.update(&self.path).map_err(Error::file("read", &self.path))
    }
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

#[cfg(test)]
mod tests {
    use super::*;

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
