//! Tells the scenarios in a folder from its other files.

use std::path::{Path, PathBuf};

use churnlab_documents::tree::{Node, Source, parse};
use churnlab_documents::{Error, Files, documents_under};

/// The files that show a folder to be a stored run, or a bundle.
const MARKS_OF_COPIES: [&str; 2] = ["batch.json", "sources.txt"];

/// The scenario files under a folder, in order of path. Manifests, catalogs, stored runs and bundles are left out.
/// A path that is not a folder is returned as it is.
pub fn discover_in(files: &dyn Files, folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let found = documents_under(files, folder).map_err(|error| Error::unreadable(folder, error))?;
    let Some(candidates) = found else { return Ok(vec![folder.to_owned()]) };
    let mut scenarios = Vec::new();
    // Unless it is the very folder that was named.
    let is_copy = |path: &PathBuf| {
        path.parent() != Some(folder)
            && path.ends_with("scenario.yaml")
            && MARKS_OF_COPIES.iter().any(|mark| files.read(&path.with_file_name(mark)).is_ok())
    };
    for path in candidates.into_iter().filter(|path| !is_copy(path)) {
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
