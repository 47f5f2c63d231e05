//! Builds the programs of this checkout.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the repository")
}

/// Cargo in the repository, as if from a shell. It would rebuild `ring` for the variables that `cargo run` leaves behind.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&name);
        }
    }
    cargo.current_dir(repository());
    cargo
}

/// Builds one binary just as `cargo test --workspace` would, so that the two share all their work.
pub fn build(name: &str) -> io::Result<PathBuf> {
    build_with(&["--workspace"], "debug", name)
}

/// `CHURNLAB_BIN` names a binary to use instead of this checkout's.
pub fn churnlab() -> io::Result<PathBuf> {
    chosen_binary().map_or_else(|| build("churnlab"), Ok)
}

/// As `cargo install` would build it.
pub fn optimised_churnlab() -> io::Result<PathBuf> {
    let flags = ["--release", "--package", "churnlab"];
    chosen_binary().map_or_else(|| build_with(&flags, "release", "churnlab"), Ok)
}

fn chosen_binary() -> Option<PathBuf> {
    env::var_os("CHURNLAB_BIN").map(PathBuf::from)
}

fn build_with(flags: &[&str], profile_folder: &str, name: &str) -> io::Result<PathBuf> {
    let mut own_folder = env::current_exe()?;
    own_folder.pop();
    if cargo().args(["build", "--locked", "--bin", name]).args(flags).status()?.success() {
        Ok(own_folder.with_file_name(profile_folder).join(name))
    } else {
        Err(io::Error::other(format!("cannot build {name}")))
    }
}
