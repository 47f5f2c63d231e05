//! Lays a request out as runs, and gives each scenario its folder.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use anyhow::Context;
use churnlab_journal::{ClockKind, JOURNAL_FILE};
use churnlab_plan::{Plan, Scenario};
use churnlab_report::RunFolder;
use churnlab_results::{Batch, Run, Shard, Summary};
use churnlab_runner::{ClockChoice, Tools};
use churnlab_toolchain::{Codebase, Karpenter};

use super::{Request, RunSettings, Session, preflight, run_id, tools};
use crate::output;
use crate::status::refuse;

pub(super) struct Job<'a> {
    /// An index into the folders.
    pub(super) folder: usize,
    pub(super) plan: &'a Plan,
    /// Today's plan, if the run can start from that one's settled cluster.
    pub(super) origin: Option<&'a Plan>,
    pub(super) run: u32,
    pub(super) tools: Tools,
    pub(super) path: PathBuf,
    pub(super) title: String,
}

pub(super) struct Folder {
    pub(super) path: PathBuf,
    pub(super) unfinished: usize,
    /// Keeps another lab from resuming it.
    _lock: File,
}

/// What `--karpenter` or `--provider` names, in each codebase that a plan runs.
type Builds = BTreeMap<Codebase, Vec<Karpenter>>;

struct Planned<'a, 'b> {
    scenario: usize,
    plan: &'a Plan,
    karpenter: Option<&'b Karpenter>,
    run: u32,
    name: String,
}

/// Checks and builds everything before it writes anything.
pub(super) fn prepare<'a>(
    session: &Session,
    request: &'a Request<'_>,
) -> anyhow::Result<(Vec<Folder>, Vec<Job<'a>>)> {
    preflight::check_request(request)?;
    // First, as it is the likeliest to be refused.
    let own = request.settings.provider.as_ref();
    let own = own.map(|it| {
        let built = session.toolchain.provider(&it.folder, it.author.crds());
        built.map(|built| built.with_environment(it.environment.clone()))
    });
    let own = own.transpose()?;
    // A shard needs only the tools of its share, which is not known yet.
    let plans = request.scenarios.iter().flat_map(|scenario| &scenario.plans);
    session.fetch_tools(
        plans.clone().filter(|_| request.settings.shard.is_none()),
        &request.karpenter,
    )?;
    let mut builds = Builds::new();
    for codebase in BTreeSet::from_iter(plans.map(tools::codebase)) {
        let chosen = request.karpenter.iter();
        let built = chosen.map(|source| session.toolchain.karpenter(codebase, source));
        builds.insert(codebase, built.chain(own.clone().map(Ok)).collect::<Result<_, _>>()?);
    }
    // A release has the same label in every codebase, and a checkout is of only one.
    let labels = Vec::from_iter(builds.values().take(1).flatten().map(tools::label));
    if let Some(twice) = labels
        .iter()
        .enumerate()
        .find_map(|(index, label)| labels[..index].contains(label).then_some(label))
    {
        refuse!("--karpenter names {twice} twice");
    }
    let blank = Batch {
        shard: request.settings.shard,
        expect: request.settings.expect,
        karpenter: labels,
        gate: request.settings.gate.clone(),
        ..Batch::default()
    };
    let planned = plan_runs(request, &builds, &blank);
    let is_mine = share(&planned, request.settings.shard);
    let mine = planned.iter().zip(is_mine).filter_map(|(run, is_mine)| is_mine.then_some(run));
    let equipped: Vec<_> = mine
        .map(|run| Ok((run, session.tools(run.plan, run.karpenter)?)))
        .collect::<anyhow::Result<_>>()?;

    let (mut folders, mut jobs) = (Vec::new(), Vec::new());
    for runs in equipped.chunk_by(|(a, _), (b, _)| a.scenario == b.scenario) {
        let index = runs[0].0.scenario;
        let scenario = &request.scenarios[index];
        let names = planned.iter().filter(|run| run.scenario == index).map(|run| run.name.clone());
        let own = runs
            .iter()
            .filter(|_| request.settings.shard.is_some())
            .map(|(run, _)| run.name.clone());
        let batch = Batch {
            planned: names.collect(),
            assigned: own.collect(),
            sources: source_names(&scenario.files),
            ..blank.clone()
        };
        let mut folder = match &request.more {
            Some(more) => reopen(more.folder.clone(), &batch)?,
            None => open_folder(&session.options.out, scenario, &batch, request.resume)?,
        };
        // The runs of a shard are compared with those of others, so each must settle by itself.
        let branches = batch.gate.is_some() && batch.shard.is_none() && batch.planned.len() > 1;
        let today = scenario.plans.first().filter(|_| branches);
        for (Planned { plan, run, name, .. }, tools) in runs {
            let path = folder.path.join(name);
            if !is_done(&path, tools, session.options.clock()) {
                let short_name =
                    name.strip_suffix("/1").filter(|_| request.runs_of(plan) == 1).unwrap_or(name);
                let title = format!("{}/{short_name}", scenario.identity.name);
                jobs.push(Job {
                    folder: folders.len(),
                    plan,
                    origin: today.filter(|today| plan.can_follow(today)),
                    run: *run,
                    tools: tools.clone(),
                    path,
                    title,
                });
                folder.unfinished += 1;
            }
        }
        folders.push(folder);
    }
    Ok((folders, jobs))
}

/// Whether the folder holds a valid run on these programs and this clock.
fn is_done(folder: &Path, tools: &Tools, clock: ClockChoice) -> bool {
    let Ok(earlier) = Run::read(&folder.join(JOURNAL_FILE)) else { return false };
    let suits_clock = match clock {
        ClockChoice::Auto => true,
        ClockChoice::Fast => earlier.header.clock == ClockKind::Fast,
        ClockChoice::Real => earlier.header.clock == ClockKind::Real,
    };
    let header = &earlier.header;
    let has_these_tools = header.backend == tools.backend
        && header.karpenter == tools.karpenter_label
        && header.versions == tools.versions();
    earlier.is_valid() && has_these_tools && suits_clock
}

/// A stranger's scenario may name any file, and whoever shares the results should see that it did.
fn source_names(files: &[PathBuf]) -> Vec<String> {
    let folder = files.first().and_then(|scenario| scenario.parent()).unwrap_or(Path::new(""));
    let is_inside =
        |path: &&Path| path.components().all(|part| matches!(part, Component::Normal(_)));
    let name = |file: &PathBuf| match file.strip_prefix(folder).ok().filter(is_inside) {
        Some(inside) => inside.display().to_string(),
        None => format!(
            "{} (from outside the scenario's folder)",
            file.file_name().unwrap_or_default().display()
        ),
    };
    files.iter().map(name).collect()
}

fn plan_runs<'a, 'b>(
    request: &'a Request<'_>,
    builds: &'b Builds,
    batch: &Batch,
) -> Vec<Planned<'a, 'b>> {
    let builds_for = |plan| match builds[&tools::codebase(plan)].as_slice() {
        [] => vec![None],
        chosen => chosen.iter().map(Some).collect(),
    };
    let mut planned = Vec::new();
    for (scenario, Scenario { plans, .. }) in request.scenarios.iter().enumerate() {
        for (plan, karpenter) in plans
            .iter()
            .flat_map(|plan| builds_for(plan).into_iter().map(move |build| (plan, build)))
        {
            let label = karpenter.map(tools::label).unwrap_or_default();
            let name = |run| batch.run_name(&plan.variant, &label, run);
            planned.extend((1..=request.runs_of(plan)).map(|run| Planned {
                scenario,
                plan,
                karpenter,
                run,
                name: name(run),
            }));
        }
    }
    planned
}

/// Deals the runs out like cards, longest first, so that shards get equal numbers and similar work.
fn share(planned: &[Planned<'_, '_>], shard: Option<Shard>) -> Vec<bool> {
    let Shard { index, count } = shard.unwrap_or(Shard { index: 1, count: 1 });
    let mut order = Vec::from_iter(0..planned.len());
    order.sort_by_cached_key(|run| Reverse(planned[*run].plan.duration()));
    let mut is_mine = vec![false; planned.len()];
    for run in order.into_iter().skip(index as usize - 1).step_by(count as usize) {
        is_mine[run] = true;
    }
    is_mine
}

fn open_folder(
    out: &Path,
    scenario: &Scenario,
    batch: &Batch,
    resume: bool,
) -> anyhow::Result<Folder> {
    let parent = out.join(&scenario.identity.name);
    let expanded = churnlab_documents::to_yaml(&scenario.expand());
    if resume {
        match resumable(&parent, batch, &expanded) {
            Some(folder) => return replan(folder, batch),
            None => output::note(&format!(
                "{} holds no batch of these runs to resume, so a new one starts.",
                parent.display()
            )),
        }
    }
    let path = new_folder(&parent)
        .with_context(|| format!("cannot make a folder in {}", parent.display()))?;
    let folder = lock(path.clone()).with_context(|| format!("cannot lock {}", path.display()))?;
    fs::write(path.join(RunFolder::SCENARIO_FILE), expanded)
        .with_context(|| format!("cannot write in {}", path.display()))?;
    batch.write(&path)?;
    Ok(folder)
}

fn reopen(path: PathBuf, batch: &Batch) -> anyhow::Result<Folder> {
    replan(lock(path.clone()).with_context(|| format!("cannot lock {}", path.display()))?, batch)
}

/// A repeat that was interrupted is planned again only if the verdict is still in doubt, so until then it must not count.
fn replan(folder: Folder, batch: &Batch) -> anyhow::Result<Folder> {
    for name in
        Batch::read(&folder.path)?.planned.iter().filter(|name| !batch.planned.contains(name))
    {
        let path = folder.path.join(name);
        if path.is_dir() && !Run::read(&path.join(JOURNAL_FILE)).is_ok_and(|run| run.is_valid()) {
            fs::remove_dir_all(&path)
                .with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    batch.write(&folder.path)?;
    Ok(folder)
}

/// Stores the answer of a `whatif` whose changes all need no run.
pub(crate) fn publish_without_runs(
    out: &Path,
    settings: &RunSettings,
    scenario: &Scenario,
) -> anyhow::Result<Summary> {
    let (gate, sources) = (settings.gate.clone(), source_names(&scenario.files));
    let batch = Batch { expect: settings.expect, gate, sources, ..Batch::default() };
    Ok(churnlab_report::publish(&open_folder(out, scenario, &batch, false)?.path)?)
}

fn lock(path: PathBuf) -> std::io::Result<Folder> {
    let lock = File::open(&path)?;
    lock.try_lock()?;
    Ok(Folder { path, unfinished: 0, _lock: lock })
}

fn resumable(parent: &Path, batch: &Batch, expanded: &str) -> Option<Folder> {
    let mut earlier: Vec<_> =
        fs::read_dir(parent).ok()?.flatten().map(|entry| entry.path()).collect();
    earlier.sort();
    earlier.retain(|path| {
        Batch::read(path).is_ok_and(|its| its.is_resumed_by(batch))
            && fs::read_to_string(path.join(RunFolder::SCENARIO_FILE))
                .is_ok_and(|its| its == expanded)
    });
    earlier.into_iter().rev().find_map(|path| lock(path).ok())
}

/// Creating it settles a tie between two labs.
fn new_folder(parent: &Path) -> std::io::Result<PathBuf> {
    fs::create_dir_all(parent)?;
    loop {
        let path = parent.join(run_id::now());
        match fs::create_dir(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            outcome => return outcome.map(|()| path),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_are_named_without_local_folders() {
        let files =
            ["/home/a/bug.yaml", "/home/a/pods/web.yaml", "/home/a/../b/up.yaml", "/etc/far.yaml"]
                .map(PathBuf::from);
        let outside = |name| format!("{name} (from outside the scenario's folder)");
        assert_eq!(
            source_names(&files),
            [
                "bug.yaml".to_owned(),
                "pods/web.yaml".to_owned(),
                outside("up.yaml"),
                outside("far.yaml")
            ]
        );
    }
}
