//! Reads YAML and JSON files into trees in which every value knows where it was written, for errors that name the place.

mod documents;
mod error;
mod field_types;
mod files;
pub mod glob;
pub mod limits;
pub mod shape;
pub mod tree;
pub mod word;

pub use documents::{for_each_object, read_documents, to_yaml};
pub use error::{Error, Place, Result};
pub use field_types::{retype, retype_json};
pub use files::{Disk, Files, MemoryFiles, documents_under, has_extension, read_within_limit};
