//! The record of a churnlab run, and everything computed from it.
//!
//! A [`Writer`] appends [`Entry`] lines while a [`Tally`] follows them. Afterwards [`Run::read`] derives the same figures
//! from the file, and [`Summary::judge`] turns the runs of a [`Batch`] into verdicts.

mod basis;
mod batch;
mod doubts;
mod event;
mod file;
mod findings;
mod futile;
mod judge;
mod metrics;
mod pending;
mod records;
mod run;
pub mod stats;
mod summary;
mod tally;
pub mod timeline;

pub use basis::{Basis, ESTIMATE_MARK, marked};
pub use batch::{Batch, ExpectMode, Shard};
pub use event::*;
pub use file::{Error, JOURNAL_FILE, Writer, read_json};
pub use metrics::Metrics;
pub use pending::PendingPods;
pub use run::Run;
pub use summary::*;
pub use tally::Tally;
