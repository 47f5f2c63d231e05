//! Dependencies point downward, and the pure crates stay pure. `docs/architecture.md` has the same order.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use regex::Regex;
use serde_json::Value;

const PURE: [&str; 5] = [
    "churnlab-text",
    "churnlab-scenario",
    "churnlab-journal",
    "churnlab-explore",
    "churnlab-import",
];
const ABOVE: [&str; 8] = [
    "churnlab-clock",
    "churnlab-toolchain",
    "churnlab-cluster",
    "churnlab-cloud",
    "churnlab-runner",
    "churnlab-container",
    "churnlab-report",
    "churnlab",
];
const IMPURE: [&str; 6] = ["duct", "futures", "hyper-util", "kube", "rustix", "tokio"];

#[test]
fn crates_depend_only_on_lower_ones() {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--format-version=1"])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let height = |name: &str| PURE.iter().chain(&ABOVE).position(|known| *known == name);
    for package in
        metadata["packages"].as_array().unwrap().iter().filter(|package| package["name"] != "xtask")
    {
        let name = package["name"].as_str().unwrap();
        assert!(height(name).is_some(), "{name} has no layer");
        for dependency in
            package["dependencies"].as_array().unwrap().iter().filter(|it| it["kind"].is_null())
        {
            let dependency = dependency["name"].as_str().unwrap();
            assert!(
                height(dependency) < height(name),
                "{name} depends on {dependency}, which is above it"
            );
            assert!(
                !(PURE.contains(&name) && IMPURE.contains(&dependency)),
                "{name} is pure, but depends on {dependency}"
            );
        }
    }
}

type Module = Vec<String>;

/// The source files under a folder, each with its module's path.
fn modules(folder: &Path, parent: &Module, found: &mut BTreeMap<Module, String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let is_parent = ["mod", "lib", "main"].contains(&name.as_str());
        let module = parent.iter().cloned().chain((!is_parent).then_some(name)).collect();
        if path.is_dir() {
            modules(&path, &module, found);
        } else if path.extension().unwrap() == "rs" && !path.ends_with("tests.rs") {
            found.insert(module, fs::read_to_string(path).unwrap());
        }
    }
}

/// Each module with the siblings that it, or a module inside it, imports from.
fn imports(sources: &BTreeMap<Module, String>) -> BTreeSet<(Module, Module)> {
    let statement =
        Regex::new(r"(?m)^(?:pub\S* )?use (crate|super)::((?:\w+::)*)\{?([^;]*);").unwrap();
    let mut edges = BTreeSet::new();
    for (from, text) in sources {
        for (_, [root, stem, names]) in statement.captures_iter(text).map(|it| it.extract()) {
            let root = if root == "super" { &from[..from.len() - 1] } else { &[] };
            for name in names.split([',', '}']).map(str::trim) {
                let path = stem.split_terminator("::").chain(name.split("::")).map(str::to_owned);
                let to: Module = root.iter().cloned().chain(path).collect();
                let depth = 1 + from.iter().zip(&to).take_while(|(a, b)| a == b).count();
                if let Some((from, to)) = from.get(..depth).zip(to.get(..depth)) {
                    edges.insert((from.to_vec(), to.to_vec()));
                }
            }
        }
    }
    edges
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    for name in PURE.iter().chain(&ABOVE) {
        let mut sources = BTreeMap::new();
        modules(
            &Path::new("..").join(name.trim_start_matches("churnlab-")).join("src"),
            &Vec::new(),
            &mut sources,
        );
        let mut edges = imports(&sources);
        // An import that leads nowhere, or that nothing leads to, is part of no circle.
        while let Some(loose) = edges
            .iter()
            .find(|(from, to)| {
                !edges.iter().any(|it| it.0 == *to) || !edges.iter().any(|it| it.1 == *from)
            })
            .cloned()
        {
            edges.remove(&loose);
        }
        assert!(edges.is_empty(), "in {name}: {edges:?}");
    }
}
