//! The `load` on workloads, and which autoscalers have something to answer.

use std::collections::BTreeMap;

use churnlab_documents::Result;
use churnlab_documents::tree::{At, Entry, Node};
use churnlab_k8s::autoscaler::{AUTOSCALER, USED_RESOURCES};
use churnlab_k8s::kinds::Kind;
use churnlab_plan::{Action, Load, Manifest, ObjectRef, Plan, Step, for_each_action};
use churnlab_text::listed;
use itertools::Itertools;

use super::load_state::Loads;
use super::reader::Reader;
use super::references::object_ref;

const SHOWN: usize = 5;
const MEBIBYTE: f64 = 1024.0 * 1024.0;

pub(super) fn scaled(amount: f64, factor: f64) -> f64 {
    (amount * factor * 1e3).round() / 1e3
}

pub(super) fn load(reader: &mut Reader<'_, '_>, node: &Node) -> Result<Vec<Action>> {
    let mut actions = Vec::new();
    for entry in node.entries()? {
        let workload = reader.loaded_workload(entry)?;
        let amounts = match entry.value.entries() {
            Ok(metrics) => metrics.map(|it| (it.key.clone(), &it.value, &it.at)).collect(),
            Err(_) => vec![(reader.sole_metric(&workload, &entry.at)?, &entry.value, &entry.at)],
        };
        for (metric, written, at) in amounts {
            let amount = written.quantity(&metric)?.as_f64();
            if metric == "memory" && amount > 0.0 && amount < MEBIBYTE {
                let error = written.error(format!("this memory is {amount} bytes"));
                return Err(error.help("give it a unit, such as Mi or Gi"));
            }
            reader.note_load(&workload, &metric, at);
            actions.push(Action::Load(Load { workload: workload.clone(), metric, amount }));
        }
    }
    Ok(actions)
}

impl Reader<'_, '_> {
    pub(super) fn note_manifest(&mut self, manifest: &Manifest) {
        if let Some((workload, autoscaler)) = manifest.autoscaler() {
            let read = self.library.metrics.read.entry(workload.clone()).or_default();
            read.extend(autoscaler.metrics().map(str::to_owned));
            self.load.autoscalers.insert(manifest.reference(), (workload, autoscaler));
        } else if Kind::find(manifest.kind()).is_some_and(|kind| kind.workload.is_some()) {
            self.load.workloads.insert(manifest.reference(), manifest.object.clone());
        }
    }

    pub(super) fn note_load(&mut self, workload: &ObjectRef, metric: &str, at: &At) {
        self.load.loaded.entry(workload.clone()).or_default().insert(metric.to_owned());
        let key = (workload.clone(), metric.to_owned());
        self.library.metrics.given.entry(key).or_insert_with(|| at.clone());
    }

    fn loaded_workload(&mut self, entry: &Entry) -> Result<ObjectRef> {
        let name = self.vars.resolve(&entry.key_node())?;
        let target = object_ref(&name)?;
        match self.applied.iter().filter(|known| target.covers(known)).collect_vec()[..] {
            [only] => self.workload_behind(only, &name.at),
            [] => {
                let skipped = self.skipped.iter().find(|(skipped, _)| target.covers(skipped));
                let error = |(_, why)| name.error(format!("`{}` is skipped, as {why}", entry.key));
                Err(skipped.map_or_else(|| self.no_match(&target, &name.at), error))
            }
            ref several => Err(name
                .error(format!("`{target}` could be {}", listed(several, SHOWN)))
                .help("write Kind/namespace/name")),
        }
    }

    /// An autoscaler stands for its workload.
    pub(super) fn workload_behind(&self, object: &ObjectRef, at: &At) -> Result<ObjectRef> {
        let workload = self.load.autoscalers.get(object).map_or(object, |(workload, _)| workload);
        if !Kind::find(&workload.kind).is_some_and(|kind| kind.is_scalable) {
            let error = at.error(format!("`{workload}` cannot be scaled, so it takes no load"));
            return Err(error.help("name a Deployment, a StatefulSet, or the autoscaler of one"));
        }
        self.require_manifest(workload, at).map(|()| workload.clone())
    }

    /// The metric that a bare number sets. Beside an external one, CPU and memory do not count.
    pub(super) fn sole_metric(&self, workload: &ObjectRef, at: &At) -> Result<String> {
        let own = self.load.autoscalers.values().filter(|(its, _)| its == workload);
        let metrics = own.flat_map(|(_, autoscaler)| autoscaler.metrics()).unique();
        match metrics.min_set_by_key(|metric| USED_RESOURCES.contains(metric))[..] {
            [only] => Ok(only.to_owned()),
            ref several => {
                let example = several.first().unwrap_or(&USED_RESOURCES[0]);
                let error = at.error(format!("say which metric of `{workload}` this is"));
                Err(error.help(format!("write it as {{{example}: 8}}")))
            }
        }
    }

    /// Multiplies the load of a plan that replays nothing, and takes out the autoscalers that have nothing to answer.
    pub(super) fn finish_load(&mut self, plan: &mut Plan) {
        let Loads { factor, has_replay, replayed, mut loaded, autoscalers, .. } =
            std::mem::take(&mut self.load);
        self.library.has_load |= has_replay || !loaded.is_empty();
        for_each_action(&mut plan.steps, &mut |action| {
            if let (Action::Load(load), false) = (action, has_replay) {
                load.amount = scaled(load.amount, factor);
            }
        });
        loaded.retain(|workload, _| !replayed.contains(workload));
        let (running, idle): (BTreeMap<_, _>, BTreeMap<_, _>) =
            autoscalers.into_iter().partition(|(_, (workload, _))| loaded.contains_key(workload));
        let (counted, unloaded): (Vec<_>, Vec<_>) =
            idle.values().map(|(workload, _)| workload).partition(|it| replayed.contains(it));
        if !counted.is_empty() {
            let names = listed(counted, SHOWN);
            self.notice(format!(
                "these follow their recorded replica counts, and not their autoscalers: {names}"
            ));
        }
        if !unloaded.is_empty() {
            self.notice(format!(
                "these have no load, so they keep their replica counts and their autoscalers are skipped: {}; give them a `load`, or a recording with `replay` or `churnlab whatif --replay`",
                listed(unloaded, SHOWN)
            ));
        }
        for (workload, autoscaler) in running.values() {
            for metric in autoscaler.metrics().filter(|metric| !loaded[workload].contains(*metric))
            {
                self.notice(format!(
                    "the metric `{metric}` of {workload} has no load, so its autoscaler can scale up but not down"
                ));
            }
        }
        let is_kept = |manifest: &Manifest| {
            manifest.kind() != AUTOSCALER || running.contains_key(&manifest.reference())
        };
        plan.setup.retain(is_kept);
        keep_autoscalers(&mut plan.steps, &is_kept, &running.keys().collect_vec());
        self.library.answered = loaded;
    }
}

fn keep_autoscalers(
    steps: &mut Vec<Step>,
    is_kept: &dyn Fn(&Manifest) -> bool,
    running: &[&ObjectRef],
) {
    steps.retain_mut(|Step { action, .. }| {
        if let Action::Apply(manifests) = action {
            manifests.retain(is_kept);
            return !manifests.is_empty();
        } else if let Action::Repeat(rounds) = action {
            rounds
                .iter_mut()
                .for_each(|round| keep_autoscalers(&mut round.steps, is_kept, running));
        }
        let targets = action.facts().targets.filter(|targets| targets.kind == AUTOSCALER);
        targets.is_none_or(|targets| running.iter().any(|name| targets.pattern().covers(name)))
    });
}
