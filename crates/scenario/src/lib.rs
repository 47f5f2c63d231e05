//! Reads churnlab scenarios and turns them into plans, one per variant.

mod grammar;
mod read;
mod reference;
mod schema;
mod secrecy;
mod template;

pub use read::{Amendable, Amended, Overrides, discover_in, load_from, load_whatif};
pub use reference::with_reference_tables;
pub use schema::json_schema;
pub use template::{USUAL_AWS_PROVIDER, USUAL_KARPENTER, starter};
