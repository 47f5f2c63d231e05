//! The flag that stops builds.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Default)]
pub(crate) struct Cancellation {
    own: Arc<AtomicBool>,
    inherited: Vec<Arc<AtomicBool>>,
}

impl Cancellation {
    /// One that is set with this one, and can be set without it.
    pub(crate) fn branch(&self) -> Self {
        Self { own: Arc::default(), inherited: self.flags().cloned().collect() }
    }

    pub(crate) fn set(&self) {
        self.own.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_set(&self) -> bool {
        self.flags().any(|flag| flag.load(Ordering::Relaxed))
    }

    fn flags(&self) -> impl Iterator<Item = &Arc<AtomicBool>> {
        self.inherited.iter().chain([&self.own])
    }
}
