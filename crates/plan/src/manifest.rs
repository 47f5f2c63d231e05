//! An object of a scenario, and a reference to one.

use serde_json::Value;

/// An object as the API server will get it.
#[derive(Debug, Clone, PartialEq)]
pub struct Manifest {
    pub object: Value,
    /// File and line, for errors.
    pub origin: String,
}

/// Written `Kind/name` or `Kind/namespace/name`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectRef {
    pub kind: String,
    /// None means any namespace.
    pub namespace: Option<String>,
    pub name: String,
}
