//! `churnlab doctor`.

use std::process::{Command, Stdio};

use anyhow::{Context, bail};
use churnlab_clock::Clock;
use churnlab_cluster::{Engine, Lease, NODE_IMAGE, abandoned_folders};
use churnlab_container::Docker;
use churnlab_runner::error_chain;
use churnlab_text::printable;
use churnlab_toolchain::{EntryState, Toolchain};
use console::style;

use crate::output::{self, Format};
use crate::session::DEFAULT_IMAGE;
use crate::status::Status;

/// Say which back ends and clocks work here, and why not the others
///
/// It starts no cluster and downloads nothing. The exit status is 3 if no back end works.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The container back end's image
    #[arg(long, value_name = "IMAGE", env = "CHURNLAB_IMAGE", default_value = DEFAULT_IMAGE)]
    image: String,
    /// The kind back end's node image
    #[arg(long, value_name = "IMAGE", env = "CHURNLAB_NODE_IMAGE", default_value = NODE_IMAGE, hide_default_value = true)]
    node_image: String,
    /// `json` prints an array of the checks
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(serde::Serialize)]
struct Check {
    /// With `name`, the flag that selects it.
    kind: &'static str,
    name: &'static str,
    works: bool,
    detail: String,
}

impl Check {
    fn new(kind: &'static str, name: &'static str, outcome: anyhow::Result<String>) -> Self {
        Self {
            kind,
            name,
            works: outcome.is_ok(),
            detail: outcome.unwrap_or_else(|error| error_chain(error.as_ref())),
        }
    }

    fn line(&self) -> String {
        let verdict = if self.works { style("yes").green() } else { style("no ").red() };
        format!(
            "{:<21}{verdict}  {}\n",
            format!("--{} {}", self.kind, self.name),
            printable(&self.detail)
        )
    }
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let toolchain = Toolchain::open(|_| {})?;
    let checks = [
        Check::new(
            "backend",
            "process",
            programs(&toolchain, &["etcd", "kubernetes", "kwok", "karpenter"]),
        ),
        Check::new("backend", "kind", kind(&toolchain, &args.node_image)),
        Check::new("backend", "container", container(&args.image)),
        Check::new("clock", "fast", fast_clock()),
        Check::new("clock", "real", Ok("on every back end".to_owned())),
    ];
    match args.format {
        Format::Json => output::print_json(&checks)?,
        Format::Text => output::print(&checks.iter().map(Check::line).collect::<String>())?,
    }
    if !Lease::abandoned(toolchain.root()).is_empty() || !abandoned_folders().is_empty() {
        output::note("A crashed run left something behind; `churnlab clean` removes it.");
    }
    Ok(if checks.iter().any(|check| check.kind == "backend" && check.works) {
        Status::Passed
    } else {
        Status::LabFailed
    })
}

fn programs(toolchain: &Toolchain, needed: &[&str]) -> anyhow::Result<String> {
    let cached = toolchain.list()?;
    let is_cached = |tool: &str| {
        cached.iter().any(|entry| entry.tool == tool && entry.state == EntryState::Ready)
    };
    let missing =
        needed.iter().copied().filter(|tool| !is_cached(tool)).collect::<Vec<_>>().join(", ");
    if missing.is_empty() {
        return Ok("its programs are cached".to_owned());
    }
    let go = Command::new("go").arg("version").stdout(Stdio::null()).stderr(Stdio::null()).status();
    if !go.is_ok_and(|status| status.success()) {
        bail!("it must build {missing}, and there is no working `go` on PATH; install Go");
    }
    Ok(format!("the first run fetches {missing}"))
}

fn kind(toolchain: &Toolchain, image: &str) -> anyhow::Result<String> {
    let engine = Engine::find()?;
    let programs = programs(toolchain, &["kind", "kwok", "karpenter"])?;
    let image = if engine.has_image(image) {
        "has the node image"
    } else {
        "must first pull the node image"
    };
    Ok(format!("{engine} answers, and {image}; {programs}"))
}

fn container(image: &str) -> anyhow::Result<String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async { Docker::connect().await?.find_image(image).await })?;
    Ok(format!("the engine answers, and has {image}"))
}

fn fast_clock() -> anyhow::Result<String> {
    Clock::fast().context("only in the container back end")?;
    Ok("in the process and container back ends; each run proves it before time zero".to_owned())
}
