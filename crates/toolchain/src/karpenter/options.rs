//! The flags and feature gates of one build, as its `--help` lists them.

use std::collections::{BTreeMap, BTreeSet};

use crate::Error;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Options {
    pub flags: BTreeSet<String>,
    pub feature_gates: BTreeMap<String, bool>,
}

impl Options {
    pub(super) fn parse(help: &str) -> Self {
        let paragraphs: BTreeMap<&str, &str> = help
            .split("\n  -")
            .skip(1)
            .filter_map(|paragraph| Some((paragraph.split_whitespace().next()?, paragraph)))
            .collect();
        // Some releases' prose omits a gate, but the default value names them all.
        let defaults = paragraphs
            .get("feature-gates")
            .and_then(|paragraph| paragraph.rsplit_once("(default \"")?.1.split('"').next())
            .unwrap_or_default();
        let gates = defaults.split(',').filter_map(|gate| gate.split_once('='));
        Self {
            flags: paragraphs.keys().map(|&name| name.to_owned()).collect(),
            feature_gates: gates
                .map(|(name, enabled)| (name.to_owned(), enabled == "true"))
                .collect(),
        }
    }

    pub(super) fn check<'a>(
        &self,
        version: &str,
        mut gates: impl Iterator<Item = &'a String>,
        mut settings: impl Iterator<Item = &'a String>,
    ) -> Result<(), Error> {
        let version = version.to_owned();
        if let Some(name) = gates.find(|name| !self.feature_gates.contains_key(*name)) {
            let hint = hint(name, self.feature_gates.keys());
            return Err(Error::UnknownFeatureGate { version, name: name.clone(), hint });
        }
        match settings.find(|name| !self.flags.contains(*name)) {
            Some(name) => Err(Error::UnknownSetting {
                version,
                name: name.clone(),
                hint: hint(name, self.flags.iter()),
            }),
            None => Ok(()),
        }
    }
}

/// The nearest known name, or all of them if none is near.
fn hint<'a>(name: &str, known: impl Iterator<Item = &'a String>) -> String {
    let known: Vec<&str> = known.map(String::as_str).collect();
    match churnlab_text::nearest(name, known.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("it has {}", known.join(", ")),
    }
}
