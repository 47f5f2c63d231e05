//! Predicts where a scenario loops, and plans the runs of sweeps and shrinks. It starts no cluster itself.

mod basics;
pub mod bisect;
mod details;
pub mod ghost;
pub mod hunt;
pub mod levers;
mod parts;
pub mod predict;
pub mod shrink;
pub mod sweep;
