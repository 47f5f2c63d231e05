//! Reproduces Karpenter bugs on a real control plane, with a fake cloud.

mod cli;
mod commands;
mod output;
mod session;
mod sources;
mod status;

use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

use status::Status;

fn main() -> ExitCode {
    let filter =
        EnvFilter::try_from_env("CHURNLAB_LOG").unwrap_or_else(|_| EnvFilter::new("churnlab=warn"));
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_ansi(console::colors_enabled_stderr())
        .with_writer(std::io::stderr)
        .init();
    cli::Cli::parse().run().unwrap_or_else(|error| Status::report(&error)).into()
}
