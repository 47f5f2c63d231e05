//! A local Go module, read once. The build uses a copy, so it matches the hash whatever is saved meanwhile.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::embeds;
use crate::cache::fingerprint;
use crate::error::{Error, IoContext};
use crate::go_mod::Replacement;
use crate::job;
use crate::manifest::files_under;

pub(super) struct Snapshot {
    /// By their paths in the work folder: the module, and each folder that its go.mod substitutes for another.
    pub(super) files: BTreeMap<PathBuf, Vec<u8>>,
    /// They name the copies.
    pub(super) replacements: Vec<Replacement>,
}

impl Snapshot {
    /// `copy` is the module's place in the work folder, which is also how the compiler's messages will name it.
    pub(super) fn take(
        root: &Path,
        copy: &str,
        mut replacements: Vec<Replacement>,
    ) -> Result<Self, Error> {
        let mut files = BTreeMap::from_iter(build_inputs(root, copy)?);
        for (index, replacement) in replacements.iter_mut().enumerate() {
            if let Some(folder) = replacement.folder() {
                let copy = format!("replacement-{index}");
                files.extend(build_inputs(&root.join(folder), &copy)?);
                replacement.new = format!("./{copy}");
            }
        }
        Ok(Self { files, replacements })
    }

    /// The folder's name and a hash of the content, safe in file names and linker flags.
    pub(super) fn version(&self, folder: &Path) -> String {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let safe = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' };
        let name: String = name.chars().take(40).map(safe).collect();
        let content =
            self.files.iter().flat_map(|(path, content)| [path.as_os_str().as_bytes(), content]);
        format!("{name}@{}", fingerprint(content))
    }

    pub(super) fn copy_into(&self, work: &Path) -> Result<(), Error> {
        self.files.iter().try_for_each(|(path, content)| job::write(&work.join(path), content))
    }
}

/// The files of a module that can end up in a program, with their paths under `copy`.
fn build_inputs(root: &Path, copy: &str) -> Result<Vec<(PathBuf, Vec<u8>)>, Error> {
    let names = files_under(root, &|name| {
        let file_name = name.file_name().unwrap_or_default().as_bytes();
        let ignored = file_name.starts_with(b".")
            || file_name.ends_with(b"_test.go")
            || name == Path::new("vendor");
        !ignored
    })?;
    let read = |name: &PathBuf| {
        let path = root.join(name);
        Ok((Path::new(copy).join(name), fs::read(&path).cannot("read", &path)?))
    };
    let (inputs, others): (Vec<_>, Vec<_>) = names.iter().partition(|name| is_build_input(name));
    let mut files = inputs.into_iter().map(read).collect::<Result<Vec<_>, Error>>()?;
    let patterns = files.iter().flat_map(|(path, content)| {
        embeds::patterns(path, str::from_utf8(content).unwrap_or_default())
    });
    let patterns = Vec::from_iter(patterns);
    for name in others {
        if patterns.iter().any(|it| embeds::may_match(it, &Path::new(copy).join(name))) {
            files.push(read(name)?);
        }
    }
    Ok(files)
}

/// Source, or data among the packages. Scenarios and results kept in the module must not cause a rebuild.
fn is_build_input(name: &Path) -> bool {
    match name.extension().and_then(|extension| extension.to_str()) {
        Some("go" | "s" | "mod" | "sum") => true,
        Some("md") => false,
        _ => ["pkg", "kwok", "internal"].iter().any(|folder| name.starts_with(folder)),
    }
}
