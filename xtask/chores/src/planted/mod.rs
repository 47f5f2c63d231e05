//! `cargo xtask planted`: measures the hunter, on copies of Karpenter that each have one bug put in.

mod bugs;

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::Value;

use bugs::{BUGS, Bug, RELEASE};

const USAGE: &str = "\
Usage: cargo xtask planted [--seed N] [ROW]...

Hunts for 60 runs on the unchanged release, and for up to as many on each planted bug. A ROW is `unchanged` or the
kind of a bug's finding, and the default is all. The runs are kept in results/.planted. Rates need an idle machine.

It exits with 1 if more than one bug is missed, or if the unchanged release has a violation that is not known.
";

const UNCHANGED: &str = "unchanged";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Hunt {
    runs: u32,
    case_seconds: f64,
    invalid: serde_json::Map<String, Value>,
    violations: Vec<Violation>,
}

#[derive(Deserialize)]
struct Violation {
    kind: String,
    cases: Vec<u32>,
    known: Option<String>,
}

pub(crate) fn run(args: &[OsString]) -> anyhow::Result<ExitCode> {
    let args = Vec::from_iter(args.iter().map(|arg| arg.to_str().unwrap_or_default()));
    let (seed, asked) = match &args[..] {
        ["--seed", seed, rest @ ..] => (*seed, rest),
        rest => ("1", rest),
    };
    let rows = Vec::from_iter([UNCHANGED].into_iter().chain(BUGS.iter().map(|bug| bug.kind)));
    if asked.iter().any(|row| !rows.contains(row)) {
        eprint!("{USAGE}");
        return Ok(ExitCode::from(2));
    }
    let (binary, out) = (xtask::churnlab()?, xtask::repository().join("results/.planted"));
    let (mut missed, mut has_alarm) = (0, false);
    println!("| Planted | Found | In case | Invalid runs | Runs an hour |\n|---|---|--:|--:|--:|");
    for row in rows.iter().filter(|row| asked.is_empty() || asked.contains(row)) {
        let (bug, folder) = (BUGS.iter().find(|bug| bug.kind == *row), out.join(row));
        let mut flags = vec![OsString::from("--karpenter")];
        match bug {
            Some(bug) => {
                flags.extend([plant(bug, &folder.join("karpenter"))?, "--fail-fast".into()])
            }
            None => flags.push(RELEASE.into()),
        }
        let hunt = hunt(&binary, seed, &folder, flags)?;
        let new = Vec::from_iter(hunt.violations.iter().filter(|it| it.known.is_none()));
        missed += usize::from(bug.is_some() && new.iter().all(|it| it.kind != *row));
        has_alarm |= bug.is_none() && !new.is_empty();
        let found = Vec::from_iter(new.iter().map(|it| format!("`{}`", it.kind))).join(", ");
        println!(
            "| {} | {} | {} | {} of {} | {:.0} |",
            bug.map_or("nothing", |bug| bug.slip),
            if found.is_empty() { "nothing" } else { &found },
            new.first().and_then(|it| it.cases.first()).map(u32::to_string).unwrap_or_default(),
            hunt.invalid.len(),
            hunt.runs,
            f64::from(hunt.runs) * 3600.0 / hunt.case_seconds,
        );
    }
    Ok(ExitCode::from(u8::from(missed > 1 || has_alarm)))
}

fn hunt(binary: &Path, seed: &str, out: &Path, flags: Vec<OsString>) -> anyhow::Result<Hunt> {
    let fixed = [
        "hunt",
        "--runs=60",
        "--cases=long",
        "--no-shrink",
        "--format=json",
        "--seed",
        seed,
        "--out",
    ]
    .map(OsString::from);
    let output = duct::cmd(binary, [&fixed[..], &[out.into()], &flags].concat())
        .stdout_capture()
        .unchecked()
        .run()?;
    ensure!(matches!(output.status.code(), Some(0 | 1)), "the hunt ended with {}", output.status);
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// Makes `copy` a checkout of the release with the bug in it.
fn plant(bug: &Bug, copy: &Path) -> anyhow::Result<OsString> {
    let module = format!("sigs.k8s.io/karpenter@{RELEASE}");
    let found: Value =
        serde_json::from_str(&duct::cmd!("go", "mod", "download", "-json", &module).read()?)?;
    let source =
        Path::new(found["Dir"].as_str().with_context(|| format!("Go did not unpack {module}"))?);
    for entry in walkdir::WalkDir::new(source) {
        let entry = entry?;
        let target = copy.join(entry.path().strip_prefix(source)?);
        // Go keeps its files read-only, and a plain copy would be too.
        if entry.file_type().is_dir() {
            fs::create_dir_all(&target)
        } else {
            fs::write(&target, fs::read(entry.path())?)
        }?;
    }
    for file in bug.files {
        let path = copy.join("pkg").join(file);
        let text = fs::read_to_string(&path)?;
        ensure!(
            text.matches(bug.right).count() == 1,
            "{file} does not hold `{}` exactly once",
            bug.right
        );
        fs::write(&path, text.replace(bug.right, bug.wrong))?;
    }
    Ok(copy.into())
}
