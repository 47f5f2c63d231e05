//! A local checkout of Karpenter or of the AWS provider.

use std::path::{Path, PathBuf};

use super::codebase::Codebase;
use super::era::Era;
use super::snapshot::Snapshot;
use crate::error::Error;
use crate::go_mod::{GoMod, Replacement};

const COPY: &str = "karpenter";

pub(super) struct Checkout {
    root: PathBuf,
    snapshot: Snapshot,
}

impl Checkout {
    pub(super) fn read(codebase: Codebase, path: &Path) -> Result<Self, Error> {
        let (path, module) = (path.to_owned(), codebase.module());
        let refuse = |reason: String| match codebase {
            Codebase::Core => Error::NotACheckout { path: path.clone(), reason },
            Codebase::Aws => Error::NotAnAwsCheckout { path: path.clone(), reason },
        };
        let root = path.canonicalize().map_err(|error| refuse(error.to_string()))?;
        if !root.join("go.mod").is_file() {
            return Err(refuse("it has no go.mod".to_owned()));
        }
        let go_mod = GoMod::read(&root)?;
        if go_mod.module != module {
            return Err(refuse(format!("its module is {}", go_mod.module)));
        }

        let mut snapshot = Snapshot::take(&root, COPY, go_mod.replacements)?;
        snapshot
            .replacements
            .push(Replacement { old: module.to_owned(), new: format!("./{COPY}") });
        Ok(Self { root, snapshot })
    }

    pub(super) fn version(&self) -> String {
        self.snapshot.version(&self.root)
    }

    pub(super) fn era(&self) -> Result<Era, Error> {
        let text = |name: &str| {
            self.snapshot
                .files
                .get(&Path::new(COPY).join(name))
                .map(|content| String::from_utf8_lossy(content))
                .ok_or_else(|| Error::NotACheckout {
                    path: self.root.clone(),
                    reason: format!("it has no {name}"),
                })
        };
        Era::of_source(
            &text(Era::CONTROLLERS_FILE)?,
            &text(Era::TYPES_FILE)?,
            &text(Era::CLUSTER_FILE)?,
        )
        .ok_or_else(|| Error::TooOld { version: format!("in {}", self.root.display()) })
    }

    /// Gives the copy's folder, and the `replace` lines for a module in `work` that depends on it.
    pub(super) fn copy_into(&self, work: &Path) -> Result<(PathBuf, Vec<Replacement>), Error> {
        self.snapshot.copy_into(work)?;
        Ok((work.join(COPY), self.snapshot.replacements.clone()))
    }
}
