//! Everything that is done with a stored run, tried on copies of a real one.
//!
//! `format-1/` was written by the first release. Every later release must open it, so never regenerate it.

mod answers;
mod baselines;
mod browser;
mod bundles;
mod chance;
mod chromium;
mod cures;
mod figures;
#[path = "../../../../fuzz/checks/journal.rs"]
mod fuzz;
mod harms;
mod outcomes;
mod reports;
mod saving;
#[expect(dead_code, reason = "the tests of the results crate use the rest")]
#[path = "../../../results/tests/results/script.rs"]
mod script;
mod shards;
mod timeline;
mod whatif;

use std::fs;
use std::path::{Path, PathBuf};

use churnlab_report::RunFolder;
use churnlab_results::{Batch, Summary};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/format-1");

/// A run folder made of the fixture's journals.
struct Stored {
    path: PathBuf,
    root: tempfile::TempDir,
}

impl Stored {
    fn new() -> Self {
        Self::of(&[("loop/1", "loop"), ("cured/1", "cured")])
    }

    /// Each run is a name such as `other/2`, and the variant of the fixture whose journal it gets.
    fn of(runs: &[(&str, &str)]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let stored = Self { path: root.path().join("short-loop/1"), root };
        for (name, source) in runs {
            let (variant, number) = name.split_once('/').unwrap();
            let journal = fs::read_to_string(format!("{FIXTURE}/{source}/1/events.jsonl")).unwrap();
            let journal = journal
                .replacen(
                    &format!(r#""variant":"{source}""#),
                    &format!(r#""variant":"{variant}""#),
                    1,
                )
                .replacen(r#""run":1"#, &format!(r#""run":{number}"#), 1);
            stored.write(&format!("{name}/events.jsonl"), &journal);
        }
        fs::copy(Path::new(FIXTURE).join("scenario.yaml"), stored.path.join("scenario.yaml"))
            .unwrap();
        let planned = runs.iter().map(|(name, _)| name.to_string()).collect();
        Batch { planned, ..Batch::default() }.write(&stored.path).unwrap();
        stored
    }

    /// A run of each script.
    fn scripted(scripts: &[script::Script]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let stored = Self { path: root.path().join("scripted/1"), root };
        let mut planned = Vec::new();
        for script in scripts {
            let header = script.run().header;
            let name = format!("{}/{}", header.variant, header.run);
            let entries = script.clone().close().entries.clone();
            let lines = entries.iter().map(|entry| serde_json::to_string(entry).unwrap() + "\n");
            stored.write(&format!("{name}/events.jsonl"), &lines.collect::<String>());
            planned.push(name);
        }
        Batch { planned, ..Batch::default() }.write(&stored.path).unwrap();
        stored
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path.join(file)).unwrap()
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.path.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    #[track_caller]
    fn replacing(self, file: &str, old: &str, new: &str) -> Self {
        let text = self.read(file);
        assert!(text.contains(old), "{file} has no {old}");
        self.write(file, &text.replace(old, new));
        self
    }

    fn summary(&self) -> Summary {
        Summary { directory: "RUN".to_owned(), ..RunFolder::open(&self.path).unwrap().summary() }
    }
}
