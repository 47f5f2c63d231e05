//! Reads churnlab scenarios and turns them into plans, one per variant.

mod catalog;
mod condition;
mod describe;
mod documents;
mod duration;
mod error;
mod extent;
mod fault;
mod files;
mod flavor;
mod grammar;
mod limits;
mod matching;
mod metrics;
mod plan;
mod quantity;
mod read;
mod requests;
mod step;
mod tree;

pub use catalog::Catalog;
pub use condition::*;
pub use documents::{for_each_document, read_documents, to_yaml};
pub use duration::*;
pub use error::Error;
pub use fault::*;
pub use files::{Disk, Files, MemoryFiles};
pub use flavor::*;
pub use grammar::json_schema;
pub use metrics::*;
pub use plan::*;
pub use quantity::*;
pub use read::{Overrides, discover, discover_in, load, load_from};
pub use requests::pod_requests;
pub use step::*;
