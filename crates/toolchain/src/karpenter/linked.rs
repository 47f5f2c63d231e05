//! The lab's own provider, which is linked with Karpenter's core.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use include_dir::{Dir, File, include_dir};

use crate::job::{self, Job};
use crate::{Error, go};

static PROVIDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/go/provider");

fn files() -> impl Iterator<Item = (&'static OsStr, &'static File<'static>)> {
    let named = PROVIDER.files().filter_map(|file| Some((file.path().file_name()?, file)));
    named.filter(|(name, _)| go::is_program_source(name))
}

pub(super) fn fingerprint() -> String {
    go::recipe(files().flat_map(|(name, file)| [name.as_bytes(), file.contents()]))
}

pub(super) fn write_main(job: &Job) -> Result<(), Error> {
    files().try_for_each(|(name, file)| job::write(&job.work().join(name), file.contents()))
}
