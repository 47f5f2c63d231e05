//! Decides whether a set of processes has anything to do.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;

use super::system::CpuClock;

/// A process, or one thread of the lab.
pub(super) struct Watched {
    /// Where a process lists its threads.
    tasks: Option<PathBuf>,
    /// Open `stat` files, the last thread that was found busy first.
    threads: Vec<File>,
    cpu: CpuClock,
    cpu_at_last_look: Option<i64>,
    cpu_taken: i64,
}

impl Watched {
    pub(super) fn process(pid: u32) -> io::Result<Self> {
        let tasks = Some(PathBuf::from(format!("/proc/{pid}/task")));
        let mut process = Self {
            tasks,
            threads: Vec::new(),
            cpu: CpuClock::of_process(pid)?,
            cpu_at_last_look: None,
            cpu_taken: 0,
        };
        process.list_threads()?;
        Ok(process)
    }

    pub(super) fn this_thread() -> io::Result<Self> {
        let threads = vec![File::open("/proc/thread-self/stat")?];
        Ok(Self {
            tasks: None,
            threads,
            cpu: CpuClock::of_this_thread()?,
            cpu_at_last_look: None,
            cpu_taken: 0,
        })
    }

    fn list_threads(&mut self) -> io::Result<()> {
        if let Some(tasks) = &self.tasks {
            let threads = fs::read_dir(tasks)?.flatten();
            self.threads =
                threads.filter_map(|thread| File::open(thread.path().join("stat")).ok()).collect();
        }
        Ok(())
    }

    fn has_run_since_last_look(&mut self) -> bool {
        let now = self.cpu.nanos();
        now.is_none() || std::mem::replace(&mut self.cpu_at_last_look, now) != now
    }

    pub(super) fn take_cpu_time(&mut self) -> Duration {
        let total = self.cpu.nanos().unwrap_or(self.cpu_taken);
        Duration::from_nanos(total.abs_diff(std::mem::replace(&mut self.cpu_taken, total)))
    }

    fn is_busy_as_before(&self) -> bool {
        self.threads.first().and_then(read_stat).is_some_and(|stat| !stat.asleep)
    }

    fn is_asleep(&mut self) -> bool {
        for index in 0..self.threads.len() {
            match read_stat(&self.threads[index]) {
                Some(stat) if self.tasks.is_none() || stat.threads == self.threads.len() => {
                    if !stat.asleep {
                        self.threads.swap(0, index);
                        return false;
                    }
                }
                // A thread came or went. If the process did, it stays busy until its supervisor notices.
                _ => {
                    let _ = self.list_threads();
                    return false;
                }
            }
        }
        !self.threads.is_empty()
    }
}

/// Thread states are read one by one, so a thread might wake another and fall asleep unseen. It would have used CPU time
/// to do so: equal times before and after make the reading a true snapshot. A thread that waits for a core counts as busy.
pub(super) fn all_idle(everyone: &mut [&mut Watched]) -> bool {
    // Most looks find work, and nearly always on a thread that was busy before.
    if everyone.iter().any(|watched| watched.is_busy_as_before()) {
        return false;
    }
    for watched in everyone.iter_mut() {
        watched.has_run_since_last_look();
    }
    let idle = everyone.iter_mut().all(|watched| watched.is_asleep())
        && !everyone.iter_mut().any(|watched| watched.has_run_since_last_look());
    if idle {
        for watched in everyone {
            watched.cpu_taken = watched.cpu_at_last_look.unwrap_or(watched.cpu_taken);
        }
    }
    idle
}

#[derive(Debug, PartialEq, Eq)]
struct Stat {
    asleep: bool,
    /// In the whole process.
    threads: usize,
}

fn read_stat(file: &File) -> Option<Stat> {
    let mut line = [0; 512];
    let length = file.read_at(&mut line, 0).ok()?;
    parse_stat(&line[..length])
}

fn parse_stat(line: &[u8]) -> Option<Stat> {
    // The thread's name comes first, in parentheses, and may hold anything.
    let after_name = line.iter().rposition(|byte| *byte == b')')? + 2;
    let mut fields = str::from_utf8(line.get(after_name..)?).ok()?.split(' ');
    Some(Stat { asleep: fields.next()? == "S", threads: fields.nth(16)?.parse().ok()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pass_for_a_state() {
        let line = b"7 (x) S (y) R 1 7 7 0 -1 4194304 90 0 0 0 0 0 0 0 20 0 12 0 500 1000";
        assert_eq!(parse_stat(line), Some(Stat { asleep: false, threads: 12 }));
    }

    #[test]
    fn a_running_thread_is_not_idle() {
        assert!(!all_idle(&mut [&mut Watched::this_thread().unwrap()]));
    }
}
