//! `cargo xtask corpus`: writes docs/corpus.md from stored results.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use churnlab_text::experiment;
use serde::Deserialize;

use crate::summary::{Summary, Variant};

const USAGE: &str = "\
Usage: cargo xtask corpus [DIR]

Writes docs/corpus.md from the runs of scenarios/upstream and scenarios/aws that are stored in DIR (default: results).
Each scenario needs a run as it is, and one with `--karpenter latest --expect none`.
Other runs with --karpenter, and those of `bisect`, add their releases to the table.
";

const HEAD: &str = "\
# Corpus of public reports

Each report is a scenario with a variant that shows the symptom and a control that does not. Run one by name, or a whole folder with
`churnlab scenario run upstream` or `churnlab scenario run aws`. The tables name the variants and the releases that were measured, and
say nothing of others; [bisect](bisect.md) tries those. `cargo xtask corpus` writes this page from stored results.

";

/// Each folder of `scenarios`, with its heading.
const FOLDERS: [(&str, &str); 2] = [
    ("upstream", "Reports against Karpenter's core"),
    ("aws", "Reports that need the AWS provider's own code"),
];

const TABLE: &str = "\
| Scenario | Report | Symptom | In the newest release | Present | Absent | Findings |
|---|---|---|---|---|---|---|
";

/// A line of `scenario list --format json`.
#[derive(Deserialize)]
struct Scenario {
    name: String,
    hash: String,
    summary: String,
    links: Vec<String>,
    variants: Vec<String>,
}

struct Answer {
    is_present: bool,
    findings: BTreeSet<String>,
}

/// By variant and release.
type Measured = BTreeMap<(String, Vec<u32>), Answer>;

pub(crate) fn run(args: &[OsString]) -> anyhow::Result<ExitCode> {
    let results = match args {
        [] => xtask::repository().join("results"),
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
    let sections = FOLDERS
        .iter()
        .map(|(folder, heading)| Ok(format!("## {heading}\n\n{}", section(folder, &results)?)));
    let page = format!(
        "{HEAD}A finding names what went wrong in the cluster, with its figures. It does not name the line of Karpenter that is at fault.\n\n{}",
        sections.collect::<anyhow::Result<Vec<_>>>()?.join("\n")
    );
    let path = xtask::repository().join("docs/corpus.md");
    fs::write(&path, page).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn section(folder: &str, results: &Path) -> anyhow::Result<String> {
    let corpus = xtask::repository().join("scenarios").join(folder);
    let listed = duct::cmd!(xtask::churnlab()?, "scenario", "list", corpus, "--format", "json")
        .read()
        .context("cannot list the corpus")?;
    let mut all = Vec::new();
    for line in listed.lines() {
        let scenario: Scenario = serde_json::from_str(line)?;
        let probes = results.join(experiment::BISECT).join(&scenario.name);
        let mut stored = if probes.is_dir() { summaries(&probes)? } else { Vec::new() };
        stored.extend(summaries(&results.join(&scenario.name))?);
        let measured = measured(&scenario, &stored);
        all.push((scenario, measured));
    }
    let releases = all.iter().flat_map(|(_, measured)| measured.keys().map(|(_, release)| release));
    let newest = releases.max().context("there is no result")?;
    let rows = all.iter().map(|(scenario, measured)| row(folder, scenario, measured, newest));
    let table = rows.collect::<anyhow::Result<String>>()?;
    let count = |holds: &dyn Fn(&Measured) -> bool| all.iter().filter(|(_, it)| holds(it)).count();
    Ok(format!(
        "Of these {} reports, {} still show in {}, and {} get a [finding](metrics.md#findings) that none of their controls gets.\n\n{TABLE}{table}",
        all.len(),
        count(&|measured| shows_in(measured, newest) == Some(true)),
        release_name(newest),
        count(&|measured| !findings(measured).is_empty()),
    ))
}

/// None unless each variant that ever has the symptom was run on that release.
fn shows_in(measured: &Measured, release: &[u32]) -> Option<bool> {
    let showing = measured.iter().filter(|(_, answer)| answer.is_present);
    let answers =
        showing.map(|((variant, _), _)| measured.get(&(variant.clone(), release.to_vec())));
    Some(answers.collect::<Option<Vec<_>>>()?.iter().any(|answer| answer.is_present))
}

/// Oldest first.
fn summaries(folder: &Path) -> anyhow::Result<Vec<Summary>> {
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
fn measured(scenario: &Scenario, summaries: &[Summary]) -> Measured {
    let answer = |variant: &Variant| {
        let numbers = variant.karpenter.strip_prefix('v')?.split('.');
        let release = numbers.map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let is_present = variant.runs.iter().filter_map(|run| run.reproduced).max()?;
        let findings = variant.runs.iter().flat_map(|run| &run.findings);
        let findings = findings.map(|it| it.kind.clone()).collect();
        Some(((variant.name.clone(), release), Answer { is_present, findings }))
    };
    let current = summaries.iter().filter(|summary| summary.hash == scenario.hash);
    current.flat_map(|summary| &summary.variants).filter_map(answer).collect()
}

/// The kinds that come with the symptom, and never without it.
fn findings(measured: &Measured) -> Vec<String> {
    let [with, without] = [true, false].map(|wanted| {
        let answers = measured.values().filter(|it| it.is_present == wanted);
        BTreeSet::from_iter(answers.flat_map(|it| &it.findings))
    });
    with.difference(&without).map(|kind| format!("`{kind}`")).collect()
}

fn row(
    folder: &str,
    scenario: &Scenario,
    measured: &Measured,
    newest: &[u32],
) -> anyhow::Result<String> {
    let Scenario { name, summary, links, variants, .. } = scenario;
    let is_measured = |variant: &str| measured.keys().any(|(its, _)| its == variant);
    if let Some(variant) = variants.iter().find(|variant| !is_measured(variant)) {
        bail!("{name}/{variant} has no valid result since it was last edited; run it first");
    }
    let Some(is_still_there) = shows_in(measured, newest) else {
        bail!("{name} has no valid result on {}; run it with --karpenter", release_name(newest));
    };
    let cell = |wanted: bool| {
        let lines = variants.iter().filter_map(|variant| {
            let releases = measured
                .iter()
                .filter(|((its, _), answer)| its == variant && answer.is_present == wanted)
                .map(|((_, release), _)| release_name(release));
            let releases = Vec::from_iter(releases).join(", ");
            (!releases.is_empty()).then(|| format!("`{variant}` {releases}"))
        });
        Vec::from_iter(lines).join("<br>")
    };
    let symptom = Vec::from_iter(summary.split_whitespace()).join(" ");
    Ok(format!(
        "| [{name}](../scenarios/{folder}/{name}.yaml) | {} | {} | {} | {} | {} | {} |\n",
        links.first().map(|url| link(url)).unwrap_or_default(),
        symptom.replace('|', "\\|"),
        if is_still_there { "still there" } else { "gone" },
        cell(true),
        cell(false),
        findings(measured).join("<br>")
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
    use super::*;
    use crate::summary::{Finding, Run};

    #[test]
    fn a_row_holds_the_newest_valid_answer_of_each_release() {
        let scenario = Scenario {
            name: "bug".into(),
            hash: "now".into(),
            summary: "It\nloops.".into(),
            links: vec!["https://github.com/kubernetes-sigs/karpenter/issues/1".into()],
            variants: vec!["reported".into()],
        };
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
            let kinds =
                ["everywhere"].into_iter().chain((reproduced == Some(true)).then_some("cause"));
            let findings = kinds.map(|kind| Finding { kind: kind.into() }).collect();
            let runs = vec![Run { reproduced, findings, ..Run::default() }];
            let variant = Variant {
                name: "reported".into(),
                karpenter: karpenter.into(),
                runs,
                ..Variant::default()
            };
            Summary { hash: hash.into(), variants: vec![variant], ..Summary::default() }
        });
        let row = |stored, newest| row("upstream", &scenario, &measured(&scenario, stored), newest);
        let written = row(&stored, &[1, 14, 0]).unwrap();
        let end =
            "| It loops. | gone | `reported` v1.9.0, v1.13.0 | `reported` v1.14.0 | `cause` |\n";
        assert!(written.contains("[karpenter#1]") && written.ends_with(end), "{written}");
        assert!(row(&stored[2..], &[1, 13, 0]).unwrap().contains("| still there |"));
        assert!(row(&stored, &[1, 15, 0]).is_err() && row(&stored[6..], &[1, 2, 0]).is_err());
    }
}
