//! Reads churnlab scenarios and turns them into plans, one per variant.

mod condition;
mod describe;
mod duration;
mod fault;
mod flavor;
mod matching;
mod metrics;
mod plan;
mod quantity;
mod requests;
mod step;

pub use condition::*;
pub use duration::*;
pub use fault::*;
pub use flavor::*;
pub use metrics::*;
pub use plan::*;
pub use quantity::*;
pub use requests::pod_requests;
pub use step::*;
