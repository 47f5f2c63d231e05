//! `cargo xtask corpus`: writes docs/corpus.md from stored results.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use serde_json::Value;

use crate::lab;

const USAGE: &str = "\
Usage: cargo xtask corpus [DIR]

Writes docs/corpus.md from the runs of scenarios/upstream that are stored in DIR (default: results).
Runs with --karpenter, and those of `bisect`, add their releases to the table.
";

const HEAD: &str = "\
# Corpus of public reports

Each report is a scenario in [scenarios/upstream](../scenarios/upstream), with a variant that shows the symptom and a control that
does not. Run one by name, or all with `churnlab scenario run upstream`. The table names the variants and the releases that were
measured, and says nothing of others; [bisect](bisect.md) tries those. `cargo xtask corpus` writes this page from stored results.

| Scenario | Report | Symptom | Present | Absent |
|---|---|---|---|---|
";

/// Whether the symptom was present, by variant and release.
type Measured = BTreeMap<(String, Vec<u32>), bool>;

pub(crate) fn run(args: &[OsString]) -> anyhow::Result<ExitCode> {
    let results = match args {
        [] => lab::repository().join("results"),
        [flag] if flag == "-h" || flag == "--help" => {
            print!("{USAGE}");
            return Ok(ExitCode::SUCCESS);
        }
        [folder] => PathBuf::from(folder),
        _ => {
            eprint!("{USAGE}");
            return Ok(ExitCode::from(2));
        }
    };
    let corpus = lab::repository().join("scenarios/upstream");
    let listed = duct::cmd!(lab::build()?, "scenario", "list", corpus, "--format", "json")
        .read()
        .context("cannot list the corpus")?;
    let mut page = HEAD.to_owned();
    for line in listed.lines() {
        let scenario: Value = serde_json::from_str(line)?;
        let stored = summaries(&results.join(text(&scenario["name"])))?;
        page += &row(&scenario, &measured(&scenario, &stored))?;
    }
    let path = lab::repository().join("docs/corpus.md");
    fs::write(&path, page).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Oldest first.
fn summaries(folder: &Path) -> anyhow::Result<Vec<Value>> {
    let runs = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = Vec::from_iter(runs.flatten().map(|run| run.path().join("summary.json")));
    paths.retain(|path| path.is_file());
    paths.sort();
    let read = |path: &Path| anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
    paths
        .iter()
        .map(|path| read(path).with_context(|| format!("cannot read {}", path.display())))
        .collect()
}

/// The newest valid result wins. Those of an edited scenario, or of a checkout, do not count.
fn measured(scenario: &Value, summaries: &[Value]) -> Measured {
    let answer = |variant: &Value| {
        let numbers = text(&variant["karpenter"]).strip_prefix('v')?.split('.');
        let release = numbers.map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let runs = list(&variant["runs"]).iter();
        let present = runs.filter_map(|run| run["reproduced"].as_bool()).max()?;
        Some(((text(&variant["name"]).to_owned(), release), present))
    };
    let current = summaries.iter().filter(|summary| summary["hash"] == scenario["hash"]);
    current.flat_map(|summary| list(&summary["variants"])).filter_map(answer).collect()
}

fn row(scenario: &Value, measured: &Measured) -> anyhow::Result<String> {
    let name = text(&scenario["name"]);
    let variants = Vec::from_iter(list(&scenario["variants"]).iter().map(text));
    let is_measured = |variant: &str| measured.keys().any(|(its, _)| its == variant);
    if let Some(variant) = variants.iter().find(|variant| !is_measured(variant)) {
        bail!("{name}/{variant} has no valid result since it was last edited; run it first");
    }
    let cell = |wanted: bool| {
        let lines = variants.iter().filter_map(|variant| {
            let releases = measured
                .iter()
                .filter(|((its, _), present)| its == variant && **present == wanted)
                .map(|((_, release), _)| release_name(release));
            let releases = Vec::from_iter(releases).join(", ");
            (!releases.is_empty()).then(|| format!("`{variant}` {releases}"))
        });
        Vec::from_iter(lines).join("<br>")
    };
    let symptom = Vec::from_iter(text(&scenario["summary"]).split_whitespace()).join(" ");
    Ok(format!(
        "| [{name}](../scenarios/upstream/{name}.yaml) | {} | {} | {} | {} |\n",
        link(text(&scenario["links"][0])),
        symptom.replace('|', "\\|"),
        cell(true),
        cell(false)
    ))
}

fn release_name(numbers: &[u32]) -> String {
    format!("v{}", Vec::from_iter(numbers.iter().map(u32::to_string)).join("."))
}

fn link(url: &str) -> String {
    match Vec::from_iter(url.split('/'))[..] {
        [.., repository, "issues" | "pull", number] => format!("[{repository}#{number}]({url})"),
        _ => format!("<{url}>"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_row_holds_the_newest_valid_answer_of_each_release() {
        let scenario = json!({
            "name": "bug", "hash": "now", "summary": "It\nloops.", "variants": ["reported"],
            "links": ["https://github.com/kubernetes-sigs/karpenter/issues/1"],
        });
        let stored = [
            ("now", "v1.14.0", Some(true)),
            ("now", "v1.14.0", Some(false)),
            ("now", "v1.13.0", Some(true)),
            ("now", "v1.13.0", None),
            ("now", "v1.9.0", Some(true)),
            ("now", "vendor-1a2b", Some(true)),
            ("earlier", "v1.2.0", Some(true)),
        ]
        .map(|(hash, karpenter, reproduced)| {
            let runs = json!([{"reproduced": reproduced}]);
            json!({"hash": hash, "variants": [{"name": "reported", "karpenter": karpenter, "runs": runs}]})
        });
        let written = row(&scenario, &measured(&scenario, &stored)).unwrap();
        let end = "| It loops. | `reported` v1.9.0, v1.13.0 | `reported` v1.14.0 |\n";
        assert!(written.contains("[karpenter#1]") && written.ends_with(end), "{written}");
        assert!(row(&scenario, &measured(&scenario, &stored[6..])).is_err());
    }
}
