//! Measures churnlab runs and judges them.
//!
//! A [`Meter`] takes the metrics of a run in progress. Afterwards [`Run::read`] derives the same figures from the journal, and
//! [`Summary::judge`] turns the runs of a [`Batch`] into verdicts.

mod batch;
mod cost_limit;
pub mod effects;
mod evidence;
mod harms;
pub mod impact;
mod judge;
mod measure;
mod metrics;
mod run;
pub mod stats;
mod summary;
mod waiver;
mod whatif;

pub use batch::{Batch, ExpectMode, Gate, Shard};
pub use cost_limit::CostLimit;
pub use evidence::{Evidence, all_hold};
pub use measure::Meter;
pub use metrics::Metrics;
pub use run::Run;
pub use summary::{Outcome, RunSummary, Summary, VariantSummary, Verdict, Whatif};
pub use waiver::{Objection, Waiver, WaiverError};
pub use whatif::tries_a_change;
