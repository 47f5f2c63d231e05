//! A local checkout, read once. The build uses a copy, so it matches the hash whatever is saved meanwhile.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::codebase::Codebase;
use super::era::Era;
use crate::cache::fingerprint;
use crate::error::{Error, IoContext};
use crate::go_mod::{GoMod, Replacement};
use crate::job;
use crate::manifest::files_under;

/// The copy's folder, which is also how the compiler's messages will name it.
const COPY: &str = "karpenter";

pub(super) struct Checkout {
    root: PathBuf,
    /// By their paths in the work folder: the checkout, and each folder that its go.mod substitutes for a module.
    files: BTreeMap<PathBuf, Vec<u8>>,
    replacements: Vec<Replacement>,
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

        let mut files = BTreeMap::from_iter(snapshot(&root, COPY)?);
        let mut replacements = go_mod.replacements;
        for (index, replacement) in replacements.iter_mut().enumerate() {
            if let Some(folder) = replacement.folder() {
                let copy = format!("replacement-{index}");
                files.extend(snapshot(&root.join(folder), &copy)?);
                replacement.new = format!("./{copy}");
            }
        }
        replacements.push(Replacement { old: module.to_owned(), new: format!("./{COPY}") });
        Ok(Self { root, files, replacements })
    }

    /// The folder's name and a hash of its content, safe in file names and linker flags.
    pub(super) fn version(&self) -> String {
        let name = self.root.file_name().unwrap_or_default().to_string_lossy();
        let safe = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' };
        let name: String = name.chars().take(40).map(safe).collect();
        let content =
            self.files.iter().flat_map(|(path, content)| [path.as_os_str().as_bytes(), content]);
        format!("{name}@{}", fingerprint(content))
    }

    pub(super) fn era(&self) -> Result<Era, Error> {
        let text = |name: &str| {
            self.files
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
        for (path, content) in &self.files {
            job::write(&work.join(path), content)?;
        }
        Ok((work.join(COPY), self.replacements.clone()))
    }
}

/// The files of a module that can end up in a program, with their paths under `copy`.
fn snapshot(root: &Path, copy: &str) -> Result<Vec<(PathBuf, Vec<u8>)>, Error> {
    let names = files_under(root, &|name| {
        let file_name = name.file_name().unwrap_or_default().as_bytes();
        let ignored = file_name.starts_with(b".")
            || file_name.ends_with(b"_test.go")
            || name == Path::new("vendor");
        !ignored
    })?;
    let mut files = Vec::new();
    for name in names.iter().filter(|name| is_build_input(name)) {
        let path = root.join(name);
        files.push((Path::new(copy).join(name), fs::read(&path).cannot("read", &path)?));
    }
    Ok(files)
}

/// Source, or data that source may embed. Scenarios and results kept in the checkout must not cause a rebuild.
fn is_build_input(name: &Path) -> bool {
    match name.extension().and_then(|extension| extension.to_str()) {
        Some("go" | "s" | "mod" | "sum") => true,
        Some("md") => false,
        _ => ["pkg", "kwok", "internal"].iter().any(|folder| name.starts_with(folder)),
    }
}
