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
    match cli::Cli::try_parse() {
        Ok(cli) => cli.run().unwrap_or_else(|error| Status::report(&error)).into(),
        // git would take the usual status for the symptom, and blame a commit.
        Err(error)
            if error.use_stderr() && std::env::args_os().any(|arg| arg == "--git-bisect") =>
        {
            let _ = error.print();
            Status::BisectAbort.into()
        }
        Err(error) => error.exit(),
    }
}
