//! The record of a churnlab run, and everything computed from it.

mod event;

pub use event::*;
