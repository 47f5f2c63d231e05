//! The folder of an author's own provider: a main package somewhere in a Go module, and its CRDs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::snapshot::Snapshot;
use crate::error::Error;
use crate::go::is_program_source;
use crate::go_mod::{GoMod, Replacement};

/// The module of the cloud's client, which the lab supplies.
const CLIENT: &str = "churnlab/cloud";
const CLIENT_COPY: &str = "churnlab_cloud";
const CLIENT_FILES: [(&str, &str); 2] = [
    ("go.mod", include_str!("../../go/cloud/go.mod")),
    ("cloud.go", include_str!("../../go/cloud/cloud.go")),
];

pub struct ProviderFolder {
    /// As the user gave it.
    pub(super) given: PathBuf,
    root: PathBuf,
    /// From the module's root.
    pub(super) package: PathBuf,
    /// With the module's root at the top of the work folder.
    pub(super) snapshot: Snapshot,
}

impl ProviderFolder {
    pub fn read(given: &Path) -> Result<Self, Error> {
        let refuse = |reason: String| Error::NotAProvider { path: given.to_owned(), reason };
        let folder = given.canonicalize().ok().filter(|it| it.is_dir());
        let folder = folder.ok_or_else(|| refuse("there is no such folder".to_owned()))?;
        let root = folder.ancestors().find(|it| it.join("go.mod").is_file());
        let root = root.ok_or_else(|| refuse("there is no go.mod in it or above it".to_owned()))?;
        let snapshot = with_client(root).map_err(|error| {
            let cause = std::error::Error::source(&error).map(|cause| format!(": {cause}"));
            refuse(format!("{error}{}", cause.unwrap_or_default()))
        })?;
        let package = folder.strip_prefix(root).unwrap_or(&folder).to_owned();
        let programs = main_packages(&snapshot);
        if !programs.contains(package.as_path()) {
            let below = programs.iter().filter_map(|it| it.strip_prefix(&package).ok());
            let below = Vec::from_iter(below.map(|it| given.join(it).display().to_string()));
            let hint = match below.is_empty() {
                true => String::new(),
                false => format!("; did you mean {}?", below.join(" or ")),
            };
            return Err(refuse(format!("it holds no Go `package main`{hint}")));
        }
        Ok(Self { given: given.to_owned(), root: root.to_owned(), package, snapshot })
    }

    pub fn crd_folder(&self) -> Result<PathBuf, Error> {
        let places =
            [self.given.join("crds"), self.root.join("crds"), self.root.join("pkg/apis/crds")];
        places.into_iter().find(|it| it.is_dir()).ok_or_else(|| Error::NotAProvider {
            path: self.given.clone(),
            reason: "it has no CRDs; put that of its node class in crds/, or in pkg/apis/crds/ beside go.mod".to_owned(),
        })
    }

    pub(super) fn version(&self) -> String {
        self.snapshot.version(&self.root)
    }
}

/// Whatever go.mod says of the client gives way to the lab's own, which speaks this lab's protocol.
fn with_client(root: &Path) -> Result<Snapshot, Error> {
    let (mut of_client, others): (Vec<_>, Vec<_>) = (GoMod::read(root)?.replacements.into_iter())
        .partition(|it| it.old.split_whitespace().next() == Some(CLIENT));
    let mut snapshot = Snapshot::take(root, "", others)?;
    of_client.push(Replacement { old: CLIENT.to_owned(), new: String::new() });
    let new = format!("./{CLIENT_COPY}");
    snapshot
        .replacements
        .extend(of_client.into_iter().map(|it| Replacement { new: new.clone(), ..it }));
    let files = CLIENT_FILES.map(|(name, text)| (Path::new(CLIENT_COPY).join(name), text.into()));
    snapshot.files.extend(files);
    Ok(snapshot)
}

fn main_packages(snapshot: &Snapshot) -> BTreeSet<&Path> {
    let is_main = |content: &[u8]| {
        let text = String::from_utf8_lossy(content);
        let mut lines = text.trim_start_matches('\u{feff}').lines();
        lines.any(|line| line.split([' ', '\t', ';']).take(2).eq(["package", "main"]))
    };
    let sources = snapshot.files.iter().filter(|(path, _)| is_program_source(path.as_os_str()));
    sources.filter(|(_, content)| is_main(content)).filter_map(|(path, _)| path.parent()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::write;

    #[test]
    fn only_what_the_build_reads_changes_the_version() {
        let root = tempfile::tempdir().unwrap();
        let save = |name: &str, text: &str| write(&root.path().join(name), text).unwrap();
        save("go.mod", "module a.io/p\nreplace churnlab/cloud => ../nowhere\n");
        save("cmd/lab/main.go", "package main\n//go:embed prices.json\n");
        let version = || ProviderFolder::read(&root.path().join("cmd/lab")).unwrap().version();
        let first = version();
        save("cmd/lab/scenario.yaml", "name: a");
        save("results/a/events.jsonl", "{}");
        assert_eq!(version(), first);
        save("cmd/lab/prices.json", "{}");
        assert_ne!(version(), first);

        let error = ProviderFolder::read(root.path()).err().unwrap().to_string();
        assert!(
            error.contains("holds no Go `package main`") && error.ends_with("cmd/lab?"),
            "{error}"
        );
    }
}
