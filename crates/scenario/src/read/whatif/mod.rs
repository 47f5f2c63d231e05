//! Reads a scenario as `today`, and once more for each change.

mod carry;
mod change;
mod notices;
mod timeline;

use std::path::Path;

use serde_json::{Value, json};

use super::library::Library;
use super::variants::{self, Variant};
use super::{Overrides, finish, open, plan};
use crate::error::{Error, Result};
use crate::node_class::is_node_class;
use crate::tree::{Content, Node};
use crate::whatif::{Edit, Experiment, Question, ROLLOUT, STEADY, TODAY};
use crate::{Criteria, Files, Identity, Profile, limits};
use timeline::MARK;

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
    let mut library = Library::new(files, path);
    let (document, identity) = open(&mut library)?;
    let variants = variants::list(&document)?;
    let names = Vec::from_iter(variants.iter().map(|variant| variant.name.as_str()));
    let base = chosen(&variants, question.variant.as_deref())?;
    check_names(question)?;
    library.add_to_hash(json!({
        "whatif": base.name,
        "measured": question.measured.map(|it| it.as_secs_f64()),
        "changes": Vec::from_iter(question.changes.iter().map(|change| &change.name)),
    }));

    let step = |value: Value| Node::from_json(&document.at, &value);
    let (building, own_load) = split(base.all("steps").pop().map_or(&[], Node::items));
    let mut load = own_load.to_vec();
    if let Some(input) = &question.replay {
        let source = library.decode(&input.path, &input.bytes)?;
        library.give_recording(GIVEN_RECORDING, &source)?;
        load = vec![step(json!({"replay": GIVEN_RECORDING}))];
    }
    // The scenario's own conditions go with its own timeline, though a step may still wait for the symptom.
    let mut layers = Vec::from_iter(base.layers.iter().copied().cloned());
    let needs_symptom = building.iter().chain(&load).any(asks_for_symptom);
    let dropped =
        [("expect", true), ("symptom", !needs_symptom), ("start", question.replay.is_some())];
    for (key, _) in dropped.iter().filter(|(_, is_dropped)| *is_dropped) {
        layers.iter_mut().for_each(|layer| drop(layer.remove(key)));
    }

    let is_abridged = document.read("abridged", Node::flag)?.unwrap_or(false);
    let provider = base.merged("cloud").read("provider", Node::text)?;
    let has_whole_classes =
        provider.and_then(|it| Profile::named(&it)).is_some_and(Profile::has_own_node_class);
    let abridge = |object: &Value| {
        let is_whole = has_whole_classes && object["kind"].as_str().is_some_and(is_node_class);
        (is_abridged && !is_whole).then(|| (question.abridge)(object))?
    };
    let mut trials = vec![(TODAY, None, Vec::new())];
    for change in &question.changes {
        let (edit, notices) = match &change.edit {
            Edit::Upgrade(version) => (json!({"restart": {"version": version}}), Vec::new()),
            Edit::Manifests(inputs) => {
                let (documents, notices) = change::read(&mut library, inputs, abridge)?;
                let name = format!("{GIVEN_CHANGE} {}", change.name);
                library.give_documents(&name, documents);
                (json!({"apply": name}), notices)
            }
        };
        trials.push((&change.name, Some(step(edit)), notices));
    }

    let mut drafts = Vec::new();
    for (name, edit, notices) in trials {
        let phase = |name| step(json!({"phase": format!("{MARK}{name}")}));
        let steps = (building.iter().cloned().chain([phase(ROLLOUT)]).chain(edit))
            .chain([phase(STEADY)])
            .chain(load.iter().cloned());
        let mut overlay = Node::map_at(&document.at);
        overlay.set(
            &["steps"],
            Node { at: document.at.clone(), content: Content::List(steps.collect()) },
        );
        let variant = Variant {
            name: name.to_owned(),
            layers: layers.iter().chain([&overlay]).collect(),
            ..Variant::default()
        };
        let mut plan = plan::read(&mut library, &variant, &names, overrides)?;
        (plan.change, plan.criteria) = (name.to_owned(), Criteria::default());
        plan.notices.extend(notices);
        if question.replay.is_some() && !own_load.is_empty() {
            plan.notices.push("the recording replaces the load of the scenario's own steps".into());
        }
        drafts.push(timeline::Draft::of(plan, is_abridged)?);
    }
    let (plans, load_at) = timeline::finish(drafts, question.measured)?;
    let summary = format!("What each change does to `{}`, beside {TODAY}.", base.name);
    let scenario = finish(library, Identity { summary, ..identity }, plans, overrides)?;
    Ok(Experiment { scenario, load_at })
}

fn chosen<'a, 'v>(variants: &'a [Variant<'v>], name: Option<&str>) -> Result<&'a Variant<'v>> {
    let Some(name) = name else { return Ok(&variants[0]) };
    variants.iter().find(|variant| variant.name == name).ok_or_else(|| {
        let names = variants.iter().map(|variant| &variant.name);
        Error::new(format!("there is no variant `{name}`"), None).suggest(name, names)
    })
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
