//! The repository's chores. `cargo xtask` builds this program and hands them to it.

mod bench;
mod corpus;
mod cures;
mod dist;
mod ec2_catalog;
mod fidelity;
mod nightly;
mod planted;
mod reference;
mod summary;

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::anyhow;

fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().skip(1).collect();
    let outcome = match args.first().and_then(|chore| chore.to_str()) {
        Some("bench") => bench::run(&args[1..]),
        Some("fidelity") => fidelity::run(&args[1..]),
        Some("corpus") => corpus::run(&args[1..]),
        Some("cures") => cures::run(&args[1..]),
        Some("dist") => dist::run(&args[1..]),
        Some("ec2-catalog") => ec2_catalog::run(&args[1..]),
        Some("reference") => reference::run(&args[1..]),
        Some("planted") => planted::run(&args[1..]),
        Some("nightly") => nightly::run(&args[1..]),
        _ => Err(anyhow!("there is no such chore; `cargo xtask --help` lists them")),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(3)
    })
}
