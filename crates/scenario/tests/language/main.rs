//! The scenario language, through the crate's public interface.

mod aws_provider;
mod catalogs;
mod choosable;
mod countable;
mod diagnostics;
mod ec2;
mod expansion;
mod files;
mod fuzz;
mod limits;
mod load;
mod matching;
mod node_classes;
mod plans;
mod prices;
mod properties;
mod quantities;
mod replay;
mod requests;
mod saving;
mod schema;
mod secrets;
mod spot_prices;
mod twins;
mod whatif;

use std::path::{Path, PathBuf};

use churnlab_documents::{Error, MemoryFiles};
use churnlab_plan::{Plan, Scenario};
use churnlab_scenario::{Overrides, load_from};

const HEAD: &str = "apiVersion: churnlab/v1\nkind: Scenario\nname: test\n";
const CLOUD: &str = "cloud: {catalog: ovh, flavors: [c3-4, b3-8]}\n";
const EVERYTHING: &str = include_str!("everything.yaml");
const APP: &str = include_str!("app.yaml");

/// Loads `test.yaml`, which has `app.yaml` beside it.
fn load_bytes(bytes: &[u8], set: &[(&str, &str)]) -> Result<Scenario, Error> {
    let files = MemoryFiles::from_iter([("test.yaml", bytes), ("app.yaml", APP.as_bytes())]);
    let set = set.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    load_from(&files, Path::new("test.yaml"), &Overrides { set, ..Overrides::default() })
}

/// Puts a head, and a cloud unless it has one, before the text.
fn load_body(body: &str) -> Result<Scenario, Error> {
    let cloud = if body.starts_with("cloud:") { "" } else { CLOUD };
    load_bytes(format!("{HEAD}{cloud}{body}").as_bytes(), &[])
}

#[track_caller]
fn loaded(result: Result<Scenario, Error>) -> Scenario {
    result.unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn plan(body: &str) -> Plan {
    loaded(load_body(body)).plans.remove(0)
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}
