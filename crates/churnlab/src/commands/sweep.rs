//! `churnlab sweep`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use churnlab_explore::predict::{Fate, Model};
use churnlab_explore::sweep::{Axis, Line, Map, Point, Seen, next_probes, predicted_edges};
use churnlab_plan::{Plan, Scenario};
use churnlab_results::Summary;
use churnlab_text::{experiment, printable};

use crate::output::{self, Format};
use crate::session::{LabOptions, RunSettings};
use crate::sources::Selection;
use crate::status::{Status, refuse};
use crate::trials::Trials;

const EXAMPLES: &str = "\
Examples:
  churnlab sweep ovh-spin-up-loop --variant ghost --var POD_MEMORY=64Mi..8Gi
  churnlab sweep bug.yaml --var MEMORY=1Gi..4Gi:512Mi --var CPU=500m,1900m";

/// Map the values of one or two variables at which each variant shows the symptom
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A file, or the name of a shipped scenario
    #[arg(value_name = "FILE")]
    path: PathBuf,
    /// NAME=A,B,C runs a list, NAME=LOW..HIGH:STEP runs steps, and NAME=LOW..HIGH searches for the edges
    #[arg(long = "var", value_name = "NAME=VALUES", required = true)]
    axes: Vec<Axis>,
    #[command(flatten)]
    selection: Selection,
    /// Evenly spread values that a search runs, besides both sides of each predicted edge
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(2..=1000))]
    samples: u16,
    /// Stop before a round that would exceed this many runs
    #[arg(long, value_name = "N", default_value_t = 200)]
    max_runs: usize,
    /// Use this release, or build this checkout
    #[arg(long, value_name = "VERSION|DIR")]
    karpenter: Option<String>,
    /// Go on with the newest sweep of this scenario, and keep the runs that finished
    #[arg(long)]
    resume: bool,
    /// `json` prints the map on one line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    lab: LabOptions,
}

/// A value of the second variable, with its name.
type Setting = Option<(String, String)>;

/// One line of the map, as far as it is known.
struct Track {
    variant: usize,
    with: Setting,
    points: BTreeMap<i64, Point>,
}

/// The scenario at each point that was asked for.
struct Loader<'a> {
    args: &'a Args,
    axis: &'a Axis,
    loaded: BTreeMap<(Setting, i64), Scenario>,
}

impl Loader<'_> {
    fn plan(&mut self, track: &Track, position: i64) -> anyhow::Result<&Plan> {
        let key = (track.with.clone(), position);
        if !self.loaded.contains_key(&key) {
            let Selection { variants, set, scale_load } = &self.args.selection;
            let own = (self.axis.name.clone(), self.axis.value(position));
            let set = set.iter().cloned().chain([own]).chain(track.with.clone()).collect();
            let scenario = Selection { scale_load: *scale_load, variants: variants.clone(), set }
                .load_one(&self.args.path)?;
            self.loaded.insert(key.clone(), scenario);
        }
        Ok(&self.loaded[&key].plans[track.variant])
    }

    fn first_probes(&mut self, track: &Track) -> anyhow::Result<BTreeSet<i64>> {
        let axis = self.axis;
        let mut positions = BTreeSet::from_iter(axis.samples(self.args.samples));
        if axis.is_searched() {
            positions.extend(predicted_edges(
                axis.ends(),
                |position| -> anyhow::Result<Vec<Fate>> {
                    let model = Model::of(self.plan(track, position)?)?;
                    Ok(model.fates().into_iter().map(|(_, fate)| fate).collect())
                },
            )?);
        }
        Ok(positions)
    }
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let (axis, settings) = axes(&args.axes)?;
    let scenario = args.selection.load_one(&args.path)?;
    let name = &scenario.identity.name;
    if scenario.plans.iter().any(|plan| plan.criteria.symptom.is_empty()) {
        refuse!("{name} defines no `symptom`, so there is nothing to map");
    }
    let mut tracks = Vec::new();
    for variant in 0..scenario.plans.len() {
        tracks.extend(settings.iter().map(|with| Track {
            variant,
            with: with.clone(),
            points: BTreeMap::new(),
        }));
    }
    let within_budget = |runs: usize| -> anyhow::Result<()> {
        if runs > args.max_runs {
            refuse!(
                "that takes at least {runs} runs; narrow it with --variant, or raise --max-runs"
            );
        }
        Ok(())
    };
    within_budget(tracks.len() * axis.samples(args.samples).len())?;
    let mut loader = Loader { args, axis, loaded: BTreeMap::new() };
    let mut probes = Vec::new();
    for (index, track) in tracks.iter().enumerate() {
        probes.extend(loader.first_probes(track)?.into_iter().map(|position| (index, position)));
    }
    within_budget(probes.len())?;
    // A value that the scenario refuses is found before any cluster starts.
    let mut plans = plans_for(&probes, &tracks, &mut loader)?;

    let settings =
        RunSettings { resume: args.resume, ..RunSettings::once(args.karpenter.as_deref()) };
    let mut trials = Trials::for_search(&args.lab, experiment::SWEEP, name, settings)?;
    while !probes.is_empty() && trials.runs() + probes.len() <= args.max_runs {
        let names: Vec<_> = plans.iter().map(|plan| plan.variant.clone()).collect();
        let Some(summary) = trials.round(plans)? else { break };
        for ((index, position), name) in probes.into_iter().zip(names) {
            let (value, report) = (axis.value(position), report_of(&summary));
            tracks[index]
                .points
                .insert(position, Point { position, value, seen: seen(&summary, &name), report });
        }
        probes = if axis.is_searched() { between_disagreements(&tracks) } else { Vec::new() };
        plans = plans_for(&probes, &tracks, &mut loader)?;
    }

    let line = |track: Track| Line {
        variant: scenario.plans[track.variant].variant.clone(),
        with: track.with.map(|(name, value)| format!("{name}={value}")),
        points: track.points.into_values().collect(),
    };
    let map = Map {
        format: 1,
        scenario: name.clone(),
        directory: trials.folder().to_string_lossy().into_owned(),
        variable: axis.name.clone(),
        complete: probes.is_empty(),
        lines: tracks.into_iter().map(line).collect(),
        axis: axis.clone(),
    };
    publish(&map, trials.folder(), args.format)?;
    // The symptom is what is being mapped, and no failure.
    Ok(if trials.status() == Status::Failed { Status::Passed } else { trials.status() })
}

/// The variable along the lines, and each value of the other.
fn axes(given: &[Axis]) -> anyhow::Result<(&Axis, Vec<Setting>)> {
    let (along, across) = match given {
        [only] => return Ok((only, vec![None])),
        [a, b] if a.name == b.name => refuse!("--var names {} twice", a.name),
        [a, b] if a.is_searched() && b.is_searched() => {
            refuse!("only one variable can be searched; give the other a list or a step")
        }
        [a, b] if b.is_searched() => (b, a),
        [a, b] => (a, b),
        _ => refuse!("a sweep takes one or two variables"),
    };
    let (first, last) = across.ends();
    Ok((along, (first..=last).map(|it| Some((across.name.clone(), across.value(it)))).collect()))
}

/// Each is named after its values, as far as a folder's name allows.
fn plans_for(
    probes: &[(usize, i64)],
    tracks: &[Track],
    loader: &mut Loader<'_>,
) -> anyhow::Result<Vec<Plan>> {
    let mut plans = Vec::new();
    for (number, (index, position)) in (1..).zip(probes) {
        let track = &tracks[*index];
        let mut plan = loader.plan(track, *position)?.clone();
        let other = track.with.as_ref().map(|(_, value)| format!("-{value}")).unwrap_or_default();
        let name = format!("{number}-{}-{}{other}", plan.variant, loader.axis.value(*position));
        plan.variant = name
            .chars()
            .take(60)
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
            .collect();
        plans.push(plan);
    }
    Ok(plans)
}

fn seen(summary: &Summary, name: &str) -> Seen {
    let variant = summary.variants.iter().find(|variant| variant.name == name);
    match variant.and_then(|variant| variant.runs.first()?.reproduced) {
        Some(true) => Seen::Symptom,
        Some(false) => Seen::NoSymptom,
        None => Seen::Invalid,
    }
}

fn report_of(summary: &Summary) -> String {
    let id = Path::new(&summary.directory).file_name().unwrap_or_default();
    format!("{}/{}/report.html", summary.scenario, id.to_string_lossy())
}

fn between_disagreements(tracks: &[Track]) -> Vec<(usize, i64)> {
    let of_track = |(index, track): (usize, &Track)| {
        let seen = track.points.iter().map(|(position, point)| (*position, point.seen)).collect();
        next_probes(&seen).into_iter().map(move |position| (index, position))
    };
    tracks.iter().enumerate().flat_map(of_track).collect()
}

fn publish(map: &Map, folder: &Path, format: Format) -> anyhow::Result<()> {
    for (name, text) in
        [("sweep.json", serde_json::to_string_pretty(map)?), ("sweep.html", map.html())]
    {
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(folder.join(name), text))
            .with_context(|| format!("cannot write in {}", folder.display()))?;
    }
    if !map.complete {
        output::note("The sweep stopped early, so its edges are not exact.");
    }
    match format {
        Format::Json => output::print_json(map),
        Format::Text => output::print(&printable(&format!(
            "{}\nmap: {}/sweep.html\n",
            map.text(output::width()),
            map.directory
        ))),
    }
}
