//! The memory that the lab shares with the preloaded library. Both compile this file.

use std::sync::atomic::{AtomicI64, AtomicU32, AtomicU64};

/// Names the file that holds the [`Page`].
pub(crate) const PAGE_VARIABLE: &str = "CHURNLAB_CLOCK";
/// Gives a program's index in [`Page::slots`].
pub(crate) const SLOT_VARIABLE: &str = "CHURNLAB_CLOCK_SLOT";
pub(crate) const SLOTS: usize = 16;

#[repr(C)]
pub(crate) struct Page {
    /// Lab time is real time, plus `skipped`, less `withheld`. Both are nanoseconds, and only grow.
    pub(crate) skipped: AtomicU64,
    pub(crate) withheld: AtomicU64,
    /// Nanoseconds that are added to the date alone. No timer sees them.
    pub(crate) date_shift: AtomicI64,
    pub(crate) slots: [Slot; SLOTS],
}

#[repr(C, align(64))]
pub(crate) struct Slot {
    /// A futex that the lab bumps to make the program look at its timers.
    pub(crate) alarm: AtomicU32,
    /// `skipped` as the program last read it: the proof that its clock follows.
    pub(crate) seen: AtomicU64,
}
