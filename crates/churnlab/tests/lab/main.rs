//! The churnlab binary on the real components. One program, so that the tests share the cores.

mod authoring;
mod aws;
mod backends;
mod bisect;
mod branching;
mod causes;
mod cli;
mod cloud;
mod cure;
mod docs;
mod fidelity;
mod fields;
mod founding;
mod gate;
mod hunt;
mod isolation;
mod own_provider;
mod pull_requests;
mod releases;
mod results;
mod steps;
mod support;
mod tools;
mod validity;
mod whatif;
mod your_cluster;
