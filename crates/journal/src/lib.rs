//! The record of a churnlab run, and everything computed from it.
//!
//! A [`Writer`] appends [`Entry`] lines while a [`Tally`] follows them. Afterwards [`Run::read`] derives the same figures
//! from the file, and [`Summary::judge`] turns the runs of a [`Batch`] into verdicts.

pub mod account;
mod basis;
mod batch;
mod contradictions;
mod cost_limit;
mod departure;
pub mod diagnosis;
mod downtime;
pub mod effects;
mod event;
mod evidence;
mod file;
mod findings;
mod futile;
mod harms;
pub mod impact;
mod invalidity;
mod judge;
mod measure;
mod metrics;
mod pending;
mod records;
mod run;
mod scene;
mod settling;
mod specs;
pub mod stats;
pub mod stays;
mod summary;
mod tally;
pub mod timeline;
mod utilization;
mod waiver;
mod whatif;

pub use basis::{Basis, ESTIMATE_MARK, marked, price};
pub use batch::{Batch, ExpectMode, Gate, Shard};
pub use cost_limit::CostLimit;
pub use diagnosis::Diagnosis;
pub use event::*;
pub use evidence::{Evidence, all_hold};
pub use file::{Error, JOURNAL_FILE, Writer, read_json};
pub use invalidity::{Contradiction, Invalidity};
pub use metrics::{MOST_COUNTED, Metrics};
pub use pending::PendingPods;
pub use run::Run;
pub use settling::Unrest;
pub use summary::*;
pub use tally::Tally;
pub use waiver::{Objection, Waiver, WaiverError};
