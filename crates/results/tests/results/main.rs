//! Scripted journals, and what must be computed from them.

mod files;
mod findings;
mod load;
mod metrics;
mod promises;
mod script;
mod settling;
mod stats;
mod verdicts;
mod waste;
