//! Finds what went wrong in a churnlab run, and names its cause.

pub mod diagnosis;
mod finding;
pub mod findings;
mod schedule;
pub mod snapshot;

pub use diagnosis::Diagnosis;
pub use finding::{Finding, FindingEvidence};
pub use findings::futile_launches;
pub use schedule::held_by_schedule;
