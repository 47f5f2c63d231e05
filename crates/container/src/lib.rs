//! Runs churnlab itself in an unprivileged Linux container with no network.
//!
//! The input files, the working folder and the results have the same paths inside as outside, so the command line
//! goes in unchanged and every path that comes out is true.

mod engine;
mod error;
mod files;
mod run;

pub use engine::Docker;
pub use error::Error;
pub use run::Job;
