//! Draws churnlab results for the terminal, the browser and CI, and works with stored ones.

mod answer;
pub mod baseline;
mod claims_csv;
mod comparison;
mod cures;
mod difference;
mod figures;
mod folder;
mod grid;
mod html;
mod junit;
pub mod markdown;
mod merge;
pub mod remarks;
mod stays;
pub mod store;
mod table;
pub mod terminal;
pub mod timeline;
mod whatif;

pub use comparison::Comparison;
pub use folder::{Error, RunFolder, publish, write};
pub use merge::{MergeError, merge};
