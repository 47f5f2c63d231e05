//! `cargo xtask nightly`: what the nightly workflow does, on this machine.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::Context;

const USAGE: &str = "\
Usage: cargo xtask nightly [pinned|latest|kind]... [-- ARGS]

  pinned  every scenario on its own Karpenter release, against the baselines
  latest  every scenario on upstream's newest release, against the baselines
  kind    the founding scenarios on kind, in real time

The default is pinned and latest. ARGS replace the scenarios, and may add flags of `scenario run`.
";

const CORE: &str = "sigs.k8s.io/karpenter";
const AWS: &str = "github.com/aws/karpenter-provider-aws";

const FAILED: i32 = 1;
const BAD_INPUT: i32 = 2;
const LAB_FAILED: i32 = 3;

pub(crate) fn run(args: &[OsString]) -> anyhow::Result<ExitCode> {
    let mut halves = args.splitn(2, |arg| arg == "--");
    let (legs, extra) = (halves.next().unwrap_or_default(), halves.next());
    let mut legs: Vec<_> = legs.iter().map(|leg| leg.to_str().unwrap_or_default()).collect();
    if legs.iter().any(|leg| ["-h", "--help"].contains(leg)) {
        print!("{USAGE}");
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(unknown) = legs.iter().find(|leg| !["pinned", "latest", "kind"].contains(leg)) {
        eprint!("error: there is no part of the night called `{unknown}`\n\n{USAGE}");
        return Ok(ExitCode::from(BAD_INPUT as u8));
    }
    if legs.is_empty() {
        legs = vec!["pinned", "latest"];
    }

    let binary = xtask::churnlab()?;
    // A folder of its own keeps an earlier night's results out of this night's check.
    let started = SystemTime::UNIX_EPOCH.elapsed()?.as_secs();
    let night = xtask::repository().join(format!("results/.nightly/{started}"));
    let mut worst = 0;
    for leg in legs {
        let out = night.join(leg);
        let status = run_leg(&binary, leg, extra, &out)?;
        eprintln!("nightly, {leg}: exit status {status}; results in {}", out.display());
        worst = worst.max(status);
        if status > LAB_FAILED {
            break;
        }
    }
    Ok(ExitCode::from(worst as u8))
}

/// churnlab's own `latest` is the newest that it was verified with, so it would never bring news.
fn newest_release(module: &str) -> anyhow::Result<String> {
    duct::cmd!("go", "list", "-m", "-f", "{{.Version}}", format!("{module}@latest"))
        .read()
        .with_context(|| format!("cannot ask Go for the newest release of {module}"))
}

/// The shipped scenarios, by the module whose releases they name. Those that the command line gives are taken to name the core's.
fn scenarios_by_module(
    extra: Option<&[OsString]>,
) -> anyhow::Result<Vec<(&'static str, Vec<OsString>)>> {
    let (mut core, mut aws) = (Vec::new(), Vec::new());
    for path in churnlab_scenario::discover_in(
        &churnlab_documents::Disk,
        &xtask::repository().join("scenarios"),
    )? {
        let provider =
            churnlab_scenario::load_from(&churnlab_documents::Disk, &path, &Default::default())?
                .plans[0]
                .cloud
                .provider;
        if provider == churnlab_plan::Provider::Aws { &mut aws } else { &mut core }
            .push(path.into());
    }
    Ok(match extra {
        Some(given) => vec![(CORE, given.to_vec())],
        None => vec![(CORE, core), (AWS, aws)],
    })
}

fn run_leg(
    binary: &Path,
    leg: &str,
    extra: Option<&[OsString]>,
    out: &Path,
) -> anyhow::Result<i32> {
    let churnlab = |words: &[&str], more: &[OsString]| {
        let args = words.iter().map(OsString::from).chain(["--out".into(), out.into()]);
        let command = duct::cmd(binary, args.chain(more.iter().cloned())).unchecked();
        let status = command.run().context("cannot start churnlab")?.status;
        anyhow::Ok(status.code().unwrap_or(LAB_FAILED))
    };
    if leg == "kind" {
        return churnlab(&["scenario", "run", "--backend", "kind"], extra.unwrap_or_default());
    }
    let mut ran = 0;
    for (module, scenarios) in scenarios_by_module(extra)? {
        // Expectations describe the pinned release. On another, the baseline is the only judge.
        let newest = (leg == "latest").then(|| newest_release(module)).transpose()?;
        let release = newest.as_deref().map(|newest| ["--karpenter", newest, "--expect", "none"]);
        let release = release.as_ref().map_or(&[][..], |flags| flags);
        if ran <= LAB_FAILED {
            ran = ran.max(churnlab(&[&["scenario", "run"], release].concat(), &scenarios)?);
        }
    }
    if ran > LAB_FAILED || !out.exists() {
        return Ok(ran);
    }
    let baselines = ["--baselines".into(), xtask::repository().join("results/baselines").into()];
    let checked = churnlab(&["baseline", "check"], &baselines)?;
    // A failed expectation is left to the check, which can tell a regression from a bug that upstream has fixed.
    Ok(if ran == FAILED { checked } else { checked.max(ran) })
}
