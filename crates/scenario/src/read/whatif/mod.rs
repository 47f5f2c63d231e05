//! Reads a scenario as `today`, and once more for each change.

mod carry;
mod change;
mod controller;
mod cron_jobs;
mod documents;
mod doubts;
mod drills;
mod horizon;
mod patches;
mod references;
mod timeline;
mod today;
mod unreached;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use churnlab_documents::tree::{Content, Node};
use churnlab_documents::{Error, Files, Result, limits};
use churnlab_plan::whatif::{Change, Edit, Experiment, Question, ROLLOUT, Replay, STEADY, TODAY};
use churnlab_plan::{Criteria, Identity};
use churnlab_recording::Measure;
use serde_json::{Value, json};

use super::library::Library;
use super::variants::{self, Variant};
use super::vars::Vars;
use super::{Overrides, finish, left_out, open, plan};
use change::Comparison;
use documents::Documents;
use patches::Patches;
use timeline::{Draft, MARK};
use today::Today;

/// Steps that only let time pass, judge or mark.
const IDLE_STEPS: [&str; 8] =
    ["wait", "expect", "until", "always", "never", "settle", "phase", "measure"];
/// No path of the scenario's is spelt like these.
const GIVEN_RECORDING: &str = "--replay";
const GIVEN_CHANGE: &str = "the change";

pub fn load_whatif(
    files: &dyn Files,
    path: &Path,
    overrides: &Overrides,
    question: &Question,
) -> Result<Experiment, Error> {
    load_offering(files, path, overrides, question, BTreeMap::new())
}

/// Every variant is offered the `choosable` flavors, since only those with one cloud can start from one settled cluster.
fn load_offering(
    files: &dyn Files,
    path: &Path,
    overrides: &Overrides,
    question: &Question,
    choosable: BTreeMap<String, BTreeSet<String>>,
) -> Result<Experiment, Error> {
    let mut library = Library::new(files, path);
    library.choosable = Some(choosable);
    let (document, identity) = open(&mut library)?;
    let variants = variants::list(&document)?;
    let names = Vec::from_iter(variants.iter().map(|variant| variant.name.as_str()));
    let base = variants::chosen(&variants, question.variant.as_deref())?;
    check_names(question)?;
    library.add_to_hash(json!({
        "whatif": base.name,
        "measured": question.measured.map(|it| it.as_secs_f64()),
        "changes": Vec::from_iter(question.changes.iter().map(|change| &change.name)),
    }));

    let step = |value: Value| Node::from_json(&document.at, &value);
    let (building, own_load) = split(base.all("steps").pop().map_or(&[], Node::items));
    let mut load = own_load.to_vec();
    let mut given = Vec::new();
    for Replay { input, resource } in &question.replay {
        let name = format!("{GIVEN_RECORDING} {}", given.len());
        let source = library.decode(&input.path, &input.bytes)?;
        library.give_recording(
            &name,
            &source,
            &resource.map_or(Measure::Replicas, Measure::named),
        )?;
        given.push(resource.map_or(json!(name), |resource| json!({resource: name})));
    }
    if !given.is_empty() {
        load = vec![step(json!({"replay": given}))];
    }
    if !question.drills.is_empty() {
        library.add_to_hash(question.drills.iter().map(ToString::to_string).collect());
    }
    // The scenario's own conditions go with its own timeline, though a step may still wait for the symptom.
    let mut layers = Vec::from_iter(base.layers.iter().copied().cloned());
    let needs_symptom = building.iter().chain(&load).any(asks_for_symptom);
    let dropped =
        [("expect", true), ("symptom", !needs_symptom), ("start", !question.replay.is_empty())];
    for (key, _) in dropped.iter().filter(|(_, is_dropped)| *is_dropped) {
        layers.iter_mut().for_each(|layer| drop(layer.remove(key)));
    }

    let read = |library: &mut Library<'_>, name: &str, edits: &[Value], cloud: Option<&Value>| {
        let phase = |name| step(json!({"phase": format!("{MARK}{name}")}));
        let steps = (building.iter().cloned().chain([phase(ROLLOUT)]))
            .chain(edits.iter().cloned().map(step))
            .chain([phase(STEADY)])
            .chain(load.iter().cloned());
        let mut overlay = Node::map_at(&document.at);
        overlay.set(
            &["steps"],
            Node { at: document.at.clone(), content: Content::List(steps.collect()) },
        );
        cloud.inspect(|keys| overlay.set(&["cloud"], step((*keys).clone())));
        let variant = Variant {
            name: name.to_owned(),
            layers: layers.iter().chain([&overlay]).collect(),
            ..Variant::default()
        };
        let mut plan = plan::read(library, &variant, &names, overrides)?;
        (plan.change, plan.criteria) = (name.to_owned(), Criteria::default());
        if !question.replay.is_empty() && !own_load.is_empty() {
            plan.notices.push("the recording replaces the load of the scenario's own steps".into());
        }
        Ok::<_, Error>(Draft::of(plan))
    };

    library.written = Some(Default::default());
    let mut unchanged = read(&mut library, TODAY, &[], None)?;
    unchanged.plan.description = Some("The cluster as it is.".to_owned());
    let is_abridged = document.read("abridged", Node::flag)?.unwrap_or(false);
    let (written, left_out) =
        (library.written.take().unwrap_or_default(), left_out::read(&document)?);
    let offered_today = library.choosable.clone();
    let answered = std::mem::take(&mut library.answered);
    let today = Today::new(&unchanged, written, answered, is_abridged, &left_out);
    let mut vars = Vars::read(&base.merged("vars"), overrides)?;
    let namespace = question.namespace.as_deref();
    let earlier = question.base.as_ref();
    let earlier = earlier
        .map(|inputs| Documents::read(&mut library, &mut vars, inputs, namespace, &left_out));
    let earlier = earlier.transpose()?;

    let (mut drafts, mut plain_rollouts) = (Vec::new(), BTreeSet::new());
    let (mut idle, mut changed_jobs) = (BTreeMap::new(), BTreeSet::new());
    for Change { name, edit } in &question.changes {
        let inputs = match edit {
            Edit::Manifests(inputs) => inputs,
            Edit::Upgrade(version) => {
                let mut draft =
                    read(&mut library, name, &[json!({"restart": {"version": version}})], None)?;
                let release = draft.release().unwrap_or(version);
                draft.plan.description = Some(format!("Upgrades Karpenter to {release}."));
                drafts.push(draft);
                continue;
            }
        };
        let given = format!("{GIVEN_CHANGE} {name}");
        let mut head = Documents::read(&mut library, &mut vars, inputs, namespace, &left_out)?;
        // An empty file is what a failed `helm template` leaves behind.
        if head.objects.is_empty() && head.changes.is_empty() && !inputs.is_empty() {
            return Err(Error::new(format!("`{given}` holds no Kubernetes object"), None));
        }
        let (base, importer) = (earlier.as_ref(), question.importer);
        if let Some(change) = base.and_then(|base| base.changes.iter().chain(&head.changes).next())
        {
            return Err(change.error("this says what it changes, so it cannot go with --base"));
        }
        let patches = Patches::resolve(&mut head, &today, namespace)?;
        let delta = Comparison { today: &today, base, head: &head, importer }.delta(patches)?;
        let steps = delta.steps(&given);
        library.add_to_hash(json!([steps, delta.doubts]));
        delta.cloud_from_the_start().inspect(|keys| library.add_to_hash((*keys).clone()));
        if delta.is_empty() {
            idle.insert(name.clone(), delta.into_unchanged());
            continue;
        }
        library.give_documents(&given, delta.applied.clone());
        let mut draft = read(&mut library, name, &steps, delta.cloud_from_the_start())?;
        plain_rollouts.extend(delta.is_plain_rollout().then(|| name.clone()));
        changed_jobs.extend(delta.changes_jobs().then(|| name.clone()));
        delta.complete(&mut draft.plan, today.plan);
        drafts.push(draft);
    }
    if library.choosable != offered_today {
        let choosable = library.choosable.unwrap_or_default();
        return load_offering(files, path, overrides, question, choosable);
    }
    library.used_variables.append(&mut vars.used);
    drafts.insert(0, unchanged);
    let (plans, load_at) = timeline::finish(drafts, question)?;
    let summary = format!("What each change does to `{}`, beside {TODAY}.", base.name);
    let scenario = finish(library, Identity { summary, ..identity }, plans, overrides)?;
    Ok(Experiment { scenario, load_at, plain_rollouts, changed_jobs, unchanged: idle })
}

fn check_names(question: &Question) -> Result<()> {
    if question.changes.len() >= limits::VARIANTS {
        let message =
            format!("with {TODAY}, that is over the limit of {} variants", limits::VARIANTS);
        return Err(Error::new(message, None));
    }
    let mut names = variants::Names::default();
    for name in [TODAY].into_iter().chain(question.changes.iter().map(|it| it.name.as_str())) {
        names.add(name).map_err(|problem| {
            Error::new(problem, None).help("a change is named after its file or folder; rename it")
        })?;
    }
    Ok(())
}

/// The steps that build the cluster, which end with the last `apply`, and the load that follows them.
fn split(steps: &[Node]) -> (&[Node], &[Node]) {
    let built =
        steps.iter().rposition(|step| step.get("apply").is_some()).map_or(0, |last| last + 1);
    let acts = |step: &Node| {
        !step.entries().is_ok_and(|mut all| all.all(|it| IDLE_STEPS.contains(&it.key.as_str())))
    };
    match steps[built..].iter().position(acts) {
        Some(first) => steps.split_at(built + first),
        None => (&steps[..built], &[]),
    }
}

fn asks_for_symptom(node: &Node) -> bool {
    match &node.content {
        Content::List(items) => items.iter().any(asks_for_symptom),
        Content::Map(entries) => {
            entries.iter().any(|it| it.key == "symptom" || asks_for_symptom(&it.value))
        }
        Content::Null | Content::Scalar(_) => false,
    }
}
