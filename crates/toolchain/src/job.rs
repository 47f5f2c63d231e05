//! One build: its scratch folder, its log, and the commands that it runs.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::cancellation::Cancellation;
use crate::error::{Error, IoContext};
use crate::manifest::is_executable;
use crate::process_group::{ProcessGroup, SHELL};

/// How soon a wait notices that it was cancelled.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub(crate) struct Job<'a> {
    pub what: String,
    pub log: PathBuf,
    scratch: PathBuf,
    cancelled: &'a Cancellation,
}

pub(crate) struct Outcome {
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

impl<'a> Job<'a> {
    pub(crate) fn start(
        what: String,
        scratch: PathBuf,
        log: PathBuf,
        cancelled: &'a Cancellation,
    ) -> Result<Self, Error> {
        remove(&scratch)?;
        let job = Self { what, log, scratch, cancelled };
        for folder in [job.output(), job.work(), job.temp()] {
            fs::create_dir_all(&folder).cannot("create", &folder)?;
        }
        write(&job.log, "")?;
        Ok(job)
    }

    /// The folder that becomes the cache entry.
    pub(crate) fn output(&self) -> PathBuf {
        self.scratch.join("output")
    }

    /// The folder that commands run in.
    pub(crate) fn work(&self) -> PathBuf {
        self.scratch.join("work")
    }

    /// For commands' temporary files, which they cannot remove when they are killed.
    pub(crate) fn temp(&self) -> PathBuf {
        self.scratch.join("temp")
    }

    /// Runs a command to its end, and logs it with its output.
    pub(crate) fn run(&self, command: &duct::Expression) -> Result<Outcome, Error> {
        self.run_within(Duration::MAX, command)
    }

    /// A command that outlasts the limit is killed, and so fails.
    pub(crate) fn run_within(
        &self,
        limit: Duration,
        command: &duct::Expression,
    ) -> Result<Outcome, Error> {
        let started = Instant::now();
        let group = ProcessGroup::start().cannot("run", Path::new(SHELL))?;
        let (group_id, log) = (group.id(), self.log.clone());
        let handle = command
            .dir(self.work())
            .stdin_null()
            .stdout_capture()
            .stderr_capture()
            .unchecked()
            .before_spawn(move |command| {
                command.process_group(group_id);
                let arguments: String =
                    command.get_args().map(|argument| format!(" {argument:?}")).collect();
                append(&log, &format!("$ {}{arguments}", command.get_program().display()))
            })
            .start()
            .map_err(|error| self.failed(format!("a command did not start: {error}")))?;
        let output = loop {
            if self.cancelled.is_set() {
                drop(group);
                let _ = handle.wait();
                return Err(Error::Cancelled);
            }
            if started.elapsed() > limit {
                drop(group);
                break handle.wait().map_err(|error| self.failed(error.to_string()))?;
            }
            if let Some(output) = handle
                .wait_timeout(POLL_INTERVAL)
                .map_err(|error| self.failed(error.to_string()))?
            {
                break output;
            }
        };

        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        append(&self.log, &format!("{stdout}{stderr}{}\n", output.status))
            .cannot("write", &self.log)?;
        Ok(Outcome { success: output.status.success(), stdout, stderr })
    }

    pub(crate) fn failed(&self, reason: impl Into<String>) -> Error {
        Error::BuildFailed { what: self.what.clone(), reason: reason.into(), log: self.log.clone() }
    }

    pub(crate) fn unavailable(&self, reason: impl Into<String>) -> Error {
        Error::Unavailable { what: self.what.clone(), reason: reason.into(), log: self.log.clone() }
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        // What stays is removed by the next build of this entry, or by pruning.
        let _ = remove(&self.scratch);
    }
}

fn append(log: &Path, text: &str) -> std::io::Result<()> {
    writeln!(File::options().append(true).open(log)?, "{text}")
}

pub(crate) fn find_on_path(program: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .filter_map(|folder| std::path::absolute(folder.join(program)).ok())
        .find(|path| {
            path.metadata().is_ok_and(|metadata| metadata.is_file() && is_executable(&metadata))
        })
}

/// Writes a file, making the folders above it.
pub(crate) fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Error> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).cannot("create", folder)?;
    }
    fs::write(path, content).cannot("write", path)
}

/// Removes a file or a folder, if it is there.
pub(crate) fn remove(path: &Path) -> Result<(), Error> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        result => result.cannot("remove", path),
    }
}
