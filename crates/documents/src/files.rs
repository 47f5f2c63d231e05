//! Where scenarios and the files that they name are read from.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::limits;

pub trait Files {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The paths in a folder, or none if `path` is not one.
    fn list(&self, path: &Path) -> io::Result<Option<Vec<PathBuf>>>;
}

#[derive(Debug, Clone, Copy)]
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        // Opening a pipe or a device could block forever.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        read_within_limit(fs::File::open(path)?, metadata.len(), limits::FILE_BYTES as u64)
    }

    fn list(&self, path: &Path) -> io::Result<Option<Vec<PathBuf>>> {
        let folder = if path.as_os_str().is_empty() { Path::new(".") } else { path };
        if !folder.is_dir() {
            return Ok(None);
        }
        let entries = fs::read_dir(folder)?.map(|entry| Ok(path.join(entry?.file_name())));
        entries.collect::<io::Result<_>>().map(Some)
    }
}

/// `length` lets a file be refused unread. A pipe's is zero.
pub fn read_within_limit(source: impl Read, length: u64, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if length <= limit {
        bytes.try_reserve_exact(length as usize)?;
        source.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if length.max(bytes.len() as u64) > limit {
        let (size, unit) =
            if limit >> 30 > 0 { (limit >> 30, "GiB") } else { (limit >> 20, "MiB") };
        return Err(io::Error::other(format!("it is over the limit of {size} {unit}")));
    }
    Ok(bytes)
}

/// A tree of embedded or generated files, collected from pairs of path and content.
#[derive(Debug, Clone, Default)]
pub struct MemoryFiles(BTreeMap<PathBuf, Vec<u8>>);

impl<P: AsRef<Path>, B: Into<Vec<u8>>> FromIterator<(P, B)> for MemoryFiles {
    fn from_iter<I: IntoIterator<Item = (P, B)>>(files: I) -> Self {
        Self(files.into_iter().map(|(path, bytes)| (normal(path.as_ref()), bytes.into())).collect())
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(&normal(path)).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn list(&self, path: &Path) -> io::Result<Option<Vec<PathBuf>>> {
        let folder = normal(path);
        let children: BTreeSet<_> = self
            .0
            .keys()
            .filter_map(|file| file.strip_prefix(&folder).ok()?.components().next())
            .map(|child| folder.join(child))
            .collect();
        Ok((!children.is_empty()).then(|| children.into_iter().collect()))
    }
}

fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            other @ (Component::Prefix(_)
            | Component::RootDir
            | Component::ParentDir
            | Component::Normal(_)) => normal.push(other),
        }
    }
    normal
}

/// The YAML and JSON files under a folder in order of path, hidden ones aside. None if it is not a folder.
pub fn documents_under(files: &dyn Files, folder: &Path) -> io::Result<Option<Vec<PathBuf>>> {
    walk(files, folder, 0)
}

fn walk(files: &dyn Files, folder: &Path, depth: usize) -> io::Result<Option<Vec<PathBuf>>> {
    let Some(mut children) = files.list(folder)? else { return Ok(None) };
    if depth > limits::FOLDER_DEPTH {
        let limit = limits::FOLDER_DEPTH;
        return Err(io::Error::other(format!("its folders nest past the limit of {limit}")));
    }
    children.retain(|child| {
        child.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
    });
    children.sort();
    let mut found = Vec::new();
    for child in children {
        match walk(files, &child, depth + 1)? {
            Some(nested) => found.extend(nested),
            None if has_extension(&child, &["yaml", "yml", "json"]) => found.push(child),
            None => {}
        }
    }
    Ok(Some(found))
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}
