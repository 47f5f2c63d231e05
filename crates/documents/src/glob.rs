//! Picks names by a glob.

use globset::{Glob, GlobSet};

use crate::error::{Error, Result};

/// The positions of the names that a name or glob matches, of which there must be one.
pub fn positions(
    pattern: &str,
    noun: &str,
    names: &[&str],
    error: impl Fn(String) -> Error,
) -> Result<Vec<usize>> {
    if let Some(exact) = names.iter().position(|name| *name == pattern) {
        return Ok(vec![exact]);
    }
    if pattern.len() > 256 {
        return Err(error("a glob has at most 256 characters".to_owned()));
    }
    let matcher = Glob::new(pattern)
        .and_then(|glob| GlobSet::new([glob]))
        .map_err(|cause| error(cause.to_string()))?;
    let found: Vec<_> = (0..names.len()).filter(|index| matcher.is_match(names[*index])).collect();
    if found.is_empty() {
        return Err(error(format!("no {noun} matches `{pattern}`")).suggest(pattern, names));
    }
    Ok(found)
}
