//! Records what happens in a churnlab run, and reads it back.
//!
//! A [`Writer`] appends [`Entry`] lines to a file. A [`history::RunHistory`] follows the same entries, live or from the file, and
//! remembers what became of every object.

mod event;
mod file;
mod header;
pub mod history;
mod invalidity;
mod owner;
mod step;

pub use event::*;
pub use file::{Error, JOURNAL_FILE, Writer, read_entries, read_json};
pub use header::{ClockKind, Configuration, Header, RunProvider};
pub use invalidity::{Contradiction, Invalidity};
pub use owner::{MalformedOwner, Owner};
pub use step::{Check, CheckVerb, Reading, Step, StepVerb};
