//! Reads churnlab scenarios and turns them into plans, one per variant.

mod condition;
mod fault;
mod flavor;
mod plan;
mod quantity;
mod requests;
mod step;

pub use condition::*;
pub use fault::*;
pub use flavor::*;
pub use plan::*;
pub use quantity::*;
pub use requests::pod_requests;
pub use step::*;
