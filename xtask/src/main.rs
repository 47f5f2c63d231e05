//! `cargo xtask ARGS` is `churnlab ARGS` from a checkout, or one of the repository's chores.

use std::convert::Infallible;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::{env, io};

const CHORES: [(&str, &str); 9] = [
    ("bench", "Measure speed and memory"),
    ("fidelity", "Compare the fast clock with real time"),
    ("planted", "Measure the hunter on bugs that are put into Karpenter"),
    ("cures", "Measure how often `cure` names a true cause"),
    ("nightly", "Do what the nightly workflow does"),
    ("dist", "Write an archive of churnlab and its tools"),
    ("corpus", "Write docs/corpus.md from stored results"),
    ("reference", "Write the schema and the manual's tables"),
    ("ec2-catalog", "Write the built-in ec2 catalog from public data"),
];

fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().skip(1).collect();
    let Err(error) = hand_over(&args);
    eprintln!("error: {error}");
    ExitCode::from(3)
}

/// Becomes the other program, so that signals and the exit status pass straight through.
fn hand_over(args: &[OsString]) -> io::Result<Infallible> {
    let command = args.first().map_or("help".into(), |command| command.to_string_lossy());
    if ["help", "-h", "--help"].contains(&&*command) {
        println!("Chores of the repository, each with its own --help:");
        CHORES.iter().for_each(|(name, purpose)| println!("  {name:<13}{purpose}"));
        println!("\nAny other command goes to churnlab.\n");
    }
    let is_chore = CHORES.iter().any(|(name, _)| *name == command);
    let program = if is_chore { xtask::build("chores")? } else { xtask::churnlab()? };
    // With the checkout, the container back end can build its image.
    let error =
        Command::new(&program).args(args).env("CHURNLAB_CHECKOUT", xtask::repository()).exec();
    Err(io::Error::other(format!("cannot start {}: {error}", program.display())))
}
