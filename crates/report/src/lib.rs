//! Draws churnlab results for the terminal, the browser and CI.

mod folder;
mod remarks;
mod table;
pub mod terminal;
mod text;

pub use folder::{Error, RunFolder, publish};
