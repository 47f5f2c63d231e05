//! Reproduces Karpenter bugs on a real control plane, with a fake cloud.

mod cli;
mod commands;
mod manual;
mod output;
mod own_provider;
mod session;
mod sources;
mod status;
mod trials;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use status::Status;

fn main() -> ExitCode {
    let asked = std::env::var("CHURNLAB_LOG").ok().and_then(|filter| filter.parse().ok());
    let filter = asked.unwrap_or_else(|| Targets::new().with_target("churnlab", LevelFilter::WARN));
    let lines = tracing_subscriber::fmt::layer()
        .with_ansi(console::colors_enabled_stderr())
        .with_writer(std::io::stderr);
    tracing_subscriber::registry().with(lines).with(filter).init();
    // git would take the usual statuses of a usage error and a panic for the symptom, and blame a commit.
    let is_git_bisect = std::env::args_os().any(|arg| arg == "--git-bisect");
    let broken = if is_git_bisect { Status::BisectAbort } else { Status::LabFailed };
    match cli::Cli::try_parse() {
        Ok(cli) => {
            let run = || cli.run().unwrap_or_else(|error| Status::report(&error));
            catch_unwind(AssertUnwindSafe(run)).unwrap_or(broken).into()
        }
        Err(error) if error.use_stderr() && is_git_bisect => {
            let _ = error.print();
            broken.into()
        }
        Err(error) => error.exit(),
    }
}
