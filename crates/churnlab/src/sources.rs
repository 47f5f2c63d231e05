//! Turns the paths and names on a command line into scenarios.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use churnlab_documents::{Disk, Files, MemoryFiles, read_within_limit};
use churnlab_plan::{CustomProvider, Scenario};
use churnlab_scenario::{Overrides, discover_in, load_from};
use include_dir::{Dir, DirEntry, include_dir};

use crate::status::{BadInput, refuse};

pub(crate) const STANDARD_INPUT: &str = "-";

static SHIPPED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

/// In the order in which they run: the first incident first, and the long one last.
const FOUNDING: [&str; 4] =
    ["ovh-spin-up-loop", "kwok-claim-capacity", "zarf-injector", "ovh-installation"];

#[derive(clap::Args)]
pub(crate) struct Selection {
    /// Only this variant; repeatable
    #[arg(long = "variant", value_name = "NAME")]
    pub(crate) variants: Vec<String>,
    /// Override a variable in every variant; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    pub(crate) set: Vec<(String, String)>,
    /// Multiply the recordings, or without any, the `load`
    #[arg(long, value_name = "FACTOR", value_parser = factor)]
    pub(crate) scale_load: Option<f64>,
}

pub(crate) fn factor(text: &str) -> Result<f64, &'static str> {
    let factor = text.parse().ok().filter(|factor| *factor > 0.0 && *factor <= 1000.0);
    factor.ok_or("expected a number above 0 and up to 1000, such as 3")
}

pub(crate) fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("expected NAME=VALUE")
}

pub(crate) fn shipped_files() -> MemoryFiles {
    fn collect(folder: &'static Dir<'static>) -> Vec<(&'static Path, &'static [u8])> {
        let files_in = |entry: &'static DirEntry<'static>| match entry {
            DirEntry::Dir(folder) => collect(folder),
            DirEntry::File(file) => vec![(file.path(), file.contents())],
        };
        folder.entries().iter().flat_map(files_in).collect()
    }
    collect(&SHIPPED).into_iter().collect()
}

pub(crate) fn every_shipped() -> anyhow::Result<Vec<Scenario>> {
    let files = shipped_files();
    let load = |path: &PathBuf| Ok(load_from(&files, path, &Overrides::default())?);
    discover_in(&files, Path::new(""))?.iter().map(load).collect()
}

/// The shipped scenarios that go by this name, or are in the folder of this name. The founding ones have no folder.
fn shipped_paths(files: &MemoryFiles, name: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let all = discover_in(files, Path::new(""))?;
    let goes_by = |path: &&PathBuf| {
        path.parent() == Some(name)
            || path.with_extension("") == name
            || path.file_stem() == Some(name.as_os_str())
    };
    let mut found: Vec<_> = all.iter().filter(goes_by).cloned().collect();
    found.sort_by_key(|path| {
        FOUNDING.iter().position(|name| path.with_extension("") == Path::new(name))
    });
    if found.is_empty() {
        let files = ["yaml", "yml", "json"].map(|extension| name.with_added_extension(extension));
        if let Some(file) = files.iter().find(|file| file.is_file()) {
            refuse!(
                "there is no shipped scenario `{}`; did you mean `{}`?",
                name.display(),
                file.display()
            );
        }
        let names = all.iter().filter_map(|path| path.file_stem()?.to_str());
        refuse!(
            "there is no file, folder or shipped scenario `{}`{}",
            name.display(),
            suggestion(&name.to_string_lossy(), names)
        );
    }
    Ok(found)
}

fn suggestion<'a>(wrong: &str, names: impl Iterator<Item = &'a str>) -> String {
    let nearest = churnlab_text::nearest(wrong, names);
    nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

/// The scenarios that a path or a name stands for, and where they are. A file or folder wins over a shipped scenario.
fn locate(path: &Path) -> anyhow::Result<(Box<dyn Files>, Vec<PathBuf>)> {
    let (files, found): (Box<dyn Files>, _) = match path.metadata() {
        Ok(metadata) if metadata.is_dir() => (Box::new(Disk), discover_in(&Disk, path)?),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let shipped = shipped_files();
            let found = shipped_paths(&shipped, path)?;
            (Box::new(shipped), found)
        }
        _ => (Box::new(Disk), vec![path.to_owned()]),
    };
    if found.is_empty() {
        refuse!("{} holds no scenario", path.display());
    }
    Ok((files, found))
}

pub(crate) fn locate_one(path: &Path) -> anyhow::Result<(Box<dyn Files>, PathBuf)> {
    let (files, found) = locate(path)?;
    let Ok([only]) = <[_; 1]>::try_from(found) else {
        refuse!("{} holds several scenarios; name one", path.display());
    };
    Ok((files, only))
}

/// A file, a pipe or standard input, with what to call it in messages.
pub(crate) fn read_input(path: &Path, limit: u64) -> Result<(&Path, Vec<u8>), BadInput> {
    let (name, read) = if path == Path::new(STANDARD_INPUT) {
        (Path::new("standard input"), read_within_limit(io::stdin().lock(), 0, limit))
    } else {
        (path, File::open(path).and_then(|it| read_within_limit(&it, it.metadata()?.len(), limit)))
    };
    Ok((name, read.map_err(unreadable(name))?))
}

pub(crate) fn unreadable(path: &Path) -> impl Fn(io::Error) -> BadInput {
    move |error| BadInput(format!("cannot read {}: {error}", path.display()))
}

impl Selection {
    /// No paths means the founding scenarios.
    pub(crate) fn load(&self, paths: &[PathBuf]) -> anyhow::Result<Vec<Scenario>> {
        self.load_for(paths, None)
    }

    pub(crate) fn load_for(
        &self,
        paths: &[PathBuf],
        author: Option<&'static CustomProvider>,
    ) -> anyhow::Result<Vec<Scenario>> {
        let founding = [PathBuf::new()];
        let overrides =
            Overrides { set: self.set.clone(), provider: author, scale_load: self.scale_load };
        let (mut scenarios, mut seen) = (Vec::new(), BTreeSet::new());
        for path in if paths.is_empty() { &founding } else { paths } {
            let (files, found) = locate(path)?;
            for path in found {
                let scenario = load_from(&*files, &path, &overrides)?;
                if seen.insert(scenario.identity.hash.clone()) {
                    scenarios.push(scenario);
                }
            }
        }
        self.keep_chosen_variants(scenarios)
    }

    pub(crate) fn load_one(&self, path: &Path) -> anyhow::Result<Scenario> {
        let Ok([scenario]) = <[_; 1]>::try_from(self.load(&[path.to_owned()])?) else {
            refuse!("{} holds several scenarios; name one", path.display());
        };
        Ok(scenario)
    }

    /// A scenario with exactly one plan.
    pub(crate) fn load_one_variant(&self, path: &Path) -> anyhow::Result<Scenario> {
        let scenario = self.load_one(path)?;
        if scenario.plans.len() != 1 {
            let names = Vec::from_iter(scenario.plans.iter().map(|plan| plan.variant.as_str()));
            refuse!("choose one variant with --variant: {}", names.join(", "));
        }
        Ok(scenario)
    }

    fn keep_chosen_variants(&self, mut scenarios: Vec<Scenario>) -> anyhow::Result<Vec<Scenario>> {
        let names = || {
            scenarios.iter().flat_map(|scenario| &scenario.plans).map(|plan| plan.variant.as_str())
        };
        if let Some(unknown) =
            self.variants.iter().find(|wanted| !names().any(|name| name == *wanted))
        {
            let known = Vec::from_iter(names()).join(", ");
            refuse!(
                "there is no variant `{unknown}`{}\nThe variants are: {known}",
                suggestion(unknown, names())
            );
        }
        for scenario in &mut scenarios {
            scenario
                .plans
                .retain(|plan| self.variants.is_empty() || self.variants.contains(&plan.variant));
        }
        scenarios.retain(|scenario| !scenario.plans.is_empty());
        Ok(scenarios)
    }
}

#[cfg(test)]
mod tests {
    use churnlab_scenario::USUAL_KARPENTER;

    use super::*;

    #[test]
    fn a_first_run_starts_with_the_loop_and_builds_one_karpenter() {
        let scenarios = Selection { variants: Vec::new(), set: Vec::new(), scale_load: None }
            .load(&[])
            .unwrap();
        assert_eq!(Vec::from_iter(scenarios.iter().map(|it| &it.identity.name)), FOUNDING);
        let mut plans = scenarios.iter().flat_map(|scenario| &scenario.plans);
        assert!(plans.all(|plan| plan.karpenter.version == USUAL_KARPENTER));
    }
}
