//! Finds the settings that suit a load, and the least that it could cost. It plans the runs and judges them, and a [`Lab`] carries them out.

mod answer;
mod bound;
mod choice;
mod copy;
mod demand;
mod keep;
mod knobs;
mod measured;
mod plot;
mod search;
mod seeds;
mod subject;
mod text;
mod trial;

pub use answer::{Answer, Pick, Role};
pub use choice::{Allowance, opening};
pub use keep::Kept;
pub use measured::{Figures, Measured, Round, Verdict};
pub use plot::Plot;
pub use search::{Lab, search};
pub use subject::{Subject, Terms};
pub use trial::{Trial, skip_to_the_load};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Unreadable(#[from] churnlab_explore::predict::Error),
    #[error(
        "{origin}: this step changes {what} within the load, and `tune` needs that to hold still"
    )]
    NotSteady { origin: String, what: &'static str },
    #[error("there is no NodePool whose size follows the load, and so nothing to tune")]
    NoPool,
    #[error("the solver failed")]
    Solver(#[from] microlp::Error),
}
