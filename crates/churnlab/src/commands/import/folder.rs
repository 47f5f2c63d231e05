//! Writes an import's files aside first, so that a failure leaves no half-written folder.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::Context;

use crate::status::refuse;

pub(super) fn check_free<'a>(
    out: &Path,
    names: impl IntoIterator<Item = &'a str>,
    force: bool,
) -> anyhow::Result<()> {
    if out.exists() && !out.is_dir() {
        refuse!("{} is not a folder", out.display());
    }
    for path in names.into_iter().map(|name| out.join(name)) {
        if path.is_dir() || path.parent().is_some_and(Path::is_file) {
            refuse!("something else is in the way of {}", path.display());
        }
        if !force && path.symlink_metadata().is_ok() {
            refuse!("{} already exists; add --force to overwrite it", path.display());
        }
    }
    Ok(())
}

pub(super) fn write(out: &Path, files: &[(String, String)], force: bool) -> anyhow::Result<()> {
    check_free(out, files.iter().map(|(name, _)| name.as_str()), force)?;
    let failure = || format!("cannot write {}", out.display());
    match stage_and_move(out, files) {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::PermissionDenied
                    | ErrorKind::NotADirectory
                    | ErrorKind::ReadOnlyFilesystem
            ) =>
        {
            refuse!("{}: {error}", failure())
        }
        outcome => outcome.with_context(failure),
    }
}

fn stage_and_move(out: &Path, files: &[(String, String)]) -> io::Result<()> {
    let out = std::path::absolute(out)?;
    let make_parent = |path: &Path| path.parent().map_or(Ok(()), fs::create_dir_all);
    // On the same file system, so that a move cannot run out of space.
    let nearest = out.ancestors().find(|folder| folder.is_dir()).unwrap_or(&out);
    let aside = tempfile::Builder::new().prefix(".churnlab-import-").tempdir_in(nearest)?;
    let staged = aside.path().join("files");
    for (name, text) in files {
        make_parent(&staged.join(name))?;
        fs::write(staged.join(name), text)?;
    }
    if !out.exists() {
        make_parent(&out)?;
        return fs::rename(staged, out);
    }
    files.iter().try_for_each(|(name, _)| {
        make_parent(&out.join(name))?;
        fs::rename(staged.join(name), out.join(name))
    })
}
