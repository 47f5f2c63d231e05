//! The file that a new scenario starts from.

use crate::error::Error;
use crate::{MemoryFiles, Overrides, load_from};

/// A self-contained scenario of this name that shows a bug and its cure.
pub fn starter(name: &str) -> Result<String, Error> {
    let quoted = serde_json::Value::from(name).to_string();
    let text = include_str!("starter.yaml").replacen("\"starter\"", &quoted, 1);
    let files = MemoryFiles::from_iter([("new.yaml", text.as_str())]);
    load_from(&files, "new.yaml".as_ref(), &Overrides::default())?;
    Ok(text)
}
