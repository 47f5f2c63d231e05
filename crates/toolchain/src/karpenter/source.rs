use std::fmt;
use std::path::{Path, PathBuf};

use semver::Version;

use super::codebase::Codebase;
use super::era::Era;
use crate::Error;

/// Which Karpenter to run. Parsing accepts a folder, so it is for the command line; files get [`Self::release`].
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum KarpenterSource {
    Release(Version),
    Checkout(PathBuf),
}

impl KarpenterSource {
    /// Reads `v1.14.1`, `1.14.1`, `latest`, or `v1.14` for its newest known patch. Never a folder.
    pub fn release(codebase: Codebase, text: &str) -> Result<Self, Error> {
        let number = text.strip_prefix('v').unwrap_or(text);
        let version = if text == "latest" {
            codebase.latest()
        } else if let Ok(first) = Version::parse(&format!("{number}.0"))
            && first.pre.is_empty()
            && first.build.is_empty()
        {
            let same_minor =
                |known: &Version| (known.major, known.minor) == (first.major, first.minor);
            codebase.releases().into_iter().rfind(same_minor).unwrap_or(first)
        } else {
            Version::parse(number).map_err(|_| Error::NotARelease { text: text.to_owned() })?
        };
        Era::of_release(&version)?;
        Ok(Self::Release(version))
    }

    /// A release wins over a folder of the same name, which `./v1.14.1` reaches.
    pub fn parse(codebase: Codebase, text: &str) -> Result<Self, Error> {
        match Self::release(codebase, text) {
            Err(Error::NotARelease { .. }) if Path::new(text).is_dir() => {
                Ok(Self::Checkout(text.into()))
            }
            Err(Error::NotARelease { text }) => Err(Error::NotASource { text }),
            result => result,
        }
    }
}

impl fmt::Display for KarpenterSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Release(version) => write!(f, "v{version}"),
            Self::Checkout(path) => path.display().fmt(f),
        }
    }
}
