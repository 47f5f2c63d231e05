//! Finds run folders in a results folder, which is laid out as `<scenario>/<run id>/`.

use std::path::{Path, PathBuf};

use churnlab_results::Batch;
use churnlab_text::experiment;

use crate::Error;
use crate::folder::subfolders;

/// Deep enough for a results folder inside a downloaded artifact inside a folder of artifacts.
const DEEPEST: usize = 4;

/// Every run folder at or below `path`, but for the trials of experiments.
/// A scenario's runs are in the order of their ids, oldest first.
pub fn all(path: &Path) -> Result<Vec<PathBuf>, Error> {
    fn walk(path: &Path, levels: usize, found: &mut Vec<PathBuf>) -> Result<(), Error> {
        if path.join(Batch::FILE).is_file() {
            found.push(path.to_owned());
        } else if levels > 0 {
            for name in subfolders(path)?.iter().filter(|name| !name.starts_with('.')) {
                // A scenario may have such a name too, but its runs lie directly below.
                let most = if experiment::ALL.contains(&name.as_str()) { 1 } else { DEEPEST };
                walk(&path.join(name), most.min(levels - 1), found)?;
            }
        }
        Ok(())
    }
    let mut found = Vec::new();
    walk(path, DEEPEST, &mut found)?;
    Ok(found)
}

/// The newest run folder of each scenario that `name` stands for. It is a path, or else a path inside `results`: a run
/// folder, a scenario's folder or a whole results folder.
pub fn newest(results: &Path, name: &Path) -> Result<Vec<PathBuf>, Error> {
    // Shells complete to the files inside a run folder, so those count as well.
    let in_run_folder = name.is_file() && name.with_file_name(Batch::FILE).is_file();
    let name = match name.parent().filter(|_| in_run_folder) {
        Some(folder) if folder.as_os_str().is_empty() => Path::new("."),
        folder => folder.unwrap_or(name),
    };
    for place in [name.to_owned(), results.join(name)].iter().filter(|place| place.is_dir()) {
        let mut found = all(place)?;
        found.reverse();
        found.dedup_by(|older, newer| older.parent() == newer.parent());
        found.reverse();
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Err(Error::NoRuns { name: name.to_owned() })
}

/// As [`newest`], where `name` must stand for one scenario.
pub fn one(results: &Path, name: &Path) -> Result<PathBuf, Error> {
    match <[_; 1]>::try_from(newest(results, name)?) {
        Ok([only]) => Ok(only),
        Err(several) => {
            Err(Error::SeveralScenarios { name: name.to_owned(), count: several.len() })
        }
    }
}
