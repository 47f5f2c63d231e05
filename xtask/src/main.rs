//! `cargo xtask ARGS` is `churnlab ARGS` from a checkout, plus the repository's chores.

mod bench;
mod corpus;
mod ec2_catalog;
mod fidelity;
mod lab;
mod nightly;
mod reference;
mod summary;

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::Context;

const CHORES: &str = "\
Chores of the repository, each with its own --help:
  bench        Measure speed and memory
  fidelity     Compare the fast clock with real time
  nightly      Do what the nightly workflow does
  corpus       Write docs/corpus.md from stored results
  reference    Write the schema and the manual's tables
  ec2-catalog  Write the built-in ec2 catalog from public data

Any other command goes to churnlab.
";

fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().skip(1).collect();
    let outcome = match args.first().and_then(|chore| chore.to_str()) {
        Some("bench") => bench::run(&args[1..]),
        Some("fidelity") => fidelity::run(&args[1..]),
        Some("corpus") => corpus::run(&args[1..]),
        Some("ec2-catalog") => ec2_catalog::run(&args[1..]),
        Some("reference") => reference::run(&args[1..]),
        Some("nightly") => nightly::run(&args[1..]),
        None | Some("-h" | "--help" | "help") => {
            println!("{CHORES}");
            forward(&args)
        }
        _ => forward(&args),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(3)
    })
}

/// Becomes churnlab, so that signals and the exit status pass straight through.
fn forward(args: &[OsString]) -> anyhow::Result<ExitCode> {
    // With the checkout, the container back end can build its image.
    Err(Command::new(lab::build()?).args(args).env("CHURNLAB_CHECKOUT", lab::repository()).exec())
        .context("cannot start churnlab")
}
