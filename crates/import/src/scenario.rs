//! Puts the pieces together as a scenario.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use churnlab_explore::predict::{Gap, Model};
use churnlab_scenario::{MemoryFiles, Overrides, Plan, format_duration, load_from, to_yaml};
use serde_json::{Value, json};

use crate::dump::Dump;
use crate::fleet::{Fleet, Timing};
use crate::json::put;
use crate::notes::Notes;
use crate::workloads::Workloads;
use crate::{Error, Imported, Options, SCENARIO_FILE, manifests, placement, variants, volumes};

const CATALOG_FILE: &str = "flavors.yaml";

struct Draft {
    document: Value,
    fleet: Fleet,
    /// All but the scenario and its catalog.
    files: Vec<(String, String)>,
}

pub(crate) fn assemble(dump: &Dump, options: &Options) -> Result<Imported, Error> {
    let (mut cloud_notes, mut object_notes) = (Notes::default(), Notes::default());
    let mut workloads = Workloads::gather(dump, &mut object_notes);
    let fleet = Fleet::calibrate(dump, &workloads.node_keys(), options, &mut cloud_notes)?;
    let timing = Timing::measure(dump, &mut cloud_notes);
    let volumes = volumes::keep_zonal(dump, &mut workloads, &mut object_notes);
    let fixed_nodes = placement::fixed_nodes(dump, &mut workloads, &mut object_notes);
    let pods = workloads.finish_cron_jobs(&mut object_notes);
    let files = manifests::files(dump, &workloads, &volumes, &mut object_notes);
    let mut draft = Draft::new(&options.name, fleet, timing, files, fixed_nodes);
    put(&mut draft.document, "pods", pods);

    // What is left to decide depends on what the pools can launch, which only a plan shows.
    let mut plan = draft.plan()?;
    draft.fleet.drop_passed_over(&mut plan, &mut cloud_notes)?;
    let model = Model::of(&plan)?;
    let (launchable, gaps) = (model.flavors_by_pool(), model.gaps());
    draft.fleet.drop_unlaunchable(dump, &launchable, &mut cloud_notes);
    draft.add_timeline(timing, &gaps);
    draft.add_variants(variants::applicable(dump, &launchable, &gaps));
    if options.layout {
        let layout = placement::layout(dump, &workloads, &launchable, &mut object_notes);
        put(&mut draft.document, "layout", layout.into());
    }

    cloud_notes
        .say("Karpenter is the latest release with its default settings, and pods run for ever unless a CronJob made them");
    note_unread(dump, &mut object_notes);
    let notes = [cloud_notes.lines(), object_notes.lines()].concat();
    let count = |key: &str| draft.document[key].as_array().map_or(0, Vec::len);
    let contents = format!(
        "pools: {}, flavors: {}, workloads: {}, starting nodes: {}, variants: {}",
        dump.all("NodePool").count(),
        draft.fleet.flavors.len(),
        workloads.all.len(),
        count("nodes") + count("layout"),
        count("variants"),
    );
    Ok(Imported { files: draft.all_files(&notes), contents, notes })
}

impl Draft {
    fn new(
        name: &str,
        fleet: Fleet,
        timing: Timing,
        files: Vec<(String, String)>,
        fixed_nodes: Vec<Value>,
    ) -> Self {
        let mut document = json!({
            "apiVersion": "churnlab/v1",
            "kind": "Scenario",
            "name": name,
            "summary": "An imported cluster, as it is and with each change that may stop it launching nodes.",
            "cloud": cloud(&fleet, timing),
            "setup": Vec::from_iter(files.iter().map(|(path, _)| path)),
        });
        put(&mut document, "nodes", fixed_nodes.into());
        Self { document, fleet, files }
    }

    fn plan(&self) -> Result<Plan, Error> {
        let files = MemoryFiles::from_iter(self.all_files(&[]));
        let scenario = load_from(&files, Path::new(SCENARIO_FILE), &Overrides::default());
        Ok(scenario.map_err(|error| Error::Unusable(error.without_place()))?.plans.remove(0))
    }

    /// Launches are expected at first. The symptom is that they go on once every pod has had time to get a node.
    fn add_timeline(&mut self, timing: Timing, gaps: &[Gap]) {
        // Karpenter waits up to 20 s for a pod that it nominated before it tries again.
        let round = timing.boot + timing.ready + Duration::from_secs(20);
        let (length, metric) = if gaps.iter().any(Gap::loops) {
            (2 * round, "phase.steady.nodes.wasted")
        } else {
            // Whatever else churns may be as slow as consolidation.
            (Duration::from_secs(600).max(2 * round), "phase.steady.nodes.launched")
        };
        let wait = |length| json!({"wait": format_duration(length)});
        self.document["steps"] = json!([wait(length), {"phase": "steady"}, wait(2 * length)]);
        self.document["symptom"] = json!({metric: ">= 2"});
    }

    fn add_variants(&mut self, variants: Vec<variants::Variant>) {
        let mut written = Vec::new();
        for variants::Variant { mut overrides, file } in variants {
            if let Some((path, text)) = file {
                // In the setup it would take room on the starting nodes before their pods are placed.
                let steps = self.document["steps"].as_array().into_iter().flatten().cloned();
                overrides["steps"] = [json!({"apply": path})].into_iter().chain(steps).collect();
                self.files.push((path, text));
            }
            written.push(overrides);
        }
        self.document["variants"] = written.into();
    }

    fn all_files(&self, notes: &[String]) -> Vec<(String, String)> {
        let flavors = Vec::from_iter(self.fleet.flavors.values());
        let catalog = json!({"apiVersion": "churnlab/v1", "kind": "Catalog", "flavors": flavors});
        let comments: String = notes.iter().map(|note| format!("# - {note}\n")).collect();
        let scenario = format!("# What the import assumed:\n{comments}{}", to_yaml(&self.document));
        let own =
            [(CATALOG_FILE.to_owned(), to_yaml(&catalog)), (SCENARIO_FILE.to_owned(), scenario)];
        self.files.iter().cloned().chain(own).collect()
    }
}

fn cloud(fleet: &Fleet, timing: Timing) -> Value {
    let mut cloud = json!({
        "catalog": CATALOG_FILE,
        "boot": format_duration(timing.boot),
        "ready": format_duration(timing.ready),
    });
    put(&mut cloud, "zones", json!(fleet.zones));
    let over_the_catalog = |own: &[Value]| [&[json!("*")], own].concat();
    let pools: BTreeMap<_, _> =
        fleet.by_pool.iter().map(|(pool, own)| (pool, over_the_catalog(own))).collect();
    put(&mut cloud, "pools", json!(pools));
    cloud
}

fn note_unread(dump: &Dump, notes: &mut Notes) {
    for id in &dump.replaced {
        notes.about("These are given twice, and the later counts", id);
    }
    if dump.anonymizer.is_none() {
        for (kind, count) in &dump.skipped {
            notes.about("These kinds are skipped", format!("{kind} ({count})"));
        }
    } else if !dump.skipped.is_empty() {
        // The kinds of third parties say what a cluster runs.
        notes.say("Kinds that do not affect scheduling are skipped");
    }
}
