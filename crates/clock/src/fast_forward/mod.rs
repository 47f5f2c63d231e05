//! The lab's side of fast-forward: the shared page, and the programs that read it.

mod idle;
#[path = "../../preload/page.rs"]
mod page;
#[allow(unsafe_code)]
mod system;

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::SignedDuration;
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::thread::futex;

use crate::pace::Jump;
use crate::{Error, Role};
use idle::Watched;
use page::{PAGE_VARIABLE, Page, SLOT_VARIABLE, SLOTS};
use system::SharedPage;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));

pub(crate) struct FastForward {
    // In memory, not in files: `LD_PRELOAD` cannot name a path with a space, or one on a `noexec` mount.
    library: File,
    page_file: File,
    page: SharedPage,
    members: Mutex<Members>,
}

struct Members {
    /// Names by slot.
    enrolled: Vec<String>,
    programs: Vec<Program>,
    lab: Watched,
}

struct Program {
    name: String,
    role: Role,
    slot: Option<usize>,
    process: Watched,
    /// By the last jump.
    woken: bool,
}

fn failed(step: &'static str) -> impl Fn(io::Error) -> Error {
    move |source| Error::System { step, source }
}

fn memory_file(name: &str, content: &[u8]) -> io::Result<File> {
    let mut file = File::from(memfd_create(name, MemfdFlags::CLOEXEC)?);
    file.write_all(content)?;
    Ok(file)
}

fn path_for_children(file: &File) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd())
}

impl FastForward {
    pub(crate) fn new() -> Result<Self, Error> {
        let library =
            memory_file("churnlab-preload", LIBRARY).map_err(failed("unpack the clock library"))?;
        let page_file = memory_file("churnlab-clock", &[0; size_of::<Page>()])
            .map_err(failed("make the clock page"))?;
        let page = SharedPage::map(&page_file).map_err(failed("map the clock page"))?;
        // So that a program's first reading shows, even if nothing is ever skipped.
        page.skipped.store(1, Release);
        let lab = Watched::this_thread().map_err(failed("read thread states from /proc"))?;
        let members = Mutex::new(Members { enrolled: Vec::new(), programs: Vec::new(), lab });
        Ok(Self { library, page_file, page, members })
    }

    fn members(&self) -> MutexGuard<'_, Members> {
        self.members.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn skipped(&self) -> Duration {
        Duration::from_nanos(self.page.skipped.load(Acquire))
    }

    pub(crate) fn withheld(&self) -> Duration {
        Duration::from_nanos(self.page.withheld.load(Acquire))
    }

    pub(crate) fn date_shift(&self) -> SignedDuration {
        SignedDuration::from_nanos(self.page.date_shift.load(Acquire))
    }

    pub(crate) fn shift_date(&self, by: SignedDuration) {
        self.page.date_shift.fetch_add(by.as_nanos() as i64, Release);
    }

    pub(crate) fn withhold(&self, time: Duration) {
        self.page.withheld.fetch_add(time.as_nanos() as u64, Release);
    }

    /// The CPU time that the cluster and the lab's thread have had since the last call, or the last finding of idleness.
    pub(crate) fn take_cpu_time(&self) -> Duration {
        let Members { programs, lab, .. } = &mut *self.members();
        programs
            .iter_mut()
            .map(|program| &mut program.process)
            .chain([lab])
            .map(Watched::take_cpu_time)
            .sum()
    }

    pub(crate) fn environment(&self, name: &str) -> Vec<(&'static str, String)> {
        let enrolled = &mut self.members().enrolled;
        let slot = enrolled.iter().position(|known| known == name).unwrap_or_else(|| {
            enrolled.push(name.to_owned());
            enrolled.len() - 1
        });
        assert!(slot < SLOTS, "a cluster has only a few programs");
        vec![
            ("LD_PRELOAD", path_for_children(&self.library)),
            (PAGE_VARIABLE, path_for_children(&self.page_file)),
            (SLOT_VARIABLE, slot.to_string()),
        ]
    }

    pub(crate) fn watch(&self, name: &str, role: Role, pid: u32) -> Result<(), Error> {
        let process = Watched::process(pid).map_err(failed("read thread states from /proc"))?;
        let mut members = self.members();
        let slot = members.enrolled.iter().position(|known| known == name);
        members.programs.push(Program { name: name.to_owned(), role, slot, process, woken: false });
        Ok(())
    }

    pub(crate) fn unwatch(&self, name: &str) {
        self.members().programs.retain(|program| program.name != name);
    }

    pub(crate) fn is_idle(&self) -> bool {
        let Members { programs, lab, .. } = &mut *self.members();
        let mut everyone: Vec<_> =
            programs.iter_mut().map(|program| &mut program.process).chain([lab]).collect();
        idle::all_idle(&mut everyone)
    }

    pub(crate) fn jump(&self, jump: &Jump) {
        let before = self.page.skipped.fetch_add(jump.length.as_nanos() as u64, Release);
        for program in &mut self.members().programs {
            let Some(slot) = program.slot.map(|slot| &self.page.slots[slot]) else { continue };
            // A server that read the clock without being woken had a request, which may now wait for a timer.
            let was_called = !program.woken && slot.seen.load(Acquire) == before;
            program.woken = program.role == Role::Controller || jump.wakes_servers || was_called;
            if program.woken {
                slot.alarm.fetch_add(1, Release);
                // It fails only for a bad address.
                let _ = futex::wake(&slot.alarm, futex::Flags::empty(), 1);
            }
        }
    }

    /// The programs that have not read the clock since more than `skipped` was skipped.
    pub(crate) fn not_past(&self, skipped: Duration) -> Vec<String> {
        let has_read =
            |slot: usize| Duration::from_nanos(self.page.slots[slot].seen.load(Acquire)) > skipped;
        let members = self.members();
        let followers = members.programs.iter().filter(|program| program.role != Role::RealTime);
        followers
            .filter(|program| !program.slot.is_some_and(has_read))
            .map(|program| program.name.clone())
            .collect()
    }
}
