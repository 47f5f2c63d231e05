//! Finds by experiment what ends a symptom. It plans the runs and judges them, and a [`Lab`] carries them out.

mod answer;
mod clues;
mod confirm;
mod inquiry;
mod judge;
pub mod search;
mod text;

pub use answer::{Answer, Entry};
pub use clues::clues;
pub use inquiry::{BASELINE, Inquiry, Lab};
