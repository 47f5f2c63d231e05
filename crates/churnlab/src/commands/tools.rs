//! `churnlab tools`: the cache of programs, for CI and offline work.

use anyhow::Result;
use churnlab_scenario::{USUAL_AWS_PROVIDER, USUAL_KARPENTER};
use churnlab_text::shell_word;
use churnlab_toolchain::{
    CacheEntry, Codebase, DEFAULT_KUBERNETES, KarpenterSource, Program, Prune, Tool, Toolchain,
    Version, kubernetes_version,
};
use indicatif::HumanBytes;

use crate::output::{self, Format};
use crate::status::Status;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show the cached programs
    List {
        /// `json` prints an array of entries
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Fetch or build what a run needs, so that it can run offline
    #[command(
        after_help = "Example:\n  churnlab tools fetch --karpenter v1.14.1 --karpenter latest --kubernetes 1.33"
    )]
    Fetch(FetchArgs),
    /// Remove damaged entries, builds of checkouts, and what other versions of churnlab left
    Prune {
        /// Remove everything that no running lab is using
        #[arg(long)]
        all: bool,
    },
}

#[derive(clap::Args)]
pub(crate) struct FetchArgs {
    /// A Karpenter release or checkout; repeatable [default: that of the founding scenarios, and latest]
    #[arg(long, value_name = "VERSION|DIR", value_parser = core_source)]
    karpenter: Vec<KarpenterSource>,
    /// A release or checkout of the AWS provider; repeatable [default: the one that an import runs, unless --karpenter is given]
    #[arg(long, value_name = "VERSION|DIR", value_parser = aws_source)]
    aws: Vec<KarpenterSource>,
    /// A Kubernetes version, such as 1.33, in place of the default one; repeatable
    #[arg(long, value_name = "VERSION", value_parser = exact_kubernetes)]
    kubernetes: Vec<Version>,
    /// Also kind, for the kind back end
    #[arg(long)]
    kind: bool,
    /// Also kubectl
    #[arg(long)]
    kubectl: bool,
    /// Also kwokctl
    #[arg(long)]
    kwokctl: bool,
}

fn core_source(text: &str) -> Result<KarpenterSource, churnlab_toolchain::Error> {
    KarpenterSource::parse(Codebase::Core, text)
}

fn aws_source(text: &str) -> Result<KarpenterSource, churnlab_toolchain::Error> {
    KarpenterSource::parse(Codebase::Aws, text)
}

fn exact_kubernetes(text: &str) -> Result<Version, churnlab_toolchain::Error> {
    kubernetes_version(Some(text))
}

pub(crate) fn run(command: Command) -> Result<Status> {
    let toolchain = Toolchain::open(|progress| output::note(&progress.to_string()))?;
    match command {
        Command::List { format } => list(&toolchain, format)?,
        Command::Fetch(arguments) => fetch(&toolchain, arguments)?,
        Command::Prune { all } => {
            prune(&toolchain, if all { Prune::All } else { Prune::Unneeded })?
        }
    }
    Ok(Status::Passed)
}

fn list(toolchain: &Toolchain, format: Format) -> Result<()> {
    let entries = toolchain.list()?;
    match format {
        Format::Json => output::print_json(&entries),
        Format::Text => {
            print_entries(&entries)?;
            output::print(&format!("{} in {}\n", total(&entries), toolchain.root().display()))
        }
    }
}

fn fetch(toolchain: &Toolchain, arguments: FetchArgs) -> Result<()> {
    let FetchArgs { mut karpenter, mut aws, mut kubernetes, kind, kubectl, kwokctl } = arguments;
    if karpenter.is_empty() {
        karpenter = vec![
            KarpenterSource::release(Codebase::Core, USUAL_KARPENTER)?,
            KarpenterSource::release(Codebase::Core, "latest")?,
        ];
        if aws.is_empty() {
            aws.push(aws_source(USUAL_AWS_PROVIDER)?);
        }
    }
    if kubernetes.is_empty() {
        kubernetes.push(DEFAULT_KUBERNETES);
    }
    // First, as it is the likeliest to be refused.
    let mut tools = Vec::from_iter(karpenter.into_iter().map(Tool::Karpenter));
    tools.extend(aws.into_iter().map(Tool::AwsProvider));
    tools.extend(kubernetes.into_iter().map(Tool::Kubernetes).chain([Tool::Etcd, Tool::Kwok]));
    let for_runs = tools.len();
    let by_hand = [(kind, Tool::Kind), (kubectl, Tool::Kubectl), (kwokctl, Tool::Kwokctl)];
    tools.extend(by_hand.into_iter().filter_map(|(is_wanted, tool)| is_wanted.then_some(tool)));

    for (index, Program { path, version, .. }) in toolchain.prepare(&tools)?.iter().enumerate() {
        let path = shell_word(&path.to_string_lossy());
        let place = if index < for_runs { String::new() } else { format!(" at {path}") };
        output::print(&format!("{} {version} is ready{place}\n", tools[index].name()))?;
    }
    Ok(())
}

fn prune(toolchain: &Toolchain, what: Prune) -> Result<()> {
    let pruned = toolchain.prune(what)?;
    print_entries(&pruned.removed)?;
    output::print(&format!("Removed {}\n", total(&pruned.removed)))?;
    for entry in pruned.in_use {
        output::print(&format!(
            "Kept {} {}, which a running lab is using\n",
            entry.tool, entry.version
        ))?;
    }
    Ok(())
}

fn print_entries(entries: &[CacheEntry]) -> Result<()> {
    let row = |CacheEntry { tool, version, state, bytes, .. }: &CacheEntry| {
        [tool.clone(), version.clone(), state.name().to_owned(), HumanBytes(*bytes).to_string()]
    };
    output::print_columns(&Vec::from_iter(entries.iter().map(row)))
}

fn total(entries: &[CacheEntry]) -> String {
    let noun = if entries.len() == 1 { "entry" } else { "entries" };
    format!(
        "{} {noun} ({})",
        entries.len(),
        HumanBytes(entries.iter().map(|entry| entry.bytes).sum())
    )
}
