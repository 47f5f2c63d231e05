//! Dependencies point downward, and the pure crates stay pure. `docs/architecture.md` has the same order.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use churnlab_documents::Disk;
use churnlab_k8s::kinds::KINDS;
use churnlab_plan::{Op, Probe};
use churnlab_scenario::load_from;
use regex::Regex;
use serde_json::Value;

const PURE: [&str; 17] = [
    "churnlab-text",
    "churnlab-k8s",
    "churnlab-documents",
    "churnlab-fields",
    "churnlab-catalog",
    "churnlab-plan",
    "churnlab-recording",
    "churnlab-scenario",
    "churnlab-placement",
    "churnlab-journal",
    "churnlab-diagnosis",
    "churnlab-results",
    "churnlab-explain",
    "churnlab-explore",
    "churnlab-cure",
    "churnlab-tune",
    "churnlab-import",
];
const ABOVE: [&str; 9] = [
    "churnlab-clock",
    "churnlab-toolchain",
    "churnlab-cluster",
    "churnlab-cloud",
    "churnlab-runner",
    "churnlab-container",
    "churnlab-report",
    "churnlab-bundle",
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
    for package in metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|package| package["publish"].is_null())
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

/// A feature that only a test turned on would make `cargo test` build again what `cargo xtask` has built.
#[test]
fn the_tests_share_the_first_runs_build() {
    let features = |edges| {
        let args = ["tree", "--workspace", "--locked", "--prefix=none", "--format={p} {f}", edges];
        let tree = duct::cmd(env!("CARGO"), args).read().unwrap();
        BTreeSet::from_iter(tree.lines().map(|line| line.trim_end_matches(" (*)").to_owned()))
    };
    let (of_runs, of_tests) = (features("--edges=no-dev"), features("--edges=normal,build,dev"));
    assert_eq!(Vec::from_iter(of_runs.difference(&of_tests)), [""; 0]);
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

fn sources_of(package: &str) -> BTreeMap<Module, String> {
    let folder = Path::new("..").join(package.trim_start_matches("churnlab-")).join("src");
    let mut sources = BTreeMap::new();
    modules(&folder, &Vec::new(), &mut sources);
    sources
}

#[test]
fn no_crate_outgrows_one_job() {
    for name in PURE.iter().chain(&ABOVE) {
        let lines: usize = sources_of(name).values().map(|text| text.lines().count()).sum();
        assert!(lines < 9_000, "{name} has {lines} lines, so split it");
    }
}

/// The paths that a `use` statement or an expression names, from what follows its first segment.
fn paths(tree: &str) -> Vec<Vec<&str>> {
    let (stem, names) = tree.split_once('{').unwrap_or(("", tree));
    let names = names.split([',', '}']).map(str::trim).filter(|name| !name.is_empty());
    names.map(|name| stem.split_terminator("::").chain(name.split("::")).collect()).collect()
}

/// The child of `parent` that holds `name`, if `parent` only passes that on.
fn home<'a>(parent: &'a str, name: &str) -> Option<&'a str> {
    static STATEMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^(?:pub\S* )?use (\w+)::([^;]*);").unwrap());
    STATEMENT.captures_iter(parent).map(|it| it.extract()).find_map(|(_, [child, tree])| {
        let is_named = paths(tree).iter().any(|path| path.last() == Some(&name));
        (is_named && parent.contains(&format!("mod {child};"))).then_some(child)
    })
}

fn code_of(source: &str) -> String {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    code.filter(|line| !line.trim().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// Each module with the siblings that it, or a module inside it, imports from.
fn imports(sources: &BTreeMap<Module, String>) -> BTreeSet<(Module, Module)> {
    let mention = Regex::new(r"\b(crate|super)::((?:\w+::)*(?:\{[^;]*|\w+))").unwrap();
    let mut edges = BTreeSet::new();
    for (from, text) in sources {
        let code = code_of(text);
        for (_, [root, tree]) in mention.captures_iter(&code).map(|it| it.extract()) {
            for path in paths(tree) {
                let mut to = if root == "super" { from[..from.len() - 1].to_vec() } else { vec![] };
                for name in path {
                    while let Some(child) = sources.get(&to).and_then(|parent| home(parent, name)) {
                        to.push(child.to_owned());
                    }
                    to.push(name.to_owned());
                }
                let depth = 1 + from.iter().zip(&to).take_while(|(a, b)| a == b).count();
                if let Some((from, to)) = from.get(..depth).zip(to.get(..depth)) {
                    edges.insert((from.to_vec(), to.to_vec()));
                }
            }
        }
    }
    edges
}

fn circles(sources: &BTreeMap<Module, String>) -> BTreeSet<(Module, Module)> {
    let mut edges = imports(sources);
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
    edges
}

#[test]
fn a_circle_shows_through_a_re_export_and_an_inline_path() {
    let sources = |b: &str| {
        BTreeMap::from([
            (vec![], "mod a;\nmod b;\npub use b::{B, C};".to_owned()),
            (vec!["a".to_owned()], "use crate::B;".to_owned()),
            (vec!["b".to_owned()], b.to_owned()),
        ])
    };
    assert_eq!(circles(&sources("const B: u8 = super::a::A;")).len(), 2);
    assert!(circles(&sources("const B: u8 = 1;")).is_empty());
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    for name in PURE.iter().chain(&ABOVE) {
        let edges = circles(&sources_of(name));
        assert!(edges.is_empty(), "in {name}: {edges:?}");
    }
}

/// The files of the product, as `crate/module`, whose code passes the test. Comments and unit tests are left out.
fn files_where(test: impl Fn(&str) -> bool) -> Vec<String> {
    let files = PURE.iter().chain(&ABOVE).flat_map(|name| {
        let package = name.trim_start_matches("churnlab-");
        let sources = sources_of(name).into_iter().filter(|(_, text)| test(&code_of(text)));
        sources.map(move |(module, _)| format!("{package}/{}", module.join("/")))
    });
    files.collect()
}

#[test]
fn only_two_files_outside_the_providers_modules_branch_on_a_provider() {
    let branch = Regex::new(r"\b(Provider|Build|ProviderSide)::[A-Z][a-z]").unwrap();
    let own_module = Regex::new(r"/(provider|providers|aws|aws_\w+|author)(/|$)").unwrap();
    let mut files = files_where(|code| branch.is_match(code));
    files.retain(|file| !own_module.is_match(file));
    assert_eq!(files, ["cloud/provider_side", "churnlab/session/tools"], "ask its `Profile`");
}

#[test]
fn only_two_files_list_the_kinds_of_workload() {
    let kinds = KINDS.iter().filter(|kind| kind.workload.is_some()).map(|kind| kind.name);
    let kind = format!("\"({})\"", kinds.collect::<Vec<_>>().join("|"));
    // Three in a row are a list, whether as an array, as a pattern or as the lines of a table.
    let list = Regex::new(&format!(
        r"({kind}([^;{{=\n]{{0,12}}|[^;{{=\n]*\n *namespaced[^,]*, )){{2}}{kind}"
    ))
    .unwrap();
    assert_eq!(files_where(|code| list.is_match(code)), ["k8s/kinds", "import/kinds"]);
}

#[test]
fn the_corpus_expects_each_finding_that_its_page_claims() {
    let page = fs::read_to_string("../../docs/corpus.md").unwrap();
    let row = Regex::new(r"(?m)^\| \[.*?\(\.\./(scenarios/.*?)\).*\| (`[^|]*) \|$").unwrap();
    let rows: Vec<_> = row.captures_iter(&page).map(|row| row.extract().1).collect();
    assert!(rows.len() > 20);
    for [file, claimed] in rows {
        let scenario =
            load_from(&Disk, &Path::new("../..").join(file), &Default::default()).unwrap();
        let conditions = scenario.plans.iter().flat_map(|plan| &plan.criteria.expect);
        let expected = conditions.filter_map(|condition| {
            let Probe::Finding { kind, .. } = condition.probe()? else { return None };
            (condition.op == Op::AtLeast).then(|| format!("`{kind}`"))
        });
        let expected: Vec<_> = expected.collect();
        for kind in claimed.split("<br>") {
            assert!(expected.iter().any(|own| own == kind), "{file} does not expect {kind}");
        }
    }
}
