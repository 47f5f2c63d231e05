//! The manual does what it says. `CONTRIBUTING.md` has the rules for its blocks.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::{BINARY, Lab, entries};

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// On one line, and without the counts, times and costs, which vary from run to run. Sizes and names stay.
fn gist(text: &str) -> String {
    let figure = Regex::new(r"^[~(]?[0-9][0-9.hms%]*[,.:;)]*$").unwrap();
    Vec::from_iter(
        text.split_whitespace().map(|word| if figure.is_match(word) { "#" } else { word }),
    )
    .join(" ")
}

/// Does what the page says, as a reader in a checkout would. Returns how many blocks were run.
fn follow(page: &str) -> usize {
    let (lab, text) = (Lab::new(), fs::read_to_string(repository().join(page)).unwrap());
    std::os::unix::fs::symlink(repository().join("examples"), lab.path("examples")).unwrap();
    let path = format!(
        "{}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let blocks = Regex::new(r"(?s)(?:Save this as `([^`]+)`:\n\n)?```(\w*)\n(.*?)```").unwrap();
    let (mut printed, mut count) = (String::new(), 0);
    for block in blocks.captures_iter(&text) {
        match (&block[2], block.get(1)) {
            (_, Some(file)) => drop(lab.write(file.as_str(), &block[3])),
            ("sh", _) => {
                let mut shell = lab.program("sh");
                shell
                    .env("PATH", &path)
                    .args(["-ec", &block[3].replace("# exits with 1", "&& exit 99 || [ $? = 1 ]")]);
                let ran = lab.start(shell).wait();
                assert_eq!(
                    ran.status,
                    Some(0),
                    "{page}:\n{}\n{}\n{}",
                    &block[3],
                    ran.stdout,
                    ran.stderr
                );
                (printed, count) = (ran.stdout, count + 1);
            }
            ("text", _) => {
                for line in block[3].lines().filter(|line| line.trim() != "...") {
                    assert!(
                        gist(&printed).contains(&gist(line)),
                        "{page} promises\n{line}\nbut this was printed:\n{printed}"
                    );
                }
            }
            _ => {}
        }
    }
    count
}

#[test]
fn the_readme_gets_its_answer() {
    assert_eq!(follow("README.md"), 1);
}

#[test]
fn the_tutorial_runs_as_written() {
    assert!(follow("docs/tutorial.md") >= 5);
}

/// The guide to `whatif` has a test of its own, which also does its arithmetic.
#[test]
#[ignore = "takes minutes; the nightly run has it"]
fn nightly_the_guides_run_as_written() {
    let contents = fs::read_to_string(repository().join("docs/README.md")).unwrap();
    let guides = contents.split("\n## ").find(|section| section.starts_with("Guides")).unwrap();
    let links = Regex::new(r"\]\((\S+\.md)\)").unwrap();
    for link in links.captures_iter(guides).filter(|link| &link[1] != "whatif.md") {
        assert!(follow(&format!("docs/{}", &link[1])) > 0, "{} has no command", &link[1]);
    }
}

/// As GitHub names them.
fn anchors(page: &str) -> Vec<String> {
    let headings = page
        .lines()
        .filter_map(|line| line.strip_prefix('#'))
        .map(|it| it.trim_start_matches('#').trim());
    headings
        .map(|it| {
            it.to_lowercase()
                .replace(' ', "-")
                .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
        })
        .collect()
}

#[test]
fn every_link_leads_somewhere_and_every_page_is_in_the_contents() {
    let mut pages = [entries(&repository()), entries(&repository().join("docs"))].concat();
    pages.retain(|path| path.extension().is_some_and(|it| it == "md"));
    let contents = fs::read_to_string(repository().join("docs/README.md")).unwrap();
    let (links, mut broken) = (Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap(), Vec::new());
    for page in &pages {
        let name = page.file_name().unwrap().to_string_lossy();
        if page.parent().unwrap().ends_with("docs")
            && name != "README.md"
            && !contents.contains(&format!("({name})"))
        {
            broken.push(format!("the contents lack {name}"));
        }
        for link in links.captures_iter(&fs::read_to_string(page).unwrap()) {
            let target =
                if link[1].is_empty() { page.clone() } else { page.with_file_name(&link[1]) };
            let has_anchor = |anchor: regex::Match| {
                anchors(&fs::read_to_string(&target).unwrap())
                    .iter()
                    .any(|it| it == anchor.as_str())
            };
            if !target.exists() || !link.get(2).is_none_or(has_anchor) {
                broken.push(format!("{name}: {}", &link[0]));
            }
        }
    }
    assert!(pages.len() > 20 && broken.is_empty(), "{broken:#?}");
}
