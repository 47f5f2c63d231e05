//! Tells why a node was launched, kept or removed, and why a pod waited or moved.
//!
//! What Karpenter said comes from its log and its Events, and is quoted. What the lab worked out is kept apart from it.

pub mod account;
mod error;
mod events;
mod explanation;
mod focus;
mod log;
mod object;
mod production;
mod stored;

pub use error::Error;
pub use explanation::{Answer, Explanation, Quote};
pub use log::LogFile;
pub use object::Object;
pub use production::{Cluster, from_logs};
pub use stored::{claim_of_run, from_run};
