//! Finds what went wrong in a churnlab run, and names its cause.
//!
//! [`diagnose`] applies the rule of each of the [`findings`] to the history of a run.

mod allowance;
mod amounts;
mod blocker;
mod budgets;
mod calm;
mod decision;
mod finding;
pub mod findings;
mod launch;
mod names;
mod phrases;
mod rule;
mod saving;
mod schedule;
pub mod snapshot;

pub use allowance::why_allowed;
pub use amounts::Actual;
pub use blocker::{Blocker, grace, in_the_way};
pub use budgets::DisruptionReason;
pub use finding::{Finding, FindingEvidence, matching};
pub use findings::{Diagnosis, diagnose, futile_launches};
pub use names::Names;
pub use phrases::time;
pub use saving::{Saving, Tenancy};
pub use schedule::held_by_schedule;
