//! The one door for long-running children: a cleared environment, a log file, a process group, and no survivors.

use std::cell::RefCell;
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use churnlab_clock::{Clock, Role};
use churnlab_toolchain::Program;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::{Error, Needs};

/// The provider's `log.go` exits with this when a write to its log fails.
const LOST_LOG_STATUS: i32 = 74;

pub(crate) struct Component<'a> {
    pub(crate) name: &'static str,
    pub(crate) program: &'a Program,
    pub(crate) args: Vec<String>,
    pub(crate) environment: Vec<(&'a str, OsString)>,
    pub(crate) role: Role,
    /// Where a small cluster's garbage collector runs.
    pub(crate) small_heap_mib: u32,
}

pub(crate) struct Fleet {
    home: PathBuf,
    logs: PathBuf,
    clock: Clock,
    pub(crate) needs: Needs,
    children: RefCell<Vec<(&'static str, Child)>>,
}

impl Fleet {
    pub(crate) fn new(home: &Path, logs: &Path, clock: Clock, needs: Needs) -> Self {
        Self {
            home: home.to_owned(),
            logs: logs.to_owned(),
            clock,
            needs,
            children: RefCell::default(),
        }
    }

    pub(crate) fn log(&self, name: &str) -> PathBuf {
        self.logs.join(format!("{name}.log"))
    }

    pub(crate) fn start(&self, component: Component<'_>) -> Result<(), Error> {
        let Component { name, program, role, .. } = component;
        let path = self.log(name);
        let open_log = || {
            File::options()
                .create(true)
                .append(true)
                .open(&path)
                .map_err(|source| Error::Write { path: path.clone(), source })
        };
        let mut command = Command::new(&program.path);
        command.args(&program.args).args(component.args).current_dir(&self.home);
        command.env_clear().env("HOME", &self.home).env("TZ", "UTC").envs(component.environment);
        command
            .envs(self.needs.go_runtime(component.small_heap_mib))
            .envs(self.clock.environment(name, role));
        // Its own group keeps the terminal's Ctrl-C for the lab, which then stops the cluster in order.
        command.stdin(Stdio::null()).stdout(open_log()?).stderr(open_log()?).process_group(0);
        die_with_this_thread(&mut command);

        let child = command.spawn().map_err(|source| Error::Spawn {
            component: name,
            program: program.path.clone(),
            source,
        })?;
        let pid = child.id();
        tracing::debug!(name, pid, "started");
        self.children.borrow_mut().push((name, child));
        self.clock.note_activity();
        // A child that is already gone is reported by `check`, with its log.
        self.clock.watch(name, role, pid).or_else(|error| self.check().and(Err(error.into())))
    }

    /// Kills at once: a cluster holds nothing worth flushing, and a planned restart stands for a crash.
    pub(crate) fn kill(&self, name: &str) -> bool {
        let was_running = self.children.borrow().iter().any(|(running, _)| *running == name);
        self.children.borrow_mut().retain_mut(|(running, child)| {
            if *running == name {
                let _ = child.kill();
                let _ = child.wait();
            }
            *running != name
        });
        self.clock.unwatch(name);
        was_running
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        for (component, child) in self.children.borrow_mut().iter_mut() {
            if let Ok(Some(status)) = child.try_wait() {
                let log = self.log(component);
                if status.code() == Some(LOST_LOG_STATUS) {
                    return Err(Error::LostLog { log });
                }
                return Err(Error::Exited {
                    component,
                    how: format!("ended with {status}"),
                    last_words: last_words(&log),
                    log,
                });
            }
            // A freeze that has already ended still shows, as a continuation.
            let changes = WaitIdOptions::STOPPED
                | WaitIdOptions::CONTINUED
                | WaitIdOptions::NOHANG
                | WaitIdOptions::NOWAIT;
            if let Ok(Some(_)) = waitid(WaitId::Pid(Pid::from_child(child)), changes) {
                return Err(Error::Frozen { component });
            }
        }
        Ok(())
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        let children = self.children.get_mut();
        for (_, child) in children.iter_mut().rev() {
            let _ = child.kill();
        }
        for (_, child) in children {
            let _ = child.wait();
        }
    }
}

/// Covers the one exit that runs no destructor: SIGKILL.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn die_with_this_thread(command: &mut Command) {
    use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};

    let lab = getpid();
    let arm = move || {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        if getppid() == Some(lab) { Ok(()) } else { Err(rustix::io::Errno::SRCH.into()) }
    };
    // SAFETY: between fork and exec, the closure only makes system calls and allocates nothing.
    unsafe { command.pre_exec(arm) };
}

#[cfg(not(target_os = "linux"))]
fn die_with_this_thread(_: &mut Command) {}

/// The last line, unless that ends the stack of a Go program, whose cause comes before it.
fn last_words(log: &Path) -> Option<String> {
    const TAIL: u64 = 256 << 10;
    let mut file = File::open(log).ok()?;
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL))).ok()?;
    let mut tail = Vec::new();
    file.read_to_end(&mut tail).ok()?;
    let tail = String::from_utf8_lossy(&tail);
    // Its log is not full, so the disk must be that of its data. etcd's panic would not say so.
    if tail.contains("no space left on device") {
        return Some("No space left on device, in TMPDIR".to_owned());
    }
    let cause = |line: &&str| line.starts_with("panic: ") || line.starts_with("fatal error: ");
    let last = || tail.lines().rfind(|line| !line.trim().is_empty());
    tail.lines().rfind(cause).or_else(last).map(|line| line.chars().take(400).collect())
}

#[cfg(test)]
mod tests {
    use rustix::process::{Signal, kill_process, test_kill_process};

    use super::*;
    use crate::{Poll, wait_for};

    fn start(folder: &Path, program: &str, script: &str) -> Result<Fleet, Error> {
        let fleet = Fleet::new(folder, folder, Clock::real(), Needs::default());
        let program =
            Program { path: program.into(), args: vec!["-c".into()], version: String::new() };
        let args = vec![script.to_owned()];
        fleet.start(Component {
            name: "child",
            program: &program,
            args,
            environment: vec![],
            role: Role::RealTime,
            small_heap_mib: 1,
        })?;
        Ok(fleet)
    }

    async fn failure(fleet: &Fleet) -> String {
        let healthy = async || fleet.check().map(|()| Poll::<()>::NotYet("healthy".into()));
        wait_for("a failure", &Clock::real(), healthy).await.unwrap_err().to_string()
    }

    #[test]
    fn a_missing_program_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let error = start(folder.path(), "/no/such/program", "").err().unwrap();
        assert_eq!(error.to_string(), "cannot start child (/no/such/program)");
    }

    #[tokio::test]
    async fn a_crash_is_reported_with_its_last_words_from_a_cleared_environment() {
        let folder = tempfile::tempdir().unwrap();
        let fleet = start(folder.path(), "/bin/sh", "echo \"cargo is '$CARGO'\"; exit 7").unwrap();
        let message = failure(&fleet).await;
        assert!(
            message.starts_with("child ended with exit status: 7")
                && message.ends_with("cargo is ''"),
            "{message}"
        );
    }

    #[tokio::test]
    async fn a_frozen_child_is_reported_and_still_removed() {
        let folder = tempfile::tempdir().unwrap();
        let fleet = start(folder.path(), "/bin/sh", "exec /bin/sleep 600").unwrap();
        let pid = Pid::from_child(&fleet.children.borrow()[0].1);
        kill_process(pid, Signal::STOP).unwrap();
        assert_eq!(failure(&fleet).await, "child was frozen by a signal");
        drop(fleet);
        assert!(test_kill_process(pid).is_err());
    }
}
