//! `churnlab explain`.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;
use churnlab_explain::account::Replay;
use churnlab_explain::{Cluster, Explanation, LogFile, Object};
use churnlab_journal::JOURNAL_FILE;
use churnlab_plan::FindingKind;
use churnlab_report::terminal;
use churnlab_results::{RunSummary, VariantSummary};
use churnlab_text::listed;
use tempfile::NamedTempFile;

use super::results::StoredRuns;
use crate::output::{self, Format};
use crate::status::{BadInput, Status, refuse};

const ABOUT: &str = "\
An OBJECT is NodeClaim/NAME, Node/NAME, NodePool/NAME, Pod/NAMESPACE/NAME, or a workload such as Deployment/NAME. A RUN is as for `results`.

Examples:
  churnlab explain my-bug NodeClaim/workers-x7k2p
  churnlab explain ovh-spin-up-loop Pod/worker --variant baseline
  churnlab explain --log karpenter.log.gz
  churnlab explain --log a.log b.log Deployment/web --events events.json";

/// The findings that an explanation already tells in its own words.
const ANSWERED: [FindingKind; 6] = [
    FindingKind::DrainBlocked,
    FindingKind::DriftStuck,
    FindingKind::NodeNotConsolidated,
    FindingKind::PodUnschedulable,
    FindingKind::PoolMatchesNothing,
    FindingKind::WorkloadOutage,
];

/// Say why a node was launched, kept or removed, and why a pod waited or moved
#[derive(clap::Args)]
#[command(after_help = ABOUT, override_usage = "churnlab explain [OPTIONS] RUN OBJECT\n       churnlab explain [OPTIONS] --log FILE... [OBJECT]")]
pub(crate) struct Args {
    #[arg(value_name = "RUN OBJECT", hide = true)]
    words: Vec<PathBuf>,
    /// The variant [default: the first that has the object]
    #[arg(long, value_name = "NAME", conflicts_with = "log")]
    variant: Option<String>,
    /// Which of a variant's repeated runs [default: the first that has the object]
    #[arg(long, value_name = "N", conflicts_with = "log")]
    run: Option<u32>,
    /// A real Karpenter's log, plain or gzipped, in place of a run; `-` is standard input
    #[arg(long, value_name = "FILE", num_args = 1..)]
    log: Vec<PathBuf>,
    /// That cluster's Events, from `kubectl get events -A -o json`; repeatable
    #[arg(long, value_name = "FILE", requires = "log")]
    events: Vec<PathBuf>,
    /// A dump of that cluster, as for `import`, by which to name what sets off the churn; repeatable
    #[arg(long, value_name = "FILE", requires = "log")]
    cluster: Vec<PathBuf>,
    #[command(flatten)]
    stored: StoredRuns,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Status> {
    let (title, explanation) =
        if args.log.is_empty() { from_run(&args)? } else { from_logs(&args)? };
    match args.stored.format {
        Format::Json => output::print_json(&explanation)?,
        Format::Text => output::print(&terminal::explanation(
            &title,
            &explanation,
            output::width(),
            console::colors_enabled(),
        ))?,
    }
    Ok(Status::Passed)
}

fn object(word: &Path) -> Result<Object, churnlab_explain::Error> {
    word.to_string_lossy().parse()
}

fn from_run(args: &Args) -> anyhow::Result<(String, Explanation)> {
    let [name, word] = &args.words[..] else {
        refuse!(
            "name a run and an object, as in `churnlab explain my-bug Pod/worker`, or give a log with --log"
        );
    };
    let (object, folder) = (object(word)?, args.stored.open(name)?);
    let summary = folder.summary();
    let is_wanted = |it: &&VariantSummary| {
        args.variant.as_ref().is_none_or(|name| [&it.name, &it.label].contains(&name))
    };
    let runs = summary
        .variants
        .iter()
        .filter(is_wanted)
        .flat_map(|variant| variant.runs.iter().map(move |run| (variant, run)));
    let runs =
        Vec::from_iter(runs.filter(|(_, it)| args.run.is_none_or(|number| number == it.run)));
    let place = |(variant, run): &(&VariantSummary, &RunSummary)| {
        folder.path.join(variant.run_name(run.run))
    };

    let mut first_refusal = None;
    for chosen @ (variant, run) in &runs {
        let replay = Replay::read(&place(chosen).join(JOURNAL_FILE))?;
        let path = place(chosen).join("karpenter.log");
        let log = LogFile { name: path.display().to_string(), path };
        let whose = if runs.len() == 1 {
            format!("{}/{}", summary.scenario, variant.label)
        } else {
            summary.directory.clone()
        };
        let mut explanation = match churnlab_explain::from_run(&replay, &log, &object, &whose) {
            Err(unknown @ churnlab_explain::Error::Unknown { .. }) => {
                first_refusal.get_or_insert(unknown);
                continue;
            }
            outcome => outcome?,
        };
        let name = explanation.object.clone().unwrap_or_default();
        let others = run.findings.iter().filter(|it| !ANSWERED.contains(&it.kind));
        let about_it = others.filter(|it| {
            it.evidence.objects.contains(&name)
                || it.message.contains(&format!("`{}`", object.name))
        });
        explanation.notes.extend(
            about_it.map(|it| format!("The run's diagnosis has {}: {}", it.kind, it.message)),
        );
        explanation.notes.extend(
            run.invalid
                .iter()
                .map(|why| format!("The run is invalid, so none of this can be trusted: {why}")),
        );
        if runs.len() > 1 {
            explanation.notes.push(format!(
                "This is from run {} of the variant `{}`. Choose another with --variant and --run.",
                run.run, variant.label
            ));
        }
        return Ok((format!("{name} in {}/{}", summary.scenario, variant.label), explanation));
    }
    let held = summary
        .variants
        .iter()
        .map(|it| format!("{} ({})", it.label, churnlab_text::counted(it.runs.len(), "run")));
    Err(first_refusal.map_or_else(
        || {
            BadInput(format!(
                "{} has no such variant and run; it has {}",
                summary.directory,
                listed(held, 20)
            ))
            .into()
        },
        Into::into,
    ))
}

fn from_logs(args: &Args) -> anyhow::Result<(String, Explanation)> {
    let (mut paths, mut words) = (args.log.clone(), args.words.clone());
    // `--log` takes every word after it, the object included.
    let is_object = |it: &mut PathBuf| {
        !it.exists()
            && object(it)
                .is_ok_and(|it| it.kind.is_some() || !it.name.contains('.') && it.name != "-")
    };
    if words.is_empty() && paths.len() > 1 {
        words.extend(paths.pop_if(is_object));
    }
    if words.len() > 1 {
        refuse!("--log takes the place of a run, so name one object at most");
    }
    let object = words.first().map(|word| object(word)).transpose()?;
    let copies =
        paths.iter().map(|path| copy_of_stream(path)).collect::<anyhow::Result<Vec<_>>>()?;
    let logs = paths.iter().zip(&copies).map(|(path, copy)| LogFile {
        name: if path == "-" { "standard input".to_owned() } else { path.display().to_string() },
        path: copy.as_ref().map_or(path.as_path(), NamedTempFile::path).to_owned(),
    });
    let read = |path: &PathBuf| {
        let name = path.display().to_string();
        fs::read(path)
            .map(|bytes| (name.clone(), bytes))
            .map_err(|source| churnlab_explain::Error::Read { name, source })
    };
    let events = args.events.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let mut cluster = Cluster::default();
    for path in &args.cluster {
        let (name, bytes) = read(path)?;
        cluster.add(&name, &bytes)?;
    }
    let explanation =
        churnlab_explain::from_logs(&Vec::from_iter(logs), &events, &cluster, object.as_ref())?;
    Ok((explanation.object.clone().unwrap_or_else(|| "Karpenter's log".to_owned()), explanation))
}

/// A log is read twice, which a pipe cannot be.
fn copy_of_stream(path: &Path) -> anyhow::Result<Option<NamedTempFile>> {
    let mut stream: Box<dyn io::Read> = match path.metadata() {
        _ if path == "-" => Box::new(io::stdin()),
        Ok(it) if !it.is_file() && !it.is_dir() => Box::new(File::open(path)?),
        _ => return Ok(None),
    };
    let mut copy = NamedTempFile::new()?;
    io::copy(&mut stream, &mut copy)
        .with_context(|| format!("cannot keep a copy of {}", path.display()))?;
    Ok(Some(copy))
}
