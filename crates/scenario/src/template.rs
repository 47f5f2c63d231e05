//! The file that a new scenario starts from.

use churnlab_documents::{Error, MemoryFiles};

use crate::{Overrides, load_from};

/// The release of the founding scenarios, which a first run has built. A scenario that the lab writes names it, for want of another.
pub const USUAL_KARPENTER: &str = "v1.14.1";

/// A self-contained scenario of this name that shows a bug and its cure.
pub fn starter(name: &str) -> Result<String, Error> {
    let quoted = serde_json::Value::from(name).to_string();
    let text = include_str!("starter.yaml").replacen("latest", USUAL_KARPENTER, 1);
    let text = text.replacen("\"starter\"", &quoted, 1);
    let files = MemoryFiles::from_iter([("new.yaml", text.as_str())]);
    load_from(&files, "new.yaml".as_ref(), &Overrides::default())?;
    Ok(text)
}

/// The release of the AWS provider that an import runs for want of another, and that the tests run.
pub const USUAL_AWS_PROVIDER: &str = "v1.14.4";
