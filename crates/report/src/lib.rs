//! Draws churnlab results for the terminal, the browser and CI, and works with stored ones.

mod answer;
pub mod baseline;
mod claims_csv;
mod comparison;
mod cures;
mod difference;
mod export;
mod figures;
mod folder;
mod grid;
mod html;
mod junit;
mod markdown;
mod merge;
mod remarks;
mod secret;
mod stays;
pub mod store;
mod table;
pub mod terminal;
pub mod timeline;
mod whatif;

pub use comparison::Comparison;
pub use export::{ExportError, export, export_judged, exposed_variables};
pub use folder::{Error, RunFolder, publish};
pub use merge::{MergeError, merge};
