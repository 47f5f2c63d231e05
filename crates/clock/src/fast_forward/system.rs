//! The system calls that have no safe wrapper.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::ptr::{self, NonNull};

use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};

use super::page::Page;

pub(super) struct SharedPage(NonNull<Page>);

// SAFETY: a `Page` is all atomics, and the mapping belongs to no thread.
unsafe impl Send for SharedPage {}
// SAFETY: as above.
unsafe impl Sync for SharedPage {}

impl SharedPage {
    /// The file must be as long as a [`Page`].
    pub(super) fn map(file: &File) -> io::Result<Self> {
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: the kernel picks the address, so no existing memory is replaced.
        let address =
            unsafe { mmap(ptr::null_mut(), size_of::<Page>(), access, MapFlags::SHARED, file, 0) }?;
        NonNull::new(address.cast()).map(Self).ok_or_else(|| io::ErrorKind::AddrNotAvailable.into())
    }
}

impl Deref for SharedPage {
    type Target = Page;

    fn deref(&self) -> &Page {
        // SAFETY: the mapping is aligned, lives as long as `self`, and any bytes are a valid `Page`.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for SharedPage {
    fn drop(&mut self) {
        // SAFETY: this is the mapping made in `map`, and no borrow of it remains.
        let _ = unsafe { munmap(self.0.as_ptr().cast(), size_of::<Page>()) };
    }
}

/// Counts the CPU time of a process or a thread.
pub(super) struct CpuClock(libc::clockid_t);

impl CpuClock {
    pub(super) fn of_process(pid: u32) -> io::Result<Self> {
        // SAFETY: the call only writes the id.
        Self::look_up(|id| unsafe { libc::clock_getcpuclockid(pid as libc::pid_t, id) })
    }

    pub(super) fn of_this_thread() -> io::Result<Self> {
        // SAFETY: the thread is alive, and the call only writes the id.
        Self::look_up(|id| unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), id) })
    }

    fn look_up(call: impl FnOnce(&mut libc::clockid_t) -> libc::c_int) -> io::Result<Self> {
        let mut id = 0;
        match call(&mut id) {
            0 => Ok(Self(id)),
            code => Err(io::Error::from_raw_os_error(code)),
        }
    }

    /// None once its owner is gone.
    pub(super) fn nanos(&self) -> Option<i64> {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the call only writes `time`.
        let status = unsafe { libc::clock_gettime(self.0, &mut time) };
        (status == 0).then_some(time.tv_sec * 1_000_000_000 + time.tv_nsec)
    }
}
