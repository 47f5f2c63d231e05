//! Dependencies point downward, and the pure crates stay pure. `docs/architecture.md` has the same order.

use std::process::Command;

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
