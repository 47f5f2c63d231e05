//! The AWS provider's controller: its own main package, with files that close its ports and spare it needless work.

use std::fs;
use std::path::Path;

use semver::Version;

use super::codebase::Codebase;
use crate::error::{Error, IoContext};
use crate::go;
use crate::go_mod::Replacement;
use crate::job::{self, Job};
use crate::manifest::files_under;

pub(super) const PORTS: &str = include_str!("../../go/provider/ports.go");
const THRIFT: &str = include_str!("../../go/provider/thrift.go");

/// A release is built on the next patch of its core, if its own cannot be had everywhere.
pub(super) struct OtherCore {
    released_with: &'static str,
    built_with: &'static str,
}

impl OtherCore {
    pub(super) fn of(codebase: Codebase, release: &Version) -> Option<Self> {
        let needs_it = matches!((release.major, release.minor, release.patch), (1, 15, 1..=3));
        (codebase == Codebase::Aws && needs_it)
            .then_some(Self { released_with: "v1.15.1", built_with: "v1.15.2" })
    }

    pub(super) fn replacement(self) -> Replacement {
        let core = Codebase::Core.module();
        Replacement { old: core.to_owned(), new: format!("{core} {}", self.built_with) }
    }

    pub(super) fn caveat(self) -> String {
        let Self { released_with, built_with } = self;
        format!(
            "This release of the AWS provider came with core {released_with}, and runs here with core {built_with}."
        )
    }
}

pub(super) fn fingerprint() -> String {
    go::recipe([PORTS.as_bytes(), THRIFT.as_bytes()])
}

pub(super) fn write_main(job: &Job, source: &Path) -> Result<(), Error> {
    let main = source.join("cmd/controller");
    for name in files_under(&main, &|name| go::is_program_source(name.as_os_str()))? {
        let path = main.join(&name);
        job::write(&job.work().join(name), fs::read(&path).cannot("read", &path)?)?;
    }
    job::write(&job.work().join("churnlab_thrift.go"), THRIFT)?;
    job::write(&job.work().join("churnlab_ports.go"), PORTS)
}
