//! Turns a dump of a cluster into a scenario. It reads and writes nothing itself.

mod admission;
mod anonymize;
mod autoscalers;
mod aws_classes;
mod change;
mod controller;
mod dump;
mod fixed_nodes;
mod fleet;
mod json;
mod karpenter;
mod kinds;
mod labels;
mod layout;
mod left_out;
mod manifests;
mod notes;
mod object;
mod placeholders;
mod plugins;
mod provider;
mod provider_choice;
mod rebuild;
mod scenario;
mod signs;
mod slim;
mod timestamps;
mod unknowns;
mod variants;
mod volumes;
mod workloads;

use churnlab_catalog::Catalog;

pub use change::abridged;
pub use dump::{Dump, NearestRelease};
pub use karpenter::karpenter_of;
pub use kinds::{KINDS, Kind};

pub const SCENARIO_FILE: &str = "scenario.yaml";

#[derive(Debug, Clone)]
pub struct Options {
    pub name: String,
    /// Gives prices, and the flavors that are not running. None takes the built-in one of the cluster's cloud.
    pub catalog: Option<Catalog>,
    /// What Karpenter is told of flavors that have no NodeClaim. None takes the rule that best fits the claims.
    pub advertise: Option<String>,
    /// Start with the pods on the nodes that they are on.
    pub layout: bool,
}

#[derive(Debug, Clone)]
pub struct Imported {
    /// Relative paths and their text, [`SCENARIO_FILE`] last.
    pub files: Vec<(String, String)>,
    /// What was kept, in one line.
    pub contents: String,
    /// What was assumed or left out.
    pub notes: Vec<String>,
    /// What the input leaves open, and the answer depends on.
    pub unknowns: Vec<String>,
}

/// All of these are mistakes in the input.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Syntax(#[from] churnlab_documents::Error),
    #[error("{file}: {object} has no {field}; is the file cut off?")]
    Incomplete { file: String, object: String, field: &'static str },
    #[error("{file}: {object} has a bad {field}: {problem}")]
    BadValue { file: String, object: String, field: String, problem: String },
    #[error("{file}: {object} holds ${{{name}}}; give it a value with --set {name}=VALUE")]
    Unfilled { file: String, object: String, name: String },
    #[error("cannot set {name}: no object of the input holds ${{{name}}}")]
    UnusedValue { name: String },
    #[error("the rule `{rule}` is that of {owner}'s provider, and the flavors are {seller}'s")]
    ForeignRule { rule: String, owner: &'static str, seller: &'static str },
    #[error("--advertise needs --catalog, as the lab has none for this cluster's cloud")]
    NoCatalog,
    #[error("--provider aws needs {0}")]
    NotAws(&'static str),
    #[error("{file} holds text that is no Kubernetes object; dump with `-o yaml` or `-o json`")]
    NoObject { file: String },
    #[error("the input is empty: it holds no Kubernetes object")]
    Empty,
    #[error(
        "the input holds no NodePool of karpenter.sh/v1; dump `nodepools` too, or add their manifests"
    )]
    NoPool,
    #[error("{file}: NodePool/{name} is {version}, and the lab runs only karpenter.sh/v1")]
    OldPool { file: String, name: String, version: String },
    #[error(
        "no Node or NodeClaim in the input shows a flavor of Karpenter's; dump `nodes,nodeclaims` too, or pass --catalog"
    )]
    NoFlavor,
    #[error("the input makes no valid scenario: {0}")]
    Unusable(churnlab_documents::Error),
    #[error(transparent)]
    Pods(#[from] churnlab_explore::predict::Error),
}
