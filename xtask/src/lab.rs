//! The churnlab binary of this checkout.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::Value;

pub(crate) fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the repository")
}

/// Optimised, since the lab's own work holds up the clock. `CHURNLAB_BIN` names a binary to use instead.
pub(crate) fn build() -> anyhow::Result<PathBuf> {
    if let Some(binary) = env::var_os("CHURNLAB_BIN") {
        return Ok(binary.into());
    }
    let cargo = env::var_os("CARGO").unwrap_or_else(|| "cargo".into());
    let args = [
        "build",
        "--release",
        "--locked",
        "--package",
        "churnlab",
        "--message-format=json-render-diagnostics",
    ];
    let messages =
        duct::cmd(cargo, args).dir(repository()).read().context("cannot build churnlab")?;
    let executable =
        |line| Some(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?.into());
    messages.lines().rev().find_map(executable).context("cargo built no churnlab binary")
}
