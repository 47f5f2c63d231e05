//! From a scenario file to its plans.

mod amended;
mod aws_cloud;
mod choosable;
mod class_drift;
mod class_flavors;
mod class_history;
mod closed_account;
mod cloud;
mod cloud_changes;
mod conditions;
mod countable;
mod discover;

mod edits;
mod faults;
mod fingerprint;
mod flavors;
mod kinds;
mod left_out;
mod library;
mod load;
mod load_state;
mod manifests;
mod node_classes;
mod nodes;
mod normalise;
mod own_classes;
mod plan;
mod pods;
mod reader;
mod references;
mod sections;
mod steps;
mod twins;
mod variants;
mod vars;
mod versions;
mod volumes;
mod whatif;

use std::path::Path;

use churnlab_catalog::keys::ApiVersion;
use churnlab_documents::tree::Node;
use churnlab_documents::{Error, Files, limits};
use churnlab_plan::{CustomProvider, Identity, Plan, Scenario};
use indexmap::IndexSet;

use crate::grammar::ScenarioKind;
pub use amended::{Amendable, Amended};
pub use discover::discover_in;
use fingerprint::Fingerprint;
use library::Library;
pub(crate) use sections::SCENARIO;
pub(crate) use steps::VERBS;
pub use whatif::load_whatif;

/// What the command line changes in every variant.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    /// Variables by name, with their new values as typed.
    pub set: Vec<(String, String)>,
    /// The provider that `--provider` names, on which every variant then runs.
    pub provider: Option<&'static CustomProvider>,
    /// Multiplies the recordings, or without any, the `load`.
    pub scale_load: Option<f64>,
}

/// Reads a scenario and the files that it names, and checks all that can be checked without a cluster.
pub fn load_from(files: &dyn Files, path: &Path, overrides: &Overrides) -> Result<Scenario, Error> {
    let mut library = Library::new(files, path);
    library.author = overrides.provider;
    let (document, identity) = open(&mut library)?;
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
    finish(library, identity, plans, overrides)
}

/// The scenario's document, and its identity but for the hash.
fn open(library: &mut Library<'_>) -> Result<(Node, Identity), Error> {
    let document = library.scenario()?;
    document.need("kind")?.word::<ScenarioKind>()?;
    document.need("apiVersion")?.word::<ApiVersion>()?;
    document.check(&SCENARIO)?;
    let identity = Identity {
        name: document.need("name")?.name()?,
        summary: document.read("summary", Node::str)?.unwrap_or_default().trim().to_owned(),
        links: document.each("links", Node::text)?,
        hash: String::new(),
    };
    Ok((document, identity))
}

fn finish(
    mut library: Library<'_>,
    mut identity: Identity,
    mut plans: Vec<Plan>,
    overrides: &Overrides,
) -> Result<Scenario, Error> {
    vars::check_overrides(overrides, &plans, &library.used_variables)?;
    countable::check(&library.counted, &plans)?;
    library.metrics.check()?;
    if overrides.scale_load.is_some() && !library.has_load {
        let error = Error::new("--scale-load has nothing to multiply", None);
        return Err(error.help("give the scenario a `load`, or replay a recording"));
    }
    identity.hash = library.hash(overrides);
    if crate::secrecy::drop_secrets(&mut plans) || library.had_secrets {
        identity.hash = rehash(&mut plans);
    }
    let mixed = cloud::mixed_currencies(plans.iter().map(|plan| &plan.cloud.currency));
    for plan in &mut plans {
        plan.identity = identity.clone();
        plan.notices.extend(mixed.iter().map(|notice| format!("across the variants, {notice}")));
    }
    Ok(Scenario { identity, plans, files: library.into_paths() })
}

/// A guess at a secret could be checked against a hash of the files, so these hashes cover only what is left.
fn rehash(plans: &mut [Plan]) -> String {
    let (mut fingerprint, mut changes) = (Fingerprint::default(), IndexSet::new());
    for plan in plans {
        fingerprint.add(plan.expand());
        if plan.change != plan.variant && plan.change != Fingerprint::default().hex() {
            plan.change = changes.insert_full(plan.change.clone()).0.to_string();
        }
    }
    fingerprint.hex()
}
