//! From a scenario file to its plans.

mod cloud;
mod conditions;
mod faults;
mod kinds;
mod library;
mod manifests;
mod node_classes;
mod nodes;
mod normalise;
mod plan;
mod references;
mod repeat;
mod steps;
mod variants;
mod vars;
mod versions;
mod volumes;

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files::documents_under;
use crate::grammar::{self, ApiVersion, ScenarioKind};
use crate::tree::{At, Node, Source, parse};
use crate::{Disk, Files, Identity, Scenario, limits};
use library::Library;
pub(crate) use vars::escape;

/// What the command line changes in every variant.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    /// Variables by name, with their new values as typed.
    pub set: Vec<(String, String)>,
}

/// Reads a scenario and the files that it names, and checks all that can be checked without a cluster.
pub fn load(path: &Path, overrides: &Overrides) -> Result<Scenario, Error> {
    load_from(&Disk, path, overrides)
}

pub fn load_from(files: &dyn Files, path: &Path, overrides: &Overrides) -> Result<Scenario, Error> {
    let mut library = Library::new(files, path);
    let document = library.scenario()?;
    document.need("kind")?.word::<ScenarioKind>()?;
    document.need("apiVersion")?.word::<ApiVersion>()?;
    document.check(&grammar::SCENARIO)?;
    let mut identity = Identity {
        name: document.need("name")?.name()?,
        summary: document.read("summary", Node::str)?.unwrap_or_default().trim().to_owned(),
        links: document.each("links", Node::text)?,
        hash: String::new(),
    };
    let variants = variants::list(&document)?;
    let names: Vec<_> = variants.iter().map(|variant| variant.name.as_str()).collect();
    let mut plans = Vec::new();
    for variant in &variants {
        let spent = library.values;
        let plan = plan::read(&mut library, variant, &names, overrides);
        plans.push(plan.map_err(|error| match names.len() {
            1 => error,
            _ => error.note(format!("in variant `{}`", variant.name)),
        })?);
        if plans.len() == 1 && (library.values - spent) * names.len() > limits::VALUES {
            return Err(library::too_large(&document.at));
        }
    }
    vars::check_overrides(overrides, &plans, &library.used_variables)?;
    identity.hash = library.hash();
    for plan in &mut plans {
        plan.identity = identity.clone();
    }
    Ok(Scenario { identity, plans, files: library.into_paths() })
}

/// The scenario files under a folder, in order of path. Manifests and catalogs are left out.
pub fn discover(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    discover_in(&Disk, folder)
}

/// A path that is not a folder is returned as it is.
pub fn discover_in(files: &dyn Files, folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let found = documents_under(files, folder).map_err(|error| Error::unreadable(folder, error))?;
    let Some(candidates) = found else { return Ok(vec![folder.to_owned()]) };
    let mut scenarios = Vec::new();
    for path in candidates {
        match files.read(&path) {
            Ok(bytes) if is_scenario(&bytes) => scenarios.push(path),
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                return Err(Error::unreadable(&path, error));
            }
            _ => {}
        }
    }
    Ok(scenarios)
}

/// A broken scenario counts too, so that its error is reported and it is not passed over.
fn is_scenario(bytes: &[u8]) -> bool {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if !text.contains("churnlab/") && !text.contains("Scenario") {
        return false;
    }
    let Ok(documents) = Source::decode("", bytes).and_then(|source| parse(&source)) else {
        return text.contains("churnlab/v") || text.contains("kind: Scenario");
    };
    documents.iter().any(|document| {
        let field = |key| document.get(key).and_then(Node::as_str);
        match field("apiVersion") {
            Some(version) if version.starts_with("churnlab") => field("kind") != Some("Catalog"),
            _ => field("kind") == Some("Scenario") && document.get("metadata").is_none(),
        }
    })
}

/// Fails unless `name` is among the `known` names of its sort.
fn require<S: AsRef<str>>(at: &At, noun: &str, name: &str, known: &[S]) -> Result<()> {
    if known.iter().any(|known| known.as_ref() == name) {
        return Ok(());
    }
    Err(at.error(format!("there is no {noun} `{name}`")).suggest(name, known))
}
