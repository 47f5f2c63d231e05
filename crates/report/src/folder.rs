//! A run folder: `batch.json`, a journal per run, and the reports drawn from them.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use churnlab_journal::{JOURNAL_FILE, read_json};
use churnlab_results::{Batch, Run, Summary};

use crate::{claims_csv, html, junit, markdown};

const SUMMARY_FILE: &str = "summary.json";
pub(crate) const HTML_FILE: &str = "report.html";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Journal(#[from] churnlab_journal::Error),
    #[error("cannot read {}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("{} is not a run folder: it has no {}", path.display(), Batch::FILE)]
    NotARunFolder { path: PathBuf },
    #[error("`{}` names no stored run; `churnlab results list` shows those there are", name.display())]
    NoRuns { name: PathBuf },
    #[error("{} holds runs of {count} scenarios; name one of them", name.display())]
    SeveralScenarios { name: PathBuf, count: usize },
}

impl Error {
    /// Whether the fault lies with what was named, and not with writing.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Write { .. } | Self::Journal(churnlab_journal::Error::Write { .. }))
    }
}

/// Judges the runs below `folder` as its `batch.json` says, and writes every report into it.
pub fn publish(folder: &Path) -> Result<Summary, Error> {
    RunFolder::open(folder)?.publish()
}

#[derive(Debug)]
pub struct RunFolder {
    pub path: PathBuf,
    pub batch: Batch,
    /// By folder, `<label>/<n>`.
    pub runs: Vec<(String, Run)>,
}

impl RunFolder {
    /// The scenario as it ran, needing no other file.
    pub const SCENARIO_FILE: &str = "scenario.yaml";

    pub fn open(path: &Path) -> Result<Self, Error> {
        let names = run_names(path)?;
        if !path.join(Batch::FILE).is_file() {
            return Err(Error::NotARunFolder { path: path.to_owned() });
        }
        let batch = Batch::read(path)?;
        let mut runs = Vec::new();
        for name in names {
            match Run::read(&path.join(&name).join(JOURNAL_FILE)) {
                Ok(run) => runs.push((name, run)),
                // It died before its first line, and is reported as missing.
                Err(churnlab_journal::Error::NoHeader { .. }) if batch.planned.contains(&name) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(Self { path: path.to_owned(), batch, runs })
    }

    /// The summary as it was last published, which is quick. A folder without a readable one is judged afresh.
    pub fn stored_summary(path: &Path) -> Result<Summary, Error> {
        match read_json::<Summary>(&path.join(SUMMARY_FILE)) {
            Ok(summary) => Ok(Summary { directory: path.display().to_string(), ..summary }),
            Err(_) => Ok(Self::open(path)?.summary()),
        }
    }

    /// It has none if its lab was killed, or if only its journals were kept.
    pub fn has_report(&self) -> bool {
        self.path.join(HTML_FILE).is_file()
    }

    /// Judges the runs again, writing nothing.
    pub fn summary(&self) -> Summary {
        let summary = Summary::judge(&self.batch, self.path.display().to_string(), &self.runs);
        Summary { scenario: self.scenario(), ..summary }
    }

    /// If no run left a journal, only the folder's place tells.
    pub fn scenario(&self) -> String {
        match self.runs.first() {
            Some((_, run)) => run.header.scenario.name.clone(),
            None => self
                .path
                .parent()
                .and_then(Path::file_name)
                .unwrap_or_default()
                .display()
                .to_string(),
        }
    }

    /// Judges the runs again, and replaces the summary and the reports.
    pub fn publish(&self) -> Result<Summary, Error> {
        let summary = self.summary();
        write(&self.path.join(HTML_FILE), html::render(&summary, &self.path, &self.runs))?;
        write(&self.path.join("report.md"), Ok(markdown::render(&summary)))?;
        write(&self.path.join("junit.xml"), junit::render(&summary))?;
        write(&self.path.join("nodeclaims.csv"), claims_csv::render(&self.runs))?;
        // Last, so that whoever finds it also finds the rest.
        write_json(&self.path.join(SUMMARY_FILE), &summary)?;
        Ok(summary)
    }
}

/// The `<label>/<n>` folders that hold a journal, sorted.
fn run_names(path: &Path) -> Result<Vec<String>, Error> {
    let mut names = Vec::new();
    for label in subfolders(path)? {
        let runs = subfolders(&path.join(&label))?.into_iter().map(|n| format!("{label}/{n}"));
        names.extend(runs.filter(|name| path.join(name).join(JOURNAL_FILE).is_file()));
    }
    Ok(names)
}

pub(crate) fn subfolders(path: &Path) -> Result<Vec<String>, Error> {
    let failed = |source| Error::Read { path: path.to_owned(), source };
    let mut names = Vec::new();
    for entry in std::fs::read_dir(path).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        if entry.path().is_dir() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}

pub(crate) fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), Error> {
    let json = serde_json::to_string_pretty(value).map_err(io::Error::from);
    write(path, json.map(|json| json + "\n"))
}

/// Readers see the old file or the new one, never half of it. `content` is a result, since drawing it can fail too.
pub fn write(path: &Path, content: io::Result<impl AsRef<[u8]>>) -> Result<(), Error> {
    let attempt = || {
        let content = content?;
        let folder = path.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        // `make_in` keeps the usual permissions, where a temporary file would be private.
        let mut file =
            tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        file.write_all(content.as_ref())?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    attempt().map_err(|source| Error::Write { path: path.to_owned(), source })
}
