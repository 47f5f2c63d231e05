//! The data files that Go source embeds, which a copy of it must therefore have.

use std::path::{Path, PathBuf};

/// The patterns of the `//go:embed` lines in the file at `path`, each from the same root as `path`.
pub(super) fn patterns(path: &Path, source: &str) -> Vec<PathBuf> {
    let lines = source.lines().filter_map(|line| line.trim_start().strip_prefix("//go:embed "));
    let words = lines.flat_map(|line| {
        // Every second piece stands in quotes, and may hold spaces.
        line.split(['"', '`']).enumerate().flat_map(|(index, piece)| match index % 2 {
            0 => Vec::from_iter(piece.split_whitespace()),
            _ => vec![piece],
        })
    });
    words.map(|word| path.with_file_name(word.trim_start_matches("all:"))).collect()
}

/// Whether the pattern may match the file, or a folder above it. A file too many only causes a build too many.
pub(super) fn may_match(pattern: &Path, file: &Path) -> bool {
    let mut names = file.iter();
    pattern.iter().all(|wanted| {
        let Some(name) = names.next() else { return false };
        let (wanted, name) = (wanted.to_string_lossy(), name.to_string_lossy());
        let literal = Vec::from_iter(wanted.split(['*', '?', '[', ']']));
        match literal[..] {
            [start, .., end] => name.starts_with(start) && name.ends_with(end),
            _ => name == wanted,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn embedded_files_are_told_from_their_neighbours() {
        let source = "//go:embed crds/*.yaml \"my prices.json\"\nvar (\n\t//go:embed all:data\n)";
        let patterns = patterns(Path::new("cmd/main.go"), source);
        let is_embedded = |file: &str| patterns.iter().any(|it| may_match(it, Path::new(file)));
        for file in ["cmd/crds/a.yaml", "cmd/my prices.json", "cmd/data/deep/b.csv"] {
            assert!(is_embedded(file), "{file}");
        }
        for file in ["crds/a.yaml", "cmd/crds/a.md", "cmd/scenario.yaml", "cmd/database", "cmd"] {
            assert!(!is_embedded(file), "{file}");
        }
    }
}
