//! A hunt's answer, as people read it.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use churnlab_plan::Unit;
use churnlab_text::{counted, listed, shell_word};
use churnlab_toolchain::Version;
use itertools::Itertools;

use super::state::{FILE, HuntState, Violation};

impl HuntState {
    pub(super) fn progress(&self) -> String {
        let known = self.violations.iter().filter(|violation| violation.known.is_some()).count();
        format!(
            "{} in {}: {}, {known} known, {} unconfirmed, {}",
            counted(self.runs, "case"),
            Unit::Seconds.format(self.wall_seconds),
            counted(self.violations.len() - known, "new violation"),
            self.unconfirmed.len(),
            counted(self.invalid.len(), "invalid run"),
        )
    }
}

impl Display for HuntState {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for violation in self.violations.iter().sorted_by_key(|it| it.known.is_some()) {
            let standing =
                violation.known.as_ref().map_or("new".to_owned(), |name| format!("known: {name}"));
            writeln!(f, "{} ({standing})\n{violation}", violation.kind)?;
        }
        for violation in &self.unconfirmed {
            writeln!(f, "{} (seen once, and not again)\n{violation}", violation.kind)?;
        }
        if let Some(unused) = self.unused_fields.as_ref().filter(|unused| !unused.is_empty()) {
            let (count, file) = (unused.len(), word(&self.directory.join(FILE)));
            writeln!(
                f,
                "No case had {count} of the fields and options that the lab honours. {file} lists them."
            )?;
        }
        if !self.suspects.is_empty() {
            writeln!(f, "{} not yet run again.", counted(self.suspects.len(), "suspect"))?;
        }
        writeln!(f, "Seed {}, {}.", self.seed, self.progress())
    }
}

impl Display for Violation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let cases = counted(self.cases.len(), "case");
        writeln!(
            f,
            "  {}\n  Karpenter {}, {cases}: {}",
            self.message,
            self.karpenter,
            listed(&self.cases, 8)
        )?;
        let releases = |wanted| {
            let names = self
                .releases
                .iter()
                .flatten()
                .filter(|(_, has)| **has == wanted)
                .map(|(name, _)| name);
            names
                .sorted_by_key(|name| name.trim_start_matches('v').parse::<Version>().ok())
                .join(", ")
        };
        let lines = [
            ("needs", self.needs.iter().join(", ")),
            ("present", releases(true)),
            ("absent", releases(false)),
            ("ended by", self.causes.as_deref().map(causes).unwrap_or_default()),
            ("scenario", word(&self.scenario)),
            ("to file", self.bundle.as_deref().map(word).unwrap_or_default()),
        ];
        for (title, text) in lines.iter().filter(|(_, text)| !text.is_empty()) {
            writeln!(f, "  {:<10}{text}", format!("{title}:"))?;
        }
        Ok(())
    }
}

fn causes(found: &[String]) -> String {
    match found {
        [] => "no change that `cure` could confirm in its time".to_owned(),
        _ => found.join("\n            "),
    }
}

fn word(path: &Path) -> String {
    shell_word(&path.to_string_lossy())
}
