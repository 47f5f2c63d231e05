//! The little that the lab reads of a `go.mod`. Go itself is not asked, as a cached run has none.

use std::fs;
use std::path::Path;

use semver::Version;

use crate::error::{Error, IoContext};

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct GoMod {
    pub module: String,
    /// The oldest Go that may build the module.
    pub go: String,
    pub replacements: Vec<Replacement>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Replacement {
    pub old: String,
    /// A module and its version, or a folder.
    pub new: String,
}

impl Replacement {
    pub(crate) fn folder(&self) -> Option<&Path> {
        let path = self.new.trim_matches('"');
        path.starts_with(['.', '/']).then(|| Path::new(path))
    }
}

impl GoMod {
    pub(crate) fn read(module_folder: &Path) -> Result<Self, Error> {
        let path = module_folder.join("go.mod");
        Ok(Self::parse(&fs::read_to_string(&path).cannot("read", &path)?))
    }

    pub(crate) fn parse(text: &str) -> Self {
        let mut parsed = Self::default();
        let mut block = None;
        for line in text.lines() {
            let line = line.split("//").next().unwrap_or_default().trim();
            let (verb, rest) = match block {
                Some(verb) => (verb, line),
                None => line.split_once([' ', '\t']).unwrap_or((line, "")),
            };
            match (verb, rest.trim()) {
                (_, "(") => block = Some(verb),
                (_, ")") => block = None,
                ("module", name) => parsed.module = name.trim_matches('"').to_owned(),
                ("go", version) => parsed.go = version.to_owned(),
                ("replace", rule) => {
                    parsed.replacements.extend(rule.split_once("=>").map(|(old, new)| {
                        Replacement { old: old.trim().to_owned(), new: new.trim().to_owned() }
                    }))
                }
                _ => {}
            }
        }
        parsed
    }

    /// The `go.mod` of a main module whose only dependency is this one, so that Go selects the versions it lists.
    pub(crate) fn dependent(&self, version: &str, replacements: &[Replacement]) -> String {
        let replacements: String = replacements
            .iter()
            .map(|Replacement { old, new }| format!("replace {old} => {new}\n"))
            .collect();
        format!(
            "module churnlab/build\n\ngo {}\n\nrequire {} {version}\n\n{replacements}",
            self.go, self.module
        )
    }
}

/// Reads `1.24`, `go1.26.8`, `go1.27rc1` or `devel go1.28-abcdef`.
pub(crate) fn go_version(text: &str) -> Option<Version> {
    let digits = text.trim_start_matches(|c: char| !c.is_ascii_digit());
    let digits = digits.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let mut numbers = digits.split('.').map_while(|number| number.parse().ok());
    Some(Version::new(numbers.next()?, numbers.next()?, numbers.next().unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dependent_module_keeps_the_go_line_and_the_replacements() {
        let parsed = GoMod::parse(
            "// go 1.1\r\nmodule \"a.io/m\"\r\n\r\ngo 1.24.6 // why\r\nrequire (\r\n\tgo v9\r\n)\r\n\
             replace (\r\n\tb.io/b => ../b // local\r\n)\r\nreplace c.io/c v1.0.0 => d.io/d v1.2.3\r\n",
        );
        assert_eq!(
            parsed.dependent("v1.0.0", &parsed.replacements),
            "module churnlab/build\n\ngo 1.24.6\n\nrequire a.io/m v1.0.0\n\n\
             replace b.io/b => ../b\nreplace c.io/c v1.0.0 => d.io/d v1.2.3\n"
        );
        let folders: Vec<_> = parsed.replacements.iter().map(Replacement::folder).collect();
        assert_eq!(folders, [Some(Path::new("../b")), None]);
    }
}
