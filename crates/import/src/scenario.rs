//! Puts the pieces together as files, and reads them back to prove that they make a scenario.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use churnlab_explore::predict::{Gap, Model, Outcome};
use churnlab_scenario::{MemoryFiles, Overrides, Plan, Unit, format_duration, load_from, to_yaml};
use serde_json::{Value, json};

use crate::dump::Dump;
use crate::fleet::{Fleet, Timing, selected_keys};
use crate::json::{Id, entries, name, pod_spec, put, remove};
use crate::notes::{Notes, listed};
use crate::workloads::Workloads;
use crate::{Error, Imported, Options, SCENARIO_FILE, placement, volumes, workarounds};

const CATALOG_FILE: &str = "flavors.yaml";
/// Keeps each file well within the size that a scenario may read.
const OBJECTS_PER_FILE: usize = 2000;

type Files = Vec<(String, String)>;

pub(crate) fn assemble(dump: &Dump, options: &Options) -> Result<Imported, Error> {
    let mut notes = Notes::default();
    let mut pods_notes = Notes::default();
    let mut workloads = Workloads::gather(dump, &mut pods_notes);
    let selected = selected_keys(workloads.all.values().map(|it| pod_spec(&it.object)));
    let mut fleet = Fleet::calibrate(dump, &selected, options, &mut notes)?;
    let timing = Timing::measure(dump, &mut notes);
    let volumes = volumes::keep_zonal(dump, &mut workloads, &mut pods_notes);
    let nodes = placement::fixed_nodes(dump, &selected, &mut workloads, &mut pods_notes);

    let mut files = manifests(dump, &workloads, volumes, &mut notes);
    let mut document = json!({
        "apiVersion": "churnlab/v1",
        "kind": "Scenario",
        "name": options.name,
        "summary": "An imported cluster, as it is and with each change that may stop it launching nodes.",
        "cloud": cloud(&fleet, timing),
        "setup": files.iter().map(|(path, _)| path.as_str()).collect::<Value>(),
    });
    put(&mut document, "nodes", nodes.into());
    let mut plan = read_back(&files, &fleet, &document)?;
    let unseen = fleet.passed_over(&plan.cloud.flavors, &Model::of(&plan)?.flavors_by_pool());
    for name in &unseen {
        notes.about("These would have been launched before the running flavors, so they are taken not to be on offer", name);
        fleet.flavors.remove(name);
    }
    for flavors in [&mut plan.cloud.flavors].into_iter().chain(plan.cloud.pool_flavors.values_mut())
    {
        flavors.retain(|flavor| !unseen.contains(&flavor.name));
    }
    let model = Model::of(&plan)?;
    let (launchable, gaps) = (model.flavors_by_pool(), model.gaps());
    for (pool, _) in launchable.iter().filter(|(_, flavors)| flavors.is_empty()) {
        notes.about("No flavor on offer suits these pools", pool);
    }
    // A catalog's flavors that no pool may launch would only lengthen the reports.
    let used: BTreeSet<_> = launchable.values().flatten().collect();
    if !used.is_empty() && launchable.len() == dump.all("NodePool").count() {
        fleet.flavors.retain(|name, _| used.contains(&name.as_str()));
    }

    let loops = gaps.iter().flat_map(|gap| &gap.workloads).any(|it| it.outcome != Outcome::AtRisk);
    let (steps, symptom) = timeline(timing, loops);
    let mut variants = vec![
        json!({"name": "baseline", "description": "The cluster as it is."}),
        json!({"name": "patched", "description": patch_advice(&gaps), "cloud": {"advertise": "actual"}}),
    ];
    for workarounds::Workaround { mut variant, manifests } in
        workarounds::applicable(dump, &plan, &gaps)
    {
        if let Some((path, objects)) = manifests {
            // In the setup it would take room on the starting nodes before their pods are placed.
            variant["steps"] = [json!({"apply": path})].iter().chain(&steps).cloned().collect();
            files.push((path, documents(&objects)));
        }
        variants.push(variant);
    }
    let (variant_count, flavor_count) = (variants.len(), fleet.flavors.len());
    document["steps"] = steps.into();
    document["symptom"] = symptom;
    document["variants"] = variants.into();
    let layout = match options.layout {
        true => placement::layout(dump, &workloads, &launchable, &mut pods_notes),
        false => Vec::new(),
    };
    let contents = format!(
        "pools: {}, flavors: {flavor_count}, workloads: {}, starting nodes: {}, variants: {variant_count}",
        dump.all("NodePool").count(),
        workloads.all.len(),
        layout.len() + plan.nodes.len(),
    );
    put(&mut document, "layout", layout.into());

    notes.say("Karpenter is the latest release with its default settings, and pods run for ever");
    for (kind, count) in &dump.skipped {
        // The kinds of third parties say what a cluster runs.
        let kind = if dump.is_anonymous() { "others" } else { kind };
        pods_notes.about("These kinds are skipped", format!("{kind} ({count})"));
    }
    let notes = [notes.lines(), pods_notes.lines()].concat();
    let comments: String = notes.iter().map(|note| format!("# - {note}\n")).collect();
    files.push((CATALOG_FILE.to_owned(), catalog(&fleet)));
    files.push((
        SCENARIO_FILE.to_owned(),
        format!("# What the import assumed:\n{comments}{}", to_yaml(&document)),
    ));
    Ok(Imported { files, contents, notes })
}

fn documents(objects: &[Value]) -> String {
    objects.iter().map(to_yaml).collect::<Vec<_>>().join("---\n")
}

/// In the order in which they must be applied.
fn manifests(
    dump: &Dump,
    workloads: &Workloads<'_>,
    volumes: Vec<Value>,
    notes: &mut Notes,
) -> Files {
    let of = |kinds: &[&'static str]| -> Vec<Value> {
        kinds.iter().flat_map(|kind| dump.all(kind)).cloned().collect()
    };
    let inhabited: BTreeSet<_> = workloads.all.keys().map(|id| id.namespace.as_str()).collect();
    let mut rules =
        of(&["Namespace", "PriorityClass", "RuntimeClass", "LimitRange", "PodDisruptionBudget"]);
    // A namespace matters only for labels of its own, which pod affinities may select.
    rules.retain(|it| {
        it["kind"] != "Namespace"
            || (inhabited.contains(name(it)) && entries(&it["metadata"]["labels"]).count() > 1)
    });
    rules.extend(workloads.missing_priorities.iter().map(|(name, value)| {
        json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": value})
    }));
    let mut pools = of(&["EC2NodeClass", "NodePool"]);
    for pool in &mut pools {
        let id = Id::of(pool);
        let requirements = pool.pointer_mut("/spec/template/spec/requirements");
        for requirement in requirements.and_then(Value::as_array_mut).into_iter().flatten() {
            if requirement.get("minValues").is_some() {
                notes.about("`minValues` is dropped from these, as fewer flavors are on offer than in the cloud", &id);
                remove(requirement, "", &["minValues"]);
            }
        }
    }
    let objects = workloads.all.values().map(|workload| workload.object.clone());
    let (daemons, others) = objects.partition(|object| object["kind"] == "DaemonSet");
    let groups: [(&str, Vec<Value>); 5] = [
        ("rules", rules),
        ("pools", pools),
        ("volumes", volumes),
        ("daemonsets", daemons),
        ("workloads", others),
    ];
    let mut files = Files::new();
    for (stem, mut objects) in groups {
        objects.iter_mut().for_each(|object| remove(object, "", &["facts"]));
        for (index, chunk) in objects.chunks(OBJECTS_PER_FILE).enumerate() {
            let number = if index == 0 { String::new() } else { format!("-{}", index + 1) };
            files.push((format!("manifests/{stem}{number}.yaml"), documents(chunk)));
        }
    }
    files
}

fn cloud(fleet: &Fleet, timing: Timing) -> Value {
    let mut cloud = json!({
        "catalog": CATALOG_FILE,
        "boot": format_duration(timing.boot),
        "ready": format_duration(timing.ready),
    });
    put(&mut cloud, "zones", json!(fleet.zones));
    let over_all =
        |own: &Vec<Value>| [json!("*")].into_iter().chain(own.clone()).collect::<Value>();
    let pools: BTreeMap<_, _> =
        fleet.by_pool.iter().map(|(pool, own)| (pool, over_all(own))).collect();
    put(&mut cloud, "pools", json!(pools));
    cloud
}

fn catalog(fleet: &Fleet) -> String {
    let flavors: Vec<_> = fleet.flavors.values().collect();
    to_yaml(&json!({"apiVersion": "churnlab/v1", "kind": "Catalog", "flavors": flavors}))
}

fn read_back(files: &Files, fleet: &Fleet, document: &Value) -> Result<Plan, Error> {
    let own =
        [(CATALOG_FILE.to_owned(), catalog(fleet)), (SCENARIO_FILE.to_owned(), to_yaml(document))];
    let files = MemoryFiles::from_iter(files.iter().cloned().chain(own));
    let scenario = load_from(&files, Path::new(SCENARIO_FILE), &Overrides::default());
    Ok(scenario.map_err(Error::Unusable)?.plans.remove(0))
}

/// Launches are expected at first. The symptom is that they go on once every pod has had time to get a node.
fn timeline(timing: Timing, loops: bool) -> (Vec<Value>, Value) {
    // Karpenter waits up to 20 s for a pod that it nominated before it tries again.
    let round = timing.boot + timing.ready + Duration::from_secs(20);
    let (length, metric) = match loops {
        true => (2 * round, "phase.steady.nodes.wasted"),
        // Whatever else churns may be as slow as consolidation.
        false => (Duration::from_secs(600).max(2 * round), "phase.steady.nodes.launched"),
    };
    let wait = |length| json!({"wait": format_duration(length)});
    (vec![wait(length), json!({"phase": "steady"}), wait(2 * length)], json!({metric: ">= 2"}))
}

fn patch_advice(gaps: &[Gap]) -> String {
    let is_harmful = |gap: &&Gap| !gap.workloads.is_empty();
    let mut excesses: Vec<_> = (gaps.iter().filter(is_harmful))
        .filter_map(|gap| {
            let range = gap.ranges.get("memory")?;
            let excess = Unit::Bytes.format((range.up_to - range.above).as_f64());
            Some(format!("{excess} less memory for {}", gap.flavor))
        })
        .collect();
    excesses.sort();
    excesses.dedup();
    let figures =
        if excesses.is_empty() { String::new() } else { format!(": {}", listed(&excesses)) };
    format!("Make the provider advertise the allocatable that its Nodes report{figures}.")
}
