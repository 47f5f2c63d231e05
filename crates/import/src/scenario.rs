//! Puts the pieces together as a scenario.

use std::path::Path;
use std::time::Duration;

use churnlab_documents::{MemoryFiles, to_yaml};
use churnlab_explore::predict::{Gap, Model};
use churnlab_k8s::format_duration;
use churnlab_k8s::karpenter::typed;
use churnlab_plan::{FindingKind, Plan};
use churnlab_scenario::{Overrides, load_from};
use serde_json::{Value, json};

use crate::dump::Dump;
use crate::fleet::{Fleet, Timing};
use crate::json::put;
use crate::karpenter::Karpenter;
use crate::left_out::LeftOut;
use crate::notes::Notes;
use crate::object::Object;
use crate::provider::Provider;
use crate::provider_choice::Choice;
use crate::unknowns::Unknowns;
use crate::workloads::Workloads;
use crate::{
    Error, Imported, Options, SCENARIO_FILE, autoscalers, fixed_nodes, layout, manifests, plugins,
    variants, volumes,
};

const CATALOG_FILE: &str = "flavors.yaml";

/// The findings that a cluster's user would complain of. One detour or one restart is none of them.
const COMPLAINTS: [FindingKind; 13] = [
    FindingKind::NeverSettles,
    FindingKind::RecurringChurn,
    FindingKind::DriftLoop,
    FindingKind::DriftStuck,
    FindingKind::DrainBlocked,
    FindingKind::PodUnschedulable,
    FindingKind::PodStranded,
    FindingKind::PodNotStarted,
    FindingKind::NodesNeverJoined,
    FindingKind::NodesNeverInitialized,
    FindingKind::NodesUnused,
    FindingKind::LaunchesRefused,
    FindingKind::JobsFailed,
];

struct Draft {
    document: Value,
    fleet: Fleet,
    /// All but the scenario and its catalog.
    files: Vec<(String, String)>,
}

impl Dump {
    pub fn into_scenario(mut self, options: &Options) -> Result<Imported, Error> {
        if !self.is_filled {
            return Err(Error::Empty);
        }
        if let Some(name) = self.placeholders.first_unused() {
            return Err(Error::UnusedValue { name: name.clone() });
        }
        if self.all("NodePool").next().is_none() {
            return Err(Error::NoPool);
        }
        // One that cannot be read is refused below, when the scenario's pools are.
        let read =
            |pool: &Object| (pool.name().to_owned(), typed(&pool.manifest).unwrap_or_default());
        self.pools = self.all("NodePool").map(read).collect();
        let provider = Provider::recognise(&self)?;
        let attempt = |choice| assemble(&self, options, provider, &choice);
        match attempt(Choice::of(&self, provider, options)?) {
            // Only the calibrated fleet shows whether the fake AWS can offer the cluster's flavors.
            Err(Error::NotAws(need)) if self.wanted.is_none() => {
                attempt(Choice::Model(format!("that code needs {need}")))
            }
            outcome => outcome,
        }
    }
}

fn assemble(
    dump: &Dump,
    options: &Options,
    provider: Provider,
    choice: &Choice,
) -> Result<Imported, Error> {
    let (mut cloud_notes, mut object_notes) = (Notes::default(), Notes::default());
    let provider = Provider { runs_itself: matches!(choice, Choice::OwnCode), ..provider };
    choice.note().into_iter().for_each(|note| cloud_notes.say(note));
    let karpenter = Karpenter::of(dump, provider, &mut cloud_notes);
    let mut workloads = Workloads::gather(dump, &mut object_notes);
    let fleet = Fleet::calibrate(dump, provider, &workloads, options, &mut cloud_notes)?;
    let timing = Timing::measure(dump, &mut cloud_notes);
    let plugins = plugins::in_use(&workloads, provider, &mut cloud_notes);
    let volumes = volumes::keep(dump, &mut workloads, &mut object_notes);
    let fixed_nodes = fixed_nodes::written(dump, &mut workloads, &mut object_notes);
    let pods = workloads.finish_cron_jobs(&mut object_notes);
    let (autoscalers, load) = autoscalers::keep(dump, &workloads, &mut object_notes);
    let files = manifests::files(dump, &workloads, &volumes, autoscalers);
    let setup = Vec::from_iter(files.iter().map(|(path, _)| path.clone()));
    let vm_overhead = karpenter
        .vm_overhead
        .filter(|_| provider.runs_itself || provider.discovers_memory() && fleet.extends_ec2());
    let mut unknowns = Unknowns::default();
    unknowns.others.extend(karpenter.unapplied.iter().cloned());
    unknowns.others.extend(dump.signs.unready(dump.anonymizer.is_some()));
    if vm_overhead != karpenter.vm_overhead && fleet.is_whole() {
        unknowns.others.push("Karpenter's VM_MEMORY_OVERHEAD_PERCENT is not applied to the flavors that are not running. Give those their `advertised` figures.".to_owned());
    }
    let mut draft = Draft::new(&options.name, fleet, files);
    draft.put("karpenter", karpenter.written());
    let mut kubernetes = json!({});
    put(&mut kubernetes, "admission", json!(plugins));
    put(&mut kubernetes, "defaultSpreads", json!(karpenter.default_spreads));
    draft.put("kubernetes", kubernetes);
    draft.put("start", json!(start(dump, &mut cloud_notes)));
    draft.put("cloud", cloud(&draft.fleet, timing, vm_overhead, provider));
    draft.put("setup", setup.into());
    draft.put("nodes", fixed_nodes.into());
    draft.put("pods", pods);
    draft.put("load", load);

    // What is left to decide depends on what the pools can launch, which only a plan shows.
    let mut plan = draft.plan()?;
    draft.fleet.drop_passed_over(dump, &mut plan, &mut cloud_notes)?;
    draft.put("cloud", cloud(&draft.fleet, timing, vm_overhead, provider));
    let model = Model::of(&plan)?;
    let gaps = model.gaps();
    note_idle_pools(&model, &mut cloud_notes);
    let stranded = workloads.stranded(&model);
    for workload in &stranded {
        object_notes
            .about("No pool can launch a node for these, which have pods that wait", workload);
    }
    if let Some(guess) = draft.fleet.guess() {
        unknowns.add_guess(guess, &plan, &gaps)?;
    }
    unknowns.add_hidden_reserves(&model, &gaps);
    if !draft.fleet.is_whole() {
        unknowns.add_missing_flavors(&stranded, &model);
    }
    unknowns.add_stalled_claims(dump);
    unknowns.add_denials(dump, provider, &karpenter);
    unknowns.add_missing_runtimes(&workloads);
    let left_out = LeftOut::gather(dump, &workloads);
    unknowns.others.extend(left_out.unknowns());
    draft.put("unknowns", unknowns.all().into());
    draft.put("untested", left_out.written());
    draft.add_timeline(timing.boot + timing.ready + karpenter.nomination(), &gaps);
    draft.add_variants(variants::applicable(&plan, &gaps, draft.fleet.guess(), &unknowns)?);
    if options.layout {
        draft.put("layout", layout::written(dump, &workloads, &model, &mut object_notes).into());
    }

    if dump.anonymizer.is_some() && dump.all("EC2NodeClass").next().is_some() {
        cloud_notes.say("The EC2NodeClasses have lost their user data, tags, roles and selectors, which cannot be renamed");
    }
    cloud_notes.say("Pods run for ever, unless a CronJob made them");
    note_unread(dump, &mut object_notes);
    let foreign = plan.cloud.foreign_prices.iter().map(|prices| format!("Note that {prices}."));
    let notes = [foreign.collect(), cloud_notes.lines(), object_notes.lines()].concat();
    let count = |key: &str| draft.document[key].as_array().map_or(0, Vec::len);
    let contents = format!(
        "pools: {}, flavors: {}, workloads: {}, starting nodes: {}, variants: {}",
        dump.all("NodePool").count(),
        draft.fleet.flavor_count(),
        workloads.all.len(),
        count("nodes") + count("layout"),
        count("variants"),
    );
    Ok(Imported { files: draft.all_files(&notes), contents, notes, unknowns: unknowns.all() })
}

impl Draft {
    fn new(name: &str, fleet: Fleet, files: Vec<(String, String)>) -> Self {
        let document = json!({
            "apiVersion": "churnlab/v1",
            "kind": "Scenario",
            "name": name,
            "summary": "An imported cluster, as it is and with each change that may stop it launching nodes.",
            "abridged": true,
        });
        Self { document, fleet, files }
    }

    fn put(&mut self, key: &str, value: Value) {
        put(&mut self.document, key, value);
    }

    fn plan(&self) -> Result<Plan, Error> {
        let files = MemoryFiles::from_iter(self.all_files(&[]));
        let scenario = load_from(&files, Path::new(SCENARIO_FILE), &Overrides::default());
        Ok(scenario.map_err(|error| Error::Unusable(error.without_place()))?.plans.remove(0))
    }

    /// Where arithmetic predicts a loop, that is the symptom, so that no other trouble hides what cures it.
    fn add_timeline(&mut self, round: Duration, gaps: &[Gap]) {
        let loops = gaps.iter().any(Gap::loops);
        // Whatever churns without a gap may be as slow as consolidation.
        let shortest = Duration::from_secs(if loops { 0 } else { 600 });
        let length = shortest.max(2 * round);
        let wait = |length| json!({"wait": format_duration(length)});
        self.document["steps"] = json!([wait(length), {"phase": "steady"}, wait(2 * length)]);
        self.document["symptom"] = match loops {
            true => json!({"phase.steady.nodes.futile": ">= 2"}),
            false => json!({"finding": {"kind": COMPLAINTS}}),
        };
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
        let catalog = self.fleet.catalog();
        let comments: String = notes.iter().map(|note| format!("# - {note}\n")).collect();
        let scenario = format!("# What the import assumed:\n{comments}{}", to_yaml(&self.document));
        let own =
            [(CATALOG_FILE.to_owned(), to_yaml(&catalog)), (SCENARIO_FILE.to_owned(), scenario)];
        self.files.iter().cloned().chain(own).collect()
    }
}

fn cloud(fleet: &Fleet, timing: Timing, vm_overhead: Option<f64>, provider: Provider) -> Value {
    let mut cloud = json!({
        "catalog": CATALOG_FILE,
        "boot": format_duration(timing.boot),
        "ready": format_duration(timing.ready),
    });
    if provider.runs_itself {
        cloud["provider"] = "aws".into();
    } else if vm_overhead.is_some() {
        // It holds only until a Node of the flavor has joined.
        cloud["advertise"] = "learned".into();
    }
    put(&mut cloud, "vmMemoryOverheadPercent", json!(vm_overhead));
    fleet.add_to(&mut cloud);
    cloud
}

/// The moment of the dump, if a budget's schedule makes it matter.
fn start(dump: &Dump, notes: &mut Notes) -> Option<String> {
    let mut budgets = dump.pools.values().flat_map(|pool| &pool.spec.disruption.budgets);
    budgets.find(|budget| budget.schedule.is_some())?;
    let start = dump.newest?.strftime("%a %H:%M").to_string();
    notes.say(format!(
        "A budget has a schedule, so the run starts when the dump was taken, {start} UTC"
    ));
    Some(start)
}

fn note_idle_pools(model: &Model<'_>, notes: &mut Notes) {
    for (pool, _) in model.launchable().iter().filter(|(_, flavors)| flavors.is_empty()) {
        notes.about("No flavor on offer suits these pools", pool);
    }
    for pool in model.short_of_values() {
        notes.about("The flavors on offer do not meet the `minValues` of these pools", pool);
    }
}

fn note_unread(dump: &Dump, notes: &mut Notes) {
    for id in &dump.replaced {
        notes.about("These are given twice, and the later counts", id);
    }
    for kind in &dump.denied {
        notes.about("The cluster would not list these kinds", kind.plural);
    }
    for (kind, count) in &dump.skipped {
        if dump.anonymizer.is_none() {
            notes.about("These kinds are skipped", format!("{kind} ({count})"));
        } else {
            // The kinds of third parties say what a cluster runs.
            notes.about("These kinds are skipped", "(names withheld)");
        }
    }
}
