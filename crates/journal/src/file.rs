//! Stored results on disk: `events.jsonl`, with one entry a line, and the JSON files beside it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeOwned, Error as _};

use crate::{Entry, Event, FORMAT, Invalidity};

/// The journal's name in the folder of a run.
pub const JOURNAL_FILE: &str = "events.jsonl";

/// So many milliseconds are far past any run, and safe to add and multiply.
const LATEST: u64 = 1 << 48;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot write {}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot read {}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot understand {}", path.display())]
    Malformed { path: PathBuf, source: serde_json::Error },
    #[error("{} does not begin with a `started` event", path.display())]
    NoHeader { path: PathBuf },
    #[error(
        "{} has format {format}, and this churnlab reads up to format {FORMAT}: upgrade churnlab",
        path.display()
    )]
    Newer { path: PathBuf, format: u32 },
}

/// Appends entries to a new journal.
#[derive(Debug)]
pub struct Writer {
    path: PathBuf,
    file: BufWriter<File>,
}

impl Writer {
    /// Refuses to replace an existing file.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let path = path.to_owned();
        match File::create_new(&path) {
            Ok(file) => Ok(Self { path, file: BufWriter::new(file) }),
            Err(source) => Err(Error::Write { path, source }),
        }
    }

    /// Buffers the entry. The milestones of a run go to the file at once, so that a killed lab leaves them behind.
    pub fn append(&mut self, entry: &Entry) -> Result<(), Error> {
        // One write for a line, so that a full buffer spills between lines.
        serde_json::to_string(entry)
            .map_err(io::Error::from)
            .and_then(|line| self.file.write_all((line + "\n").as_bytes()))
            .map_err(|source| Error::Write { path: self.path.clone(), source })?;
        match entry.event {
            Event::Started(_) | Event::Step(_) | Event::Invalid { .. } | Event::Closed => {
                self.flush()
            }
            Event::Began { .. }
            | Event::Date { .. }
            | Event::Phase { .. }
            | Event::MeasureChurn
            | Event::Load { .. }
            | Event::Billing(_)
            | Event::Checked(_)
            | Event::Observed { .. }
            | Event::Modelled { .. }
            | Event::Notice { .. }
            | Event::Ended { .. }
            | Event::Catalog { .. }
            | Event::PoolCatalog { .. }
            | Event::Launched(_)
            | Event::LaunchFailed { .. }
            | Event::Call { .. }
            | Event::Panicked(_)
            | Event::Removed { .. }
            | Event::Fault { .. }
            | Event::Claim(_)
            | Event::ClaimGone { .. }
            | Event::Node(_)
            | Event::NodeGone { .. }
            | Event::Pool(_)
            | Event::PoolGone { .. }
            | Event::Pod(_)
            | Event::PodGone { .. }
            | Event::NextPodRefused { .. }
            | Event::ClaimRefused { .. }
            | Event::NodesTried { .. }
            | Event::JobEnded(_)
            | Event::Counted { .. }
            | Event::Spec(_)
            | Event::Shape { .. }
            | Event::Kubernetes(_) => Ok(()),
        }
    }

    /// Call it last: dropping the writer flushes too, but cannot report a failure.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.file.flush().map_err(|source| Error::Write { path: self.path.clone(), source })
    }
}

/// Hands each entry to `visit`, stopping at a line that cannot be read. Returns what is wrong with that line.
pub fn read_entries(
    path: &Path,
    mut visit: impl FnMut(Entry),
) -> Result<Option<Invalidity>, Error> {
    let failed = |source| Error::Read { path: path.to_owned(), source };
    let file = BufReader::new(File::open(path).map_err(failed)?);
    for (line, number) in file.split(b'\n').zip(1..) {
        let line = line.map_err(failed)?;
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if number == 1 {
            refuse_newer(path, line)?;
        }
        match entry(line) {
            Ok(entry) => visit(entry),
            Err(_) if line.is_empty() => {}
            Err(error) if error.is_eof() => {
                return Ok(Some(Invalidity::CutOff { line: number }));
            }
            // A crash of the machine can leave zeros, which count as nothing written.
            Err(source) if number == 1 && !line.starts_with(&[0]) => {
                return Err(Error::Malformed { path: path.to_owned(), source });
            }
            Err(error) => {
                return Ok(Some(Invalidity::Damaged { line: number, cause: error.to_string() }));
            }
        }
    }
    Ok(None)
}

fn entry(line: &[u8]) -> serde_json::Result<Entry> {
    match serde_json::from_slice(line)? {
        Entry { at: LATEST.., .. } => Err(serde_json::Error::custom("its time is out of range")),
        entry => Ok(entry),
    }
}

/// Reads a JSON file of churnlab's, even one that an editor has saved with a byte-order mark or in UTF-16.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let bytes =
        std::fs::read(path).map_err(|source| Error::Read { path: path.to_owned(), source })?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    refuse_newer(path, text.as_bytes())?;
    serde_json::from_str(&text).map_err(|source| Error::Malformed { path: path.to_owned(), source })
}

/// Looks at the format number alone, since nothing else of a newer format can be relied on.
fn refuse_newer(path: &Path, json: &[u8]) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    match serde_json::from_slice(json) {
        Ok(Versioned { format }) if format > FORMAT => {
            Err(Error::Newer { path: path.to_owned(), format })
        }
        _ => Ok(()),
    }
}
