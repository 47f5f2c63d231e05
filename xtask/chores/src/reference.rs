//! `cargo xtask reference`: rewrites the schema and the manual's tables from the language's definition.

use std::ffi::OsString;
use std::fs;
use std::process::ExitCode;

use anyhow::Context;
use churnlab_scenario::{json_schema, with_reference_tables};

const USAGE: &str = "Usage: cargo xtask reference\n\nRewrites docs/scenario.schema.json, docs/commands.md, and the tables of keys, steps, faults, metrics and findings.";

pub(crate) fn run(args: &[OsString]) -> anyhow::Result<ExitCode> {
    if let Some(arg) = args.first() {
        println!("{USAGE}");
        return Ok(ExitCode::from(if arg == "-h" || arg == "--help" { 0 } else { 2 }));
    }
    let docs = xtask::repository().join("docs");
    let write = |name, text| {
        fs::write(docs.join(name), text).with_context(|| format!("cannot write {name}"))
    };
    write("scenario.schema.json", format!("{:#}\n", json_schema()))?;
    write("commands.md", duct::cmd!(xtask::churnlab()?, "manual").read()? + "\n")?;
    for name in ["scenarios.md", "catalogs.md", "metrics.md"] {
        let page =
            fs::read_to_string(docs.join(name)).with_context(|| format!("cannot read {name}"))?;
        write(name, with_reference_tables(&page))?;
    }
    Ok(ExitCode::SUCCESS)
}
