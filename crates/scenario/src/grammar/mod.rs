//! The keys and words of the language. Steps are defined in `read::steps`, and faults in `fault`.

mod keys;
mod words;

pub(crate) use keys::*;
pub(crate) use words::*;
