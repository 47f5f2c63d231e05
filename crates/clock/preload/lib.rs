//! Preloaded into a Go program, this puts it on the lab's clock.
//!
//! Go reads the time from the kernel's vDSO, not from libc, and finds the vDSO through the auxiliary vector. Before the
//! runtime starts, the constructor points that entry at a stand-in whose `clock_gettime` adds the skipped time.
//! An idle Go program sleeps in its network poller until its next timer, so a thread here wakes the poller after a jump.

mod page;
mod vdso;

use std::ffi::{c_char, c_int, c_long, c_void};
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::{env, ptr, thread};

use page::{PAGE_VARIABLE, Page, SLOT_VARIABLE, Slot};

const AT_SYSINFO_EHDR: usize = 33;
const CLOCK_REALTIME: c_int = 0;
const CLOCK_MONOTONIC: c_int = 1;
const FUTEX_WAIT: c_int = 0;
const MAP_SHARED: c_int = 1;
const NANOS_PER_SECOND: u64 = 1_000_000_000;
const PROT_READ_WRITE: c_int = 3;
const RTLD_LAZY_NOLOAD: c_int = 5;
const SIG_SETMASK: c_int = 2;
const SYS_FUTEX: c_long = if cfg!(target_arch = "x86_64") { 202 } else { 98 };

#[repr(C)]
struct Timespec {
    seconds: u64,
    nanos: u64,
}

type ClockGettime = unsafe extern "C" fn(c_int, *mut Timespec) -> c_int;
type SignalSet = [u64; 16];

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> Option<ClockGettime>;
    fn mmap(
        at: *mut c_void,
        length: usize,
        protection: c_int,
        flags: c_int,
        fd: c_int,
        offset: i64,
    ) -> *mut c_void;
    fn pthread_sigmask(how: c_int, set: *const SignalSet, old: *mut SignalSet) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
    fn write(fd: c_int, data: *const u64, length: usize) -> isize;
}

struct Link {
    page: &'static Page,
    slot: &'static Slot,
    real_clock: ClockGettime,
}

static LINK: OnceLock<Link> = OnceLock::new();
static LATEST_DATE: AtomicU64 = AtomicU64::new(0);
static LATEST_INSTANT: AtomicU64 = AtomicU64::new(0);

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: unsafe extern "C" fn(c_int, *const usize, *mut usize) = install;

/// On any failure the program keeps the real clock, which the lab notices when it asks for proof.
unsafe extern "C" fn install(_argc: c_int, _argv: *const usize, environment: *mut usize) {
    let Some(link) = connect() else { return };
    let link = LINK.get_or_init(|| link);
    let stand_in = vdso::stand_in(lab_clock as ClockGettime as usize, link.real_clock as usize);
    // SAFETY: glibc passes constructors the initial stack's environment array. The kernel ends it with a null, and follows it
    // with the auxiliary vector: writable pairs of words, up to a pair whose key is zero.
    unsafe {
        let mut entry = environment;
        while *entry != 0 {
            entry = entry.add(1);
        }
        entry = entry.add(1);
        while *entry != 0 {
            if *entry == AT_SYSINFO_EHDR {
                *entry.add(1) = stand_in;
            }
            entry = entry.add(2);
        }
    }
    let inherited = eventfds();
    // Go's signal handler must never run on a thread that Go did not make, so the thread inherits a full mask.
    let mut mask: SignalSet = [0; 16];
    // SAFETY: both sets have the size of glibc's `sigset_t`.
    unsafe { pthread_sigmask(SIG_SETMASK, &[u64::MAX; 16], &mut mask) };
    let _ = thread::Builder::new()
        .name("lab-clock".into())
        .spawn(move || relay_alarms(link.slot, &inherited));
    // SAFETY: as above.
    unsafe { pthread_sigmask(SIG_SETMASK, &mask, ptr::null_mut()) };
}

fn connect() -> Option<Link> {
    let file = File::options().read(true).write(true).open(env::var_os(PAGE_VARIABLE)?).ok()?;
    let slot: usize = env::var(SLOT_VARIABLE).ok()?.parse().ok()?;
    // SAFETY: the lab sized the file for a `Page`, which is all atomics, and the mapping is never removed.
    // The vDSO's symbol has the signature of `clock_gettime`.
    unsafe {
        let address = mmap(
            ptr::null_mut(),
            size_of::<Page>(),
            PROT_READ_WRITE,
            MAP_SHARED,
            file.as_raw_fd(),
            0,
        );
        let vdso = dlopen(c"linux-vdso.so.1".as_ptr(), RTLD_LAZY_NOLOAD);
        if address as isize == -1 || vdso.is_null() {
            return None;
        }
        let page = &*address.cast::<Page>();
        Some(Link {
            page,
            slot: page.slots.get(slot)?,
            real_clock: dlsym(vdso, vdso::SYMBOL.as_ptr())?,
        })
    }
}

/// Runs on Go's threads, which have no C thread-local storage: it must not call libc, allocate or panic.
unsafe extern "C" fn lab_clock(clock: c_int, time: *mut Timespec) -> c_int {
    let Some(link) = LINK.get() else { return -1 };
    // SAFETY: the caller passes a valid `timespec`, as it would to the kernel.
    let (status, time) = unsafe { ((link.real_clock)(clock, time), &mut *time) };
    if status == 0 && (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) {
        let skipped = link.page.skipped.load(Acquire);
        if link.slot.seen.load(Relaxed) != skipped {
            link.slot.seen.store(skipped, Relaxed);
        }
        let real = time.seconds * NANOS_PER_SECOND + time.nanos;
        let lab = (real + skipped).saturating_sub(link.page.withheld.load(Acquire));
        let (lab, latest) = match clock {
            CLOCK_REALTIME => {
                (lab.saturating_add_signed(link.page.date_shift.load(Acquire)), &LATEST_DATE)
            }
            _ => (lab, &LATEST_INSTANT),
        };
        // Time is withheld after it has passed, so the clock stands still for a moment. It must never go back.
        let nanos = latest.fetch_max(lab, Relaxed).max(lab);
        time.seconds = nanos / NANOS_PER_SECOND;
        time.nanos = nanos % NANOS_PER_SECOND;
    }
    status
}

/// The first eventfd that a Go program makes is the one with which its poller wakes itself.
fn relay_alarms(slot: &Slot, inherited: &[c_int]) {
    let mut poller = None;
    let mut relayed = slot.alarm.load(Acquire);
    loop {
        // SAFETY: the futex word is in the shared mapping, and there is no timeout.
        unsafe {
            syscall(SYS_FUTEX, slot.alarm.as_ptr(), FUTEX_WAIT, relayed, ptr::null::<c_void>())
        };
        relayed = slot.alarm.load(Acquire);
        poller =
            poller.or_else(|| eventfds().into_iter().filter(|fd| !inherited.contains(fd)).min());
        if let Some(poller) = poller {
            // SAFETY: an eventfd takes eight bytes, and Go never closes its poller's.
            unsafe { write(poller, &1, 8) };
        }
    }
}

fn eventfds() -> Vec<c_int> {
    let descriptors = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    descriptors
        .filter(|entry| {
            fs::read_link(entry.path())
                .is_ok_and(|target| target.as_os_str() == "anon_inode:[eventfd]")
        })
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect()
}
